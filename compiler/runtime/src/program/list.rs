//! List objects: making them, and growing or cutting them in place.
//!
//! Invariant: a list is one block, and `data` plus `capacity` elements is that block's end. Cutting
//! the front only moves `data` on; the gap is closed when the list next runs out of room.

use super::text::{OwnedText, TextRef};
use super::value::{Stored, Type, UNSHARED};
use super::{memory, release};
use crate::layout::{List, MAX_SMALL_SIZE, MAX_WASTE_FACTOR};
use alloc::vec::Vec;
use core::marker::PhantomData;
use core::ops::{Deref, Range};

const LEAST_CAPACITY: usize = 4;

/// A reference to a list, for generated code.
#[repr(transparent)]
#[must_use]
pub struct OwnedList(*mut List);

/// A live list whose elements are known to be stored as `T`.
#[repr(transparent)]
#[derive(Clone, Copy)]
pub struct ListOf<T>(*const List, PhantomData<T>);

pub type Ints = ListOf<i64>;
pub type Texts = ListOf<TextRef>;

impl<T> Deref for ListOf<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        // SAFETY: the list is alive, and `T` is one word, as its elements are.
        unsafe { core::slice::from_raw_parts((*self.0).data.cast(), (*self.0).len) }
    }
}

impl Ints {
    pub fn low_bytes(self) -> Vec<u8> {
        self.iter().map(|&number| number as u8).collect()
    }
}

impl OwnedList {
    #[inline]
    pub fn with_capacity(capacity: usize, stride: usize) -> Self {
        let block = memory::allocate(memory::object_size(size_of::<List>(), capacity, stride));
        let data = block.wrapping_add(size_of::<List>());
        // SAFETY: the block is new and large enough.
        unsafe {
            block.cast::<List>().write(List {
                header: UNSHARED,
                len: 0,
                data,
                capacity,
            })
        };
        Self(block.cast())
    }

    pub fn of_bytes(bytes: &[u8]) -> Self {
        Self::of_words(bytes.iter().map(|&byte| i64::from(byte)))
    }

    pub fn of_texts(texts: impl IntoIterator<Item = OwnedText>) -> Self {
        Self::of_words(Vec::from_iter(texts).into_iter())
    }

    fn of_words<T>(words: impl ExactSizeIterator<Item = T>) -> Self {
        let list = Self::with_capacity(words.len(), size_of::<T>());
        // SAFETY: the list is new, and has room for them all.
        unsafe {
            let fields = &mut *list.0;
            for word in words {
                fields.data.cast::<T>().add(fields.len).write(word);
                fields.len += 1;
            }
        }
        list
    }
}

/// A live list and its type. Methods that give a list back consume one reference.
#[derive(Clone, Copy)]
pub struct ListRef {
    object: *mut List,
    ty: Type,
}

impl From<ListRef> for OwnedList {
    fn from(list: ListRef) -> Self {
        Self(list.object)
    }
}

impl ListRef {
    /// # Safety
    /// The object is a live list of this type.
    #[inline]
    pub unsafe fn new(object: *mut List, ty: Type) -> Self {
        Self { object, ty }
    }

    #[inline]
    fn fields(&self) -> &List {
        // SAFETY: the object is alive.
        unsafe { &*self.object }
    }

    #[inline]
    pub fn len(self) -> usize {
        self.fields().len
    }

    #[inline]
    fn stride(self) -> usize {
        self.ty.element().size
    }

    #[inline]
    fn address(self, position: usize) -> *mut u8 {
        self.fields().data.wrapping_add(position * self.stride())
    }

    /// The element at a position below the length.
    #[inline]
    pub fn element(self, position: usize) -> Stored {
        // SAFETY: the list holds an element there.
        unsafe { Stored::new(self.address(position), self.ty.element()) }
    }

    #[inline]
    pub fn elements(self) -> impl Iterator<Item = Stored> {
        (0..self.len()).map(move |position| self.element(position))
    }

    /// The elements at these positions, or none if there is nothing in them to count.
    #[inline]
    fn counted(self, positions: Range<usize>) -> impl Iterator<Item = Stored> {
        let positions = if self.ty.element().pointers.len == 0 {
            0..0
        } else {
            positions
        };
        positions.map(move |position| self.element(position))
    }

    /// The bytes of all elements.
    pub fn bytes(&self) -> &[u8] {
        // SAFETY: the list is alive.
        unsafe { core::slice::from_raw_parts(self.address(0), self.len() * self.stride()) }
    }

    /// The bytes of all elements of an unshared list, for putting whole elements in another order.
    pub fn bytes_mut(&mut self) -> &mut [u8] {
        // SAFETY: the list is alive, and nobody else sees it.
        unsafe { core::slice::from_raw_parts_mut(self.address(0), self.len() * self.stride()) }
    }

    fn block_size(self) -> usize {
        self.address(self.fields().capacity).addr() - self.object.addr()
    }

    /// # Safety
    /// Nothing refers to the list any more, and its elements have been released.
    pub unsafe fn deallocate(self) {
        // SAFETY: the caller's promise.
        unsafe { memory::deallocate(self.object.cast(), self.block_size()) }
    }

