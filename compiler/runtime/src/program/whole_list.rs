//! Lists that have their elements in their own block, and grow or shrink in place at either end.
//!
//! Invariant: `data` plus `capacity` elements is the block's end. An end that runs out of room gets
//! as much again as the list is long, and the other end keeps up to as much of its own.

use super::value::{Item, Stored, Type, UNSHARED};
use super::{copies, costs, memory, release};
use crate::layout::{LEAST_CAPACITY, List};
use core::ops::Range;

/// Places for elements, before the first and after the last.
#[derive(Clone, Copy, Default)]
pub struct Room {
    pub front: usize,
    pub back: usize,
}

impl Room {
    pub fn back(back: usize) -> Self {
        Self { front: 0, back }
    }

    pub fn total(self) -> usize {
        self.front.saturating_add(self.back)
    }
}

/// A live list in the whole form, and its type. Methods that give a list back consume one reference.
/// Those that change it need it to be unshared.
#[derive(Clone, Copy)]
pub struct WholeList {
    pub object: *mut List,
    pub ty: Type,
}

/// A new, empty list.
#[inline(always)]
pub fn allocate(room: Room, stride: usize) -> *mut List {
    let block = memory::allocate(memory::object_size(size_of::<List>(), room.total(), stride));
    let list = List {
        header: UNSHARED,
        len: 0,
        data: block.wrapping_add(size_of::<List>() + room.front * stride),
        capacity: room.back,
        direct: 0,
        copied: 0,
    };
    // SAFETY: the block is new and large enough.
    unsafe { block.cast::<List>().write(list) };
    block.cast()
}

impl WholeList {
    #[inline(always)]
    pub fn with_room(ty: Type, room: Room) -> Self {
        let object = allocate(room, ty.element().size);
        Self { object, ty }
    }

    /// A new list of copies of a run of elements, with room around them.
    ///
    /// # Safety
    /// So many live elements lie at the address.
    #[inline(always)]
    pub unsafe fn of_run(ty: Type, start: *mut u8, len: usize, room: Room) -> Self {
        let back = room.back.saturating_add(len);
        let list = Self::with_room(ty, Room { back, ..room });
        copies::count(len * ty.element().size);
        // SAFETY: the list is new, and has room for them.
        unsafe { Item::of(ty).copy(start, list.address(0), len) };
        list.set_len(len);
        list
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
    fn set_len(self, len: usize) {
        // SAFETY: the object is alive.
        unsafe { ((*self.object).len, (*self.object).direct) = (len, len) }
    }

    #[inline]
    fn stride(self) -> usize {
        self.ty.element().size
    }

    #[inline]
    pub fn address(self, position: usize) -> *mut u8 {
        self.fields().data.wrapping_add(position * self.stride())
    }

    /// The element at a position below the length.
    #[inline]
    pub fn element(self, position: usize) -> Stored {
        // SAFETY: the list holds an element there.
        unsafe { Stored::new(self.address(position), self.ty.element()) }
    }

    /// The bytes of all elements.
    pub fn bytes(&self) -> &[u8] {
        // SAFETY: the list is alive.
        unsafe { core::slice::from_raw_parts(self.address(0), self.len() * self.stride()) }
    }

    /// The bytes of all elements, for putting whole elements in another order.
    pub fn bytes_mut(&mut self) -> &mut [u8] {
        // SAFETY: the list is alive, and nobody else sees it.
        unsafe { core::slice::from_raw_parts_mut(self.address(0), self.len() * self.stride()) }
    }

    #[inline]
    fn block_size(self) -> usize {
        // SAFETY: the list is alive.
        unsafe { release::list_size(self.object, self.ty) }
    }

    /// The same list, longer by places that the caller must fill.
    #[inline]
    pub fn widen(mut self, added: Room) -> Self {
        let (len, stride) = (self.len(), self.stride());
        let gap = self.address(0).addr() - self.object.addr() - size_of::<List>();
        if added.back > self.fields().capacity - len || added.front * stride > gap {
            self = self.make_room(added, gap);
        }
        // SAFETY: the list is unshared and has room.
        unsafe {
            (*self.object).data = self.address(0).sub(added.front * stride);
            (*self.object).capacity += added.front;
        }
        self.set_len(len + added.total());
        self
    }

    /// `gap` is the room at the front, in bytes.
    #[inline(never)]
    fn make_room(mut self, needed: Room, gap: usize) -> Self {
        let (len, stride, old_size) = (self.len(), self.stride(), self.block_size());
        let new_room = |needed: usize, existing: usize| match needed > existing {
            true => needed.max(len).max(LEAST_CAPACITY.saturating_sub(len)),
            false => needed.max(existing.min(len)),
        };
        let front = new_room(needed.front, gap.checked_div(stride).unwrap_or(0));
        let capacity = len.saturating_add(new_room(needed.back, self.fields().capacity - len));
        let size = memory::object_size(size_of::<List>(), capacity.saturating_add(front), stride);
        let size = size.max(old_size);
        // SAFETY: the list is unshared, and its elements move within the block.
        unsafe {
            if size > old_size {
                self.object = memory::grow(self.object.cast(), old_size, size).cast();
            }
            let start = self.object.add(1).cast::<u8>();
            let data = start.add(front * stride);
            if data != start.add(gap) {
                data.copy_from(start.add(gap), len * stride);
            }
            let room = size - size_of::<List>() - front * stride;
            (*self.object).data = data;
            (*self.object).capacity = room.checked_div(stride).unwrap_or(capacity);
        }
        self
    }

    /// Whether its block is far larger than so many elements need.
    #[inline]
    pub fn is_wasteful_for(self, len: usize) -> bool {
        costs::is_wasteful(self.block_size(), len * self.stride())
    }

    /// Keeps only these positions, at the cost of what it drops.
    #[inline]
    pub fn cut(self, kept: Range<usize>) -> Self {
        let item = Item::of(self.ty);
        // SAFETY: the list is unshared, and the released elements leave it.
        unsafe {
            release::items(item, self.address(0), kept.start);
            release::items(item, self.address(kept.end), self.len() - kept.end);
            (*self.object).data = self.address(kept.start);
            (*self.object).capacity -= kept.start;
        }
        self.set_len(kept.len());
        self
    }

    /// Fills places with copies of a value.
    ///
    /// # Safety
    /// The places own nothing, and the value does not lie in them.
    pub unsafe fn write(mut self, positions: Range<usize>, value: Stored) {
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
        if value.ty.pointers.len > 0 {
            positions.for_each(|_| value.retain());
        }
    }
}
