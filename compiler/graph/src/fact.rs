//! What is certain about a run-time value, and what became of each run-time check.

use crate::NodeId;

/// A check that an operation makes at run time unless facts prove it needless.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
#[repr(u8)]
pub enum Check {
    /// Of integer `+`, `-` and `*`, and of a conversion between integers.
    Overflow,
    /// Of integer `/` and `%`: a zero divisor, and `MIN / -1`.
    Division,
    /// Of a list's index, and of its `with`.
    Bounds,
}

/// Something that holds for a node on every execution.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Fact {
    /// The integer lies between these, inclusive.
    Range {
        low: i128,
        high: i128,
    },
    Nonzero,
    /// The list's length lies between these, inclusive.
    Length {
        low: u64,
        high: u64,
    },
    /// The index of the variant.
    Tag(u32),
    /// The nodes that fill the record, in declaration order.
    Fields(Vec<NodeId>),
    /// The check was dropped, on the strength of these operands' facts.
    Discharged(Check, Vec<NodeId>),
    /// The check was kept; these operands lacked a range.
    Kept(Check, Vec<NodeId>),
}
