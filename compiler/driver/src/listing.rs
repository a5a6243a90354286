//! `residc test --list`: names the tests. It only parses, so an editor can ask at any time.

use regex::Regex;
use resid_graph::Entry;
use resid_load::{Sources, load, test_blocks};

use crate::error::Error;
use crate::output::print;
use crate::render::render_errors;
use crate::report::Report;
use crate::suites::Suites;
use crate::testing::{Format, Listed};

/// Prints the tests that the filter matches, in the order in which they would run.
pub(crate) fn list_tests(
    suites: &Suites,
    filter: Option<&Regex>,
    format: Format,
    report: &Report,
) -> Result<(), Error> {
    let mut tests = Vec::new();
    for suite in &suites.all {
        let program = load(&suite.build.project, &Sources::default())?;
        let graph = &program.graph;
        if !program.errors.is_empty() {
            report.say(&render_errors(graph, &program.errors));
            return Err(Error::Rejected);
        }
        let mut add = |name: &str, line| {
            tests.push(Listed {
                name: name.to_owned(),
                line,
                file: suite.shown_file().map(Into::into),
            });
        };
        if suite.build.entry == Entry::Main {
            add(&suite.name(), 1);
        }
        for test in test_blocks(graph, graph.span(program.units[0]).file) {
            add(graph.name_text(test), graph.line(test));
        }
    }
    tests.retain(|test| filter.is_none_or(|filter| filter.is_match(&test.name)));
    print(&format.listing(&suites.name, &tests))
}
