//! Reads how far a process has come in its run, and what it has recorded of that.

use std::fs::File;
use std::io::Read;
use std::mem::offset_of;
use std::path::PathBuf;

use resid_runtime::layout::{Progress, Slice, seal_of};
use resid_runtime::recording::{Cause, End, PREAMBLE_SIZE, SEAL_SPACING, Seal};

use super::Recording;
use crate::program::Program;
use crate::target::Memory;
use crate::{Error, Result};

/// The runtime's `Progress`, in the memory of a process.
#[derive(Clone, Copy)]
pub(crate) struct ProgressBlock(u64);

impl ProgressBlock {
    pub fn of(program: &Program) -> Option<Self> {
        Some(Self(program.loaded(program.binary.progress?)))
    }

    fn field(self, memory: &dyn Memory, offset: usize) -> Result<u64> {
        Ok(memory.word(self.0 + offset as u64)?)
    }

    /// The effects that are complete.
    pub fn seal(self, memory: &dyn Memory) -> Result<Seal> {
        let field = |offset| self.field(memory, offset);
        Ok(seal_of(
            field(offset_of!(Progress, effects))?,
            field(offset_of!(Progress, hashed_effect))?,
            [
                field(offset_of!(Progress, old_hash))?,
                field(offset_of!(Progress, hash))?,
            ],
        ))
    }

    /// All that a stopped process has recorded, with what it has yet to write to its file.
    pub fn recording(self, memory: &dyn Memory, pid: u32) -> Result<Recording> {
        let field = |offset| self.field(memory, offset);
        let file =
            u32::try_from(field(offset_of!(Progress, file))?).or(Err(Error::NotRecording))?;
        let path = PathBuf::from(format!("/proc/{pid}/fd/{file}"));
        let end = End::new(Cause::Saved, 0);
        let written = field(offset_of!(Progress, written))?;
        if written == 0 {
            // It is in the middle of an entry, and the file has all before that.
            return Ok(Recording {
                end,
                ..Recording::open(&path)?
            });
        }
        let mut log = Vec::new();
        let read = File::open(&path).and_then(|file| file.take(written).read_to_end(&mut log));
        read.map_err(Error::file(&path))?;
        let slice = offset_of!(Progress, unwritten);
        let len = field(slice + offset_of!(Slice<u8>, len))? as usize;
        let mut unwritten = vec![0; len.min(SEAL_SPACING)];
        memory.read(field(slice + offset_of!(Slice<u8>, start))?, &mut unwritten)?;
        let is_whole = log.len() as u64 == written;
        log.drain(..PREAMBLE_SIZE.min(log.len()));
        log.extend(unwritten);
        let recording = Recording::of_log(log, self.seal(memory)?, end).filter(|_| is_whole);
        recording.ok_or(Error::NotRecording)
    }
}
