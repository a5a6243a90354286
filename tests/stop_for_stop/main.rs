//! You debug the program that you wrote: a reduced build and a `--no-reduce` one, moved alike, show
//! the same stops, frames and values. So does the replay of a release build's recording.
//!
//! To stay quick, a walk leaves a line by ever longer motions once it has seen it a few times. The
//! thorough tests take minutes: `cargo test --test stop_for_stop -- --ignored`.

#[path = "../property/generator.rs"]
mod generator;
mod pair;
#[path = "../property/templates.rs"]
mod templates;

use std::collections::HashMap;

use pair::Pair;
use resid_engine::{AbortFilter, FileId, Motion, Options, Spec};
use resid_test_support::{Fixture, Scratch, fuzz_cases, fuzz_seed, repository};
use templates::Language;

/// The stops of the walk with random motions.
const RANDOM_STOPS: u64 = 150;
/// Even a thorough walk must end: the virtual machine among the fixtures has millions of stops.
const MOST_STOPS: u64 = 20_000;

/// Steps into everything, until it has been seen.
fn walk(pair: &mut Pair) {
    let mut visits = HashMap::new();
    let mut motion = Motion::Step;
    pair.launch();
    while let Some(stop) = pair.go(motion) {
        let count = visits.entry(stop.place).or_insert(0);
        *count += 1;
        motion = match *count {
            ..=2 => Motion::Step,
            3 => Motion::Next,
            4 => Motion::Until(0, None),
            _ if stop.depth > 1 => Motion::Finish(0),
            _ => Motion::Until(0, None),
        };
    }
    assert!(visits.len() > 1, "the walk never stopped");
}

/// Mixes all the motions that go by the source.
fn wander(pair: &mut Pair) {
    let mut random = fastrand::Rng::with_seed(fuzz_seed());
    let mut motion = Motion::Step;
    pair.launch();
    for _ in 0..fuzz_cases(RANDOM_STOPS) {
        let Some(stop) = pair.go(motion) else { return };
        motion = match random.u8(..12) {
            0 if stop.depth > 1 => Motion::Finish(random.usize(..stop.depth - 1)),
            1 => Motion::Until(0, None),
            2..=4 => Motion::Next,
            _ => Motion::Step,
        };
    }
}

/// Stops at every abort and at the second arrival at every line, and counts all arrivals.
fn break_everywhere(pair: &mut Pair) {
    for debugger in pair.debuggers() {
        debugger.set_abort_filter(AbortFilter {
            uncaught: true,
            caught: true,
        });
        let sources = debugger.sources();
        let files: Vec<(FileId, _)> = sources.into_iter().map(|it| (it.file, it.path)).collect();
        for (file, path) in files {
            let mut places = debugger.breakpoint_locations(file, 1..=u32::MAX);
            places.dedup_by_key(|place| place.line);
            for place in places {
                let spec = Spec::Line {
                    file: path.clone(),
                    line: place.line,
                    column: None,
                };
                let options = Options {
                    hit_condition: Some("2".to_owned()),
                    ..Options::default()
                };
                debugger.add_breakpoint(spec, options).unwrap();
            }
        }
    }
    pair.launch();
    while pair.go(Motion::Continue).is_some() {}
    let [reduced, unreduced] = pair.debuggers().map(|debugger| {
        let breakpoints = debugger.breakpoints().into_iter();
        breakpoints
            .map(|it| (it.bound.unwrap().location.unwrap().to_string(), it.hits))
            .collect::<Vec<_>>()
    });
    assert_eq!(reduced, unreduced);
}

fn compare(fixtures: Vec<Fixture>) {
    for fixture in fixtures {
        println!("{}", fixture.path.display());
        let mut pair = Pair::of(fixture.clone());
        walk(&mut pair);
        wander(&mut pair);
        let mut pair = Pair::replayed(fixture);
        walk(&mut pair);
        break_everywhere(&mut pair);
    }
}

#[test]
fn first_programs() {
    compare(Fixture::all("programs/first"));
}

#[test]
fn core_programs() {
    compare(Fixture::all("programs/core"));
}

#[test]
fn extended_programs() {
    compare(Fixture::all("programs/extended"));
}

#[test]
fn programs_that_exercise_each_rule_of_reduction() {
    compare(Fixture::all("stepping"));
}

#[test]
#[ignore = "takes minutes; see CONTRIBUTING.md"]
fn every_stop_of_every_program() {
    for fixture in [Fixture::all("programs"), Fixture::all("stepping")].concat() {
        let name = fixture.path.display().to_string();
        let mut pair = Pair::of(fixture);
        pair.launch();
        let stops = std::iter::from_fn(|| pair.go(Motion::Step));
        let stops = stops.take(fuzz_cases(MOST_STOPS) as usize).count();
        println!("{name}: {stops} stops");
    }
}

#[test]
#[ignore = "takes minutes; see CONTRIBUTING.md"]
fn programs_that_cover_the_language() {
    let folder = repository().join("fixtures/language").read_dir().unwrap();
    let paths = folder.map(|entry| entry.unwrap().path());
    let sources = paths.filter(|path| path.extension().is_some_and(|it| it == "resid"));
    compare(sources.map(|path| Fixture { path }).collect());
}

#[test]
#[ignore = "takes minutes; see CONTRIBUTING.md"]
fn random_programs() {
    let scratch = Scratch::default();
    for seed in (fuzz_seed()..).take(fuzz_cases(1) as usize) {
        for language in [Language::Core, Language::Integers, Language::Extended] {
            let name = format!("{}-{seed}.resid", language as u8);
            let path = scratch.write(&name, generator::program(language, seed));
            compare(vec![Fixture { path }]);
        }
    }
}
