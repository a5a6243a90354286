//! What to say of the name or the expression under a cursor.

use resid_graph::{Builtin, FileId, Graph, Kind, NodeId, Span, TypeId};

use super::declaration::{Declaration, Sort};
use super::occurrences::occurrences_at;
use super::tree::path_to;
use crate::bodies::Bodies;
use crate::describe::{brief, excerpt};
use crate::folded::folded_in_file;
use crate::notes::CUT_SHORT;
use crate::report::glance;

/// How far the compiler has come with a graph.
#[derive(Clone, Copy)]
pub enum Reduction<'a> {
    /// It is only checked.
    NotYet,
    /// It is reduced as far as its errors allow, but for these calls, which took too long.
    Done(&'a [NodeId]),
}

/// The answer.
#[derive(Debug)]
pub struct Hover {
    /// What it is about.
    pub span: Span,
    /// The declaration, or the type, as Resid.
    pub heading: String,
    /// The declaration's documentation comment.
    pub docs: Option<String>,
    /// Its value and the rule that gave it, or why it waits; in lines.
    pub fate: Vec<String>,
}

/// Nothing if the cursor is on no name and in no expression that has a type.
pub fn hover(graph: &Graph, cursor: Span, reduction: Reduction) -> Option<Hover> {
    let name = occurrences_at(graph, cursor).pop();
    let (node, span) = match name {
        Some(name) => (name.node, name.span),
        None => expression_at(graph, cursor).map(|node| (node, graph.span(node)))?,
    };
    let declaration = name.and_then(|name| Some(Declaration::of(graph, name.declaration?)));
    let heading = match declaration {
        Some(declaration) => declaration.heading(),
        None => undeclared_heading(graph, node)?,
    };
    let has_fate = match declaration.map(Declaration::sort) {
        Some(Sort::Module | Sort::TypeParameter) => false,
        Some(Sort::Variable | Sort::Function) => graph.kind(node) != Kind::Named,
        _ => is_expression(graph, node),
    };
    Some(Hover {
        span,
        heading,
        docs: declaration.and_then(Declaration::docs).map(str::to_owned),
        fate: match reduction {
            Reduction::Done(cut_short) if has_fate => fate(graph, node, cut_short),
            _ => Vec::new(),
        },
    })
}

/// The largest expressions of a file that were folded, each with its value, unless that reads as its text.
pub fn folded_values(graph: &Graph, file: FileId) -> Vec<(Span, String)> {
    let with_value = |node| {
        let value = brief(graph, graph.value(node)?, graph.ty(node));
        (value != graph.source_text(node)).then(|| (graph.span(node), value))
    };
    folded_in_file(graph, file)
        .into_iter()
        .filter_map(with_value)
        .collect()
}

fn expression_at(graph: &Graph, cursor: Span) -> Option<NodeId> {
    let is_fixed_text =
        |pair: &[NodeId]| (graph.kind(pair[0]), graph.kind(pair[1])) == (Kind::FStr, Kind::Lit);
    let path = path_to(graph, cursor);
    let last_two = &path[path.len().checked_sub(2)?..];
    let node = last_two[usize::from(!is_fixed_text(last_two))];
    let is_space =
        graph.source(cursor.file).text()[cursor.start as usize..].starts_with(char::is_whitespace);
    let is_text = matches!(graph.kind(node), Kind::Lit | Kind::FStr);
    (is_expression(graph, node) && (is_text || !is_space)).then_some(node)
}

fn is_expression(graph: &Graph, node: NodeId) -> bool {
    use Kind::{
        Bin, Call, CallV, Cast, EmptyB, FStr, Field, IfX, Index, Lambda, List, Lit, MCall, Map,
        Match, OrElse, Paren, Ref, Rt, Set, Slice, Spawn, Struct, Tern, Try, Un,
    };
    let leaves = [Lit, Ref, EmptyB];
    let operations = [
        Paren, Un, Bin, Cast, Rt, Call, CallV, MCall, Field, Index, Slice,
    ];
    let constructions = [List, Map, Set, Struct, FStr, Lambda];
    let choices = [Tern, IfX, Match, Try, OrElse, Spawn];
    [&leaves[..], &operations, &constructions, &choices]
        .concat()
        .contains(&graph.kind(node))
}

/// The signature of a builtin, or else the node's type.
fn undeclared_heading(graph: &Graph, node: NodeId) -> Option<String> {
    let name = graph.name_text(node);
    let builtin = match (graph.kind(node), graph.operands(node)) {
        (Kind::Call, _) => Builtin::named(name),
        (Kind::MCall, &[provider, ..]) => {
            Builtin::named(&format!("{}.{name}", graph.name_text(provider)))
        }
        _ => None,
    };
    if let Some((lead, inputs)) = builtin.and_then(Builtin::written) {
        return Some(format!("{lead}({})", inputs.join(", ")));
    }
    let ty = Some(graph.ty(node)).filter(|&ty| ty != TypeId::NONE)?;
    Some(graph.types.text(ty))
}

fn fate(graph: &Graph, node: NodeId, cut_short: &[NodeId]) -> Vec<String> {
    let is_left_out = Bodies::new(graph).around(node).is_empty();
    if is_left_out && graph.program.residual.is_none() {
        return vec![
            "has no value or reason until the errors that may affect it are mended".into(),
        ];
    }
    let is_cut_short = |cause| {
        cut_short
            .iter()
            .any(|&it| graph.span(it) == graph.span(cause))
    };
    glance(graph, node, &|cause| {
        is_cut_short(cause).then(|| format!("`{}` {CUT_SHORT}", excerpt(graph, cause)))
    })
}
