//! Debugging in the evaluator alone: a build that fails, and expressions that are typed.

use resid_test_support::{Scratch, assert_holds};

use crate::{SHOP, shell, steady, transcript, with_lines};

const RATES: &str = "Int weigh(List(Int) rates, Int at, Int sum) {
    if (at > rates.len()) { return sum; } // @test
    Int rate = rates[at];
    return weigh(rates, at + 1, sum + rate); // @round
}

Int mean(List(Int) rates) {
    Int sum = weigh(rates, 0, 0);
    return sum / rates.len();
}

@fold
Int base_rate(Int last) { return mean([7, 19, last]) + 1; }

Int main() {
    Int given = rt 2;
    Int last = 3 * 7;
    println(f\"{base_rate(last) + given}\");
    return 0;
}
";

const LOOP: &str = "Int triangle(Int n, Int sum) {
    if (n == 0) { return sum; }
    return triangle(n - 1, sum + n);
}
Int rounds(Int left, Int state) {
    if (left == 0) { return state; }
    Int weight = triangle(2000, 0);
    return rounds(left - 1, (state + weight) % 1000003);
}
Int main() { return rounds(rt 3000000, rt 0) > 0 ? 0 : 1; }
";

/// The commands and their answers for a source file that does not build.
fn session(source: &str, commands: &str) -> String {
    let scratch = Scratch::default();
    scratch.write("app.resid", source);
    let lines: Vec<_> = commands.lines().map(str::trim).collect();
    let input = with_lines(source, &lines.join("\n"));
    steady(&shell(&scratch, "resid-debug app.resid", &input))
}

#[test]
fn a_failed_build_opens_at_its_failure() {
    let commands = "bt
        print rates.len() - at
        frame 3
        info locals
        stepi
        break @round if at == 1
        run
        step
        finish";
    insta::assert_snapshot!(session(RATES, commands));
}

#[test]
fn the_past_of_a_failure_can_be_asked_about() {
    let commands = "history
        calls weigh if at > 1
        hits @round print rate
        origin --all rates[2]
        origin sum
        reverse-step
        reverse-finish
        goto 2
        watch sum
        continue
        delete
        debug mean([4, 5])
        continue
        calls weigh
        reverse-next
        debug
        goto end
        reverse-continue";
    let answers = session(RATES, commands);
    insta::assert_snapshot!(answers[answers.find("(resid)").unwrap()..]);
}

#[test]
fn steps_far_into_an_evaluation_go_both_ways() {
    let source = "Int count(Int n) {
            Int left = 100000 - n;
            _ = 1 / left;
            return count(n + 1);
        }
        Int main() { known(count(0)); return 0; }";
    let commands = "reverse-next 3\nprint n\nnext 2\nprint left\nhistory 2\nbreak count if n == 7\nreverse-continue";
    let parts = [
        "n = 99999",
        "left = 0",
        "count(n = 99999)",
        "count(n = 100000)",
        "Breakpoint 1, count(n = 7)",
    ];
    assert_holds(&session(source, commands), &parts);
}

#[test]
fn run_builds_again_after_an_edit() {
    let scratch = Scratch::default();
    scratch.write("app.resid", RATES);
    scratch.write("mended", RATES.replace("at > rates", "at >= rates"));
    let typed = "(echo bt; until grep -qs '#3  main' log; do sleep 0.1; done; cp mended app.resid; echo run)";
    let line = format!("{typed} | resid-debug app.resid > log; cat log");
    let parts = ["Abort", "has changed", "18\n", "exited with code 0"];
    assert_holds(&shell(&scratch, &line, ""), &parts);
}

#[test]
fn so_does_a_broken_constraint_and_a_call_over_its_budget() {
    let hours = "type Hour = Int[value < 24];
        Int later(Int hour) { return hour + 5; }
        Int main() { Hour late = later(20); return late; }";
    let parts = [
        "Abort: constraint of Hour",
        "later(20) = 25",
        "Breakpoint 1, later(hour = 20)",
    ];
    assert_holds(&session(hours, "break later\nrun"), &parts);

    let deep =
        "Int down(Int n) { return 1 + down(n + 1); } Int main() { known(down(0)); return 0; }";
    let parts = [
        "over its budget of nested calls",
        "down(n = 99999)",
        "#100000",
        "main()",
    ];
    assert_holds(&session(deep, "bt -1"), &parts);

    let large =
        "@fold Int grow(Int n) { return 1 + grow(str_len(str_repeat(\"ab\", n * 100000))); }
        Int main() { return grow(1); }";
    assert_holds(&session(large, ""), &["Stuck", "budget of memory", "grow("]);
}

#[test]
fn an_expression_is_stepped_into_from_a_stop_or_alone() {
    let commands = "debug square(4) + 1
        next
        continue
        break @add
        run
        debug total(items, 1, 1000)
        bt
        continue
        debug square(sum)
        debug
        continue
        info breakpoints
        debug total(items, 5, 0)
        continue
        continue
        debug
        continue";
    insta::assert_snapshot!(transcript(SHOP, commands));
}

/// Evaluating the call in each of these rounds would take far beyond the deadline of a test.
#[test]
fn a_folded_call_is_not_evaluated_again_for_nothing() {
    let never = transcript(LOOP, "break triangle if n < 0\nrun");
    assert_holds(&never, &["exited with code 0"]);
    let commands = "break triangle if n < 2\nignore 1 5999001\nrun\nup\ninfo breakpoints";
    let parts = ["triangle(n = 0", "rounds(left = 500,", "hit 5999002 times"];
    assert_holds(&transcript(LOOP, commands), &parts);
}

#[test]
fn the_trail_of_a_typed_argument_ends_at_the_typed_call() {
    let answers = session(RATES, "debug mean([4, 5])\norigin rates");
    let expected = "it was passed by the expression with which this evaluation began";
    assert!(answers.contains(expected), "{answers}");
}
