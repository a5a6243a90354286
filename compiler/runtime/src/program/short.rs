//! Copying and comparing bytes, with no call of the C library if they are few.
//!
//! Two pieces of a fixed size, one at each end, cover any length from that size to twice it.

use core::ptr;

/// The most bytes that are copied without a call.
pub const MAX_SIZE: usize = 32;

/// # Safety
/// There is room for the bytes at `to`, apart from where they lie.
#[inline(always)]
pub unsafe fn copy(bytes: &[u8], to: *mut u8) {
    let (from, size) = (bytes.as_ptr(), bytes.len());
    // SAFETY: each piece lies within the first `size` bytes.
    unsafe {
        let copy_ends = |piece: usize| {
            ptr::copy_nonoverlapping(from, to, piece);
            ptr::copy_nonoverlapping(from.add(size - piece), to.add(size - piece), piece);
        };
        if size < 4 {
            if size > 0 {
                for at in [0, size / 2, size - 1] {
                    to.add(at).write(from.add(at).read());
                }
            }
        } else if size < 8 {
            copy_ends(4);
        } else if size <= 16 {
            copy_ends(8);
        } else if size <= MAX_SIZE {
            copy_ends(16);
        } else {
            ptr::copy_nonoverlapping(from, to, size);
        }
    }
}

#[inline(always)]
pub fn same(a: &[u8], b: &[u8]) -> bool {
    fn same_ends<const SIZE: usize>(a: &[u8], b: &[u8]) -> bool {
        a.first_chunk::<SIZE>() == b.first_chunk() && a.last_chunk::<SIZE>() == b.last_chunk()
    }
    match a.len() {
        size if size != b.len() => false,
        0 => true,
        size @ 1..4 => [0, size / 2, size - 1].iter().all(|&at| a[at] == b[at]),
        4..8 => same_ends::<4>(a, b),
        8..=16 => same_ends::<8>(a, b),
        _ => a == b,
    }
}
