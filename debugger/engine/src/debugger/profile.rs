//! The facade's profiler.

use std::time::Duration;

use resid_explain::Profile;

use super::{Session, Subject};
use crate::program::{Origin, Program};
use crate::stream::Position;
use crate::{Debugger, Error, Event, Exit, Launch, Motion, Result, profile};

impl Debugger {
    /// Samples a new run, or without a launch the process in hand, until it ends, is paused or has
    /// run for so long. A release build runs itself, not its twin. Breakpoints do not apply, and history
    /// begins again afterwards. Gives the program's end if that came; if not, the program is stopped.
    pub fn profile(
        &mut self,
        launch: Option<&Launch>,
        limit: Option<Duration>,
    ) -> Result<(Profile, Option<Exit>)> {
        if self.is_replay() {
            return Err(Error::ProfileOfReplay);
        }
        let history_limit = self.history().limit;
        // Its checkpoints would cost more than the samples.
        self.set_history_limit(0)?;
        let outcome = self.sample(launch, limit);
        let restored = self.set_history_limit(history_limit);
        outcome.and_then(|outcome| restored.map(|()| outcome))
    }

    fn sample(
        &mut self,
        launch: Option<&Launch>,
        limit: Option<Duration>,
    ) -> Result<(Profile, Option<Exit>)> {
        if let Some(launch) = launch {
            self.launch_as_built(launch)?;
        }
        self.require_machine()?;
        let Some(Session {
            subject: Subject::Live(running),
            position,
            ..
        }) = &mut self.session
        else {
            return Err(Error::NotRunning);
        };
        *position = Position::default();
        self.interrupter.forget_pause();
        let (profile, exit) = profile::sample(
            &self.program,
            &mut running.instance.process,
            &self.interrupter,
            limit,
        )?;
        if exit.is_some() {
            self.end_session();
            return Ok((profile, exit));
        }
        Ok((profile, self.pause_here()?))
    }

    fn launch_as_built(&mut self, launch: &Launch) -> Result<()> {
        let binary = &self.program.binary;
        let is_stale = matches!(self.origin, Origin::Binary) && binary.was_replaced();
        let path = (self.origin.release_build()).or(is_stale.then_some(&binary.path));
        if let Some(program) = path.map(Program::open_file).transpose()? {
            self.adopt_binary(program);
        }
        match self.is_optimised() {
            true => self.start_process(launch),
            false => self.launch(launch).map(drop),
        }
    }

    /// Brings the process to the nearest proper stop, unless it ends first.
    fn pause_here(&mut self) -> Result<Option<Exit>> {
        self.resume(Motion::Continue)?;
        self.interrupter.pause();
        loop {
            match self.wait()? {
                Event::Stopped(_) => return Ok(None),
                Event::Exited(exit) => return Ok(Some(exit)),
                _ => {}
            }
        }
    }
}
