//! A call as it was written, and the errors that any call can have.

use super::operands::Operands;
use crate::draft::Draft;
use crate::emit;
use crate::errors::counted;
use crate::types::former::Former;
use crate::values::convert;
use resid_graph::{Diagnostic, NodeId, TypeId};

/// A call as it was written.
pub(crate) struct Site {
    pub node: NodeId,
    /// The checked value before the dot, if it is the first argument.
    pub receiver: Option<NodeId>,
    /// Not checked yet.
    pub arguments: Vec<NodeId>,
    pub expected: TypeId,
    /// What its type is taken to be, if nothing else decides that.
    pub guess: Option<TypeId>,
}

#[derive(Clone, Copy)]
pub(crate) enum Argument {
    Written(NodeId),
    Checked(NodeId),
}

/// The arguments, not yet checked, if there are exactly so many.
pub(crate) fn written_arguments<const N: usize>(
    draft: &mut Draft,
    operands: &mut impl Operands,
    site: &Site,
) -> Option<[NodeId; N]> {
    require_count(draft, operands, site, N)
        .then(|| site.arguments[..].try_into().ok())
        .flatten()
}

pub(crate) fn require_count(
    draft: &mut Draft,
    operands: &mut impl Operands,
    site: &Site,
    wanted: usize,
) -> bool {
    if site.arguments.len() != wanted {
        fail_call(
            draft,
            operands,
            site,
            wrong_count(draft, site, wanted, site.arguments.len()),
        );
    }
    site.arguments.len() == wanted
}

/// Checks arguments against fixed types. Where a builtin takes a `Str`, a `Str(N)` will do.
pub(crate) fn builtin_arguments(
    draft: &mut Draft,
    operands: &mut impl Operands,
    site: &Site,
    params: &[TypeId],
) -> Option<Vec<NodeId>> {
    require_count(draft, operands, site, params.len()).then_some(())?;
    Some(
        site.arguments
            .iter()
            .zip(params)
            .map(|(&written, &ty)| builtin_argument(draft, operands, written, ty))
            .collect(),
    )
}

pub(crate) fn builtin_argument(
    draft: &mut Draft,
    operands: &mut impl Operands,
    written: NodeId,
    ty: TypeId,
) -> NodeId {
    let value = operands.expression(draft, written, ty);
    passed_to_builtin(draft, value, ty)
}

pub(crate) fn passed_to_builtin(draft: &mut Draft, value: NodeId, ty: TypeId) -> NodeId {
    match draft.types.former(draft.ty(value)) {
        Some(Former::Str) if ty == TypeId::STR => emit::viewed_as(draft, value, ty),
        _ => convert::implicitly(draft, value, ty),
    }
}

pub(crate) fn wrong_count(draft: &Draft, site: &Site, wanted: usize, given: usize) -> Diagnostic {
    let callee = match draft.graph.name(site.node) {
        Some(_) => draft.quoted_name(site.node),
        None => "this closure".to_owned(),
    };
    let error = draft.error(
        site.node,
        format!("{callee} takes {}", counted(wanted, "argument")),
    );
    let with_receiver = if site.receiver.is_some() {
        ", counting the receiver"
    } else {
        ""
    };
    error.label(format!("it has {given} here{with_receiver}"))
}

/// Reports a call that cannot be made, and the errors in its arguments.
pub(crate) fn fail_call(
    draft: &mut Draft,
    operands: &mut impl Operands,
    site: &Site,
    error: Diagnostic,
) -> NodeId {
    draft.report(site.node, error);
    faulty_call(draft, operands, site)
}

pub(crate) fn faulty_call(draft: &mut Draft, operands: &mut impl Operands, site: &Site) -> NodeId {
    operands.check_unused_arguments(draft, &site.arguments);
    draft.faulty(site.node)
}
