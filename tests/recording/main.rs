//! A release build's run is recorded without a debugger, and replayed as it was written.

mod damage;
mod ends;
mod rules;
mod saving;
mod twins;

use std::fs;

use resid_test_support::{Fixture, Run, Runs, Scratch, assert_holds, marked_line, repository};

const RELEASE: &[&str] = &["--profile", "release"];

/// A release build of a `main` with these statements.
fn built(statements: &str) -> Scratch {
    let grants = "@requires(args, environment, filesystem, process, clock)";
    Scratch::built(
        &format!("{grants} Int main() {{\n{statements}\nreturn 0; }}"),
        RELEASE,
    )
}

/// Runs commands on `run.rec`.
fn replay(scratch: &Scratch, commands: &[&str]) -> Run {
    let options = commands.iter().flat_map(|command| ["-ex", command]);
    let mut debugger = scratch.tool("resid-debug");
    debugger
        .args(["--batch", "--replay", "run.rec"])
        .args(options)
        .run()
}

/// The fixture's release build, after it has recorded its abort.
fn failed_orders() -> Scratch {
    let fixture = Fixture::named("recording/orders");
    let scratch = Scratch::built(&fixture.source(), RELEASE);
    let mut app = scratch.app();
    let run = app
        .env("RESID_RECORD", "run.rec")
        .run_with_input(fixture.companion("csv").as_bytes());
    assert!(
        run.failure(134)
            .starts_with("resid: abort: assertion failed: the total is below zero\n")
    );
    scratch
}

#[test]
fn an_abort_is_replayed_and_traced_back_with_only_the_graph() {
    let scratch = failed_orders();
    fs::remove_file(scratch.join("app.resid")).unwrap();
    fs::remove_file(scratch.join("app")).unwrap();
    let source = Fixture::named("recording/orders").source();
    let [failure, next] =
        ["@failure", "@next"].map(|it| format!("app.resid:{}", marked_line(&source, it)));
    let session = replay(
        &scratch,
        &["run", "bt", "origin total", "print line", "continue"],
    )
    .success();
    assert_holds(
        &session,
        &[
            "The recorded run has 5 effects, and aborted.",
            "reading orders\n",
            "the total is below zero",
            &format!("tally(total = -930, count = 3) at {failure}"),
            &format!("tally(total = 870, count = 2) at {next}"),
            "refund,-2,900",
            "the total is below zero",
        ],
    );
    assert_eq!(session.matches("reading orders\n").count(), 1);
}

fn record_every_effect(scratch: &Scratch) -> Run {
    scratch.write("given", "hi");
    let mut app = scratch.app();
    app.arg("é a")
        .env("SHADE", "teal")
        .env("UNASKED", "private");
    let run = app
        .env("RESID_RECORD", "run.rec")
        .run_with_input(b"line\nrest");
    assert_eq!(run.status, 3, "{run:?}");
    run
}

#[test]
fn every_effect_is_replayed_and_none_is_performed() {
    let source = Fixture::named("recording/effects").source();
    for flags in [RELEASE, &[]] {
        let scratch = Scratch::built(&source, flags);
        let run = record_every_effect(&scratch);
        fs::remove_file(scratch.join("given")).unwrap();
        fs::remove_dir_all(scratch.join("made")).unwrap();
        let again = replay(&scratch, &["run", "reverse-continue", "continue"]);
        assert_holds(
            &again.stdout,
            &[
                &run.stdout,
                "exited with code 3",
                "Start of history",
                "exited with code 3",
            ],
        );
        assert_eq!(
            again.stdout.matches("direct\n").count(),
            1,
            "{}",
            again.stdout
        );
        assert_eq!(again.stderr, run.stderr);
        assert!(!scratch.join("made").exists());
        let recording =
            String::from_utf8_lossy(&fs::read(scratch.join("run.rec")).unwrap()).into_owned();
        assert!(
            recording.contains("teal")
                && !recording.contains("private")
                && !recording.contains("direct")
        );
    }
}

/// The file was saved by the first version that could, and is never made again.
#[test]
fn a_recording_of_format_1_replays() {
    let scratch = Scratch::default();
    let kept = repository().join("fixtures/compatibility/effects-1");
    fs::copy(kept.with_extension("rec"), scratch.join("run.rec")).unwrap();
    let printed = fs::read_to_string(kept.with_extension("printed")).unwrap();
    assert_holds(
        &replay(&scratch, &["run"]).success(),
        &[&printed, "exited with code 3"],
    );
}

#[test]
fn a_recording_is_little_larger_than_its_inputs() {
    let scratch = built(
        "for (Int round in 0..50000) {
             print(resid_read_line() + args.get(1) + environment.get(\"HOME\"));
             Int read = resid_read_byte() + resid_crypto_random_byte() + clock.monotonic_ns();
         }
         print(f\"{filesystem.read_all(args.get(1)).len()}\");",
    );
    scratch.write("large", "x".repeat(3 << 20));
    let input = "some text\n.".repeat(50_000);
    let mut app = scratch.app();
    let printed = app
        .arg("large")
        .env("RESID_RECORD", "run.rec")
        .run_with_input(input.as_bytes())
        .success();
    let inputs = (input.len() + 50_000 * (1 + 8) + (3 << 20)) as u64;
    let size = scratch.join("run.rec").metadata().unwrap().len();
    assert!(size < inputs * 102 / 100, "{size} bytes for {inputs}");
    assert!(replay(&scratch, &["run"]).success().contains(&printed));
}

#[test]
fn the_graph_is_sought_and_what_is_wrong_with_it_is_named() {
    let scratch = failed_orders();
    let graph = "app.resid-graph.cbor";
    let open = |arguments: &[&str]| {
        let mut debugger = scratch.tool("resid-debug");
        debugger
            .args(["--batch", "-ex", "run", "--replay"])
            .args(arguments)
            .run()
    };
    for folder in ["kept", "sent"] {
        fs::create_dir(scratch.join(folder)).unwrap();
    }
    fs::rename(scratch.join("run.rec"), scratch.join("sent/run.rec")).unwrap();
    assert!(open(&["sent/run.rec"]).success().contains("below zero"));

    fs::rename(scratch.join(graph), scratch.join("kept").join(graph)).unwrap();
    assert_holds(
        &open(&["sent/run.rec"]).failure(1),
        &["cannot find the graph", graph, "help:"],
    );
    for target in ["kept/app", "app.resid"] {
        assert!(
            open(&["sent/run.rec", target])
                .success()
                .contains("below zero")
        );
    }

    scratch
        .compile("Int main() { return 0; }", RELEASE)
        .success();
    for arguments in [
        &["sent/run.rec"][..],
        &["sent/run.rec", "app"],
        &["sent/run.rec", "app.resid"],
    ] {
        assert_holds(
            &open(arguments).failure(1),
            &["another program than", "app", "help:"],
        );
    }
    fs::rename(
        scratch.join("kept").join(graph),
        scratch.join("sent/v1.resid-graph.cbor"),
    )
    .unwrap();
    assert!(open(&["sent/run.rec"]).success().contains("below zero"));
}
