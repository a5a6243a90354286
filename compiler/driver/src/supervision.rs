//! Runs one test block in a process of its own: within its time, and recorded if that is asked for.

use std::io::Write;
use std::path::PathBuf;
use std::process::{Output, Stdio};
use std::time::{Duration, Instant};

use resid_runtime::abi::{RECORD_VARIABLE, TEST_VARIABLE, TIMEOUT_PREFIX, TIMEOUT_SIGNAL};
use resid_system::{Stream, source_lines, wait_at_most};

use crate::error::Error;
use crate::pipeline::Executable;

const ABORT_PREFIX: &str = "resid: abort: ";
/// Of a test's title, so many characters go into the name of its recording.
const LONGEST_NAME: usize = 60;
/// Of a test that ran out of time, so many frames are shown.
const MOST_FRAMES: usize = 8;

#[derive(clap::Args)]
pub(crate) struct Supervision {
    /// Fail a test that takes longer than this, and say where it was
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    timeout: Option<Duration>,
    /// Keep a recording of each failing test in this folder, for `resid-debug --replay`
    #[arg(long, value_name = "FOLDER")]
    record: Option<PathBuf>,
}

fn seconds(text: &str) -> Result<Duration, &'static str> {
    let seconds = text.parse().ok().filter(|&seconds| seconds > 0.0);
    let limit = seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    limit.ok_or("give a number of seconds above zero, such as 10 or 0.5")
}

/// One of a program's entries.
pub(crate) struct Test<'a> {
    pub program: &'a Executable,
    pub suite: &'a str,
    pub index: usize,
    /// Whether what it prints goes straight to the user.
    pub shows_output: bool,
}

/// What came of running a test.
#[derive(Default)]
pub(crate) struct Run {
    pub milliseconds: u128,
    /// Why it failed, if it did.
    pub failure: Option<String>,
    /// What it printed, unless that was shown.
    pub output: String,
    pub recording: Option<PathBuf>,
}

impl Run {
    pub fn replay_command(&self) -> Option<String> {
        let path = self.recording.as_ref()?.to_string_lossy();
        Some(shell_words::join(["resid-debug", "--replay", &path]))
    }
}

impl Supervision {
    /// Whether the tests' binary has to carry its graph and its lines.
    pub fn needs_graph(&self) -> bool {
        self.record.is_some() || self.timeout.is_some()
    }

    pub fn run(&self, test: &Test) -> Result<Run, Error> {
        let mut command = test.program.command("test");
        command.env(TEST_VARIABLE, test.index.to_string());
        if !test.shows_output {
            command.stdout(Stdio::piped());
        }
        let recording = self.new_recording(test)?;
        if let Some(path) = &recording {
            command.env(RECORD_VARIABLE, path);
        }
        let started = Instant::now();
        let child = command.stderr(Stdio::piped()).spawn();
        let ended = child.and_then(|child| match self.timeout {
            Some(limit) => wait_at_most(child, limit, TIMEOUT_SIGNAL),
            None => Ok((child.wait_with_output()?, false)),
        });
        let (output, is_late) = ended.map_err(Error::Start)?;
        let milliseconds = started.elapsed().as_millis();
        let failure = failure_of(test, &output, self.timeout.filter(|_| is_late));
        if let Some(path) = recording.as_ref().filter(|_| failure.is_none()) {
            _ = std::fs::remove_file(path);
        }
        Ok(Run {
            milliseconds,
            failure,
            output: String::from_utf8_lossy(&output.stdout).into_owned(),
            recording: recording.filter(|path| path.exists()),
        })
    }

    /// A path that no earlier recording has.
    fn new_recording(&self, test: &Test) -> Result<Option<PathBuf>, Error> {
        let Some(folder) = &self.record else {
            return Ok(None);
        };
        std::fs::create_dir_all(folder).map_err(Error::writing(folder))?;
        let title = format!("{} {}", test.suite, test.program.entries[test.index]);
        let title: String = title.chars().take(LONGEST_NAME).collect();
        let words = title.split(|letter: char| !letter.is_alphanumeric());
        let name = Vec::from_iter(words.filter(|word| !word.is_empty())).join("-");
        let mut paths = (1..).map(|number| match number {
            1 => folder.join(format!("{name}.rec")),
            _ => folder.join(format!("{name}.{number}.rec")),
        });
        Ok(paths.find(|path| path.symlink_metadata().is_err()))
    }
}

/// Why the test failed, if it did. The rest of its standard error is passed on.
fn failure_of(test: &Test, output: &Output, exceeded: Option<Duration>) -> Option<String> {
    let errors = String::from_utf8_lossy(&output.stderr);
    let prefix = exceeded.map_or(ABORT_PREFIX, |_| TIMEOUT_PREFIX);
    let last_words = errors
        .rsplit_once(prefix)
        .filter(|_| !output.status.success());
    let (before, message) = last_words.unzip();
    _ = Stream::Error.write_all(before.unwrap_or(&errors).as_bytes());
    match (exceeded, message) {
        (Some(limit), addresses) => {
            let places = places(test, addresses.unwrap_or_default());
            Some(format!("timed out after {} s{places}", limit.as_secs_f64()))
        }
        (None, Some(message)) => Some(message.trim_end().to_owned()),
        (None, None) => (!output.status.success()).then(|| format!("ended with {}", output.status)),
    }
}

/// A line for each frame at these addresses of the test's binary.
fn places(test: &Test, addresses: &str) -> String {
    let addresses = addresses
        .split_whitespace()
        .filter_map(|word| word.parse().ok());
    let image = std::fs::read(test.program.path()).unwrap_or_default();
    let lines = source_lines(&image, &Vec::from_iter(addresses));
    let shown = lines.iter().take(MOST_FRAMES);
    shown.map(|line| format!("\n  at {line}")).collect()
}
