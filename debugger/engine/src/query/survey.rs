//! Tours the run with a sifter, has a collector settle what that leaves undecided, and counts the rows.
//!
//! Invariant: its memory does not grow with the run. Verdicts are dropped once they are counted, and
//! the milestones are thinned out.

use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use super::collector::{Collector, Milestone, Purpose};
use super::printed::Printed;
use super::pulse::Pulse;
use super::rows::Progress;
use super::sieve::{self, Sieve};
use super::subject::{Kind, Subject};
use super::verdicts::{self, NO, Sifter, UNDECIDED, Verdicts, YES};
use crate::replay::{Leg, Mark, Tour, TourEnd, Traveller};
use crate::stream::{Setback, Streamed};

const FIRST_LEG: u64 = 1 << 12;
/// Bounded, because a program's ticks can suddenly slow down.
const LONGEST_LEG: u64 = 1 << 21;
/// A leg is to take about this long: many times what it costs to begin one.
const LEG_TIME: Duration = Duration::from_millis(8);
const MOST_MILESTONES: usize = 1 << 12;
/// The verdicts of a vast folded call are settled in pieces of this size.
const PIECE: u64 = 1 << 22;

/// Takes the verdicts from the arrival with this number on, before which there are so many rows.
pub(super) type Sink<'a> = dyn FnMut(u64, u64, &[u8]) -> ControlFlow<()> + 'a;

pub(super) struct Survey<'a, 'p> {
    subject: &'a Subject,
    horizon: Option<&'a Mark>,
    pulse: &'a Pulse<'p>,
    /// Those from `settled` on have yet to get their count of rows.
    pub milestones: Vec<Milestone>,
    settled: usize,
    /// Of the verdicts that have been counted.
    pub arrivals: u64,
    pub rows: u64,
    /// Absent if a pause or the sink has ended it.
    pub end: Option<TourEnd>,
    pub is_interrupted: bool,
}

impl<'a, 'p> Survey<'a, 'p> {
    pub fn new(
        subject: &'a Subject,
        horizon: Option<&'a Mark>,
        pulse: &'a Pulse<'p>,
        start: Milestone,
    ) -> Self {
        Self {
            subject,
            horizon,
            pulse,
            milestones: vec![start],
            settled: 1,
            arrivals: start.arrivals,
            rows: start.rows,
            end: None,
            is_interrupted: false,
        }
    }

    /// Goes on to the end of the run, or until the sink has had enough. A pause ends it with what it has.
    pub fn run(&mut self, traveller: &mut Traveller<'a>, sink: &mut Sink) -> Streamed<()> {
        if let Some((trial, horizon)) = traveller.trial().zip(self.horizon) {
            let (found, outcome) =
                sieve::evaluate(self.subject, self.pulse, trial.up_to(&horizon.spot.path));
            self.end = self.unless_paused(outcome)?.map(|()| TourEnd::Horizon);
            let (each, unseen) = (
                found.verdicts.clone(),
                found.count - found.verdicts.len() as u64,
            );
            return self
                .settle(traveller, vec![Verdicts { each, unseen }], sink)
                .map(drop);
        }
        let begun = Tour::begin(traveller, self.milestones[0].tick, self.horizon);
        let Some(mut tour) = self.unless_paused(begun)? else {
            return Ok(());
        };
        let outcome = match &self.subject.kind {
            Kind::Printed(text) => self.sift(
                traveller,
                &mut tour,
                &mut Printed::new(text, &self.subject.query),
                sink,
            ),
            _ => {
                let mut sieve = Sieve::new(traveller, self.subject, self.pulse, tour.copy())?;
                self.sift(traveller, &mut tour, &mut sieve, sink)
            }
        };
        self.milestones.truncate(self.settled);
        outcome
    }

    fn unless_paused<T>(&mut self, outcome: Streamed<T>) -> Streamed<Option<T>> {
        match outcome {
            Err(Setback::Requested(_)) => {
                self.is_interrupted = true;
                Ok(None)
            }
            outcome => outcome.map(Some),
        }
    }

