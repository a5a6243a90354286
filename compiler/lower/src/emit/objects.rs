//! Objects: retaining and releasing them, and making records, variants and closures.

use super::writer::{Area, Leaves, Likelihood, Val, WORD, Writer, register};
use super::{counts, freeing};
use crate::constant::{self, KnownLeaf};
use crate::symbol::{Datum, Routine, Symbol};
use cranelift_codegen::ir::Value;
use cranelift_codegen::ir::types::I8;
use resid_graph::layout::Storage;
use resid_graph::{NodeId, TypeId};
use resid_runtime::abi::{self, Export};
use resid_runtime::layout::{Closure, free_list_offset};
use std::mem::offset_of;

fn unless_null(
    code: &mut Writer,
    pointer: Value,
    may_be_null: bool,
    work: impl FnOnce(&mut Writer),
) {
    match may_be_null {
        true => code.when(pointer, |code| work(code)),
        false => work(code),
    }
}

pub(super) fn retain(code: &mut Writer, pointer: Value, may_be_null: bool) {
    unless_null(code, pointer, may_be_null, |code| {
        counts::add(code, pointer, 1);
    });
}

pub(super) fn release(code: &mut Writer, pointer: Value, ty: TypeId, may_be_null: bool) {
    if !code.has_fast_paths {
        let descriptor = code.descriptor(ty);
        code.call_runtime(Export::Release, &[pointer, descriptor]);
        return;
    }
    unless_null(code, pointer, may_be_null, |code| {
        let is_dead = counts::count_down(code, pointer);
        code.amend(is_dead, Likelihood::Rare, &[], |code| {
            freeing::free(code, pointer, ty);
            Leaves::new()
        });
    });
}

/// For a value that an operation takes out of an object on its own.
pub(super) fn retain_all(code: &mut Writer, value: &Val) {
    for (position, leaf) in code.plan.pointers(value.ty) {
        retain(code, value.leaves[position], leaf.optional);
    }
}

/// For a value that an operation replaces, or has made for its own use.
pub(super) fn release_all(code: &mut Writer, value: &Val) {
    for (position, leaf) in code.plan.pointers(value.ty) {
        release(code, value.leaves[position], leaf.ty, leaf.optional);
    }
}

/// A new, unshared object of so many bytes, of which only the header is written.
fn allocate(code: &mut Writer, size: u32, tag: u32) -> Value {
    let object = match free_list_offset(size as usize).filter(|_| code.has_fast_paths) {
        Some(offset) => pop_free_block(code, size, offset),
        None => allocate_in_runtime(code, size)[0],
    };
    counts::begin(code, object, tag);
    object
}

fn allocate_in_runtime(code: &mut Writer, size: u32) -> Leaves {
    let size = code.word(size.into());
    code.call_runtime(Export::Allocate, &[size])
}

fn pop_free_block(code: &mut Writer, size: u32, offset: usize) -> Value {
    let lists = code.address(Symbol::Variable(abi::FREE_LISTS));
    let head = code.load(Area::Headers, WORD, lists, offset);
    let (listed, empty, done) = (code.block([]), code.cold_block(), code.block([WORD]));
    code.fork(head, listed, empty);

    code.enter(listed);
    let next = code.load(Area::Headers, WORD, head, 0);
    code.store(Area::Headers, next, lists, offset);
    code.jump(done, &[head]);

    code.enter(empty);
    let fresh = allocate_in_runtime(code, size);
    code.jump(done, &fresh);
    code.enter(done)[0]
}

/// A new reference to an object in the program's data.
fn share<'g>(code: &mut Writer<'g, '_>, datum: Datum<'g>) -> Value {
    let object = code.datum(datum);
    retain(code, object, false);
    object
}

/// The value of a constant or of a known variable.
pub(super) fn known(code: &mut Writer, node: NodeId) -> Leaves {
    let (plan, ty) = (code.plan, code.plan.graph.ty(node));
    let value = plan.graph.value(node).expect("the node is known");
    let leaves = plan.layouts[ty]
        .leaves
        .iter()
        .zip(constant::leaves(plan, value, ty));
    let leaves = leaves.map(|(leaf, known)| match known {
        KnownLeaf::Bits(bits) => code.bits(register(leaf.scalar), bits),
        KnownLeaf::Object(known) => code.datum(Datum::Object(known)),
    });
    leaves.collect()
}

/// A record, which counts as variant zero, or a variant. It takes over the references of its parts.
pub(super) fn build(code: &mut Writer, ty: TypeId, tag: u32, parts: &[Val]) -> Val {
    let layout = &code.plan.layouts[ty];
    let body = &layout.bodies[tag as usize];
    if layout.is_boxed() && parts.is_empty() {
        return Val::new(ty, [share(code, Datum::BareVariant(tag))]);
    }
    if layout.is_boxed() {
        let object = allocate(code, body.size, tag);
        for (member, part) in body.members.iter().zip(parts) {
            code.store_value(part, object, member.offset);
        }
        return Val::new(ty, [object]);
    }
    let mut given = vec![None; layout.leaves.len()];
    if layout.storage == Storage::FlatSum {
        given[0] = Some(code.bits(I8, tag.into()));
    }
    for (member, part) in body.members.iter().zip(parts) {
        for (leaf, &value) in given[member.leaves.clone()].iter_mut().zip(&part.leaves) {
            *leaf = Some(value);
        }
    }
    let leaves = given.into_iter().zip(code.registers(ty));
    Val::new(
        ty,
        leaves.map(|(value, register)| value.unwrap_or_else(|| code.bits(register, 0))),
    )
}

pub(super) fn field(code: &mut Writer, record: &Val, index: usize) -> Val {
    let member = code.plan.member(record.ty, 0, index);
    match code.plan.has_cell(record.ty) {
        true => code.load_value(member.ty, record.only(), member.offset),
        false => Val::new(member.ty, record.leaves[member.leaves.clone()].to_vec()),
    }
}

/// The tag of a sum, given its object or that tag.
pub(super) fn tag(code: &mut Writer, sum: &Val) -> Value {
    match code.plan.has_cell(sum.ty) {
        true => counts::tag(code, sum.only()),
        false => sum.only(),
    }
}

/// The objects on a path from one of them, that one first. The last offset is not followed.
pub(super) fn objects_along(code: &mut Writer, object: Value, path: &[u32]) -> Leaves {
    let mut objects = Leaves::from_elem(object, 1);
    for (position, &offset) in path[..path.len() - 1].iter().enumerate() {
        objects.push(code.load(Area::Other, WORD, objects[position], offset as usize));
    }
    objects
}

/// A closure that has this function as its code, and takes over its captures.
pub(super) fn closure(code: &mut Writer, function: NodeId, captures: &[Val]) -> Value {
    if captures.is_empty() {
        return share(code, Datum::BareClosure(function));
    }
    let body = code.plan.closure_body(function);
    let object = allocate(code, body.size, function.0);
    let start = code.address(Symbol::Routine(Routine::Resid(function)));
    code.store(Area::Other, start, object, offset_of!(Closure, code));
    let shape = code.datum(Datum::ClosureShape(function));
    code.store(Area::Other, shape, object, offset_of!(Closure, shape));
    for (member, value) in body.members.iter().zip(captures) {
        code.store_value(value, object, member.offset);
    }
    object
}
