//! The facade's view of history. The motions that go backwards begin with `resume`, like any other.

use super::{Session, Subject};

use crate::expression::Expression;
use crate::replay::{Host, Retrospect, Running};
use crate::stack::FoldedFrame;
use crate::stream::Position;
use crate::{Datum, Debugger, Error, HistoryStatus, Motion, Result, State};

impl Subject {
    /// What has the history of its frames.
    pub(super) fn host(&mut self) -> Result<Host<'_>> {
        match self {
            Self::Live(running) => Ok(Host::Process(running)),
            Self::Trial(run) => Ok(Host::Trial(run)),
            Self::Core(_) => Err(Error::NoHistory("a core file holds only one moment")),
        }
    }
}

impl Debugger {
    /// Whether there is history to go back in, perhaps of a program that has ended.
    fn can_go_back(&self) -> bool {
        self.trial().is_some() || self.recorded().is_some_and(Running::has_history)
    }

    /// How much of the run is kept.
    pub fn history(&self) -> HistoryStatus {
        let limit = self.history_limit;
        let unrecorded = HistoryStatus {
            limit,
            ..HistoryStatus::default()
        };
        self.recorded()
            .map_or(unrecorded, |running| running.history_status(limit))
    }

    /// Bounds the memory of this run's history and of later ones'. Zero turns recording off.
    pub fn set_history_limit(&mut self, bytes: u64) -> Result<()> {
        if let Some(Session {
            subject: Subject::Live(running),
            ..
        }) = &mut self.session
        {
            running.limit_history(&self.program, bytes)?;
        }
        self.ended.take_if(|_| bytes < self.history_limit);
        self.history_limit = bytes;
        Ok(())
    }

    /// Whether a value, or a part of it, reads `<moved at line N>`. Evaluating its variable recovers it.
    pub fn is_moved(&self, datum: &Datum) -> bool {
        self.reader().moved_at(datum).is_some()
    }

    /// If an expression reads moved variables that history still has, the frame with them put back.
    pub(super) fn restore_moved(
        &mut self,
        frame: usize,
        expression: &Expression,
    ) -> Result<Option<FoldedFrame>> {
        let (program, graph) = (&self.program, self.graph());
        let Some(activation) = self.scope(frame)?.filter(|_| self.can_go_back()) else {
            return Ok(None);
        };
        let read = expression.variables(graph).into_iter();
        let read: Vec<_> = read.map(|variable| graph.name(variable)).collect();
        let (function, node) = (activation.function(program), activation.node(program));
        let (mut values, mut moved) = (Vec::new(), Vec::new());
        for variable in activation.variables(program) {
            if read.contains(&graph.name(variable)) {
                let datum = activation.datum(program, variable);
                moved.extend(
                    self.reader()
                        .moved_at(&datum)
                        .map(|line| (values.len(), line)),
                );
                values.push((variable, datum.place));
            }
        }
        for &(index, line) in &moved {
            let (variable, place) = &mut values[index];
            if let Some(intact) = self.retrospect(frame)?.recover(function, *variable, line)? {
                *place = intact;
            }
        }
        Ok((!moved.is_empty()).then_some(FoldedFrame {
            function,
            node,
            is_at_stop: false,
            values,
        }))
    }

    /// Records the program that has just been launched.
    pub(super) fn record_from_start(&mut self) -> Result<()> {
        let (limit, is_replay) = (self.history_limit, self.is_replay());
        let Retrospect {
            program, mut host, ..
        } = self.retrospect(0)?;
        let running = host.running()?;
        running.is_replay = is_replay;
        running.record_from_start(program, limit)
    }

    /// Ends the session of a program that has ended, but keeps its history.
    pub(super) fn keep_ended(&mut self) {
        let subject = self.session.take().map(|session| session.subject);
        self.end_session();
        if let Some(Subject::Live(running)) = subject {
            self.ended = running.has_history().then_some(running);
        }
    }

    /// Refuses a motion that cannot go back. One that goes back from the end reopens the session.
    pub(super) fn prepare_to_go_back(&mut self, motion: &Motion) -> Result<()> {
        if let (
            State::Idle,
            Motion::ReverseContinue | Motion::ReverseStep | Motion::ReverseNext | Motion::Goto(_),
        ) = (self.state(), motion)
            && let Some(running) = self.ended.take()
        {
            let (subject, position) = (Subject::Live(running), Position::default());
            self.session = Some(Session {
                subject,
                position,
                goal: None,
                stop: None,
            });
        }
        match *motion {
            Motion::ReverseFinish(frame)
                if self.activation(frame).is_ok() && self.activation(frame + 1).is_err() =>
            {
                return Err(Error::NoCaller);
            }
            Motion::ReverseFinish(frame) => _ = self.activation(frame)?,
            _ => {}
        }
        self.retrospect(0)?.host.require_history()
    }

    pub(super) fn recorded(&self) -> Option<&Running> {
        let session = self.aside.first().map_or(&self.session, |it| &it.session);
        match session.as_ref().map(|session| &session.subject) {
            Some(Subject::Live(running)) => Some(running),
            _ => self.ended.as_deref(),
        }
    }

    pub(super) fn retrospect(&mut self, frame: usize) -> Result<Retrospect<'_>> {
        self.require_history_in_code()?;
        let Session {
            subject, position, ..
        } = self.session.as_mut().ok_or(Error::NotRunning)?;
        let host = subject.host()?;
        self.interrupter.forget_pause();
        Ok(Retrospect {
            program: &self.program,
            interrupter: &self.interrupter,
            host,
            position,
            frame,
        })
    }
}
