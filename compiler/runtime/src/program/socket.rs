//! TCP sockets, with their deadlines. Nothing here is logged: `tcp` calls it from inside the gate.
//!
//! Invariants: a number is a socket only if it was opened here, so a program cannot reach its recording
//! or another descriptor by guessing. No socket blocks: all waiting is done by `wait_for_any`.

use super::address::Raw;
use super::descriptor::{self, Errno, uninterrupted};
use super::{Global, gate, providers};
use alloc::vec::Vec;
use core::cell::RefCell;
use core::ffi::{c_int, c_short};
use core::net::SocketAddr;
use core::ptr;

const FLAGS: c_int = libc::SOCK_NONBLOCK | libc::SOCK_CLOEXEC;
const NANOSECONDS_PER_MILLISECOND: i64 = 1_000_000;
/// The longest that one connect, receive or blocked send waits.
const PATIENCE_MILLISECONDS: i64 = 30_000;
/// How long a socket that has ended its sending still receives.
const LINGER_MILLISECONDS: i64 = 2000;

/// The deadline of each open socket, by its descriptor.
static DEADLINES: Global<RefCell<Vec<Option<Time>>>> = Global(RefCell::new(Vec::new()));

/// A reading of the monotonic clock.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Time(i64);

impl Time {
    pub const NEVER: Self = Self(i64::MAX);

    pub fn now() -> Self {
        Self(providers::nanoseconds_on(libc::CLOCK_MONOTONIC))
    }

    pub fn after(milliseconds: i64) -> Self {
        let span = milliseconds.saturating_mul(NANOSECONDS_PER_MILLISECOND);
        Self(Self::now().0.saturating_add(span))
    }

    fn has_come(self) -> bool {
        self != Self::NEVER && self <= Self::now()
    }

    /// The time-out for `poll`, rounded up so that the time has come when it ends.
    fn timeout(self) -> c_int {
        if self == Self::NEVER {
            return -1;
        }
        let left = self.0.saturating_sub(Self::now().0).max(0) as u64;
        let milliseconds = left.div_ceil(NANOSECONDS_PER_MILLISECOND as u64);
        milliseconds.try_into().unwrap_or(c_int::MAX)
    }
}

/// Fills in what has happened to each socket, and says whether anything has before the end.
pub fn wait_for_any(watched: &mut [libc::pollfd], end: Time) -> bool {
    gate::before_waiting();
    let (start, count) = (watched.as_mut_ptr(), watched.len() as libc::nfds_t);
    // SAFETY: there are so many entries.
    uninterrupted(|| unsafe { libc::poll(start, count, end.timeout()) }.into()) > 0
}

/// An open socket.
#[derive(Clone, Copy)]
pub struct Socket {
    pub file: c_int,
    pub deadline: Time,
}

impl Socket {
    /// The socket that a program means by this number.
    pub fn numbered(number: i64) -> Option<Self> {
        let deadline = (*DEADLINES.borrow().get(usize::try_from(number).ok()?)?)?;
        let file = number as c_int;
        Some(Self { file, deadline })
    }

    /// Takes over the result of a system call that makes a socket.
    fn adopt(made: c_int) -> Result<Self, Errno> {
        let (file, deadline) = (descriptor::beyond_streams(made)?, Time::NEVER);
        let mut deadlines = DEADLINES.borrow_mut();
        let len = deadlines.len().max(file as usize + 1);
        deadlines.resize(len, None);
        deadlines[file as usize] = Some(deadline);
        Ok(Self { file, deadline })
    }

    /// A new socket for this address, which is closed again unless `prepare` succeeds.
    fn open(address: SocketAddr, prepare: impl FnOnce(Self, &Raw) -> bool) -> Option<Self> {
        let address = Raw::of(address);
        // SAFETY: it has no precondition.
        let made = unsafe { libc::socket(address.family(), libc::SOCK_STREAM | FLAGS, 0) };
        let socket = Self::adopt(made).ok()?;
        // Programs send whole messages, which should not wait for one another. Connections inherit this.
        socket.set_option(libc::IPPROTO_TCP, libc::TCP_NODELAY, true);
        if prepare(socket, &address) {
            return Some(socket);
        }
        socket.close();
        None
    }

    pub fn listen(address: SocketAddr) -> Option<Self> {
        Self::open(address, |socket, raw| {
            // A server can then be restarted at once.
            socket.set_option(libc::SOL_SOCKET, libc::SO_REUSEADDR, true);
            if address.is_ipv6() {
                socket.set_option(libc::IPPROTO_IPV6, libc::IPV6_V6ONLY, false);
            }
            // SAFETY: the address has this size.
            unsafe {
                libc::bind(socket.file, ptr::from_ref(raw).cast(), Raw::SIZE) == 0
                    && libc::listen(socket.file, libc::SOMAXCONN) == 0
            }
        })
    }

    /// Tries each address in turn, for an equal share of the time that is left.
    pub fn connect(addresses: &[SocketAddr]) -> Option<Self> {
        let end = Time::after(PATIENCE_MILLISECONDS);
        addresses.iter().enumerate().find_map(|(tried, &address)| {
            let share = i64::from(end.timeout()) / (addresses.len() - tried) as i64;
            Self::open(address, |socket, raw| socket.reach(raw, Time::after(share)))
        })
    }

