//! Taking an object away from a holder that will not read it again, so that it can be updated in place.
//!
//! Invariant: the holder is left with a reference to a `Moved` marker, which it releases like any
//! object, and which a debugger shows in the object's place.

use super::list::ListRef;
use super::map::MapRef;
use super::text::TextRef;
use super::value::{Stored, Type};
use crate::layout::{Form, Header, Kind, LARGE_VALUE_SIZE, List, MOVED_TAG, Map, Number, Text};

/// Whether an object reaches more than `LARGE_VALUE_SIZE` bytes. The walk is bounded.
#[inline]
fn is_large(pointer: Stored) -> bool {
    // SAFETY: the pointer is that of a live object, or of a marker.
    let is_whole = unsafe { (*pointer.object()).tag } == Form::Whole as u32;
    if is_whole && pointer.ty.kind == Kind::List && pointer.ty.element().pointers.len == 0 {
        return size(pointer) > LARGE_VALUE_SIZE;
    }
    let mut allowance = LARGE_VALUE_SIZE + 1;
    charge(pointer, &mut allowance);
    allowance == 0
}

/// Takes the bytes that an object reaches from the allowance, and stops once that is used up.
fn charge(value: Stored, allowance: &mut usize) {
    // SAFETY: the pointer is that of a live object, or of a marker.
    if *allowance == 0 || unsafe { (*value.object()).tag } == MOVED_TAG {
        return;
    }
    *allowance = allowance.saturating_sub(size(value));
    if *allowance == 0 {
        return;
    }
    let mut visit = |part: Stored| part.pointers().for_each(|it| charge(it, allowance));
    match value.ty.kind {
        Kind::Record | Kind::Sum | Kind::Closure => value.body().pointers().for_each(visit),
        Kind::List if value.ty.element().pointers.len > 0 => {
            ListRef::of(value).elements().for_each(visit);
        }
        Kind::Map | Kind::Set => {
            for entry in MapRef::of(value).entries() {
                visit(entry.key());
                entry.value().map(&mut visit);
            }
        }
        _ => {}
    }
}

/// The bytes that the value's object would use if it were whole, not counting room to grow.
#[inline]
fn size(value: Stored) -> usize {
    let ty = value.ty;
    match ty.kind {
        Kind::Record | Kind::Sum | Kind::Closure => value.body().variant.size,
        Kind::Str | Kind::Bytes => size_of::<Text>() + TextRef::of(value).len(),
        Kind::List => size_of::<List>() + ListRef::of(value).len() * ty.element().size,
        Kind::Map | Kind::Set => {
            size_of::<Map>() + MapRef::of(value).len() * ty.entry_layout().stride
        }
        // SAFETY: the remaining kinds of object are numbers.
        _ => size_of::<Number>() + unsafe { (*value.object().cast::<Number>()).len } * 8,
    }
}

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
