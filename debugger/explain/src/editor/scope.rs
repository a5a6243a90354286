//! The variables that are in scope at a cursor. They are read from the parsed nodes, as a function
//! that is generic or has errors lacks inputs.

use resid_graph::{Graph, Kind, NodeId, Span};
use rustc_hash::FxHashSet;

use super::tree::path_to;

/// Innermost first, without those that are hidden.
pub fn variables_at(graph: &Graph, cursor: Span) -> Vec<NodeId> {
    let path = path_to(graph, cursor);
    let mut variables = Vec::new();
    for (depth, &node) in path.iter().enumerate() {
        let operands = graph.operands(node);
        let is_in = |body: Option<&NodeId>| body.is_some() && body == path.get(depth + 1);
        let declaring = match graph.kind(node) {
            Kind::Block | Kind::BExpr | Kind::With | Kind::Lambda | Kind::Arm => operands,
            Kind::Fn | Kind::For if is_in(operands.last()) => operands,
            Kind::If | Kind::While if is_in(operands.get(1)) => operands,
            _ => &[],
        };
        for &earlier in declaring {
            if graph.span(earlier).end <= cursor.start {
                variables.extend(declared_by(graph, earlier));
            }
        }
    }
    variables.reverse();
    let mut seen = FxHashSet::default();
    variables.retain(|&it| !graph.is_hidden(it) && seen.insert(graph.name(it)));
    variables
}

fn declared_by(graph: &Graph, node: NodeId) -> Vec<NodeId> {
    match (graph.kind(node), graph.operands(node)) {
        (Kind::Param | Kind::LParam | Kind::Bind | Kind::RBind, _) => vec![node],
        (Kind::Pat, names) | (Kind::Destr, [names @ .., _]) => names.to_vec(),
        (Kind::LetPat, &[pattern, _]) => declared_by(graph, pattern),
        _ => Vec::new(),
    }
}
