//! Takes a copy of the program through the run in legs, for a visitor that asks about all of it.
//!
//! Invariant: between legs the copy is at the start of a stretch, as `Traveller::copy_at` gives one.
//! When the tour has ended the copy is still there to be read.

use std::time::{Duration, Instant};

use resid_runtime::layout::Halting;

use super::control::ControlBlock;
use super::moment::{Approach, Mark, Moment};
use super::travel::{Journey, Traveller};
use crate::probe::Instance;
use crate::program::Program;
use crate::stream::{Course, Ending, Position, Stream, Streamed, Visitor};
use crate::target::{Halt, Target};
use crate::{Error, Result};

/// Where it leaves checkpoints, they lie at least this far apart, and this many times their cost.
const SHORTEST_SPACING: Duration = Duration::from_millis(50);
const SPACING_FACTOR: u32 = 15;

/// How a leg has ended.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Leg {
    /// At its tick.
    Done,
    /// The visitor has halted before that.
    Halted,
    /// There is no more of the run.
    End(TourEnd),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum TourEnd {
    /// The run is known up to here, and may go on.
    Horizon,
    Exit,
    /// At an abort that nothing catches, or the end of a recording.
    Halting(Halting),
    /// A replay differs from its recording.
    Diverged,
}

pub(crate) struct Tour<'a> {
    stream: Stream<'a>,
    course: Touring,
    position: Position,
    /// The last moment that it includes; absent for all of a recording.
    horizon: Option<&'a Mark>,
    is_between_legs: bool,
    last_checkpoint: Instant,
}

/// A journey that ends as soon as no statement of the run is left.
struct Touring {
    journey: Journey,
    control: ControlBlock,
    end: Option<TourEnd>,
}

impl Course for Touring {
    const IS_DISPOSABLE: bool = true;

    fn instance(&mut self) -> &mut Instance {
        self.journey.instance()
    }

    fn traps(&self, program: &Program) -> Vec<u64> {
        self.journey.traps(program)
    }

    fn attend(&mut self, program: &Program, halt: Halt) -> Result<Option<Halt>> {
        let process = &self.journey.copy.process;
        self.end = match (halt, program.halting_at(&process.registers())) {
            // It did not come to its own exit, so it was killed.
            (Halt::Ended(_), _) => return Err(Error::Diverged),
            (Halt::Nudged, _) if process.is_about_to_exit() => Some(TourEnd::Exit),
            (Halt::Arrived, Some(why)) if why != Halting::CaughtAbort => {
                Some(TourEnd::Halting(why))
            }
            _ => None,
        };
        match self.end {
            Some(_) => Ok(None),
            None => self.journey.attend(program, halt),
        }
    }
}

impl<'a> Tour<'a> {
    /// A tour from the start of this tick's stretch.
    pub fn begin(
        traveller: &mut Traveller<'a>,
        tick: u64,
        horizon: Option<&'a Mark>,
    ) -> Streamed<Self> {
        let control = traveller.past.recorded()?.control;
        let journey = Journey::begin(control, traveller.copy_at(tick)?, Moment::end_of(tick))?;
        Ok(Self {
            stream: Stream::new(traveller.program, traveller.interrupter),
            course: Touring {
                journey,
                control,
                end: None,
            },
            position: Position::default(),
            horizon,
            is_between_legs: true,
            last_checkpoint: Instant::now(),
        })
    }

    /// A second tour from where this one is, for another visitor.
    pub fn fork(&mut self, traveller: &Traveller<'a>) -> Result<Self> {
        let Journey { copy, way } = &mut self.course.journey;
        let journey = Journey {
            copy: copy.copy()?,
            way: *way,
        };
        Ok(Self {
            stream: Stream::new(traveller.program, traveller.interrupter),
            course: Touring {
                journey,
                ..self.course
            },
            position: Position::default(),
            ..*self
        })
    }

    pub fn copy(&mut self) -> &mut Instance {
        self.course.instance()
    }

    pub fn tick(&self) -> Result<u64> {
        self.course.control.now(&self.course.journey.copy.process)
    }

    /// Makes the next leg ask for the visitor's needs again.
    pub fn rearm(&mut self) {
        self.stream.rearm();
    }

    /// Runs a leg of so many ticks, or the rest of one that has been halted.
    pub fn run(&mut self, ticks: u64, visitor: &mut dyn Visitor) -> Streamed<Leg> {
        let control = self.course.control;
        if std::mem::take(&mut self.is_between_legs) {
            let last = Moment::end_of(self.tick()? + ticks - 1);
            let horizon = self.horizon.map(|mark| mark.spot.moment);
            let end = horizon.filter(|it| it.tick <= last.tick).unwrap_or(last);
            let Journey { copy, way } = &mut self.course.journey;
            *way = Approach::begin(control, &mut copy.process, end)?;
        }
        let Self {
            stream,
            course,
            position,
            ..
        } = self;
        if stream.pump(course, position, visitor)? == Ending::Halted {
            return Ok(Leg::Halted);
        }
        if let Some(end) = course.end {
            return Ok(Leg::End(end));
        }
        let Journey { copy, way } = &course.journey;
        let is_at_log_end = Some(copy.process.registers().pc()) == control.on_log_end;
        match self.horizon.filter(|mark| mark.spot.moment == way.moment) {
            Some(mark) if course.journey.has_arrived() && !mark.is_in_call => {
                stream.finish(course, position, visitor, &mark.spot.path)?;
            }
            Some(_) => {}
            None if is_at_log_end && self.horizon.is_none() => {
                return Ok(Leg::End(TourEnd::Diverged));
            }
            None if is_at_log_end => {}
            None => {
                self.is_between_legs = true;
                return Ok(Leg::Done);
            }
        }
        Ok(Leg::End(TourEnd::Horizon))
    }

    /// Between legs: leaves checkpoints in a part of a recording that the replay has yet to come to.
    pub fn leave_checkpoint(&mut self, traveller: &mut Traveller) -> Streamed<()> {
        let spacing =
            SHORTEST_SPACING.max(traveller.past.recorded()?.checkpoints.fork_time * SPACING_FACTOR);
        if self.horizon.is_none()
            && self.last_checkpoint.elapsed() > spacing
            && self.tick()? > traveller.newest_checkpoint()
        {
            traveller.keep_if_it_fits(self.copy())?;
            self.last_checkpoint = Instant::now();
        }
        Ok(())
    }
}
