//! Text objects of every form: making them, reading them, and growing whole ones in place.
//!
//! Invariants: what is known about code points (`ascii` and the index) is worked out on demand and
//! only ever extended, so appending and measuring in turn stays linear. Joined text turns into a
//! slice of a whole copy when all of its bytes are wanted, or its upkeep has paid for that.

use super::value::{Stored, UNSHARED};
use super::{characters, copies, costs, memory, short};
use crate::layout::{Form, Header, MAX_SMALL_SIZE, SharedText, Text};
use crate::text::{self, Indexed, Mending};
use alloc::borrow::Cow;
use alloc::boxed::Box;
use alloc::vec::Vec;
use core::ops::{Deref, Range};
use core::ptr;

/// The struct, and the NUL after the bytes.
const FIXED_SIZE: usize = size_of::<Text>() + 1;
/// A copy that is made to be appended to has at least this room, as more is likely to follow.
pub const LEAST_GROWN: usize = 15;
/// Shorter text is decoded from its start each time.
const LEAST_INDEXED: usize = 32;

/// The number of code points of joined text whose parts may complete each other's.
pub const UNCOUNTED: usize = usize::MAX;

/// What the runtime notes about whole text.
#[derive(Default)]
struct Notes {
    index: Option<Index>,
    mending: Option<Box<Mending>>,
    /// How many bytes slices have copied out of it, so as not to keep it alive.
    copied: usize,
}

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

    /// The text that a stored value of a text's type is.
    #[inline]
    pub fn of(value: Stored) -> Self {
        Self(value.object().cast())
    }

    /// The number of bytes.
    #[inline]
    pub fn len(self) -> usize {
        self.fields().len
    }

    /// Whether the two are one object.
    #[inline]
    pub fn is(self, other: Self) -> bool {
        self.0 == other.0
    }

    #[inline]
    pub fn is_whole(self) -> bool {
        self.fields().header.tag == Form::Whole as u32
    }

    #[inline]
    pub fn is_joined(self) -> bool {
        self.fields().data.is_null()
    }

    /// The bytes, for as long as the holder keeps the text.
    #[inline]
    pub fn bytes<'a>(self) -> &'a [u8] {
        if self.is_joined() {
            self.flatten();
        }
        // SAFETY: so many bytes lie there, and stay there.
        unsafe { core::slice::from_raw_parts(self.fields().data, self.len()) }
    }

    /// The same for text of at most `MAX_SMALL_SIZE` bytes, which is never joined.
    #[inline(always)]
    pub fn short_bytes<'a>(self) -> &'a [u8] {
        assert!(self.len() <= MAX_SMALL_SIZE);
        // SAFETY: so many bytes lie there, and stay there.
        unsafe { core::slice::from_raw_parts(self.fields().data, self.len()) }
    }

    /// Some of the bytes, at a cost that follows their number.
    #[inline]
    pub fn read<'a>(self, range: Range<usize>) -> Cow<'a, [u8]> {
        self.charge(costs::READ + range.len());
        if !self.is_joined() {
            return self.bytes()[range].into();
        }
        let mut bytes = Vec::with_capacity(range.len());
        self.gather(range, &mut bytes);
        bytes.into()
    }

    fn gather(self, range: Range<usize>, out: &mut Vec<u8>) {
        if !self.is_joined() {
            return out.extend_from_slice(&self.bytes()[range]);
        }
        let mut start = 0;
        for part in self.parts().into_iter().flatten() {
            let within = overlap(&range, start, part.len());
            if !within.is_empty() {
                part.gather(within, out);
            }
            start += part.len();
        }
    }

    /// The bytes as a number, first byte lowest, if there are fewer than eight.
    #[inline]
    pub fn as_word(self) -> Option<u64> {
        // SAFETY: a word follows the struct in every object, constants too. Such short text is whole.
        let word = unsafe { self.0.add(1).cast::<u64>().read() };
        (self.len() < size_of::<u64>()).then(|| word & ((1 << (8 * self.len())) - 1))
    }

    /// Whether the two have the same bytes.
    #[inline(always)]
    pub fn equals(self, other: Self) -> bool {
        if self.len() != other.len() {
            return false;
        }
        match (self.as_word(), other.as_word()) {
            (Some(own), Some(others)) => own == others,
            _ => self.is(other) || self.equals_long(other),
        }
    }

    #[inline(never)]
    fn equals_long(self, other: Self) -> bool {
        short::same(&self, &other)
    }

    /// Whether all of it is already known to be ASCII.
    #[inline]
    pub fn is_plain(self) -> bool {
        self.fields().ascii == self.len()
    }

    /// Another reference to the same object.
    #[inline]
    pub fn share(self) -> OwnedText {
        // SAFETY: the object is alive.
        unsafe { (*self.0).header.count += 1 };
        OwnedText(self)
    }

    /// A part of this text as whole text of its own.
    #[inline(always)]
    pub fn part(self, bytes: &[u8]) -> OwnedText {
        if bytes.len() == self.len() {
            return self.share();
        }
        copies::count(bytes.len());
        OwnedText::of_bytes(bytes, self.is_plain())
    }

    /// The number of code points.
    #[inline(always)]
    pub fn count(self) -> usize {
        if self.is_plain() {
            self.len()
        } else {
            self.count_other()
        }
    }

    #[inline(never)]
    fn count_other(self) -> usize {
        if self.is_whole() {
            return self.indexed().count;
        }
        if self.shared().code_points == UNCOUNTED {
            self.flatten();
            self.shared().code_points = self.base().0.count();
        }
        self.shared().code_points
    }

    /// Access by code point, to text that is whole or plain.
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
        let unmarked = |count| Indexed {
            bytes,
            count,
            marks: &[],
        };
        if self.fields().notes.is_null() || self.notes().index.is_none() {
            if bytes[self.fields().ascii..].is_ascii() {
                // SAFETY: the object is alive.
                unsafe { (*self.0).ascii = bytes.len() };
                return unmarked(bytes.len());
            }
            if bytes.len() < LEAST_INDEXED {
                return unmarked(text::count(bytes));
            }
        }
        let index = self.notes().index.get_or_insert_default();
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

    /// Access by code point to whole text, as valid UTF-8. The caller must drop it before it asks again.
    pub fn mended(&self) -> Indexed<'_> {
        let text = self.indexed();
        self.notes().mending.get_or_insert_default().apply(text)
    }

    /// The caller must drop the result before it asks again.
    fn notes(self) -> &'static mut Notes {
        // SAFETY: the object is alive, and its notes are null or a box that only it holds.
        unsafe {
            if self.fields().notes.is_null() {
                (*self.0).notes = Box::into_raw(Box::<Notes>::default()).cast();
            }
            &mut *self.fields().notes.cast()
        }
    }

    /// # Safety
    /// Nothing refers to the object any more.
    #[inline]
    pub unsafe fn deallocate(self) {
        // SAFETY: the caller's promise. Whole text was allocated with its capacity.
        unsafe {
            if self.is_whole() && self.fields().notes.is_null() {
                memory::deallocate(self.0.cast(), FIXED_SIZE + self.fields().capacity);
            } else {
                self.deallocate_with_parts();
            }
        }
    }

    /// Joined text is balanced, so this recurses little.
    #[inline(never)]
    unsafe fn deallocate_with_parts(self) {
        // SAFETY: the object owns its notes or its parts.
        unsafe {
            if self.is_whole() {
                drop(Box::from_raw(self.fields().notes.cast::<Notes>()));
                memory::deallocate(self.0.cast(), FIXED_SIZE + self.fields().capacity);
            } else {
                self.release_parts();
                memory::deallocate(self.0.cast(), size_of::<SharedText>());
            }
        }
    }
}

