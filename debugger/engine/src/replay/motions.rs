//! The motions that go backwards. Each is a search or two, and ends before a statement has run.
//!
//! Invariant: a motion that fails or is interrupted leaves the user where they were.

use resid_graph::NodeId;

use super::here::Here;
use super::moment::Mark;
use super::retrospect::Retrospect;
use super::travel::Traveller;
use super::wanted::{Found, Start, Stops, Wanted};
use crate::binding::StopArrival;
use crate::breakpoints::Breakpoints;
use crate::program::Program;
use crate::stream::Streamed;
use crate::{Error, Motion, StopReason};

impl Retrospect<'_> {
    pub fn go_back(
        &mut self,
        motion: &Motion,
        breakpoints: &Breakpoints,
        passes_library: bool,
    ) -> Streamed<StopReason> {
        let here = self.here()?;
        let lead = self.host.leads().last.clone();
        let present = self.frontier()?.spot.moment;
        let mut traveller = self.traveller()?;
        let is_cut = traveller.past.is_cut();
        let with_breakpoints = |wanted| Wanted {
            breakpoints: Some(breakpoints),
            ..wanted
        };
        let found = match *motion {
            Motion::ReverseStep => {
                let stops = match passes_library {
                    true => Stops::OutsideLibrary,
                    false => Stops::All,
                };
                traveller.previous_line(&here, Wanted::anywhere(stops), breakpoints)?
            }
            Motion::ReverseNext if here.is_entering => {
                let calls = match traveller.follows_other_call(&here, &here.start)? {
                    true => Wanted::in_frames(here.caller_stops()),
                    false => here.or_in_caller(Stops::All),
                };
                traveller.previous_line(&here, calls, breakpoints)?
            }
            Motion::ReverseNext => {
                traveller.previous_line(&here, here.or_in_caller(Stops::All), breakpoints)?
            }
            Motion::ReverseFinish(_) => traveller.last(
                &here.start,
                &with_breakpoints(Wanted::in_frames(here.caller_stops())),
            )?,
            Motion::Origin => {
                let Here { start, frame, .. } = lead.ok_or(Error::NoTrail)?.here;
                Some(Found {
                    spot: start.spot,
                    frame,
                    stop: None,
                    reason: None,
                })
            }
            _ => traveller.last(&here.start, &with_breakpoints(Wanted::default()))?,
        };
        let (spot, reason) = match found {
            Some(found) => (Some(found.spot), found.reason.unwrap_or(StopReason::Step)),
            None => (
                traveller.first_spot(here.start.spot.moment)?,
                StopReason::HistoryStart { is_cut },
            ),
        };
        if let Some(spot) = spot {
            self.move_to(&Mark::at(spot), present)?;
        }
        Ok(reason)
    }
}

impl Traveller<'_> {
    /// The last wanted stop at which a step forwards would have ended, or a breakpoint on the way.
    fn previous_line(
        &mut self,
        here: &Here,
        wanted: Wanted,
        breakpoints: &Breakpoints,
    ) -> Streamed<Option<Found>> {
        let program = self.program;
        let enters_calls = wanted.deepest().is_none();
        let mut wanted = Wanted {
            breakpoints: Some(breakpoints),
            ..wanted
        };
        let Some(mut found) = self.last(&here.start, &wanted)? else {
            return Ok(None);
        };
        while let (None, Some(stop)) = (&found.reason, found.stop)
            && may_continue_line(program, stop)
        {
            if !enters_calls {
                wanted.clauses = Wanted::in_frames([(found.frame.clone(), Stops::All)]).clauses;
            }
            let Some(earlier) = self.last(&Start::before(&found), &wanted)? else {
                break;
            };
            let line = |stop: StopArrival| program.graph.line(stop.node);
            let is_on_the_way = match earlier.frame == found.frame {
                true => earlier
                    .stop
                    .is_none_or(|earlier| line(earlier) == line(stop)),
                false => !enters_calls,
            };
            if !is_on_the_way {
                break;
            }
            found = earlier;
        }
        Ok(Some(found))
    }

    /// The statement whose tail call began the activation that is at its first stop, if one did.
    pub fn tail_call_before(&mut self, here: &Here) -> Streamed<Option<NodeId>> {
        if self.follows_other_call(here, &here.start)? {
            return Ok(None);
        }
        let last = self.last(&here.start, &here.or_in_caller(Stops::All))?;
        let own = last.filter(|found| found.frame == here.frame);
        Ok(own.and_then(|found| Some(found.stop?.node)))
    }

    /// Whether the activation that begins at `start` is one of many that the runtime calls from one
    /// place, and so no round of a loop.
    pub(super) fn follows_other_call(&mut self, here: &Here, start: &Start) -> Streamed<bool> {
        if !here.is_called_back {
            return Ok(false);
        }
        let last = self.last(start, &here.or_in_caller(Stops::All))?;
        Ok(last.is_some_and(|last| here.is_other_call(self.program, &last)))
    }
}

/// Whether a stop may follow another on its line, so that a step forwards would pass it.
fn may_continue_line(program: &Program, stop: StopArrival) -> bool {
    let graph = &program.graph;
    let stops = program.stops_of(graph.checked(stop.function));
    let mut earlier = stops.take_while(|other| graph.origin(other.node) != graph.origin(stop.node));
    !stop.is_round && earlier.any(|other| graph.line(other.node) == graph.line(stop.node))
}
