//! The hash table of a whole map: the position of each entry, by the code of its key.

use core::hash::BuildHasher;
use foldhash::fast::FixedState;
use hashbrown::HashTable;

const MAX_BUCKETS_EACH: usize = 8;

/// Keeping the code lets the table grow, and find most keys, without reading one.
#[derive(Clone, Copy)]
#[repr(C, packed(4))]
struct Slot {
    code: u64,
    position: u32,
}

#[derive(Clone)]
pub struct Table(HashTable<Slot>);

/// The table takes its buckets from the low bits, and its tags from the high ones.
#[inline(always)]
fn spread(code: u64) -> u64 {
    FixedState::default().hash_one(code)
}

impl Table {
    /// The most entries that it can list.
    pub const MAX_LEN: usize = u32::MAX as usize;

    pub fn with_capacity(capacity: usize) -> Self {
        Self(HashTable::with_capacity(capacity))
    }

    /// Whether it has mostly room, as after many removals.
    pub fn is_sparse(&self) -> bool {
        self.0.num_buckets() > MAX_BUCKETS_EACH * self.0.len()
    }

    /// The position under this code that passes the test.
    #[inline(always)]
    pub fn find(&self, code: u64, is_wanted: impl Fn(usize) -> bool) -> Option<usize> {
        let holds = |slot: &Slot| slot.code == code && is_wanted(slot.position as usize);
        let slot = self.0.find(spread(code), holds);
        slot.map(|slot| slot.position as usize)
    }

    pub fn add(&mut self, code: u64, position: usize) {
        let position = position as u32;
        let rehash = |slot: &Slot| spread(slot.code);
        self.0
            .insert_unique(spread(code), Slot { code, position }, rehash);
    }

    pub fn remove(&mut self, code: u64, position: usize) {
        let is_wanted = |slot: &Slot| slot.position as usize == position;
        if let Ok(slot) = self.0.find_entry(spread(code), is_wanted) {
            slot.remove();
        }
    }
}
