//! Puts into words why something did not reduce.

use resid_graph::{BudgetKind, Graph, NodeId, Op, Reason};

/// More notes than this are only counted.
const NOTES_SHOWN: usize = 20;

/// A line for each place in the residual program where evaluation gave up.
pub fn notes(graph: &Graph, functions: &[NodeId]) -> Vec<String> {
    let gave_up = |&node: &NodeId| match graph.reason(node) {
        Some(Reason::Budget(kind)) => kind != BudgetKind::Specs,
        reason => reason == Some(Reason::Loop),
    };
    let nodes = functions
        .iter()
        .flat_map(|&function| graph.descendants(function));
    let mut places: Vec<_> = nodes.filter(gave_up).collect();
    places.sort_by_key(|&node| graph.span(node));
    places.dedup_by_key(|node| graph.span(*node));
    let mut lines: Vec<_> = places
        .iter()
        .take(NOTES_SHOWN)
        .map(|&node| note(graph, node))
        .collect();
    if places.len() > NOTES_SHOWN {
        let more = places.len() - NOTES_SHOWN;
        lines.push(format!(
            "note: reduce: and {more} more; `resid-why` lists them all"
        ));
    }
    lines
}

fn note(graph: &Graph, node: NodeId) -> String {
    let path = &graph.source(graph.span(node).file).path;
    let position = graph.position(node);
    let (_, why) = explanation(graph, node);
    let text = graph.quote(node);
    let shares = graph.trace(node).and_then(|trace| trace.shares(graph));
    let costs = shares.map(|shares| format!("\n  its steps went {shares}"));
    let costs = costs.unwrap_or_default();
    format!(
        "note: reduce: {path}:{}:{}: {text} is left for run time: {why}{costs}",
        position.line, position.column
    )
}

/// The node at the end of a chain of `unknown` reasons, and why that one waits.
pub fn explanation(graph: &Graph, node: NodeId) -> (NodeId, String) {
    let next = |&node: &NodeId| match graph.reason(node) {
        Some(Reason::Unknown(dep)) => dep,
        _ => None,
    };
    let cause = std::iter::successors(Some(node), next)
        .take(graph.len())
        .last()
        .unwrap_or(node);
    let why = match graph.reason(cause) {
        Some(Reason::Effect(verb)) => format!("it calls `{}`", verb.name()),
        Some(Reason::Abort) => "it aborts".to_owned(),
        Some(Reason::Spawn) => "it runs a `spawn`".to_owned(),
        Some(Reason::Capability(family)) => format!("it needs `--grant {}`", family.name()),
        Some(Reason::Annotated) => "it is marked as a run-time value".to_owned(),
        Some(Reason::Budget(kind)) => out_of(kind).to_owned(),
        Some(Reason::Loop) => "it calls itself with the same arguments (loop)".to_owned(),
        _ if graph.op(cause) == Op::Param => {
            "a parameter is unknown in the general body".to_owned()
        }
        _ => "it is known only at run time".to_owned(),
    };
    (cause, why)
}

pub fn out_of(kind: BudgetKind) -> &'static str {
    match kind {
        BudgetKind::Fuel => "the program's fuel budget is spent; raise it with `--reduce-budget`",
        BudgetKind::Steps => {
            "it is over its budget of steps; raise it with `@reduce(steps = N)` or `--reduce-budget`"
        }
        BudgetKind::Memory => "it is over the memory budget for known values",
        BudgetKind::Depth => "it is over the depth budget for nested calls",
        BudgetKind::Specs => "the budget for specialised copies is spent",
    }
}
