//! Where each reverse motion ends.

use resid_engine::{Event, Interrupter, Motion, Options, Spec, StopReason};
use resid_test_support::{Runs, command};

use crate::Program;

const CALLS: &str = r#"
Int square(Int n) {
    Int product = n * n; // @product
    return product; // @squared
}
Int total(Int at, Int sum) {
    if (at == 0) { // @test
        return sum; // @done
    }
    Int term = square(at); // @term
    return total(at - 1, sum + term); // @again
}
Int main() {
    Int first = total(3, 0); // @first
    Int second = square(first) + square(2); // @second
    println(f"{second}"); // @print
    return 0; // @last
}"#;

#[test]
fn steps_go_back_into_calls_and_over_them_whether_or_not_they_were_folded() {
    for program in Program::both_ways(CALLS) {
        program.check(&[
            ("tbreak @print", ""),
            ("run", "main() at @print"),
            ("reverse-step", "square(n = 2) at @squared"),
            ("reverse-next", "square(n = 2) at @product"),
            ("reverse-next", "main() at @second"),
            ("reverse-step", "total(at = 0, sum = 14) at @done"),
            ("reverse-next 2", "total(at = 1, sum = 13) at @again"),
            ("reverse-next", "total(at = 1, sum = 13) at @term"),
            ("reverse-finish", "main() at @first"),
            ("reverse-step", "Start of history, main() at @first"),
            ("next", "main() at @second"),
            ("continue", "200\n"),
        ]);
    }
}

#[test]
fn reverse_continue_meets_the_hits_in_reverse_order() {
    for program in Program::both_ways(CALLS) {
        program.check(&[
            ("tbreak @last", ""),
            ("run", "main() at @last"),
            ("break @product if n != 14", ""),
            ("logpoint @term never", ""),
            ("rc", "Breakpoint 2, square(n = 2)"),
            ("rc", "Breakpoint 2, square(n = 1)"),
            ("bt", "total(at = 1, sum = 13) at @term"),
            ("reverse-next", "total(at = 1, sum = 13) at @term"),
            ("reverse-next 3", "Breakpoint 2, square(n = 2)"),
            ("rc", "Breakpoint 2, square(n = 3)"),
            ("rc", "Start of history, main() at @first"),
        ]);
    }
}

#[test]
fn the_calls_of_a_comparator_are_no_loop() {
    let source = r#"
Int descending(Int left, Int right) {
    return right - left; // @compare
}
Int main() {
    List(Int) sorted = sort([1, 3, 2, 5], using = descending); // @sort
    return sorted[0] & 0; // @last
}"#;
    for program in Program::both_ways(source) {
        let printed = program.check(&[
            ("tbreak @last", ""),
            ("run", "main() at @last"),
            ("reverse-step", "at @compare"),
            ("history", "now  descending("),
            ("reverse-next", "main() at @sort"),
            ("next", "main() at @last"),
            ("reverse-step 2", "at @compare"),
            ("origin left", "main() at @sort"),
        ]);
        assert!(!printed.contains("-1  descending("), "{printed}");
    }
}

#[test]
fn a_program_that_has_ended_can_be_gone_back_in() {
    let printed = Program::new(CALLS).check(&[
        ("run", "exited with code 0"),
        ("reverse-next", "main() at @last"),
        ("continue", "exited with code 0"),
        ("break @term", ""),
        ("rc", "total(at = 1, sum = 13) at @term"),
        ("continue", "exited with code 0"),
    ]);
    assert_eq!(printed.matches("200\n").count(), 1, "{printed}");
}

#[test]
fn an_abort_can_be_left_backwards_and_happens_again() {
    let program = Program::new(
        r#"
Int share(Int left, Int people) {
    Int each = left / people; // @divide
    return share(left - each, people - 1); // @again
}
Int main() {
    return share(rt 90, rt 3);
}"#,
    );
    program.check(&[
        ("run", "Abort"),
        ("reverse-step", "share(left = 0, people = 0) at @divide"),
        ("reverse-step", "share(left = 30, people = 1) at @again"),
        ("continue", "Abort"),
        ("print people", "people = 0"),
        ("continue", "exited with code 134"),
        ("reverse-step", "share(left = 0, people = 0) at @divide"),
        ("continue", "Abort"),
        ("continue", "exited with code 134"),
    ]);
}

const LONG: &str = r#"
Int churn(Int at, Int rounds, Int state) {
    if (at == rounds) { return state; }
    Int next = (state * 31 + at) & 0xFFFFFF; // @round
    return churn(at + 1, rounds, next);
}
Int main() {
    for (Int warm in 0..rt 1000000) {
        Int unused = warm + 1;
    }
    Int state = churn(rt 0, rt 30000000, rt 1); // @call
    return state & 0; // @last
}"#;

/// A trap for each round would take the better part of an hour.
#[test]
fn going_back_over_millions_of_rounds_does_not_stop_in_each() {
    Program::new(LONG).check(&[
        ("tbreak @last", ""),
        ("run", "main() at @last"),
        ("reverse-next", "main() at @call"),
        ("next", "main() at @last"),
        ("tbreak @round", ""),
        ("rc", "churn(at = 29999999,"),
        ("tbreak @round if at < 12345678", ""),
        ("rc", "churn(at = 12345677,"),
        ("reverse-finish", "main() at @call"),
    ]);
}

