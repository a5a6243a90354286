//! The methods that a verb or a user function of the same name hides: three of lists, and a closure in a field.

use crate::draft::Draft;
use crate::emit;
use crate::rules::call;
use crate::rules::operands::Operands;
use crate::rules::site::{self, Site};
use crate::types::former::Former;
use crate::types::table::Types;
use crate::values::field;
use resid_graph::{Builtin, Diagnostic, NodeId, Op, TypeId};

/// Whether the receiver has one of the methods that a user function of that name would hide.
pub(crate) fn exists(draft: &mut Draft, node: NodeId, receiver: NodeId) -> bool {
    let ty = draft.ty(receiver);
    let name = draft.name(node);
    match draft.types.former(ty) {
        Some(Former::List) => matches!(name.as_str(), "contains" | "reverse" | "sum"),
        _ => field::position(draft, ty, node)
            .is_some_and(|(_, field)| draft.types.is_callable(field)),
    }
}

pub(crate) fn call(
    draft: &mut Draft,
    operands: &mut impl Operands,
    site: &Site,
    receiver: NodeId,
) -> Option<NodeId> {
    let (node, ty) = (site.node, draft.ty(receiver));
    if let Some((index, field)) = field::position(draft, ty, node) {
        let closure = emit::helper(draft, node, Op::Field(index), field, &[receiver]);
        draft.graph.set_name(closure, draft.graph.name(node));
        call::end_at_callee(draft, closure, draft.graph.span(receiver).end);
        field::find(draft, ty, closure);
        if let Some(declaration) = draft.graph.def(closure) {
            draft.graph.set_meaning(node, declaration);
        }
        return Some(call::of_closure(draft, operands, site, closure));
    }
    let element = draft.types.arguments(ty)[0];
    let (builtin, params, result) = match draft.graph.name_text(node) {
        "contains" if is_searchable(&draft.types, element) => {
            (Builtin::ListContains, vec![element], TypeId::BOOL)
        }
        "sum" if matches!(element, TypeId::INT | TypeId::FLOAT) => {
            (Builtin::ListSum, vec![], element)
        }
        "reverse" => (Builtin::ListReverse, vec![], ty),
        _ => {
            return Some(site::fail_call(
                draft,
                operands,
                site,
                unsuitable_elements(draft, node, ty),
            ));
        }
    };
    let inputs = [
        vec![receiver],
        site::builtin_arguments(draft, operands, site, &params)?,
    ]
    .concat();
    Some(emit::define_builtin(draft, node, builtin, result, &inputs))
}

/// The error for `contains` or `sum` on a list whose elements do not allow it.
fn unsuitable_elements(draft: &Draft, node: NodeId, list: TypeId) -> Diagnostic {
    let takes = match draft.graph.name_text(node) {
        "sum" => "`Int` or `Float`",
        _ => "integers up to 64 bits, `Float` or `Str`",
    };
    let message = format!("{} has no {}", draft.quoted(list), draft.quoted_name(node));
    draft.error(node, message).hint(format!(
        "it is for lists of {takes}; write a function for others"
    ))
}

/// Whether a list of this type has `contains`. For a type parameter, each copy decides.
fn is_searchable(types: &Types, element: TypeId) -> bool {
    let is_narrow = types.is_integer(element)
        && types
            .number(element)
            .is_some_and(|number| number.width <= Some(64));
    is_narrow || types.is_parameter(element) || matches!(element, TypeId::FLOAT | TypeId::STR)
}
