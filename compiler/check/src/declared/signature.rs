//! What a function or a verb takes, gives and needs.

use super::need::Need;
use super::reader::TypeReader;
use crate::draft::Draft;
use crate::types::table::Bindings;
use resid_graph::{Kind, NodeId, TypeId};

#[derive(Debug)]
pub(crate) struct Signature {
    pub params: Vec<Param>,
    pub result: TypeId,
    /// Its type parameters; none unless it is generic.
    pub generics: Vec<TypeId>,
    pub needs: Vec<Need>,
}

impl Signature {
    /// A signature without names, defaults or type parameters.
    pub fn plain(params: impl IntoIterator<Item = TypeId>, result: TypeId) -> Self {
        let params = params
            .into_iter()
            .map(|ty| Param {
                ty,
                declaration: None,
            })
            .collect();
        Self {
            params,
            result,
            generics: Vec::new(),
            needs: Vec::new(),
        }
    }

    /// The parameters' types, and then the result's.
    pub fn types(&self) -> impl Iterator<Item = TypeId> {
        self.params
            .iter()
            .map(|param| param.ty)
            .chain([self.result])
    }

    /// Each type parameter standing for itself.
    pub fn opaque_bindings(&self) -> Bindings {
        self.generics
            .iter()
            .map(|&generic| (generic, generic))
            .collect()
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Param {
    pub ty: TypeId,
    /// Its `Param` node, which has its name and default. Builtins and closures have none.
    pub declaration: Option<NodeId>,
}

/// Gives a function or a verb, and its parameters, their types.
pub(crate) fn read(draft: &mut Draft, reader: TypeReader, function: NodeId) -> Signature {
    let result = reader.resolve_type(draft, draft.operand(function, 0));
    draft.graph.set_ty(function, result);
    let mut signature = Signature::plain([], result);
    for param in draft.operands_of_kind(function, Kind::Param) {
        let ty = reader.resolve_value_type(draft, draft.operand(param, 0));
        draft.graph.set_ty(param, ty);
        signature.params.push(Param {
            ty,
            declaration: Some(param),
        });
    }
    signature
}

pub(crate) fn default_of(draft: &Draft, param: &Param) -> Option<NodeId> {
    draft.graph.operands(param.declaration?).get(1).copied()
}
