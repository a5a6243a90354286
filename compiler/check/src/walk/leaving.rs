//! Whether every path through a checked body returns.

use crate::draft::Draft;
use resid_graph::{Builtin, Kind, NodeId, Op, Span, TypeId};

/// Reports a function or a region that must give a value, but can reach its closing brace.
pub(crate) fn require_return(draft: &mut Draft, owner: NodeId, body: NodeId, result: TypeId) {
    if matches!(result, TypeId::VOID | TypeId::NONE) || always_leaves(draft, body) {
        return;
    }
    let span = draft.graph.span(body);
    if draft.unread.lies_in(span) {
        return;
    }
    let what = match draft.graph.kind(owner) {
        Kind::Spawn => "the region".to_owned(),
        _ => draft.quoted_name(owner),
    };
    let error = draft
        .error(owner, format!("{what} can end without returning a value"))
        .label(format!("every path must return {}", draft.quoted(result)))
        .related(
            Span {
                start: span.end - 1,
                ..span
            },
            "this point can be reached",
        )
        .hint("add a `return`; an `if` counts only when it has an `else`, and a loop never does");
    draft.report_on_header(owner, error);
}

fn always_leaves(draft: &Draft, node: NodeId) -> bool {
    let mut inputs = draft.graph.inputs(node).iter();
    match draft.graph.op(node) {
        Op::Return | Op::Builtin(Builtin::Abort) => true,
        Op::Block | Op::With | Op::Discard => inputs.any(|&input| always_leaves(draft, input)),
        Op::If => inputs.len() == 3 && inputs.skip(1).all(|&branch| always_leaves(draft, branch)),
        _ => false,
    }
}
