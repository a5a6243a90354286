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
use super::column::{Column, ColumnBuilder};
use super::form::Form;
use super::values::ValuesBuilder;
use crate::storage::{Edges, Node};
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
    Hash,
}

/// The columns of a graph's nodes, and the tables that they index.
#[derive(Default)]
pub(super) struct NodesBuilder {
    columns: [ColumnBuilder; Field::COUNT],
    pub forms: IndexSet<Form, FxBuildHasher>,
    pub values: ValuesBuilder,
}

impl NodesBuilder {
    pub fn of(graph: &Graph, hashes: &[u32]) -> Self {
        let mut builder = Self::default();
        for id in graph.ids() {
            let value = graph.value(id).map(|value| builder.values.intern(value));
            builder.push(&graph.node(id), value, hashes[id.index()]);
        }
        builder
    }

    fn push(&mut self, node: &Node, value: Option<usize>, hash: u32) {
        let (reason, dep) = match node.reason {
            Some(Reason::Unknown(dep)) => (Some(Reason::Unknown(None)), dep),
            other => (other, None),
        };
        let (form, _) = self.forms.insert_full(Form {
            kind: node.kind,
            op: node.op,
            state: node.state,
            flags: node.flags,
            rule: node.derive.map(|derive| derive.rule),
            reason,
            effects: node.effects,
            capabilities: node.capabilities,
        });
        let mut put = |field, number: u32| self.columns[field as usize].push(number.into());
        let optional = |node: Option<NodeId>| node.map_or(0, |node| node.0 + 1);
        put(Field::Form, form as u32);
        put(Field::Name, node.name.map_or(0, |name| name.0 + 1));
        put(Field::Type, node.ty.0);
        put(Field::Source, node.span.file.0);
        put(Field::Start, node.span.start);
        put(Field::Length, node.span.end - node.span.start);
        put(Field::FirstOperand, node.operands.start);
        put(Field::OperandCount, node.operands.len);
        put(Field::FirstInput, node.inputs.start);
        put(Field::InputCount, node.inputs.len);
        put(Field::Def, optional(node.def));
        put(Field::Seq, optional(node.seq));
        put(Field::From, optional(node.derive.map(|derive| derive.from)));
        put(Field::Dep, optional(dep));
        put(Field::Value, value.map_or(0, |value| value as u32 + 1));
        put(Field::Hash, hash);
    }

    pub fn write(&self, writer: &mut Writer<impl Write>) -> io::Result<()> {
        writer.header(Header::Map(Some(Field::COUNT)))?;
        for (&field, column) in Field::VARIANTS.iter().zip(&self.columns) {
            column.write(writer.key(field.into())?)?;
        }
        Ok(())
    }
}

/// The places of the columns in a file.
#[derive(Debug)]
pub(super) struct NodeColumns([Column; Field::COUNT]);

impl NodeColumns {
    pub fn read(reader: &mut Reader) -> Option<Self> {
        reader.expect(Header::Map(Some(Field::COUNT)))?;
        let mut columns = Self([Column::default(); Field::COUNT]);
        for &field in Field::VARIANTS {
            columns.0[field as usize] = Column::read(reader.key(field.into())?)?;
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
        let text = self.texts.get(file).and_then(|text| text.get(start..end));
        let (file, start, end) = text.map_or((0, 0, 0), |_| (file, start, end));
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

    pub fn node_hash(&self, node: NodeId) -> Option<[u8; 32]> {
        let (hashes, _) = self.file[self.hashes.clone()].as_chunks();
        let is_saved = node.index() < self.node_count();
        let hash = hashes.get(self.get(Field::Hash, node));
        hash.copied().filter(|_| is_saved)
    }

    /// Every field at once.
    pub fn node(&self, node: NodeId) -> Node {
        Node {
            kind: self.kind(node),
            op: self.op(node),
            flags: self.flags(node),
            state: self.state(node),
            name: self.name(node),
            ty: self.ty(node),
            span: self.span(node),
            operands: self.operands(node),
            inputs: self.inputs(node),
            def: self.def(node),
            seq: self.seq(node),
            derive: self.derive(node),
            reason: self.reason(node),
            value: self.value(node),
            effects: self.effects(node),
            capabilities: self.capabilities(node),
        }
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
        if start.saturating_add(len) > self.counts.edges {
            return Edges::default();
        }
        Edges {
            start: start as u32,
            len: len as u32,
        }
    }
}
