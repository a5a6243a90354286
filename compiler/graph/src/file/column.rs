//! Columns: arrays of unsigned numbers, each stored little-endian in as few bytes as the largest
//! needs. In the file a column is `[width, bytes]`.

use std::io::{self, Write};

use ciborium_ll::Header;

use super::cbor::{Reader, Writer};
use super::contents::Contents;

const MAX_WIDTH: usize = size_of::<u64>();

/// A column being filled.
pub(super) struct ColumnBuilder {
    width: usize,
    bytes: Vec<u8>,
}

impl Default for ColumnBuilder {
    fn default() -> Self {
        Self {
            width: 1,
            bytes: Vec::new(),
        }
    }
}

impl ColumnBuilder {
    #[inline]
    pub fn push(&mut self, number: u64) {
        while number > largest(self.width) {
            self.widen();
        }
        // A copy of constant size is much faster than one of `width` bytes.
        let end = self.bytes.len() + self.width;
        self.bytes.extend_from_slice(&number.to_le_bytes());
        self.bytes.truncate(end);
    }

    #[cold]
    fn widen(&mut self) {
        let mut wider = Vec::with_capacity(self.bytes.len() * 2);
        for number in self.bytes.chunks(self.width) {
            wider.extend_from_slice(number);
            wider.push(0);
        }
        self.bytes = wider;
        self.width += 1;
    }

    pub fn write(&self, writer: &mut Writer<impl Write>) -> io::Result<()> {
        writer.header(Header::Array(Some(2)))?;
        writer.item(&self.width)?;
        writer.bytes(&self.bytes)
    }
}

impl FromIterator<u64> for ColumnBuilder {
    fn from_iter<I: IntoIterator<Item = u64>>(numbers: I) -> Self {
        let mut column = Self::default();
        numbers.into_iter().for_each(|number| column.push(number));
        column
    }
}

/// Writes a column without holding it: the numbers are asked for twice.
pub(super) fn write_column(
    writer: &mut Writer<impl Write>,
    len: usize,
    number: impl Fn(usize) -> u32,
) -> io::Result<()> {
    const AT_ONCE: usize = 16 << 10;
    let bits = (0..len).fold(1, |bits, index| bits | number(index));
    let width = bits.ilog2() as usize / 8 + 1;
    writer.header(Header::Array(Some(2)))?;
    writer.item(&width)?;
    writer.header(Header::Bytes(Some(len * width)))?;
    let mut bytes = vec![0; AT_ONCE.min(len) * width + size_of::<u32>()];
    for first in (0..len).step_by(AT_ONCE) {
        let count = AT_ONCE.min(len - first);
        for at in 0..count {
            // Each number overwrites the zeros of the one before.
            bytes[at * width..][..size_of::<u32>()]
                .copy_from_slice(&number(first + at).to_le_bytes());
        }
        writer.write_all(&bytes[..count * width])?;
    }
    Ok(())
}

fn largest(width: usize) -> u64 {
    u64::MAX >> (8 * (MAX_WIDTH - width))
}

/// A column's place in a file.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Column {
    start: usize,
    width: usize,
    len: usize,
}

impl Column {
    pub fn read(reader: &mut Reader) -> Option<Self> {
        reader.expect(Header::Array(Some(2)))?;
        let width = reader.item()?;
        let bytes = reader.bytes()?;
        let is_whole = (1..=MAX_WIDTH).contains(&width) && bytes.len() % width == 0;
        is_whole.then(|| Self {
            start: bytes.start,
            width,
            len: bytes.len() / width,
        })
    }

    pub fn len(self) -> usize {
        self.len
    }

    /// The number at a position; 0 past the end.
    #[inline]
    pub fn get(self, file: &Contents, index: usize) -> usize {
        if index >= self.len {
            return 0;
        }
        let start = self.start + index * self.width;
        match file.from(start).first_chunk() {
            Some(word) => (u64::from_le_bytes(*word) & largest(self.width)) as usize,
            None => {
                let bytes = file.get(start..start + self.width).unwrap_or_default();
                (bytes.iter().rev()).fold(0, |number, &byte| number << 8 | usize::from(byte))
            }
        }
    }

    pub fn iter(self, file: &Contents) -> impl ExactSizeIterator<Item = usize> {
        (0..self.len).map(move |index| self.get(file, index))
    }

    /// The position of a number, in a column that ascends.
    pub fn find(self, file: &Contents, number: usize) -> Option<usize> {
        let position = self.count_below(file, number);
        (position < self.len && self.get(file, position) == number).then_some(position)
    }

    /// How many numbers are less than this one, in a column that ascends.
    pub fn count_below(self, file: &Contents, number: usize) -> usize {
        let (mut low, mut high) = (0, self.len);
        while low < high {
            let middle = low.midpoint(high);
            match self.get(file, middle) < number {
                true => low = middle + 1,
                false => high = middle,
            }
        }
        low
    }
}
