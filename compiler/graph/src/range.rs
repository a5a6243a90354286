//! Interval arithmetic on integers of up to 64 bits, done in 128 so that overflow can be seen.

use crate::{BinaryOp, IntType};

/// The integers from `low` to `high`, inclusive. Never empty.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Range {
    /// The least.
    pub low: i128,
    /// The greatest.
    pub high: i128,
}

impl Range {
    /// The runtime makes no list or text that is longer.
    pub const ANY_LENGTH: Self = Self::new(0, resid_runtime::layout::MAX_LENGTH as i128);
    /// Every `Int`.
    pub const ANY_INT: Self = Self::new(i64::MIN as i128, i64::MAX as i128);

    /// `low` must not be above `high`.
    pub const fn new(low: i128, high: i128) -> Self {
        Self { low, high }
    }

    /// One number.
    pub fn exactly(number: i128) -> Self {
        Self::new(number, number)
    }

    /// Every value of a type, if it has at most 64 bits.
    pub fn of_type(ty: IntType) -> Option<Self> {
        (ty.bits <= 64).then(|| match ty.signed {
            true => Self::new(-(1 << (ty.bits - 1)), (1 << (ty.bits - 1)) - 1),
            false => Self::new(0, (1 << ty.bits) - 1),
        })
    }

    /// Whether the number is one of these.
    pub fn contains(self, number: i128) -> bool {
        (self.low..=self.high).contains(&number)
    }

    /// Whether all of these are in `other`.
    pub fn is_within(self, other: Self) -> bool {
        other.low <= self.low && self.high <= other.high
    }

    /// The least range that holds both.
    pub fn union(self, other: Self) -> Self {
        Self::new(self.low.min(other.low), self.high.max(other.high))
    }

    /// The part that is also in `other`. If there is none, the code is unreachable and `other` will do.
    pub fn limited_to(self, other: Self) -> Self {
        let common = Self::new(self.low.max(other.low), self.high.min(other.high));
        if common.low <= common.high {
            common
        } else {
            other
        }
    }

    /// The greatest distance from zero.
    pub fn magnitude(self) -> i128 {
        self.low.abs().max(self.high.abs())
    }

    fn only(self) -> Option<i128> {
        (self.low == self.high).then_some(self.low)
    }

    /// For an operation whose extremes lie at the corners.
    fn corners(self, other: Self, apply: impl Fn(i128, i128) -> i128) -> Self {
        let from = |left| {
            Self::exactly(apply(left, other.low)).union(Self::exactly(apply(left, other.high)))
        };
        from(self.low).union(from(self.high))
    }

    /// The exact results of an operator, before they are fitted to a type.
    pub fn apply(self, op: BinaryOp, right: Self) -> Option<Self> {
        let is_natural = self.low >= 0;
        let shift = right.only().filter(|count| (0..64).contains(count));
        Some(match op {
            BinaryOp::Add => self.corners(right, i128::saturating_add),
            BinaryOp::Subtract => self.corners(right, i128::saturating_sub),
            BinaryOp::Multiply => self.corners(right, i128::saturating_mul),
            BinaryOp::Divide if !right.contains(0) => self.corners(right, i128::saturating_div),
            BinaryOp::Divide if is_natural && right.low >= 0 => Self::new(0, self.high),
            BinaryOp::Divide => Self::new(-self.magnitude(), self.magnitude()),
            BinaryOp::Remainder => {
                let most = (right.magnitude() - 1).max(0);
                Self::new(self.low.clamp(-most, 0), self.high.clamp(0, most))
            }
            BinaryOp::BitAnd => {
                let masks = [self, right].into_iter().filter(|side| side.low >= 0);
                Self::new(0, masks.map(|side| side.high).min()?)
            }
            BinaryOp::BitOr | BinaryOp::BitXor if is_natural && right.low >= 0 => {
                let bits = i128::BITS - self.high.max(right.high).leading_zeros();
                Self::new(0, (1 << bits) - 1)
            }
            BinaryOp::ShiftRight => match shift {
                Some(count) => Self::new(self.low >> count, self.high >> count),
                None => Self::new(self.low.min(0), self.high.max(0)),
            },
            BinaryOp::ShiftLeft => self.corners(Self::exactly(1 << shift?), i128::saturating_mul),
            _ => return None,
        })
    }

