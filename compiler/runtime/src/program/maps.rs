//! The map and set builtins as generated code calls them.

use super::keys::Key;
use super::list::OwnedList;
use super::map::MapRef;
use super::release;
use super::text::{OwnedText, TextRef};
use super::value::{Stored, Type};
use super::whole_map::{self, Entry, WholeMap};
use crate::layout::Map;
use alloc::vec::Vec;
use core::ptr;

/// A set is added to another only if it is at most so many times as large.
const MAX_UNION_RATIO: usize = 4;

#[unsafe(no_mangle)]
extern "C" fn resid_map_new() -> *mut Map {
    whole_map::allocate()
}

#[unsafe(no_mangle)]
#[inline(never)]
unsafe extern "C" fn resid_map_find(map: *mut Map, ty: Type, key: *const u8) -> *mut u8 {
    // SAFETY: the arguments are as `abi` lists them.
    let (map, key) = unsafe { (MapRef::new(map, ty), Stored::new(key, ty.element())) };
    map.find(key).map_or(ptr::null_mut(), Entry::value_address)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn resid_map_find_word(map: *mut Map, ty: Type, key: u64) -> *mut u8 {
    // SAFETY: the arguments are as `abi` lists them.
    unsafe { find(map, ty, key) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn resid_map_find_text(map: *mut Map, ty: Type, key: TextRef) -> *mut u8 {
    // SAFETY: the arguments are as `abi` lists them.
    unsafe { find(map, ty, key) }
}

/// # Safety
/// The map has this type, and keys that are stored as this one is.
#[inline(always)]
unsafe fn find(map: *mut Map, ty: Type, key: impl Key) -> *mut u8 {
    // SAFETY: the caller's promise.
    unsafe {
        match MapRef::new(map, ty).as_whole() {
            Some(whole) => (whole.look_up(key)).map_or(ptr::null_mut(), Entry::value_address),
            None => resid_map_find(map, ty, (&raw const key).cast()),
        }
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn resid_map_place_word(map: *mut Map, ty: Type, key: u64) -> *mut u8 {
    // SAFETY: the arguments are as `abi` lists them.
    unsafe { place(map, ty, key, || {}) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn resid_map_place_text(map: *mut Map, ty: Type, key: OwnedText) -> *mut u8 {
    // SAFETY: the arguments are as `abi` lists them.
    unsafe { place(map, ty, key.borrow(), || key.release()) }
}

/// # Safety
/// As for `find`, and the map is whole and unshared. The key is the map's, or else `release` runs.
#[inline(always)]
unsafe fn place(object: *mut Map, ty: Type, key: impl Key, release: impl FnOnce()) -> *mut u8 {
    if let Some(entry) = (WholeMap { object, ty }).look_up(key) {
        release();
        return entry.value_address();
    }
    // SAFETY: the caller's promise.
    unsafe {
        let stored = Stored::new((&raw const key).cast(), ty.element());
        MapRef::new(object, ty)
            .place(stored, key.code())
            .value_address()
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn resid_map_insert(
    map: *mut Map,
    ty: Type,
    key: *const u8,
    value: *const u8,
) -> *mut Map {
    // SAFETY: the arguments are as `abi` lists them.
    unsafe {
        let value = ty.map_value().map(|ty| Stored::new(value, ty));
        MapRef::new(map, ty)
            .insert(Stored::new(key, ty.element()), value)
            .object
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn resid_map_remove(map: *mut Map, ty: Type, key: *const u8) -> *mut Map {
    // SAFETY: the arguments are as `abi` lists them.
    unsafe {
        MapRef::new(map, ty)
            .remove(Stored::new(key, ty.element()))
            .object
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn resid_map_keys(map: *mut Map, ty: Type) -> OwnedList {
    // SAFETY: the arguments are as `abi` lists them.
    let map = unsafe { MapRef::new(map, ty) };
    OwnedList::of_values(map.ordered().map(Entry::key), ty.element())
}

#[unsafe(no_mangle)]
unsafe extern "C" fn resid_map_values(map: *mut Map, ty: Type) -> OwnedList {
    // SAFETY: the arguments are as `abi` lists them, and the type is not a set's.
    unsafe {
        let (map, ty) = (MapRef::new(map, ty), &*ty.value);
        let value = |entry: Entry| Stored::new(entry.value_address(), ty);
        OwnedList::of_values(map.ordered().map(value), ty)
    }
}

/// Adds a copy of an entry of another set.
fn with(set: MapRef, entry: Entry) -> MapRef {
    entry.key().retain();
    // SAFETY: the set takes the reference just made.
    unsafe { set.insert(entry.key(), None) }
}

/// The smaller set is added to the larger. Either way the first one's elements count as the older.
#[unsafe(no_mangle)]
unsafe extern "C" fn resid_set_union(set: *mut Map, ty: Type, other: *mut Map) -> *mut Map {
    // SAFETY: the arguments are as `abi` lists them.
    let (set, other) = unsafe { (MapRef::new(set, ty), MapRef::new(other, ty)) };
    if set.object == other.object {
        return set.object;
    }
    if other.len() <= MAX_UNION_RATIO * set.len() {
        return other.by_age().fold(set, with).object;
    }
    let add = |all: MapRef, entry: Entry| all.insert_oldest(entry.key());
    let all = set.by_age().rev().fold(other.share(), add);
    // SAFETY: the call consumes this reference.
    unsafe { release::object(set.object.cast(), ty) };
    all.object
}

#[unsafe(no_mangle)]
unsafe extern "C" fn resid_set_intersection(set: *mut Map, ty: Type, other: *mut Map) -> *mut Map {
    // SAFETY: the arguments are as `abi` lists them.
    let (set, other) = unsafe { (MapRef::new(set, ty), MapRef::new(other, ty)) };
    if set.object == other.object {
        return set.share().object;
    }
    // Each element, as it lies in the smaller set, after its stamp in the first.
    let mut common: Vec<_> = if other.len() < set.len() {
        let stamped = |entry: Entry| Some((set.find(entry.key())?.stamp(), entry));
        other.entries().filter_map(stamped).collect()
    } else {
        let stamped = |entry: Entry| other.find(entry.key()).map(|_| (entry.stamp(), entry));
        set.entries().filter_map(stamped).collect()
    };
    common.sort_unstable_by_key(|&(stamp, _)| stamp);
    let entries = common.into_iter().map(|(_, entry)| entry);
    entries.fold(set.empty(), with).object
}

#[unsafe(no_mangle)]
unsafe extern "C" fn resid_set_difference(set: *mut Map, ty: Type, other: *mut Map) -> *mut Map {
    // SAFETY: the arguments are as `abi` lists them.
    let (mut set, other) = unsafe { (MapRef::new(set, ty), MapRef::new(other, ty)) };
    if set.object == other.object {
        // SAFETY: the call consumes this reference.
        unsafe { release::object(set.object.cast(), ty) };
        return whole_map::allocate();
    }
    if other.len() <= set.len() {
        let without = |set: MapRef, entry: Entry| set.remove(entry.key());
        return other.entries().fold(set, without).object;
    }
    // From the end, which a removal does not disturb.
    for position in (0..set.len()).rev() {
        if other.find(set.entry(position).key()).is_some() {
            set = set.remove_at(position);
        }
    }
    set.object
}
