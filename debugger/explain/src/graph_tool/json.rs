//! The graph as JSON, in the form that `docs/explain.md` promises to scripts.
//!
//! Invariant: within a version, keys are only added. Nodes are written one a line, as they are read.

use std::io::{self, Write};

use resid_graph::{Check, CodeRange, Fact, Graph, NodeId, Position, Reason, State, TypeId};
use rustc_hash::FxHashMap;
use serde::Serialize;
use serde_json::{Value as Json, json};

use crate::describe::{excerpt, reason_parts, value_type};

const VERSION: u32 = 1;
/// A value is cut short with `...` after about this many bytes.
const LONGEST_VALUE: usize = 16 << 10;

#[derive(Serialize)]
struct Node<'a> {
    id: u32,
    kind: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    name: Option<&'a str>,
    #[serde(rename = "type")]
    ty: String,
    knowledge: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    value: Option<String>,
    deps: Vec<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    def: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    seq: Option<u32>,
    effects: Vec<&'static str>,
    capabilities: Vec<&'static str>,
    span: [u32; 5],
    #[serde(skip_serializing_if = "Option::is_none")]
    provider: Option<Json>,
    #[serde(skip_serializing_if = "Option::is_none")]
    derive: Option<Derive>,
    #[serde(skip_serializing_if = "Option::is_none")]
    docs: Option<&'a str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<Why>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    facts: Vec<Json>,
    #[serde(skip_serializing_if = "Option::is_none")]
    lowered: Option<&'a Vec<Lowered<'a>>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    location: Option<&'a Location<'a>>,
    hash: String,
}

#[derive(Serialize)]
struct Derive {
    from: u32,
    rule: &'static str,
}

#[derive(Serialize)]
struct Why {
    kind: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    dep: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    detail: Option<&'static str>,
}

#[derive(Serialize)]
struct Lowered<'a> {
    symbol: &'a str,
    start: u32,
    end: u32,
    /// The calls that the node was inlined through, innermost first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    inlined: Vec<NodeId>,
}

#[derive(Serialize)]
struct Location<'a> {
    symbol: &'a str,
    frame_offset: i32,
}

/// The lowered edges by node, which the graph keeps by function.
#[derive(Default)]
struct Machine<'a> {
    code: FxHashMap<NodeId, Vec<Lowered<'a>>>,
    slots: FxHashMap<NodeId, Location<'a>>,
}

pub(super) fn write(graph: &Graph, out: &mut impl Write) -> io::Result<()> {
    let sources = graph.sources().iter();
    let sources = sources.map(|source| json!({ "path": source.path, "hash": hex(source.hash) }));
    let roots = json!({
        "source": numbers(&graph.program.units),
        "residual": numbers(graph.program.residual.as_slice()),
    });
    let sources = Json::from_iter(sources);
    write!(
        out,
        r#"{{"version":{VERSION},"source":{sources},"roots":{roots},"nodes":["#
    )?;
    let (machine, hashes) = (Machine::of(graph), graph.node_hashes());
    for id in graph.ids() {
        out.write_all(if id.0 == 0 { b"\n" } else { b",\n" })?;
        serde_json::to_writer(&mut *out, &node(graph, id, &machine, hashes[id.index()]))?;
    }
    writeln!(out, "\n]}}")
}

impl<'a> Machine<'a> {
    fn of(graph: &'a Graph) -> Self {
        let mut machine = Self::default();
        for code in (0..graph.code_count()).map(|index| graph.code(index)) {
            let symbol = code.symbol.as_str();
            let parts = code.ranges.iter().chain(&code.fused);
            let parts = parts.filter(|range| range.node != code.function);
            let whole = CodeRange {
                start: 0,
                end: code.size(),
                node: code.function,
                inlined: None,
            };
            for range in parts.chain([&whole]) {
                let calls = code.sites_of(range).skip(1);
                machine.code.entry(range.node).or_default().push(Lowered {
                    symbol,
                    start: range.start,
                    end: range.end,
                    inlined: calls.map(|call| call.node).collect(),
                });
            }
            for slot in &code.slots {
                let location = Location {
                    symbol,
                    frame_offset: slot.offset,
                };
                machine.slots.insert(slot.variable, location);
            }
        }
        machine
    }
}

