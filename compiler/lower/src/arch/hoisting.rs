//! Moves each pure instruction up to the block that makes the last of its operands.
//!
//! Cranelift's optimiser looks for that block by walking back along the dominators, which in a long
//! function takes the square of the length. Found at once, it is linear. The code that comes out is the
//! same: the optimiser takes pure instructions out anyway, and puts them back where they are used.

use cranelift_codegen::Context;
use cranelift_codegen::ir::{Block, Function, Inst, Value, ValueDef};

/// Must be followed by the optimiser.
pub(super) fn hoist(context: &mut Context) {
    context.flowgraph();
    let (function, dominators) = (&mut context.func, &context.domtree);
    function.dfg.resolve_all_aliases();
    let entry = function.layout.entry_block().expect("it has code");
    for &block in dominators.cfg_rpo() {
        for instruction in Vec::from_iter(function.layout.block_insts(block)) {
            if !is_pure(function, instruction) {
                continue;
            }
            let mut earliest = entry;
            for &operand in function.dfg.inst_args(instruction) {
                let maker = block_of(function, operand);
                if dominators.block_dominates(earliest, maker) {
                    earliest = maker;
                }
            }
            if earliest != block {
                let exit = function.layout.last_inst(earliest).expect("a block ends");
                function.layout.remove_inst(instruction);
                function.layout.insert_inst(instruction, exit);
            }
        }
    }
}

fn is_pure(function: &Function, instruction: Inst) -> bool {
    let opcode = function.dfg.insts[instruction].opcode();
    let touches_memory = opcode.can_load() || opcode.can_store();
    let acts = opcode.is_call() || opcode.can_trap() || opcode.other_side_effects();
    function.dfg.inst_results(instruction).len() == 1 && !touches_memory && !acts
}

fn block_of(function: &Function, value: Value) -> Block {
    match function.dfg.value_def(value) {
        ValueDef::Result(maker, _) => function.layout.inst_block(maker).expect("it is placed"),
        definition => definition.unwrap_block(),
    }
}
