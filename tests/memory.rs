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
    let returns = |fixture: &Fixture| fixture.companion("exit").trim() != ABORTED.to_string();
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
fn a_caught_abort_closes_the_files_that_its_frames_held() {
    for flags in BUILDS {
        let build = Fixture::named("regions/open_files").build(flags);
        let line = "ulimit -n 64; echo text > file; RESID_COUNT_LEAKS=1 exec ./app file";
        let run = shell(&build, line).run();
        assert_eq!(run.stdout, "2000 true\n");
        assert_eq!(run.stderr, "resid: 0 objects leaked\n");
    }
}

/// The peak memory, in kB, of a program that ends by printing its status.
fn peak_memory(scratch: &Scratch, argument: &str) -> u64 {
    let status = scratch.app().arg(argument).run().success();
    let (_, peak) = status.split_once("VmHWM:").unwrap();
    peak.split_whitespace().next().unwrap().parse().unwrap()
}

#[test]
fn a_large_file_is_held_once_and_is_text_like_any_other() {
    let source = r#"
        @requires(args, filesystem(readonly))
        Int main() {
            Str text = filesystem.read_all(args.get(1)) + "!";
            Int count = text.len();
            println(f"{count} {str_slice(text, 0, 4)} {str_slice(text, count - 4, count)}");
            print(filesystem.read_all("/proc/self/status"));
            return 0;
        }"#;
    let scratch = Scratch::built(source, &["--profile", "release"]);
    scratch.write("large", format!("<{}end", "abcdefgh".repeat(8_000_000)));
    let run = (scratch.app().arg("large").env("RESID_COUNT_LEAKS", "1")).run();
    assert_eq!(run.stdout.lines().next(), Some("64000005 <abc end!"));
    assert_eq!(run.stderr, "resid: 0 objects leaked\n");
    assert!(peak_memory(&scratch, "large") < 110_000);
}

/// The leak count sees only objects, and not the vectors and numbers that the runtime works with.
#[test]
fn a_caught_abort_frees_what_the_runtime_was_working_on() {
    let source = r#"
        type Weight = { Int grams; };
        Str weight_text(Weight weight) { return f"{1 / weight.grams}"; }
        Show(Weight) = weight_text;
        Int by_ratio(Int a, Int b) { return a / b; }

        Int attempt(Int which, Int zero) {
            if (which == 0) { return sort([zero].grow(50, zero), using = by_ratio).len(); }
            if (which == 1) { return f"{[[Weight {.grams = 1}, Weight {.grams = zero}]]}".len(); }
            if (which == 2) { return i64(((Int(1024))(zero + 1) << 1000) / (Int(1024))zero); }
            if (which == 3) { return i64((Int(1024))(zero + 1) << 1000); }
            return [zero][zero + 1];
        }

        @requires(args, filesystem(readonly))
        Int main() {
            for (Int round in 0..str_parse_int(args.get(1))) {
                Result(Int, RegionError) job = spawn () { return attempt(round % 5, rt 0); };
                assert(job else { -1 } == -1, "each attempt aborts");
            }
            print(filesystem.read_all("/proc/self/status"));
            return 0;
        }"#;
    for flags in BUILDS {
        let scratch = Scratch::built(source, flags);
        let [few, many] = ["5000", "300000"].map(|rounds| peak_memory(&scratch, rounds));
        assert!(many < few + 1024, "{few} kB, then {many} kB with {flags:?}");
    }
}

#[test]
fn code_grows_no_faster_than_the_live_strings_that_each_return_releases() {
    let size = |count: usize, flags| {
        let define =
            |at| format!("Str s{at} = f\"{{n + {at}}}\"; if (s{at}.len() > n) {{ return {at}; }}");
        let body: String = (0..count)
            .map(define)
            .chain((0..count).map(|at| format!("print(s{at});")))
            .collect();
        let source = format!("Int main() {{ Int n = rt 2; {body} return 0; }}");
        let scratch = Scratch::built(&source, flags);
        let run = scratch.app().env("RESID_COUNT_LEAKS", "1").run();
        assert_eq!(run.stderr, "resid: 0 objects leaked\n");
        assert_eq!(run.status, if count > 98 { 98 } else { 0 });
        scratch.join("app").metadata().unwrap().len()
    };
    for flags in BUILDS {
        let [small, middle, large] = [50, 150, 250].map(|count| size(count, flags));
        // Sections grow by whole pages.
        let allowed = (middle - small) * 5 / 4 + 16_384;
        assert!(
            large - middle < allowed,
            "{small}, {middle} and {large} bytes with {flags:?}"
        );
    }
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
        let [few, many] = ["50000", "500000"].map(|rounds| peak_memory(&scratch, rounds));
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
