//! Names the moments of a run, and notices when a copy of the program comes to one.
//!
//! A program ticks at each call and each round of a loop. The code between two ticks, a *stretch*,
//! passes no instruction twice in one frame, so a tick, a pc and a frame pointer name a moment.

use super::control::ControlBlock;
use crate::program::Program;
use crate::stack::{MachineStack, ReturnPoint};
use crate::target::{Halt, Process, Target};
use crate::{Result, Signal};

/// A moment of the machine. One inside the runtime is rounded up to the return into Resid code,
/// which skips no statement.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Moment {
    pub tick: u64,
    /// Absent for the end of the stretch.
    pub point: Option<ReturnPoint>,
}

impl Moment {
    pub fn of(program: &Program, control: ControlBlock, process: &Process) -> Result<Self> {
        Ok(Self {
            tick: control.now(process)?,
            point: point_of(program, process),
        })
    }

    pub fn end_of(tick: u64) -> Self {
        Self { tick, point: None }
    }
}

fn point_of(program: &Program, process: &Process) -> Option<ReturnPoint> {
    let innermost = MachineStack::default().get(program, process, 0);
    innermost.map(|frame| frame.resumes)
}

/// A moment, and if it is at a folded call, a place in that call's run.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct Spot {
    pub moment: Moment,
    /// Empty outside a folded call.
    pub path: Vec<u64>,
}

/// A copy's way to a later moment: at full speed to its tick, and then to a trap at its pc.
#[derive(Clone, Copy)]
pub(super) struct Approach {
    pub moment: Moment,
    /// Whether the copy is in the moment's stretch.
    pub is_near: bool,
    control: ControlBlock,
}

impl Approach {
    /// The copy must be where its countdown may be written.
    pub fn begin(control: ControlBlock, process: &mut Process, moment: Moment) -> Result<Self> {
        let now = control.now(process)?;
        let is_near = now >= moment.tick;
        control.set_alarm(process, now, moment.tick.max(now + 1))?;
        Ok(Self {
            moment,
            is_near,
            control,
        })
    }

    /// The addresses that need traps. They change when `is_near` does.
    pub fn traps(&self, program: &Program) -> impl Iterator<Item = u64> + use<> {
        let point = self.moment.point.filter(|_| self.is_near);
        let on_abort = program
            .binary
            .on_abort
            .map(|address| program.loaded(address));
        [
            point.map(|point| point.pc),
            on_abort,
            self.control.on_log_end,
        ]
        .into_iter()
        .flatten()
    }

    /// Whether this halt of the copy is at the moment, or where it could only go beyond it.
    pub fn is_over(
        &mut self,
        program: &Program,
        process: &mut Process,
        halt: &mut Halt,
    ) -> Result<bool> {
        if matches!(halt, Halt::Ended(_) | Halt::Signal(Signal::SIGABRT)) {
            return Ok(true);
        }
        if self.control.has_rung(process, halt)? {
            let was_near = self.is_near;
            *self = Self::begin(self.control, process, self.moment)?;
            return Ok(was_near);
        }
        let registers = process.registers();
        if *halt != Halt::Arrived {
            return Ok(false);
        }
        let is_aborting = Some(program.in_file(registers.pc())) == program.binary.on_abort;
        Ok(match self.moment.point.filter(|_| self.is_near) {
            _ if Some(registers.pc()) == self.control.on_log_end => true,
            // The call that the moment lies in will never return.
            Some(point) if is_aborting => point_of(program, process) == Some(point),
            Some(point) => point.is_reached(&registers),
            None => false,
        })
    }
}
