//! Ending the program with a message.
//!
//! Invariant: a debugger is told while the frames that led to the end are still there. Running out
//! of stack or memory can strike inside the runtime, so no region catches it.

use super::places::{self, Place};
use super::{control, dump, gate, streams};
use crate::abort::Abort;
use crate::layout::Halting;
use crate::recording::{Cause, End, Places};
use arrayvec::ArrayString;
use core::fmt::{Display, Write};

#[cold]
pub fn out_of_memory() -> ! {
    end_with(&Abort::OutOfMemory, End::new(Cause::OutOfMemory, 0))
}

pub fn stack_overflow(places: Places) -> ! {
    let ending = End::new(Cause::StackOverflow, 0);
    end_with(&Abort::StackOverflow, End { places, ..ending })
}

/// Allocates nothing. A long message is cut short.
pub fn message_of(cause: &dyn Display) -> ArrayString<256> {
    let mut message = ArrayString::new();
    let _ = write!(message, "{cause}");
    message
}

fn end_with(cause: &dyn Display, ending: End) -> ! {
    end(message_of(cause).as_bytes(), None, ending)
}

/// Ends the program for an expression that has failed.
pub fn abort(message: &[u8]) -> ! {
    end(message, places::of_abort(), End::of_abort(message))
}

fn end(message: &[u8], place: Option<Place>, ending: End) -> ! {
    streams::flush();
    gate::finish(ending);
    control::leave_last_words(message);
    dump::include_used_stack();
    control::halt(message, Halting::Abort);
    streams::report(&[b"resid: abort: ", message]);
    if let Some(place) = place {
        let position = message_of(&format_args!(":{}:{} in ", place.line, place.column));
        streams::report(&[b"  at ", place.file, position.as_bytes(), place.function]);
    }
    // SAFETY: it has no precondition.
    unsafe { libc::abort() }
}

#[cfg(resid_program)]
#[panic_handler]
fn panic(info: &core::panic::PanicInfo<'_>) -> ! {
    end_with(info, End::of_abort(b""))
}

/// The precompiled `core` and `alloc` name this and the next, though nothing ever unwinds.
#[cfg(resid_program)]
#[unsafe(no_mangle)]
extern "C" fn rust_eh_personality() {}

#[cfg(resid_program)]
#[unsafe(export_name = "_Unwind_Resume")]
extern "C" fn resume_unwinding() {}
