//! Arithmetic on integers of up to 128 bits.

use super::instructions::WORD;
use super::{Emitter, Val};
use crate::arch::OVERFLOW_BRANCH;
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I128;
use cranelift_codegen::ir::{InstBuilder, Value};
use resid_runtime::abi::{Export, Operation};

impl Emitter<'_, '_> {
    pub(super) fn calculate_integer(&mut self, operation: Operation, a: &Val, b: &Val) -> Value {
        use Operation::*;
        let (x, y, is_signed) = (a.only(), b.only(), self.is_signed(a.ty));
        if let Some(export) = self.helper(operation, a) {
            return self.ask_runtime(export, &[x, y]);
        }
        match operation {
            Add | Subtract | Multiply => {
                let (result, overflows) = self.overflowing(operation, a, b);
                let fail =
                    |emitter: &mut Self| emitter.fail_if(overflows, Export::FailOverflow, &[]);
                if self.is_debug() {
                    fail(self)
                } else {
                    self.at(OVERFLOW_BRANCH, fail)
                }
                result
            }
            SaturatingAdd | SaturatingSub | SaturatingMul => self.saturating(operation, a, b),
            Divide | Remainder => self.divide(operation == Divide, a, b),
            WrappingDiv if is_signed => {
                // Only dividing by -1 can overflow, and that is negation.
                let negates = self.equals(y, -1);
                let one = self.bits(self.type_of(x), 1);
                let divisor = self.pick(negates, one, y);
                let quotient = self.builder.ins().sdiv(x, divisor);
                let negated = self.builder.ins().ineg(x);
                self.pick(negates, negated, quotient)
            }
            WrappingDiv => self.builder.ins().udiv(x, y),
            WrappingAdd => self.builder.ins().iadd(x, y),
            WrappingSub => self.builder.ins().isub(x, y),
            WrappingMul => self.builder.ins().imul(x, y),
            BitAnd => self.builder.ins().band(x, y),
            BitOr => self.builder.ins().bor(x, y),
            BitXor => self.builder.ins().bxor(x, y),
            Negate => self.builder.ins().ineg(x),
            Complement => self.builder.ins().bnot(x),
            Abs if is_signed => {
                let overflows = self.equals(x, self.least(x));
                self.fail_if(overflows, Export::FailOverflow, &[]);
                self.builder.ins().iabs(x)
            }
            Abs => x,
        }
    }

    /// The runtime's function for an operation that the processor lacks at 128 bits.
    fn helper(&self, operation: Operation, a: &Val) -> Option<Export> {
        use Export::*;
        let (signed, unsigned) = match operation {
            _ if self.type_of(a.only()) != I128 => return None,
            Operation::Multiply => (I128Multiply, U128Multiply),
            Operation::Divide => (I128Divide, U128Divide),
            Operation::Remainder => (I128Remainder, U128Remainder),
            Operation::WrappingDiv => (I128WrappingDiv, U128Divide),
            Operation::SaturatingMul => (I128SaturatingMul, U128SaturatingMul),
            _ => return None,
        };
        Some(if self.is_signed(a.ty) {
            signed
        } else {
            unsigned
        })
    }

    /// The least signed number of a register's width.
    fn least(&self, value: Value) -> i128 {
        -1 << (self.type_of(value).bits() - 1)
    }

    pub(super) fn compare_with(&mut self, condition: IntCC, value: Value, bits: u128) -> Value {
        let other = self.bits(self.type_of(value), bits);
        self.builder.ins().icmp(condition, value, other)
    }

    fn equals(&mut self, value: Value, number: i128) -> Value {
        self.compare_with(IntCC::Equal, value, number.cast_unsigned())
    }

    /// The wrapped result, and whether it overflowed.
    fn overflowing(&mut self, operation: Operation, a: &Val, b: &Val) -> (Value, Value) {
        let (x, y, is_signed) = (a.only(), b.only(), self.is_signed(a.ty));
        let ins = self.builder.ins();
        match (operation, is_signed) {
            (Operation::Add | Operation::SaturatingAdd, true) => ins.sadd_overflow(x, y),
            (Operation::Add | Operation::SaturatingAdd, false) => ins.uadd_overflow(x, y),
            (Operation::Subtract | Operation::SaturatingSub, true) => ins.ssub_overflow(x, y),
            (Operation::Subtract | Operation::SaturatingSub, false) => ins.usub_overflow(x, y),
            (_, true) => ins.smul_overflow(x, y),
            (_, false) => ins.umul_overflow(x, y),
        }
    }

