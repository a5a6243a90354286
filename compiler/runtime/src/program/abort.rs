//! Aborting, and the regions that catch an abort.
//!
//! Invariant: a caught abort tells any debugger, then cleans up each frame of generated code
//! down to its region, and drops them all. It skips the runtime's own frames. So the runtime aborts
//! only while it holds nothing, and calls the program's code only through [`call_back`].

use super::text::{OwnedText, TextRef};
use super::{Global, control, fatal, frames};
use crate::abort::Abort;
use crate::layout::{Halting, Text};
use core::cell::Cell;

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
        Abort::OutOfMemory => fatal::out_of_memory(),
        _ => abort(fatal::message_of(&cause).as_bytes()),
    }
}

fn abort(message: &[u8]) -> ! {
    if REGION.get() == 0 {
        fatal::abort(message);
    }
    control::halt(message, Halting::CaughtAbort);
    // The message may belong to one of the frames.
    Aborted(OwnedText::from(message)).resume()
}

/// An abort on its way to its region.
#[must_use]
pub struct Aborted(OwnedText);

impl Aborted {
    /// The caller must have freed all that it holds.
    pub fn resume(self) -> ! {
        // SAFETY: a region is open, and the frames above it never run again. None of them holds a
        // borrow of a global.
        unsafe {
            frames::abandon(REGION.get());
            leave_region(self.0.into_raw())
        }
    }
}

/// Runs the program's own code, and comes back even if that aborts inside a region.
pub fn call_back<T, F: FnMut() -> T>(mut run: F) -> Result<T, Aborted> {
    unsafe extern "C" fn enter<T, F: FnMut() -> T>(run: *mut u8, out: *mut u8) {
        // SAFETY: these are the two addresses that are passed below.
        unsafe { out.cast::<Option<T>>().write(Some((*run.cast::<F>())())) }
    }
    if REGION.get() == 0 {
        return Ok(run());
    }
    let mut result = None;
    // SAFETY: `enter` takes these two. Without a result, the message is ours.
    unsafe {
        let message = resid_catch(
            enter::<T, F>,
            (&raw mut run).cast(),
            (&raw mut result).cast(),
        );
        result.ok_or_else(|| Aborted(OwnedText::new(message)))
    }
}

/// Saves the registers that a callee must keep, and the enclosing region, then calls the thunk.
#[unsafe(naked)]
#[unsafe(no_mangle)]
unsafe extern "C" fn resid_catch(
    run: unsafe extern "C" fn(*mut u8, *mut u8),
    closure: *mut u8,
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
