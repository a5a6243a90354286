//! Walks fixtures forwards and backwards at random. The oracle is a trace made by stepping forwards
//! with recording off: it says where each motion must end, and what must be seen there.

use std::sync::{Arc, Mutex};

use resid_engine::{
    Console, Debugger, Entry, Event, Interrupter, Launch, Location, Motion, Options, OutputStream,
    Spec,
};
use resid_graph::{Graph, NodeId, Op};
use resid_test_support::{Fixture, Scratch, fuzz_cases, fuzz_seed};

const LONGEST_TRACE: usize = 250;

/// All that a user can see at a stop.
#[derive(Clone, Debug, PartialEq)]
struct Sight {
    /// The place of each frame, outermost first.
    places: Vec<Location>,
    variables: Vec<Vec<String>>,
    /// Whether the runtime called the innermost frame, which it may do many times from one place.
    is_called_back: bool,
}

impl Sight {
    fn of(debugger: &Debugger) -> Self {
        let frames = debugger.frames(0..usize::MAX).unwrap();
        let variables = |index| {
            let variables = debugger.variables(index).unwrap().into_iter();
            variables
                .map(|it| format!("{} = {}", it.name, it.text))
                .collect()
        };
        Self {
            places: frames
                .iter()
                .rev()
                .map(|frame| frame.location.clone())
                .collect(),
            variables: (0..frames.len()).map(variables).collect(),
            is_called_back: frames
                .get(1)
                .is_some_and(|caller| is_runtime_call(debugger.graph(), caller.node)),
        }
    }

    fn place(&self) -> &Location {
        self.places.last().unwrap()
    }

    /// The calls that lead to the innermost frame.
    fn calls(&self) -> &[Location] {
        &self.places[..self.places.len() - 1]
    }

    fn is_caller_of(&self, callee: &Self) -> bool {
        callee
            .calls()
            .split_last()
            .is_some_and(|(_, outer)| outer == self.calls())
    }
}

fn is_runtime_call(graph: &Graph, call: NodeId) -> bool {
    matches!(graph.op(graph.checked(call)), Op::Sort { .. } | Op::Format)
}

struct Session {
    debugger: Debugger,
    output: Arc<Mutex<String>>,
}

impl Session {
    fn start(fixture: &Fixture, build: &Scratch, is_recorded: bool) -> Self {
        let binary = build.join("app");
        let mut debugger =
            Debugger::open(&binary, Entry::Main, resid::build, Interrupter::default()).unwrap();
        if !is_recorded {
            debugger.set_history_limit(0).unwrap();
        }
        let output = Arc::new(Mutex::new(String::new()));
        let sink = output.clone();
        let collect = move |stream, text: &str| {
            if stream == OutputStream::Stdout {
                sink.lock().unwrap().push_str(text);
            }
        };
        let launch = Launch {
            arguments: fixture.arguments().into_iter().map(Into::into).collect(),
            directory: Some(fixture.folder().to_owned()),
            stdin: Some(build.write("input", fixture.companion("in"))),
            console: Console::Piped(Arc::new(collect)),
            ..Launch::default()
        };
        debugger.launch(&launch).unwrap();
        let filter = resid_engine::AbortFilter {
            uncaught: false,
            caught: false,
        };
        debugger.set_abort_filter(filter);
        Self { debugger, output }
    }

    /// Moves on to the next statement that the motion reaches; `None` at the program's end.
    fn go(&mut self, motion: Motion) -> Option<Sight> {
        self.debugger.resume(motion.clone()).unwrap();
        match self.debugger.wait().unwrap() {
            // A step halts at an abort that a `spawn` catches, which is no statement.
            Event::Stopped(stop) if !stop.frame.as_ref().unwrap().is_at_statement => {
                self.go(motion)
            }
            Event::Stopped(_) => Some(Sight::of(&self.debugger)),
            Event::Exited(_) => None,
            other => panic!("{other:?}"),
        }
    }
}

struct Walk {
    session: Session,
    trace: Vec<Sight>,
    /// Where in the trace the program should be.
    at: usize,
    random: fastrand::Rng,
    /// The moves so far, for the report of a failure.
    diary: String,
}

impl Walk {
    /// Makes the motions, which must end at one of these indices of the trace.
    fn expect(&mut self, motions: &[Motion], ends: &[usize]) {
        self.diary += &format!("from {}: {motions:?} to {ends:?}\n", self.at);
        let sights: Vec<_> = motions
            .iter()
            .map(|it| self.session.go(it.clone()))
            .collect();
        let sight = sights.last().unwrap().as_ref();
        let end = ends.iter().find(|&&end| sight == Some(&self.trace[end]));
        let expected = &self.trace[ends[0]];
        self.at = *end
            .unwrap_or_else(|| panic!("{}expected {expected:#?}\nfound {sight:#?}", self.diary));
    }

