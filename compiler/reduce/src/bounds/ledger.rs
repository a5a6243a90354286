//! What is known at one point of a function: a range for each value, and orders between values.
//!
//! Invariant: what a symbol is created with holds wherever it has been computed. All that is learnt
//! later holds only on the current path, and `forget` takes it back. A step that gives `None` has
//! found that no run takes this path.

use resid_graph::{BinaryOp, Range};
use rustc_hash::FxHashMap;

/// A question follows at most so many orders.
const ORDERS_FOLLOWED: usize = 32;
/// Of those, at most so many start at one symbol: the latest.
const ORDERS_PER_SYMBOL: usize = 12;

/// A value of any type that the function computes.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Symbol(usize);

/// A symbol plus a constant, in exact arithmetic. Only an integer has an offset.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Term {
    symbol: Symbol,
    offset: i128,
}

impl Term {
    /// Also stands for what a statement gives.
    pub const ZERO: Self = Self {
        symbol: Symbol(0),
        offset: 0,
    };

    pub fn constant(number: i128) -> Self {
        Self::ZERO.plus(number)
    }

    pub fn plus(self, more: i128) -> Self {
        Self {
            offset: self.offset + more,
            ..self
        }
    }
}

/// A value within another.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Part {
    /// Of a list or a map, or of text in code points.
    Length,
    Field(u32),
}

/// A pure computation, which gives the same value each time.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Computation {
    /// With the greatest value of its type.
    Operator(BinaryOp, Term, Term, i128),
    Element(Term, Term),
}

struct Entry {
    /// Means nothing unless the value is an integer.
    range: Range,
    /// One value that it does not have.
    excluded: Option<i128>,
    /// Terms that it does not exceed.
    ceilings: Vec<Term>,
}

enum Undo {
    Range(Symbol, Range),
    Excluded(Symbol, Option<i128>),
    Ceiling(Symbol),
    Computed(Computation),
}

/// A point to which the ledger can go back.
pub struct Mark(usize);

pub struct Ledger {
    entries: Vec<Entry>,
    parts: FxHashMap<(Term, Part), Term>,
    computed: FxHashMap<Computation, Term>,
    trail: Vec<Undo>,
}

/// Making values.
impl Ledger {
    pub fn new() -> Self {
        let mut ledger = Self {
            entries: Vec::new(),
            parts: FxHashMap::default(),
            computed: FxHashMap::default(),
            trail: Vec::new(),
        };
        ledger.number(Range::exactly(0));
        ledger
    }

    /// A new integer in this range.
    pub fn number(&mut self, range: Range) -> Term {
        self.entries.push(Entry {
            range,
            excluded: None,
            ceilings: Vec::new(),
        });
        Term {
            symbol: Symbol(self.entries.len() - 1),
            offset: 0,
        }
    }

    /// A new value, of which only the range of its type is known, if it has one.
    pub fn unknown(&mut self, possible: Option<Range>) -> Term {
        self.number(possible.unwrap_or(Range::ANY_INT))
    }

    /// A part of a value, whose type has this range.
    pub fn part(&mut self, whole: Term, part: Part, possible: Option<Range>) -> Term {
        self.known_part(whole, part).unwrap_or_else(|| {
            let term = self.unknown(possible);
            self.set_part(whole, part, term);
            term
        })
    }

    pub fn length(&mut self, whole: Term) -> Term {
        self.part(whole, Part::Length, Some(Range::ANY_LENGTH))
    }

    /// Fills in a value that has just been made.
    pub fn set_part(&mut self, whole: Term, part: Part, term: Term) {
        self.parts.insert((whole, part), term);
    }

    /// A new list of this length.
    pub fn list(&mut self, length: Term) -> Term {
        let list = self.unknown(None);
        self.set_part(list, Part::Length, length);
        list
    }
}

/// Asking.
impl Ledger {
    pub fn known_part(&self, whole: Term, part: Part) -> Option<Term> {
        self.parts.get(&(whole, part)).copied()
    }

    /// The result of a computation that has been done on this path, and so has passed its check.
    pub fn recall(&self, computation: Computation) -> Option<Term> {
        self.computed.get(&computation).copied()
    }

    pub fn range(&self, term: Term) -> Range {
        let Range { low, high } = self.entries[term.symbol.0].range;
        Range::new(low + term.offset, high + term.offset)
    }

    /// The value of a term that has only one.
    pub fn exact(&self, term: Term) -> Option<i128> {
        let Range { low, high } = self.range(term);
        (low == high).then_some(low)
    }

    pub fn is_nonzero(&self, term: Term) -> bool {
        let excluded = self.entries[term.symbol.0].excluded;
        excluded == Some(-term.offset) || !self.range(term).contains(0)
    }

    /// Terms that this one does not exceed, itself first.
    pub fn ceilings(&self, term: Term) -> Vec<Term> {
        let mut found = vec![term];
        let (mut next, mut followed) = (0, 0);
        while next < found.len() && followed < ORDERS_FOLLOWED {
            let below = found[next];
            let latest = self.entries[below.symbol.0].ceilings.iter().rev();
            for ceiling in latest.take(ORDERS_PER_SYMBOL) {
                let ceiling = ceiling.plus(below.offset);
                let covers = |it: &Term| it.symbol == ceiling.symbol && it.offset <= ceiling.offset;
                if !found.iter().any(covers) {
                    found.push(ceiling);
                }
                followed += 1;
            }
            next += 1;
        }
        found
    }

    /// The most by which a term that has these ceilings can exceed `other`.
    pub fn excess_under(&self, ceilings: &[Term], other: Term) -> i128 {
        let least = self.range(other).low;
        let excess = |ceiling: &Term| match ceiling.symbol == other.symbol {
            true => ceiling.offset - other.offset,
            false => self.range(*ceiling).high - least,
        };
        let tightest = ceilings.iter().map(excess).min();
        tightest.expect("a term is its own ceiling")
    }

