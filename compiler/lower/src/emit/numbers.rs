//! Operators and builtins on numbers of any type: floats here, and the runtime for the wide ones.

use super::convert::{ask_for_number, wrap};
use super::integers::{calculate_integer, divide_unchecked, shift_integer};
use super::objects;
use super::writer::{Val, WORD, Writer};
use cranelift_codegen::ir::condcodes::{CondCode, FloatCC, IntCC};
use cranelift_codegen::ir::types::{F32, F64, I8};
use cranelift_codegen::ir::{InstBuilder, Value};
use resid_graph::layout::Storage;
use resid_graph::{BinaryOp, Builtin, NodeId, TypeId, UnaryOp};
use resid_runtime::abi::{Export, Operation};

/// The conditions that a comparison tests, on signed integers and on floats.
fn conditions(op: BinaryOp) -> (IntCC, FloatCC) {
    match op {
        BinaryOp::Equal => (IntCC::Equal, FloatCC::Equal),
        BinaryOp::NotEqual => (IntCC::NotEqual, FloatCC::NotEqual),
        BinaryOp::Less => (IntCC::SignedLessThan, FloatCC::LessThan),
        BinaryOp::LessOrEqual => (IntCC::SignedLessThanOrEqual, FloatCC::LessThanOrEqual),
        BinaryOp::Greater => (IntCC::SignedGreaterThan, FloatCC::GreaterThan),
        _ => (IntCC::SignedGreaterThanOrEqual, FloatCC::GreaterThanOrEqual),
    }
}

pub(super) fn unary(code: &mut Writer, op: UnaryOp, value: &Val) -> Val {
    match op {
        UnaryOp::Not => Val::new(value.ty, [code.builder.ins().bxor_imm_u(value.only(), 1)]),
        UnaryOp::Negate => calculate(code, Operation::Negate, value, value),
        UnaryOp::Complement => calculate(code, Operation::Complement, value, value),
    }
}

pub(super) fn arithmetic(
    code: &mut Writer,
    node: NodeId,
    op: BinaryOp,
    [a, b]: [&Val; 2],
    is_checked: bool,
) -> Val {
    let is_proved = !is_checked && !code.plan.is_soft_number(a.ty);
    let operation = match op {
        BinaryOp::ShiftLeft | BinaryOp::ShiftRight => {
            return shift(code, op == BinaryOp::ShiftLeft, a, b);
        }
        BinaryOp::Divide | BinaryOp::Remainder if is_proved => {
            let (graph, sides) = (code.plan.graph, code.plan.graph.sides(node));
            let is_natural = |side| graph.range(side).is_some_and(|range| range.low >= 0);
            let are_natural = is_natural(sides.left) && is_natural(sides.right);
            let result = divide_unchecked(code, op == BinaryOp::Divide, a, b, are_natural);
            return Val::new(a.ty, [result]);
        }
        BinaryOp::Add if is_proved => Operation::WrappingAdd,
        BinaryOp::Subtract if is_proved => Operation::WrappingSub,
        BinaryOp::Multiply if is_proved => Operation::WrappingMul,
        BinaryOp::Add => Operation::Add,
        BinaryOp::Subtract => Operation::Subtract,
        BinaryOp::Multiply => Operation::Multiply,
        BinaryOp::Divide => Operation::Divide,
        BinaryOp::Remainder => Operation::Remainder,
        BinaryOp::BitAnd => Operation::BitAnd,
        BinaryOp::BitOr => Operation::BitOr,
        _ => Operation::BitXor,
    };
    calculate(code, operation, a, b)
}

/// An operation on two numbers of one type. One with a single operand ignores the second.
fn calculate(code: &mut Writer, operation: Operation, a: &Val, b: &Val) -> Val {
    if code.plan.is_soft_number(a.ty) {
        let operation = code.word(operation as i64);
        let arguments = [
            operation,
            code.spill(0, a),
            code.spill(1, b),
            code.descriptor(a.ty),
        ];
        return ask_for_number(code, a.ty, Export::NumberApply, &arguments);
    }
    let result = match code.plan.is_float(a.ty) {
        true => calculate_float(code, operation, a.only(), b.only()),
        false => calculate_integer(code, operation, a, b),
    };
    Val::new(a.ty, [result])
}

fn calculate_float(code: &mut Writer, operation: Operation, a: Value, b: Value) -> Value {
    match operation {
        Operation::Add => code.builder.ins().fadd(a, b),
        Operation::Subtract => code.builder.ins().fsub(a, b),
        Operation::Multiply => code.builder.ins().fmul(a, b),
        Operation::Divide => code.builder.ins().fdiv(a, b),
        Operation::Negate => code.builder.ins().fneg(a),
        Operation::Abs => code.builder.ins().fabs(a),
        _ if code.type_of(a) == F32 => {
            let widened = [a, b].map(|value| code.builder.ins().fpromote(F64, value));
            let remainder = code.ask_runtime(Export::FloatRemainder, &widened);
            code.builder.ins().fdemote(F32, remainder)
        }
        _ => code.ask_runtime(Export::FloatRemainder, &[a, b]),
    }
}

