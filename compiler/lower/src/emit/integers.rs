//! Arithmetic on integers of up to 128 bits.

use super::convert::resize;
use super::writer::{Val, WORD, Writer};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I128;
use cranelift_codegen::ir::{InstBuilder, Value};
use resid_runtime::abi::{Export, Operation};

pub(super) fn calculate_integer(
    code: &mut Writer,
    operation: Operation,
    a: &Val,
    b: &Val,
) -> Value {
    use Operation::*;
    let (x, y, is_signed) = (a.only(), b.only(), code.plan.is_signed(a.ty));
    if let Some(export) = helper(code, operation, a) {
        return code.ask_runtime(export, &[x, y]);
    }
    match operation {
        Add | Subtract | Multiply => {
            let (result, overflows) = overflowing(code, operation, a, b);
            code.fail_on_overflow(overflows);
            result
        }
        SaturatingAdd | SaturatingSub | SaturatingMul => saturating(code, operation, a, b),
        Divide | Remainder => divide(code, operation == Divide, a, b),
        WrappingDiv if is_signed => {
            // Only dividing by -1 can overflow, and that is negation.
            let negates = equals(code, y, -1);
            let one = code.bits(code.type_of(x), 1);
            let divisor = code.pick(negates, one, y);
            let quotient = code.builder.ins().sdiv(x, divisor);
            let negated = code.builder.ins().ineg(x);
            code.pick(negates, negated, quotient)
        }
        WrappingDiv => code.builder.ins().udiv(x, y),
        WrappingAdd => code.builder.ins().iadd(x, y),
        WrappingSub => code.builder.ins().isub(x, y),
        WrappingMul => code.builder.ins().imul(x, y),
        BitAnd => code.builder.ins().band(x, y),
        BitOr => code.builder.ins().bor(x, y),
        BitXor => code.builder.ins().bxor(x, y),
        Negate => code.builder.ins().ineg(x),
        Complement => code.builder.ins().bnot(x),
        Abs if is_signed => {
            let overflows = equals(code, x, least(code, x));
            code.fail_if(overflows, Export::FailOverflow, &[]);
            code.builder.ins().iabs(x)
        }
        Abs => x,
    }
}

/// The runtime's function for an operation that the processor lacks at 128 bits.
fn helper(code: &Writer, operation: Operation, a: &Val) -> Option<Export> {
    use Export::*;
    let (signed, unsigned) = match operation {
        _ if code.type_of(a.only()) != I128 => return None,
        Operation::Multiply => (I128Multiply, U128Multiply),
        Operation::Divide => (I128Divide, U128Divide),
        Operation::Remainder => (I128Remainder, U128Remainder),
        Operation::WrappingDiv => (I128WrappingDiv, U128Divide),
        Operation::SaturatingMul => (I128SaturatingMul, U128SaturatingMul),
        _ => return None,
    };
    Some(if code.plan.is_signed(a.ty) {
        signed
    } else {
        unsigned
    })
}

/// The least signed number of a register's width.
fn least(code: &Writer, value: Value) -> i128 {
    -1 << (code.type_of(value).bits() - 1)
}

fn equals(code: &mut Writer, value: Value, number: i128) -> Value {
    code.compare_with(IntCC::Equal, value, number.cast_unsigned())
}

/// The wrapped result, and whether it overflowed.
fn overflowing(code: &mut Writer, operation: Operation, a: &Val, b: &Val) -> (Value, Value) {
    let (x, y, is_signed) = (a.only(), b.only(), code.plan.is_signed(a.ty));
    let ins = code.builder.ins();
    match (operation, is_signed) {
        (Operation::Add | Operation::SaturatingAdd, true) => ins.sadd_overflow(x, y),
        (Operation::Add | Operation::SaturatingAdd, false) => ins.uadd_overflow(x, y),
        (Operation::Subtract | Operation::SaturatingSub, true) => ins.ssub_overflow(x, y),
        (Operation::Subtract | Operation::SaturatingSub, false) => ins.usub_overflow(x, y),
        (_, true) => ins.smul_overflow(x, y),
        (_, false) => ins.umul_overflow(x, y),
    }
}

