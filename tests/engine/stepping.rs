//! Every motion, in machine code and in calls that ran at compile time.

use resid_engine::{Error, Exit, Motion, Spec, Stop, StopReason};

use crate::session::{Session, in_both_builds, when};

const CALLS: &str = "
Int square(Int n) {
    Int product = n * n; // @square
    return product; // @result
}
Int sum_of_squares(Int a, Int b) {
    Int first = square(a); // @first
    return first + square(b); // @second
}
Int main() {
    Int folded = sum_of_squares(3, 4); // @folded
    Int live = sum_of_squares(rt 5, 12); // @live
    Int mixed = square(2) + sum_of_squares(live, 1); // @mixed
    return folded + live + mixed > 0 ? 7 : 1; // @end
}";

const RECURSION: &str = "
Int depth(Int n) {
    if (n == 0) { // @test
        return 0; // @bottom
    }
    Int below = depth(n - 1); // @call
    return below + 1; // @back
}
Int main() {
    Int folded = depth(4);
    Int live = depth(rt 4);
    return folded - live;
}";

#[track_caller]
fn returned(stop: Stop) -> String {
    match stop.reason {
        StopReason::Returned(Some(result)) => result.text,
        other => panic!("expected a result, not {other:?}"),
    }
}

#[test]
fn next_passes_over_calls_and_off_the_end_of_the_program() {
    in_both_builds(CALLS, |session| {
        session.launch();
        session.go_to(Motion::Step, "@folded");
        for marker in ["@live", "@mixed", "@end"] {
            session.go_to(Motion::Next, marker);
        }
        session.debugger.resume(Motion::Next).unwrap();
        assert!(matches!(
            session.wait(),
            resid_engine::Event::Exited(Exit::Code(7))
        ));
    });
}

#[test]
fn a_folded_call_has_frames_with_variables_and_a_result() {
    let mut session = Session::new(CALLS);
    session.run_to("@folded");
    session.go_to(Motion::Step, "@first");
    session.go_to(Motion::Step, "@square");
    session.go_to(Motion::Next, "@result");
    let frames = session.debugger.frames(0..9).unwrap();
    let marked: Vec<_> = frames
        .iter()
        .map(|it| (&*it.function, it.is_compile_time))
        .collect();
    assert_eq!(
        marked,
        [("square", true), ("sum_of_squares", true), ("main", false)]
    );
    assert_eq!(session.variables(0), ["n = 3", "product = 9"]);
    assert_eq!(
        session.debugger.evaluate(1, "square(a + b)").unwrap().text,
        "49"
    );
    assert_eq!(returned(session.go_to(Motion::Finish(0), "@first")), "9");
    assert_eq!(returned(session.go_to(Motion::Finish(0), "@folded")), "25");
    session.go_to(Motion::Next, "@live");
}

#[test]
fn finish_returns_to_the_caller_of_the_chosen_frame() {
    in_both_builds(CALLS, |session| {
        session.break_at("@square");
        session.run();
        session.debugger.remove_breakpoint(1).unwrap();
        assert_eq!(returned(session.go_to(Motion::Finish(1), "@folded")), "25");
        assert!(matches!(
            session.debugger.resume(Motion::Finish(0)),
            Err(Error::Outermost)
        ));
        session.go_to(Motion::Advance(0, session.spec("@second")), "@second");
        assert_eq!(returned(session.go_to(Motion::Finish(0), "@live")), "169");
    });
}

#[test]
fn a_step_can_choose_which_call_of_a_line_to_enter() {
    in_both_builds(CALLS, |session| {
        for (index, marker) in ["@square", "@first"].into_iter().enumerate() {
            session.run_to("@mixed");
            let targets = session.debugger.step_targets().unwrap();
            let labels: Vec<_> = targets.iter().map(|target| &*target.label).collect();
            assert_eq!(labels, ["square(2)", "sum_of_squares(live, 1)"]);
            session.go_to(Motion::StepInto(targets[index].node), marker);
            assert_eq!(session.backtrace().len(), 2);
        }
    });
}

#[test]
fn recursion_does_not_end_next_or_finish_early() {
    in_both_builds(RECURSION, |session| {
        session.break_with("@call", when("n == 3"));
        session.launch();
        for _call in ["folded", "live"] {
            session.go_to(Motion::Continue, "@call");
            session.go_to(Motion::Next, "@back");
            assert_eq!(session.variables(0), ["n = 3", "below = 2"]);
        }
        session.launch();
        for _call in ["folded", "live"] {
            session.go_to(Motion::Continue, "@call");
            assert_eq!(returned(session.go(Motion::Finish(0))), "3");
            assert_eq!(session.variables(0), ["n = 4"]);
        }
    });
}

#[test]
fn a_step_leaves_a_breakpoint_and_no_traps_when_it_is_cut_short() {
    in_both_builds(CALLS, |session| {
        session.break_at("@live");
        session.run();
        let inner = session.break_at("@result");
        let stop = session.go_to(Motion::Next, "@result");
        assert!(matches!(stop.reason, StopReason::Breakpoint(ids) if ids == [inner]));
        session.debugger.remove_breakpoint(inner).unwrap();
        assert_eq!(session.run_to_end(), Exit::Code(7));
    });
}

