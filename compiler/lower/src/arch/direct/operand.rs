//! What the processor's instructions work on.

use cranelift_codegen::ir::{ExternalName, Type};

/// A general register by its number, or from 16 on one for floats.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Register(pub u8);

pub(super) const RAX: Register = Register(0);
pub(super) const RCX: Register = Register(1);
pub(super) const RDX: Register = Register(2);
pub(super) const RSP: Register = Register(4);
pub(super) const RBP: Register = Register(5);
pub(super) const RSI: Register = Register(6);
pub(super) const RDI: Register = Register(7);
pub(super) const R8: Register = Register(8);
pub(super) const R9: Register = Register(9);
pub(super) const R10: Register = Register(10);
pub(super) const R11: Register = Register(11);
pub(super) const XMM14: Register = Register::xmm(14);
pub(super) const XMM15: Register = Register::xmm(15);

impl Register {
    pub const COUNT: usize = 32;

    pub const fn xmm(number: u8) -> Self {
        Self(16 + number)
    }

    pub fn is_for_floats(self) -> bool {
        self.0 >= 16
    }

    /// Its number among those of its kind.
    pub fn number(self) -> u8 {
        self.0 % 16
    }
}

/// The width of an operation. Above its own width, a register holds anything.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Width {
    Bits8 = 8,
    Bits16 = 16,
    Bits32 = 32,
    Bits64 = 64,
}

impl Width {
    /// Only scalars of up to 64 bits have one.
    pub fn of(ty: Type) -> Option<Self> {
        use cranelift_codegen::ir::types::{F32, F64, I8, I16, I32, I64};
        match ty {
            I8 => Some(Self::Bits8),
            I16 => Some(Self::Bits16),
            I32 | F32 => Some(Self::Bits32),
            I64 | F64 => Some(Self::Bits64),
            _ => None,
        }
    }

    /// The number that has these low bits, read as signed.
    pub fn signed(self, bits: i64) -> i64 {
        let unused = 64 - self as u32;
        bits << unused >> unused
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Base {
    Register(Register),
    /// A position among the function's symbols.
    Symbol(u32),
}

/// The position among the function's symbols that a name stands for.
pub(super) fn symbol_named(name: &ExternalName) -> Option<u32> {
    match name {
        ExternalName::User(name) => Some(name.as_u32()),
        _ => None,
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Address {
    pub base: Base,
    pub offset: i32,
}

impl Address {
    pub fn new(base: Register, offset: i32) -> Self {
        let base = Base::Register(base);
        Self { base, offset }
    }
}

/// Somewhere that holds a value.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Place {
    Register(Register),
    Memory(Address),
}

impl From<Register> for Place {
    fn from(register: Register) -> Self {
        Self::Register(register)
    }
}

impl From<Address> for Place {
    fn from(address: Address) -> Self {
        Self::Memory(address)
    }
}

/// A state of the flags, as the low bits of the opcodes that test it.
#[derive(Clone, Copy)]
pub(super) struct Condition(pub u8);

impl Condition {
    pub const OVERFLOW: Self = Self(0x0);
    pub const BELOW: Self = Self(0x2);
    pub const EQUAL: Self = Self(0x4);
    pub const ABOVE: Self = Self(0x7);
    pub const LESS: Self = Self(0xc);
    pub const GREATER: Self = Self(0xf);

    pub fn negated(self) -> Self {
        Self(self.0 ^ 1)
    }
}
