//! What a core file holds: the part of the stack that is in use, and the identity of the binary.
//!
//! The whole stack is gigabytes, so most of it is left out at first. The rest is added at an abort,
//! and in a debug build also by `resid_trap` as the stack grows, since a core can be taken at any time.

use super::Global;
use crate::layout::IDENTITY_SIZE;
use core::cell::{Cell, UnsafeCell};
use core::ffi::c_void;

/// How much of the stack beyond the innermost frame is kept in the dump.
pub const MARGIN: usize = 30 << 20;
/// The dumped part grows in whole huge pages.
pub const STEP: usize = 2 << 20;

/// The lowest address of the stack.
pub static FLOOR: Global<Cell<usize>> = Global(Cell::new(0));
/// Where the part that core files hold begins.
pub static DUMPED: Global<Cell<usize>> = Global(Cell::new(0));

/// A core may hold no page of any file, but it does hold this copy.
#[unsafe(export_name = "resid_identity")]
static IDENTITY: Global<UnsafeCell<[u8; IDENTITY_SIZE]>> = Global(UnsafeCell::new([0; _]));

unsafe extern "C" {
    /// The linker defines this.
    #[link_name = "__ehdr_start"]
    safe static HEADERS: [u8; IDENTITY_SIZE];
}

/// Prepares for a core of a program that is about to run on this stack.
pub fn prepare(floor: usize, size: usize) {
    let undumped = size.saturating_sub(MARGIN + STEP);
    FLOOR.set(floor);
    DUMPED.set(floor + undumped);
    // SAFETY: the advice changes no memory, and nothing else uses the copy.
    unsafe {
        libc::madvise(floor as *mut c_void, undumped, libc::MADV_DONTDUMP);
        IDENTITY.get().write(HEADERS);
    }
}

/// Makes sure that a core file holds every frame.
pub fn include_used_stack() {
    let here = 0u8;
    // After an overflow this runs on the stack for signals, which lies below all of the other.
    let lowest = (&raw const here).addr().saturating_sub(STEP) & !(STEP - 1);
    let start = lowest.max(FLOOR.get());
    let size = DUMPED.get().saturating_sub(start);
    // SAFETY: the advice changes no memory.
    unsafe { libc::madvise(start as *mut c_void, size, libc::MADV_DODUMP) };
}
