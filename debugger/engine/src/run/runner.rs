//! Carries out one stretch of a motion, and deals with what comes from outside: requests and signals.

use resid_runtime::layout::Halting;

use super::goal::{Aim, Goal};
use super::logs::Logs;
use super::stepper::{Outcome, Stepper};
use crate::breakpoints::Breakpoints;
use crate::program::Program;
use crate::replay::{Host, Landing, Landmark, Live, Retrospect, Running};
use crate::stream::{Ending, Position, Setback, Stream, Streamed};
use crate::target::{Halt, Request, Target};
use crate::{AbortFilter, Error, Interrupter, Motion, Result, Signal, StopReason};

const UNCOUNTED_NOTICE: &str = "note: going backwards stops at every hit; hit conditions and ignore counts apply only forwards";
const NEWEST_NOTICE: &str = "This is as far as the program has run; `continue` runs it on.";

/// One stretch of a motion.
pub(crate) struct Runner<'a> {
    pub program: &'a Program,
    pub breakpoints: &'a mut Breakpoints,
    pub aborts: AbortFilter,
    pub interrupter: &'a Interrupter,
    pub running: &'a mut Running,
    pub position: &'a mut Position,
    pub goal: &'a mut Goal,
    pub logs: &'a mut Vec<String>,
}

impl Runner<'_> {
    pub fn advance(&mut self) -> Result<Outcome> {
        let was_alive = self.running.instance.process.is_alive();
        let outcome = match &self.goal.aim {
            Aim::Back(motion) => self.go_back(&motion.clone()),
            Aim::Goto(landmark) => self.go_to(&landmark.clone()),
            _ => self.go_forwards(),
        };
        let outcome = match outcome {
            Err(error) if was_alive => self.blame_sudden_end(error),
            outcome => outcome,
        };
        self.running.instance.process.reclaim_console();
        outcome
    }

    /// Anything can fail if the program is killed from outside, and then that is the news.
    fn blame_sudden_end(&mut self, error: Error) -> Result<Outcome> {
        let Some(exit) = self.running.instance.process.sudden_end() else {
            return Err(error);
        };
        let end = Halt::Ended(exit);
        match self.running.keep_history(self.program, end, self.logs)? {
            Halt::Ended(exit) => Ok(Outcome::Ended(exit)),
            _ => Err(error),
        }
    }

    fn go_forwards(&mut self) -> Result<Outcome> {
        loop {
            let reason = match self.pump() {
                Ok(Ok(outcome)) => return Ok(outcome),
                Ok(Err(signal)) => self.receive(signal),
                Err(Setback::Failed(error)) => return Err(error),
                Err(Setback::Requested(Request::Wake)) => return Ok(Outcome::Woken),
                Err(Setback::Requested(Request::Pause)) if self.position.is_at_folded_call() => {
                    Some(StopReason::Paused)
                }
                Err(Setback::Requested(Request::Pause)) => self.receive(Signal::SIGINT),
            };
            if let Some(reason) = reason {
                return Ok(Outcome::Stopped(reason));
            }
        }
    }

    /// Follows the stream up to an outcome, or else a signal.
    fn pump(&mut self) -> Streamed<Result<Outcome, Signal>> {
        let mut stepper = Stepper {
            aborts: self.aborts,
            is_aborting: self.running.is_aborting,
            captured: self.running.has_alarms().then(Logs::default),
            ..Stepper::new(self.program, self.breakpoints, self.goal, self.logs)
        };
        let mut course = Live {
            running: self.running,
            notices: Vec::new(),
        };
        let mut stream = Stream::new(self.program, self.interrupter);
        let ending = stream.pump(&mut course, self.position, &mut stepper);
        stepper.logs.append(&mut course.notices);
        course.running.is_aborting = stepper.is_aborting;
        Ok(match ending? {
            Ending::Halted | Ending::Over => Ok(stepper.outcome.unwrap_or(Outcome::Logged)),
            Ending::Ended(exit) => Ok(Outcome::Ended(exit)),
            Ending::Signal(signal) => Err(signal),
        })
    }

    /// Says whether a signal stops the program.
    fn receive(&mut self, signal: Signal) -> Option<StopReason> {
        match signal {
            Signal::SIGINT => {
                *self.goal = Goal::settle();
                self.position.stop_passing();
            }
            Signal::SIGABRT if self.running.is_aborting => {}
            // The runtime's handler turns this into an abort.
            Signal::SIGSEGV if self.running.instance.process.has_overflowed_stack() => {}
            _ => return Some(StopReason::Signal(signal)),
        }
        None
    }

    fn go_back(&mut self, motion: &Motion) -> Result<Outcome> {
        let passes_library = self.goal.passes_library;
        let (mut retrospect, breakpoints) = self.retrospect(motion.frame());
        let result = retrospect.go_back(motion, breakpoints, passes_library);
        if let Ok(reason) = &result {
            if self.breakpoints.any_counts_hits(reason) {
                self.logs.push(UNCOUNTED_NOTICE.to_owned());
            }
            self.breakpoints.spend_temporary(reason);
        }
        self.conclude(result.map(Outcome::Stopped))
    }

    fn go_to(&mut self, landmark: &Landmark) -> Result<Outcome> {
        match self.retrospect(0).0.go_to(landmark) {
            Err(setback) => return self.conclude(Err(setback)),
            Ok(Landing::Midway) => {
                *self.goal = Goal::settle();
                return self.go_forwards();
            }
            Ok(Landing::Newest) => self.logs.push(NEWEST_NOTICE.to_owned()),
            Ok(Landing::There) => {}
        }
        let process = &self.running.instance.process;
        let outcome = match self.program.halting_at(&process.registers()) {
            Some(why) => {
                self.running.is_aborting |= why == Halting::Abort;
                Outcome::of_halting(process, why)?
            }
            None => Outcome::Stopped(StopReason::Step),
        };
        self.conclude(Ok(outcome))
    }

    fn retrospect(&mut self, frame: usize) -> (Retrospect<'_>, &Breakpoints) {
        let retrospect = Retrospect {
            program: self.program,
            interrupter: self.interrupter,
            host: Host::Process(self.running),
            position: self.position,
            frame,
        };
        (retrospect, self.breakpoints)
    }

    /// Ends a motion through history.
    fn conclude(&mut self, result: Streamed<Outcome>) -> Result<Outcome> {
        let outcome = match (result, self.running.ending()) {
            (Err(Setback::Requested(Request::Wake)), _) => Outcome::Woken,
            (Err(Setback::Failed(error)), None) => return Err(error),
            (Ok(outcome), None) => outcome,
            (Err(Setback::Requested(Request::Pause)), None) => Outcome::Stopped(StopReason::Paused),
            // We are still at the program's end, where there is nothing to be stopped at.
            (result, Some(exit)) => {
                if let Err(Setback::Failed(error)) = result {
                    self.logs.push(error.to_string());
                }
                Outcome::Ended(exit)
            }
        };
        self.running.reap_copies()?;
        Ok(outcome)
    }
}
