//! Nodes in the file: a map of columns, each with one number for every node.
//!
//! A column of something optional holds 0 for none, and otherwise the index plus one.

use std::io::{self, Write};

use ciborium_ll::Header;
use indexmap::IndexSet;
use rustc_hash::FxBuildHasher;
use strum::{EnumCount, VariantArray};

use super::Saved;
use super::cbor::{Reader, Writer};
use super::column::{Column, write_column};
use super::form::Form;
use super::record::TableBuilder;
use super::values::ValuesBuilder;
use crate::storage::{Edges, read_field};
use crate::{
    Capabilities, Derive, Effects, FileId, Flags, Graph, Kind, Name, NodeId, Op, Reason, Span,
    State, TypeId,
};

/// The columns, in the order of the file.
#[derive(Clone, Copy, EnumCount, VariantArray, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
enum Field {
    Form,
    Name,
    Type,
    Source,
    Start,
    Length,
    FirstOperand,
    OperandCount,
    FirstInput,
    InputCount,
    Def,
    Seq,
    From,
    Dep,
    Value,
}

/// Writes the columns of a graph's nodes, and gives the tables that they index.
pub(super) fn write(
    writer: &mut Writer<impl Write>,
    graph: &Graph,
) -> io::Result<(Vec<Form>, TableBuilder)> {
    let (mut forms, mut values) = (
        IndexSet::<_, FxBuildHasher>::default(),
        ValuesBuilder::default(),
    );
    let form_of = Vec::from_iter(
        graph
            .ids()
            .map(|node| forms.insert_full(form(graph, node)).0 as u32),
    );
    let mut position = |node| {
        graph
            .value(node)
            .map_or(0, |value| values.intern(value) as u32 + 1)
    };
    let value_of = Vec::from_iter(graph.ids().map(&mut position));
    let optional = |node: Option<NodeId>| node.map_or(0, |node| node.0 + 1);
    let operands = |node| -> Edges { read_field!(graph, node, operands) };
    let inputs = |node| -> Edges { read_field!(graph, node, inputs) };

    writer.header(Header::Map(Some(Field::COUNT)))?;
    macro_rules! columns {
        ($node:ident => $($field:ident: $number:expr,)*) => {$(
            write_column(writer.key(Field::$field.into())?, graph.len(), |index| {
                let $node = NodeId(index as u32);
                $number
            })?;
        )*};
    }
    columns! { node =>
        Form: form_of[node.index()],
        Name: graph.name(node).map_or(0, |name| name.0 + 1),
        Type: graph.ty(node).0,
        Source: graph.span(node).file.0,
        Start: graph.span(node).start,
        Length: graph.span(node).end - graph.span(node).start,
        FirstOperand: operands(node).start,
        OperandCount: operands(node).len,
        FirstInput: inputs(node).start,
        InputCount: inputs(node).len,
        Def: optional(graph.def(node)),
        Seq: optional(graph.seq(node)),
        From: optional(graph.derive(node).map(|derive| derive.from)),
        Dep: match graph.reason(node) {
            Some(Reason::Unknown(dep)) => optional(dep),
            _ => 0,
        },
        Value: value_of[node.index()],
    }
    Ok((Vec::from_iter(forms), values.finish()))
}

fn form(graph: &Graph, node: NodeId) -> Form {
    Form {
        kind: graph.kind(node),
        op: graph.op(node),
        state: graph.state(node),
        flags: graph.flags(node),
        rule: graph.derive(node).map(|derive| derive.rule),
        reason: graph.reason(node).map(|reason| match reason {
            Reason::Unknown(_) => Reason::Unknown(None),
            other => other,
        }),
        effects: graph.effects(node),
        capabilities: graph.capabilities(node),
    }
}

/// The places of the columns in a file.
#[derive(Debug)]
pub(super) struct NodeColumns([Column; Field::COUNT]);

