//! Brings a fresh copy of the program to a recorded moment. The user's own position never changes here.

use std::time::Instant;

use resid_graph::AnchorKind;

use super::Instance;
use super::folded;
use super::moment::{Approach, Moment, Spot};
use super::record::Recording;
use crate::program::Program;
use crate::run::{Position, merge_patches};
use crate::target::{Halt, Patch, Request, Target};
use crate::{Error, Interrupter, Signal};

/// A long way is run in legs, each of which leaves this share of it to go.
const LEG_SHARE: u64 = 16;
const SHORTEST_LEG: u64 = 64;

/// Why a replay was given up.
pub(super) enum Setback {
    Requested(Request),
    Failed(Error),
}

impl<E: Into<Error>> From<E> for Setback {
    fn from(error: E) -> Self {
        Self::Failed(error.into())
    }
}

pub(super) type Replayed<T> = Result<T, Setback>;

pub(super) struct Traveller<'a> {
    pub program: &'a Program,
    pub interrupter: &'a Interrupter,
    pub recording: &'a mut Recording,
}

/// A copy that has been brought to a spot.
pub(super) struct Visit {
    pub copy: Instance,
    pub position: Position,
    /// Its way on to the moment that was named.
    pub way: Approach,
}

impl Traveller<'_> {
    pub fn oldest_tick(&self) -> u64 {
        let oldest = self.recording.checkpoints.oldest();
        oldest.map_or(u64::MAX, |oldest| oldest.tick)
    }

    /// A copy at a spot that a search has found, ready to go on to `later`.
    pub fn visit(&mut self, spot: &Spot, later: Moment) -> Replayed<Visit> {
        let mut copy = self.copy_at(spot.moment.tick)?;
        let control = self.recording.control;
        let mut to_spot = Approach::begin(control, &mut copy.process, spot.moment)?;
        // The alarm can be set now, but perhaps not at the spot; and it cannot ring before that.
        let way = Approach::begin(control, &mut copy.process, later)?;
        self.arm(&mut copy, &to_spot, Vec::new())?;
        while self.run(&mut copy, &mut to_spot)?.is_some() {}
        let registers = copy.process.registers();
        if !spot
            .moment
            .point
            .is_some_and(|point| point.is_reached(&registers))
        {
            return Err(Error::Diverged.into());
        }
        let position = folded::position_at(self, registers.pc(), &spot.path)?;
        Ok(Visit {
            copy,
            position,
            way,
        })
    }

    /// The first statement of the machine in all history, unless there is none before `end`.
    pub fn first_spot(&mut self, end: Moment) -> Replayed<Option<Spot>> {
        let (program, control) = (self.program, self.recording.control);
        let mut copy = self.copy_at(self.oldest_tick())?;
        let mut way = Approach::begin(control, &mut copy.process, end)?;
        let anchors = program
            .all_anchors()
            .iter()
            .map(|&address| program.loaded(address));
        let traps = anchors.chain(end.point.map(|point| point.pc));
        self.arm(
            &mut copy,
            &way,
            traps.map(|address| (address, Patch::Trap)).collect(),
        )?;
        while let Some(halt) = self.run(&mut copy, &mut way)? {
            let anchor = program.anchor_at(copy.process.registers().pc());
            if halt == Halt::Arrived
                && anchor.is_some_and(|anchor| anchor.kind != AnchorKind::FoldedCall)
            {
                let moment = Moment::of(program, control, &copy.process)?;
                return Ok(Some(Spot {
                    moment,
                    path: Vec::new(),
                }));
            }
        }
        Ok(None)
    }

    /// A copy at the start of a tick's stretch. Checkpoints are left ever closer to it on the way,
    /// since the next journey usually leads just a little further back.
    pub fn copy_at(&mut self, tick: u64) -> Replayed<Instance> {
        let (mut copy, mut now) = self.copy_before(tick)?;
        let mut last_kept = Instant::now();
        while (tick - now) / LEG_SHARE >= SHORTEST_LEG {
            now = tick - (tick - now) / LEG_SHARE;
            self.fast_forward(&mut copy, now)?;
            if last_kept.elapsed() > self.recording.checkpoints.fork_time {
                self.keep_if_it_fits(&mut copy)?;
                last_kept = Instant::now();
            }
        }
        self.fast_forward(&mut copy, tick)?;
        Ok(copy)
    }

    /// A copy of the last checkpoint before a tick, and the tick that it is at.
    fn copy_before(&mut self, tick: u64) -> Replayed<(Instance, u64)> {
        let checkpoints = &mut self.recording.checkpoints;
        loop {
            let checkpoint = checkpoints.before(tick).ok_or(Error::Diverged)?;
            let Instance { process, prechecks } = &mut checkpoint.instance;
            match (Instance::copy_of(process, prechecks), checkpoint.tick) {
                (Ok(copy), now) => return Ok((copy, now)),
                (Err(_), _) if checkpoints.drop_killed() => {}
                (Err(error), _) => return Err(error.into()),
            }
        }
    }

    fn keep_if_it_fits(&mut self, copy: &mut Instance) -> Replayed<()> {
        let Recording {
            checkpoints,
            limit,
            control,
            ..
        } = &mut *self.recording;
        let (begun, Instance { process, prechecks }) = (Instant::now(), copy);
        let size = process
            .resident_size()
            .saturating_sub(process.shared_size());
        if checkpoints.has_room(size, *limit) {
            checkpoints.add(
                *control,
                Instance::copy_of(process, prechecks)?,
                begun,
                size,
            )?;
        }
        Ok(())
    }

    fn fast_forward(&self, copy: &mut Instance, tick: u64) -> Replayed<()> {
        let mut way = Approach::begin(
            self.recording.control,
            &mut copy.process,
            Moment::end_of(tick),
        )?;
        if !way.is_near {
            let on_log_end = self
                .recording
                .control
                .on_log_end
                .map(|address| (address, Patch::Trap));
            copy.process.set_patches(on_log_end.as_slice())?;
        }
        while !way.is_near {
            self.run(copy, &mut way)?.ok_or(Error::Diverged)?;
        }
        Ok(())
    }

    /// Makes these and the traps of its way the copy's only patches.
    pub fn arm(
        &self,
        copy: &mut Instance,
        way: &Approach,
        mut patches: Vec<(u64, Patch)>,
    ) -> Replayed<()> {
        patches.extend(
            way.traps(self.program)
                .map(|address| (address, Patch::Trap)),
        );
        Ok(copy.process.set_patches(&merge_patches(patches))?)
    }

    /// Runs the copy to its next halt, or gives `None` if that is the end of its way.
    pub fn run(&self, copy: &mut Instance, way: &mut Approach) -> Replayed<Option<Halt>> {
        self.heed_requests()?;
        let halt = copy.process.run()?;
        let mut halt = copy.prechecks.leave_stubs(&mut copy.process, halt)?;
        match halt {
            // A stack overflow is part of the run. Any other signal was not there the first time.
            Halt::Signal(Signal::SIGSEGV) => {}
            Halt::Signal(signal) => copy.process.discard_signal(signal),
            _ => {}
        }
        let is_over = way.is_over(self.program, &mut copy.process, &mut halt)?;
        Ok((!is_over).then_some(halt))
    }

    pub fn heed_requests(&self) -> Replayed<()> {
        self.interrupter
            .take_request()
            .map_or(Ok(()), |request| Err(Setback::Requested(request)))
    }
}
