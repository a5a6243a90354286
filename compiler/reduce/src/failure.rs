//! The evaluations that gave no value, and how a diagnostic shows one.
//!
//! An attempt leaves only an outline. Those few that users will read of are run again for the rest.

use crate::notes::out_of;
use resid_eval::{Budget, COMPILE_TIME_BYTES, COMPILE_TIME_DEPTH, Evaluator, Fragment};
use resid_graph::{BudgetKind, Builtin, Diagnostic, Ending, Fact, Graph, NodeId, Op, Trace};
use rustc_hash::FxHashMap;

const MESSAGE_STEPS: u64 = 4096;

#[derive(Default)]
pub struct Failures {
    outlines: FxHashMap<NodeId, Trace>,
    /// For a checked node, the latest form of it that has failed.
    latest: FxHashMap<NodeId, NodeId>,
    /// The call in which a signal ended the build.
    pub interrupted: Option<NodeId>,
    evaluator: Evaluator<'static>,
}

impl Failures {
    pub fn add(&mut self, graph: &Graph, outline: Trace) {
        let node = outline.root;
        if outline.ending == Ending::Interrupt {
            self.interrupted = Some(node);
        }
        self.latest.insert(graph.checked(node), node);
        self.outlines.insert(node, outline);
    }

    /// The outline of a node, or of the call that it took the place of.
    fn outline(&self, graph: &Graph, node: NodeId) -> Option<&Trace> {
        graph.derivation(node).find_map(|it| self.outlines.get(&it))
    }

    pub fn has_aborted(&self, node: NodeId) -> bool {
        let outline = self.outlines.get(&node);
        outline.is_some_and(|it| matches!(it.ending, Ending::Abort(_)))
    }

    /// The attempt that failed, for a node that waits or for its checked form.
    pub fn behind(&self, graph: &Graph, node: NodeId) -> Option<NodeId> {
        let own = self.outline(graph, node).map(|outline| outline.root);
        own.or_else(|| self.latest.get(&node).copied())
    }

    /// How an expression of a checked function fails, given the values that the graph has.
    pub fn trace(&mut self, graph: &Graph, host: NodeId, root: NodeId) -> Option<Trace> {
        let outline = self.outlines.get(&root).cloned();
        let outline = outline.map(|outline| Trace { host, ..outline });
        let depth = match outline.as_ref().map(|outline| &outline.ending) {
            // One that would only go on has no end to come to again.
            Some(Ending::Interrupt | Ending::Budget(BudgetKind::Steps)) => return outline,
            Some(Ending::Budget(BudgetKind::Memory)) => return outline,
            Some(Ending::Budget(_)) => COMPILE_TIME_DEPTH + 1,
            // Remembered results may have spared the first run some depth.
            _ => usize::MAX,
        };
        // The message of a plain abort has not been evaluated before, and may never end.
        let steps = match graph.op(root) {
            Op::Builtin(Builtin::Abort) => MESSAGE_STEPS,
            _ => u64::MAX,
        };
        let fragment = Fragment {
            function: host,
            statement: root,
            root,
            variables: Vec::new(),
            budget: Budget::new(steps, COMPILE_TIME_BYTES, depth),
        };
        match (self.evaluator.trace(graph, &fragment), outline) {
            (Some(trace), Some(outline)) if trace.ending != outline.ending => Some(outline),
            (Some(trace), Some(Trace { costs, .. })) => Some(Trace { costs, ..trace }),
            (trace, outline) => trace.or(outline),
        }
    }

    /// Gives the graph what took the steps of each residual call that ran out of a budget.
    pub fn keep_costs(&self, graph: &mut Graph, functions: &[NodeId]) {
        if self.outlines.is_empty() {
            return;
        }
        for &function in functions {
            for node in Vec::from_iter(graph.descendants(function)) {
                let outline = self.outline(graph, node).filter(|outline| {
                    matches!(outline.ending, Ending::Budget(_))
                        && matches!(graph.reason(node), Some(resid_graph::Reason::Budget(_)))
                });
                if let Some(outline) = outline.cloned() {
                    let host = graph.checked(function);
                    graph.add_fact(node, Fact::Failed(Box::new(Trace { host, ..outline })));
                }
            }
        }
    }
}

/// The checked function or lambda that holds a node.
pub fn host_of(graph: &Graph, node: NodeId) -> Option<NodeId> {
    let (node, span) = (graph.checked(node), graph.span(node));
    let mut pending = graph.program.functions.clone();
    // A default argument lies outside the text of the function that runs it.
    pending.sort_by_key(|&function| {
        let around = graph.span(function);
        around.file == span.file && around.start <= span.start && span.end <= around.end
    });
    while let Some(function) = pending.pop() {
        for part in graph.descendants(function) {
            if part == node {
                return Some(function);
            }
            if graph.op(part) == Op::MakeClosure {
                pending.extend(graph.def(part).map(|code| graph.checked(code)));
            }
        }
    }
    None
}

/// Adds a trace to a diagnostic: the cause, the place, and the stack.
pub fn with_trace(graph: &Graph, mut diagnostic: Diagnostic, trace: &Trace) -> Diagnostic {
    let (label, cause) = match &trace.ending {
        Ending::Abort(message) => (format!("aborts: {message}"), trace.failure(graph)),
        Ending::Loop => (
            "comes back to where it has been".to_owned(),
            "it would never end, as it repeats itself with the same values (loop)".to_owned(),
        ),
        Ending::Budget(kind) => (
            "the budget ran out here".to_owned(),
            out_of(*kind).to_owned(),
        ),
        Ending::Interrupt => (
            "it had come this far".to_owned(),
            format!("it had taken {} steps", trace.steps),
        ),
    };
    let (place, is_abort) = (
        graph.span(trace.place),
        matches!(trace.ending, Ending::Abort(_)),
    );
    if place != diagnostic.span {
        diagnostic = diagnostic.related(place, label);
    } else if is_abort && graph.op(trace.place) != Op::Constraint {
        diagnostic = diagnostic.note(format!("it {label}"));
    }
    diagnostic = diagnostic.note(cause);
    if let Some(shares) = trace.shares(graph).filter(|_| !is_abort) {
        diagnostic = diagnostic.note(format!("its steps went {shares}"));
    }
    if trace.calls.is_empty() {
        return diagnostic;
    }
    let stack = trace.stack(graph).join("\n");
    diagnostic.note(format!("the compile-time stack:\n{stack}"))
}
