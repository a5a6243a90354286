//! The facade's trials: evaluations that are debugged with no process. One is that in which the build
//! failed; the others are typed, and set the session from which they begin aside until they are over.

use std::time::{Duration, Instant};

use resid_eval::{Budget, COMPILE_TIME_BYTES, COMPILE_TIME_DEPTH, Fragment, Halt};
use resid_graph::{BudgetKind, Derive, Ending, Kind, NodeId, Op, Rule, Trace};

use super::{Aside, Debugger, Session, State, Subject};
use crate::expression::{MAX_DEPTH, failure_of};
use crate::replay::TrialRun;
use crate::run::{Outcome, TrialOutcome, TrialRunner};
use crate::stack::Activation;
use crate::stream::{Evaluation, Position, Setback, Trial};
use crate::{Datum, Error, Event, Motion, Result, Role, Stop, StopReason, Variable};

/// The debugger follows an evaluation that was interrupted for no longer than this.
const PURSUIT: Duration = Duration::from_secs(3);

impl Debugger {
    /// Whether the build failed in an evaluation. Then there is no binary, and a launch starts that
    /// evaluation. The errors are in [`build_notes`](Self::build_notes).
    pub fn has_failed_build(&self) -> bool {
        self.program.failure.is_some()
    }

    /// Begins to debug an expression in a frame's scope, and gives the motion that steps into it.
    /// When it is over, a motion ends with [`StopReason::Evaluated`] at the present stop.
    pub fn debug_expression(&mut self, frame: usize, text: &str) -> Result<Motion> {
        if self.state() == State::Running {
            return Err(Error::Running);
        }
        let trial = Trial::new(self.typed_fragment(frame, text.trim())?);
        self.allow_trials();
        let start =
            Evaluation::of_trial(&self.program, &self.interrupter, &trial).seek(Trial::START);
        let start = start.map_err(|setback| match setback {
            Setback::Failed(error) => error,
            Setback::Requested(_) => Error::Interrupted,
        })?;
        let session = Session {
            subject: Subject::Trial(Box::new(TrialRun::new(trial))),
            position: Position::in_trial(start),
            goal: None,
            stop: None,
        };
        self.aside.push(Aside {
            session: self.session.replace(session),
            breakpoints: self.breakpoints.set_run_aside(),
            list: self.list.take(),
            bookmarks: std::mem::take(&mut self.bookmarks),
            is_given_up: false,
        });
        Ok(Motion::Step)
    }

    /// Gives the motion that leaves the expression which is being debugged, without its value.
    pub fn give_up_expression(&mut self) -> Result<Motion> {
        self.aside.last_mut().ok_or(Error::NoTrial)?.is_given_up = true;
        Ok(Motion::Continue)
    }

    fn typed_fragment(&mut self, frame: usize, text: &str) -> Result<Fragment> {
        let expression = self.compile(frame, text)?;
        self.interrupter.forget_pause();
        let restored = self.restore_moved(frame, &expression)?;
        let scope = restored
            .as_ref()
            .map(Activation::Folded)
            .or(self.scope(frame)?);
        let variables =
            expression.load_variables(&self.reader().interruptible(&self.interrupter), scope)?;

        // Its frame is to show only the variables that it reads.
        let (graph, from) = (&mut self.program.graph, expression.function);
        let root = graph.body(from);
        let inputs = Vec::from_iter(variables.iter().map(|&(it, _)| it).chain([root]));
        let (derive, ty) = (
            Derive {
                from: root,
                rule: Rule::Elaborate,
            },
            graph.ty(from),
        );
        Ok(Fragment {
            function: graph.add_helper(derive, Kind::Fn, Op::Function, ty, &inputs),
            statement: root,
            root,
            variables,
            budget: Budget::new(u64::MAX, COMPILE_TIME_BYTES, MAX_DEPTH),
        })
    }

    fn allow_trials(&mut self) {
        self.program.runs_trials = true;
        self.breakpoints.widen(&self.program);
    }

    /// Holds the evaluation that failed in the build before its start.
    pub(super) fn launch_failure(&mut self, trace: &Trace) {
        let graph = self.graph();
        let root = graph.checked(trace.root);
        let path = graph.path(trace.host, root).unwrap_or_default();
        let known = |variable: NodeId| Some((variable, graph.value(variable)?.clone()));
        let in_scope = graph.variables_in_scope(trace.host, root).into_iter();
        let (steps, depth) = match trace.ending {
            Ending::Budget(BudgetKind::Steps | BudgetKind::Fuel) => {
                (trace.steps, COMPILE_TIME_DEPTH)
            }
            Ending::Budget(_) | Ending::Interrupt => (u64::MAX, COMPILE_TIME_DEPTH),
            Ending::Abort(_) | Ending::Loop => (u64::MAX, MAX_DEPTH),
        };
        let trial = Trial::new(Fragment {
            function: trace.host,
            statement: path
                .into_iter()
                .rfind(|&it| graph.is_stop(it))
                .unwrap_or(root),
            root: trace.root,
            variables: in_scope.filter_map(known).collect(),
            // The outermost frame is none of the compiler's.
            budget: Budget::new(steps, COMPILE_TIME_BYTES, depth + 1),
        });
        let is_first = !self.program.runs_trials;
        if trace.ending == Ending::Interrupt && is_first {
            trial
                .pause_at
                .set(Some((trace.steps, Instant::now() + PURSUIT)));
        }
        self.allow_trials();
        let start = Position::before_trial(self.graph(), trace.host);
        self.begin(Subject::Trial(Box::new(TrialRun::new(trial))))
            .position = start;
    }

