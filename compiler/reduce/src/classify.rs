//! Gives a node its effects, state and reason, from its op and its inputs.
//!
//! A node is an `effect` if it acts itself, calls something that may, or decides whether something
//! that acts is run. One that merely uses the result of an effect is `residual`.

use crate::provider::answerable_family;
use resid_graph::{
    Capabilities, Effects, Flags, Graph, Kind, NodeId, Op, Reason, State, TypeId, Value,
};

/// What the node does apart from its inputs.
fn own_effects(graph: &Graph, node: NodeId) -> (Effects, Capabilities) {
    let of = |other: NodeId| {
        let checked = graph.checked(other);
        (graph.effects(checked), graph.capabilities(checked))
    };
    match (graph.op(node), graph.def(node)) {
        (Op::Builtin(builtin), _) => (builtin.effects(), builtin.capabilities()),
        (Op::Call | Op::Sort { .. }, Some(callee)) => of(callee),
        (Op::MakeClosure, Some(code)) => (Effects::NONE, of(code).1),
        (Op::CallClosure | Op::Spawn, _) => of(node),
        (Op::Format, _) => crate::residual::show_instances(graph, node)
            .into_iter()
            .map(of)
            .fold(Default::default(), |sum, more| {
                (sum.0 | more.0, sum.1 | more.1)
            }),
        _ => Default::default(),
    }
}

/// Sets the effects and capabilities of a node that reduction made.
pub fn inherit_effects(graph: &mut Graph, node: NodeId) {
    let (mut effects, mut capabilities) = own_effects(graph, node);
    for &input in graph.inputs(node) {
        effects |= graph.effects(input);
        capabilities |= graph.capabilities(input);
    }
    graph.set_effects(node, effects);
    graph.set_capabilities(node, capabilities);
}

/// How many of its inputs always run, and run once, before the node decides about the others.
pub fn unconditional_inputs(graph: &Graph, node: NodeId) -> usize {
    match graph.op(node) {
        Op::Function | Op::ClosureCode | Op::While => 0,
        Op::If | Op::And | Op::Or | Op::OrElse | Op::Match | Op::ForEach => 1,
        Op::ForRange { .. } => 2,
        _ => graph.inputs(node).len(),
    }
}

/// Sets the state and the reason of a node whose inputs have theirs.
pub fn classify(graph: &mut Graph, node: NodeId) {
    if graph.state(node) == State::Invalid {
        return;
    }
    let (state, reason) = match effect_reason(graph, node) {
        Some(reason) => (State::Effect, Some(reason)),
        None => match waiting_reason(graph, node) {
            Some(reason) => (State::Residual, Some(reason)),
            None => (State::Known, None),
        },
    };
    graph.set_state(node, state);
    graph.set_reason(node, reason);
    if state == State::Known && !graph.op(node).is_constant() {
        match (graph.op(node), graph.inputs(node).last()) {
            (Op::Bind | Op::FieldInit(_) | Op::Return | Op::Arm, Some(&value)) => {
                graph.share_value(node, value)
            }
            _ => graph.set_value(node, Value::Void),
        }
    }
}

/// Records why a node has to wait. That it has an effect comes before any other reason.
pub fn wait(graph: &mut Graph, node: NodeId, reason: Reason) {
    if graph.state(node) != State::Effect {
        graph.set_state(node, State::Residual);
        graph.set_reason(node, Some(reason));
    }
}

fn effect_reason(graph: &Graph, node: NodeId) -> Option<Reason> {
    if graph.effects(node).is_empty() {
        return None;
    }
    if let Some(family) = answerable_family(graph, node) {
        return Some(Reason::Capability(family));
    }
    let guarded = graph
        .inputs(node)
        .iter()
        .skip(unconditional_inputs(graph, node));
    let effects = guarded.fold(own_effects(graph, node).0, |sum, &input| {
        sum | graph.effects(input)
    });
    effects.builtins().next().map(Reason::Effect)
}

fn waiting_reason(graph: &Graph, node: NodeId) -> Option<Reason> {
    let op = graph.op(node);
    let unknown = first_unknown(graph, graph.inputs(node));
    match op {
        Op::Const | Op::FoldedCall => None,
        Op::Runtime => Some(Reason::Annotated),
        Op::Bind if graph.flags(node).contains(Flags::RESIDUAL) => Some(Reason::Annotated),
        Op::Spawn => Some(Reason::Spawn),
        Op::Local | Op::Capture => Some(Reason::Unknown(graph.def(node))),
        _ if unknown.is_some() => Some(Reason::Unknown(unknown)),
        Op::Builtin(resid_graph::Builtin::Abort) => Some(Reason::Abort),
        // These compute nothing, so they are known as soon as their inputs are.
        Op::Bind | Op::FieldInit(_) | Op::Return | Op::Discard | Op::Block | Op::Select => None,
        Op::Pattern(_) | Op::Wildcard | Op::Arm | Op::Unwrap | Op::Unpack => None,
        Op::ValueBlock if graph.ty(node) == TypeId::VOID => None,
        _ => Some(Reason::Unknown(None)),
    }
}

fn first_unknown(graph: &Graph, nodes: &[NodeId]) -> Option<NodeId> {
    nodes
        .iter()
        .copied()
        .find(|&node| graph.state(node) != State::Known)
}

/// Classifies a checked function as it stands, the code of its lambdas included.
pub fn classify_function(graph: &mut Graph, root: NodeId) {
    for position in 0..graph.inputs(root).len() {
        classify_function(graph, graph.inputs(root)[position]);
    }
    if let (Op::MakeClosure, Some(code)) = (graph.op(root), graph.def(root)) {
        classify_function(graph, code);
    }
    classify(graph, root);
}

/// Classifies the nodes that never run. Types and declarations stay known; syntax that only wraps
/// expressions follows them; and the text of a generic function waits for its types.
pub fn classify_inert(graph: &mut Graph, nodes: impl Iterator<Item = NodeId>) {
    for node in nodes {
        if graph.op(node) != Op::None || graph.state(node) == State::Invalid {
            continue;
        }
        let unknown = first_unknown(graph, graph.operands(node));
        let waits = match graph.kind(node) {
            Kind::Ref | Kind::Call | Kind::Param | Kind::LParam | Kind::Rt | Kind::Fn => true,
            _ => unknown.is_some(),
        };
        if waits {
            graph.set_state(node, State::Residual);
            graph.set_reason(node, Some(Reason::Unknown(unknown)));
        }
    }
}
