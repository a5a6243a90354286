//! Carries what is known about registers to the blocks where ways meet, in a release build.
//!
//! Invariant: only `jump` and `fork` lead to a block that is made here, and they report to it. A
//! meeting is entered after the last way to it has been written. A loop's head cannot be, so it
//! starts from a guess, and the function is written again if a later round breaks that.

use super::guesses::Ranges;
use super::instructions::WORD;
use super::list_facts::ListFacts;
use super::number_facts::{NumberFacts, Origin};
use super::{Emitter, Leaves};
use cranelift_codegen::ir::{Block, Type, Value};
use resid_graph::Range;
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;
use std::mem::replace;

/// What holds on every way to the current instruction.
#[derive(Clone, Default)]
pub(super) struct Findings {
    pub lists: ListFacts,
    pub numbers: NumberFacts,
}

/// What the ways to a block have in common so far.
struct Arrivals {
    findings: Findings,
    /// For each parameter, the register that all of them pass, if there is one.
    arguments: SmallVec<[Option<Value>; 2]>,
    ranges: Ranges,
}

enum Meeting {
    Awaited(Option<Arrivals>),
    /// The head of a loop, by its position among the guesses.
    Head(usize),
}

/// The blocks that want to hear of the ways to them.
#[derive(Default)]
pub(super) struct Meetings {
    blocks: FxHashMap<Block, Meeting>,
    heads: usize,
    unread: FxHashSet<Value>,
}

impl Meetings {
    /// Whether a block's parameter was replaced by the one register that every way passes for it.
    pub fn is_unread(&self, param: Value) -> bool {
        self.unread.contains(&param)
    }
}

impl Emitter<'_, '_> {
    /// A block that will start with what holds on all the ways to it.
    pub(super) fn meeting(&mut self, params: impl IntoIterator<Item = Type>) -> Block {
        let block = self.block(params);
        if !self.is_debug() {
            self.meetings.blocks.insert(block, Meeting::Awaited(None));
        }
        block
    }

    fn ranges(&self, values: &[Value]) -> Ranges {
        let range = |&value| match self.type_of(value) {
            WORD => self.range(value),
            _ => Range::ANY_INT,
        };
        values.iter().map(range).collect()
    }

    /// Reports a way from here to a block, which is taken if a condition has a certain value.
    pub(super) fn arrive(&mut self, block: Block, values: &[Value], when: Option<(Value, bool)>) {
        if !self.is_reachable {
            return;
        }
        let meeting = match self.meetings.blocks.remove(&block) {
            None => return,
            Some(Meeting::Head(position)) => {
                self.guesses.repeat_loop(position, &self.ranges(values));
                Meeting::Head(position)
            }
            Some(Meeting::Awaited(earlier)) => {
                let here = self.findings.clone();
                when.inspect(|&(condition, truth)| self.assume(condition, truth));
                let mut arrivals = Arrivals {
                    ranges: self.ranges(values),
                    arguments: values.iter().copied().map(Some).collect(),
                    findings: replace(&mut self.findings, here),
                };
                earlier.inspect(|earlier| arrivals.meet(earlier));
                Meeting::Awaited(Some(arrivals))
            }
        };
        self.meetings.blocks.insert(block, meeting);
    }

    fn take_arrivals(&mut self, block: Block) -> Option<Arrivals> {
        match self.meetings.blocks.remove(&block)? {
            Meeting::Awaited(arrivals) => arrivals,
            Meeting::Head(_) => unreachable!("a block is entered once"),
        }
    }

    /// Goes on in a block, with what its ways have reported if it is a meeting. Gives its parameters.
    pub(super) fn enter_meeting(&mut self, block: Block) -> Leaves {
        let mut params = self.enter(block);
        let Some(arrivals) = self.take_arrivals(block) else {
            return params;
        };
        self.findings = arrivals.findings;
        for (position, param) in params.iter_mut().enumerate() {
            match arrivals.arguments[position] {
                Some(argument) => _ = self.meetings.unread.insert(replace(param, argument)),
                None => self.note_origin(*param, Origin::Within(arrivals.ranges[position])),
            }
        }
        params
    }

    /// Starts a loop whose first round has these arguments. Gives its head and its parameters.
    pub(super) fn begin_rounds(&mut self, arguments: &[Value]) -> (Block, Leaves) {
        let head = self.block_like(arguments);
        self.jump(head, arguments);
        let params = self.enter_loop(head);
        if self.is_debug() || !self.guesses.are_allowed() {
            return (head, params);
        }
        let position = self.meetings.heads;
        self.meetings.heads += 1;
        self.meetings.blocks.insert(head, Meeting::Head(position));
        let ranges = self.guesses.of_loop(position, &self.ranges(arguments));
        for (&param, range) in params.iter().zip(ranges) {
            self.note_origin(param, Origin::Within(range));
        }
        (head, params)
    }
}

impl Arrivals {
    fn meet(&mut self, other: &Self) {
        self.findings.lists.meet(&other.findings.lists);
        self.findings.numbers.meet(&other.findings.numbers);
        for (ours, theirs) in self.arguments.iter_mut().zip(&other.arguments) {
            ours.take_if(|it| Some(*it) != *theirs);
        }
        for (ours, &theirs) in self.ranges.iter_mut().zip(&other.ranges) {
            *ours = ours.union(theirs);
        }
    }
}
