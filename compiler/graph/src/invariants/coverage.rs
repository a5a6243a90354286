//! The rule that reduction loses nothing.
//!
//! A rule that computes or chooses accounts for the whole subtree that it replaces. One that only
//! rebuilds or redirects a node accounts for that node, and each input must answer for itself.

use super::{Problem, Report};
use crate::{Graph, NodeId, Op, Rule, State};
use rustc_hash::FxHashSet;

/// How much of a node is accounted for.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Cover {
    Nothing,
    Node,
    Subtree,
}

pub(super) fn check(graph: &Graph, report: Report<'_>) {
    if graph.program.residual.is_none() {
        return;
    }
    let functions = graph.residual_functions();
    let covers = covers(graph, report);
    let used = graph.program.entries.iter().chain(functions);
    let checked: FxHashSet<_> = used.map(|&function| graph.checked(function)).collect();
    let mut pending: Vec<_> = checked.into_iter().collect();
    while let Some(node) = pending.pop() {
        match covers[node.index()] {
            Cover::Nothing => report(node, Problem::Lost),
            Cover::Node => pending.extend(reachable_inputs(graph, node, &covers)),
            Cover::Subtree => {}
        }
    }
}

/// The inputs of a node, but for the statements that a block lost because control leaves before them.
fn reachable_inputs<'a>(graph: &'a Graph, node: NodeId, covers: &[Cover]) -> &'a [NodeId] {
    let inputs = graph.inputs(node);
    if graph.op(node) != Op::Block {
        return inputs;
    }
    let is_kept = |input: &NodeId| covers[input.index()] != Cover::Nothing;
    let may_leave = |&input: &NodeId| {
        graph.descendants(input).any(|inner| {
            use {crate::Builtin::Abort, Op::*};
            matches!(graph.op(inner), Return | Break | Continue | Builtin(Abort))
        })
    };
    let kept = inputs.iter().take_while(|input| is_kept(input)).count();
    match kept < inputs.len() && inputs[..kept].iter().rev().any(may_leave) {
        true => &inputs[..kept],
        false => inputs,
    }
}

fn covers(graph: &Graph, report: Report<'_>) -> Vec<Cover> {
    let mut covers = vec![Cover::Nothing; graph.len()];
    let functions: FxHashSet<_> = graph.residual_functions().iter().copied().collect();
    let mut pending = graph.residual_functions().to_vec();
    while let Some(node) = pending.pop() {
        if std::mem::replace(&mut covers[node.index()], Cover::Node) == Cover::Node {
            continue;
        }
        pending.extend(graph.inputs(node));
        match (graph.op(node), graph.state(node), graph.def(node)) {
            (Op::None, ..) | (_, State::Invalid, _) => report(node, Problem::CannotRun),
            (Op::Call | Op::Sort { .. } | Op::MakeClosure, _, Some(callee))
                if !functions.contains(&graph.code_of(callee)) =>
            {
                report(node, Problem::MissingCallee(callee));
            }
            _ => {}
        }
    }
    // Derive edges point to lower ids, so one pass downwards carries covers along whole chains.
    for node in graph.ids().rev() {
        let is_settled = matches!(graph.state(node), State::Known | State::Invalid);
        if is_settled && !graph.op(node).is_function() {
            covers[node.index()] = Cover::Subtree;
        }
        let Some(derive) = graph.derive(node).filter(|it| it.rule.is_reduction()) else {
            continue;
        };
        let passed = match (covers[node.index()], derive.rule) {
            (cover, Rule::Rebuild | Rule::Specialize | Rule::Accumulate) => cover,
            (Cover::Nothing, _) => Cover::Nothing,
            _ => Cover::Subtree,
        };
        covers[derive.from.index()] = covers[derive.from.index()].max(passed);
    }
    covers
}
