//! An argument that may have either of two types. Generated code passes the value, and then which it is.

use super::list::{Ints, ListOf};
use alloc::borrow::Cow;

#[repr(C)]
#[derive(Clone, Copy)]
union Word<A: Copy, B: Copy> {
    usual: A,
    other: B,
}

/// Both types are one word, so this takes two registers, as the two slots of its `Export` do.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Either<A: Copy, B: Copy> {
    value: Word<A, B>,
    is_other: bool,
}

pub enum Which<'a, A, B> {
    Usual(&'a A),
    Other(&'a B),
}

impl<A: Copy, B: Copy> Either<A, B> {
    pub fn which(&self) -> Which<'_, A, B> {
        // SAFETY: generated code sets the flag by the value's type.
        unsafe {
            match self.is_other {
                false => Which::Usual(&self.value.usual),
                true => Which::Other(&self.value.other),
            }
        }
    }
}

/// A `List(Int)`, of which the low bytes count, or a `List(UInt(8))`.
pub type AnyBytes = Either<Ints, ListOf<u8>>;

impl AnyBytes {
    pub fn bytes(&self) -> Cow<'_, [u8]> {
        self.first_bytes(usize::MAX)
    }

    /// No more than so many, at no more than their cost.
    pub fn first_bytes(&self, most: usize) -> Cow<'_, [u8]> {
        match self.which() {
            Which::Usual(numbers) => numbers.iter().take(most).map(|&it| it as u8).collect(),
            Which::Other(bytes) => Cow::Borrowed(&bytes[..bytes.len().min(most)]),
        }
    }
}
