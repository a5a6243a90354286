//! You debug the program that you wrote: a reduced build and a `--no-reduce` one, moved alike, show
//! the same stops, frames and values.
//!
//! To stay quick, a walk leaves a line by ever longer motions once it has seen it a few times. With
//! `RESID_EVERY_STOP=1` it steps through every stop instead, which takes minutes.

mod pair;

use std::collections::HashMap;

use pair::Pair;
use resid_engine::{FileId, Motion, Options, Spec};
use resid_test_support::{Fixture, fuzz_cases, fuzz_seed};

/// The stops of the walk with random motions.
const RANDOM_STOPS: u64 = 150;

/// Steps into everything, until it has been seen.
fn walk(pair: &mut Pair) {
    let is_exhaustive = std::env::var_os("RESID_EVERY_STOP").is_some();
    let mut visits = HashMap::new();
    let mut motion = Motion::Step;
    pair.launch();
    while let Some(stop) = pair.go(motion) {
        let count = visits.entry(stop.place).or_insert(0);
        *count += 1;
        motion = match *count {
            _ if is_exhaustive => Motion::Step,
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

/// Stops at the second arrival at every line, and counts all arrivals.
fn break_everywhere(pair: &mut Pair) {
    for debugger in pair.debuggers() {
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
        let mut pair = Pair::of(fixture);
        walk(&mut pair);
        wander(&mut pair);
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
