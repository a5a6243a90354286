//! What only some nodes have. In the file each kind is `[column of nodes, table of records]`, with
//! the nodes in ascending order.

use std::io::{self, Write};

use ciborium_ll::Header;
use rustc_hash::FxHashMap;

use super::cbor::{Reader, Writer};
use super::column::{Column, ColumnBuilder};
use super::contents::Contents;
use super::form::builtin_named;
use super::record::{Fields, Record, Table, TableBuilder};
use crate::{Check, Fact, Keeper, NodeId, Provenance, Sharing, Value};
use crate::{Ending, Trace, TracedCall};

/// Something that is stored as a record.
pub(super) trait Packed: Sized {
    fn pack(&self, record: &mut Record);
    fn unpack(fields: &mut Fields) -> Option<Self>;
}

/// Writes one kind of entries, given in any order.
pub(super) fn write<T: Packed>(
    writer: &mut Writer<impl Write>,
    entries: &FxHashMap<NodeId, T>,
) -> io::Result<()> {
    let mut entries: Vec<_> = entries.iter().map(|(&node, entry)| (node, entry)).collect();
    entries.sort_unstable_by_key(|&(node, _)| node);
    write_in_order(writer, entries.into_iter(), T::pack)
}

/// The same for entries that ascend.
pub(super) fn write_in_order<T>(
    writer: &mut Writer<impl Write>,
    entries: impl Iterator<Item = (NodeId, T)>,
    pack: impl Fn(T, &mut Record),
) -> io::Result<()> {
    let (mut nodes, mut records) = (ColumnBuilder::default(), TableBuilder::default());
    for (node, entry) in entries {
        nodes.push(node.0.into());
        records.push(|record| pack(entry, record));
    }
    writer.header(Header::Array(Some(2)))?;
    nodes.write(writer)?;
    records.write(writer)
}

/// The place of one kind of entries in a file.
#[derive(Debug)]
pub(super) struct Sparse {
    nodes: Column,
    records: Table,
    node_count: usize,
}

impl Sparse {
    pub fn read(reader: &mut Reader, node_count: usize) -> Option<Self> {
        reader.expect(Header::Array(Some(2)))?;
        Some(Self {
            nodes: Column::read(reader)?,
            records: Table::read(reader)?,
            node_count,
        })
    }

    /// Reads and unpacks a kind of which there are few.
    pub fn read_all<T: Packed>(
        reader: &mut Reader,
        node_count: usize,
    ) -> Option<FxHashMap<NodeId, T>> {
        let (sparse, file) = (Self::read(reader, node_count)?, reader.file);
        sparse.entries(file).collect()
    }

    /// Each entry, unless it is malformed.
    pub fn entries<T: Packed>(&self, file: &Contents) -> impl Iterator<Item = Option<(NodeId, T)>> {
        self.nodes.iter(file).enumerate().map(|(position, node)| {
            let node = (node < self.node_count).then(|| NodeId::new(node))?;
            Some((node, self.unpack(file, position)?))
        })
    }

    pub fn get<T: Packed>(&self, file: &Contents, node: NodeId) -> Option<T> {
        self.unpack(file, self.nodes.find(file, node.index())?)
    }

    pub fn record<'a>(&self, file: &'a Contents, node: NodeId) -> Option<&'a [u8]> {
        Some(self.records.get(file, self.nodes.find(file, node.index())?))
    }

    fn unpack<T: Packed>(&self, file: &Contents, position: usize) -> Option<T> {
        let record = self.records.get(file, position);
        T::unpack(&mut Fields::new(record, self.node_count))
    }
}

impl Packed for u64 {
    fn pack(&self, record: &mut Record) {
        record.number(*self);
    }

    fn unpack(fields: &mut Fields) -> Option<Self> {
        fields.number()
    }
}

impl Packed for NodeId {
    fn pack(&self, record: &mut Record) {
        record.number(self.0);
    }

    fn unpack(fields: &mut Fields) -> Option<Self> {
        fields.node()
    }
}

impl Packed for String {
    fn pack(&self, record: &mut Record) {
        record.bytes(self.as_bytes());
    }

    fn unpack(fields: &mut Fields) -> Option<Self> {
        fields.text().map(str::to_owned)
    }
}

impl<T: Packed> Packed for Vec<T> {
    fn pack(&self, record: &mut Record) {
        record.list(self, |record, item| item.pack(record));
    }

    fn unpack(fields: &mut Fields) -> Option<Self> {
        fields.list(T::unpack)
    }
}

impl Packed for Provenance {
    fn pack(&self, record: &mut Record) {
        record.bytes(self.verb.name().as_bytes());
        record.list(&self.arguments, |record, argument| match argument {
            Value::Text(text) => record.bytes(text.as_bytes()),
            _ => unreachable!("a provider's arguments are all `Str`"),
        });
    }

    fn unpack(fields: &mut Fields) -> Option<Self> {
        Some(Self {
            verb: builtin_named(fields.text()?)?,
            arguments: fields.list(|fields| Some(Value::bytes(fields.bytes()?.to_vec())))?,
        })
    }
}

/// The number that begins each fact.
mod fact {
    pub const RANGE: u8 = 0;
    pub const NONZERO: u8 = 1;
    pub const LENGTH: u8 = 2;
    pub const TAG: u8 = 3;
    pub const FIELDS: u8 = 4;
    pub const DISCHARGED: u8 = 5;
    pub const KEPT: u8 = 6;
    pub const SHARED: u8 = 7;
    pub const FAILED: u8 = 8;
}

