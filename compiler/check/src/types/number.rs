//! The classes of numbers, and the widths that each has.

use super::former::Former;

pub(crate) const MAX_INT_BITS: u32 = 16_384;

const MAX_DEC_DIGITS: u32 = 10_000_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Class {
    Signed,
    Unsigned,
    Float,
    Dec,
}

impl Class {
    pub fn is_integer(self) -> bool {
        matches!(self, Class::Signed | Class::Unsigned)
    }

    pub fn has_width(self, width: u32) -> bool {
        match self {
            Class::Signed | Class::Unsigned => {
                matches!(width, 8 | 16 | 32)
                    || (width.is_multiple_of(64) && (64..=MAX_INT_BITS).contains(&width))
            }
            Class::Float => matches!(width, 16 | 32 | 64 | 128),
            Class::Dec => (1..=MAX_DEC_DIGITS).contains(&width),
        }
    }

    /// Every width of an integer or a float.
    pub fn bit_widths(self) -> impl Iterator<Item = u32> {
        (8..=MAX_INT_BITS).filter(move |&width| self.has_width(width))
    }

    /// The width of `Int`, `UInt`, `Float` or `Dec`, where none is written.
    pub fn usual_width(self) -> u32 {
        if self == Class::Dec { 34 } else { 64 }
    }

    /// The widths that it has, for a hint.
    pub fn widths(self) -> &'static str {
        match self {
            Class::Signed | Class::Unsigned => {
                "an integer has 8, 16 or 32 bits, or a multiple of 64 up to 16384"
            }
            Class::Float => "a float has 16, 32, 64 or 128 bits",
            Class::Dec => "a `Dec` has from 1 to 10000000 digits",
        }
    }

    pub fn of(former: Former) -> Option<Self> {
        match former {
            Former::Int => Some(Class::Signed),
            Former::UInt => Some(Class::Unsigned),
            Former::Float => Some(Class::Float),
            Former::Dec => Some(Class::Dec),
            _ => None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Number {
    pub class: Class,
    /// Bits or digits; absent if it is a parameter.
    pub width: Option<u32>,
}