#[test]
fn next_follows_a_tail_call_whose_frame_replaces_its_callers() {
    let source = "
        Int count(Int left, Int sum) {
            if (left == 0) { return sum; } // @test
            return count(left - 1, sum + left); // @again
        }
        Int begin(Bool noisy) {
            if (noisy) { println(\"begin\"); }
            return count(3, 0); // @begin
        }
        Int main() {
            Int total = begin(rt true); // @main
            return total;
        }";
    in_both_builds(source, |session| {
        session.run_to("@begin");
        session.go_to(Motion::Next, "@test");
        assert_eq!(session.backtrace(), ["count", "main"]);
        session.go_to(Motion::Next, "@again");
        session.go_to(Motion::Next, "@test");
        assert_eq!(session.variables(0), ["left = 2", "sum = 3"]);
        assert_eq!(returned(session.go_to(Motion::Finish(0), "@main")), "6");
    });
}

#[test]
fn until_leaves_a_loop() {
    let source = "
        Int main() {
            for (Int i in 0..50) { // @loop
                print(f\"{i}\"); // @body
            }
            return 0; // @after
        }";
    in_both_builds(source, |session| {
        session.run_to("@body");
        session.go_to(Motion::Next, "@loop");
        session.go_to(Motion::Next, "@body");
        assert_eq!(session.variables(0), ["i = 1"]);
        session.go_to(Motion::Until(0, None), "@after");
        assert!(session.output().ends_with("4849"));
    });
}

#[test]
fn finish_shows_results_of_every_shape() {
    let results = [
        ("Bool", "true", "true"),
        ("Int(8)", "-5", "-5"),
        (
            "Int(128)",
            "-170141183460469231731687303715884105727",
            "-170141183460469231731687303715884105727",
        ),
        ("Float", "2.5", "2.5"),
        ("Float(32)", "0.25", "0.25"),
        ("Float(128)", "1.5", "1.5"),
        ("Str", "\"text\"", "\"text\""),
        ("Option(Int)", "Some(3)", "Some(3)"),
        ("Pair", "Pair {.a = 1, .b = 0.5}", "Pair { a: 1, b: 0.5 }"),
        (
            "Wrapped",
            "Wrapped {.inner = 1.5}",
            "Wrapped { inner: 1.5 }",
        ),
        ("Side", "Right", "Right"),
        ("List(Int)", "[1, 2]", "[1, 2]"),
    ];
    let mut source = "type Pair = { Int a; Float b; }; type Wrapped = { Float inner; }; type Side = Left | Right;".to_owned();
    let mut calls = String::new();
    for (index, (ty, value, _)) in results.iter().enumerate() {
        source += &format!("\n{ty} make{index}() {{ return rt ({value}); }}");
        calls += &format!("\n_ = make{index}();");
    }
    let mut session = Session::new(&format!("{source}\nInt main() {{ {calls}\nreturn 0; }}"));
    session.launch();
    for (index, (_, _, shown)) in results.iter().enumerate() {
        session.go(Motion::Advance(0, Spec::Function(format!("make{index}"))));
        assert_eq!(returned(session.go(Motion::Finish(0))), *shown);
    }
}

#[test]
fn every_instruction_has_the_right_callers_and_no_wrong_value() {
    let source = "
        Int shout(Str word, Int times) {
            if (times == 0) { return word.len(); }
            Str louder = word + \"!\";
            return shout(louder, times - 1);
        }
        Int main() {
            Int size = shout(f\"{rt 7}\", rt 2); // @call
            return size; // @after
        }";
    let mut session = Session::open(
        resid_test_support::Scratch::built(source, &["--no-reduce"]),
        "app",
        resid_engine::Entry::Main,
    );
    session.run_to("@call");
    let mut instructions_in_callee = 0;
    while session
        .go(Motion::StepInstruction)
        .frame
        .unwrap()
        .location
        .line
        != session.line("@after")
    {
        let backtrace = session.backtrace();
        assert!(
            backtrace == ["main"] || backtrace == ["shout", "main"],
            "{backtrace:?}"
        );
        instructions_in_callee += backtrace.len() - 1;
        for variable in session.debugger.variables(0).unwrap() {
            let possible = ["0", "1", "2", "\"7\"", "\"7!\"", "\"7!!\""];
            let says_why = variable.text.starts_with('<') && !variable.text.contains("damaged");
            assert!(
                says_why || possible.contains(&&*variable.text),
                "{variable:?}"
            );
        }
    }
    assert!(instructions_in_callee > 0);
}

#[test]
fn nexti_and_step_node_stay_in_their_frame() {
    let mut session = Session::new(CALLS);
    for motion in [Motion::NextInstruction, Motion::StepNode] {
        session.run_to("@mixed");
        let mut nodes = Vec::new();
        while session.debugger.frame(0).unwrap().location.line != session.line("@end") {
            nodes.push(session.go(motion.clone()).frame.unwrap().node);
            assert_eq!(session.backtrace(), ["main"]);
        }
        let stops = nodes.len();
        nodes.dedup();
        assert!(nodes.len() > 2);
        assert_eq!(nodes.len() == stops, motion == Motion::StepNode);
    }
}
