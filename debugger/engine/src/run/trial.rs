//! Carries out one stretch of a motion in a trial, where there is only the evaluator.

use resid_eval::Halt;
use resid_graph::Value;

use super::goal::{Aim, Goal};
use super::stepper::{Outcome, Stepper};
use crate::breakpoints::Breakpoints;
use crate::program::Program;
use crate::replay::{Host, Retrospect, TrialRun};
use crate::stream::{Evaluation, Position, Reached, Setback, Visitor};
use crate::target::Request;
use crate::{Interrupter, Result, StopReason};

pub(crate) enum TrialOutcome {
    /// As in any motion.
    Usual(Outcome),
    Failed(Halt),
    Finished(Value),
}

pub(crate) struct TrialRunner<'a> {
    pub program: &'a Program,
    pub breakpoints: &'a mut Breakpoints,
    pub interrupter: &'a Interrupter,
    pub run: &'a mut TrialRun,
    pub position: &'a mut Position,
    pub goal: &'a mut Goal,
    pub logs: &'a mut Vec<String>,
}

impl TrialRunner<'_> {
    pub fn advance(mut self) -> Result<TrialOutcome> {
        let outcome = match self.goal.aim {
            Aim::Back(_) | Aim::Goto(_) => TrialOutcome::Usual(self.go_back()?),
            _ => self.go_forwards()?,
        };
        let trial = &self.run.trial;
        let is_at_end = trial.fails_at(self.position.folded_path());
        Ok(match (outcome, trial.failure().filter(|_| is_at_end)) {
            (outcome @ TrialOutcome::Usual(Outcome::Woken), _) | (outcome, None) => outcome,
            (_, Some((halt, place))) => {
                *self.position = Position::in_trial(place);
                TrialOutcome::Failed(halt)
            }
        })
    }

    fn go_back(&mut self) -> Result<Outcome> {
        let mut retrospect = Retrospect {
            program: self.program,
            interrupter: self.interrupter,
            host: Host::Trial(self.run),
            position: self.position,
            frame: 0,
        };
        let result = match &self.goal.aim {
            Aim::Goto(landmark) => retrospect.go_to(landmark).map(|_| StopReason::Step),
            Aim::Back(motion) => {
                retrospect.frame = motion.frame();
                retrospect.go_back(motion, self.breakpoints, self.goal.passes_library)
            }
            _ => Ok(StopReason::Step),
        };
        match result {
            Ok(reason) => {
                self.breakpoints.spend_temporary(&reason);
                Ok(Outcome::Stopped(reason))
            }
            Err(Setback::Requested(Request::Wake)) => Ok(Outcome::Woken),
            Err(Setback::Requested(Request::Pause)) => Ok(Outcome::Stopped(StopReason::Paused)),
            Err(Setback::Failed(error)) => Err(error),
        }
    }

    fn go_forwards(&mut self) -> Result<TrialOutcome> {
        let (trial, start) = (&self.run.trial, self.position.folded_path());
        let end = trial.end();
        let mut stepper = Stepper::new(self.program, self.breakpoints, self.goal, self.logs);
        stepper.begin_folded(None);
        let evaluation = Evaluation {
            after: start,
            until: end.as_deref().map(|end| (end, false)),
            ..Evaluation::of_trial(self.program, self.interrupter, trial)
        };
        let reached = match end.as_deref() == Some(start) {
            true => evaluation.seek(start).map(Reached::Halt),
            false => evaluation.observe(&mut stepper).map(|(reached, _)| reached),
        };
        let (place, outcome) = match reached {
            Err(Setback::Failed(error)) => return Err(error),
            Ok(Reached::Return) => {
                return Ok(TrialOutcome::Finished(trial.result().unwrap_or_default()));
            }
            Ok(Reached::Halt(place)) => (
                Some(place),
                Some(stepper.outcome.unwrap_or(Outcome::Logged)),
            ),
            Ok(Reached::Request(Some(place))) => (Some(place), None),
            Ok(Reached::Request(None)) | Err(Setback::Requested(_)) => {
                stepper.take_back();
                (None, None)
            }
        };
        if let Some(place) = place {
            *self.position = Position::in_trial(place);
        }
        trial.reach(self.position.folded_path());
        Ok(TrialOutcome::Usual(outcome.unwrap_or_else(
            || match self.interrupter.take_request() {
                Some(Request::Wake) => Outcome::Woken,
                Some(Request::Pause) | None => Outcome::Stopped(StopReason::Paused),
            },
        )))
    }
}
