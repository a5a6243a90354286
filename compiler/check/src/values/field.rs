//! Finds the field of a record that a node names.

use super::convert::TAKE_PAYLOAD;
use crate::draft::Draft;
use crate::errors::listed;
use crate::written;
use resid_graph::{Diagnostic, NodeId, Shape, TypeId};

/// Like `field_index`, and makes the field the def of `user`.
pub(crate) fn find(draft: &mut Draft, ty: TypeId, user: NodeId) -> Option<(u32, TypeId)> {
    let (index, field) = position(draft, ty, user)?;
    draft
        .graph
        .set_def(user, written::member_declaration(draft, ty, index as usize));
    Some((index, field))
}

/// The position and type of the field that `user` names.
pub(crate) fn position(draft: &mut Draft, ty: TypeId, user: NodeId) -> Option<(u32, TypeId)> {
    let Shape::Record(fields) = &*draft.shapes.of(&mut draft.types, ty)? else {
        return None;
    };
    let index = draft
        .shapes
        .position(&mut draft.types, ty, draft.graph.name_text(user))?;
    Some((index as u32, fields[index].ty))
}

pub(crate) fn unknown(draft: &mut Draft, ty: TypeId, user: NodeId) -> Diagnostic {
    let name = draft.name(user);
    let error = draft.error(
        user,
        format!(
            "{} has no field {}",
            draft.quoted(ty),
            draft.quoted_name(user)
        ),
    );
    match draft.shapes.fields(&mut draft.types, ty) {
        Some(fields) => {
            let names = || fields.iter().map(|field| &field.name);
            draft.errors.with_near_name(
                error.hint(format!("it has {}", listed(names()))),
                &name,
                names(),
            )
        }
        None if draft.types.outcome(ty).is_some() => error.hint(TAKE_PAYLOAD),
        None if matches!(name.as_str(), "len" | "length" | "size") => error.hint("call `.len()`"),
        None => error.hint("only a record has fields"),
    }
}
