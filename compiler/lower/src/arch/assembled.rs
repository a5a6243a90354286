//! The machine code of one function, whose references are still symbols.

use crate::symbol::Symbol;
use cranelift_codegen::ir::{SourceLoc, StackSlot};
use cranelift_codegen::isa::unwind::UnwindInst;
use resid_graph::AnchorKind;
use std::ops::Range;

#[derive(Default)]
pub(crate) struct Assembled<'g> {
    pub bytes: Vec<u8>,
    /// The offset, target and addend of each field that is relative to its own address.
    pub references: Vec<(u32, Symbol<'g>, i64)>,
    pub unwind: Vec<(u32, UnwindInst)>,
    /// In order, with gaps.
    pub ranges: Vec<(Range<u32>, SourceLoc)>,
    pub anchors: Vec<(u32, AnchorKind)>,
    /// The offset from the frame pointer of each stack slot.
    pub(super) slots: Vec<i32>,
}

impl Assembled<'_> {
    pub fn slot_offset(&self, slot: StackSlot) -> i32 {
        self.slots[slot.as_u32() as usize]
    }
}
