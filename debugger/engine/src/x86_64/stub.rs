//! The machine code of a pre-check.
//!
//! A stub computes into `rax`, with the right operand in `rcx`. It keeps the registers that it uses
//! and its partial results in scratch memory, so it never touches the program's stack. The flags
//! are dead at an anchor.

mod compute;

use iced_x86::Register::{RAX, RCX, RDX, RIP, XMM0, XMM1};
use iced_x86::{Code, Encoder, IcedError, Instruction, MemoryOperand, Register};

use super::ANCHOR;
use crate::run::{Formula, MOST_NODES};

const SAVED: [Register; 5] = [RAX, RCX, RDX, XMM0, XMM1];
const CELL: usize = 16;
/// A cell for each saved register, and one for each level of a formula.
pub(crate) const SCRATCH_SIZE: usize = (SAVED.len() + MOST_NODES + 1) * CELL;

/// Code that stands in for an anchor.
pub(crate) struct Stub {
    pub code: Vec<u8>,
    pub entry: u64,
    /// Its trap instruction, at which all registers are as they were at the anchor.
    pub trap: u64,
}

impl Stub {
    /// A stub for the address `start`. It goes on after `anchor` if the formula is false, or if the
    /// word at `counter` can be decremented; otherwise, or in doubt, it traps.
    pub fn new(formula: &Formula, start: u64, anchor: u64, scratch: u64, counter: u64) -> Self {
        let mut writer = Writer {
            code: Vec::new(),
            start,
            scratch,
        };
        writer.restore();
        let trap = writer.here();
        writer.plain(Code::Int3);
        let miss = writer.here();
        writer.restore();
        writer.branch(Code::Jmp_rel32_64, anchor + ANCHOR.len() as u64);
        let entry = writer.here();
        writer.save();
        writer.formula(formula, 0);
        writer.registers(Code::Test_rm64_r64, RAX, RAX);
        writer.branch(Code::Je_rel32_64, miss);
        writer.emit(Instruction::with2(
            Code::Cmp_rm64_imm8,
            absolute(counter),
            0,
        ));
        writer.doubt_if(Code::Je_rel32_64);
        writer.emit(Instruction::with1(Code::Dec_rm64, absolute(counter)));
        writer.branch(Code::Jmp_rel32_64, miss);
        Self {
            code: writer.code,
            entry,
            trap,
        }
    }
}

fn absolute(address: u64) -> MemoryOperand {
    MemoryOperand::with_base_displ(RIP, address as i64)
}

struct Writer {
    code: Vec<u8>,
    /// The address of `code`, which begins with the way out for a doubt.
    start: u64,
    scratch: u64,
}

impl Writer {
    fn here(&self) -> u64 {
        self.start + self.code.len() as u64
    }

    fn emit(&mut self, instruction: Result<Instruction, IcedError>) {
        let mut encoder = Encoder::new(64);
        let encoded = instruction.and_then(|instruction| encoder.encode(&instruction, self.here()));
        encoded.expect("the operands fit the opcode, and all addresses are near the binary");
        self.code.append(&mut encoder.take_buffer());
    }

    fn plain(&mut self, code: Code) {
        self.emit(Ok(Instruction::with(code)));
    }

    fn register(&mut self, code: Code, register: Register) {
        self.emit(Instruction::with1(code, register));
    }

    fn registers(&mut self, code: Code, to: Register, from: Register) {
        self.emit(Instruction::with2(code, to, from));
    }

    fn branch(&mut self, code: Code, to: u64) {
        self.emit(Instruction::with_branch(code, to));
    }

    fn doubt_if(&mut self, branch: Code) {
        self.branch(branch, self.start);
    }

    /// Begins a jump that `land` completes.
    fn branch_forward(&mut self, code: Code) -> usize {
        self.branch(code, self.here());
        self.code.len()
    }

    fn land(&mut self, branch_end: usize) {
        let distance = (self.code.len() - branch_end) as u32;
        self.code[branch_end - size_of::<u32>()..branch_end]
            .copy_from_slice(&distance.to_le_bytes());
    }

    fn cell(&self, index: usize) -> MemoryOperand {
        absolute(self.scratch + (index * CELL) as u64)
    }

    fn save(&mut self) {
        for (index, register) in SAVED.into_iter().enumerate() {
            let code = if register.is_xmm() {
                Code::Movups_xmmm128_xmm
            } else {
                Code::Mov_rm64_r64
            };
            self.emit(Instruction::with2(code, self.cell(index), register));
        }
    }

    fn restore(&mut self) {
        for (index, register) in SAVED.into_iter().enumerate() {
            let code = if register.is_xmm() {
                Code::Movups_xmm_xmmm128
            } else {
                Code::Mov_r64_rm64
            };
            self.emit(Instruction::with2(code, register, self.cell(index)));
        }
    }
}