    fn saturating(&mut self, operation: Operation, a: &Val, b: &Val) -> Value {
        let (result, overflows) = self.overflowing(operation, a, b);
        let register = self.type_of(result);
        let limit = if self.is_signed(a.ty) {
            // The exact result has the sign of this.
            let like_exact = match operation {
                Operation::SaturatingMul => self.builder.ins().bxor(a.only(), b.only()),
                _ => a.only(),
            };
            let signs = self.sign_bits(like_exact);
            let greatest = self.bits(register, !self.least(result).cast_unsigned());
            self.builder.ins().bxor(signs, greatest)
        } else {
            self.bits(
                register,
                if operation == Operation::SaturatingSub {
                    0
                } else {
                    u128::MAX
                },
            )
        };
        self.pick(overflows, limit, result)
    }

    /// -1 for a negative number, else 0.
    fn sign_bits(&mut self, value: Value) -> Value {
        let count = self.word(i64::from(self.type_of(value).bits()) - 1);
        self.builder.ins().sshr(value, count)
    }

    fn divide(&mut self, wants_quotient: bool, a: &Val, b: &Val) -> Value {
        let (x, y) = (a.only(), b.only());
        let all_ones = u64::MAX >> (64 - self.type_of(y).bits());
        let known = self.constant_bits(y);
        if known.is_none_or(|bits| bits == 0) {
            let is_zero = self.equals(y, 0);
            self.fail_if(is_zero, Export::FailDivision, &[]);
        }
        if wants_quotient && self.is_signed(a.ty) && known.is_none_or(|bits| bits == all_ones) {
            let (is_least, negates) = (self.equals(x, self.least(x)), self.equals(y, -1));
            let overflows = self.builder.ins().band(is_least, negates);
            self.fail_if(overflows, Export::FailOverflow, &[]);
        }
        self.divide_unchecked(wants_quotient, a, b)
    }

    pub(super) fn divide_unchecked(&mut self, wants_quotient: bool, a: &Val, b: &Val) -> Value {
        let operation = if wants_quotient {
            Operation::Divide
        } else {
            Operation::Remainder
        };
        let (x, y) = (a.only(), b.only());
        if let Some(export) = self.helper(operation, a) {
            return self.ask_runtime(export, &[x, y]);
        }
        let needs_signs = self.is_signed(a.ty) && !(self.is_natural(a) && self.is_natural(b));
        match (wants_quotient, needs_signs) {
            (true, true) => self.builder.ins().sdiv(x, y),
            (true, false) => self.builder.ins().udiv(x, y),
            (false, true) => self.builder.ins().srem(x, y),
            (false, false) => self.builder.ins().urem(x, y),
        }
    }

    /// The processor takes the count modulo the width, where the language shifts every bit out.
    pub(super) fn shift_integer(&mut self, leftwards: bool, value: &Val, count: &Val) -> Value {
        let (x, register) = (value.only(), self.type_of(value.only()));
        let is_arithmetic = !leftwards && self.is_signed(value.ty);
        let steps = self.resize(count, WORD);
        let shifted = match (leftwards, is_arithmetic) {
            (true, _) => self.builder.ins().ishl(x, steps),
            (_, true) => self.builder.ins().sshr(x, steps),
            _ => self.builder.ins().ushr(x, steps),
        };
        if self
            .constant_bits(count.only())
            .is_some_and(|bits| bits < register.bits().into())
        {
            return shifted;
        }
        // Read as unsigned, a negative count is at least 128.
        let fits = self.compare_with(
            IntCC::UnsignedLessThan,
            count.only(),
            register.bits().into(),
        );
        let emptied = if is_arithmetic {
            self.sign_bits(x)
        } else {
            self.bits(register, 0)
        };
        self.pick(fits, shifted, emptied)
    }
}
