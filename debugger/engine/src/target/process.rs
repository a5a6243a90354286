//! One traced process: taking hold of it, reading and patching it, and letting it go.
//!
//! Invariant: between calls the process is stopped, and if one of our traps stopped it, its pc is
//! that trap's address. Dropping it kills a launched process and frees an attached one.

mod copy;
mod kernel;
mod resume;

use std::collections::VecDeque;
use std::fs::{self, File};
use std::io::{self, IoSliceMut};
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};

use nix::errno::Errno;
use nix::sys::ptrace::{self, Options, regset};
use nix::sys::signal::{SIGKILL, kill, killpg};
use nix::sys::uio::{RemoteIoVec, process_vm_readv};
use nix::unistd::Pid;

use kernel::{Report, Restart, restart, wait_for};

use super::launch::{self, Launch, Streams};
use super::patches::{Patch, Patches};
use super::{Interrupter, Mapping, Memory, Target, Unreadable, refusal};
use crate::x86_64::Registers;
use crate::{Error, Exit, Result, Signal};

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
    /// A request to stop, such as Ctrl-C, that came while the process made a system call for us.
    unreported: Option<Signal>,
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
        if matches!(status, Report::Ended(_)) {
            return Err(Error::Attach {
                pid: id,
                cause: "it has just ended".to_owned(),
            });
        }
        let mut process = Self::of_stopped(pid, Tie::Attached, Streams::default(), interrupter)?;
        // A signal or a new child may have come before our request to stop.
        process.interpret(status, Restart::Run, &mut Vec::new())?;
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
            unreported: None,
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

    /// Restores every patched byte and lets the process go.
    pub fn detach(&mut self) -> Result<()> {
        self.streams.release()?;
        self.set_patches(&[])?;
        self.store_registers()?;
        restart(self.pid, Restart::Detach, self.undelivered.pop_front())?;
        self.tie = Tie::None;
        Ok(())
    }

    /// Ends the process, and for a launched one the children that it is running.
    pub fn kill(&mut self) {
        // These fail only if the processes have already gone.
        if self.tie == Tie::Launched {
            let _ = killpg(self.pid, SIGKILL);
        }
        if self.tie != Tie::None {
            let _ = kill(self.pid, SIGKILL);
            // A process that is held on its way out takes no more signals, not even this one.
            let _ = ptrace::cont(self.pid, None);
            while let Ok(Report::Signal(_) | Report::Event(_)) = wait_for(self.pid) {
                let _ = ptrace::cont(self.pid, None);
            }
        }
        self.tie = Tie::None;
    }

    /// How the process ended, if it no longer takes requests. Only one signal ends a stopped one.
    pub fn sudden_end(&mut self) -> Option<Exit> {
        if self.is_alive() && ptrace::getregs(self.pid).is_ok() {
            return None;
        }
        self.kill();
        Some(Exit::Signal(Signal::numbered(SIGKILL as i32)))
    }

    fn store_registers(&mut self) -> nix::Result<()> {
        if std::mem::take(&mut self.registers_changed) {
            ptrace::setregs(self.pid, self.registers.0)?;
        }
        Ok(())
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
