//! Arithmetic on machine numbers for which the code generator has no instruction.

use super::abort::OrAbort;
use crate::abort::Abort;

/// The functions that a signed and an unsigned type of 128 bits each have.
macro_rules! helpers {
    ($int:ident) => {
        const _: () = {
            #[unsafe(export_name = concat!("resid_", stringify!($int), "_multiply"))]
            extern "C" fn multiply(left: $int, right: $int) -> $int {
                left.checked_mul(right).ok_or(Abort::Overflow).or_abort()
            }

            #[unsafe(export_name = concat!("resid_", stringify!($int), "_saturating_mul"))]
            extern "C" fn saturating_mul(left: $int, right: $int) -> $int {
                left.saturating_mul(right)
            }

            #[unsafe(export_name = concat!("resid_", stringify!($int), "_divide"))]
            extern "C" fn divide(left: $int, right: $int) -> $int {
                left.checked_div(divisor(right))
                    .ok_or(Abort::Overflow)
                    .or_abort()
            }

            #[unsafe(export_name = concat!("resid_", stringify!($int), "_remainder"))]
            extern "C" fn remainder(left: $int, right: $int) -> $int {
                left.wrapping_rem(divisor(right))
            }

            #[unsafe(export_name = concat!("resid_", stringify!($int), "_to_float"))]
            extern "C" fn to_float(number: $int) -> f64 {
                number as f64
            }

            #[unsafe(export_name = concat!("resid_", stringify!($int), "_to_float32"))]
            extern "C" fn to_float32(number: $int) -> f32 {
                number as f32
            }

            #[unsafe(export_name = concat!("resid_float_to_", stringify!($int)))]
            extern "C" fn from_float(number: f64) -> $int {
                // As a float, `MAX` rounds up to the first value that does not fit.
                let fits =
                    (number >= $int::MIN as f64 || number > -1.0) && number < $int::MAX as f64;
                fits.then_some(number as $int)
                    .ok_or(Abort::Conversion)
                    .or_abort()
            }
        };
    };
}

helpers!(i128);
helpers!(u128);

fn divisor<T: Default + PartialEq>(number: T) -> T {
    (number != T::default())
        .then_some(number)
        .ok_or(Abort::DivisionByZero)
        .or_abort()
}

#[unsafe(no_mangle)]
extern "C" fn resid_i128_wrapping_div(left: i128, right: i128) -> i128 {
    left.wrapping_div(divisor(right))
}

#[unsafe(no_mangle)]
extern "C" fn resid_float_remainder(left: f64, right: f64) -> f64 {
    libm::fmod(left, right)
}

#[unsafe(no_mangle)]
extern "C" fn resid_sqrt(number: f64) -> f64 {
    libm::sqrt(number)
}
