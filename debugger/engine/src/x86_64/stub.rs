//! The machine code of a stub.
//!
//! A stub computes into `rax`, with the right operand in `rcx`. It keeps the registers that it uses
//! and its partial results in data of its own, so it never touches the program's stack. The flags
//! are dead at an anchor and at an epilogue.

mod compute;
mod runtime;

use iced_x86::Register::{CL, RAX, RBP, RCX, RDI, RDX, RIP, RSI, RSP, XMM0, XMM1};
use iced_x86::{Code, Encoder, IcedError, Instruction, MemoryOperand, Register};

use super::{ANCHOR, Epilogue};
use crate::formula::{BUFFER_SIZE, Cell, Formula, Step};

/// The data begins with room for every general register, by number, so that `rax` and `rcx` lie
/// together as a result of 128 bits does. The other parts follow at these offsets.
const VECTORS: u64 = 16 * 8;
/// The registers that the runtime may change, while it answers a question.
const KEPT_VECTORS: u64 = VECTORS + 2 * 16;
const PARTIAL_RESULTS: u64 = KEPT_VECTORS + 16 * 16;
const CELLS: u64 = 1 << 12;
/// The stack on which the runtime answers questions ends where the buffer begins.
const BUFFER: u64 = 1 << 16;
pub(crate) const DATA_SIZE: u64 = BUFFER + BUFFER_SIZE;

/// Where a cell lies, given the start of the data.
pub(crate) fn cell_address(data: u64, cell: Cell) -> u64 {
    data + CELLS + (cell.0 * size_of::<u64>()) as u64
}

pub(crate) fn buffer_address(data: u64) -> u64 {
    data + BUFFER
}

/// Code that stands in for an anchor or an epilogue.
pub(crate) struct Stub {
    pub code: Vec<u8>,
    pub landmarks: Landmarks,
}

/// Addresses in a stub. At each of them all registers are as they were at its probe.
#[derive(Clone, Copy)]
pub(crate) struct Landmarks {
    /// Its trap instruction.
    pub trap: u64,
    /// A nop of one byte, after all steps. The instructions from here to `entry` lead out.
    pub exit: u64,
    pub entry: u64,
}

impl Stub {
    /// A stub for the address `start`, which takes these steps in place of the code at `probe`.
    pub fn new(
        steps: &[Step],
        start: u64,
        data: u64,
        probe: u64,
        epilogue: Option<Epilogue>,
    ) -> Self {
        let write = |keeps_vectors| {
            let mut writer = Writer {
                code: Vec::new(),
                start,
                data,
                uses_vectors: keeps_vectors,
            };
            (writer.stub(steps, probe, epilogue), writer)
        };
        let (landmarks, Writer { code, .. }) = match write(false) {
            (_, writer) if writer.uses_vectors => write(true),
            written => written,
        };
        Self { code, landmarks }
    }
}

fn absolute(address: u64) -> MemoryOperand {
    MemoryOperand::with_base_displ(RIP, address as i64)
}

struct Writer {
    code: Vec<u8>,
    /// The address of `code`, which begins with the way out for a doubt.
    start: u64,
    data: u64,
    /// Whether `xmm0` and `xmm1` have to be kept.
    uses_vectors: bool,
}

impl Writer {
    fn stub(&mut self, steps: &[Step], probe: u64, epilogue: Option<Epilogue>) -> Landmarks {
        let kept = [RAX, RCX, RDX, XMM0, XMM1];
        let kept = &kept[..if self.uses_vectors { 5 } else { 3 }];
        self.restore(kept);
        let trap = self.here();
        self.plain(Code::Int3);

        let done = self.here();
        self.restore(kept);
        let exit = self.here();
        self.plain(Code::Nopd);
        match epilogue {
            None => self.branch(Code::Jmp_rel32_64, probe + ANCHOR.len() as u64),
            Some(Epilogue { popped, .. }) => {
                self.registers(Code::Mov_r64_rm64, RSP, RBP);
                self.register(Code::Pop_r64, RBP);
                self.emit(Instruction::with1(Code::Retnq_imm16, u32::from(popped)));
            }
        }

        let entry = self.here();
        self.save(kept);
        self.steps(steps);
        self.branch(Code::Jmp_rel32_64, done);
        Landmarks { trap, exit, entry }
    }

