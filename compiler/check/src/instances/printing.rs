//! Finds the `Show` instances that printing a type runs, at any depth, and lists them in the program.

use super::dispatch::Dispatch;
use crate::context::Mode;
use crate::declared::need::Predeclared;
use crate::draft::Draft;
use crate::types::former::Former;
use crate::{emit, validity};
use resid_graph::{NodeId, Op, TypeId};
use rustc_hash::FxHashSet;

/// The text of a checked value, as a hole without a spec gives it.
pub(crate) fn formatted(
    draft: &mut Draft,
    dispatch: &mut Dispatch,
    at: NodeId,
    value: NodeId,
) -> NodeId {
    register_shows(draft, dispatch, at, draft.ty(value));
    emit::helper(draft, at, Op::Format, TypeId::STR, &[value])
}

pub(crate) fn require_printable(draft: &mut Draft, dispatch: &mut Dispatch, value: NodeId) {
    let ty = draft.ty(value);
    let need = Predeclared::Show.of(ty);
    if ty == TypeId::VOID {
        draft.report(value, draft.error(value, "this gives no value to print"));
    } else if draft.types.is_builder(ty) && !dispatch.solver.context.is_debugging {
        draft.report(
            value,
            draft
                .error(value, "a builder cannot be printed")
                .hint("call `finish()` first"),
        );
    } else if draft.types.is_parameter(ty) && !dispatch.solver.meets(draft, &need) {
        let error = dispatch.solver.unmet_need(draft, value, &need);
        draft.report(value, error);
    } else {
        register_shows(draft, dispatch, value, ty);
    }
}

/// Notes that `user` prints a value of this type.
fn register_shows(draft: &mut Draft, dispatch: &mut Dispatch, user: NodeId, printed: TypeId) {
    let key = (printed, dispatch.solver.context.mode == Mode::Template);
    if !dispatch.solver.instances.has_any(Predeclared::Show)
        || dispatch.shows.functions.contains_key(&key)
    {
        return;
    }
    let (mut functions, mut seen, mut pending) = (Vec::new(), FxHashSet::default(), vec![printed]);
    while let Some(ty) = pending.pop() {
        if !seen.insert(ty) || draft.types.former(ty) == Some(Former::Closure) {
            continue;
        } else if validity::refuse_growing_type(draft, ty) {
            break;
        }
        match show_function(draft, dispatch, user, ty) {
            Some(function) => functions.push(function),
            None if draft.types.former(ty).is_some() => pending.extend(draft.types.arguments(ty)),
            None => pending.extend(draft.shapes.member_types(&mut draft.types, ty)),
        }
    }
    dispatch.shows.functions.insert(key, functions);
}

fn show_function(
    draft: &mut Draft,
    dispatch: &mut Dispatch,
    user: NodeId,
    ty: TypeId,
) -> Option<NodeId> {
    let need = Predeclared::Show.of(ty);
    if draft.types.count(ty).is_some() || dispatch.solver.instance_for(draft, &need).is_none() {
        return None;
    } else if dispatch.solver.context.mode == Mode::Template {
        return dispatch.function_for(draft, user, &need, 0, None);
    }
    draft.graph.program.show_instance(ty).or_else(|| {
        let function = dispatch.function_for(draft, user, &need, 0, None)?;
        draft.graph.program.shows.push((ty, function));
        Some(function)
    })
}
