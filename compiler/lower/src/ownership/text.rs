//! The ownership tables of a function as text, one finding a line.

use super::place::Place;
use super::tables::Ownership;
use resid_graph::{NodeId, Op, Sharing};

/// `shared` has the shared updates of the whole program.
pub(crate) fn text(
    ownership: &Ownership,
    function: NodeId,
    shared: &[(NodeId, Sharing)],
) -> String {
    let (plan, lives) = (ownership.plan, ownership.lives(function));
    let graph = plan.graph;
    let quoted = |node| {
        let text = graph.source_text(node).lines().next().unwrap_or("");
        format!("`{text}` (line {})", graph.line(node))
    };
    let mut lines = Vec::new();
    for node in graph.descendants(function) {
        let is_counted = plan.is_counted(graph.ty(node));
        if is_counted && graph.op(node) == Op::Param {
            let demand = format!("{:?}", ownership.demands.of(node)).to_lowercase();
            lines.push(format!("  {demand} {}\n", graph.name_text(node)));
        }
        if is_counted && lives.last_read(node) != 0 && Place::read_by(plan, node).is_some() {
            lines.push(format!("  last read {}\n", quoted(node)));
        }
        for (_, sharing) in shared.iter().filter(|it| it.0 == node) {
            let [site, update, cause] = [node, sharing.update, sharing.later_use].map(quoted);
            let keeper = <&str>::from(sharing.keeper);
            lines.push(format!("  shared {site} for {update}: {keeper} {cause}\n"));
        }
    }
    lines.concat()
}