    /// The result of a comparison, if the ranges settle it.
    pub fn compare(self, op: BinaryOp, right: Self) -> Option<bool> {
        let settled = |holds: bool, fails: bool| (holds || fails).then_some(holds);
        match op {
            BinaryOp::Less => settled(self.high < right.low, self.low >= right.high),
            BinaryOp::Greater => right.compare(BinaryOp::Less, self),
            BinaryOp::LessOrEqual => self.compare(BinaryOp::Greater, right).map(|truth| !truth),
            BinaryOp::GreaterOrEqual => self.compare(BinaryOp::Less, right).map(|truth| !truth),
            BinaryOp::NotEqual => self.compare(BinaryOp::Equal, right).map(|truth| !truth),
            _ => settled(
                self.only().is_some() && self == right,
                self.high < right.low || right.high < self.low,
            ),
        }
    }

    /// The part of this range for which a comparison with something in `right` can hold.
    pub fn given(self, op: BinaryOp, right: Self) -> Self {
        let Self { mut low, mut high } = self;
        match op {
            BinaryOp::Less => high = high.min(right.high - 1),
            BinaryOp::LessOrEqual => high = high.min(right.high),
            BinaryOp::Greater => low = low.max(right.low + 1),
            BinaryOp::GreaterOrEqual => low = low.max(right.low),
            BinaryOp::Equal => (low, high) = (low.max(right.low), high.min(right.high)),
            _ if right.only() == Some(low) => low += 1,
            _ if right.only() == Some(high) => high -= 1,
            _ => {}
        }
        if low <= high {
            Self::new(low, high)
        } else {
            self
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use BinaryOp::*;

    fn small_ranges() -> Vec<Range> {
        (-5..=5)
            .flat_map(|low| (low..=5).map(move |high| Range::new(low, high)))
            .collect()
    }

    /// Calls `check` with each pair of small ranges and each pair of numbers in them.
    fn for_all(check: impl Fn(Range, Range, i128, i128)) {
        for left in small_ranges() {
            for right in small_ranges() {
                for a in left.low..=left.high {
                    (right.low..=right.high).for_each(|b| check(left, right, a, b));
                }
            }
        }
    }

    #[test]
    fn arithmetic_holds_every_result() {
        for_all(|left, right, a, b| {
            let results = [
                (Add, Some(a + b)),
                (Subtract, Some(a - b)),
                (Multiply, Some(a * b)),
                (Divide, a.checked_div(b)),
                (Remainder, a.checked_rem(b)),
                (BitAnd, Some(a & b)),
                (BitOr, Some(a | b)),
                (BitXor, Some(a ^ b)),
                (ShiftLeft, Some(if b < 0 { 0 } else { a << b })),
                (ShiftRight, Some(a >> if b < 0 { 127 } else { b })),
            ];
            for (op, result) in results {
                if let Some((range, result)) = left.apply(op, right).zip(result) {
                    assert!(
                        range.contains(result),
                        "{a} {op:?} {b} is outside {range:?}"
                    );
                }
            }
        });
    }

    #[test]
    fn comparisons_agree_with_every_pair() {
        for_all(|left, right, a, b| {
            let results = [
                (Less, a < b),
                (LessOrEqual, a <= b),
                (Greater, a > b),
                (GreaterOrEqual, a >= b),
                (Equal, a == b),
                (NotEqual, a != b),
            ];
            for (op, truth) in results {
                assert_ne!(left.compare(op, right), Some(!truth), "{a} {op:?} {b}");
                assert!(
                    !truth || left.given(op, right).contains(a),
                    "{a} {op:?} {b}"
                );
            }
        });
    }
}