    fn reach(self, address: &Raw, end: Time) -> bool {
        // SAFETY: the address has this size.
        let connect =
            || unsafe { libc::connect(self.file, ptr::from_ref(address).cast(), Raw::SIZE) };
        // Once the socket is writable, a second call tells how the first has ended.
        connect() == 0
            || Errno::last().0 == libc::EINPROGRESS
                && self.wait(libc::POLLOUT, end)
                && connect() == 0
    }

    fn set_option(self, level: c_int, name: c_int, is_on: bool) {
        let (value, size) = (c_int::from(is_on), size_of::<c_int>() as libc::socklen_t);
        // SAFETY: the value has this size.
        unsafe { libc::setsockopt(self.file, level, name, (&raw const value).cast(), size) };
    }

    fn wait(self, events: c_short, end: Time) -> bool {
        let (fd, revents) = (self.file, 0);
        wait_for_any(
            &mut [libc::pollfd {
                fd,
                events,
                revents,
            }],
            end,
        )
    }

    /// The next connection, or `EAGAIN` if none waits.
    pub fn accept_now(self) -> Result<Self, Errno> {
        loop {
            // SAFETY: no address is asked for.
            let made = unsafe { libc::accept4(self.file, ptr::null_mut(), ptr::null_mut(), FLAGS) };
            match Self::adopt(made) {
                Err(Errno(libc::ECONNABORTED | libc::EPROTO | libc::EINTR)) => {}
                outcome => return outcome,
            }
        }
    }

    pub fn accept(self) -> Option<Self> {
        loop {
            match self.accept_now() {
                Err(Errno(libc::EAGAIN)) if self.wait(libc::POLLIN, self.deadline) => {}
                outcome => return outcome.ok(),
            }
        }
    }

    /// The count that a send or a receive gives without waiting.
    fn transfer_now(self, mut transfer: impl FnMut() -> isize) -> Result<usize, Errno> {
        if self.deadline.has_come() {
            return Err(Errno(libc::ETIMEDOUT));
        }
        usize::try_from(uninterrupted(|| transfer() as i64)).map_err(|_| Errno::last())
    }

    /// Repeats an attempt while the socket is not ready for it, and patience and the deadline last.
    fn when_ready(
        self,
        events: c_short,
        mut attempt: impl FnMut() -> Result<usize, Errno>,
    ) -> Option<usize> {
        let end = || Time::after(PATIENCE_MILLISECONDS).min(self.deadline);
        loop {
            match attempt() {
                Err(Errno(libc::EAGAIN)) if self.wait(events, end()) => {}
                outcome => return outcome.ok(),
            }
        }
    }

    /// How many of the bytes go without waiting, or `EAGAIN`. A closed peer raises no signal.
    pub fn send_now(self, bytes: &[u8]) -> Result<usize, Errno> {
        let (start, len) = (bytes.as_ptr().cast(), bytes.len());
        // SAFETY: the buffer has this length.
        self.transfer_now(|| unsafe { libc::send(self.file, start, len, libc::MSG_NOSIGNAL) })
    }

    pub fn send(self, mut bytes: &[u8]) -> bool {
        while !bytes.is_empty() {
            match self.when_ready(libc::POLLOUT, || self.send_now(bytes)) {
                Some(count) => bytes = &bytes[count..],
                None => return false,
            }
        }
        true
    }

    /// Adds up to so many bytes. False at the end, on failure, and once the time is up.
    pub fn receive(self, bytes: &mut Vec<u8>, most: usize) -> bool {
        bytes.reserve(most);
        let room = bytes.spare_capacity_mut().as_mut_ptr().cast();
        // SAFETY: there is room for so many bytes.
        let receive = || unsafe { libc::recv(self.file, room, most, 0) };
        let count = self.when_ready(libc::POLLIN, || self.transfer_now(receive));
        // SAFETY: the kernel has written these.
        unsafe { bytes.set_len(bytes.len() + count.unwrap_or(0)) };
        count > Some(0)
    }

    pub fn set_deadline(self, deadline: Time) {
        DEADLINES.borrow_mut()[self.file as usize] = Some(deadline);
    }

    pub fn end_sending(self) -> bool {
        self.set_deadline(Time::after(LINGER_MILLISECONDS));
        // SAFETY: the descriptor is ours.
        unsafe { libc::shutdown(self.file, libc::SHUT_WR) == 0 }
    }

    pub fn own_address(self) -> Option<SocketAddr> {
        self.address(libc::getsockname)
    }

    pub fn peer_address(self) -> Option<SocketAddr> {
        self.address(libc::getpeername)
    }

    fn address(
        self,
        ask: unsafe extern "C" fn(c_int, *mut libc::sockaddr, *mut libc::socklen_t) -> c_int,
    ) -> Option<SocketAddr> {
        let (mut raw, mut size) = (Raw::empty(), Raw::SIZE);
        // SAFETY: there is room for so many bytes. A failure leaves the address without a family.
        unsafe { ask(self.file, (&raw mut raw).cast(), &mut size) };
        raw.address()
    }

    pub fn close(self) -> bool {
        DEADLINES.borrow_mut()[self.file as usize] = None;
        // SAFETY: the descriptor is ours, and its number now names no socket.
        unsafe { libc::close(self.file) == 0 }
    }
}
