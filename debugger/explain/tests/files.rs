//! The answers to questions about each program in `files`, once it has been reduced.
//!
//! Each option is a question: `why NAME`, or `at TEXT` or `here TEXT` for the statement that begins so.

use resid_explain::{query, why_here};
use resid_file_tests::{Case, check_files};
use resid_graph::{Graph, NodeId};

/// The first stop of the residual program that begins with this text, and its function.
fn stop(graph: &Graph, text: &str) -> (NodeId, NodeId) {
    let is_meant =
        |&node: &NodeId| graph.is_stop(node) && graph.source_text(node).starts_with(text);
    let mut functions = graph.residual_functions().iter();
    let found = functions.find_map(|&it| Some((it, graph.descendants(it).find(is_meant)?)));
    found.unwrap_or_else(|| panic!("no statement begins `{text}`"))
}

fn answers(case: &Case) -> String {
    let mut graph = case.valid();
    resid_reduce::reduce(&mut graph, &resid_reduce::Options::default());
    let graph = &graph;
    let answer = |question: &str| match question.split_once(' ') {
        Some(("why", name)) => query::sym(graph, name),
        Some(("at", text)) => {
            let line = graph.line(stop(graph, text).1);
            query::at(graph, &format!("{}:{line}", graph.sources()[0].path))
        }
        Some(("here", text)) => {
            let (function, node) = stop(graph, text);
            Ok(why_here(graph, function, node).render(true))
        }
        _ => panic!("`{question}` is no question"),
    };
    let answers = case.options().map(answer);
    answers
        .map(|it| it.unwrap_or_else(|error| format!("{error}\n")))
        .collect()
}

#[test]
fn each_file_is_explained_as_its_comments_say() {
    check_files("tests/files", answers);
}
