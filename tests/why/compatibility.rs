//! A graph file of each format, and the `--json` answers that every later version must give for it.
//!
//! The files in `fixtures/compatibility` are never made again: a failure here is a fault.

use std::path::PathBuf;

use resid_test_support::{Runs, repository, tool};
use serde_json::Value;

fn folder() -> PathBuf {
    repository().join("fixtures/compatibility")
}

pub fn saved_graph() -> PathBuf {
    folder().join("format1.resid-graph.cbor")
}

/// Later versions may add fields, but must keep each one that there was.
#[track_caller]
fn assert_keeps(now: &Value, then: &Value, path: &str) {
    match (now, then) {
        (Value::Object(_), Value::Object(fields)) => {
            for (key, then) in fields {
                assert_keeps(&now[key], then, &format!("{path}.{key}"));
            }
        }
        (Value::Array(now), Value::Array(then)) if now.len() == then.len() => {
            for (index, (now, then)) in now.iter().zip(then).enumerate() {
                assert_keeps(now, then, &format!("{path}[{index}]"));
            }
        }
        _ => assert_eq!(now, then, "at {path}"),
    }
}

/// Asks a tool about a saved graph, and holds its answer against the one in a file.
#[track_caller]
fn assert_answers(target: &str, (file, name, arguments): (&str, &str, &[&str])) {
    // A diagnostic's URI holds the path of the checkout.
    let uri = regex::Regex::new(r#""file://[^"]*/"#).unwrap();
    let mut command = tool(name);
    command.current_dir(folder()).args([target, "--json"]);
    let answer = command.args(arguments).run().success();
    let now = serde_json::from_str(&uri.replace_all(&answer, "\"file:///")).unwrap();
    let then = serde_json::from_slice(&std::fs::read(folder().join(file)).unwrap()).unwrap();
    assert_keeps(&now, &then, file);
}

#[test]
fn format_1_gives_the_answers_that_it_always_gave() {
    let questions: [(&str, &str, &[&str]); 5] = [
        ("graph.json", "resid-graph", &[]),
        ("notes.json", "resid-why", &[]),
        ("summary.json", "resid-why", &["--summary"]),
        ("function.json", "resid-why", &["pad"]),
        ("binding.json", "resid-why", &["total"]),
    ];
    for question in questions {
        assert_answers("format1", question);
    }
}

#[test]
fn format_1_does_not_claim_that_nothing_copies() {
    let mut why = tool("resid-why");
    why.current_dir(folder())
        .args(["format1", "--kind", "copy"]);
    assert!(why.run().failure(1).contains("an earlier release"));
}

#[test]
fn format_3_gives_the_answers_that_it_always_gave() {
    assert_answers("format3", ("format3-graph.json", "resid-graph", &[]));
}

#[test]
fn format_2_gives_the_answers_that_it_always_gave() {
    assert_answers("format2", ("format2-graph.json", "resid-graph", &[]));
    assert_answers(
        "format2",
        ("format2-copies.json", "resid-why", &["--kind", "copy"]),
    );
}
