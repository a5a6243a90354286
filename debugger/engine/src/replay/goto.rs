//! Goes straight to a moment: one in the past, the present, or in a recording one that is yet to come.
//!
//! Invariant: a live program never runs for this. A replay may, and then shows no output.

use super::control::Field;
use super::here::Here;
use super::moment::{Approach, Mark, Moment, Spot};
use super::retrospect::Retrospect;
use super::tour::{Leg, Tour, TourEnd};
use super::travel::{Journey, Traveller};
use super::wanted::{Start, Stops, Wanted};
use crate::stream::{Caller, Nobody, Setback, Streamed};
use crate::target::{Halt, Request, Target};
use crate::{Error, Signal};

/// A replay heeds a request at least after so many ticks.
const LEG: u64 = 1 << 22;

/// Somewhere to go.
#[derive(Clone)]
pub(crate) enum Landmark {
    /// The oldest statement of history.
    Start,
    /// The newest moment of a live program; the last statement, or the abort, of a run that is over.
    End,
    At(Mark),
    /// The statement that is running here.
    Around(Box<Here>),
}

/// How a motion to a landmark has ended.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Landing {
    There,
    /// There, and that is as far as a live program has come.
    Newest,
    /// A replay was paused on its way, in the middle of a statement.
    Midway,
}

impl Retrospect<'_> {
    pub fn go_to(&mut self, landmark: &Landmark) -> Streamed<Landing> {
        let present = self.frontier()?;
        let (is_replay, has_ended) = (
            self.host.is_replay(),
            self.host
                .running()
                .is_ok_and(|it| it.history.exit.is_some()),
        );
        let mut traveller = self.traveller()?;
        let mark = match landmark {
            Landmark::At(mark) => mark.clone(),
            Landmark::End if is_replay => traveller.last_mark(None)?,
            Landmark::End if has_ended => traveller.last_mark(Some(&present))?,
            Landmark::End => present.clone(),
            Landmark::Start => {
                let end = if is_replay {
                    Moment::NEVER
                } else {
                    present.spot.moment
                };
                traveller.first_spot(end)?.map_or(present.clone(), Mark::at)
            }
            Landmark::Around(here) => {
                let wanted = Wanted::in_frames([(here.frame.clone(), here.statement)]);
                Mark::at(
                    traveller
                        .last(&here.start, &wanted)?
                        .ok_or(Error::BeforeHistory)?
                        .spot,
                )
            }
        };
        let moment = mark.spot.moment;
        if is_replay && !has_ended && traveller.is_later(moment, present.spot.moment)? {
            return self.run_replay_to(&mark);
        }
        self.move_to(&mark, present.spot.moment)?;
        Ok(match landmark {
            Landmark::End if !is_replay && !has_ended => Landing::Newest,
            _ => Landing::There,
        })
    }

    /// Has the replay itself go on to a later moment, as silently as a copy.
    fn run_replay_to(&mut self, mark: &Mark) -> Streamed<Landing> {
        let position = self.traveller()?.position_at(&mark.spot)?;
        let (program, moment) = (self.program, mark.spot.moment);
        let control = self.host.running()?.history.recording()?.control;
        self.host.running()?.return_to_present();
        *self.position = Default::default();

        let process = &mut self.host.running()?.instance.process;
        process.set_patches(&[])?;
        // The countdown may be written only outside the instructions of a tick.
        let may_tick = |pc| program.is_resid_code(pc) && program.anchor_at(pc).is_none();
        while may_tick(process.registers().pc()) {
            process.step()?;
        }
        control.set(process, Field::Replaying, 1)?;
        let mut request = None;
        let mut is_there = Moment::of(program, process)? == moment;
        while !is_there && request.is_none() {
            let leg_end = Moment::end_of(control.now(process)? + LEG);
            is_there = moment.tick <= leg_end.tick;
            let mut way =
                Approach::begin(control, process, if is_there { moment } else { leg_end })?;
            loop {
                Approach::arm(&[way], program, process)?;
                request = self.interrupter.take_request().or(request);
                let mut halt = process.run()?;
                if halt == Halt::Signal(Signal::SIGINT) {
                    request = Some(Request::Pause);
                }
                if way.is_over(program, process, &mut halt)? {
                    break;
                }
            }
        }
        control.set(process, Field::Replaying, 0)?;
        // The alarm is the recording's again, which chooses the next.
        let now = control.now(process)?;
        control.set_alarm(process, now, now + 1)?;
        match request.filter(|_| !is_there) {
            Some(Request::Pause) => Ok(Landing::Midway),
            Some(request) => Err(Setback::Requested(request)),
            None => {
                *self.position = position;
                mark.settle(
                    program,
                    &mut self.host.running()?.instance.process,
                    self.position,
                );
                Ok(Landing::There)
            }
        }
    }
}

impl<'a> Traveller<'a> {
    /// The abort with which the run ends, the end of its recording, or else its last statement.
    fn last_mark(&mut self, horizon: Option<&'a Mark>) -> Streamed<Mark> {
        let mut tour = Tour::begin(self, self.newest_checkpoint(), horizon)?;
        let end = loop {
            match tour.run(LEG, &mut Nobody)? {
                Leg::End(end) => break end,
                _ => tour.leave_checkpoint(self)?,
            }
        };
        if let TourEnd::Halting(_) = end {
            let process = &tour.copy().process;
            return Ok(Mark::of(self.program, process, &Default::default())?);
        }
        let last_tick = tour
            .tick()?
            .min(horizon.map_or(Moment::NEVER, |it| it.spot.moment).tick);
        let start = Start {
            spot: Spot::at(Moment::end_of(last_tick)),
            caller: Caller::NONE,
            is_included: false,
        };
        let last = self.last(&start, &Wanted::anywhere(Stops::All))?;
        Ok(Mark::at(last.ok_or(Error::BeforeHistory)?.spot))
    }

    /// Whether the run comes to `moment` after `other`.
    fn is_later(&mut self, moment: Moment, other: Moment) -> Streamed<bool> {
        if moment.tick != other.tick || moment == other {
            return Ok(moment.tick > other.tick);
        }
        let (program, control) = (self.program, self.past.recorded()?.control);
        let Journey { mut copy, mut way } =
            Journey::begin(control, self.copy_at(other.tick)?, other)?;
        let process = &mut copy.process;
        let mut to_moment = Approach::begin(control, process, moment)?;
        Approach::arm(&[way, to_moment], program, process)?;
        loop {
            Setback::heed(self.interrupter)?;
            let mut halt = process.run()?;
            if to_moment.is_over(program, process, &mut halt)? {
                return Ok(false);
            }
            if way.is_over(program, process, &mut halt)? {
                return Ok(true);
            }
        }
    }
}
