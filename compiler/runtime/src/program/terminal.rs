//! The terminal's builtins.
//!
//! Invariant: the modes to go back to are noted before any is changed, and every end of the program
//! that it can see goes back to them.

use super::descriptor::uninterrupted;
use super::{Global, farewell, gate, signals, streams};
use crate::recording::Tag;
use core::cell::Cell;
use core::ffi::c_int;
use core::{mem, ptr};

const USUAL_COLUMNS: i64 = 80;
const USUAL_ROWS: i64 = 24;
const STREAMS: [c_int; 3] = [libc::STDOUT_FILENO, libc::STDIN_FILENO, libc::STDERR_FILENO];

/// The modes of standard input before it was made raw.
static ORIGINAL: Global<Cell<Option<libc::termios>>> = Global(Cell::new(None));

fn modes() -> Option<libc::termios> {
    // SAFETY: zeros are a valid `termios`, and the struct is ours to fill.
    unsafe {
        let mut modes = mem::zeroed();
        (libc::tcgetattr(libc::STDIN_FILENO, &mut modes) == 0).then_some(modes)
    }
}

/// What was typed ahead is kept.
fn set_modes(modes: &libc::termios) -> bool {
    // SAFETY: the kernel only reads the struct.
    let set = || unsafe { libc::tcsetattr(libc::STDIN_FILENO, libc::TCSANOW, modes) }.into();
    uninterrupted(set) == 0
}

/// Output is processed as before, so a line end still returns the cursor.
fn make_raw() -> bool {
    let Some(mut raw) = modes() else {
        return false;
    };
    farewell::register(|| _ = restore());
    signals::catch_fatal();
    ORIGINAL.set(ORIGINAL.get().or(Some(raw)));
    raw.c_iflag &= !(libc::BRKINT | libc::ICRNL | libc::INLCR | libc::IGNCR);
    raw.c_iflag &= !(libc::ISTRIP | libc::IXON);
    raw.c_lflag &= !(libc::ECHO | libc::ICANON | libc::IEXTEN | libc::ISIG);
    (raw.c_cc[libc::VMIN], raw.c_cc[libc::VTIME]) = (1, 0);
    set_modes(&raw)
}

fn restore() -> bool {
    let Some(original) = ORIGINAL.get() else {
        return true;
    };
    // SAFETY: zeros are a valid set of signals, and both sets are ours.
    let is_restored = unsafe {
        // A program that is in the background by now would be stopped, and so never end.
        let (mut blocked, mut before) = (mem::zeroed(), mem::zeroed());
        libc::sigaddset(&mut blocked, libc::SIGTTOU);
        libc::sigprocmask(libc::SIG_BLOCK, &blocked, &mut before);
        let is_restored = set_modes(&original);
        libc::sigprocmask(libc::SIG_SETMASK, &before, ptr::null_mut());
        is_restored
    };
    ORIGINAL.set(None);
    is_restored
}

/// One dimension of the first standard stream that knows it.
fn extent(dimension: fn(libc::winsize) -> u16) -> Option<i64> {
    let size_of_stream = |stream| {
        // SAFETY: zeros are a valid `winsize`, and stay there if the call fails.
        unsafe {
            let mut size: libc::winsize = mem::zeroed();
            libc::ioctl(stream, libc::TIOCGWINSZ, &mut size);
            size
        }
    };
    let mut extents = STREAMS.into_iter().map(size_of_stream).map(dimension);
    extents.find(|&extent| extent > 0).map(i64::from)
}

#[unsafe(no_mangle)]
extern "C" fn resid_term_is_tty(stream: i64) -> bool {
    gate::truth(Tag::TermIsTty, &[&stream.to_le_bytes()], || {
        // SAFETY: it has no precondition.
        (0..=2).contains(&stream) && unsafe { libc::isatty(stream as c_int) } == 1
    })
}

#[unsafe(no_mangle)]
extern "C" fn resid_term_cols() -> i64 {
    let columns = || extent(|size| size.ws_col).unwrap_or(USUAL_COLUMNS);
    gate::number(Tag::TermCols, &[], columns)
}

#[unsafe(no_mangle)]
extern "C" fn resid_term_rows() -> i64 {
    let rows = || extent(|size| size.ws_row).unwrap_or(USUAL_ROWS);
    gate::number(Tag::TermRows, &[], rows)
}

#[unsafe(no_mangle)]
extern "C" fn resid_term_raw() -> bool {
    streams::flush();
    gate::truth(Tag::TermRaw, &[], make_raw)
}

#[unsafe(no_mangle)]
extern "C" fn resid_term_restore() -> bool {
    streams::flush();
    gate::truth(Tag::TermRestore, &[], restore)
}
