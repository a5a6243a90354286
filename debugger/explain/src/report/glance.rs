//! The few lines of a report that fit beside the code: no ids, no edges.

use resid_graph::{Graph, NodeId, Op};

use super::outcome::Outcome;
use super::{Depth, Limits, Reporter};
use crate::cause::Cause;

const BODIES_SHOWN: usize = 4;
const KNOWN_SHOWN: usize = 6;

/// Has other words for a root cause than the graph's, if it knows better.
type Rewording<'a> = &'a dyn Fn(NodeId) -> Option<String>;

/// What became of a written node in each body that it stands in.
pub(crate) fn glance(graph: &Graph, node: NodeId, reword: Rewording) -> Vec<String> {
    let mut reporter = Reporter::new(graph, Limits::default());
    reporter.explains_unused_code = true;
    let report = reporter.report(node, Depth::Full);
    let mut lines = Vec::new();
    for outcome in report.outcomes.iter().take(BODIES_SHOWN) {
        let label = outcome.body.as_ref().filter(|_| report.outcomes.len() > 1);
        lines.extend(label.map(|label| format!("in {label}:")));
        let indent = if label.is_some() { "  " } else { "" };
        let own = lines_of(graph, outcome, reword).into_iter();
        lines.extend(own.map(|line| format!("{indent}{line}")));
    }
    let omitted = report.outcomes.len().saturating_sub(BODIES_SHOWN) + report.omitted_outcomes;
    lines.extend((omitted > 0).then(|| format!("... and in {omitted} more bodies")));
    lines
}

fn lines_of(graph: &Graph, outcome: &Outcome, reword: Rewording) -> Vec<String> {
    let root = |cause: &Cause| cause.chain.last().map(|step| step.node);
    let mut roots = outcome.causes.iter().filter_map(root);
    if let Some(words) = roots.find_map(reword) {
        return vec![words];
    }
    let mut lines = outcome.remarks.clone();
    // The last remark on a call is whether it is a tail call, and most are not.
    lines.pop_if(|_| outcome.tail_call == Some(false));
    for cause in &outcome.causes {
        match cause.chain.last().filter(|it| graph.op(it.node) == Op::Param) {
            Some(parameter) => lines.push(format!(
                "root cause: `{}` is a parameter; a call that knows it is folded, or may get a copy",
                parameter.text
            )),
            None => {
                lines.push(format!("root cause: {}", cause.why));
                lines.push(format!("  to fold it: {}", cause.advice));
            }
        }
    }
    let known = outcome.known.iter().filter(|it| it.text != it.value);
    let known = known.take(KNOWN_SHOWN);
    lines.extend(known.map(|it| format!("relies on {} = {} ({})", it.text, it.value, it.rule)));
    lines
}
