//! Where a node's fields are kept: in the file that the graph was opened from, or in memory.
//!
//! Invariant: the first `nodes_in_file` nodes are read from the file, and the rest from `Rows`. That
//! has a table for each field, since a pass reads few of them and waits mostly for memory.

use crate::file::Saved;
use crate::paged::Paged;
use crate::{
    Capabilities, Derive, Effects, FileId, Flags, Graph, Kind, Name, NodeId, Op, Reason, Span,
    State, TypeId,
};

/// A run of a pool, such as that of edges.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Edges {
    pub start: u32,
    pub len: u32,
}

impl Edges {
    #[inline]
    pub fn range(self) -> std::ops::Range<usize> {
        self.start as usize..self.start as usize + self.len as usize
    }
}

/// How a field is kept in memory.
pub(crate) trait Kept<Field>: Copy {
    fn of(field: Field) -> Self;
    fn field(self) -> Field;
}

impl<Field: Copy> Kept<Field> for Field {
    #[inline(always)]
    fn of(field: Field) -> Self {
        field
    }

    #[inline(always)]
    fn field(self) -> Field {
        self
    }
}

/// An optional index in half the room: zero for none, and else the index plus one.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Optional(u32);

macro_rules! optional {
    ($($ty:ty: $wrap:expr, $unwrap:expr;)*) => {$(
        impl Kept<Option<$ty>> for Optional {
            #[inline(always)]
            fn of(field: Option<$ty>) -> Self {
                Self(field.map($unwrap).map_or(0, |index: u32| index + 1))
            }

            #[inline(always)]
            fn field(self) -> Option<$ty> {
                self.0.checked_sub(1).map($wrap)
            }
        }
    )*};
}

optional! {
    NodeId: NodeId, |it| it.0;
    Name: Name, |it| it.0;
    u32: u32::from, u32::from;
}

/// Lists each field that every node has, how it is kept, and what it is in a new node.
macro_rules! fields {
    ($($field:ident: $ty:ty as $kept:ty = $blank:expr,)*) => {
        /// The fields of one node.
        #[derive(Clone, Copy, Debug)]
        pub(crate) struct Node {
            $(pub $field: $ty,)*
        }

        impl Node {
            pub const BLANK: Self = Self { $($field: $blank,)* };
        }

        /// The fields of all nodes in memory.
        #[derive(Debug)]
        pub(crate) struct Rows {
            pub len: usize,
            $(pub $field: Paged<$kept>,)*
        }

        impl Default for Rows {
            fn default() -> Self {
                Self { len: 0, $($field: Paged::new(Kept::of(Node::BLANK.$field)),)* }
            }
        }

        impl Rows {
            #[inline]
            fn push(&mut self, node: Node) {
                $(self.$field.set(self.len, Kept::of(node.$field));)*
                self.len += 1;
            }
        }

        impl Graph {
            #[inline]
            pub(crate) fn node(&self, node: NodeId) -> Node {
                Node { $($field: read_field!(self, node, $field),)* }
            }
        }
    };
}

/// Reads one field of a node, wherever it is kept.
macro_rules! read_field {
    ($graph:expr, $node:expr, $field:ident) => {
        match $graph.row($node) {
            Some(row) => $crate::storage::Kept::field($graph.rows.$field.get(row)),
            None => $crate::storage::out_of_line(|| $graph.file_of($node).$field($node)),
        }
    };
}

macro_rules! write_field {
    ($graph:expr, $node:expr, $field:ident, $value:expr) => {{
        let (kept, row) = ($crate::storage::Kept::of($value), $graph.own_row($node));
        $graph.rows.$field.set(row, kept)
    }};
}
pub(crate) use {read_field, write_field};

/// Keeps the reading of a file out of the accessors, so that the compiler's passes can have those in line.
#[inline(never)]
pub(crate) fn out_of_line<T>(read: impl FnOnce() -> T) -> T {
    read()
}

fields! {
    kind: Kind as Kind = Kind::Lit,
    op: Op as Op = Op::None,
    flags: Flags as Flags = Flags(0),
    state: State as State = State::Known,
    name: Option<Name> as Optional = None,
    ty: TypeId as TypeId = TypeId::NONE,
    span: Span as Span = Span { file: FileId(0), start: 0, end: 0 },
    operands: Edges as Edges = Edges { start: 0, len: 0 },
    inputs: Edges as Edges = Edges { start: 0, len: 0 },
    def: Option<NodeId> as Optional = None,
    seq: Option<NodeId> as Optional = None,
    derive: Option<Derive> as Option<Derive> = None,
    reason: Option<Reason> as Option<Reason> = None,
    value: Option<u32> as Optional = None,
    effects: Effects as Effects = Effects::NONE,
    capabilities: Capabilities as Capabilities = Capabilities::NONE,
}

impl Graph {
    /// A node's position in `Rows`, if it is there.
    #[inline(always)]
    pub(crate) fn row(&self, node: NodeId) -> Option<usize> {
        Some(node.index().wrapping_sub(self.nodes_in_file)).filter(|&row| row < self.rows.len)
    }

    /// The file that holds a node without a row.
    #[inline]
    pub(crate) fn file_of(&self, node: NodeId) -> &Saved {
        match &self.saved {
            Some(saved) if node.index() < self.nodes_in_file => saved,
            _ => panic!("the graph has no node {node}"),
        }
    }

    /// The row of a node that is to be changed.
    #[inline]
    pub(crate) fn own_row(&mut self, node: NodeId) -> usize {
        if node.index() < self.nodes_in_file {
            self.unpack_nodes();
        }
        self.row(node).expect("the graph has this node")
    }

    /// Gives every node a row. Appending to an opened graph does not need this.
    #[cold]
    fn unpack_nodes(&mut self) {
        let mut rows = Rows::default();
        self.ids().for_each(|node| rows.push(self.node(node)));
        (self.rows, self.nodes_in_file) = (rows, 0);
    }

    #[inline]
    pub(crate) fn push(&mut self, node: Node) -> NodeId {
        self.rows.push(node);
        NodeId::new(self.len() - 1)
    }

    pub(crate) fn pooled(&mut self, nodes: &[NodeId]) -> Edges {
        let start = (self.edges_in_file + self.edges.len()) as u32;
        self.edges.extend_from_slice(nodes);
        Edges {
            start,
            len: nodes.len() as u32,
        }
    }

    /// The pool of edges also begins in the file, and no run has parts in both places.
    #[inline(always)]
    pub(crate) fn run(&self, edges: Edges) -> &[NodeId] {
        match (edges.start as usize).checked_sub(self.edges_in_file) {
            Some(start) => &self.edges[start..][..edges.len as usize],
            None => out_of_line(|| {
                self.saved
                    .as_ref()
                    .map_or(&[][..], |it| it.run(edges.range()))
            }),
        }
    }

    /// The index of the first value that is not in the file.
    #[inline]
    pub(crate) fn values_in_file(&self) -> usize {
        self.saved.as_ref().map_or(0, |saved| saved.value_count())
    }
}
