//! Freeing objects.
//!
//! Invariant: freeing recurses only so deep. What lies deeper waits in a queue, so that a chain of
//! any length is freed in a small stack.

use super::table::Table;
use super::text::TextRef;
use super::value::{Item, Stored, Type};
use super::{Global, memory};
use crate::layout::{Changes, Derived, Form, Header, Kind, List, Map, Number, Patch};
use alloc::boxed::Box;
use alloc::vec::Vec;
use core::cell::RefCell;

const MAX_DEPTH: u32 = 128;

static WAITING: Global<RefCell<Vec<(*mut Header, Type)>>> = Global(RefCell::new(Vec::new()));

/// Gives up one reference.
///
/// # Safety
/// The caller owns a reference to this object of this type.
#[inline]
pub unsafe fn object(object: *mut Header, ty: Type) {
    // SAFETY: the caller's reference has kept the object alive.
    unsafe {
        (*object).count -= 1;
        if (*object).count == 0 {
            resid_free(object, ty);
        }
    }
}

/// Gives up the references of a stored value.
///
/// # Safety
/// The caller owns them, and does not use the value again.
#[inline]
pub unsafe fn value(value: Stored) {
    for pointer in value.pointers() {
        // SAFETY: the caller's promise.
        unsafe { object(pointer.object(), pointer.ty) }
    }
}

/// Gives up the references of a run of items.
///
/// # Safety
/// As for `value`.
#[inline]
pub unsafe fn items(item: Item, start: *mut u8, count: usize) {
    // SAFETY: the caller's promise.
    unsafe { item.for_each_pointer(start, count, |it| object(it.object(), it.ty)) }
}

/// Gives up a reference to a trie of such items, unless it is null.
///
/// # Safety
/// The caller owns the reference.
pub unsafe fn patches(root: *mut Patch, item: Item) {
    // SAFETY: the caller's promise.
    unsafe { release_patch(root, &item, 0) };
    free_waiting();
}

#[unsafe(no_mangle)]
unsafe extern "C" fn resid_release(pointer: *mut Header, ty: Type) {
    if !pointer.is_null() {
        // SAFETY: the arguments are as `abi` lists them.
        unsafe { object(pointer, ty) }
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn resid_free(object: *mut Header, ty: Type) {
    // SAFETY: nothing refers to the object any more.
    unsafe {
        match ty.kind {
            Kind::Str | Kind::Bytes => TextRef::new(object.cast()).deallocate(),
            Kind::List if ty.element().pointers.len == 0 && is_whole(object) => {
                memory::deallocate(object.cast(), list_size(object.cast(), ty));
            }
            _ => free_with_parts(object, ty),
        }
    }
}

/// The size of the block of a whole list.
///
/// # Safety
/// The list has this type, and has not been freed.
#[inline]
pub unsafe fn list_size(list: *mut List, ty: Type) -> usize {
    // SAFETY: the caller's promise.
    unsafe { (*list).data.addr() - list.addr() + (*list).capacity * ty.element().size }
}

/// The size of a node of a trie of such items.
#[inline]
pub fn patch_size(tag: u32, item: &Item) -> usize {
    match tag {
        0 => size_of::<Patch>() + item.size,
        _ => size_of::<Patch>() + size_of::<[*mut Patch; Patch::WIDTH]>(),
    }
}

#[inline]
unsafe fn is_whole(collection: *mut Header) -> bool {
    // SAFETY: the caller has not freed it yet.
    unsafe { (*collection).tag == Form::Whole as u32 }
}

/// # Safety
/// As for `destroy`.
#[inline(never)]
unsafe fn free_with_parts(object: *mut Header, ty: Type) {
    // SAFETY: nothing refers to the object any more.
    unsafe { destroy(object, ty, 0) };
    free_waiting();
}

#[inline]
fn free_waiting() {
    let next = || WAITING.borrow_mut().pop();
    while let Some((object, ty)) = next() {
        // SAFETY: only objects that nothing refers to wait.
        unsafe { destroy(object, ty, 0) };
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
    // SAFETY: the object is intact until its last step here, and owns what it holds.
    unsafe {
        let size = match ty.kind {
            Kind::Str | Kind::Bytes => return TextRef::new(object.cast()).deallocate(),
            Kind::List => empty_list(object.cast(), ty, depth),
            Kind::Map | Kind::Set => empty_map(object.cast(), ty, depth),
            Kind::Closure => {
                let body = Stored::new((&raw const object).cast(), ty).body();
                body.pointers()
                    .for_each(|child| release_child(child.object(), child.ty, depth));
                body.variant.size
            }
            _ => size_of::<Number>() + (*object.cast::<Number>()).len * size_of::<u64>(),
        };
        memory::deallocate(object.cast(), size);
    }
}

/// Releases all that a dead list holds, and gives the size of its block.
unsafe fn empty_list(list: *mut List, ty: Type, depth: u32) -> usize {
    // SAFETY: the list's form says what it is.
    unsafe {
        if !is_whole(list.cast()) {
            release_changes((*list.cast::<Derived<List>>()).changes, ty, depth);
            return size_of::<Derived<List>>();
        }
        release_items(&Item::of(ty), (*list).data, (*list).len, depth);
        list_size(list, ty)
    }
}

/// The same for a map, whose block always has room to be patched.
unsafe fn empty_map(object: *mut Derived<Map>, ty: Type, depth: u32) -> usize {
    // SAFETY: the map's form says what it owns.
    unsafe {
        let map = &(*object).object;
        if !is_whole(object.cast()) {
            release_changes((*object).changes, ty, depth);
            release_patch(map.table.cast(), &Item::WORD, depth);
            return size_of::<Derived<Map>>();
        }
        let item = Item::of(ty);
        release_items(&item, map.entries, map.len, depth);
        if !map.table.is_null() {
            drop(Box::from_raw(map.table.cast::<Table>()));
        }
        if map.capacity > 0 {
            memory::deallocate(map.entries, map.capacity * item.size);
        }
    }
    size_of::<Derived<Map>>()
}

unsafe fn release_changes(changes: Changes, ty: Type, depth: u32) {
    // SAFETY: the dying collection owns both references.
    unsafe {
        release_patch(changes.patches, &Item::of(ty), depth);
        release_child(changes.base, ty, depth);
    }
}

/// A trie is shallow, so only its items can be postponed.
unsafe fn release_patch(node: *mut Patch, item: &Item, depth: u32) {
    if node.is_null() {
        return;
    }
    // SAFETY: the caller owns a reference, and the tag says what follows the node.
    unsafe {
        (*node).header.count -= 1;
        let Header { count: 0, tag } = (*node).header else {
            return;
        };
        if tag == 0 {
            release_items(item, node.add(1).cast(), 1, depth);
        } else {
            for child in node.add(1).cast::<[*mut Patch; Patch::WIDTH]>().read() {
                release_patch(child, item, depth);
            }
        }
        memory::deallocate(node.cast(), patch_size(tag, item));
    }
}

#[inline]
unsafe fn release_items(item: &Item, start: *mut u8, count: usize, depth: u32) {
    // SAFETY: the dying holder owns the references of these items.
    unsafe { item.for_each_pointer(start, count, |it| release_child(it.object(), it.ty, depth)) }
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
