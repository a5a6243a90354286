//! Lowered edges: where each node's machine code is, and where each variable lives.
//!
//! Invariant: all positions are offsets from a symbol, so the graph is complete before linking.

use std::sync::OnceLock;

use crate::{Graph, NodeId};

/// The machine code of one `Function` or `ClosureCode`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Code {
    /// Unique in the binary: the source name, with a suffix for a copy, as in `pad__rs1`.
    pub symbol: String,
    pub function: NodeId,
    /// In order, and together covering every byte. Bytes of no other node belong to the function.
    pub ranges: Vec<CodeRange>,
    /// Further nodes that were fused into the instructions of one of `ranges`, and so share it.
    pub fused: Vec<CodeRange>,
    /// In order of offset.
    pub anchors: Vec<Anchor>,
    /// One for each variable that is not a constant.
    pub slots: Vec<Slot>,
    /// Whether it is release code. That has no anchors or slots, and many nodes have no bytes in it.
    pub is_optimised: bool,
    /// Each comes after the one that it lies in.
    pub inlined: Vec<InlinedCall>,
}

/// A call whose function's code lies in line.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct InlinedCall {
    pub call: NodeId,
    pub function: NodeId,
    /// The position in `Code::inlined` of the call that this one was inlined through.
    pub outer: Option<u32>,
}

/// A node that is running, and the function of the residual program that it is part of.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Site {
    pub function: NodeId,
    pub node: NodeId,
}

/// Bytes `start..end` of a symbol, which compute a node.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct CodeRange {
    pub start: u32,
    pub end: u32,
    pub node: NodeId,
    /// The position in `Code::inlined` of the innermost call that the node was inlined through.
    pub inlined: Option<u32>,
}

/// A nop of `Anchor::SIZE` bytes, at which every variable in scope is in its slot.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Anchor {
    pub offset: u32,
    pub node: NodeId,
    pub kind: AnchorKind,
}

/// What passing an anchor means.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AnchorKind {
    /// The node, a stop, is about to run.
    Stop,
    /// The node, a loop, has ended a round and is about to decide on the next. Its variables are out
    /// of scope.
    Round,
    /// The call that the node, a `FoldedCall`, replaced would happen now.
    FoldedCall,
}

/// Where a variable is stored, laid out as in memory anywhere else.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Slot {
    pub variable: NodeId,
    /// From the frame pointer.
    pub offset: i32,
}

impl Anchor {
    /// Room for a jump, which the debugger may patch in.
    pub const SIZE: u32 = 5;
}

impl Code {
    /// The number of bytes.
    pub fn size(&self) -> u32 {
        self.ranges.last().map_or(0, |range| range.end)
    }

    /// The node whose code holds this byte.
    pub fn node_at(&self, offset: u32) -> Option<NodeId> {
        self.range_at(offset).map(|range| range.node)
    }

    fn range_at(&self, offset: u32) -> Option<&CodeRange> {
        let index = self.ranges.partition_point(|range| range.end <= offset);
        self.ranges.get(index)
    }

    /// What runs at this byte: its node, and then each call that the node was inlined through.
    pub fn sites_at(&self, offset: u32) -> impl Iterator<Item = Site> {
        let range = self.range_at(offset);
        self.sites(range.map_or((self.function, None), |it| (it.node, it.inlined)))
    }

    /// The same for one of its ranges.
    pub fn sites_of(&self, range: &CodeRange) -> impl Iterator<Item = Site> + use<'_> {
        self.sites((range.node, range.inlined))
    }

    fn sites(&self, innermost: (NodeId, Option<u32>)) -> impl Iterator<Item = Site> {
        let chain = std::iter::successors(Some(innermost), |&(_, inlined)| {
            let InlinedCall { call, outer, .. } = self.inlined[inlined? as usize];
            Some((call, outer))
        });
        chain.map(|(node, inlined)| Site {
            function: self.function_in(inlined),
            node,
        })
    }

    /// The function that this one of `inlined` calls; without one, the code's own.
    pub fn function_in(&self, inlined: Option<u32>) -> NodeId {
        inlined.map_or(self.function, |it| self.inlined[it as usize].function)
    }

    /// The anchor that starts at this byte.
    pub fn anchor_at(&self, offset: u32) -> Option<Anchor> {
        let found = self
            .anchors
            .binary_search_by_key(&offset, |anchor| anchor.offset);
        found.ok().map(|index| self.anchors[index])
    }
}

/// A debug build has code for each function under the residual root, in that order. A release build
/// has none for a function that is inlined wherever it is called.
impl Graph {
    /// The number of functions that have machine code.
    pub fn code_count(&self) -> usize {
        let saved = self.saved_code();
        saved.map_or(self.code.len(), |saved| saved.code_count())
    }

    /// The lowered edges of a function.
    pub fn code(&self, index: usize) -> &Code {
        match self.saved_code() {
            Some(saved) => saved.code(index),
            None => &self.code[index],
        }
    }

    /// `code(index).symbol`, without unpacking the edges.
    pub fn code_symbol(&self, index: usize) -> &str {
        match self.saved_code() {
            Some(saved) => saved.code_head(index).0,
            None => &self.code[index].symbol,
        }
    }

    /// `code(index).function`, without unpacking the edges.
    pub fn code_function(&self, index: usize) -> NodeId {
        match self.saved_code() {
            Some(saved) => saved.code_head(index).1,
            None => self.code[index].function,
        }
    }

    /// The index of the code that has this symbol.
    pub fn code_index_named(&self, symbol: &str) -> Option<usize> {
        let by_symbol = self.code_by_symbol.get_or_init(|| {
            let entry = |index| (self.code_symbol(index).to_owned(), index);
            (0..self.code_count()).map(entry).collect()
        });
        by_symbol.get(symbol).copied()
    }

    /// Records the lowered edges of a graph that is being built.
    pub fn set_code(&mut self, code: Vec<Code>) {
        (self.code, self.code_by_symbol) = (code, OnceLock::new());
    }

    /// The file that the graph was opened from, unless it has been lowered again since.
    pub(crate) fn saved_code(&self) -> Option<&crate::file::Saved> {
        self.saved.as_deref().filter(|_| self.code.is_empty())
    }
}