    fn sift(
        &mut self,
        traveller: &mut Traveller<'a>,
        tour: &mut Tour<'a>,
        sifter: &mut impl Sifter,
        sink: &mut Sink,
    ) -> Streamed<()> {
        let (mut ticks, mut begun) = (FIRST_LEG, Instant::now());
        loop {
            match self.unless_paused(tour.run(ticks, sifter))? {
                Some(Leg::Done) => {
                    ticks = match begun.elapsed() < LEG_TIME {
                        true => LONGEST_LEG.min(ticks * 2),
                        false => ticks.div_ceil(2),
                    };
                    self.pass_milestone(tour.tick()?, sifter);
                    tour.leave_checkpoint(traveller)?;
                    begun = Instant::now();
                }
                Some(Leg::End(end)) => self.end = Some(end),
                Some(Leg::Halted) | None => {}
            }
            let is_over = self.end.is_some() || self.is_interrupted;
            let taken = match self.unless_paused(sifter.take(tour, traveller, is_over))? {
                Some(taken) => taken,
                None => sifter.take(tour, traveller, true)?,
            };
            if self.settle(traveller, taken, sink)?.is_break() || is_over || self.is_interrupted {
                return Ok(());
            }
            self.report(tour.tick()?, sifter.held())?;
        }
    }

    fn pass_milestone(&mut self, tick: u64, sifter: &impl Sifter) {
        if self.milestones.len() >= MOST_MILESTONES {
            self.milestones = self.milestones.iter().copied().step_by(2).collect();
            self.settled = self.settled.div_ceil(2);
        }
        if sifter.is_repeatable() {
            let (arrivals, rows) = (self.arrivals + sifter.held(), 0);
            self.milestones.push(Milestone {
                tick,
                arrivals,
                rows,
            });
        }
    }

    fn report(&self, tick: u64, held: u64) -> Streamed<()> {
        let first = self.milestones[0].tick;
        let length = self
            .horizon
            .map(|mark| mark.spot.moment.tick.saturating_sub(first).max(1));
        let percent = |length| ((tick - first) as f64 / length as f64 * 100.0).min(100.0) as u8;
        self.pulse.progress.set(Progress {
            count: self.rows,
            total: self.arrivals + held,
            percent: length.map(percent),
        });
        self.pulse.beat()
    }

    /// Decides and counts these verdicts, in pieces of a bounded size.
    fn settle(
        &mut self,
        traveller: &mut Traveller<'a>,
        all: Vec<Verdicts>,
        sink: &mut Sink,
    ) -> Streamed<ControlFlow<()>> {
        let mut piece = Vec::new();
        for Verdicts { each, mut unseen } in all {
            match piece.is_empty() {
                true => piece = each,
                false => piece.extend_from_slice(&each),
            }
            while unseen > 0 {
                let count = unseen.min(PIECE);
                piece.resize(piece.len() + count as usize, self.subject.verdict_unseen());
                unseen -= count;
                if self
                    .count(traveller, std::mem::take(&mut piece), sink)?
                    .is_break()
                {
                    return Ok(ControlFlow::Break(()));
                }
            }
        }
        self.count(traveller, piece, sink)
    }

    fn count(
        &mut self,
        traveller: &mut Traveller<'a>,
        mut verdicts: Vec<u8>,
        sink: &mut Sink,
    ) -> Streamed<ControlFlow<()>> {
        let is_whole = self.decide(traveller, &mut verdicts)?;
        let flow = sink(self.arrivals, self.rows, &verdicts);
        let (first, mut counted) = (self.arrivals, 0);
        self.arrivals += verdicts.len() as u64;
        let passed = self.milestones[self.settled..].iter_mut();
        for milestone in passed.take_while(|it| it.arrivals <= self.arrivals) {
            let before = (milestone.arrivals - first) as usize;
            self.rows += verdicts::count(&verdicts[counted..before]);
            (milestone.rows, counted) = (self.rows, before);
            self.settled += 1;
        }
        self.rows += verdicts::count(&verdicts[counted..]);
        Ok(if is_whole {
            flow
        } else {
            ControlFlow::Break(())
        })
    }

    /// Leaves no verdict undecided. After a pause it drops those from the first that it has not come to.
    fn decide(&mut self, traveller: &mut Traveller<'a>, verdicts: &mut Vec<u8>) -> Streamed<bool> {
        if memchr::memchr(UNDECIDED, verdicts).is_none() {
            return Ok(true);
        }
        let (first, asked) = (self.arrivals, verdicts.clone());
        let undecided = memchr::memchr_iter(UNDECIDED, &asked);
        let wanted = undecided.clone().map(|index| first + index as u64);
        let mut collector = Collector::new(self.subject, Purpose::Decide, self.pulse, wanted);
        if !self.is_interrupted {
            let outcome = collector.tour(traveller, self.horizon, &self.milestones);
            self.unless_paused(outcome)?;
        }
        undecided.for_each(|index| verdicts[index] = NO);
        for ordinal in collector.matches {
            verdicts[(ordinal - first) as usize] = YES;
        }
        let rest = collector.wanted.next();
        verdicts.truncate(rest.map_or(usize::MAX, |ordinal| (ordinal - first) as usize));
        Ok(rest.is_none())
    }
}
