//! Reads parsed nodes as they were written, before any has a meaning.

use crate::draft::Draft;
use crate::types::table::Bindings;
use resid_graph::{Kind, Literal, NodeId, TypeId};

/// The annotations of this name on a declaration, or on the one that it is a copy of.
pub(crate) fn annotations(draft: &Draft, declaration: NodeId, name: &str) -> Vec<NodeId> {
    let all = draft
        .graph
        .annotations(draft.graph.origin(declaration))
        .iter()
        .copied();
    all.filter(|&annotation| draft.graph.name_text(annotation) == name)
        .collect()
}

/// How many type parameters a declaration lists. They are its first operands.
pub(crate) fn arity(draft: &Draft, declaration: NodeId) -> usize {
    let operands = draft.graph.operands(declaration);
    operands.partition_point(|&operand| draft.graph.kind(operand) == Kind::Name)
}

/// The type parameters that a declaration lists.
pub(crate) fn parameters_of(draft: &mut Draft, declaration: NodeId) -> Vec<TypeId> {
    let names = draft.graph.operands(declaration)[..arity(draft, declaration)].to_vec();
    names
        .into_iter()
        .map(|name| draft.types.parameter(&draft.name(name)))
        .collect()
}

/// The type parameters that a declaration lists, each standing for itself.
pub(crate) fn opaque_parameters(draft: &mut Draft, declaration: NodeId) -> Bindings {
    let parameters = parameters_of(draft, declaration).into_iter();
    parameters.map(|parameter| (parameter, parameter)).collect()
}

/// The node that declares the field or variant at this position.
pub(crate) fn member_declaration(draft: &Draft, ty: TypeId, position: usize) -> Option<NodeId> {
    let declaration = draft.types.declaration_of(ty)?;
    let members = &draft.graph.operands(declaration)[arity(draft, declaration)..];
    members.get(position).copied()
}

/// A graph that was read from its file has no literals, but it has their text.
pub(crate) fn literal(draft: &Draft, node: NodeId) -> Option<Literal> {
    let kept = draft.graph.literal(draft.graph.origin(node)).cloned();
    kept.or_else(|| resid_syntax::read_literal(draft.graph.source_text(node)))
}

/// Whether the node is an integer literal as written, without sign or brackets.
pub(crate) fn is_bare_integer(draft: &Draft, node: NodeId) -> bool {
    draft.graph.kind(node) == Kind::Lit && matches!(literal(draft, node), Some(Literal::Int(_)))
}

/// The literal that a node is, or is the negation of.
pub(crate) fn signed_literal(draft: &Draft, node: NodeId) -> Option<Literal> {
    let is_negation = draft.graph.kind(node) == Kind::Un && draft.graph.name_text(node) == "-";
    let digits = if is_negation {
        draft.operand(node, 0)
    } else {
        node
    };
    (draft.graph.kind(digits) == Kind::Lit)
        .then(|| literal(draft, digits))
        .flatten()
}

pub(crate) fn is_integer_literal(draft: &Draft, node: NodeId) -> bool {
    matches!(signed_literal(draft, node), Some(Literal::Int(_)))
}
