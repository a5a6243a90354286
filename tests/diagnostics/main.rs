//! Faulty programs get exactly the errors that they mark, in words that the snapshots show.
//!
//! In `fixtures/diagnostics`, a line that must be blamed ends in a comment with the code.

use regex::Regex;
use resid_test_support::{Fixture, Runs, Scratch, tool};

/// The line and code of each error that is marked in a source.
fn marked(source: &str) -> Vec<(usize, String)> {
    let marker = Regex::new(r"// ([EW]\d{4})$").unwrap();
    let lines = (1..).zip(source.lines());
    lines
        .filter_map(|(number, line)| Some((number, marker.captures(line)?[1].to_owned())))
        .collect()
}

/// The line and code of each error that the compiler printed.
fn reported(messages: &str) -> Vec<(usize, String)> {
    let error = Regex::new(r"(?m)^(?:error|warning)\[([EW]\d{4})\].*\n *--> [^:]+:(\d+):").unwrap();
    error
        .captures_iter(messages)
        .map(|found| (found[2].parse().unwrap(), found[1].to_owned()))
        .collect()
}

fn compare(name: &str, source: &str, messages: &str) {
    assert_eq!(reported(messages), marked(source), "{messages}");
    insta::with_settings!({ prepend_module_to_snapshot => false, omit_expression => true }, {
        insta::assert_snapshot!(name, format!("{source}\n{messages}"));
    });
}

fn check(name: &str) {
    let fixture = Fixture::named(&format!("diagnostics/{name}"));
    let scratch = Scratch::default();
    let mut residc = tool("residc");
    residc
        .current_dir(fixture.folder())
        .arg(format!("{name}.resid"));
    let messages = residc
        .args(["--profile", "check", "-o"])
        .arg(scratch.join("app"))
        .run()
        .failure(1);
    let source = fixture.source();
    compare(name, &source, &messages);

    let invalid = scratch.invalid_spans();
    for (line, code) in marked(&source) {
        let covers = |span: &serde_json::Value| {
            (span[1].as_u64()..=span[3].as_u64()).contains(&Some(line as u64))
        };
        assert!(
            invalid.iter().any(covers),
            "no invalid node for {code} on line {line}"
        );
    }
    scratch
        .tool("resid-graph")
        .args(["app", "--check"])
        .run()
        .success();
}

#[test]
fn a_broken_sandbox_is_reported_before_the_missing_grant() {
    let source = "Int count() { return args.count(); }
        sandbox () { Int inside() { return count(); } }
        Int main() { return 0; }";
    let messages = Scratch::default().compile(source, &[]).failure(1);
    assert_eq!(
        reported(&messages),
        [(2, "E0211".into()), (1, "E0219".into())]
    );
}

#[test]
fn certain_aborts_are_warned_of_and_listed() {
    let fixture = Fixture::named("diagnostics/certain_aborts");
    let scratch = Scratch::default();
    let mut residc = tool("residc");
    residc.current_dir(fixture.folder());
    let built = residc
        .args(["certain_aborts.resid", "-o"])
        .arg(scratch.join("app"))
        .run();
    let mut why = scratch.tool("resid-why");
    let listed = why.args(["app", "--kind", "abort"]).run().success();
    let messages = format!("{}\n{listed}", built.stderr);
    compare("certain_aborts", &fixture.source(), &messages);
    let ran = scratch.app().run();
    assert!(
        ran.stderr.contains("abort: integer division by zero"),
        "{}",
        ran.stderr
    );
}

macro_rules! fixtures {
    ($($name:ident)*) => {
        $(#[test] fn $name() { check(stringify!($name)); })*
    };
}

fixtures! {
    behaviors builders calls capabilities compile_time endless_copies endless_type expectations failed_evaluation
    fixed_capacity format_specs generics keys large_types missing_module modules names no_main not_covered numbers
    patterns recovery regions sandboxes scopes syntax widths
}
