//! The methods of text, lists, maps and sets that no verb or user function can hide.

use super::builder;
use crate::draft::Draft;
use crate::emit::{self, Temporaries};
use crate::rules::index;
use crate::rules::operands::Operands;
use crate::rules::site::{self, Site};
use crate::types::former::Former;
use crate::values::convert;
use resid_graph::{Builtin, NodeId, Op, TypeId};

/// Checks a call of a method that the receiver's type has built in, if it has one of this name.
pub(crate) fn call(
    draft: &mut Draft,
    operands: &mut impl Operands,
    site: &Site,
    receiver: NodeId,
) -> Option<NodeId> {
    let (node, ty) = (site.node, draft.ty(receiver));
    let former = draft.types.former(ty)?;
    match draft.name(node).as_str() {
        _ if draft.types.is_builder(ty) => builder::method(draft, operands, site, receiver, former),
        "concat" if former == Former::List => {
            Some(concat(draft, operands, site, receiver).unwrap_or(node))
        }
        "capacity" if draft.types.capacity(ty).is_some() => {
            Some(capacity_method(draft, operands, site, receiver))
        }
        _ => plain_method(draft, operands, site, receiver),
    }
}

/// A method that is one builtin. What the receiver's type leaves open, as in `[].grow(n, false)`,
/// comes from the expected type and then from the arguments.
fn plain_method(
    draft: &mut Draft,
    operands: &mut impl Operands,
    site: &Site,
    receiver: NodeId,
) -> Option<NodeId> {
    let node = site.node;
    let ty = draft.types.filled(draft.ty(receiver), site.expected);
    let (builtin, params, _) = method_types(draft, node, ty)?;
    let arguments = match builtin {
        Builtin::ListWith => site::written_arguments(draft, operands, site).map(|[at, value]| {
            vec![
                operands.integer(draft, at),
                operands.converted(draft, value, params[1]),
            ]
        }),
        _ => site::builtin_arguments(draft, operands, site, &params),
    };
    let Some(arguments) = arguments else {
        convert::close(draft, receiver);
        return Some(node);
    };
    let implied = receiver_implied_by(draft, builtin, ty, &arguments);
    let ty = draft.types.filled(ty, implied);
    convert::settled_towards(draft, receiver, ty);

    let (_, params, result) = method_types(draft, node, draft.ty(receiver))?;
    let mut inputs = vec![match builtin {
        Builtin::StrLen | Builtin::ByteLen => emit::viewed_as(draft, receiver, TypeId::STR),
        _ => receiver,
    }];
    if let (Builtin::ListWith, &[index, value]) = (builtin, &arguments[..]) {
        inputs.extend([index, convert::require(draft, value, params[1])]);
        return Some(index::define_indexing(draft, node, builtin, result, inputs));
    }
    for (argument, param) in arguments.into_iter().zip(params) {
        inputs.push(convert::require(draft, argument, param));
    }
    Some(emit::define_builtin(draft, node, builtin, result, &inputs))
}

