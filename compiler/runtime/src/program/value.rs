//! Stored values, read through their descriptors.

use super::list::ListRef;
use super::map::MapRef;
use super::release;
use super::text::TextRef;
use crate::layout::{Closure, Descriptor, Field, Header, Kind, Slice, Variant};
use core::ptr;

pub type Type = &'static Descriptor;

/// The header of a new object that is not a variant.
pub const UNSHARED: Header = Header { count: 1, tag: 0 };

impl<T> Slice<T> {
    pub(super) fn items(&self) -> &'static [T] {
        if self.len == 0 {
            return &[];
        }
        // SAFETY: generated code lays these out in the binary's data.
        unsafe { core::slice::from_raw_parts(self.start, self.len) }
    }
}

impl Descriptor {
    pub(super) fn element(&self) -> Type {
        // SAFETY: only asked of collections, whose descriptors all name their elements.
        unsafe { &*self.element }
    }

    pub(super) fn map_value(&self) -> Option<Type> {
        // SAFETY: it is null or another descriptor.
        unsafe { self.value.as_ref() }
    }
}

impl Field {
    pub(super) fn ty(&self) -> Type {
        // SAFETY: every field has a descriptor.
        unsafe { &*self.descriptor }
    }
}

/// A live stored value and its type.
#[derive(Clone, Copy)]
pub struct Stored {
    at: *mut u8,
    pub ty: Type,
}

impl Stored {
    /// # Safety
    /// A value of this type lies at the address for as long as the result is used.
    #[inline]
    pub unsafe fn new(at: *const u8, ty: Type) -> Self {
        Self {
            at: at.cast_mut(),
            ty,
        }
    }

    pub fn address(self) -> *mut u8 {
        self.at
    }

    /// The bits of a scalar, extended with zeros.
    #[inline]
    pub fn bits(self) -> u128 {
        // SAFETY: the value has this size.
        unsafe {
            match self.ty.size {
                8 => self.at.cast::<u64>().read().into(),
                4 => self.at.cast::<u32>().read().into(),
                2 => self.at.cast::<u16>().read().into(),
                1 => self.at.read().into(),
                16 => self.at.cast::<u128>().read_unaligned(),
                _ => 0,
            }
        }
    }

    /// The value of a signed integer of up to 128 bits.
    pub fn signed(self) -> i128 {
        let unused = 128 - 8 * self.ty.size;
        (self.bits() << unused) as i128 >> unused
    }

    /// The object of a value that is stored as a pointer. Null in a flat sum's unused slot.
    #[inline]
    pub fn object(self) -> *mut Header {
        // SAFETY: only asked of types that are stored as a pointer.
        unsafe { self.at.cast::<*mut Header>().read() }
    }

    #[inline]
    pub fn text(self) -> TextRef {
        // SAFETY: only asked of text.
        unsafe { TextRef::new(self.object().cast()) }
    }

    pub fn list(self) -> ListRef {
        // SAFETY: only asked of lists.
        unsafe { ListRef::new(self.object().cast(), self.ty) }
    }

    pub fn map(self) -> MapRef {
        // SAFETY: only asked of maps and sets.
        unsafe { MapRef::new(self.object().cast(), self.ty) }
    }

    /// The inside of a record, a sum or a closure.
    pub fn body(self) -> Body {
        let variants = self.ty.variants.items();
        // SAFETY: each arm reads what `layout` promises for its kind.
        let (base, variant) = unsafe {
            match self.ty.kind {
                Kind::FlatRecord => (self.at, &variants[0]),
                Kind::FlatSum => (self.at, &variants[usize::from(self.at.read())]),
                Kind::Closure => (
                    self.object().cast(),
                    &*(*self.object().cast::<Closure>()).shape,
                ),
                _ => (
                    self.object().cast(),
                    &variants[(*self.object()).tag as usize],
                ),
            }
        };
        Body { base, variant }
    }

    /// Every object that the value holds directly.
    #[inline]
    pub fn pointers(self) -> impl Iterator<Item = Stored> {
        pointers_at(self.at, self.ty.pointers.items())
    }

    /// Adds a reference to every object that the value holds.
    #[inline]
    pub fn retain(self) {
        for pointer in self.pointers() {
            // SAFETY: the value keeps its objects alive.
            unsafe { (*pointer.object()).count += 1 }
        }
    }

    /// Gives up the value's references.
    ///
    /// # Safety
    /// The caller owns them, and does not use the value again.
    #[inline]
    pub unsafe fn release(self) {
        for pointer in self.pointers() {
            // SAFETY: the caller's promise.
            unsafe { release::release(pointer.object(), pointer.ty) }
        }
    }

    /// Copies the value's bytes, leaving the counts as they are.
    ///
    /// # Safety
    /// There is room for the value at `to`, apart from the value itself.
    #[inline]
    pub unsafe fn move_to(self, to: *mut u8) {
        // SAFETY: the caller's promise. A copy of constant size needs no call.
        unsafe {
            match self.ty.size {
                8 => ptr::copy_nonoverlapping(self.at, to, 8),
                size => ptr::copy_nonoverlapping(self.at, to, size),
            }
        }
    }
}

/// The inside of a record, a variant or a closure.
#[derive(Clone, Copy)]
pub struct Body {
    base: *mut u8,
    pub variant: &'static Variant,
}

impl Body {
    pub fn field(self, position: usize) -> Stored {
        field_at(self.base, &self.variant.fields.items()[position])
    }

    pub fn fields(self) -> impl Iterator<Item = Stored> {
        (0..self.variant.fields.len).map(move |position| self.field(position))
    }

    /// Every object that a boxed value holds directly.
    #[inline]
    pub fn pointers(self) -> impl Iterator<Item = Stored> {
        pointers_at(self.base, self.variant.pointers.items())
    }
}

#[inline]
fn field_at(base: *mut u8, field: &Field) -> Stored {
    Stored {
        at: base.wrapping_add(field.offset),
        ty: field.ty(),
    }
}

#[inline]
fn pointers_at(base: *mut u8, fields: &'static [Field]) -> impl Iterator<Item = Stored> {
    let all = fields.iter().map(move |field| field_at(base, field));
    all.filter(|pointer| !pointer.object().is_null())
}
