//! The debugger's questions to the graph. Each answer is whole lines of text.

use resid_graph::{Code, CodeRange, Graph, NodeId, Site};

use crate::describe::{Place, node_line};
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
    let is_named = |code| function.is_none_or(|it| it == graph.name_text(graph.origin(code)));
    let (mut output, mut count) = (String::new(), 0);
    for index in 0..graph.code_count() {
        let is_whole =
            is_named(graph.code_function(index)) || function == Some(graph.code_symbol(index));
        if !is_whole && !graph.code(0).is_optimised {
            continue;
        }
        let code = graph.code(index);
        let is_wanted = |range: &&CodeRange| {
            is_whole || code.sites_of(range).any(|site| is_named(site.function))
        };
        for range in code.ranges.iter().filter(is_wanted) {
            let (node, symbol) = (range.node, &code.symbol);
            output += &format!("{node} {symbol} [{:#x}, {:#x})", range.start, range.end);
            for call in code.sites_of(range).skip(1) {
                output += &format!(" in {}", call.node);
            }
            output += "\n";
            count += 1;
        }
    }
    if let Some(name) = function.filter(|_| count == 0) {
        nodes_named(graph, name)?;
        return Err(QueryError::NoCode(name.to_owned()));
    }
    Ok(format!("{output}{count} range(s)\n"))
}

/// The node at an address, which lies at this offset in this code, and those that it derives from.
pub fn pc(graph: &Graph, address: u64, place: Option<(&Code, u32)>) -> String {
    let Some((code, offset)) = place else {
        return format!("{address:#x} no node\n");
    };
    let sites = sites_at(code, offset);
    let mut output = format!("{address:#x} {}+{offset:#x}\n", code.symbol);
    for (step, node) in graph.derivation(sites[0].node).enumerate() {
        let relation = if step == 0 { "" } else { "  from " };
        output += &format!("  {relation}{}\n", node_line(graph, node));
    }
    output + &inlining(graph, &sites)
}

/// A line for each call that the first of these sites was inlined through.
pub(crate) fn inlining(graph: &Graph, sites: &[Site]) -> String {
    let line = |pair: &[Site]| {
        let [inner, outer] = [0, 1].map(|it| graph.function_name(pair[it].function));
        let place = Place::of(graph, pair[1].node);
        format!("{inner} is inlined into {outer} at {place}\n")
    };
    sites.windows(2).map(line).collect()
}

/// What a byte of code stands for, which at a statement's start is the statement; and then each call
/// that it was inlined through.
pub(crate) fn sites_at(code: &Code, offset: u32) -> Vec<Site> {
    let mut sites = Vec::from_iter(code.sites_at(offset));
    if let Some(anchor) = code.anchor_at(offset) {
        sites[0].node = anchor.node;
    }
    sites
}

fn reporter(graph: &Graph) -> Reporter<'_> {
    Reporter::new(graph, Limits::default())
}
