//! The program's side of the ledger, in which a debugger notes all that it has put into it.

use crate::layout::{Added, Ledger};
use core::ffi::c_void;
use core::mem;
use core::ops::Range;
use core::sync::atomic::Ordering::SeqCst;

#[unsafe(export_name = "resid_ledger")]
// SAFETY: it consists of integers.
pub static LEDGER: Ledger = unsafe { mem::zeroed() };

/// Empty if there is no such mapping.
pub fn addresses(mapping: &Added) -> Range<u64> {
    match mapping.address.load(SeqCst) {
        start @ 1.. => start as u64..start as u64 + mapping.size.load(SeqCst),
        _ => 0..0,
    }
}

/// Removes a mapping that nothing uses any more, unless it has gone already.
pub fn unmap(mapping: &Added) {
    let size = mapping.size.load(SeqCst) as usize;
    if let start @ 1.. = mapping.address.swap(0, SeqCst) {
        // SAFETY: the debugger mapped these pages, and the swap lets only one caller free them.
        unsafe { libc::munmap(start as *mut c_void, size) };
    }
}
