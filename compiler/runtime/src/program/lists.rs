//! The list builtins as generated code calls them.

use super::abort::{self, Aborted, OrAbort};
use super::list::{Ints, ListOf, ListRef, OwnedList};
use super::text::TextRef;
use super::value::{Stored, Type};
use super::whole_list::{Room, WholeList};
use super::{extended, keys, release};
use crate::abort::Abort;
use crate::layout::{CompareThunk, Kind, List};
use crate::sequence;
use alloc::vec::Vec;
use core::cmp::Ordering;

#[unsafe(no_mangle)]
extern "C" fn resid_list_new(ty: Type, capacity: usize) -> OwnedList {
    WholeList::with_room(ty, Room::back(capacity)).into()
}

#[unsafe(no_mangle)]
unsafe extern "C" fn resid_list_element(list: *mut List, position: usize) -> *mut u8 {
    // SAFETY: only a list that is or was patched has elements beyond `direct`.
    let list = unsafe { ListRef::derived(list) };
    list.charge_reads(1);
    list.element(position).address()
}

#[unsafe(no_mangle)]
unsafe extern "C" fn resid_list_place(
    list: *mut List,
    ty: Type,
    position: usize,
    out: *mut *mut u8,
) -> OwnedList {
    // SAFETY: the arguments are as `abi` lists them.
    unsafe {
        let (list, address) = ListRef::new(list, ty).place(position);
        out.write(address);
        list.into()
    }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn resid_list_slice(list: *mut List, ty: Type, from: i64, to: i64) -> OwnedList {
    // SAFETY: the arguments are as `abi` lists them.
    let list = unsafe { ListRef::new(list, ty) };
    list.slice(sequence::clamp(from, to, list.len())).into()
}

#[unsafe(no_mangle)]
unsafe extern "C" fn resid_list_concat(list: *mut List, ty: Type, other: *mut List) -> OwnedList {
    // SAFETY: the arguments are as `abi` lists them.
    let (list, other) = unsafe { (ListRef::new(list, ty), ListRef::new(other, ty)) };
    list.concat(other).into()
}

#[unsafe(no_mangle)]
unsafe extern "C" fn resid_list_fill(
    list: *mut List,
    ty: Type,
    from: i64,
    count: i64,
    value: *const u8,
) -> OwnedList {
    // SAFETY: the arguments are as `abi` lists them.
    let (list, value) = unsafe { (ListRef::new(list, ty), Stored::new(value, ty.element())) };
    list.fill(
        sequence::fill_range(from, count, list.len()).or_abort(),
        value,
    )
    .into()
}

#[unsafe(no_mangle)]
unsafe extern "C" fn resid_list_grow(
    list: *mut List,
    ty: Type,
    count: i64,
    value: *const u8,
) -> OwnedList {
    // SAFETY: the arguments are as `abi` lists them.
    let (list, value) = unsafe { (ListRef::new(list, ty), Stored::new(value, ty.element())) };
    list.push(value, sequence::grow_count(count, list.len()).or_abort())
        .into()
}

#[unsafe(no_mangle)]
unsafe extern "C" fn resid_list_contains(list: *mut List, ty: Type, value: *const u8) -> bool {
    // SAFETY: the arguments are as `abi` lists them.
    let (list, value) = unsafe { (ListRef::new(list, ty), Stored::new(value, ty.element())) };
    let position = match value.ty.kind {
        Kind::Float => list
            .elements()
            .position(|item| compare(item, value) == Some(Ordering::Equal)),
        _ => list.elements().position(|item| keys::same(item, value)),
    };
    list.charge_reads(position.unwrap_or(list.len()));
    position.is_some()
}

#[unsafe(no_mangle)]
unsafe extern "C" fn resid_list_reverse(list: *mut List, ty: Type) -> OwnedList {
    // SAFETY: the arguments are as `abi` lists them.
    let mut list = unsafe { ListRef::new(list, ty) }.into_whole();
    match ty.element().size {
        0 => {}
        8 => list.bytes_mut().as_chunks_mut::<8>().0.reverse(),
        stride => {
            list.bytes_mut().reverse();
            list.bytes_mut()
                .chunks_mut(stride)
                .for_each(<[u8]>::reverse);
        }
    }
    list.into()
}

#[unsafe(no_mangle)]
extern "C" fn resid_list_sum_int(list: Ints) -> i64 {
    let sum = list
        .iter()
        .try_fold(0i64, |sum, &number| sum.checked_add(number));
    sum.ok_or(Abort::Overflow).or_abort()
}

#[unsafe(no_mangle)]
extern "C" fn resid_list_sum_float(list: ListOf<f64>) -> f64 {
    list.iter().fold(0.0, |sum, number| sum + number)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn resid_list_sort(
    list: *mut List,
    ty: Type,
    comparator: Option<CompareThunk>,
    reverse: bool,
) -> OwnedList {
    // SAFETY: the arguments are as `abi` lists them.
    let mut list = unsafe { ListRef::new(list, ty) }.into_whole();
    let sorted = match (comparator, ty.element().kind, ty.element().size) {
        (Some(comparator), ..) => sort(list, reverse, |a, b| {
            // SAFETY: the comparator takes two elements.
            abort::call_back(|| unsafe { comparator(a.address(), b.address()) } > 0)
        }),
        // Equal integers cannot be told apart, so any sort will do.
        (None, Kind::Int, 8) => {
            let flip = if reverse { -1 } else { 0 };
            let numbers = list.bytes_mut().as_chunks_mut().0;
            numbers.sort_unstable_by_key(|&bytes| i64::from_ne_bytes(bytes) ^ flip);
            Ok(())
        }
        (None, ..) => sort(list, reverse, |a, b| {
            Ok(compare(a, b) == Some(Ordering::Greater))
        }),
    };
    if let Err(aborted) = sorted {
        // SAFETY: the list is ours, and still has each of its elements once.
        unsafe { release::object(list.object.cast(), ty) };
        aborted.resume();
    }
    list.into()
}

/// Sorts an unshared list, whose elements stay where they are until the order is known.
fn sort(
    mut list: WholeList,
    reverse: bool,
    after: impl Fn(Stored, Stored) -> Result<bool, Aborted>,
) -> Result<(), Aborted> {
    let mut order: Vec<usize> = (0..list.len()).collect();
    sequence::merge_sort(&mut order, |a, b| {
        let (a, b) = if reverse { (b, a) } else { (a, b) };
        after(list.element(a), list.element(b))
    })?;
    let unsorted = list.bytes().to_vec();
    let stride = unsorted.len() / order.len().max(1);
    for (place, from) in list.bytes_mut().chunks_mut(stride.max(1)).zip(order) {
        place.copy_from_slice(&unsorted[from * stride..][..stride]);
    }
    Ok(())
}

/// The built-in order of numbers and of text.
#[inline]
fn compare(a: Stored, b: Stored) -> Option<Ordering> {
    let double = |value: Stored| f64::from_bits(value.bits() as u64);
    let single = |value: Stored| f32::from_bits(value.bits() as u32);
    match (a.ty.kind, a.ty.width) {
        (Kind::Int, _) => Some(a.signed().cmp(&b.signed())),
        (Kind::UInt | Kind::Bool, _) => Some(a.bits().cmp(&b.bits())),
        (Kind::Float, 64) => double(a).partial_cmp(&double(b)),
        (Kind::Float, 32) => single(a).partial_cmp(&single(b)),
        (Kind::Str | Kind::Bytes, _) => Some(TextRef::of(a)[..].cmp(&TextRef::of(b))),
        _ => extended::compare(a, b),
    }
}
