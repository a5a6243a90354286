//! Makes a checked expression fit a type: by filling its holes, or by widening a number.

use crate::draft::Draft;
use crate::types::former::Former;
use crate::types::number::Class;
use crate::{builders, emit};
use resid_graph::{Diagnostic, Kind, NodeId, Op, Shape, TypeId};

/// The hint for an `Option` or a `Result` that stands where its payload should.
pub(crate) const TAKE_PAYLOAD: &str = "take the payload first, with `?`, `else { .. }` or `match`";

/// The value at a type, implicitly converted if need be.
pub(crate) fn implicitly(draft: &mut Draft, value: NodeId, target: TypeId) -> NodeId {
    if draft.types.widens(draft.ty(value), target) {
        return cast_number(draft, value, target);
    }
    require(draft, value, target)
}

/// The value, which must have exactly this type.
pub(crate) fn require(draft: &mut Draft, value: NodeId, target: TypeId) -> NodeId {
    match draft.types.merge(draft.ty(value), target) {
        Some(TypeId::NONE) => {}
        Some(merged) => settle(draft, value, merged),
        None => draft.report(value, mismatch(draft, value, target)),
    }
    value
}

/// A number at another number type, without asking whether that is implicit.
pub(crate) fn cast_number(draft: &mut Draft, value: NodeId, target: TypeId) -> NodeId {
    if draft.ty(value) == target {
        return value;
    }
    emit::helper(draft, value, Op::Convert, target, &[value])
}

/// Completes the type of a value whose user has no say in it.
pub(crate) fn close(draft: &mut Draft, value: NodeId) -> NodeId {
    let ty = draft.types.without_holes(draft.ty(value));
    settle(draft, value, ty);
    value
}

/// Completes the type of a value, taking what fits from a hint.
pub(crate) fn settled_towards(draft: &mut Draft, value: NodeId, hint: TypeId) -> NodeId {
    let ty = draft.types.filled(draft.ty(value), hint);
    settle(draft, value, ty);
    close(draft, value)
}

/// Gives a value whose type has holes a fuller type, and its parts theirs.
pub(crate) fn settle(draft: &mut Draft, node: NodeId, ty: TypeId) {
    if draft.ty(node) == ty || !draft.types.has_hole(draft.ty(node)) {
        return;
    }
    draft.graph.set_ty(node, ty);
    let inputs = draft.graph.inputs(node).to_vec();
    let parts: Vec<(NodeId, TypeId)> = match (
        draft.graph.op(node),
        draft.shapes.of(&mut draft.types, ty).as_deref(),
    ) {
        (Op::Variant(index), Some(Shape::Sum(variants))) => inputs
            .into_iter()
            .zip(variants[index as usize].payloads.clone())
            .collect(),
        (Op::Record, Some(Shape::Record(fields))) => {
            let typed = inputs
                .into_iter()
                .filter_map(|init| match draft.graph.op(init) {
                    Op::FieldInit(index) => Some((init, fields[index as usize].ty)),
                    _ => None,
                });
            typed.collect()
        }
        (Op::List | Op::Set | Op::Map, _) => inputs
            .into_iter()
            .zip(draft.types.arguments(ty).into_iter().cycle())
            .collect(),
        (Op::MakeClosure, _) => Vec::from_iter(
            draft
                .graph
                .def(node)
                .zip(draft.types.arguments(ty).first().copied()),
        ),
        (Op::If | Op::Match, _) => inputs
            .into_iter()
            .skip(1)
            .map(|branch| (branch, ty))
            .collect(),
        // What is left gives the value of its last input.
        _ => Vec::from_iter(inputs.last().map(|&last| (last, ty))),
    };
    for (part, ty) in parts {
        settle(draft, part, ty);
    }
}

/// The expression without its value.
pub(crate) fn dropped(draft: &mut Draft, value: NodeId) -> NodeId {
    if draft.ty(value) == TypeId::VOID {
        return value;
    }
    close(draft, value);
    builders::refuse_dropped(draft, value);
    emit::discarded(draft, value)
}

pub(crate) fn mismatch(draft: &Draft, value: NodeId, target: TypeId) -> Diagnostic {
    let found = draft.ty(value);
    let error = draft.error(
        value,
        format!(
            "expected {}, found {}",
            draft.quoted(target),
            draft.quoted(found)
        ),
    );
    let error = error.label(match found {
        TypeId::VOID => "this gives no value".to_owned(),
        _ => format!("this is {}", draft.quoted(found)),
    });
    Diagnostic {
        hint: conversion_hint(draft, value, target),
        ..error
    }
}

fn conversion_hint(draft: &Draft, value: NodeId, target: TypeId) -> Option<String> {
    let found = draft.ty(value);
    let cast = format!("`({})value`", draft.types.text(target));
    let is_literal = draft.graph.kind(value) == Kind::Lit;
    let holds = |outer, inner| {
        draft
            .types
            .outcome(outer)
            .is_some_and(|(payload, _)| payload == inner)
    };
    Some(
        match (draft.types.class(found), draft.types.class(target)) {
            (Some(Class::Signed), Some(Class::Float)) if is_literal => {
                "write a float with a point, as in `1.0`".to_owned()
            }
            (Some(class), Some(Class::Dec)) if is_literal && class != Class::Dec => {
                "write a decimal with `m`, as in `2m`".to_owned()
            }
            (Some(Class::Float), Some(Class::Dec)) => {
                "a float does not convert to a `Dec`".to_owned()
            }
            (Some(_), Some(_)) => format!("convert it with a cast: {cast}"),
            (Some(_), _) if target == TypeId::BOOL => "compare it, as in `value != 0`".to_owned(),
            _ if target == TypeId::VOID => "a `Void` function returns no value".to_owned(),
            _ if holds(found, target) => {
                "take the payload with `?`, `else { .. }` or `match`".to_owned()
            }
            _ if holds(target, found) => {
                let is_option = draft
                    .types
                    .outcome(target)
                    .is_some_and(|(_, error)| error.is_none());
                format!("wrap it in `{}(..)`", if is_option { "Some" } else { "Ok" })
            }
            _ if draft.types.is_builder(found) => {
                "call `finish()` to get what it has built".to_owned()
            }
            _ if draft.types.former(found) == draft.types.former(target)
                && draft.types.former(found) == Some(Former::Str) =>
            {
                format!("convert it with a cast: {cast}")
            }
            _ if target == TypeId::STR && found != TypeId::VOID => {
                "make text with an f-string: `f\"{value}\"`".to_owned()
            }
            _ => return None,
        },
    )
}
