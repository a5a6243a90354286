//! What the code so far has found out about the lists in registers, so that it need not ask twice.
//!
//! Invariant: a list changes only where its sole owner hands it to an update, after which other code
//! has it in a new register. So what is known of a register holds for as long as that is used.

use cranelift_codegen::ir::Value;

/// Only the latest lists are remembered, and the latest contents of each.
const MAX_LISTS: usize = 6;
const MAX_CONTENTS: usize = 24;

/// The findings that hold on every way to the current instruction.
#[derive(Clone, Default)]
pub(super) struct ListCache(Vec<(Value, Facts)>);

/// Those about one list.
#[derive(Clone, Default)]
pub(super) struct Facts {
    pub len: Option<Value>,
    /// `direct` and `data`, which are only right together.
    pub storage: Option<[Value; 2]>,
    /// `data` if the list is unshared and whole, and else null. Unlike the rest, this holds only until
    /// the list may be shared.
    pub writable: Option<Value>,
    /// The registers that equal a leaf of an element, each after its index and its offset.
    contents: Vec<(Index, u32, Value)>,
}

/// A position in a list. Equal ones are surely the same, and others may be.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Index {
    Constant(u64),
    Register(Value),
}

impl ListCache {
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

    pub fn forget_writable(&mut self) {
        self.0.iter_mut().for_each(|entry| entry.1.writable = None);
    }

    /// Keeps what also holds on another way.
    pub fn meet(&mut self, other: &Self) {
        self.0.retain_mut(|(list, facts)| {
            let theirs = other.0.iter().find(|entry| entry.0 == *list);
            theirs.inspect(|entry| facts.meet(&entry.1)).is_some()
        });
    }
}

impl Facts {
    fn meet(&mut self, other: &Self) {
        self.len.take_if(|it| Some(*it) != other.len);
        self.storage.take_if(|it| Some(*it) != other.storage);
        self.writable.take_if(|it| Some(*it) != other.writable);
        self.contents.retain(|it| other.contents.contains(it));
    }

    /// The register that has a leaf of an element, if one does.
    pub fn leaf(&self, index: Index, offset: u32) -> Option<Value> {
        let found = self
            .contents
            .iter()
            .find(|it| (it.0, it.1) == (index, offset));
        found.map(|it| it.2)
    }

    /// After a cut, since a push may put another element where one is remembered.
    pub fn note_cut(&mut self, len: Value) {
        self.len = Some(len);
        self.contents.clear();
    }

    pub fn note_load(&mut self, index: Index, offset: u32, leaf: Value) {
        if self.contents.len() == MAX_CONTENTS {
            self.contents.remove(0);
        }
        self.contents.push((index, offset, leaf));
    }

    pub fn note_store(&mut self, index: Index, offset: u32, leaf: Value) {
        let differs =
            |other| matches!((index, other), (Index::Constant(a), Index::Constant(b)) if a != b);
        self.contents.retain(|it| it.1 != offset || differs(it.0));
        self.note_load(index, offset, leaf);
    }
}
