//! Maps and sets that have their own dense array of entries, and a hash table of their positions.
//!
//! Invariant: the table, once there is one, lists exactly the entries. A small map does without.

use super::keys::{self, Code, Key};
use super::table::Table;
use super::value::{Item, Stored, Type, UNSHARED};
use super::{copies, fatal, memory, release};
use crate::layout::{Derived, Map};
use alloc::boxed::Box;

use core::ptr;

const LEAST_CAPACITY: usize = 4;
/// So many entries are searched one by one, which spares making a table and copying it.
const MAX_UNLISTED: usize = 6;

/// The place of an entry, and the type of its map.
#[derive(Clone, Copy)]
pub struct Entry {
    pub address: *mut u8,
    pub ty: Type,
}

impl Entry {
    #[inline]
    pub fn key(self) -> Stored {
        // SAFETY: the entry has a key there.
        unsafe {
            Stored::new(
                self.address.add(self.ty.entry_layout().key),
                self.ty.element(),
            )
        }
    }

    /// Where the value is, or would be in a set.
    #[inline]
    pub fn value_address(self) -> *mut u8 {
        self.address.wrapping_add(self.ty.entry_layout().value)
    }

    /// None in a set.
    #[inline]
    pub fn value(self) -> Option<Stored> {
        // SAFETY: the entry has a value there.
        let stored = |ty| unsafe { Stored::new(self.value_address(), ty) };
        self.ty.map_value().map(stored)
    }

    pub fn code(self) -> u64 {
        keys::code(self.key()).bits
    }

    pub fn stamp(self) -> i64 {
        // SAFETY: each entry starts with its stamp.
        unsafe { self.address.cast::<i64>().read() }
    }

    /// # Safety
    /// No other map sees the entry, and no other entry of this one ever had that stamp.
    #[inline]
    pub unsafe fn set_stamp(self, stamp: i64) {
        // SAFETY: each entry starts with its stamp.
        unsafe { self.address.cast::<i64>().write(stamp) }
    }
}

/// A live map or set in the whole form, and its type. Methods that change it need it to be unshared.
#[derive(Clone, Copy)]
pub struct WholeMap {
    pub object: *mut Map,
    pub ty: Type,
}

