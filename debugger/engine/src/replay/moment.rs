//! Names the moments of a run, and notices when a copy of the program comes to one.
//!
//! A program ticks at each call and each round of a loop. The code between two ticks, a *stretch*,
//! passes no instruction twice in one frame, so a tick, a pc and a frame pointer name a moment.

use super::control::ControlBlock;
use crate::program::Program;
use crate::stack::{MachineStack, ReturnPoint};
use crate::stream::Position;
use crate::target::{Halt, Patch, Process, Target, merge_patches};
use crate::{Error, Result, Signal};

/// A moment of the machine. One inside the runtime is rounded up to the return into Resid code,
/// which skips no statement.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Moment {
    pub tick: u64,
    /// Absent for the end of the stretch.
    pub point: Option<ReturnPoint>,
}

impl Moment {
    pub fn of(program: &Program, process: &Process) -> Result<Self> {
        let control = ControlBlock::of(program).ok_or(Error::Diverged)?;
        Ok(Self {
            tick: control.now(process)?,
            point: point_of(program, process),
        })
    }

    /// The only one of a trial, all of which is one folded call.
    pub const OF_TRIAL: Self = Self {
        tick: 0,
        point: Some(ReturnPoint {
            pc: 0,
            frame_pointer: 0,
            stack_pointer: 0,
        }),
    };

    /// Later than any run ends.
    pub const NEVER: Self = Self::end_of(u64::MAX >> 1);

    pub const fn end_of(tick: u64) -> Self {
        Self { tick, point: None }
    }
}

fn point_of(program: &Program, process: &Process) -> Option<ReturnPoint> {
    let innermost = MachineStack::default().get(program, process, 0);
    innermost.map(|frame| frame.resumes)
}

/// A moment, and if it is at a folded call, a place in that call's run.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Spot {
    pub moment: Moment,
    /// Empty outside a folded call.
    pub path: Vec<u64>,
}

impl Spot {
    pub fn at(moment: Moment) -> Self {
        let path = Vec::new();
        Self { moment, path }
    }
}

/// A place that the user can be at.
#[derive(Clone)]
pub(crate) struct Mark {
    pub spot: Spot,
    /// Whether it lies in a call, or just after one, so that the machine has yet to come to the spot.
    pub is_in_call: bool,
}

impl Mark {
    pub fn at(spot: Spot) -> Self {
        let is_in_call = false;
        Self { spot, is_in_call }
    }

    pub fn of(program: &Program, process: &Process, position: &Position) -> Result<Self> {
        let innermost = position
            .stack(program, process)
            .machine
            .get(program, process, 0);
        let (moment, path) = (
            Moment::of(program, process)?,
            position.folded_path().to_vec(),
        );
        Ok(Self {
            spot: Spot { moment, path },
            is_in_call: innermost.is_some_and(|frame| frame.is_calling),
        })
    }

    /// Makes a process that has been brought here, and its position, ready to go on.
    pub(super) fn settle(&self, program: &Program, process: &mut Process, position: &mut Position) {
        let registers = process.registers();
        if !self.is_in_call || program.halting_at(&registers).is_some() {
            process.set_arrived(true);
        } else if program.is_resid_code(registers.pc()) {
            process.set_arrived(false);
            *position = Position::after_return();
        }
    }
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

    /// Makes the traps of these ways the only patches of a process.
    pub fn arm(ways: &[Self], program: &Program, process: &mut Process) -> Result<()> {
        let traps = ways.iter().flat_map(|way| way.traps(program));
        let patches = traps.map(|address| (address, Patch::Trap)).collect();
        process.set_patches(&merge_patches(patches))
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
        let is_aborting = program.halting_at(&registers).is_some();
        Ok(match self.moment.point.filter(|_| self.is_near) {
            _ if Some(registers.pc()) == self.control.on_log_end => true,
            // The call that the moment lies in will never return.
            Some(point) if is_aborting => point_of(program, process) == Some(point),
            Some(point) => point.is_reached(&registers),
            None => false,
        })
    }
}
