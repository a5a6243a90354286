//! Two builds of one fixture, each under a debugger, which are moved together and compared.

use std::sync::{Arc, Mutex};

use resid_engine::{
    Console, Debugger, Entry, Event, Interrupter, Launch, Motion, OutputStream, StopReason,
    Variable,
};
use resid_test_support::{Fixture, Runs, Scratch, command};

/// How many of the innermost frames are compared at each stop.
const FRAMES_COMPARED: usize = 4;

pub struct Pair {
    fixture: Fixture,
    /// The reduced build first.
    sides: [Side; 2],
    /// What the last stop showed, to say where a difference began.
    previous: Vec<String>,
}

struct Side {
    debugger: Debugger,
    output: Arc<Mutex<String>>,
    _build: Scratch,
}

/// A stop on which both builds agree.
pub struct Agreed {
    /// `FILE:LINE`.
    pub place: String,
    /// The number of frames.
    pub depth: usize,
}

impl Pair {
    pub fn of(fixture: Fixture) -> Self {
        Self::with_unreduced(Side::live(&fixture, &[]), fixture)
    }

    /// The same, with the replay of a release build's recording in place of the reduced build.
    pub fn replayed(fixture: Fixture) -> Self {
        Self::with_unreduced(Side::replay(&fixture), fixture)
    }

    fn with_unreduced(side: Side, fixture: Fixture) -> Self {
        Self {
            sides: [side, Side::live(&fixture, &["--no-reduce"])],
            fixture,
            previous: Vec::new(),
        }
    }

    pub fn debuggers(&mut self) -> [&mut Debugger; 2] {
        self.sides.each_mut().map(|side| &mut side.debugger)
    }

    pub fn launch(&mut self) {
        for side in &mut self.sides {
            side.launch(&self.fixture);
        }
    }

    /// Moves both builds, and requires that they show the same. `None` once they have ended.
    pub fn go(&mut self, motion: Motion) -> Option<Agreed> {
        let [(event, reduced), (_, unreduced)] = self.sides.each_mut().map(|side| {
            let event = side.go(motion.clone());
            let shown = side.describe(&event);
            (event, shown)
        });
        let agree =
            |(left, right): (&String, &String)| left == right || is_moved(left) || is_moved(right);
        assert!(
            reduced.len() == unreduced.len() && reduced.iter().zip(&unreduced).all(agree),
            "{motion:?} from\n{}\n\nled the reduced build to\n{}\n\nand the other to\n{}",
            self.previous.join("\n"),
            reduced.join("\n"),
            unreduced.join("\n"),
        );
        self.previous = reduced;
        let [output, other_output] = self
            .sides
            .each_ref()
            .map(|side| side.output.lock().unwrap().clone());
        assert_eq!(output, other_output, "at\n{}", self.previous.join("\n"));
        let Event::Stopped(stop) = event else {
            return None;
        };
        Some(Agreed {
            place: stop.frame.unwrap().location.to_string(),
            depth: self.sides[0].debugger.frame_count().unwrap(),
        })
    }
}

/// A large value that is handed on to be updated is gone, unless the compiler knew it.
fn is_moved(line: &str) -> bool {
    line.contains("<moved at line ")
}

impl Side {
    fn live(fixture: &Fixture, flags: &[&str]) -> Self {
        let build = fixture.build(flags);
        let debugger = Debugger::open(
            &build.join("app"),
            Entry::Main,
            resid::build,
            Interrupter::default(),
        );
        Self::new(debugger.unwrap(), build)
    }

    fn replay(fixture: &Fixture) -> Self {
        let build = fixture.build(&["--profile", "release"]);
        let recording = build.join("run.rec");
        let mut app = command(build.join("app"));
        app.current_dir(fixture.folder())
            .args(fixture.arguments())
            .env("RESID_RECORD", &recording);
        app.run_with_input(fixture.companion("in").as_bytes());
        let debugger =
            Debugger::open_recording(&recording, None, resid::build, Interrupter::default());
        Self::new(debugger.unwrap(), build)
    }

    fn new(debugger: Debugger, build: Scratch) -> Self {
        Self {
            debugger,
            output: Arc::default(),
            _build: build,
        }
    }

    fn launch(&mut self, fixture: &Fixture) {
        self.output = Arc::default();
        let output = self.output.clone();
        let launch = Launch {
            arguments: fixture.arguments().into_iter().map(Into::into).collect(),
            directory: Some(fixture.folder().to_owned()),
            stdin: Some(fixture.path.with_extension("in")).filter(|input| input.exists()),
            console: Console::Piped(Arc::new(move |stream, text| {
                if stream == OutputStream::Stdout {
                    output.lock().unwrap().push_str(text);
                }
            })),
            ..Launch::default()
        };
        self.debugger.launch(&launch).unwrap();
    }

    fn go(&mut self, motion: Motion) -> Event {
        self.debugger.resume(motion).unwrap();
        self.debugger.wait().unwrap()
    }

    /// All that a user can see of an event, line by line.
    fn describe(&self, event: &Event) -> Vec<String> {
        let Event::Stopped(stop) = event else {
            return vec![format!("{event:?}")];
        };
        let mut lines = match &stop.reason {
            StopReason::Returned(result) => result.iter().map(describe_variable).collect(),
            StopReason::Abort(abort) => {
                let operands = abort.operands.iter().map(describe_variable);
                operands
                    .chain([format!("{} {:?}", abort.message, abort.expression)])
                    .collect()
            }
            reason => vec![format!("{reason:?}")],
        };
        lines.push(format!("{} frames", self.debugger.frame_count().unwrap()));
        for frame in self.debugger.frames(0..FRAMES_COMPARED).unwrap() {
            let (place, column) = (&frame.location, frame.location.column);
            lines.push(format!(
                "#{} {} at {place}:{column}",
                frame.index, frame.function
            ));
            lines.extend(
                self.debugger
                    .variables(frame.index)
                    .unwrap()
                    .iter()
                    .map(describe_variable),
            );
        }
        lines
    }
}

fn describe_variable(variable: &Variable) -> String {
    let Variable {
        role,
        type_name,
        name,
        text,
        ..
    } = variable;
    assert!(
        !text.starts_with('<') || text.starts_with("<lambda") || text == "<file>" || is_moved(text),
        "{name} cannot be shown: {text}"
    );
    format!("    {role:?} {type_name} {name} = {text}")
}
