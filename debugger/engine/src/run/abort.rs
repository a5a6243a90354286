//! Notices aborts, and decides whether they stop the program.

use resid_graph::Op;
use resid_runtime::layout::Halting;

use super::{Outcome, Runner};
use crate::Result;
use crate::program::Program;
use crate::stack::{Activation, Stack};
use crate::target::{Memory, Target};

/// A message is cut to this many bytes.
const LONGEST_MESSAGE: u64 = 1 << 16;
/// A function probes no further than this below its stack pointer.
const PROBE_DISTANCE: u64 = 1 << 16;

pub(crate) fn read_abort_message(memory: &dyn Memory, address: u64, length: u64) -> Result<String> {
    let mut message = vec![0; length.min(LONGEST_MESSAGE) as usize];
    memory.read(address, &mut message)?;
    Ok(String::from_utf8_lossy(&message).into_owned())
}

/// If the program is at an abort that will be caught, the index of the frame that will go on.
pub(super) fn catching_frame(stack: &Stack) -> Option<usize> {
    let (program, registers) = (stack.program, stack.target.registers());
    let [_, _, why, ..] = registers.arguments();
    let is_caught = Halting::of(why) == Some(Halting::CaughtAbort);
    if Some(program.in_file(registers.pc())) != program.binary.on_abort || !is_caught {
        return None;
    }
    (0..)
        .map_while(|index| stack.get(index))
        .position(|frame| is_spawning(program, &frame))
}

fn is_spawning(program: &Program, frame: &Activation) -> bool {
    program.graph.op(frame.node(program)) == Op::Spawn
}

impl Runner<'_> {
    /// The program has entered the runtime's `ON_ABORT`.
    pub(super) fn begin_abort(&mut self) -> Result<Option<Outcome>> {
        let [address, length, why, ..] = self.running.process.registers().arguments();
        let is_caught = match Halting::of(why) {
            Some(Halting::CaughtAbort) => true,
            Some(Halting::Abort) | None => false,
            Some(why) => {
                let message = read_abort_message(&self.running.process, address, length)?;
                return Ok(Some(Outcome::ReplayHalts { message, why }));
            }
        };
        self.running.is_aborting = !is_caught;
        let stops = match is_caught {
            true => self.aborts.caught || self.abort_ends_home(),
            false => self.aborts.uncaught,
        };
        if !stops {
            return Ok(None);
        }
        let message = read_abort_message(&self.running.process, address, length)?;
        Ok(Some(Outcome::Aborting { message, is_caught }))
    }

    /// Whether the `spawn` that catches the abort lies outside the frame that is being stepped.
    fn abort_ends_home(&self) -> bool {
        let program = self.program;
        self.goal.home.is_some_and(|home| {
            let mut frames = self.stack().down_to(home.depth);
            !frames.any(|frame| is_spawning(program, &frame))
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
