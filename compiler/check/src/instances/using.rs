//! `using = ..`, which replaces an instance for one call and for the copies that the call makes.

use super::dispatch::Dispatch;
use super::solver::Solver;
use crate::declared::need::{Need, Override, Predeclared};
use crate::declared::reader::TypeReader;
use crate::draft::Draft;
use resid_graph::{Diagnostic, Kind, NodeId};

/// What replaces the instance at one use, if anything; `None` after an error, as when neither exists.
pub(crate) fn chosen_for(
    draft: &mut Draft,
    dispatch: &mut Dispatch,
    user: NodeId,
    need: &Need,
    verb: usize,
    using: Option<NodeId>,
) -> Option<Option<Override>> {
    let replaced = match using {
        Some(using) => Some(read_override(
            draft,
            dispatch,
            using,
            std::slice::from_ref(need),
            verb,
        )?),
        None => dispatch.solver.context.override_for(draft, user, need),
    };
    let replaced = replaced.filter(Override::changes_anything);
    let given = replaced
        .as_ref()
        .and_then(|replaced| replaced.function)
        .map(|(given, _)| given);
    let is_given =
        given == Some(verb) || (given == Some(0) && need.predeclared() == Some(Predeclared::Ord));
    if !is_given && !dispatch.solver.meets(draft, need) {
        let error = dispatch.solver.unmet_need(draft, user, need);
        draft.report(user, error);
        return None;
    }
    Some(replaced)
}

/// Reads a `using` argument for one of these needs. A function stands for the first verb that it
/// fits, beginning with `verb`.
pub(crate) fn read_override(
    draft: &mut Draft,
    dispatch: &mut Dispatch,
    node: NodeId,
    needs: &[Need],
    verb: usize,
) -> Option<Override> {
    match draft.graph.kind(node) {
        Kind::Using => read_override(draft, dispatch, draft.operand(node, 0), needs, verb),
        Kind::Ref => function_override(draft, dispatch, node, needs, verb),
        Kind::Call => {
            let mut orders = needs.to_vec();
            orders.retain(|need| need.predeclared() == Some(Predeclared::Ord));
            if orders.is_empty() {
                draft.report(
                    node,
                    draft.error(node, "`Reverse` applies only where `Ord` is needed"),
                );
                return None;
            }
            let inner = read_override(draft, dispatch, draft.operand(node, 0), &orders, 0)?;
            Some(Override {
                reverse: !inner.reverse,
                ..inner
            })
        }
        _ => instance_override(draft, dispatch.solver, dispatch.reader, node, needs),
    }
}

fn instance_override(
    draft: &mut Draft,
    solver: Solver,
    reader: TypeReader,
    node: NodeId,
    needs: &[Need],
) -> Option<Override> {
    let need = solver
        .signatures
        .behaviors
        .resolve_need(draft, reader, node)?;
    let error = if !needs.contains(&need) {
        draft.error(
            node,
            format!(
                "this call needs `{}`, not `{}`",
                solver
                    .signatures
                    .behaviors
                    .need_text(&draft.types, &needs[0]),
                solver.signatures.behaviors.need_text(&draft.types, &need)
            ),
        )
    } else if let Some(given) = solver.context.override_for(draft, node, &need) {
        return Some(given);
    } else if solver.meets(draft, &need) {
        return Some(Override {
            need,
            function: None,
            reverse: false,
        });
    } else {
        solver.unmet_need(draft, node, &need)
    };
    draft.report(node, error);
    None
}

fn function_override(
    draft: &mut Draft,
    dispatch: &mut Dispatch,
    node: NodeId,
    needs: &[Need],
    first: usize,
) -> Option<Override> {
    let function = dispatch.reader.names.function_named(draft, node)?;
    for need in needs {
        for verb in std::iter::once(first).chain(
            0..dispatch.solver.signatures.behaviors.all[need.behavior]
                .verbs
                .len(),
        ) {
            let has_verb = verb
                < dispatch.solver.signatures.behaviors.all[need.behavior]
                    .verbs
                    .len();
            let Some(bindings) = has_verb
                .then(|| dispatch.solver.fit(draft, function, need, verb))
                .flatten()
            else {
                continue;
            };
            if let Some(unmet) = dispatch.solver.first_unmet(draft, function, &bindings) {
                let error = dispatch.solver.unmet_need(draft, node, &unmet);
                draft.report(node, error);
                return None;
            }
            let checked = dispatch.instantiate(draft, node, function, &bindings, Vec::new());
            return Some(Override {
                need: need.clone(),
                function: Some((verb, checked)),
                reverse: false,
            });
        }
    }
    let error = match dispatch.solver.signatures.behaviors.all[needs[0].behavior]
        .verbs
        .is_empty()
    {
        true => misplaced(draft, node),
        false => dispatch
            .solver
            .unfit(draft, node, function, &needs[0], first),
    };
    draft.report(node, error);
    None
}

pub(crate) fn misplaced(draft: &Draft, node: NodeId) -> Diagnostic {
    draft
        .error(node, "`using` does not apply here")
        .hint("it is the last argument of `sort`, of a verb, or of a function with `@needs`")
}
