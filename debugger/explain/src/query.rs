//! The debugger's questions to the graph. Each answer is whole lines of text.

use resid_graph::{Code, Graph, NodeId};

use crate::describe::node_line;
use crate::report::{Limits, Reporter};
use crate::select::{QueryError, Spot, node_named, nodes_at, nodes_named};

type Answer = Result<String, QueryError>;

/// A node, its edges, and what became of it.
pub fn node(graph: &Graph, id: u32) -> Answer {
    let node = node_named(graph, id)?;
    Ok(reporter(graph).on_each(&[node]).render())
}

/// The same for a variable of a frame, in that frame's body alone.
pub fn variable(graph: &Graph, variable: NodeId) -> String {
    reporter(graph).on_variable(variable).render()
}

/// The same for every node that starts at `FILE:LINE` or `FILE:LINE:COL`.
pub fn at(graph: &Graph, place: &str) -> Answer {
    let spot: Spot = place.parse()?;
    let nodes = nodes_at(graph, &spot)?;
    if nodes.is_empty() {
        return Ok(no_nodes_at(&spot));
    }
    Ok(reporter(graph).on_nodes(&nodes).render())
}

pub(crate) fn no_nodes_at(spot: &Spot) -> String {
    let column = spot.column.map(|column| format!(":{column}"));
    let (file, line) = (&spot.file, spot.line);
    format!(
        "no nodes start on {file}:{line}{}\n",
        column.unwrap_or_default()
    )
}

/// The same for each declaration of a name, with its uses.
pub fn sym(graph: &Graph, name: &str) -> Answer {
    let nodes = nodes_named(graph, name)?;
    Ok(reporter(graph).on_declarations(&nodes).render())
}

/// A node's operands, by position.
pub fn kids(graph: &Graph, id: u32) -> Answer {
    let node = node_named(graph, id)?;
    let mut output = node_line(graph, node) + "\n";
    for (position, &operand) in graph.operands(node).iter().enumerate() {
        output += &format!("  [{position}] {}\n", node_line(graph, operand));
    }
    if graph.operands(node).is_empty() {
        output += "  no operands\n";
    }
    Ok(output)
}

/// The code ranges of every function, or of the one with this name or symbol, copies included.
pub fn lowered(graph: &Graph, function: Option<&str>) -> Answer {
    let is_wanted = |&index: &usize| {
        let written = graph.origin(graph.code_function(index));
        function.is_none_or(|it| it == graph.code_symbol(index) || it == graph.name_text(written))
    };
    let wanted = Vec::from_iter((0..graph.code_count()).filter(is_wanted));
    if let Some(name) = function.filter(|_| wanted.is_empty()) {
        nodes_named(graph, name)?;
        return Err(QueryError::NoCode(name.to_owned()));
    }
    let (mut output, mut count) = (String::new(), 0);
    for code in wanted.into_iter().map(|index| graph.code(index)) {
        for range in &code.ranges {
            let (node, symbol) = (range.node, &code.symbol);
            output += &format!("{node} {symbol} [{:#x}, {:#x})\n", range.start, range.end);
        }
        count += code.ranges.len();
    }
    Ok(format!("{output}{count} range(s)\n"))
}

/// The node at an address, which lies at this offset in this code, and those that it derives from.
pub fn pc(graph: &Graph, address: u64, place: Option<(&Code, u32)>) -> String {
    let Some((code, offset)) = place else {
        return format!("{address:#x} no node\n");
    };
    let mut output = format!("{address:#x} {}+{offset:#x}\n", code.symbol);
    for (step, node) in graph.derivation(node_at(code, offset)).enumerate() {
        let relation = if step == 0 { "" } else { "  from " };
        output += &format!("  {relation}{}\n", node_line(graph, node));
    }
    output
}

/// The node that a byte of code stands for: at a statement's start, the statement.
pub(crate) fn node_at(code: &Code, offset: u32) -> NodeId {
    let anchored = code.anchor_at(offset).map(|anchor| anchor.node);
    anchored.or(code.node_at(offset)).unwrap_or(code.function)
}

fn reporter(graph: &Graph) -> Reporter<'_> {
    Reporter::new(graph, Limits::default())
}
