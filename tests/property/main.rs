//! Random well-typed programs behave alike in every build, aborts included.
//!
//! Each program calls its functions on known arguments, which the evaluator runs, and on run-time or
//! partly known ones, which machine code runs. `--no-reduce` is the oracle for both.

mod generator;
mod loops;
mod templates;

use resid_test_support::{Run, Runs, Scratch, fuzz_cases, fuzz_seed};
use std::ops::Range;
use templates::Language;

const BUILDS: [&[&str]; 3] = [
    &[],
    &["--profile", "release"],
    &[
        "--profile",
        "release",
        "--no-facts",
        "--reduce-budget",
        "300",
    ],
];

/// The seeds of so many programs, apart from those of any other series.
fn seeds(series: u64, usual: u64) -> Range<u64> {
    let first = fuzz_seed() * 100_000 + series * 10_000;
    first..first + fuzz_cases(usual)
}

fn behaviour(source: &str, flags: &[&str], seed: u64) -> Run {
    let scratch = Scratch::default();
    let build = scratch.compile(source, flags);
    assert_eq!(
        build.status,
        0,
        "seed {seed} {flags:?} ({}):\n{}",
        keep(source, seed),
        build.stderr
    );
    if flags.is_empty() {
        let check = scratch.tool("resid-graph").args(["app", "--check"]).run();
        assert_eq!(
            check.status,
            0,
            "seed {seed} ({}):\n{}",
            keep(source, seed),
            check.stdout
        );
    }
    scratch.app().run()
}

/// Saves a program where it outlives the test.
fn keep(source: &str, seed: u64) -> String {
    let path = format!("{}/property-{seed}.resid", env!("CARGO_TARGET_TMPDIR"));
    std::fs::write(&path, source).unwrap();
    path
}

fn assert_builds_agree(seeds: Range<u64>, program: impl Fn(u64) -> String) {
    let (mut values, mut aborts) = (0, 0);
    for seed in seeds {
        let source = program(seed);
        let expected = behaviour(&source, &["--no-reduce"], seed);
        assert!(
            expected.stdout.contains("all cases ran"),
            "{}:\n{}",
            keep(&source, seed),
            expected.stderr
        );
        values += expected.stdout.matches(": Ok(").count();
        aborts += expected.stdout.matches(": Err(").count();
        for flags in BUILDS {
            let actual = behaviour(&source, flags, seed);
            let lines = actual.stdout.lines().zip(expected.stdout.lines());
            let difference = lines
                .into_iter()
                .find(|(actual, expected)| actual != expected);
            assert!(
                actual == expected,
                "{} {flags:?}: {difference:#?}\n{}",
                keep(&source, seed),
                actual.stderr
            );
        }
    }
    assert!(
        4 * values > aborts && aborts > 0,
        "a poor mix: {values} values and {aborts} aborts"
    );
}

fn assert_language_agrees(language: Language, programs: u64) {
    assert_builds_agree(seeds(language as u64, programs), |seed| {
        generator::program(language, seed)
    });
}

#[test]
fn loops_over_lists_behave_alike_in_every_build() {
    assert_builds_agree(seeds(Language::Extended as u64 + 1, 4), loops::program);
}

#[test]
fn core_programs_behave_alike_in_every_build() {
    assert_language_agrees(Language::Core, 4);
}

#[test]
fn programs_full_of_facts_behave_alike_in_every_build() {
    assert_language_agrees(Language::Integers, 4);
}

#[test]
fn extended_programs_behave_alike_in_every_build() {
    assert_language_agrees(Language::Extended, 3);
}
