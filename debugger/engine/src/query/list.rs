//! The answer to the last query, from which any of its rows can be had.

use std::collections::VecDeque;
use std::ops::{ControlFlow, Range};
use std::time::{Duration, Instant};

use rustc_hash::FxHashMap;

use super::collector::{Collector, Milestone, Purpose};
use super::pulse::Pulse;
use super::rows::{Listing, Progress, Query, Row};
use super::subject::Subject;
use super::survey::Survey;
use super::verdicts::YES;
use crate::program::Program;
use crate::replay::{Landmark, Mark, TourEnd, Traveller};
use crate::stream::{Setback, Streamed};
use crate::{Error, Location, Result};

/// A listing has so many of the first rows, and of the last.
const SHOWN: usize = 20;
/// The most rows that are read at once, and whose landmarks are kept.
const MOST_ROWS: u64 = 1 << 12;
/// How long rows are read for after a pause.
const GRACE: Duration = Duration::from_secs(2);

pub(crate) struct List {
    subject: Subject,
    /// The newest moment when it was made; absent for a recording.
    horizon: Option<Mark>,
    milestones: Vec<Milestone>,
    count: u64,
    /// Of rows that have been read, by number.
    landmarks: FxHashMap<u64, Landmark>,
}

impl List {
    /// Checks a query. It has no rows until it has been run.
    pub fn new(program: &mut Program, query: &Query) -> Result<Self> {
        Ok(Self {
            subject: Subject::new(program, query)?,
            horizon: None,
            milestones: Vec::new(),
            count: 0,
            landmarks: FxHashMap::default(),
        })
    }

    pub fn query(&self) -> &Query {
        &self.subject.query
    }

    pub fn run(
        &mut self,
        traveller: &mut Traveller,
        horizon: Option<Mark>,
        report: &mut dyn FnMut(Progress),
    ) -> Streamed<Listing> {
        self.horizon = horizon;
        let pulse = Pulse::new(report);
        let start = Milestone {
            tick: traveller.oldest_tick(),
            arrivals: 0,
            rows: 0,
        };
        let begins_at = traveller.late_start(self.horizon.as_ref())?;
        let (mut first, mut last) = (Vec::new(), VecDeque::new());
        let mut survey = Survey::new(&self.subject, self.horizon.as_ref(), &pulse, start);
        survey.run(&mut traveller.reborrow(), &mut |start, _, verdicts| {
            let mut rows = memchr::memchr_iter(YES, verdicts).map(|index| start + index as u64);
            first.extend(rows.by_ref().take(SHOWN - first.len()));
            let newest: Vec<_> = rows.rev().take(SHOWN).collect();
            last.extend(newest.into_iter().rev());
            last.drain(..last.len().saturating_sub(SHOWN));
            ControlFlow::Continue(())
        })?;
        let Survey {
            milestones,
            arrivals,
            rows,
            end,
            is_interrupted,
            ..
        } = survey;
        (self.milestones, self.count) = (milestones, rows);
        if is_interrupted {
            pulse.deadline.set(Some(Instant::now() + GRACE));
        }
        let later = rows + 1 - last.len() as u64;
        let wanted: Vec<_> = (1..).zip(first).chain((later..).zip(last)).collect();
        let (shown, is_whole) = self.read(traveller, &pulse, Purpose::Read, &wanted)?;
        Ok(Listing {
            rows: shown,
            count: rows,
            total: arrivals,
            begins_at: begins_at.map(|node| Location::of(&traveller.program.graph, node)),
            is_interrupted: is_interrupted || !is_whole,
            has_diverged: end == Some(TourEnd::Diverged),
        })
    }

    /// The first of those rows with these numbers that exist.
    pub fn rows(&mut self, traveller: &mut Traveller, numbers: Range<u64>) -> Streamed<Vec<Row>> {
        self.fetch(traveller, numbers, Purpose::Read)
    }

    /// Where a row leads.
    pub fn landmark(&mut self, traveller: &mut Traveller, number: u64) -> Streamed<Landmark> {
        if !self.landmarks.contains_key(&number) {
            self.fetch(traveller, number..number.saturating_add(1), Purpose::Locate)?;
        }
        let count = self.count;
        Ok(self
            .landmarks
            .get(&number)
            .ok_or(Error::NoRow { number, count })?
            .clone())
    }

    fn fetch(
        &mut self,
        traveller: &mut Traveller,
        numbers: Range<u64>,
        purpose: Purpose,
    ) -> Streamed<Vec<Row>> {
        let start = numbers.start.max(1);
        let numbers = start
            ..numbers
                .end
                .min(self.count + 1)
                .min(start.saturating_add(MOST_ROWS));
        if numbers.is_empty() {
            return Ok(Vec::new());
        }
        let ignore = &mut drop;
        let pulse = Pulse::new(ignore);
        let wanted = self.find(traveller, &pulse, numbers)?;
        match self.read(traveller, &pulse, purpose, &wanted)? {
            (rows, true) => Ok(rows),
            _ => Err(Error::Interrupted.into()),
        }
    }

    /// Each of these rows with the number of its arrival, by a survey of the part that holds them.
    fn find(
        &self,
        traveller: &mut Traveller,
        pulse: &Pulse,
        numbers: Range<u64>,
    ) -> Streamed<Vec<(u64, u64)>> {
        let start = self
            .milestones
            .partition_point(|it| it.rows < numbers.start)
            - 1;
        let mut survey = Survey::new(
            &self.subject,
            self.horizon.as_ref(),
            pulse,
            self.milestones[start],
        );
        let mut found = Vec::new();
        let count = (numbers.end - numbers.start) as usize;
        survey.run(
            &mut traveller.reborrow(),
            &mut |start, earlier, verdicts| {
                let rows = (earlier + 1..numbers.end).zip(memchr::memchr_iter(YES, verdicts));
                let rows = rows.filter(|(number, _)| numbers.contains(number));
                found.extend(rows.map(|(number, index)| (number, start + index as u64)));
                match found.len() == count {
                    true => ControlFlow::Break(()),
                    false => ControlFlow::Continue(()),
                }
            },
        )?;
        match found.len() == count {
            true => Ok(found),
            false if survey.is_interrupted => Err(Error::Interrupted.into()),
            false => Err(Error::Diverged.into()),
        }
    }

    /// Reads rows, given their numbers and those of their arrivals. Says whether no pause came first.
    fn read(
        &mut self,
        traveller: &mut Traveller,
        pulse: &Pulse,
        purpose: Purpose,
        wanted: &[(u64, u64)],
    ) -> Streamed<(Vec<Row>, bool)> {
        let traveller = &mut traveller.reborrow();
        let ordinals = wanted.iter().map(|&(_, ordinal)| ordinal);
        let mut collector = Collector::new(&self.subject, purpose, pulse, ordinals);
        let mut outcome = collector.tour(traveller, self.horizon.as_ref(), &self.milestones);
        if self.landmarks.len() as u64 > MOST_ROWS {
            self.landmarks.clear();
        }
        let mut rows = Vec::new();
        for (mut draft, &(number, _)) in collector.drafts.into_iter().zip(wanted) {
            // A calling line must not be wrong, so even after a pause it is searched for.
            if let Err(setback) = draft.complete(traveller, &self.subject) {
                outcome = Err(setback);
                break;
            }
            self.landmarks.insert(number, draft.landmark);
            rows.push(Row {
                number,
                ..draft.row
            });
        }
        match outcome {
            Ok(()) => Ok((rows, true)),
            Err(Setback::Requested(_)) => Ok((rows, false)),
            Err(failure) => Err(failure),
        }
    }
}
