//! The words for one node: its place, source text, value, reason, facts, and the node line.
//!
//! Invariant: each text is one line of bounded length, whatever the program holds.

use std::fmt;

use resid_graph::{Check, Fact, Graph, NodeId, Reason, Rule, Span, State, TypeId, Value};
use serde::Serialize;

/// About the most characters that are shown of a node's source.
const EXCERPT_CHARS: usize = 72;
/// About the most bytes that are shown of a value.
const VALUE_BYTES: usize = 120;

/// Where a node starts. It prints as `FILE:LINE:COL`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Place {
    /// As the compiler was given it.
    pub path: String,
    /// From 1.
    pub line: u32,
    /// From 1, in code points.
    pub column: u32,
}

impl Place {
    pub(crate) fn of(graph: &Graph, node: NodeId) -> Self {
        let position = graph.position(node);
        Self {
            path: graph.source(graph.span(node).file).path.clone(),
            line: position.line,
            column: position.column,
        }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}:{}:{}", self.path, self.line, self.column)
    }
}

/// The start of a node's source text, up to the end of its first line.
pub(crate) fn excerpt(graph: &Graph, node: NodeId) -> String {
    clipped(graph.source_text(node), EXCERPT_CHARS)
}

/// The start of the line on which a node starts.
pub(crate) fn line_excerpt(graph: &Graph, node: NodeId) -> String {
    let line = graph.source(graph.span(node).file).line(graph.line(node));
    clipped(line.unwrap_or_default().trim_start(), EXCERPT_CHARS)
}

/// The first line of a text, with `...` if there is more, and with no control character.
pub(crate) fn clipped(text: &str, limit: usize) -> String {
    let mut rest = text.chars().peekable();
    let mut line = String::new();
    for _ in 0..limit {
        let Some(character) = rest.next_if(|&character| character != '\n') else {
            break;
        };
        line.push(if character.is_control() {
            ' '
        } else {
            character
        });
    }
    match rest.peek() {
        Some('\n') => format!("{} ...", line.trim_end()),
        Some(_) => line + "...",
        None => line,
    }
}

/// A node's value. A statement that gives nothing has none.
pub(crate) fn value_text(graph: &Graph, node: NodeId) -> Option<String> {
    let value = graph.value(node).filter(|&value| *value != Value::Void)?;
    Some(brief(graph, value, value_type(graph, node)))
}

/// The start of a value, on one line.
pub(crate) fn brief(graph: &Graph, value: &Value, ty: TypeId) -> String {
    escaped(&value.quote(graph, ty, VALUE_BYTES))
}

/// Spells out control characters, so that a value keeps to its line and cannot control the terminal.
pub fn escaped(value: &str) -> String {
    let mut text = String::with_capacity(value.len());
    for letter in value.chars() {
        match letter.is_control() {
            true => text.extend(letter.escape_default()),
            false => text.push(letter),
        }
    }
    text
}

/// The type of a node's value. A `return` is `Void` itself, and holds the value that it gives.
pub(crate) fn value_type(graph: &Graph, node: NodeId) -> TypeId {
    match (graph.ty(node), graph.inputs(node).last()) {
        (TypeId::VOID | TypeId::NONE, Some(&given)) => graph.ty(given),
        (ty, _) => ty,
    }
}

pub(crate) fn state_name(state: State) -> &'static str {
    state.into()
}

/// A reason's kind, and the effect, family or budget that it names.
pub(crate) fn reason_parts(reason: Reason) -> (&'static str, Option<&'static str>) {
    match reason {
        Reason::Unknown(_) => ("unknown", None),
        Reason::Effect(builtin) => ("effect", builtin.effect()),
        Reason::Abort => ("effect", Some("abort")),
        Reason::Spawn => ("effect", Some("spawn")),
        Reason::Capability(family) => ("capability", Some(family.name())),
        Reason::Annotated => ("annotated", None),
        Reason::Budget(kind) => ("budget", Some(kind.into())),
        Reason::Loop => ("loop", None),
        Reason::Whistle => ("whistle", None),
    }
}

/// Such as `unknown on #4` or `effect(args.count)`.
pub(crate) fn reason_text(reason: Reason) -> String {
    match (reason, reason_parts(reason)) {
        (Reason::Unknown(Some(dep)), _) => format!("unknown on {dep}"),
        (_, (kind, Some(detail))) => format!("{kind}({detail})"),
        (_, (kind, None)) => kind.to_owned(),
    }
}

