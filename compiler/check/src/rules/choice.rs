//! Expressions that choose what to evaluate: `if`, `? :` and `else`.

use super::operands::Operands;
use crate::draft::Draft;
use crate::types::table::Types;
use crate::values::convert;
use resid_graph::{NodeId, Op, TypeId};

/// Branches or elements, which must all have one type.
pub(crate) struct Siblings {
    expected: TypeId,
    /// The type of those so far.
    ty: TypeId,
    nodes: Vec<NodeId>,
}

pub(crate) fn siblings(types: &Types, expected: TypeId) -> Siblings {
    Siblings {
        expected,
        ty: types.hole,
        nodes: Vec::new(),
    }
}

/// Checks one more sibling. What the expected type leaves open, the earlier ones may fill.
pub(crate) fn sibling(
    draft: &mut Draft,
    operands: &mut impl Operands,
    siblings: &mut Siblings,
    node: NodeId,
) -> NodeId {
    let expected = draft
        .types
        .merge(siblings.expected, siblings.ty)
        .unwrap_or(siblings.expected);
    let value = operands.expression(draft, node, expected);
    siblings.ty = draft
        .types
        .merge(siblings.ty, draft.ty(value))
        .unwrap_or_else(|| {
            let first = siblings.nodes[0];
            let (blamed, other) = if draft.ty(value) == siblings.expected {
                (first, value)
            } else {
                (value, first)
            };
            let (blamed, other) = (result_of(draft, blamed), result_of(draft, other));
            let error = convert::mismatch(draft, blamed, draft.ty(other))
                .related(
                    draft.graph.span(other),
                    format!("this is {}", draft.quoted(draft.ty(other))),
                )
                .note("branches and elements must have one type, and are not widened to agree");
            draft.report(blamed, error);
            TypeId::NONE
        });
    siblings.nodes.push(value);
    value
}

/// The type of all the siblings, which each is given.
pub(crate) fn agree(draft: &mut Draft, siblings: Siblings) -> TypeId {
    let ty = draft.types.filled(siblings.ty, siblings.expected);
    if ty != TypeId::NONE {
        siblings
            .nodes
            .into_iter()
            .for_each(|node| convert::settle(draft, node, ty));
    }
    ty
}

/// The last expression of a value block; any other node itself.
fn result_of(draft: &Draft, node: NodeId) -> NodeId {
    let last = draft
        .graph
        .inputs(node)
        .last()
        .filter(|_| draft.graph.op(node) == Op::ValueBlock);
    last.copied().unwrap_or(node)
}

pub(crate) fn conditional(
    draft: &mut Draft,
    operands: &mut impl Operands,
    node: NodeId,
    expected: TypeId,
) -> NodeId {
    let parts = draft.operands(node);
    let condition = operands.condition(draft, parts[0]);
    let &[_, then, otherwise] = &parts[..] else {
        return lone_branch(draft, operands, node, condition, expected);
    };
    let mut branches = siblings(&draft.types, expected);
    let inputs = [
        condition,
        sibling(draft, operands, &mut branches, then),
        sibling(draft, operands, &mut branches, otherwise),
    ];
    let ty = agree(draft, branches);
    draft.define(node, Op::If, ty, &inputs)
}

fn lone_branch(
    draft: &mut Draft,
    operands: &mut impl Operands,
    node: NodeId,
    condition: NodeId,
    expected: TypeId,
) -> NodeId {
    let mut then = operands.expression(draft, draft.operand(node, 1), expected);
    if draft.any_faulty(&[then]) {
        return draft.faulty(node);
    } else if expected == TypeId::VOID {
        then = convert::dropped(draft, then);
    } else if draft.ty(then) != TypeId::VOID {
        let error = draft.error(node, "an `if` that gives a value needs an `else`");
        return draft.fail(
            node,
            error.hint("add `else { .. }` with the value for the other case"),
        );
    }
    draft.define(node, Op::If, TypeId::VOID, &[condition, then])
}

/// The parts of the `Option` or `Result` under `?` or `else`.
pub(crate) fn outcome_of(
    draft: &mut Draft,
    subject: NodeId,
    operator: &str,
) -> Option<(TypeId, Option<TypeId>)> {
    let outcome = draft.types.outcome(draft.ty(subject));
    if outcome.is_none() && !draft.any_faulty(&[subject]) {
        let message = format!(
            "`{operator}` takes an `Option` or a `Result`, not {}",
            draft.quoted(draft.ty(subject))
        );
        draft.report(
            subject,
            draft
                .error(subject, message)
                .hint(format!("this cannot fail: remove the `{operator}`")),
        );
    }
    outcome
}

pub(crate) fn or_else(
    draft: &mut Draft,
    operands: &mut impl Operands,
    node: NodeId,
    expected: TypeId,
) -> NodeId {
    let awaited = draft.types.any_outcome(expected);
    let subject = operands.expression(draft, draft.operand(node, 0), awaited);
    let Some((payload, error)) = outcome_of(draft, subject, "else") else {
        operands.expression(draft, draft.operand(node, 1), TypeId::NONE);
        return draft.faulty(node);
    };
    let guide = draft.types.filled(payload, expected);
    let fallback = operands.expression(draft, draft.operand(node, 1), guide);
    let Some(payload) = draft.types.merge(payload, draft.ty(fallback)) else {
        let blamed = result_of(draft, fallback);
        draft.report(
            blamed,
            convert::mismatch(draft, blamed, payload)
                .note("a fallback has the type of the payload"),
        );
        return draft.faulty(node);
    };
    let payload = draft.types.merge(payload, guide).unwrap_or(payload);
    let payload = draft.types.without_holes(payload);
    let whole = draft.types.outcome_type(payload, error);
    let inputs = [
        convert::settled_towards(draft, subject, whole),
        convert::settled_towards(draft, fallback, payload),
    ];
    draft.define(node, Op::OrElse, payload, &inputs)
}
