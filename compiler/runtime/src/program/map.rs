//! Map and set objects: a dense array of entries, and a hash table of their positions.
//!
//! Invariant: the table, once there is one, lists exactly the entries. Canonical order costs nothing
//! until the map is listed or printed.

use super::keys::{Code, spread};
use super::value::{Stored, Type, UNSHARED};
use super::{abort, keys, memory, release};
use crate::layout::{EntryLayout, Map};
use crate::order;
use alloc::boxed::Box;
use alloc::vec::Vec;
use core::ptr;
use hashbrown::HashTable;

const LEAST_CAPACITY: usize = 4;

/// Keeping the code lets the table grow, and find most keys, without reading one.
#[derive(Clone, Copy)]
#[repr(C, packed(4))]
struct Slot {
    code: u64,
    position: u32,
}

type Table = HashTable<Slot>;

/// A live map or set and its type. Methods that give a map back consume one reference.
#[derive(Clone, Copy)]
pub struct MapRef {
    pub object: *mut Map,
    ty: Type,
    layout: EntryLayout,
}

pub fn new_object() -> *mut Map {
    let object = memory::allocate(size_of::<Map>()).cast::<Map>();
    let (entries, table) = (ptr::null_mut(), ptr::null_mut());
    // SAFETY: the block is new and large enough.
    unsafe {
        object.write(Map {
            header: UNSHARED,
            len: 0,
            entries,
            capacity: 0,
            next_stamp: 0,
            table,
        })
    };
    object
}

impl MapRef {
    /// # Safety
    /// The object is a live map or set of this type.
    #[inline]
    pub unsafe fn new(object: *mut Map, ty: Type) -> Self {
        let value_size = ty.map_value().map_or(0, |value| value.size);
        Self {
            object,
            ty,
            layout: EntryLayout::new(ty.element().size, value_size),
        }
    }

    /// A new map of the same type.
    pub fn empty(self) -> Self {
        Self {
            object: new_object(),
            ..self
        }
    }

    #[inline]
    fn fields(&self) -> &Map {
        // SAFETY: the object is alive.
        unsafe { &*self.object }
    }

    pub fn len(self) -> usize {
        self.fields().len
    }

    pub fn stride(self) -> usize {
        self.layout.stride
    }

    #[inline]
    fn entry(self, position: usize) -> *mut u8 {
        self.fields().entries.wrapping_add(position * self.stride())
    }

    /// The key of the entry at a position below the length.
    #[inline]
    pub fn key(self, position: usize) -> Stored {
        // SAFETY: the map has that entry.
        unsafe { Stored::new(self.entry(position).add(self.layout.key), self.ty.element()) }
    }

    /// Where that entry's value is, or would be in a set.
    #[inline]
    pub fn value_address(self, position: usize) -> *mut u8 {
        self.entry(position).wrapping_add(self.layout.value)
    }

    /// That entry's value; none in a set.
    #[inline]
    pub fn value(self, position: usize) -> Option<Stored> {
        // SAFETY: the map has that entry.
        self.ty
            .map_value()
            .map(|ty| unsafe { Stored::new(self.value_address(position), ty) })
    }

    fn stamp(self, position: usize) -> u64 {
        // SAFETY: each entry starts with its stamp.
        unsafe { self.entry(position).cast::<u64>().read() }
    }

    pub fn for_each_pointer(self, mut visit: impl FnMut(Stored)) {
        for position in 0..self.len() {
            self.key(position).pointers().for_each(&mut visit);
            self.value(position)
                .into_iter()
                .flat_map(Stored::pointers)
                .for_each(&mut visit);
        }
    }

    /// The positions of the entries, in canonical order.
    pub fn ordered(self) -> impl ExactSizeIterator<Item = usize> {
        let place = |position| {
            (
                order::rank(self.key(position)),
                self.stamp(position),
                position,
            )
        };
        let mut places: Vec<_> = (0..self.len()).map(place).collect();
        places.sort_unstable();
        places.into_iter().map(|(_, _, position)| position)
    }

