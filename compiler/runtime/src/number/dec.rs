//! Decimal floating point. The precision belongs to the type, so each operation is told it.
//!
//! Invariant: zero and *big integers* have exponent 0, and no other coefficient has trailing zeros.
//! So equal values are equal in memory, and cost follows the digits that a value really has, not its
//! type's. Big integers keep their zeros so that adding two needs no power of ten to align them.

use super::integer::Width;
use super::limbs::Limbs;
use crate::abort::Abort;
use crate::{float, text};
use alloc::format;
use alloc::string::{String, ToString};
use alloc::vec::Vec;
use core::cmp::Ordering;
use num_bigint::{BigInt, BigUint, Sign};
use num_integer::Integer;
use num_traits::{One, Signed, Zero};

/// How far from zero the power of ten of a value's first digit can be.
const EXPONENT_LIMIT: i64 = 1_000_000;
/// Arithmetic on a coefficient up to this size is quick, however it is done.
const SHORT_BITS: u64 = 1024;
/// A power of ten is estimated to so many more bits than a quotient by it needs.
const GUARD_BITS: u64 = 128;

/// A value of any `Dec(N)`: `coefficient * 10^exponent`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Dec {
    coefficient: BigInt,
    exponent: i64,
}

impl Dec {
    /// `coefficient * 10^exponent`, rounded half away from zero to so many digits.
    pub fn new(coefficient: BigInt, mut exponent: i64, digits: u32) -> Result<Dec, Abort> {
        let (sign, mut magnitude) = coefficient.into_parts();
        if magnitude.is_zero() {
            return Ok(Dec::default());
        }
        if let Some(surplus) = long_surplus(magnitude.bits(), digits) {
            let quotient = without_last_digits(&magnitude, 0, surplus);
            magnitude = quotient.unwrap_or_else(|| magnitude / power_of_ten(surplus));
            exponent = exponent.saturating_add(surplus);
        }
        if digit_bounds(&magnitude).1 > digits.into() {
            let excess = digit_count(&magnitude) - i64::from(digits);
            if excess > 0 {
                magnitude = (magnitude / power_of_ten(excess - 1) + 5u8) / 10u8;
                exponent = exponent.saturating_add(excess);
            }
        }
        let (magnitude, exponent) = normal_form(magnitude, exponent);
        let in_range = |count: i64| {
            (-EXPONENT_LIMIT..=EXPONENT_LIMIT).contains(&exponent.saturating_add(count - 1))
        };
        let (least, most) = digit_bounds(&magnitude);
        if (in_range(least) && in_range(most)) || in_range(digit_count(&magnitude)) {
            Ok(Dec {
                coefficient: BigInt::from_biguint(sign, magnitude),
                exponent,
            })
        } else {
            Err(Abort::DecExponent)
        }
    }

    /// The same, if the leading limbs of a long coefficient are enough to tell.
    pub fn of_leading(
        coefficient: Limbs,
        exponent: i64,
        digits: u32,
    ) -> Option<Result<Dec, Abort>> {
        let surplus = long_surplus(coefficient.bits(), digits)?;
        let needed = (8 * (digits as usize + 4) + 2 * GUARD_BITS as usize) / 64;
        let dropped = coefficient.magnitude.len().checked_sub(needed)?;
        let bytes = coefficient.magnitude[dropped..]
            .iter()
            .flat_map(|limb| limb.to_le_bytes());
        let leading = BigUint::from_bytes_le(&Vec::from_iter(bytes));
        let quotient = without_last_digits(&leading, 64 * dropped as u64, surplus)?;
        let sign = if coefficient.is_negative {
            Sign::Minus
        } else {
            Sign::Plus
        };
        Some(Dec::new(
            BigInt::from_biguint(sign, quotient),
            exponent.saturating_add(surplus),
            digits,
        ))
    }

    /// Whether a `Dec(digits)` surely holds this integer as it is, with exponent 0.
    pub fn is_big_integer(value: Limbs, digits: u32) -> bool {
        let most = i64::from(digits).min(EXPONENT_LIMIT);
        is_big_integer(value.bits(), value.twos()) && digits_of_bits(value.bits()).1 <= most
    }

    /// A value from what [`Dec::coefficient`] and [`Dec::exponent`] gave.
    pub fn from_parts(coefficient: BigInt, exponent: i64) -> Dec {
        Dec {
            coefficient,
            exponent,
        }
    }

    /// Reads text such as `-4.20` or `1e-3`.
    pub fn parse(text: &[u8], digits: u32) -> Result<Dec, Abort> {
        let (negative, text) = text::split_sign(text);
        let mut halves = text.splitn(2, |byte| matches!(byte, b'e' | b'E'));
        let mut mantissa = halves
            .next()
            .unwrap_or_default()
            .splitn(2, |&byte| byte == b'.');
        let power = halves
            .next()
            .map_or(Some(0), text::parse_int)
            .ok_or(Abort::DecSyntax)?;
        let whole = mantissa.next().unwrap_or_default();
        let fraction = mantissa.next().unwrap_or_default();
        let all: Vec<u8> = whole
            .iter()
            .chain(fraction)
            .map(|b| b.wrapping_sub(b'0'))
            .collect();
        if all.is_empty() || all.iter().any(|&digit| digit > 9) {
            return Err(Abort::DecSyntax);
        }
        // One digit past the precision decides the rounding.
        let zeros = all.iter().take_while(|&&digit| digit == 0).count();
        let kept = all.len().min(zeros + digits as usize + 1);
        let sign = if negative { Sign::Minus } else { Sign::Plus };
        let coefficient = BigInt::from_radix_be(sign, &all[..kept], 10).ok_or(Abort::DecSyntax)?;
        Dec::new(
            coefficient,
            power.saturating_add(whole.len() as i64 - kept as i64),
            digits,
        )
    }

