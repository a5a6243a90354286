//! Maps and sets of either form, and the choice between updating in place, patching and copying.
//!
//! A patched map has its entries at the positions that they would have if it were whole. In place of
//! a table it has an *index*: a trie of positions by code, for the keys that its base has elsewhere
//! or not at all. Invariant: as with lists, a shared map keeps its entries, and is made whole when
//! that costs only its patches or has been paid for. Canonical order costs nothing until it is listed.

use super::keys::{self, Code};
use super::patches::{self, Patches};
use super::value::{Item, Stored, Type, UNSHARED};
use super::whole_map::{self, Entry, WholeMap};
use super::{costs, memory, release};
use crate::layout::{Changes, Derived, Form, Header, Map};
use crate::order;
use alloc::vec::Vec;
use core::ptr;

/// About what each entry adds to a whole map's table.
const SLOT_SIZE: usize = 16;

/// A live map or set and its type. Methods that give a map back consume one reference.
#[derive(Clone, Copy)]
pub struct MapRef {
    pub object: *mut Map,
    ty: Type,
}

/// Reading.
impl MapRef {
    /// # Safety
    /// The object is a live map or set of this type.
    #[inline]
    pub unsafe fn new(object: *mut Map, ty: Type) -> Self {
        Self { object, ty }
    }

    /// The map that a stored value of a map's or a set's type is.
    pub fn of(value: Stored) -> Self {
        let (object, ty) = (value.object().cast(), value.ty);
        Self { object, ty }
    }

    /// A new map of the same type.
    pub fn empty(self) -> Self {
        let object = whole_map::allocate();
        Self { object, ..self }
    }

    /// Another reference to the same object.
    pub fn share(self) -> Self {
        // SAFETY: the object is alive.
        unsafe { (*self.object).header.count += 1 };
        self
    }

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
    pub fn as_whole(self) -> Option<WholeMap> {
        let Self { object, ty } = self;
        (self.fields().header.tag == Form::Whole as u32).then_some(WholeMap { object, ty })
    }

    /// Only for a patched map. The caller must drop the result before it asks again.
    fn changes(self) -> &'static mut Changes {
        // SAFETY: such a map has them.
        unsafe { &mut (*self.object.cast::<Derived<Map>>()).changes }
    }

    fn base(self) -> WholeMap {
        let (object, ty) = (self.changes().base.cast(), self.ty);
        WholeMap { object, ty }
    }

    fn patches(self) -> Patches {
        // SAFETY: the changes own a trie of entries.
        unsafe { Patches::new(&raw mut self.changes().patches, Item::of(self.ty)) }
    }

    fn index(self) -> Patches {
        // SAFETY: a patched map owns a trie of positions there.
        unsafe { Patches::new((&raw mut (*self.object).table).cast(), Item::WORD) }
    }

    fn indexed(self, code: u64) -> Option<usize> {
        // SAFETY: a patched map owns a trie of positions there.
        unsafe {
            patches::find(self.fields().table.cast(), code).map(|at| at.cast::<usize>().read())
        }
    }

    /// The entry at a position below the length. It stays there until the map is next searched.
    #[inline]
    pub fn entry(self, position: usize) -> Entry {
        if let Some(whole) = self.as_whole() {
            return whole.entry(position);
        }
        let address = self.changes().item(position, self.ty.entry_layout().stride);
        Entry {
            address,
            ty: self.ty,
        }
    }

    pub fn entries(self) -> impl ExactSizeIterator<Item = Entry> {
        (0..self.len()).map(move |position| self.entry(position))
    }

    /// The entries in canonical order.
    pub fn ordered(self) -> impl ExactSizeIterator<Item = Entry> {
        self.sorted_by(|entry| order::rank(entry.key()))
    }

    /// The entries in the order of their insertion.
    pub fn by_age(self) -> impl ExactSizeIterator<Item = Entry> + DoubleEndedIterator {
        self.sorted_by(|_| 0)
    }

    fn sorted_by(
        self,
        rank: fn(Entry) -> u64,
    ) -> impl ExactSizeIterator<Item = Entry> + DoubleEndedIterator {
        let place = |entry| (rank(entry), entry.stamp(), entry.address);
        let mut places: Vec<_> = self.entries().map(place).collect();
        places.sort_unstable();
        let ty = self.ty;
        (places.into_iter()).map(move |(_, _, address)| Entry { address, ty })
    }

    /// The entry of a key that does not lie in this map.
    #[inline(always)]
    pub fn find(self, key: Stored) -> Option<Entry> {
        let code = keys::code(key);
        match self.as_whole() {
            Some(whole) => whole.find(key, code).map(|position| whole.entry(position)),
            None => self.position(key, code).map(|at| self.entry(at)),
        }
    }

    /// The position of such a key's entry. The search adds to the upkeep of a patched map.
    #[inline(never)]
    pub fn position(self, key: Stored, code: Code) -> Option<usize> {
        self.charge(costs::READ);
        self.search(key, code, WholeMap::find)
    }

    /// The same as `find`, but it changes nothing at all.
    pub fn peek(self, key: Stored) -> Option<Entry> {
        let position = self.search(key, keys::code(key), WholeMap::peek);
        position.map(|at| self.entry(at))
    }

    #[inline(always)]
    fn search(
        self,
        key: Stored,
        code: Code,
        in_whole: impl Fn(WholeMap, Stored, Code) -> Option<usize>,
    ) -> Option<usize> {
        if let Some(whole) = self.as_whole() {
            return in_whole(whole, key, code);
        }
        let has_key = |&at: &usize| at < self.len() && keys::same(key, self.entry(at).key());
        let moved = self.indexed(code.bits).filter(has_key);
        moved.or_else(|| in_whole(self.base(), key, code).filter(has_key))
    }
}

