//! The errors for what a program demands of the compiler in vain, each with its cause.
//!
//! They are worded once every function has been reduced, as a cause may lie in any of them.

use crate::failure::{Failures, host_of, with_trace};
use crate::notes::explanation;
use crate::options::Aids;
use resid_graph::{Diagnostic, Ending, Fact, Graph, NodeId, Op, State, Trace};

/// Later errors are not shown, so their causes are not sought.
const MOST_EXPLAINED: usize = 50;

/// A demand that was not met.
pub struct Unmet {
    /// The checked node to blame.
    pub faulty: NodeId,
    pub error: Diagnostic,
    /// The node that has no value; or a checked constraint that is broken.
    pub subject: NodeId,
}

/// Marks the faulty nodes, and gives their errors in order of place.
pub fn errors(
    graph: &mut Graph,
    mut unmet: Vec<Unmet>,
    failures: &mut Failures,
    aids: Aids,
) -> Vec<Diagnostic> {
    if let Some(call) = failures.interrupted {
        let message = format!("the build was interrupted in {}", graph.quote(call));
        let error = Diagnostic::new("E0905", graph.span(call), message);
        unmet = vec![Unmet {
            faulty: graph.checked(call),
            error: error.label("this call was being evaluated"),
            subject: call,
        }];
    }
    unmet.sort_by_key(|unmet| unmet.error.span);
    let mut errors: Vec<Diagnostic> = Vec::new();
    let mut has_failure = false;
    for Unmet {
        faulty,
        error,
        subject,
    } in &unmet
    {
        let mut error = error.clone();
        // Each instance of a generic function would say the same.
        let is_new = errors.last().is_none_or(|last| last.span != error.span);
        if is_new && errors.len() < MOST_EXPLAINED {
            match trace_behind(graph, failures, *subject) {
                Some(trace) => {
                    error = with_trace(graph, error, &trace);
                    // The debugger opens at the first.
                    let is_first = !std::mem::replace(&mut has_failure, true);
                    error.hint = debug_hint(aids, &trace, is_first).or(error.hint);
                    graph.add_fact(*faulty, Fact::Failed(Box::new(trace)));
                }
                None => error = with_root_causes(graph, error, *subject, aids),
            }
        }
        if is_new {
            graph.add_error(*faulty, &error);
            errors.push(error);
        }
    }
    for Unmet { faulty, .. } in unmet {
        graph.set_state(faulty, State::Invalid);
        graph.set_reason(faulty, None);
    }
    errors
}

fn debug_hint(aids: Aids, trace: &Trace, is_first: bool) -> Option<String> {
    let command = aids.debug_command?;
    Some(match is_first {
        _ if trace.ending == Ending::Interrupt => {
            format!("in `{command}`, Ctrl-C stops inside this call, ready to step")
        }
        true => format!("`{command}` opens the debugger there"),
        false => format!("`{command}` opens the debugger there, once the errors above are mended"),
    })
}

fn trace_behind(graph: &Graph, failures: &mut Failures, subject: NodeId) -> Option<Trace> {
    if graph.op(subject) == Op::Constraint {
        // Its user also computes the value, which may be what went wrong.
        let host = host_of(graph, subject)?;
        let root = *graph.path(host, subject)?.iter().nth_back(1)?;
        return failures.trace(graph, host, root);
    }
    let (cause, _) = explanation(graph, subject);
    let root = failures.behind(graph, cause)?;
    failures.trace(graph, host_of(graph, root)?, root)
}

fn with_root_causes(
    graph: &Graph,
    mut error: Diagnostic,
    subject: NodeId,
    aids: Aids,
) -> Diagnostic {
    if graph.op(subject) == Op::Constraint {
        return error;
    }
    let mut causes = aids
        .inputs_behind
        .map_or(Vec::new(), |find| find(graph, subject));
    let nearest = explanation(graph, subject);
    // No argument can mend an unknown parameter, so that is worth saying as well.
    if causes.is_empty() || graph.op(nearest.0) == Op::Param {
        causes.insert(0, nearest);
    }
    for (cause, why) in causes {
        error = match graph.span(cause) {
            span if span == error.span => error.note(why),
            span => error.related(span, why),
        };
    }
    error
}