    pub fn coefficient(&self) -> &BigInt {
        &self.coefficient
    }

    pub fn exponent(&self) -> i64 {
        self.exponent
    }

    /// The conversion to `Dec(digits)`.
    pub fn round(&self, digits: u32) -> Result<Dec, Abort> {
        Dec::new(self.coefficient.clone(), self.exponent, digits)
    }

    pub fn negate(&self) -> Dec {
        Dec {
            coefficient: -&self.coefficient,
            exponent: self.exponent,
        }
    }

    /// The sum of two values of `Dec(digits)`.
    pub fn add(&self, other: &Dec, digits: u32) -> Result<Dec, Abort> {
        for (large, small) in [(self, other), (other, self)] {
            let negligible = small.top().1 < large.top().0 - i64::from(digits) - 2;
            if small.coefficient.is_zero() || (negligible && !large.coefficient.is_zero()) {
                return large.round(digits);
            }
        }
        let (low, high) = if self.exponent < other.exponent {
            (self, other)
        } else {
            (other, self)
        };
        Dec::new(
            high.scaled_to(low.exponent) + &low.coefficient,
            low.exponent,
            digits,
        )
    }

    pub fn subtract(&self, other: &Dec, digits: u32) -> Result<Dec, Abort> {
        self.add(&other.negate(), digits)
    }

    pub fn multiply(&self, other: &Dec, digits: u32) -> Result<Dec, Abort> {
        Dec::new(
            &self.coefficient * &other.coefficient,
            self.exponent + other.exponent,
            digits,
        )
    }

    pub fn divide(&self, other: &Dec, digits: u32) -> Result<Dec, Abort> {
        let (dividend, divisor) = (self.coefficient.magnitude(), other.coefficient.magnitude());
        let twos = divisor.trailing_zeros().ok_or(Abort::DecDivisionByZero)?;
        let full = i64::from(digits) + 2 + digit_bounds(divisor).1 - digit_bounds(dividend).0;
        let full = full.max(0);
        // A quotient that ends does so within as many places as the divisor has twos or fives.
        let ending = if is_multiple_of_five(divisor) {
            divisor.bits() / 2
        } else {
            twos
        };
        let quotient = |places| {
            self.scaled_to(self.exponent - places)
                .div_rem(&other.coefficient)
        };
        let mut places = full.min(ending as i64);
        let (mut result, remainder) = quotient(places);
        if !remainder.is_zero() && places < full {
            places = full;
            result = quotient(places).0;
        }
        Dec::new(result, self.exponent - other.exponent - places, digits)
    }

    /// The conversion to an integer type.
    pub fn to_integer(&self, width: Width) -> Result<BigInt, Abort> {
        if self.exponent < 0 {
            return Err(Abort::DecNotWhole);
        }
        if self.exponent > width.bits.into() {
            return Err(Abort::DecOutOfRange);
        }
        width
            .convert(self.scaled_to(0))
            .map_err(|_| Abort::DecOutOfRange)
    }

    /// What an f-string hole gives for the value as a `Dec(digits)`.
    pub fn text(&self, digits: u32) -> String {
        if self.coefficient.is_zero() {
            return ["0.", &"0".repeat(digits as usize)].concat();
        }
        let mut shown = self.coefficient.magnitude().to_string();
        let first = self.exponent + shown.len() as i64 - 1;
        shown += &"0".repeat((digits as usize).saturating_sub(shown.len()));
        float::positional(self.coefficient.is_negative(), &shown, first)
    }

    pub(super) fn scientific(&self) -> String {
        format!("{}e{}", self.coefficient, self.exponent)
    }

    /// The coefficient for an exponent that is not above the value's own.
    fn scaled_to(&self, exponent: i64) -> BigInt {
        match self.exponent - exponent {
            0 => self.coefficient.clone(),
            places => &self.coefficient * BigInt::from(power_of_ten(places)),
        }
    }

    /// Bounds on the power of ten just above the first digit.
    fn top(&self) -> (i64, i64) {
        let (least, most) = digit_bounds(self.coefficient.magnitude());
        (self.exponent + least, self.exponent + most)
    }
}

