//! What a survey's visitors give it: one byte for each arrival, which says whether that is a row.

use super::subject::Subject;
use crate::replay::{Tour, Traveller};
use crate::stream::{Streamed, Visitor};

pub(super) const NO: u8 = 0;
pub(super) const YES: u8 = 1;
/// Only a collector can tell, which sees both the arguments and the result.
pub(super) const UNDECIDED: u8 = 2;

/// The verdicts on consecutive arrivals.
#[derive(Clone, Default)]
pub(super) struct Verdicts {
    pub each: Vec<u8>,
    /// So many more follow, on which the verdict is [`Subject::verdict_unseen`].
    pub unseen: u64,
}

impl Verdicts {
    pub fn of(each: Vec<u8>) -> Self {
        Self { each, unseen: 0 }
    }

    pub fn len(&self) -> u64 {
        self.each.len() as u64 + self.unseen
    }
}

impl Subject {
    /// The verdict on an arrival of which nothing is known.
    pub fn verdict_unseen(&self) -> u8 {
        match self.has_condition() {
            true => UNDECIDED,
            false => YES,
        }
    }
}

pub(super) fn count(verdicts: &[u8]) -> u64 {
    memchr::memchr_iter(YES, verdicts).count() as u64
}

/// A visitor that gives verdicts. It halts when it holds many.
pub(super) trait Sifter: Visitor {
    /// How many arrivals it has yet to give verdicts on.
    fn held(&self) -> u64;

    /// Whether a sifter that began here would give the same verdicts from here on.
    fn is_repeatable(&self) -> bool {
        true
    }

    /// Gives the verdicts that are final. If the tour `is_over` all are.
    fn take<'a>(
        &mut self,
        tour: &mut Tour<'a>,
        traveller: &Traveller<'a>,
        is_over: bool,
    ) -> Streamed<Vec<Verdicts>>;
}
