//! Floats to text and back, exactly as C's `printf` and `strtod` give them.

use crate::text;
use alloc::format;
use alloc::string::String;
use core::fmt::LowerExp;
use core::str::FromStr;

/// What an f-string hole gives for a `Float`.
pub fn text(value: f64) -> String {
    shortest(value, 15)
}

/// What an f-string hole gives for a `Float(32)`.
pub fn text32(value: f32) -> String {
    shortest(value, 8)
}

/// C's `%.Nf`.
pub fn fixed(value: f64, precision: usize) -> String {
    special(value).unwrap_or_else(|| format!("{value:.precision$}"))
}

/// C's `%.Ne`.
pub fn scientific(value: f64, precision: usize) -> String {
    special(value).unwrap_or_else(|| {
        let text = format!("{value:.precision$e}");
        let (mantissa, exponent) = split_exponent(&text);
        format!("{mantissa}e{exponent:+03}")
    })
}

/// C's `%.Ng`, for one digit or more.
pub fn general(value: f64, digits: usize) -> String {
    special(value).unwrap_or_else(|| lay_out(&format!("{value:.0$e}", digits - 1), digits))
}

fn special(value: f64) -> Option<String> {
    match value {
        f64::INFINITY => Some("inf".into()),
        f64::NEG_INFINITY => Some("-inf".into()),
        _ => value.is_nan().then(|| "nan".into()),
    }
}

fn shortest<F>(value: F, last_positional: i32) -> String
where
    F: Copy + PartialEq + LowerExp + FromStr + Into<f64>,
{
    if let Some(text) = special(value.into()) {
        return text;
    }
    // Rust's shortest form is only a lower bound: it need not be the correctly rounded one.
    let bound = format!("{value:e}");
    let mut digits = split_exponent(&bound)
        .0
        .bytes()
        .filter(u8::is_ascii_digit)
        .count();
    let rounded = loop {
        let rounded = format!("{value:.0$e}", digits - 1);
        if rounded.parse().ok() == Some(value) {
            break rounded;
        }
        digits += 1;
    };
    match split_exponent(&rounded).1 {
        exponent if (digits as i32..=last_positional).contains(&exponent) => {
            general(value.into(), exponent as usize + 1)
        }
        _ => lay_out(&rounded, digits),
    }
}

fn split_exponent(text: &str) -> (&str, i32) {
    let (mantissa, exponent) = text.split_once('e').unwrap_or((text, "0"));
    (mantissa, exponent.parse().unwrap_or(0))
}

/// Turns Rust's `{:e}` form with so many digits into C's `%g`.
fn lay_out(text: &str, digits: usize) -> String {
    let (mantissa, exponent) = split_exponent(text);
    let mantissa = trim_fraction(mantissa);
    if exponent < -4 || exponent >= digits as i32 {
        return format!("{mantissa}e{exponent:+03}");
    }
    let digits: String = mantissa.chars().filter(char::is_ascii_digit).collect();
    positional(mantissa.starts_with('-'), &digits, exponent.into())
}

/// Digits without an exponent, where the first stands for that power of ten.
pub(crate) fn positional(negative: bool, digits: &str, exponent: i64) -> String {
    let sign = if negative { "-" } else { "" };
    if exponent < 0 {
        return [sign, "0.", &"0".repeat((-exponent - 1) as usize), digits].concat();
    }
    let whole_digits = exponent as usize + 1;
    match digits.split_at_checked(whole_digits) {
        Some((whole, "")) => [sign, whole].concat(),
        Some((whole, fraction)) => [sign, whole, ".", fraction].concat(),
        None => [sign, digits, &"0".repeat(whole_digits - digits.len())].concat(),
    }
}

/// Drops trailing fractional zeros, and then a bare point.
pub(crate) fn trim_fraction(text: &str) -> &str {
    if text.contains('.') {
        text.trim_end_matches('0').trim_end_matches('.')
    } else {
        text
    }
}

/// `str_parse_float`, or `None` where `str_is_float` is false.
pub fn parse(text: &[u8]) -> Option<f64> {
    let text = str::from_utf8(text).ok()?;
    let text = text.trim_start_matches(|c| u8::try_from(c).is_ok_and(text::is_space));
    let text = text.trim_end_matches([' ', '\t']);
    let (negative, unsigned) = text::split_sign(text.as_bytes());
    let magnitude = match unsigned {
        [b'0', b'x' | b'X', digits @ ..] => parse_hex(digits)?,
        [
            b'n' | b'N',
            b'a' | b'A',
            b'n' | b'N',
            b'(',
            payload @ ..,
            b')',
        ] => {
            let plain = payload
                .iter()
                .all(|&byte| byte.is_ascii_alphanumeric() || byte == b'_');
            plain.then_some(f64::NAN)?
        }
        _ => return text.parse().ok(),
    };
    Some(if negative { -magnitude } else { magnitude })
}

/// What follows `0x` in a hexadecimal float.
fn parse_hex(text: &[u8]) -> Option<f64> {
    let (digits, power) = match text.iter().position(|byte| matches!(byte, b'p' | b'P')) {
        Some(at) => (&text[..at], text::parse_int(&text[at + 1..])?),
        None => (text, 0),
    };
    let (whole, fraction) = match digits.iter().position(|&byte| byte == b'.') {
        Some(at) => (&digits[..at], &digits[at + 1..]),
        None => (digits, &[][..]),
    };
    if whole.is_empty() && fraction.is_empty() {
        return None;
    }
    let (mut mantissa, mut scale) = (0u64, -4 * fraction.len() as i64);
    for &byte in whole.iter().chain(fraction) {
        let digit = u64::from(char::from(byte).to_digit(16)?);
        if mantissa >> 60 == 0 {
            mantissa = mantissa << 4 | digit;
        } else {
            // Digits far below the last one kept only break ties.
            mantissa |= u64::from(digit != 0);
            scale += 4;
        }
    }
    Some(round_binary(
        mantissa,
        power.saturating_add(scale).clamp(-2000, 2000),
    ))
}

/// The double nearest to `mantissa * 2^power`, ties to even.
fn round_binary(mantissa: u64, power: i64) -> f64 {
    const LEAST_POWER: i64 = -1074;
    let Some(top_bit) = mantissa.checked_ilog2() else {
        return 0.0;
    };
    let unit = (power + i64::from(top_bit) - 52).max(LEAST_POWER);
    // The mantissa in units of the last place, with 64 bits of fraction.
    let shift = 64 + power - unit;
    let scaled = if shift < 0 {
        0
    } else {
        u128::from(mantissa) << shift
    };
    let (whole, fraction) = (scaled >> 64, scaled as u64);
    let up = fraction > 1 << 63 || (fraction == 1 << 63 && whole % 2 == 1);
    // The hidden bit, and any carry out of the mantissa, add themselves to the exponent field.
    let bits = (((unit - LEAST_POWER) as u128) << 52) + whole + u128::from(up);
    f64::from_bits(bits.min(f64::INFINITY.to_bits().into()) as u64)
}
