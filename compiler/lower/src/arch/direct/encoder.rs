//! The bytes of x86-64 instructions.
//!
//! Invariant: copying, loading and storing leave the flags as they are.

use super::operand::{Address, Base, Condition, Place, RBP, RSP, Register, Width, XMM15};
use crate::arch::assembled::Assembled;
use crate::arch::patch::NOP;
use crate::symbol::Symbol;
use cranelift_codegen::ir::SourceLoc;
use cranelift_codegen::isa::unwind::UnwindInst;

/// The size of a field that holds a distance, which counts from the end of its instruction.
const DISTANCE_SIZE: usize = 4;

/// Operations on two integers, by the number that their opcodes hold.
#[derive(Clone, Copy)]
pub(super) enum Binary {
    Add = 0,
    Or = 1,
    And = 4,
    Subtract = 5,
    Xor = 6,
    Compare = 7,
}

/// Operations that name one operand. Multiplying and dividing also use `rax` and `rdx`.
#[derive(Clone, Copy)]
pub(super) enum Unary {
    Complement = 2,
    Negate = 3,
    MultiplyUnsigned = 4,
    MultiplySigned = 5,
    DivideUnsigned = 6,
    DivideSigned = 7,
}

#[derive(Clone, Copy)]
pub(super) enum Shift {
    Left = 4,
    RightUnsigned = 5,
    RightSigned = 7,
}

/// Operations on floats, by the last byte of their opcodes.
#[derive(Clone, Copy)]
pub(super) enum Scalar {
    SquareRoot = 0x51,
    Add = 0x58,
    Multiply = 0x59,
    ToOtherWidth = 0x5a,
    Subtract = 0x5c,
    Divide = 0x5e,
}

/// A point in the code, which may be jumped to before it is written.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Label(pub u32);

/// The code of one function so far.
pub(super) struct Encoder<'s, 'g> {
    code: Assembled<'g>,
    symbols: &'s [Symbol<'g>],
    /// The offset of each label that has been placed.
    labels: Vec<Option<usize>>,
    /// The fields that wait for the distance to a label.
    jumps: Vec<(usize, Label)>,
}

/// The whole.
impl<'s, 'g> Encoder<'s, 'g> {
    /// The labels below `label_count` exist from the start.
    pub fn new(symbols: &'s [Symbol<'g>], label_count: usize) -> Self {
        Self {
            code: Assembled::default(),
            symbols,
            labels: vec![None; label_count],
            jumps: Vec::new(),
        }
    }

    pub fn offset(&self) -> u32 {
        self.code.bytes.len() as u32
    }

    /// Gives the bytes from `start` on to a location.
    pub fn locate(&mut self, start: u32, location: SourceLoc) {
        let end = self.offset();
        match self.code.ranges.last_mut() {
            _ if start == end || location.is_default() => {}
            Some((bytes, last)) if *last == location && bytes.end == start => bytes.end = end,
            _ => self.code.ranges.push((start..end, location)),
        }
    }

    pub fn new_label(&mut self) -> Label {
        self.labels.push(None);
        Label(self.labels.len() as u32 - 1)
    }

    pub fn place(&mut self, label: Label) {
        self.labels[label.0 as usize] = Some(self.code.bytes.len());
    }

    pub fn finish(mut self) -> Assembled<'g> {
        for (field, label) in self.jumps {
            let target = self.labels[label.0 as usize].expect("every label is placed");
            let distance = target as i32 - (field + DISTANCE_SIZE) as i32;
            self.code.bytes[field..][..DISTANCE_SIZE].copy_from_slice(&distance.to_le_bytes());
        }
        self.code
    }
}

/// The parts of an instruction.
impl Encoder<'_, '_> {
    fn byte(&mut self, byte: u8) {
        self.code.bytes.push(byte);
    }

    fn bytes(&mut self, bytes: &[u8]) {
        self.code.bytes.extend_from_slice(bytes);
    }

