//! `Routine::Free`: frees a record or a variant with no look at a descriptor, as trees have many.
//!
//! Invariant: it recurses only so deep. What lies deeper is the runtime's, which needs no stack for it.

use super::counts;
use super::writer::{Area, Leaves, Likelihood, WORD, Writer};
use crate::symbol::{Routine, Symbol};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{AbiParam, InstBuilder, Signature, Value};
use cranelift_codegen::isa::CallConv;

use resid_graph::TypeId;
use resid_graph::layout::Body;
use resid_runtime::abi::{self, Export};
use resid_runtime::layout::free_list_offset;

const MAX_DEPTH: i64 = 128;

/// It takes the object, and how many more levels it may free.
fn signature() -> Signature {
    Signature {
        params: vec![AbiParam::new(WORD); 2],
        returns: Vec::new(),
        call_conv: CallConv::SystemV,
    }
}

/// Frees an object whose count has reached zero.
pub(super) fn free(code: &mut Writer, object: Value, ty: TypeId) {
    let levels = code.word(MAX_DEPTH);
    free_within(code, object, ty, levels);
}

fn free_within(code: &mut Writer, object: Value, ty: TypeId, levels: Value) {
    if !code.plan.has_cell(ty) {
        return leave_to_runtime(code, object, ty);
    }
    let routine = code.import(Symbol::Routine(Routine::Free(ty)), |_| signature());
    code.builder.ins().call(routine, &[object, levels]);
}

fn leave_to_runtime(code: &mut Writer, object: Value, ty: TypeId) {
    let descriptor = code.descriptor(ty);
    code.call_runtime(Export::Free, &[object, descriptor]);
}

pub(super) fn write(code: &mut Writer, ty: TypeId) {
    let arguments = code.begin(signature());
    let (object, too_deep) = (arguments[0], code.cold_block());
    let is_too_deep = code.builder.ins().icmp_imm_u(IntCC::Equal, arguments[1], 0);
    code.divert_if_any(&[is_too_deep], too_deep);
    let levels = code.builder.ins().iadd_imm_s(arguments[1], -1);

    // A variant without payloads is a constant, and is never freed.
    let bodies = (0..).zip(&code.plan.layouts[ty].bodies);
    let cases = bodies.filter(|(_, body)| !body.members.is_empty());
    let cases = Vec::from_iter(cases.map(|(tag, body)| (tag, body, code.block([]))));
    let mut targets = Vec::from_iter(cases.iter().map(|it| (it.0, it.2)));
    let (last, tag) = (
        targets.pop().map_or(too_deep, |it| it.1),
        counts::tag(code, object),
    );
    code.switch(tag, &targets, last);
    for (_, body, block) in cases {
        code.enter(block);
        release_parts(code, object, body, levels);
        give_back(code, object, body.size);
        code.builder.ins().return_(&[]);
    }

    code.enter(too_deep);
    leave_to_runtime(code, object, ty);
    code.builder.ins().return_(&[]);
}

fn release_parts(code: &mut Writer, object: Value, body: &Body, levels: Value) {
    for leaf in &body.pointers {
        // Any part may have been moved out.
        let part = code.load(Area::Other, WORD, object, leaf.offset as usize);
        code.when(part, |code| {
            let is_dead = counts::count_down(code, part);
            code.amend(is_dead, Likelihood::Common, &[], |code| {
                free_within(code, part, leaf.ty, levels);
                Leaves::new()
            });
        });
    }
}

fn give_back(code: &mut Writer, block: Value, size: u32) {
    if let Some(offset) = free_list_offset(size as usize) {
        let lists = code.address(Symbol::Variable(abi::FREE_LISTS));
        let head = code.load(Area::Headers, WORD, lists, offset);
        code.store(Area::Headers, head, block, 0);
        code.store(Area::Headers, block, lists, offset);
    } else {
        let size = code.word(size.into());
        code.call_runtime(Export::Deallocate, &[block, size]);
    }
}
