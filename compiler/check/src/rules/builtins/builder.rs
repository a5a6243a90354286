//! Builders. Each is stored like what it builds, so `finish` only changes the type.
//!
//! A fixed-capacity builder keeps all that is pushed, and is measured when it is finished.

use crate::draft::Draft;
use crate::emit::{self, Temporaries};
use crate::instances::dispatch::Dispatch;
use crate::instances::printing;
use crate::rules::operands::Operands;
use crate::rules::site::{self, Site};
use crate::types::former::Former;
use crate::values::zero;
use resid_graph::{BinaryOp, Builtin, FAILURE_VARIANT, NodeId, Op, SUCCESS_VARIANT, TypeId, Value};

pub(crate) fn new(draft: &mut Draft, site: &Site, former: Former) -> NodeId {
    let (node, expected) = (site.node, site.expected);
    let is_expected =
        draft.types.former(expected) == Some(former) && !draft.types.has_hole(expected);
    let ty = match former {
        _ if is_expected => expected,
        Former::ListBuf if expected == TypeId::NONE => return draft.faulty(node),
        Former::ListBuf => {
            let error = draft.error(node, "the element type of this `ListBuf()` is not known");
            return draft.fail(
                node,
                error.hint("bind it first, as in `ListBuf(Int) items = ListBuf();`"),
            );
        }
        _ => draft.types.form(former, &[]),
    };
    emit::define_constant(
        draft,
        node,
        ty,
        if former == Former::ListBuf {
            Value::list([])
        } else {
            Value::text("")
        },
    )
}

/// Checks a call of a builder's method, if it has one of this name.
pub(crate) fn method(
    draft: &mut Draft,
    operands: &mut impl Operands,
    site: &Site,
    builder: NodeId,
    former: Former,
) -> Option<NodeId> {
    let (node, ty) = (site.node, draft.ty(builder));
    let (builtin, piece) = match (former, draft.name(node).as_str()) {
        (Former::StrBuf, "push") => (Builtin::Append, TypeId::STR),
        (Former::StrBuf, "push_char") => (Builtin::AppendChar, TypeId::INT),
        (Former::BytesBuf, "push") => (Builtin::AppendByte, TypeId::INT),
        (Former::ListBuf, "push") => (Builtin::ListPush, draft.types.arguments(ty)[0]),
        (_, method @ ("finish" | "try_finish" | "discard")) => {
            return Some(
                match (site::written_arguments::<0>(draft, operands, site), method) {
                    (None, _) => node,
                    (_, "discard") => draft.define(node, Op::Discard, TypeId::VOID, &[builder]),
                    _ => finish(
                        draft,
                        &mut operands.dispatch(),
                        node,
                        builder,
                        former,
                        method == "try_finish",
                    ),
                },
            );
        }
        _ => return None,
    };
    let Some([written]) = site::written_arguments(draft, operands, site) else {
        return Some(node);
    };
    let piece = match former {
        Former::BytesBuf => {
            let number = operands.integer(draft, written);
            emit::builtin(draft, number, Builtin::Wrap, TypeId::INT, &[number])
        }
        Former::StrBuf => site::builtin_argument(draft, operands, written, piece),
        _ => operands.converted(draft, written, piece),
    };
    Some(emit::define_builtin(
        draft,
        node,
        builtin,
        ty,
        &[builder, piece],
    ))
}

fn finish(
    draft: &mut Draft,
    dispatch: &mut Dispatch,
    node: NodeId,
    builder: NodeId,
    former: Former,
    gives_result: bool,
) -> NodeId {
    let args = draft.types.arguments(draft.ty(builder));
    let (built, plain, measure) = match former {
        Former::ListBuf => (
            draft.types.form(Former::List, &args),
            draft.types.form(Former::List, &args[..1]),
            Builtin::ListLen,
        ),
        Former::BytesBuf => (
            draft.types.form(Former::Bytes, &args),
            TypeId::STR,
            Builtin::ByteLen,
        ),
        _ => (
            draft.types.form(Former::Str, &args),
            TypeId::STR,
            Builtin::ByteLen,
        ),
    };
    let Some(capacity) = draft.types.capacity(built) else {
        if gives_result {
            let error = draft.error(node, "only a builder with a capacity has `try_finish`");
            return draft.fail(node, error.hint("call `finish()`, which cannot fail here"));
        }
        return draft.define(node, Op::Pass, built, &[builder]);
    };
    let mut steps = Temporaries::default();
    let contents = emit::viewed_as(draft, builder, plain);
    let contents = emit::hold(draft, &mut steps, contents);
    let length = emit::read(draft, node, contents);
    let length = emit::builtin(draft, node, measure, TypeId::INT, &[length]);
    let length = emit::hold(draft, &mut steps, length);
    let (asked, limit) = (
        emit::read(draft, node, length),
        emit::capacity_value(draft, node, capacity),
    );
    let overflows = emit::comparison(draft, node, BinaryOp::Greater, asked, limit);
    let value = filled_up(draft, node, former, [contents, length], capacity);
    let value = emit::viewed_as(draft, value, built);
    let asked = emit::read(draft, node, length);
    if gives_result {
        let ty = draft.types.result(built, TypeId::INT);
        let failure = emit::helper(draft, node, Op::Variant(FAILURE_VARIANT), ty, &[asked]);
        let success = emit::helper(draft, node, Op::Variant(SUCCESS_VARIANT), ty, &[value]);
        let result = emit::helper(draft, node, Op::If, ty, &[overflows, failure, success]);
        return emit::define_after(draft, node, steps, result);
    }
    let start = format!(
        "{} overflowed: it was given ",
        draft.types.text(draft.ty(builder))
    );
    let pieces = [
        emit::text(draft, node, &start),
        printing::formatted(draft, dispatch, node, asked),
    ];
    let message = emit::helper(draft, node, Op::Join, TypeId::STR, &pieces);
    steps
        .0
        .push(emit::abort_if(draft, node, overflows, message));
    emit::define_after(draft, node, steps, value)
}

/// The contents of a builder that has not overflowed, padded to its capacity.
fn filled_up(
    draft: &mut Draft,
    at: NodeId,
    former: Former,
    [contents, length]: [NodeId; 2],
    capacity: TypeId,
) -> NodeId {
    let contents = emit::read(draft, at, contents);
    if former == Former::StrBuf {
        return contents;
    }
    let capacity = emit::capacity_value(draft, at, capacity);
    if former == Former::BytesBuf {
        return emit::builtin(
            draft,
            at,
            Builtin::BytesResize,
            TypeId::STR,
            &[contents, capacity],
        );
    }
    let length = emit::read(draft, at, length);
    let missing = emit::helper(
        draft,
        at,
        Op::Binary(BinaryOp::Subtract),
        TypeId::INT,
        &[capacity, length],
    );
    let element = draft.types.arguments(draft.ty(contents))[0];
    if zero::has_zero_value(draft, element) {
        return zero::padded(draft, at, contents, missing);
    }
    let zero = emit::int(draft, at, 0);
    let is_short = emit::comparison(draft, at, BinaryOp::NotEqual, missing, zero);
    let message = emit::text(
        draft,
        at,
        "the builder is not full, and its elements have no zero value",
    );
    let inputs = [emit::abort_if(draft, at, is_short, message), contents];
    emit::helper(draft, at, Op::ValueBlock, draft.ty(contents), &inputs)
}
