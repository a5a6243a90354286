//! Finds the nodes that a user means by a number, a place or a name.

use std::cmp::Reverse;
use std::path::{Component, Path};

use resid_graph::{FileId, Graph, Kind, Name, NodeId, Op};
use rustc_hash::FxHashMap;

use crate::describe::clipped;

/// How alike a name must be to be suggested, from 0 to 1.
const SUGGESTION_LIKENESS: f64 = 0.8;
/// The most characters of a user's own text that an error repeats.
const ECHO_CHARS: usize = 80;

/// Why a question has no answer.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs)] // Each message is its variant's description.
pub enum QueryError {
    #[error("there is no node #{id}; the graph has {count} nodes, counted from #0")]
    NoNode { id: u32, count: usize },
    #[error("`{0}` is not a place; write FILE:LINE or FILE:LINE:COL, counted from 1")]
    NotAPlace(String),
    #[error("no source file matches `{file}`; the program has {known}")]
    NoFile { file: String, known: String },
    #[error("`{file}` matches several source files: {matching}; give more of the path")]
    AmbiguousFile { file: String, matching: String },
    #[error("{path} has no line {line}; it ends at line {last}")]
    NoLine { path: String, line: u32, last: u32 },
    #[error("nothing in the program is named `{name}`{hint}")]
    NoName { name: String, hint: String },
    #[error("no function named `{0}` has machine code; `sym {0}` says what became of it")]
    NoCode(String),
}

/// Reads a node's number from a command line, with or without its `#`.
pub(crate) fn node_number(text: &str) -> Result<u32, &'static str> {
    let number = text.strip_prefix('#').unwrap_or(text).parse();
    number.map_err(|_| "write a node's number, such as 40")
}

/// The node with this number.
pub(crate) fn node_named(graph: &Graph, id: u32) -> Result<NodeId, QueryError> {
    let count = graph.saved_ids().len();
    let node = Some(NodeId(id)).filter(|node| node.index() < count);
    node.ok_or(QueryError::NoNode { id, count })
}

/// The source file whose path is this one, or ends with it. A longer path to the same file serves too.
pub(crate) fn file_named(graph: &Graph, name: &str) -> Result<FileId, QueryError> {
    let parts = |path| {
        let parts = Path::new(path).components();
        Vec::from_iter(parts.filter(|part| matches!(part, Component::Normal(_))))
    };
    let wanted = parts(name);
    let files = || (0..graph.sources().len()).map(FileId::new);
    let matching = |matches: &dyn Fn(&[Component]) -> bool| {
        let is_match = |&file: &FileId| matches(&parts(&graph.source(file).path));
        Some(Vec::from_iter(files().filter(is_match))).filter(|found| !found.is_empty())
    };
    let found = matching(&|path| path == wanted)
        .or_else(|| matching(&|path| !wanted.is_empty() && path.ends_with(&wanted)))
        .or_else(|| matching(&|path| !path.is_empty() && wanted.ends_with(path)));
    let paths = |files: Vec<FileId>| {
        let paths = files.iter().map(|&file| graph.source(file).path.as_str());
        clipped(&Vec::from_iter(paths).join(", "), 4 * ECHO_CHARS)
    };
    let file = clipped(name, ECHO_CHARS);
    match found {
        Some(found) if found.len() == 1 => Ok(found[0]),
        Some(found) => Err(QueryError::AmbiguousFile {
            file,
            matching: paths(found),
        }),
        None => Err(QueryError::NoFile {
            file,
            known: paths(files().collect()),
        }),
    }
}

/// `FILE:LINE` or `FILE:LINE:COL`, as a user wrote it.
#[derive(Clone, Debug)]
pub(crate) struct Spot {
    pub file: String,
    pub line: u32,
    pub column: Option<u32>,
}

impl std::str::FromStr for Spot {
    type Err = QueryError;

    fn from_str(text: &str) -> Result<Self, QueryError> {
        fn split_number(text: &str) -> Option<(&str, u32)> {
            let (rest, number) = text.rsplit_once(':')?;
            Some((rest, number.parse().ok()?))
        }
        let spot = split_number(text).map(|(rest, last)| match split_number(rest) {
            Some((file, line)) => (file, line, Some(last)),
            None => (rest, last, None),
        });
        match spot {
            Some((file, line @ 1.., column)) if !file.is_empty() && column != Some(0) => Ok(Self {
                file: file.to_owned(),
                line,
                column,
            }),
            _ => Err(QueryError::NotAPlace(clipped(text, ECHO_CHARS))),
        }
    }
}

/// The parsed nodes that start on a line, each before those within it. With a column, those that
/// start there, or else the smallest one that covers it.
pub(crate) fn nodes_at(graph: &Graph, spot: &Spot) -> Result<Vec<NodeId>, QueryError> {
    let file = file_named(graph, &spot.file)?;
    let source = graph.source(file);
    let line = source.line_range(spot.line);
    let line = line.ok_or_else(|| QueryError::NoLine {
        path: source.path.clone(),
        line: spot.line,
        last: source.line_count(),
    })?;
    let starts_on_line = |&node: &NodeId| {
        let span = graph.span(node);
        span.file == file && line.contains(&span.start) && graph.derive(node).is_none()
    };
    let mut nodes = Vec::from_iter(graph.saved_ids().filter(starts_on_line));
    nodes.retain(|&node| graph.kind(node) != Kind::Unit);
    nodes.sort_by_key(|&node| {
        (
            graph.span(node).start,
            Reverse((graph.span(node).end, node)),
        )
    });
    let Some(column) = spot.column else {
        return Ok(nodes);
    };
    let mut characters = source.line(spot.line).unwrap_or_default().char_indices();
    let Some((offset, _)) = characters.nth(column as usize - 1) else {
        return Ok(Vec::new());
    };
    let byte = line.start + offset as u32;
    nodes.retain(|&node| (graph.span(node).start..graph.span(node).end).contains(&byte));
    let first_there = nodes.iter().position(|&it| graph.span(it).start == byte);
    Ok(nodes.split_off(first_there.unwrap_or(nodes.len().saturating_sub(1))))
}

