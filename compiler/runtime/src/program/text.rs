//! Text objects: making them, growing them in place, and indexing them by code point.
//!
//! Invariant: what is known about code points (`ascii` and the index) is worked out on demand and
//! only ever extended, so appending and measuring in turn stays linear.

use super::memory;
use super::value::UNSHARED;
use crate::layout::Text;
use crate::text::{self, Indexed};
use alloc::boxed::Box;
use alloc::vec::Vec;
use core::ops::Deref;
use core::ptr;

/// The struct, and the NUL after the bytes.
const FIXED_SIZE: usize = size_of::<Text>() + 1;
/// Shorter text is decoded from its start each time.
const LEAST_INDEXED: usize = 32;

/// The code points in the first `size` bytes of text that is not all ASCII.
#[derive(Default)]
struct Index {
    size: usize,
    count: usize,
    marks: Vec<usize>,
}

/// Live text that someone else keeps.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct TextRef(*mut Text);

/// A reference to text, to be handed to generated code or released.
#[repr(transparent)]
#[must_use]
pub struct OwnedText(TextRef);

impl Deref for TextRef {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        self.bytes()
    }
}

impl TextRef {
    /// # Safety
    /// The object stays alive for as long as the result is used.
    #[inline]
    pub unsafe fn new(object: *mut Text) -> Self {
        Self(object)
    }

    #[inline]
    fn fields(&self) -> &Text {
        // SAFETY: the object is alive.
        unsafe { &*self.0 }
    }

    /// The bytes, for as long as the holder keeps the text.
    #[inline]
    pub fn bytes<'a>(self) -> &'a [u8] {
        // SAFETY: so many bytes follow the struct.
        unsafe { core::slice::from_raw_parts(self.start(), self.fields().len) }
    }

    #[inline]
    fn start(self) -> *mut u8 {
        self.0.wrapping_add(1).cast()
    }

    /// The bytes as a number, first byte lowest, if there are fewer than eight.
    #[inline]
    pub fn as_word(self) -> Option<u64> {
        // SAFETY: a word follows the struct in every object, constants too, and starts as zeros.
        let word = unsafe { self.start().cast::<u64>().read() };
        (self.len() < size_of::<u64>()).then(|| word & ((1 << (8 * self.len())) - 1))
    }

    /// Whether all of it is already known to be ASCII.
    #[inline]
    pub fn is_plain(self) -> bool {
        self.fields().ascii == self.len()
    }

    /// Another reference to the same object.
    pub fn share(self) -> OwnedText {
        // SAFETY: the object is alive.
        unsafe { (*self.0).header.count += 1 };
        OwnedText(self)
    }

    /// A part of this text as text of its own.
    #[inline]
    pub fn part(self, bytes: &[u8]) -> OwnedText {
        if bytes.len() == self.len() {
            return self.share();
        }
        OwnedText::with_capacity(bytes.len()).append(bytes, self.is_plain())
    }

    #[inline]
    pub fn indexed(&self) -> Indexed<'_> {
        if self.is_plain() {
            Indexed {
                bytes: self,
                count: self.len(),
                marks: &[],
            }
        } else {
            self.index()
        }
    }

    fn index(&self) -> Indexed<'_> {
        let bytes = &**self;
        // SAFETY: the object is alive, and its index is null or a box that only it holds.
        let index = unsafe {
            let fields = &mut *self.0;
            if fields.index.is_null() {
                let all_ascii = bytes[fields.ascii..].is_ascii();
                if all_ascii {
                    fields.ascii = bytes.len();
                    return Indexed {
                        bytes,
                        count: bytes.len(),
                        marks: &[],
                    };
                }
                if bytes.len() < LEAST_INDEXED {
                    return Indexed {
                        bytes,
                        count: text::count(bytes),
                        marks: &[],
                    };
                }
                fields.index = Box::into_raw(Box::<Index>::default()).cast();
            }
            &mut *fields.index.cast::<Index>()
        };
        if index.size < bytes.len() {
            index.count = text::count_after_append(bytes, index.size, index.count);
            index.size = bytes.len();
            text::extend_marks(&mut index.marks, bytes);
        }
        Indexed {
            bytes,
            count: index.count,
            marks: &index.marks,
        }
    }

    /// # Safety
    /// Nothing refers to the object any more.
    #[inline]
    pub unsafe fn deallocate(self) {
        let Text {
            capacity, index, ..
        } = *self.fields();
        // SAFETY: the object owns its index, and was allocated with this capacity.
        unsafe {
            if !index.is_null() {
                drop(Box::from_raw(index.cast::<Index>()));
            }
            memory::deallocate(self.0.cast(), FIXED_SIZE + capacity);
        }
    }
}

