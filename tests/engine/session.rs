//! A program under the debugger. Its lines are named by markers in their comments, such as `@here`.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use resid_engine::{
    Console, Debugger, Entry, Event, Exit, Interrupter, Launch, Motion, Options, Spec, Stop,
    Variable,
};
use resid_test_support::{Scratch, marked_line};

pub struct Session {
    pub debugger: Debugger,
    pub interrupter: Interrupter,
    pub scratch: Scratch,
    /// The messages of logpoints so far.
    pub logs: Vec<String>,
    output: Arc<Mutex<String>>,
}

/// Runs a test on a reduced build, and on one that is not.
pub fn in_both_builds(source: &str, test: impl Fn(&mut Session)) {
    for flags in [&[][..], &["--no-reduce"]] {
        println!("built with {flags:?}");
        test(&mut Session::open(
            Scratch::built(source, flags),
            "app",
            Entry::Main,
        ));
    }
}

impl Session {
    pub fn new(source: &str) -> Self {
        Self::open(Scratch::built(source, &[]), "app", Entry::Main)
    }

    /// Opens a file of a folder whose source is `app.resid`.
    pub fn open(scratch: Scratch, target: &str, entry: Entry) -> Self {
        let interrupter = Interrupter::default();
        let debugger = Debugger::open(
            &scratch.join(target),
            entry,
            resid::build,
            interrupter.clone(),
        );
        Self {
            debugger: debugger.unwrap(),
            interrupter,
            scratch,
            logs: Vec::new(),
            output: Arc::default(),
        }
    }

    pub fn line(&self, marker: &str) -> u32 {
        let source = std::fs::read_to_string(self.scratch.join("app.resid")).unwrap();
        marked_line(&source, marker) as u32
    }

    pub fn spec(&self, marker: &str) -> Spec {
        Spec::Line {
            file: "app.resid".into(),
            line: self.line(marker),
            column: None,
        }
    }

    pub fn break_at(&mut self, marker: &str) -> u32 {
        self.break_with(marker, Options::default())
    }

    pub fn break_with(&mut self, marker: &str, options: Options) -> u32 {
        self.debugger
            .add_breakpoint(self.spec(marker), options)
            .unwrap()
            .id
    }

    /// A launch in the scratch folder, whose output is collected.
    pub fn settings(&self) -> Launch {
        let output = self.output.clone();
        Launch {
            directory: Some(self.scratch.path().to_owned()),
            console: Console::Piped(Arc::new(move |_, text| {
                output.lock().unwrap().push_str(text)
            })),
            ..Launch::default()
        }
    }

    pub fn launch(&mut self) {
        self.debugger.launch(&self.settings()).unwrap();
    }

    /// Launches the program and runs it to its first stop.
    #[track_caller]
    pub fn run(&mut self) -> Stop {
        self.launch();
        self.go(Motion::Continue)
    }

    /// Launches the program and runs it to a line, leaving no breakpoint.
    #[track_caller]
    pub fn run_to(&mut self, marker: &str) {
        self.break_with(
            marker,
            Options {
                is_temporary: true,
                ..Options::default()
            },
        );
        self.run();
        self.assert_at(marker);
    }

    /// The next event that is not a log.
    pub fn wait(&mut self) -> Event {
        loop {
            match self.debugger.wait().unwrap() {
                Event::Log(message) => self.logs.push(message),
                event => return event,
            }
        }
    }

    #[track_caller]
    pub fn wait_for_stop(&mut self) -> Stop {
        match self.wait() {
            Event::Stopped(stop) => *stop,
            other => panic!("expected a stop, not {other:?}; output: {}", self.output()),
        }
    }

    #[track_caller]
    pub fn go(&mut self, motion: Motion) -> Stop {
        self.debugger.resume(motion).unwrap();
        self.wait_for_stop()
    }

    /// Makes a motion that must end on the marked line.
    #[track_caller]
    pub fn go_to(&mut self, motion: Motion, marker: &str) -> Stop {
        let stop = self.go(motion);
        self.assert_at(marker);
        stop
    }

    /// Continues a program that must not stop again.
    #[track_caller]
    pub fn run_to_end(&mut self) -> Exit {
        self.debugger.resume(Motion::Continue).unwrap();
        match self.wait() {
            Event::Exited(exit) => exit,
            other => panic!("expected the end, not {other:?}"),
        }
    }

    #[track_caller]
    pub fn assert_at(&self, marker: &str) {
        let line = self.debugger.frame(0).unwrap().location.line;
        assert_eq!(line, self.line(marker), "expected to be at {marker}");
    }

    /// The value of an expression in frame 0.
    #[track_caller]
    pub fn print(&mut self, expression: &str) -> String {
        self.debugger.evaluate(0, expression).unwrap().text
    }

    /// Why an expression has no value in frame 0.
    #[track_caller]
    pub fn refusal(&mut self, expression: &str) -> String {
        self.debugger
            .evaluate(0, expression)
            .unwrap_err()
            .to_string()
    }

    pub fn variables(&self, frame: usize) -> Vec<String> {
        assignments(&self.debugger.variables(frame).unwrap())
    }

    /// The function of each frame, innermost first.
    pub fn backtrace(&self) -> Vec<String> {
        let frames = self.debugger.frames(0..usize::MAX).unwrap();
        frames.into_iter().map(|frame| frame.function).collect()
    }

    /// What the program has written to either stream.
    pub fn output(&self) -> String {
        self.output.lock().unwrap().clone()
    }

    pub fn pid(&self) -> u32 {
        self.debugger.process_id().unwrap()
    }
}

/// Each as `name = value`.
pub fn assignments(variables: &[Variable]) -> Vec<String> {
    variables
        .iter()
        .map(|it| format!("{} = {}", it.name, it.text))
        .collect()
}

pub fn send(pid: u32, signal: Signal) {
    kill(Pid::from_raw(pid as i32), signal).unwrap();
}

/// The letter for a process's state, such as `S` or `Z`, if it exists.
pub fn state_of(pid: u32) -> Option<char> {
    let status = std::fs::read_to_string(format!("/proc/{pid}/stat")).ok()?;
    status.rsplit_once(") ")?.1.chars().next()
}

/// Waits for something that another process brings about.
#[track_caller]
pub fn eventually(what: &str, mut is_so: impl FnMut() -> bool) {
    let deadline = Instant::now() + Duration::from_secs(60);
    while !is_so() {
        assert!(Instant::now() < deadline, "waited in vain until {what}");
        std::thread::sleep(Duration::from_millis(2));
    }
}

/// The options of a breakpoint that has this condition.
pub fn when(condition: &str) -> Options {
    Options {
        condition: Some(condition.to_owned()),
        ..Options::default()
    }
}
