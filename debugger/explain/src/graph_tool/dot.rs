//! Drawings for Graphviz. Invariant: a program's text only ever appears inside `quoted`.

use std::io::{self, Write};

use resid_graph::{Graph, NodeId, State};
use rustc_hash::FxHashSet;

use super::calls::CallGraph;
use crate::describe::{Place, fact_text, reason_text, value_text};

pub(super) fn calls(calls: &CallGraph, out: &mut impl Write) -> io::Result<()> {
    writeln!(out, "digraph calls {{\n  node [shape=box];")?;
    for (caller, callees) in &calls.0 {
        writeln!(out, "  {};", quoted(caller))?;
        for callee in callees {
            writeln!(out, "  {} -> {};", quoted(caller), quoted(callee))?;
        }
    }
    writeln!(out, "}}")
}

/// The nodes that are at most `depth` outgoing edges from `root`.
pub(super) fn neighbourhood(
    graph: &Graph,
    root: NodeId,
    depth: u32,
    out: &mut impl Write,
) -> io::Result<()> {
    writeln!(out, "digraph kg {{\n  node [shape=box, style=filled];")?;
    let mut seen = FxHashSet::from_iter([root]);
    let mut ring = vec![root];
    let mut distance = 0;
    while !ring.is_empty() {
        for node in std::mem::take(&mut ring) {
            let (label, fill) = (quoted(&label(graph, node)), fill(graph.state(node)));
            writeln!(out, "  n{} [label={label}, fillcolor={fill}];", node.0)?;
            if distance == depth {
                continue;
            }
            for (target, attributes) in edges(graph, node) {
                writeln!(out, "  n{} -> n{}{attributes};", node.0, target.0)?;
                ring.extend(seen.insert(target).then_some(target));
            }
        }
        distance += 1;
    }
    writeln!(out, "}}")
}

fn edges(graph: &Graph, node: NodeId) -> Vec<(NodeId, String)> {
    let operands = graph.operands(node).iter();
    let mut edges: Vec<_> = operands.map(|&operand| (operand, String::new())).collect();
    edges.extend(graph.def(node).map(|def| (def, " [style=dashed]".into())));
    let seq = graph.seq(node);
    edges.extend(seq.map(|before| (before, " [style=bold, label=\"seq\"]".into())));
    edges.extend(graph.derive(node).map(|derive| {
        let attributes = format!(" [style=dotted, label={}]", quoted(derive.rule.name()));
        (derive.from, attributes)
    }));
    edges
}

fn label(graph: &Graph, node: NodeId) -> String {
    let title = format!(
        "{node} {} {}",
        graph.kind(node).name(),
        graph.name_text(node)
    );
    let mut lines = vec![title.trim_end().to_owned()];
    lines.extend(value_text(graph, node).map(|value| format!("= {value}")));
    lines.push(graph.types.text(graph.ty(node)));
    let state: &str = graph.state(node).into();
    lines.push(match graph.reason(node) {
        Some(reason) => format!("{state}, {}", reason_text(reason)),
        None => state.to_owned(),
    });
    let facts = graph.facts(node);
    lines.extend(facts.iter().map(|fact| fact_text(graph, node, fact)));
    lines.push(Place::of(graph, node).to_string());
    lines.retain(|line| !line.is_empty());
    lines.join("\n")
}

fn fill(state: State) -> &'static str {
    match state {
        State::Known => "palegreen",
        State::Effect => "lightpink",
        State::Residual => "moccasin",
        State::Invalid => "gray",
    }
}

/// In a label Graphviz reads backslashes, and also HTML's entities.
fn quoted(text: &str) -> String {
    let mut quoted = String::from('"');
    for character in text.chars() {
        match character {
            '"' | '\\' => quoted.extend(['\\', character]),
            '&' => quoted.push_str("&amp;"),
            '\n' => quoted.push_str("\\n"),
            _ if character.is_control() => quoted.push(' '),
            _ => quoted.push(character),
        }
    }
    quoted + "\""
}
