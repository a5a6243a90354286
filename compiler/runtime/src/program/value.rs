//! Stored values, read through their descriptors.

use crate::layout::{Closure, Descriptor, EntryLayout, Field, Header, Kind, Slice, Variant};
use core::ptr;

pub type Type = &'static Descriptor;

/// The header of a new object that is not a variant, and of any collection that may be written to.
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

    /// The entries of a map or a set.
    #[inline]
    pub(super) fn entry_layout(&self) -> EntryLayout {
        let value_size = self.map_value().map_or(0, |value| value.size);
        EntryLayout::new(self.element().size, value_size)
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

/// What a collection has one of at each position: an element, or an entry.
#[derive(Clone, Copy)]
pub struct Item {
    pub size: usize,
    /// The stored values in it that hold objects, each after its offset.
    counted: [Option<(usize, Type)>; 2],
}

impl Item {
    /// A number that the runtime keeps for itself.
    pub const WORD: Self = Self {
        size: size_of::<usize>(),
        counted: [None; 2],
    };

    #[inline]
    pub fn of(collection: Type) -> Self {
        let counted = |offset, ty: Type| (ty.pointers.len > 0).then_some((offset, ty));
        let element = collection.element();
        if collection.kind == Kind::List {
            return Self {
                size: element.size,
                counted: [counted(0, element), None],
            };
        }
        let layout = collection.entry_layout();
        let value = collection.map_value();
        Self {
            size: layout.stride,
            counted: [
                counted(layout.key, element),
                value.and_then(|ty| counted(layout.value, ty)),
            ],
        }
    }

    /// Visits every object that a run of items holds directly.
    ///
    /// # Safety
    /// So many live items lie at the address.
    #[inline]
    pub unsafe fn for_each_pointer(
        self,
        start: *mut u8,
        count: usize,
        mut visit: impl FnMut(Stored),
    ) {
        for part in self.counted {
            let Some((offset, ty)) = part else { continue };
            for position in 0..count {
                let at = start.wrapping_add(position * self.size + offset);
                Stored { at, ty }.pointers().for_each(&mut visit);
            }
        }
    }

    /// Copies a run of items, and adds a reference to every object that they hold.
    ///
    /// # Safety
    /// So many live items lie at `from`, and there is room for them at `to`, apart from those.
    #[inline]
    pub unsafe fn copy(self, from: *mut u8, to: *mut u8, count: usize) {
        // SAFETY: the caller's promise. A copy of constant size needs no call.
        unsafe {
            self.for_each_pointer(from, count, |pointer| (*pointer.object()).count += 1);
            match count * self.size {
                8 => ptr::copy_nonoverlapping(from, to, 8),
                size => ptr::copy_nonoverlapping(from, to, size),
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