    /// `field` is the number of a register, or a further part of the opcode.
    fn encode(&mut self, width: Width, opcode: &[u8], field: u8, operand: impl Into<Place>) {
        self.encode_with(width, opcode, field, operand.into(), &[]);
    }

    fn encode_with(&mut self, width: Width, opcode: &[u8], field: u8, operand: Place, last: &[u8]) {
        let other = match operand {
            Place::Register(register) => register.number(),
            Place::Memory(address) => match address.base {
                Base::Register(register) => register.number(),
                Base::Symbol(_) => 0,
            },
        };
        if width == Width::Bits16 {
            self.byte(0x66);
        }
        let rex = (u8::from(width == Width::Bits64) << 3) | ((field >> 3) << 2) | (other >> 3);
        // Without the prefix, the bytes from 4 to 7 are `ah` to `bh`.
        if rex != 0 || (width == Width::Bits8 && field.max(other) >= 4) {
            self.byte(0x40 | rex);
        }
        self.bytes(opcode);
        let field = (field & 7) << 3;
        match operand {
            Place::Register(_) => self.byte(0xc0 | field | (other & 7)),
            Place::Memory(address) => self.address(field, address, last.len()),
        }
        self.bytes(last);
    }

    fn address(&mut self, field: u8, Address { base, offset }: Address, bytes_after: usize) {
        let base = match base {
            Base::Register(register) => register.number() & 7,
            Base::Symbol(symbol) => {
                self.byte(field | 0b101);
                return self.reference(symbol, i64::from(offset) - bytes_after as i64);
            }
        };
        let (mode, size) = match offset {
            0 if base != RBP.number() => (0x00, 0),
            -128..128 => (0x40, 1),
            _ => (0x80, 4),
        };
        self.byte(mode | field | base);
        if base == RSP.number() {
            self.byte(0x24);
        }
        self.bytes(&offset.to_le_bytes()[..size]);
    }

    fn reference(&mut self, symbol: u32, addend: i64) {
        let (field, symbol) = (self.offset(), self.symbols[symbol as usize]);
        let addend = addend - DISTANCE_SIZE as i64;
        self.code.references.push((field, symbol, addend));
        self.bytes(&[0; DISTANCE_SIZE]);
    }

    fn with_constant(&mut self, width: Width, opcode: u8, field: u8, to: Place, constant: i32) {
        let size = width.min(Width::Bits32) as usize / 8;
        let constant = &constant.to_le_bytes()[..size];
        self.encode_with(width, &[sized(opcode, width)], field, to, constant);
    }

    /// An instruction on floats, whose prefix comes before all others.
    fn prefixed(&mut self, prefix: u8, width: Width, opcode: u8, field: Register, operand: Place) {
        self.byte(prefix);
        self.encode(width, &[0x0f, opcode], field.number(), operand);
    }
}

/// The form of an opcode for this width, given the one for bytes.
fn sized(opcode: u8, width: Width) -> u8 {
    opcode | u8::from(width != Width::Bits8)
}

fn float_prefix(width: Width) -> u8 {
    if width == Width::Bits64 { 0xf2 } else { 0xf3 }
}

/// Moving values.
impl Encoder<'_, '_> {
    /// Copies 64 bits. From memory to memory, they pass through `xmm15`.
    pub fn copy(&mut self, to: impl Into<Place>, from: impl Into<Place>) {
        match (to.into(), from.into()) {
            (to, from) if to == from => {}
            (Place::Register(to), Place::Register(from)) => self.copy_register(to, from),
            (Place::Register(to), Place::Memory(from)) => self.load(Width::Bits64, to, from),
            (Place::Memory(to), Place::Register(from)) => self.store(Width::Bits64, to, from),
            (to, from) => {
                self.copy(XMM15, from);
                self.copy(to, XMM15);
            }
        }
    }

