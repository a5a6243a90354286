//! The builtins on `List(UInt(8))`. A range is a start and a count, and a bad one aborts as a bad index.
//!
//! Invariant: a search or a comparison reads little more than it passes, so its cost follows its
//! answer also where reading means gathering the bytes.

use crate::abort::Abort;
use crate::sequence::fill_range;
use alloc::borrow::Cow;
use alloc::vec::Vec;
use core::ops::Range;
use crc::{Algorithm, CRC_32_ISCSI, Crc, Table};
use memchr::memmem;

/// How many bytes are read at first. Each further read takes twice as many.
const FIRST_READ: usize = 256;
const REPLACEMENT: &[u8] = "\u{fffd}".as_bytes();

static CRC32C: Crc<u32, Table<16>> = Crc::<u32, Table<16>>::new(&Algorithm {
    xorout: 0,
    ..CRC_32_ISCSI
});

/// A list of bytes, however it is stored.
pub trait ByteList {
    fn length(&self) -> usize;

    /// The bytes at these positions, all of which it has.
    fn read(&self, positions: Range<usize>) -> Cow<'_, [u8]>;
}

/// Positions that lie within a list.
pub struct Run<'a, L> {
    list: &'a L,
    positions: Range<usize>,
}

impl<'a, L: ByteList> Run<'a, L> {
    pub fn new(list: &'a L, from: i64, count: i64) -> Result<Self, Abort> {
        let positions = fill_range(from, count, list.length())?;
        Ok(Self { list, positions })
    }

    pub fn bytes(&self) -> Cow<'a, [u8]> {
        self.list.read(self.positions.clone())
    }

    /// At most so many bytes, after those that are skipped.
    fn piece(&self, skipped: usize, count: usize) -> Cow<'a, [u8]> {
        let start = self.positions.start + skipped;
        self.list.read(start..self.positions.end.min(start + count))
    }

    /// `resid_bytes_cmp`: the sign is the order, and the size one more than the common prefix.
    pub fn compare(&self, other: &Self) -> i64 {
        let (mut passed, mut count) = (0, FIRST_READ);
        loop {
            let (ours, theirs) = (self.piece(passed, count), other.piece(passed, count));
            let order = ours.cmp(&theirs);
            if order.is_ne() {
                let common = ours.iter().zip(&*theirs).take_while(|(a, b)| a == b);
                return order as i64 * (1 + passed + common.count()) as i64;
            }
            if ours.len() < count {
                return 0;
            }
            passed += count;
            count *= 2;
        }
    }

    /// `resid_bytes_find`: a position in the list, or -1.
    pub fn find(&self, needle: &[u8]) -> i64 {
        let (mut passed, mut count) = (0, FIRST_READ.max(needle.len()));
        loop {
            let piece = self.piece(passed, count + needle.len());
            if let Some(offset) = memmem::find(&piece, needle) {
                return (self.positions.start + passed + offset) as i64;
            }
            if passed + piece.len() == self.positions.len() {
                return -1;
            }
            passed += count;
            count *= 2;
        }
    }

    /// `resid_crc32c`.
    pub fn crc32c(&self, state: i64) -> i64 {
        // The crate reflects the state that it starts from.
        let mut digest = CRC32C.digest_with_initial((state as u32).reverse_bits());
        digest.update(&self.bytes());
        digest.finalize().into()
    }

    /// `resid_str_from_bytes`: each NUL and each malformed byte becomes U+FFFD.
    pub fn text(&self) -> Cow<'a, [u8]> {
        let bytes = self.bytes();
        if !bytes.contains(&0) && str::from_utf8(&bytes).is_ok() {
            return bytes;
        }
        let mut text = Vec::with_capacity(bytes.len());
        for chunk in bytes.utf8_chunks() {
            for byte in chunk.valid().bytes() {
                match byte {
                    0 => text.extend(REPLACEMENT),
                    _ => text.push(byte),
                }
            }
            text.extend(chunk.invalid().iter().flat_map(|_| REPLACEMENT));
        }
        text.into()
    }
}
