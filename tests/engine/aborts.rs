//! An abort stops in the frame that failed, with the expression and its operands.

use resid_engine::{Abort, AbortFilter, Entry, Motion, Stop, StopReason};
use resid_test_support::Scratch;

use crate::session::{Session, assignments, in_both_builds};

#[track_caller]
pub fn abort_of(stop: Stop) -> Abort {
    match stop.reason {
        StopReason::Abort(abort) => abort,
        other => panic!("expected an abort, not {other:?}"),
    }
}

/// Each statement, its message, the expression that fails, and that expression's operands.
const FAILURES: &[(&str, &str, &str, &[&str])] = &[
    (
        "_ = n / (n - 3);",
        "division by zero",
        "n / (n - 3)",
        &["n = 3", "(n - 3) = 0"],
    ),
    (
        "_ = 1 + loud(n) * big;",
        "overflow",
        "loud(n) * big",
        &["loud(n) = 3", "big = 9000000000000000000"],
    ),
    (
        "_ = xs.reverse()[n];",
        "index 3, length 2",
        "xs.reverse()[n]",
        &["xs.reverse() = [3, 1]", "n = 3"],
    ),
    (
        "_ = (UInt(8))(n * 100);",
        "out of range",
        "(UInt(8))(n * 100)",
        &["(n * 100) = 300"],
    ),
    (
        "assert(n < xs.len(), \"small\");",
        "assertion failed: small",
        "assert(n < xs.len(), \"small\")",
        &["n = 3", "xs.len() = 2"],
    ),
    (
        "Some(v) = {1: 2}[n];",
        "pattern did not match",
        "Some(v) = {1: 2}[n]",
        &["{1: 2}[n] = None"],
    ),
    (
        "_ = xs.with(n, 0);",
        "index 3, length 2",
        "xs.with(n, 0)",
        &["xs = [1, 3]", "n = 3"],
    ),
    (
        "Int[value < 5] low = n + n;",
        "does not hold",
        "n + n",
        &["n + n = 6"],
    ),
    (
        "Int[value > 5] high = loud(n);",
        "does not hold",
        "loud(n)",
        &[],
    ),
    (
        "_ = big / 0;",
        "division by zero",
        "big / 0",
        &["big = 9000000000000000000"],
    ),
];

#[test]
fn every_kind_of_abort_shows_its_operands() {
    let cases = FAILURES.iter().enumerate();
    let cases =
        cases.map(|(case, (statement, ..))| format!("if (case == {case}) {{ {statement} }}\n"));
    let source = format!(
        "Int loud(Int n) {{ println(\"loud\"); return n; }}
         Void fail(Int case, Int n) {{
             List(Int) xs = [1, n];
             Int big = 9000000000000000000;
             {}
         }}
         @requires(args)
         Int main() {{ fail(str_parse_int(args.get(1)), rt 3); return 0; }}",
        cases.collect::<String>()
    );
    in_both_builds(&source, |session| {
        for (case, &(statement, message, expression, operands)) in FAILURES.iter().enumerate() {
            let mut launch = session.settings();
            launch.arguments.push(case.to_string().into());
            session.debugger.launch(&launch).unwrap();
            let abort = abort_of(session.go_to(Motion::Continue, statement));
            assert!(abort.message.contains(message), "{abort:?}");
            assert_eq!(
                abort.expression.unwrap().0.trim_end_matches(';'),
                expression
            );
            assert_eq!(assignments(&abort.operands), operands);
            assert_eq!(session.backtrace(), ["fail", "main"]);
            assert_eq!(session.variables(0)[1..3], ["n = 3", "xs = [1, 3]"]);
            assert_eq!(session.run_to_end().code(), 134);
        }
    });
}

#[test]
fn a_converted_operand_shows_with_the_type_that_it_was_written_with() {
    let source = r#"Int main() {
        Str(8) name = "ab";
        return name[2]; // @fails
    }"#;
    in_both_builds(source, |session| {
        session.debugger.launch(&session.settings()).unwrap();
        let abort = abort_of(session.go_to(Motion::Continue, "@fails"));
        assert_eq!(abort.operands[0].type_name, "Str(8)");
    });
}

const REGION: &str = "
Int share(Int total, Int parts) {
    return total / parts; // @fails
}
Int main() {
    Result(Int, RegionError) job = spawn () { // @spawn
        Int each = share(10, rt 0); // @inside
        return each;
    };
    return job else { 5 }; // @after
}";

#[test]
fn an_abort_in_a_region_stops_only_on_request() {
    let mut session = Session::new(REGION);
    session.run_to("@spawn");
    session.go_to(Motion::Next, "@after");
    session.debugger.set_abort_filter(AbortFilter {
        uncaught: true,
        caught: true,
    });
    assert!(abort_of(session.run()).is_caught);
    session.assert_at("@fails");
    assert_eq!(session.backtrace(), ["share", "<spawn>", "main"]);
    assert_eq!(session.run_to_end().code(), 5);
}

#[test]
fn an_abort_that_ends_the_stepped_frame_stops_and_the_next_motion_leaves_the_region() {
    let mut session = Session::new(REGION);
    for motion in [Motion::Next, Motion::Finish(0)] {
        session.run_to("@inside");
        abort_of(session.go_to(Motion::Next, "@fails"));
        session.go_to(motion, "@after");
    }
}

#[test]
fn one_test_block_can_be_debugged() {
    let scratch = Scratch::default();
    scratch.write(
        "app.resid",
        "test \"other\" { assert(false); }
         test \"adds up\" {
             Int sum = 2 + rt 2;
             expect(sum).toEqual(5); // @fails
         }",
    );
    let mut session = Session::open(scratch, "app.resid", Entry::Test("adds up".to_owned()));
    let abort = abort_of(session.run());
    session.assert_at("@fails");
    assert!(abort.message.starts_with("expectation failed: toEqual"));
    assert_eq!(assignments(&abort.operands), ["sum = 4"]);
    assert_eq!(session.backtrace(), ["test \"adds up\""]);
}
