//! The standard streams.
//!
//! Invariant: the output buffer never shows. It is flushed before anything else that a user could
//! see in order with it, and is not used for a terminal or in a debug build. Input or output that
//! fails ends the program, since its result would be wrong; no region catches that.

use super::descriptor::{self, Errno};
use super::list::Ints;
use super::text::{OwnedText, TextRef};
use super::{Global, gate};
use crate::recording::{Cause, End, Tag};
use alloc::vec::Vec;
use core::cell::{Cell, RefCell, UnsafeCell};

const BUFFER_SIZE: usize = 64 << 10;

/// Not behind a `RefCell`, since a stack overflow must flush it from wherever it strikes.
struct Output {
    bytes: UnsafeCell<[u8; BUFFER_SIZE]>,
    len: Cell<usize>,
    buffered: Cell<bool>,
}

struct Input {
    block: Vec<u8>,
    /// How much of it has been taken.
    start: usize,
}

static OUTPUT: Global<Output> = Global(Output {
    bytes: UnsafeCell::new([0; _]),
    len: Cell::new(0),
    buffered: Cell::new(false),
});

static INPUT: Global<RefCell<Input>> = Global(RefCell::new(Input {
    block: Vec::new(),
    start: 0,
}));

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
fn write_error(bytes: &[u8]) {
    if gate::shows_output() {
        gate::note_output();
        _ = descriptor::write(libc::STDERR_FILENO, bytes);
    }
}

#[cold]
fn fail(action: &[u8], error: Errno) -> ! {
    OUTPUT.len.set(0);
    report(&[b"resid: cannot ", action, b": ", error.reason()]);
    end(error, libc::EXIT_FAILURE)
}

fn end(error: Errno, status: i32) -> ! {
    gate::finish(End::new(Cause::FailedStream, error.0.into()));
    // SAFETY: it has no precondition.
    unsafe { libc::_exit(status) }
}

fn print(pieces: &[&[u8]]) -> bool {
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

impl Input {
    /// The bytes not yet taken; empty only at the end of the input.
    #[inline]
    fn fill(&mut self) -> &[u8] {
        if self.start == self.block.len() {
            self.read_block();
        }
        &self.block[self.start..]
    }

    #[cold]
    fn read_block(&mut self) {
        flush();
        let mut block = core::mem::take(&mut self.block);
        block.clear();
        self.start = 0;
        self.block = gate::answer(Tag::Input, || {
            match descriptor::read(libc::STDIN_FILENO, &mut block, BUFFER_SIZE) {
                // `<&-` and `nohup` say in this way that there is no input.
                Ok(_) | Err(Errno(libc::EBADF)) => block,
                Err(error) => fail(b"read standard input", error),
            }
        });
    }

    fn byte(&mut self) -> Option<u8> {
        let byte = *self.fill().first()?;
        self.start += 1;
        Some(byte)
    }

    fn line(&mut self) -> OwnedText {
        let mut line = Vec::new();
        loop {
            let rest = self.fill();
            let end = memchr::memchr(b'\n', rest).map(|found| found + 1);
            let piece = &rest[..end.unwrap_or(rest.len())];
            let (len, is_last) = (piece.len(), end.is_some() || rest.is_empty());
            let text = if is_last && line.is_empty() {
                Some(without_nul(piece))
            } else {
                line.extend_from_slice(piece);
                is_last.then(|| without_nul(&line))
            };
            self.start += len;
            if let Some(text) = text {
                return text;
            }
        }
    }
}

/// Text never holds NUL.
fn without_nul(bytes: &[u8]) -> OwnedText {
    if memchr::memchr(0, bytes).is_none() {
        return bytes.into();
    }
    let kept: Vec<u8> = bytes.iter().copied().filter(|&byte| byte != 0).collect();
    OwnedText::from(&kept[..])
}

#[unsafe(no_mangle)]
extern "C" fn resid_print(text: TextRef) -> bool {
    gate::effect(Tag::Print, &[&text], || print(&[&text]))
}

#[unsafe(no_mangle)]
extern "C" fn resid_println(text: TextRef) -> bool {
    gate::effect(Tag::Println, &[&text], || print(&[&text, b"\n"]))
}

#[unsafe(no_mangle)]
extern "C" fn resid_print_bytes(list: Ints) -> bool {
    let bytes = list.low_bytes();
    gate::effect(Tag::PrintBytes, &[&bytes], || print(&[&bytes]))
}

#[unsafe(no_mangle)]
extern "C" fn resid_eprintln(text: TextRef) -> bool {
    gate::effect(Tag::Eprintln, &[&text], || {
        flush();
        write_error(&[&*text, b"\n"].concat());
    });
    true
}

#[unsafe(no_mangle)]
extern "C" fn resid_read_byte() -> i64 {
    gate::counted(|| INPUT.borrow_mut().byte()).map_or(-1, i64::from)
}

#[unsafe(no_mangle)]
extern "C" fn resid_read_line() -> OwnedText {
    gate::counted(|| INPUT.borrow_mut().line())
}
