//! Carries out one stretch of a motion in a trial, where there is only the evaluator.

use resid_eval::Halt;
use resid_graph::Value;

use super::goal::Goal;
use super::stepper::{Outcome, Stepper};
use crate::breakpoints::Breakpoints;
use crate::program::Program;
use crate::stream::{Evaluation, Position, Reached, Setback, Trial, Visitor};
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
    pub trial: &'a Trial,
    pub position: &'a mut Position,
    pub goal: &'a mut Goal,
    pub logs: &'a mut Vec<String>,
}

impl TrialRunner<'_> {
    pub fn go_forwards(self) -> Result<TrialOutcome> {
        let (trial, start, end) = (self.trial, self.position.folded_path(), self.trial.end());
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
        if trial.end().as_deref() == Some(self.position.folded_path())
            && let Some((halt, place)) = trial.failure()
        {
            *self.position = Position::in_trial(place);
            return Ok(TrialOutcome::Failed(halt));
        }
        Ok(TrialOutcome::Usual(outcome.unwrap_or_else(
            || match self.interrupter.take_request() {
                Some(Request::Wake) => Outcome::Woken,
                Some(Request::Pause) | None => Outcome::Stopped(StopReason::Paused),
            },
        )))
    }
}
