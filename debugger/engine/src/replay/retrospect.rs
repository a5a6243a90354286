//! A look back from a frame of the stopped program.

use super::here::Here;
use super::running::Running;
use super::travel::Traveller;
use crate::program::Program;
use crate::stream::{Position, Setback, Streamed};
use crate::target::Request;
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
        let (program, moment) = (self.program, self.running.moment(self.program)?);
        let stack = (self.position).stack(program, &self.running.instance.process);
        let path = self.position.folded_path();
        Ok(Here::at(program, moment, &stack, path, self.frame))
    }

    pub(super) fn traveller(&mut self) -> Result<Traveller<'_>> {
        Ok(Traveller {
            program: self.program,
            interrupter: self.interrupter,
            recording: self.running.history.recording()?,
        })
    }

    /// Does some work in copies of the program. A pause cancels it. A wake has to wait for its end.
    pub(super) fn replay<T>(
        &mut self,
        work: impl Fn(&mut Traveller, &Here) -> Streamed<T>,
    ) -> Result<T> {
        let here = self.here()?;
        let mut traveller = self.traveller()?;
        let mut was_woken = false;
        let result = loop {
            match work(&mut traveller, &here) {
                Ok(result) => break Ok(result),
                Err(Setback::Failed(error)) => break Err(error),
                Err(Setback::Requested(Request::Pause)) => break Err(Error::Interrupted),
                Err(Setback::Requested(Request::Wake)) => was_woken = true,
            }
        };
        if was_woken {
            self.interrupter.wake();
        }
        self.running.reap_copies()?;
        result
    }
}
