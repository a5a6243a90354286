//! Lowers a saved graph again as a debug build: the twin, in which a release build is stepped.
//!
//! Invariant: the graph may have come with a stranger's recording. So it is verified first, and the
//! twin keeps every check, whatever the graph claims to have proved.

use std::path::Path;

use resid_graph::{Graph, violations};

use crate::error::Error;
use crate::output;

/// Writes the twin and its graph at `output`. It reads no source file.
pub(crate) fn write(saved: &Path, output: &Path) -> Result<(), Error> {
    let open = || Graph::open(saved).map_err(|fault| Error::NoTwin(fault.to_string()));
    let mut graph = open()?;
    if let Some(violation) = violations(&graph).first() {
        return Err(Error::NoTwin(format!("is damaged: {}", violation.problem)));
    }
    if graph.program.residual.is_none() || graph.program.entries.is_empty() {
        return Err(Error::NoTwin("holds no program that could run".to_owned()));
    }

    let mut unproved = open()?;
    for node in graph.ids().filter(|&node| !graph.facts(node).is_empty()) {
        unproved.set_facts(node, Vec::new());
    }
    let options = resid_lower::Options {
        debug: true,
        opt_level: 0,
    };
    let lowered = resid_lower::lower(&mut unproved, &options)?;
    let code = (0..unproved.code_count()).map(|index| unproved.code(index).clone());
    graph.set_code(code.collect());
    output::write(output, &graph, Some(&lowered), true)
}
