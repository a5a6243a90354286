//! Runs all that it can of a Resid graph at compile time, and records why the rest waits.
//!
//! Each function gets a *general body*, reduced with every parameter unknown, in one `walk` that
//! applies all the rules. Then `bounds` finds the ranges of what is left, and judges its checks.
//! Reduction only appends to the graph, and never changes what a program does.

mod aborts;
mod attempt;
mod bounds;
mod classify;
mod data_loop;
mod facts;
mod failure;
mod interval;
mod notes;
mod options;
mod provider;
mod residual;
mod routes;
mod scope;
mod sequence;
mod sound;
mod specialize;
mod unmet;
mod walk;

pub use options::{Aids, DEFAULT_FUEL, Options, Outcome};
pub use resid_eval::Supervisor;

use failure::Failures;
use resid_graph::{Graph, NodeId, Op, Rule, State};
use residual::Reach;
use rustc_hash::FxHashSet;
use specialize::copies::Copies;
use walk::Reducer;

/// Reduces a checked graph, and gives it its residual root unless it has errors.
pub fn reduce(graph: &mut Graph, options: &Options) -> Outcome {
    reduce_with(graph, options, Aids::default())
}

/// The same, for a tool that follows its progress and shows its errors.
pub fn reduce_with(graph: &mut Graph, options: &Options, aids: Aids) -> Outcome {
    reduce_rationed(graph, options, aids, None)
}

/// The same for an editor. It ends, as the calls of `@fold` and `@reduce` functions share a limit.
/// Of a program with errors it reduces the functions that those cannot affect, and drops the others
/// from `Program::functions`.
pub fn preview(graph: &mut Graph, options: &Options, aids: Aids) -> Outcome {
    /// The first call may take half of them.
    const RATION: Option<u64> = Some(DEFAULT_FUEL);
    if graph.ids().all(|node| graph.state(node) != State::Invalid) {
        return reduce_rationed(graph, options, aids, RATION);
    }
    sound::keep_sound_functions(graph);
    let functions = graph.program.functions.clone();
    for &function in &functions {
        classify::classify_function(graph, function);
    }
    let (outcome, _) = reduce_functions(graph, options, aids, &functions, RATION);
    Outcome {
        cut_short: outcome.cut_short,
        ..Outcome::default()
    }
}

fn reduce_rationed(
    graph: &mut Graph,
    options: &Options,
    aids: Aids,
    ration: Option<u64>,
) -> Outcome {
    let checked_nodes = graph.ids();
    let is_valid = graph.ids().all(|node| graph.state(node) != State::Invalid);
    let functions = graph.program.functions.clone();
    for &function in &functions {
        classify::classify_function(graph, function);
    }
    let (mut outcome, mut failures) = (Outcome::default(), Failures::default());
    if is_valid && options.enabled {
        (outcome, failures) = reduce_functions(graph, options, aids, &functions, ration);
    }
    classify::classify_inert(graph, checked_nodes);
    for &function in &functions {
        sequence::order_effects(graph, function);
    }
    if is_valid && outcome.errors.is_empty() {
        let residual = add_residual_root(graph);
        if options.enabled {
            judge_checks(graph, options, &residual);
            outcome.warnings = aborts::warnings(graph, &mut failures, &residual, aids);
            failures.keep_costs(graph, &residual);
        }
        outcome.messages.extend(notes::notes(graph, &residual));
        data_loop::mark(graph, &residual);
    }
    outcome
}

/// What will run comes first, and so gets the budgets first. What no entry names comes last, and
/// neither uses nor enlarges any budget of the rest.
fn reduce_functions(
    graph: &mut Graph,
    options: &Options,
    aids: Aids,
    functions: &[NodeId],
    ration: Option<u64>,
) -> (Outcome, Failures) {
    let named = residual::reached(graph, &graph.program.entries);
    let copies = Copies::new(graph, &named);
    let named = FxHashSet::from_iter(named);
    let mut waiting = FxHashSet::from_iter(functions.iter().copied());
    let mut reach = Reach::new(&graph.program.entries);
    let mut reducer = Reducer::new(graph, options, aids, copies);
    reducer.attempts.ration = ration;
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
    reducer.attempts.renew(options);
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
