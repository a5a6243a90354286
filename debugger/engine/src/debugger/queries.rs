//! The facade's questions about the whole run, and the moments that the user has named.

use std::collections::BTreeMap;
use std::ops::Range;

use super::complete::is_name_letter;
use super::{Debugger, State};
use crate::query::List;
use crate::replay::{Host, Landmark, Retrospect};
use crate::stream::Position;
use crate::{Destination, Error, Listing, Progress, Query, Result, Row};

impl Debugger {
    /// Answers a question about the run so far, or about all of a recording. Nothing moves, and no
    /// breakpoint is hit. A pause ends it early, with what it has.
    pub fn query(&mut self, query: &Query, progress: &mut dyn FnMut(Progress)) -> Result<Listing> {
        let mut list = List::new(&mut self.program, query)?;
        let listing = self.look_back(|run| {
            let horizon = (!run.host.is_replay())
                .then(|| run.frontier())
                .transpose()?;
            run.replay(|traveller| list.run(traveller, horizon, progress))
        })?;
        self.list = Some(list);
        Ok(listing)
    }

    /// The query whose rows [`Destination::Row`] leads to.
    pub fn last_query(&self) -> Option<&Query> {
        self.list.as_ref().map(List::query)
    }

    /// Those rows of the last query's answer that have these numbers: up to some thousands of them.
    pub fn rows(&mut self, numbers: Range<u64>) -> Result<Vec<Row>> {
        self.with_list(|list, run| run.replay(|traveller| list.rows(traveller, numbers)))
    }

    /// Names the present stop, for [`Destination::Bookmark`]. The name lasts as long as the run.
    pub fn bookmark(&mut self, name: &str) -> Result<()> {
        let is_name = name.starts_with(|first: char| !first.is_numeric())
            && name.chars().all(|it| is_name_letter(it) || it == '-');
        if !is_name || matches!(name, "start" | "end") {
            return Err(Error::BadBookmark(name.to_owned()));
        }
        self.activation(0)?;
        let mark = self.look_back(|run| run.mark())?;
        self.bookmarks.insert(name.to_owned(), mark);
        Ok(())
    }

    /// The names that have been given, in order.
    pub fn bookmarks(&self) -> Vec<String> {
        self.bookmarks.keys().cloned().collect()
    }

    /// Whether a recording is open that has to be launched before it can be asked anything.
    pub fn awaits_replay(&self) -> bool {
        self.is_replay() && self.recorded().is_none() && self.trial().is_none()
    }

    pub(super) fn forget_moments(&mut self) {
        (self.list, self.bookmarks) = (None, BTreeMap::new());
    }

    pub(super) fn landmark(&mut self, destination: &Destination) -> Result<Landmark> {
        let landmark = match *destination {
            Destination::Start => Landmark::Start,
            Destination::End => Landmark::End,
            Destination::Row(number) => self
                .with_list(|list, run| run.replay(|traveller| list.landmark(traveller, number)))?,
            Destination::Bookmark(ref name) => {
                let mark = self.bookmarks.get(name).cloned();
                Landmark::At(mark.ok_or_else(|| Error::NoBookmark(name.clone()))?)
            }
        };
        self.look_back(|run| run.host.require_history())?;
        Ok(landmark)
    }

    fn with_list<T>(
        &mut self,
        work: impl FnOnce(&mut List, &mut Retrospect) -> Result<T>,
    ) -> Result<T> {
        let mut list = self.list.take().ok_or(Error::NoList)?;
        let outcome = self.look_back(|run| work(&mut list, run));
        self.list = Some(list);
        outcome
    }

    /// Works on the history of a program that is stopped, or has ended.
    fn look_back<T>(&mut self, work: impl FnOnce(&mut Retrospect) -> Result<T>) -> Result<T> {
        if self.state() == State::Running {
            return Err(Error::Running);
        }
        self.require_history_in_code()?;
        let nowhere = &mut Position::default();
        let (mut host, position) = match &mut self.session {
            Some(session) => (session.subject.host()?, &mut session.position),
            None => (
                Host::Process(self.ended.as_mut().ok_or(Error::NotRunning)?),
                nowhere,
            ),
        };
        self.interrupter.forget_pause();
        let _wakes = self.interrupter.defer_wakes();
        if let Host::Process(running) = &mut host {
            running.begin_replay(&self.program, &self.interrupter)?;
        }
        work(&mut Retrospect {
            program: &self.program,
            interrupter: &self.interrupter,
            host,
            position,
            frame: 0,
        })
    }
}