impl Packed for Fact {
    fn pack(&self, record: &mut Record) {
        match self {
            Fact::Range { low, high } => {
                record.number(fact::RANGE);
                record.signed(*low);
                record.signed(*high);
            }
            Fact::Nonzero => record.number(fact::NONZERO),
            Fact::Length { low, high } => {
                record.number(fact::LENGTH);
                record.number(*low);
                record.number(*high);
            }
            Fact::Tag(variant) => {
                record.number(fact::TAG);
                record.number(*variant);
            }
            Fact::Fields(nodes) => {
                record.number(fact::FIELDS);
                record.nodes(nodes);
            }
            Fact::Discharged(check, nodes) => {
                record.number(fact::DISCHARGED);
                check.pack(record);
                record.nodes(nodes);
            }
            Fact::Kept(check, nodes) => {
                record.number(fact::KEPT);
                check.pack(record);
                record.nodes(nodes);
            }
            Fact::Shared(sharing) => {
                record.number(fact::SHARED);
                sharing.pack(record);
            }
            Fact::Failed(trace) => {
                record.number(fact::FAILED);
                trace.pack(record);
            }
        }
    }

    fn unpack(fields: &mut Fields) -> Option<Self> {
        Some(match fields.number()? {
            fact::RANGE => Fact::Range {
                low: fields.signed()?,
                high: fields.signed()?,
            },
            fact::NONZERO => Fact::Nonzero,
            fact::LENGTH => Fact::Length {
                low: fields.number()?,
                high: fields.number()?,
            },
            fact::TAG => Fact::Tag(fields.number()?),
            fact::FIELDS => Fact::Fields(fields.nodes()?),
            fact::DISCHARGED => Fact::Discharged(Check::unpack(fields)?, fields.nodes()?),
            fact::KEPT => Fact::Kept(Check::unpack(fields)?, fields.nodes()?),
            fact::FAILED => Fact::Failed(Box::new(Trace::unpack(fields)?)),
            fact::SHARED => Fact::Shared(Sharing::unpack(fields)?),
            _ => return None,
        })
    }
}

impl Packed for Sharing {
    fn pack(&self, record: &mut Record) {
        self.update.pack(record);
        self.later_use.pack(record);
        record.number::<u8>(match self.keeper {
            Keeper::LaterUse => 0,
            Keeper::NextRound => 1,
            Keeper::Closure => 2,
            Keeper::Container => 3,
        });
    }

    fn unpack(fields: &mut Fields) -> Option<Self> {
        Some(Self {
            update: fields.node()?,
            later_use: fields.node()?,
            keeper: match fields.number::<u8>()? {
                0 => Keeper::LaterUse,
                1 => Keeper::NextRound,
                2 => Keeper::Closure,
                3 => Keeper::Container,
                _ => return None,
            },
        })
    }
}

impl Packed for Check {
    fn pack(&self, record: &mut Record) {
        record.number::<u8>(match self {
            Check::Overflow => 0,
            Check::Division => 1,
            Check::Bounds => 2,
        });
    }

    fn unpack(fields: &mut Fields) -> Option<Self> {
        match fields.number::<u8>()? {
            0 => Some(Check::Overflow),
            1 => Some(Check::Division),
            2 => Some(Check::Bounds),
            _ => None,
        }
    }
}

impl<A: Packed, B: Packed> Packed for (A, B) {
    fn pack(&self, record: &mut Record) {
        self.0.pack(record);
        self.1.pack(record);
    }

    fn unpack(fields: &mut Fields) -> Option<Self> {
        Some((A::unpack(fields)?, B::unpack(fields)?))
    }
}

impl Packed for Trace {
    fn pack(&self, record: &mut Record) {
        let (ending, detail) = match &self.ending {
            Ending::Abort(message) => ("abort", message.as_str()),
            Ending::Loop => ("loop", ""),
            Ending::Budget(kind) => ("budget", kind.into()),
            Ending::Interrupt => ("interrupt", ""),
        };
        record.bytes(ending.as_bytes());
        record.bytes(detail.as_bytes());
        for node in [self.root, self.host, self.place] {
            node.pack(record);
        }
        self.operands.pack(record);
        self.calls.pack(record);
        self.steps.pack(record);
        self.costs.pack(record);
    }

    fn unpack(fields: &mut Fields) -> Option<Self> {
        Some(Self {
            ending: match (fields.text()?, fields.text()?) {
                ("abort", message) => Ending::Abort(message.to_owned()),
                ("loop", _) => Ending::Loop,
                ("budget", kind) => Ending::Budget(kind.parse().ok()?),
                ("interrupt", _) => Ending::Interrupt,
                _ => return None,
            },
            root: fields.node()?,
            host: fields.node()?,
            place: fields.node()?,
            operands: Vec::unpack(fields)?,
            calls: Vec::unpack(fields)?,
            steps: fields.number()?,
            costs: Vec::unpack(fields)?,
        })
    }
}

impl Packed for TracedCall {
    fn pack(&self, record: &mut Record) {
        self.index.pack(record);
        self.function.pack(record);
        self.node.pack(record);
        self.arguments.pack(record);
    }

    fn unpack(fields: &mut Fields) -> Option<Self> {
        Some(Self {
            index: fields.number()?,
            function: fields.node()?,
            node: fields.node()?,
            arguments: String::unpack(fields)?,
        })
    }
}
