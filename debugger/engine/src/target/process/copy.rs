//! Forks a stopped process into a traced copy, and tells how much memory each takes.
//!
//! Invariant: no copy outlives the debugger. One that is not yet ours ends by itself, and the kernel
//! kills the others. The program gets no signal from its copies, and they hold none of its files open.

use std::fs;

use nix::libc;
use nix::sys::ptrace::{self, Options};

use super::{EVENTS, Process, Streams, Tie};
use crate::Result;

impl Process {
    /// A second process in the same state, stopped before the instruction at the pc.
    pub fn copy(&mut self) -> Result<Self> {
        // A launched program's copies become our children. An attached one's parent is a stranger
        // who would never wait for them, so they are its own.
        let flags = match self.is_attached() {
            true => 0,
            false => libc::CLONE_PARENT,
        };
        let pid = self.fork(flags)?;
        let mut copy = Self::of_stopped(
            pid,
            self.hooks,
            Streams::default(),
            self.interrupter.clone(),
        )
        .inspect_err(|_| self.family.end(pid))?;
        (copy.tie, copy.family) = (Tie::Copy, self.family.clone());
        ptrace::setoptions(pid, EVENTS | Options::PTRACE_O_EXITKILL)?;
        copy.patches = self.patches.clone();
        copy.set_registers(self.registers)?;
        if self.tie != Tie::Copy {
            copy.system_call(libc::SYS_close_range, [0, u32::MAX.into(), 0, 0, 0, 0])?;
        }
        Ok(copy)
    }

    /// Makes a copy that will only be forked give up its memory at once if it is killed.
    pub fn freeze(&mut self) -> Result<()> {
        let events = EVENTS.difference(Options::PTRACE_O_TRACEEXIT);
        Ok(ptrace::setoptions(
            self.pid,
            events | Options::PTRACE_O_EXITKILL,
        )?)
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

    pub(super) fn is_first_of_namespace(&self) -> bool {
        let ids = self.field_in("status", "NSpid:").unwrap_or_default();
        ids.split_whitespace().next_back() == Some("1")
    }

    fn number_in(&self, file: &str, label: &str) -> Option<u64> {
        let field = self.field_in(file, label)?;
        field.split_whitespace().next()?.parse().ok()
    }

    fn field_in(&self, file: &str, label: &str) -> Option<String> {
        let text = fs::read(format!("/proc/{}/{file}", self.pid)).ok()?;
        let text = String::from_utf8_lossy(&text);
        let field = text.lines().find_map(|line| line.strip_prefix(label));
        field.map(str::to_owned)
    }
}
