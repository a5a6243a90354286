//! Sets of effects (what running a node may do) and of capabilities (what it must be granted).

use crate::Builtin;
use std::ops::{BitAnd, BitOr, BitOrAssign};

/// A family of providers.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Hash,
    strum::IntoStaticStr,
    strum::EnumString,
    strum::VariantArray,
)]
#[strum(serialize_all = "lowercase")]
#[repr(u8)]
pub enum Family {
    Filesystem,
    Environment,
    Args,
    Process,
    Clock,
    Network,
    Terminal,
}

impl Family {
    /// Every family.
    pub const ALL: &'static [Family] = <Family as strum::VariantArray>::VARIANTS;

    /// The name that programs write.
    pub fn name(self) -> &'static str {
        self.into()
    }
}

/// Families with their modes. Each has one bit for reading and one for writing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Capabilities(pub u16);

impl Capabilities {
    /// No family at all.
    pub const NONE: Self = Self(0);
    /// Every family in every mode.
    pub const ALL: Self = Self(u16::MAX);

    /// One family, for reading only.
    pub fn readonly(family: Family) -> Self {
        Self(0b01 << (2 * family as u16))
    }

    /// One family, for reading and writing.
    pub fn readwrite(family: Family) -> Self {
        Self(0b11 << (2 * family as u16))
    }

    /// Whether this grant is enough for the need.
    pub fn covers(self, need: Self) -> bool {
        self.0 & need.0 == need.0
    }

    /// The families present, in whatever mode.
    pub fn families(self) -> impl Iterator<Item = Family> {
        let all = Family::ALL.iter().copied();
        all.filter(move |&family| self.covers(Self::readonly(family)))
    }
}

impl BitOr for Capabilities {
    type Output = Self;
    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

impl BitOrAssign for Capabilities {
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}

impl BitAnd for Capabilities {
    type Output = Self;
    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

/// The effectful builtins that running a node may call: one bit for each row of their table.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Effects([u32; 3]);

impl Effects {
    /// The effects of a pure node.
    pub const NONE: Self = Self([0; _]);

    pub(crate) fn of(builtin: Builtin) -> Self {
        let mut effects = Self::NONE;
        if builtin.effect().is_some() {
            let row = builtin as u32;
            effects.0[(row / u32::BITS) as usize] = 1 << (row % u32::BITS);
        }
        effects
    }

    /// Whether there is no effect.
    pub fn is_empty(self) -> bool {
        self == Self::NONE
    }

    /// The builtins behind the effects.
    pub fn builtins(self) -> impl Iterator<Item = Builtin> {
        let all = Builtin::ALL.iter().copied();
        let effectful = all.take_while(|builtin| builtin.effect().is_some());
        effectful.filter(move |builtin| self | builtin.effects() == self)
    }

    /// Their names, such as `stdout` and `args.count`, each once.
    pub fn names(self) -> Vec<&'static str> {
        let mut names: Vec<_> = self.builtins().filter_map(Builtin::effect).collect();
        names.dedup();
        names
    }
}

impl BitOr for Effects {
    type Output = Self;
    fn bitor(self, other: Self) -> Self {
        Self(std::array::from_fn(|word| self.0[word] | other.0[word]))
    }
}

impl BitOrAssign for Effects {
    fn bitor_assign(&mut self, other: Self) {
        *self = *self | other;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_builtin_with_an_effect_has_a_bit_of_its_own() {
        for builtin in Builtin::callable().filter(|it| it.effect().is_some()) {
            assert_eq!(Vec::from_iter(builtin.effects().builtins()), [builtin]);
        }
    }
}
