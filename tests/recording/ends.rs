//! However a run ends, its recording replays, and says how it ended.

use std::io::{BufRead, BufReader, Write};
use std::os::unix::process::ExitStatusExt;
use std::process::{Command, Stdio};

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use resid_test_support::Scratch;

use crate::{RELEASE, assert_holds, built, replay};

/// Echoes a line, and then computes for ever, without another effect.
const SPINS: &str = "Int spin(Int at, Int step) {
        Int next = (at * 31 + step) % 1009;
        return spin(next, step);
    }
    @requires(filesystem)
    Int main() {
        Str line = resid_read_line();
        eprintln(line);
        if (line == \"wait\\n\") {
            filesystem.write_all(\"late\", resid_read_line());
        }
        return spin(1, line.len());
    }";

/// Sends the signal once the program has echoed the line, and its recording has caught up with that.
fn signalled(signal: Signal, line: &str) -> Scratch {
    let scratch = Scratch::built(SPINS, RELEASE);
    let mut app = Command::new(scratch.join("app"));
    app.current_dir(scratch.path())
        .env("RESID_RECORD", "run.rec");
    let mut child = app
        .stdin(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let mut input = child.stdin.take().unwrap();
    writeln!(input, "{line}").unwrap();
    let mut echoed = BufReader::new(child.stderr.take().unwrap()).lines();
    assert_eq!(echoed.next().unwrap().unwrap(), line);
    while !replay(&scratch, &[]).stdout.contains("2 effects") {}
    kill(Pid::from_raw(child.id() as i32), signal).unwrap();
    assert_eq!(child.wait().unwrap().signal(), Some(signal as i32));
    scratch
}

#[test]
fn a_signal_ends_the_replay_after_the_last_effect() {
    let endings = [
        (Signal::SIGTERM, "was ended by SIGTERM, at app.resid:"),
        (Signal::SIGSEGV, "was ended by SIGSEGV"),
        (Signal::SIGKILL, "was killed"),
    ];
    for (signal, ending) in endings {
        let commands = ["run", "break spin", "continue", "reverse-continue", "next"];
        let session = replay(&signalled(signal, "go"), &commands);
        assert_eq!(session.stderr, "go\n\n");
        let parts = [
            "The recording ends here",
            ending,
            "eprintln(line)",
            "spin(at = 1, step = 3)",
            "[not recorded]",
            "Start of history",
        ];
        assert_holds(&session.stdout, &parts);
        assert_eq!(session.stdout.matches("[not recorded]").count(), 1);
    }
}

#[test]
fn no_effect_goes_live_beyond_the_end() {
    let scratch = signalled(Signal::SIGTERM, "wait");
    let commands = [
        "run",
        "continue",
        "continue",
        "reverse-next",
        "continue",
        "detach",
    ];
    let session = replay(&scratch, &commands);
    let refusal = "the recording has no answer to a read of standard input";
    assert_eq!(
        session.stdout.matches(refusal).count(),
        3,
        "{}",
        session.stdout
    );
    assert!(session.failure(1).contains("cannot run on by itself"));
    assert!(!scratch.join("late").exists());
}

#[test]
fn a_stack_overflow_shows_the_same_recursion() {
    let source = "Int down(Int depth) { return 1 + down(depth + 1) % 7; }
        Int main() { println(\"before\"); return down(rt 0); }";
    let scratch = Scratch::built(source, RELEASE);
    let errors = scratch
        .shell("ulimit -v 100000; RESID_RECORD=run.rec ./app")
        .failure(134);
    assert!(errors.contains("stack overflow"), "{errors}");
    let session = replay(&scratch, &["run", "bt 2"]).success();
    assert_holds(
        &session,
        &[
            "before\n",
            "the depth differs",
            "stack overflow",
            "#1",
            "down(depth = ",
        ],
    );
}

#[test]
fn a_recursion_that_fitted_the_release_build_fits_its_replay() {
    let source = "Int down(Int depth) {
            if (depth == 0) { return 0; }
            Int a = depth % 3; Int b = a + depth; Int c = b - a; Int d = c - depth; Int e = d * a;
            return e + down(depth - 1) % 7;
        }
        Int main() { println(f\"{down(rt 400000)}\"); return 0; }";
    let scratch = Scratch::built(source, RELEASE);
    scratch
        .shell("ulimit -v 100000; RESID_RECORD=run.rec ./app")
        .success();
    assert_holds(
        &replay(&scratch, &["run"]).success(),
        &["0\n", "Program exited with code 0"],
    );
}

#[test]
fn no_memory_and_a_failed_write_are_ends_from_outside() {
    let scratch =
        built("eprintln(\"first\"); println(str_repeat(\"x\", str_parse_int(args.get(1))));");
    let runs = [
        (
            "ulimit -v 200000; ./app 900000000",
            134,
            "ran out of memory",
        ),
        ("./app 100000 > /dev/full", 1, "No space left on device"),
    ];
    for (line, status, ending) in runs {
        scratch
            .shell(&format!(
                "rm -f run.rec; export RESID_RECORD=run.rec; {line}"
            ))
            .failure(status);
        let session = replay(&scratch, &["run"]);
        assert_holds(&session.stdout, &["The recording ends here", ending]);
        assert_eq!(session.stderr, "first\n");
    }
}

#[test]
fn a_recording_that_has_no_more_room_stops_and_the_program_runs_on() {
    let scratch = built("for (Int at in 0..100000) { print(resid_read_line()); }");
    let input: String = (0..100_000).map(|at| format!("{at}\n")).collect();
    scratch.write("input", &input);
    let small_disk = "mkdir disk; unshare --map-root-user --mount sh -c '
        mount -t tmpfs -o size=300k none disk; RESID_RECORD=disk/run.rec ./app < input
        cp disk/run.rec .; echo room is left > disk/other'";
    let runs = [
        (
            "RESID_RECORD_LIMIT=200K RESID_RECORD=run.rec ./app < input",
            "size limit",
        ),
        (
            "ulimit -f 200; RESID_RECORD=run.rec ./app < input",
            "File too large",
        ),
        (small_disk, "No space left"),
    ];
    for (line, ending) in runs {
        let run = scratch.shell(&format!("rm -f run.rec; {line}"));
        assert!(
            run.stderr.starts_with("resid: recording has stopped")
                && run.stderr.lines().count() == 1,
            "{}",
            run.stderr
        );
        assert!(run.success() == input);
        let session = replay(&scratch, &["run"]).success();
        assert_holds(
            &session,
            &["\n0\n1\n", "\n20000\n", "The recording ends here", ending],
        );
        assert!(!session.contains("\n90000\n"));
    }
}
