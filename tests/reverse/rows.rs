//! Queries through the engine. Stubs are held against the evaluator, which decides any condition that
//! holds an f-string.

use resid_engine::{Debugger, Event, Interrupter, Listing, Motion, Query};

use crate::Program;

/// Results of every shape, from calls of every kind.
const SHAPES: &str = r#"
type Pair = { Int low; Str name; };
Float half(Int n) { return f64(n) / 2.0; }
Int(128) wide(Int n) { return i128(n) << (n % 3 * 40); }
Str name(Int n) { return f"n{n % 7}"; }
Pair pair(Int n) { return Pair {.low = n % 5, .name = name(n)}; }
Option(Int) third(Int n) { return n % 3 == 0 ? Some(n / 3) : None; }
Bool is_even(Int n) { if (n == 0) { return true; } return is_odd(n - 1); }
Bool is_odd(Int n) { if (n == 0) { return false; } return is_even(n - 1); }
Int spread(Int a, Int b, Int c, Int d, Int e, Int f, Int g, Int h) { return a + h - g; }
Int narrow(Int n) { return spread(n, n, n, n, n, n, n % 4, n); }
Int depth(Int n) { if (n < 2) { return n; } return depth(n - 1) + depth(n - 2); }
T first(List(T) items) { return items[0]; }
Int visit(Int n) {
    Bool is_odd_one = is_odd(n % 6) && is_even(4);
    Int ratio = i64(half(n)) + wrapping_i64(wide(n)) % 2 + pair(n).low + (third(n) else { 0 });
    return ratio + narrow(n) + depth(n % 6) + first([n]) + i64(first([i32(n)]));
}
Int main() {
    for (Int n in 0..rt 60) { Int seen = visit(n); }
    return 0;
}"#;

fn run_to_end(program: &Program, interrupter: Interrupter) -> Debugger {
    let mut debugger = program.launch(interrupter);
    debugger.resume(Motion::Continue).unwrap();
    while !matches!(debugger.wait().unwrap(), Event::Exited(_)) {}
    debugger
}

fn calls(function: &str, condition: &str) -> Query {
    let (function, condition) = (function.to_owned(), Some(condition.to_owned()));
    Query::Calls {
        function,
        condition,
    }
}

#[test]
fn a_condition_on_the_result_selects_the_same_rows_inside_the_program_as_outside() {
    let mut debuggers = Program::both_ways(SHAPES).map(|program| {
        let debugger = run_to_end(&program, Interrupter::default());
        (debugger, program)
    });
    for (function, condition) in [
        ("half", "result > 3.0 && n % 2 == 1"),
        ("wide", "result > 50"),
        ("name", r#"result == "n3" || n == 4"#),
        (
            "pair",
            r#"result.low == n % 3 && str_ends_with(result.name, "1")"#,
        ),
        (
            "third",
            "match result { Some(it) => it + n > 40, None => n == 7 }",
        ),
        ("is_even", "result && n > 0"),
        ("narrow", "result == n * 2 - 1"),
        ("depth", "result == n && 10 / n > 0"),
        ("first", "result % 2 == 0 && items.len() == 1"),
    ] {
        let mut answers = Vec::new();
        for (debugger, _) in &mut debuggers {
            for condition in [
                condition.to_owned(),
                format!(r#"({condition}) && f"{{1}}" != """#),
            ] {
                let listing = debugger
                    .query(&calls(function, &condition), &mut drop)
                    .unwrap();
                assert!((1..listing.total).contains(&listing.count), "{condition}");
                let rows = debugger.rows(1..listing.count + 1).unwrap();
                assert_eq!(rows.len() as u64, listing.count);
                assert!(
                    listing.rows.iter().all(|row| rows.contains(row)),
                    "{condition}"
                );
                let rows = rows.into_iter();
                let rows = rows.map(|it| (it.values, it.detail, it.location.line, it.failure));
                answers.push((listing.total, rows.collect::<Vec<_>>()));
            }
        }
        for answer in &answers {
            assert_eq!(answer, &answers[0], "{function} if {condition}");
        }
    }
}

#[test]
fn a_query_that_takes_long_reports_progress_and_a_pause_ends_it_with_what_it_has() {
    let program = Program::new(
        "Int fib(Int n) { if (n < 2) { return n; } return fib(n - 1) + fib(n - 2); }
         Int twice(Int n) { return n * 2; }
         Int main() {
             for (Int n in 0..rt 30000000) { Int doubled = twice(n); }
             return fib(80) & 0;
         }",
    );
    let interrupter = Interrupter::default();
    let mut debugger = run_to_end(&program, interrupter.clone());
    // Neither would end within an hour.
    for query in [calls("twice", r#"f"{n}" != "1""#), calls("fib", "n != 79")] {
        let listing: Listing = debugger
            .query(&query, &mut |_| interrupter.pause())
            .unwrap();
        assert!(listing.is_interrupted);
        assert_eq!(listing.count + 1, listing.total, "{query:?}");
        assert_eq!(listing.rows[0].number, 1);
    }
}
