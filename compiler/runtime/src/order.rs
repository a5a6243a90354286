//! The canonical order of map keys, and when two keys are the same.
//!
//! A key's *rank* is its FNV-1a hash with the 5-bit groups reversed, so that ascending ranks are
//! the canonical order. Keys of equal rank stay in insertion order. Invariant: keys that are the
//! same have one rank. Floats are the same if they print alike, so NaN is itself and -0 is not 0.

use crate::float;
use crate::view::{Shape, View};
use alloc::vec::Vec;

const OFFSET_BASIS: u64 = 0xcbf2_9ce4_8422_2325;
const PRIME: u64 = 0x0100_0000_01b3;

/// The 64-bit FNV-1a hash, which is also the built-in `Hash` of text.
#[inline]
pub fn hash(bytes: &[u8]) -> u64 {
    feed(OFFSET_BASIS, bytes)
}

/// The rank of a `Str`.
#[inline]
pub fn rank_text(bytes: &[u8]) -> u64 {
    reverse_groups(hash(bytes))
}

/// The rank of an `Int`.
#[inline]
pub fn rank_int(number: i64) -> u64 {
    rank_text(itoa::Buffer::new().format(number).as_bytes())
}

/// The rank of a key of any type.
pub fn rank<V: View>(key: V) -> u64 {
    let mut state = OFFSET_BASIS;
    for visit in Walk::new(key) {
        state = match visit {
            Visit::Root(value) => feed_layer(state, &value),
            Visit::Part(value) => feed_layer(feed(state, b","), &value),
            Visit::End => feed(state, b")"),
        };
    }
    reverse_groups(state)
}

/// Whether two keys of one type are the same.
pub fn same_key<V: View>(a: V, b: V) -> bool {
    // Walks that agree so far end together.
    Walk::new(a).zip(Walk::new(b)).all(|visits| match visits {
        (Visit::Root(a), Visit::Root(b)) | (Visit::Part(a), Visit::Part(b)) => same_layer(&a, &b),
        (Visit::End, Visit::End) => true,
        _ => false,
    })
}

fn same_layer<V: View>(a: &V, b: &V) -> bool {
    let same_float = |a: f64, b: f64| a.to_bits() == b.to_bits() || (a.is_nan() && b.is_nan());
    match (a.shape(), b.shape()) {
        (Shape::Float(a), Shape::Float(b)) => same_float(a, b),
        (Shape::Float32(a), Shape::Float32(b)) => same_float(a.into(), b.into()),
        (Shape::Number, Shape::Number) => a.number_text(10) == b.number_text(10),
        (a, b) => a == b,
    }
}

fn feed_layer<V: View>(state: u64, value: &V) -> u64 {
    match value.shape() {
        Shape::Bool(flag) => feed(state, if flag { b"t" } else { b"f" }),
        Shape::Int(number) => feed(state, itoa::Buffer::new().format(number).as_bytes()),
        Shape::UInt(number) => feed(state, itoa::Buffer::new().format(number).as_bytes()),
        Shape::Float(number) => feed(state, float::general(number, 17).as_bytes()),
        Shape::Float32(number) => feed(state, float::general(number.into(), 17).as_bytes()),
        Shape::Number => feed(state, value.number_text(10).as_bytes()),
        Shape::Str(bytes) | Shape::Bytes(bytes) => feed(state, &bytes),
        Shape::Opaque(text) => feed(state, text.as_bytes()),
        Shape::Variant(name) => feed(state, name.as_bytes()),
        Shape::List | Shape::Set | Shape::Map | Shape::Record(_) => feed(state, b"("),
    }
}

#[inline]
fn feed(state: u64, bytes: &[u8]) -> u64 {
    bytes.iter().fold(state, |state, &byte| {
        (state ^ u64::from(byte)).wrapping_mul(PRIME)
    })
}

#[inline]
fn reverse_groups(hash: u64) -> u64 {
    let groups = (0..12).fold(0, |rank, group| rank << 5 | (hash >> (5 * group)) & 31);
    groups << 4 | hash >> 60
}

enum Visit<V> {
    Root(V),
    Part(V),
    /// The parts of a value have all been visited.
    End,
}

/// A value and all that it holds, in order, without recursion.
struct Walk<V: View> {
    root: Option<V>,
    open: Vec<V::Parts>,
}

impl<V: View> Walk<V> {
    fn new(root: V) -> Self {
        Walk {
            root: Some(root),
            open: Vec::new(),
        }
    }

    fn enter(&mut self, value: V) -> V {
        if value.shape().has_parts() {
            self.open.push(value.parts());
        }
        value
    }
}

impl<V: View> Iterator for Walk<V> {
    type Item = Visit<V>;

    fn next(&mut self) -> Option<Visit<V>> {
        if let Some(root) = self.root.take() {
            return Some(Visit::Root(self.enter(root)));
        }
        let Some(part) = self.open.last_mut()?.next() else {
            self.open.pop();
            return Some(Visit::End);
        };
        Some(Visit::Part(self.enter(part)))
    }
}
