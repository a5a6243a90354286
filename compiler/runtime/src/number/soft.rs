//! IEEE 754 arithmetic in software, on the bits of a float of any of the four sizes.

use super::dec::Dec;
use crate::abort::Abort;
use crate::float;
use alloc::format;
use alloc::string::{String, ToString};
use core::cmp::Ordering;
use num_bigint::{BigInt, BigUint, Sign};
use num_traits::{Signed, ToPrimitive, Zero};
use rustc_apfloat::ieee::{Double, Half, Quad, Single};
use rustc_apfloat::{Float, FloatConvert};

/// A float type. Its values are passed as their bits, in the low end of a `u128`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum Precision {
    Half = 16,
    Single = 32,
    Double = 64,
    Quad = 128,
}

/// An operation on two floats.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum FloatOp {
    Add,
    Subtract,
    Multiply,
    Divide,
    /// C's `fmod`.
    Remainder,
}

/// Evaluates the body with `$F` naming the type that has this precision.
macro_rules! with_type {
    ($precision:expr, $F:ident => $body:expr) => {
        match $precision {
            Precision::Half => with_type!(@ Half, $F, $body),
            Precision::Single => with_type!(@ Single, $F, $body),
            Precision::Double => with_type!(@ Double, $F, $body),
            Precision::Quad => with_type!(@ Quad, $F, $body),
        }
    };
    (@ $type:ty, $F:ident, $body:expr) => {{
        type $F = $type;
        $body
    }};
}

impl Precision {
    /// The precision of `Float(bits)`, for 16, 32, 64 or 128 bits.
    pub fn of(bits: u32) -> Precision {
        match bits {
            16 => Precision::Half,
            32 => Precision::Single,
            64 => Precision::Double,
            _ => Precision::Quad,
        }
    }

    /// The bit that negation flips and `abs` clears.
    pub fn sign_bit(self) -> u128 {
        1 << (self as u32 - 1)
    }

    pub fn apply(self, op: FloatOp, a: u128, b: u128) -> u128 {
        with_type!(self, F => {
            let (a, b) = (F::from_bits(a), F::from_bits(b));
            let result = match op {
                FloatOp::Add => a + b,
                FloatOp::Subtract => a - b,
                FloatOp::Multiply => a * b,
                FloatOp::Divide => a / b,
                FloatOp::Remainder => a.c_fmod(b),
            };
            result.value.to_bits()
        })
    }

    /// `None` if either is NaN.
    pub fn compare(self, a: u128, b: u128) -> Option<Ordering> {
        with_type!(self, F => F::from_bits(a).partial_cmp(&F::from_bits(b)))
    }

    /// The nearest float of another precision.
    pub fn convert(self, bits: u128, target: Precision) -> u128 {
        let exact: Quad = with_type!(self, F => F::from_bits(bits).convert(&mut false).value);
        with_type!(target, F => FloatConvert::<F>::convert(exact, &mut false).value.to_bits())
    }

    /// The float nearest to an integer.
    pub fn round_integer(self, value: &BigInt) -> u128 {
        // Bits below the top 128 only break ties, so one bit stands for them all.
        let dropped = value.bits().saturating_sub(128);
        let sticky = value.trailing_zeros().is_some_and(|zeros| zeros < dropped);
        let top = (value.magnitude() >> dropped).to_u128().unwrap_or(0) | u128::from(sticky);
        let bits = with_type!(self, F => F::from_u128(top).value.scalbn(dropped as i32).to_bits());
        if value.is_negative() {
            bits | self.sign_bit()
        } else {
            bits
        }
    }

    /// The float nearest to a `Dec`.
    pub fn round_dec(self, value: &Dec) -> u128 {
        self.parse(&value.scientific()).unwrap_or(0)
    }

    /// The float nearest to decimal text.
    pub fn parse(self, text: &str) -> Option<u128> {
        match self {
            Precision::Single => text.parse::<f32>().ok().map(|near| near.to_bits().into()),
            Precision::Double => text.parse::<f64>().ok().map(|near| near.to_bits().into()),
            _ => with_type!(self, F => text.parse::<F>().ok().map(F::to_bits)),
        }
    }

    /// The float without its fraction; NaN and the infinities have no such integer.
    pub fn truncate(self, bits: u128) -> Result<BigInt, Abort> {
        let quad = self.convert(bits, Precision::Quad);
        let (mantissa, power) = split_quad(quad).ok_or(Abort::Conversion)?;
        let magnitude = if power < 0 {
            mantissa >> -power
        } else {
            mantissa << power
        };
        let sign = if quad >> 127 == 1 {
            Sign::Minus
        } else {
            Sign::Plus
        };
        Ok(BigInt::from_biguint(sign, magnitude))
    }
}

/// The magnitude of a finite `Float(128)`, as a mantissa and a power of two.
fn split_quad(bits: u128) -> Option<(BigUint, i32)> {
    const FRACTION_BITS: i32 = 112;
    const BIAS: i32 = 16383;
    let fraction = bits & ((1 << FRACTION_BITS) - 1);
    match (bits >> FRACTION_BITS) as i32 & 0x7fff {
        0x7fff => None,
        0 => Some((fraction.into(), 1 - BIAS - FRACTION_BITS)),
        field => Some((
            (fraction | 1 << FRACTION_BITS).into(),
            field - BIAS - FRACTION_BITS,
        )),
    }
}

/// What an f-string hole gives for a `Float(128)`.
pub fn quad_text(bits: u128) -> String {
    const DIGITS: usize = 36;
    let negative = bits >> 127 == 1;
    let Some((mantissa, power)) = split_quad(bits).filter(|(mantissa, _)| !mantissa.is_zero())
    else {
        let special = Precision::Quad.convert(bits, Precision::Double);
        return float::text(f64::from_bits(special as u64));
    };
    let exact = match power {
        0.. => mantissa << power,
        _ => mantissa * BigUint::from(5u8).pow(power.unsigned_abs()),
    };
    let exact = exact.to_string();
    let (kept, dropped) = exact.split_at(exact.len().min(DIGITS));
    let rounded = (kept.parse::<u128>().unwrap_or(0) + u128::from(dropped >= "5")).to_string();
    let exponent = (rounded.len() + dropped.len()) as i64 - 1 + i64::from(power.min(0));
    let digits = rounded.trim_end_matches('0');
    if (-6..=36).contains(&exponent) {
        float::positional(negative, digits, exponent)
    } else {
        format!("{}E{exponent:+03}", float::positional(negative, digits, 0))
    }
}
