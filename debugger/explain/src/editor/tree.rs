//! Finds parsed nodes by their place.

use resid_graph::{FileId, Graph, Kind, NodeId, Span};

/// The imports and declarations of a file, with those of its sandboxes, in order.
pub(super) fn items(graph: &Graph, file: FileId) -> Vec<NodeId> {
    let mut units = graph.program.units.iter().copied();
    let mut pending = Vec::from_iter(units.find(|&unit| graph.span(unit).file == file));
    let mut items = Vec::new();
    while let Some(node) = pending.pop() {
        match graph.kind(node) {
            Kind::Unit | Kind::Sandbox => pending.extend(graph.operands(node).iter().rev()),
            Kind::Caps => {}
            _ => items.push(node),
        }
    }
    items
}

/// The text of a declaration, from its first annotation.
pub(super) fn extent(graph: &Graph, item: NodeId) -> Span {
    let first = graph.annotations(item).first().unwrap_or(&item);
    Span {
        start: graph.span(*first).start,
        ..graph.span(item)
    }
}

/// Whether a cursor is in a span, or just after it.
pub(super) fn touches(span: Span, cursor: Span) -> bool {
    (span.start..=span.end).contains(&cursor.start)
}

/// The import or declaration at a cursor.
pub(super) fn item_at(graph: &Graph, cursor: Span) -> Option<NodeId> {
    let mut items = items(graph, cursor.file).into_iter();
    items.rfind(|&item| touches(extent(graph, item), cursor))
}

/// That, and then each node inside it whose text holds the character after the cursor.
pub(super) fn path_to(graph: &Graph, cursor: Span) -> Vec<NodeId> {
    let inner = |&node: &NodeId| {
        let mut operands = graph.operands(node).iter().copied();
        operands.find(|&operand| {
            let span = graph.span(operand);
            (span.start..span.end).contains(&cursor.start)
        })
    };
    std::iter::successors(item_at(graph, cursor), inner).collect()
}