/// A new, empty map, in a block that also fits the patched form.
pub fn allocate() -> *mut Map {
    let object = memory::allocate(size_of::<Derived<Map>>()).cast::<Map>();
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

impl WholeMap {
    #[inline]
    fn fields(&self) -> &Map {
        // SAFETY: the object is alive.
        unsafe { &*self.object }
    }

    #[inline]
    pub fn len(self) -> usize {
        self.fields().len
    }

    #[inline]
    pub fn entry(self, position: usize) -> Entry {
        let offset = position * self.ty.entry_layout().stride;
        let address = self.fields().entries.wrapping_add(offset);
        Entry {
            address,
            ty: self.ty,
        }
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

    /// The table, if there is one.
    #[inline]
    fn listing(self) -> Option<&'static mut Table> {
        // SAFETY: the map owns this box.
        unsafe { self.fields().table.cast::<Table>().as_mut() }
    }

    #[cold]
    fn build_table(self) {
        let mut table = Box::new(Table::with_capacity(self.len()));
        for position in 0..self.len() {
            table.add(self.entry(position).code(), position);
        }
        // SAFETY: the object is alive.
        unsafe { (*self.object).table = Box::into_raw(table).cast() };
    }

    /// The position of the key's entry.
    #[inline(always)]
    pub fn find(self, key: impl Key, code: Code) -> Option<usize> {
        if self.len() <= MAX_UNLISTED {
            return self.scan(key);
        }
        let is_wanted = |position| code.is_exact || self.has_key_at(position, key);
        self.table().find(code.bits, is_wanted)
    }

    /// The same, without making the table of a constant.
    pub fn peek(self, key: Stored, code: Code) -> Option<usize> {
        match self.fields().table.is_null() {
            true => self.scan(key),
            false => self.find(key, code),
        }
    }

    #[inline(always)]
    pub fn look_up(self, key: impl Key) -> Option<Entry> {
        Some(self.entry(self.find(key, key.code())?))
    }

    #[inline(always)]
    fn scan(self, key: impl Key) -> Option<usize> {
        (0..self.len()).find(|&position| self.has_key_at(position, key))
    }

    #[inline(always)]
    fn has_key_at(self, position: usize, key: impl Key) -> bool {
        key.is_same(self.entry(position).key())
    }

    /// The same entries at the same positions, unshared. It consumes one reference.
    pub fn unshare(self) -> Self {
        if self.fields().header.count == 1 {
            return self;
        }
        let object = allocate();
        let copy = Self { object, ..self };
        copies::count(self.len() * Item::of(self.ty).size);
        // SAFETY: the copy is new and has room, and this map has other holders.
        unsafe {
            if self.len() > 0 {
                copy.resize(self.len() + 1);
                Item::of(self.ty).copy(self.entry(0).address, copy.entry(0).address, self.len());
                (*object).len = self.len();
                (*object).next_stamp = self.fields().next_stamp;
                // A copy must cost what the entries do, not what the map once held.
                if self.len() > MAX_UNLISTED && !self.table().is_sparse() {
                    (*object).table = Box::into_raw(Box::new(self.table().clone())).cast();
                }
            }
            (*self.object).header.count -= 1;
        }
        copy
    }

    fn resize(self, capacity: usize) {
        let stride = self.ty.entry_layout().stride;
        let size = memory::object_size(0, capacity, stride);
        // SAFETY: the entries, if there is room for any, are a block of their capacity.
        unsafe {
            let fields = &mut *self.object;
            fields.entries = match fields.capacity {
                0 => memory::allocate(size),
                old => memory::grow(fields.entries, old * stride, size),
            };
            fields.capacity = capacity;
        }
    }

    /// A new last entry for a key with this code. The caller must fill it.
    #[inline(never)]
    pub fn push(self, code: u64) -> Entry {
        let position = self.len();
        if position == Table::MAX_LEN {
            fatal::out_of_memory();
        }
        if position == self.fields().capacity {
            self.resize(LEAST_CAPACITY.max(2 * position));
        }
        if position >= MAX_UNLISTED || self.listing().is_some() {
            self.table().add(code, position);
        }
        // SAFETY: the map is unshared and has room.
        unsafe { (*self.object).len += 1 };
        self.entry(position)
    }

    /// Removes the entry at a position below the length; the last entry takes its place.
    pub fn remove(self, position: usize) {
        let last = self.len() - 1;
        let (entry, moved, item) = (self.entry(position), self.entry(last), Item::of(self.ty));
        if let Some(table) = self.listing() {
            table.remove(entry.code(), position);
            if position != last {
                let code = moved.code();
                table.remove(code, last);
                table.add(code, position);
            }
        }
        // SAFETY: the map is unshared, and the released entry is overwritten or left behind.
        unsafe {
            release::items(item, entry.address, 1);
            entry.address.copy_from(moved.address, item.size);
            (*self.object).len = last;
        }
    }

    /// Puts a copy of another version's entry at a position up to the length.
    pub fn put(self, position: usize, new: Entry) {
        let item = Item::of(self.ty);
        let place = if position == self.len() {
            self.push(new.code())
        } else {
            let old = self.entry(position);
            // Among the versions of a map, one stamp means one key.
            if let Some(table) = self.listing().filter(|_| old.stamp() != new.stamp()) {
                table.remove(old.code(), position);
                table.add(new.code(), position);
            }
            // SAFETY: the map is unshared, and the entry is overwritten next.
            unsafe { release::items(item, old.address, 1) };
            old
        };
        // SAFETY: the place holds nothing.
        unsafe { item.copy(new.address, place.address, 1) };
    }
}
