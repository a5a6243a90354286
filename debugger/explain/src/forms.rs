//! Reads one node through what reduction and checking made of it: its operation, parts and holders.

use resid_graph::{Derive, Graph, Kind, NodeId, Op, Rule, Value};

/// Whether a function was made by `specialize`.
pub(crate) fn is_copy(graph: &Graph, function: NodeId) -> bool {
    let derive = graph.derive(function);
    derive.is_some_and(|derive| derive.rule == Rule::Specialize)
}

/// The derive edge of a constant that reduction made.
pub(crate) fn folding(graph: &Graph, node: NodeId) -> Option<Derive> {
    let derive = graph.derive(node).filter(|_| graph.op(node).is_constant());
    derive.filter(|derive| derive.rule.is_reduction())
}

/// The operation whose result a constant is. Any other node is its own.
pub(crate) fn construct(graph: &Graph, mut node: NodeId) -> NodeId {
    while let Some(derive) = folding(graph, node) {
        if matches!(derive.rule, Rule::Known | Rule::Concat | Rule::Specialize) {
            break;
        }
        node = derive.from;
    }
    node
}

/// The nodes that are evaluated for this one, at compile time or at run time.
pub(crate) fn parts(graph: &Graph, node: NodeId) -> Vec<NodeId> {
    let construct = construct(graph, node);
    let inputs = graph.inputs(construct);
    let first = inputs.first().and_then(|&first| graph.value(first));
    let needs_only_first = match (graph.op(construct), first) {
        (Op::And, Some(Value::Bool(false))) | (Op::Or, Some(Value::Bool(true))) => true,
        (Op::OrElse, Some(_)) => true,
        (op, _) if op.is_constant() => return Vec::new(),
        _ => false,
    };
    if needs_only_first && construct != node {
        return inputs[..1].to_vec();
    }
    let mut parts = inputs.to_vec();
    // The pieces that `concat` joined hang under the sum that it replaced.
    if let Some(derive) = graph.derive(construct).filter(|it| it.rule == Rule::Concat) {
        parts.extend(graph.inputs(derive.from));
    }
    parts
}

/// Every node that these functions run on, once each.
pub(crate) fn all_nodes(graph: &Graph, functions: &[NodeId]) -> impl Iterator<Item = NodeId> {
    let mut seen = vec![false; graph.len()];
    let mut pending = Vec::from_iter(functions.iter().rev().copied());
    std::iter::from_fn(move || {
        let node = std::iter::from_fn(|| pending.pop()).find(|node| !seen[node.index()])?;
        seen[node.index()] = true;
        pending.extend(graph.inputs(node).iter().rev());
        Some(node)
    })
}

/// Whether a node has no value of its own to list: parentheses, a plain hole, or an implicit step
/// such as a conversion.
pub(crate) fn is_wrapper(graph: &Graph, node: NodeId) -> bool {
    let construct = construct(graph, node);
    match graph.op(construct) {
        Op::Pass | Op::FieldInit(_) => true,
        Op::Format => graph.op(node) != Op::FoldedCall && graph.name(construct).is_none(),
        _ => {
            graph.op(node).is_constant()
                && variable_read(graph, node).is_none()
                && is_implicit(graph, node)
        }
    }
}

/// Whether checking added a node as a step of an expression, whose text it then does not stand for.
pub(crate) fn is_implicit(graph: &Graph, node: NodeId) -> bool {
    let helper = graph.checked(node);
    let derive = graph
        .derive(helper)
        .filter(|it| it.rule != Rule::Instantiate);
    let Some(whole) = derive.map(|derive| derive.from) else {
        return false;
    };
    let is_result = graph.op(whole) == Op::Pass && graph.inputs(whole) == [helper];
    // As each call gets of a default argument.
    let is_duplicate = (graph.kind(helper), graph.name(helper), graph.ty(helper))
        == (graph.kind(whole), graph.name(whole), graph.ty(whole));
    !is_result && !is_duplicate
}

/// The named variable whose value a constant is, by the rule `known`.
pub(crate) fn variable_read(graph: &Graph, node: NodeId) -> Option<NodeId> {
    let is_read = folding(graph, node)?.rule == Rule::Known;
    graph
        .def(node)
        .filter(|&variable| is_read && !graph.is_hidden(variable))
}

/// Whether a node is a variable that the program can name.
pub(crate) fn is_named_variable(graph: &Graph, node: NodeId) -> bool {
    graph.op(node).is_variable() && !graph.is_hidden(node)
}

/// Whether a node is a formal whose value is part of a copy.
pub(crate) fn is_baked(graph: &Graph, node: NodeId) -> bool {
    let is_formal = matches!(graph.op(node), Op::Param | Op::Capture);
    let rule = graph.derive(node).map(|derive| derive.rule);
    is_formal && rule == Some(Rule::Specialize) && graph.value(node).is_some()
}

/// Whether a parsed node only holds its operands, so that its text shows its value if theirs do.
pub(crate) fn only_holds(graph: &Graph, written: NodeId) -> bool {
    use Kind::{Entry, FInit, FStr, List, Lit, Map, Paren, Set, Struct, Un};
    matches!(graph.op(written), Op::Variant(_) | Op::Const)
        || matches!(
            graph.kind(written),
            Lit | Paren | Un | List | Map | Entry | Set | Struct | FInit | FStr
        )
}

/// The operation that made a node's value, past the names and parentheses that hand it on.
pub(crate) fn maker(graph: &Graph, node: NodeId) -> NodeId {
    let holder = |&node: &NodeId| {
        let held = match graph.op(node) {
            Op::Local | Op::Capture => graph.def(node),
            Op::Const => variable_read(graph, node),
            Op::Bind | Op::Pass => graph.inputs(node).first().copied(),
            _ => None,
        };
        held.map(|held| construct(graph, held))
    };
    let holders = std::iter::successors(Some(construct(graph, node)), holder);
    holders.take(graph.len()).last().unwrap_or(node)
}

/// What sets this field of a record, if the record's literal is in sight.
pub(crate) fn field_initialiser(graph: &Graph, record: NodeId, index: u32) -> Option<NodeId> {
    let literal = Some(maker(graph, record)).filter(|&it| graph.op(it) == Op::Record)?;
    let mut fields = graph.inputs(literal).iter().copied();
    fields.find(|&field| graph.op(field) == Op::FieldInit(index))
}

/// The same for a node that reads a field.
pub(crate) fn projected(graph: &Graph, node: NodeId) -> Option<NodeId> {
    let read = construct(graph, node);
    let Op::Field(index) = graph.op(read) else {
        return None;
    };
    field_initialiser(graph, *graph.inputs(read).first()?, index)
}

/// The functions of the residual program; of a failed build, all that were checked.
pub(crate) fn program_functions(graph: &Graph) -> &[NodeId] {
    match graph.program.residual {
        Some(_) => graph.residual_functions(),
        None => &graph.program.functions,
    }
}
