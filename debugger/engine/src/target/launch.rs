//! Starts a program under ptrace, stopped before its first instruction.
#![allow(unsafe_code)]

use std::ffi::OsString;
use std::fs::File;
use std::io;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use nix::errno::Errno;
use nix::fcntl::OFlag;
use nix::sys::personality::{self, Persona};
use nix::sys::ptrace;
use nix::sys::signal::SigSet;
use nix::unistd::Pid;

use super::output::{Forwarder, OutputSink, OutputStream};
use super::refusal;
use super::terminal::Terminal;
use crate::{Error, Result};

/// How to start the program.
#[derive(Clone, Default)]
pub struct Launch {
    /// Passed exactly as given; no shell sees them.
    pub arguments: Vec<OsString>,
    /// What it sees as its own path, if not that of the binary which runs.
    pub name: Option<PathBuf>,
    /// The working directory, if not ours.
    pub directory: Option<PathBuf>,
    /// Changes to our environment; `None` removes the variable.
    pub environment: Vec<(OsString, Option<OsString>)>,
    /// A file to read in place of the console's input.
    pub stdin: Option<PathBuf>,
    /// A file to write in place of the console's standard output.
    pub stdout: Option<PathBuf>,
    /// Where the program's standard streams lead.
    pub console: Console,
}

/// Where a launched program's standard streams lead.
#[derive(Clone, Default)]
pub enum Console {
    /// To ours. If that is a terminal, the program owns it while it runs.
    #[default]
    Shared,
    /// Input is empty. Output goes to the sink, which has all of it before each event.
    Piped(OutputSink),
    /// To another terminal, such as `/dev/pts/3`.
    Device(PathBuf),
}

/// What connects a launched program to its console.
#[derive(Default)]
pub(super) struct Streams {
    terminal: Option<Terminal>,
    forwarders: Vec<Forwarder>,
}

impl Streams {
    pub fn lend_terminal(&mut self) {
        if let Some(terminal) = &mut self.terminal {
            terminal.lend();
        }
    }

    pub fn reclaim(&mut self) {
        if let Some(terminal) = &mut self.terminal {
            terminal.take_back();
        }
        self.forwarders.iter().for_each(Forwarder::flush);
    }

    /// Makes sure that a program which is let go can go on writing after we have gone.
    pub fn release(&mut self) -> io::Result<()> {
        if let Some(terminal) = self.terminal.take() {
            terminal.release();
        }
        self.forwarders.drain(..).try_for_each(Forwarder::release)
    }
}

/// Starts `binary` in a process group of its own. It stops with SIGTRAP once it is loaded.
pub(super) fn spawn(binary: &Path, launch: &Launch) -> Result<(Pid, Streams)> {
    let failed = |cause: String| Error::Launch {
        binary: binary.to_owned(),
        cause,
    };
    // An absolute path is not searched for, and survives the change of directory.
    let path = std::path::absolute(binary).map_err(Error::file(binary))?;
    let mut command = Command::new(path);
    if let Some(name) = &launch.name {
        command.arg0(std::path::absolute(name).map_err(Error::file(name))?);
    }
    command.args(&launch.arguments).process_group(0);
    if let Some(directory) = &launch.directory {
        if !directory.is_dir() {
            return Err(failed(format!(
                "{} is not a directory",
                directory.display()
            )));
        }
        command.current_dir(directory);
    }
    for (name, value) in &launch.environment {
        match value {
            Some(value) => command.env(name, value),
            None => command.env_remove(name),
        };
    }
    let mut streams = connect(&mut command, launch)?;
    // SAFETY: the hook makes only system calls, which are safe between fork and exec.
    unsafe { command.pre_exec(ask_to_be_traced) };
    let child =
        command
            .spawn()
            .map_err(|error| match error.raw_os_error().map(Errno::from_raw) {
                Some(Errno::EPERM) => failed(refusal::of_launch()),
                Some(Errno::EACCES) if resid_system::forbids_running(binary) => {
                    failed(refusal::of_mount(binary))
                }
                Some(Errno::EACCES) => {
                    failed("it is not executable\nhelp: use `chmod +x`".to_owned())
                }
                _ => failed(error.to_string()),
            })?;
    let pid = Pid::from_raw(child.id() as i32);
    if matches!(launch.console, Console::Shared) {
        streams.terminal = Terminal::ours(pid);
    }
    Ok((pid, streams))
}

fn ask_to_be_traced() -> io::Result<()> {
    // Equal addresses from run to run are a convenience, which some containers refuse.
    let _ = personality::set(Persona::ADDR_NO_RANDOMIZE);
    SigSet::empty().thread_set_mask()?;
    Ok(ptrace::traceme()?)
}

fn connect(command: &mut Command, launch: &Launch) -> Result<Streams> {
    let mut streams = Streams::default();
    match &launch.console {
        Console::Shared => {}
        Console::Piped(sink) => {
            let (stdout, stdout_pipe) = Forwarder::start(OutputStream::Stdout, sink.clone())?;
            let (stderr, stderr_pipe) = Forwarder::start(OutputStream::Stderr, sink.clone())?;
            command
                .stdin(Stdio::null())
                .stdout(stdout_pipe)
                .stderr(stderr_pipe);
            streams.forwarders = vec![stdout, stderr];
        }
        Console::Device(path) => {
            let device = open_terminal(path).map_err(Error::file(path))?;
            streams.terminal = Some(Terminal::other(device.try_clone()?.into()));
            command
                .stdin(device.try_clone()?)
                .stdout(device.try_clone()?)
                .stderr(device);
        }
    }
    if let Some(path) = &launch.stdin {
        command.stdin(File::open(path).map_err(Error::file(path))?);
    }
    if let Some(path) = &launch.stdout {
        command.stdout(File::create(path).map_err(Error::file(path))?);
    }
    Ok(streams)
}

fn open_terminal(path: &Path) -> io::Result<File> {
    use std::os::unix::fs::OpenOptionsExt;
    File::options()
        .read(true)
        .write(true)
        .custom_flags(OFlag::O_NOCTTY.bits())
        .open(path)
}
