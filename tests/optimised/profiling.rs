//! `profile`, on a program whose hot line and whose copy are known by construction.

use std::fs;

use regex::Regex;
use resid_test_support::{Fixture, Scratch, assert_holds, marked_line};

use crate::RELEASE;

/// About half a second of work, and work that never ends in time.
const SOME: &str = "20000000";
const ENDLESS: &str = "9000000000000";

fn source() -> String {
    Fixture::named("optimised/costly").source()
}

fn at(marker: &str) -> String {
    format!("app.resid:{}", marked_line(&source(), marker))
}

/// The share that the rows of a table give to one line.
fn share(table: &str, marker: &str) -> f64 {
    let row = Regex::new(&format!(r"(?m)^ +([\d.]+)% .* {}:\d+ ", at(marker))).unwrap();
    let shares = row.captures_iter(table);
    shares.map(|row| row[1].parse::<f64>().unwrap()).sum()
}

#[test]
fn the_hot_line_and_the_copy_come_first_with_their_reasons() {
    for flags in [RELEASE, &[]] {
        let scratch = Scratch::built(&source(), flags);
        let session = scratch.debug(&["break stir", &format!("profile --all {SOME}")]);
        let session = session.success();
        let (time, copies) = session.split_once("\ncopied: ").unwrap();
        assert_holds(
            time,
            &["exited with code 0", "time: ", &at("@hot"), "in stir"],
        );
        assert_holds(
            time,
            &["`args.get(1)` is an input", &at("@input"), "help: "],
        );
        assert!(share(time, "@hot") > 70.0, "{session}");
        assert_eq!(time.contains("a debug build"), flags.is_empty());

        assert!(copies.starts_with("1.3 MB\n"), "{copies}");
        assert!(share(copies, "@copy") > 99.0, "{copies}");
        let why = [
            "cells.with(0, mark)",
            "in marked",
            &at("@caller"),
            "still needs",
            "help: ",
        ];
        assert_holds(copies, &why);
    }
}

#[test]
fn stacks_and_a_page_are_written_and_nothing_else_is_overwritten() {
    let scratch = Scratch::built(&source(), RELEASE);
    let profile = format!("profile --folded 'my stacks' --html page.html {SOME}");
    let session = scratch.debug(&[&profile, &profile, "break stir", "run 3"]);
    assert_holds(
        &session.success(),
        &["copied: ", "copied: ", "Breakpoint 1, stir(state = 1"],
    );

    let stacks = fs::read_to_string(scratch.join("my stacks")).unwrap();
    let amount = |line: &str| line.rsplit_once(' ').unwrap().1.parse::<u64>().unwrap();
    let hot = stacks.lines().filter(|line| line.starts_with("main;stir;"));
    assert!(!stacks.contains("stir;stir;"), "{stacks}");
    let [hot, all] = [
        hot.map(amount).sum::<u64>(),
        stacks.lines().map(amount).sum(),
    ];
    assert!(10 * hot > 7 * all, "{stacks}");
    let page = fs::read_to_string(scratch.join("page.html")).unwrap();
    assert_holds(
        &page,
        &[
            "id=\"flames\"",
            ">main</a>",
            ">stir</a>",
            "--cost:",
            "copies 1.3 MB",
        ],
    );

    for (options, complaint) in [
        ("--folded app.resid", "would be overwritten"),
        ("--html app.resid", "would be overwritten"),
        ("--html lost/page.html", "folder does not exist"),
        ("--seconds 0", "above zero"),
    ] {
        let run = scratch.debug(&[&format!("profile {options} 3")]);
        let errors = run.failure(1);
        assert!(
            errors.contains(complaint) && !errors.contains("started"),
            "{errors}"
        );
    }
    assert_eq!(
        fs::read_to_string(scratch.join("app.resid")).unwrap(),
        source()
    );
}

#[test]
fn an_attached_process_is_sampled_and_runs_on() {
    let script = format!(
        "./app {ENDLESS} 2> errors & trap \"kill $!\" EXIT
         until grep -q started errors; do sleep 0.05; done
         resid-debug -p $! --batch -ex 'profile --all --seconds 2' -ex 'bt -1'
         grep -E '^(State|TracerPid)' /proc/$!/status"
    );
    for flags in [RELEASE, &[]] {
        let session = Scratch::built(&source(), flags).shell(&script).success();
        let parts = [
            "Attached",
            "Paused",
            "time: ",
            "main() at",
            "Detached",
            "running",
            "Pid:\t0",
        ];
        assert_holds(&session, &parts);
        assert!(share(&session, "@hot") > 70.0, "{session}");
    }
}

#[test]
fn a_run_that_aborts_or_is_over_at_once_still_has_its_report() {
    let scratch = Scratch::built("Int main() { return 1 / rt 0; }", RELEASE);
    let run = scratch.debug(&["profile"]);
    assert!(run.stderr.contains("division by zero"), "{run:?}");
    assert_holds(
        &run.success(),
        &["code 134", "time: ", "few samples", "copied: 0 B"],
    );
}
