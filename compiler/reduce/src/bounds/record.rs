//! Puts what was found into the graph, with a verdict on every check.

use resid_graph::{BinaryOp, Builtin, Check, Fact, Graph, NodeId, Op};

/// What one walk has found about the nodes of a function. Nothing is said of those that it did not reach.
#[derive(Default)]
pub struct Findings {
    pub facts: Vec<(NodeId, Fact)>,
    /// The nodes whose check cannot fail.
    pub safe: Vec<NodeId>,
}

/// A check, the node that it belongs to, and the operands that it looks at.
struct Site {
    node: NodeId,
    check: Check,
    operands: Vec<NodeId>,
}

pub fn write(graph: &mut Graph, function: NodeId, mut findings: Findings) {
    for (node, fact) in findings.facts {
        graph.add_fact(node, fact);
    }
    findings.safe.sort_unstable();
    let nodes = graph.descendants(function);
    for mut site in Vec::from_iter(nodes.filter_map(|node| site(graph, node))) {
        let verdict = if findings.safe.binary_search(&site.node).is_ok() {
            Fact::Discharged(site.check, site.operands)
        } else {
            site.operands.retain(|&operand| is_vague(graph, operand));
            Fact::Kept(site.check, site.operands)
        };
        let is_verdict = |fact: &Fact| matches!(fact, Fact::Discharged(..) | Fact::Kept(..));
        debug_assert!(
            !graph.facts(site.node).iter().any(is_verdict),
            "functions share no check"
        );
        graph.add_fact(site.node, verdict);
    }
}

fn site(graph: &Graph, node: NodeId) -> Option<Site> {
    use BinaryOp::*;
    let is_integer = graph.types.integer(graph.ty(node)).is_some();
    let check = match graph.op(node) {
        Op::Builtin(Builtin::ListIndex | Builtin::ListWith) => Check::Bounds,
        Op::Binary(Add | Subtract | Multiply) if is_integer => Check::Overflow,
        Op::Binary(Divide | Remainder) if is_integer => Check::Division,
        Op::Convert if may_not_fit(graph, graph.sole_input(node), node) => Check::Overflow,
        Op::ForRange { .. } => {
            let counted = graph.range_loop(node);
            return may_not_fit(graph, counted.start, counted.binder).then(|| Site {
                node: counted.binder,
                check: Check::Overflow,
                operands: vec![counted.start, counted.end],
            });
        }
        _ => return None,
    };
    Some(Site {
        node,
        check,
        operands: graph.inputs(node).iter().copied().take(2).collect(),
    })
}

/// Whether both nodes are integers, and the type of the first has values that the second lacks.
fn may_not_fit(graph: &Graph, from: NodeId, to: NodeId) -> bool {
    match [from, to].map(|node| graph.types.integer(graph.ty(node))) {
        [Some(from), Some(to)] if from.signed == to.signed => to.bits < from.bits,
        [Some(from), Some(to)] => from.signed || to.bits <= from.bits,
        _ => false,
    }
}

fn is_vague(graph: &Graph, operand: NodeId) -> bool {
    let is_bound = |fact: &Fact| matches!(fact, Fact::Range { .. } | Fact::Length { .. });
    graph.value(operand).is_none() && !graph.facts(operand).iter().any(is_bound)
}
