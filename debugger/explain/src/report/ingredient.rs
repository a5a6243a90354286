//! What a node was made from, one step back. The answers for those nodes continue it as a tree.

use resid_graph::{Graph, NodeId, Op, State};
use rustc_hash::FxHashSet;
use serde::Serialize;

use crate::bodies::Bodies;
use crate::cause::CauseFinder;
use crate::describe::{Place, state_name, value_text};
use crate::forms::{is_baked, is_implicit, is_named_variable, is_wrapper, variable_read};
use crate::known::{Known, is_fixed_text};
use crate::waiting::{Step, is_source, name_or_excerpt};

/// A node that an answer names in passing.
#[derive(Serialize)]
pub(super) struct Mention {
    id: NodeId,
    /// A variable's name, or source text.
    pub text: String,
    knowledge: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    value: Option<String>,
    /// What gave a constant its value.
    #[serde(skip_serializing_if = "Option::is_none")]
    rule: Option<&'static str>,
    /// Only if it waits for a reason of its own.
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<String>,
    pub place: Place,
}

impl Mention {
    pub fn of(graph: &Graph, node: NodeId) -> Self {
        let has_rule = graph.op(node).is_constant() || is_baked(graph, node);
        let rule = has_rule.then(|| Known::of(graph, node)).flatten();
        Self {
            id: node,
            text: name_or_excerpt(graph, variable_read(graph, node).unwrap_or(node)),
            knowledge: state_name(graph.state(node)),
            value: value_text(graph, node),
            rule: rule.map(|known| known.rule),
            reason: is_source(graph, node).then(|| Step::of(graph, node).reason),
            place: Place::of(graph, node),
        }
    }
}

/// The nearest expressions and variables under a node, in the order written. A parameter has what
/// its callers pass, and a call also the effects that it reaches.
pub(super) fn made_from(
    bodies: &mut Bodies,
    finder: &mut CauseFinder,
    start: NodeId,
) -> Vec<Mention> {
    let graph = bodies.graph;
    let mut seen = FxHashSet::from_iter([start]);
    let mut pending = vec![start];
    let mut found = Vec::new();
    while let Some(node) = pending.pop() {
        if node != start && is_mentioned(graph, node, start) {
            found.push(Mention::of(graph, node));
            continue;
        }
        let mut next = match graph.op(node) {
            Op::Param | Op::Pattern(_) => Vec::new(),
            Op::None => graph.operands(node).to_vec(),
            _ => bodies.used_by(node),
        };
        next.retain(|&part| !is_fixed_text(graph, node, part));
        next.extend(finder.beyond(graph, node));
        let first = pending.len();
        let next = next.into_iter().map(|part| bodies.current(part));
        pending.extend(next.filter(|&part| seen.insert(part)));
        pending[first..].reverse();
    }
    found
}

/// Whether a node under `start` says more than the nodes under itself do.
fn is_mentioned(graph: &Graph, node: NodeId, start: NodeId) -> bool {
    let op = graph.op(node);
    let is_known = graph.state(node) == State::Known;
    if graph.state(node) == State::Invalid || is_baked(graph, node) {
        return true;
    }
    if op.is_variable() {
        return is_named_variable(graph, node) && !is_known;
    }
    if variable_read(graph, node).is_some() {
        return graph.checked(node) != graph.checked(start);
    }
    let only_passes = match op {
        Op::None | Op::Local | Op::Block | Op::Discard | Op::Pattern(_) | Op::Wildcard => true,
        Op::Arm => false,
        _ if op.is_constant() => is_wrapper(graph, node),
        _ => is_known || is_wrapper(graph, node) || is_implicit(graph, node),
    };
    !only_passes && graph.span(node) != graph.span(start)
}
