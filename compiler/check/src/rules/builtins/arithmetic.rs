//! The builtins that work on numbers of many types.

use crate::draft::Draft;
use crate::emit::{self, Temporaries};
use crate::rules::operands::Operands;
use crate::rules::site::{self, Site};
use crate::types::number::Class;
use crate::values::{cast, convert, literal};
use crate::written;
use resid_graph::{BinaryOp, Builtin, Literal, NodeId, Op, TypeId};

#[derive(Clone, Copy)]
pub(crate) enum Arithmetic {
    /// `abs`, `min`, `max` or `clamp`, with its number of arguments.
    Uniform(Builtin, usize),
    /// Such as `u8`, `f32` or `d12`.
    Conversion(Class, u32),
    /// Such as `wrapping_u8`.
    Wrap(Class, u32),
    /// Such as `wrapping_add` or `checked_udiv`.
    Operation { op: Op, is_unsigned: bool },
}

impl Arithmetic {
    pub fn named(name: &str, arguments: usize) -> Option<Self> {
        match name {
            "abs" => return Some(Self::Uniform(Builtin::Abs, 1)),
            // With fewer arguments these are the verbs of `Bounded`.
            "min" if arguments > 1 => return Some(Self::Uniform(Builtin::Min, 2)),
            "max" if arguments > 1 => return Some(Self::Uniform(Builtin::Max, 2)),
            "clamp" => return Some(Self::Uniform(Builtin::Clamp, 3)),
            _ => {}
        }
        let Some((mode, rest)) = name.split_once('_') else {
            return target_named(name).map(|(class, width)| Self::Conversion(class, width));
        };
        if let Some((class, width)) =
            target_named(rest).filter(|(class, _)| mode == "wrapping" && class.is_integer())
        {
            return Some(Self::Wrap(class, width));
        }
        let op = match (mode, rest.strip_prefix('u').unwrap_or(rest)) {
            ("wrapping", "add") => Op::Builtin(Builtin::WrappingAdd),
            ("wrapping", "sub") => Op::Builtin(Builtin::WrappingSub),
            ("wrapping", "mul") => Op::Builtin(Builtin::WrappingMul),
            ("wrapping", "div") => Op::Builtin(Builtin::WrappingDiv),
            ("saturating", "add") => Op::Builtin(Builtin::SaturatingAdd),
            ("saturating", "sub") => Op::Builtin(Builtin::SaturatingSub),
            ("saturating", "mul") => Op::Builtin(Builtin::SaturatingMul),
            ("checked", "add") => Op::Binary(BinaryOp::Add),
            ("checked", "sub") => Op::Binary(BinaryOp::Subtract),
            ("checked", "mul") => Op::Binary(BinaryOp::Multiply),
            ("checked", "div") => Op::Binary(BinaryOp::Divide),
            _ => return None,
        };
        Some(Self::Operation {
            op,
            is_unsigned: rest.starts_with('u'),
        })
    }
}

/// The number type that a conversion is named for.
fn target_named(name: &str) -> Option<(Class, u32)> {
    let (letter, digits) = name.split_at_checked(1)?;
    let class = match letter {
        "i" => Class::Signed,
        "u" => Class::Unsigned,
        "f" => Class::Float,
        "d" => Class::Dec,
        _ => return None,
    };
    let width = if digits == "size" && class.is_integer() {
        64
    } else {
        digits.parse().ok()?
    };
    (class.has_width(width) && !digits.starts_with('0')).then_some((class, width))
}

pub(crate) fn call(
    draft: &mut Draft,
    operands: &mut impl Operands,
    site: &Site,
    arithmetic: Arithmetic,
) -> Option<NodeId> {
    let node = site.node;
    match arithmetic {
        Arithmetic::Uniform(builtin, count) if site.arguments.len() == count => {
            uniform(draft, operands, site, builtin)
        }
        Arithmetic::Uniform(_, count) => Some(site::fail_call(
            draft,
            operands,
            site,
            site::wrong_count(draft, site, count, site.arguments.len()),
        )),
        Arithmetic::Conversion(class, width) => {
            let [written] = site::written_arguments(draft, operands, site)?;
            let (value, target) = (
                operands.closed(draft, written),
                draft.types.number_type(class, width),
            );
            Some(match class {
                Class::Dec if draft.types.is_text(draft.ty(value)) => {
                    let text = emit::viewed_as(draft, value, TypeId::STR);
                    draft.define(node, Op::Convert, target, &[text])
                }
                _ => cast::explicitly(draft, node, value, target),
            })
        }
        Arithmetic::Wrap(class, width) => {
            let [written] = site::written_arguments(draft, operands, site)?;
            let (value, target) = (
                operands.integer(draft, written),
                draft.types.number_type(class, width),
            );
            Some(emit::define_builtin(
                draft,
                node,
                Builtin::Wrap,
                target,
                &[value],
            ))
        }
        Arithmetic::Operation { op, is_unsigned } => {
            named_operation(draft, operands, site, op, is_unsigned)
        }
    }
}

