//! The rules that make every walk over the graph end.

use super::{Problem, Report};
use crate::{Graph, NodeId, Op, Reason};

/// Whether all edges are in order.
pub(super) fn check(graph: &Graph, report: Report<'_>) -> bool {
    let mut is_sound = true;
    let mut report = |node, problem| {
        is_sound = false;
        report(node, problem);
    };
    if check_targets(graph, &mut report) {
        check_cycles(graph, &mut report);
    }
    is_sound
}

/// Whether every edge ends at a node.
fn check_targets(graph: &Graph, report: Report<'_>) -> bool {
    let mut all_exist = true;
    for node in graph.ids() {
        for &operand in graph.operands(node).iter().filter(|&&it| it >= node) {
            report(node, Problem::LateOperand(operand));
        }
        if let Some(derive) = graph.derive(node).filter(|derive| derive.from >= node) {
            report(node, Problem::LateOrigin(derive.from));
        }
        let awaited = match graph.reason(node) {
            Some(Reason::Unknown(dep)) => dep,
            _ => None,
        };
        let listed = graph.operands(node).iter().chain(graph.inputs(node));
        let single = [graph.def(node), graph.seq(node), awaited];
        for target in listed.copied().chain(single.into_iter().flatten()) {
            if target.index() >= graph.len() {
                all_exist = false;
                report(node, Problem::Dangling(target));
            }
        }
    }
    all_exist
}

/// The edges that a walk follows. It stops at called functions and types, which may be recursive.
fn edges(graph: &Graph, node: NodeId) -> impl Iterator<Item = NodeId> {
    let is_declaration = |def| graph.op(def) == Op::None || graph.op(def).is_function();
    let is_lambda = graph.op(node) == Op::MakeClosure;
    let runs = graph.op(node) != Op::None;
    let def = graph
        .def(node)
        .filter(|&def| is_lambda || runs && !is_declaration(def));
    // Operands need no walk, since they precede their users, and inputs hold all of them that run.
    let inputs = graph.inputs(node).iter().copied();
    inputs.chain(def).chain(graph.seq(node))
}

#[derive(Clone, Copy, PartialEq)]
enum Visit {
    New,
    Open,
    Done,
}

fn check_cycles(graph: &Graph, report: Report<'_>) {
    let mut visits = vec![Visit::New; graph.len()];
    let mut path = Vec::new();
    for root in graph.ids() {
        if visits[root.index()] == Visit::New {
            visits[root.index()] = Visit::Open;
            path.push((root, edges(graph, root)));
        }
        while let Some((node, rest)) = path.last_mut() {
            let node = *node;
            match rest.next().map(|next| (next, visits[next.index()])) {
                Some((next, Visit::New)) => {
                    visits[next.index()] = Visit::Open;
                    path.push((next, edges(graph, next)));
                }
                Some((next, Visit::Open)) => report(node, Problem::Cycle(next)),
                Some((_, Visit::Done)) => {}
                None => {
                    visits[node.index()] = Visit::Done;
                    path.pop();
                }
            }
        }
    }
}
