//! Values that the compiler knows.
//!
//! Invariant: a value's type alone decides which variant holds it, and a value is read together with
//! its type. `==` and `Hash` mean "the very same value": they tell `0.0` from `-0.0`.

use crate::{IntType, NodeId};
use num_bigint::BigInt;
use num_traits::ToPrimitive;
use resid_runtime::number::Dec;
use resid_runtime::text::Text;
use std::collections::BTreeMap;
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

/// Entries by the canonical rank of their keys; keys of equal rank stay in insertion order.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Map {
    ranks: BTreeMap<u64, Vec<(Value, Value)>>,
}

impl Map {
    /// The entries, in canonical order.
    pub fn iter(&self) -> impl Iterator<Item = &(Value, Value)> {
        self.ranks.values().flatten()
    }
}

impl Value {
    /// A `Str`.
    pub fn text(text: &str) -> Self {
        Self::Text(Arc::new(text.into()))
    }

    /// An integer of the given type, if it fits.
    pub fn integer(number: BigInt, ty: IntType) -> Option<Self> {
        let negative = number.sign() == num_bigint::Sign::Minus;
        let magnitude_bits = if negative {
            (&number + 1u8).bits()
        } else {
            number.bits()
        };
        if (negative && !ty.signed) || magnitude_bits + u64::from(ty.signed) > u64::from(ty.bits) {
            return None;
        }
        match (ty.bits, ty.signed) {
            (65.., _) => Some(Self::Wide(Arc::new(number))),
            (_, true) => number.to_i64().map(Self::Int),
            (_, false) => number.to_u64().map(Self::UInt),
        }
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
