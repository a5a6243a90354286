//! The facts that are not in a file, packed as they will be in one: they would else take more memory
//! than the nodes.

use super::record::{Fields, Record};
use super::sparse::Packed;
use crate::paged::Paged;
use crate::storage::Edges;
use crate::{Fact, NodeId};

#[derive(Debug, Default)]
pub(crate) struct PackedFacts {
    /// By node, a run of the pool. Even a list without facts takes a byte.
    runs: Paged<Edges>,
    pool: Record,
}

impl PackedFacts {
    /// The record of a node that has been given a list.
    #[inline]
    pub(super) fn record(&self, node: NodeId) -> Option<&[u8]> {
        Some(&self.pool.0[self.runs.get(node.index()).range()]).filter(|it| !it.is_empty())
    }

    #[inline]
    pub fn get(&self, node: NodeId) -> Option<Vec<Fact>> {
        Vec::unpack(&mut Fields::new(self.record(node)?, usize::MAX))
    }

    pub fn set(&mut self, node: NodeId, facts: &Vec<Fact>) {
        // Facts tend to be added to one node after another, so its old record is often the last.
        let old = self.runs.get(node.index()).range();
        if old.end == self.pool.0.len() {
            self.pool.0.truncate(old.start);
        }
        let start = self.pool.0.len() as u32;
        facts.pack(&mut self.pool);
        let len = self.pool.0.len() as u32 - start;
        self.runs.set(node.index(), Edges { start, len });
    }
}
