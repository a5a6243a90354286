//! Brings a fresh copy of the program to a recorded moment. The user's own position never changes here.

use std::time::Instant;

use resid_graph::{AnchorKind, NodeId};

use super::control::ControlBlock;
use super::moment::{Approach, Mark, Moment, Spot};
use super::record::Recording;
use crate::probe::Instance;
use crate::program::Program;
use crate::stream::{Caller, Course, Ending, Evaluation, Event, Flow, Needs, Position};
use crate::stream::{Scene, Setback, Stream, Streamed, Trial, Visitor};
use crate::target::{Halt, Nowhere, Patch, Target};
use crate::{Error, Interrupter, Result, Signal};

/// A long way is run in legs, each of which leaves this share of it to go.
const LEG_SHARE: u64 = 16;
const SHORTEST_LEG: u64 = 64;

/// The course of a copy: up to a later moment.
pub(super) struct Journey {
    pub copy: Instance,
    pub way: Approach,
}

impl Journey {
    /// The copy must be where its countdown may be written.
    pub fn begin(control: ControlBlock, mut copy: Instance, end: Moment) -> Result<Self> {
        let way = Approach::begin(control, &mut copy.process, end)?;
        Ok(Self { copy, way })
    }

    /// Whether a journey that is over has ended at the very instruction of its moment.
    pub fn has_arrived(&self) -> bool {
        let (point, registers) = (self.way.moment.point, self.copy.process.registers());
        point.is_some_and(|point| point.is_reached(&registers))
    }
}

impl Course for Journey {
    const IS_DISPOSABLE: bool = true;

    fn instance(&mut self) -> &mut Instance {
        &mut self.copy
    }

    fn traps(&self, program: &Program) -> Vec<u64> {
        self.way.traps(program).collect()
    }

    fn attend(&mut self, program: &Program, mut halt: Halt) -> Result<Option<Halt>> {
        let process = &mut self.copy.process;
        // A stack overflow is part of the run. Any other signal was not there the first time.
        if let Halt::Signal(signal) = halt
            && signal != Signal::SIGSEGV
        {
            process.discard_signal(signal);
        }
        Ok(
            match (self.way.is_over(program, process, &mut halt)?, halt) {
                (true, _) => None,
                (false, Halt::Arrived) => Some(Halt::Arrived),
                (false, _) => Some(Halt::Nudged),
            },
        )
    }
}

/// Halts at the first statement of the machine.
struct FirstStop;

impl Visitor for FirstStop {
    fn visit(&mut self, event: Event, _: &Scene) -> Streamed<Flow> {
        Ok(match event {
            Event::Stop(_) => Flow::Halt,
            _ => Flow::Skip,
        })
    }

    fn needs(&mut self, program: &Program) -> Needs {
        let anchors = program.all_anchors().iter();
        Needs {
            sweep: anchors.map(|&address| program.loaded(address)).collect(),
            ..Needs::default()
        }
    }
}

/// Makes copies of the program at recorded moments.
pub(crate) struct Traveller<'a> {
    pub program: &'a Program,
    pub interrupter: &'a Interrupter,
    pub(super) past: Past<'a>,
}

/// What can be run again.
pub(super) enum Past<'a> {
    Recording(&'a mut Recording),
    Trial(&'a Trial),
}

impl Past<'_> {
    fn recording(&mut self) -> Result<&mut Recording> {
        match self {
            Self::Recording(recording) => Ok(recording),
            Self::Trial(_) => Err(Error::NoMachine),
        }
    }

    pub fn recorded(&self) -> Result<&Recording> {
        match self {
            Self::Recording(recording) => Ok(recording),
            Self::Trial(_) => Err(Error::NoMachine),
        }
    }

    /// Whether its oldest part has been dropped.
    pub fn is_cut(&self) -> bool {
        self.recorded().is_ok_and(|it| it.checkpoints.is_cut)
    }
}

/// A spot that can be looked at.
pub(super) struct Sight {
    copy: Option<Instance>,
    pub position: Position,
}

