//! `residc test` and its three reports.

use resid_test_support::Scratch;

use crate::{HELLO, residc};

const TESTS: &str = r#"
test "adds" { println("adding"); expect(1 + 1).toEqual(2); }
test "fails #1" { expect(rt 3).toEqual(4); }
test "later" { expect(true).toBeTrue(); }
"#;

fn run_tests(source: &str, flags: &[&str]) -> (String, i32) {
    let scratch = Scratch::default();
    scratch.write("sums.resid", source);
    let run = residc(&scratch, &[&["test", "sums.resid"], flags].concat());
    let times = regex::Regex::new(r"\d+ms").unwrap();
    (
        times.replace_all(&run.stdout, "0ms").into_owned(),
        run.status,
    )
}

#[test]
fn tests_are_reported_for_people() {
    let failed = "\nsums\nadding\n  ✓ adds (0ms)\n  ✗ fails #1 (0ms)\n    expectation failed: toEqual\n    actual:   3\n    expected: 4\n      at sums.resid:3:19 in test \"fails #1\"\n  ✓ later (0ms)\n\nFailures: 1 | Passed: 2 | Duration: 0ms\n";
    assert_eq!(run_tests(TESTS, &[]), (failed.to_owned(), 1));
    let filtered = "\nsums\n  - adds (skipped)\n  - fails #1 (skipped)\n  ✓ later (0ms)\n\nFailures: 0 | Passed: 1 | Skipped: 2 | Duration: 0ms\n";
    assert_eq!(
        run_tests(TESTS, &["--filter", "^l"]),
        (filtered.to_owned(), 0)
    );
}

#[test]
fn tests_are_reported_for_programs() {
    let (tap, _) = run_tests(TESTS, &["--format", "tap", "--filter", "s"]);
    assert!(
        tap.starts_with("TAP version 13\n1..3\n# adding\nok 1 - adds\nnot ok 2 - fails \\#1\n"),
        "{tap}"
    );
    assert!(tap.ends_with("ok 3 - later # SKIP\n"), "{tap}");
    let json: serde_json::Value =
        serde_json::from_str(&run_tests(TESTS, &["--format", "json"]).0).unwrap();
    assert_eq!((&json["passed"], &json["failed"]), (&2.into(), &1.into()));
    assert_eq!(json["tests"][0]["output"], "adding\n");
    assert!(
        json["tests"][1]["message"]
            .as_str()
            .unwrap()
            .starts_with("expectation failed")
    );
}

#[test]
fn tests_that_cannot_run_have_status_two() {
    assert_eq!(run_tests(HELLO, &[]).1, 2);
    assert_eq!(run_tests("test \"t\" { nothing(); }", &[]).1, 2);
}

#[test]
fn tests_are_listed_without_being_checked_or_run() {
    let source = r#"test "a \"b\"" { mistyped(); }
        // test "withdrawn" { }
        @requires(args) test "c" { println("ran"); }"#;
    let list = |flags: &[&str]| run_tests(source, &[&["--list"], flags].concat());
    assert_eq!(list(&[]), ("a \"b\"\nc\n".to_owned(), 0));
    let json = r#"{"suite":"sums","tests":[{"name":"a \"b\"","line":1},{"name":"c","line":3}]}"#;
    assert_eq!(list(&["--format", "json"]).0.trim_end(), json);
    let tap = "TAP version 13\n1..1\nok 1 - c # SKIP\n";
    assert_eq!(list(&["--format", "tap", "--filter", "c"]).0, tap);
    assert_eq!(run_tests(HELLO, &["--list"]), (String::new(), 0));
    assert_eq!(run_tests("test {", &["--list"]), (String::new(), 2));
}
