//! `residc test --list`: names a file's test blocks. It only parses, so an editor can ask at any time.

use std::path::Path;

use regex::Regex;
use resid_graph::{Kind, NodeId};

use crate::error::Error;
use crate::load::load;
use crate::output::print;
use crate::render::render_errors;
use crate::report::Report;
use crate::testing::Format;

/// Prints the tests that the filter matches, in the order in which they would run.
pub(crate) fn list_tests(
    source: &Path,
    filter: Option<&Regex>,
    format: Format,
    report: &Report,
) -> Result<(), Error> {
    let program = load(source)?;
    let graph = &program.graph;
    if !program.errors.is_empty() {
        report.say(&render_errors(graph, &program.errors));
        return Err(Error::Rejected);
    }
    let main_file = graph.span(program.units[0]).file;
    let is_listed = |&node: &NodeId| {
        graph.kind(node) == Kind::Test
            && graph.span(node).file == main_file
            && filter.is_none_or(|filter| filter.is_match(graph.name_text(node)))
    };
    let tests = graph.ids().filter(is_listed);
    let tests: Vec<_> = tests
        .map(|test| (graph.name_text(test), graph.line(test)))
        .collect();
    print(&format.listing(
        &source.file_stem().unwrap_or_default().to_string_lossy(),
        &tests,
    ))
}
