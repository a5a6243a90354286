//! Aborting, and the regions that catch an abort.
//!
//! Invariant: every abort calls `resid_on_abort` while the frames that led to it are still there.
//! A caught abort drops those frames without releasing what they held. Running out of stack or
//! memory can strike inside the runtime, so no region catches it.

use super::text::{OwnedText, TextRef};
use super::{Global, control, dump, gate, streams};
use crate::abort::Abort;
use crate::layout::{Closure, Halting, RegionThunk, Text};
use crate::recording::{Cause, End, Places};
use alloc::string::ToString;
use core::cell::Cell;
use core::fmt::Write;

/// The stack pointer of the innermost `resid_catch`, or zero.
static REGION: Global<Cell<usize>> = Global(Cell::new(0));

pub trait OrAbort<T> {
    fn or_abort(self) -> T;
}

impl<T> OrAbort<T> for Result<T, Abort> {
    #[inline]
    fn or_abort(self) -> T {
        self.unwrap_or_else(|cause| fail(cause))
    }
}

#[cold]
fn fail(cause: Abort) -> ! {
    match cause {
        Abort::OutOfMemory => out_of_memory(),
        _ => abort(cause.to_string().as_bytes()),
    }
}

#[cold]
pub fn out_of_memory() -> ! {
    end_with(&Abort::OutOfMemory, End::new(Cause::OutOfMemory, 0))
}

pub fn stack_overflow(places: Places) -> ! {
    let ending = End::new(Cause::StackOverflow, 0);
    end_with(&Abort::StackOverflow, End { places, ..ending })
}

fn abort(message: &[u8]) -> ! {
    if REGION.get() == 0 {
        end(message, End::of_abort(message));
    }
    control::halt(message, Halting::CaughtAbort);
    // SAFETY: a region is open. Nothing on the way to it holds a borrow of a global.
    unsafe { leave_region(OwnedText::from(message).into_raw()) }
}

/// Ends the program without allocating.
fn end_with(cause: &dyn core::fmt::Display, ending: End) -> ! {
    let mut message = arrayvec::ArrayString::<256>::new();
    // A longer message is cut short.
    let _ = write!(message, "{cause}");
    end(message.as_bytes(), ending)
}

fn end(message: &[u8], ending: End) -> ! {
    streams::flush();
    gate::finish(ending);
    control::leave_last_words(message);
    dump::include_used_stack();
    control::halt(message, Halting::Abort);
    streams::report(&[b"resid: abort: ", message]);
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

/// Saves the registers that a callee must keep, and the enclosing region, then calls the thunk.
#[unsafe(naked)]
#[unsafe(no_mangle)]
unsafe extern "C" fn resid_catch(
    run: RegionThunk,
    closure: *mut Closure,
    out: *mut u8,
) -> *mut Text {
    core::arch::naked_asm!(
        ".cfi_startproc",
        "push rbp",
        ".cfi_def_cfa_offset 16",
        ".cfi_offset rbp, -16",
        "mov rbp, rsp",
        ".cfi_def_cfa_register rbp",
        "push rbx",
        "push r12",
        "push r13",
        "push r14",
        "push r15",
        "push qword ptr [rip + {region}]",
        "mov [rip + {region}], rsp",
        "mov rax, rdi",
        "mov rdi, rsi",
        "mov rsi, rdx",
        "call rax",
        "xor edi, edi",
        "jmp {leave}",
        ".cfi_endproc",
        region = sym REGION,
        leave = sym leave_region,
    )
}

/// Returns from the innermost `resid_catch` with this result.
#[unsafe(naked)]
unsafe extern "C" fn leave_region(message: *mut Text) -> ! {
    core::arch::naked_asm!(
        ".cfi_startproc",
        ".cfi_undefined rip",
        "mov rax, rdi",
        "mov rsp, [rip + {region}]",
        "pop qword ptr [rip + {region}]",
        "pop r15",
        "pop r14",
        "pop r13",
        "pop r12",
        "pop rbx",
        "pop rbp",
        "ret",
        ".cfi_endproc",
        region = sym REGION,
    )
}

#[unsafe(no_mangle)]
extern "C" fn resid_abort(message: TextRef) -> ! {
    abort(&message)
}

#[unsafe(no_mangle)]
extern "C" fn resid_fail_overflow() -> ! {
    fail(Abort::Overflow)
}

#[unsafe(no_mangle)]
extern "C" fn resid_fail_division() -> ! {
    fail(Abort::DivisionByZero)
}

#[unsafe(no_mangle)]
extern "C" fn resid_fail_conversion() -> ! {
    fail(Abort::Conversion)
}

#[unsafe(no_mangle)]
extern "C" fn resid_fail_pattern() -> ! {
    fail(Abort::Pattern)
}

#[unsafe(no_mangle)]
extern "C" fn resid_fail_index(index: i64, length: usize) -> ! {
    fail(Abort::index(index, length))
}
