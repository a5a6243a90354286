//! Socket addresses: from a program's text, and to and from the kernel's form.

use alloc::ffi::CString;
use alloc::vec::Vec;
use core::ffi::c_int;
use core::net::{IpAddr, SocketAddr, SocketAddrV6};
use core::{mem, ptr};

/// An address as system calls take and give it.
#[repr(C)]
pub union Raw {
    v4: libc::sockaddr_in,
    v6: libc::sockaddr_in6,
}

impl Raw {
    pub const SIZE: libc::socklen_t = size_of::<Self>() as libc::socklen_t;

    pub fn empty() -> Self {
        // SAFETY: it consists of integers.
        unsafe { mem::zeroed() }
    }

    pub fn of(address: SocketAddr) -> Self {
        let mut raw = Self::empty();
        match address {
            SocketAddr::V4(address) => {
                raw.v4.sin_family = libc::AF_INET as libc::sa_family_t;
                raw.v4.sin_port = address.port().to_be();
                raw.v4.sin_addr.s_addr = address.ip().to_bits().to_be();
            }
            SocketAddr::V6(address) => {
                raw.v6.sin6_family = libc::AF_INET6 as libc::sa_family_t;
                raw.v6.sin6_port = address.port().to_be();
                raw.v6.sin6_addr.s6_addr = address.ip().octets();
                raw.v6.sin6_scope_id = address.scope_id();
            }
        }
        raw
    }

    pub fn family(&self) -> c_int {
        // SAFETY: both forms begin with their family.
        unsafe { self.v4.sin_family }.into()
    }

    pub fn address(&self) -> Option<SocketAddr> {
        // SAFETY: every byte is initialised, and both forms consist of integers.
        let (v4, v6) = unsafe { (self.v4, self.v6) };
        let port = u16::from_be(v4.sin_port);
        match self.family() {
            libc::AF_INET => Some((v4.sin_addr.s_addr.to_ne_bytes(), port).into()),
            libc::AF_INET6 => {
                let host = v6.sin6_addr.s6_addr.into();
                Some(SocketAddrV6::new(host, port, 0, v6.sin6_scope_id).into())
            }
            _ => None,
        }
    }
}

/// An IPv4 or IPv6 address as it is written, with or without brackets.
pub fn literal(host: &[u8]) -> Option<IpAddr> {
    let bare = host.strip_prefix(b"[").and_then(|it| it.strip_suffix(b"]"));
    str::from_utf8(bare.unwrap_or(host)).ok()?.parse().ok()
}

/// The addresses of a literal or a name, in the order in which to try them.
pub fn resolve(host: &[u8], port: u16) -> Vec<SocketAddr> {
    if let Some(address) = literal(host) {
        return Vec::from([(address, port).into()]);
    }
    // The C library would take the mistake `10.1.2` for 10.1.0.2.
    let is_name = host.iter().any(|byte| !matches!(byte, b'0'..=b'9' | b'.'));
    let name = CString::new(host).ok().filter(|_| is_name);
    let mut addresses = name.map_or(Vec::new(), look_up);
    for address in &mut addresses {
        address.set_port(port);
    }
    addresses
}

fn look_up(name: CString) -> Vec<SocketAddr> {
    let mut addresses = Vec::new();
    // SAFETY: zeros are valid hints. Each entry has an address of its stated size, until the list is freed.
    unsafe {
        let mut hints: libc::addrinfo = mem::zeroed();
        hints.ai_socktype = libc::SOCK_STREAM;
        let mut first = ptr::null_mut();
        if libc::getaddrinfo(name.as_ptr(), ptr::null(), &hints, &mut first) != 0 {
            return addresses;
        }
        for entry in core::iter::successors(first.as_ref(), |entry| entry.ai_next.as_ref()) {
            let mut raw = Raw::empty();
            let size = entry.ai_addrlen.min(Raw::SIZE) as usize;
            ptr::copy(entry.ai_addr.cast::<u8>(), (&raw mut raw).cast(), size);
            addresses.extend(raw.address());
        }
        libc::freeaddrinfo(first);
    }
    addresses
}
