//! What a draft of a function takes for granted, because only later code can show whether it is so.
//!
//! Invariant: guesses only ever weaken, and the last draft allowed makes none. Loops and prefixes are
//! known by the order in which they are written, which no guess changes.

use resid_graph::Range;
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

/// After a function has been written so many times, nothing more is guessed.
const MAX_DRAFTS: usize = 6;

/// One for each parameter of a block.
pub(super) type Ranges = SmallVec<[Range; 2]>;

#[derive(Default)]
pub(super) struct Guesses {
    /// The ranges of each loop's parameters.
    loops: Vec<Ranges>,
    /// The prefixes that cannot wait to be cut.
    urgent_cuts: FxHashSet<usize>,
    drafts: usize,
    is_broken: bool,
}

impl Guesses {
    pub fn are_allowed(&self) -> bool {
        self.drafts < MAX_DRAFTS
    }

    /// Ends a draft, and says whether all that it took for granted is so.
    pub fn held(&mut self) -> bool {
        self.drafts += 1;
        !std::mem::take(&mut self.is_broken)
    }

    /// The ranges for every round of a loop, given those of its first.
    pub fn of_loop(&mut self, position: usize, first: &[Range]) -> Ranges {
        if position == self.loops.len() {
            self.loops.push(first.into());
        }
        self.widen(position, first);
        self.loops[position].clone()
    }

    /// Notes the ranges with which a loop starts another round.
    pub fn repeat_loop(&mut self, position: usize, next: &[Range]) {
        self.is_broken |= self.widen(position, next);
    }

    /// Says whether the guess had to change.
    fn widen(&mut self, position: usize, passed: &[Range]) -> bool {
        let guess = &mut self.loops[position];
        let wider = (guess.iter().zip(passed)).map(|(old, &new)| widened(old.union(new)));
        let wider = wider.collect();
        std::mem::replace(guess, wider) != *guess
    }

    pub fn lets_wait(&self, cut: usize) -> bool {
        self.are_allowed() && !self.urgent_cuts.contains(&cut)
    }

    pub fn forbid_waiting(&mut self, cut: usize) {
        self.urgent_cuts.insert(cut);
        self.is_broken = true;
    }
}

/// A range that holds this one, out of so few that guessing soon ends.
fn widened(range: Range) -> Range {
    let most = Range::ANY_LENGTH.high;
    let low = [0, -most].into_iter().find(|&low| low <= range.low);
    let high = (range.high <= most).then_some(most);
    Range::new(
        low.unwrap_or(Range::ANY_INT.low),
        high.unwrap_or(Range::ANY_INT.high),
    )
}
