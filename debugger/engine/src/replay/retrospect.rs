//! A look back from a frame of the stopped program.

use super::here::Here;
use super::moment::{Mark, Moment, Spot};
use super::running::Running;
use super::travel::Traveller;
use crate::program::Program;
use crate::stream::{Position, Setback, Streamed};
use crate::{Error, Interrupter, Result};

/// The program, its history, and the frame from which the user looks back.
pub(crate) struct Retrospect<'a> {
    pub program: &'a Program,
    pub interrupter: &'a Interrupter,
    pub running: &'a mut Running,
    pub position: &'a mut Position,
    pub frame: usize,
}

impl Retrospect<'_> {
    pub(super) fn here(&mut self) -> Result<Here> {
        let Spot { moment, path } = self.mark()?.spot;
        let stack = self
            .position
            .stack(self.program, &self.running.instance.process);
        Ok(Here::at(&stack, moment, &path, self.frame))
    }

    /// Where the user is.
    pub fn mark(&mut self) -> Result<Mark> {
        let newest_tick = self.running.history.recording()?.newest_tick;
        match self.running.ending() {
            Some(_) => Ok(Mark::at(Spot::at(Moment::end_of(newest_tick)))),
            None => Mark::of(self.program, &self.running.instance.process, self.position),
        }
    }

    /// The newest place of the run. It must be asked for before the user leaves that.
    pub fn frontier(&mut self) -> Result<Mark> {
        let (here, history) = (self.mark()?, &mut self.running.history);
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
            self.running.return_to_present();
        } else {
            let visit = self.traveller()?.visit(&mark.spot, present)?;
            *self.position = visit.position;
            self.running.stand_in(visit.copy, visit.way);
        }
        mark.settle(
            self.program,
            &mut self.running.instance.process,
            self.position,
        );
        Ok(())
    }

    pub(super) fn traveller(&mut self) -> Result<Traveller<'_>> {
        Ok(Traveller {
            program: self.program,
            interrupter: self.interrupter,
            recording: self.running.history.recording()?,
        })
    }

    /// Does some work in copies of the program. A pause cancels it. A wake has to wait for its end.
    pub fn replay<T>(&mut self, work: impl FnOnce(&mut Traveller) -> Streamed<T>) -> Result<T> {
        let _wakes = self.interrupter.defer_wakes();
        let result = work(&mut self.traveller()?);
        self.running.reap_copies()?;
        result.map_err(|setback| match setback {
            Setback::Failed(error) => error,
            Setback::Requested(_) => Error::Interrupted,
        })
    }
}
