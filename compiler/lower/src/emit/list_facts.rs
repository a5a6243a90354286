//! What the code so far has found out about the lists in registers, so that it need not ask twice.
//!
//! Invariant: a register names one state of a list, since an update that changes the length or moves
//! the elements gives a new register. So only being unshared can stop holding.

use cranelift_codegen::ir::Value;
use smallvec::SmallVec;

/// Only the latest lists are remembered, and the latest indices of each.
const MAX_LISTS: usize = 6;
const MAX_INDICES: usize = 4;

/// The findings that hold on every way to the current instruction.
#[derive(Clone, Default)]
pub(super) struct ListFacts(Vec<(Value, Facts)>);

/// Those about one list.
#[derive(Clone, Default)]
pub(super) struct Facts {
    pub len: Option<Value>,
    pub data: Option<Value>,
    /// The length is at least this.
    pub least_len: u64,
    /// It is unshared for as long as `Emitter::sharings` has this value.
    pub unshared_at: Option<usize>,
    indices: SmallVec<[Value; MAX_INDICES]>,
}

impl ListFacts {
    pub fn of(&mut self, list: Value) -> &mut Facts {
        let known = self.0.iter().position(|entry| entry.0 == list);
        let position = known.unwrap_or_else(|| {
            if self.0.len() == MAX_LISTS {
                self.0.remove(0);
            }
            self.0.push((list, Facts::default()));
            self.0.len() - 1
        });
        &mut self.0[position].1
    }

    /// Whether the register is in the bounds of some list, and so far from the limits of `Int`.
    pub fn is_index(&self, number: Value) -> bool {
        self.0.iter().any(|entry| entry.1.has_index(number))
    }
}

impl Facts {
    pub fn has_index(&self, index: Value) -> bool {
        self.indices.contains(&index)
    }

    pub fn add_index(&mut self, index: Value) {
        if self.indices.len() == MAX_INDICES {
            self.indices.remove(0);
        }
        self.indices.push(index);
    }
}
