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

#[test]
fn functions_that_no_entry_reaches_leave_the_program_as_it_is() {
    // More functions are worth a copy than the budget allows.
    let function = |n| format!("Int f{n}(Int a, Bool b) {{ return b ? a : {n}; }}\n");
    let calls = String::from_iter((0..480).map(|n| format!("_ = f{n}(n, true);\n")));
    let [alone, with_unused] = [480, 800].map(|count| {
        let scratch = Scratch::default();
        let source = program(&String::from_iter((0..count).map(function)), &calls);
        let flags = ["--profile", "check", "--dump-reduced", "listing"];
        scratch.compile(&source, &flags).success();
        std::fs::read_to_string(scratch.join("listing")).unwrap()
    });
    assert!(alone.contains("f0__rs1(") && !alone.contains("f479__rs1("));
    assert!(alone == with_unused);
}
