//! Prefixes of a list that are cut only when they are handed on, in a release build.
//!
//! `rest = stack[..n]` followed by a read of `stack` would have to copy. Instead `rest` holds the
//! whole list and a length of its own, and by the time it is updated `stack` has often been released.
//!
//! Invariant: such a prefix is a register that no instruction may use. The few operations that know
//! of cuts use the whole list's register instead. If anything else touches it, or if it is handed on
//! while it has another owner, the function is written again with that cut made at once.

use super::instructions::{Area, WORD};
use super::number_facts::Origin;
use super::{Emitter, Val};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{InstBuilder, InstructionData, Value};
use resid_graph::{NodeId, Op, Range};
use resid_runtime::abi::Export;
use resid_runtime::layout::{List, MAX_SMALL_SIZE, MAX_WASTE_FACTOR};
use rustc_hash::FxHashMap;
use std::mem::offset_of;

#[derive(Clone, Copy)]
struct Cut {
    whole: Value,
    len: Value,
    /// Its position among the function's prefixes.
    site: usize,
}

/// The prefixes that wait, by the register that stands for each.
#[derive(Default)]
pub(super) struct Cuts {
    waiting: FxHashMap<Value, Cut>,
    sites: usize,
}

impl Cuts {
    /// The object that a pointer stands for.
    pub fn whole(&self, pointer: Value) -> Value {
        self.waiting.get(&pointer).map_or(pointer, |cut| cut.whole)
    }

    pub fn len(&self, list: Value) -> Option<Value> {
        self.waiting.get(&list).map(|cut| cut.len)
    }
}

impl Emitter<'_, '_> {
    /// The slice as a prefix that waits, if it can be one. It takes over the list's reference.
    pub(super) fn begin_cut(&mut self, list: &Val, from: Value, to: Value) -> Option<Val> {
        let site = self.cuts.sites;
        self.cuts.sites += 1;
        let is_prefix = self.range(from).high <= 0;
        // The elements that are cut off would have to be released.
        let is_plain = !self.plan.is_counted(self.element_type(list.ty));
        if self.is_debug() || !is_prefix || !is_plain || !self.guesses.lets_wait(site) {
            return None;
        }
        let (whole, limit) = (list.only(), self.list_len(list));
        let len = self.clamp_to_length(to, limit);
        let prefix = self.builder.ins().iadd_imm_u(whole, 0);
        self.cuts.waiting.insert(prefix, Cut { whole, len, site });
        self.findings.lists.of(prefix).owners = Some(1);
        Some(Val::owned(list.ty, [prefix]))
    }

    /// The object whose count is to change, given a pointer that may be a prefix which waits.
    pub(super) fn counted_object(&mut self, pointer: Value, change: i32) -> Value {
        let Some(cut) = self.cuts.waiting.get(&pointer) else {
            return pointer;
        };
        let owners = &mut self.findings.lists.of(pointer).owners;
        *owners = owners.map(|count| count + change);
        cut.whole
    }

    fn clamp_to_length(&mut self, number: Value, len: Value) -> Value {
        if self.is_index(number, len) {
            return number;
        }
        let zero = self.word(0);
        let capped = self.builder.ins().smin(number, len);
        let clamped = self.builder.ins().smax(capped, zero);
        self.note_origin(clamped, Origin::Within(Range::ANY_LENGTH));
        clamped
    }

    /// Whether an operation will be written in line, and so can go on with a prefix that waits.
    pub(super) fn is_seen_through(&self, node: NodeId) -> bool {
        let callee = (self.graph.op(node) == Op::Call).then(|| self.plan.callee(node));
        callee.is_some_and(|callee| {
            self.plan.inlining_cost(callee).is_some() && !self.plan.may_be_jumped_to(callee, false)
        })
    }

    /// An owned value that anything may use: if it is a prefix that waits, that is cut now.
    pub(super) fn end_cut(&mut self, value: Val) -> Val {
        let cut = match value.leaves[..] {
            [pointer] => self.cuts.waiting.get(&pointer).copied(),
            _ => None,
        };
        let Some(Cut { whole, len, site }) = cut else {
            return value;
        };
        // Each owner would make a copy of its own.
        if self.findings.lists.of(value.only()).owners != Some(1) {
            self.guesses.forbid_waiting(site);
        }
        let list = Val::owned(value.ty, [whole]);
        let obstacles = [self.is_read_only(whole), self.may_waste_room(&list, len)];
        let (other, done) = (self.cold_block(), self.block([WORD]));
        let facts = self.findings.lists.of(whole).clone();
        self.divert_if_any(&obstacles, other);
        self.set_list_len(&list, len);
        self.jump(done, &[whole]);

        self.enter(other);
        let bounds = [self.word(0), len];
        let cut = self.call_on_collection(list.ty, Export::ListSlice, &list, &bounds);
        self.jump(done, &cut.leaves);
        let cut = Val::owned(list.ty, self.enter(done));
        *self.findings.lists.of(whole) = facts;
        self.findings.lists.of(cut.only()).len = Some(len);
        cut
    }

    /// Whether the runtime may rather copy so few elements than keep their block.
    fn may_waste_room(&mut self, list: &Val, len: Value) -> Value {
        let stride = self.plan.layouts[self.element_type(list.ty)].size;
        let slack = MAX_SMALL_SIZE / stride.max(1) as usize;
        let most = self.builder.ins().imul_imm_u(len, MAX_WASTE_FACTOR as i64);
        let most = self.builder.ins().iadd_imm_u(most, slack as i64);
        let capacity = self.load(Area::Lists, WORD, list.only(), offset_of!(List, capacity));
        (self.builder.ins()).icmp(IntCC::UnsignedGreaterThan, capacity, most)
    }

    /// Has every prefix that an instruction uses cut at once in the next draft.
    pub(super) fn check_cuts(&mut self) {
        if self.cuts.waiting.is_empty() {
            return;
        }
        let function = &*self.builder.func;
        let blocks = function.layout.blocks();
        for instruction in blocks.flat_map(|block| function.layout.block_insts(block)) {
            // A jump may pass one to a parameter that nothing reads.
            let params = match function.dfg.insts[instruction] {
                InstructionData::Jump { destination, .. } => {
                    (function.dfg).block_params(destination.block(&function.dfg.value_lists))
                }
                _ => &[],
            };
            for (position, value) in function.dfg.inst_values(instruction).enumerate() {
                let is_idle = (params.get(position)).is_some_and(|&it| self.meetings.is_unread(it));
                if let Some(cut) = self.cuts.waiting.get(&value).filter(|_| !is_idle) {
                    self.guesses.forbid_waiting(cut.site);
                }
            }
        }
    }
}
