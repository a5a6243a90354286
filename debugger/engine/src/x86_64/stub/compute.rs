//! The instructions that compute a formula. Any result that a word may not hold exactly is a doubt.

use std::mem::offset_of;

use iced_x86::Register::{AL, AX, CL, EAX, RAX, RBP, RCX, RDX, XMM0, XMM1};
use iced_x86::{Code, Instruction, MemoryOperand, Register};
use resid_graph::{BinaryOp, IntType};
use resid_runtime::layout::{Header, List, MOVED_TAG};

use super::{Writer, absolute, buffer_address};
use crate::formula::{Formula, Scalar};

impl Writer {
    /// Computes into `rax`. The `level` partial results that are waiting stay untouched.
    pub(super) fn formula(&mut self, formula: &Formula, level: usize) {
        match formula {
            Formula::Constant(_) | Formula::FramePointer | Formula::Cell(_) => {
                self.fetch_directly(RAX, formula);
            }
            Formula::Buffer => self.address(RAX, absolute(buffer_address(self.data))),
            Formula::Argument(index) => self.argument(*index),
            &Formula::ResultRegister { is_float } => {
                self.uses_vectors |= is_float;
                self.address(RAX, self.home(if is_float { XMM0 } else { RAX }));
            }
            Formula::Bytes(bytes) => self.constant(|_| bytes.clone()),
            Formula::Text(bytes) => self.text(bytes),
            Formula::Call(function, arguments) => self.call(*function, arguments, level),
            Formula::Load(base, offset, scalar) => {
                self.formula(base, level);
                self.load(*offset, *scalar);
            }
            Formula::Intact(pointer) => {
                self.formula(pointer, level);
                let tag = member(offset_of!(Header, tag));
                self.emit(Instruction::with2(Code::Cmp_rm32_imm32, tag, MOVED_TAG));
                self.doubt_if(Code::Je_rel32_64);
            }
            Formula::Element(stride, operands) => {
                self.operands(&operands[0], &operands[1], level);
                self.element(*stride);
            }
            Formula::Binary(op, scalar, operands) => {
                self.operands(&operands[0], &operands[1], level);
                match scalar {
                    Scalar::Integer(int) => self.integer_operation(*op, *int),
                    Scalar::Float => self.float_operation(*op),
                    Scalar::Single => {
                        self.float_operation(*op);
                        // A `Float` has digits enough that rounding twice gives the same as rounding once.
                        if !op.is_comparison() {
                            self.convert(Scalar::Float, Scalar::Single);
                        }
                    }
                }
            }
            Formula::Choice(parts) => {
                let otherwise = self.branch_unless(&parts[0], level);
                self.formula(&parts[1], level);
                let done = self.branch_forward(Code::Jmp_rel32_64);
                self.land(otherwise);
                self.formula(&parts[2], level);
                self.land(done);
            }
            Formula::Convert(from, to, operand) => {
                self.formula(operand, level);
                self.convert(*from, *to);
            }
        }
    }

    /// Takes one instruction for a formula that needs no other register, or else says that it does.
    fn fetch_directly(&mut self, register: Register, formula: &Formula) -> bool {
        match *formula {
            Formula::Constant(bits) => {
                self.emit(Instruction::with2(Code::Mov_r64_imm64, register, bits));
            }
            Formula::FramePointer => self.registers(Code::Mov_r64_rm64, register, RBP),
            Formula::Cell(cell) => self.fetch(register, self.cell(cell)),
            _ => return false,
        }
        true
    }

    /// Computes the left into `rax`, and the right into `rcx`.
    pub(super) fn operands(&mut self, left: &Formula, right: &Formula, level: usize) {
        self.formula(left, level);
        if !self.fetch_directly(RCX, right) {
            self.put_aside(level);
            self.formula(right, level + 1);
            self.registers(Code::Mov_r64_rm64, RCX, RAX);
            self.fetch(RAX, self.partial_result(level));
        }
    }

    /// Begins a jump forwards that is taken if the condition is zero.
    pub(super) fn branch_unless(&mut self, condition: &Formula, level: usize) -> usize {
        self.formula(condition, level);
        self.registers(Code::Test_rm64_r64, RAX, RAX);
        self.branch_forward(Code::Je_rel32_64)
    }

    fn load(&mut self, offset: i32, scalar: Scalar) {
        let at = |offset: i32| MemoryOperand::with_base_displ(RAX, offset.into());
        match scalar {
            Scalar::Single => {
                self.emit(Instruction::with2(
                    Code::Cvtss2sd_xmm_xmmm32,
                    XMM0,
                    at(offset),
                ));
                self.registers(Code::Movq_rm64_xmm, RAX, XMM0);
            }
            Scalar::Integer(IntType { signed, bits: 128 }) => {
                self.emit(Instruction::with2(Code::Mov_r64_rm64, RCX, at(offset + 8)));
                self.emit(Instruction::with2(Code::Mov_r64_rm64, RAX, at(offset)));
                self.extend_into_rdx(signed);
                self.registers(Code::Cmp_r64_rm64, RCX, RDX);
                self.doubt_if(Code::Jne_rel32_64);
            }
            _ => {
                let (code, to, _) = extension(scalar);
                self.emit(Instruction::with2(code, to, at(offset)));
            }
        }
    }

