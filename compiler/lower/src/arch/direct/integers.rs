//! Arithmetic on integers of up to 64 bits.

use super::conditions;
use super::encoder::{Binary, Shift, Unary};
use super::homes::Home;
use super::operand::{Condition, RAX, RCX, RDX, Register, Width};
use super::writer::Writer;
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{Opcode, Value};

pub(super) fn of_one(code: &mut Writer, opcode: Opcode, value: Value, result: Value) -> Option<()> {
    let to = code.target(result, None);
    match opcode {
        Opcode::Uextend | Opcode::Sextend => extend(code, opcode == Opcode::Sextend, to, value),
        Opcode::Ireduce => code.fetch(to, value),
        Opcode::Ineg => in_place(code, Unary::Negate, to, value),
        Opcode::Bnot => in_place(code, Unary::Complement, to, value),
        Opcode::Iabs => {
            code.fetch(RCX, value);
            in_place(code, Unary::Negate, to, value);
            code.out.copy_if(Condition::LESS, to, RCX.into());
        }
        _ => return None,
    }
    code.deliver(result, to);
    Some(())
}

fn in_place(code: &mut Writer, operation: Unary, to: Register, value: Value) {
    code.fetch(to, value);
    code.out.unary(operation, code.width(value), to.into());
}

pub(super) fn extend(code: &mut Writer, is_signed: bool, to: Register, value: Value) {
    match code.width(value) {
        Width::Bits64 => code.fetch(to, value),
        width => {
            let from = code.place(value, to);
            code.out.extend(width, is_signed, to, from);
        }
    }
}

/// An operation that can overflow leaves the flags to say whether it did.
pub(super) fn of_two(
    code: &mut Writer,
    opcode: Opcode,
    operands: [Value; 2],
    results: &[Value],
) -> Option<()> {
    use Opcode::*;
    let (result, width) = (results[0], code.width(operands[0]));
    let to = code.target(result, Some(operands[1]).filter(|&it| it != operands[0]));
    let made_in = match opcode {
        Iadd | SaddOverflow | UaddOverflow => binary(code, Binary::Add, to, operands),
        Isub | SsubOverflow | UsubOverflow => binary(code, Binary::Subtract, to, operands),
        Band => binary(code, Binary::And, to, operands),
        Bor => binary(code, Binary::Or, to, operands),
        Bxor => binary(code, Binary::Xor, to, operands),
        Imul | SmulOverflow if width > Width::Bits8 => multiply(code, to, operands),
        Imul | SmulOverflow => multiply_wide(code, Unary::MultiplySigned, operands)[0],
        UmulOverflow => multiply_wide(code, Unary::MultiplyUnsigned, operands)[0],
        Smulhi if width > Width::Bits8 => multiply_wide(code, Unary::MultiplySigned, operands)[1],
        Umulhi if width > Width::Bits8 => multiply_wide(code, Unary::MultiplyUnsigned, operands)[1],
        Sdiv | Udiv | Srem | Urem => divide(code, opcode, operands),
        Ishl => shift(code, Shift::Left, to, operands),
        Ushr => shift(code, Shift::RightUnsigned, to, operands),
        Sshr => shift(code, Shift::RightSigned, to, operands),
        _ => return extreme(code, opcode, operands, result),
    };
    code.deliver(result, made_in);
    if let [_, flag] = *results
        && code.homes.of(flag) != Home::Nowhere
    {
        conditions::record(code, conditions::overflow(opcode), flag);
    }
    Some(())
}

fn binary(code: &mut Writer, operation: Binary, to: Register, [a, b]: [Value; 2]) -> Register {
    code.fetch(to, a);
    code.combine(operation, code.width(a), to, b);
    to
}

fn multiply(code: &mut Writer, to: Register, [a, b]: [Value; 2]) -> Register {
    code.fetch(to, a);
    let with = code.place(b, RCX);
    code.out.multiply(code.width(a), to, with);
    to
}

/// Gives the registers of the low and the high half.
fn multiply_wide(code: &mut Writer, operation: Unary, [a, b]: [Value; 2]) -> [Register; 2] {
    code.fetch(RAX, a);
    let with = code.place(b, RCX);
    code.out.unary(operation, code.width(a), with);
    [RAX, RDX]
}

fn divide(code: &mut Writer, opcode: Opcode, [a, b]: [Value; 2]) -> Register {
    let is_signed = matches!(opcode, Opcode::Sdiv | Opcode::Srem);
    extend(code, is_signed, RAX, a);
    extend(code, is_signed, RCX, b);
    if opcode == Opcode::Srem && !matches!(code.homes.of(b), Home::Constant(0..)) {
        // The least number over -1 would trap. Over 1 it has the same remainder.
        code.out.load_constant(RDX, 1);
        (code.out).binary_constant(Binary::Compare, Width::Bits64, RCX.into(), -1);
        code.out.copy_if(Condition::EQUAL, RCX, RDX.into());
    }
    let operation = if is_signed {
        code.out.spread_sign();
        Unary::DivideSigned
    } else {
        code.out.load_constant(RDX, 0);
        Unary::DivideUnsigned
    };
    code.out.unary(operation, Width::Bits64, RCX.into());
    match opcode {
        Opcode::Sdiv | Opcode::Udiv => RAX,
        _ => RDX,
    }
}

/// The count is taken modulo the width.
fn shift(code: &mut Writer, shift: Shift, to: Register, [value, count]: [Value; 2]) -> Register {
    let width = code.width(value);
    let mask = width as i32 - 1;
    let known = code.small_constant(count).map(|it| (it & mask) as u8);
    if known.is_none() {
        code.fetch(RCX, count);
        (code.out).binary_constant(Binary::And, Width::Bits32, RCX.into(), mask);
    }
    code.fetch(to, value);
    code.out.shift(shift, width, to, known);
    to
}

fn extreme(code: &mut Writer, opcode: Opcode, operands: [Value; 2], result: Value) -> Option<()> {
    let order = match opcode {
        Opcode::Smin => IntCC::SignedLessThan,
        Opcode::Smax => IntCC::SignedGreaterThan,
        Opcode::Umin => IntCC::UnsignedLessThan,
        Opcode::Umax => IntCC::UnsignedGreaterThan,
        _ => return None,
    };
    let holds = conditions::compare_integers(code, order, operands);
    conditions::choose(code, holds, operands, result);
    Some(())
}
