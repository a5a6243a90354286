//! Literals of lists, sets and maps.

use super::choice;
use super::operands::Operands;
use crate::draft::Draft;
use crate::emit;
use crate::types::former::Former;
use crate::values::{convert, zero};
use resid_graph::{NodeId, Op, TypeId};

/// Checks the elements, keys or values of a literal, and gives them with their type.
fn check_elements(
    draft: &mut Draft,
    operands: &mut impl Operands,
    written: &[NodeId],
    expected: TypeId,
) -> (Vec<NodeId>, TypeId) {
    let mut siblings = choice::siblings(&draft.types, expected);
    let elements: Vec<_> = written
        .iter()
        .map(|&element| choice::sibling(draft, operands, &mut siblings, element))
        .collect();
    let ty = choice::agree(draft, siblings);
    let Some(&first) = elements.first() else {
        return (elements, expected);
    };
    let error = if ty == TypeId::VOID {
        draft.error(first, "this gives no value to keep")
    } else if draft.types.merge(ty, expected).is_none() {
        convert::mismatch(draft, first, expected).note("the elements of a literal are not widened")
    } else {
        return (elements, ty);
    };
    draft.report(first, error);
    (elements, TypeId::NONE)
}

pub(crate) fn list(
    draft: &mut Draft,
    operands: &mut impl Operands,
    node: NodeId,
    expected: TypeId,
) -> NodeId {
    let wanted = draft.types.expected_arguments(expected, Former::List, 1);
    let (elements, element) = check_elements(draft, operands, &draft.operands(node), wanted[0]);
    match wanted.get(1) {
        Some(&capacity) if element != TypeId::NONE => {
            fixed_list(draft, node, &elements, element, capacity)
        }
        _ => {
            let ty = draft.types.form(Former::List, &[element]);
            draft.define(node, Op::List, ty, &elements)
        }
    }
}

/// A literal of `List(T, N)`, completed with zero values.
fn fixed_list(
    draft: &mut Draft,
    node: NodeId,
    elements: &[NodeId],
    element: TypeId,
    mut capacity: TypeId,
) -> NodeId {
    if capacity == draft.types.hole {
        capacity = draft
            .types
            .intern(resid_graph::Type::Count(elements.len() as u32));
    }
    let element = draft.types.without_holes(element);
    elements
        .iter()
        .for_each(|&value| convert::settle(draft, value, element));
    let (plain, fixed) = (
        draft.types.form(Former::List, &[element]),
        draft.types.form(Former::List, &[element, capacity]),
    );
    let missing = draft
        .types
        .count(capacity)
        .map_or(0, |capacity| i64::from(capacity) - elements.len() as i64);
    if missing < 0 {
        let error = draft.error(
            node,
            format!("this literal does not fit in {}", draft.quoted(fixed)),
        );
        return draft.fail(
            node,
            error.label(format!("it has {} elements", elements.len())),
        );
    }
    if missing > 0 && !zero::has_zero_value(draft, element) {
        let message = format!(
            "{} has no zero value to complete this list with",
            draft.quoted(element)
        );
        return draft.fail(
            node,
            draft
                .error(node, message)
                .hint("give every element, or use an `Option`"),
        );
    }
    let mut list = emit::helper(draft, node, Op::List, plain, elements);
    if missing > 0 {
        let count = emit::int(draft, node, missing);
        list = zero::padded(draft, node, list, count);
    }
    draft.define(node, Op::Pass, fixed, &[list])
}

pub(crate) fn set(
    draft: &mut Draft,
    operands: &mut impl Operands,
    node: NodeId,
    expected: TypeId,
) -> NodeId {
    let wanted = draft.types.expected_arguments(expected, Former::Set, 1);
    let (elements, element) = check_elements(draft, operands, &draft.operands(node), wanted[0]);
    let ty = draft.types.form(Former::Set, &[element]);
    draft.define(node, Op::Set, ty, &elements)
}

pub(crate) fn map(
    draft: &mut Draft,
    operands: &mut impl Operands,
    node: NodeId,
    expected: TypeId,
) -> NodeId {
    let wanted = draft.types.expected_arguments(expected, Former::Map, 2);
    let [(keys, key), (values, value)] = [0, 1].map(|side| {
        let entries = draft.graph.operands(node).iter();
        let written: Vec<_> = entries.map(|&entry| draft.operand(entry, side)).collect();
        check_elements(draft, operands, &written, wanted[side])
    });
    let inputs: Vec<_> = keys
        .into_iter()
        .zip(values)
        .flat_map(|(key, value)| [key, value])
        .collect();
    let ty = draft.types.form(Former::Map, &[key, value]);
    draft.define(node, Op::Map, ty, &inputs)
}

pub(crate) fn empty_braces(draft: &mut Draft, node: NodeId, expected: TypeId) -> NodeId {
    let error = match draft.types.former(expected) {
        Some(Former::Map) => return draft.define(node, Op::Map, expected, &[]),
        Some(Former::Set) => return draft.define(node, Op::Set, expected, &[]),
        _ if expected == TypeId::NONE => return draft.faulty(node),
        _ if expected == draft.types.hole => draft
            .error(node, "the type of this `{}` is not known")
            .hint("bind it first, as in `Map(Str, Int) empty = {};`"),
        _ => draft.error(
            node,
            format!(
                "expected {}, found an empty map or set",
                draft.quoted(expected)
            ),
        ),
    };
    draft.fail(node, error)
}
