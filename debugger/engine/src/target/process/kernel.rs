//! The two kernel calls that carry signals. `nix` refuses a real-time signal in either, and then
//! the report that held it is lost.
#![allow(unsafe_code)]

use nix::errno::Errno;
use nix::libc;
use nix::unistd::Pid;

use crate::{Exit, Signal};

/// What the kernel reports of a traced process.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Report {
    /// It is about to get this signal.
    Signal(Signal),
    /// It has stopped for this `PTRACE_EVENT_`.
    Event(i32),
    Ended(Exit),
}

/// The ways to let a stopped process go on.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Restart {
    Run,
    Step,
    Detach,
}

pub(super) fn wait_for(pid: Pid) -> nix::Result<Report> {
    let mut status = 0;
    loop {
        // SAFETY: the call writes only to `status`.
        match Errno::result(unsafe { libc::waitpid(pid.as_raw(), &mut status, libc::__WALL) }) {
            Ok(_) => break,
            Err(Errno::EINTR) => {}
            Err(errno) => return Err(errno),
        }
    }
    Ok(if libc::WIFEXITED(status) {
        Report::Ended(Exit::Code(libc::WEXITSTATUS(status)))
    } else if libc::WIFSIGNALED(status) {
        Report::Ended(Exit::Signal(Signal::numbered(libc::WTERMSIG(status))))
    } else if status >> 16 == 0 {
        Report::Signal(Signal::numbered(libc::WSTOPSIG(status)))
    } else {
        Report::Event(status >> 16)
    })
}

pub(super) fn restart(pid: Pid, how: Restart, signal: Option<Signal>) -> nix::Result<()> {
    let request = match how {
        Restart::Run => libc::PTRACE_CONT,
        Restart::Step => libc::PTRACE_SINGLESTEP,
        Restart::Detach => libc::PTRACE_DETACH,
    };
    let signal = signal.map_or(0, |signal| libc::c_long::from(signal.number));
    // SAFETY: these requests take a signal's number as their data, and touch none of our memory.
    Errno::result(unsafe { libc::ptrace(request, pid.as_raw(), 0usize, signal) }).map(drop)
}
