//! Finds the type that the name of a record or a variant stands for in an expression.

use super::reader::Definitions;
use crate::draft::Draft;
use crate::names::lookup::Names;
use crate::names::modules::Space;
use crate::names::type_names;
use crate::types::shapes::predeclared_arity;
use crate::written;
use resid_graph::{NodeId, Shape, Type, TypeId};

/// The record type that `user` names, over its own parameters.
pub(crate) fn record_type(
    draft: &mut Draft,
    definitions: &Definitions,
    names: Names,
    user: NodeId,
) -> Option<TypeId> {
    let name = draft.name(user);
    let ty = if let Some(declaration) = names.lookup(draft, Space::Type, user).map(|item| item.node)
    {
        draft.graph.set_def(user, Some(declaration));
        let parameters = written::parameters_of(draft, declaration);
        definitions.declared_type(draft, declaration, &parameters)
    } else if predeclared_arity(&name) == Some(0) {
        draft.types.named(&name, None, &[])
    } else {
        let error = type_names::unknown_type(draft, names, user, &name);
        draft.report_on_header(user, error);
        return None;
    };
    let is_record = matches!(
        draft.shapes.of(&mut draft.types, ty).as_deref(),
        Some(Shape::Record(_))
    );
    if !is_record && ty != TypeId::NONE {
        draft.report_on_header(
            user,
            draft.error(user, format!("{} is not a record", draft.quoted_name(user))),
        );
    }
    is_record.then_some(ty)
}

/// The sum that has this variant, over its own parameters.
pub(crate) fn sum_with_variant(
    draft: &mut Draft,
    definitions: &Definitions,
    names: Names,
    user: NodeId,
    name: &str,
    expected: TypeId,
) -> Option<TypeId> {
    // Fields are in lower case, so only a variant can have this name.
    let is_expected = draft
        .shapes
        .position(&mut draft.types, expected, draft.graph.name_text(user))
        .is_some();
    let declaration = match draft.types[expected] {
        Type::Named { declaration, .. } if is_expected => declaration,
        _ => {
            // `Ok(x)` keeps its meaning beside a declared `Ok` that has no payload.
            let is_predeclared =
                matches!(name, "Some" | "Ok" | "Err") && draft.graph.operands(user).len() == 1;
            let declared = names.lookup(draft, Space::Variant, user);
            declared
                .filter(|item| !is_predeclared || draft.graph.operands(item.node).len() == 1)
                .map(|item| item.owner)
        }
    };
    if let Some(declaration) = declaration {
        let parameters = written::parameters_of(draft, declaration);
        return Some(definitions.declared_type(draft, declaration, &parameters));
    }
    let generic = match name {
        "Some" | "None" => {
            let payload = draft.types.parameter("T");
            draft.types.option(payload)
        }
        "Ok" | "Err" => {
            let (payload, error) = (draft.types.parameter("T"), draft.types.parameter("E"));
            draft.types.result(payload, error)
        }
        _ => return None,
    };
    Some(generic)
}
