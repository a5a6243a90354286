//! Why an operation ends the program, and the exact message for each cause.

use core::fmt;

/// What comes before the index, and before the length, in the message of [`Abort::Index`].
pub const BAD_INDEX_WORDS: [&str; 2] = ["list index out of bounds: index ", ", length "];

/// A failure of a builtin operation. Its `Display` form is the text after `resid: abort: `.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Abort {
    Overflow,
    DivisionByZero,
    Conversion,
    Index {
        index: i128,
        length: usize,
    },
    Pattern,
    InteriorZero,
    BadRegex,
    RegexSyntax(PatternFault),
    /// An argument that a library function does not take, with the whole message.
    Argument(&'static str),
    DecDivisionByZero,
    DecNotWhole,
    DecOutOfRange,
    DecExponent,
    DecSyntax,
    NoRandomness,
    OutOfMemory,
    StackOverflow,
}

/// What is wrong with a pattern of `regex.resid`, and how many code points come before that.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PatternFault {
    pub cause: &'static str,
    pub offset: usize,
}

impl fmt::Display for PatternFault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} at offset {}", self.cause, self.offset)
    }
}

impl Abort {
    /// An index, or the end of a run of them, that lies outside a list.
    pub fn index(index: impl Into<i128>, length: usize) -> Self {
        let index = index.into();
        Self::Index { index, length }
    }
}

impl fmt::Display for Abort {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Abort::Overflow => "integer overflow in checked arithmetic",
            Abort::DivisionByZero => "integer division by zero",
            Abort::Conversion => "numeric conversion out of range",
            Abort::Index { index, length } => {
                let [before_index, before_length] = BAD_INDEX_WORDS;
                return write!(f, "{before_index}{index}{before_length}{length}");
            }
            Abort::Pattern => "irrefutable pattern did not match",
            Abort::InteriorZero => "bytes continue after a zero byte",
            Abort::BadRegex => "invalid regular expression",
            Abort::RegexSyntax(fault) => return write!(f, "invalid regular expression: {fault}"),
            Abort::Argument(message) => message,
            Abort::DecDivisionByZero => "dec: division by zero",
            Abort::DecNotWhole => "dec: non-integer to Int",
            Abort::DecOutOfRange => "dec: value out of range for Int",
            Abort::DecExponent => "dec: exponent out of range",
            Abort::DecSyntax => "dec: bad decimal string",
            Abort::NoRandomness => "the system gives no random bytes",
            Abort::OutOfMemory => "out of memory",
            Abort::StackOverflow => "stack overflow",
        })
    }
}
