//! `calls`, `hits` and `printed` at the prompt.

use resid_test_support::{Runs, assert_holds};

use crate::Program;

pub const LEDGER: &str = r#"
Int parse_cents(Str text) {
    Str digits = str_replace(text, ".", "");
    return abs(str_parse_int(digits)); // @digits
}
Int fib(Int n) {
    if (n < 2) { return n; } // @base
    return fib(n - 1) + fib(n - 2); // @both
}
Int total(List(Str) rows, Int at, Int sum) {
    if (at == rows.len()) { return sum; } // @round
    Int cents = parse_cents(rows[at]); // @parse
    print(f"row {at}"); // @label
    print(": ");
    println(f"{cents}"); // @amount
    return total(rows, at + 1, sum + cents); // @again
}
Int main() {
    Int fee = parse_cents("0.10") + fib(3); // @fee
    Int sum = total(rt ["1.50", "-0.75", "2.00"], 0, fee); // @total
    eprintln(f"sum: {sum}"); // @sum
    return 0; // @last
}"#;

/// The lines that a query prints at the last statement, with single spaces and no mark of folding.
fn answer(program: &Program, query: &str) -> Vec<String> {
    let printed = program.debug(&["break @last", "run", "echo ASKED", query, "echo DONE"]);
    let (_, rest) = printed.split_once("ASKED\n").unwrap();
    let (lines, _) = rest.split_once("DONE\n").unwrap();
    let lines = lines.lines().map(|line| line.replace("[compile time]", ""));
    let plain = |line: String| line.split_whitespace().collect::<Vec<_>>().join(" ");
    lines.map(plain).collect()
}

#[track_caller]
fn check_both_ways(source: &'static str, cases: &[(&str, &[&str])]) {
    for program in Program::both_ways(source) {
        for (query, lines) in cases {
            let expected: Vec<_> = lines.iter().map(|line| program.expand(line)).collect();
            assert_eq!(answer(&program, query), expected, "{query}");
        }
    }
}

#[test]
fn calls_are_listed_alike_whether_they_were_folded_specialised_or_tail_calls() {
    let rows = r#"rows = ["1.50", "-0.75", "2.00"]"#;
    check_both_ways(
        LEDGER,
        &[
            (
                "calls parse_cents",
                &[
                    r#"1 parse_cents(text = "0.10") = 10 @fee"#,
                    r#"2 parse_cents(text = "1.50") = 150 @parse"#,
                    r#"3 parse_cents(text = "-0.75") = 75 @parse"#,
                    r#"4 parse_cents(text = "2.00") = 200 @parse"#,
                    "4 calls",
                ],
            ),
            (
                r#"calls parse_cents if result > 0 && str_starts_with(text, "-")"#,
                &[
                    r#"1 parse_cents(text = "-0.75") = 75 @parse"#,
                    "1 of 4 calls",
                ],
            ),
            (
                "calls fib if result == n - 1",
                &[
                    "1 fib(n = 3) = 2 @fee",
                    "2 fib(n = 2) = 1 @both",
                    "2 of 5 calls",
                ],
            ),
            (
                "calls total if at != 2",
                &[
                    &format!("1 total({rows}, at = 0, sum = 12) = 437 @total"),
                    &format!("2 total({rows}, at = 1, sum = 162) = 437 @again"),
                    &format!("3 total({rows}, at = 3, sum = 437) = 437 @again"),
                    "3 of 4 calls",
                ],
            ),
        ],
    );
}

