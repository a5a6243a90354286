//! Builtins on terms: the lengths that they give, and whether an index can be out of bounds.

use super::arithmetic::{Checked, calculate};
use super::ledger::{Computation, Ledger, Term};
use crate::interval;
use resid_graph::{BinaryOp, Builtin, Graph, NodeId, Range};

/// Applies the builtin of a node to the terms of its inputs.
pub fn apply(
    graph: &Graph,
    ledger: &mut Ledger,
    (node, builtin): (NodeId, Builtin),
    operands: &[Term],
) -> Option<Checked> {
    use Builtin::*;
    let possible = interval::possible(graph, node);
    let mut is_safe = false;
    let term = match (builtin, operands) {
        (Abort, _) => return None,
        (ListLen | StrLen | MapLen, &[whole]) => ledger.length(whole),
        (ListIndex, &[list, index]) => {
            is_safe = pass_bounds_check(ledger, list, index)?;
            let computation = Computation::Element(list, index);
            ledger.recall(computation).unwrap_or_else(|| {
                let element = ledger.unknown(possible);
                ledger.remember(computation, element);
                element
            })
        }
        (ListWith, &[list, index, _]) => {
            is_safe = pass_bounds_check(ledger, list, index)?;
            as_long_as(ledger, list)
        }
        (ListFill | ListReverse | MapKeys | MapValues, &[whole, ..]) => as_long_as(ledger, whole),
        (ListPush, &[list, _]) => longer(ledger, list, Term::constant(1))?,
        (ListConcat, &[list, more]) => {
            let added = ledger.length(more);
            longer(ledger, list, added)?
        }
        (ListGrow, &[list, count, _]) => {
            ledger.assume_at_most(Term::ZERO, count)?;
            longer(ledger, list, count)?
        }
        (ListSlice, &[list, from, to]) => slice(ledger, list, from, to)?,
        _ => match possible {
            Some(possible) => number(graph, ledger, (node, builtin), operands, possible)?,
            None => ledger.unknown(None),
        },
    };
    Some(Checked { term, is_safe })
}

/// A new list with the length of another.
pub fn as_long_as(ledger: &mut Ledger, whole: Term) -> Term {
    let length = ledger.length(whole);
    ledger.list(length)
}

/// Goes on past the check, and says whether it was needless.
fn pass_bounds_check(ledger: &mut Ledger, list: Term, index: Term) -> Option<bool> {
    let last = ledger.length(list).plus(-1);
    let is_safe = ledger.is_at_most(Term::ZERO, index) && ledger.is_at_most(index, last);
    ledger.assume_at_most(Term::ZERO, index)?;
    ledger.assume_at_most(index, last)?;
    Some(is_safe)
}

fn longer(ledger: &mut Ledger, list: Term, added: Term) -> Option<Term> {
    let length = ledger.length(list);
    let sum = calculate(ledger, (length, BinaryOp::Add, added), Range::ANY_LENGTH)?;
    Some(ledger.list(sum.term))
}

fn slice(ledger: &mut Ledger, list: Term, from: Term, to: Term) -> Option<Term> {
    let whole = ledger.length(list);
    let to = if ledger.is_at_most(whole, to) {
        whole
    } else {
        to
    };
    let is_unclamped = ledger.is_at_most(Term::ZERO, from)
        && ledger.is_at_most(from, to)
        && ledger.is_at_most(to, whole);
    let length = match is_unclamped {
        true => calculate(ledger, (to, BinaryOp::Subtract, from), Range::ANY_LENGTH)?.term,
        false => ledger.number(Range::ANY_LENGTH),
    };
    ledger.assume_at_most(length, whole)?;
    Some(ledger.list(length))
}

/// The result of any other builtin that gives an integer.
fn number(
    graph: &Graph,
    ledger: &mut Ledger,
    (node, builtin): (NodeId, Builtin),
    operands: &[Term],
    possible: Range,
) -> Option<Term> {
    let typed = graph.inputs(node).iter().zip(operands);
    let range = |(&input, &term)| interval::possible(graph, input).map(|_| ledger.range(term));
    let ranges = Vec::from_iter(typed.map(range));
    if let (Builtin::Wrap, &[number], &[Some(range)]) = (builtin, operands, &ranges[..])
        && range.is_within(possible)
    {
        return Some(number);
    }
    let range = interval::of_builtin(builtin, &ranges).unwrap_or(possible);
    let result = ledger.number(range.limited_to(possible));
    for &operand in operands {
        match builtin {
            Builtin::Min => ledger.assume_at_most(result, operand)?,
            Builtin::Max => ledger.assume_at_most(operand, result)?,
            _ => {}
        }
    }
    Some(result)
}
