//! Reading and writing descriptors through the gate.
//!
//! Invariant: a signal or a non-blocking descriptor only makes a call take longer.

use super::gate;
use core::ffi::{CStr, c_int, c_short};

/// Why a system call failed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Errno(pub c_int);

impl Errno {
    fn last() -> Self {
        // SAFETY: the C library gives the address of this thread's error number.
        Self(unsafe { *libc::__errno_location() })
    }

    /// The system's words for it.
    pub fn reason(self) -> &'static [u8] {
        // SAFETY: the C library gives a C string, which only the next such call could change.
        unsafe { CStr::from_ptr(libc::strerror(self.0)) }.to_bytes()
    }
}

/// Repeats a system call while a signal interrupts it.
pub fn uninterrupted(mut call: impl FnMut() -> i64) -> i64 {
    loop {
        let result = call();
        if result >= 0 || Errno::last().0 != libc::EINTR {
            return result;
        }
    }
}

/// The count that a read or a write gives once the descriptor is ready, or its error, negated.
fn when_ready(file: c_int, events: c_short, mut transfer: impl FnMut() -> isize) -> i64 {
    loop {
        let count = uninterrupted(|| transfer() as i64);
        if count >= 0 {
            return count;
        }
        let Errno(error) = Errno::last();
        if error != libc::EAGAIN {
            return -i64::from(error);
        }
        let mut wanted = libc::pollfd {
            fd: file,
            events,
            revents: 0,
        };
        // SAFETY: there is one entry. Whatever ends the wait, the next transfer reports it.
        unsafe { libc::poll(&mut wanted, 1, -1) };
    }
}

fn count_or_error(result: i64) -> Result<usize, Errno> {
    usize::try_from(result).map_err(|_| Errno(-result as c_int))
}

/// Reads some bytes and gives their number, which is zero at the end.
pub fn read(file: c_int, out: &mut [u8]) -> Result<usize, Errno> {
    count_or_error(gate::pass(out, |out| {
        // SAFETY: the buffer has this length.
        let read = || unsafe { libc::read(file, out.as_mut_ptr().cast(), out.len()) };
        when_ready(file, libc::POLLIN, read)
    }))
}

/// Writes all of the bytes.
pub fn write(file: c_int, mut bytes: &[u8]) -> Result<(), Errno> {
    while !bytes.is_empty() {
        // SAFETY: the buffer has this length.
        let write = || unsafe { libc::write(file, bytes.as_ptr().cast(), bytes.len()) };
        match count_or_error(gate::number(|| when_ready(file, libc::POLLOUT, write)))? {
            0 => return Err(Errno(libc::ENOSPC)),
            count => bytes = &bytes[count..],
        }
    }
    Ok(())
}