impl NodeColumns {
    pub fn read(reader: &mut Reader, has_hashes: bool) -> Option<Self> {
        reader.expect(Header::Map(Some(Field::COUNT + usize::from(has_hashes))))?;
        let mut columns = Self([Column::default(); Field::COUNT]);
        for &field in Field::VARIANTS {
            columns.0[field as usize] = Column::read(reader.key(field.into())?)?;
        }
        if has_hashes {
            Column::read(reader.key("hash")?)?;
        }
        let is_even = columns.0.iter().all(|column| column.len() == columns.len());
        (is_even && u32::try_from(columns.len()).is_ok()).then_some(columns)
    }

    pub fn len(&self) -> usize {
        self.0[0].len()
    }
}

/// Declares the readers of the fields that a form holds as they are.
macro_rules! from_form {
    ($($field:ident: $ty:ty),*) => {
        $(pub fn $field(&self, node: NodeId) -> $ty {
            self.form(node).$field
        })*
    };
}

/// The fields of a saved node. A number that is out of range reads as none.
impl Saved {
    from_form!(kind: Kind, op: Op, flags: Flags, state: State);
    from_form!(effects: Effects, capabilities: Capabilities);

    pub fn name(&self, node: NodeId) -> Option<Name> {
        let index = self.optional(Field::Name, node, self.counts.names);
        index.map(Name::new)
    }

    pub fn ty(&self, node: NodeId) -> TypeId {
        let index = Some(self.get(Field::Type, node)).filter(|&index| index < self.counts.types);
        index.map_or(TypeId::NONE, TypeId::new)
    }

    pub fn span(&self, node: NodeId) -> Span {
        let (file, start) = (self.get(Field::Source, node), self.get(Field::Start, node));
        let end = start.saturating_add(self.get(Field::Length, node));
        let source = self.sources.get(file).filter(|it| it.has_part(start..end));
        let (file, start, end) = source.map_or((0, 0, 0), |_| (file, start, end));
        Span {
            file: FileId::new(file),
            start: start as u32,
            end: end as u32,
        }
    }

    pub fn operands(&self, node: NodeId) -> Edges {
        self.edges(node, Field::FirstOperand, Field::OperandCount)
    }

    pub fn inputs(&self, node: NodeId) -> Edges {
        self.edges(node, Field::FirstInput, Field::InputCount)
    }

    pub fn def(&self, node: NodeId) -> Option<NodeId> {
        self.edge(Field::Def, node)
    }

    pub fn seq(&self, node: NodeId) -> Option<NodeId> {
        self.edge(Field::Seq, node)
    }

    pub fn derive(&self, node: NodeId) -> Option<Derive> {
        Some(Derive {
            from: NodeId::new(self.optional(Field::From, node, node.index())?),
            rule: self.form(node).rule?,
        })
    }

    pub fn reason(&self, node: NodeId) -> Option<Reason> {
        Some(match self.form(node).reason? {
            Reason::Unknown(_) => Reason::Unknown(self.edge(Field::Dep, node)),
            other => other,
        })
    }

    pub fn value(&self, node: NodeId) -> Option<u32> {
        let index = self.optional(Field::Value, node, self.value_count());
        index.map(|index| index as u32)
    }

    #[inline]
    fn get(&self, field: Field, node: NodeId) -> usize {
        self.nodes.0[field as usize].get(&self.file, node.index())
    }

    fn form(&self, node: NodeId) -> &Form {
        let form = self.forms.get(self.get(Field::Form, node));
        form.unwrap_or(&Form::INVALID)
    }

    fn optional(&self, field: Field, node: NodeId, limit: usize) -> Option<usize> {
        let index = self.get(field, node).checked_sub(1);
        index.filter(|&index| index < limit)
    }

    fn edge(&self, field: Field, node: NodeId) -> Option<NodeId> {
        let index = self.optional(field, node, self.node_count());
        index.map(NodeId::new)
    }

    fn edges(&self, node: NodeId, first: Field, count: Field) -> Edges {
        let (start, len) = (self.get(first, node), self.get(count, node));
        if start.saturating_add(len) > self.edge_count() {
            return Edges::default();
        }
        Edges {
            start: start as u32,
            len: len as u32,
        }
    }
}
