//! Runs all that it can of a Resid graph at compile time, and records why the rest waits.
//!
//! Each function gets a *general body*, reduced with every parameter unknown, in one `walk` that
//! applies all the rules. Then `bounds` finds the ranges of what is left, and judges its checks.
//! Reduction only appends to the graph, and never changes what a program does.

mod attempt;
mod bounds;
mod classify;
mod data_loop;
mod facts;
mod interval;
mod notes;
mod options;
mod provider;
mod residual;
mod scope;
mod sequence;
mod specialize;
mod walk;

pub use options::{DEFAULT_FUEL, Options, Outcome};

use attempt::Attempts;
use resid_graph::{Graph, NodeId, Op, Rule, State};
use residual::Reach;
use rustc_hash::FxHashSet;
use specialize::copies::Copies;
use walk::Reducer;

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
        if options.enabled {
            judge_checks(graph, options, &residual);
        }
        outcome.messages.extend(notes::notes(graph, &residual));
        data_loop::mark(graph, &residual);
    }
    outcome
}

/// What will run comes first, and so gets the budgets first. What no entry names comes last, and
/// neither uses nor enlarges any budget of the rest.
fn reduce_functions(graph: &mut Graph, options: &Options, functions: &[NodeId]) -> Outcome {
    let named = residual::reached(graph, &graph.program.entries);
    let copies = Copies::new(graph, &named);
    let named = FxHashSet::from_iter(named);
    let mut waiting = FxHashSet::from_iter(functions.iter().copied());
    let mut reach = Reach::new(&graph.program.entries);
    let mut reducer = Reducer::new(graph, options, copies);
    while let Some(function) = reach.next_function() {
        if waiting.remove(&function) {
            reducer.reduce_general_body(function);
        }
        reach.visit(reducer.graph, reducer.graph.code_of(function));
    }
    reducer.is_reachable = false;
    let rest = functions.iter().filter(|it| waiting.contains(it));
    let (folded_away, unused): (Vec<_>, Vec<_>) = rest.partition(|it| named.contains(it));
    for function in folded_away {
        reducer.reduce_general_body(function);
    }
    reducer.attempts = Attempts::new(options);
    for function in unused {
        reducer.reduce_general_body(function);
    }
    reducer.finish()
}

fn add_residual_root(graph: &mut Graph) -> Vec<NodeId> {
    let functions = residual::reached(graph, &graph.program.entries);
    for &code in &functions {
        sequence::order_effects(graph, code);
    }
    let root = graph.add_derived(graph.program.units[0], Rule::Rebuild, &functions);
    debug_assert_eq!(graph.op(root), Op::None);
    classify::inherit_effects(graph, root);
    classify::classify_inert(graph, std::iter::once(root));
    graph.program.residual = Some(root);
    functions
}

/// Gives a verdict on each check of the residual program, and of the general bodies outside it.
fn judge_checks(graph: &mut Graph, options: &Options, residual: &[NodeId]) {
    let has_code = FxHashSet::from_iter(residual);
    let mut others = residual::reached(graph, &graph.program.functions);
    others.retain(|function| !has_code.contains(function));
    match options.facts {
        true => bounds::record_facts(graph, residual, &others),
        false => bounds::keep_checks(graph, residual.iter().chain(&others)),
    }
}
