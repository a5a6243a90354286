//! The passes that read ops once every body has them: effects, capabilities and tail calls.

mod authority;
mod calls;
mod grants;
mod tail;

use crate::copies::Copies;
use crate::draft::Draft;
use crate::flow::authority::Authority;
use crate::flow::calls::CallGraph;
use crate::instances::shows::Shows;
use crate::names::modules::Modules;
use resid_graph::NodeId;

/// Gives each node its effects and capabilities, checks them, and marks tail calls.
pub(crate) fn check(
    draft: &mut Draft,
    modules: &Modules,
    shows: &Shows,
    copies: &Copies,
    functions: &[NodeId],
) {
    let roots = [functions, &copies.templates].concat();
    let grants = grants::read(draft, modules);
    let calls = CallGraph::new(draft.graph, shows, &roots, &grants);
    calls.annotate(draft.graph, shows);
    Authority {
        calls: &calls,
        grants: &grants,
        shows,
    }
    .check(draft, &roots);
    check_purity(draft, &copies.defaults);
    if draft.errors.count == 0 {
        tail::mark_tail_calls(draft.graph, &calls, functions);
    }
}

fn check_purity(draft: &mut Draft, defaults: &[NodeId]) {
    for &default in defaults {
        if let Some(effect) = draft.graph.effects(default).builtins().next() {
            let error = draft
                .error(default, "a default must be pure")
                .label(format!("this calls `{}`", effect.name()))
                .hint("pass the value at each call instead");
            draft.report(default, error);
        }
    }
}
