//! The map and set builtins as generated code calls them.

use super::list::{ListRef, OwnedList};
use super::map::{self, MapRef};
use super::value::{Stored, Type};
use crate::layout::Map;
use core::ptr;

#[unsafe(no_mangle)]
extern "C" fn resid_map_new() -> *mut Map {
    map::new_object()
}

#[unsafe(no_mangle)]
unsafe extern "C" fn resid_map_find(map: *mut Map, ty: Type, key: *const u8) -> *mut u8 {
    // SAFETY: the arguments are as `abi` lists them.
    let (map, key) = unsafe { (MapRef::new(map, ty), Stored::new(key, ty.element())) };
    map.find(key)
        .map_or(ptr::null_mut(), |position| map.value_address(position))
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
    ListRef::collect(
        map.ordered().map(|position| map.key(position)),
        ty.element(),
    )
}

#[unsafe(no_mangle)]
unsafe extern "C" fn resid_map_values(map: *mut Map, ty: Type) -> OwnedList {
    // SAFETY: the arguments are as `abi` lists them, and the type is not a set's.
    unsafe {
        let (map, ty) = (MapRef::new(map, ty), &*ty.value);
        ListRef::collect(
            map.ordered()
                .map(|at| Stored::new(map.value_address(at), ty)),
            ty,
        )
    }
}

/// Adds a copy of an element of another set.
fn with(set: MapRef, element: Stored) -> MapRef {
    element.retain();
    // SAFETY: the set takes the reference just made.
    unsafe { set.insert(element, None) }
}

fn elements(set: MapRef) -> impl Iterator<Item = Stored> {
    (0..set.len()).map(move |position| set.key(position))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn resid_set_union(set: *mut Map, ty: Type, other: *mut Map) -> *mut Map {
    // SAFETY: the arguments are as `abi` lists them.
    let (set, other) = unsafe { (MapRef::new(set, ty), MapRef::new(other, ty)) };
    if set.object == other.object {
        set
    } else {
        elements(other).fold(set, with)
    }
    .object
}

#[unsafe(no_mangle)]
unsafe extern "C" fn resid_set_intersection(set: *mut Map, ty: Type, other: *mut Map) -> *mut Map {
    // SAFETY: the arguments are as `abi` lists them.
    let (set, other) = unsafe { (MapRef::new(set, ty), MapRef::new(other, ty)) };
    let (small, large) = if other.len() < set.len() {
        (other, set)
    } else {
        (set, other)
    };
    let common = elements(small).filter(|&element| large.find(element).is_some());
    common.fold(set.empty(), with).object
}

#[unsafe(no_mangle)]
unsafe extern "C" fn resid_set_difference(set: *mut Map, ty: Type, other: *mut Map) -> *mut Map {
    // SAFETY: the arguments are as `abi` lists them.
    let (mut set, other) = unsafe { (MapRef::new(set, ty), MapRef::new(other, ty)) };
    // Both loops run from the end, which a removal does not disturb, even if the sets are one.
    if other.len() <= set.len() {
        for position in (0..other.len()).rev() {
            set = set.remove(other.key(position));
        }
        return set.object;
    }
    for position in (0..set.len()).rev() {
        if other.find(set.key(position)).is_some() {
            set = set.remove(set.key(position));
        }
    }
    set.object
}
