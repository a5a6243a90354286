//! Gives the events of a call that ran at compile time, by running it again in the evaluator.
//!
//! The evaluator keeps nothing between stops: each run goes from the call's start back to where the
//! last one was, skipping the calls off that path, and on from there.

use resid_eval::{Budget, Control, Fragment, Frames, Halt, Observer};
use resid_graph::{NodeId, Value};

use super::path::{Marker, Path};
use super::position::{Caller, Folded};
use super::scene::{Evaluated, Scene, Source};
use super::trial::Trial;
use super::visitor::{Event, Flow, Nobody, Returned, Setback, Streamed, Visitor};
use crate::binding::StopArrival;
use crate::program::Program;
use crate::target::Request;
use crate::{Error, Interrupter};

/// Some of the events of one folded call. It needs no process.
#[derive(Clone, Copy)]
pub(crate) struct Evaluation<'a> {
    pub program: &'a Program,
    pub interrupter: &'a Interrupter,
    pub call: NodeId,
    /// What runs in place of `call`, which is then its function.
    pub trial: Option<&'a Trial>,
    /// Of the machine frame that makes the call.
    pub caller: Caller,
    /// The path of the last event that is left out; empty for none.
    pub after: &'a [u64],
    /// The path at which the run ends, and whether that event is given.
    pub until: Option<(&'a [u64], bool)>,
}

/// How far a run has come.
pub(crate) enum Reached {
    Return,
    /// The visitor has halted, or this is the place `until`, or that of a trial's failure.
    Halt(Folded),
    /// The interrupter has a request. If that has no place, the run counts for nothing.
    Request(Option<Folded>),
}

impl<'a> Evaluation<'a> {
    /// All events of the call.
    pub fn whole(
        program: &'a Program,
        interrupter: &'a Interrupter,
        call: NodeId,
        caller: Caller,
    ) -> Self {
        Self {
            program,
            interrupter,
            call,
            trial: None,
            caller,
            after: &[],
            until: None,
        }
    }

    /// All events of a trial.
    pub fn of_trial(program: &'a Program, interrupter: &'a Interrupter, trial: &'a Trial) -> Self {
        Self {
            trial: Some(trial),
            ..Self::whole(program, interrupter, trial.fragment.function, Caller::NONE)
        }
    }

    /// Its events up to a place that it has been at, which is included unless it is a failure.
    pub fn up_to(self, path: &'a [u64]) -> Self {
        let is_event = self.trial.is_none_or(|trial| !trial.fails_at(path));
        Self {
            until: Some((path, is_event)),
            ..self
        }
    }

    /// Gives the events to a visitor. The result is where that ended, unless the call returned.
    pub fn run(self, visitor: &mut dyn Visitor) -> Streamed<Option<Folded>> {
        match self.observe(visitor)?.0 {
            Reached::Return => Ok(None),
            Reached::Halt(folded) => Ok(Some(folded)),
            Reached::Request(_) => {
                let request = self.interrupter.take_request();
                Err(Setback::Requested(request.unwrap_or(Request::Pause)))
            }
        }
    }

    /// The frames that there are at a path.
    pub fn seek(self, path: &'a [u64]) -> Streamed<Folded> {
        if path.is_empty() {
            return Ok(Folded::before(&self.program.graph, self.call));
        }
        if let Some((_, failed)) = self
            .trial
            .and_then(Trial::failure)
            .filter(|it| it.1.path == path)
        {
            return Ok(failed);
        }
        let (after, until) = (path, Some((path, false)));
        let found = Self {
            after,
            until,
            ..self
        }
        .run(&mut Nobody)?;
        Ok(found.ok_or(Error::Diverged)?)
    }

    /// Also says whether the visitor has asked to be armed again.
    pub fn observe(self, visitor: &mut dyn Visitor) -> Streamed<(Reached, bool)> {
        let graph = &self.program.graph;
        let until = self.until.map(|(path, _)| path);
        let checkpoint = self
            .trial
            .and_then(|it| it.checkpoint_for(self.after, until));
        let (start, checkpoint) = checkpoint.unzip();
        let path = Path::at(start.unwrap_or_else(|| vec![0]));
        let mut relay = Relay {
            evaluation: self,
            visitor,
            is_tail_call: graph.is_tail_call(self.call),
            after: Marker::new(self.after, &path),
            until: until.map(|until| Marker::new(until, &path)),
            path,
            muted_from: None,
            saved_at: None,
            ending: None,
            must_rearm: false,
        };
        let result = match self.trial {
            // It has come that far before, perhaps at less cost.
            Some(trial) if until.is_some() => {
                let budget = Budget::new(u64::MAX, u64::MAX, usize::MAX);
                let fragment = Fragment {
                    budget,
                    ..trial.fragment.clone()
                };
                fragment.run(graph, checkpoint.as_deref(), &mut relay)
            }
            Some(trial) => trial.fragment.run(graph, checkpoint.as_deref(), &mut relay),
            None => resid_eval::replay(graph, self.call, &mut relay),
        };
        let reached = match (relay.ending, result) {
            (Some(ending), _) => ending?,
            (None, Ok(_)) => Reached::Return,
            (None, Err(Halt::Ended)) => Reached::Request(None),
            (None, Err(halt)) => return Err(Error::replay(graph, self.call, halt).into()),
        };
        Ok((reached, relay.must_rearm))
    }
}

