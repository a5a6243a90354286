//! Moves values into stack slots where too many are needed at once.
//!
//! Cranelift's allocator takes time and memory for each value in each block that it lives through,
//! which is the square of a long function's length. With a bounded number alive it is linear. Those
//! that are needed longest go, as they would have found no register anyway; a loop keeps its own.

use super::lives::{Lives, Moment};
use cranelift_codegen::cursor::{Cursor, FuncCursor};
use cranelift_codegen::entity::SecondaryMap;
use cranelift_codegen::ir::types::I64;
use cranelift_codegen::ir::{
    Function, Inst, InstBuilder, MemFlagsData, StackSlot, StackSlotData, StackSlotKind, Value,
};
use smallvec::SmallVec;

/// A function with fewer instructions compiles quickly whatever is alive in it.
const LONG_FUNCTION: usize = 2000;
/// The processor has about as many registers.
const MAX_ALIVE: usize = 32;

type Slots = SecondaryMap<Value, Option<StackSlot>>;

pub(super) fn is_possible_in(function: &Function) -> bool {
    function.dfg.num_insts() >= LONG_FUNCTION
}

/// Must come after the optimiser, which would hand each stored value straight on to its loads.
pub(super) fn relieve(function: &mut Function) {
    let lives = Lives::of(function, |_, instruction, operands| {
        operands.extend(function.dfg.inst_values(instruction));
    });
    let Some(lives) = lives else { return };
    let mut slots = Slots::new();
    for value in surplus(function, &lives) {
        let size = function.dfg.value_type(value).bytes();
        let slot = StackSlotData::new(StackSlotKind::ExplicitSlot, size, size.ilog2() as u8);
        slots[value] = Some(function.create_sized_stack_slot(slot));
    }
    for &moment in &lives.moments {
        if let Moment::Instruction(instruction) = moment {
            load_operands(function, instruction, &slots);
        }
        store_results(function, moment, &slots);
    }
}

fn surplus(function: &Function, lives: &Lives) -> Vec<Value> {
    let (mut alive, mut surplus) = (Vec::new(), Vec::new());
    for &value in lives.moments.iter().flat_map(|it| it.made(function)) {
        alive.push(value);
        if alive.len() > MAX_ALIVE {
            alive.retain(|&other| lives.end(other) > lives.start(value));
        }
        if alive.len() > MAX_ALIVE {
            let longest = (0..alive.len()).max_by_key(|&at| lives.end(alive[at]));
            surplus.extend(longest.map(|at| alive.swap_remove(at)));
        }
    }
    surplus
}

fn load_operands(function: &mut Function, instruction: Inst, slots: &Slots) {
    let mut operands: SmallVec<[_; 4]> = function.dfg.inst_values(instruction).collect();
    let location = function.srcloc(instruction);
    let mut cursor = FuncCursor::new(function)
        .at_inst(instruction)
        .with_srcloc(location);
    for operand in &mut operands {
        if let Some(slot) = slots[*operand] {
            let ty = cursor.func.dfg.value_type(*operand);
            let address = cursor.ins().stack_addr(I64, slot, 0);
            *operand = cursor.ins().load(ty, MemFlagsData::trusted(), address, 0);
        }
    }
    (function.dfg).overwrite_inst_values(instruction, operands.into_iter());
}

fn store_results(function: &mut Function, moment: Moment, slots: &Slots) {
    let made = moment.made(function).iter();
    let stored = made.filter_map(|&value| Some((value, slots[value]?)));
    for (value, slot) in stored.collect::<Vec<_>>() {
        let mut cursor = FuncCursor::new(function);
        match moment {
            Moment::Start(block) => cursor.goto_first_insertion_point(block),
            Moment::Instruction(instruction) => cursor.goto_after_inst(instruction),
        }
        let address = cursor.ins().stack_addr(I64, slot, 0);
        (cursor.ins()).store(MemFlagsData::trusted(), value, address, 0);
    }
}
