//! What must be known of a function before its first byte: which instructions run, what each branch
//! tests, and for how long each value is needed.

use crate::arch::lives::{Lives, Operands};
use cranelift_codegen::entity::SecondaryMap;
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{Block, Function, Inst, InstructionData, Opcode, Value};

pub(super) struct Survey {
    pub lives: Lives,
    /// For each block that ends in a `brif`.
    pub tests: SecondaryMap<Block, Option<Test>>,
}

/// The condition of a branch.
#[derive(Clone, Copy)]
pub(super) struct Test {
    pub subject: Subject,
    pub is_negated: bool,
}

#[derive(Clone, Copy)]
pub(super) enum Subject {
    NonZero(Value),
    /// An `icmp` or an `fcmp`, which is made at the branch.
    Comparison(Inst),
    /// Whether this instruction overflowed. It is the last to have set the flags.
    Overflow(Inst),
}

impl Survey {
    pub fn of(function: &Function) -> Option<Self> {
        let mut tests = SecondaryMap::new();
        let lives = Lives::of(function, |lives, instruction, operands| {
            if let InstructionData::Brif { arg, .. } = function.dfg.insts[instruction] {
                let test = test(function, lives, instruction, arg);
                operands.extend(function.dfg.inst_values(instruction).skip(1));
                add_tested(function, test.subject, operands);
                let block = function.layout.inst_block(instruction);
                tests[block.expect("it is in the layout")] = Some(test);
            } else if runs(function, lives, instruction) {
                operands.extend(function.dfg.inst_values(instruction));
            }
        })?;
        Some(Self { lives, tests })
    }
}

/// Whether an instruction has an effect, or a result that is used.
pub(super) fn runs(function: &Function, lives: &Lives, instruction: Inst) -> bool {
    let opcode = function.dfg.insts[instruction].opcode();
    let results = function.dfg.inst_results(instruction);
    // A branch may read the second result, of an overflow, from the flags alone.
    match *results {
        [result] => lives.is_used(result) || opcode.is_call() || opcode.can_trap(),
        _ => true,
    }
}

fn add_tested(function: &Function, subject: Subject, operands: &mut Operands) {
    match subject {
        Subject::NonZero(value) => operands.push(value),
        Subject::Comparison(comparison) => operands.extend(function.dfg.inst_values(comparison)),
        Subject::Overflow(_) => {}
    }
}

fn test(function: &Function, lives: &Lives, branch: Inst, condition: Value) -> Test {
    let negated = negated_by(function, condition);
    let tested = negated.unwrap_or(condition);
    let maker = function.dfg.value_def(tested).inst();
    let subject = match maker.map(|it| (it, function.dfg.insts[it].opcode())) {
        Some((maker, Opcode::Icmp | Opcode::Fcmp)) => Subject::Comparison(maker),
        Some((maker, _)) if is_in_flags(function, lives, tested, maker, branch) => {
            Subject::Overflow(maker)
        }
        _ => Subject::NonZero(tested),
    };
    Test {
        subject,
        is_negated: negated.is_some(),
    }
}

/// The value of which a condition says that it is zero.
fn negated_by(function: &Function, condition: Value) -> Option<Value> {
    let making = |value| Some(function.dfg.insts[function.dfg.value_def(value).inst()?]);
    let InstructionData::IntCompare {
        cond: IntCC::Equal,
        args: [value, other],
        ..
    } = making(condition)?
    else {
        return None;
    };
    matches!(making(other)?, InstructionData::UnaryImm { imm, .. } if imm.bits() == 0)
        .then_some(value)
}

fn is_in_flags(function: &Function, lives: &Lives, flag: Value, maker: Inst, branch: Inst) -> bool {
    let (flow, layout) = (&function.dfg, &function.layout);
    if flow.insts[maker].opcode().is_call() || flow.inst_results(maker).get(1) != Some(&flag) {
        return false;
    }
    let has_code = |&earlier: &Inst| match flow.insts[earlier].opcode() {
        Opcode::Iconst => false,
        Opcode::Icmp => {
            let result = flow.first_result(earlier);
            lives.is_used(result) || flow.inst_values(branch).skip(1).any(|it| it == result)
        }
        _ => true,
    };
    let mut earlier = std::iter::successors(layout.prev_inst(branch), |&it| layout.prev_inst(it));
    earlier.find(has_code) == Some(maker)
}