/// Changing from one form to the other.
impl MapRef {
    fn copy_cost(self, len: usize) -> usize {
        len * (self.ty.entry_layout().stride + SLOT_SIZE)
    }

    /// Adds to the upkeep of a patched map, and makes it whole if that is now due.
    #[inline]
    fn charge(self, cost: usize) {
        if self.as_whole().is_some() {
            return;
        }
        let copy_cost = self.copy_cost(self.len().max(self.base().len()));
        let changes = self.changes();
        changes.upkeep += cost;
        if changes.owns_base() || changes.upkeep >= copy_cost {
            self.unpatch();
        }
    }

    /// Makes a patched map whole. It may be shared.
    #[inline(never)]
    fn unpatch(self) {
        let (whole, ty) = (self.base().unshare(), self.ty);
        (self.len()..whole.len())
            .rev()
            .for_each(|position| whole.remove(position));
        // The keys come in ascending order, so a position is never beyond the length.
        self.patches()
            .drain(|position, address| whole.put(position as usize, Entry { address, ty }));
        self.index().clear();
        // SAFETY: nothing else refers to the whole map, whose storage passes to this one.
        unsafe {
            let header = Header {
                tag: Form::Whole as u32,
                ..self.fields().header
            };
            self.object.write(Map {
                header,
                next_stamp: self.fields().next_stamp,
                ..whole.object.read()
            });
            memory::deallocate(whole.object.cast(), size_of::<Derived<Map>>());
        }
    }

    /// The same entries at the same positions, unshared, in the form that suits one update.
    #[inline(always)]
    fn open(self) -> Self {
        match self.fields().header {
            UNSHARED => self,
            _ => self.open_other(),
        }
    }

    #[inline(never)]
    fn open_other(self) -> Self {
        // If the old version outlives this update, its base would stay shared for ever.
        self.charge(0);
        let map = match self.as_whole() {
            _ if self.fields().header.count == 1 => self,
            Some(whole) if self.copy_cost(self.len()) <= costs::PATCH => {
                let object = whole.unshare().object;
                Self { object, ..self }
            }
            _ => self.derive(),
        };
        map.charge(costs::PATCH);
        map
    }

    /// A patched version of a map that is shared.
    fn derive(self) -> Self {
        let block = memory::allocate(size_of::<Derived<Map>>()).cast::<Derived<Map>>();
        // SAFETY: the block is new. This reference is not the last, and is consumed or handed on.
        unsafe {
            let (changes, table) = if self.as_whole().is_some() {
                let changes = Changes::none(self.object.cast(), self.ty, 0, self.fields().entries);
                (changes, ptr::null_mut())
            } else {
                (*self.object).header.count -= 1;
                patches::retain(self.fields().table.cast());
                (self.changes().hand_down(), self.fields().table)
            };
            let object = Map {
                header: Header {
                    count: 1,
                    tag: Form::Patched as u32,
                },
                entries: ptr::null_mut(),
                capacity: self.len(),
                table,
                ..*self.fields()
            };
            block.write(Derived { object, changes });
        }
        let object = block.cast();
        Self { object, ..self }
    }
}

/// Updating. All but the public methods need a map that `open` has given.
impl MapRef {
    /// Adds or replaces an entry.
    ///
    /// # Safety
    /// The references of the key and the value become the map's. Neither lies in the map.
    #[inline(always)]
    pub unsafe fn insert(self, key: Stored, value: Option<Stored>) -> Self {
        let (map, code) = (self.open(), keys::code(key));
        let found = match map.as_whole() {
            Some(whole) => whole.find(key, code).map(|position| whole.entry(position)),
            None => map.position(key, code).map(|at| map.own_entry(at)),
        };
        // SAFETY: no other map sees the entry. What is released is either replaced or not needed.
        unsafe {
            let entry = match found {
                Some(entry) => {
                    release::value(key);
                    entry.value().inspect(|&old| release::value(old));
                    entry
                }
                None => map.push(key, code.bits),
            };
            value.inspect(|value| value.move_to(entry.value_address()));
        }
        map
    }

