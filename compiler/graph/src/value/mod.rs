//! Values that the compiler knows.
//!
//! Invariant: a value's type alone decides which variant holds it, and a value is read together with
//! its type. `==` and `Hash` mean "the very same value": they tell `0.0` from `-0.0`.

mod map;
mod view;

pub use map::{Keys, Map};
pub use view::Typed;

use crate::{IntType, NodeId};
use num_bigint::BigInt;
use num_traits::ToPrimitive;
use resid_runtime::number::{Dec, Precision, Width};
use resid_runtime::text::Text;
use smallvec::{SmallVec, smallvec};
use std::hash::{Hash, Hasher};
use std::sync::Arc;

/// The fields of a record, the payloads of a variant, or the captures of a closure.
pub type Parts = Arc<Vec<Value>>;

/// A value. Cloning is cheap.
#[derive(Clone, Debug, Default)]
pub enum Value {
    #[default]
    Void,
    Bool(bool),
    /// A signed integer of up to 64 bits.
    Int(i64),
    /// An unsigned integer of up to 64 bits.
    UInt(u64),
    /// An integer of a type wider than 64 bits.
    Wide(Arc<BigInt>),
    /// A float of up to 64 bits, held exactly.
    Float(f64),
    /// The bits of a `Float(128)`.
    Quad(Arc<u128>),
    Dec(Arc<Dec>),
    /// Text, bytes, or a builder of either.
    Text(Arc<Text>),
    /// A list, or a builder of one.
    List(Arc<Vec<Value>>),
    /// A map, or a set as a map to `Void`.
    Map(Arc<Map>),
    Record(Parts),
    Variant(u32, Parts),
    /// A checked `ClosureCode`, never a reduced one, and a value for each of its captures.
    Closure(NodeId, Parts),
}

impl Value {
    /// A `Str`.
    pub fn text(text: &str) -> Self {
        Self::Text(Arc::new(text.into()))
    }

    /// Text or bytes.
    pub fn bytes(bytes: impl Into<Text>) -> Self {
        Self::Text(Arc::new(bytes.into()))
    }

    /// A list.
    pub fn list(elements: impl IntoIterator<Item = Value>) -> Self {
        Self::List(Arc::new(elements.into_iter().collect()))
    }

    /// An integer of the given type, if it fits.
    pub fn integer(number: BigInt, ty: IntType) -> Option<Self> {
        let number = Width::from(ty).convert(number).ok()?;
        match (ty.bits, ty.signed) {
            (65.., _) => Some(Self::Wide(Arc::new(number))),
            (_, true) => number.to_i64().map(Self::Int),
            (_, false) => number.to_u64().map(Self::UInt),
        }
    }

    /// The float that has these bits.
    pub fn from_float_bits(bits: u128, precision: Precision) -> Self {
        Self::Float(match precision {
            Precision::Quad => return Self::Quad(Arc::new(bits)),
            Precision::Double => f64::from_bits(bits as u64),
            Precision::Single => f32::from_bits(bits as u32).into(),
            Precision::Half => f64::from_bits(precision.convert(bits, Precision::Double) as u64),
        })
    }

    /// The bits of the nearest float of that precision, if this is a float.
    pub fn to_float_bits(&self, precision: Precision) -> Option<u128> {
        Some(match (self, precision) {
            (Self::Float(number), Precision::Double) => number.to_bits().into(),
            (Self::Float(number), Precision::Single) => (*number as f32).to_bits().into(),
            (Self::Float(number), _) => {
                Precision::Double.convert(number.to_bits().into(), precision)
            }
            (Self::Quad(bits), _) => Precision::Quad.convert(**bits, precision),
            _ => return None,
        })
    }

    /// The number, if this is an integer.
    pub fn to_bigint(&self) -> Option<BigInt> {
        match self {
            Self::Wide(number) => Some(BigInt::clone(number)),
            _ => self.to_i128().map(BigInt::from),
        }
    }

