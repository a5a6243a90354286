//! The parts of variables that will be read again after some point.
//!
//! Invariant: a set shares all that it has in common with those it was made from. So copying one is
//! free, and merging two costs only what differs, however many variables are live.

use super::place::{MAX_STEPS, Place};
use crate::plan::Plan;
use resid_graph::layout::Scalar;
use resid_graph::{Keeper, NodeId};
use smallvec::SmallVec;
use std::sync::Arc;

/// One pointer in a root, or one scalar or pointer in an object that the root leads to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Cell {
    root: NodeId,
    /// The offsets of a `Place`, each plus one, and then zeros.
    steps: [u32; MAX_STEPS],
}

impl Cell {
    /// The cells that reading the place needs, each with the position of its leaf.
    pub fn all_of(plan: &Plan, place: &Place) -> SmallVec<[(usize, Cell); 2]> {
        let mut start = Self {
            root: place.root,
            steps: [0; _],
        };
        for (step, offset) in start.steps.iter_mut().zip(&place.steps) {
            *step = offset + 1;
        }
        let leaves = plan.layouts[place.ty].leaves.iter().enumerate();
        let needed =
            leaves.filter(|(_, leaf)| place.is_indirect() || leaf.scalar == Scalar::Pointer);
        let cells = needed.map(|(position, leaf)| {
            let mut cell = start;
            cell.steps[place.steps.len() - 1] += leaf.offset;
            (position, cell)
        });
        cells.collect()
    }

    /// The pointer at this offset of a root.
    pub fn in_root(root: NodeId, offset: u32) -> Self {
        let mut steps = [0; _];
        steps[0] = offset + 1;
        Self { root, steps }
    }

    /// Whether the other cell is this one, or lies behind it.
    fn holds(self, inner: Self) -> bool {
        let mut steps = self.steps.iter().zip(inner.steps);
        self.root == inner.root && steps.all(|(&own, other)| own == 0 || own == other)
    }
}

/// The read for which a cell is live.
#[derive(Clone, Copy, Debug)]
pub(super) struct Use {
    pub node: NodeId,
    pub keeper: Keeper,
}

type Uses = SmallVec<[(Cell, Use); 1]>;

/// The cells that are live: a binary trie of roots, by their bits from the lowest up.
#[derive(Clone, Default)]
pub(super) struct LiveSet(Option<Arc<Trie>>);

enum Trie {
    Root(NodeId, Uses),
    Fork([LiveSet; 2]),
}

fn side(root: NodeId, level: u32) -> usize {
    root.index() >> level & 1
}

impl LiveSet {
    /// A use of the cell, of something in it or of something around it.
    pub fn use_of(&self, cell: Cell) -> Option<Use> {
        let mut uses = self.uses(cell.root, 0).iter();
        let found = uses.find(|(live, _)| live.holds(cell) || cell.holds(*live));
        found.map(|it| it.1)
    }

    pub fn overlaps(&self, cell: Cell) -> bool {
        self.use_of(cell).is_some()
    }

    pub fn insert(&mut self, cell: Cell, cause: Use) {
        let others = self.uses(cell.root, 0).iter().filter(|it| it.0 != cell);
        let uses = [(cell, cause)].into_iter().chain(others.copied());
        *self = self.with(cell.root, uses.collect(), 0);
    }

    /// Forgets a root, at the point where it gets its value.
    pub fn remove(&mut self, root: NodeId) {
        if !self.uses(root, 0).is_empty() {
            *self = self.with(root, Uses::new(), 0);
        }
    }

    /// Adds what is live on another path.
    pub fn merge(&mut self, other: &Self) {
        *self = self.union(other, 0);
    }

    fn uses(&self, root: NodeId, level: u32) -> &[(Cell, Use)] {
        match self.0.as_deref() {
            Some(Trie::Root(own, uses)) if *own == root => uses,
            Some(Trie::Fork(halves)) => halves[side(root, level)].uses(root, level + 1),
            _ => &[],
        }
    }

    fn root(root: NodeId, uses: Uses) -> Self {
        Self((!uses.is_empty()).then(|| Arc::new(Trie::Root(root, uses))))
    }

    fn fork(halves: [Self; 2]) -> Self {
        let is_empty = halves.iter().all(|half| half.0.is_none());
        Self((!is_empty).then(|| Arc::new(Trie::Fork(halves))))
    }

    fn halves(&self, level: u32) -> [Self; 2] {
        let mut halves = <[Self; 2]>::default();
        match self.0.as_deref() {
            None => {}
            Some(Trie::Root(root, _)) => halves[side(*root, level)] = self.clone(),
            Some(Trie::Fork(own)) => halves.clone_from(own),
        }
        halves
    }

    fn with(&self, root: NodeId, uses: Uses, level: u32) -> Self {
        match self.0.as_deref() {
            None => Self::root(root, uses),
            Some(Trie::Root(own, _)) if *own == root => Self::root(root, uses),
            _ => {
                let mut halves = self.halves(level);
                let half = &mut halves[side(root, level)];
                *half = half.with(root, uses, level + 1);
                Self::fork(halves)
            }
        }
    }

    fn union(&self, other: &Self, level: u32) -> Self {
        match (self.0.as_deref(), other.0.as_deref()) {
            (_, None) => self.clone(),
            (None, _) => other.clone(),
            (Some(ours), Some(theirs)) if std::ptr::eq(ours, theirs) => self.clone(),
            (Some(Trie::Root(root, ours)), Some(Trie::Root(same, theirs))) if root == same => {
                let is_new = |new: &&(Cell, Use)| ours.iter().all(|old| old.0 != new.0);
                let uses = ours.iter().chain(theirs.iter().filter(is_new));
                Self::root(*root, uses.copied().collect())
            }
            _ => {
                let (ours, theirs) = (self.halves(level), other.halves(level));
                Self::fork([0, 1].map(|side| ours[side].union(&theirs[side], level + 1)))
            }
        }
    }
}