/// The part of a range that lies in the `len` positions from `start` on, counted from there.
pub fn overlap(range: &Range<usize>, start: usize, len: usize) -> Range<usize> {
    let within = |position: usize| position.saturating_sub(start).min(len);
    within(range.start)..within(range.end)
}

/// The forms that share.
impl TextRef {
    /// Only for text that is not whole. The caller must drop the result before it asks again.
    #[inline]
    pub fn shared(self) -> &'static mut SharedText {
        // SAFETY: such text has these fields.
        unsafe { &mut *self.0.cast() }
    }

    /// Only for text that is not whole.
    #[inline]
    pub fn parts(self) -> [Option<Self>; 3] {
        (self.shared().parts).map(|part| (!part.is_null()).then_some(Self(part)))
    }

    /// For text that is not joined: the whole text that has its bytes, and the code points before them.
    #[inline]
    pub fn base(self) -> (Self, usize) {
        match self.is_whole() {
            true => (self, 0),
            false => (Self(self.shared().parts[0]), self.shared().skipped),
        }
    }

    /// Adds to the upkeep of joined text, and flattens it if that is now due.
    #[inline]
    pub fn charge(self, cost: usize) {
        if self.is_joined() {
            self.shared().upkeep += cost;
            if self.shared().upkeep >= self.len() {
                self.flatten();
            }
        }
    }

    /// Turns joined text, which may be shared, into a slice of a whole copy.
    #[cold]
    fn flatten(self) {
        if !self.is_joined() {
            return;
        }
        copies::count(self.len());
        let whole = OwnedText::with_capacity(self.len()).append_text(self).0;
        self.release_parts();
        let (bytes, count) = (0..self.len(), self.shared().code_points);
        let references = self.fields().header.count;
        *self.shared() = slice_fields(whole, bytes, 0, count);
        self.shared().text.header.count = references;
    }

    fn release_parts(self) {
        for part in self.parts().into_iter().flatten() {
            OwnedText(part).release();
        }
    }

    /// These bytes of whole text, which are these code points.
    pub fn slice(self, bytes: Range<usize>, positions: Range<usize>) -> OwnedText {
        let size = bytes.len();
        if size <= costs::SMALL_SIZE
            || costs::copies_out(self.len(), size, &mut self.notes().copied)
        {
            return self.part(&self[bytes]);
        }
        let base = self.share().0;
        OwnedText::of_fields(slice_fields(base, bytes, positions.start, positions.len()))
    }
}