    /// The most that `term - other` can be.
    pub fn excess(&self, term: Term, other: Term) -> i128 {
        match self.entries[term.symbol.0].ceilings.is_empty() {
            true => self.excess_under(&[term], other),
            false => self.excess_under(&self.ceilings(term), other),
        }
    }

    pub fn is_at_most(&self, term: Term, other: Term) -> bool {
        self.excess(term, other) <= 0
    }

    /// Whether an integer surely lies in a range.
    pub fn fits(&self, term: Term, range: Range) -> bool {
        self.range(term).low >= range.low && self.is_at_most(term, Term::constant(range.high))
    }
}

/// Learning, and forgetting.
impl Ledger {
    pub fn mark(&self) -> Mark {
        Mark(self.trail.len())
    }

    pub fn forget(&mut self, Mark(since): Mark) {
        for undo in self.trail.drain(since..).rev() {
            match undo {
                Undo::Range(symbol, range) => self.entries[symbol.0].range = range,
                Undo::Excluded(symbol, value) => self.entries[symbol.0].excluded = value,
                Undo::Ceiling(symbol) => _ = self.entries[symbol.0].ceilings.pop(),
                Undo::Computed(computation) => _ = self.computed.remove(&computation),
            }
        }
    }

    pub fn remember(&mut self, computation: Computation, result: Term) {
        self.computed.insert(computation, result);
        self.trail.push(Undo::Computed(computation));
    }

    pub fn assume_at_most(&mut self, term: Term, ceiling: Term) -> Option<()> {
        if self.excess(ceiling, term) < 0 {
            return None;
        }
        let (below, above) = (self.range(term), self.range(ceiling));
        if term.symbol == ceiling.symbol || below.high <= above.low {
            return Some(());
        }
        self.narrow(term, Range::new(below.low, below.high.min(above.high)));
        self.narrow(ceiling, Range::new(above.low.max(below.low), above.high));
        // Against a single value, the range says it all.
        if below.low < below.high && above.low < above.high && !self.is_at_most(term, ceiling) {
            let ceilings = &mut self.entries[term.symbol.0].ceilings;
            ceilings.push(ceiling.plus(-term.offset));
            self.trail.push(Undo::Ceiling(term.symbol));
        }
        Some(())
    }

    pub fn assume_within(&mut self, term: Term, range: Range) -> Option<()> {
        self.assume_at_most(Term::constant(range.low), term)?;
        self.assume_at_most(term, Term::constant(range.high))
    }

    /// Takes it that a comparison of integers holds.
    pub fn assume(&mut self, left: Term, op: BinaryOp, right: Term) -> Option<()> {
        match op {
            BinaryOp::Less => self.assume_at_most(left.plus(1), right),
            BinaryOp::LessOrEqual => self.assume_at_most(left, right),
            BinaryOp::Greater | BinaryOp::GreaterOrEqual => self.assume(right, op.mirrored(), left),
            BinaryOp::Equal => {
                self.assume_at_most(left, right)?;
                self.assume_at_most(right, left)
            }
            _ if self.is_at_most(left, right) => self.assume(left, BinaryOp::Less, right),
            _ if self.is_at_most(right, left) => self.assume(right, BinaryOp::Less, left),
            _ => {
                self.exclude_zero(left, right);
                self.exclude_zero(right, left);
                Some(())
            }
        }
    }

    fn exclude_zero(&mut self, term: Term, different: Term) {
        if self.exact(different) == Some(0) {
            let earlier = self.entries[term.symbol.0].excluded.replace(-term.offset);
            self.trail.push(Undo::Excluded(term.symbol, earlier));
        }
    }

    fn narrow(&mut self, term: Term, range: Range) {
        let range = Range::new(range.low - term.offset, range.high - term.offset);
        let earlier = std::mem::replace(&mut self.entries[term.symbol.0].range, range);
        if earlier != range {
            self.trail.push(Undo::Range(term.symbol, earlier));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use BinaryOp::*;

    /// Assumes random comparisons, and after each holds the ledger against all triples that pass them.
    #[test]
    fn what_is_deduced_holds_for_every_solution() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..2000 {
            let mut ledger = Ledger::new();
            let [x, y, z] = [(); 3].map(|()| ledger.number(Range::new(-2, 2)));
            let terms = [x, y, z, Term::ZERO];
            let digits = |n: i128| [n % 5 - 2, n / 5 % 5 - 2, n / 25 - 2, 0];
            let mut solutions = Vec::from_iter((0..125).map(digits));
            for _ in 0..5 {
                let (a, b, offset) = (random.usize(..4), random.usize(..4), random.i128(-1..=1));
                let ops = [Less, LessOrEqual, Greater, GreaterOrEqual, Equal, NotEqual];
                let op = random.choice(ops).unwrap();
                solutions.retain(|it| {
                    Range::exactly(it[a] + offset).compare(op, Range::exactly(it[b])) == Some(true)
                });
                if ledger.assume(terms[a].plus(offset), op, terms[b]).is_none() {
                    assert!(solutions.is_empty());
                    break;
                }
                for (a, b) in (0..16).map(|pair| (pair / 4, pair % 4)) {
                    let excess = ledger.excess(terms[a], terms[b]);
                    let is_nonzero = ledger.is_nonzero(terms[a].plus(offset));
                    for it in &solutions {
                        assert!(it[a] - it[b] <= excess);
                        assert!(!is_nonzero || it[a] + offset != 0);
                    }
                }
            }
        }
    }
}
