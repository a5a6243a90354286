//! One traced process: running it, stepping it, and its signals and children.
//!
//! Invariant: between calls the process is stopped, and if one of our traps stopped it, its pc is
//! that trap's address. Dropping it kills a launched process and frees an attached one.

mod copy;

use std::collections::VecDeque;
use std::fs::{self, File};
use std::io::{self, IoSliceMut};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use nix::errno::Errno;
use nix::libc;
use nix::sys::ptrace::{self, Options, regset};
use nix::sys::signal::{Signal, kill, killpg};
use nix::sys::uio::{RemoteIoVec, process_vm_readv};
use nix::sys::wait::{WaitPidFlag, WaitStatus, waitpid};
use nix::unistd::Pid;

use super::interrupt::NUDGE;
use super::launch::{self, Launch, Streams};
use super::patches::{Patch, Patches};
use super::{Interrupter, Mapping, Memory, Target, Unreadable, refusal};
use crate::x86_64::{ANCHOR, Registers, SYSTEM_CALL};
use crate::{Error, Exit, Result};

const EVENTS: Options = Options::PTRACE_O_TRACEFORK
    .union(Options::PTRACE_O_TRACEVFORK)
    .union(Options::PTRACE_O_TRACEVFORKDONE)
    .union(Options::PTRACE_O_TRACEEXIT);

