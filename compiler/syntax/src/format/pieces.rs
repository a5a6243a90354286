//! A parsed node as the row of its own tokens and its operands.

use std::ops::Range;

use resid_graph::{Graph, Kind, NodeId};

use crate::token::Tag;
use crate::tokens::Tokens;

/// An operand with its tokens, or one token of the node itself.
#[derive(Clone)]
pub(super) struct Piece {
    pub node: Option<NodeId>,
    pub tokens: Range<usize>,
}

impl Piece {
    pub fn first(&self) -> usize {
        self.tokens.start
    }

    pub fn last(&self) -> usize {
        self.tokens.end - 1
    }
}

#[derive(Clone, Copy)]
pub(super) struct Tree<'a> {
    pub graph: &'a Graph,
    pub tokens: &'a Tokens<'a>,
}

impl Tree<'_> {
    pub fn tokens_of(self, node: NodeId) -> Range<usize> {
        let span = self.graph.span(node);
        let before = |offset| self.tokens.list.partition_point(|it| it.start < offset);
        before(span.start)..before(span.end)
    }

    /// A declaration's annotations are pieces of what it stands in.
    pub fn pieces(self, node: NodeId) -> Vec<Piece> {
        let graph = self.graph;
        let own = |at: usize| Piece {
            node: None,
            tokens: at..at + 1,
        };
        let operands = graph.operands(node).iter();
        let parts =
            operands.flat_map(|operand| graph.annotations(*operand).iter().chain([operand]));
        let (mut pieces, mut rest) = (Vec::new(), self.tokens_of(node));
        for &part in parts.filter(|&&part| graph.kind(part) != Kind::Omitted) {
            let tokens = self.tokens_of(part);
            pieces.extend((rest.start..tokens.start).map(own));
            rest.start = tokens.end;
            pieces.push(Piece {
                node: Some(part),
                tokens,
            });
        }
        pieces.extend(rest.map(own));
        pieces
    }

    /// The tag of a node's own token; `Nothing` for an operand.
    pub fn tag(self, piece: &Piece) -> Tag {
        match piece.node {
            None => self.tokens.tag(piece.first()),
            Some(_) => Tag::Nothing,
        }
    }

    pub fn kind(self, piece: &Piece) -> Option<Kind> {
        piece.node.map(|node| self.graph.kind(node))
    }

    /// The pieces of a chain such as `a + b - c` or `x.f().g()`, whose links nest at one end.
    pub fn chain(self, node: NodeId, is_link: impl Fn(NodeId) -> bool) -> Vec<Piece> {
        let first_operand =
            |&link: &NodeId| Some(self.graph.operands(link)[0]).filter(|&it| is_link(it));
        let links = Vec::from_iter(std::iter::successors(Some(node), first_operand));
        let mut pieces = Vec::new();
        for &link in links.iter().rev() {
            let skipped = usize::from(!pieces.is_empty());
            pieces.extend(self.pieces(link).into_iter().skip(skipped));
        }
        pieces
    }
}
