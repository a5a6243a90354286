//! Reference counts, and the allocation of small objects.

use super::instructions::{Area, Likelihood, WORD};
use super::{Emitter, Leaves, Val};
use crate::symbol::Symbol;
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I32;
use cranelift_codegen::ir::{InstBuilder, Value};
use resid_graph::layout::{Leaf, Scalar, Storage};
use resid_runtime::abi::{self, Export};
use resid_runtime::layout::{Header, free_list_offset};
use smallvec::smallvec;
use std::mem::offset_of;

impl Emitter<'_, '_> {
    /// The same value, with references of its own.
    pub(super) fn own(&mut self, value: Val) -> Val {
        if !value.is_owned {
            self.each_pointer(&value, Self::retain);
        }
        Val {
            is_owned: true,
            ..value
        }
    }

    /// Releases a value if it is owned.
    pub(super) fn discard(&mut self, value: &Val) {
        if value.is_owned {
            self.each_pointer(value, Self::release);
        }
    }

    fn each_pointer(&mut self, value: &Val, act: fn(&mut Self, Leaf, Value)) {
        for (&leaf, &pointer) in self.plan.layouts[value.ty].leaves.iter().zip(&value.leaves) {
            if leaf.scalar == Scalar::Pointer {
                act(self, leaf, pointer);
            }
        }
    }

    fn unless_null(&mut self, leaf: Leaf, pointer: Value, work: impl FnOnce(&mut Self)) {
        if leaf.optional {
            self.when(pointer, work)
        } else {
            work(self)
        }
    }

    pub(super) fn count(&mut self, object: Value) -> Value {
        self.load(Area::Headers, I32, object, offset_of!(Header, count))
    }

    pub(super) fn is_shared(&mut self, object: Value) -> Value {
        let count = self.count(object);
        self.builder.ins().icmp_imm_u(IntCC::NotEqual, count, 1)
    }

    /// Gives the new count.
    fn add_to_count(&mut self, object: Value, change: i64) -> Value {
        let count = self.count(object);
        let count = self.builder.ins().iadd_imm_s(count, change);
        self.store(Area::Headers, count, object, offset_of!(Header, count));
        count
    }

    pub(super) fn retain(&mut self, leaf: Leaf, pointer: Value) {
        self.sharings += usize::from(self.plan.layouts[leaf.ty].storage == Storage::List);
        let pointer = self.counted_object(pointer, 1);
        self.unless_null(leaf, pointer, |emitter| {
            _ = emitter.add_to_count(pointer, 1)
        });
    }

    pub(super) fn release(&mut self, leaf: Leaf, pointer: Value) {
        if self.is_debug() {
            // A call takes a fraction of the time to compile.
            let descriptor = self.descriptor(leaf.ty);
            self.call_runtime(Export::Release, &[pointer, descriptor]);
            return;
        }
        let pointer = self.counted_object(pointer, -1);
        self.unless_null(leaf, pointer, |emitter| {
            let count = emitter.add_to_count(pointer, -1);
            let is_dead = emitter.builder.ins().icmp_imm_u(IntCC::Equal, count, 0);
            emitter.amend(is_dead, Likelihood::Rare, &[], |emitter| {
                let descriptor = emitter.descriptor(leaf.ty);
                emitter.call_runtime(Export::Free, &[pointer, descriptor])
            });
        });
    }

    /// A new, unshared object of so many bytes, of which only the header is written.
    pub(super) fn allocate(&mut self, size: u32, tag: u32) -> Value {
        let object = match free_list_offset(size as usize).filter(|_| !self.is_debug()) {
            Some(offset) => self.pop_free_block(size, offset),
            None => self.allocate_in_runtime(size)[0],
        };
        let header =
            1 << (8 * offset_of!(Header, count)) | i64::from(tag) << (8 * offset_of!(Header, tag));
        let header = self.word(header);
        self.store(Area::Headers, header, object, 0);
        object
    }

    fn allocate_in_runtime(&mut self, size: u32) -> Leaves {
        let size = self.word(size.into());
        self.call_runtime(Export::Allocate, &[size])
    }

    fn pop_free_block(&mut self, size: u32, offset: usize) -> Value {
        let lists = self.address(Symbol::Variable(abi::FREE_LISTS));
        let head = self.load(Area::Headers, WORD, lists, offset);
        let (listed, empty, done) = (self.block([]), self.cold_block(), self.block([WORD]));
        self.fork(head, listed, empty);

        self.enter(listed);
        let next = self.load(Area::Headers, WORD, head, 0);
        self.store(Area::Headers, next, lists, offset);
        let popped: Leaves = smallvec![head];
        self.jump(done, &popped);

        self.enter(empty);
        let fresh = self.allocate_in_runtime(size);
        self.jump(done, &fresh);
        self.enter(done)[0]
    }
}
