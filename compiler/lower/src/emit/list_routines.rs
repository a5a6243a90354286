//! The routines that the slow paths of lists call.
//!
//! Invariant: each keeps every register. It finds a list and an index in the runtime's buffer, and leaves
//! there the list and the base from which the index leads to the element.

use super::counts;
use super::lists::{distance, field, set_len, stride};
use super::writer::{Area, Val, WORD, Writer};
use crate::symbol::{Routine, Symbol};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{Block, InstBuilder, Signature, Value};
use cranelift_codegen::isa::CallConv;
use resid_graph::TypeId;
use resid_runtime::abi::{self, Export};
use resid_runtime::layout::{LEAST_CAPACITY, List, MAX_SMALL_SIZE};
use resid_runtime::profile::Copies;
use std::mem::offset_of;

/// Writes `Routine::FailIndex`.
pub(super) fn write_failure(code: &mut Writer) {
    code.begin(Signature::new(CallConv::PreserveAll));
    let arguments: [_; 2] = code.buffered_words();
    code.call_runtime(Export::FailIndex, &arguments);
    code.cut_off();
}

/// Writes `Routine::Rearrange` or `Routine::Element`.
pub(super) fn write_slow_path(code: &mut Writer, ty: TypeId, updates: bool) {
    code.begin(Signature::new(CallConv::PreserveAll));
    let [list, index] = code.buffered_words();
    let (list, buffer) = (
        Val::new(ty, [list]),
        code.address(Symbol::Variable(abi::RESULTS)),
    );
    let second = code
        .builder
        .ins()
        .iadd_imm_u(buffer, i64::from(WORD.bytes()));
    let address = if updates {
        let placed = code.call_on_collection(ty, Export::ListPlace, &list, &[index, second]);
        code.store_value(&placed, buffer, 0);
        code.load(Area::Other, WORD, second, 0)
    } else {
        code.ask_runtime(Export::ListElement, &[list.only(), index])
    };
    let distance = distance(code, &list, index);
    let base = code.builder.ins().isub(address, distance);
    code.store(Area::Other, base, second, 0);
    code.builder.ins().return_(&[]);
}

/// Writes `Routine::Place`. To call the runtime it must save every register, which takes longer than the
/// two commonest cases: the first push onto the constant `[]`, and the copy of a few plain elements.
pub(super) fn write_place(code: &mut Writer, ty: TypeId) {
    code.begin(Signature::new(CallConv::PreserveAll));
    let [list, index] = code.buffered_words();
    let (list, other) = (Val::new(ty, [list]), code.cold_block());
    match room_for_copy(code, &list, index, other) {
        Some(room) => {
            let copy = copy(code, &list, room, other);
            counts::add(code, list.only(), -1);
            let buffer = code.address(Symbol::Variable(abi::RESULTS));
            let base = field(code, &copy, offset_of!(List, data));
            code.store(Area::Other, copy.only(), buffer, 0);
            code.store(Area::Other, base, buffer, WORD.bytes() as usize);
            code.builder.ins().return_(&[]);
        }
        None => code.jump(other, &[]),
    }
    code.enter(other);
    code.call_keeping_registers(Symbol::Routine(Routine::Rearrange(ty)));
    code.builder.ins().return_(&[]);
}

/// Leaves for `other` in any other case. Nothing if the type never has one of the two.
fn room_for_copy(code: &mut Writer, list: &Val, index: Value, other: Block) -> Option<Value> {
    let stride = stride(code, list) as usize;
    let most = (MAX_SMALL_SIZE - size_of::<List>()).checked_div(stride)?;
    if most < LEAST_CAPACITY {
        return None;
    }
    let is_plain = !code.plan.is_counted(code.plan.element_type(list.ty));
    let longest = if is_plain && stride.is_multiple_of(WORD.bytes() as usize) {
        most
    } else {
        0
    };
    let len = field(code, list, offset_of!(List, len));
    let one = code.word(1);
    let new_len = code.builder.ins().umax(len, one);
    let is_shared = counts::is_shared(code, list.only());
    let obstacles = [
        code.compare_with(IntCC::UnsignedGreaterThan, len, longest as u128),
        code.builder.ins().icmp(IntCC::Equal, index, new_len),
        code.compare_with(IntCC::Equal, is_shared, 0),
        counts::tag(code, list.only()),
    ];
    code.divert_if_any(&obstacles, other);
    let least = code.word(LEAST_CAPACITY as i64);
    Some(code.pick(len, len, least))
}

/// An empty list becomes one longer. Leaves for `other` if no block is free, or a sample is due.
fn copy(code: &mut Writer, list: &Val, room: Value, other: Block) -> Val {
    let bytes = distance(code, list, room);
    let word = i64::from(WORD.bytes());
    let size = code
        .builder
        .ins()
        .iadd_imm_u(bytes, size_of::<List>() as i64 + word - 1);
    let size = code.builder.ins().band_imm_s(size, -word);
    let free_lists = code.address(Symbol::Variable(abi::FREE_LISTS));
    let free_list = code.builder.ins().iadd(free_lists, size);
    let block = code.load(Area::Headers, WORD, free_list, 0);
    let is_missing = code.compare_with(IntCC::Equal, block, 0);
    code.divert_if_any(&[is_missing], other);
    let len = field(code, list, offset_of!(List, len));
    let used = distance(code, list, len);
    count_copy(code, used, other);
    let next = code.load(Area::Headers, WORD, block, 0);
    code.store(Area::Headers, next, free_list, 0);

    let copy = Val::new(list.ty, [block]);
    let (zero, one) = (code.word(0), code.word(1));
    let data = code
        .builder
        .ins()
        .iadd_imm_u(block, size_of::<List>() as i64);
    counts::begin(code, block, 0);
    let new_len = code.builder.ins().umax(len, one);
    set_len(code, &copy, new_len);
    code.store(Area::Lists, data, block, offset_of!(List, data));
    code.store(Area::Lists, room, block, offset_of!(List, capacity));
    code.store(Area::Lists, zero, block, offset_of!(List, copied));
    let source = field(code, list, offset_of!(List, data));
    copy_words(code, source, data, used);
    copy
}

/// Takes a copy from a profiler's credit. One that would exhaust it leaves for `other`, where the runtime
/// takes a sample.
fn count_copy(code: &mut Writer, bytes: Value, other: Block) {
    let copies = code.address(Symbol::Variable(abi::COPIES));
    let is_on = code.load(Area::Other, WORD, copies, offset_of!(Copies, is_on));
    let credit = code.load(Area::Other, WORD, copies, offset_of!(Copies, credit));
    let zero = code.word(0);
    let counted = code.pick(is_on, bytes, zero);
    let is_due = code
        .builder
        .ins()
        .icmp(IntCC::SignedLessThan, credit, counted);
    code.divert_if_any(&[is_due], other);
    let left = code.builder.ins().isub(credit, counted);
    code.store(Area::Other, left, copies, offset_of!(Copies, credit));
}

fn copy_words(code: &mut Writer, from: Value, to: Value, size: Value) {
    let (round, body, done) = (code.block([WORD]), code.block([]), code.block([]));
    code.jump(round, &[size]);
    let left = code.enter(round)[0];
    code.fork(left, body, done);
    code.enter(body);
    let offset = code
        .builder
        .ins()
        .iadd_imm_s(left, -i64::from(WORD.bytes()));
    let [source, target] = [from, to].map(|it| code.builder.ins().iadd(it, offset));
    let word = code.load(Area::Other, WORD, source, 0);
    code.store(Area::Other, word, target, 0);
    code.jump(round, &[offset]);
    code.enter(done);
}