    fn extend_into_rdx(&mut self, signed: bool) {
        match signed {
            true => self.plain(Code::Cqo),
            false => self.registers(Code::Xor_r64_rm64, RDX, RDX),
        }
    }

    fn element(&mut self, stride: u32) {
        let (direct, data) = (
            member(offset_of!(List, direct)),
            member(offset_of!(List, data)),
        );
        // Compared without sign, a negative index is too large. So is any index of a patched list.
        self.emit(Instruction::with2(Code::Cmp_r64_rm64, RCX, direct));
        self.doubt_if(Code::Jae_rel32_64);
        self.emit(Instruction::with3(
            Code::Imul_r64_rm64_imm32,
            RCX,
            RCX,
            stride as i32,
        ));
        self.emit(Instruction::with2(Code::Mov_r64_rm64, RAX, data));
        self.registers(Code::Add_r64_rm64, RAX, RCX);
    }

    fn integer_operation(&mut self, op: BinaryOp, int: IntType) {
        let pick = |signed, unsigned| if int.signed { signed } else { unsigned };
        match op {
            BinaryOp::Add | BinaryOp::Subtract => {
                self.registers(
                    if op == BinaryOp::Add {
                        Code::Add_r64_rm64
                    } else {
                        Code::Sub_r64_rm64
                    },
                    RAX,
                    RCX,
                );
                self.doubt_if(pick(Code::Jo_rel32_64, Code::Jb_rel32_64));
            }
            BinaryOp::Multiply => {
                self.register(pick(Code::Imul_rm64, Code::Mul_rm64), RCX);
                self.doubt_if(Code::Jo_rel32_64);
            }
            BinaryOp::Divide | BinaryOp::Remainder => self.divide(int, op == BinaryOp::Remainder),
            BinaryOp::BitAnd => self.registers(Code::And_r64_rm64, RAX, RCX),
            BinaryOp::BitOr => self.registers(Code::Or_r64_rm64, RAX, RCX),
            BinaryOp::BitXor => self.registers(Code::Xor_r64_rm64, RAX, RCX),
            BinaryOp::ShiftLeft => return self.shift(Code::Shl_rm64_CL, int),
            BinaryOp::ShiftRight => {
                return self.shift(pick(Code::Sar_rm64_CL, Code::Shr_rm64_CL), int);
            }
            BinaryOp::Equal => return self.compare(Code::Sete_rm8),
            BinaryOp::NotEqual => return self.compare(Code::Setne_rm8),
            BinaryOp::Less => return self.compare(pick(Code::Setl_rm8, Code::Setb_rm8)),
            BinaryOp::LessOrEqual => return self.compare(pick(Code::Setle_rm8, Code::Setbe_rm8)),
            BinaryOp::Greater => return self.compare(pick(Code::Setg_rm8, Code::Seta_rm8)),
            BinaryOp::GreaterOrEqual => {
                return self.compare(pick(Code::Setge_rm8, Code::Setae_rm8));
            }
        }
        self.require_fit(int);
    }

    fn compare(&mut self, set: Code) {
        self.registers(Code::Cmp_r64_rm64, RAX, RCX);
        self.register(set, AL);
        self.registers(Code::Movzx_r32_rm8, EAX, AL);
    }

    fn divide(&mut self, int: IntType, for_remainder: bool) {
        // The processor faults on a divisor of 0, and may on one of -1.
        for divisor in [0, -1] {
            self.emit(Instruction::with2(Code::Cmp_rm64_imm8, RCX, divisor));
            self.doubt_if(Code::Je_rel32_64);
        }
        self.extend_into_rdx(int.signed);
        self.register(
            if int.signed {
                Code::Idiv_rm64
            } else {
                Code::Div_rm64
            },
            RCX,
        );
        if for_remainder {
            self.registers(Code::Mov_r64_rm64, RAX, RDX);
        }
    }

    /// Bits fall off the end, as they do in the language.
    fn shift(&mut self, code: Code, int: IntType) {
        self.emit(Instruction::with2(
            Code::Cmp_rm64_imm8,
            RCX,
            int.bits as i32,
        ));
        self.doubt_if(Code::Jae_rel32_64);
        self.registers(code, RAX, CL);
        self.wrap(int);
    }

    fn wrap(&mut self, int: IntType) {
        let (code, to, from) = extension(Scalar::Integer(int));
        self.registers(code, to, from);
    }