fn shared_fields(form: Form, len: usize, parts: [*mut Text; 3], code_points: usize) -> SharedText {
    let tag = form as u32;
    SharedText {
        text: Text {
            header: Header { count: 1, tag },
            len,
            ascii: 0,
            capacity: len,
            notes: ptr::null_mut(),
            data: ptr::null_mut(),
        },
        label: *b"<shared>\0\0\0\0\0\0\0\0",
        parts,
        code_points,
        skipped: 0,
        height: 0,
        upkeep: 0,
    }
}

/// The slice takes over a reference to its base.
fn slice_fields(base: TextRef, bytes: Range<usize>, skipped: usize, count: usize) -> SharedText {
    let parts = [base.0, ptr::null_mut(), ptr::null_mut()];
    let mut slice = shared_fields(Form::Slice, bytes.len(), parts, count);
    slice.text.ascii = overlap(&(0..base.fields().ascii), bytes.start, bytes.len()).end;
    slice.text.data = base.fields().data.wrapping_add(bytes.start);
    slice.skipped = skipped;
    slice
}

impl From<&[u8]> for OwnedText {
    #[inline]
    fn from(bytes: &[u8]) -> Self {
        Self::of_bytes(bytes, false)
    }
}

impl From<Vec<u8>> for OwnedText {
    /// A large vector's memory becomes the text's, so that a file is never held twice.
    fn from(mut bytes: Vec<u8>) -> Self {
        let len = bytes.len();
        if len < memory::HUGE_SIZE {
            return bytes.as_slice().into();
        }
        let (capacity, size) = sizes(len);
        bytes.reserve_exact(size - len);
        bytes.resize(size, 0);
        bytes.copy_within(..len, size_of::<Text>());
        let object = memory::adopt(bytes).cast::<Text>();
        // SAFETY: the block is ours, and has room for the struct before the bytes and their NUL.
        unsafe { object.write(whole_fields(object, len, capacity)) };
        Self(TextRef(object))
    }
}

