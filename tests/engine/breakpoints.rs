//! Where breakpoints bind, and what makes them stop, count or log.

use resid_engine::{Entry, Exit, Freshness, Motion, Options, Spec, StopReason};
use resid_test_support::Scratch;

use crate::session::{Session, in_both_builds, when};

const SCALING: &str = "
Int scale(Int factor, Int n) {
    // @comment

    Int product = factor * n; // @product
    return factor > 50 ? product : product + 0;
}
Int main() {
    Int folded = scale(2, 3); // @folded
    for (Int i in 0..5) { // @loop
        Int small = scale(10, i); Int large = scale(100, i); // @two
    }
    return folded - 6;
}";

/// Runs the program to its end, and gives the value of an expression at each stop.
fn at_each_stop(session: &mut Session, expression: &str) -> Vec<String> {
    let mut values = Vec::new();
    session.launch();
    loop {
        session.debugger.resume(Motion::Continue).unwrap();
        match session.wait() {
            resid_engine::Event::Stopped(_) => values.push(session.print(expression)),
            _ => return values,
        }
    }
}

#[test]
fn a_breakpoint_binds_in_every_copy_and_at_compile_time() {
    let mut session = Session::new(SCALING);
    let spec = Spec::Function("scale".to_owned());
    let breakpoint = session
        .debugger
        .add_breakpoint(spec, when("n > 2"))
        .unwrap();
    let bound = breakpoint.bound.unwrap();
    assert!(bound.addresses.len() > 1, "{bound:?}");
    assert_eq!(bound.location.unwrap().line, session.line("@product"));
    let calls = at_each_stop(&mut session, "[factor, n]");
    assert_eq!(
        calls,
        ["[2, 3]", "[10, 3]", "[100, 3]", "[10, 4]", "[100, 4]"]
    );
    session.run();
    session.go(Motion::Continue);
    assert_eq!(session.backtrace(), ["scale", "main"]);
    let arguments = session.debugger.variables(0).unwrap();
    assert_eq!(
        [arguments[0].is_constant, arguments[1].is_constant],
        [true, false]
    );
}

#[test]
fn a_function_without_machine_code_still_stops() {
    let mut session = Session::new(
        "Int fib(Int n) {
             return n < 2 ? n : fib(n - 1) + fib(n - 2); // @fib
         }
         Int main() { return fib(40) == 0 ? 1 : 0; }",
    );
    let breakpoint = session
        .debugger
        .add_breakpoint(session.spec("@fib"), when("n == 37"));
    assert!(breakpoint.unwrap().bound.unwrap().addresses.is_empty());
    assert!(session.run().frame.unwrap().is_compile_time);
    assert_eq!(session.backtrace(), ["fib", "fib", "fib", "fib", "main"]);
    session.debugger.remove_breakpoint(1).unwrap();
    assert_eq!(session.run_to_end(), Exit::Code(0));
}

#[test]
fn a_breakpoint_says_where_it_went() {
    let mut session = Session::new(SCALING);
    for (marker, has_moved) in [("@comment", true), ("@product", false)] {
        let breakpoint = session
            .debugger
            .add_breakpoint(session.spec(marker), Options::default());
        let bound = breakpoint.unwrap().bound.unwrap();
        assert_eq!(
            (bound.has_moved, bound.location.unwrap().line),
            (has_moved, session.line("@product"))
        );
    }
    let mut refusal = |location: &str, options| {
        let spec = session.debugger.parse_location(0, location);
        spec.and_then(|spec| session.debugger.add_breakpoint(spec, options))
            .unwrap_err()
            .to_string()
    };
    assert!(refusal("999", Options::default()).contains("no statement on or after line 999"));
    assert!(refusal("other.resid:1", Options::default()).contains("its files are app.resid"));
    assert!(refusal("scael", Options::default()).contains("did you mean `scale`"));
    assert!(refusal("*0x1", Options::default()).contains("not the start of an instruction"));
    assert!(refusal("scale", when("n +")).contains("expected"));
    assert!(refusal("scale", when("n")).contains("must be a Bool"));
    assert!(refusal("scale", when("product > 1")).contains("product"));
    assert_eq!(session.debugger.breakpoints().len(), 2);
}

#[test]
fn a_loop_header_stops_on_every_pass_and_a_column_chooses_a_statement() {
    in_both_builds(SCALING, |session| {
        let header = session.break_at("@loop");
        assert_eq!(at_each_stop(session, "folded").len(), 6);
        session.debugger.enable_breakpoint(header, false).unwrap();
        let (file, line) = (
            session.debugger.find_source("app.resid".as_ref()).unwrap(),
            session.line("@two"),
        );
        let second = &session.debugger.breakpoint_locations(file, line..=line)[1];
        let spec = Spec::Line {
            file: "app.resid".into(),
            line,
            column: Some(second.column),
        };
        session
            .debugger
            .add_breakpoint(spec, when("i >= 3"))
            .unwrap();
        assert_eq!(at_each_stop(session, "small"), ["30", "40"]);
    });
}

