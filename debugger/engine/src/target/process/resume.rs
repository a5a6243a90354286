//! Runs and steps a process, and deals with its signals and children on the way.

use std::os::unix::fs::FileExt;

use nix::errno::Errno;
use nix::libc;
use nix::sys::ptrace;
use nix::unistd::Pid;

use super::kernel::{Report, Restart, restart, wait_for};
use super::{Halt, Patch, Process, Tie, open_memory};
use crate::x86_64::{ANCHOR, Registers, SYSTEM_CALL};
use crate::{Result, Signal};

impl Process {
    /// Runs until something happens.
    pub fn run(&mut self) -> Result<Halt> {
        if self.has_arrived && self.patches.at(self.registers.pc()).is_some() {
            match self.step()? {
                Halt::Arrived => {}
                other => return Ok(other),
            }
        }
        self.has_arrived = false;
        self.resume(Restart::Run)
    }

    /// Runs the original instruction at the pc.
    pub fn step(&mut self) -> Result<Halt> {
        let pc = self.registers.pc();
        if self.patches.covers_anchor(pc) {
            self.arrive_at(pc + ANCHOR.len() as u64);
            return Ok(Halt::Arrived);
        }
        if self.patches.at(pc).is_none() {
            return self.resume(Restart::Step);
        }
        let (patches, memory) = (std::mem::take(&mut self.patches), self.memory.try_clone()?);
        let halt = patches.lifted(&memory, pc, || self.resume(Restart::Step));
        self.patches = patches;
        halt?
    }

    /// Like `step`, but keeps the signals that have already arrived for later.
    pub fn step_without_signals(&mut self) -> Result<Halt> {
        let mut held = std::mem::take(&mut self.undelivered);
        let halt = self.step();
        held.append(&mut self.undelivered);
        self.undelivered = held;
        halt
    }

    /// Makes the process perform a system call, and leaves it as it was. Gives the raw result.
    pub fn system_call(&mut self, number: i64, arguments: [u64; 6]) -> Result<i64> {
        // The entry point never runs again, so its bytes can be borrowed.
        let site = self.entry_point;
        let mut borrowed = [0; SYSTEM_CALL.len()];
        self.memory.read_exact_at(&mut borrowed, site)?;
        self.write(site, &SYSTEM_CALL)?;
        ptrace::setregs(
            self.pid,
            self.registers.for_system_call(site, number, arguments).0,
        )?;
        self.registers_changed = true;
        loop {
            ptrace::step(self.pid, None)?;
            match wait_for(self.pid)? {
                Report::Signal(Signal::SIGTRAP) => break,
                Report::Signal(signal) if signal.is_delivered() => {
                    self.undelivered.push_back(signal);
                }
                // A copy shares the program's process group, and so hears what is meant for that.
                Report::Signal(signal) if signal != Signal::SIGURG && self.tie != Tie::Copy => {
                    self.unreported = Some(signal);
                }
                Report::Ended(_) => {
                    self.tie = Tie::None;
                    return Err(Errno::ESRCH.into());
                }
                _ => {}
            }
        }
        self.write(site, &borrowed)?;
        Ok(Registers(ptrace::getregs(self.pid)?).result() as i64)
    }

    fn resume(&mut self, pace: Restart) -> Result<Halt> {
        if let Some(signal) = self.unreported.take() {
            return Ok(Halt::Signal(signal));
        }
        self.interrupter.set_running(Some(self.pid));
        let halt = if pace == Restart::Run && self.interrupter.is_requested() {
            Ok(Halt::Nudged)
        } else {
            self.streams.lend_terminal();
            self.resume_until_halt(pace)
        };
        self.interrupter.set_running(None);
        halt
    }

    fn resume_until_halt(&mut self, pace: Restart) -> Result<Halt> {
        let mut lifted = Vec::new();
        loop {
            let signal = self.undelivered.pop_front();
            let resumed = self
                .store_registers()
                .and_then(|()| restart(self.pid, pace, signal));
            // A process that was killed while stopped takes no requests; the wait reports its end.
            if resumed != Err(Errno::ESRCH) {
                resumed?;
            }
            if let Some(halt) = self.interpret(wait_for(self.pid)?, pace, &mut lifted)? {
                return Ok(halt);
            }
        }
    }

    /// Deals with one report from the kernel. Gives `None` if the process should simply go on.
    pub(super) fn interpret(
        &mut self,
        report: Report,
        pace: Restart,
        lifted: &mut Vec<(u64, Patch)>,
    ) -> Result<Option<Halt>> {
        match report {
            Report::Signal(signal) => self.interpret_signal(signal, pace),
            Report::Event(libc::PTRACE_EVENT_EXIT) => {
                self.has_arrived = false;
                Ok(Some(Halt::Nudged))
            }
            Report::Event(event) => self.free_child(event, lifted).map(|()| None),
            Report::Ended(exit) => {
                self.tie = Tie::None;
                Ok(Some(Halt::Ended(exit)))
            }
        }
    }

    fn interpret_signal(&mut self, signal: Signal, pace: Restart) -> Result<Option<Halt>> {
        let previous_pc = self.registers.pc();
        self.registers = Registers(ptrace::getregs(self.pid)?);
        let pc = self.registers.pc();
        self.has_arrived &= pc == previous_pc;
        if signal == Signal::SIGTRAP && pace == Restart::Step {
            self.has_arrived = true;
            return Ok(Some(Halt::Arrived));
        }
        if signal == Signal::SIGTRAP && self.patches.at(pc.wrapping_sub(1)) == Some(Patch::Trap) {
            self.arrive_at(pc - 1);
            // If we are killed now, it must not go on in the middle of an instruction.
            if self.is_attached() {
                self.store_registers()?;
            }
            return Ok(Some(Halt::Arrived));
        }
        self.undelivered
            .extend(signal.is_delivered().then_some(signal));
        Ok(match signal {
            Signal::SIGURG => Some(Halt::Nudged),
            _ if signal.is_routine() => None,
            _ => Some(Halt::Signal(signal)),
        })
    }

    /// Lets a new child run untraced, in code that has none of our patches.
    fn free_child(&mut self, event: i32, lifted: &mut Vec<(u64, Patch)>) -> Result<()> {
        if event == libc::PTRACE_EVENT_VFORK_DONE && !lifted.is_empty() {
            return self.set_patches(&std::mem::take(lifted));
        }
        if event != libc::PTRACE_EVENT_FORK && event != libc::PTRACE_EVENT_VFORK {
            return Ok(());
        }
        let child = Pid::from_raw(ptrace::getevent(self.pid)? as i32);
        wait_for(child)?;
        if event == libc::PTRACE_EVENT_FORK {
            self.patches.clone().replace(&open_memory(child)?, &[])?;
        } else {
            // Until it execs, the child runs in the memory of its parent, which waits.
            *lifted = self.patches.list();
            self.set_patches(&[])?;
        }
        Ok(ptrace::detach(child, None)?)
    }
}
