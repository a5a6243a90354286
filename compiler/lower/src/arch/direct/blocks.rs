//! Goes through the blocks, the cold ones last, and joins them with jumps.

use super::encoder::{Binary, Label};
use super::homes::Home;
use super::operand::{Condition, RAX, Width};
use super::survey::{self, Survey, Test};
use super::writer::{Moves, Writer};
use super::{calls, conditions, floats, integers, memory};
use crate::arch::lives::Moment;
use cranelift_codegen::ir::{Block, BlockArg, BlockCall, Inst, InstructionData, Opcode};

pub(super) fn write(code: &mut Writer, survey: &Survey) -> Option<()> {
    let function = code.function;
    let blocks = (survey.lives.moments.iter()).filter_map(|moment| match *moment {
        Moment::Start(block) => Some(block),
        Moment::Instruction(_) => None,
    });
    let mut blocks: Vec<_> = blocks.collect();
    let routes = Routes::new(code, &blocks);
    blocks.retain(|&block| routes.label(block) == own_label(block));
    blocks[1..].sort_by_key(|&block| function.layout.is_cold(block));

    calls::prologue(code, function.dfg.block_params(blocks[0]))?;
    for (position, &block) in blocks.iter().enumerate() {
        let exits = Exits {
            routes: &routes,
            next: blocks.get(position + 1).copied().map(own_label),
        };
        code.out.place(own_label(block));
        for instruction in function.layout.block_insts(block) {
            let start = code.out.offset();
            if function.dfg.insts[instruction].opcode().is_branch() {
                exits.branch(code, instruction, survey.tests[block])?;
            } else if survey::runs(function, &survey.lives, instruction) {
                operation(code, instruction)?;
            }
            code.out.locate(start, function.srcloc(instruction));
        }
    }
    Some(())
}

fn operation(code: &mut Writer, instruction: Inst) -> Option<()> {
    use InstructionData::*;
    let flow = &code.function.dfg;
    let results = flow.inst_results(instruction);
    let gives_float = || flow.value_type(results[0]).is_float();
    match flow.insts[instruction] {
        UnaryImm { .. } | StackAddr { .. } | UnaryGlobalValue { .. } => {
            // Its users make it, unless that could not be arranged.
            return (!matches!(code.homes.of(results[0]), Home::In(_))).then_some(());
        }
        UnaryIeee32 { imm, .. } => floats::constant(code, imm.bits().into(), results[0]),
        UnaryIeee64 { imm, .. } => floats::constant(code, imm.bits(), results[0]),
        Load {
            opcode: Opcode::Load,
            arg,
            offset,
            ..
        } => memory::load(code, arg, offset.into(), results[0])?,
        Store {
            opcode: Opcode::Store,
            args,
            offset,
            ..
        } => memory::store(code, args, offset.into())?,
        Unary { .. } | Binary { .. } if results.is_empty() => return None,
        Unary { opcode, arg } if gives_float() => floats::of_one(code, opcode, arg, results[0])?,
        Unary { opcode, arg } => integers::of_one(code, opcode, arg, results[0])?,
        Binary { opcode, args } if gives_float() => floats::of_two(code, opcode, args, results[0])?,
        Binary { opcode, args } => integers::of_two(code, opcode, args, results)?,
        IntCompare { .. } | FloatCompare { .. } => {
            let holds = conditions::compare(code, instruction)?;
            conditions::record(code, holds, results[0]);
        }
        Ternary {
            opcode: Opcode::Select,
            args: [condition, yes, no],
        } => {
            let holds = conditions::non_zero(code, condition);
            conditions::choose(code, holds, [yes, no], results[0]);
        }
        Call { .. } | CallIndirect { .. } => calls::call(code, instruction)?,
        MultiAry {
            opcode: Opcode::Return,
            ..
        } => calls::hand_back(code, flow.inst_args(instruction))?,
        Trap { .. } => code.out.trap(),
        _ => return None,
    }
    Some(())
}

fn own_label(block: Block) -> Label {
    Label(block.as_u32())
}

/// By block, where a jump to it leads: past those that would only jump further on.
struct Routes(Vec<Option<Label>>);

