//! Stored values as the printer and the key order see them, and f-string holes.

use super::abort::{self, Aborted};
use super::list::ListRef;
use super::map::MapRef;
use super::text::{OwnedText, TextRef};
use super::value::{Stored, Type};
use super::{extended, rope};
use crate::layout::{Kind, Slice, Text};
use crate::spec::Spec;
use crate::view::{Shape, View};
use alloc::string::String;
use alloc::vec::Vec;
use core::ops::Range;

fn name(bytes: &Slice<u8>) -> &'static str {
    str::from_utf8(bytes.items()).unwrap_or_default()
}

/// The parts of a value that are still to come. Kept small: printing holds one for each level.
pub enum Remaining {
    Positions(Stored, Range<usize>),
    Ordered(alloc::vec::IntoIter<Stored>),
}

impl Iterator for Remaining {
    type Item = Stored;

    fn next(&mut self) -> Option<Stored> {
        match self {
            Remaining::Positions(value, positions) => {
                positions.next().map(|at| match value.ty.kind {
                    Kind::List => ListRef::of(*value).element(at),
                    _ => value.body().field(at),
                })
            }
            Remaining::Ordered(parts) => parts.next(),
        }
    }
}

impl View for Stored {
    type Parts = Remaining;

    fn shape(&self) -> Shape<'_> {
        match (self.ty.kind, self.ty.width) {
            (Kind::Void, _) => Shape::Opaque("void".into()),
            (Kind::File, _) => Shape::Opaque("<file>".into()),
            (Kind::Closure, _) => Shape::Opaque("<closure>".into()),
            (Kind::Bool, _) => Shape::Bool(self.bits() != 0),
            (Kind::Int, _) => Shape::Int(self.signed()),
            (Kind::UInt, _) => Shape::UInt(self.bits()),
            (Kind::Float, 64) => Shape::Float(f64::from_bits(self.bits() as u64)),
            (Kind::Float, 32) => Shape::Float32(f32::from_bits(self.bits() as u32)),
            (Kind::Float, 16) => Shape::Float32(extended::widen_half(*self)),
            (Kind::Float | Kind::WideInt | Kind::WideUInt | Kind::Dec, _) => Shape::Number,
            (Kind::Str, _) => Shape::Str(TextRef::of(*self).bytes().into()),
            (Kind::Bytes, _) => Shape::Bytes(TextRef::of(*self).bytes().into()),
            (Kind::List, _) => Shape::List,
            (Kind::Map, _) => Shape::Map,
            (Kind::Set, _) => Shape::Set,
            (Kind::FlatRecord | Kind::Record, _) => Shape::Record(name(&self.body().variant.name)),
            (Kind::FlatSum | Kind::Sum, _) => Shape::Variant(name(&self.body().variant.name)),
        }
    }

    fn parts(&self) -> Remaining {
        match self.ty.kind {
            Kind::List => Remaining::Positions(*self, 0..ListRef::of(*self).len()),
            Kind::Map | Kind::Set => {
                let entries = MapRef::of(*self).ordered();
                let entries = entries.flat_map(|entry| [Some(entry.key()), entry.value()]);
                Remaining::Ordered(Vec::from_iter(entries.flatten()).into_iter())
            }
            _ => Remaining::Positions(*self, 0..self.body().variant.fields.len),
        }
    }

    fn field_name(&self, index: usize) -> &str {
        name(&self.body().variant.fields.items()[index].name)
    }

    fn number_text(&self, radix: u32) -> String {
        extended::text(*self, radix)
    }
}

/// Appends what the program's `Show` instance gives, if the type has one.
fn show_instance(value: &Stored, out: &mut Vec<u8>) -> Result<bool, Aborted> {
    let Some(show) = value.ty.show else {
        return Ok(false);
    };
    // SAFETY: the thunk takes a value of its type, and hands over its result.
    let text = unsafe { OwnedText::new(abort::call_back(|| show(value.address()))?) };
    out.extend_from_slice(&text.borrow());
    text.release();
    Ok(true)
}

#[unsafe(no_mangle)]
unsafe extern "C" fn resid_append_value(
    target: OwnedText,
    value: *const u8,
    ty: Type,
    spec: *mut Text,
) -> OwnedText {
    // SAFETY: the arguments are as `abi` lists them.
    let (value, spec) = unsafe {
        (
            Stored::new(value, ty),
            (!spec.is_null()).then(|| TextRef::new(spec)),
        )
    };
    let spec = spec.and_then(|text| Spec::parse(str::from_utf8(&text).ok()?).ok());
    let mut out = Vec::new();
    let shown = spec
        .unwrap_or_default()
        .format(value, &mut out, show_instance);
    if let Err(aborted) = shown {
        drop(out);
        aborted.resume();
    }
    rope::extend(target, &out, false)
}
