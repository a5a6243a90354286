//! Hashing and comparing keys quickly.
//!
//! Invariant: [`same`] agrees with `order::same_key`, to which it leaves the rare kinds. A [`Code`]
//! only places keys in a table, and never shows in a program's output.

use super::list::ListRef;
use super::text::TextRef;
use super::value::Stored;
use crate::layout::Kind;
use crate::order;
use core::hash::{BuildHasher, Hasher};
use foldhash::fast::FixedState;

/// One word that stands for a key. Equal keys have equal codes.
#[derive(Clone, Copy)]
pub struct Code {
    pub bits: u64,
    /// No other key of the type has these bits, so a table need not read the key that it holds.
    pub is_exact: bool,
}

/// The highest byte of a text's code: its length if the rest are its bytes, and else all ones.
const LENGTH_SHIFT: u32 = 56;

/// What a map is searched for. Generated code passes words and texts as themselves.
pub trait Key: Copy {
    fn code(self) -> Code;

    /// Whether it is the same as a key of its type.
    fn is_same(self, stored: Stored) -> bool;
}

/// An integer of 64 bits.
impl Key for u64 {
    #[inline(always)]
    fn code(self) -> Code {
        Code {
            bits: self,
            is_exact: true,
        }
    }

    #[inline(always)]
    fn is_same(self, stored: Stored) -> bool {
        // SAFETY: the other key is a word too.
        self == unsafe { stored.address().cast::<u64>().read() }
    }
}

impl Key for TextRef {
    #[inline(always)]
    fn code(self) -> Code {
        let length = (self.len() as u64) << LENGTH_SHIFT;
        let whole = self.as_word().map(|bytes| bytes | length);
        Code::of(whole, || hash_text(self))
    }

    #[inline(always)]
    fn is_same(self, stored: Stored) -> bool {
        self.equals(TextRef::of(stored))
    }
}

impl Key for Stored {
    #[inline(always)]
    fn code(self) -> Code {
        code(self)
    }

    /// Apart, so that the search around it stays small enough to inline.
    #[inline(never)]
    fn is_same(self, stored: Stored) -> bool {
        same(self, stored)
    }
}

impl Code {
    #[inline(always)]
    fn of(whole: Option<u64>, hash: impl FnOnce() -> u64) -> Self {
        Self {
            bits: whole.unwrap_or_else(|| hash() | u64::MAX << LENGTH_SHIFT),
            is_exact: whole.is_some(),
        }
    }
}

#[inline(always)]
pub fn code(key: Stored) -> Code {
    let whole = match key.ty.kind {
        Kind::Bool | Kind::Int | Kind::UInt if key.ty.size <= 8 => Some(key.bits() as u64),
        Kind::Str | Kind::Bytes => return TextRef::of(key).code(),
        _ => None,
    };
    Code::of(whole, || hash(key))
}

#[inline(never)]
fn hash_text(text: TextRef) -> u64 {
    let mut hasher = FixedState::default().build_hasher();
    hasher.write(&text);
    hasher.finish()
}

#[inline(never)]
fn hash(key: Stored) -> u64 {
    let mut hasher = FixedState::default().build_hasher();
    feed(key, &mut hasher);
    hasher.finish()
}

fn feed(key: Stored, hasher: &mut impl Hasher) {
    match key.ty.kind {
        Kind::Bool | Kind::Int | Kind::UInt => hasher.write_u128(key.bits()),
        Kind::Str | Kind::Bytes => hasher.write(&TextRef::of(key)),
        Kind::List => {
            hasher.write_usize(ListRef::of(key).len());
            ListRef::of(key)
                .elements()
                .for_each(|element| feed(element, hasher));
        }
        Kind::FlatRecord | Kind::FlatSum | Kind::Record | Kind::Sum => {
            hasher.write_usize(core::ptr::from_ref(key.body().variant).addr());
            key.body().fields().for_each(|field| feed(field, hasher));
        }
        _ => hasher.write_u64(order::rank(key)),
    }
}

#[inline(always)]
pub fn same(a: Stored, b: Stored) -> bool {
    match a.ty.kind {
        Kind::Bool | Kind::Int | Kind::UInt => a.bits() == b.bits(),
        Kind::Str | Kind::Bytes => TextRef::of(a).equals(TextRef::of(b)),
        _ => same_other(a, b),
    }
}

fn same_other(a: Stored, b: Stored) -> bool {
    match a.ty.kind {
        Kind::List => {
            let (a, b) = (ListRef::of(a), ListRef::of(b));
            a.len() == b.len() && a.elements().zip(b.elements()).all(|(a, b)| same(a, b))
        }
        Kind::FlatRecord | Kind::FlatSum | Kind::Record | Kind::Sum => {
            let (a, b) = (a.body(), b.body());
            core::ptr::eq(a.variant, b.variant)
                && a.fields().zip(b.fields()).all(|(a, b)| same(a, b))
        }
        _ => order::same_key(a, b),
    }
}