/// The builtin, the further parameters and the result of the method that `call` names.
fn method_types(
    draft: &mut Draft,
    call: NodeId,
    ty: TypeId,
) -> Option<(Builtin, Vec<TypeId>, TypeId)> {
    let (args, int, bool) = (draft.types.arguments(ty), TypeId::INT, TypeId::BOOL);
    let is_fixed = draft.types.capacity(ty).is_some();
    Some(match (draft.types.former(ty)?, draft.name(call).as_str()) {
        (Former::Str, "len") => (Builtin::StrLen, vec![], int),
        (Former::Bytes, "len") => (Builtin::ByteLen, vec![], int),
        (Former::List, "len") => (Builtin::ListLen, vec![], int),
        (Former::List, "with") => (Builtin::ListWith, vec![int, args[0]], ty),
        (Former::List, "fill") => (Builtin::ListFill, vec![int, int, args[0]], ty),
        (Former::List, "grow") if !is_fixed => (Builtin::ListGrow, vec![int, args[0]], ty),
        (Former::Map | Former::Set, "len") => (Builtin::MapLen, vec![], int),
        (Former::Map | Former::Set, "contains") => (Builtin::MapContains, vec![args[0]], bool),
        (Former::Map | Former::Set, "insert") => (Builtin::MapInsert, args, ty),
        (Former::Map | Former::Set, "remove") => (Builtin::MapRemove, vec![args[0]], ty),
        (Former::Map, "get") => (Builtin::MapGet, vec![args[0]], draft.types.option(args[1])),
        (Former::Map, "keys") | (Former::Set, "to_list") => (
            Builtin::MapKeys,
            vec![],
            draft.types.form(Former::List, &args[..1]),
        ),
        (Former::Map, "values") => (
            Builtin::MapValues,
            vec![],
            draft.types.form(Former::List, &args[1..]),
        ),
        (Former::Set, "union") => (Builtin::SetUnion, vec![ty], ty),
        (Former::Set, "intersection") => (Builtin::SetIntersection, vec![ty], ty),
        (Former::Set, "difference") => (Builtin::SetDifference, vec![ty], ty),
        _ => return None,
    })
}

/// What a method's arguments say about the type of its receiver.
fn receiver_implied_by(
    draft: &mut Draft,
    builtin: Builtin,
    ty: TypeId,
    arguments: &[NodeId],
) -> TypeId {
    let mut given: Vec<_> = arguments.iter().map(|&value| draft.ty(value)).collect();
    given.retain(|&given| given != TypeId::VOID && !draft.types.is_builder(given));
    if given.len() < arguments.len() {
        return ty;
    }
    match (builtin, draft.types.former(ty), &given[..]) {
        (Builtin::SetUnion | Builtin::SetIntersection | Builtin::SetDifference, _, &[set]) => set,
        (_, Some(former @ (Former::List | Former::Set)), &[.., element]) => {
            draft.types.form(former, &[element])
        }
        (_, Some(Former::Map), &[key]) => draft.types.form(Former::Map, &[key, draft.types.hole]),
        (_, Some(Former::Map), &[key, value]) => draft.types.form(Former::Map, &[key, value]),
        _ => ty,
    }
}

fn capacity_method(
    draft: &mut Draft,
    operands: &mut impl Operands,
    site: &Site,
    receiver: NodeId,
) -> NodeId {
    let (Some([]), Some(capacity)) = (
        site::written_arguments(draft, operands, site),
        draft.types.capacity(draft.ty(receiver)),
    ) else {
        return site.node;
    };
    let steps = Temporaries(vec![emit::discarded(draft, receiver)]);
    let capacity = emit::capacity_value(draft, site.node, capacity);
    emit::define_after(draft, site.node, steps, capacity)
}

fn concat(
    draft: &mut Draft,
    operands: &mut impl Operands,
    site: &Site,
    receiver: NodeId,
) -> Option<NodeId> {
    let [written] = site::written_arguments(draft, operands, site)?;
    let element = draft.types.arguments(draft.ty(receiver))[0];
    let plain = draft.types.form(Former::List, &[element]);
    let plain = draft.types.filled(plain, site.expected);
    let more = operands.converted(draft, written, plain);
    let list = convert::settled_towards(draft, receiver, draft.ty(more));
    let list = emit::plain_list(draft, list);
    let more = convert::settled_towards(draft, more, draft.ty(list));
    let (builtin, more) = match (draft.graph.op(more), draft.graph.inputs(more)) {
        // `xs.concat([x])` is how programs append, so it must not build a list each time.
        (Op::List, &[only]) => {
            draft.define(more, Op::None, draft.ty(more), &[]);
            (Builtin::ListPush, only)
        }
        _ => (Builtin::ListConcat, more),
    };
    Some(emit::define_builtin(
        draft,
        site.node,
        builtin,
        draft.ty(list),
        &[list, more],
    ))
}
