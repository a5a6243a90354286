//! What the code so far has found out about the `Int`s in registers, so that checks which cannot
//! fail are left out of a release build.
//!
//! The reducer's facts end at a function's edge. These cross inlined calls and the rounds of loops.
//!
//! Invariant: a register never changes. So its [`Origin`] holds wherever it is used, and what a test
//! shows about it holds wherever that test has been passed.

use super::{Emitter, Val};
use cranelift_codegen::ir::Value;
use resid_graph::{BinaryOp, Check, Range, TypeId};

/// Only so many of the latest tests are remembered.
const MAX_TESTS: usize = 16;
/// A range is worked out afresh from operands this far back, in case they have been tested since.
const MAX_DEPTH: u32 = 2;

/// How a register came about.
#[derive(Clone, Copy)]
pub(super) enum Origin {
    Within(Range),
    /// Arithmetic whose result is exact, and the range that it had when it was done.
    Arithmetic(BinaryOp, [Value; 2], Range),
    Comparison(BinaryOp, [Value; 2]),
}

/// What tests have shown on every way to the current instruction.
#[derive(Clone, Default)]
pub(super) struct NumberFacts {
    ranges: Vec<(Value, Range)>,
    /// Pairs of which the first is less.
    orders: Vec<[Value; 2]>,
}

fn remember<T>(latest: &mut Vec<T>, finding: T) {
    if latest.len() == MAX_TESTS {
        latest.remove(0);
    }
    latest.push(finding);
}

impl NumberFacts {
    fn range(&self, number: Value) -> Option<Range> {
        let found = self.ranges.iter().find(|it| it.0 == number);
        found.map(|it| it.1)
    }

    /// Keeps what also holds on another way.
    pub fn meet(&mut self, other: &Self) {
        self.orders.retain(|order| other.orders.contains(order));
        self.ranges.retain_mut(|(number, range)| {
            let theirs = other.range(*number);
            theirs.inspect(|&it| *range = range.union(it)).is_some()
        });
    }
}

/// Asking.
impl Emitter<'_, '_> {
    /// The values that a register of 64 bits may have here, read as signed.
    pub(super) fn range(&self, number: Value) -> Range {
        self.range_from(number, MAX_DEPTH)
    }

    fn range_from(&self, number: Value, depth: u32) -> Range {
        if let Some(bits) = self.constant_bits(number) {
            return Range::exactly(bits.cast_signed().into());
        }
        let range = match self.origins.get(&number) {
            Some(&Origin::Arithmetic(op, operands, range)) if depth > 0 => {
                let [left, right] = operands.map(|it| self.range_from(it, depth - 1));
                left.apply(op, right)
                    .map_or(range, |it| it.limited_to(range))
            }
            Some(&(Origin::Arithmetic(.., range) | Origin::Within(range))) => range,
            _ => Range::ANY_INT,
        };
        let tested = self.findings.numbers.range(number);
        tested.map_or(range, |it| it.limited_to(range))
    }

    /// Whether a number is surely from zero to just below a length.
    pub(super) fn is_index(&self, number: Value, len: Value) -> bool {
        let range = self.range(number);
        let was_tested = self.findings.numbers.orders.contains(&[number, len]);
        let counts_from_end = matches!(
            self.origins.get(&number),
            Some(&Origin::Arithmetic(BinaryOp::Subtract, [from, distance], _))
                if from == len && self.range(distance).low > 0
        );
        range.low >= 0 && (was_tested || counts_from_end || range.high < self.range(len).low)
    }

    /// Whether an operation surely passes its check.
    pub(super) fn passes(&self, check: Check, op: BinaryOp, a: &Val, b: &Val) -> bool {
        if self.is_debug() || a.ty != TypeId::INT {
            return false;
        }
        let (left, right) = (self.range(a.only()), self.range(b.only()));
        let fits = (left.apply(op, right)).is_some_and(|it| it.is_within(Range::ANY_INT));
        fits && !(check == Check::Division && right.contains(0))
    }

    /// Whether a value is an `Int` that is surely not below zero.
    pub(super) fn is_natural(&self, value: &Val) -> bool {
        value.ty == TypeId::INT && self.range(value.only()).low >= 0
    }
}

/// Learning.
impl Emitter<'_, '_> {
    pub(super) fn note_origin(&mut self, register: Value, origin: Origin) {
        if !self.is_debug() {
            self.origins.insert(register, origin);
        }
    }

    /// Notes the result of an operator on `Int`s, which has passed its check.
    pub(super) fn note_arithmetic(&mut self, result: Value, op: BinaryOp, operands: [Value; 2]) {
        // A left shift loses bits without a check.
        if self.is_debug() || op == BinaryOp::ShiftLeft {
            return;
        }
        let [left, right] = operands.map(|it| self.range(it));
        if let Some(exact) = left.apply(op, right) {
            let range = exact.limited_to(Range::ANY_INT);
            self.note_origin(result, Origin::Arithmetic(op, operands, range));
        }
    }

    /// Takes it from here on that a `Bool` has this value.
    pub(super) fn assume(&mut self, condition: Value, truth: bool) {
        if let Some(&Origin::Comparison(op, operands)) = self.origins.get(&condition) {
            self.assume_comparison(if truth { op } else { op.negated() }, operands);
        }
    }

    pub(super) fn assume_comparison(&mut self, op: BinaryOp, [left, right]: [Value; 2]) {
        if self.is_debug() {
            return;
        }
        for (number, op, other) in [(left, op, right), (right, op.mirrored(), left)] {
            self.narrow(number, self.range(number).given(op, self.range(other)));
            if op == BinaryOp::Less {
                remember(&mut self.findings.numbers.orders, [number, other]);
            }
        }
    }

    /// Takes it from here on that a number has passed a bounds check.
    pub(super) fn assume_index(&mut self, number: Value, len: Value) {
        if self.is_debug() {
            return;
        }
        self.narrow(number, self.range(number).limited_to(Range::ANY_LENGTH));
        self.assume_comparison(BinaryOp::Less, [number, len]);
    }

    fn narrow(&mut self, number: Value, range: Range) {
        if range != self.range(number) {
            let ranges = &mut self.findings.numbers.ranges;
            ranges.retain(|it| it.0 != number);
            remember(ranges, (number, range));
        }
    }
}
