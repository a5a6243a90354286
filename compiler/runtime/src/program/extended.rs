//! The numbers that only some programs link: wide integers, `Dec` and software floats.
//!
//! Invariant: the core object is built from this file too, but exports none of its functions, and
//! its three ways in are closed by [`linked`]. So the optimiser leaves all of it out.

use super::abort::OrAbort;
use super::numbers::{self, width};
use super::text::TextRef;
use super::value::{Stored, Type};
use crate::abi::{Operation, UNORDERED};
use crate::abort::Abort;
use crate::layout::{Kind, Number};
use crate::number::{BigInt, Dec, FloatOp, IntOp, Precision, Width, quad_text};
use alloc::string::String;
use core::cmp::Ordering;
use num_bigint::Sign;
use num_traits::Signed;

#[inline(always)]
fn linked() {
    if cfg!(not(resid_extended)) {
        unreachable!("the program lacks the extended runtime");
    }
}

/// A number, taken out of its stored form.
enum Value {
    Integer(BigInt),
    Float(u128),
    Dec(Dec),
    /// Or a new object, which is that form.
    Boxed(*mut Number),
}

/// The signed magnitude and the exponent of a number object.
fn unbox(value: Stored) -> (BigInt, i64) {
    let (limbs, exponent) = numbers::parts(value);
    let start = limbs.magnitude.as_ptr().cast::<u32>();
    // SAFETY: limbs are little-endian, like the halves that make them.
    let halves = unsafe { core::slice::from_raw_parts(start, 2 * limbs.magnitude.len()) };
    let sign = if limbs.is_negative {
        Sign::Minus
    } else {
        Sign::Plus
    };
    (BigInt::from_slice(sign, halves), exponent)
}

fn boxed(number: &BigInt, exponent: i64) -> *mut Number {
    numbers::boxed(number.is_negative(), number.iter_u64_digits(), exponent)
}

fn integer(value: Stored) -> BigInt {
    match value.ty.kind {
        Kind::Int => value.signed().into(),
        Kind::UInt => value.bits().into(),
        _ => unbox(value).0,
    }
}

fn dec(value: Stored) -> Dec {
    let (coefficient, exponent) = unbox(value);
    Dec::from_parts(coefficient, exponent)
}

impl Value {
    /// # Safety
    /// There is room at `out` for the type, which has this value.
    unsafe fn store(self, ty: Type, out: *mut u8) {
        let address = |object: *mut Number| object.expose_provenance() as u128;
        let bits = match self {
            Value::Float(bits) => bits,
            Value::Boxed(object) => address(object),
            Value::Dec(number) => address(boxed(number.coefficient(), number.exponent())),
            Value::Integer(number) if ty.width > 128 => address(boxed(&number, 0)),
            Value::Integer(number) => {
                let mut bytes = [0; 16];
                Width::encode(&number, &mut bytes);
                u128::from_le_bytes(bytes)
            }
        };
        // SAFETY: the caller's promise.
        unsafe { super::short::copy(&bits.to_le_bytes()[..ty.size], out) }
    }
}

/// The text of a wide integer, a `Dec` or a `Float(128)`.
pub fn text(value: Stored, radix: u32) -> String {
    linked();
    match value.ty.kind {
        Kind::Float => quad_text(value.bits()),
        Kind::Dec => dec(value).text(value.ty.width),
        _ => integer(value).to_str_radix(radix),
    }
}

pub fn widen_half(value: Stored) -> f32 {
    linked();
    f32::from_bits(Precision::Half.convert(value.bits(), Precision::Single) as u32)
}

pub fn compare(a: Stored, b: Stored) -> Option<Ordering> {
    linked();
    match a.ty.kind {
        Kind::Float => Precision::of(a.ty.width).compare(a.bits(), b.bits()),
        _ => numbers::compare(a, b).or_else(|| Some(dec(a).cmp(&dec(b)))),
    }
}

/// Like `binary` and `convert`, it gives a failure back, so that its numbers are freed before the abort.
fn unary(operation: Operation, value: Stored) -> Result<Value, Abort> {
    let (ty, abs) = (value.ty, operation == Operation::Abs);
    Ok(match ty.kind {
        Kind::Float => {
            let sign = Precision::of(ty.width).sign_bit();
            Value::Float(if abs {
                value.bits() & !sign
            } else {
                value.bits() ^ sign
            })
        }
        Kind::Dec => {
            let number = dec(value);
            Value::Dec(if abs && !number.coefficient().is_negative() {
                number
            } else {
                number.negate()
            })
        }
        _ => Value::Integer(match operation {
            Operation::Negate => width(ty).wrap(-integer(value)),
            Operation::Complement => width(ty).wrap(!integer(value)),
            _ => width(ty).apply(IntOp::Add, &BigInt::ZERO, &integer(value).abs())?,
        }),
    })
}

