//! `residc test`: goes through the test blocks, and reports on them.

use std::path::{Path, PathBuf};

use regex::Regex;
use serde_json::json;

use crate::error::Error;
use crate::output::print;
use crate::pipeline::Executable;
use crate::suites::Suite;
use crate::supervision::{Run, Supervision, Test};

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum Format {
    /// For people
    Pretty,
    /// The Test Anything Protocol, version 13
    Tap,
    /// One JSON object
    Json,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
enum Status {
    Passed,
    Failed,
    #[default]
    Skipped,
}

#[derive(Default)]
struct Outcome<'a> {
    name: &'a str,
    file: Option<&'a Path>,
    status: Status,
    run: Run,
}

/// A test that is only named.
pub(crate) struct Listed {
    pub name: String,
    pub line: u32,
    pub file: Option<PathBuf>,
}

/// Runs the tests that the filter matches, and says whether all of them passed.
pub(crate) fn run_tests(
    title: &str,
    suites: &[(&Suite, Executable)],
    filter: Option<&Regex>,
    format: Format,
    supervision: &Supervision,
) -> Result<bool, Error> {
    let total = suites.iter().map(|(_, program)| program.entries.len());
    print(&format.plan(total.sum()))?;
    let mut outcomes = Vec::new();
    for (suite, program) in suites {
        let suite_name = suite.name();
        if format == Format::Pretty {
            print(&format!("\n{}\n", plain(&suite_name)))?;
        }
        for (index, name) in program.entries.iter().enumerate() {
            let mut outcome = Outcome {
                name,
                file: suite.shown_file(),
                ..Outcome::default()
            };
            if filter.is_none_or(|filter| filter.is_match(name)) {
                let test = Test {
                    program,
                    suite: &suite_name,
                    index,
                    shows_output: format == Format::Pretty,
                };
                outcome.run = supervision.run(&test)?;
                outcome.status = match outcome.run.failure {
                    Some(_) => Status::Failed,
                    None => Status::Passed,
                };
            }
            print(&format.entry(outcomes.len() + 1, &outcome))?;
            outcomes.push(outcome);
        }
    }
    print(&format.footer(title, &outcomes))?;
    Ok(count(&outcomes, Status::Failed) == 0)
}

/// A test's name, after its file where there are several.
fn full_name(file: Option<&Path>, name: &str) -> String {
    match file {
        Some(file) => plain(&format!("{}: {name}", file.display())),
        None => plain(name),
    }
}

fn with_file(mut test: serde_json::Value, file: Option<&Path>) -> serde_json::Value {
    if let Some(file) = file {
        test["file"] = json!(file.to_string_lossy());
    }
    test
}

fn count(outcomes: &[Outcome], status: Status) -> usize {
    outcomes
        .iter()
        .filter(|outcome| outcome.status == status)
        .count()
}

impl Outcome<'_> {
    fn pretty(&self) -> String {
        let (name, milliseconds) = (plain(self.name), self.run.milliseconds);
        match self.status {
            Status::Passed => format!("  \x1b[32m✓\x1b[0m {name} ({milliseconds}ms)\n"),
            Status::Skipped => format!("  - {name} (skipped)\n"),
            Status::Failed => {
                let mut message = prefixed("    ", self.run.failure.as_deref().unwrap_or_default());
                if let Some(command) = self.run.replay_command() {
                    message += &prefixed("    ", &format!("replay it with: {command}"));
                }
                format!("  \x1b[31m✗\x1b[0m {name} ({milliseconds}ms)\n{message}")
            }
        }
    }

    fn tap(&self, number: usize) -> String {
        let name = full_name(self.file, self.name)
            .replace('\\', "\\\\")
            .replace('#', "\\#")
            .replace(['\n', '\r'], " ");
        let replay = self
            .run
            .replay_command()
            .map(|command| format!("  replay: {}\n", json!(command)));
        let replay = replay.unwrap_or_default();
        let output = prefixed("# ", &self.run.output);
        match self.status {
            Status::Passed => format!("{output}ok {number} - {name}\n"),
            Status::Skipped => format!("ok {number} - {name} # SKIP\n"),
            // A JSON string is a YAML string.
            Status::Failed => format!(
                "{output}not ok {number} - {name}\n  ---\n  message: {}\n{replay}  ...\n",
                json!(self.run.failure)
            ),
        }
    }

    fn json(&self) -> serde_json::Value {
        let status = match self.status {
            Status::Passed => "passed",
            Status::Failed => "failed",
            Status::Skipped => "skipped",
        };
        let mut test = json!({
            "name": self.name,
            "status": status,
            "duration_ms": self.run.milliseconds,
            "message": self.run.failure,
            "output": self.run.output,
        });
        if let Some(path) = &self.run.recording {
            test["recording"] = json!(path.to_string_lossy());
            test["replay"] = json!(self.run.replay_command());
        }
        with_file(test, self.file)
    }
}

