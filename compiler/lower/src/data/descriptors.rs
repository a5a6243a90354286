//! Describes types to the runtime, which frees, prints and compares values by these tables.

use super::Statics;
use crate::symbol::{Datum, Routine};
use resid_graph::layout::{Body, Leaf, Storage};
use resid_graph::{Type, TypeId};
use resid_runtime::abi::Part;
use resid_runtime::layout::{Descriptor, Field, Variant};
use std::mem::offset_of;

impl Statics<'_> {
    pub(super) fn descriptor(&mut self, ty: TypeId) -> usize {
        let (plan, layout) = (self.plan, &self.plan.layouts[ty]);
        let at = self.reserve(size_of::<Descriptor>());
        // A type can contain itself.
        self.offsets.insert(Datum::Descriptor(ty), at);
        if plan.is_soft_number(ty) {
            self.part = Part::Extended;
        }
        self.put(
            at + offset_of!(Descriptor, kind),
            &(layout.storage as u32).to_le_bytes(),
        );
        self.put(
            at + offset_of!(Descriptor, width),
            &layout.width.to_le_bytes(),
        );
        self.put_word(at + offset_of!(Descriptor, size), layout.size as usize);
        let pointers: Vec<_> = layout.pointers().collect();
        self.put_pointers(at + offset_of!(Descriptor, pointers), &pointers);
        self.put_variants(at + offset_of!(Descriptor, variants), ty);
        let part = |index| Datum::Descriptor(plan.graph.types.part(ty, 0, index));
        if matches!(layout.storage, Storage::List | Storage::Set | Storage::Map) {
            self.put_datum(at + offset_of!(Descriptor, element), part(0));
        }
        if layout.storage == Storage::Map {
            self.put_datum(at + offset_of!(Descriptor, value), part(1));
        }
        if let Some(instance) = plan.show_instance(ty) {
            let thunk = self.routine(Routine::Callback(instance));
            self.put_address(at + offset_of!(Descriptor, show), thunk);
        }
        at
    }

    fn put_variants(&mut self, at: usize, ty: TypeId) {
        let (types, bodies) = (&self.plan.graph.types, &self.plan.layouts[ty].bodies);
        let Type::Named { name, .. } = &types[ty] else {
            return;
        };
        let start = self.put_slice(at, bodies.len(), size_of::<Variant>());
        for (tag, body) in bodies.iter().enumerate() {
            let at = start + tag * size_of::<Variant>();
            let name = types
                .variants(ty)
                .get(tag)
                .map_or(name, |variant| &variant.name);
            self.put_name(at + offset_of!(Variant, name), name);
            self.put_body(at, body);
            let count = body.members.len();
            let fields =
                self.put_slice(at + offset_of!(Variant, fields), count, size_of::<Field>());
            for (index, member) in body.members.iter().enumerate() {
                let at = fields + index * size_of::<Field>();
                let name = types.fields(ty).get(index).map_or("", |field| &field.name);
                self.put_field(at, member.offset, member.ty);
                self.put_name(at + offset_of!(Field, name), name);
            }
        }
    }

    /// Writes the parts of a `Variant` that freeing an object needs.
    pub(super) fn put_body(&mut self, at: usize, body: &Body) {
        self.put_word(at + offset_of!(Variant, size), body.size as usize);
        self.put_pointers(at + offset_of!(Variant, pointers), &body.pointers);
    }

    fn put_pointers(&mut self, at: usize, pointers: &[Leaf]) {
        let start = self.put_slice(at, pointers.len(), size_of::<Field>());
        for (position, leaf) in pointers.iter().enumerate() {
            self.put_field(start + position * size_of::<Field>(), leaf.offset, leaf.ty);
        }
    }

    fn put_field(&mut self, at: usize, offset: u32, ty: TypeId) {
        self.put_word(at + offset_of!(Field, offset), offset as usize);
        self.put_datum(at + offset_of!(Field, descriptor), Datum::Descriptor(ty));
    }
}