fn node<'a>(graph: &'a Graph, id: NodeId, machine: &'a Machine<'a>, hash: [u8; 32]) -> Node<'a> {
    let families = graph.capabilities(id).families();
    let facts = graph.facts(id);
    Node {
        id: id.0,
        kind: graph.kind(id).name(),
        name: graph.name(id).map(|name| graph.text(name)),
        ty: graph.types.text(graph.ty(id)),
        knowledge: graph.state(id).into(),
        value: (graph.state(id) == State::Known).then(|| value(graph, id)),
        deps: numbers(graph.operands(id)),
        def: graph.def(id).map(|def| def.0),
        seq: graph.seq(id).map(|before| before.0),
        effects: graph.effects(id).names(),
        capabilities: families.map(|family| family.name()).collect(),
        span: span(graph, id),
        provider: provider(graph, id),
        derive: graph.derive(id).map(|derive| Derive {
            from: derive.from.0,
            rule: derive.rule.name(),
        }),
        docs: graph.docs(id),
        reason: graph.reason(id).map(why),
        facts: facts.iter().map(|it| fact(graph, id, it)).collect(),
        lowered: machine.code.get(&id),
        location: machine.slots.get(&id),
        hash: hex(hash),
    }
}

/// What never runs, such as a type, stands for itself.
fn value(graph: &Graph, id: NodeId) -> String {
    match graph.value(id) {
        Some(value) => value.show(graph, value_type(graph, id), LONGEST_VALUE),
        None => excerpt(graph, id),
    }
}

fn span(graph: &Graph, id: NodeId) -> [u32; 5] {
    let span = graph.span(id);
    let source = graph.source(span.file);
    let [start, end]: [Position; 2] = [span.start, span.end].map(|offset| source.position(offset));
    [span.file.0, start.line, start.column, end.line, end.column]
}

fn provider(graph: &Graph, id: NodeId) -> Option<Json> {
    let provenance = graph.provenance(id)?;
    let arguments = provenance.arguments.iter();
    let arguments = arguments.map(|argument| argument.show(graph, TypeId::STR, LONGEST_VALUE));
    Some(json!({ "verb": provenance.verb.name(), "arguments": Json::from_iter(arguments) }))
}

fn why(reason: Reason) -> Why {
    let (kind, detail) = reason_parts(reason);
    let dep = match reason {
        Reason::Unknown(dep) => dep.map(|dep| dep.0),
        _ => None,
    };
    Why { kind, dep, detail }
}

fn fact(graph: &Graph, id: NodeId, fact: &Fact) -> Json {
    let check = |kind: &str, check: &Check, nodes| {
        let tag: &str = check.into();
        json!({ "kind": kind, "tag": tag, "nodes": numbers(nodes) })
    };
    match fact {
        Fact::Range { low, high } => {
            json!({ "kind": "range", "lo": bound(*low), "hi": bound(*high) })
        }
        Fact::Length { low, high } => json!({ "kind": "length", "lo": low, "hi": high }),
        Fact::Failed(trace) => {
            json!({ "kind": "failed", "nodes": numbers(&[trace.place]), "stack": trace.stack(graph) })
        }
        Fact::Nonzero => json!({ "kind": "nonzero" }),
        Fact::Tag(tag) => {
            let variant = graph.types.variants(graph.ty(id)).get(*tag as usize);
            json!({ "kind": "tag", "tag": variant.map(|variant| &variant.name) })
        }
        Fact::Fields(nodes) => json!({ "kind": "fields", "nodes": numbers(nodes) }),
        Fact::Discharged(dropped, nodes) => check("discharged", dropped, nodes),
        Fact::Kept(kept, nodes) => check("check", kept, nodes),
        Fact::Shared(sharing) => json!({
            "kind": "copy",
            "tag": <&str>::from(sharing.keeper),
            "update": sharing.update,
            "later_use": sharing.later_use,
        }),
    }
}

/// Beyond 64 bits, where few readers of JSON have numbers, it is text.
fn bound(number: i128) -> Json {
    serde_json::Number::from_i128(number).map_or_else(|| number.to_string().into(), Json::Number)
}

fn numbers(nodes: &[NodeId]) -> Vec<u32> {
    nodes.iter().map(|node| node.0).collect()
}

fn hex(hash: [u8; 32]) -> String {
    blake3::Hash::from(hash).to_string()
}
