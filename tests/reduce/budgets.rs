//! Running out of a budget moves work to run time, and says so.

use crate::reduced::{Reduced, program};
use resid_test_support::Scratch;

const COUNT: &str =
    "Int count(Int at, Int end) { if (at == end) { return at; } return count(at + 1, end); }";

#[test]
fn a_call_over_its_steps_stays_with_a_note() {
    let reduced = Reduced::new(COUNT, r#"println(f"{count(0, 3000000)}");"#);
    assert_eq!(reduced.reason("count(0, 3000000)"), "budget(steps)");
    assert!(
        reduced
            .messages
            .lines()
            .any(|line| line.starts_with("note: reduce: ")),
        "{}",
        reduced.messages
    );
}

#[test]
fn the_fuel_is_set_by_a_flag() {
    let source = program(COUNT, r#"println(f"{count(0, 5000)}");"#);
    let starved = Reduced::built(Scratch::default(), &source, &["--reduce-budget", "100"]);
    assert_eq!(starved.reason("count(0, 5000)"), "budget(fuel)");
    assert_eq!(starved.run().stdout, "5000\n");
    let unbounded = Reduced::built(
        Scratch::default(),
        &source,
        &["--reduce-budget", "unbounded"],
    );
    assert_eq!(unbounded.value("beta", "count(0, 5000)"), "5000");
}

#[test]
fn an_annotation_gives_a_call_its_own_allowance() {
    let statements = r#"println(f"{count(0, 5000)}");"#;
    for annotation in [
        "@fold",
        "@reduce(steps = 100000)",
        "@reduce(steps = unbounded)",
    ] {
        let source = program(&format!("{annotation} {COUNT}"), statements);
        let reduced = Reduced::built(Scratch::default(), &source, &["--reduce-budget", "1"]);
        assert_eq!(
            reduced.value("beta", "count(0, 5000)"),
            "5000",
            "{annotation}"
        );
    }
    let small = Reduced::new(&format!("@reduce(steps = 50) {COUNT}"), statements);
    assert_eq!(small.reason("count(0, 5000)"), "budget(steps)");
}

#[test]
fn depth_memory_and_loops_have_their_reasons() {
    let declarations = "Int deep(Int k) { return k == 0 ? 0 : 1 + deep(k - 1); }
        Int again(Int k) { return 1 + again(k); }";
    let statements = r#"println(f"{deep(150000)} {str_repeat("x", 50000000).len()}"); if (n > 5) { _ = again(2); }"#;
    let reduced = Reduced::new(declarations, statements);
    assert_eq!(reduced.reason("deep(150000)"), "budget(depth)");
    assert_eq!(
        reduced.reason(r#"str_repeat("x", 50000000)"#),
        "budget(memory)"
    );
    assert_eq!(reduced.reason("again(2)"), "loop");
}

#[test]
fn results_are_remembered() {
    let declarations = "Int fib(Int k) { return k < 2 ? k : fib(k - 1) + fib(k - 2); }";
    let source = program(declarations, r#"println(f"{fib(90)}");"#);
    assert_eq!(
        Reduced::built(Scratch::default(), &source, &[]).value("beta", "fib(90)"),
        "2880067194370816120"
    );
}

#[test]
fn demands_fail_only_when_reducing() {
    let cases = [
        ("Int f(Int k) { known(k); return k; }", "_ = f(1);", "E0901"),
        ("@fold Int f(Int k) { return k; }", "_ = f(n);", "E0903"),
    ];
    for (declarations, statements, code) in cases {
        let source = program(declarations, statements);
        let scratch = Scratch::default();
        assert!(
            scratch
                .compile(&source, &["--profile", "check"])
                .failure(1)
                .contains(code)
        );
        assert!(!scratch.invalid_spans().is_empty());
        scratch.compile(&source, &["--no-reduce"]).success();
    }
}
