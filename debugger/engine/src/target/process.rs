//! One traced process: taking hold of it, reading and patching it, and letting it go.
//!
//! Invariant: between calls the process is stopped, and if one of our traps stopped it, its pc is
//! that trap's address. Dropping it kills a launched process and frees an attached one.

mod attach;
mod copy;
mod errand;
mod family;
mod huge_pages;
mod kernel;
mod resume;
mod signals;

use std::collections::VecDeque;
use std::fs::{self, File};
use std::io;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use nix::errno::Errno;
use nix::sys::ptrace::{self, Options, regset};
use nix::sys::signal::{SIGKILL, killpg};
use nix::unistd::Pid;

pub(crate) use errand::Addition;
use family::Family;
use kernel::wait_for;

use super::launch::{self, Launch, Streams};
use super::patches::{Patch, Patches};
use super::{Interrupter, Mapping, Memory, Target, Unreadable, refusal};
use crate::x86_64::Registers;
use crate::{Error, Exit, Result, Signal};

const EVENTS: Options = Options::PTRACE_O_TRACEFORK
    .union(Options::PTRACE_O_TRACECLONE)
    .union(Options::PTRACE_O_TRACESYSGOOD)
    .union(Options::PTRACE_O_TRACEVFORK)
    .union(Options::PTRACE_O_TRACEVFORKDONE)
    .union(Options::PTRACE_O_TRACEEXIT);

/// Where the runtime has its ledger and its code for errands, as distances from the entry point.
#[derive(Clone, Copy)]
pub(crate) struct Hooks {
    pub ledger: u64,
    pub errand: u64,
}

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
    /// `/proc/PID/mem`, the one way to write code. It also reads what the process may not.
    memory: File,
    entry_point: u64,
    registers: Registers,
    /// Whether `registers` differs from what the kernel has.
    registers_changed: bool,
    patches: Patches,
    /// Whether a patch at the pc has been dealt with, so that resuming passes it.
    has_arrived: bool,
    undelivered: VecDeque<Signal>,
    /// Requests to stop, such as Ctrl-C, that came while the process made a system call for us.
    unreported: VecDeque<Signal>,
    /// The address behind its last SIGSEGV, if that came from an instruction.
    fault: Option<u64>,
    /// Absent in a binary whose runtime has none.
    hooks: Option<Hooks>,
    family: Family,
    sentinel: Option<Pid>,
    /// Whether it is the first process of a container, which ends only after all the others.
    is_init: bool,
    streams: Streams,
    interrupter: Interrupter,
}

/// The file that process `pid` runs: a path that opens it even if deleted, and its own name.
pub(crate) fn executable_of(pid: u32) -> Result<(PathBuf, PathBuf)> {
    let link = PathBuf::from(format!("/proc/{pid}/exe"));
    let name = fs::read_link(&link).map_err(|_| refused(pid, Errno::EPERM))?;
    Ok((link, super::without_deleted_mark(&name)))
}

fn refused(pid: u32, errno: Errno) -> Error {
    Error::Attach {
        pid,
        cause: refusal::of_attach(Pid::from_raw(pid as i32), errno),
    }
}

impl Process {
    pub fn launch(
        binary: &Path,
        hooks: Option<Hooks>,
        launch: &Launch,
        interrupter: Interrupter,
    ) -> Result<Self> {
        let (pid, streams) = launch::spawn(binary, launch)?;
        wait_for(pid)?;
        ptrace::setoptions(pid, EVENTS | Options::PTRACE_O_EXITKILL)?;
        let mut process = Self::of_stopped(pid, hooks, streams, interrupter)?;
        process.tie = Tie::Launched;
        Ok(process)
    }

    /// A traced process that is not yet tied to us.
    fn of_stopped(
        pid: Pid,
        hooks: Option<Hooks>,
        streams: Streams,
        interrupter: Interrupter,
    ) -> Result<Self> {
        let auxiliary_vector = fs::read(format!("/proc/{pid}/auxv"))?;
        Ok(Self {
            pid,
            tie: Tie::None,
            memory: open_memory(pid)?,
            entry_point: super::entry_point_in(&auxiliary_vector).unwrap_or_default(),
            registers: Registers(ptrace::getregs(pid)?),
            registers_changed: false,
            patches: Patches::default(),
            has_arrived: false,
            undelivered: VecDeque::new(),
            unreported: VecDeque::new(),
            fault: None,
            hooks,
            family: Family::default(),
            sentinel: None,
            is_init: false,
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

    /// Whether it has stopped for the last time, just before it ends.
    pub fn is_exiting(&self) -> bool {
        kernel::is_exiting(self.pid)
    }

    /// How long it has been on a processor.
    pub fn processor_time(&self) -> Result<Duration> {
        Ok(kernel::processor_time(self.pid)?)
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
        let mut registers = self.registers;
        registers.set_pc(pc);
        // This fails only if the process has gone, which the next wait reports.
        let _ = self.set_registers(registers);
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

    /// Ends the process, and for a launched one the children that it is running.
    pub fn kill(&mut self) {
        if self.is_init {
            self.family.end_all();
        }
        match self.tie {
            Tie::Launched => {
                // This fails only if the processes have already gone.
                let _ = killpg(self.pid, SIGKILL);
                kernel::end(self.pid);
            }
            Tie::Attached => kernel::end(self.pid),
            Tie::Copy => self.family.end(self.pid),
            Tie::None => {}
        }
        self.untie();
    }

    /// Notes that the process has ended, or has been let go.
    fn untie(&mut self) {
        self.tie = Tie::None;
        self.family.forget(self.pid);
        if let Some(sentinel) = self.sentinel.take() {
            self.family.end(sentinel);
        }
    }

    /// How the process ended, if it no longer takes requests. Only one signal ends a stopped one.
    pub fn sudden_end(&mut self) -> Option<Exit> {
        if self.is_alive() && ptrace::getregs(self.pid).is_ok() {
            return None;
        }
        self.kill();
        Some(Exit::Signal(Signal::numbered(SIGKILL as i32)))
    }

    /// An attached program gets them at once, as it goes on with what the kernel has if we die.
    fn set_registers(&mut self, registers: Registers) -> nix::Result<()> {
        (self.registers, self.registers_changed) = (registers, true);
        match self.is_attached() {
            true => self.store_registers(),
            false => Ok(()),
        }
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
            self.untie();
        } else {
            self.kill();
        }
        self.reclaim_console();
    }
}

impl Memory for Process {
    fn read(&self, address: u64, buffer: &mut [u8]) -> Result<(), Unreadable> {
        // `process_vm_readv` would make the kernel copy each page that a checkpoint shares.
        let read = self.memory.read_exact_at(buffer, address);
        read.map_err(|_| Unreadable { address })?;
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
