//! Finds the last wanted stop before a spot.
//!
//! Replay only runs forwards, so history is scanned in windows that grow as they recede. A window
//! in which the traps fire too often is given up for its later half, so the cost follows the time
//! that is undone, not the number of stops in it.

use super::folded;
use super::moment::Moment;
use super::scan::Scanner;
use super::travel::Traveller;
use super::wanted::{Found, Start, Wanted};
use crate::Error;
use crate::stream::{Evaluation, Streamed};

const WINDOW_GROWTH: u64 = 4;
/// So many traps cost about as much as beginning another window.
const FIRST_PATIENCE: usize = 32;

impl Traveller<'_> {
    pub(super) fn last(&mut self, start: &Start, wanted: &Wanted) -> Streamed<Option<Found>> {
        let is_in_folded_call = !start.spot.path.is_empty();
        if is_in_folded_call && let Some(found) = self.last_in_folded_call(start, wanted)? {
            return Ok(Some(found));
        }
        if self.trial().is_some() {
            return Ok(None);
        }
        // Frames of that folded call have no stops outside it.
        let mut wanted = wanted.clone();
        wanted.clauses.retain(|clause| {
            clause
                .frame
                .as_ref()
                .is_none_or(|frame| frame.within.is_empty())
        });
        let mut scanner = Scanner::new(self, self.past.recorded()?.control, &wanted);
        if scanner.is_idle() {
            return Ok(None);
        }
        let (mut end, mut includes_end) =
            (start.spot.moment, start.is_included && !is_in_folded_call);
        let (mut span, mut patience) = (1, FIRST_PATIENCE);
        let mut best: Option<Found> = None;
        loop {
            let floor = best
                .as_ref()
                .map_or(self.oldest_tick(), |best| best.spot.moment.tick);
            if end.tick < floor {
                return Ok(best);
            }
            let from = (end.tick + 1).saturating_sub(span).max(floor);
            let scan = scanner.scan(self, from, end, includes_end, patience)?;
            let has_found = scan.found.is_some();
            best = scan.found.or(best);
            if let Some(tick) = scan.given_up_at {
                span = (end.tick + 1 - tick) / 2;
            } else if has_found || from == floor {
                return Ok(best);
            } else {
                (end, includes_end) = (Moment::end_of(from - 1), false);
                span = span.saturating_mul(WINDOW_GROWTH);
                // Where traps fire in vain, such as for a false condition, splitting gains nothing.
                patience += scan.arrivals;
            }
        }
    }

    /// The last wanted stop before `start`, of the folded call that `start` lies in.
    fn last_in_folded_call(&self, start: &Start, wanted: &Wanted) -> Streamed<Option<Found>> {
        let Start { spot, caller, .. } = start;
        let whole = self.folded_call_at(spot.moment, *caller);
        let whole = whole.ok_or(Error::Diverged)?;
        let mut evaluation = whole.up_to(&spot.path);
        if !start.is_included {
            evaluation.until = Some((&spot.path, false));
        }
        // What is wanted usually lies near, and a trial need not run from its start for that.
        let near = whole.trial.map(|it| it.checkpoints_before(&spot.path));
        let mut last = None;
        for after in near.iter().flatten().map(Vec::as_slice).chain([&[][..]]) {
            last = folded::last_in(
                Evaluation {
                    after,
                    ..evaluation
                },
                wanted,
            )?;
            if last.is_some() {
                break;
            }
            evaluation.until = Some((after, true));
        }
        Ok(last.map(|stop| stop.found_at(spot.moment, *caller)))
    }
}
