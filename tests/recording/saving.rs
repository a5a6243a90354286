//! The other ways to a recording: `record save`, `replay`, `residc run` and `residc test`.

use std::fs;

use resid_test_support::{Fixture, Runs, Scratch};
use serde_json::Value;

use crate::{RELEASE, assert_holds, failed_orders, replay};

fn orders(flags: &[&str]) -> Scratch {
    let fixture = Fixture::named("recording/orders");
    let scratch = Scratch::built(&fixture.source(), flags);
    scratch.write("input", fixture.companion("csv"));
    scratch
}

/// A folder that holds nothing but this one's recording.
fn sent(scratch: &Scratch, name: &str) -> Scratch {
    let elsewhere = Scratch::default();
    fs::rename(scratch.join(name), elsewhere.join("run.rec")).unwrap();
    elsewhere
}

#[test]
fn a_live_run_is_saved_as_one_file() {
    let scratch = orders(&[]);
    let commands = [
        "break amount",
        "run < input",
        "continue",
        "record save middle",
        "delete",
        "continue",
        "reverse-next",
        "record save abort",
        "continue",
        "continue",
        "record save ended",
        "record save ended",
    ];
    let session = scratch.debug(&commands);
    assert_holds(
        &session.stdout,
        &["Saved this run, of 3 effects", "source", "inputs"],
    );
    assert!(
        session
            .failure(1)
            .contains("cannot write ended: entity already exists")
    );
    for name in ["abort", "ended"] {
        let session = replay(&sent(&scratch, name), &["run", "print total"]).success();
        assert_holds(&session, &["5 effects, and aborted", "below zero", "-930"]);
    }
    let session = replay(&sent(&scratch, "middle"), &["run", "print total"]).success();
    assert_holds(
        &session,
        &[
            "The recording ends here",
            "had not ended when it was saved",
            "750",
        ],
    );
}

#[test]
fn a_run_whose_start_is_not_in_history_is_not_saved() {
    let scratch = orders(RELEASE);
    let commands = [
        "record stop",
        "break amount",
        "run < input",
        "record",
        "next",
        "record save run.rec",
    ];
    assert_holds(
        &scratch.debug(&commands).failure(1),
        &["does not reach back to the start", "help:"],
    );
    assert!(!scratch.join("run.rec").exists());
}

#[test]
fn a_recording_is_saved_again_with_its_graph() {
    let scratch = failed_orders();
    replay(&scratch, &["record save whole"]).success();
    let elsewhere = sent(&scratch, "whole");
    drop(scratch);
    assert!(
        replay(&elsewhere, &["run"])
            .success()
            .contains("below zero")
    );
}

#[test]
fn an_attached_process_is_let_go_and_replayed() {
    let line = "mkfifo feed; RESID_RECORD=run.rec ./app < feed > printed & exec 3> feed
            head -2 input >&3
            until resid-debug --batch --replay run.rec 2>&1 | grep -q '3 effects'; do sleep 0.05; done
            resid-debug --batch -p $! -ex replay -ex 'print total' -ex reverse-continue
            exec 3>&-; wait $! && cat printed";
    let parts = [
        "Detached",
        "reading orders",
        "The recording ends here",
        "750",
        "Start of history",
        "2 orders, 870 cents",
    ];
    for flags in [RELEASE, &[]] {
        assert_holds(&orders(flags).shell(line).success(), &parts);
    }
}

#[test]
fn residc_run_puts_the_graph_in_the_recording() {
    let scratch = orders(&[]);
    scratch
        .shell("RESID_RECORD=run.rec residc run app.resid < input")
        .failure(134);
    let elsewhere = sent(&scratch, "run.rec");
    drop(scratch);
    assert!(
        replay(&elsewhere, &["run"])
            .success()
            .contains("below zero")
    );
}

const TESTS: &str = "Int spin(Int at) {
        return spin((at * 31 + 7) % 1009);
    }
    test \"passes\" { expect(1).toEqual(1); }
    test \"it's/wrong\" { Int drawn = resid_crypto_random_byte(); expect(drawn).toEqual(-1); }
    test \"hangs\" { println(f\"{spin(rt 1)}\"); }";

#[test]
fn failing_tests_keep_their_recordings_and_a_hanging_one_times_out() {
    let scratch = Scratch::default();
    scratch.write("some.resid", TESTS);
    let mut residc = scratch.tool("residc");
    residc.args([
        "test",
        "some.resid",
        "--record",
        "my runs",
        "--timeout",
        "2",
    ]);
    let report: Value =
        serde_json::from_str(&residc.args(["--format", "json"]).run().stdout).unwrap();
    let [passes, wrong, hangs] = [0, 1, 2].map(|index| &report["tests"][index]);
    assert_eq!(
        (&passes["status"], passes.get("recording")),
        (&"passed".into(), None)
    );
    assert_eq!(scratch.join("my runs").read_dir().unwrap().count(), 2);
    assert_holds(
        hangs["message"].as_str().unwrap(),
        &["timed out after 2 s", "some.resid:", "in spin"],
    );

    fs::remove_file(scratch.join("some.resid")).unwrap();
    let opened = |test: &Value| {
        let command = test["replay"].as_str().unwrap();
        scratch
            .shell(&format!("{command} --batch -ex run"))
            .success()
    };
    let failure = wrong["message"].as_str().unwrap();
    assert!(
        opened(wrong).contains(failure.lines().nth(1).unwrap()),
        "{failure}"
    );
    assert_holds(&opened(hangs), &["The recording ends here", "SIGALRM"]);
}

#[test]
fn a_test_that_times_out_leaves_no_child() {
    let scratch = Scratch::default();
    scratch.write("stays", "echo $$ > child; exec sleep 1000");
    scratch.write(
        "some.resid",
        "@requires(process) test \"waits\" { process.run(\"sh stays\"); }",
    );
    let line = "residc test some.resid --timeout 2; while grep -qs 'S (sleeping)' /proc/$(cat child)/status; do sleep 0.05; done";
    assert!(
        scratch
            .shell(line)
            .success()
            .contains("timed out after 2 s")
    );
}
