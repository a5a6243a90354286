//! Reading and writing descriptors.
//!
//! Invariant: a signal or a non-blocking descriptor only makes a call take longer.

use alloc::vec::Vec;
use core::ffi::{CStr, c_int, c_short, c_void};

/// Why a system call failed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Errno(pub c_int);

impl Errno {
    pub fn last() -> Self {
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

/// Another descriptor for the same file, which is not that of a standard stream.
pub fn duplicate(file: c_int) -> Result<c_int, Errno> {
    // SAFETY: it has no precondition.
    match unsafe { libc::fcntl(file, libc::F_DUPFD_CLOEXEC, libc::STDERR_FILENO + 1) } {
        ..0 => Err(Errno::last()),
        copy => Ok(copy),
    }
}

/// Takes over what a system call has just opened. In the place of a standard stream that is closed,
/// it would get the program's output.
pub fn beyond_streams(opened: c_int) -> Result<c_int, Errno> {
    match opened {
        ..0 => Err(Errno::last()),
        0..=libc::STDERR_FILENO => {
            let moved = duplicate(opened);
            // SAFETY: the descriptor is ours, and is not used again.
            unsafe { libc::close(opened) };
            moved
        }
        _ => Ok(opened),
    }
}

/// The count that a read or a write gives, once the descriptor is ready.
fn when_ready(
    file: c_int,
    events: c_short,
    mut transfer: impl FnMut() -> isize,
) -> Result<usize, Errno> {
    loop {
        if let Ok(count) = usize::try_from(uninterrupted(|| transfer() as i64)) {
            return Ok(count);
        }
        if Errno::last().0 != libc::EAGAIN {
            return Err(Errno::last());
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

/// Adds up to so many bytes, and gives their number, which is zero at the end.
pub fn read(file: c_int, bytes: &mut Vec<u8>, most: usize) -> Result<usize, Errno> {
    // SAFETY: there is room for so many bytes.
    fill(file, bytes, most, |room| unsafe {
        libc::read(file, room, most)
    })
}

/// The same from this offset of a regular file.
pub fn read_at(file: c_int, offset: u64, bytes: &mut Vec<u8>, most: usize) -> Result<usize, Errno> {
    // SAFETY: there is room for so many bytes.
    fill(file, bytes, most, |room| unsafe {
        libc::pread(file, room, most, offset as i64)
    })
}

fn fill(
    file: c_int,
    bytes: &mut Vec<u8>,
    most: usize,
    read: impl Fn(*mut c_void) -> isize,
) -> Result<usize, Errno> {
    bytes.reserve(most);
    let room = bytes.spare_capacity_mut().as_mut_ptr();
    let count = when_ready(file, libc::POLLIN, || read(room.cast()))?;
    // SAFETY: the kernel has written these.
    unsafe { bytes.set_len(bytes.len() + count) };
    Ok(count)
}

/// Writes all of the bytes.
pub fn write(file: c_int, mut bytes: &[u8]) -> Result<(), Errno> {
    while !bytes.is_empty() {
        // SAFETY: the buffer has this length.
        let write = || unsafe { libc::write(file, bytes.as_ptr().cast(), bytes.len()) };
        bytes = &bytes[progress(when_ready(file, libc::POLLOUT, write)?)?..];
    }
    Ok(())
}

/// Writes all of the pieces to a regular file, from this offset on.
pub fn write_at<const N: usize>(
    file: c_int,
    mut offset: u64,
    mut pieces: [&[u8]; N],
) -> Result<(), Errno> {
    while pieces.iter().any(|piece| !piece.is_empty()) {
        let vectors = pieces.map(|piece| libc::iovec {
            iov_base: piece.as_ptr().cast_mut().cast(),
            iov_len: piece.len(),
        });
        // SAFETY: each vector describes one of the pieces, which the kernel only reads.
        let write = || unsafe { libc::pwritev(file, vectors.as_ptr(), N as c_int, offset as i64) };
        let mut count = progress(when_ready(file, libc::POLLOUT, write)?)?;
        offset += count as u64;
        for piece in &mut pieces {
            let written = count.min(piece.len());
            (*piece, count) = (&piece[written..], count - written);
        }
    }
    Ok(())
}

/// A write that takes nothing would be repeated for ever.
fn progress(count: usize) -> Result<usize, Errno> {
    if count == 0 {
        Err(Errno(libc::ENOSPC))
    } else {
        Ok(count)
    }
}
