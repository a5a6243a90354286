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
    let comparator = "Int f(Int a, Int b) { Int value = a - 1; return value - b; }
        Int main() { return sort([rt 1, 2], using = f)[0]; }";
    assert_cause(comparator, "unknown (parameter)", "known arguments");
    let looping = "Int main() { for (Int i in 0..3) { Int value = i + 1; } return 0; }";
    assert_cause(looping, "unknown (loop variable)", "into a function");
    let plain = "Int main() { Int value = 1 + 2; return value; }";
    let build = Build::of(plain, &["--profile", "check", "--no-reduce"]);
    assert_has(&build.text(&["value"]), &["without `--no-reduce`"]);
}

#[test]
fn code_that_the_program_does_without_has_no_cause() {
    let folded = "Int f(Int k) { Int value = k + 1; return value; } Int main() { return f(1); }";
    let generic = "T f(T k) { T value = k; return value; } Int main() { return 0; }";
    let dropped = "Int main() { if (1 > 2) { Int value = 2 + 3; } return 0; }";
    let after = "Int main() { if (2 > 1) { return 1; } Int value = 2 + 3; return value; }";
    let cases = [
        (folded, "no-code", "left no code"),
        (generic, "no-code", "gives this generic function its types"),
        (dropped, "dropped", "`1 > 2` is false"),
        (after, "dropped", "always leaves"),
    ];
    for (source, state, words) in cases {
        let outcome = &Build::checked(source).json(&["value"])["nodes"][0]["outcomes"][0];
        assert_eq!(
            (&outcome["state"], &outcome["causes"]),
            (&state.into(), &Value::Null)
        );
        assert_has(&outcome["remarks"].to_string(), &[words]);
    }
}

#[test]
fn a_known_argument_that_is_not_baked_in_waits_for_what_its_call_waits_for() {
    let source = "Int f(Int x, Int k) { Int value = k; return x * value; }
        Int main() { return f(rt 1, 2); }";
    let chain = &causes(&Build::checked(source))[0]["chain"];
    assert_eq!(each(chain, "text"), ["k", "f(rt 1, 2)", "rt 1"]);
}

#[test]
fn a_cause_is_followed_into_a_callee_a_lambda_and_one_field() {
    let callee = "Int f(Int k) { return k + rt 2; } Int main() { Int value = f(1); return value; }";
    let lambda = "Int main() {
        Int n = rt 1;
        Int closure(Int) f = lambda(k) { Int value = k; value + n };
        return f(rt 2);
    }";
    let field = "type Pair = { Int a; Int b; };
        Int main() { Pair p = Pair { .a = rt 2, .b = rt 3 }; Pair { a, b } = p; Int value = a + p.a; return value; }";
    for source in [callee, lambda, field] {
        assert_eq!(
            each(&causes(&Build::checked(source)), "why"),
            ["`rt 2` is marked as a run-time value"]
        );
    }
}

#[test]
fn causes_past_the_fourth_are_announced_and_all_lists_them() {
    let source =
        "Int main() { Int value = rt 1 + rt 2 + rt 3 + rt 4 + rt 5 + rt 6; return value; }";
    let build = Build::checked(source);
    assert_has(&build.text(&["value"]), &["more root causes; `--all`"]);
    assert_eq!(
        build
            .text(&["value", "--all"])
            .matches("root cause:")
            .count(),
        6
    );
}
