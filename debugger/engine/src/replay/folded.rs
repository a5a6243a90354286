//! Searches backwards inside a call that ran at compile time, by running it again in the evaluator.
//!
//! Such a run may be far too long to watch whole, since the compiler remembers results. So a pass
//! watches calls only while its allowance lasts, and skips the rest. If it skipped any after the
//! last stop that it found, the next pass begins watching at the last of those.

use super::moment::{Moment, Spot};
use super::wanted::{Found, Wanted};
use crate::StopReason;
use crate::binding::StopArrival;
use crate::stream::{Caller, Evaluation, Event, Flow, FrameId, Passed, Scene, Streamed, Visitor};

/// How many calls the first pass watches that it could skip.
const FIRST_ALLOWANCE: u64 = 2000;
const ALLOWANCE_GROWTH: u64 = 4;

/// A wanted stop in a folded call.
#[derive(Clone)]
pub(super) struct FoldedStop {
    path: Vec<u64>,
    is_tail_call: bool,
    stop: StopArrival,
    reason: Option<StopReason>,
}

impl FoldedStop {
    /// The stop in the run that a frame with this caller makes at this moment.
    pub fn found_at(self, moment: Moment, caller: Caller) -> Found {
        let path = self.path;
        Found {
            frame: FrameId::new(caller, &path[..path.len() - 1], self.is_tail_call),
            spot: Spot { moment, path },
            stop: Some(self.stop),
            reason: self.reason,
        }
    }
}

/// The last wanted stop among the events of an evaluation.
pub(super) fn last_in(evaluation: Evaluation, wanted: &Wanted) -> Streamed<Option<FoldedStop>> {
    let is_tail_call = evaluation.program.graph.is_tail_call(evaluation.call);
    let (mut from, mut allowance) = (evaluation.after.to_vec(), FIRST_ALLOWANCE);
    let mut end: Option<Vec<u64>> = None;
    loop {
        let mut pass = Pass {
            wanted,
            allowance,
            found: None,
            found_at: Passed::default(),
            skipped: Passed::default(),
        };
        let part = Evaluation {
            after: &from,
            until: end.as_deref().map(|end| (end, false)).or(evaluation.until),
            ..evaluation
        };
        part.run(&mut pass)?;
        if pass.skipped.counts > pass.found_at.counts {
            from = pass.skipped.counts;
        } else if pass.found.is_some() || from == evaluation.after {
            return Ok(pass.found.map(|(stop, reason)| FoldedStop {
                path: pass.found_at.counts,
                is_tail_call,
                stop,
                reason,
            }));
        } else {
            end = Some(std::mem::replace(&mut from, evaluation.after.to_vec()));
            allowance = allowance.saturating_mul(ALLOWANCE_GROWTH);
        }
    }
}

struct Pass<'a> {
    wanted: &'a Wanted<'a>,
    allowance: u64,
    /// The last wanted stop, and why a breakpoint stops there.
    found: Option<(StopArrival, Option<StopReason>)>,
    found_at: Passed,
    /// The start of the last call that was skipped for want of allowance.
    skipped: Passed,
}

impl Visitor for Pass<'_> {
    fn visit(&mut self, event: Event, scene: &Scene) -> Streamed<Flow> {
        match (event, scene.path()) {
            (Event::Enter { is_tail, .. }, _) if is_tail || scene.holds_end() => {}
            (Event::Enter { function, .. }, Some(path)) => {
                if !self.wanted.may_be_in(function, scene) {
                    return Ok(Flow::Skip);
                }
                let Some(left) = self.allowance.checked_sub(1) else {
                    self.skipped.move_to(path);
                    return Ok(Flow::Skip);
                };
                self.allowance = left;
            }
            (Event::Stop(stop), Some(path)) => {
                if let Some(reason) = self.wanted.judge(Some(stop), scene) {
                    self.found = Some((stop, reason));
                    self.found_at.move_to(path);
                }
            }
            _ => {}
        }
        Ok(Flow::Go)
    }
}
