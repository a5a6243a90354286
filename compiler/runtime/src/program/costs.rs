//! When a collection shares storage with another, and when it is copied.
//!
//! Costs are in bytes that could be copied in the same time. Invariant: a collection that shares is
//! made whole only once sharing has cost it as much as the copy will. A new version takes over that
//! *upkeep* from the old one, so no cost pays for two copies, whatever the order of use.

use crate::layout::{LARGE_VALUE_SIZE, MAX_SMALL_SIZE, MAX_WASTE_FACTOR};

/// Up to this size a copy is about as quick as sharing.
pub const SMALL_SIZE: usize = MAX_SMALL_SIZE;
/// Patching one item of a list or a map.
pub const PATCH: usize = SMALL_SIZE;
/// Joining or cutting text.
pub const JOIN: usize = 64;
/// Reading one item through patches, or one code point of joined text.
pub const READ: usize = 32;

/// Slices copy at most so many times the size of a whole, in all, to spare keeping it.
const MAX_COPIED_FACTOR: usize = 2;

/// The largest list that is copied to change one element. Plain bytes copy quickly, and a debug build
/// shares every list that is not large with its variable.
#[inline]
pub fn most_to_copy(is_counted: bool) -> usize {
    if is_counted { PATCH } else { LARGE_VALUE_SIZE }
}

/// Whether keeping so many bytes for the sake of a part would waste most of them.
#[inline]
pub fn is_wasteful(whole: usize, part: usize) -> bool {
    whole > SMALL_SIZE.max(MAX_WASTE_FACTOR * part)
}

/// Whether a slice should be a copy, so as not to keep the whole alive. If so this adds it to `copied`.
///
/// Without a limit, many overlapping slices of one whole would cost the square of its size.
pub fn copies_out(whole: usize, part: usize, copied: &mut usize) -> bool {
    let copies = is_wasteful(whole, part) && *copied + part <= MAX_COPIED_FACTOR * whole;
    if copies {
        *copied += part;
    }
    copies
}
