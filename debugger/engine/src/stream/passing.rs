//! Lets a process run through a call at full speed, and notices the return.
//!
//! A trap at the return address does that, unless the call is recursive: then each inner call hits
//! the trap too. So in a copy that will be thrown away, after one such hit, the awaited call's
//! return address on the stack is replaced by that of a trap of its own.

use resid_runtime::layout::Halting;

use crate::Result;
use crate::program::Program;
use crate::stack::{MachineStack, ReturnPoint};
use crate::target::{Memory, Process, Target};
use crate::x86_64::{self, RETURN_ADDRESS_OFFSET};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct Passing {
    returns: ReturnPoint,
    /// Where the return is awaited.
    pub trap: u64,
    /// Whether it is a step of one instruction, which cannot be taken up again once it is given up.
    is_step: bool,
}

impl Passing {
    pub fn until(returns: ReturnPoint) -> Self {
        Self {
            returns,
            trap: returns.pc,
            is_step: false,
        }
    }

    /// Passes the instruction at the pc, if that is a call.
    pub fn of_next_instruction(process: &Process) -> Option<Self> {
        let registers = process.registers();
        let mut code = [0; x86_64::LONGEST_INSTRUCTION];
        process.read(registers.pc(), &mut code).ok()?;
        let next = x86_64::decode(&code, registers.pc()).next();
        let returns = ReturnPoint {
            pc: next.filter(|next| next.is_call())?.end(),
            frame_pointer: registers.frame_pointer(),
            stack_pointer: registers.stack_pointer(),
        };
        Some(Self {
            is_step: true,
            ..Self::until(returns)
        })
    }

    /// Deals with an arrival at any trap, and says whether the call is still running.
    pub fn goes_on(
        &mut self,
        program: &Program,
        process: &mut Process,
        may_forge: bool,
    ) -> Result<bool> {
        let registers = process.registers();
        let is_forged = self.trap != self.returns.pc;
        // A `spawn` that catches an abort may skip the return.
        if program.halting_at(&registers) == Some(Halting::CaughtAbort) {
            if is_forged {
                self.restore(program, process)?;
            }
            return Ok(self.is_step);
        }
        if registers.pc() != self.trap {
            return Ok(true);
        }
        if is_forged {
            process.arrive_at(self.returns.pc);
            process.set_arrived(false);
            return Ok(false);
        }
        let has_returned = self.returns.is_reached(&registers);
        if !has_returned && may_forge {
            self.forge(program, process)?;
        }
        Ok(!has_returned)
    }

    fn forge(&mut self, program: &Program, process: &mut Process) -> Result<()> {
        let is_inner = |frame: &ReturnPoint| frame.frame_pointer < self.returns.frame_pointer;
        let slot = last_return_slot(program, process, is_inner);
        // A call that the runtime made returns there first.
        if let Some(slot) = slot.filter(|&slot| process.word(slot) == Ok(self.returns.pc)) {
            // The entry point never runs again, and unwinding ends in it.
            self.trap = process.entry_point() + 1;
            process.write(slot, &self.trap.to_le_bytes())?;
        }
        Ok(())
    }

    /// A tail call may have moved the forged address, so it is found afresh.
    fn restore(&self, program: &Program, process: &mut Process) -> Result<()> {
        let slot = last_return_slot(program, process, |_| true);
        slot.map_or(Ok(()), |slot| {
            process.write(slot, &self.returns.pc.to_le_bytes())
        })
    }
}

/// Where the outermost of the frames that are `wanted` keeps its return address.
fn last_return_slot(
    program: &Program,
    process: &Process,
    wanted: impl Fn(&ReturnPoint) -> bool,
) -> Option<u64> {
    let stack = MachineStack::default();
    let frames = (0..).map_while(|index| Some(stack.get(program, process, index)?.resumes));
    Some(frames.take_while(wanted).last()?.frame_pointer + RETURN_ADDRESS_OFFSET)
}
