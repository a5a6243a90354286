//! What integer operations mean, at any width.

use crate::abort::Abort;
use num_bigint::{BigInt, Sign};
use num_traits::{One, Signed, ToPrimitive, Zero};

/// An integer type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Width {
    pub bits: u32,
    pub signed: bool,
}

/// An operation on two integers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum IntOp {
    Add,
    Subtract,
    Multiply,
    Divide,
    Remainder,
    And,
    Or,
    Xor,
    ShiftLeft,
    ShiftRight,
    WrappingAdd,
    WrappingSubtract,
    WrappingMultiply,
    WrappingDivide,
    SaturatingAdd,
    SaturatingSubtract,
    SaturatingMultiply,
}

impl Width {
    /// The least value of the type.
    pub fn min(self) -> BigInt {
        if self.signed {
            -(BigInt::one() << (self.bits - 1))
        } else {
            BigInt::ZERO
        }
    }

    /// The greatest value of the type.
    pub fn max(self) -> BigInt {
        (BigInt::one() << (self.bits - u32::from(self.signed))) - 1
    }

    /// Whether the type has this value.
    pub fn holds(self, value: &BigInt) -> bool {
        let room = u64::from(self.bits - u32::from(self.signed));
        if !value.is_negative() {
            return value.bits() <= room;
        }
        let least = value.bits() == room + 1 && value.trailing_zeros() == Some(room);
        self.signed && (value.bits() <= room || least)
    }

    /// A checked conversion to the type.
    pub fn convert(self, value: BigInt) -> Result<BigInt, Abort> {
        if self.holds(&value) {
            Ok(value)
        } else {
            Err(Abort::Conversion)
        }
    }

    /// The low bits of the value's two's complement form.
    pub fn wrap(self, value: BigInt) -> BigInt {
        if self.holds(&value) {
            return value;
        }
        let modulus = BigInt::one() << self.bits;
        let low: BigInt = value & (&modulus - 1);
        if self.holds(&low) { low } else { low - modulus }
    }

    /// The operation on two values of the type. A shift's count may be of any type.
    pub fn apply(self, op: IntOp, a: &BigInt, b: &BigInt) -> Result<BigInt, Abort> {
        let checked = |value| self.convert(value).map_err(|_| Abort::Overflow);
        let count = || {
            b.to_u32()
                .filter(|&count| count < self.bits)
                .unwrap_or(self.bits)
        };
        Ok(match op {
            IntOp::Divide | IntOp::Remainder | IntOp::WrappingDivide if b.is_zero() => {
                return Err(Abort::DivisionByZero);
            }
            IntOp::Add => checked(a + b)?,
            IntOp::Subtract => checked(a - b)?,
            IntOp::Multiply => checked(a * b)?,
            IntOp::Divide => checked(a / b)?,
            IntOp::Remainder => a % b,
            IntOp::And => a & b,
            IntOp::Or => a | b,
            IntOp::Xor => a ^ b,
            IntOp::ShiftLeft => self.wrap(a << count()),
            IntOp::ShiftRight => a >> count(),
            IntOp::WrappingAdd => self.wrap(a + b),
            IntOp::WrappingSubtract => self.wrap(a - b),
            IntOp::WrappingMultiply => self.wrap(a * b),
            IntOp::WrappingDivide => self.wrap(a / b),
            IntOp::SaturatingAdd => self.saturate(a + b),
            IntOp::SaturatingSubtract => self.saturate(a - b),
            IntOp::SaturatingMultiply => self.saturate(a * b),
        })
    }

    /// The value that these little-endian two's complement bytes have in the type.
    pub fn decode(self, bytes: &[u8]) -> BigInt {
        if self.signed {
            BigInt::from_signed_bytes_le(bytes)
        } else {
            BigInt::from_bytes_le(Sign::Plus, bytes)
        }
    }

    /// The inverse of [`Width::decode`]: fills all of `bytes`.
    pub fn encode(value: &BigInt, bytes: &mut [u8]) {
        bytes.fill(if value.is_negative() { 0xff } else { 0 });
        for (byte, low) in bytes.iter_mut().zip(value.to_signed_bytes_le()) {
            *byte = low;
        }
    }

    fn saturate(self, value: BigInt) -> BigInt {
        match self.holds(&value) {
            true => value,
            false if value.is_negative() => self.min(),
            false => self.max(),
        }
    }
}