#[inline(always)]
fn whole_fields(object: *mut Text, len: usize, capacity: usize) -> Text {
    Text {
        header: UNSHARED,
        len,
        ascii: 0,
        capacity,
        notes: ptr::null_mut(),
        data: object.wrapping_add(1).cast(),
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
        // SAFETY: the block is new and large enough.
        unsafe {
            object.write(whole_fields(object, 0, capacity));
            object.add(1).cast::<u64>().write(0);
        }
        Self(TextRef(object))
    }

    /// Whole text that has these bytes. `plain` vouches for ASCII.
    #[inline(always)]
    pub fn of_bytes(bytes: &[u8], plain: bool) -> Self {
        match characters::text_of(bytes) {
            Some(constant) => TextRef(constant).share(),
            // SAFETY: the text is new, and has room.
            None => unsafe { Self::with_capacity(bytes.len()).put(bytes, plain) },
        }
    }

    /// The parts one after another, which have so many code points.
    pub fn joined(parts: [Option<Self>; 3], code_points: usize, height: usize) -> Self {
        let len = parts.iter().flatten().map(|part| part.0.len()).sum();
        let len = memory::object_size(0, len, 1);
        let parts = parts.map(|part| part.map_or(ptr::null_mut(), Self::into_raw));
        Self::of_fields(SharedText {
            height,
            ..shared_fields(Form::Joined, len, parts, code_points)
        })
    }

    #[inline]
    fn of_fields(fields: SharedText) -> Self {
        let object = memory::allocate(size_of::<SharedText>()).cast::<SharedText>();
        // SAFETY: the block is new and large enough.
        unsafe { object.write(fields) };
        Self(TextRef(object.cast()))
    }

    /// Whether it is whole and unshared.
    #[inline]
    pub fn is_writable(&self) -> bool {
        self.0.fields().header == UNSHARED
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

    #[inline]
    pub fn release(self) {
        // SAFETY: this is our reference to give up.
        unsafe {
            (*self.0.0).header.count -= 1;
            if (*self.0.0).header.count == 0 {
                self.0.deallocate();
            }
        }
    }

    /// Appends a copy of text of any form, which is not this one unless that is shared.
    #[inline]
    pub fn append_text(self, piece: TextRef) -> Self {
        match piece.is_joined() {
            true => self.append_parts(piece),
            false => self.append(&piece, piece.is_plain()),
        }
    }

    #[inline(never)]
    fn append_parts(self, piece: TextRef) -> Self {
        let parts = piece.parts().into_iter().flatten();
        parts.fold(self, Self::append_text)
    }

    /// Appends bytes, in place or to a whole copy. They lie outside this text, unless it is shared.
    /// `plain` vouches for ASCII.
    #[inline]
    pub fn append(self, piece: &[u8], plain: bool) -> Self {
        // SAFETY: `reserve` makes it so.
        unsafe { self.reserve(piece.len()).put(piece, plain) }
    }

    /// Whether so many bytes can be appended where it lies.
    #[inline(always)]
    pub fn has_room(&self, extra: usize) -> bool {
        let fields = self.0.fields();
        self.is_writable() && fields.capacity - fields.len >= extra
    }

    /// # Safety
    /// It has room for the piece, which lies outside it.
    #[inline(always)]
    pub unsafe fn put(self, piece: &[u8], plain: bool) -> Self {
        // SAFETY: the caller's promise.
        unsafe {
            let fields = &mut *self.0.0;
            let end = fields.data.add(fields.len);
            if plain && fields.ascii == fields.len {
                fields.ascii += piece.len();
            }
            fields.len += piece.len();
            end.add(piece.len()).write(0);
            short::copy(piece, end);
        }
        self
    }

    /// The same bytes, whole, unshared and with room for so many more.
    #[inline]
    pub fn reserve(self, extra: usize) -> Self {
        match self.has_room(extra) {
            true => self,
            false => self.make_room(extra),
        }
    }

    #[inline(never)]
    fn make_room(self, extra: usize) -> Self {
        let Text { len, capacity, .. } = *self.0.fields();
        if !self.is_writable() {
            copies::count(len);
            let copy = Self::with_capacity(LEAST_GROWN.max(len + extra)).append_text(self.0);
            self.release();
            return copy;
        }
        let (new_capacity, size) = sizes((len + extra).max(2 * len).max(LEAST_GROWN));
        // SAFETY: the object is unshared, and was allocated with its capacity.
        unsafe {
            let object = memory::grow(self.0.0.cast(), sizes(capacity).1, size).cast::<Text>();
            (*object).capacity = new_capacity;
            (*object).data = object.add(1).cast();
            Self::new(object)
        }
    }
}
