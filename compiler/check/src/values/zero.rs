//! Zero values, which complete a fixed-capacity list that was given too few elements.
//!
//! They are spelled out as operations, so that reduction's budgets decide whether a large one is
//! built while compiling.

use crate::draft::Draft;
use crate::emit;
use resid_graph::{Builtin, FAILURE_VARIANT, NodeId, Op, Type, TypeId, Value};
use resid_runtime::number::Precision;
use std::sync::Arc;

/// Records can nest so that their zero value doubles at each level.
const MAX_PARTS: usize = 10_000;

/// Whether a type has a zero value. For a type parameter, each copy decides.
pub(crate) fn has_zero_value(draft: &mut Draft, ty: TypeId) -> bool {
    let mut pending = vec![ty];
    for _ in 0..MAX_PARTS {
        let Some(ty) = pending.pop() else { return true };
        match draft.types[ty].clone() {
            Type::List(element, Some(_)) => pending.push(element),
            Type::Named { .. } if matches!(draft.types.outcome(ty), Some((_, None))) => {}
            Type::Named { .. } if draft.shapes.fields(&mut draft.types, ty).is_some() => {
                pending.extend(draft.shapes.member_types(&mut draft.types, ty))
            }
            Type::Named { .. } | Type::Closure { .. } | Type::File => return false,
            _ => {}
        }
    }
    false
}

/// A list with so many zero values appended. Its elements must have one.
pub(crate) fn padded(draft: &mut Draft, at: NodeId, list: NodeId, count: NodeId) -> NodeId {
    let element = draft.types.arguments(draft.ty(list))[0];
    let zero = zero_value(draft, at, element);
    emit::builtin(
        draft,
        at,
        Builtin::ListGrow,
        draft.ty(list),
        &[list, count, zero],
    )
}

fn zero_value(draft: &mut Draft, at: NodeId, ty: TypeId) -> NodeId {
    let value = match draft.types[ty].clone() {
        Type::Bool => Value::Bool(false),
        Type::Int(integer) => Value::integer(0.into(), integer).expect("every integer type has 0"),
        Type::Float(bits) => Value::from_float_bits(0, Precision::of(bits)),
        Type::Dec(_) => Value::Dec(Arc::default()),
        Type::Str(_) | Type::Bytes(None) => Value::text(""),
        Type::List(_, None) => Value::list([]),
        Type::Map(..) | Type::Set(_) => Value::Map(Arc::default()),
        Type::Bytes(Some(capacity)) => {
            let inputs = [
                emit::text(draft, at, ""),
                emit::int(draft, at, capacity.into()),
            ];
            let bytes = emit::builtin(draft, at, Builtin::BytesResize, TypeId::STR, &inputs);
            return emit::viewed_as(draft, bytes, ty);
        }
        Type::List(element, Some(capacity)) => {
            let plain = draft.types.intern(Type::List(element, None));
            let (empty, count) = (
                zero_value(draft, at, plain),
                emit::int(draft, at, capacity.into()),
            );
            let list = padded(draft, at, empty, count);
            return emit::viewed_as(draft, list, ty);
        }
        Type::Named { .. } if draft.types.outcome(ty).is_some() => {
            Value::Variant(FAILURE_VARIANT, Arc::default())
        }
        Type::Named { .. } => return zero_record(draft, at, ty),
        _ => Value::Void,
    };
    emit::constant(draft, at, ty, value)
}

fn zero_record(draft: &mut Draft, at: NodeId, ty: TypeId) -> NodeId {
    let mut inits = Vec::new();
    for (index, field) in (0..).zip(
        draft
            .shapes
            .fields(&mut draft.types, ty)
            .unwrap_or_default(),
    ) {
        let zero = zero_value(draft, at, field.ty);
        let init = emit::helper(draft, at, Op::FieldInit(index), field.ty, &[zero]);
        let name = draft.graph.intern(&field.name);
        draft.graph.set_name(init, Some(name));
        inits.push(init);
    }
    emit::helper(draft, at, Op::Record, ty, &inits)
}
