//! A look back from a frame of the stopped program.

use super::here::{Here, Leads};
use super::moment::{Mark, Moment, Spot};
use super::running::Running;
use super::travel::{Past, Traveller};
use crate::program::Program;
use crate::stream::{Position, Setback, Streamed, Trial};
use crate::target::{Nowhere, Target};
use crate::{Error, Interrupter, Result};

/// The program, its history, and the frame from which the user looks back.
pub(crate) struct Retrospect<'a> {
    pub program: &'a Program,
    pub interrupter: &'a Interrupter,
    pub host: Host<'a>,
    pub position: &'a mut Position,
    pub frame: usize,
}

/// What the frames belong to.
pub(crate) enum Host<'a> {
    Process(&'a mut Running),
    Trial(&'a mut TrialRun),
}

/// A trial, and what is kept between looks back in it.
pub(crate) struct TrialRun {
    pub trial: Trial,
    leads: Leads,
}

impl TrialRun {
    pub fn new(trial: Trial) -> Self {
        Self {
            trial,
            leads: Leads::default(),
        }
    }
}

impl Host<'_> {
    pub fn running(&mut self) -> Result<&mut Running> {
        match self {
            Self::Process(running) => Ok(running),
            Self::Trial(_) => Err(Error::NoMachine),
        }
    }

    pub fn is_replay(&self) -> bool {
        matches!(self, Self::Process(running) if running.is_replay)
    }

    pub fn require_history(&mut self) -> Result<()> {
        self.running().map_or(Ok(()), |it| it.require_history())
    }

    pub(super) fn leads(&mut self) -> &mut Leads {
        match self {
            Self::Process(running) => &mut running.leads,
            Self::Trial(run) => &mut run.leads,
        }
    }

    fn target(&self) -> &dyn Target {
        match self {
            Self::Process(running) => &running.instance.process,
            Self::Trial(_) => &Nowhere,
        }
    }
}

impl Retrospect<'_> {
    pub(super) fn here(&mut self) -> Result<Here> {
        let Spot { moment, path } = self.mark()?.spot;
        let stack = self.position.stack(self.program, self.host.target());
        Ok(Here::at(&stack, moment, &path, self.frame))
    }

    /// Where the user is.
    pub fn mark(&mut self) -> Result<Mark> {
        let Host::Process(running) = &mut self.host else {
            let (moment, path) = (Moment::OF_TRIAL, self.position.folded_path().to_vec());
            return Ok(Mark::at(Spot { moment, path }));
        };
        let newest_tick = running.history.recording()?.newest_tick;
        match running.ending() {
            Some(_) => Ok(Mark::at(Spot::at(Moment::end_of(newest_tick)))),
            None => Mark::of(self.program, &running.instance.process, self.position),
        }
    }

    /// The newest place of the run. It must be asked for before the user leaves that.
    pub fn frontier(&mut self) -> Result<Mark> {
        let mut here = self.mark()?;
        let history = match &mut self.host {
            Host::Process(running) => &mut running.history,
            Host::Trial(run) => {
                here.spot.path = run.trial.reach(&here.spot.path);
                return Ok(here);
            }
        };
        let is_past = history.is_in_past();
        // Going back within a folded call leaves the program itself where it is.
        let is_further = |known: &Mark| {
            is_past || (known.spot.moment == here.spot.moment && known.spot.path > here.spot.path)
        };
        let frontier = history.frontier.take().filter(is_further).unwrap_or(here);
        Ok(history.frontier.insert(frontier).clone())
    }

    /// Puts the user at a place that is no later than the program's own moment, `present`.
    pub(super) fn move_to(&mut self, mark: &Mark, present: Moment) -> Streamed<()> {
        if mark.spot.moment == present {
            *self.position = self.traveller()?.position_at(&mark.spot)?;
            let Host::Process(running) = &mut self.host else {
                return Ok(());
            };
            running.return_to_present();
        } else {
            let visit = self.traveller()?.visit(&mark.spot, present)?;
            *self.position = visit.position;
            self.host.running()?.stand_in(visit.copy, visit.way);
        }
        mark.settle(
            self.program,
            &mut self.host.running()?.instance.process,
            self.position,
        );
        Ok(())
    }

    pub(super) fn traveller(&mut self) -> Result<Traveller<'_>> {
        Ok(Traveller {
            program: self.program,
            interrupter: self.interrupter,
            past: match &mut self.host {
                Host::Process(running) => Past::Recording(running.history.recording()?),
                Host::Trial(run) => Past::Trial(&run.trial),
            },
        })
    }

    /// Does some work in copies of the program. A pause cancels it. A wake has to wait for its end.
    pub fn replay<T>(&mut self, work: impl FnOnce(&mut Traveller) -> Streamed<T>) -> Result<T> {
        let _wakes = self.interrupter.defer_wakes();
        let result = work(&mut self.traveller()?);
        if let Host::Process(running) = &mut self.host {
            running.reap_copies()?;
        }
        result.map_err(|setback| match setback {
            Setback::Failed(error) => error,
            Setback::Requested(_) => Error::Interrupted,
        })
    }
}
