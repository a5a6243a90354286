//! What reduction makes of each program in `files`.
//!
//! Printed are its messages, and then each residual function: `== SYMBOL`, and its nodes in the order
//! in which they run. The options are `no facts`, `fuel N`, and `listing` for the program as source.

use resid_file_tests::{Case, check_files, error_lines, outline};
use resid_graph::{unparse, violations};
use resid_reduce::{Options, reduce};

fn options(case: &Case) -> Options {
    let mut options = Options::default();
    for option in case.options() {
        match option.split_once(' ') {
            Some(("no", "facts")) => options.facts = false,
            Some(("fuel", steps)) => options.fuel = steps.parse().ok(),
            _ => assert_eq!(option, "listing"),
        }
    }
    options
}

fn reduced(case: &Case) -> String {
    let mut graph = case.valid();
    let outcome = reduce(&mut graph, &options(case));
    let mut text = outcome.messages.join("\n") + "\n" + &error_lines(&graph, &outcome.errors);
    assert_eq!(violations(&graph).len(), 0, "{text}");
    if case.options().any(|option| option == "listing") {
        return text + &unparse(&graph);
    }
    for (&function, symbol) in graph.residual_functions().iter().zip(graph.symbols()) {
        text += &format!("== {symbol}\n{}", outline(&graph, function));
    }
    text
}

#[test]
fn each_file_is_reduced_as_its_comments_say() {
    check_files("tests/files", reduced);
}
