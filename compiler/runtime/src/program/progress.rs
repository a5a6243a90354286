//! How far the run has come: its count of effects, and the running hash of their arguments.
//!
//! Invariant: a signal handler or a debugger may read the two at any instruction, and they agree.

use super::Global;
use crate::layout::{Progress, Slice, seal_of};
use crate::recording::{self, Seal, Tag};
use core::cell::{Cell, UnsafeCell};
use core::ptr;

#[unsafe(export_name = "resid_progress")]
static PROGRESS: Global<UnsafeCell<Progress>> = Global(UnsafeCell::new(Progress {
    effects: 0,
    old_hash: 0,
    hash: 0,
    hashed_effect: 0,
    file: -1,
    written: 0,
    unwritten: Slice {
        start: ptr::null(),
        len: 0,
    },
}));

/// The count from which each effect, once complete, needs more than counting.
static ATTENTION: Global<Cell<u64>> = Global(Cell::new(u64::MAX));

/// For the fields that the recorder keeps.
pub fn block() -> *mut Progress {
    PROGRESS.get()
}

fn now() -> Progress {
    // SAFETY: the block is always initialised.
    unsafe { block().read_volatile() }
}

pub fn effects() -> u64 {
    now().effects
}

/// The effects that are complete.
pub fn seal() -> Seal {
    let now = now();
    seal_of(now.effects, now.hashed_effect, [now.old_hash, now.hash])
}

/// What an entry for the present effect is marked with.
pub fn mark() -> u16 {
    recording::mark(now().hash, effects())
}

/// Adds the effect that is beginning to the running hash.
pub fn begin(tag: Tag, arguments: &[&[u8]]) {
    let (block, before) = (block(), now());
    let hash = recording::hash_after(before.hash, tag, arguments);
    // SAFETY: the program has one thread. In this order, `seal` is right at every step.
    unsafe {
        (&raw mut (*block).old_hash).write_volatile(before.hash);
        (&raw mut (*block).hashed_effect).write_volatile(before.effects + 1);
        (&raw mut (*block).hash).write_volatile(hash);
    }
}

/// Counts an effect, and says whether that was asked to be told.
#[inline]
pub fn complete() -> bool {
    // SAFETY: the program has one thread.
    let effects = unsafe {
        (*block()).effects += 1;
        (*block()).effects
    };
    effects >= ATTENTION.get()
}

/// Asks to be told of each effect that brings the count to this, or beyond.
pub fn attend_from(effects: u64) {
    ATTENTION.set(effects);
}
