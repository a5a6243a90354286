//! Runs and steps a process, and deals with its signals and children on the way.

use nix::errno::Errno;
use nix::libc;
use nix::sys::ptrace;
use nix::unistd::Pid;

use super::kernel::{self, Report, Restart, wait_for};
use super::{Halt, Patch, Process, open_memory};
use crate::target::Memory;
use crate::x86_64::{ANCHOR, Epilogue, RETURN_ADDRESS_OFFSET, Registers, SYSTEM_CALL};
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
        // A step ends in a SIGTRAP, which this call may block.
        let pace = match self.is_before_call(libc::SYS_rt_sigprocmask) {
            true => Restart::SystemCall,
            false => Restart::Step,
        };
        if self.patches.at(pc).is_none() {
            return self.resume(pace);
        }
        let (patches, memory) = (std::mem::take(&mut self.patches), self.memory.try_clone()?);
        let halt = patches.lifted(&memory, pc, || self.resume(pace));
        self.patches = patches;
        halt?
    }

    /// Like `step`, but keeps the signals that have already arrived for later.
    pub fn step_without_signals(&mut self) -> Result<Halt> {
        self.without_signals(Self::step)
    }

    /// The same for code of ours that has no patch, and soon comes to a trap. No request ends it.
    pub fn run_without_signals(&mut self) -> Result<Halt> {
        self.without_signals(|process| process.resume_until_halt(Restart::Run))
    }

    fn without_signals(&mut self, go: fn(&mut Self) -> Result<Halt>) -> Result<Halt> {
        let mut held = std::mem::take(&mut self.undelivered);
        let halt = go(self);
        held.append(&mut self.undelivered);
        self.undelivered = held;
        halt
    }

    /// Does what the epilogue at the pc would do. The process has not come to its new pc yet.
    pub fn complete_return(&mut self, epilogue: Epilogue) -> Result<()> {
        let frame = self.registers.frame_pointer();
        let (caller, pc) = (self.word(frame)?, self.word(frame + RETURN_ADDRESS_OFFSET)?);
        self.has_arrived = false;
        Ok(self.set_registers(self.registers.after(epilogue, caller, pc))?)
    }

    /// Whether it is held on its way out by a call of `exit`, and not by a signal.
    pub fn is_about_to_exit(&self) -> bool {
        kernel::is_exiting(self.pid)
            && ptrace::getevent(self.pid).is_ok_and(|status| libc::WIFEXITED(status as i32))
    }

    fn is_before_call(&self, number: i64) -> bool {
        let mut next = [0; SYSTEM_CALL.len()];
        self.registers.result() == number as u64
            && self.read(self.registers.pc(), &mut next).is_ok()
            && next == SYSTEM_CALL
    }

    pub(super) fn restart(&mut self, how: Restart, signal: Option<Signal>) -> nix::Result<()> {
        // Its end would wait for ever for the processes whose end only we can acknowledge.
        if self.is_init && kernel::is_exiting(self.pid) {
            self.family.end_all();
        }
        kernel::restart(self.pid, how, signal)
    }

    /// Waits for a report and deals with it. An attached program's is taken only afterwards, so
    /// that if we die meanwhile, the program gets the signal and deals with it itself.
    pub(super) fn attend<T>(
        &mut self,
        deal: impl FnOnce(&mut Self, Report) -> Result<T>,
    ) -> Result<T> {
        let pid = self.pid;
        if !self.is_attached() {
            return deal(self, wait_for(pid)?);
        }
        let outcome = deal(self, kernel::peek_at(pid)?);
        wait_for(pid)?;
        outcome
    }

    fn resume(&mut self, pace: Restart) -> Result<Halt> {
        if let Some(signal) = self.unreported.pop_front() {
            self.note_signals()?;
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
                .and_then(|()| self.restart(pace, signal));
            // A process that was killed while stopped takes no requests; the wait reports its end.
            if resumed != Err(Errno::ESRCH) {
                resumed?;
            }
            if signal.is_some() {
                // This fails only if the signal has ended the process.
                let _ = self.note_signals();
            }
            let halt =
                self.attend(|process, report| process.interpret(report, pace, &mut lifted))?;
            if let Some(halt) = halt {
                return Ok(halt);
            }
        }
    }

    /// Deals with one report from the kernel. Gives `None` if the process should simply go on.
    fn interpret(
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
            Report::SystemCall => self.interpret_system_call(),
            Report::Ended(exit) => {
                self.untie();
                Ok(Some(Halt::Ended(exit)))
            }
        }
    }

    /// Ends a step over a system call once the call has returned.
    fn interpret_system_call(&mut self) -> Result<Option<Halt>> {
        self.registers = Registers(ptrace::getregs(self.pid)?);
        // The kernel presets this result on the way in.
        if self.registers.result() as i64 == -i64::from(libc::ENOSYS) {
            return Ok(None);
        }
        kernel::unblock_traps(self.pid)?;
        self.has_arrived = true;
        Ok(Some(Halt::Arrived))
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
            // If we die now, the program could not tell whether its pc has been moved back.
            if self.is_attached() {
                kernel::note_trap_address(self.pid, pc - 1)?;
            }
            self.arrive_at(pc - 1);
            return Ok(Some(Halt::Arrived));
        }
        if signal.is_delivered() {
            self.queue(signal)?;
        }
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