    /// The elements, fields, payloads or captures; none for any other value.
    pub fn parts(&self) -> &[Value] {
        match self {
            Self::List(parts)
            | Self::Record(parts)
            | Self::Variant(_, parts)
            | Self::Closure(_, parts) => parts,
            _ => &[],
        }
    }

    /// Roughly the bytes that the value takes, leaving out the contents of its parts.
    pub fn own_size(&self) -> usize {
        const HEADER: usize = 32;
        match self {
            Self::Void | Self::Bool(_) | Self::Int(_) | Self::UInt(_) | Self::Float(_) => 0,
            Self::Wide(number) => HEADER + number.bits() as usize / 8,
            Self::Dec(number) => HEADER + number.coefficient().bits() as usize / 8,
            Self::Text(text) => HEADER + text.as_bytes().len(),
            Self::Map(map) => HEADER + map.len() * Self::ENTRY_SIZE,
            _ => HEADER + size_of_val(self.parts()),
        }
    }

    /// What `own_size` counts for each entry of a map.
    pub const ENTRY_SIZE: usize = 64;

    /// Roughly the bytes that the value would take if it shared nothing, unless that is more than
    /// `limit`. Shared parts can make this exponential, so bound a walk, `==` or a hash with it.
    pub fn size_within(&self, limit: usize) -> Option<usize> {
        let mut size = 0;
        let mut pending: SmallVec<[&Value; 16]> = smallvec![self];
        while let Some(value) = pending.pop() {
            size += value.own_size();
            if size > limit {
                return None;
            }
            match value {
                Self::Map(map) => pending.extend(map.iter().flat_map(|(key, value)| [key, value])),
                _ => pending.extend(value.parts()),
            }
        }
        Some(size)
    }

    /// The number, if this is an integer that fits.
    pub fn to_i128(&self) -> Option<i128> {
        match self {
            Self::Int(number) => Some((*number).into()),
            Self::UInt(number) => Some((*number).into()),
            Self::Wide(number) => number.to_i128(),
            _ => None,
        }
    }
}

impl From<IntType> for Width {
    fn from(IntType { bits, signed }: IntType) -> Self {
        Self { bits, signed }
    }
}

impl PartialEq for Value {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Void, Self::Void) => true,
            (Self::Bool(a), Self::Bool(b)) => a == b,
            (Self::Int(a), Self::Int(b)) => a == b,
            (Self::UInt(a), Self::UInt(b)) => a == b,
            (Self::Wide(a), Self::Wide(b)) => a == b,
            (Self::Float(a), Self::Float(b)) => a.to_bits() == b.to_bits(),
            (Self::Quad(a), Self::Quad(b)) => a == b,
            (Self::Dec(a), Self::Dec(b)) => a == b,
            (Self::Text(a), Self::Text(b)) => a == b,
            (Self::List(a), Self::List(b)) | (Self::Record(a), Self::Record(b)) => a == b,
            (Self::Map(a), Self::Map(b)) => a == b,
            (Self::Variant(tag, a), Self::Variant(other, b)) => tag == other && a == b,
            (Self::Closure(code, a), Self::Closure(other, b)) => code == other && a == b,
            _ => false,
        }
    }
}

impl Eq for Value {}

impl Hash for Value {
    fn hash<H: Hasher>(&self, state: &mut H) {
        match self {
            Self::Void => {}
            Self::Bool(value) => value.hash(state),
            Self::Int(number) => number.hash(state),
            Self::UInt(number) => number.hash(state),
            Self::Wide(number) => number.hash(state),
            Self::Float(number) => number.to_bits().hash(state),
            Self::Quad(bits) => bits.hash(state),
            Self::Dec(number) => number.hash(state),
            Self::Text(text) => text.hash(state),
            Self::List(parts) | Self::Record(parts) => parts.hash(state),
            Self::Map(map) => map.hash(state),
            Self::Variant(tag, parts) => (tag, parts).hash(state),
            Self::Closure(code, parts) => (code, parts).hash(state),
        }
    }
}
