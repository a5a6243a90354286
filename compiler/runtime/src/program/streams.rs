//! Writing to the standard streams. It needs no objects, so it can report that memory has run out.
//!
//! Invariant: the output buffer never shows. It is flushed before anything else that a user could
//! see in order with it, and is not used for a terminal or in a debug build. Input or output that
//! fails ends the program, since its result would be wrong; no region catches that.

use super::descriptor::{self, Errno};
use super::{Global, gate};
use crate::recording::{Cause, End};
use core::cell::{Cell, UnsafeCell};

pub const BUFFER_SIZE: usize = 64 << 10;

/// Not behind a `RefCell`, since a stack overflow must flush it from wherever it strikes.
struct Output {
    bytes: UnsafeCell<[u8; BUFFER_SIZE]>,
    len: Cell<usize>,
    buffered: Cell<bool>,
}

static OUTPUT: Global<Output> = Global(Output {
    bytes: UnsafeCell::new([0; _]),
    len: Cell::new(0),
    buffered: Cell::new(false),
});

/// Lets standard output be buffered from now on.
pub fn buffer_output() {
    OUTPUT.buffered.set(true);
}

pub fn flush() {
    // SAFETY: nothing writes to the buffer meanwhile.
    let bytes = unsafe { &*OUTPUT.bytes.get() };
    write_output(&bytes[..OUTPUT.len.get()]);
    OUTPUT.len.set(0);
}

fn write_output(bytes: &[u8]) {
    if bytes.is_empty() || !gate::shows_output() {
        return;
    }
    gate::note_output();
    match descriptor::write(libc::STDOUT_FILENO, bytes) {
        Ok(()) => {}
        // Only a blocked SIGPIPE lets the program get this far.
        Err(error @ Errno(libc::EPIPE)) => end(error, 128 + libc::SIGPIPE),
        Err(error) => fail(b"write to standard output", error),
    }
}

/// A failure here has nowhere to be reported.
pub fn write_error(bytes: &[u8]) {
    if gate::shows_output() {
        gate::note_output();
        _ = descriptor::write(libc::STDERR_FILENO, bytes);
    }
}

#[cold]
pub fn fail(action: &[u8], error: Errno) -> ! {
    OUTPUT.len.set(0);
    report(&[b"resid: cannot ", action, b": ", error.reason()]);
    end(error, libc::EXIT_FAILURE)
}

fn end(error: Errno, status: i32) -> ! {
    gate::finish(End::new(Cause::FailedStream, error.0.into()));
    // SAFETY: it has no precondition.
    unsafe { libc::_exit(status) }
}

pub fn print(pieces: &[&[u8]]) -> bool {
    for piece in pieces {
        if piece.len() > BUFFER_SIZE - OUTPUT.len.get() {
            flush();
        }
        if piece.len() > BUFFER_SIZE {
            write_output(piece);
            continue;
        }
        // SAFETY: this is the only reference to the buffer.
        let bytes = unsafe { &mut *OUTPUT.bytes.get() };
        bytes[OUTPUT.len.get()..][..piece.len()].copy_from_slice(piece);
        OUTPUT.len.set(OUTPUT.len.get() + piece.len());
    }
    if !OUTPUT.buffered.get() {
        flush();
    }
    true
}

/// Writes a line to standard error, without allocating.
pub fn report(pieces: &[&[u8]]) {
    flush();
    for piece in pieces.iter().chain([&b"\n".as_slice()]) {
        write_error(piece);
    }
}
