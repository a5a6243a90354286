//! Comparisons, and the other ways to set the flags. Each gives the state in which it holds.

use super::encoder::Binary;
use super::operand::{Condition, RAX, RCX, Width, XMM15};
use super::survey::{Subject, Test};
use super::writer::Writer;
use cranelift_codegen::ir::condcodes::{FloatCC, IntCC};
use cranelift_codegen::ir::{Inst, InstructionData, Opcode, Value};

pub(super) fn test(code: &mut Writer, test: Test) -> Option<Condition> {
    let holds = match test.subject {
        Subject::NonZero(value) => non_zero(code, value),
        Subject::Comparison(comparison) => compare(code, comparison)?,
        Subject::Overflow(operation) => overflow(code.function.dfg.insts[operation].opcode()),
    };
    Some(if test.is_negated {
        holds.negated()
    } else {
        holds
    })
}

pub(super) fn non_zero(code: &mut Writer, value: Value) -> Condition {
    let (width, place) = (code.width(value), code.place(value, RAX));
    code.out.binary_constant(Binary::Compare, width, place, 0);
    Condition::EQUAL.negated()
}

/// After an instruction with this opcode.
pub(super) fn overflow(opcode: Opcode) -> Condition {
    match opcode {
        Opcode::UaddOverflow | Opcode::UsubOverflow => Condition::BELOW,
        _ => Condition::OVERFLOW,
    }
}

pub(super) fn compare(code: &mut Writer, comparison: Inst) -> Option<Condition> {
    match code.function.dfg.insts[comparison] {
        InstructionData::IntCompare { cond, args, .. } => Some(compare_integers(code, cond, args)),
        InstructionData::FloatCompare { cond, args, .. } => compare_floats(code, cond, args),
        _ => None,
    }
}

pub(super) fn compare_integers(code: &mut Writer, order: IntCC, [a, b]: [Value; 2]) -> Condition {
    let (width, left) = (code.width(a), code.register(a, RAX));
    code.combine(Binary::Compare, width, left, b);
    match order {
        IntCC::Equal => Condition::EQUAL,
        IntCC::NotEqual => Condition::EQUAL.negated(),
        IntCC::SignedLessThan => Condition::LESS,
        IntCC::SignedGreaterThanOrEqual => Condition::LESS.negated(),
        IntCC::SignedGreaterThan => Condition::GREATER,
        IntCC::SignedLessThanOrEqual => Condition::GREATER.negated(),
        IntCC::UnsignedLessThan => Condition::BELOW,
        IntCC::UnsignedGreaterThanOrEqual => Condition::BELOW.negated(),
        IntCC::UnsignedGreaterThan => Condition::ABOVE,
        IntCC::UnsignedLessThanOrEqual => Condition::ABOVE.negated(),
    }
}

fn compare_floats(code: &mut Writer, order: FloatCC, [a, b]: [Value; 2]) -> Option<Condition> {
    // Only "above" and "not below" are false of a NaN, so "less" turns its operands round.
    let ([left, right], holds) = match order {
        FloatCC::Equal => return Some(equal_floats(code, a, b)),
        FloatCC::NotEqual => return Some(equal_floats(code, a, b).negated()),
        FloatCC::GreaterThan => ([a, b], Condition::ABOVE),
        FloatCC::GreaterThanOrEqual => ([a, b], Condition::BELOW.negated()),
        FloatCC::LessThan => ([b, a], Condition::ABOVE),
        FloatCC::LessThanOrEqual => ([b, a], Condition::BELOW.negated()),
        _ => return None,
    };
    let width = code.width(a);
    let (left, right) = (code.register(left, XMM15), code.place(right, XMM15));
    code.out.compare_floats(width, left, right);
    Some(holds)
}

fn equal_floats(code: &mut Writer, a: Value, b: Value) -> Condition {
    code.fetch(XMM15, a);
    let (width, other) = (code.width(a), code.place(b, XMM15));
    code.out.mask_if_equal(width, XMM15, other);
    code.out.copy(RAX, XMM15);
    (code.out).binary_constant(Binary::Compare, Width::Bits8, RAX.into(), 0);
    Condition::EQUAL.negated()
}

/// Gives a result one if the condition holds, and else zero.
pub(super) fn record(code: &mut Writer, holds: Condition, result: Value) {
    // `set` keeps the rest of its register, and `rax` is the likeliest to be long settled.
    code.out.set_if(holds, RAX);
    let to = code.target(result, None);
    code.out.extend(Width::Bits8, false, to, RAX.into());
    code.deliver(result, to);
}

/// Gives a result `yes` if the condition holds, and else `no`.
pub(super) fn choose(code: &mut Writer, holds: Condition, [yes, no]: [Value; 2], result: Value) {
    code.fetch(RAX, no);
    code.fetch(RCX, yes);
    code.out.copy_if(holds, RAX, RCX.into());
    code.deliver(result, RAX);
}
