//! Searches backwards inside a call that ran at compile time, by running it again in the evaluator.
//!
//! Such a run may be far too long to watch whole, since the compiler remembers results. So a pass
//! watches calls only while its allowance lasts, and skips the rest. If it skipped any after the
//! last stop that it found, the next pass begins watching at the last of those.

mod path;

use resid_eval::{Control, Frames, Halt, Observer};
use resid_graph::{AnchorKind, NodeId, Value};
use rustc_hash::FxHashMap;

use path::{Bookmark, Marker, Path};

use super::moment::{Moment, Spot};
use super::search::Start;
use super::travel::{Replayed, Traveller};
use super::wanted::{self, Caller, Found, FrameId, Wanted};
use crate::breakpoints::{StopArrival, Surroundings};
use crate::program::Program;
use crate::run::{Folded, Position, snapshot};
use crate::stack::Activation;
use crate::values::Reader;
use crate::{Error, Interrupter, StopReason};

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
        let call = &self.path[..self.path.len() - 1];
        let within = wanted::within(call, self.is_tail_call).to_vec();
        Found {
            spot: Spot {
                moment,
                path: self.path,
            },
            frame: FrameId { caller, within },
            stop: Some(self.stop),
            reason: self.reason,
        }
    }
}

/// The last wanted stop in the whole of a folded call, which a frame with this caller makes.
pub(super) fn last_in(
    traveller: &Traveller,
    call: NodeId,
    caller: Caller,
    wanted: &Wanted,
) -> Replayed<Option<FoldedStop>> {
    Run::new(traveller, call, caller, wanted).last(None, false)
}

/// The last wanted stop before `start`, of the folded call that `start` lies in.
pub(super) fn last_before(
    traveller: &Traveller,
    start: &Start,
    wanted: &Wanted,
) -> Replayed<Option<Found>> {
    let Spot { moment, path } = &start.spot;
    let call = moment
        .point
        .and_then(|point| call_at(traveller.program, point.pc));
    let run = Run::new(
        traveller,
        call.ok_or(Error::Diverged)?,
        start.caller,
        wanted,
    );
    let last = run.last(Some(path.clone()), start.is_included)?;
    Ok(last.map(|stop| stop.found_at(*moment, start.caller)))
}

/// The position of a process that is at `pc`, and at the stop with this path if it is not empty.
pub(super) fn position_at(traveller: &Traveller, pc: u64, path: &[u64]) -> Replayed<Position> {
    let program = traveller.program;
    let Some(call) = call_at(program, pc) else {
        return Ok(Position::default());
    };
    let mut folded = Folded::before(&program.graph, call);
    if !path.is_empty() {
        let wanted = Wanted::default();
        let run = Run::new(traveller, call, Caller::NONE, &wanted);
        let mut pass = Pass::new(&run, &[], Some(path), 0);
        pass.landing = Some(&mut folded);
        run.watch(&mut pass)?;
        folded.path = path.to_vec();
    }
    Ok(Position::in_folded_call(folded))
}

fn call_at(program: &Program, pc: u64) -> Option<NodeId> {
    let anchor = program.anchor_at(pc)?;
    (anchor.kind == AnchorKind::FoldedCall).then_some(anchor.node)
}

/// One folded call, and what is wanted of it.
struct Run<'a> {
    traveller: &'a Traveller<'a>,
    call: NodeId,
    is_tail_call: bool,
    caller: Caller,
    wanted: &'a Wanted<'a>,
}

impl<'a> Run<'a> {
    fn new(
        traveller: &'a Traveller<'a>,
        call: NodeId,
        caller: Caller,
        wanted: &'a Wanted<'a>,
    ) -> Self {
        let is_tail_call = traveller.program.graph.is_tail_call(call);
        Self {
            traveller,
            call,
            is_tail_call,
            caller,
            wanted,
        }
    }

    fn last(
        &self,
        mut end: Option<Vec<u64>>,
        mut includes_end: bool,
    ) -> Replayed<Option<FoldedStop>> {
        let (mut from, mut allowance) = (Vec::new(), FIRST_ALLOWANCE);
        loop {
            let mut pass = Pass::new(self, &from, end.as_deref(), allowance);
            pass.includes_end = includes_end;
            self.watch(&mut pass)?;
            let Pass {
                found,
                found_at,
                skipped,
                ..
            } = pass;
            if skipped.counts > found_at.counts {
                from = skipped.counts;
            } else if found.is_some() || from.is_empty() {
                let (path, is_tail_call) = (found_at.counts, self.is_tail_call);
                return Ok(found.map(|(stop, reason)| FoldedStop {
                    path,
                    is_tail_call,
                    stop,
                    reason,
                }));
            } else {
                (end, includes_end) = (Some(std::mem::take(&mut from)), false);
                allowance = allowance.saturating_mul(ALLOWANCE_GROWTH);
            }
        }
    }

