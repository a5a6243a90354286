//! Keeps the signals that a process has yet to get, so that none is lost however we let it go.

use std::mem::offset_of;

use resid_runtime::layout::Ledger;

use super::{Process, Tie, kernel};
use crate::{Result, Signal};

/// A function that grows the stack first touches it no further than this from its stack pointer.
const PROBE_DISTANCE: u64 = 1 << 16;

impl Process {
    /// Keeps a signal that has stopped the process from being delivered.
    pub fn discard_signal(&mut self, signal: Signal) {
        self.undelivered.retain(|&other| other != signal);
    }

    /// Whether its last SIGSEGV came from running out of stack.
    pub fn has_overflowed_stack(&self) -> bool {
        let top = self.registers.stack_pointer();
        self.fault
            .is_some_and(|address| address.abs_diff(top) <= PROBE_DISTANCE)
    }

    /// Keeps a signal for the next time that the process resumes.
    pub(super) fn queue(&mut self, signal: Signal) -> Result<()> {
        match signal {
            Signal::SIGSEGV => self.fault = kernel::fault_address(self.pid),
            Signal::SIGCONT => self.unreported.retain(|other| !other.is_stop()),
            _ => {}
        }
        self.undelivered.push_back(signal);
        self.note_signals()
    }

    /// Keeps a signal that has come while nobody is waiting to hear of it.
    pub(super) fn hold_back(&mut self, signal: Signal) -> Result<()> {
        if signal.is_delivered() {
            return self.queue(signal);
        }
        // A copy shares the program's process group, and so hears what is meant for that.
        if signal == Signal::SIGURG || self.tie == Tie::Copy || self.unreported.contains(&signal) {
            return Ok(());
        }
        self.unreported.push_back(signal);
        self.note_signals()
    }

    /// What it must get if it goes on without us. A fault happens again by itself.
    pub(super) fn owed_signals(&self) -> impl Iterator<Item = Signal> {
        let kept = self.undelivered.iter().chain(&self.unreported).copied();
        kept.filter(|&signal| signal != Signal::SIGSEGV || self.fault.is_none())
    }

    /// Brings the ledger's list of them up to date.
    pub(super) fn note_signals(&mut self) -> Result<()> {
        if !self.is_attached() || !self.takes_errands() {
            return Ok(());
        }
        let set = self.owed_signals().fold(0, |set, it| set | it.bit());
        self.enter(offset_of!(Ledger, signals), &[set])
    }
}