    fn copy_register(&mut self, to: Register, from: Register) {
        match (to.is_for_floats(), from.is_for_floats()) {
            (false, false) => self.encode(Width::Bits64, &[0x89], from.number(), to),
            (true, true) => self.encode(Width::Bits32, &[0x0f, 0x28], to.number(), from),
            (true, false) => self.prefixed(0x66, Width::Bits64, 0x6e, to, from.into()),
            (false, true) => self.prefixed(0x66, Width::Bits64, 0x7e, from, to.into()),
        }
    }

    pub fn load(&mut self, width: Width, to: Register, from: Address) {
        match to.is_for_floats() {
            true => self.prefixed(float_prefix(width), Width::Bits32, 0x10, to, from.into()),
            false => self.extend(width, false, to, from.into()),
        }
    }

    /// Fills a general register with an integer of this width.
    pub fn extend(&mut self, width: Width, is_signed: bool, to: Register, from: Place) {
        let (width, opcode): (_, &[u8]) = match (width, is_signed) {
            (Width::Bits8, false) => (Width::Bits8, &[0x0f, 0xb6]),
            (Width::Bits16, false) => (Width::Bits32, &[0x0f, 0xb7]),
            (Width::Bits8, true) => (Width::Bits64, &[0x0f, 0xbe]),
            (Width::Bits16, true) => (Width::Bits64, &[0x0f, 0xbf]),
            (Width::Bits32, true) => (Width::Bits64, &[0x63]),
            _ => (width, &[0x8b]),
        };
        self.encode(width, opcode, to.number(), from);
    }

    pub fn store(&mut self, width: Width, to: Address, from: Register) {
        match from.is_for_floats() {
            true => self.prefixed(float_prefix(width), Width::Bits32, 0x11, from, to.into()),
            false => self.encode(width, &[sized(0x88, width)], from.number(), to),
        }
    }

    pub fn store_constant(&mut self, width: Width, to: Place, constant: i32) {
        self.with_constant(width, 0xc6, 0, to, constant);
    }

    pub fn load_constant(&mut self, to: Register, constant: i64) {
        let (high, opcode) = (to.number() >> 3, 0xb8 | (to.number() & 7));
        if let Ok(constant) = u32::try_from(constant) {
            self.code.bytes.extend((high > 0).then_some(0x41));
            self.byte(opcode);
            self.bytes(&constant.to_le_bytes());
        } else if let Ok(constant) = i32::try_from(constant) {
            self.store_constant(Width::Bits64, to.into(), constant);
        } else {
            self.bytes(&[0x48 | high, opcode]);
            self.bytes(&constant.to_le_bytes());
        }
    }

    pub fn load_address(&mut self, to: Register, address: Address) {
        self.encode(Width::Bits64, &[0x8d], to.number(), address);
    }

    pub fn copy_if(&mut self, condition: Condition, to: Register, from: Place) {
        let opcode = [0x0f, 0x40 | condition.0];
        self.encode(Width::Bits64, &opcode, to.number(), from);
    }

    /// Sets the low byte to one if the condition holds, and else to zero.
    pub fn set_if(&mut self, condition: Condition, to: Register) {
        self.encode(Width::Bits8, &[0x0f, 0x90 | condition.0], 0, to);
    }
}

/// Arithmetic.
impl Encoder<'_, '_> {
    pub fn binary(&mut self, operation: Binary, width: Width, to: Register, with: Place) {
        let opcode = sized(((operation as u8) << 3) | 2, width);
        self.encode(width, &[opcode], to.number(), with);
    }

    pub fn binary_constant(&mut self, operation: Binary, width: Width, to: Place, with: i32) {
        match i8::try_from(with) {
            Ok(with) if width != Width::Bits8 => {
                self.encode_with(width, &[0x83], operation as u8, to, &with.to_le_bytes());
            }
            _ => self.with_constant(width, 0x80, operation as u8, to, with),
        }
    }

    /// The processor has this for 16 bits and more.
    pub fn multiply(&mut self, width: Width, to: Register, with: Place) {
        self.encode(width, &[0x0f, 0xaf], to.number(), with);
    }

    pub fn unary(&mut self, operation: Unary, width: Width, operand: Place) {
        self.encode(width, &[sized(0xf6, width)], operation as u8, operand);
    }

