//! Number types: their widths, which is wider, and which converts to which by itself.
//!
//! Where a width is a parameter, the answer is generous, and each copy has the last word.

use super::Former;
use crate::checker::Checker;
use resid_graph::{IntType, Type, TypeId};

const MAX_INT_BITS: u32 = 16_384;
const MAX_DEC_DIGITS: u32 = 10_000_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Class {
    Signed,
    Unsigned,
    Float,
    Dec,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Number {
    pub class: Class,
    /// Bits or digits; absent if it is a parameter.
    pub width: Option<u32>,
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

impl Checker<'_> {
    pub fn number(&self, ty: TypeId) -> Option<Number> {
        let class = Class::of(self.former(ty).filter(|_| !self.has_hole(ty))?)?;
        let width = match self.graph.types[ty] {
            Type::Int(IntType { bits, .. }) | Type::Float(bits) | Type::Dec(bits) => Some(bits),
            _ => None,
        };
        Some(Number { class, width })
    }

    pub fn class(&self, ty: TypeId) -> Option<Class> {
        Some(self.number(ty)?.class)
    }

    pub fn is_integer(&self, ty: TypeId) -> bool {
        self.class(ty).is_some_and(Class::is_integer)
    }

    pub fn number_type(&mut self, class: Class, width: u32) -> TypeId {
        self.intern(match class {
            Class::Signed | Class::Unsigned => Type::Int(IntType {
                signed: class == Class::Signed,
                bits: width,
            }),
            Class::Float => Type::Float(width),
            Class::Dec => Type::Dec(width),
        })
    }

    /// The narrowest signed type, `Int` or wider, that has so many bits.
    pub fn signed_type_of_at_least(&mut self, bits: u64) -> TypeId {
        let bits = bits.clamp(64, MAX_INT_BITS.into()) as u32;
        let width = if bits <= 512 {
            bits.next_power_of_two()
        } else {
            bits.next_multiple_of(64)
        };
        self.number_type(Class::Signed, width)
    }

    /// Whether a value converts to another number type without a cast.
    pub fn widens(&self, from: TypeId, to: TypeId) -> bool {
        let (Some(from), Some(to)) = (self.number(from), self.number(to)) else {
            return false;
        };
        let widths = from.width.zip(to.width);
        match (from.class, to.class) {
            (Class::Dec, Class::Dec) => true,
            (Class::Unsigned, Class::Signed) => widths.is_none_or(|(from, to)| from < to),
            (from, to) => from == to && widths.is_none_or(|(from, to)| from <= to),
        }
    }

    /// The type at which an operator works on two numbers, unless they do not mix.
    pub fn common_number(&self, a: TypeId, b: TypeId) -> Option<TypeId> {
        let (left, right) = (self.number(a)?, self.number(b)?);
        match (left.class, right.class) {
            (Class::Float, other) if other.is_integer() => Some(a),
            (other, Class::Float) if other.is_integer() => Some(b),
            _ if left.class != right.class => None,
            _ => Some(if left.width >= right.width { a } else { b }),
        }
    }
}
