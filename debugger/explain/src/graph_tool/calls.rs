//! Which function calls which, as the program was written.
//!
//! A function answers for the lambdas in it and the comparators that it sorts with, and a generic
//! function for all of its instances. Builtins and calls of closures are left out.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};

use resid_graph::{Graph, Kind, NodeId, Op};
use rustc_hash::FxHashMap;

/// The callees of each function, by name.
pub(super) struct CallGraph(pub BTreeMap<String, BTreeSet<String>>);

impl CallGraph {
    pub(super) fn of(graph: &Graph) -> Self {
        let is_written =
            |&node: &NodeId| graph.kind(node) == Kind::Fn && graph.derive(node).is_none();
        let written: Vec<_> = graph.ids().filter(is_written).collect();
        let names = distinct_names(graph, &written);
        let name_of = |function| names.get(&graph.origin(function)).cloned();
        let mut calls = BTreeMap::<_, BTreeSet<_>>::new();
        let instances = graph.program.functions.iter();
        let instances = instances.filter(|&&function| graph.derive(function).is_some());
        for &function in written.iter().chain(instances) {
            if let Some(caller) = name_of(function) {
                let callees = callees(graph, function).into_iter().filter_map(name_of);
                calls.entry(caller).or_default().extend(callees);
            }
        }
        Self(calls)
    }

    pub(super) fn write(&self, out: &mut impl Write) -> io::Result<()> {
        for (caller, callees) in &self.0 {
            writeln!(out, "{caller}")?;
            if callees.is_empty() {
                writeln!(out, "  (no calls)")?;
            }
            for callee in callees {
                writeln!(out, "  -> {callee}")?;
            }
        }
        Ok(())
    }
}

/// Namesakes from different files are told apart by their paths.
fn distinct_names(graph: &Graph, functions: &[NodeId]) -> FxHashMap<NodeId, String> {
    let mut counts = FxHashMap::<&str, u32>::default();
    for &function in functions {
        *counts.entry(graph.name_text(function)).or_default() += 1;
    }
    let distinct = |function| match graph.name_text(function) {
        name if counts[name] == 1 => name.to_owned(),
        name => format!("{name} ({})", graph.source(graph.span(function).file).path),
    };
    functions.iter().map(|&it| (it, distinct(it))).collect()
}

fn callees(graph: &Graph, function: NodeId) -> Vec<NodeId> {
    // The text of a generic function never runs, so it has only operands.
    let runs = graph.op(function) != Op::None;
    let mut found = Vec::new();
    let mut pending = vec![function];
    while let Some(node) = pending.pop() {
        pending.extend(match runs {
            true => graph.inputs(node),
            false => graph.operands(node),
        });
        match graph.op(node) {
            Op::MakeClosure if runs => pending.extend(graph.def(node)),
            _ => found.extend(graph.def(node)),
        }
    }
    found.retain(|&def| graph.kind(def) == Kind::Fn);
    found
}
