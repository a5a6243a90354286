//! Lets stubs count the hits of breakpoints that neither stop nor log.
//!
//! Invariant: whenever the engine looks at the process, every hit that a stub let pass has been counted.

use std::mem;

use crate::Result;
use crate::breakpoints::{Breakpoints, Entry};
use crate::formula::{Cell, Step};
use crate::probe::Workspace;

/// For each cell: its breakpoint, and how many silent hits it has been lent.
#[derive(Default)]
pub(super) struct Loans(Vec<(u32, u64)>);

impl Loans {
    /// What a stub does at a hit of this breakpoint.
    pub fn open(&mut self, entry: &Entry) -> Step {
        if !entry.counts_hits() || self.0.len() == Cell::FOR_VISITORS {
            return Step::Trap;
        }
        self.0.push((entry.id, 0));
        Step::spend(Cell::of_visitor(self.0.len() - 1), 1)
    }

    pub fn lend(&mut self, workspace: &mut Workspace, breakpoints: &mut Breakpoints) -> Result<()> {
        for (cell, (id, lent)) in self.0.iter_mut().enumerate() {
            *lent = breakpoints.get(*id)?.silent_hits();
            workspace.set(Cell::of_visitor(cell), *lent)?;
        }
        Ok(())
    }

    pub fn collect(&mut self, workspace: &Workspace, breakpoints: &mut Breakpoints) -> Result<()> {
        for (cell, (id, lent)) in self.0.iter_mut().enumerate() {
            if let lent @ 1.. = mem::take(lent) {
                let left = workspace.get(Cell::of_visitor(cell))?;
                breakpoints.get(*id)?.add_hits(lent - left);
            }
        }
        Ok(())
    }
}
