//! Tables of records whose sizes vary. In the file a table is `[column of ends, bytes]`.
//!
//! Inside a record, a number is LEB128, zigzagged if signed; bytes and lists follow their length.

use std::io::{self, Write};
use std::ops::Range;

use ciborium_ll::Header;

use super::cbor::{Reader, Writer};
use super::column::{Column, ColumnBuilder};
use super::contents::Contents;
use crate::NodeId;

/// Bytes being put together from fields.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Record(pub Vec<u8>);

impl Record {
    pub fn number<T: Into<u128>>(&mut self, number: T) {
        let mut rest = number.into();
        while rest >= 0x80 {
            self.0.push(rest as u8 | 0x80);
            rest >>= 7;
        }
        self.0.push(rest as u8);
    }

    pub fn signed(&mut self, number: impl Into<i128>) {
        let number = number.into();
        self.number(((number << 1) ^ (number >> 127)) as u128);
    }

    pub fn bytes(&mut self, bytes: &[u8]) {
        self.number(bytes.len() as u64);
        self.0.extend_from_slice(bytes);
    }

    pub fn list<T>(&mut self, items: &[T], mut write: impl FnMut(&mut Self, &T)) {
        self.number(items.len() as u64);
        items.iter().for_each(|item| write(self, item));
    }

    pub fn nodes(&mut self, nodes: &[NodeId]) {
        self.list(nodes, |record, node| record.number(node.0));
    }
}

/// Reads a record's fields in order. `None` means that the record is malformed.
pub(super) struct Fields<'a> {
    rest: &'a [u8],
    node_count: usize,
}

impl<'a> Fields<'a> {
    pub fn new(record: &'a [u8], node_count: usize) -> Self {
        Self {
            rest: record,
            node_count,
        }
    }

    pub fn is_empty(&self) -> bool {
        self.rest.is_empty()
    }

    pub fn number<T: TryFrom<u128>>(&mut self) -> Option<T> {
        let mut number = 0;
        for shift in (0..u128::BITS).step_by(7) {
            let byte = self.rest.split_off_first()?;
            number |= u128::from(byte & 0x7f) << shift;
            if byte & 0x80 == 0 {
                return number.try_into().ok();
            }
        }
        None
    }

    pub fn signed<T: TryFrom<i128>>(&mut self) -> Option<T> {
        let zigzag: u128 = self.number()?;
        let number = (zigzag >> 1) as i128 ^ -((zigzag & 1) as i128);
        number.try_into().ok()
    }

    pub fn bytes(&mut self) -> Option<&'a [u8]> {
        let length: usize = self.number()?;
        self.rest.split_off(..length)
    }

    pub fn text(&mut self) -> Option<&'a str> {
        str::from_utf8(self.bytes()?).ok()
    }

    pub fn list<T>(&mut self, mut read: impl FnMut(&mut Self) -> Option<T>) -> Option<Vec<T>> {
        let length: usize = self.number()?;
        (0..length).map(|_| read(self)).collect()
    }

    pub fn node(&mut self) -> Option<NodeId> {
        let node = NodeId(self.number()?);
        (node.index() < self.node_count).then_some(node)
    }

    pub fn nodes(&mut self) -> Option<Vec<NodeId>> {
        self.list(Self::node)
    }
}

/// A table being filled.
#[derive(Default)]
pub(super) struct TableBuilder {
    ends: ColumnBuilder,
    records: Record,
}

impl TableBuilder {
    pub fn push(&mut self, write: impl FnOnce(&mut Record)) {
        write(&mut self.records);
        self.ends.push(self.records.0.len() as u64);
    }

    /// A table whose records are these bytes, as they are.
    pub fn of<'a>(records: impl Iterator<Item = &'a [u8]>) -> Self {
        let mut table = Self::default();
        records.for_each(|bytes| table.push(|record| record.0.extend_from_slice(bytes)));
        table
    }

    pub fn write(&self, writer: &mut Writer<impl Write>) -> io::Result<()> {
        writer.header(Header::Array(Some(2)))?;
        self.ends.write(writer)?;
        writer.bytes(&self.records.0)
    }
}

/// A table's place in a file.
#[derive(Clone, Debug)]
pub(super) struct Table {
    ends: Column,
    records: Range<usize>,
}

impl Table {
    pub fn read(reader: &mut Reader) -> Option<Self> {
        reader.expect(Header::Array(Some(2)))?;
        Some(Self {
            ends: Column::read(reader)?,
            records: reader.bytes()?,
        })
    }

    pub fn len(&self) -> usize {
        self.ends.len()
    }

    /// All of the records, and where each ends.
    pub fn unpack(&self, file: &Contents) -> (Vec<u8>, Vec<u32>) {
        let ends = self.ends.iter(file).map(|end| end as u32);
        (file.copy_of(self.records.clone()), ends.collect())
    }

    /// The record at a position; empty if there is none.
    pub fn get<'a>(&self, file: &'a Contents, index: usize) -> &'a [u8] {
        let end_of = |index| self.ends.get(file, index);
        let place = index.checked_sub(1).map_or(0, end_of)..end_of(index);
        if place.start > place.end || place.end > self.records.len() {
            return &[];
        }
        let start = self.records.start;
        file.get(start + place.start..start + place.end)
            .unwrap_or_default()
    }
}
