//! What is certain about a run-time value, and what became of each run-time check.

use crate::{NodeId, Trace};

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
    /// The node, an update or a call that leads to one, is given a value that is still needed.
    Shared(Sharing),
    /// The compiler ran the node, or what it needs, and got no value.
    Failed(Box<Trace>),
}

/// Why an update cannot simply be done in place. Lowering finds these.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Sharing {
    /// The builtin that updates: the node that has the fact, or one in a function that this calls.
    pub update: NodeId,
    /// The use that keeps the old value alive, in the function of the node that has the fact.
    pub later_use: NodeId,
    pub keeper: Keeper,
}

/// How a use keeps an old value alive.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum Keeper {
    /// It runs after the update, or its value waits for the update to end.
    LaterUse,
    /// It is in a loop, and reads a variable from outside, which the next round needs again.
    NextRound,
    /// It reads a capture, which the closure keeps for its next call.
    Closure,
    /// It reads the value out of a list, a map or a record that lives on.
    Container,
}
