//! `residc test`: runs each test block in a process of its own, and reports on them.

use std::io::{self, Write};
use std::path::Path;
use std::process::Stdio;
use std::time::Instant;

use regex::Regex;
use resid_runtime::abi::TEST_VARIABLE;
use resid_system::Stream;
use serde_json::json;

use crate::error::Error;
use crate::output::print;
use crate::pipeline::Executable;

const ABORT_PREFIX: &str = "resid: abort: ";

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
    status: Status,
    milliseconds: u128,
    /// Why it failed.
    message: String,
    /// What it printed, unless that went straight to the user.
    output: String,
}

/// Runs the tests that the filter matches, and says whether all of them passed.
pub(crate) fn run_tests(
    program: &Executable,
    source: &Path,
    filter: Option<&Regex>,
    format: Format,
) -> Result<bool, Error> {
    let suite = source.file_stem().unwrap_or_default().to_string_lossy();
    print(&format.header(&suite, program.entries.len()))?;
    let mut outcomes = Vec::new();
    for (index, name) in program.entries.iter().enumerate() {
        let mut outcome = Outcome {
            name,
            ..Outcome::default()
        };
        if filter.is_none_or(|filter| filter.is_match(name)) {
            outcome.run(program, index, format).map_err(Error::Start)?;
        }
        print(&format.entry(index + 1, &outcome))?;
        outcomes.push(outcome);
    }
    print(&format.footer(&suite, &outcomes))?;
    Ok(count(&outcomes, Status::Failed) == 0)
}

fn count(outcomes: &[Outcome], status: Status) -> usize {
    outcomes
        .iter()
        .filter(|outcome| outcome.status == status)
        .count()
}

impl Outcome<'_> {
    fn run(&mut self, program: &Executable, index: usize, format: Format) -> io::Result<()> {
        let mut command = program.command("test");
        command.env(TEST_VARIABLE, index.to_string());
        if format == Format::Pretty {
            command.stdout(Stdio::inherit());
        }
        let started = Instant::now();
        let run = command.stdin(Stdio::inherit()).output()?;
        self.milliseconds = started.elapsed().as_millis();
        self.output = String::from_utf8_lossy(&run.stdout).into_owned();
        let errors = String::from_utf8_lossy(&run.stderr);
        let abort = errors
            .rsplit_once(ABORT_PREFIX)
            .filter(|_| !run.status.success());
        _ = write!(
            Stream::Error,
            "{}",
            abort.map_or(&*errors, |(before, _)| before)
        );
        (self.status, self.message) = match abort {
            Some((_, message)) => (Status::Failed, message.trim_end().to_owned()),
            None if run.status.success() => (Status::Passed, String::new()),
            None => (Status::Failed, format!("ended with {}", run.status)),
        };
        Ok(())
    }

    fn pretty(&self) -> String {
        let (name, milliseconds) = (plain(self.name), self.milliseconds);
        match self.status {
            Status::Passed => format!("  \x1b[32m✓\x1b[0m {name} ({milliseconds}ms)\n"),
            Status::Skipped => format!("  - {name} (skipped)\n"),
            Status::Failed => {
                let message = prefixed("    ", &self.message);
                format!("  \x1b[31m✗\x1b[0m {name} ({milliseconds}ms)\n{message}")
            }
        }
    }

    fn tap(&self, number: usize) -> String {
        let name = plain(self.name)
            .replace('\\', "\\\\")
            .replace('#', "\\#")
            .replace(['\n', '\r'], " ");
        let output = prefixed("# ", &self.output);
        match self.status {
            Status::Passed => format!("{output}ok {number} - {name}\n"),
            Status::Skipped => format!("ok {number} - {name} # SKIP\n"),
            // A JSON string is a YAML string.
            Status::Failed => format!(
                "{output}not ok {number} - {name}\n  ---\n  message: {}\n  ...\n",
                json!(self.message)
            ),
        }
    }

    fn json(&self) -> serde_json::Value {
        let status = match self.status {
            Status::Passed => "passed",
            Status::Failed => "failed",
            Status::Skipped => "skipped",
        };
        json!({
            "name": self.name,
            "status": status,
            "duration_ms": self.milliseconds,
            "message": (self.status == Status::Failed).then_some(&self.message),
            "output": self.output,
        })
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
    /// Names tests that are not run, each of which comes with its line.
    pub(crate) fn listing(self, suite: &str, tests: &[(&str, u32)]) -> String {
        match self {
            Format::Pretty => tests.iter().map(|(name, _)| plain(name) + "\n").collect(),
            Format::Tap => {
                let skipped = |&(name, _)| Outcome {
                    name,
                    ..Outcome::default()
                };
                let lines = tests
                    .iter()
                    .zip(1..)
                    .map(|(test, number)| skipped(test).tap(number));
                self.header(suite, tests.len()) + &lines.collect::<String>()
            }
            Format::Json => {
                let tests = tests
                    .iter()
                    .map(|(name, line)| json!({ "name": name, "line": line }));
                json_line(&json!({ "suite": suite, "tests": tests.collect::<Vec<_>>() }))
            }
        }
    }

    fn header(self, suite: &str, tests: usize) -> String {
        match self {
            Format::Pretty => format!("\n{suite}\n"),
            Format::Tap => format!("TAP version 13\n1..{tests}\n"),
            Format::Json => String::new(),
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
        let milliseconds: u128 = outcomes.iter().map(|outcome| outcome.milliseconds).sum();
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