impl From<&[u8]> for OwnedText {
    #[inline]
    fn from(bytes: &[u8]) -> Self {
        Self::with_capacity(bytes.len()).append(bytes, false)
    }
}

impl From<Vec<u8>> for OwnedText {
    fn from(bytes: Vec<u8>) -> Self {
        bytes.as_slice().into()
    }
}

/// The capacity that fills the block, and the block's size.
#[inline]
fn sizes(capacity: usize) -> (usize, usize) {
    let size = memory::object_size(FIXED_SIZE, capacity, 1).next_multiple_of(8);
    (size - FIXED_SIZE, size)
}

impl OwnedText {
    #[inline]
    pub fn with_capacity(capacity: usize) -> Self {
        let (capacity, size) = sizes(capacity);
        let object = memory::allocate(size).cast::<Text>();
        let empty = Text {
            header: UNSHARED,
            len: 0,
            ascii: 0,
            capacity,
            index: ptr::null_mut(),
        };
        // SAFETY: the block is new and large enough.
        unsafe {
            object.write(empty);
            object.add(1).cast::<u64>().write(0);
        }
        Self(TextRef(object))
    }

    /// # Safety
    /// The caller owns this reference.
    pub unsafe fn new(object: *mut Text) -> Self {
        Self(TextRef(object))
    }

    pub fn borrow(&self) -> TextRef {
        self.0
    }

    pub fn into_raw(self) -> *mut Text {
        self.0.0
    }

    pub fn release(self) {
        // SAFETY: this is our reference to give up.
        unsafe {
            (*self.0.0).header.count -= 1;
            if (*self.0.0).header.count == 0 {
                self.0.deallocate();
            }
        }
    }

    /// Appends bytes that lie outside this text, unless it is shared. `plain` vouches for ASCII.
    #[inline]
    pub fn append(mut self, piece: &[u8], plain: bool) -> Self {
        let fields = self.0.fields();
        if fields.header.count != 1 || fields.capacity - fields.len < piece.len() {
            self = self.reserve(piece.len());
        }
        // SAFETY: the object is unshared and has room.
        unsafe {
            let end = self.0.start().add(self.0.len());
            match piece.len() {
                0 => {}
                // These three places cover so short a piece, and need no call.
                size @ 1..4 => {
                    for at in [0, size / 2, size - 1] {
                        end.add(at).write(piece[at]);
                    }
                }
                size => end.copy_from_nonoverlapping(piece.as_ptr(), size),
            }
            end.add(piece.len()).write(0);
            let fields = &mut *self.0.0;
            if plain && fields.ascii == fields.len {
                fields.ascii += piece.len();
            }
            fields.len += piece.len();
        }
        self
    }

    #[inline(never)]
    fn reserve(self, extra: usize) -> Self {
        let Text {
            header,
            len,
            capacity,
            ..
        } = *self.0.fields();
        if header.count != 1 {
            let copy = Self::with_capacity(len + extra).append(&self.0, self.0.is_plain());
            self.release();
            return copy;
        }
        let (new_capacity, size) = sizes((len + extra).max(2 * len));
        // SAFETY: the object is unshared, and was allocated with its capacity.
        unsafe {
            let object = memory::grow(self.0.0.cast(), sizes(capacity).1, size).cast::<Text>();
            (*object).capacity = new_capacity;
            Self::new(object)
        }
    }
}
