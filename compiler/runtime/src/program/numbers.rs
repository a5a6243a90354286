//! The objects of wide integers and `Dec`, and what can be done on their limbs without converting them.
//!
//! Invariant: where a function here gives nothing, `extended` finds the result, or the abort.

use super::memory;
use super::value::{Stored, Type, UNSHARED};
use crate::layout::{Kind, MAX_SMALL_SIZE, Number};
use crate::number::{Dec, IntOp, Limbs, Width};
use core::cmp::Ordering;
use core::slice;

/// With longer factors, the library's quicker methods of multiplying gain more than converting costs.
const MAX_SHORTER_FACTOR: usize = 32;

pub fn width(ty: Type) -> Width {
    Width {
        bits: ty.width,
        signed: matches!(ty.kind, Kind::Int | Kind::WideInt),
    }
}

/// The coefficient and the exponent of an object, which the caller holds for as long as it uses them.
#[inline]
pub fn parts<'a>(value: Stored) -> (Limbs<'a>, i64) {
    let object = value.object().cast::<Number>();
    // SAFETY: the limbs follow the struct.
    let (number, magnitude) = unsafe {
        (
            &*object,
            slice::from_raw_parts(object.add(1).cast(), (*object).len),
        )
    };
    let is_negative = number.negative != 0;
    (
        Limbs {
            is_negative,
            magnitude,
        },
        number.exponent,
    )
}

fn size(len: usize) -> usize {
    size_of::<Number>() + len * size_of::<u64>()
}

/// # Safety
/// The block is new, and the limbs are or will be written after the struct.
#[inline]
unsafe fn begin(block: *mut u8, is_negative: bool, len: usize, exponent: i64) -> *mut Number {
    let number = Number {
        header: UNSHARED,
        len,
        negative: is_negative.into(),
        exponent,
    };
    // SAFETY: the caller's promise.
    unsafe { block.cast::<Number>().write(number) };
    block.cast()
}

#[inline]
pub fn boxed(
    is_negative: bool,
    limbs: impl ExactSizeIterator<Item = u64>,
    exponent: i64,
) -> *mut Number {
    // SAFETY: the block is new, and has room for the struct and the limbs.
    unsafe {
        let object = begin(
            memory::allocate(size(limbs.len())),
            is_negative,
            limbs.len(),
            exponent,
        );
        let start = object.add(1).cast::<u64>();
        (limbs.enumerate()).for_each(|(position, limb)| start.add(position).write(limb));
        object
    }
}

#[inline]
fn boxed_integer(value: Limbs) -> *mut Number {
    boxed(value.is_negative, value.magnitude.iter().copied(), 0)
}

/// An integer of any type, or a `Dec` whose zeros fit in `room` too.
#[inline]
fn whole(value: Stored, room: &mut [u64; 2]) -> Option<Limbs<'_>> {
    let (is_negative, magnitude) = match value.ty.kind {
        Kind::Int => (value.signed() < 0, value.signed().unsigned_abs()),
        Kind::UInt => (false, value.bits()),
        Kind::WideInt | Kind::WideUInt | Kind::Dec => match parts(value) {
            (limbs, 0) => return Some(limbs),
            (
                Limbs {
                    is_negative,
                    magnitude: &[limb],
                },
                exponent,
            ) => {
                let power = 10u128.checked_pow(exponent.try_into().ok()?)?;
                (is_negative, power.checked_mul(limb.into())?)
            }
            _ => return None,
        },
        _ => return None,
    };
    *room = [magnitude as u64, (magnitude >> 64) as u64];
    Some(Limbs::new(is_negative, room))
}

#[inline]
pub fn compare(a: Stored, b: Stored) -> Option<Ordering> {
    Some(whole(a, &mut [0; 2])?.compare(whole(b, &mut [0; 2])?))
}

/// The second value has the type of the first, unless it is the count of a shift.
#[inline]
pub fn apply(op: IntOp, a: Stored, b: Stored) -> Option<*mut Number> {
    let (first, second) = &mut ([0; 2], [0; 2]);
    match a.ty.kind {
        Kind::WideInt | Kind::WideUInt if width(a.ty).is_fixed() => {
            let out = &mut [0; _];
            (width(a.ty).apply_fixed(op, parts(a).0, whole(b, second)?, out)).map(boxed_integer)
        }
        Kind::Dec => apply_to_big_integers(op, whole(a, first)?, whole(b, second)?, a.ty.width),
        _ => None,
    }
}

/// The result goes straight into its object, and is kept if it is a big integer too.
fn apply_to_big_integers(op: IntOp, a: Limbs, b: Limbs, digits: u32) -> Option<*mut Number> {
    let (len_a, len_b) = (a.magnitude.len(), b.magnitude.len());
    let room = match op {
        IntOp::Add | IntOp::Subtract => len_a.max(len_b) + 1,
        IntOp::Multiply if len_a.min(len_b) <= MAX_SHORTER_FACTOR => len_a + len_b,
        _ => return None,
    };
    let longer = if len_a < len_b { b } else { a };
    // Only the size of a large block need not be known again when it is freed.
    let is_kept = |value: Limbs| {
        size(value.magnitude.len()) > MAX_SMALL_SIZE && Dec::is_big_integer(value, digits)
    };
    let block = is_kept(longer).then(|| memory::allocate(size(room)))?;
    // SAFETY: the block has that room, in which no limb is read before it is written.
    unsafe {
        let out = slice::from_raw_parts_mut(block.add(size(0)).cast(), room);
        let result = match op {
            IntOp::Add => a.add(b, out),
            IntOp::Subtract => a.add(b.negated(), out),
            _ => a.multiply(b, out),
        };
        if is_kept(result) {
            return Some(begin(block, result.is_negative, result.magnitude.len(), 0));
        }
        memory::deallocate(block, size(room));
    }
    None
}

/// An integer as a wide one, or a big integer as another `Dec`.
#[inline]
pub fn convert(value: Stored, to: Type) -> Option<*mut Number> {
    let room = &mut [0; 2];
    let limbs = whole(value, room)?;
    let fits = match (value.ty.kind, to.kind) {
        (_, Kind::WideInt | Kind::WideUInt) => width(to).holds_limbs(limbs),
        (Kind::Dec, Kind::Dec) => Dec::is_big_integer(limbs, to.width),
        _ => false,
    };
    fits.then(|| boxed_integer(limbs))
}
