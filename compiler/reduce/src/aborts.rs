//! Finds what is certain to abort in the residual program, and warns of it if `main` can get there.
//!
//! A `todo` or an `assert(false)` that only some paths reach says that they must not happen. Such a
//! *guard* is no fault, and neither is a call of a function that does nothing but come to one.

use crate::failure::{Failures, with_trace};
use crate::options::Aids;
use crate::routes::{self, Route};
use resid_graph::{Builtin, Diagnostic, Ending, Fact, Graph, Kind, NodeId, Op, Reason, Trace};
use rustc_hash::FxHashSet;

/// More conditions or callers than this are only counted.
const MOST_LISTED: usize = 6;

/// Gives each certain abort its trace, and gives the warnings in order of place.
pub fn warnings(
    graph: &mut Graph,
    failures: &mut Failures,
    functions: &[NodeId],
    aids: Aids,
) -> Vec<Diagnostic> {
    let candidates = candidates(graph, failures, functions);
    if candidates.is_empty() {
        return Vec::new();
    }
    let wanted = FxHashSet::from_iter(candidates.iter().map(|&(_, node)| node));
    let routes = match graph.program.entries[..] {
        [main] if graph.name_text(main) == "main" => {
            routes::from_entry(graph, main, |node| wanted.contains(&node))
        }
        _ => Default::default(),
    };
    let mut warnings = Vec::new();
    for (host, node) in candidates {
        let route = routes.get(&node);
        let is_certain = route.is_some_and(|route| route.condition_count == 0);
        if !is_certain && is_deliberate(graph, node) {
            continue;
        }
        let trace = failures.trace(graph, host, node);
        let trace = trace.filter(|trace| matches!(trace.ending, Ending::Abort(_)));
        let trace = trace.unwrap_or_else(|| without_message(host, node));
        if is_certain || !only_comes_to_guard(graph, &trace) {
            let count = route.map(|route| route.condition_count);
            warnings.extend(route.map(|route| (count, warning(graph, &trace, route, aids))));
            graph.add_fact(node, Fact::Failed(Box::new(trace)));
        }
    }
    warnings.sort_by_key(|(count, warning)| (warning.span, *count));
    warnings.dedup_by_key(|(_, warning)| warning.span);
    warnings.into_iter().map(|(_, warning)| warning).collect()
}

/// The nodes that abort whenever they run, each after its checked function.
fn candidates(graph: &Graph, failures: &Failures, functions: &[NodeId]) -> Vec<(NodeId, NodeId)> {
    let mut found = Vec::new();
    // The library's own guards are not the user's to judge; a call into it is still followed.
    for &function in functions.iter().filter(|&&it| !graph.is_in_library(it)) {
        // An assertion that is still to be tested is not certain to fail.
        let mut tested = None;
        for node in graph.descendants(function) {
            let aborts = match (graph.op(node), graph.inputs(node)) {
                (Op::If, &[_, then]) if graph.op(then) == Op::Builtin(Builtin::Abort) => {
                    tested = Some(then);
                    false
                }
                (Op::Builtin(Builtin::Abort), _) => tested != Some(node),
                _ => failures.has_aborted(node) || is_broken(graph, node),
            };
            found.extend(aborts.then(|| (graph.checked(function), node)));
        }
    }
    found
}

fn is_broken(graph: &Graph, node: NodeId) -> bool {
    matches!(graph.op(node), Op::Constraint | Op::Unwrap)
        && graph.reason(node) == Some(Reason::Abort)
}

/// Whether a node is a `todo`, an `unimplemented` or an `assert(false)`.
fn is_deliberate(graph: &Graph, node: NodeId) -> bool {
    let written = graph.origin(node);
    let is_false = |&it: &NodeId| graph.kind(it) == Kind::Lit && graph.source_text(it) == "false";
    graph.op(node) == Op::Builtin(Builtin::Abort)
        && match graph.name_text(written) {
            "todo" | "unimplemented" => true,
            "assert" => graph.operands(written).iter().any(is_false),
            _ => false,
        }
}

/// Whether a call comes to a deliberate abort whatever its arguments are.
fn only_comes_to_guard(graph: &Graph, trace: &Trace) -> bool {
    let (Some(outermost), Some(callee)) = (trace.calls.last(), graph.def(trace.root)) else {
        return false;
    };
    // A tail call leaves no frame, so there any choice may have led on.
    let chooses = |it| matches!(graph.op(it), Op::If | Op::Match | Op::OrElse);
    let mut calls = trace.calls.iter();
    is_deliberate(graph, trace.place)
        && calls.all(|call| routes::is_unconditional(graph, call.function, call.node))
        && (outermost.function == callee || !graph.descendants(callee).any(chooses))
}

/// The trace of an abort whose message is made at run time.
fn without_message(host: NodeId, node: NodeId) -> Trace {
    Trace {
        ending: Ending::Abort("its message is known only at run time".to_owned()),
        root: node,
        host,
        place: node,
        operands: Vec::new(),
        calls: Vec::new(),
        steps: 0,
        costs: Vec::new(),
    }
}

fn warning(graph: &Graph, trace: &Trace, route: &Route, aids: Aids) -> Diagnostic {
    let message = format!("{} is certain to abort", graph.quote(trace.root));
    let label = match route.condition_count {
        0 => "`main` comes here on every path",
        _ => "`main` comes here on some paths",
    };
    let warning = Diagnostic::new("W0901", graph.span(trace.root), message).label(label);
    let mut warning = with_trace(graph, warning, trace);
    let call = |call| format!("{} ({})", graph.quote(call), graph.place(call));
    let lists = [
        ("it is reached through:", list(route.calls().map(call))),
        ("it is reached if:", list(route.conditions(graph))),
    ];
    for (heading, lines) in lists.into_iter().filter(|(_, lines)| !lines.is_empty()) {
        warning = warning.note(format!("{heading}\n{}", lines.join("\n")));
    }
    let stop = aids
        .debug_command
        .map(|it| format!("; `{it} -ex run` stops there"));
    warning.hint(format!(
        "the program is built, and aborts when it gets there{}",
        stop.unwrap_or_default()
    ))
}

/// The last few of some lines that come in reverse, in their order.
fn list(mut lines: impl Iterator<Item = String>) -> Vec<String> {
    let mut shown = Vec::from_iter(lines.by_ref().take(MOST_LISTED));
    if let earlier @ 1.. = lines.count() {
        shown.push(format!("... {earlier} earlier ..."));
    }
    shown.reverse();
    shown
}
