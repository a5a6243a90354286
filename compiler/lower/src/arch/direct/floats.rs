//! Arithmetic on floats.

use super::encoder::{Binary, Scalar};
use super::integers;
use super::operand::{RAX, RCX, Width, XMM14};
use super::writer::Writer;
use cranelift_codegen::ir::{Opcode, Value};

pub(super) fn constant(code: &mut Writer, bits: u64, result: Value) {
    code.out.load_constant(RAX, bits.cast_signed());
    code.deliver(result, RAX);
}

/// An operation that gives a float.
pub(super) fn of_one(code: &mut Writer, opcode: Opcode, value: Value, result: Value) -> Option<()> {
    let (width, mut to) = (code.width(value), code.target(result, None));
    let sign = 1 << (width as u32 - 1);
    match opcode {
        Opcode::Sqrt | Opcode::Fpromote | Opcode::Fdemote => {
            let operation = match opcode {
                Opcode::Sqrt => Scalar::SquareRoot,
                _ => Scalar::ToOtherWidth,
            };
            code.fetch(to, value);
            code.out.scalar(operation, width, to, to.into());
        }
        Opcode::Fneg | Opcode::Fabs => {
            let (operation, mask) = match opcode {
                Opcode::Fneg => (Binary::Xor, sign),
                _ => (Binary::And, !sign),
            };
            to = RAX;
            code.fetch(to, value);
            code.out.load_constant(RCX, mask);
            code.out.binary(operation, Width::Bits64, to, RCX.into());
        }
        Opcode::FcvtFromSint => {
            integers::extend(code, true, RAX, value);
            code.out.round_to_float(code.width(result), to, RAX.into());
        }
        _ => return None,
    }
    code.deliver(result, to);
    Some(())
}

pub(super) fn of_two(
    code: &mut Writer,
    opcode: Opcode,
    [a, b]: [Value; 2],
    result: Value,
) -> Option<()> {
    let operation = match opcode {
        Opcode::Fadd => Scalar::Add,
        Opcode::Fsub => Scalar::Subtract,
        Opcode::Fmul => Scalar::Multiply,
        Opcode::Fdiv => Scalar::Divide,
        _ => return None,
    };
    let to = code.target(result, Some(b).filter(|&b| b != a));
    code.fetch(to, a);
    let with = code.place(b, XMM14);
    code.out.scalar(operation, code.width(a), to, with);
    code.deliver(result, to);
    Some(())
}
