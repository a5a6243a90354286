//! Forks a stopped process into a traced copy, and tells how much memory each takes.
//!
//! Invariant: the kernel kills a copy when the debugger ends, from the instant that it exists. The
//! program gets no signal from its copies, and they hold none of its files open.

use std::fs;

use nix::errno::Errno;
use nix::libc;
use nix::sys::ptrace::{self, Options};
use nix::unistd::Pid;

use super::{EVENTS, Process, Streams, Tie, wait_for};
use crate::Result;
use crate::target::Memory;
use crate::x86_64::SYSTEM_CALL;

impl Process {
    /// A second process in the same state, stopped before the instruction at the pc.
    pub fn copy(&mut self) -> Result<Self> {
        let mut borrowed = [0; SYSTEM_CALL.len()];
        self.read(self.entry_point, &mut borrowed)?;
        let pid = self.fork()?;
        wait_for(pid)?;
        let mut copy =
            Self::of_stopped(pid, Tie::Copy, Streams::default(), self.interrupter.clone())?;
        // It was forked while our system call stood in its code.
        copy.write(self.entry_point, &borrowed)?;
        copy.patches = self.patches.clone();
        copy.registers = self.registers;
        copy.registers_changed = true;
        if self.tie != Tie::Copy {
            copy.system_call(libc::SYS_close_range, [0, u32::MAX.into(), 0, 0, 0, 0])?;
        }
        Ok(copy)
    }

    /// A launched program's copies become our children. An attached one's parent is a stranger who
    /// would never wait for them, so they are its own.
    fn fork(&mut self) -> Result<Pid> {
        let mut flags = libc::CLONE_PTRACE;
        if self.is_attached() {
            // A copy inherits the options.
            ptrace::setoptions(self.pid, EVENTS | Options::PTRACE_O_EXITKILL)?;
        } else {
            flags |= libc::CLONE_PARENT;
        }
        let result = self.system_call(libc::SYS_clone, [flags as u64, 0, 0, 0, 0, 0]);
        if self.is_attached() {
            ptrace::setoptions(self.pid, EVENTS)?;
        }
        match result? {
            pid @ 1.. => Ok(Pid::from_raw(pid as i32)),
            error => Err(Errno::from_raw(-error as i32).into()),
        }
    }

    /// Has an attached program wait for its copies that have been dropped, and for no other child.
    pub fn reap_copies(&mut self) -> Result<()> {
        let any_child = -1i64 as u64;
        let options = (libc::__WCLONE | libc::WNOHANG) as u32;
        let arguments = [any_child, 0, options.into(), 0, 0, 0];
        while self.is_attached() && self.system_call(libc::SYS_wait4, arguments)? > 0 {}
        Ok(())
    }

    /// The bytes of heap and stack that it has in memory.
    pub fn resident_size(&self) -> u64 {
        self.size_in("status", "RssAnon:")
    }

    /// The same, with each page divided among those that share it. This walks the page tables.
    pub fn proportional_size(&self) -> u64 {
        self.size_in("smaps_rollup", "Pss_Anon:")
    }

    /// The bytes that it has not written to since it was last forked. This walks the page tables.
    pub fn shared_size(&self) -> u64 {
        self.size_in("smaps_rollup", "Shared_Dirty:")
    }

    /// How many bytes it may map, if `ulimit -v` bounds that.
    pub fn address_space_limit(&self) -> Option<u64> {
        self.number_in("limits", "Max address space")
    }

    /// Zero for a process that has ended.
    fn size_in(&self, file: &str, label: &str) -> u64 {
        self.number_in(file, label)
            .map_or(0, |kilobytes| kilobytes << 10)
    }

    fn number_in(&self, file: &str, label: &str) -> Option<u64> {
        let text = fs::read(format!("/proc/{}/{file}", self.pid)).unwrap_or_default();
        let text = String::from_utf8_lossy(&text);
        let field = text.lines().find_map(|line| line.strip_prefix(label));
        field?.split_whitespace().next()?.parse().ok()
    }
}
