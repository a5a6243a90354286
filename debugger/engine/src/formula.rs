//! The small language in which the engine says what a stub is to do inside the program.
//!
//! Invariant: an operation whose result a word may not hold exactly is a *doubt*. That ends the stub
//! as [`Step::Trap`] does, so steps must make their lasting changes after all that can doubt.

use resid_graph::{BinaryOp, IntType};

/// No formula nests deeper. This bounds the scratch space of its code.
pub(crate) const MOST_NODES: usize = 200;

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

/// A computation of one word.
#[derive(Clone, Debug)]
pub(crate) enum Formula {
    Constant(u64),
    FramePointer,
    Cell(Cell),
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
    Set(Cell, Formula),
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
