//! Running out of a budget moves work to run time, and says so.

use crate::reduced::{Reduced, program};
use resid_test_support::Scratch;

const COUNT: &str =
    "Int count(Int at, Int end) { if (at == end) { return at; } return count(at + 1, end); }";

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
