//! Finds what can still be reduced in a program that has errors.
//!
//! A function is *sound* if no error lies in its text, nor in that of any function that it may run.

use crate::residual::show_instances;
use resid_graph::{Graph, Kind, NodeId, Op, Span, State, TypeId};
use rustc_hash::{FxHashMap, FxHashSet};

/// Leaves only sound functions in `Program::functions` and `Program::entries`.
pub fn keep_sound_functions(graph: &mut Graph) {
    let sound = sound_functions(graph);
    graph.program.functions.retain(|it| sound.contains(it));
    graph.program.entries.retain(|it| sound.contains(it));
}

fn sound_functions(graph: &Graph) -> FxHashSet<NodeId> {
    let invalid = graph.ids().filter(|&it| graph.state(it) == State::Invalid);
    let mut errors = Vec::from_iter(invalid.map(|node| graph.span(node)));
    errors.sort_unstable();
    let has_error = |node| {
        let span: Span = graph.span(node);
        let next = errors.partition_point(|&error| error < span.before());
        errors.get(next).is_some_and(|&error| error < span.after())
    };
    // A faulty type or instance may change the meaning of any function.
    if graph.ids().any(|it| is_shared(graph, it) && has_error(it)) {
        return FxHashSet::default();
    }
    let mut sound = FxHashSet::from_iter(graph.program.functions.iter().copied());
    let mut callers = FxHashMap::<NodeId, Vec<NodeId>>::default();
    let mut unsound = Vec::new();
    for &function in &graph.program.functions {
        match callees(graph, function).filter(|_| !has_error(function)) {
            Some(callees) if callees.iter().all(|callee| sound.contains(callee)) => {
                for callee in callees {
                    callers.entry(callee).or_default().push(function);
                }
            }
            _ => unsound.push(function),
        }
    }
    while let Some(function) = unsound.pop() {
        sound.remove(&function);
        unsound.extend(callers.remove(&function).unwrap_or_default());
    }
    sound
}

fn is_shared(graph: &Graph, node: NodeId) -> bool {
    use Kind::{AliasType, BDecl, ConstraintType, Instance, RecordType, SumType};
    matches!(
        graph.kind(node),
        RecordType | SumType | AliasType | ConstraintType | BDecl | Instance
    )
}

/// The functions that this one and its lambdas name; nothing if a part of it has no meaning.
fn callees(graph: &Graph, function: NodeId) -> Option<Vec<NodeId>> {
    let (mut callees, mut bodies) = (Vec::new(), vec![function]);
    while let Some(body) = bodies.pop() {
        for node in graph.descendants(body) {
            match graph.op(node) {
                Op::None => return None,
                _ if graph.ty(node) == TypeId::NONE => return None,
                Op::Call => callees.push(graph.def(node)?),
                Op::Sort { .. } => callees.extend(graph.def(node)),
                Op::MakeClosure => bodies.push(graph.def(node)?),
                Op::Format => callees.extend(show_instances(graph, node)),
                _ => {}
            }
        }
    }
    Some(callees)
}
