//! What each instruction belongs to, and what its frame holds there.
//!
//! Cranelift carries one number from an instruction to its bytes. That is a position in this table.

use crate::schedule::Site;
use cranelift_codegen::ir::{SourceLoc, StackSlot};
use indexmap::IndexSet;
use resid_graph::TypeId;
use rustc_hash::FxBuildHasher;

#[derive(Default)]
pub(crate) struct Locations {
    locations: Vec<Location>,
    /// Lists that share their tails. Each entry comes after the next in its list.
    pub holdings: IndexSet<Holding, FxBuildHasher>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Location {
    pub site: Site,
    /// The first of the holdings that the runtime is to clean up, if a call made here asks for that.
    pub held: Option<usize>,
}

/// Something in the frame that must be cleaned up.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Holding {
    pub slot: StackSlot,
    /// The type of the value to release. Without one, it is a file to close.
    pub ty: Option<TypeId>,
    pub next: Option<usize>,
}

impl Locations {
    pub fn get(&self, number: SourceLoc) -> Option<Location> {
        self.locations.get(number.bits() as usize).copied()
    }

    pub(super) fn number(&mut self, location: Location) -> SourceLoc {
        if self.locations.last() != Some(&location) {
            self.locations.push(location);
        }
        SourceLoc::new(self.locations.len() as u32 - 1)
    }

    pub(super) fn hold(&mut self, holding: Holding) -> usize {
        self.holdings.insert_full(holding).0
    }
}
