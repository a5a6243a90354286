//! Finds the last read of each place, which may take the value instead of sharing it. That is what
//! lets `acc.concat([x])` work in place, also when `acc` is a field.
//!
//! Nothing is assigned twice, so no value is carried round a loop. A read is therefore the last if
//! no overlapping read lies ahead of it, and no loop repeats it without binding the variable again.

use super::routine::{Instruction, Place, PlaceId, Source};
use rustc_hash::FxHashMap;

/// The reads that lie ahead. Each place has two bits: it is read whole, and something in it is read.
#[derive(Clone, Default)]
struct Ahead(Vec<u64>);

const WHOLE: u64 = 1;
const WITHIN: u64 = 2;

impl Ahead {
    fn has(&self, place: PlaceId, bit: u64) -> bool {
        self.0
            .get(place as usize / 32)
            .is_some_and(|word| word >> (place % 32 * 2) & bit != 0)
    }

    fn add(&mut self, place: PlaceId, bit: u64) {
        let index = place as usize / 32;
        self.0.resize(self.0.len().max(index + 1), 0);
        self.0[index] |= bit << (place % 32 * 2);
    }

    fn merge(&mut self, other: &Ahead) {
        self.0.resize(self.0.len().max(other.0.len()), 0);
        self.0
            .iter_mut()
            .zip(&other.0)
            .for_each(|(word, added)| *word |= added);
    }

    /// Adds a read, and says whether nothing ahead overlaps it.
    fn read(&mut self, places: &[Place], place: PlaceId) -> bool {
        let mut is_last = !self.has(place, WITHIN);
        for outer in std::iter::successors(Some(place), |&inner| places[inner as usize].parent) {
            is_last &= !self.has(outer, WHOLE);
            self.add(outer, WITHIN);
        }
        self.add(place, WHOLE);
        is_last
    }
}

/// Clears `last` on each read that is not one. It starts out set, unless a loop repeats the read.
pub fn mark_last_reads(instructions: &mut [Instruction], places: &[Place]) {
    let mut first_jump = FxHashMap::default();
    for (position, instruction) in instructions.iter().enumerate() {
        if instruction.action.is_jump() && instruction.target as usize > position {
            first_jump
                .entry(instruction.target as usize)
                .or_insert(position);
        }
    }
    let mut at_targets = FxHashMap::default();
    let mut ahead = Ahead::default();
    for (position, instruction) in instructions.iter_mut().enumerate().rev() {
        if !instruction.action.falls_through() {
            ahead.0.clear();
        }
        let target = instruction.target as usize;
        if let Some(there) = at_targets
            .get(&target)
            .filter(|_| instruction.action.is_jump())
        {
            ahead.merge(there);
            if first_jump[&target] == position {
                at_targets.remove(&target);
            }
        }
        for source in instruction.sources.iter_mut().rev() {
            if let Source::Place { place, last } = source {
                *last &= ahead.read(places, *place);
            }
        }
        if first_jump.contains_key(&position) {
            at_targets.insert(position, ahead.clone());
        }
    }
}
