//! Going backwards: at the prompt as a user would, and at random through the engine.

mod effects;
mod following;
mod goto;
mod harm;
mod limits;
mod logpoints;
mod motions;
mod processes;
mod queries;
mod rows;
mod values;
mod walk;

use resid_engine::{Debugger, Entry, Interrupter, Launch};
use resid_test_support::{Scratch, marked_line};

/// A built program, in whose commands `@name` stands for the line that is marked `// @name`.
struct Program {
    source: &'static str,
    scratch: Scratch,
}

impl Program {
    fn new(source: &'static str) -> Self {
        Self::with_flags(source, &[])
    }

    fn with_flags(source: &'static str, flags: &[&str]) -> Self {
        let scratch = Scratch::built(source, flags);
        Self { source, scratch }
    }

    /// The program with and without reduction, which must look alike.
    fn both_ways(source: &'static str) -> [Self; 2] {
        [
            Self::new(source),
            Self::with_flags(source, &["--no-reduce"]),
        ]
    }

    /// The program under the engine, before its first instruction.
    fn launch(&self, interrupter: Interrupter) -> Debugger {
        let binary = self.scratch.join("app");
        let mut debugger = Debugger::open(&binary, Entry::Main, resid::build, interrupter).unwrap();
        debugger.launch(&Launch::default()).unwrap();
        debugger
    }

    fn expand(&self, text: &str) -> String {
        let marker = regex::Regex::new(r"@\w+").unwrap();
        let place = |found: &regex::Captures| {
            let line = marked_line(self.source, &format!("// {}", &found[0]));
            format!("app.resid:{line}")
        };
        marker.replace_all(text, place).into_owned()
    }

    /// What a session prints on both streams, less the source that it lists.
    fn debug(&self, commands: &[&str]) -> String {
        let commands: Vec<_> = commands.iter().map(|it| self.expand(it)).collect();
        let commands: Vec<_> = commands.iter().map(String::as_str).collect();
        let run = self.scratch.debug(&commands);
        let lines = run.stdout.lines().chain(run.stderr.lines());
        let listing = regex::Regex::new(r"^[ >\d]*\|").unwrap();
        let kept = lines.filter(|line| !listing.is_match(line));
        kept.map(|line| format!("{line}\n")).collect()
    }

    /// Runs each command, and checks that what follows it in the list is printed, in that order.
    #[track_caller]
    fn check(&self, script: &[(&str, &str)]) -> String {
        let commands: Vec<_> = script.iter().map(|(command, _)| *command).collect();
        let printed = self.debug(&commands);
        let mut rest = printed.as_str();
        for (command, expected) in script {
            let expected = self.expand(expected);
            let Some((_, after)) = rest.split_once(&expected) else {
                panic!("`{command}` should print `{expected}`, in:\n{printed}");
            };
            rest = after;
        }
        printed
    }
}