fn binary(op: IntOp, a: Stored, b: Stored) -> Result<Value, Abort> {
    if let Some(object) = numbers::apply(op, a, b) {
        return Ok(Value::Boxed(object));
    }
    Ok(match a.ty.kind {
        Kind::Float => {
            let op = match op {
                IntOp::Add => FloatOp::Add,
                IntOp::Subtract => FloatOp::Subtract,
                IntOp::Multiply => FloatOp::Multiply,
                IntOp::Divide => FloatOp::Divide,
                _ => FloatOp::Remainder,
            };
            Value::Float(Precision::of(a.ty.width).apply(op, a.bits(), b.bits()))
        }
        Kind::Dec => {
            let apply = match op {
                IntOp::Add => Dec::add,
                IntOp::Subtract => Dec::subtract,
                IntOp::Multiply => Dec::multiply,
                _ => Dec::divide,
            };
            Value::Dec(apply(&dec(a), &dec(b), a.ty.width)?)
        }
        _ => Value::Integer(width(a.ty).apply(op, &integer(a), &integer(b))?),
    })
}

fn binary_op(operation: Operation) -> Option<IntOp> {
    Some(match operation {
        Operation::Add => IntOp::Add,
        Operation::Subtract => IntOp::Subtract,
        Operation::Multiply => IntOp::Multiply,
        Operation::Divide => IntOp::Divide,
        Operation::Remainder => IntOp::Remainder,
        Operation::BitAnd => IntOp::And,
        Operation::BitOr => IntOp::Or,
        Operation::BitXor => IntOp::Xor,
        Operation::WrappingAdd => IntOp::WrappingAdd,
        Operation::WrappingSub => IntOp::WrappingSubtract,
        Operation::WrappingMul => IntOp::WrappingMultiply,
        Operation::WrappingDiv => IntOp::WrappingDivide,
        Operation::SaturatingAdd => IntOp::SaturatingAdd,
        Operation::SaturatingSub => IntOp::SaturatingSubtract,
        Operation::SaturatingMul => IntOp::SaturatingMultiply,
        Operation::Negate | Operation::Complement | Operation::Abs => return None,
    })
}

fn convert(value: Stored, to: Type) -> Result<Value, Abort> {
    if let Some(object) = numbers::convert(value, to) {
        return Ok(Value::Boxed(object));
    }
    let (source, target) = (Precision::of(value.ty.width), Precision::of(to.width));
    Ok(match (value.ty.kind, to.kind) {
        (Kind::Str, _) => Value::Dec(Dec::parse(&TextRef::of(value), to.width)?),
        (Kind::Dec, Kind::Dec) => {
            let (limbs, exponent) = numbers::parts(value);
            let quick = Dec::of_leading(limbs, exponent, to.width);
            Value::Dec(quick.unwrap_or_else(|| dec(value).round(to.width))?)
        }
        (_, Kind::Dec) => Value::Dec(Dec::new(integer(value), 0, to.width)?),
        (Kind::Float, Kind::Float) => Value::Float(source.convert(value.bits(), target)),
        (Kind::Dec, Kind::Float) => Value::Float(target.round_dec(&dec(value))),
        (_, Kind::Float) => Value::Float(target.round_integer(&integer(value))),
        (Kind::Dec, _) => Value::Integer(dec(value).to_integer(width(to))?),
        (Kind::Float, _) => {
            let whole = source.truncate(value.bits())?;
            Value::Integer(width(to).convert(whole)?)
        }
        _ => Value::Integer(width(to).convert(integer(value))?),
    })
}

#[cfg_attr(resid_extended, unsafe(no_mangle))]
unsafe extern "C" fn resid_number_apply(
    operation: Operation,
    left: *const u8,
    right: *const u8,
    ty: Type,
    out: *mut u8,
) {
    // SAFETY: the arguments are as `abi` lists them.
    unsafe {
        let result = match binary_op(operation) {
            Some(op) => binary(op, Stored::new(left, ty), Stored::new(right, ty)),
            None => unary(operation, Stored::new(left, ty)),
        };
        result.or_abort().store(ty, out);
    }
}

#[cfg_attr(resid_extended, unsafe(no_mangle))]
unsafe extern "C" fn resid_number_compare(left: *const u8, right: *const u8, ty: Type) -> i64 {
    // SAFETY: the arguments are as `abi` lists them.
    let (left, right) = unsafe { (Stored::new(left, ty), Stored::new(right, ty)) };
    compare(left, right).map_or(UNORDERED, |order| order as i64)
}

#[cfg_attr(resid_extended, unsafe(no_mangle))]
unsafe extern "C" fn resid_number_shift(
    value: *const u8,
    ty: Type,
    count: *const u8,
    count_ty: Type,
    leftwards: bool,
    out: *mut u8,
) {
    let op = if leftwards {
        IntOp::ShiftLeft
    } else {
        IntOp::ShiftRight
    };
    // SAFETY: the arguments are as `abi` lists them.
    unsafe {
        binary(op, Stored::new(value, ty), Stored::new(count, count_ty))
            .or_abort()
            .store(ty, out)
    }
}

#[cfg_attr(resid_extended, unsafe(no_mangle))]
unsafe extern "C" fn resid_number_convert(value: *const u8, from: Type, to: Type, out: *mut u8) {
    // SAFETY: the arguments are as `abi` lists them.
    unsafe {
        convert(Stored::new(value, from), to)
            .or_abort()
            .store(to, out)
    }
}

#[cfg_attr(resid_extended, unsafe(no_mangle))]
unsafe extern "C" fn resid_number_wrap(value: *const u8, from: Type, to: Type, out: *mut u8) {
    // SAFETY: the arguments are as `abi` lists them.
    unsafe { Value::Integer(width(to).wrap(integer(Stored::new(value, from)))).store(to, out) }
}
