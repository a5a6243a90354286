//! Taking an object away from a holder that will not read it again, so that it can be updated in place.
//!
//! Invariant: the holder is left with a reference to a `Moved` marker, which it releases like any
//! object, and which a debugger shows in the object's place.

use super::list::ListRef;
use super::map::MapRef;
use super::release::is_large;
use super::value::{Stored, Type};
use crate::layout::{Header, Kind};

/// Leaves the marker in place of an object, whose reference passes to the caller.
///
/// # Safety
/// The marker is a constant, and nothing but a debugger reads the pointer afterwards.
unsafe fn mark(pointer: *mut *mut Header, marker: *mut Header) {
    // SAFETY: the caller's promise.
    unsafe {
        (*marker).count += 1;
        pointer.write(marker);
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn resid_hand_on(at: *mut *mut Header, ty: Type, marker: *mut Header) -> bool {
    // SAFETY: the arguments are as `abi` lists them.
    unsafe {
        let object = at.read();
        if object.is_null() {
            return false;
        }
        let is_moved = is_large(Stored::new(at.cast(), ty));
        if is_moved {
            mark(at, marker);
        } else {
            (*object).count += 1;
        }
        is_moved
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn resid_forget_alias(
    at: *mut *mut Header,
    marker: *mut Header,
    object: *mut Header,
) {
    // SAFETY: the arguments are as `abi` lists them, so the caller has a reference of its own.
    unsafe {
        if at.read() == object {
            (*object).count -= 1;
            mark(at, marker);
        }
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn resid_vacate(
    collection: *mut Header,
    ty: Type,
    key: *const u8,
    marker: *mut Header,
    only_large: bool,
) {
    // SAFETY: the arguments are as `abi` lists them.
    unsafe {
        if (*collection).count != 1 {
            return;
        }
        let value = if ty.kind == Kind::List {
            let (list, index) = (
                ListRef::new(collection.cast(), ty),
                key.cast::<usize>().read(),
            );
            (index < list.len()).then(|| list.element(index))
        } else {
            let map = MapRef::new(collection.cast(), ty);
            let position = map.find(Stored::new(key, ty.element()));
            position.and_then(|position| map.value(position))
        };
        for pointer in value.into_iter().flat_map(Stored::pointers) {
            if !only_large || is_large(pointer) {
                pointer.release();
                mark(pointer.address().cast(), marker);
            }
        }
    }
}
