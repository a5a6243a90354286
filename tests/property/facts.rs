//! What the graph says of a variable holds at every stop. Comparing builds sees a wrong fact only
//! where a check was dropped for it, and would have failed.

use resid_engine::{Console, Debugger, Entry, Event, Interrupter, Launch, Motion};
use resid_graph::{Fact, NodeId};
use resid_test_support::Scratch;
use std::collections::HashMap;
use std::sync::Arc;

/// Whether a value as the debugger shows it has a fact, if that is a range or a length.
fn holds(fact: &Fact, shown: &str) -> Option<bool> {
    match *fact {
        Fact::Range { low, high } => Some((low..=high).contains(&shown.parse().ok()?)),
        Fact::Nonzero => Some(shown != "0"),
        Fact::Length { low, high } => {
            let elements = shown.strip_prefix('[')?.strip_suffix(']')?;
            let elements = elements.split_terminator(", ").map(str::parse::<i64>);
            let length = elements.collect::<Result<Vec<_>, _>>().ok()?.len();
            Some((low..=high).contains(&(length as u64)))
        }
        _ => None,
    }
}

/// Steps through a program, and gives the number of facts that were seen to hold.
pub fn confirmed(source: &str) -> Result<usize, String> {
    let scratch = Scratch::built(source, &[]);
    let app = scratch.join("app");
    let mut debugger =
        Debugger::open(&app, Entry::Main, resid::build, Interrupter::default()).unwrap();
    let graph = debugger.graph();
    let of_function = |&function: &NodeId| {
        graph
            .descendants(function)
            .map(move |node| (node, function))
    };
    let functions: HashMap<_, _> = graph
        .residual_functions()
        .iter()
        .flat_map(of_function)
        .collect();
    let launch = Launch {
        console: Console::Piped(Arc::new(|_, _| ())),
        ..Launch::default()
    };
    debugger.launch(&launch).unwrap();
    let mut count = 0;
    loop {
        debugger.resume(Motion::Step).unwrap();
        let Event::Stopped(stop) = debugger.wait().unwrap() else {
            return Ok(count);
        };
        let Some(frame) = stop
            .frame
            .filter(|it| it.is_at_statement && !it.is_compile_time)
        else {
            continue;
        };
        let (graph, shown) = (debugger.graph(), debugger.variables(0).unwrap());
        let variables = graph.variables_in_scope(functions[&frame.node], frame.node);
        for (variable, shown) in variables.into_iter().zip(shown) {
            assert_eq!(graph.name_text(variable), shown.name);
            for fact in graph.facts(variable) {
                match holds(&fact, &shown.text) {
                    Some(false) => {
                        let (place, name) = (&frame.location, &shown.name);
                        return Err(format!(
                            "{place}: {name} is {}, against {fact:?}",
                            shown.text
                        ));
                    }
                    outcome => count += usize::from(outcome.is_some()),
                }
            }
        }
    }
}