    pub(super) fn trial(&self) -> Option<&Trial> {
        match &self.session.as_ref()?.subject {
            Subject::Trial(run) => Some(&run.trial),
            _ => None,
        }
    }

    pub(super) fn require_machine(&self) -> Result<()> {
        self.trial().map_or(Ok(()), |_| Err(Error::NoMachine))
    }

    /// The motion that does in a trial what this one does in a program.
    pub(super) fn fit_to_trial(&self, motion: Motion) -> Result<Motion> {
        match motion {
            Motion::StepInstruction | Motion::NextInstruction => self.require_machine()?,
            Motion::Finish(frame) if self.trial().is_some() && self.frame_count()? == frame + 1 => {
                return Ok(Motion::Continue);
            }
            _ => {}
        }
        Ok(motion)
    }

    /// Goes on in the trial, up to the next thing to report.
    pub(super) fn advance_trial(&mut self) -> Result<()> {
        let Some(Session {
            subject: Subject::Trial(run),
            position,
            goal: pending,
            ..
        }) = &mut self.session
        else {
            return Err(Error::NotRunning);
        };
        let mut goal = pending.take().ok_or(Error::NotRunning)?;
        let is_at_end = run.trial.fails_at(position.folded_path()) && !goal.is_backwards();
        if self
            .aside
            .last()
            .is_some_and(|it| it.is_given_up || is_at_end)
        {
            let event = self.end_trial(None);
            self.events.push_back(event);
            return Ok(());
        }
        let mut logs = Vec::new();
        let outcome = TrialRunner {
            program: &self.program,
            breakpoints: &mut self.breakpoints,
            interrupter: &self.interrupter,
            run,
            position,
            goal: &mut goal,
            logs: &mut logs,
        }
        .advance()?;
        let trial = &run.trial;
        let root = trial.fragment.root;
        if matches!(
            outcome,
            TrialOutcome::Usual(Outcome::Logged | Outcome::Woken)
        ) {
            *pending = Some(goal);
        } else if let Some((steps, _)) = trial.pause_at.take()
            && matches!(
                outcome,
                TrialOutcome::Usual(Outcome::Stopped(StopReason::Paused))
            )
            && trial.steps() < steps
        {
            let here = trial.steps();
            logs.push(format!(
                "This is step {here} of the compiler's {steps}; `continue` goes on."
            ));
        }
        let event = match outcome {
            // All that is left is to hand the result on.
            TrialOutcome::Usual(Outcome::Returned(result)) if self.is_only_at(root) => {
                Some(self.end_trial(result))
            }
            TrialOutcome::Usual(outcome) => self.event_of(outcome, false)?,
            TrialOutcome::Finished(value) => {
                Some(self.end_trial(Some(Datum::known(self.graph().ty(root), value))))
            }
            TrialOutcome::Failed(halt) => {
                let reason = self.reason_of_failure(halt)?;
                Some(Event::Stopped(Box::new(self.record_stop(reason, false)?)))
            }
        };
        self.events
            .extend(logs.into_iter().map(Event::Log).chain(event));
        Ok(())
    }

    /// Whether a typed expression has just one frame, at this node.
    fn is_only_at(&self, node: NodeId) -> bool {
        let frames = self.frames(0..2).unwrap_or_default();
        !self.aside.is_empty() && matches!(&frames[..], [only] if only.node == node)
    }

    pub(super) fn reason_of_failure(&mut self, halt: Halt) -> Result<StopReason> {
        let budget = |name| format!("the evaluation is over its budget of {name}");
        Ok(StopReason::Stuck(match halt {
            Halt::Abort { message, .. } => {
                return Ok(StopReason::Abort(self.describe_abort(message, false)?));
            }
            Halt::Budget(BudgetKind::Depth) => budget("nested calls"),
            Halt::Budget(BudgetKind::Memory) => budget("memory"),
            Halt::Budget(_) => budget("steps"),
            other => failure_of(self.graph(), other).to_string(),
        }))
    }

    /// Ends the trial, and goes back to what it had set aside.
    fn end_trial(&mut self, result: Option<Datum>) -> Event {
        let name = self
            .trial()
            .map(|it| self.graph().source_text(it.fragment.root).to_owned());
        let variable = |datum| self.variable(&name.unwrap_or_default(), Role::Value, datum);
        let result: Option<Variable> = result.map(variable);
        if !self.take_up_aside() {
            self.session = None;
            self.program.is_worth_rebuilding = true;
        }
        Event::Stopped(Box::new(Stop {
            reason: StopReason::Evaluated(result),
            frame: self.frame(0).ok(),
            pc: self.last_stop().map_or(0, |stop| stop.pc),
            follows_pause: false,
            is_unrecorded: self.last_stop().is_some_and(|stop| stop.is_unrecorded),
        }))
    }

    /// Drops the innermost typed expression, and says whether there was one.
    pub(super) fn take_up_aside(&mut self) -> bool {
        let Some(aside) = self.aside.pop() else {
            return false;
        };
        (self.session, self.list, self.bookmarks) = (aside.session, aside.list, aside.bookmarks);
        self.breakpoints.take_up(aside.breakpoints);
        true
    }
}
