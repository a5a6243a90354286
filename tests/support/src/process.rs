//! Runs the tools and other programs to their end.

use std::ffi::OsStr;
use std::io::{Seek, Write};
use std::os::unix::process::ExitStatusExt;
use std::path::PathBuf;
use std::process::Command;

const DEADLINE_SECONDS: &str = "180";

/// What a process printed, and its status as a shell reports it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Run {
    pub stdout: String,
    pub stderr: String,
    pub status: i32,
}

impl Run {
    /// Standard output, after asserting a status of 0.
    #[track_caller]
    pub fn success(self) -> String {
        assert_eq!(
            self.status, 0,
            "stdout:\n{}\nstderr:\n{}",
            self.stdout, self.stderr
        );
        self.stdout
    }

    /// Standard error, after asserting this status.
    #[track_caller]
    pub fn failure(self, status: i32) -> String {
        assert_eq!(
            self.status, status,
            "stdout:\n{}\nstderr:\n{}",
            self.stdout, self.stderr
        );
        self.stderr
    }
}

/// Running a command and collecting what it did.
pub trait Runs {
    /// Runs it with these bytes as standard input.
    fn run_with_input(&mut self, input: &[u8]) -> Run;

    /// Runs it with empty standard input.
    fn run(&mut self) -> Run {
        self.run_with_input(&[])
    }
}

impl Runs for Command {
    fn run_with_input(&mut self, input: &[u8]) -> Run {
        let mut stdin = tempfile::tempfile().unwrap();
        stdin.write_all(input).unwrap();
        stdin.rewind().unwrap();
        let output = self.stdin(stdin).output().unwrap();
        let signal = output.status.signal().map(|signal| 128 + signal);
        Run {
            stdout: String::from_utf8_lossy(&output.stdout).into_owned(),
            stderr: String::from_utf8_lossy(&output.stderr).into_owned(),
            status: output.status.code().or(signal).unwrap(),
        }
    }
}

/// Where Cargo put one of the four tools.
pub fn tool_path(name: &str) -> PathBuf {
    let path = std::env::var_os(format!("CARGO_BIN_EXE_{name}"));
    path.expect("Cargo names the tools for the tests").into()
}

/// Any program, under the deadline, without colour or ignored signals. Its process id is that of `timeout`.
pub fn command(program: impl AsRef<OsStr>) -> Command {
    let mut command = Command::new("env");
    command
        .args([
            "--default-signal",
            "timeout",
            "--signal=KILL",
            DEADLINE_SECONDS,
        ])
        .arg(program);
    command.env("NO_COLOR", "1");
    command
}

/// One of the four tools, as by `command`.
pub fn tool(name: &str) -> Command {
    command(tool_path(name))
}

/// Asserts that the parts are in the text, in this order.
#[track_caller]
pub fn assert_holds(text: &str, parts: &[&str]) {
    let mut rest = text;
    for part in parts {
        let Some((_, after)) = rest.split_once(part) else {
            panic!("`{part}` is missing, or out of order, in:\n{text}");
        };
        rest = after;
    }
}
