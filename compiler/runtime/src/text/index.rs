//! Code points in bytes that need not be valid UTF-8, and constant-time access to them.
//!
//! A byte that is part of no valid sequence is one code point of its own value. Text whose code
//! points are all single bytes needs no index. Other text keeps *marks*: the byte offset of every
//! sixteenth code point. Invariant: appending never invalidates a mark, so they only ever grow.

use super::search::find;
use crate::abort::Abort;
use crate::sequence;
use alloc::vec::Vec;
use core::ops::Range;

const STRIDE: usize = 16;
/// How far appended bytes can reach back, by completing a sequence that was cut short.
const REACH: usize = 3;

/// The first code point of bytes that are not empty, and its size.
#[inline]
pub(super) fn decode(bytes: &[u8]) -> (u32, usize) {
    let lead = bytes[0];
    let tail = |byte: u8| u32::from(byte & 0x3f);
    match *bytes {
        [0xc2..=0xdf, b @ 0x80..=0xbf, ..] => (u32::from(lead & 0x1f) << 6 | tail(b), 2),
        [0xe0, b @ 0xa0..=0xbf, c @ 0x80..=0xbf, ..]
        | [0xed, b @ 0x80..=0x9f, c @ 0x80..=0xbf, ..]
        | [
            0xe1..=0xec | 0xee..=0xef,
            b @ 0x80..=0xbf,
            c @ 0x80..=0xbf,
            ..,
        ] => (u32::from(lead & 0x0f) << 12 | tail(b) << 6 | tail(c), 3),
        [0xf0, b @ 0x90..=0xbf, c @ 0x80..=0xbf, d @ 0x80..=0xbf, ..]
        | [0xf4, b @ 0x80..=0x8f, c @ 0x80..=0xbf, d @ 0x80..=0xbf, ..]
        | [
            0xf1..=0xf3,
            b @ 0x80..=0xbf,
            c @ 0x80..=0xbf,
            d @ 0x80..=0xbf,
            ..,
        ] => (
            u32::from(lead & 0x07) << 18 | tail(b) << 12 | tail(c) << 6 | tail(d),
            4,
        ),
        _ => (u32::from(lead), 1),
    }
}

/// The number of code points.
#[inline]
pub fn count(bytes: &[u8]) -> usize {
    if bytes.is_ascii() {
        return bytes.len();
    }
    let chunks = bytes.utf8_chunks();
    chunks
        .map(|chunk| chunk.valid().chars().count() + chunk.invalid().len())
        .sum()
}

/// The number of code points in `bytes`, whose first `old_size` bytes alone had `old_count`.
#[inline]
pub fn count_after_append(bytes: &[u8], old_size: usize, old_count: usize) -> usize {
    let (old, added) = bytes.split_at(old_size);
    if !matches!(added, [0x80..=0xbf, ..]) {
        return old_count + count(added);
    }
    // Whatever precedes the seam is miscounted alike in both terms.
    let seam = old_size.saturating_sub(REACH);
    old_count + count(&bytes[seam..]) - count(&old[seam..])
}

/// Brings marks up to date, given that they were made for a prefix of `bytes` or are empty.
pub fn extend_marks(marks: &mut Vec<usize>, bytes: &[u8]) {
    let mut offset = marks.last().copied().unwrap_or(0);
    while offset + STRIDE < bytes.len() {
        offset = skip(bytes, offset, STRIDE);
        if offset + REACH > bytes.len() {
            break;
        }
        marks.push(offset);
    }
}

/// The offset so many code points further on, or the end.
fn skip(bytes: &[u8], mut offset: usize, code_points: usize) -> usize {
    let end = offset + code_points;
    if bytes.get(offset..end).is_some_and(<[u8]>::is_ascii) {
        return end;
    }
    for _ in 0..code_points {
        if offset == bytes.len() {
            break;
        }
        offset += decode(&bytes[offset..]).1;
    }
    offset
}

/// Borrowed text with what is known about its code points.
#[derive(Clone, Copy, Debug)]
pub struct Indexed<'a> {
    pub bytes: &'a [u8],
    /// The result of [`count`].
    pub count: usize,
    /// The result of [`extend_marks`]. Missing marks cost time, never correctness.
    pub marks: &'a [usize],
}

impl Indexed<'_> {
    /// `str_char_at`: -1 out of range.
    #[inline]
    pub fn char_at(self, index: i64) -> i64 {
        self.char_at_checked(index).unwrap_or(-1)
    }

    /// The code point at an index, which is checked as a list's is.
    #[inline]
    pub fn char_at_checked(self, index: i64) -> Result<i64, Abort> {
        let offset = self.offset(sequence::position(index, self.count)?);
        Ok(decode(&self.bytes[offset..]).0.into())
    }

    /// `str_slice`: the bytes that it keeps.
    #[inline]
    pub fn slice(self, start: i64, end: i64) -> Range<usize> {
        let positions = sequence::clamp(start, end, self.count);
        self.offset(positions.start)..self.offset(positions.end)
    }

    /// `str_index_of`.
    pub fn index_of(self, needle: &[u8], from: i64) -> i64 {
        let from = from.max(0);
        if from as usize > self.count {
            return -1;
        }
        let rest = &self.bytes[self.offset(from as usize)..];
        let passed = |distance| match self.count == self.bytes.len() {
            true => distance,
            false => count(&rest[..distance]),
        };
        find(rest, needle).map_or(-1, |distance| from + passed(distance) as i64)
    }

    /// The byte at which the code point at a position starts, or at the count the end.
    #[inline]
    pub fn offset(self, position: usize) -> usize {
        if self.count == self.bytes.len() {
            return position;
        }
        let passed = (position / STRIDE).min(self.marks.len());
        let start = self.marks[..passed].last().copied().unwrap_or(0);
        skip(self.bytes, start, position - passed * STRIDE)
    }
}
