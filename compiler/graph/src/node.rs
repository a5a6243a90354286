//! The small parts of a node: its state, reason, derive edge and flags.

use crate::{Builtin, Family, NodeId, Value};
use num_bigint::BigUint;

/// How much the compiler knows of a node.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::IntoStaticStr, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
#[repr(u8)]
pub enum State {
    /// It has its value; or it never runs, like a type, and there is nothing to wait for.
    Known,
    Residual,
    Effect,
    Invalid,
}

/// The label of a derive edge.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Hash,
    strum::IntoStaticStr,
    strum::VariantArray,
    strum::EnumString,
)]
#[strum(serialize_all = "lowercase")]
#[repr(u8)]
pub enum Rule {
    Fold,
    Known,
    Beta,
    Eval,
    Select,
    Unwrap,
    Interpolate,
    Concat,
    Specialize,
    Comptime,
    Accumulate,
    Rebuild,
    /// A copy of a generic function at concrete types, made by `check`.
    Instantiate,
    /// An instance that overrides another.
    Replaces,
    /// Something implicit in the source that `check` spelled out.
    Elaborate,
}

impl Rule {
    /// The name that tools print.
    pub fn name(self) -> &'static str {
        self.into()
    }

    /// Whether reduction, rather than checking, makes such nodes.
    pub fn is_reduction(self) -> bool {
        self as u8 <= Rule::Rebuild as u8
    }
}

/// A derive edge: the earlier node that this one takes the place of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Derive {
    pub from: NodeId,
    pub rule: Rule,
}

/// A limit on compile-time work.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::IntoStaticStr, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
#[repr(u8)]
pub enum BudgetKind {
    Fuel,
    Steps,
    Memory,
    Depth,
    Specs,
}

/// Why a node must wait for run time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reason {
    /// It needs this node. A parameter needs none.
    Unknown(Option<NodeId>),
    /// It calls this effectful builtin, perhaps through other functions.
    Effect(Builtin),
    /// It is certain to abort, which reads `effect(abort)`.
    Abort,
    /// It runs a region of its own, which reads `effect(spawn)`.
    Spawn,
    /// A grant of this family would let the compiler answer it.
    Capability(Family),
    Annotated,
    Budget(BudgetKind),
    Loop,
    Whistle,
}

/// The provider's answer that a known value came from.
#[derive(Clone, Debug, PartialEq)]
pub struct Provenance {
    pub verb: Builtin,
    /// All `Str`.
    pub arguments: Vec<Value>,
}

/// A literal as parsed, before its type is known. It is not saved.
#[derive(Clone, Debug, PartialEq)]
pub enum Literal {
    Bool(bool),
    Int(BigUint),
    Char(char),
    /// The digits as written, so that each width can round them once.
    Float(String),
    /// The digits as written, without the `m`.
    Dec(String),
    /// Any kind of string, or a text part of an f-string, with its escapes resolved.
    Str(String),
    Bytes(Vec<u8>),
    /// `#location`.
    Location,
}

/// Yes-or-no properties of a node. A derived node inherits them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Flags(pub u8);

impl Flags {
    /// A debugger can stop before this node.
    pub const STOP: Self = Self(1);
    /// A call that reuses its caller's frame.
    pub const TAIL: Self = Self(1 << 1);
    /// A declaration marked `pub`.
    pub const PUBLIC: Self = Self(1 << 2);
    /// A binding marked `@residual`; `check` puts a `Runtime` around its value.
    pub const RESIDUAL: Self = Self(1 << 3);
    /// An import with a list of names.
    pub const SELECTIVE: Self = Self(1 << 4);
    /// A call on which the whistle blew, in a recursion that run-time data ends: an ordinary loop.
    pub const DATA_LOOP: Self = Self(1 << 5);

    /// Every flag, by its name in graph files.
    pub(crate) const NAMED: &[(Self, &str)] = &[
        (Self::STOP, "stop"),
        (Self::TAIL, "tail"),
        (Self::PUBLIC, "public"),
        (Self::RESIDUAL, "residual"),
        (Self::SELECTIVE, "selective"),
        (Self::DATA_LOOP, "data_loop"),
    ];

    /// Whether all of `other` is set.
    pub fn contains(self, other: Self) -> bool {
        self.0 & other.0 == other.0
    }
}