    /// The caller must drop the result before it asks again.
    #[inline]
    fn table(self) -> &'static mut Table {
        if self.fields().table.is_null() {
            self.build_table();
        }
        // SAFETY: the map owns this box.
        unsafe { &mut *self.fields().table.cast() }
    }

    #[cold]
    fn build_table(self) {
        let table = Box::new(Table::with_capacity(self.len()));
        // SAFETY: the object is alive.
        unsafe { (*self.object).table = Box::into_raw(table).cast() };
        for position in 0..self.len() {
            self.add_slot(keys::code(self.key(position)).bits, position);
        }
    }

    fn add_slot(self, code: u64, position: usize) {
        let position = u32::try_from(position).unwrap_or_else(|_| abort::out_of_memory());
        self.table()
            .insert_unique(spread(code), Slot { code, position }, |slot| {
                spread(slot.code)
            });
    }

    /// The position of the key's entry.
    #[inline(always)]
    pub fn find(self, key: Stored) -> Option<usize> {
        if self.len() == 0 {
            None
        } else {
            self.find_coded(key, keys::code(key))
        }
    }

    #[inline(always)]
    fn find_coded(self, key: Stored, code: Code) -> Option<usize> {
        let holds = |slot: &Slot| {
            slot.code == code.bits && (code.is_exact || self.has_key_at(slot.position, key))
        };
        let slot = self.table().find(spread(code.bits), holds);
        slot.map(|slot| slot.position as usize)
    }

    /// Apart, so that the search around it stays small enough to inline.
    #[inline(never)]
    fn has_key_at(&self, position: u32, key: Stored) -> bool {
        keys::same(key, self.key(position as usize))
    }

    /// The same entries at the same positions, unshared.
    #[inline]
    fn unshare(self) -> Self {
        if self.fields().header.count == 1 {
            self
        } else {
            self.copy()
        }
    }

    #[inline(never)]
    fn copy(self) -> Self {
        let copy = self.empty();
        if self.len() > 0 {
            copy.resize(self.len() + 1);
            self.for_each_pointer(Stored::retain);
            // SAFETY: the copy is new and has room.
            unsafe {
                copy.entry(0)
                    .copy_from_nonoverlapping(self.entry(0), self.len() * self.stride());
                (*copy.object).len = self.len();
                (*copy.object).next_stamp = self.fields().next_stamp;
                (*copy.object).table = Box::into_raw(Box::new(self.table().clone())).cast();
            }
        }
        // SAFETY: the method consumes this reference.
        unsafe { release::release(self.object.cast(), self.ty) };
        copy
    }

    /// Gives an unshared map more room.
    fn resize(self, capacity: usize) {
        let size = memory::object_size(0, capacity, self.stride());
        // SAFETY: the entries, if there is room for any, are a block of their capacity.
        unsafe {
            let fields = &mut *self.object;
            fields.entries = match fields.capacity {
                0 => memory::allocate(size),
                old => memory::grow(fields.entries, old * self.stride(), size),
            };
            fields.capacity = capacity;
        }
    }

    /// Adds or replaces an entry.
    ///
    /// # Safety
    /// The references of the key and the value become the map's. Neither lies in the map.
    #[inline(always)]
    pub unsafe fn insert(self, key: Stored, value: Option<Stored>) -> Self {
        let map = self.unshare();
        let code = keys::code(key);
        // SAFETY: the map is unshared. What is released is either replaced or not needed.
        unsafe {
            let position = match map.find_coded(key, code) {
                Some(position) => {
                    key.release();
                    map.value(position).inspect(|old| old.release());
                    position
                }
                None => map.push(key, code.bits),
            };
            value.inspect(|value| value.move_to(map.value_address(position)));
        }
        map
    }

    /// # Safety
    /// The map is unshared and lacks the key. The caller stores the value.
    #[inline(never)]
    unsafe fn push(self, key: Stored, code: u64) -> usize {
        let position = self.len();
        if position == self.fields().capacity {
            self.resize(LEAST_CAPACITY.max(2 * position));
        }
        self.add_slot(code, position);
        // SAFETY: there is room for the entry.
        unsafe {
            self.entry(position)
                .cast::<u64>()
                .write(self.fields().next_stamp);
            key.move_to(self.entry(position).add(self.layout.key));
            (*self.object).next_stamp += 1;
            (*self.object).len += 1;
        }
        position
    }

    /// Removes the key's entry, if there is one; the last entry takes its place.
    pub fn remove(self, key: Stored) -> Self {
        let Some(position) = self.find(key) else {
            return self;
        };
        let map = self.unshare();
        let last = map.len() - 1;
        map.take_slot(position);
        if position != last {
            let last_code = map.take_slot(last);
            map.add_slot(last_code, position);
        }
        // SAFETY: the map is unshared, and the released entry is overwritten or left behind.
        unsafe {
            map.key(position).release();
            map.value(position).inspect(|value| value.release());
            map.entry(position).copy_from(map.entry(last), map.stride());
            (*map.object).len = last;
        }
        map
    }

    /// Takes an entry out of the table, and gives its code.
    fn take_slot(self, position: usize) -> u64 {
        let code = keys::code(self.key(position)).bits;
        let is_wanted = |slot: &Slot| slot.position as usize == position;
        if let Ok(slot) = self.table().find_entry(spread(code), is_wanted) {
            slot.remove();
        }
        code
    }

    /// # Safety
    /// Nothing refers to the map any more, and its entries have been released.
    pub unsafe fn deallocate(self) {
        let Map {
            entries,
            capacity,
            table,
            ..
        } = *self.fields();
        // SAFETY: the map owns its table and its entries.
        unsafe {
            if !table.is_null() {
                drop(Box::from_raw(table.cast::<Table>()));
            }
            if capacity > 0 {
                memory::deallocate(entries, capacity * self.stride());
            }
            memory::deallocate(self.object.cast(), size_of::<Map>());
        }
    }
}
