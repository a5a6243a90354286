//! Why an operation ends the program, and the exact message for each cause.

use core::fmt;

/// A failure of a builtin operation. Its `Display` form is the text after `resid: abort: `.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Abort {
    Overflow,
    DivisionByZero,
    Conversion,
    Index { index: i64, length: usize },
    Pattern,
    InteriorZero,
    BadRegex,
    DecDivisionByZero,
    DecNotWhole,
    DecOutOfRange,
    DecExponent,
    DecSyntax,
    OutOfMemory,
    StackOverflow,
}

impl fmt::Display for Abort {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Abort::Overflow => "integer overflow in checked arithmetic",
            Abort::DivisionByZero => "integer division by zero",
            Abort::Conversion => "numeric conversion out of range",
            Abort::Index { index, length } => {
                return write!(
                    f,
                    "list index out of bounds: index {index}, length {length}"
                );
            }
            Abort::Pattern => "irrefutable pattern did not match",
            Abort::InteriorZero => "bytes continue after a zero byte",
            Abort::BadRegex => "invalid regular expression",
            Abort::DecDivisionByZero => "dec: division by zero",
            Abort::DecNotWhole => "dec: non-integer to Int",
            Abort::DecOutOfRange => "dec: value out of range for Int",
            Abort::DecExponent => "dec: exponent out of range",
            Abort::DecSyntax => "dec: bad decimal string",
            Abort::OutOfMemory => "out of memory",
            Abort::StackOverflow => "stack overflow",
        })
    }
}
