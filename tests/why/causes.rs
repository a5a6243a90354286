//! For a value that waits: its root cause, and advice that works when it is followed.

use serde_json::Value;

use crate::build::{Build, assert_has, each};

/// The root causes of the one declaration named `value`, in its first body.
#[track_caller]
fn causes(build: &Build) -> Value {
    build.json(&["value"])["nodes"][0]["outcomes"][0]["causes"].take()
}

#[track_caller]
fn assert_cause(source: &str, reason: &str, advice: &str) {
    let causes = causes(&Build::checked(source));
    assert_eq!(each(&causes[0]["chain"], "reason").last(), Some(&reason));
    assert_has(each(&causes, "advice")[0], &[advice]);
}

#[track_caller]
fn assert_folds(source: &str, flags: &[&str]) {
    let build = Build::of(source, &[&["--profile", "check"], flags].concat());
    assert_eq!(build.json(&["value"])["nodes"][0]["knowledge"], "known");
}

#[test]
fn follows_bindings_and_callers_to_every_root() {
    let build = Build::checked(
        "Int sum(Int a, Int b) { Int value = a + b; return value; }
         @requires(args)
         Int main() { Int count = args.count(); Int twice = count * 2; return sum(twice, rt 4); }",
    );
    let causes = causes(&build);
    let mut chains = Vec::from_iter((0..2).map(|index| each(&causes[index]["chain"], "text")));
    chains.sort();
    assert_eq!(
        chains,
        [&["a", "twice", "count", "args.count()"][..], &["b", "rt 4"]]
    );
}

#[test]
fn annotated() {
    let source = "Int main() { Int value = 1 + rt 2; return value; }";
    assert_cause(source, "annotated", "remove the `rt`");
    assert_folds(&source.replace("rt ", ""), &[]);
}

#[test]
fn a_missing_grant_is_found_inside_the_callee() {
    let source = r#"@requires(environment) Str folder(Str name) { return environment.get("PATH") + name; }
        @requires(environment) Int main() { Str value = folder("x"); return 0; }"#;
    assert_cause(source, "capability(environment)", "--grant environment");
}

#[test]
fn a_granted_value_names_its_provider() {
    let source = r#"@requires(environment) Int main() { Str value = environment.get("NO_COLOR"); return 0; }"#;
    let build = Build::of(source, &["--profile", "check", "--grant", "environment"]);
    let answer = build.text(&["--at", "app.resid:1"]);
    assert_has(
        &answer,
        &[r#"asked environment.get("NO_COLOR") under a grant"#],
    );
}

#[test]
fn budget() {
    let source = "Int down(Int n) { return n == 0 ? 0 : down(n - 1); }
        Int main() { Int value = down(5000) + 1; return value; }";
    let build = Build::of(source, &["--profile", "check", "--reduce-budget", "100"]);
    assert_has(
        &build.text(&["value"]),
        &["budget(fuel)", "ran out of", "--reduce-budget"],
    );
    assert_folds(source, &["--reduce-budget", "unbounded"]);
}

#[test]
fn endless_call_abort_and_input() {
    let endless =
        "Int f(Int k) { return 1 + f(k); } Int main() { Int value = f(2); return value; }";
    assert_cause(endless, "loop", "a case that ends it");
    assert_cause(
        "Int main() { Int value = 1 / 0; return value; }",
        "effect(abort)",
        "guard",
    );
    let input = "Int main() { Str value = resid_read_line(); return 0; }";
    assert_cause(input, "effect(stdin)", "write the value in the source");
}

#[test]
fn parameter_loop_variable_and_no_reduce() {
    let unused = "Int f(Int k) { Int value = k + 1; return value; } Int main() { return f(1); }";
    assert_cause(unused, "unknown (parameter)", "known arguments");
    let looping = "Int main() { for (Int i in 0..3) { Int value = i + 1; } return 0; }";
    assert_cause(looping, "unknown (loop variable)", "into a function");
    let plain = "Int main() { Int value = 1 + 2; return value; }";
    let build = Build::of(plain, &["--profile", "check", "--no-reduce"]);
    assert_has(&build.text(&["value"]), &["without `--no-reduce`"]);
}