    /// The same elements, unshared and with room for so many more.
    #[inline]
    pub fn reserve(self, extra: usize) -> Self {
        let List {
            header,
            len,
            capacity,
            ..
        } = *self.fields();
        let needed = len.saturating_add(extra);
        if header.count != 1 {
            self.copy(0..len, needed)
        } else if needed > capacity {
            self.grow(needed.max(2 * len).max(LEAST_CAPACITY))
        } else {
            self
        }
    }

    fn copy(self, positions: Range<usize>, capacity: usize) -> Self {
        let object = OwnedList::with_capacity(capacity, self.stride()).0;
        self.counted(positions.clone()).for_each(Stored::retain);
        // SAFETY: the copy is new and has room, and the method consumes this reference.
        unsafe {
            let size = positions.len() * self.stride();
            (*object)
                .data
                .copy_from_nonoverlapping(self.address(positions.start), size);
            (*object).len = positions.len();
            release::release(self.object.cast(), self.ty);
        }
        Self { object, ..self }
    }

    fn grow(mut self, capacity: usize) -> Self {
        let old_size = self.block_size();
        let size = memory::object_size(size_of::<List>(), capacity, self.stride()).max(old_size);
        // SAFETY: the list is unshared, and its elements only move towards the block's start.
        unsafe {
            let start = self.object.add(1).cast::<u8>();
            if start != self.address(0) {
                start.copy_from(self.address(0), self.len() * self.stride());
            }
            if size > old_size {
                self.object = memory::grow(self.object.cast(), old_size, size).cast();
            }
            (*self.object).data = self.object.add(1).cast();
            let room = size - size_of::<List>();
            (*self.object).capacity = room.checked_div(self.stride()).unwrap_or(capacity);
        }
        self
    }

    /// Appends copies of some elements of a list of the same type, which may be this one.
    pub fn extend(self, other: ListRef, positions: Range<usize>) -> Self {
        let same = self.object == other.object;
        let list = self.reserve(positions.len());
        let other = if same { list } else { other };
        other.counted(positions.clone()).for_each(Stored::retain);
        // SAFETY: the list is unshared and has room.
        unsafe {
            let size = positions.len() * list.stride();
            list.address(list.len())
                .copy_from_nonoverlapping(other.address(positions.start), size);
            (*list.object).len += positions.len();
        }
        list
    }

    /// Appends copies of a value that does not lie in the list.
    pub fn push(self, value: Stored, times: usize) -> Self {
        let list = self.reserve(times);
        let positions = list.len()..list.len() + times;
        // SAFETY: the list is unshared and has room, and the new places hold nothing yet.
        unsafe {
            (*list.object).len = positions.end;
            list.write(positions, value);
        }
        list
    }

    /// Replaces a run of elements with copies of a value that does not lie in the list.
    pub fn fill(self, positions: Range<usize>, value: Stored) -> Self {
        let list = self.reserve(0);
        // The old elements may be all that keeps the value alive.
        value.retain();
        // SAFETY: the list is unshared, and each old element is released and then overwritten.
        unsafe {
            list.counted(positions.clone())
                .for_each(|old| old.release());
            list.write(positions, value);
            value.release();
        }
        list
    }

    /// # Safety
    /// The places are in an unshared list, and own nothing.
    unsafe fn write(mut self, positions: Range<usize>, value: Stored) {
        let stride = self.stride();
        let run = &mut self.bytes_mut()[positions.start * stride..positions.end * stride];
        if !run.is_empty() {
            // SAFETY: the run has room for at least one element.
            unsafe { value.move_to(run.as_mut_ptr()) };
        }
        let mut done = stride;
        while done < run.len() {
            let more = done.min(run.len() - done);
            run.copy_within(..more, done);
            done += more;
        }
        self.counted(positions).for_each(Stored::retain);
    }

    /// Keeps only these positions.
    #[inline]
    pub fn slice(self, kept: Range<usize>) -> Self {
        if kept.len() == self.len() {
            return self;
        }
        let wasteful =
            self.block_size() > MAX_SMALL_SIZE.max(MAX_WASTE_FACTOR * kept.len() * self.stride());
        if self.fields().header.count != 1 || wasteful {
            // The spare places serve a stack, which is pushed on after a pop.
            return self.copy(kept.clone(), LEAST_CAPACITY.max(kept.len() + 1));
        }
        let dropped = self
            .counted(0..kept.start)
            .chain(self.counted(kept.end..self.len()));
        // SAFETY: the list is unshared, and the released elements leave it.
        unsafe {
            dropped.for_each(|element| element.release());
            (*self.object).data = self.address(kept.start);
            (*self.object).capacity -= kept.start;
            (*self.object).len = kept.len();
        }
        self
    }

    /// A list of copies of values that have this type.
    pub fn collect(values: impl ExactSizeIterator<Item = Stored>, element: Type) -> OwnedList {
        let list = OwnedList::with_capacity(values.len(), element.size);
        // SAFETY: the list is new, and has room for them all.
        unsafe {
            let fields = &mut *list.0;
            for value in values {
                value.retain();
                value.move_to(fields.data.add(fields.len * element.size));
                fields.len += 1;
            }
        }
        list
    }
}
