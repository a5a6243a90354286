//! The mapping in which the program logs the results of its effects, and from which copies read them.
//!
//! The ring takes address space, not memory: pages appear as they are written, and are given back
//! once no checkpoint can need them.

use nix::libc;
use resid_runtime::layout::Log;
use std::mem::offset_of;

use super::control::{ControlBlock, Field};
use crate::Result;
use crate::target::{Addition, Memory, Process};

const USUAL_CAPACITY: u64 = 4 << 30;
/// Under a limit on address space, the ring takes this share of it.
const LIMIT_SHARE: u64 = 16;
const HEADER_SIZE: u64 = size_of::<Log>() as u64;

const PAGE_SIZE: u64 = 4096;

pub(super) struct EffectLog {
    address: u64,
    /// The size of the ring.
    capacity: u64,
    /// The position before which all pages have been given back.
    released: u64,
}

impl EffectLog {
    /// Makes the process log its effects from now on, if it has room for the mapping.
    pub fn begin(control: ControlBlock, process: &mut Process) -> Result<Option<Self>> {
        let share = process
            .address_space_limit()
            .map_or(u64::MAX, |limit| limit / LIMIT_SHARE);
        let capacity = share.min(USUAL_CAPACITY).next_multiple_of(PAGE_SIZE);
        let size = HEADER_SIZE + capacity;
        let flags = libc::MAP_SHARED | libc::MAP_NORESERVE;
        let Some(address) = process.map(Addition::Log, 0, size, flags)? else {
            return Ok(None);
        };
        advise(process, address, size, libc::MADV_DONTDUMP)?;
        process.write(
            address + offset_of!(Log, capacity) as u64,
            &capacity.to_le_bytes(),
        )?;
        control.set(process, Field::LogPosition, 0)?;
        control.set(process, Field::Log, address)?;
        Ok(Some(Self {
            address,
            capacity,
            released: 0,
        }))
    }

    /// The most bytes that history may rely on. The rest of the ring is for what comes before a check.
    pub fn room(&self) -> u64 {
        self.capacity / 2
    }

    /// All entries, as any process that shares the log sees them. None may have been given back.
    pub fn entries(&self, process: &Process) -> Result<Vec<u8>> {
        let end = process.word(self.address + offset_of!(Log, end) as u64)?;
        let mut entries = vec![0; end.min(self.capacity) as usize];
        process.read(self.address + HEADER_SIZE, &mut entries)?;
        Ok(entries)
    }

    /// Gives back the pages that lie wholly before `position`, of a log that has reached `end`.
    pub fn release_before(&mut self, process: &mut Process, position: u64, end: u64) -> Result<()> {
        // Older positions share their pages with the newest.
        let overwritten = end
            .saturating_sub(self.capacity)
            .next_multiple_of(PAGE_SIZE);
        self.released = self.released.max(overwritten);
        let position = position - position % PAGE_SIZE;
        while self.released < position {
            let offset = self.released % self.capacity;
            let size = (position - self.released).min(self.capacity - offset);
            let start = self.address + HEADER_SIZE + offset;
            advise(process, start, size, libc::MADV_REMOVE)?;
            self.released += size;
        }
        Ok(())
    }

    /// Stops the logging and frees the log. A process that is writing to it does that when it is done.
    pub fn end(self, control: ControlBlock, process: &mut Process) -> Result<()> {
        control.set(process, Field::Log, 0)?;
        if process.is_logging()? {
            return Ok(());
        }
        process.unmap(Addition::Log)
    }
}

fn advise(process: &mut Process, start: u64, size: u64, advice: i32) -> Result<()> {
    process.system_call(libc::SYS_madvise, [start, size, advice as u64, 0, 0, 0])?;
    Ok(())
}