/// The parsed declarations of a name. For a name that the program only uses, such as a builtin's,
/// those uses; and for the symbol of a copy, that copy.
pub(crate) fn nodes_named(graph: &Graph, name: &str) -> Result<Vec<NodeId>, QueryError> {
    let named = |name| parsed_named(graph, graph.find_name(name));
    let (mut found, mut uses): (Vec<_>, _) = named(name).partition(|&it| is_declaration(graph, it));
    // A provider's verb is written as a method of its family.
    if let Some((family, verb)) = name.split_once('.') {
        let is_of_family = |receiver: &NodeId| graph.name_text(*receiver) == family;
        uses.extend(
            named(verb).filter(|&call| graph.operands(call).first().is_some_and(is_of_family)),
        );
    }
    if found.is_empty() {
        found = uses;
    }
    found.sort_by_key(|&node| graph.span(node));
    if found.is_empty() {
        found.extend(
            graph
                .code_index_named(name)
                .map(|it| graph.code_function(it)),
        );
    }
    if found.is_empty() {
        return Err(QueryError::NoName {
            name: clipped(name, ECHO_CHARS),
            hint: suggestion(graph, name),
        });
    }
    Ok(found)
}

fn parsed_named(graph: &Graph, name: Option<Name>) -> impl Iterator<Item = NodeId> {
    let nodes = graph.saved_ids().take_while(move |_| name.is_some());
    nodes.filter(move |&node| graph.name(node) == name && graph.derive(node).is_none())
}

/// Whether a parsed node introduces its name.
pub(crate) fn is_declaration(graph: &Graph, node: NodeId) -> bool {
    use Kind::{
        AliasType, BDecl, Bind, ConstraintType, Fn, LParam, Param, Proto, RBind, RecordType,
        SField, SumType, Test, Variant,
    };
    match graph.kind(node) {
        Fn | Param | LParam | Bind | RBind | Test | BDecl | Proto => true,
        RecordType | SField | SumType | Variant | AliasType | ConstraintType => true,
        Kind::Name => graph.def(node).is_none() || graph.op(node).is_variable(),
        _ => false,
    }
}

fn suggestion(graph: &Graph, name: &str) -> String {
    let declarations = graph.saved_ids().filter(|&it| is_declaration(graph, it));
    let mut names = Vec::from_iter(declarations.filter_map(|node| graph.name(node)));
    names.sort_unstable();
    names.dedup();
    let name = clipped(name, ECHO_CHARS);
    let scored = names.into_iter().map(|other| {
        let other = clipped(graph.text(other), ECHO_CHARS);
        (strsim::jaro(&name, &other), other)
    });
    match scored.max_by(|a, b| a.0.total_cmp(&b.0)) {
        Some((SUGGESTION_LIKENESS.., other)) => format!("; did you mean `{other}`?"),
        _ => String::new(),
    }
}

/// For each of some parsed declarations, the parsed nodes that mean it, in order of place.
pub(crate) fn uses_of(graph: &Graph, declarations: &[NodeId]) -> FxHashMap<NodeId, Vec<NodeId>> {
    // Instances and captures stand for a declaration, and follow it in the graph.
    let mut meanings = FxHashMap::from_iter(declarations.iter().map(|&node| (node, node)));
    let name = declarations.first().and_then(|&node| graph.name(node));
    for node in graph.saved_ids().filter(|&node| graph.name(node) == name) {
        let earlier = match (graph.op(node), graph.derive(node)) {
            (_, Some(derive)) if derive.rule.is_reduction() => None,
            (Op::Capture, _) => graph.def(node),
            (_, derive) => derive.map(|derive| derive.from),
        };
        if let Some(&meant) = earlier.and_then(|earlier| meanings.get(&earlier)) {
            meanings.insert(node, meant);
        }
    }
    let mut uses = FxHashMap::<_, Vec<_>>::default();
    for node in graph.saved_ids() {
        let meant = graph.def(node).and_then(|def| meanings.get(&def));
        if let Some(&meant) = meant.filter(|_| graph.op(node) != Op::Capture) {
            let written = graph.origin(node);
            // Not a read that checking added, nor a wrapper's call of its worker.
            let is_implicit = graph.op(node) == Op::Local && graph.name(written) != name;
            if !is_implicit && written != meant {
                uses.entry(meant).or_default().push(written);
            }
        }
    }
    // A verb's call means the function of an instance, so its name is all that ties it to the verb.
    for &verb in declarations
        .iter()
        .filter(|&&it| graph.kind(it) == Kind::Proto)
    {
        let is_call = |&node: &NodeId| matches!(graph.kind(node), Kind::Call | Kind::MCall);
        uses.entry(verb)
            .or_default()
            .extend(parsed_named(graph, name).filter(is_call));
    }
    for nodes in uses.values_mut() {
        nodes.sort_by_key(|&node| (graph.span(node), node));
        nodes.dedup();
    }
    uses
}