/// Such as `range [0, 255]` or `discharged bounds using #3 #5`.
pub(crate) fn fact_text(graph: &Graph, node: NodeId, fact: &Fact) -> String {
    let ids = |nodes: &[NodeId]| String::from_iter(nodes.iter().map(|node| format!(" {node}")));
    let check_text = |verb: &str, check: Check, link: &str, nodes: &[NodeId]| {
        let link = if nodes.is_empty() { "" } else { link };
        format!("{verb} {}{link}{}", <&str>::from(check), ids(nodes))
    };
    match fact {
        Fact::Range { low, high } => format!("range [{low}, {high}]"),
        Fact::Failed(trace) => format!("failed at {}", trace.place),
        Fact::Nonzero => "nonzero".to_owned(),
        Fact::Length { low, high } => format!("length [{low}, {high}]"),
        Fact::Tag(index) => {
            let variant = graph.types.variants(graph.ty(node)).get(*index as usize);
            format!("tag {}", variant.map_or("?", |variant| &variant.name))
        }
        Fact::Fields(nodes) => format!("fields{}", ids(nodes)),
        Fact::Discharged(check, nodes) => check_text("discharged", *check, " using", nodes),
        Fact::Kept(check, nodes) => check_text("check", *check, " lacking", nodes),
        Fact::Shared(sharing) => format!("copy at {} for {}", sharing.update, sharing.later_use),
    }
}

/// `#ID KIND[ NAME][: TYPE] STATE[ = VALUE][, REASON][, FACTS][ effects E][ <- RULE #FROM] @ PLACE`.
pub fn node_line(graph: &Graph, node: NodeId) -> String {
    Described::of(graph, node).to_string()
}

/// All that the node line says of a node, and its source text. It prints as that line.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct Described {
    pub id: NodeId,
    kind: &'static str,
    #[serde(skip_serializing_if = "String::is_empty")]
    name: String,
    #[serde(rename = "type")]
    type_name: String,
    knowledge: &'static str,
    #[serde(skip_serializing_if = "Option::is_none")]
    value: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    reason: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    facts: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    effects: Vec<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    derive: Option<DeriveEdge>,
    pub text: String,
    place: Place,
}

#[derive(Clone, Debug, Serialize)]
struct DeriveEdge {
    from: NodeId,
    rule: &'static str,
}

impl Described {
    pub fn is_rebuilt(&self) -> bool {
        let rule = self.derive.as_ref().map(|derive| derive.rule);
        rule == Some(Rule::Rebuild.name())
    }

    pub fn of(graph: &Graph, node: NodeId) -> Self {
        let facts = graph.facts(node);
        Self {
            id: node,
            kind: graph.kind(node).name(),
            name: clipped(graph.name_text(node), EXCERPT_CHARS),
            type_name: graph.types.text(graph.ty(node)),
            knowledge: state_name(graph.state(node)),
            value: value_text(graph, node),
            reason: graph.reason(node).map(reason_text),
            facts: Vec::from_iter(facts.iter().map(|fact| fact_text(graph, node, fact))),
            effects: graph.effects(node).names(),
            derive: graph.derive(node).map(|derive| DeriveEdge {
                from: derive.from,
                rule: derive.rule.name(),
            }),
            text: excerpt(graph, node),
            place: Place::of(graph, node),
        }
    }
}

impl fmt::Display for Described {
    fn fmt(&self, line: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(line, "{} {}", self.id, self.kind)?;
        if !self.name.is_empty() {
            write!(line, " {}", self.name)?;
        }
        if !self.type_name.is_empty() {
            write!(line, ": {}", self.type_name)?;
        }
        write!(line, " {}", self.knowledge)?;
        if let Some(value) = &self.value {
            write!(line, " = {value}")?;
        }
        for clause in self.reason.iter().chain(&self.facts) {
            write!(line, ", {clause}")?;
        }
        if !self.effects.is_empty() {
            write!(line, " effects {}", self.effects.join(" "))?;
        }
        if let Some(DeriveEdge { from, rule }) = &self.derive {
            write!(line, " <- {rule} {from}")?;
        }
        write!(line, " @ {}", self.place)
    }
}

/// Whether one span lies within another.
pub(crate) fn encloses(outer: Span, inner: Span) -> bool {
    outer.file == inner.file && outer.start <= inner.start && inner.end <= outer.end
}

/// Such as `1 step` or `3 steps`.
pub(crate) fn counted<N: fmt::Display + PartialEq + From<u8>>(count: N, noun: &str) -> String {
    let plural = if count == N::from(1) { "" } else { "s" };
    format!("{count} {noun}{plural}")
}