    fn earlier(&self, wanted: impl Fn(&Sight) -> bool) -> impl Iterator<Item = usize> {
        (0..self.at)
            .rev()
            .filter(move |&index| wanted(&self.trace[index]))
    }

    fn reverse_next(&mut self) {
        let here = &self.trace[self.at];
        let Some(last) = self
            .earlier(|it| it.calls() == here.calls() || it.is_caller_of(here))
            .next()
        else {
            return;
        };
        // A step into a call makes the trace halt again within its line, which `next` does not.
        let there = &self.trace[last];
        let in_frame = self.earlier(|it| it.calls() == there.calls());
        let on_line =
            in_frame.take_while(|&index| self.trace[index].place().line == there.place().line);
        self.expect(&[Motion::ReverseNext], &on_line.collect::<Vec<_>>());
    }

    fn reverse_finish(&mut self) {
        let caller = self
            .earlier(|it| it.is_caller_of(&self.trace[self.at]))
            .next();
        if let Some(caller) = caller {
            // The call may be the second statement of its line, which the trace does not have.
            self.expect(&[Motion::ReverseFinish(0), Motion::Step], &[caller + 1]);
        }
    }

    fn run_to_a_breakpoint(&mut self) {
        let chosen = self.random.usize(..self.trace.len());
        let place = self.trace[chosen].place().clone();
        let debugger = &mut self.session.debugger;
        if debugger.breakpoint_locations(place.file, place.line..=place.line)[0] != place {
            return;
        }
        let spec = Spec::Line {
            file: place.file_name.clone().into(),
            line: place.line,
            column: Some(place.column),
        };
        let id = debugger
            .add_breakpoint(spec, Options::default())
            .unwrap()
            .id;
        let is_hit = |sight: &Sight| *sight.place() == place;
        if chosen > self.at {
            let next = (self.at + 1..).find(|&index| is_hit(&self.trace[index]));
            self.expect(&[Motion::Continue], &[next.unwrap()]);
        } else {
            let last = self.earlier(is_hit).next();
            self.expect(&[Motion::ReverseContinue], &[last.unwrap_or(0)]);
        }
        self.session.debugger.remove_breakpoint(id).unwrap();
    }

    fn make_a_move(&mut self) {
        match self.random.u8(..10) {
            0..2 if self.at + 1 < self.trace.len() => self.expect(&[Motion::Step], &[self.at + 1]),
            0..5 => self.expect(&[Motion::ReverseStep], &[self.at.saturating_sub(1)]),
            5 if !self.trace[self.at].is_called_back => self.reverse_next(),
            6 => self.reverse_finish(),
            _ => self.run_to_a_breakpoint(),
        }
    }
}

fn walk(fixture: &Fixture, flags: &[&str], moves: u64) {
    let build = fixture.build(flags);
    let mut plain = Session::start(fixture, &build, false);
    let trace: Vec<_> = std::iter::from_fn(|| plain.go(Motion::Step))
        .take(LONGEST_TRACE)
        .collect();
    let seed = fuzz_seed();
    let mut walk = Walk {
        session: Session::start(fixture, &build, true),
        trace,
        at: 0,
        random: fastrand::Rng::with_seed(seed),
        diary: format!(
            "{} {flags:?}, RESID_FUZZ_SEED={seed}\n",
            fixture.path.display()
        ),
    };
    walk.expect(&[Motion::Step], &[0]);
    for _ in 0..fuzz_cases(moves) {
        walk.make_a_move();
    }
    assert_eq!(walk.session.go(Motion::Continue), None, "{}", walk.diary);
    let output = walk.session.output.lock().unwrap();
    assert_eq!(*output, fixture.companion("out"), "{}", walk.diary);
}

#[test]
fn every_kind_of_call_looks_the_same_on_each_visit() {
    for flags in [&[][..], &["--no-reduce"]] {
        resid_graph::on_large_stack(|| walk(&Fixture::named("reverse/mixed"), flags, 300));
    }
}

#[test]
fn whole_programs_look_the_same_on_each_visit() {
    for fixture in Fixture::all("programs") {
        resid_graph::on_large_stack(|| walk(&fixture, &[], 40));
    }
}
