//! The standard streams.
//!
//! Invariant: the output buffer never shows. It is flushed before anything else that a user could
//! see in order with it, and is not used for a terminal or in a debug build. Input or output that
//! fails ends the program, since its result would be wrong; no region catches that.

use super::Global;
use super::descriptor::{self, Errno};
use super::list::Ints;
use super::text::{OwnedText, TextRef};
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
    bytes: [u8; BUFFER_SIZE],
    start: usize,
    end: usize,
}

static OUTPUT: Global<Output> = Global(Output {
    bytes: UnsafeCell::new([0; _]),
    len: Cell::new(0),
    buffered: Cell::new(false),
});

static INPUT: Global<RefCell<Input>> = Global(RefCell::new(Input {
    bytes: [0; _],
    start: 0,
    end: 0,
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
    match descriptor::write(libc::STDOUT_FILENO, bytes) {
        Ok(()) => {}
        // SAFETY: it has no precondition. Only a blocked SIGPIPE lets the program get this far.
        Err(Errno(libc::EPIPE)) => unsafe { libc::_exit(128 + libc::SIGPIPE) },
        Err(error) => fail(b"write to standard output", error),
    }
}

/// A failure here has nowhere to be reported.
fn write_error(bytes: &[u8]) {
    _ = descriptor::write(libc::STDERR_FILENO, bytes);
}

#[cold]
fn fail(action: &[u8], error: Errno) -> ! {
    OUTPUT.len.set(0);
    report(&[b"resid: cannot ", action, b": ", error.reason()]);
    // SAFETY: it has no precondition.
    unsafe { libc::_exit(libc::EXIT_FAILURE) }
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
    fn fill(&mut self) -> &[u8] {
        if self.start == self.end {
            flush();
            self.end = match descriptor::read(libc::STDIN_FILENO, &mut self.bytes) {
                Ok(count) => count,
                // `<&-` and `nohup` say in this way that there is no input.
                Err(Errno(libc::EBADF)) => 0,
                Err(error) => fail(b"read standard input", error),
            };
            self.start = 0;
        }
        &self.bytes[self.start..self.end]
    }
}

#[unsafe(no_mangle)]
extern "C" fn resid_print(text: TextRef) -> bool {
    print(&[&text])
}

#[unsafe(no_mangle)]
extern "C" fn resid_println(text: TextRef) -> bool {
    print(&[&text, b"\n"])
}

#[unsafe(no_mangle)]
extern "C" fn resid_print_bytes(list: Ints) -> bool {
    print(&[&list.low_bytes()])
}

#[unsafe(no_mangle)]
extern "C" fn resid_eprintln(text: TextRef) -> bool {
    flush();
    write_error(&[&*text, b"\n"].concat());
    true
}

#[unsafe(no_mangle)]
extern "C" fn resid_read_byte() -> i64 {
    let mut input = INPUT.borrow_mut();
    let Some(&byte) = input.fill().first() else {
        return -1;
    };
    input.start += 1;
    byte.into()
}

#[unsafe(no_mangle)]
extern "C" fn resid_read_line() -> OwnedText {
    let mut input = INPUT.borrow_mut();
    let mut line = Vec::new();
    while line.last() != Some(&b'\n') {
        let Some(piece) = input.fill().split_inclusive(|&byte| byte == b'\n').next() else {
            break;
        };
        line.extend_from_slice(piece);
        input.start += piece.len();
    }
    // Text never holds NUL.
    line.retain(|&byte| byte != 0);
    OwnedText::from(&line[..])
}