    fn steps(&mut self, steps: &[Step]) {
        let to = MemoryOperand::with_base(RAX);
        for step in steps {
            match step {
                Step::Trap => self.doubt_if(Code::Jmp_rel32_64),
                Step::If(condition, steps) | Step::While(condition, steps) => {
                    let test = self.here();
                    let otherwise = self.branch_unless(condition, 0);
                    self.steps(steps);
                    if matches!(step, Step::While(..)) {
                        self.branch(Code::Jmp_rel32_64, test);
                    }
                    self.land(otherwise);
                }
                Step::Set(cell, value) => {
                    self.formula(value, 0);
                    self.store(self.cell(*cell), RAX);
                }
                Step::StoreByte(address, value) => {
                    self.operands(address, value, 0);
                    self.emit(Instruction::with2(Code::Mov_rm8_r8, to, CL));
                }
                Step::StoreWord(address, value) => {
                    self.operands(address, value, 0);
                    self.store(to, RCX);
                }
                Step::Copy(operands) => self.copy(operands),
            }
        }
    }

    fn copy(&mut self, operands: &[Formula; 3]) {
        self.arguments(operands, 0);
        self.save(&[RDI, RSI]);
        self.take_arguments(&[RDI, RSI, RCX], 0);
        self.emit(Instruction::with_rep_movsb(64));
        self.restore(&[RDI, RSI]);
    }

    /// Computes each into the place for the partial result of its level, from `level` on.
    fn arguments(&mut self, arguments: &[Formula], level: usize) {
        for (level, argument) in (level..).zip(arguments) {
            self.formula(argument, level);
            self.put_aside(level);
        }
    }

    fn take_arguments(&mut self, registers: &[Register], level: usize) {
        for (level, &register) in (level..).zip(registers) {
            self.fetch(register, self.partial_result(level));
        }
    }

    /// Keeps `rax` as a partial result. A formula that nests too deep for that is a doubt.
    fn put_aside(&mut self, level: usize) {
        if PARTIAL_RESULTS + (level * size_of::<u64>()) as u64 >= CELLS {
            self.doubt_if(Code::Jmp_rel32_64);
        }
        self.store(self.partial_result(level), RAX);
    }

    fn partial_result(&self, level: usize) -> MemoryOperand {
        absolute(self.data + PARTIAL_RESULTS + (level * size_of::<u64>()) as u64)
    }

    fn cell(&self, cell: Cell) -> MemoryOperand {
        absolute(cell_address(self.data, cell))
    }

    /// Where the program's value of a general register is kept, or of `xmm0` or `xmm1`.
    fn home(&self, register: Register) -> MemoryOperand {
        let offset = match register.is_xmm() {
            true => VECTORS + (register as u64 - XMM0 as u64) * 16,
            false => (register as u64 - RAX as u64) * 8,
        };
        absolute(self.data + offset)
    }

    fn save(&mut self, registers: &[Register]) {
        for &register in registers {
            self.store(self.home(register), register);
        }
    }

    fn restore(&mut self, registers: &[Register]) {
        for &register in registers {
            self.fetch(register, self.home(register));
        }
    }
}

/// Single instructions.
impl Writer {
    fn here(&self) -> u64 {
        self.start + self.code.len() as u64
    }

    fn emit(&mut self, instruction: Result<Instruction, IcedError>) {
        let mut encoder = Encoder::new(64);
        let encoded = instruction.and_then(|instruction| {
            self.uses_vectors |= instruction.op0_register().is_xmm();
            encoder.encode(&instruction, self.here())
        });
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

    fn store(&mut self, to: MemoryOperand, register: Register) {
        let code = match register.is_xmm() {
            true => Code::Movups_xmmm128_xmm,
            false => Code::Mov_rm64_r64,
        };
        self.emit(Instruction::with2(code, to, register));
    }

    fn fetch(&mut self, register: Register, from: MemoryOperand) {
        let code = match register.is_xmm() {
            true => Code::Movups_xmm_xmmm128,
            false => Code::Mov_r64_rm64,
        };
        self.emit(Instruction::with2(code, register, from));
    }

    fn address(&mut self, register: Register, of: MemoryOperand) {
        self.emit(Instruction::with2(Code::Lea_r64_m, register, of));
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
}
