//! The parts of variables that will be read again after some point.

use super::place::MAX_STEPS;
use super::{Key, Place, Replacement};
use crate::plan::Plan;
use resid_graph::NodeId;
use smallvec::SmallVec;

/// Only so many collections at once are watched for the replacement of a value.
const MAX_REPLACEMENTS: usize = 4;

/// One pointer in a root, or one scalar or pointer in an object that the root leads to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Cell {
    pub root: NodeId,
    /// The offsets of a `Place`, each plus one, and then zeros. So a cell sorts before those in it.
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
        let needed = leaves.filter(|(_, leaf)| {
            place.is_indirect() || leaf.scalar == resid_graph::layout::Scalar::Pointer
        });
        let cells = needed.map(|(position, leaf)| {
            let mut cell = start;
            cell.steps[place.steps.len() - 1] += leaf.offset;
            (position, cell)
        });
        cells.collect()
    }

    /// The offset of the pointer in the root through which it is reached.
    pub fn root_offset(self) -> u32 {
        self.steps[0] - 1
    }

    /// That pointer.
    pub fn outermost(self) -> Self {
        self.cut(1)
    }

    fn cut(mut self, steps: usize) -> Self {
        self.steps[steps..].fill(0);
        self
    }

    /// Whether the other cell is this one, or lies behind it.
    pub fn holds(self, inner: Self) -> bool {
        let mut steps = self.steps.iter().zip(inner.steps);
        self.root == inner.root && steps.all(|(&own, other)| own == 0 || own == other)
    }
}

/// A replacement that lies ahead, with the cell of its collection.
#[derive(Clone)]
pub(super) struct Watch {
    pub cell: Cell,
    pub replacement: Replacement,
}

/// The cells that are live.
#[derive(Clone, Default)]
pub(super) struct LiveSet {
    /// In order.
    cells: Vec<Cell>,
    pub watches: Vec<Watch>,
}

impl LiveSet {
    pub fn cells(&self) -> &[Cell] {
        &self.cells
    }

    /// Whether the cell, something in it or something around it is live.
    pub fn overlaps(&self, cell: Cell) -> bool {
        let next = self.cells.partition_point(|&live| live < cell);
        self.cells.get(next).is_some_and(|&live| cell.holds(live))
            || (1..MAX_STEPS)
                .take_while(|&steps| cell.steps[steps] != 0)
                .any(|steps| self.cells.binary_search(&cell.cut(steps)).is_ok())
    }

    pub fn insert(&mut self, cell: Cell) {
        self.watches
            .retain(|it| !it.cell.holds(cell) && !cell.holds(it.cell));
        if let Err(position) = self.cells.binary_search(&cell) {
            self.cells.insert(position, cell);
        }
    }

    pub fn watch(&mut self, watch: Watch) {
        if self.watches.len() < MAX_REPLACEMENTS {
            self.watches.push(watch);
        }
    }

    pub fn replacements(&self) -> Vec<Replacement> {
        self.watches
            .iter()
            .map(|it| it.replacement.clone())
            .collect()
    }

    /// Forgets a root, at the point where it gets its value.
    pub fn remove(&mut self, root: NodeId) {
        let start = self.cells.partition_point(|cell| cell.root < root);
        let end = self.cells.partition_point(|cell| cell.root <= root);
        self.cells.drain(start..end);
        self.watches.retain(|it| {
            it.cell.root != root && !it.replacement.key.reads(&|place| place.root == root)
        });
    }

    /// Adds what is live on another path.
    pub fn merge(&mut self, other: &Self) {
        let agrees = |wanted: &Watch| {
            let Replacement { update, key, .. } = &wanted.replacement;
            let same_collection = other.watches.iter().filter(|it| it.cell == wanted.cell);
            same_collection
                .map(|it| &it.replacement)
                .any(|it| it.key == *key && (it.update == *update || *key != Key::Computed))
        };
        self.watches
            .retain(|it| !other.overlaps(it.cell) || agrees(it));
        for watch in &other.watches {
            if !self.overlaps(watch.cell) {
                self.watch(watch.clone());
            }
        }
        if self.cells != other.cells {
            self.cells.extend(&other.cells);
            self.cells.sort();
            self.cells.dedup();
        }
    }
}