/// Each line of the text, beginning with the prefix.
fn prefixed(prefix: &str, text: &str) -> String {
    let lines = text.lines().flat_map(|line| line.split('\r'));
    let lines = lines.map(|line| plain(line.strip_prefix(prefix).unwrap_or(line)));
    lines.map(|line| format!("{prefix}{line}\n")).collect()
}

fn json_line(value: &serde_json::Value) -> String {
    // JSON may hold this one control character as it is, and `print` would drop it.
    format!("{value}\n").replace('\x7f', "\\u007f")
}

/// The text without escape sequences, of which half a one would swallow what we write after it.
fn plain(text: &str) -> String {
    anstream::adapter::strip_str(text).to_string()
}

impl Format {
    /// Names tests that are not run.
    pub(crate) fn listing(self, suite: &str, tests: &[Listed]) -> String {
        match self {
            Format::Pretty => {
                let line = |test: &Listed| full_name(test.file.as_deref(), &test.name) + "\n";
                tests.iter().map(line).collect()
            }
            Format::Tap => {
                let skipped = tests.iter().map(|test| Outcome {
                    name: &test.name,
                    file: test.file.as_deref(),
                    ..Outcome::default()
                });
                let lines = skipped.zip(1..).map(|(test, number)| test.tap(number));
                self.plan(tests.len()) + &lines.collect::<String>()
            }
            Format::Json => {
                let tests = tests.iter().map(|test| {
                    let named = json!({ "name": test.name, "line": test.line });
                    with_file(named, test.file.as_deref())
                });
                json_line(&json!({ "suite": suite, "tests": tests.collect::<Vec<_>>() }))
            }
        }
    }

    fn plan(self, tests: usize) -> String {
        match self {
            Format::Tap => format!("TAP version 13\n1..{tests}\n"),
            Format::Pretty | Format::Json => String::new(),
        }
    }

    fn entry(self, number: usize, outcome: &Outcome) -> String {
        match self {
            Format::Pretty => outcome.pretty(),
            Format::Tap => outcome.tap(number),
            Format::Json => String::new(),
        }
    }

    fn footer(self, suite: &str, outcomes: &[Outcome]) -> String {
        let [passed, failed, skipped] =
            [Status::Passed, Status::Failed, Status::Skipped].map(|status| count(outcomes, status));
        let milliseconds: u128 = outcomes
            .iter()
            .map(|outcome| outcome.run.milliseconds)
            .sum();
        match self {
            Format::Pretty => {
                let skipped = if skipped > 0 {
                    format!(" | Skipped: {skipped}")
                } else {
                    String::new()
                };
                format!(
                    "\nFailures: {failed} | Passed: {passed}{skipped} | Duration: {milliseconds}ms\n"
                )
            }
            Format::Tap => String::new(),
            Format::Json => {
                let tests: Vec<_> = outcomes.iter().map(Outcome::json).collect();
                let report = json!({
                    "suite": suite, "passed": passed, "failed": failed, "skipped": skipped,
                    "duration_ms": milliseconds, "tests": tests,
                });
                json_line(&report)
            }
        }
    }
}