/// The integer after one that is not the greatest of its type.
pub(super) fn successor(code: &mut Writer, number: &Val) -> Val {
    let one = Val::new(TypeId::INT, [code.word(1)]);
    let one = wrap(code, &one, number.ty);
    let next = calculate(code, Operation::WrappingAdd, number, &one);
    objects::release_all(code, &one);
    next
}

fn shift(code: &mut Writer, leftwards: bool, value: &Val, count: &Val) -> Val {
    if !code.plan.is_soft_number(value.ty) && !code.plan.is_soft_number(count.ty) {
        return Val::new(value.ty, [shift_integer(code, leftwards, value, count)]);
    }
    let arguments = [
        code.spill(0, value),
        code.descriptor(value.ty),
        code.spill(1, count),
        code.descriptor(count.ty),
        code.bits(I8, leftwards.into()),
    ];
    ask_for_number(code, value.ty, Export::NumberShift, &arguments)
}

/// Compares two numbers, `Bool` or `Str` of one type.
pub(super) fn compare(code: &mut Writer, op: BinaryOp, a: &Val, b: &Val) -> Value {
    let (on_integers, on_floats) = conditions(op);
    if code.plan.is_text(a.ty) {
        return compare_text(code, on_integers, a.only(), b.only());
    }
    if code.plan.is_soft_number(a.ty) {
        let arguments = [code.spill(0, a), code.spill(1, b), code.descriptor(a.ty)];
        let order = code.ask_runtime(Export::NumberCompare, &arguments);
        // Unordered lies above 1, so the tests for "greater" need an upper bound.
        let (condition, bound) = match op {
            BinaryOp::Greater => (IntCC::Equal, 1),
            BinaryOp::GreaterOrEqual => (IntCC::UnsignedLessThanOrEqual, 1),
            _ => (on_integers, 0),
        };
        return code.builder.ins().icmp_imm_s(condition, order, bound);
    }
    match code.plan.layouts[a.ty].storage {
        Storage::Float => code.builder.ins().fcmp(on_floats, a.only(), b.only()),
        Storage::Int => code.builder.ins().icmp(on_integers, a.only(), b.only()),
        _ => code
            .builder
            .ins()
            .icmp(on_integers.unsigned(), a.only(), b.only()),
    }
}

fn compare_text(code: &mut Writer, condition: IntCC, a: Value, b: Value) -> Value {
    if condition == IntCC::Equal || condition == IntCC::Equal.complement() {
        let is_equal = code.ask_runtime(Export::TextEqual, &[a, b]);
        return code
            .builder
            .ins()
            .icmp_imm_u(condition.complement(), is_equal, 0);
    }
    let order = code.ask_runtime(Export::TextCompare, &[a, b]);
    code.builder.ins().icmp_imm_s(condition, order, 0)
}

/// `first` if `left < right`, else `second`.
fn choose_by_order(code: &mut Writer, [left, right]: [&Val; 2], [first, second]: [&Val; 2]) -> Val {
    let is_less = compare(code, BinaryOp::Less, left, right);
    let chosen = code.pick(is_less, first.only(), second.only());
    Val::new(first.ty, [chosen])
}

pub(super) fn number_builtin(
    code: &mut Writer,
    ty: TypeId,
    builtin: Builtin,
    values: &[Val],
) -> Val {
    let operation = match (builtin, values) {
        (Builtin::Min, [a, b]) => return choose_by_order(code, [b, a], [b, a]),
        (Builtin::Max, [a, b]) => return choose_by_order(code, [a, b], [b, a]),
        (Builtin::Clamp, [x, low, high]) => {
            let capped = choose_by_order(code, [high, x], [high, x]);
            return choose_by_order(code, [x, low], [low, &capped]);
        }
        (Builtin::Compare, [a, b]) => return Val::new(ty, [order(code, a, b)]),
        (Builtin::Wrap, [value]) => return wrap(code, value, ty),
        (Builtin::Abs, _) => Operation::Abs,
        (Builtin::WrappingAdd, _) => Operation::WrappingAdd,
        (Builtin::WrappingSub, _) => Operation::WrappingSub,
        (Builtin::WrappingMul, _) => Operation::WrappingMul,
        (Builtin::WrappingDiv, _) => Operation::WrappingDiv,
        (Builtin::SaturatingAdd, _) => Operation::SaturatingAdd,
        (Builtin::SaturatingSub, _) => Operation::SaturatingSub,
        (Builtin::SaturatingMul, _) => Operation::SaturatingMul,
        _ => unreachable!("{builtin:?} is not for numbers"),
    };
    calculate(code, operation, &values[0], &values[values.len() - 1])
}

/// -1, 0 or 1.
fn order(code: &mut Writer, a: &Val, b: &Val) -> Value {
    if code.plan.is_text(a.ty) {
        return code.ask_runtime(Export::TextCompare, &[a.only(), b.only()]);
    }
    let [above, below] = [BinaryOp::Greater, BinaryOp::Less].map(|op| compare(code, op, a, b));
    let order = code.builder.ins().isub(above, below);
    code.builder.ins().sextend(WORD, order)
}
