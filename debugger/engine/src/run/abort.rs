//! Notices aborts, and decides whether they stop the program.

use resid_graph::Op;

use super::{Outcome, Runner};
use crate::Result;
use crate::target::{Memory, Target};

/// A message is cut to this many bytes.
const LONGEST_MESSAGE: u64 = 1 << 16;
/// A function probes no further than this below its stack pointer.
const PROBE_DISTANCE: u64 = 1 << 16;

impl Runner<'_> {
    /// The program has entered the runtime's `ON_ABORT`.
    pub(super) fn begin_abort(&mut self) -> Result<Option<Outcome>> {
        let [address, length, is_caught, ..] = self.running.process.registers().arguments();
        let is_caught = is_caught as u8 != 0;
        self.running.is_aborting = !is_caught;
        let stops = match is_caught {
            true => self.aborts.caught || self.abort_ends_home(),
            false => self.aborts.uncaught,
        };
        if !stops {
            return Ok(None);
        }
        let mut message = vec![0; length.min(LONGEST_MESSAGE) as usize];
        self.running.process.read(address, &mut message)?;
        Ok(Some(Outcome::Aborting {
            message: String::from_utf8_lossy(&message).into_owned(),
            is_caught,
        }))
    }

    /// Whether the `spawn` that catches the abort lies outside the frame that is being stepped.
    fn abort_ends_home(&self) -> bool {
        let program = self.program;
        self.goal.home.is_some_and(|home| {
            let mut frames = self.stack().down_to(home.depth);
            frames.all(|frame| program.graph.op(frame.node(program)) != Op::Spawn)
        })
    }

    pub(super) fn has_overflowed_stack(&self) -> bool {
        let process = &self.running.process;
        let top = process.registers().stack_pointer();
        [top, top.wrapping_sub(PROBE_DISTANCE)]
            .iter()
            .any(|&address| process.word(address).is_err())
    }
}