impl Ord for Dec {
    fn cmp(&self, other: &Dec) -> Ordering {
        let sign = self.coefficient.sign();
        if sign != other.coefficient.sign() || self.exponent == other.exponent {
            return self.coefficient.cmp(&other.coefficient);
        }
        let (ours, theirs) = (self.top(), other.top());
        if ours.1 < theirs.0 || theirs.1 < ours.0 {
            return if sign == Sign::Minus {
                theirs.cmp(&ours)
            } else {
                ours.cmp(&theirs)
            };
        }
        let exponent = self.exponent.min(other.exponent);
        self.scaled_to(exponent).cmp(&other.scaled_to(exponent))
    }
}

impl PartialOrd for Dec {
    fn partial_cmp(&self, other: &Dec) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

fn power_of_ten(power: i64) -> BigUint {
    BigUint::from(10u8).pow(power as u32)
}

/// The one way to store `magnitude * 10^exponent`, which is not zero.
fn normal_form(mut magnitude: BigUint, mut exponent: i64) -> (BigUint, i64) {
    if exponent < 0 {
        exponent += strip_zeros(&mut magnitude);
    }
    // Each zero that the exponent stands for adds a factor of two, and less than four bits.
    if let Ok(zeros) = u32::try_from(exponent).map(u64::from)
        && is_big_integer(magnitude.bits() + 4 * zeros, twos(&magnitude) + zeros)
    {
        if exponent > 0 {
            magnitude *= power_of_ten(core::mem::take(&mut exponent));
        }
        if is_big_integer(magnitude.bits(), twos(&magnitude)) {
            return (magnitude, 0);
        }
    }
    let stripped = strip_zeros(&mut magnitude);
    (magnitude, exponent.saturating_add(stripped))
}

/// Whether a whole number is long, and has too few factors of two to be mostly trailing zeros.
fn is_big_integer(bits: u64, twos: u64) -> bool {
    bits > SHORT_BITS && 5 * twos <= bits
}

fn twos(number: &BigUint) -> u64 {
    number.trailing_zeros().unwrap_or(0)
}

/// How many digits of a long number can be cut off, if that is most of them. One digit past the
/// precision decides the rounding.
fn long_surplus(bits: u64, digits: u32) -> Option<i64> {
    let surplus = digits_of_bits(bits).0 - i64::from(digits) - 1;
    (surplus > i64::from(digits) && bits > SHORT_BITS).then_some(surplus)
}

/// A number over `10^count`, given without its lowest `dropped` bits, at a cost that follows the size
/// of the quotient. Nothing, if that is too near a whole number to tell.
fn without_last_digits(number: &BigUint, dropped: u64, count: i64) -> Option<BigUint> {
    let precision = 4 * (digits_of_bits(number.bits() + dropped).1 - count) as u64 + GUARD_BITS;
    // The power lies between `low << shift` and `high << shift`.
    let (mut low, mut high, mut shift) = (BigUint::one(), BigUint::one(), 0);
    for bit in (0..=count.ilog2()).rev() {
        let factor = if count >> bit & 1 == 1 { 10u8 } else { 1 };
        low = low.pow(2) * factor;
        high = high.pow(2) * factor;
        let cut = low.bits().saturating_sub(precision);
        if cut > 0 {
            low >>= cut;
            high = (high >> cut) + 1u8;
        }
        shift = 2 * shift + cut;
    }
    let top = number >> shift.checked_sub(dropped)?;
    let quotient = &top / low;
    (quotient == top / high).then_some(quotient)
}

fn digit_bounds(number: &BigUint) -> (i64, i64) {
    digits_of_bits(number.bits())
}

/// The least and the most decimal digits that a number of this many bits can have.
fn digits_of_bits(bits: u64) -> (i64, i64) {
    // log10(2) lies between these two billionths.
    let bits = bits as i64;
    (
        (bits - 1) * 301_029_995 / 1_000_000_000 + 1,
        bits * 301_029_996 / 1_000_000_000 + 1,
    )
}

fn digit_count(number: &BigUint) -> i64 {
    let (least, most) = digit_bounds(number);
    if least < most && number.bits() > SHORT_BITS {
        // The logarithm tells, unless the number is very near a power of ten.
        let shift = number.bits() - 64;
        let leading = (number >> shift).iter_u64_digits().next().unwrap_or(1);
        let logarithm = libm::log10(leading as f64) + shift as f64 * core::f64::consts::LOG10_2;
        if (logarithm - libm::round(logarithm)).abs() > 1e-6 {
            return logarithm as i64 + 1;
        }
    }
    (least..most)
        .find(|&count| *number < power_of_ten(count))
        .unwrap_or(most)
}

/// Since 2^64 leaves 1 when divided by 5, summing the limbs spares a long division.
fn is_multiple_of_five(number: &BigUint) -> bool {
    number
        .iter_u64_digits()
        .map(u128::from)
        .sum::<u128>()
        .is_multiple_of(5)
}

/// Removes the trailing zeros of a number that is not zero, and counts them.
fn strip_zeros(number: &mut BigUint) -> i64 {
    let (mut stripped, mut step) = (0, 1);
    while number.is_even() && is_multiple_of_five(number) {
        let (quotient, remainder) = number.div_rem(&power_of_ten(step));
        if remainder.is_zero() {
            *number = quotient;
            stripped += step;
            step *= 2;
        } else {
            step /= 2;
        }
    }
    stripped
}
