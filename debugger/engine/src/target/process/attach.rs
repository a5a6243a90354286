//! Takes hold of a program that runs by itself, and lets a program go.
//!
//! Invariant: while the ledger says that the program is held, it has a *sentinel*: a child that has
//! ended, and whose end we have not acknowledged. The kernel tells the program of that end only once
//! we do, or once we die, and that signal has the runtime clear up after us.

use std::mem::offset_of;
use std::time::{Duration, Instant};

use nix::libc;
use nix::sys::ptrace::{self, Options};
use nix::unistd::Pid;
use resid_runtime::layout::{Hold, Ledger};

use super::kernel::{self, Report, Restart};
use super::{Addition, EVENTS, Hooks, Interrupter, Process, Streams, Tie, refused};
use crate::{Error, Result, Signal};

/// How long a program gets to finish starting, or clearing up after a debugger that was killed.
const PATIENCE: Duration = Duration::from_secs(10);
const RETRY_PERIOD: Duration = Duration::from_millis(5);
const HOLD: usize = offset_of!(Ledger, hold);

impl Process {
    pub fn attach(id: u32, hooks: Option<Hooks>, interrupter: Interrupter) -> Result<Self> {
        let (pid, begun) = (Pid::from_raw(id as i32), Instant::now());
        let failure = |cause: &str| Error::Attach {
            pid: id,
            cause: cause.to_owned(),
        };
        while begun.elapsed() < PATIENCE {
            ptrace::seize(pid, Options::empty()).map_err(|errno| refused(id, errno))?;
            ptrace::interrupt(pid)?;
            // A signal may have come before our request to stop.
            let signal = match kernel::wait_for(pid)? {
                Report::Ended(_) => return Err(failure("it has just ended")),
                Report::Signal(signal) => Some(signal),
                Report::Event(_) | Report::SystemCall => None,
            };
            let mut process =
                Self::of_stopped(pid, hooks, Streams::default(), interrupter.clone())?;
            if hooks.is_none() || process.entry(HOLD)? == Hold::Free as u64 {
                process.take_hold(signal)?;
                return Ok(process);
            }
            kernel::restart(pid, Restart::Detach, signal)?;
            // The last debugger may have died without a sentinel.
            kernel::send(pid, Signal::SIGURG)?;
            std::thread::sleep(RETRY_PERIOD);
        }
        Err(failure(
            "it is stopped while starting, or while clearing up after a debugger that was killed\n\
             help: let it run for a moment, with `kill -CONT`",
        ))
    }

    fn take_hold(&mut self, signal: Option<Signal>) -> Result<()> {
        self.tie = Tie::Attached;
        self.is_init = self.is_first_of_namespace();
        ptrace::setoptions(self.pid, EVENTS)?;
        signal.map_or(Ok(()), |signal| self.hold_back(signal))?;
        if !self.takes_errands() {
            return Ok(());
        }
        kernel::unblock_traps(self.pid)?;
        self.enter(HOLD, &[Hold::Held as u64])?;
        // If the system refuses another process, the program learns of our death at its next trap.
        self.sentinel = self.fork(libc::CLONE_VM | libc::SIGURG).ok();
        if let Some(sentinel) = self.sentinel {
            ptrace::setoptions(sentinel, Options::empty())?;
            kernel::send(sentinel, Signal::SIGKILL)?;
        }
        Ok(())
    }

    /// Takes out all that we have put in, and lets the process go with the signals that it is owed.
    pub fn detach(&mut self) -> Result<()> {
        self.streams.release()?;
        self.set_patches(&[])?;
        self.unmap(Addition::Stubs)?;
        if self.is_attached() && self.takes_errands() {
            self.family.end_all();
            self.reap_copies()?;
        }
        self.store_registers()?;
        // Restarting could pass on only one.
        for signal in self.owed_signals() {
            kernel::send(self.pid, signal)?;
        }
        if self.is_attached() && self.takes_errands() {
            self.enter(offset_of!(Ledger, signals), &[0])?;
            self.enter(HOLD, &[Hold::Free as u64])?;
        }
        self.restart(Restart::Detach, None)?;
        self.untie();
        Ok(())
    }
}
