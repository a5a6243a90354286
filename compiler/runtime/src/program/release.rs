//! Freeing objects, and measuring them.
//!
//! Invariant: freeing recurses only so deep. What lies deeper waits in a queue, so that a chain of
//! any length is freed in a small stack.

use super::list::ListRef;
use super::text::TextRef;
use super::value::{Stored, Type};
use super::{Global, memory};
use crate::layout::{Header, Kind, LARGE_VALUE_SIZE, List, MOVED_TAG, Map, Number, Text};
use alloc::vec::Vec;
use core::cell::RefCell;

const MAX_DEPTH: u32 = 128;

static WAITING: Global<RefCell<Vec<(*mut Header, Type)>>> = Global(RefCell::new(Vec::new()));

/// Gives up one reference.
///
/// # Safety
/// The caller owns a reference to this object of this type.
#[inline]
pub unsafe fn release(object: *mut Header, ty: Type) {
    // SAFETY: the caller's reference has kept the object alive.
    unsafe {
        (*object).count -= 1;
        if (*object).count == 0 {
            resid_free(object, ty);
        }
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn resid_release(object: *mut Header, ty: Type) {
    if !object.is_null() {
        // SAFETY: the arguments are as `abi` lists them.
        unsafe { release(object, ty) }
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn resid_free(object: *mut Header, ty: Type) {
    // SAFETY: nothing refers to the object any more.
    unsafe {
        match ty.kind {
            Kind::Str | Kind::Bytes => TextRef::new(object.cast()).deallocate(),
            Kind::List if ty.element().pointers.len == 0 => {
                ListRef::new(object.cast(), ty).deallocate();
            }
            _ => free_with_parts(object, ty),
        }
    }
}

/// # Safety
/// As for `destroy`.
#[inline(never)]
unsafe fn free_with_parts(object: *mut Header, ty: Type) {
    let mut next = Some((object, ty));
    while let Some((object, ty)) = next {
        // SAFETY: nothing refers to the object any more.
        unsafe { destroy(object, ty, 0) };
        next = WAITING.borrow_mut().pop();
    }
}

/// # Safety
/// The object has this type and a count of zero.
unsafe fn destroy(object: *mut Header, ty: Type, depth: u32) {
    if !matches!(ty.kind, Kind::Record | Kind::Sum) {
        // SAFETY: the caller's promise.
        return unsafe { destroy_other(object, ty, depth) };
    }
    // SAFETY: the tag names a variant, which gives the object's pointers and size.
    unsafe {
        let variant = &*ty.variants.start.add((*object).tag as usize);
        for field in variant.pointers.items() {
            let child = object.byte_add(field.offset).cast::<*mut Header>().read();
            if !child.is_null() {
                release_child(child, field.ty(), depth);
            }
        }
        memory::deallocate(object.cast(), variant.size);
    }
}

/// `destroy`, for the kinds that do not make up trees.
#[inline(never)]
unsafe fn destroy_other(object: *mut Header, ty: Type, depth: u32) {
    // SAFETY: the object is whole until its last step here, and owns what it holds.
    unsafe {
        let value = Stored::new((&raw const object).cast(), ty);
        match ty.kind {
            Kind::Str | Kind::Bytes => value.text().deallocate(),
            kind => {
                let size = size(value);
                for_each_child(value, |child| {
                    release_child(child.object(), child.ty, depth)
                });
                match kind {
                    Kind::Map | Kind::Set => value.map().deallocate(),
                    Kind::List => value.list().deallocate(),
                    _ => memory::deallocate(object.cast(), size),
                }
            }
        }
    }
}

#[inline(always)]
unsafe fn release_child(child: *mut Header, ty: Type, depth: u32) {
    // SAFETY: the dying parent owns this reference.
    unsafe {
        (*child).count -= 1;
        match (*child).count {
            0 if depth < MAX_DEPTH => destroy(child, ty, depth + 1),
            0 => postpone(child, ty),
            _ => {}
        }
    }
}

#[cold]
fn postpone(object: *mut Header, ty: Type) {
    WAITING.borrow_mut().push((object, ty));
}

/// Visits each pointer inside the value's object.
#[inline]
fn for_each_child(value: Stored, mut visit: impl FnMut(Stored)) {
    match value.ty.kind {
        Kind::Record | Kind::Sum | Kind::Closure => value.body().pointers().for_each(visit),
        Kind::List if value.ty.element().pointers.len > 0 => {
            value
                .list()
                .elements()
                .for_each(|element| element.pointers().for_each(&mut visit));
        }
        Kind::Map | Kind::Set => value.map().for_each_pointer(visit),
        _ => {}
    }
}

/// The bytes that the value's object uses, not counting room to grow.
fn size(value: Stored) -> usize {
    match value.ty.kind {
        Kind::Record | Kind::Sum | Kind::Closure => value.body().variant.size,
        Kind::Str | Kind::Bytes => size_of::<Text>() + value.text().len(),
        Kind::List => size_of::<List>() + value.list().len() * value.ty.element().size,
        Kind::Map | Kind::Set => size_of::<Map>() + value.map().len() * value.map().stride(),
        // SAFETY: the remaining kinds of object are numbers.
        _ => size_of::<Number>() + unsafe { (*value.object().cast::<Number>()).len } * 8,
    }
}

/// Takes the bytes that an object reaches from the allowance, and stops once that is used up.
fn charge(value: Stored, allowance: &mut usize) {
    // SAFETY: the pointer is that of a live object, or of a marker.
    if *allowance == 0 || unsafe { (*value.object()).tag } == MOVED_TAG {
        return;
    }
    *allowance = allowance.saturating_sub(size(value));
    if *allowance > 0 {
        for_each_child(value, |child| charge(child, allowance));
    }
}

/// Whether an object reaches more than `LARGE_VALUE_SIZE` bytes. The walk is bounded.
#[inline]
pub fn is_large(pointer: Stored) -> bool {
    let mut allowance = LARGE_VALUE_SIZE + 1;
    charge(pointer, &mut allowance);
    allowance == 0
}