/// Why the process is no longer running.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Halt {
    /// It reached one of our traps, or ran the one instruction that was asked for.
    Arrived,
    /// An [`Interrupter`] may have a request, or it is the last chance to read its memory.
    Nudged,
    /// It got a signal, which is delivered when it resumes unless it only serves to stop it.
    Signal(Signal),
    Ended(Exit),
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Pace {
    Run,
    Step,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Tie {
    Launched,
    Attached,
    /// We forked it from the program, or from another copy.
    Copy,
    /// It has ended, or we have let it go.
    None,
}

pub(crate) struct Process {
    pid: Pid,
    tie: Tie,
    /// `/proc/PID/mem`, the one way to write code.
    memory: File,
    entry_point: u64,
    registers: Registers,
    /// Whether `registers` differs from what the kernel has.
    registers_changed: bool,
    patches: Patches,
    /// Whether a patch at the pc has been dealt with, so that resuming passes it.
    has_arrived: bool,
    undelivered: VecDeque<Signal>,
    streams: Streams,
    interrupter: Interrupter,
}

/// The file that process `pid` runs: a path that opens it even if deleted, and its own name.
pub(crate) fn executable_of(pid: u32) -> Result<(PathBuf, PathBuf)> {
    let link = PathBuf::from(format!("/proc/{pid}/exe"));
    let name = fs::read_link(&link).map_err(|_| refused(pid, Errno::EPERM))?;
    let replaced = name
        .to_str()
        .and_then(|name| name.strip_suffix(" (deleted)"));
    Ok((link, replaced.map_or(name.clone(), PathBuf::from)))
}

fn refused(pid: u32, errno: Errno) -> Error {
    Error::Attach {
        pid,
        cause: refusal::of_attach(Pid::from_raw(pid as i32), errno),
    }
}

impl Process {
    pub fn launch(binary: &Path, launch: &Launch, interrupter: Interrupter) -> Result<Self> {
        let (pid, streams) = launch::spawn(binary, launch)?;
        wait_for(pid)?;
        ptrace::setoptions(pid, EVENTS | Options::PTRACE_O_EXITKILL)?;
        Self::of_stopped(pid, Tie::Launched, streams, interrupter)
    }

    pub fn attach(id: u32, interrupter: Interrupter) -> Result<Self> {
        let pid = Pid::from_raw(id as i32);
        ptrace::seize(pid, EVENTS).map_err(|errno| refused(id, errno))?;
        ptrace::interrupt(pid)?;
        let status = wait_for(pid)?;
        if matches!(status, WaitStatus::Exited(..) | WaitStatus::Signaled(..)) {
            return Err(Error::Attach {
                pid: id,
                cause: "it has just ended".to_owned(),
            });
        }
        let mut process = Self::of_stopped(pid, Tie::Attached, Streams::default(), interrupter)?;
        // A signal or a new child may have come before our request to stop.
        process.interpret(status, Pace::Run, &mut Vec::new())?;
        Ok(process)
    }

    fn of_stopped(pid: Pid, tie: Tie, streams: Streams, interrupter: Interrupter) -> Result<Self> {
        let auxiliary_vector = fs::read(format!("/proc/{pid}/auxv"))?;
        Ok(Self {
            pid,
            tie,
            memory: open_memory(pid)?,
            entry_point: super::entry_point_in(&auxiliary_vector).unwrap_or_default(),
            registers: Registers(ptrace::getregs(pid)?),
            registers_changed: false,
            patches: Patches::default(),
            has_arrived: false,
            undelivered: VecDeque::new(),
            streams,
            interrupter,
        })
    }

    pub fn id(&self) -> u32 {
        self.pid.as_raw() as u32
    }

    pub fn is_attached(&self) -> bool {
        self.tie == Tie::Attached
    }

    /// Whether it has neither ended nor been let go.
    pub fn is_alive(&self) -> bool {
        self.tie != Tie::None
    }

    /// Keeps a signal that has stopped the process from being delivered.
    pub fn discard_signal(&mut self, signal: Signal) {
        self.undelivered.retain(|&other| other != signal);
    }

    /// Makes `wanted`, which is sorted and has no address twice, the only patches.
    pub fn set_patches(&mut self, wanted: &[(u64, Patch)]) -> Result<()> {
        Ok(self.patches.replace(&self.memory, wanted)?)
    }

    pub fn write(&mut self, address: u64, bytes: &[u8]) -> Result<()> {
        Ok(self.memory.write_all_at(bytes, address)?)
    }

    /// The low half of the first vector register, where a function leaves a float result.
    pub fn float_result(&self) -> Result<u64> {
        let [low, high, ..] = ptrace::getregset::<regset::NT_PRFPREG>(self.pid)?.xmm_space;
        Ok(u64::from(high) << 32 | u64::from(low))
    }

    /// Moves the pc, as if the process had just reached a trap there.
    pub fn arrive_at(&mut self, pc: u64) {
        self.registers.set_pc(pc);
        self.registers_changed = true;
        self.has_arrived = true;
    }

    /// Says whether resuming passes a patch at the pc, or runs into it.
    pub fn set_arrived(&mut self, has_arrived: bool) {
        self.has_arrived = has_arrived;
    }

    /// Takes the terminal back and forwards pending output, before the user is told anything.
    pub fn reclaim_console(&mut self) {
        self.streams.reclaim();
    }

    /// Runs until something happens.
    pub fn run(&mut self) -> Result<Halt> {
        if self.has_arrived && self.patches.at(self.registers.pc()).is_some() {
            match self.step()? {
                Halt::Arrived => {}
                other => return Ok(other),
            }
        }
        self.has_arrived = false;
        self.resume(Pace::Run)
    }

    /// Runs the original instruction at the pc.
    pub fn step(&mut self) -> Result<Halt> {
        let pc = self.registers.pc();
        if self.patches.covers_anchor(pc) {
            self.arrive_at(pc + ANCHOR.len() as u64);
            return Ok(Halt::Arrived);
        }
        if self.patches.at(pc).is_none() {
            return self.resume(Pace::Step);
        }
        let (patches, memory) = (std::mem::take(&mut self.patches), self.memory.try_clone()?);
        let halt = patches.lifted(&memory, pc, || self.resume(Pace::Step));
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
                WaitStatus::Stopped(_, Signal::SIGTRAP) => break,
                WaitStatus::Stopped(_, signal) if is_delivered(signal) => {
                    self.undelivered.push_back(signal);
                }
                WaitStatus::Exited(..) | WaitStatus::Signaled(..) => {
                    self.tie = Tie::None;
                    return Err(Errno::ESRCH.into());
                }
                _ => {}
            }
        }
        self.write(site, &borrowed)?;
        Ok(Registers(ptrace::getregs(self.pid)?).result() as i64)
    }

    /// Restores every patched byte and lets the process go.
    pub fn detach(&mut self) -> Result<()> {
        self.set_patches(&[])?;
        self.store_registers()?;
        ptrace::detach(self.pid, self.undelivered.pop_front())?;
        self.tie = Tie::None;
        Ok(())
    }

    /// Ends the process, and for a launched one the children that it is running.
    pub fn kill(&mut self) {
        // These fail only if the processes have already gone.
        if self.tie == Tie::Launched {
            let _ = killpg(self.pid, Signal::SIGKILL);
        }
        if self.tie != Tie::None {
            let _ = kill(self.pid, Signal::SIGKILL);
            while let Ok(WaitStatus::Stopped(..) | WaitStatus::PtraceEvent(..)) = wait_for(self.pid)
            {
                let _ = ptrace::cont(self.pid, None);
            }
        }
        self.tie = Tie::None;
    }

    fn store_registers(&mut self) -> nix::Result<()> {
        if std::mem::take(&mut self.registers_changed) {
            ptrace::setregs(self.pid, self.registers.0)?;
        }
        Ok(())
    }

    fn resume(&mut self, pace: Pace) -> Result<Halt> {
        self.interrupter.set_running(Some(self.pid));
        let halt = if pace == Pace::Run && self.interrupter.is_requested() {
            Ok(Halt::Nudged)
        } else {
            self.streams.lend_terminal();
            self.resume_until_halt(pace)
        };
        self.interrupter.set_running(None);
        halt
    }

    fn resume_until_halt(&mut self, pace: Pace) -> Result<Halt> {
        let mut lifted = Vec::new();
        loop {
            let signal = self.undelivered.pop_front();
            let resumed = self.store_registers().and_then(|()| match pace {
                Pace::Run => ptrace::cont(self.pid, signal),
                Pace::Step => ptrace::step(self.pid, signal),
            });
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
    fn interpret(
        &mut self,
        status: WaitStatus,
        pace: Pace,
        lifted: &mut Vec<(u64, Patch)>,
    ) -> Result<Option<Halt>> {
        let exit = match status {
            WaitStatus::Exited(_, code) => Exit::Code(code),
            WaitStatus::Signaled(_, signal, _) => Exit::Signal(signal.into()),
            WaitStatus::Stopped(_, signal) => return self.interpret_signal(signal, pace),
            WaitStatus::PtraceEvent(_, _, libc::PTRACE_EVENT_EXIT) => {
                self.has_arrived = false;
                return Ok(Some(Halt::Nudged));
            }
            WaitStatus::PtraceEvent(_, _, event) => {
                self.free_child(event, lifted)?;
                return Ok(None);
            }
            _ => return Ok(None),
        };
        self.tie = Tie::None;
        Ok(Some(Halt::Ended(exit)))
    }

    fn interpret_signal(&mut self, signal: Signal, pace: Pace) -> Result<Option<Halt>> {
        let previous_pc = self.registers.pc();
        self.registers = Registers(ptrace::getregs(self.pid)?);
        let pc = self.registers.pc();
        self.has_arrived &= pc == previous_pc;
        if signal == Signal::SIGTRAP && pace == Pace::Step {
            self.has_arrived = true;
            return Ok(Some(Halt::Arrived));
        }
        if signal == Signal::SIGTRAP && self.patches.at(pc.wrapping_sub(1)) == Some(Patch::Trap) {
            self.arrive_at(pc - 1);
            return Ok(Some(Halt::Arrived));
        }
        self.undelivered
            .extend(is_delivered(signal).then_some(signal));
        Ok(match signal {
            NUDGE => Some(Halt::Nudged),
            Signal::SIGCHLD | Signal::SIGALRM | Signal::SIGWINCH | Signal::SIGCONT => None,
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

/// Whether the program gets this signal. The others serve only to stop it, which we have done.
fn is_delivered(signal: Signal) -> bool {
    use Signal::{SIGINT, SIGSTOP, SIGTRAP, SIGTSTP, SIGTTIN, SIGTTOU};
    !matches!(
        signal,
        NUDGE | SIGINT | SIGTRAP | SIGSTOP | SIGTSTP | SIGTTIN | SIGTTOU
    )
}

fn wait_for(pid: Pid) -> nix::Result<WaitStatus> {
    loop {
        match waitpid(pid, Some(WaitPidFlag::__WALL)) {
            Err(Errno::EINTR) => {}
            status => return status,
        }
    }
}

fn open_memory(pid: Pid) -> io::Result<File> {
    File::options()
        .read(true)
        .write(true)
        .open(format!("/proc/{pid}/mem"))
}

impl Drop for Process {
    fn drop(&mut self) {
        if self.is_attached() {
            // This fails only if the process has gone.
            let _ = self.detach();
        } else {
            self.kill();
        }
        self.reclaim_console();
    }
}

impl Memory for Process {
    fn read(&self, address: u64, buffer: &mut [u8]) -> Result<(), Unreadable> {
        let remote = RemoteIoVec {
            base: address as usize,
            len: buffer.len(),
        };
        if process_vm_readv(self.pid, &mut [IoSliceMut::new(buffer)], &[remote]) != Ok(remote.len) {
            return Err(Unreadable { address });
        }
        self.patches.hide(address, buffer);
        Ok(())
    }
}

impl Target for Process {
    fn registers(&self) -> Registers {
        self.registers
    }

    fn entry_point(&self) -> u64 {
        self.entry_point
    }

    fn mappings(&self) -> Vec<Mapping> {
        let maps = fs::read(format!("/proc/{}/maps", self.pid)).unwrap_or_default();
        String::from_utf8_lossy(&maps)
            .lines()
            .filter_map(parse_mapping)
            .collect()
    }
}

/// Reads `START-END PERMISSIONS OFFSET DEVICE INODE PATH`.
fn parse_mapping(line: &str) -> Option<Mapping> {
    let hex = |text| u64::from_str_radix(text, 16).ok();
    let mut fields = line.splitn(6, ' ');
    let (start, end) = fields.next()?.split_once('-')?;
    let offset = hex(fields.nth(1)?)?;
    let path = fields.nth(2)?.trim_start();
    Some(Mapping {
        addresses: hex(start)?..hex(end)?,
        offset,
        path: path.into(),
    })
}