impl Routes {
    fn new(code: &Writer, blocks: &[Block]) -> Self {
        let (flow, layout) = (&code.function.dfg, &code.function.layout);
        let mut routes = Self(vec![None; flow.num_blocks()]);
        for &block in blocks.iter().rev() {
            let onwards = match layout.first_inst(block).map(|first| flow.insts[first]) {
                Some(InstructionData::Jump { destination, .. })
                    if block != blocks[0] && destination.len(&flow.value_lists) == 0 =>
                {
                    routes.0[destination.block(&flow.value_lists).as_u32() as usize]
                }
                _ => None,
            };
            routes.0[block.as_u32() as usize] = onwards.or(Some(own_label(block)));
        }
        routes
    }

    fn label(&self, block: Block) -> Label {
        self.0[block.as_u32() as usize].expect("the block can be reached")
    }
}

/// A way to a block, with the moves that give it its arguments.
struct Edge {
    moves: Moves,
    label: Label,
}

/// The ways out of one block.
struct Exits<'r> {
    routes: &'r Routes,
    /// The block that is written next, and so needs no jump.
    next: Option<Label>,
}

impl Exits<'_> {
    fn branch(&self, code: &mut Writer, branch: Inst, test: Option<Test>) -> Option<()> {
        let flow = &code.function.dfg;
        match flow.insts[branch] {
            InstructionData::Jump { destination, .. } => {
                self.follow(code, &self.edge(code, destination)?);
            }
            InstructionData::Brif { blocks, .. } => {
                let [yes, no] = blocks.map(|way| self.edge(code, way));
                let holds = conditions::test(code, test?)?;
                self.fork(code, holds, yes?, no?);
            }
            InstructionData::BranchTable { arg, table, .. } => {
                let table = &flow.jump_tables[table];
                let ways = table.as_slice().iter().copied();
                let labels = ways.chain([table.default_block()]).map(|way| {
                    let edge = self.edge(code, way)?;
                    edge.moves.is_empty().then_some(edge.label)
                });
                let labels: Vec<_> = labels.collect::<Option<_>>()?;
                code.fetch(RAX, arg);
                search(code, 0, &labels);
            }
            _ => return None,
        }
        Some(())
    }

    fn edge(&self, code: &Writer, way: BlockCall) -> Option<Edge> {
        let flow = &code.function.dfg;
        let block = way.block(&flow.value_lists);
        let mut moves = Moves::new();
        for (&param, argument) in (flow.block_params(block).iter()).zip(way.args(&flow.value_lists))
        {
            let BlockArg::Value(argument) = argument else {
                return None;
            };
            let from = code.homes.of(argument);
            if let Home::In(to) = code.homes.of(param)
                && from != Home::In(to)
            {
                moves.push((to, from));
            }
        }
        let label = self.routes.label(block);
        Some(Edge { moves, label })
    }

    fn follow(&self, code: &mut Writer, edge: &Edge) {
        code.move_all(&edge.moves);
        if self.next != Some(edge.label) {
            code.out.jump(edge.label);
        }
    }

    fn fork(&self, code: &mut Writer, holds: Condition, yes: Edge, no: Edge) {
        let is_plain_jump = |edge: &Edge| edge.moves.is_empty() && self.next != Some(edge.label);
        let (holds, far, near) = match is_plain_jump(&yes) || self.next == Some(no.label) {
            true => (holds, yes, no),
            false => (holds.negated(), no, yes),
        };
        if far.moves.is_empty() {
            code.out.jump_if(holds, far.label);
        } else {
            let other = code.out.new_label();
            code.out.jump_if(holds.negated(), other);
            code.move_all(&far.moves);
            code.out.jump(far.label);
            code.out.place(other);
        }
        self.follow(code, &near);
    }
}

/// Jumps to the label for the index in `eax`, which is at least `first`. The last takes all beyond it.
fn search(code: &mut Writer, first: i32, labels: &[Label]) {
    let (lower, upper) = labels.split_at(labels.len() / 2);
    let middle = first + lower.len() as i32;
    let lower_label = match *lower {
        [] => return code.out.jump(upper[0]),
        [only] => only,
        _ => code.out.new_label(),
    };
    (code.out).binary_constant(Binary::Compare, Width::Bits32, RAX.into(), middle);
    code.out.jump_if(Condition::BELOW, lower_label);
    search(code, middle, upper);
    if lower.len() > 1 {
        code.out.place(lower_label);
        search(code, first, lower);
    }
}
