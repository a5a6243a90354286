//! Runs all that it can of a Resid graph at compile time, and records why the rest waits.
//!
//! Each function gets a *general body*, reduced with every parameter unknown, in one walk that
//! applies all the rules. Reduction only appends to the graph, and never changes what a program does.

mod accumulate;
mod attempt;
mod branch;
mod call;
mod classify;
mod data_loop;
mod demand;
mod facts;
mod notes;
mod operation;
mod pattern;
mod provider;
mod reducer;
mod residual;
mod scope;
mod sequence;
mod specialize;
mod statement;

use reducer::Reducer;
use resid_graph::{Diagnostic, Family, Graph, NodeId, Op, Rule, State};
use residual::Reach;
use rustc_hash::FxHashSet;

/// The steps that a whole program may spend, unless `--reduce-budget` says otherwise.
pub const DEFAULT_FUEL: u64 = 16_000_000;

/// How to reduce.
#[derive(Clone, Debug)]
pub struct Options {
    /// Without it nothing is replaced, but nodes still get their states, reasons and seq edges.
    pub enabled: bool,
    /// Whether facts may drop checks and choose branches.
    pub facts: bool,
    /// The steps that the whole program may spend; `None` is unbounded.
    pub fuel: Option<u64>,
    /// The providers that the compiler may ask: `Environment` and `Filesystem`.
    pub grants: Vec<Family>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            enabled: true,
            facts: true,
            fuel: Some(DEFAULT_FUEL),
            grants: Vec::new(),
        }
    }
}

/// What reduction has to say.
#[derive(Debug, Default)]
pub struct Outcome {
    pub errors: Vec<Diagnostic>,
    /// Whole lines for standard error: `[comptime_print] ..` and `note: reduce: ..`.
    pub messages: Vec<String>,
}

/// Reduces a checked graph, and gives it its residual root unless it has errors.
pub fn reduce(graph: &mut Graph, options: &Options) -> Outcome {
    let checked_nodes = graph.ids();
    let is_valid = graph.ids().all(|node| graph.state(node) != State::Invalid);
    let functions = graph.program.functions.clone();
    for &function in &functions {
        classify::classify_function(graph, function);
    }
    let mut outcome = Outcome::default();
    if is_valid && options.enabled {
        outcome = reduce_functions(graph, options, &functions);
    }
    classify::classify_inert(graph, checked_nodes);
    for &function in &functions {
        sequence::order_effects(graph, function);
    }
    if is_valid && outcome.errors.is_empty() {
        let residual = add_residual_root(graph);
        outcome.messages.extend(notes::notes(graph, &residual));
        data_loop::mark(graph, &residual);
    }
    outcome
}

fn reduce_functions(graph: &mut Graph, options: &Options, functions: &[NodeId]) -> Outcome {
    let mut waiting: FxHashSet<_> = functions.iter().copied().collect();
    let mut reach = Reach::from_entries(graph);
    let mut reducer = Reducer::new(graph, options);
    // What will run comes first, and so gets the budgets first.
    while let Some(function) = reach.next_function() {
        if waiting.remove(&function) {
            reducer.reduce_general_body(function);
        }
        reach.visit(reducer.graph, reducer.graph.code_of(function));
    }
    reducer.is_reachable = false;
    for &function in functions
        .iter()
        .filter(|function| waiting.contains(function))
    {
        reducer.reduce_general_body(function);
    }
    reducer.finish()
}

fn add_residual_root(graph: &mut Graph) -> Vec<NodeId> {
    let mut functions = Vec::new();
    let mut reach = Reach::from_entries(graph);
    while let Some(function) = reach.next_function() {
        let code = graph.code_of(function);
        reach.visit(graph, code);
        sequence::order_effects(graph, code);
        functions.push(code);
    }
    let root = graph.add_derived(graph.program.units[0], Rule::Rebuild, &functions);
    debug_assert_eq!(graph.op(root), Op::None);
    classify::inherit_effects(graph, root);
    classify::classify_inert(graph, std::iter::once(root));
    graph.program.residual = Some(root);
    functions
}
