//! Random well-typed programs behave alike in every build, aborts included, and free all they hold.
//!
//! Each program calls its functions on known arguments, which the evaluator runs, and on run-time or
//! partly known ones, which machine code runs. `--no-reduce` is the oracle for both. `typed` writes
//! programs about sharing, `loops` about ranges and bounds, `stacks` about a list's elements, and
//! `generator` about each kind of number.

mod facts;
mod generator;
mod loops;
mod stacks;
mod templates;
mod typed;

use resid_test_support::{Run, Runs, Scratch, fuzz_cases, fuzz_seed};
use std::ops::Range;
use templates::Language;
use typed::Aborts;

const ORACLE: &[&str] = &["--no-reduce"];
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
const NO_LEAK: &str = "resid: 0 objects leaked\n";

/// So many typed programs share one file.
const BATCH: u64 = 25;

/// The seeds of so many programs, apart from those of any other series.
fn seeds(series: u64, usual: u64) -> Range<u64> {
    let first = fuzz_seed() * 1_000_000 + series * 100_000;
    first..first + fuzz_cases(usual)
}

/// How a build of a program runs, or else what is wrong with it.
fn behaviour(source: &str, flags: &[&str]) -> Result<Run, String> {
    let scratch = Scratch::default();
    let build = scratch.compile(source, flags);
    if build.status != 0 {
        return Err(format!("{flags:?} does not build:\n{}", build.stderr));
    }
    if flags.is_empty() {
        let check = scratch.tool("resid-graph").args(["app", "--check"]).run();
        if check.status != 0 {
            return Err(format!("its graph is unsound:\n{}", check.stdout));
        }
    }
    let mut run = scratch.app().env("RESID_COUNT_LEAKS", "1").run();
    if !run.stdout.contains("all cases ran") {
        return Err(format!(
            "{flags:?} ends early with {}:\n{}",
            run.status, run.stderr
        ));
    }
    // An abort that nothing catches ends the program before the count.
    if run.status == 0 {
        if !run.stderr.ends_with(NO_LEAK) {
            return Err(format!("{flags:?}: {}", run.stderr));
        }
        run.stderr.clear();
    }
    Ok(run)
}

/// What all builds of a program print, or else how one differs.
fn agreed_output(source: &str) -> Result<String, String> {
    let expected = behaviour(source, ORACLE)?;
    for flags in BUILDS {
        let actual = behaviour(source, flags)?;
        if actual != expected {
            let mut lines = actual.stdout.lines().zip(expected.stdout.lines());
            let difference = lines.find(|(actual, expected)| actual != expected);
            return Err(format!(
                "{flags:?} against {ORACLE:?}: {difference:#?}\n{}",
                actual.stderr
            ));
        }
    }
    Ok(expected.stdout)
}

/// Fails, and saves the program where it outlives the test.
fn fail(source: &str, seed: u64, fault: &str) -> ! {
    let path = format!("{}/property-{seed}.resid", env!("CARGO_TARGET_TMPDIR"));
    std::fs::write(&path, source).unwrap();
    panic!("{path}: {fault}")
}

/// How many cases gave a value, and how many aborted.
fn outcomes(output: &str) -> [usize; 2] {
    [": Ok(", ": Err("].map(|outcome| output.matches(outcome).count())
}

fn assert_builds_agree(seeds: Range<u64>, program: impl Fn(u64) -> String) {
    let output = String::from_iter(seeds.map(|seed| {
        let source = program(seed);
        agreed_output(&source).unwrap_or_else(|fault| fail(&source, seed, &fault))
    }));
    let [values, aborts] = outcomes(&output);
    assert!(
        4 * values > aborts && aborts > 0,
        "a poor mix: {values} values and {aborts} aborts"
    );
}

/// Compares typed programs in batches, and gives their outcomes. A failure names the first program
/// of its batch that also fails alone.
fn compare_typed(seeds: Range<u64>, aborts: Aborts) -> [usize; 2] {
    let output = String::from_iter(seeds.clone().step_by(BATCH as usize).map(|first| {
        let batch = first..seeds.end.min(first + BATCH);
        let source = typed::batch(batch.clone(), aborts);
        agreed_output(&source).unwrap_or_else(|fault| {
            for seed in batch {
                let alone = typed::batch(seed..seed + 1, aborts);
                if let Err(fault) = agreed_output(&alone) {
                    fail(&alone, seed, &fault);
                }
            }
            fail(&source, first, &fault)
        })
    }));
    println!("{} programs agree", seeds.count());
    outcomes(&output)
}

#[test]
fn typed_programs_behave_alike_in_every_build() {
    let [_, aborts] = compare_typed(seeds(4, 2 * BATCH), Aborts::Never);
    assert_eq!(aborts, 0);
}

#[test]
fn typed_programs_that_abort_behave_alike_in_every_build() {
    let [values, aborts] = compare_typed(seeds(5, 2 * BATCH), Aborts::Sometimes);
    assert!(
        values > aborts && aborts > 0,
        "a poor mix: {values} values and {aborts} aborts"
    );
}

/// Without this, comparing a reduced build might say nothing about the evaluator.
#[test]
fn the_evaluator_runs_most_typed_programs() {
    let source = typed::batch(seeds(4, BATCH).take(BATCH as usize), Aborts::Never);
    let scratch = Scratch::built(&source, &["--profile", "check"]);
    let graph = resid_graph::Graph::open(&resid_graph::graph_path(&scratch.join("app"))).unwrap();
    let folded = graph
        .ids()
        .filter(|&node| graph.op(node) == resid_graph::Op::FoldedCall);
    let entries = folded.filter(|&call| graph.source_text(call).ends_with("(2, 1, 86)"));
    assert!(entries.count() as u64 > BATCH / 2);
}

fn assert_language_agrees(language: Language, programs: u64) {
    assert_builds_agree(seeds(language as u64, programs), |seed| {
        generator::program(language, seed)
    });
}

#[test]
fn loops_over_lists_behave_alike_in_every_build() {
    assert_builds_agree(seeds(3, 4), loops::program);
}

#[test]
fn pushes_and_pops_behave_alike_in_every_build() {
    assert_builds_agree(seeds(7, 2), stacks::program);
}

#[test]
fn ranges_and_lengths_hold_at_every_stop() {
    let confirmed = seeds(6, 2).map(|seed| {
        let source = loops::program(seed);
        facts::confirmed(&source).unwrap_or_else(|fault| fail(&source, seed, &fault))
    });
    let confirmed: usize = confirmed.sum();
    println!("{confirmed} facts held");
    assert!(confirmed > 500);
}

#[test]
fn core_programs_behave_alike_in_every_build() {
    assert_language_agrees(Language::Core, 2);
}

#[test]
fn programs_full_of_facts_behave_alike_in_every_build() {
    assert_language_agrees(Language::Integers, 4);
}

#[test]
fn extended_programs_behave_alike_in_every_build() {
    assert_language_agrees(Language::Extended, 3);
}
