//! Finds the ranges and lengths of the residual program, and which of its checks cannot fail.
//!
//! This is abstract interpretation (Cousot and Cousot, 1977) over intervals and a few orders between
//! them. A function is walked once under a *summary* of all that its callers pass, and gives a summary
//! of its results. Variables never change, so only calls need a fixpoint, and a loop is a tail call.
//!
//! Invariants: a fact holds whenever the machine code of its node runs, so it also holds wherever
//! that code is inlined. Each function is walked a bounded number of times, and each question looks
//! at a bounded number of facts, so the whole takes linear time.

mod arithmetic;
mod builtins;
mod ledger;
mod record;
mod solver;
mod summary;
mod terms;
mod walk;

use resid_graph::{Graph, NodeId};
use summary::Measures;

/// Records the facts of the functions that have machine code, and of `others`, which cannot affect them.
pub fn record_facts(graph: &mut Graph, residual: &[NodeId], others: &[NodeId]) {
    let measures = Measures::new(graph);
    let mut solved = solver::solve(graph, &measures, residual);
    for &function in residual.iter().chain(others) {
        let alone = || solver::solve_alone(graph, &measures, function);
        let findings = solved.remove(&function).unwrap_or_else(alone);
        record::write(graph, function, findings);
    }
}

/// Records that these functions keep all of their checks.
pub fn keep_checks<'a>(graph: &mut Graph, functions: impl Iterator<Item = &'a NodeId>) {
    for &function in functions {
        record::write(graph, function, record::Findings::default());
    }
}
