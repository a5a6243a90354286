//! The motions that go backwards. Each is a search or two, and ends before a statement has run.
//!
//! Invariant: a motion that fails or is interrupted leaves the user where they were.

use resid_graph::{NodeId, Op};

use super::here::Here;
use super::retrospect::Retrospect;
use super::travel::Traveller;
use super::wanted::{Found, Start, Stops, Wanted};
use crate::binding::StopArrival;
use crate::breakpoints::Breakpoints;
use crate::expression::Surroundings;
use crate::program::Program;
use crate::stack::Activation;
use crate::stream::Streamed;
use crate::values::Reader;
use crate::{Error, Motion, StopReason, Style};

impl Retrospect<'_> {
    pub fn go_back(&mut self, motion: &Motion, breakpoints: &Breakpoints) -> Streamed<StopReason> {
        let here = self.here()?;
        let captured = self.captured_text(motion);
        let present = self.running.history.present();
        let present = present.unwrap_or(here.start.spot.moment);
        let mut traveller = self.traveller()?;
        let is_cut = traveller.recording.checkpoints.is_cut;
        let with_breakpoints = |wanted| Wanted {
            breakpoints: Some(breakpoints),
            ..wanted
        };
        let found = match *motion {
            Motion::ReverseStep => {
                traveller.previous_line(&here, Wanted::anywhere(Stops::All), breakpoints)?
            }
            Motion::ReverseNext if here.is_entering => {
                let calls = traveller.ways_in(&here, &here.start)?;
                traveller.previous_line(&here, calls, breakpoints)?
            }
            Motion::ReverseNext => {
                traveller.previous_line(&here, here.or_in_caller(Stops::All), breakpoints)?
            }
            Motion::ReverseFinish(_) => traveller.last(
                &here.start,
                &with_breakpoints(Wanted::in_frames(here.caller_stops())),
            )?,
            Motion::Origin(_, variable) => Some(
                traveller
                    .origin(&here, variable, captured)?
                    .ok_or(Error::BeforeHistory)?,
            ),
            _ => traveller.last(&here.start, &with_breakpoints(Wanted::default()))?,
        };
        let (spot, reason) = match found {
            Some(found) => (Some(found.spot), found.reason.unwrap_or(StopReason::Step)),
            None => (
                traveller.first_spot(here.start.spot.moment)?,
                StopReason::HistoryStart { is_cut },
            ),
        };
        let Some(spot) = spot else {
            return Ok(reason);
        };
        let visit = traveller.visit(&spot, present)?;
        *self.position = visit.position;
        if spot.moment == present {
            // Only the place in a folded call differs, and the program itself is there.
            self.running.return_to_present();
        } else {
            self.running.stand_in(visit.copy, visit.way);
        }
        self.running.instance.process.set_arrived(true);
        Ok(reason)
    }

    /// How the variable of an `Origin` reads, if a closure captured it.
    fn captured_text(&self, motion: &Motion) -> Option<String> {
        let (program, &Motion::Origin(index, variable)) = (self.program, motion) else {
            return None;
        };
        let process = &self.running.instance.process;
        let frame = self.position.stack(program, process).get(index)?;
        let text = || {
            Reader::new(program, Some(process))
                .text(&frame.datum(program, variable), Style::default())
        };
        (program.graph.op(program.graph.checked(variable)) == Op::Capture).then(text)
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

    /// The stops that can have led to the activation of the frame that begins at `start`.
    fn ways_in(&mut self, here: &Here, start: &Start) -> Streamed<Wanted<'static>> {
        let wanted = here.or_in_caller(Stops::All);
        let last = if here.is_called_back {
            self.last(start, &wanted)?
        } else {
            None
        };
        Ok(match last {
            Some(last) if here.is_other_call(self.program, &last) => {
                Wanted::in_frames(here.caller_stops())
            }
            _ => wanted,
        })
    }

    /// The statement that bound a variable of the frame, or made the call that passed it.
    fn origin(
        &mut self,
        here: &Here,
        variable: NodeId,
        captured: Option<String>,
    ) -> Streamed<Option<Found>> {
        let program = self.program;
        let graph = &program.graph;
        let variable = graph.checked(variable);
        if graph.op(variable) == Op::Param {
            let inclusive = Start {
                is_included: true,
                ..here.start.clone()
            };
            let first = Wanted::in_frames([(here.frame.clone(), Stops::First)]);
            let Some(first) = self.last(&inclusive, &first)? else {
                return Ok(None);
            };
            let start = Start::before(&first);
            let calls = self.ways_in(here, &start)?;
            return self.last(&start, &calls);
        }
        let statement = binding_statement(program, variable).ok_or(Error::BeforeHistory)?;
        let Some(captured) = captured else {
            return self.last(
                &here.start,
                &Wanted::in_frames([(here.frame.clone(), statement)]),
            );
        };
        // The statement may have made other closures since, so the value has to tell them apart.
        let test = |at: Surroundings| {
            at.frame
                .is_some_and(|frame| reads_as(at.reader, frame, variable, &captured))
        };
        self.last(
            &here.start,
            &Wanted {
                test: Some(&test),
                ..Wanted::anywhere(statement)
            },
        )
    }
}

/// Whether a stop may follow another on its line, so that a step forwards would pass it.
fn may_continue_line(program: &Program, stop: StopArrival) -> bool {
    let graph = &program.graph;
    let stops = program.stops_of(graph.checked(stop.function));
    let mut earlier = stops.take_while(|other| graph.origin(other.node) != graph.origin(stop.node));
    !stop.is_round && earlier.any(|other| graph.line(other.node) == graph.line(stop.node))
}

/// The statement that declares a checked variable; for a capture, the one that makes the closure.
fn binding_statement(program: &Program, variable: NodeId) -> Option<Stops> {
    let graph = &program.graph;
    let declares = |node: NodeId| match (graph.op(node), graph.def(node)) {
        (Op::MakeClosure, Some(code)) => graph.captures(code).contains(&variable),
        _ => node == variable && graph.op(node) != Op::Capture,
    };
    let line = graph.line(variable);
    let functions = program.functions_on(graph.span(variable).file, &(line..=line));
    functions.into_iter().find_map(|function| {
        let declaration = graph.descendants(function).find(|&node| declares(node))?;
        let path = graph.path(function, declaration)?;
        let statement = path.into_iter().rfind(|&node| graph.is_stop(node))?;
        Some(Stops::Statement(function, graph.origin(statement)))
    })
}

/// Whether the frame has no variable named like this one, or one with this text.
fn reads_as(reader: &Reader, frame: Activation, variable: NodeId, text: &str) -> bool {
    let program = reader.program();
    let is_namesake = |&other: &NodeId| program.graph.name(other) == program.graph.name(variable);
    let namesake = frame.variables(program).into_iter().rfind(is_namesake);
    namesake.is_none_or(|it| reader.text(&frame.datum(program, it), Style::default()) == text)
}
