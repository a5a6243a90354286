//! Indexing and slicing.

use super::operands::Operands;
use crate::draft::Draft;
use crate::emit::{self, Temporaries};
use crate::types::former::Former;
use crate::types::number::Class;
use crate::values::convert::{self, TAKE_PAYLOAD};
use crate::values::literal;
use resid_graph::{BinaryOp, Builtin, Kind, NodeId, Op, TypeId, Value};
use resid_runtime::abort::BAD_INDEX_WORDS;

/// Makes a node a builtin whose inputs begin with a collection and an index of any integer type.
pub(crate) fn define_indexing(
    draft: &mut Draft,
    node: NodeId,
    builtin: Builtin,
    result: TypeId,
    mut inputs: Vec<NodeId>,
) -> NodeId {
    if !can_exceed_int(draft, inputs[1]) {
        inputs[1] = convert::cast_number(draft, inputs[1], TypeId::INT);
        return emit::define_builtin(draft, node, builtin, result, &inputs);
    }
    // The builtin takes an `Int`, so an index beyond that is reported before it runs.
    let mut steps = Temporaries::default();
    let held: Vec<_> = inputs
        .iter()
        .map(|&input| emit::hold(draft, &mut steps, input))
        .collect();
    steps
        .0
        .push(abort_beyond_int(draft, node, builtin, held[0], held[1]));
    let mut inputs: Vec<_> = held
        .iter()
        .map(|&input| emit::read(draft, node, input))
        .collect();
    inputs[1] = convert::cast_number(draft, inputs[1], TypeId::INT);
    let indexed = emit::builtin(draft, node, builtin, result, &inputs);
    emit::define_after(draft, node, steps, indexed)
}

fn can_exceed_int(draft: &Draft, number: NodeId) -> bool {
    let ty = draft.ty(number);
    draft.types.is_integer(ty) && !draft.types.widens(ty, TypeId::INT)
}

/// A statement that aborts as a bad index if the variable `index` does not fit an `Int`.
fn abort_beyond_int(
    draft: &mut Draft,
    at: NodeId,
    indexing: Builtin,
    collection: NodeId,
    index: NodeId,
) -> NodeId {
    let [tested, limited, shown] = [(); 3].map(|()| emit::read(draft, at, index));
    let limited = within_int(draft, at, limited);
    let is_beyond = emit::comparison(draft, at, BinaryOp::NotEqual, tested, limited);

    let measure = match indexing {
        Builtin::CharAtChecked => Builtin::StrLen,
        Builtin::ByteAt => Builtin::ByteLen,
        _ => Builtin::ListLen,
    };
    let collection = emit::read(draft, at, collection);
    let length = emit::builtin(draft, at, measure, TypeId::INT, &[collection]);
    let mut pieces = Vec::new();
    for (words, number) in BAD_INDEX_WORDS.into_iter().zip([shown, length]) {
        pieces.push(emit::text(draft, at, words));
        pieces.push(emit::helper(draft, at, Op::Format, TypeId::STR, &[number]));
    }
    let message = emit::helper(draft, at, Op::Join, TypeId::STR, &pieces);
    emit::abort_if(draft, at, is_beyond, message)
}

/// The nearest number of the same type that fits an `Int`.
fn within_int(draft: &mut Draft, at: NodeId, number: NodeId) -> NodeId {
    let ty = draft.ty(number);
    let high = literal::int_at_type(draft, at, i64::MAX, ty);
    if draft.types.class(ty) == Some(Class::Unsigned) {
        return emit::builtin(draft, at, Builtin::Min, ty, &[number, high]);
    }
    let low = literal::int_at_type(draft, at, i64::MIN, ty);
    emit::builtin(draft, at, Builtin::Clamp, ty, &[number, low, high])
}

pub(crate) fn element(draft: &mut Draft, operands: &mut impl Operands, node: NodeId) -> NodeId {
    let collection = operands.closed(draft, draft.operand(node, 0));
    let (ty, written) = (draft.ty(collection), draft.operand(node, 1));
    let (args, is_fixed) = (
        draft.types.arguments(ty),
        draft.types.capacity(ty).is_some(),
    );
    let (builtin, result, collection) = match draft.types.former(ty) {
        Some(Former::Map) => {
            let (key, result) = (
                operands.converted(draft, written, args[0]),
                draft.types.option(args[1]),
            );
            return emit::define_builtin(draft, node, Builtin::MapGet, result, &[collection, key]);
        }
        Some(Former::List) => (Builtin::ListIndex, args[0], collection),
        Some(Former::Str) if is_fixed => (
            Builtin::CharAtChecked,
            TypeId::INT,
            emit::viewed_as(draft, collection, TypeId::STR),
        ),
        Some(Former::Bytes) if is_fixed => (
            Builtin::ByteAt,
            TypeId::INT,
            emit::viewed_as(draft, collection, TypeId::STR),
        ),
        _ => {
            operands.check_unused_arguments(draft, &[written]);
            return refuse_brackets(draft, node, ty, "indexed", "str_char_at(text, i)");
        }
    };
    let index = operands.integer(draft, written);
    define_indexing(draft, node, builtin, result, vec![collection, index])
}

pub(crate) fn slice(draft: &mut Draft, operands: &mut impl Operands, node: NodeId) -> NodeId {
    let list = operands.closed(draft, draft.operand(node, 0));
    let from = slice_bound(draft, operands, draft.operand(node, 1), 0);
    let mut to = slice_bound(draft, operands, draft.operand(node, 2), i64::MAX);
    if draft.types.former(draft.ty(list)) != Some(Former::List) {
        return refuse_brackets(
            draft,
            node,
            draft.ty(list),
            "sliced",
            "str_slice(text, from, to)",
        );
    }
    if draft.graph.name_text(node) == "..=" {
        let one = emit::int(draft, node, 1);
        to = emit::builtin(draft, node, Builtin::SaturatingAdd, TypeId::INT, &[to, one]);
    }
    let list = emit::plain_list(draft, list);
    emit::define_builtin(
        draft,
        node,
        Builtin::ListSlice,
        draft.ty(list),
        &[list, from, to],
    )
}

fn slice_bound(
    draft: &mut Draft,
    operands: &mut impl Operands,
    node: NodeId,
    missing: i64,
) -> NodeId {
    if draft.graph.kind(node) == Kind::Omitted {
        return emit::define_constant(draft, node, TypeId::INT, Value::Int(missing));
    }
    // Bounds are clamped, so one beyond `Int` is no failed conversion.
    let mut bound = operands.integer(draft, node);
    if can_exceed_int(draft, bound) {
        bound = within_int(draft, node, bound);
    }
    convert::cast_number(draft, bound, TypeId::INT)
}

fn refuse_brackets(
    draft: &mut Draft,
    node: NodeId,
    ty: TypeId,
    done: &str,
    for_text: &str,
) -> NodeId {
    if ty == TypeId::NONE {
        return draft.faulty(node);
    }
    let error = draft.error(node, format!("{} cannot be {done}", draft.quoted(ty)));
    let error = match draft.types.former(ty) {
        Some(Former::Str) => error.hint(format!("use `{for_text}`")),
        Some(Former::Set) => error.hint("use `contains`, or `to_list()` first"),
        _ if draft.types.outcome(ty).is_some() => error.hint(TAKE_PAYLOAD),
        _ => error,
    };
    draft.fail(node, error)
}
