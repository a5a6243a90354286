//! Lowered edges in the file: one record for each function that has machine code.
//!
//! A record begins with the symbol and the function, its *head*, which a second table repeats. Offsets
//! and nodes are stored as differences from the ones before, which keeps most to one byte. Only the
//! record of optimised code goes on after the slots, with its inlined calls.

use super::cbor::Reader;
use super::contents::Contents;
use super::pieces::OnDemand;
use super::record::{Fields, Record, Table};
use crate::{Anchor, AnchorKind, Code, CodeRange, InlinedCall, NodeId, Slot};

pub(super) fn pack_head(code: &Code, record: &mut Record) {
    record.bytes(code.symbol.as_bytes());
    record.number(code.function.0);
}

pub(super) fn pack(code: &Code, record: &mut Record) {
    pack_head(code, record);
    let (mut offsets, mut nodes) = (Deltas(0), Deltas(code.function.0));
    for ranges in [&code.ranges, &code.fused] {
        record.list(ranges, |record, range| {
            offsets.pack(record, range.start);
            offsets.pack(record, range.end);
            nodes.pack(record, range.node.0);
        });
    }
    record.list(&code.anchors, |record, anchor| {
        offsets.pack(record, anchor.offset);
        nodes.pack(record, anchor.node.0);
        record.number::<u8>(match anchor.kind {
            AnchorKind::Stop => 0,
            AnchorKind::Round => 1,
            AnchorKind::FoldedCall => 2,
        });
    });
    record.list(&code.slots, |record, slot| {
        nodes.pack(record, slot.variable.0);
        record.signed(slot.offset);
    });
    if !code.is_optimised {
        return;
    }
    let position = |inlined: Option<u32>| inlined.map_or(0, |it| it + 1);
    record.list(&code.inlined, |record, inlined| {
        record.number(inlined.call.0);
        record.number(inlined.function.0);
        record.number(position(inlined.outer));
    });
    for range in &code.ranges {
        record.number(position(range.inlined));
    }
}

/// Reads the end of the record of optimised code.
fn unpack_inlining(fields: &mut Fields, code: &mut Code) -> Option<()> {
    let position = |fields: &mut Fields, count: usize| {
        let number: u32 = fields.number()?;
        (number as usize <= count).then(|| number.checked_sub(1))
    };
    for earlier in 0..fields.number()? {
        code.inlined.push(InlinedCall {
            call: fields.node()?,
            function: fields.node()?,
            outer: position(fields, earlier)?,
        });
    }
    for range in &mut code.ranges {
        range.inlined = position(fields, code.inlined.len())?;
    }
    Some(())
}

/// The last of a series of numbers that are stored as differences.
struct Deltas(u32);

impl Deltas {
    fn pack(&mut self, record: &mut Record, number: u32) {
        record.signed(number.wrapping_sub(self.0).cast_signed());
        self.0 = number;
    }

    fn unpack(&mut self, fields: &mut Fields) -> Option<u32> {
        self.0 = self.0.wrapping_add_signed(fields.signed()?);
        Some(self.0)
    }
}

/// The code of a file, each function unpacked on first use.
#[derive(Debug)]
pub(super) struct SavedCode {
    records: Table,
    heads: Table,
    unpacked: OnDemand<Box<Code>>,
    node_count: usize,
}

impl SavedCode {
    /// Without a table of their own, the heads are read from the records.
    pub fn read(reader: &mut Reader, heads: Option<Table>, node_count: usize) -> Option<Self> {
        let records = Table::read(reader)?;
        let code = Self {
            unpacked: OnDemand::new(records.len()),
            heads: heads.unwrap_or_else(|| records.clone()),
            records,
            node_count,
        };
        let has_head = |index| code.try_head(reader.file, index).is_some();
        (reader.file.has_digests() || (0..code.len()).all(has_head)).then_some(code)
    }

    pub fn len(&self) -> usize {
        self.records.len()
    }

    /// A record's symbol and function.
    pub fn head<'a>(&self, file: &'a Contents, index: usize) -> (&'a str, NodeId) {
        self.try_head(file, index)
            .expect("the binary vouches for it, or it was read on opening")
    }

    /// A whole record. A malformed one has no edges.
    pub fn get(&self, file: &Contents, index: usize) -> &Code {
        self.unpacked.get(index, || {
            Box::new(self.unpack(file, index).unwrap_or_else(|| {
                let (symbol, function) = self.head(file, index);
                Code {
                    symbol: symbol.to_owned(),
                    function,
                    ranges: Vec::new(),
                    fused: Vec::new(),
                    anchors: Vec::new(),
                    slots: Vec::new(),
                    is_optimised: false,
                    inlined: Vec::new(),
                }
            }))
        })
    }

    fn try_head<'a>(&self, file: &'a Contents, index: usize) -> Option<(&'a str, NodeId)> {
        head(&mut Fields::new(
            self.heads.get(file, index),
            self.node_count,
        ))
    }

    fn unpack(&self, file: &Contents, index: usize) -> Option<Code> {
        let mut fields = Fields::new(self.records.get(file, index), self.node_count);
        let (symbol, function) = head(&mut fields).filter(|&it| it == self.head(file, index))?;
        let (mut offsets, mut nodes) = (Deltas(0), Deltas(function.0));
        let mut node = |fields: &mut Fields| {
            let node = NodeId(nodes.unpack(fields)?);
            (node.index() < self.node_count).then_some(node)
        };
        let mut range = |fields: &mut Fields| {
            Some(CodeRange {
                start: offsets.unpack(fields)?,
                end: offsets.unpack(fields)?,
                node: node(fields)?,
                inlined: None,
            })
        };
        let ranges = fields.list(&mut range)?;
        let fused = fields.list(&mut range)?;
        let anchors = fields.list(|fields| {
            Some(Anchor {
                offset: offsets.unpack(fields)?,
                node: node(fields)?,
                kind: match fields.number::<u8>()? {
                    0 => AnchorKind::Stop,
                    1 => AnchorKind::Round,
                    2 => AnchorKind::FoldedCall,
                    _ => return None,
                },
            })
        })?;
        let slots = fields.list(|fields| {
            Some(Slot {
                variable: node(fields)?,
                offset: fields.signed()?,
            })
        })?;
        let mut code = Code {
            symbol: symbol.to_owned(),
            function,
            ranges,
            fused,
            anchors,
            slots,
            is_optimised: !fields.is_empty(),
            inlined: Vec::new(),
        };
        if code.is_optimised {
            unpack_inlining(&mut fields, &mut code)?;
        }
        Some(code)
    }
}

fn head<'a>(fields: &mut Fields<'a>) -> Option<(&'a str, NodeId)> {
    Some((fields.text()?, fields.node()?))
}
