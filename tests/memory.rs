//! What programs cost in memory and time, and how they end when the machine runs out.

use resid_test_support::{BUILDS, Fixture, Runs, Scratch, command};
use std::process::Command;

const ABORTED: i32 = 134;

/// A shell command line in the scratch folder.
fn shell(scratch: &Scratch, line: &str) -> Command {
    let mut shell = command("sh");
    shell.args(["-c", line]).current_dir(scratch.path());
    shell
}

/// These programs pass the deadline many times over if an update copies its collection.
#[test]
fn the_promised_costs_hold_in_every_build() {
    for fixture in Fixture::all("costs") {
        for flags in BUILDS {
            fixture.assert_behaves(&fixture.build(flags));
        }
    }
}

/// It passes the deadline many times over if each pop copies the stack.
#[test]
fn a_release_build_pops_in_place_although_the_old_top_is_read_afterwards() {
    let source = r#"
        List(Int) pop(List(Int) stack) { return stack[..stack.len() - 1]; }
        Int top(List(Int) stack) { return stack[stack.len() - 1]; }
        Int add_up(List(Int) stack) {
            if (stack.len() == 1) { return stack.top(); }
            List(Int) rest = stack.pop();
            return add_up(rest.with(rest.len() - 1, rest.top() + stack.top()));
        }
        Int main() { println(f"{add_up([2].grow(rt 4999999, 2))}"); return 0; }"#;
    let scratch = Scratch::built(source, &["--profile", "release"]);
    assert_eq!(scratch.app().run().success(), "10000000\n");
}

#[test]
fn every_fixture_frees_all_that_it_allocates() {
    let mut leaks = Vec::new();
    // An abort abandons what its frames hold, even if a region catches it.
    let returns = |fixture: &Fixture| {
        fixture.companion("exit").trim() != ABORTED.to_string()
            && !fixture.source().contains("spawn")
    };
    let fixtures = ["programs", "ownership"].into_iter().flat_map(Fixture::all);
    for fixture in fixtures.filter(returns) {
        for flags in [&["--no-reduce"][..], &["--profile", "release"]] {
            let build = fixture.build(flags);
            let mut app = command(build.join("app"));
            app.current_dir(fixture.folder()).args(fixture.arguments());
            app.env("RESID_COUNT_LEAKS", "1");
            let report = app
                .run_with_input(fixture.companion("in").as_bytes())
                .stderr;
            if !report.ends_with("resid: 0 objects leaked\n") {
                leaks.push(format!("{} {flags:?}: {report}", fixture.path.display()));
            }
        }
    }
    assert!(leaks.is_empty(), "{}", leaks.concat());
}

#[test]
fn the_leak_count_sees_what_a_caught_abort_abandons() {
    let source = r#"
        Int main() {
            Result(Int, RegionError) job = spawn () {
                List(Int) held = [rt 1, 2];
                return held[rt 2] + held[0];
            };
            return job else { 0 };
        }"#;
    let run = Scratch::built(source, &[])
        .app()
        .env("RESID_COUNT_LEAKS", "1")
        .run();
    assert!(run.stderr.ends_with(" objects leaked\n"), "{run:?}");
    assert!(!run.stderr.contains(": 0 "), "{run:?}");
}

#[test]
fn ten_times_the_garbage_takes_the_same_peak_memory() {
    let source = r#"
        type Tree = Leaf(Str) | Fork(Tree, Tree);

        Int churn(Int rounds, Int total) {
            if (rounds == 0) { return total; }
            Str word = f"word {rounds}";
            Map(Str, List(Tree)) index = {word: [Fork(Leaf(word), Leaf(str_repeat(word, 40)))]};
            Int closure() size = lambda() { index.len() };
            return churn(rounds - 1, total + size());
        }

        @requires(args, filesystem(readonly))
        Int main() {
            _ = churn(str_parse_int(args.get(1)), 0);
            print(filesystem.read_all("/proc/self/status"));
            return 0;
        }"#;
    for flags in BUILDS {
        let scratch = Scratch::built(source, flags);
        let [few, many] = ["50000", "500000"].map(|rounds| {
            let status = scratch.app().arg(rounds).run().success();
            let (_, peak) = status.split_once("VmHWM:").unwrap();
            peak.split_whitespace()
                .next()
                .unwrap()
                .parse::<u64>()
                .unwrap()
        });
        assert!(many < few + 1024, "{few} kB, then {many} kB with {flags:?}");
    }
}

#[test]
fn a_stack_overflow_aborts_after_the_output_before_it() {
    let source = r#"
        Int forever(Int n) { return 1 + forever(n + 1) * 2; }
        Int main() { println("before"); return forever(rt 0); }"#;
    for flags in BUILDS {
        // The limit shrinks the stack, and with it the time to fill it.
        let run = shell(
            &Scratch::built(source, flags),
            "ulimit -v 200000; exec ./app",
        )
        .run();
        assert_eq!(run.stdout, "before\n");
        assert_eq!(run.failure(ABORTED), "resid: abort: stack overflow\n");
    }
}

#[test]
fn a_failed_allocation_aborts_with_a_message() {
    for size in [
        "[0].grow(rt 1000000000000000, 1).len()",
        "[0].grow(rt 9223372036854775807, 1).len()",
        // Its elements take no room, but checks are dropped for lengths being far below this.
        "[Unit {}].grow(rt 5000000000000000000, Unit {}).len()",
        r#"str_len(str_repeat("ab", rt 1000000000000000))"#,
        r#"str_len(str_repeat("abc", rt 9223372036854775807))"#,
    ] {
        let source = format!("type Unit = {{}}; Int main() {{ return {size}; }}");
        let scratch = Scratch::built(&source, &[]);
        assert_eq!(
            scratch.app().run().failure(ABORTED),
            "resid: abort: out of memory\n"
        );
    }
}

#[test]
fn a_closed_pipe_ends_the_program_quietly() {
    let source = r#"Int main() { while (println("y")) {} return 1; }"#;
    for flags in BUILDS {
        let run = shell(
            &Scratch::built(source, flags),
            "trap '' PIPE; ./app | head -n 1",
        )
        .run();
        assert_eq!(
            (run.stdout.as_str(), run.stderr.as_str(), run.status),
            ("y\n", "", 0)
        );
    }
}

#[test]
fn tail_calls_run_in_a_small_stack() {
    let fixture = Fixture::named("tail_calls/mixed");
    for flags in BUILDS {
        // The limit shrinks the stack to less than one word for each round.
        let run = shell(&fixture.build(flags), "ulimit -v 200000; exec ./app").run();
        assert_eq!(run.success(), fixture.companion("out"));
    }
}