    /// Without a count, by that in `rcx`.
    pub fn shift(&mut self, shift: Shift, width: Width, to: Register, count: Option<u8>) {
        let opcode = sized(if count.is_some() { 0xc0 } else { 0xd2 }, width);
        self.encode_with(width, &[opcode], shift as u8, to.into(), count.as_slice());
    }

    /// Fills `rdx` with the sign of `rax`.
    pub fn spread_sign(&mut self) {
        self.bytes(&[0x48, 0x99]);
    }

    pub fn scalar(&mut self, operation: Scalar, width: Width, to: Register, with: Place) {
        let prefix = float_prefix(width);
        self.prefixed(prefix, Width::Bits32, operation as u8, to, with);
    }

    /// Rounds a signed integer of 64 bits to a float of this width.
    pub fn round_to_float(&mut self, width: Width, to: Register, from: Place) {
        // The conversion keeps the register's upper half, and so would wait for whatever set that.
        self.encode(Width::Bits32, &[0x0f, 0x57], to.number(), to);
        self.prefixed(float_prefix(width), Width::Bits64, 0x2a, to, from);
    }

    /// Sets the flags as for unsigned integers. A NaN counts as both below and equal.
    pub fn compare_floats(&mut self, width: Width, left: Register, right: Place) {
        let prefix = (width == Width::Bits64).then_some(0x66);
        self.code.bytes.extend(prefix);
        self.encode(Width::Bits32, &[0x0f, 0x2e], left.number(), right);
    }

    /// Fills a float with ones if it equals the other, and else with zeros.
    pub fn mask_if_equal(&mut self, width: Width, to: Register, other: Place) {
        self.byte(float_prefix(width));
        self.encode_with(Width::Bits32, &[0x0f, 0xc2], to.number(), other, &[0]);
    }
}

/// Control.
impl Encoder<'_, '_> {
    pub fn jump(&mut self, label: Label) {
        self.byte(0xe9);
        self.distance_to(label);
    }

    pub fn jump_if(&mut self, condition: Condition, label: Label) {
        self.bytes(&[0x0f, 0x80 | condition.0]);
        self.distance_to(label);
    }

    fn distance_to(&mut self, label: Label) {
        self.jumps.push((self.code.bytes.len(), label));
        self.bytes(&[0; DISTANCE_SIZE]);
    }

    /// A call of an anchor is its nop.
    pub fn call(&mut self, callee: Base) {
        match callee {
            Base::Register(register) => self.encode(Width::Bits32, &[0xff], 2, register),
            Base::Symbol(symbol) => match self.symbols[symbol as usize] {
                Symbol::Anchor(kind) => {
                    self.code.anchors.push((self.offset(), kind));
                    self.bytes(&NOP);
                }
                _ => {
                    self.byte(0xe8);
                    self.reference(symbol, 0);
                }
            },
        }
    }

    pub fn jump_out(&mut self, callee: Base) {
        match callee {
            Base::Register(register) => self.encode(Width::Bits32, &[0xff], 4, register),
            Base::Symbol(symbol) => {
                self.byte(0xe9);
                self.reference(symbol, 0);
            }
        }
    }

    pub fn enter_frame(&mut self) {
        self.byte(0x55);
        let pushed = UnwindInst::PushFrameRegs {
            offset_upward_to_caller_sp: 16,
        };
        self.code.unwind.push((self.offset(), pushed));
        self.copy(RBP, RSP);
    }

    pub fn leave_frame(&mut self) {
        self.copy(RSP, RBP);
        self.byte(0x5d);
    }

    /// Returns, and takes so many bytes of arguments off the stack.
    pub fn return_popping(&mut self, size: u16) {
        let [low, high] = size.to_le_bytes();
        match size {
            0 => self.byte(0xc3),
            _ => self.bytes(&[0xc2, low, high]),
        }
    }

    pub fn trap(&mut self) {
        self.bytes(&[0x0f, 0x0b]);
    }
}
