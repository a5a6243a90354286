//! The small language in which the engine says what a stub is to do inside the program.
//!
//! Invariant: an operation whose result a word may not hold exactly is a *doubt*. That ends the stub
//! as [`Step::Trap`] does, so steps must make their lasting changes after all that can doubt.

use resid_graph::{BinaryOp, IntType};

/// The size of the buffer in which stubs leave records for the engine.
pub(crate) const BUFFER_SIZE: u64 = 1 << 18;

/// What a 64-bit word holds. Integers are extended from their width, and `Bool` is unsigned.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Scalar {
    /// One of 128 bits is a doubt wherever it does not fit the word.
    Integer(IntType),
    Float,
    /// A `Float(32)`, widened.
    Single,
}

impl Scalar {
    pub const BOOL: Self = Self::unsigned(8);
    pub const INT: Self = Self::Integer(IntType {
        signed: true,
        bits: 64,
    });
    /// A length or an address.
    pub const WORD: Self = Self::unsigned(64);

    pub const fn unsigned(bits: u32) -> Self {
        let signed = false;
        Self::Integer(IntType { signed, bits })
    }

    pub fn is_float(self) -> bool {
        !matches!(self, Self::Integer(_))
    }

    pub fn is_wide(self) -> bool {
        matches!(self, Self::Integer(IntType { bits: 128, .. }))
    }
}

/// One of the words that stubs share with the engine.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Cell(pub usize);

impl Cell {
    /// The bytes of the buffer that hold whole records; and with the one that is being written.
    pub const BUFFER_USED: Self = Self(0);
    pub const BUFFER_FILLED: Self = Self(1);
    /// How many cells a visitor may have.
    pub const FOR_VISITORS: usize = 1 << 10;

    pub const fn of_visitor(index: usize) -> Self {
        Self(Self::BUFFER_FILLED.0 + 1 + index)
    }
}

/// A computation of one word.
#[derive(Clone, Debug)]
pub(crate) enum Formula {
    Constant(u64),
    FramePointer,
    Cell(Cell),
    /// The address of the buffer.
    Buffer,
    /// At the first instruction of a C function, one of its arguments.
    Argument(usize),
    /// At an epilogue, an address that holds the register with the result.
    ResultRegister {
        is_float: bool,
    },
    /// The address of these bytes.
    Bytes(Vec<u8>),
    /// The address of a text object with these bytes.
    Text(Vec<u8>),
    /// The result of the runtime's function at this address, unless that is its `DOUBT`.
    Call(u64, Vec<Formula>),
    /// What is stored at this offset from an address.
    Load(Box<Formula>, i32, Scalar),
    /// The same pointer, unless it leads to the marker of a moved value.
    Intact(Box<Formula>),
    /// The address of an element of so many bytes, given the list and the index.
    Element(u32, Box<[Formula; 2]>),
    /// The scalar is that of the left operand.
    Binary(BinaryOp, Scalar, Box<[Formula; 2]>),
    /// The second if the first is true, else the third.
    Choice(Box<[Formula; 3]>),
    /// From the first scalar to the second.
    Convert(Scalar, Scalar, Box<Formula>),
}

impl Formula {
    /// An operation on two lengths or addresses.
    pub fn with(self, op: BinaryOp, right: impl Into<Self>) -> Self {
        Self::Binary(op, Scalar::WORD, Box::new([self, right.into()]))
    }
}

impl From<u64> for Formula {
    fn from(bits: u64) -> Self {
        Self::Constant(bits)
    }
}

impl From<Cell> for Formula {
    fn from(cell: Cell) -> Self {
        Self::Cell(cell)
    }
}

/// Something that a stub does. After its last step the program goes on.
#[derive(Clone, Debug)]
pub(crate) enum Step {
    /// Stops for the engine, which gets the event as if there were no stub.
    Trap,
    If(Formula, Vec<Step>),
    While(Formula, Vec<Step>),
    Set(Cell, Formula),
    /// At the address, the value.
    StoreByte(Formula, Formula),
    StoreWord(Formula, Formula),
    /// To the first address, from the second, so many bytes.
    Copy([Formula; 3]),
}

impl Step {
    /// Takes `amount` from a cell, or traps if the cell holds less.
    pub fn spend(cell: Cell, amount: u64) -> Self {
        Self::Set(cell, Formula::from(cell).with(BinaryOp::Subtract, amount))
    }
}

impl Step {
    /// One step for so many arrivals, each of which would take this one.
    pub fn repeated(&self, count: u64) -> Self {
        match *self {
            Self::Set(cell, _) => Self::spend(cell, count),
            _ => Self::Trap,
        }
    }
}
