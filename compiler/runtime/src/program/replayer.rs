//! Answers effects from a recording, which a debugger has checked and gives as standard input.
//!
//! Invariants: the recording ends with an `End` and a seal. A replay that differs from it never goes
//! on. Past an end from outside, the program may compute, but gets no further answer.

use super::{Global, control, history, progress, stack};
use crate::layout::Halting;
use crate::recording::{Cause, End, Entry, PREAMBLE_SIZE, Seal, Start, Tag};
use alloc::vec::Vec;
use arrayvec::ArrayString;
use core::cell::Cell;
use core::fmt::{self, Write};
use core::ptr;

#[derive(Clone, Copy)]
struct Replay {
    start: Start<'static>,
    /// The entries that are still to come.
    rest: &'static [u8],
    end: End,
    last: Seal,
    is_past_end: bool,
}

static REPLAY: Global<Cell<Option<Replay>>> = Global(Cell::new(None));
static IS_ON: Global<Cell<bool>> = Global(Cell::new(false));

#[inline]
pub fn is_on() -> bool {
    IS_ON.get()
}

/// Whether the last recorded effect is over, in a run that ended from outside or overflowed its stack.
pub fn is_past_end() -> bool {
    REPLAY.get().is_some_and(|replay| replay.is_past_end)
}

/// How the recorded run began, if there is one.
pub fn start() -> Option<Start<'static>> {
    REPLAY.get().map(|replay| replay.start)
}

/// Maps the recording, if it can.
pub fn open() -> Option<()> {
    // SAFETY: the mapping is new, and the debugger has sealed the file against changes.
    let bytes = unsafe {
        let size = usize::try_from(libc::lseek(libc::STDIN_FILENO, 0, libc::SEEK_END)).ok()?;
        let (access, flags) = (libc::PROT_READ, libc::MAP_PRIVATE);
        let start = libc::mmap(ptr::null_mut(), size, access, flags, libc::STDIN_FILENO, 0);
        (start != libc::MAP_FAILED).then(|| core::slice::from_raw_parts(start.cast(), size))?
    };
    let mut rest = bytes.get(PREAMBLE_SIZE..)?;
    let start = Start::unpack(Entry::take(&mut rest)?.payload)?;
    let mut ending = rest.get(rest.len().checked_sub(End::SIZE + Seal::SIZE)?..)?;
    REPLAY.set(Some(Replay {
        start,
        rest,
        end: End::unpack(Entry::take(&mut ending)?.payload)?,
        last: Seal::unpack(Entry::take(&mut ending)?.payload)?,
        is_past_end: false,
    }));
    IS_ON.set(true);
    Some(())
}

/// Adds the recorded answer to the present effect to `answer`.
pub fn take(wanted: Tag, answer: &mut Vec<u8>) {
    while let Some(mut replay) = REPLAY.get() {
        let entry = Entry::take(&mut replay.rest);
        let Some(entry) = entry.filter(|entry| entry.tag != Tag::End) else {
            stop_for_lack_of(wanted, replay);
        };
        if entry.tag != wanted && entry.tag != Tag::Part {
            diverge(format_args!(
                "{}, where the recording has {}",
                wanted.name(),
                entry.tag.name()
            ));
        }
        if entry.mark != progress::mark() {
            diverge(format_args!(
                "{}, with other arguments or after other output",
                wanted.name()
            ));
        }
        answer.extend_from_slice(entry.payload);
        REPLAY.set(Some(replay));
        look_ahead();
        if entry.tag == wanted {
            return;
        }
    }
}

fn stop_for_lack_of(wanted: Tag, replay: Replay) -> ! {
    if !replay.is_past_end {
        diverge(format_args!(
            "{}, which the recording does not have",
            wanted.name()
        ));
    }
    halt_for_good(wanted.name(), Halting::NotRecorded)
}

/// Checks the seals that the run has come to, and asks for attention at the next.
pub fn look_ahead() {
    let Some(mut replay) = REPLAY.get().filter(|replay| !replay.is_past_end) else {
        return;
    };
    let attention = loop {
        let mut rest = replay.rest;
        let Some(entry) = Entry::take(&mut rest) else {
            break u64::MAX;
        };
        let seal = match entry.tag {
            Tag::Seal => Seal::unpack(entry.payload).unwrap_or_default(),
            Tag::End => replay.last,
            // An entry that the run leaves out would go unnoticed until the next.
            _ => break replay.last.effects.saturating_add(1),
        };
        if seal.effects > progress::effects() {
            break seal.effects;
        }
        if seal != progress::seal() {
            diverge(format_args!(
                "other output, or other arguments, than the recording has"
            ));
        }
        if entry.tag == Tag::End {
            REPLAY.set(Some(replay));
            return reach_end(replay);
        }
        replay.rest = rest;
    };
    if progress::effects() > replay.last.effects {
        diverge(format_args!("more effects than the recording has"));
    }
    REPLAY.set(Some(replay));
    progress::attend_from(attention);
}

fn reach_end(replay: Replay) {
    if matches!(replay.end.cause, Cause::Exit | Cause::Abort) {
        return progress::attend_from(replay.last.effects.saturating_add(1));
    }
    progress::attend_from(u64::MAX);
    REPLAY.set(Some(Replay {
        is_past_end: true,
        ..replay
    }));
    if replay.end.cause == Cause::StackOverflow {
        // Our frames are no smaller than the recorded run's, so the same recursion overflows this.
        stack::shrink_to(replay.start.stack_size as usize);
    } else {
        control::halt(b"", Halting::RecordingEnds);
    }
}

/// Checks that the replay ends as the recorded run did.
pub fn finish(end: End) {
    let Some(replay) = REPLAY.get().filter(|replay| !replay.is_past_end) else {
        return;
    };
    // A replay may end in any other way for reasons of its own, such as its larger frames.
    let is_of_the_program = matches!(end.cause, Cause::Exit | Cause::Abort);
    if is_of_the_program && (end, progress::seal()) != (replay.end, replay.last) {
        match end.cause {
            Cause::Exit => diverge(format_args!("an exit that the recording does not have")),
            _ => diverge(format_args!("an abort that the recording does not have")),
        }
    }
}

#[cold]
fn diverge(what: fmt::Arguments) -> ! {
    let mut message = ArrayString::<256>::new();
    _ = write!(
        message,
        "after {} effects it comes to {what}",
        progress::effects()
    );
    halt_for_good(&message, Halting::Diverged)
}

fn halt_for_good(message: &str, why: Halting) -> ! {
    if history::is_copy() {
        control::resid_on_log_end();
    }
    loop {
        control::halt(message.as_bytes(), why);
    }
}
