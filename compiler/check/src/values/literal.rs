//! Literals, which take their type from what is expected of them.

use crate::draft::Draft;
use crate::types::former::Former;
use crate::types::number::{Class, Number};
use crate::{emit, written};
use num_bigint::BigInt;
use resid_graph::{Literal, NodeId, Op, Type, TypeId, Value};
use resid_runtime::number::{Dec, Precision, Width};
use std::sync::Arc;

pub(crate) fn check(draft: &mut Draft, node: NodeId, expected: TypeId) -> NodeId {
    match written::literal(draft, node).expect("the parser has read this literal") {
        Literal::Bool(value) => {
            emit::define_constant(draft, node, TypeId::BOOL, Value::Bool(value))
        }
        Literal::Int(number) => integer_constant(draft, node, number.into(), expected),
        Literal::Char(letter) => integer_constant(draft, node, u32::from(letter).into(), expected),
        Literal::Float(digits) => float_constant(draft, node, &digits, expected),
        Literal::Dec(digits) => {
            let width = Class::Dec.usual_width();
            let number =
                Dec::parse(digits.as_bytes(), width).expect("a literal's exponent is small");
            let ty = draft.types.number_type(Class::Dec, width);
            emit::define_constant(draft, node, ty, Value::Dec(Arc::new(number)))
        }
        Literal::Str(text) => text_constant(draft, node, text.into_bytes(), Former::Str, expected),
        Literal::Bytes(bytes) => text_constant(draft, node, bytes, Former::Bytes, expected),
        Literal::Location => location(draft, node),
    }
}

/// An integer of the expected type if that is an integer type, and else of the first that holds it.
pub(crate) fn integer_constant(
    draft: &mut Draft,
    node: NodeId,
    number: BigInt,
    expected: TypeId,
) -> NodeId {
    let magnitude = if number < BigInt::ZERO {
        !&number
    } else {
        number.clone()
    };
    let ty = match draft.types.is_integer(expected) {
        true => expected,
        false => draft.types.signed_type_of_at_least(magnitude.bits() + 1),
    };
    let Some(integer) = draft.types.integer(ty) else {
        return emit::define_constant(draft, node, ty, Value::Wide(Arc::new(number)));
    };
    if let Some(value) = Value::integer(number, integer) {
        return emit::define_constant(draft, node, ty, value);
    }
    let error = draft.error(
        node,
        format!("this number does not fit in {}", draft.quoted(ty)),
    );
    let width = Width::from(integer);
    let error = match integer.bits {
        ..=128 => error.label(format!("it holds {} to {}", width.min(), width.max())),
        _ => error,
    };
    draft.fail(
        node,
        error.hint("use a wider type, or keep the low bits with a function such as `wrapping_u8`"),
    )
}

/// A constant of an integer type that holds it.
pub(crate) fn int_at_type(draft: &mut Draft, at: NodeId, number: i64, ty: TypeId) -> NodeId {
    let node = emit::helper(draft, at, Op::Const, ty, &[]);
    integer_constant(draft, node, number.into(), ty)
}

fn float_constant(draft: &mut Draft, node: NodeId, digits: &str, expected: TypeId) -> NodeId {
    let (ty, bits) = match draft.types.number(expected) {
        Some(Number {
            class: Class::Float,
            width,
        }) => (expected, width.unwrap_or(64)),
        _ => (TypeId::FLOAT, 64),
    };
    let precision = Precision::of(bits);
    let value = match precision {
        Precision::Double => digits.parse().ok().map(Value::Float),
        _ => precision
            .parse(digits)
            .map(|bits| Value::from_float_bits(bits, precision)),
    };
    emit::define_constant(
        draft,
        node,
        ty,
        value.expect("the parser has read these digits"),
    )
}

fn text_constant(
    draft: &mut Draft,
    node: NodeId,
    mut bytes: Vec<u8>,
    former: Former,
    expected: TypeId,
) -> NodeId {
    let ty = if draft.types.former(expected) != Some(former) {
        draft.types.form(former, &[])
    } else if draft.types.has_hole(expected) {
        let capacity = draft.types.intern(Type::Count(bytes.len() as u32));
        draft.types.form(former, &[capacity])
    } else {
        expected
    };
    match draft
        .types
        .capacity(ty)
        .map(|capacity| draft.types.count(capacity))
    {
        Some(Some(capacity)) if bytes.len() > capacity as usize => {
            let error = draft.error(
                node,
                format!("this literal does not fit in {}", draft.quoted(ty)),
            );
            return draft.fail(node, error.label(format!("it has {} bytes", bytes.len())));
        }
        Some(Some(capacity)) if former == Former::Bytes => bytes.resize(capacity as usize, 0),
        None if bytes.contains(&0) && expected != TypeId::NONE => {
            let error = draft.error(node, "`Bytes` cannot hold a zero byte");
            return draft.fail(
                node,
                error.hint(format!("give it the type `Bytes({})`", bytes.len())),
            );
        }
        _ => {}
    }
    emit::define_constant(draft, node, ty, Value::bytes(bytes))
}

fn location(draft: &mut Draft, node: NodeId) -> NodeId {
    let position = draft.graph.position(node);
    let file = Value::text(&draft.graph.source(draft.graph.span(node).file).path);
    let fields = vec![
        file,
        Value::Int(position.line.into()),
        Value::Int(position.column.into()),
    ];
    let ty = draft.types.named("SourceLoc", None, &[]);
    emit::define_constant(draft, node, ty, Value::Record(Arc::new(fields)))
}