impl Sight {
    pub fn target(&self) -> &dyn Target {
        self.copy.as_ref().map_or(&Nowhere, |copy| &copy.process)
    }
}

/// A copy that has been brought to a spot.
pub(super) struct Visit {
    pub copy: Instance,
    pub position: Position,
    /// Its way on to the moment that was named.
    pub way: Approach,
}

impl<'a> Traveller<'a> {
    /// The same for a shorter time.
    pub fn reborrow(&mut self) -> Traveller<'_> {
        let past = match &mut self.past {
            Past::Recording(recording) => Past::Recording(recording),
            Past::Trial(trial) => Past::Trial(trial),
        };
        Traveller { past, ..*self }
    }

    /// All of the run, if that is a trial.
    pub fn trial(&self) -> Option<Evaluation<'a>> {
        match self.past {
            Past::Trial(trial) => Some(Evaluation::of_trial(self.program, self.interrupter, trial)),
            Past::Recording(_) => None,
        }
    }

    /// The program as it was at a spot that a search has found.
    pub(super) fn sight(&mut self, spot: &Spot) -> Streamed<Sight> {
        if self.trial().is_some() {
            let position = self.position_at(spot)?;
            return Ok(Sight {
                copy: None,
                position,
            });
        }
        let Visit { copy, position, .. } = self.visit(spot, spot.moment)?;
        Ok(Sight {
            copy: Some(copy),
            position,
        })
    }

    pub(super) fn newest_checkpoint(&self) -> u64 {
        let newest = self
            .past
            .recorded()
            .ok()
            .and_then(|it| it.checkpoints.newest());
        newest.map_or(0, |newest| newest.tick)
    }

    /// The first statement of history up to a horizon, unless that is the first of the run.
    pub fn late_start(&mut self, horizon: Option<&Mark>) -> Streamed<Option<NodeId>> {
        if self.past.recorded().ok().is_none_or(|it| it.is_from_start) && !self.past.is_cut() {
            return Ok(None);
        }
        let end = horizon.map_or(Moment::NEVER, |mark| mark.spot.moment);
        let first = self.first_spot(end)?.map_or(end, |spot| spot.moment);
        let code = first.point.and_then(|point| self.program.code_at(point.pc));
        Ok(code.map(|code| code.anchor().map_or(code.node(), |anchor| anchor.node)))
    }

    pub fn oldest_tick(&self) -> u64 {
        let oldest = self
            .past
            .recorded()
            .ok()
            .and_then(|it| it.checkpoints.oldest());
        oldest.map_or(u64::MAX, |oldest| oldest.tick)
    }

    /// A copy at a spot that a search has found, ready to go on to `later`.
    pub(super) fn visit(&mut self, spot: &Spot, later: Moment) -> Streamed<Visit> {
        let control = self.past.recorded()?.control;
        let mut journey = Journey::begin(control, self.copy_at(spot.moment.tick)?, spot.moment)?;
        // The alarm can be set now, but perhaps not at the spot; and it cannot ring before that.
        let way = Approach::begin(control, &mut journey.copy.process, later)?;
        Approach::arm(&[journey.way], self.program, &mut journey.copy.process)?;
        while self.run(&mut journey)? {}
        let is_aborting = self
            .program
            .halting_at(&journey.copy.process.registers())
            .is_some();
        if !journey.has_arrived() && !is_aborting {
            return Err(Error::Diverged.into());
        }
        Ok(Visit {
            copy: journey.copy,
            position: self.position_at(spot)?,
            way,
        })
    }

    /// The position of a process that is at this spot.
    pub(super) fn position_at(&self, spot: &Spot) -> Streamed<Position> {
        Ok(match self.folded_call_at(spot.moment, Caller::NONE) {
            Some(trial) if trial.trial.is_some() => Position::in_trial(trial.seek(&spot.path)?),
            Some(evaluation) => Position::in_folded_call(evaluation.seek(&spot.path)?),
            None => Position::default(),
        })
    }

    /// The folded call, if any, that a frame with this caller makes at this moment.
    pub fn folded_call_at(&self, moment: Moment, caller: Caller) -> Option<Evaluation<'a>> {
        if let Some(trial) = self.trial() {
            return Some(trial);
        }
        let anchor = self.program.anchor_at(moment.point?.pc)?;
        let call = (anchor.kind == AnchorKind::FoldedCall).then_some(anchor.node)?;
        Some(Evaluation::whole(
            self.program,
            self.interrupter,
            call,
            caller,
        ))
    }

    /// The first statement of the machine in all history, unless there is none before `end`.
    pub fn first_spot(&mut self, end: Moment) -> Streamed<Option<Spot>> {
        if self.trial().is_some() {
            let path = Trial::START.to_vec();
            return Ok(Some(Spot {
                moment: Moment::OF_TRIAL,
                path,
            }));
        }
        let (program, control) = (self.program, self.past.recorded()?.control);
        let mut journey = Journey::begin(control, self.copy_at(self.oldest_tick())?, end)?;
        let mut stream = Stream::new(program, self.interrupter);
        if stream.pump(&mut journey, &mut Position::default(), &mut FirstStop)? != Ending::Halted {
            return Ok(None);
        }
        Ok(Some(Spot::at(Moment::of(program, &journey.copy.process)?)))
    }

    /// A copy at the start of a tick's stretch. Checkpoints are left ever closer to it on the way,
    /// since the next journey usually leads just a little further back.
    pub fn copy_at(&mut self, tick: u64) -> Streamed<Instance> {
        let (mut copy, mut now) = self.copy_before(tick)?;
        let mut last_kept = Instant::now();
        while (tick - now) / LEG_SHARE >= SHORTEST_LEG {
            now = tick - (tick - now) / LEG_SHARE;
            copy = self.fast_forward(copy, now)?;
            if last_kept.elapsed() > self.past.recorded()?.checkpoints.fork_time {
                self.keep_if_it_fits(&mut copy)?;
                last_kept = Instant::now();
            }
        }
        self.fast_forward(copy, tick)
    }

    /// A copy of the last checkpoint before a tick, and the tick that it is at.
    fn copy_before(&mut self, tick: u64) -> Streamed<(Instance, u64)> {
        let checkpoints = &mut self.past.recording()?.checkpoints;
        loop {
            let checkpoint = checkpoints.before(tick).ok_or(Error::BeforeHistory)?;
            match (checkpoint.instance.copy(), checkpoint.tick) {
                (Ok(copy), now) => return Ok((copy, now)),
                (Err(_), _) if checkpoints.drop_killed() => {}
                (Err(error), _) => return Err(error.into()),
            }
        }
    }

    pub(super) fn keep_if_it_fits(&mut self, copy: &mut Instance) -> Streamed<()> {
        let Recording {
            checkpoints,
            limit,
            control,
            ..
        } = self.past.recording()?;
        let (begun, process) = (Instant::now(), &copy.process);
        let size = process
            .resident_size()
            .saturating_sub(process.shared_size());
        if checkpoints.has_room(size, *limit) {
            checkpoints.add(*control, copy.copy()?, begun, size)?;
        }
        Ok(())
    }

    fn fast_forward(&self, copy: Instance, tick: u64) -> Streamed<Instance> {
        let control = self.past.recorded()?.control;
        let mut journey = Journey::begin(control, copy, Moment::end_of(tick))?;
        if !journey.way.is_near {
            let on_log_end = control.on_log_end.map(|address| (address, Patch::Trap));
            journey.copy.process.set_patches(on_log_end.as_slice())?;
        }
        while !journey.way.is_near {
            if !self.run(&mut journey)? {
                return Err(Error::Diverged.into());
            }
        }
        Ok(journey.copy)
    }

    /// Runs a copy that nobody watches to its next halt, and says whether its journey goes on.
    fn run(&self, journey: &mut Journey) -> Streamed<bool> {
        Setback::heed(self.interrupter)?;
        let halt = journey.copy.process.run()?;
        Ok(journey.attend(self.program, halt)?.is_some())
    }
}