#[test]
fn hits_print_after_the_fact_and_printed_finds_each_statement_of_a_line() {
    check_both_ways(
        LEDGER,
        &[
            (
                r#"hits @digits if text != "1.50" print digits, min(str_len(text), 4), ", if ""#,
                &[
                    r#"1 digits = "010", min(str_len(text), 4) = 4, ", if " = ", if " @digits"#,
                    r#"2 digits = "-075", min(str_len(text), 4) = 4, ", if " = ", if " @digits"#,
                    r#"3 digits = "200", min(str_len(text), 4) = 4, ", if " = ", if " @digits"#,
                    "3 of 4 hits",
                ],
            ),
            (
                "hits @base if n == 0",
                &["1 fib(n = 0) @base", "1 of 5 hits"],
            ),
            (
                "hits @round if at > 0 && 6 / (at - 2) == 6 print at",
                &[
                    "1 at = 2 @round the condition failed: the expression aborts: integer division by zero",
                    "2 at = 3 @round",
                    "2 of 4 hits",
                ],
            ),
            ("printed 75", &[r#"1 "75\n" @amount"#, "1 of 10 prints"]),
            (
                r#"printed "0\nrow 1""#,
                &[
                    r#"1 "150\n" @amount"#,
                    r#"2 "row 1" @label"#,
                    "2 of 10 prints",
                ],
            ),
            (
                "printed sum",
                &[r#"1 "sum: 437\n" on stderr @sum"#, "1 of 10 prints"],
            ),
            ("printed nowhere", &["0 of 10 prints"]),
        ],
    );
}

#[test]
fn a_query_covers_the_run_so_far_and_changes_nothing() {
    for program in Program::both_ways(LEDGER) {
        let printed = program.check(&[
            ("break @base if n == 1", ""),
            ("run", "fib(n = 1)"),
            ("calls fib", "1  fib(n = 3) has not returned yet"),
            ("echo", "3 calls"),
            ("reverse-finish", "fib(n = 2)"),
            ("hits @base", "3 hits"),
            ("delete", ""),
            ("break @amount", ""),
            ("continue", "total("),
            ("continue", "at = 1"),
            ("printed row", "2 of 5 prints"),
            ("hits @amount", "2 hits"),
            ("info breakpoints", "hit 2 times"),
            ("print at", "1"),
            ("delete", ""),
            ("continue", "exited with code 0"),
            ("calls total", "4 calls"),
        ]);
        assert_eq!(printed.matches("row 0: ").count(), 1, "{printed}");
    }
}

#[test]
fn calls_that_an_abort_ends_never_return() {
    let program = Program::new(
        r#"
Int share(Int left, Int people) { return left / people; }
Int deal(Int people) { return share(60, people) + 1; }
Int main() {
    for (Int people in [rt 2, 0, 3]) {
        Result(Int, RegionError) dealt = spawn () { return deal(people); };
    }
    return deal(rt 0);
}"#,
    );
    program.check(&[
        ("run", "division by zero"),
        ("calls deal", "deal(people = 2) = 31"),
        ("echo", "deal(people = 0) never returned"),
        ("echo", "deal(people = 3) = 21"),
        ("echo", "deal(people = 0) never returned"),
        ("calls deal if result > 0", "2 of 4 calls"),
    ]);
}

/// A stop for each call would take minutes.
#[test]
fn a_long_list_is_cut_in_the_middle_and_every_row_can_be_reached() {
    let program = Program::new(
        r#"
Int twice(Int n) { return n * 2; }
Int churn(Int at, Int sum) {
    if (at == 5000000) { return sum; }
    return churn(at + 1, sum + twice(at) % 3 + twice(4)); // @again
}
Int main() { return churn(rt 0, rt 0) & 0; }"#,
    );
    program.check(&[
        ("run", "exited"),
        ("calls twice", " 20  twice(n = 4) = 8"),
        ("echo", "...  9999960 more"),
        ("echo", "9999999  twice(n = 4999999) = 9999998"),
        ("echo", "\n10000000 calls"),
        ("goto 7000001", "twice(n = 3500000)"),
        (
            "calls twice if result % 2000 == 0",
            "5000 of 10000000 calls",
        ),
        ("goto 2500", "twice(n = 2499000)"),
        (
            "calls churn if result - sum == 10",
            "churn(at = 4999999, sum = 44999990) = 45000000",
        ),
        ("echo", "@again\n1 of 5000001 calls"),
    ]);
}

#[test]
fn a_count_that_begins_late_says_where() {
    Program::new(LEDGER).check(&[
        ("set history-limit off", ""),
        ("tbreak @parse if at == 1", ""),
        ("run", ""),
        ("record", ""),
        ("continue", "exited"),
        ("calls parse_cents", "the count begins at @parse.\n2 calls"),
    ]);
}

#[test]
fn a_query_that_makes_no_sense_says_why() {
    let program = Program::new(LEDGER);
    let commands = [
        "calls fib",
        "start",
        "goto 1",
        "calls",
        "calls fob",
        "calls fib if result",
        "hits @base print",
        "hits @base if result > 1",
        "hits *$pc",
        r#"printed """#,
        "calls fib",
        "goto 1",
        "goto nowhere",
        "bookmark end",
    ];
    assert_holds(
        &program.debug(&commands),
        &[
            "the program is not running",
            "there is no list of rows",
            "a function is missing",
            "there is no function `fob`",
            "must be a Bool",
            "an expression is missing",
            "`result`",
            "counts statements",
            "is empty",
            "there is no row 1",
            "no bookmark `nowhere`",
            "cannot name a bookmark",
        ],
    );
}

#[test]
fn a_recording_is_asked_as_a_whole_before_any_of_it_has_been_shown() {
    let program = Program::with_flags(LEDGER, &["--profile", "release"]);
    let mut app = program.scratch.app();
    app.env("RESID_RECORD", "run.rec").run().success();
    let commands = [
        "calls parse_cents if result == 75",
        "goto 1",
        "bookmark here",
        "printed 200",
        "finish",
        "next 4",
        "goto 1",
        "print cents",
        "goto start",
        "goto end",
        "run",
        "goto here",
    ];
    let mut debugger = program.scratch.tool("resid-debug");
    debugger.args(["--batch", "--replay", "run.rec"]);
    let session = debugger
        .args(commands.iter().flat_map(|it| ["-ex", it]))
        .run();
    let expected = [
        "1 of 4 calls\nparse_cents(text = \"-0.75\")",
        "1 of 10 prints\nReturned 75",
        "row 1",
        "@amount",
        "200\nmain() at @fee",
        "main() at @last",
        "row 0: 150",
        "parse_cents(text = \"-0.75\")",
    ];
    let expected = expected.map(|it| program.expand(it));
    assert_holds(&session.stdout, &expected.each_ref().map(String::as_str));
    assert_eq!(session.stdout.matches("row 0").count(), 1, "{session:?}");
}
