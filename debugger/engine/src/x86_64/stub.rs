//! The machine code of a stub.
//!
//! A stub computes into `rax`, with the right operand in `rcx`. It keeps the registers that it uses
//! and its partial results in scratch memory, so it never touches the program's stack. The flags
//! are dead at an anchor.

mod compute;

use iced_x86::Register::{RAX, RCX, RDX, RIP, XMM0, XMM1};
use iced_x86::{Code, Encoder, IcedError, Instruction, MemoryOperand, Register};

use super::ANCHOR;
use crate::formula::{Cell, MOST_NODES, Step};

const SAVED: [Register; 5] = [RAX, RCX, RDX, XMM0, XMM1];
const SPILL_SIZE: usize = 16;
/// Room for each saved register, and for each level of a formula.
pub(crate) const SCRATCH_SIZE: usize = (SAVED.len() + MOST_NODES + 1) * SPILL_SIZE;

/// Where a cell lies, given the start of the scratch space.
pub(crate) fn cell_address(scratch: u64, cell: Cell) -> u64 {
    scratch + (SCRATCH_SIZE + cell.0 * size_of::<u64>()) as u64
}

/// Code that stands in for an anchor.
pub(crate) struct Stub {
    pub code: Vec<u8>,
    pub entry: u64,
    /// Its trap instruction, at which all registers are as they were at the anchor.
    pub trap: u64,
}

impl Stub {
    /// A stub for the address `start`, which takes these steps and goes on after `anchor`.
    pub fn new(steps: &[Step], start: u64, anchor: u64, scratch: u64) -> Self {
        let mut writer = Writer {
            code: Vec::new(),
            start,
            scratch,
        };
        writer.restore();
        let trap = writer.here();
        writer.plain(Code::Int3);
        let exit = writer.here();
        writer.restore();
        writer.branch(Code::Jmp_rel32_64, anchor + ANCHOR.len() as u64);
        let entry = writer.here();
        writer.save();
        writer.steps(steps);
        writer.branch(Code::Jmp_rel32_64, exit);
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
    fn steps(&mut self, steps: &[Step]) {
        for step in steps {
            match step {
                Step::Trap => self.doubt_if(Code::Jmp_rel32_64),
                Step::If(condition, steps) => {
                    self.formula(condition, 0);
                    self.registers(Code::Test_rm64_r64, RAX, RAX);
                    let otherwise = self.branch_forward(Code::Je_rel32_64);
                    self.steps(steps);
                    self.land(otherwise);
                }
                Step::Set(cell, value) => {
                    self.formula(value, 0);
                    self.emit(Instruction::with2(
                        Code::Mov_rm64_r64,
                        self.cell(*cell),
                        RAX,
                    ));
                }
            }
        }
    }

    fn cell(&self, cell: Cell) -> MemoryOperand {
        absolute(cell_address(self.scratch, cell))
    }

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

    fn spill(&self, index: usize) -> MemoryOperand {
        absolute(self.scratch + (index * SPILL_SIZE) as u64)
    }

    fn save(&mut self) {
        for (index, register) in SAVED.into_iter().enumerate() {
            let code = if register.is_xmm() {
                Code::Movups_xmmm128_xmm
            } else {
                Code::Mov_rm64_r64
            };
            self.emit(Instruction::with2(code, self.spill(index), register));
        }
    }

    fn restore(&mut self) {
        for (index, register) in SAVED.into_iter().enumerate() {
            let code = if register.is_xmm() {
                Code::Movups_xmm_xmmm128
            } else {
                Code::Mov_r64_rm64
            };
            self.emit(Instruction::with2(code, register, self.spill(index)));
        }
    }
}