    fn watch(&self, pass: &mut Pass) -> Replayed<()> {
        let graph = &self.traveller.program.graph;
        match resid_eval::replay(graph, self.call, pass) {
            Ok(_) | Err(Halt::Ended) => self.traveller.heed_requests(),
            Err(halt) => Err(Error::replay(graph, self.call, halt).into()),
        }
    }
}

/// Watches the events from one path up to another.
struct Pass<'a> {
    run: &'a Run<'a>,
    program: &'a Program,
    interrupter: &'a Interrupter,
    path: Path,
    from: Marker<'a>,
    end: Option<Marker<'a>>,
    includes_end: bool,
    allowance: u64,
    /// The last wanted stop, and why a breakpoint stops there.
    found: Option<(StopArrival, Option<StopReason>)>,
    found_at: Bookmark,
    /// The start of the last call that was skipped for want of allowance.
    skipped: Bookmark,
    /// Where to leave the frames that there are at the end.
    landing: Option<&'a mut Folded>,
}

impl<'a> Pass<'a> {
    fn new(run: &'a Run<'a>, from: &'a [u64], end: Option<&'a [u64]>, allowance: u64) -> Self {
        Self {
            run,
            program: run.traveller.program,
            interrupter: run.traveller.interrupter,
            path: Path::new(),
            from: Marker::new(from),
            end: end.map(Marker::new),
            includes_end: false,
            allowance,
            found: None,
            found_at: Bookmark::default(),
            skipped: Bookmark::default(),
            landing: None,
        }
    }

    /// Changes the path, and says whether that ends the pass.
    fn advance(&mut self, change: fn(&mut Path)) -> bool {
        change(&mut self.path);
        self.from.follow(&self.path);
        self.found_at.follow(&self.path);
        self.skipped.follow(&self.path);
        self.end.as_mut().is_some_and(|end| {
            end.follow(&self.path);
            end.is_reached
        })
    }

    fn judge(&mut self, frame: resid_eval::Frame, is_round: bool) {
        let (
            program,
            Run {
                wanted,
                caller,
                is_tail_call,
                ..
            },
        ) = (self.program, self.run);
        let stop = StopArrival::of(frame, is_round);
        let arrival = stop.folded();
        let within = wanted::within(self.path.call(), *is_tail_call);
        let mut is_included = wanted.includes(program, *caller, within, stop);
        let breakpoints = wanted
            .breakpoints
            .filter(|all| all.any_at(program, arrival));
        let mut reason = None;
        if breakpoints.is_some() || (is_included && wanted.test.is_some()) {
            let frame = snapshot(&program.graph, frame, &mut FxHashMap::default());
            let reader = Reader::new(program, None);
            let at = Surroundings {
                reader: &reader,
                frame: Some(Activation::Folded(&frame)),
            };
            reason = breakpoints.and_then(|all| all.judge_in_reverse(program, arrival, at));
            is_included = is_included && wanted.test.is_none_or(|test| test(at));
        }
        if is_included || reason.is_some() {
            self.found = Some((stop, reason));
            self.found_at.move_to(&self.path);
        }
    }

    /// Whether to watch the call that has just begun.
    fn watches(&mut self, function: NodeId) -> bool {
        let Run {
            wanted,
            caller,
            is_tail_call,
            ..
        } = self.run;
        let leads_to = |marker: &Marker| marker.is_within(&self.path);
        if leads_to(&self.from) || self.end.as_ref().is_some_and(leads_to) {
            return true;
        }
        let replaces = wanted::within(self.path.call(), *is_tail_call).is_empty();
        if !self.from.is_reached || !wanted.may_be_in(function, replaces.then_some(*caller)) {
            return false;
        }
        if self.allowance == 0 {
            self.skipped.move_to(&self.path);
            return false;
        }
        self.allowance -= 1;
        true
    }
}

impl Observer for Pass<'_> {
    fn enter(&mut self, frames: Frames, _is_tail: bool) -> Control {
        let Some(callee) = frames.top().filter(|_| frames.len() > self.path.frames()) else {
            return Control::Continue;
        };
        if self.advance(Path::count) || self.advance(Path::enter) {
            Control::End
        } else if self.watches(callee.function()) {
            Control::Continue
        } else {
            Control::Skip
        }
    }

    fn stop(&mut self, frames: Frames, is_round: bool) -> Control {
        let is_end = self.advance(Path::count);
        if let Some(frame) = frames.top()
            && self.from.is_reached
            && (self.includes_end || !is_end)
        {
            self.judge(frame, is_round);
        }
        if let Some(folded) = self.landing.as_mut().filter(|_| is_end) {
            folded.show(&self.program.graph, frames, true);
        }
        if is_end || self.interrupted() {
            Control::End
        } else {
            Control::Continue
        }
    }

    fn leave(&mut self, _frames: Frames, _function: NodeId, _result: &Value) -> Control {
        self.path.leave();
        if self.advance(Path::count) {
            Control::End
        } else {
            Control::Continue
        }
    }

    fn interrupted(&mut self) -> bool {
        self.interrupter.is_requested()
    }
}
