//! Explicit conversions: between numbers, and to and from the fixed-capacity types.

use crate::draft::Draft;
use crate::emit;
use crate::types::former::Former;
use crate::types::number::Class;
use resid_graph::{Builtin, NodeId, Op, TypeId};

/// Makes `node` the explicit conversion of a checked value.
pub(crate) fn explicitly(draft: &mut Draft, node: NodeId, value: NodeId, target: TypeId) -> NodeId {
    let source = draft.ty(value);
    if source == TypeId::NONE || target == TypeId::NONE {
        return draft.faulty(node);
    } else if source == target {
        return draft.define(node, Op::Pass, target, &[value]);
    }
    let classes = draft.types.class(source).zip(draft.types.class(target));
    if classes.is_some_and(|classes| classes != (Class::Float, Class::Dec)) {
        return draft.define(node, Op::Convert, target, &[value]);
    }
    if let Some(converted) = refitted(draft, node, value, target) {
        return draft.define(node, Op::Pass, target, &[converted]);
    }
    let error = draft.error(
        node,
        format!(
            "{} does not convert to {}",
            draft.quoted(source),
            draft.quoted(target)
        ),
    );
    let error = error.hint(match (source, target) {
        _ if classes.is_some() => "go through text, as in `d34(f\"{x}\")`",
        (TypeId::BOOL, _) => "choose with `flag ? 1 : 0`",
        (_, TypeId::BOOL) => "compare it, as in `value != 0`",
        (_, TypeId::STR) => "make text with an f-string: `f\"{value}\"`",
        (TypeId::STR, _) => "read a number with `str_parse_int` or `str_parse_float`",
        _ => "casts go between numbers, and to and from fixed-capacity types",
    });
    draft.fail(node, error)
}

/// The contents of text, bytes or a list, cut or padded for the target type.
fn refitted(draft: &mut Draft, at: NodeId, value: NodeId, target: TypeId) -> Option<NodeId> {
    let source = draft.ty(value);
    let (from, to) = (draft.types.capacity(source), draft.types.capacity(target));
    let (unpads, fit) = match (draft.types.former(source)?, draft.types.former(target)?) {
        (Former::List, Former::List) => {
            return (to.is_none()
                && draft.types.arguments(source)[0] == draft.types.arguments(target)[0])
                .then_some(value);
        }
        (Former::Str, Former::Str) => (false, Builtin::StrFit),
        (Former::Bytes, Former::Bytes) => (to.is_none(), Builtin::BytesResize),
        (Former::Bytes, Former::Str) => (from.is_some(), Builtin::StrFit),
        _ => return None,
    };
    let mut text = emit::viewed_as(draft, value, TypeId::STR);
    if unpads {
        text = emit::builtin(draft, at, Builtin::BytesUnpad, TypeId::STR, &[text]);
    }
    if let Some(capacity) = to {
        let capacity = emit::capacity_value(draft, at, capacity);
        text = emit::builtin(draft, at, fit, TypeId::STR, &[text, capacity]);
    }
    Some(text)
}
