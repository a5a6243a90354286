//! A node's form: all of its fields that are enums or sets of them.
//!
//! A program has a few hundred forms, so the file spells each out by name and a node holds only an
//! index. No position in a Rust enum or a bit set ever reaches the file.

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::{
    BinaryOp, BudgetKind, Builtin, Capabilities, Effects, Family, Flags, Kind, Op, Reason, Rule,
    State, UnaryOp,
};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub(super) struct Form {
    pub kind: Kind,
    pub op: Op,
    pub state: State,
    pub flags: Flags,
    pub rule: Option<Rule>,
    /// Without the node that an `Unknown` needs, which has a column.
    pub reason: Option<Reason>,
    pub effects: Effects,
    pub capabilities: Capabilities,
}

impl Form {
    /// Stands for an index that the file lacks.
    pub const INVALID: Self = Self {
        kind: Kind::Lit,
        op: Op::None,
        state: State::Invalid,
        flags: Flags(0),
        rule: None,
        reason: None,
        effects: Effects::NONE,
        capabilities: Capabilities::NONE,
    };
}

pub(super) fn builtin_named(name: &str) -> Option<Builtin> {
    let mut all = Builtin::ALL.iter().copied();
    all.find(|builtin| builtin.name() == name)
}

/// Stores a type as what the first function makes of it, and reads it back with the second.
macro_rules! stored_as {
    ($ty:ty, $stored:ty, $store:expr, $restore:expr) => {
        impl Serialize for $ty {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                $store(*self).serialize(serializer)
            }
        }

        impl<'de> Deserialize<'de> for $ty {
            fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
                let restored = $restore(&<$stored>::deserialize(deserializer)?);
                restored.ok_or_else(|| D::Error::custom("unknown name"))
            }
        }
    };
}

macro_rules! stored_by_name {
    ($($ty:ty),*) => {
        $(stored_as!($ty, String, <&str>::from, |name: &str| name.parse::<$ty>().ok());)*
    };
}

stored_by_name!(Kind, State, Rule, BudgetKind, Family, UnaryOp, BinaryOp);
stored_as!(Builtin, String, Builtin::name, builtin_named);
stored_as!(Flags, Vec<String>, flag_names, flags_named);
stored_as!(Effects, Vec<Builtin>, effect_builtins, effects_of);
stored_as!(Capabilities, Vec<Grant>, grants, capabilities_of);

fn flag_names(flags: Flags) -> Vec<&'static str> {
    let set = Flags::NAMED
        .iter()
        .filter(|(flag, _)| flags.contains(*flag));
    set.map(|&(_, name)| name).collect()
}

fn flags_named(names: &[String]) -> Option<Flags> {
    names.iter().try_fold(Flags::default(), |flags, name| {
        let (flag, _) = Flags::NAMED.iter().find(|(_, known)| known == name)?;
        Some(Flags(flags.0 | flag.0))
    })
}

fn effect_builtins(effects: Effects) -> Vec<Builtin> {
    effects.builtins().collect()
}

fn effects_of(builtins: &[Builtin]) -> Option<Effects> {
    let each = builtins.iter().map(|builtin| builtin.effects());
    Some(each.fold(Effects::NONE, |all, one| all | one))
}

#[derive(Serialize, Deserialize)]
struct Grant {
    family: Family,
    writes: bool,
}

fn grants(capabilities: Capabilities) -> Vec<Grant> {
    let grant = |family| Grant {
        family,
        writes: capabilities.covers(Capabilities::readwrite(family)),
    };
    capabilities.families().map(grant).collect()
}

fn capabilities_of(grants: &[Grant]) -> Option<Capabilities> {
    let each = grants.iter().map(|grant| match grant.writes {
        true => Capabilities::readwrite(grant.family),
        false => Capabilities::readonly(grant.family),
    });
    Some(each.fold(Capabilities::NONE, |all, one| all | one))
}