fn saturating(code: &mut Writer, operation: Operation, a: &Val, b: &Val) -> Value {
    let (result, overflows) = overflowing(code, operation, a, b);
    let register = code.type_of(result);
    let limit = if code.plan.is_signed(a.ty) {
        // The exact result has the sign of this.
        let like_exact = match operation {
            Operation::SaturatingMul => code.builder.ins().bxor(a.only(), b.only()),
            _ => a.only(),
        };
        let signs = sign_bits(code, like_exact);
        let greatest = code.bits(register, !least(code, result).cast_unsigned());
        code.builder.ins().bxor(signs, greatest)
    } else {
        code.bits(
            register,
            if operation == Operation::SaturatingSub {
                0
            } else {
                u128::MAX
            },
        )
    };
    code.pick(overflows, limit, result)
}

/// -1 for a negative number, else 0.
fn sign_bits(code: &mut Writer, value: Value) -> Value {
    let count = code.word(i64::from(code.type_of(value).bits()) - 1);
    code.builder.ins().sshr(value, count)
}

fn divide(code: &mut Writer, wants_quotient: bool, a: &Val, b: &Val) -> Value {
    let (x, y) = (a.only(), b.only());
    let is_zero = equals(code, y, 0);
    code.fail_if(is_zero, Export::FailDivision, &[]);
    if wants_quotient && code.plan.is_signed(a.ty) {
        let (is_least, negates) = (equals(code, x, least(code, x)), equals(code, y, -1));
        let overflows = code.builder.ins().band(is_least, negates);
        code.fail_if(overflows, Export::FailOverflow, &[]);
    }
    divide_unchecked(code, wants_quotient, a, b, false)
}

/// Numbers that are natural divide more quickly.
pub(super) fn divide_unchecked(
    code: &mut Writer,
    wants_quotient: bool,
    a: &Val,
    b: &Val,
    are_natural: bool,
) -> Value {
    let operation = if wants_quotient {
        Operation::Divide
    } else {
        Operation::Remainder
    };
    let (x, y) = (a.only(), b.only());
    if let Some(export) = helper(code, operation, a) {
        return code.ask_runtime(export, &[x, y]);
    }
    let needs_signs = code.plan.is_signed(a.ty) && !are_natural;
    match (wants_quotient, needs_signs) {
        (true, true) => code.builder.ins().sdiv(x, y),
        (true, false) => code.builder.ins().udiv(x, y),
        (false, true) => code.builder.ins().srem(x, y),
        (false, false) => code.builder.ins().urem(x, y),
    }
}

/// The processor takes the count modulo the width, where the language shifts every bit out.
pub(super) fn shift_integer(code: &mut Writer, leftwards: bool, value: &Val, count: &Val) -> Value {
    let (x, register) = (value.only(), code.type_of(value.only()));
    let is_arithmetic = !leftwards && code.plan.is_signed(value.ty);
    let steps = resize(code, count, WORD);
    let shifted = match (leftwards, is_arithmetic) {
        (true, _) => code.builder.ins().ishl(x, steps),
        (_, true) => code.builder.ins().sshr(x, steps),
        _ => code.builder.ins().ushr(x, steps),
    };
    if code
        .constant_bits(count.only())
        .is_some_and(|bits| bits < register.bits().into())
    {
        return shifted;
    }
    // Read as unsigned, a negative count is at least 128.
    let fits = code.compare_with(
        IntCC::UnsignedLessThan,
        count.only(),
        register.bits().into(),
    );
    let emptied = if is_arithmetic {
        sign_bits(code, x)
    } else {
        code.bits(register, 0)
    };
    code.pick(fits, shifted, emptied)
}
