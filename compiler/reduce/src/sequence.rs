//! Seq edges: each effect points to the one that must happen just before it in its function.
//!
//! A branch or a loop that holds effects counts as one. The first effect of each of its arms points
//! to the effect before it, and the effect after it points to the branch or loop itself.

use crate::classify::unconditional_inputs;
use resid_graph::{Graph, NodeId, Op, State};

/// Sets the seq edges of a function, and of the lambdas written in it.
pub fn order_effects(graph: &mut Graph, function: NodeId) {
    if let Some(&body) = graph.inputs(function).last() {
        order(graph, body, None);
    }
}

/// Gives the last effect so far, once `node` has run after `before`.
fn order(graph: &mut Graph, node: NodeId, mut before: Option<NodeId>) -> Option<NodeId> {
    if let (Op::MakeClosure, Some(code)) = (graph.op(node), graph.def(node)) {
        order_effects(graph, code);
    }
    let unconditional = unconditional_inputs(graph, node);
    let mut in_round = before;
    for position in 0..graph.inputs(node).len() {
        let input = graph.inputs(node)[position];
        if position < unconditional {
            before = order(graph, input, before);
        } else if graph.op(node) == Op::While {
            in_round = order(graph, input, in_round);
        } else {
            order(graph, input, before);
        }
    }
    if graph.state(node) != State::Effect {
        return before;
    }
    graph.set_seq(node, before);
    Some(node)
}
