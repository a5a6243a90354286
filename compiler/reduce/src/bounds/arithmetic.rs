//! Integer operators on terms: what each gives, and whether its check can fail.

use super::ledger::{Computation, Ledger, Term};
use crate::interval;
use resid_graph::{BinaryOp, Range};

/// The result of an operation that has passed its check.
pub struct Checked {
    pub term: Term,
    /// The check could not have failed.
    pub is_safe: bool,
}

/// An exact result, which aborts unless it is `possible`.
pub fn fitted(ledger: &mut Ledger, term: Term, possible: Range) -> Option<Checked> {
    let is_safe = ledger.fits(term, possible);
    ledger.assume_within(term, possible)?;
    Some(Checked { term, is_safe })
}

/// Applies an operator other than a comparison, in a type that has the values `possible`.
pub fn calculate(
    ledger: &mut Ledger,
    (left, op, right): (Term, BinaryOp, Term),
    possible: Range,
) -> Option<Checked> {
    match (op, ledger.exact(left), ledger.exact(right)) {
        (BinaryOp::Add, _, Some(more)) => return fitted(ledger, left.plus(more), possible),
        (BinaryOp::Add, Some(more), _) => return fitted(ledger, right.plus(more), possible),
        (BinaryOp::Subtract, _, Some(less)) => return fitted(ledger, left.plus(-less), possible),
        _ => {}
    }
    let computation = Computation::Operator(op, left, right, possible.high);
    if let Some(term) = ledger.recall(computation) {
        let is_safe = true;
        return Some(Checked { term, is_safe });
    }
    let divides = matches!(op, BinaryOp::Divide | BinaryOp::Remainder);
    let can_divide = ledger.is_nonzero(right)
        && !(ledger.range(right).contains(-1) && ledger.range(left).low <= possible.low);
    if divides {
        ledger.assume(right, BinaryOp::NotEqual, Term::ZERO)?;
    }
    let exact = exact_range(ledger, (left, op, right), possible);
    let term = ledger.number(exact.limited_to(possible));
    relate(ledger, term, (left, op, right))?;
    ledger.remember(computation, term);
    let is_safe = match divides {
        true => can_divide,
        false => exact.is_within(possible),
    };
    Some(Checked { term, is_safe })
}

fn exact_range(
    ledger: &Ledger,
    (left, op, right): (Term, BinaryOp, Term),
    possible: Range,
) -> Range {
    if op == BinaryOp::Subtract {
        let (low, high) = (-ledger.excess(right, left), ledger.excess(left, right));
        return Range::new(low, high.max(low));
    }
    interval::of_operator(op, ledger.range(left), ledger.range(right), possible).unwrap_or(possible)
}

/// Orders a result against its operands.
fn relate(
    ledger: &mut Ledger,
    result: Term,
    (left, op, right): (Term, BinaryOp, Term),
) -> Option<()> {
    let (first, second) = (ledger.range(left), ledger.range(right));
    match op {
        BinaryOp::Add => {
            lies_from(ledger, result, left, second)?;
            lies_from(ledger, result, right, first)
        }
        BinaryOp::Subtract => {
            lies_from(ledger, result, left, Range::new(-second.high, -second.low))
        }
        BinaryOp::Remainder if second.low > 0 => ledger.assume(result, BinaryOp::Less, right),
        BinaryOp::BitAnd if second.low >= 0 => ledger.assume_at_most(result, right),
        BinaryOp::Divide | BinaryOp::ShiftRight if first.low >= 0 && second.low >= 0 => {
            ledger.assume_at_most(result, left)
        }
        _ => Some(()),
    }
}

/// Notes that `result - start` lies in `distance`. A far bound would only crowd out useful ones.
fn lies_from(ledger: &mut Ledger, result: Term, start: Term, distance: Range) -> Option<()> {
    if distance.low >= -1 {
        ledger.assume_at_most(start.plus(distance.low), result)?;
    }
    if distance.high <= 1 {
        ledger.assume_at_most(result, start.plus(distance.high))?;
    }
    Some(())
}
