//! A *need* is a behavior at some types, which an instance may meet.

use crate::types::table::{Bindings, Types};
use resid_graph::{NodeId, TypeId};

use strum::VariantArray;

/// The behaviors that need no declaration, which come first in `Behaviors::all`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr, strum::VariantArray)]
pub(crate) enum Predeclared {
    Eq,
    Ord,
    Show,
    Bounded,
    Hash,
    Serialize,
    Allocator,
}

impl Predeclared {
    /// The need for this behavior at a type.
    pub fn of(self, ty: TypeId) -> Need {
        Need {
            behavior: self as usize,
            args: vec![ty],
        }
    }

    /// Each verb's name, number of parameters, which are all `T`, and result.
    pub fn verbs(self, t: TypeId) -> Vec<(&'static str, usize, TypeId)> {
        match self {
            Self::Eq => vec![("eq", 2, TypeId::BOOL)],
            Self::Ord => vec![
                ("compare", 2, TypeId::INT),
                ("least", 2, t),
                ("greatest", 2, t),
            ],
            Self::Show => vec![("show", 1, TypeId::STR)],
            Self::Bounded => vec![("min", 0, t), ("max", 0, t)],
            Self::Hash => vec![("hash", 1, TypeId::INT)],
            Self::Serialize => vec![("serialize", 1, TypeId::STR)],
            Self::Allocator => vec![("allocate", 0, t)],
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Need {
    /// A position in `Behaviors::all`.
    pub behavior: usize,
    pub args: Vec<TypeId>,
}

impl Need {
    pub fn predeclared(&self) -> Option<Predeclared> {
        Predeclared::VARIANTS.get(self.behavior).copied()
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Override {
    pub need: Need,
    /// A verb, and the checked function that stands for it.
    pub function: Option<(usize, NodeId)>,
    /// Whether `compare` has its arguments swapped.
    pub reverse: bool,
}

impl Override {
    pub fn changes_anything(&self) -> bool {
        self.function.is_some() || self.reverse
    }
}

pub(crate) fn substitute(types: &mut Types, need: &Need, bindings: &Bindings) -> Need {
    Need {
        behavior: need.behavior,
        args: need
            .args
            .iter()
            .map(|&arg| types.substitute(arg, bindings))
            .collect(),
    }
}

pub(crate) fn has_built_in(types: &Types, need: &Need) -> bool {
    let Some((behavior, &ty)) = need.predeclared().zip(need.args.first()) else {
        return false;
    };
    match behavior {
        Predeclared::Eq => types.is_scalar(ty),
        Predeclared::Ord => types.is_scalar(ty) && ty != TypeId::BOOL,
        Predeclared::Show => !types.is_parameter(ty) && !types.is_builder(ty) && ty != TypeId::VOID,
        Predeclared::Serialize => !types.is_builder(ty) && ty != TypeId::VOID,
        Predeclared::Bounded => types.is_integer(ty) || ty == TypeId::BOOL,
        Predeclared::Hash => types.is_integer(ty) || ty == TypeId::BOOL || types.is_text(ty),
        Predeclared::Allocator => false,
    }
}
