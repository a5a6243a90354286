//! What the page can be searched for: its files, and the names in them.

use resid_graph::{Graph, Kind, NodeId, Op};
use serde::Serialize;

use crate::forms::is_copy;
use crate::select::is_declaration;

#[derive(Serialize)]
pub(super) struct File<'a> {
    pub path: &'a str,
    /// The shortest end of the path that no other file has.
    pub name: &'a str,
}

/// A name, what bears it, that node, and the position of its file and its line.
#[derive(Serialize)]
pub(super) struct Named(String, &'static str, NodeId, usize, u32);

pub(super) fn files(graph: &Graph) -> Vec<File<'_>> {
    let paths = || graph.sources().iter().map(|source| source.path.as_str());
    let file = |path| {
        let is_unique = |end: &&str| ends_with(paths(), end) == 1;
        let name = ends(path).find(is_unique).unwrap_or(path);
        File { path, name }
    };
    paths().map(file).collect()
}

/// The ends of a path that follow a slash, the shortest first.
fn ends(path: &str) -> impl Iterator<Item = &str> {
    path.rmatch_indices('/').map(|(at, _)| &path[at + 1..])
}

fn ends_with<'a>(paths: impl Iterator<Item = &'a str>, end: &str) -> usize {
    let folders = paths.filter_map(|path| path.strip_suffix(end));
    let whole = folders.filter(|folder| folder.is_empty() || folder.ends_with('/'));
    whole.count()
}

/// The declarations, then the symbols that differ from them, and then the calls of builtins.
pub(super) fn names(graph: &Graph) -> Vec<Named> {
    let named = |name: &str, what, node| {
        let file = graph.span(node).file.index();
        Named(name.to_owned(), what, node, file, graph.line(node))
    };
    let mut written = Vec::from_iter(graph.ids().filter(|&node| graph.derive(node).is_none()));
    written.sort_by_key(|&node| graph.span(node));
    let mut names = Vec::new();
    for &node in &written {
        if is_declaration(graph, node) && !graph.is_hidden(node) {
            names.push(named(graph.name_text(node), declared(graph, node), node));
        }
    }
    for (&function, symbol) in graph.residual_functions().iter().zip(graph.symbols()) {
        if symbol != graph.name_text(graph.origin(function)) {
            let what = if is_copy(graph, function) {
                "copy"
            } else {
                "symbol"
            };
            names.push(named(&symbol, what, function));
        }
    }
    for node in written {
        if let (Kind::Call | Kind::MCall, Op::Builtin(builtin)) = (graph.kind(node), graph.op(node))
        {
            let name = builtin
                .family()
                .map_or(graph.name_text(node), |_| builtin.name());
            names.push(named(name, "call", node));
        }
    }
    names
}

/// What a declaration declares, in a user's words.
fn declared(graph: &Graph, node: NodeId) -> &'static str {
    match graph.kind(node) {
        Kind::Fn => "function",
        Kind::Param => "parameter",
        Kind::Test => "test",
        Kind::BDecl => "behavior",
        Kind::Proto => "verb",
        Kind::SField => "field",
        Kind::Variant => "variant",
        Kind::RecordType | Kind::SumType | Kind::AliasType | Kind::ConstraintType => "type",
        Kind::Name if !graph.op(node).is_variable() => "name",
        _ => "variable",
    }
}
