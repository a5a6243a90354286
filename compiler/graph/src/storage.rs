//! Where a node's fields are kept: in the file that the graph was opened from, or in a row in memory.
//!
//! Invariant: the first `nodes_in_file` nodes are read from the file, and the rest have rows.

use crate::file::Saved;
use crate::{
    Capabilities, Derive, Effects, Flags, Graph, Kind, Name, NodeId, Op, Reason, Span, State,
    TypeId,
};

/// A run of the pool of edges.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Edges {
    pub start: u32,
    pub len: u32,
}

/// The fields that every node has.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Node {
    pub kind: Kind,
    pub op: Op,
    pub flags: Flags,
    pub state: State,
    pub name: Option<Name>,
    pub ty: TypeId,
    pub span: Span,
    pub operands: Edges,
    pub inputs: Edges,
    pub def: Option<NodeId>,
    pub seq: Option<NodeId>,
    pub derive: Option<Derive>,
    pub reason: Option<Reason>,
    pub value: Option<u32>,
    pub effects: Effects,
    pub capabilities: Capabilities,
}

/// Reads one field of a node, wherever it is kept.
macro_rules! read_field {
    ($graph:expr, $node:expr, $field:ident) => {
        match $graph.row($node) {
            Some(row) => row.$field,
            None => $graph.file_of($node).$field($node),
        }
    };
}
pub(crate) use read_field;

impl Graph {
    #[inline(always)]
    pub(crate) fn row(&self, node: NodeId) -> Option<&Node> {
        self.rows.get(node.index().wrapping_sub(self.nodes_in_file))
    }

    /// The file that holds a node without a row.
    #[inline]
    pub(crate) fn file_of(&self, node: NodeId) -> &Saved {
        match &self.saved {
            Some(saved) if node.index() < self.nodes_in_file => saved,
            _ => panic!("the graph has no node {node}"),
        }
    }

    pub(crate) fn node(&self, node: NodeId) -> Node {
        let row = self.row(node).copied();
        row.unwrap_or_else(|| self.file_of(node).node(node))
    }

    #[inline]
    pub(crate) fn row_mut(&mut self, node: NodeId) -> &mut Node {
        if node.index() < self.nodes_in_file {
            self.unpack_nodes();
        }
        &mut self.rows[node.index() - self.nodes_in_file]
    }

    /// Gives every node a row. Appending to an opened graph does not need this.
    #[cold]
    fn unpack_nodes(&mut self) {
        self.rows = self.ids().map(|node| self.node(node)).collect();
        self.nodes_in_file = 0;
    }

    pub(crate) fn push(&mut self, node: Node) -> NodeId {
        self.rows.push(node);
        NodeId::new(self.len() - 1)
    }

    pub(crate) fn pooled(&mut self, nodes: &[NodeId]) -> Edges {
        let start = self.edges.len() as u32;
        self.edges.extend_from_slice(nodes);
        Edges {
            start,
            len: nodes.len() as u32,
        }
    }

    #[inline]
    pub(crate) fn run(&self, edges: Edges) -> &[NodeId] {
        &self.edges[edges.start as usize..][..edges.len as usize]
    }

    /// The index of the first value that is not in the file.
    #[inline]
    pub(crate) fn values_in_file(&self) -> usize {
        self.saved.as_ref().map_or(0, |saved| saved.value_count())
    }
}