    /// The entry for a new key, in a map that is whole and unshared. It has zeros for its value.
    ///
    /// # Safety
    /// The key's references become the map's.
    #[inline(never)]
    pub unsafe fn place(self, key: Stored, code: Code) -> Entry {
        // SAFETY: the caller's promise, and the value's place holds nothing yet.
        unsafe {
            let entry = self.push(key, code.bits);
            if let Some(value) = entry.value() {
                match value.ty.size {
                    8 => value.address().write_bytes(0, 8),
                    size => value.address().write_bytes(0, size),
                }
            }
            entry
        }
    }

    /// Gives a set a copy of an element of another, as the oldest that it has.
    pub fn insert_oldest(self, element: Stored) -> Self {
        let (set, code) = (self.open(), keys::code(element));
        // SAFETY: no other set sees the entry, and each stamp is used once.
        unsafe {
            let entry = match set.position(element, code) {
                Some(position) => set.own_entry(position),
                None => {
                    element.retain();
                    set.push(element, code.bits)
                }
            };
            entry.set_stamp(-set.take_stamp());
        }
        set
    }

    #[inline]
    fn take_stamp(self) -> i64 {
        // SAFETY: the map is unshared.
        let next = unsafe { &mut (*self.object).next_stamp };
        core::mem::replace(next, *next + 1)
    }

    /// The entry at a position below the length, in a place that no other map sees.
    #[inline(never)]
    fn own_entry(self, position: usize) -> Entry {
        if let Some(whole) = self.as_whole() {
            return whole.entry(position);
        }
        let (address, is_patched) = self.patches().place(position as u64);
        if !is_patched {
            // SAFETY: an entry without a patch lies in the base.
            unsafe { Item::of(self.ty).copy(self.base().entry(position).address, address, 1) };
        }
        Entry {
            address,
            ty: self.ty,
        }
    }

    /// An index holds one position for each code. So if it is needed for a second, as two long keys
    /// that hash alike can ask, the map is made whole.
    fn make_way(self, code: u64, position: usize) -> Option<WholeMap> {
        if self.as_whole().is_none() && self.indexed(code).is_some_and(|held| held != position) {
            self.unpatch();
        }
        self.as_whole()
    }

    fn set_indexed(self, code: u64, position: usize) {
        // SAFETY: the place has room for a position.
        unsafe { self.index().place(code).0.cast::<usize>().write(position) }
    }

    fn set_patched_len(self, len: usize) {
        // SAFETY: the map is unshared.
        unsafe { ((*self.object).len, (*self.object).capacity) = (len, len) }
    }

    /// # Safety
    /// The map lacks the key, and takes its references. The caller stores the value.
    #[inline(never)]
    unsafe fn push(self, key: Stored, code: u64) -> Entry {
        let position = self.len();
        let entry = match self.make_way(code, position) {
            Some(whole) => whole.push(code),
            None => {
                self.set_indexed(code, position);
                self.set_patched_len(position + 1);
                let (address, ty) = (self.patches().place(position as u64).0, self.ty);
                Entry { address, ty }
            }
        };
        // SAFETY: the entry is new.
        unsafe {
            entry.set_stamp(self.take_stamp());
            key.move_to(entry.key().address());
        }
        entry
    }

    /// Removes the entry of a key that does not lie in this map, if there is one.
    pub fn remove(self, key: Stored) -> Self {
        let position = self.position(key, keys::code(key));
        position.map_or(self, |position| self.remove_at(position))
    }

    /// Removes the entry at a position below the length; the last entry takes its place.
    pub fn remove_at(self, position: usize) -> Self {
        let map = self.open();
        let last = map.len() - 1;
        let whole = map.as_whole();
        match whole.or_else(|| map.make_way(map.entry(last).code(), last)) {
            Some(whole) => whole.remove(position),
            None => map.remove_patched(position, last),
        }
        map
    }

    fn remove_patched(self, position: usize, last: usize) {
        let code = self.entry(position).code();
        if self.indexed(code) == Some(position) {
            self.index().remove(&(code..=code));
        }
        if position != last {
            let (place, item) = (self.own_entry(position), Item::of(self.ty));
            let moved = self.entry(last);
            self.set_indexed(moved.code(), position);
            // SAFETY: no other map sees the place, whose entry is released and then overwritten.
            unsafe {
                release::items(item, place.address, 1);
                item.copy(moved.address, place.address, 1);
            }
        }
        self.patches().remove(&(last as u64..=last as u64));
        self.set_patched_len(last);
    }
}
