//! The known conditions that selected the code at a stop.

use resid_graph::{Graph, NodeId, Op, Rule, State};

/// The known conditions without which a node would not run, innermost first: those of the choices
/// around it, and of earlier ones whose dropped branch would have left.
pub(super) fn selecting_conditions(graph: &Graph, function: NodeId, node: NodeId) -> Vec<NodeId> {
    let condition = |choice: NodeId| {
        let was_selected = graph
            .derive(choice)
            .is_some_and(|it| it.rule == Rule::Select);
        let condition = *graph.inputs(choice).first()?;
        let is_choice = was_selected && !graph.op(choice).is_constant();
        (is_choice && graph.state(condition) == State::Known).then_some(condition)
    };
    let mut conditions = Vec::new();
    for pair in graph
        .path(function, node)
        .unwrap_or_default()
        .windows(2)
        .rev()
    {
        let (user, inner) = (pair[0], pair[1]);
        conditions.extend(condition(user).filter(|&condition| condition != inner));
        if graph.op(user) == Op::Block {
            let earlier = graph.inputs(user).iter().take_while(|&&it| it != inner);
            let guards = earlier.filter_map(|&guard| Some((guard, condition(guard)?)));
            let guards = guards.filter(|&(guard, _)| dropped_an_exit(graph, guard));
            conditions.extend(Vec::from_iter(guards).into_iter().rev().map(|(_, it)| it));
        }
    }
    conditions
}

/// Whether a branch that a choice lost holds a way out of the block around it.
fn dropped_an_exit(graph: &Graph, choice: NodeId) -> bool {
    let kept = graph.inputs(choice).get(1).map(|&kept| graph.checked(kept));
    let branches = graph.inputs(graph.checked(choice)).iter().skip(1);
    branches
        .filter(|&&branch| Some(branch) != kept)
        .flat_map(|&branch| graph.descendants(branch))
        .any(|node| matches!(graph.op(node), Op::Return | Op::Break | Op::Continue))
}