#[test]
fn hits_count_only_when_the_condition_holds() {
    in_both_builds(SCALING, |session| {
        let hit_condition = Some("% 2".to_owned());
        let id = session.break_with(
            "@product",
            Options {
                hit_condition,
                ..when("factor < 100")
            },
        );
        assert_eq!(at_each_stop(session, "factor * n"), ["0", "20", "40"]);
        assert_eq!(session.debugger.breakpoints()[0].hits, 6);
        session
            .debugger
            .change_breakpoint(id, Options::default())
            .unwrap();
        session.debugger.ignore_breakpoint(id, 9).unwrap();
        assert_eq!(at_each_stop(session, "factor * n"), ["40", "400"]);
    });
}

#[test]
fn a_logpoint_prints_and_goes_on() {
    in_both_builds(SCALING, |session| {
        let log_message = Some("{{{factor}}} by {f\"{n:hex}\"} is {6 / (n - 3)}".to_owned());
        session.break_with(
            "@product",
            Options {
                log_message,
                ..when("factor < 100 && n > 2")
            },
        );
        session.launch();
        assert_eq!(session.run_to_end(), Exit::Code(0));
        let failed = "<the expression aborts: integer division by zero>";
        let expected = [
            format!("{{2}} by 3 is {failed}"),
            format!("{{10}} by 3 is {failed}"),
            "{10} by 4 is 6".to_owned(),
        ];
        assert_eq!(session.logs, expected);
    });
}

#[test]
fn a_condition_that_fails_stops_the_program_and_says_why() {
    let mut session = Session::new(SCALING);
    session.break_with("@two", when("10 / (2 - i) == 0"));
    let stop = session.run();
    assert!(
        matches!(stop.reason, StopReason::ConditionFailed(1, why) if why.contains("division by zero"))
    );
    assert_eq!(session.print("i"), "2");
}

#[test]
fn a_breakpoint_can_sit_on_any_instruction() {
    let mut session = Session::new(SCALING);
    session.run_to("@two");
    let pc = session.debugger.frame(0).unwrap().pc;
    let next = session.debugger.disassemble(pc, 1..2).remove(0);
    session
        .debugger
        .add_breakpoint(Spec::Address(next.address), Options::default())
        .unwrap();
    for round in 0..5 {
        assert_eq!(session.go(Motion::Continue).pc, next.address);
        assert_eq!(session.print("i"), round.to_string());
        assert_eq!(
            session
                .debugger
                .read_memory(next.address, next.bytes.len())
                .unwrap(),
            next.bytes
        );
    }
    assert_eq!(session.run_to_end(), Exit::Code(0));
}

#[test]
fn a_breakpoint_in_a_generic_function_binds_in_every_instance() {
    let source = "
        T last(List(T) items) {
            return items[items.len() - 1]; // @last
        }
        Int main() {
            Str word = last([\"a\", \"b\"]);
            return last([rt 1, 0]);
        }";
    in_both_builds(source, |session| {
        session.break_at("@last");
        session.launch();
        for ty in ["Str", "Int"] {
            let frame = session.go(Motion::Continue).frame.unwrap();
            assert_eq!(frame.function, format!("last[T = {ty}]"));
            assert_eq!(
                session.debugger.variables(0).unwrap()[0].type_name,
                format!("List({ty})")
            );
        }
    });
}

#[test]
fn a_source_is_found_through_a_link() {
    let mut session = Session::new(SCALING);
    let elsewhere = Scratch::default();
    let file = elsewhere.join("linked name.resid");
    std::os::unix::fs::symlink(session.scratch.join("app.resid"), &file).unwrap();
    let spec = Spec::Line {
        file,
        line: session.line("@folded"),
        column: None,
    };
    session
        .debugger
        .add_breakpoint(spec, Options::default())
        .unwrap();
    session.run();
    session.assert_at("@folded");
}

#[test]
fn running_again_takes_up_a_new_build() {
    for target in ["app", "app.resid"] {
        let mut session = Session::open(Scratch::built(SCALING, &[]), target, Entry::Main);
        session.break_with("@product", when("factor < 10"));
        let lost = session.break_with("@two", when("folded < 0"));
        session.run();
        let edited = SCALING
            .replace("folded =", "renamed =")
            .replace("folded - 6", "0")
            .replace("(2, 3)", "(7, 8)");
        session.scratch.compile(&edited, &[]).success();
        let file = session.debugger.frame(0).unwrap().location.file;
        assert_eq!(session.debugger.freshness(file), Freshness::Edited);
        assert!(session.debugger.launch(&session.settings()).unwrap());
        session.go_to(Motion::Continue, "@product");
        assert_eq!(session.variables(0), ["factor = 7", "n = 8"]);
        let lost = session
            .debugger
            .breakpoints()
            .into_iter()
            .find(|it| it.id == lost);
        assert!(lost.unwrap().bound.unwrap_err().contains("folded"));
    }
}