#[test]
fn a_pause_cancels_going_back_and_a_wake_does_not() {
    let (program, interrupter) = (Program::new(LONG), Interrupter::default());
    let mut debugger = program.launch(interrupter.clone());
    let spec = |marker| Spec::parse(&program.expand(marker), "").unwrap();
    debugger
        .add_breakpoint(spec("@last"), Options::default())
        .unwrap();
    debugger.resume(Motion::Continue).unwrap();
    debugger.wait().unwrap();
    let before = debugger.frame(0).unwrap();

    // Only the evaluator can test this, so the search would last for hours.
    let condition = Some(r#"f"{at}" == "never""#.to_owned());
    debugger
        .add_breakpoint(
            spec("@round"),
            Options {
                condition,
                ..Options::default()
            },
        )
        .unwrap();
    debugger.resume(Motion::ReverseContinue).unwrap();
    let mut interrupted_by = |request: fn(&Interrupter)| {
        std::thread::scope(|scope| {
            scope.spawn(|| {
                std::thread::sleep(std::time::Duration::from_millis(100));
                request(&interrupter);
            });
            debugger.wait().unwrap()
        })
    };
    assert!(matches!(interrupted_by(Interrupter::wake), Event::Woken));
    let Event::Stopped(stop) = interrupted_by(Interrupter::pause) else {
        panic!("it did not stop")
    };
    assert!(matches!(stop.reason, StopReason::Paused));
    assert_eq!(stop.frame, Some(before));
    assert!(!debugger.history().is_in_past);
}

/// The caught abort comes while the scan is passing over the recursion.
#[test]
fn a_deep_recursion_can_be_gone_back_into_and_over() {
    let program = Program::new(
        r#"
Int down(Int n) {
    if (n == 0) { return 0; }
    Int rest = down(n - 1); // @call
    Result(Int, RegionError) tried = n == 7 ? spawn () { return 1 / (n - 7); } : Ok(0);
    return rest ^ n; // @back
}
Int main() {
    Int result = down(rt 20000);
    return result & 0; // @last
}"#,
    );
    program.check(&[
        ("tbreak @last", ""),
        ("run", "main() at @last"),
        ("reverse-step", "down(n = 20000) at @back"),
        ("origin rest", "down(n = 20000) at @call"),
    ]);
}

#[test]
fn a_stack_overflow_can_be_left_backwards() {
    let program = Program::new(
        r#"
Int down(Int n) {
    Int rest = down(n + 1); // @call
    return rest ^ n;
}
Int main() {
    return down(rt 0);
}"#,
    );
    let mut debugger = program.launch(Interrupter::default());
    // A program's stack is a share of its address space.
    let id = debugger.process_id().unwrap().to_string();
    command("prlimit")
        .args(["--as=200000000", "--pid", &id])
        .run()
        .success();
    let mut go = |motion| {
        debugger.resume(motion).unwrap();
        let Event::Stopped(stop) = debugger.wait().unwrap() else {
            panic!("the program ended")
        };
        let depth = debugger
            .evaluate(0, "n")
            .ok()
            .and_then(|it| it.text.parse::<u64>().ok());
        (stop.reason, depth)
    };
    assert!(matches!(go(Motion::Continue).0, StopReason::Abort(_)));
    let deepest = go(Motion::ReverseStep).1.unwrap();
    assert_eq!(go(Motion::ReverseFinish(0)).1, Some(deepest - 1));
    assert!(matches!(go(Motion::Continue).0, StopReason::Abort(_)));
    assert_eq!(go(Motion::ReverseStep).1, Some(deepest));
}

/// The compiler remembers results, so this call stands for more stops than could ever be watched.
#[test]
fn going_back_into_a_vast_folded_call_skips_what_it_can() {
    let program = Program::new(
        r#"
Int fib(Int n) {
    if (n < 2) {
        return n; // @base
    }
    return fib(n - 1) + fib(n - 2); // @sum
}
Int main() {
    Int big = fib(60);
    return big & 0; // @last
}"#,
    );
    program.check(&[
        ("tbreak @last", ""),
        ("run", "main() at @last"),
        ("reverse-step", "fib(n = 0) at @base [compile time]"),
        ("reverse-finish", "fib(n = 2) at @sum [compile time]"),
        ("break @sum if n == 9", ""),
        ("rc", "fib(n = 9) at @sum [compile time]"),
    ]);
}

#[test]
fn what_cannot_go_back_says_why() {
    let program = Program::new(CALLS);
    for (commands, expected) in [
        (&["reverse-step"][..], "the program is not running"),
        (&["start", "reverse-finish"], "no caller to go back to"),
        (&["start", "origin nothing"], "unknown name `nothing`"),
        (&["start", "origin 1 + 2"], "is not held by a variable"),
        (&["start", "origin"], "no value is being followed"),
        (
            &["set history-limit off", "start", "rc"],
            "recording is off",
        ),
    ] {
        let printed = program.debug(commands);
        assert!(printed.contains(expected), "{commands:?}: {printed}");
    }
}

#[test]
fn the_way_back_to_a_call_passes_the_value_blocks_among_its_arguments() {
    let source = "
Int twice(Int n) {
    return n * 2; // @twice
}
Int outer(Int n) {
    Int result = twice(if (n > 0) { // @call
        Int next = n + 1;
        next * 3
    } else { 0 });
    return result;
}
Int main() {
    Int folded = outer(1);
    return (folded + outer(rt 2)) & 0;
}";
    for program in Program::both_ways(source) {
        let mut script = vec![("break @twice", ""), ("run", "twice(n = 6)")];
        for (call, callee) in [
            ("outer(n = 1) at @call", "twice(n = 6)"),
            ("outer(n = 2) at @call", "twice(n = 9)"),
        ] {
            for motion in ["reverse-finish", "reverse-next", "origin n"] {
                script.extend([(motion, call), ("continue", callee)]);
            }
            script.push(("continue", ""));
        }
        program.check(&script);
    }
}
