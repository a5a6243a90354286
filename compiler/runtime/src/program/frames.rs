//! Cleans up frames of generated code, by the table of what each holds at each call.
//!
//! Invariant: all code between a region and an abort keeps a frame pointer. It points to the
//! caller's, and the return address lies above that.

use super::value::Stored;
use super::{PROGRAM, handles, release, stack};
use crate::layout::{Holding, Stretch};
use core::ptr;

/// The innermost holding of the frame that a call returns to.
fn held_at(return_address: usize) -> *const Holding {
    let stretches = PROGRAM.stretches.items();
    let is_before = |it: &Stretch| it.function.addr() + it.offset < return_address;
    let found = stretches[..stretches.partition_point(is_before)].last();
    found.map_or(ptr::null(), |stretch| stretch.held)
}

/// Cleans up at most so many holdings.
///
/// # Safety
/// The frame is waiting for a call to return to this address, and gives those holdings up.
unsafe extern "C" fn clean_up(count: usize, return_address: usize, frame: *const u8) {
    // SAFETY: the table says where the frame holds a value, and of which type.
    unsafe {
        let all = core::iter::successors(held_at(return_address).as_ref(), |it| it.next.as_ref());
        for holding in all.take(count) {
            let place = frame.offset(holding.offset);
            match holding.ty.as_ref() {
                Some(ty) => release::value(Stored::new(place, ty)),
                None => _ = handles::resid_filesystem_close(place.cast::<usize>().read()),
            }
        }
    }
}

#[unsafe(naked)]
#[unsafe(no_mangle)]
unsafe extern "C" fn resid_clean_up(count: usize) {
    core::arch::naked_asm!(
        ".cfi_startproc",
        "mov rsi, [rsp]",
        "mov rdx, rbp",
        "jmp {clean_up}",
        ".cfi_endproc",
        clean_up = sym clean_up,
    )
}

/// Cleans up every frame that lies below this address of the stack.
///
/// # Safety
/// None of them ever runs again.
pub unsafe fn abandon(limit: usize) {
    let mut frame = stack::frame_pointer();
    while frame.addr() < limit {
        // SAFETY: each frame begins with its caller's frame pointer and the return address.
        unsafe {
            let caller = ptr::with_exposed_provenance(frame.read());
            clean_up(usize::MAX, frame.add(1).read(), caller);
            frame = caller.cast();
        }
    }
}
