//! Has a stopped process make system calls for us, and keeps the runtime's ledger of what we add.
//!
//! Invariant: we may be killed between any two requests to the kernel. So before an attached program
//! could meet a change, its ledger says how to undo it, and the runtime's `orphan` module does so.

use std::mem::offset_of;

use nix::errno::Errno;
use nix::libc;
use nix::sys::ptrace;
use nix::unistd::Pid;
use resid_runtime::layout::{Added, Ledger};

use super::kernel::{self, Report, Restart};
use super::{Hooks, Process};
use crate::target::Memory;
use crate::{Error, Result, Signal};

/// The mappings that the ledger has room for.
#[derive(Clone, Copy)]
#[repr(usize)]
pub(crate) enum Addition {
    Log = offset_of!(Ledger, log),
    Stubs = offset_of!(Ledger, stubs),
}

impl Addition {
    fn address_field(self) -> usize {
        self as usize + offset_of!(Added, address)
    }

    fn size_field(self) -> usize {
        self as usize + offset_of!(Added, size)
    }
}

impl Process {
    /// Whether its runtime can make system calls for us.
    pub fn takes_errands(&self) -> bool {
        self.hooks.is_some()
    }

    /// Makes the process perform a system call, and leaves it as it was. Gives the raw result.
    pub fn system_call(&mut self, number: i64, arguments: [u64; 6]) -> Result<i64> {
        let (result, _) = self.errand(number, arguments, offset_of!(Ledger, result))?;
        Ok(result)
    }

    /// Maps anonymous memory and gives its address, unless the process refuses.
    pub fn map(
        &mut self,
        addition: Addition,
        start: u64,
        size: u64,
        flags: i32,
    ) -> Result<Option<u64>> {
        if !self.takes_errands() {
            return Ok(None);
        }
        self.enter(addition.size_field(), &[size])?;
        let access = (libc::PROT_READ | libc::PROT_WRITE) as u64;
        let flags = (flags | libc::MAP_ANONYMOUS) as u64;
        let arguments = [start, size, access, flags, u64::MAX, 0];
        let (address, _) = self.errand(libc::SYS_mmap, arguments, addition.address_field())?;
        Ok(u64::try_from(address).ok())
    }

    /// Removes what `map` added, if anything.
    pub fn unmap(&mut self, addition: Addition) -> Result<()> {
        let field = addition.address_field();
        if self.takes_errands() && self.entry(field)? as i64 > 0 {
            let (address, size) = (self.entry(field)?, self.entry(addition.size_field())?);
            // Its result, zero, takes the place of the address.
            self.errand(libc::SYS_munmap, [address, size, 0, 0, 0, 0], field)?;
        }
        Ok(())
    }

    /// Whether it is halfway through an entry of the log.
    pub fn is_logging(&self) -> Result<bool> {
        Ok(self.entry(offset_of!(Ledger, is_logging))? != 0)
    }

    /// Has it call `clone`, and gives the child, which is traced and stopped.
    pub(super) fn fork(&mut self, flags: i32) -> Result<Pid> {
        let arguments = [flags as u64, 0, 0, 0, 0, 0];
        let (result, child) =
            self.errand(libc::SYS_clone, arguments, offset_of!(Ledger, result))?;
        let child = child.ok_or(Errno::from_raw(-result as i32))?;
        self.family.add(child);
        kernel::wait_for(child)?;
        Ok(child)
    }

    /// Reads a word of the ledger.
    pub(super) fn entry(&self, field: usize) -> Result<u64> {
        Ok(self.word(self.field_address(field)?)?)
    }

    /// Writes words of the ledger.
    pub(super) fn enter(&mut self, field: usize, words: &[u64]) -> Result<()> {
        let bytes: Vec<u8> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
        self.write(self.field_address(field)?, &bytes)
    }

    fn hooks(&self) -> Result<Hooks> {
        self.hooks.ok_or_else(|| Error::from(Errno::ENOSYS))
    }

    fn field_address(&self, field: usize) -> Result<u64> {
        Ok(self.entry_point.wrapping_add(self.hooks()?.ledger) + field as u64)
    }

    /// Gives the call's result, which the process also stores in `field`, and any child that it made.
    fn errand(
        &mut self,
        number: i64,
        arguments: [u64; 6],
        field: usize,
    ) -> Result<(i64, Option<Pid>)> {
        let site = self.entry_point.wrapping_add(self.hooks()?.errand);
        if self.is_attached() {
            let own = self.registers.for_signal_return();
            self.enter(offset_of!(Ledger, registers), &own)?;
        }
        let result = self.field_address(field)?;
        let borrowed = self.registers.for_errand(site, number, arguments, result);
        ptrace::setregs(self.pid, borrowed.0)?;
        let mut child = None;
        loop {
            self.restart(Restart::Run, None)?;
            if self.attend(|process, report| process.follow_errand(report, &mut child))? {
                break;
            }
        }
        self.set_registers(self.registers)?;
        Ok((self.word(result)? as i64, child))
    }

    /// Says whether the errand is done.
    fn follow_errand(&mut self, report: Report, child: &mut Option<Pid>) -> Result<bool> {
        match report {
            Report::Signal(Signal::SIGTRAP) if kernel::fault_address(self.pid).is_some() => {
                return Ok(true);
            }
            Report::Signal(signal) => self.hold_back(signal)?,
            // The call's own result is an id in the program's namespace, which may not be ours.
            Report::Event(libc::PTRACE_EVENT_CLONE) => {
                *child = Some(Pid::from_raw(ptrace::getevent(self.pid)? as i32));
            }
            Report::Ended(_) => {
                self.untie();
                return Err(Errno::ESRCH.into());
            }
            Report::Event(_) | Report::SystemCall => {}
        }
        Ok(false)
    }
}
