//! Finds the functions that may run inside a `spawn`. Only their frames can be abandoned by an abort
//! that is caught, so no other function pays for being cleaned up after.

use resid_graph::{Graph, NodeId, Op, Value};
use rustc_hash::FxHashSet;

/// A call through a closure is taken to reach every closure, and printing every `Show` instance.
pub(crate) fn reached_functions(graph: &Graph) -> FxHashSet<NodeId> {
    let functions = graph.residual_functions().iter().copied();
    let is_closure = |&code: &NodeId| graph.op(code) == Op::ClosureCode;
    let mut closures: Vec<_> = functions.clone().filter(is_closure).collect();
    let mut instances: Vec<_> = graph.program.shows.iter().map(|it| it.1).collect();
    let (mut pending, mut reached) = (Vec::new(), FxHashSet::default());
    if closures.is_empty() {
        return reached;
    }
    let nodes = functions.flat_map(|function| graph.descendants(function));
    for spawn in nodes.filter(|&node| graph.op(node) == Op::Spawn) {
        match code_of_closure(graph, graph.sole_input(spawn)) {
            Some(code) => pending.push(code),
            None => pending.append(&mut closures),
        }
    }
    while let Some(named) = pending.pop() {
        let function = graph.code_of(named);
        if !reached.insert(function) {
            continue;
        }
        for node in graph.descendants(function) {
            match graph.op(node) {
                Op::Call | Op::Sort { .. } => pending.extend(graph.def(node)),
                Op::CallClosure => pending.append(&mut closures),
                Op::Format => pending.append(&mut instances),
                _ => {}
            }
        }
    }
    reached
}

fn code_of_closure(graph: &Graph, closure: NodeId) -> Option<NodeId> {
    match (graph.op(closure), graph.value(closure)) {
        (Op::MakeClosure, _) => graph.def(closure),
        (_, Some(Value::Closure(code, _))) => Some(*code),
        _ => None,
    }
}
