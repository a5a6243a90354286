//! Marks the calls that reuse their caller's frame.
//!
//! The language promises this for what `return` gives. A call that ends a `Void` body, or is the right
//! side of `&&`, `||` or `else`, is marked only if it can recurse: other callers stay in backtraces.

use super::calls::CallGraph;
use resid_graph::{Flags, Graph, NodeId, Op, TypeId};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Place {
    /// Inside a `with`, whose files are closed after any call.
    Guarded,
    Inner,
    TailIfRecursive,
    Tail,
}

pub(super) fn mark_tail_calls(graph: &mut Graph, calls: &CallGraph, functions: &[NodeId]) {
    let mut pending: Vec<_> = functions
        .iter()
        .map(|&function| (function, graph.body(function), Place::Tail))
        .collect();
    while let Some((function, node, place)) = pending.pop() {
        let op = graph.op(node);
        if let (Op::MakeClosure, Some(code)) = (op, graph.def(node)) {
            pending.push((code, graph.body(code), Place::Tail));
        }
        if matches!(op, Op::Call | Op::CallClosure)
            && (place == Place::Tail
                || (place == Place::TailIfRecursive && calls.is_recursive(graph, function, node)))
        {
            graph.add_flags(node, Flags::TAIL);
        }
        let inputs = graph.inputs(node);
        for (position, &input) in inputs.iter().enumerate() {
            let is_last = position + 1 == inputs.len();
            let limit = match op {
                _ if place == Place::Guarded => Place::Guarded,
                Op::With => Place::Guarded,
                Op::Return => Place::Tail,
                Op::If | Op::Match if position > 0 => place,
                Op::Pass | Op::Arm | Op::ValueBlock
                    if is_last && graph.ty(input) == graph.ty(node) =>
                {
                    place
                }
                Op::And | Op::Or | Op::OrElse if is_last => place.min(Place::TailIfRecursive),
                Op::Block | Op::Discard
                    if is_last
                        && graph.ty(input) == TypeId::VOID
                        && graph.ty(function) == TypeId::VOID =>
                {
                    place.min(Place::TailIfRecursive)
                }
                _ => Place::Inner,
            };
            pending.push((function, input, limit));
        }
    }
}