/// Turns what the evaluator reports into events.
struct Relay<'a, 'v> {
    evaluation: Evaluation<'a>,
    visitor: &'v mut dyn Visitor,
    is_tail_call: bool,
    path: Path,
    after: Marker<'a>,
    until: Option<Marker<'a>>,
    /// In a trial, the number of frames up to and including the outermost that the visitor skips.
    muted_from: Option<usize>,
    /// The steps at the trial's last checkpoint.
    saved_at: Option<u64>,
    ending: Option<Streamed<Reached>>,
    must_rearm: bool,
}

impl Relay<'_, '_> {
    fn advance(&mut self, change: fn(&mut Path)) {
        change(&mut self.path);
        self.after.follow(&self.path);
        if let Some(until) = &mut self.until {
            until.follow(&self.path);
        }
    }

    fn is_at_end(&self) -> bool {
        self.until.as_ref().is_some_and(|until| until.is_reached)
    }

    fn holds_end(&self) -> bool {
        let until = self.until.as_ref();
        until.is_some_and(|until| until.is_within(&self.path))
    }

    /// Gives the event that the path has just come to, if it is new and not left out.
    fn give(&mut self, event: Event, frames: Frames, is_new: bool) -> Flow {
        let Evaluation { program, until, .. } = self.evaluation;
        if !is_new
            || self.muted_from.is_some()
            || (self.is_at_end() && matches!(until, Some((_, false))))
        {
            return Flow::Skip;
        }
        let source = Source::Evaluator(Evaluated {
            call: self.evaluation.call,
            is_tail_call: self.is_tail_call,
            caller: self.evaluation.caller,
            frames,
            path: &self.path,
            holds_end: self.holds_end(),
        });
        let answer = self.visitor.visit(event, &Scene { program, source });
        let flow = answer.unwrap_or_else(|setback| {
            self.ending = Some(Err(setback));
            Flow::Halt
        });
        self.must_rearm |= matches!(flow, Flow::Rearm | Flow::SkipAndRearm);
        flow
    }

    /// Gives an event at which the run can be left.
    fn give_at_place(&mut self, event: Event, frames: Frames) -> Control {
        let (is_new, is_stop) = (self.after.is_reached, matches!(event, Event::Stop(_)));
        self.advance(Path::count);
        let trial = self.evaluation.trial.filter(|_| is_stop);
        let is_overdue =
            trial.is_some_and(|it| it.pass(self.path.counts(), frames, &mut self.saved_at));
        if self.give(event, frames, is_new) == Flow::Halt || self.is_at_end() {
            self.end(frames, is_stop, Reached::Halt)
        } else if is_new && is_stop && (is_overdue || self.evaluation.interrupter.is_requested()) {
            self.end(frames, is_stop, |folded| Reached::Request(Some(folded)))
        } else if !is_new && self.interrupted() {
            Control::End
        } else {
            Control::Continue
        }
    }

    fn end(&mut self, frames: Frames, is_stop: bool, reached: fn(Folded) -> Reached) -> Control {
        let graph = &self.evaluation.program.graph;
        let start = Folded::before(graph, self.evaluation.call);
        let folded = start.at(graph, self.path.counts(), frames, is_stop);
        self.ending.get_or_insert(Ok(reached(folded)));
        Control::End
    }
}

impl Observer for Relay<'_, '_> {
    fn enter(&mut self, frames: Frames, is_tail: bool) -> Control {
        let is_new = self.after.is_reached;
        if !is_tail {
            self.advance(Path::count);
            self.advance(Path::enter);
        }
        let Some(function) = frames.top().map(|frame| frame.function()) else {
            return Control::Continue;
        };
        let flow = self.give(Event::Enter { function, is_tail }, frames, is_new);
        if self.ending.is_some() || self.is_at_end() {
            return self.end(frames, false, Reached::Halt);
        }
        let is_on_the_way = self.holds_end() || (!is_new && self.after.is_within(&self.path));
        if !matches!(flow, Flow::Skip | Flow::SkipAndRearm) || is_on_the_way {
            return Control::Continue;
        }
        if self.evaluation.trial.is_none() {
            return Control::Skip;
        }
        // No visitor can tell where the expression itself leads, or a lambda that was typed in it.
        if frames.len() == 1
            || (self.muted_from.is_none() && self.evaluation.program.is_typed(function))
        {
            return Control::Continue;
        }
        self.muted_from.get_or_insert(frames.len());
        Control::Recall
    }

    fn stop(&mut self, frames: Frames, is_round: bool) -> Control {
        frames.top().map_or(Control::Continue, |frame| {
            self.give_at_place(Event::Stop(StopArrival::of(frame, is_round)), frames)
        })
    }

    fn leave(&mut self, frames: Frames, _function: NodeId, result: &Value) -> Control {
        if let Some(trial) = self.evaluation.trial.filter(|_| frames.is_empty()) {
            trial.result.replace(Some(result.clone()));
            return Control::Continue;
        }
        self.muted_from.take_if(|depth| *depth > frames.len());
        self.path.leave();
        self.give_at_place(Event::Leave(Returned::Evaluator(result)), frames)
    }

    fn fail(&mut self, frames: Frames, halt: &Halt) {
        self.advance(Path::count);
        self.end(frames, false, Reached::Halt);
        if let (Some(trial), Some(Ok(Reached::Halt(place)))) = (self.evaluation.trial, &self.ending)
        {
            trial.failure.replace(Some((halt.clone(), place.clone())));
        }
    }

    fn interrupted(&mut self) -> bool {
        self.evaluation.interrupter.is_pause_requested()
    }
}
