//! Turns the runtime's count of copied bytes on and off, and reads it.

use std::mem::offset_of;

use resid_explain::Profile;
use resid_runtime::layout;
use resid_runtime::profile::{COPIER_DEPTH, Copier, Copies};

use crate::Result;
use crate::program::Program;
use crate::target::{Memory, Process};

/// The runtime's `Copies`, in the memory of a process.
pub(super) struct CopyTable {
    address: u64,
    /// Where the runtime keeps the address that its calls count from.
    code_field: u64,
}

impl CopyTable {
    /// Gives nothing for a binary whose runtime has no such table.
    pub fn start(program: &Program, process: &mut Process) -> Result<Option<Self>> {
        let Some((table, head)) = program.binary.copies.zip(program.binary.program) else {
            return Ok(None);
        };
        let table = Self {
            address: program.loaded(table),
            code_field: program.loaded(head) + offset_of!(layout::Program, code) as u64,
        };
        process.write(table.address, &vec![0; size_of::<Copies>()])?;
        table.switch(process, true)?;
        Ok(Some(table))
    }

    fn switch(&self, process: &mut Process, is_on: bool) -> Result<()> {
        let flag = self.address + offset_of!(Copies, is_on) as u64;
        process.write(flag, &u64::from(is_on).to_le_bytes())
    }

    pub fn finish(
        self,
        program: &Program,
        process: &mut Process,
        into: &mut Profile,
    ) -> Result<()> {
        self.switch(process, false)?;
        let mut table = vec![0; size_of::<Copies>()];
        process.read(self.address, &mut table)?;
        let code = process.word(self.code_field)?;
        let mut unplaced = word_at(&table, offset_of!(Copies, total));
        for copier in table[offset_of!(Copies, copiers)..].chunks(size_of::<Copier>()) {
            let bytes = word_at(copier, offset_of!(Copier, bytes));
            let (calls, _) = copier[offset_of!(Copier, calls)..].as_chunks();
            let calls = calls[..COPIER_DEPTH]
                .iter()
                .copied()
                .map(u32::from_le_bytes);
            // Within the call. Glue has no sites.
            let points = calls
                .take_while(|&call| call != 0)
                .filter_map(|call| program.code_at(code + u64::from(call) - 1));
            let sites = points.flat_map(|point| point.code.sites_at(point.offset));
            into.add_copies(sites.collect(), bytes);
            unplaced = unplaced.saturating_sub(bytes);
        }
        into.add_copies(Vec::new(), unplaced);
        Ok(())
    }
}

fn word_at(bytes: &[u8], offset: usize) -> u64 {
    u64::from_le_bytes(*bytes[offset..].first_chunk().expect("it is a field"))
}