    fn require_fit(&mut self, int: IntType) {
        if int.bits < 64 {
            self.registers(Code::Mov_r64_rm64, RCX, RAX);
            self.wrap(int);
            self.registers(Code::Cmp_r64_rm64, RAX, RCX);
            self.doubt_if(Code::Jne_rel32_64);
        }
    }

    fn require_top_bit_clear(&mut self) {
        self.registers(Code::Test_rm64_r64, RAX, RAX);
        self.doubt_if(Code::Js_rel32_64);
    }

    fn float_operation(&mut self, op: BinaryOp) {
        let code = match op {
            BinaryOp::Add => Code::Addsd_xmm_xmmm64,
            BinaryOp::Subtract => Code::Subsd_xmm_xmmm64,
            BinaryOp::Multiply => Code::Mulsd_xmm_xmmm64,
            BinaryOp::Divide => Code::Divsd_xmm_xmmm64,
            BinaryOp::BitXor => return self.registers(Code::Xor_r64_rm64, RAX, RCX),
            _ => Code::Ucomisd_xmm_xmmm64,
        };
        self.registers(Code::Movq_xmm_rm64, XMM0, RAX);
        self.registers(Code::Movq_xmm_rm64, XMM1, RCX);
        self.registers(code, XMM0, XMM1);
        let set = match op {
            BinaryOp::Equal => Code::Sete_rm8,
            BinaryOp::NotEqual => Code::Setne_rm8,
            BinaryOp::Less => Code::Setb_rm8,
            BinaryOp::LessOrEqual => Code::Setbe_rm8,
            BinaryOp::Greater => Code::Seta_rm8,
            BinaryOp::GreaterOrEqual => Code::Setae_rm8,
            _ => return self.registers(Code::Movq_rm64_xmm, RAX, XMM0),
        };
        // The parity flag says that an operand is NaN.
        self.doubt_if(Code::Jp_rel32_64);
        self.register(set, AL);
        self.registers(Code::Movzx_r32_rm8, EAX, AL);
    }

    fn convert(&mut self, from: Scalar, to: Scalar) {
        let is_signed = |scalar| !matches!(scalar, Scalar::Integer(IntType { signed: false, .. }));
        if from.is_float() && !to.is_float() {
            self.registers(Code::Movq_xmm_rm64, XMM0, RAX);
            self.registers(Code::Cvttsd2si_r64_xmmm64, RAX, XMM0);
            // A failure gives the least integer, the only one from which 1 cannot be subtracted.
            self.emit(Instruction::with2(Code::Cmp_rm64_imm8, RAX, 1));
            self.doubt_if(Code::Jo_rel32_64);
        }
        if is_signed(from) != is_signed(to) {
            self.require_top_bit_clear();
        }
        match to {
            Scalar::Integer(int) => self.require_fit(int),
            Scalar::Float if from.is_float() => {}
            Scalar::Float => {
                self.registers(Code::Cvtsi2sd_xmm_rm64, XMM0, RAX);
                self.registers(Code::Movq_rm64_xmm, RAX, XMM0);
            }
            Scalar::Single => {
                if from.is_float() {
                    self.registers(Code::Movq_xmm_rm64, XMM0, RAX);
                    self.registers(Code::Cvtsd2ss_xmm_xmmm64, XMM0, XMM0);
                } else {
                    self.registers(Code::Cvtsi2ss_xmm_rm64, XMM0, RAX);
                }
                self.registers(Code::Cvtss2sd_xmm_xmmm32, XMM0, XMM0);
                self.registers(Code::Movq_rm64_xmm, RAX, XMM0);
            }
        }
    }
}

/// The instruction that extends a stored scalar into `rax`: its opcode, its destination, and the
/// part of `rax` that is as wide as the scalar.
fn extension(scalar: Scalar) -> (Code, Register, Register) {
    match scalar {
        Scalar::Integer(IntType {
            signed: true,
            bits: 8,
        }) => (Code::Movsx_r64_rm8, RAX, AL),
        Scalar::Integer(IntType {
            signed: true,
            bits: 16,
        }) => (Code::Movsx_r64_rm16, RAX, AX),
        Scalar::Integer(IntType {
            signed: true,
            bits: 32,
        }) => (Code::Movsxd_r64_rm32, RAX, EAX),
        Scalar::Integer(IntType {
            signed: false,
            bits: 8,
        }) => (Code::Movzx_r32_rm8, EAX, AL),
        Scalar::Integer(IntType {
            signed: false,
            bits: 16,
        }) => (Code::Movzx_r32_rm16, EAX, AX),
        Scalar::Integer(IntType {
            signed: false,
            bits: 32,
        }) => (Code::Mov_r32_rm32, EAX, EAX),
        _ => (Code::Mov_r64_rm64, RAX, RAX),
    }
}

/// A member of the object that `rax` points to.
fn member(offset: usize) -> MemoryOperand {
    MemoryOperand::with_base_displ(RAX, offset as i64)
}