/// A builtin whose arguments and result have one type, which literals take from the others.
pub(crate) fn uniform(
    draft: &mut Draft,
    operands: &mut impl Operands,
    site: &Site,
    builtin: Builtin,
) -> Option<NodeId> {
    let is_literal = |draft: &Draft, node| {
        matches!(
            written::signed_literal(draft, node),
            Some(Literal::Int(_) | Literal::Float(_))
        )
    };
    let (literals, others): (Vec<_>, Vec<_>) = site
        .arguments
        .iter()
        .partition(|&&node| is_literal(draft, node));
    let mut ty = site.receiver.map(|receiver| draft.ty(receiver));
    let adopted = others
        .into_iter()
        .map(|node| (node, false))
        .chain(literals.into_iter().map(|node| (node, true)));
    let has_others =
        site.receiver.is_some() || site.arguments.iter().any(|&node| !is_literal(draft, node));
    for (node, is_literal) in adopted.collect::<Vec<_>>() {
        let value = operands.expression(
            draft,
            node,
            ty.filter(|_| is_literal && has_others)
                .unwrap_or(draft.types.hole),
        );
        ty = Some(wider_of_one_class(
            draft,
            value,
            ty.unwrap_or(draft.ty(value)),
        ));
    }
    let ty = ty.filter(|&ty| ty != TypeId::NONE)?;
    if draft
        .types
        .class(ty)
        .is_none_or(|class| class == Class::Dec)
    {
        let message = format!(
            "{} takes integers or floats, not {}",
            draft.quoted_name(site.node),
            draft.quoted(ty)
        );
        let error = draft.error(site.node, message);
        let orders = matches!(builtin, Builtin::Min | Builtin::Max);
        return Some(draft.fail(
            site.node,
            if orders {
                error.hint("`least` and `greatest` take any type with `Ord`")
            } else {
                error
            },
        ));
    }
    let values = site.receiver.iter().chain(&site.arguments);
    let inputs: Vec<_> = values
        .map(|&value| convert::cast_number(draft, value, ty))
        .collect();
    Some(emit::define_builtin(draft, site.node, builtin, ty, &inputs))
}

fn wider_of_one_class(draft: &mut Draft, value: NodeId, so_far: TypeId) -> TypeId {
    let ty = draft.ty(value);
    let wider = draft
        .types
        .common_number(so_far, ty)
        .filter(|_| draft.types.class(so_far) == draft.types.class(ty));
    wider
        .or_else(|| draft.types.merge(so_far, ty))
        .unwrap_or_else(|| {
            draft.report(value, convert::mismatch(draft, value, so_far));
            TypeId::NONE
        })
}

fn named_operation(
    draft: &mut Draft,
    operands: &mut impl Operands,
    site: &Site,
    op: Op,
    is_unsigned: bool,
) -> Option<NodeId> {
    let node = site.node;
    let mut pair = site::written_arguments::<2>(draft, operands, site)?;
    let literal = pair
        .iter()
        .position(|&written| is_unsigned && written::is_bare_integer(draft, written))
        .unwrap_or(1);
    let other = operands.integer(draft, pair[1 - literal]);
    if is_unsigned
        && written::is_bare_integer(draft, pair[literal])
        && draft.types.class(draft.ty(other)) == Some(Class::Unsigned)
    {
        operands.expression(draft, pair[literal], draft.ty(other));
    } else {
        operands.integer(draft, pair[literal]);
    }
    if draft.any_faulty(&pair) {
        return None;
    }
    let [a, b] = pair.map(|value| draft.ty(value));
    let wanted = if is_unsigned {
        Class::Unsigned
    } else {
        Class::Signed
    };
    if let Some(ty) = draft
        .types
        .common_number(a, b)
        .filter(|&ty| draft.types.class(ty) == Some(wanted))
    {
        pair = pair.map(|value| convert::cast_number(draft, value, ty));
        return Some(guarded_operation(draft, node, node, op, pair));
    }
    if !is_unsigned
        || !draft
            .types
            .common_number(a, b)
            .is_some_and(|ty| draft.types.widens(ty, TypeId::INT))
    {
        let message = format!(
            "{} cannot take {} and {}",
            draft.quoted_name(node),
            draft.quoted(a),
            draft.quoted(b)
        );
        let hint = "it takes two signed integers, and its `u` form, such as `wrapping_uadd`, two unsigned ones";
        return Some(draft.fail(node, draft.error(node, message).hint(hint)));
    }
    // The bits of two `Int` are read as unsigned, and those of the result come back.
    let unsigned = draft.types.number_type(Class::Unsigned, 64);
    pair = pair.map(|value| emit::builtin(draft, value, Builtin::Wrap, unsigned, &[value]));
    let result = emit::helper(draft, node, Op::None, unsigned, &[]);
    guarded_operation(draft, result, node, op, pair);
    Some(emit::define_builtin(
        draft,
        node,
        Builtin::Wrap,
        TypeId::INT,
        &[result],
    ))
}

/// Makes `node` the operation. A division by zero aborts under the name that `call` was written with.
fn guarded_operation(
    draft: &mut Draft,
    node: NodeId,
    call: NodeId,
    op: Op,
    pair: [NodeId; 2],
) -> NodeId {
    let ty = draft.ty(pair[0]);
    if !matches!(
        op,
        Op::Builtin(Builtin::WrappingDiv) | Op::Binary(BinaryOp::Divide)
    ) {
        return draft.define(node, op, ty, &pair);
    }
    let mut steps = Temporaries::default();
    let held = pair.map(|value| emit::hold(draft, &mut steps, value));
    let divisor = emit::read(draft, call, held[1]);
    let zero = literal::int_at_type(draft, call, 0, ty);
    let is_zero = emit::comparison(draft, call, BinaryOp::Equal, divisor, zero);
    let message = emit::text(
        draft,
        call,
        &format!("{}: division by zero", draft.name(call)),
    );
    steps.0.push(emit::abort_if(draft, call, is_zero, message));
    let operands = held.map(|variable| emit::read(draft, call, variable));
    let quotient = emit::helper(draft, call, op, ty, &operands);
    emit::define_after(draft, node, steps, quotient)
}
