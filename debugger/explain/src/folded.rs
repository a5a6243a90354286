//! The values that are worth showing beside the code: of the largest expressions that were folded.

use resid_graph::{FileId, Graph, Kind, NodeId, Op, Rule, TypeId};

/// Those under these pieces of reduced code, in order of place.
pub fn folded_under(graph: &Graph, mut pending: Vec<NodeId>) -> Vec<NodeId> {
    let mut folded = Vec::new();
    while let Some(node) = pending.pop() {
        // A pattern or an arm can be known too, and an open range has an end that nobody wrote.
        let is_folded = graph.op(node).is_constant()
            && graph.derive(node).is_some_and(|it| it.rule.is_reduction());
        if !is_folded || graph.ty(node) == TypeId::VOID {
            pending.extend(graph.inputs(node));
        } else if is_news(graph, node) {
            folded.push(node);
        }
    }
    folded.sort_by_key(|&node| graph.span(node));
    folded
}

/// Those in the general bodies of a file. The instances of a generic function share their text but
/// not their values, so they have none.
pub fn folded_in_file(graph: &Graph, file: FileId) -> Vec<NodeId> {
    let is_written_here = |&it: &NodeId| graph.span(it).file == file && graph.derive(it).is_none();
    let mut pending = graph.program.functions.clone();
    pending.retain(is_written_here);
    let mut bodies = Vec::new();
    while let Some(function) = pending.pop() {
        let lambdas = graph.descendants(function);
        let lambdas = lambdas.filter(|&node| graph.op(node) == Op::MakeClosure);
        pending.extend(lambdas.filter_map(|lambda| graph.def(lambda)));
        bodies.push(graph.working_code(function));
    }
    let mut folded = folded_under(graph, bodies);
    folded.dedup_by_key(|node| graph.span(*node));
    folded
}

/// Not if the source already spells the value out, or if it is not the value of its source text:
/// what checking adds, such as a default argument, borrows the span of a whole expression.
fn is_news(graph: &Graph, constant: NodeId) -> bool {
    let is_added = |part: NodeId| {
        graph.derive(part).is_some_and(|derive| {
            derive.rule == Rule::Elaborate
                && (graph.op(part).is_constant() || graph.ty(part) != graph.ty(derive.from))
        })
    };
    !is_made_of_literals(graph, graph.origin(constant)) && !graph.derivation(constant).any(is_added)
}

/// Whether a parsed node is a literal, or is built of nothing else.
pub fn is_made_of_literals(graph: &Graph, node: NodeId) -> bool {
    use Kind::{BExpr, EmptyB, Entry, FInit, FStr, Lambda, List, Lit, Map, Paren, Set, Struct, Un};
    match graph.kind(node) {
        Lit | EmptyB | Lambda => true,
        Un | Paren | BExpr | List | Set | Map | Entry | Struct | FInit | FStr => {
            let mut operands = graph.operands(node).iter();
            operands.all(|&operand| is_made_of_literals(graph, operand))
        }
        _ => false,
    }
}
