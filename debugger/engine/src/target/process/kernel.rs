//! The kernel calls that `nix` lacks, and those that carry signals: it refuses a real-time one, and
//! then the report that held it is lost.
#![allow(unsafe_code)]

use std::time::Duration;

use nix::errno::Errno;
use nix::libc;
use nix::sys::ptrace;
use nix::sys::signal::{SIGKILL, kill};
use nix::unistd::Pid;

use crate::{Exit, Signal};

/// How `PTRACE_O_TRACESYSGOOD` marks a stop at a system call.
const AT_SYSTEM_CALL: i32 = libc::SIGTRAP | 0x80;

/// What the kernel reports of a traced process.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Report {
    /// It is about to get this signal.
    Signal(Signal),
    /// It has stopped for this `PTRACE_EVENT_`.
    Event(i32),
    /// It is entering or leaving a system call.
    SystemCall,
    Ended(Exit),
}

/// The ways to let a stopped process go on.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Restart {
    Run,
    Step,
    /// Up to the next start or end of a system call.
    SystemCall,
    Detach,
}

/// Takes the next report. If we die after that, the process goes on without the signal.
pub(super) fn wait_for(pid: Pid) -> nix::Result<Report> {
    wait(pid, 0)
}

/// Looks at the next report. If we die before taking it, the process gets the signal.
pub(super) fn peek_at(pid: Pid) -> nix::Result<Report> {
    wait(pid, libc::WNOWAIT)
}

fn wait(pid: Pid, flags: i32) -> nix::Result<Report> {
    let (id, flags) = (pid.as_raw() as u32, flags | libc::WEXITED | libc::__WALL);
    // SAFETY: zeros are a valid `siginfo_t`.
    let mut info: libc::siginfo_t = unsafe { std::mem::zeroed() };
    // SAFETY: the call writes only to `info`. It reports the stops of a traced process unasked.
    while let Err(errno) = Errno::result(unsafe { libc::waitid(libc::P_PID, id, &mut info, flags) })
    {
        if errno != Errno::EINTR {
            return Err(errno);
        }
    }
    // SAFETY: every report of `waitid` has a status.
    let status = unsafe { info.si_status() };
    Ok(match info.si_code {
        libc::CLD_EXITED => Report::Ended(Exit::Code(status)),
        libc::CLD_KILLED | libc::CLD_DUMPED => {
            Report::Ended(Exit::Signal(Signal::numbered(status)))
        }
        _ if status == AT_SYSTEM_CALL => Report::SystemCall,
        _ if status >> 8 == 0 => Report::Signal(Signal::numbered(status)),
        _ => Report::Event(status >> 8),
    })
}

pub(super) fn restart(pid: Pid, how: Restart, signal: Option<Signal>) -> nix::Result<()> {
    let request = match how {
        Restart::Run => libc::PTRACE_CONT,
        Restart::Step => libc::PTRACE_SINGLESTEP,
        Restart::SystemCall => libc::PTRACE_SYSCALL,
        Restart::Detach => libc::PTRACE_DETACH,
    };
    let signal = signal.map_or(0, |signal| libc::c_long::from(signal.number));
    // SAFETY: these requests take a signal's number as their data, and touch none of our memory.
    Errno::result(unsafe { libc::ptrace(request, pid.as_raw(), 0usize, signal) }).map(drop)
}

pub(super) fn send(pid: Pid, signal: Signal) -> nix::Result<()> {
    // SAFETY: it has no precondition.
    Errno::result(unsafe { libc::kill(pid.as_raw(), signal.number) }).map(drop)
}

/// Kills a traced process, and waits until it has gone.
pub(super) fn end(pid: Pid) {
    // These fail only if it has gone already.
    let _ = kill(pid, SIGKILL);
    // A process that is held on its way out takes no more signals, not even this one.
    let _ = ptrace::cont(pid, None);
    while wait_for(pid).is_ok_and(|report| !matches!(report, Report::Ended(_))) {
        let _ = ptrace::cont(pid, None);
    }
}

/// Whether a stopped process is held on its way out.
pub(super) fn is_exiting(pid: Pid) -> bool {
    ptrace::getsiginfo(pid).is_ok_and(|info| info.si_code >> 8 == libc::PTRACE_EVENT_EXIT)
}

/// If a process has stopped for a trap or fault of its own instruction, the address that it concerns.
pub(super) fn fault_address(pid: Pid) -> Option<u64> {
    let info = ptrace::getsiginfo(pid).ok()?;
    // SAFETY: the kernel gives such signals this field.
    (info.si_code > libc::SI_USER).then(|| unsafe { info.si_addr() }.addr() as u64)
}

/// Adds its address to the signal of the trap that a process has stopped at.
pub(super) fn note_trap_address(pid: Pid, address: u64) -> nix::Result<()> {
    // The words of a `siginfo_t` begin with `si_signo`, `si_code` and `si_addr`.
    let mut info = [0; size_of::<libc::siginfo_t>() / 8];
    info[..3].copy_from_slice(&[libc::SIGTRAP as u64, libc::SI_KERNEL as u64, address]);
    let request = libc::PTRACE_SETSIGINFO;
    // SAFETY: the request reads a `siginfo_t`, whose size the array has.
    Errno::result(unsafe { libc::ptrace(request, pid.as_raw(), 0usize, info.as_ptr()) }).map(drop)
}

/// A trap or a step while SIGTRAP is blocked would make the kernel drop the program's handler.
pub(super) fn unblock_traps(pid: Pid) -> nix::Result<()> {
    let exchange = |request, mask: &mut u64| {
        let (size, mask) = (size_of::<u64>(), std::ptr::from_mut(mask));
        // SAFETY: both requests use only so many bytes of the mask.
        Errno::result(unsafe { libc::ptrace(request, pid.as_raw(), size, mask) }).map(drop)
    };
    let mut mask = 0;
    exchange(libc::PTRACE_GETSIGMASK, &mut mask)?;
    mask &= !Signal::SIGTRAP.bit();
    exchange(libc::PTRACE_SETSIGMASK, &mut mask)
}

pub(super) fn processor_time(pid: Pid) -> nix::Result<Duration> {
    let mut clock = 0;
    let mut time = libc::timespec {
        tv_sec: 0,
        tv_nsec: 0,
    };
    // SAFETY: each call only fills the variable that it is given.
    unsafe {
        if let error @ 1.. = libc::clock_getcpuclockid(pid.as_raw(), &mut clock) {
            return Err(Errno::from_raw(error));
        }
        Errno::result(libc::clock_gettime(clock, &mut time))?;
    }
    Ok(Duration::new(time.tv_sec as u64, time.tv_nsec as u32))
}
