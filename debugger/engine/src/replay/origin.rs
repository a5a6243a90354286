//! Follows a value back from stop to stop. Within each, a route says where to look next.

use resid_graph::{NodeId, Op};

use super::here::{Here, Lead};
use super::moment::{Moment, Spot};
use super::onward::{Awaited, Seen};
use super::travel::Traveller;
use super::wanted::{Found, Start, Stops, Test, Wanted};
use crate::follow::{Atlas, Next, Path, Reached, Route, Scope, Selector};
use crate::stack::Activation;
use crate::stream::{Scene, Streamed};
use crate::values::Reader;
use crate::{Error, Hop, Link, Location, Maker, Result};

/// Makes the hops of one search.
pub(super) struct Tracer<'a, 't> {
    pub traveller: &'a mut Traveller<'t>,
    pub atlas: &'a Atlas<'a>,
    /// The newest moment that there is.
    pub present: Moment,
}

impl Tracer<'_, '_> {
    /// One hop back; nothing if the value was made at the lead.
    pub fn hop(&mut self, lead: &Lead) -> Streamed<Option<(Lead, Hop)>> {
        let (graph, path) = (self.atlas.graph, &lead.reached.path);
        self.atlas.learn(lead.function);
        Ok(Some(match lead.reached.next {
            Next::Variable(variable) => match graph.op(variable) {
                Op::Param => self.passed(lead, variable)?,
                Op::Capture => self.captured(lead, variable)?,
                _ => self.bound(lead, variable)?,
            },
            Next::Call(call) => self.returned(lead, call)?,
            Next::Inner(stop) => {
                let (end, _) = self.onward(&lead.here.start.spot, Awaited::Stop(stop))?;
                self.arrive(&end.spot, Link::Chosen, &|it| it.walk(stop, path.clone()))?
            }
            Next::Made(_) | Next::Undecided(_) | Next::Impossible(_) => return Ok(None),
        }))
    }

    fn last(&mut self, start: &Start, wanted: &Wanted) -> Streamed<Found> {
        let found = self.traveller.last(start, wanted)?;
        Ok(found.ok_or(match self.traveller.trial() {
            Some(_) => Error::BeforeTrial,
            None => Error::BeforeHistory,
        })?)
    }

    fn onward(&mut self, from: &Spot, awaited: Awaited) -> Streamed<(Start, Seen)> {
        let mut seen = self.traveller.onward(from, self.present, awaited)?;
        Ok((seen.end.take().ok_or(Error::TrailLost)?, seen))
    }

    /// The checked function of a stop that was found, and its node there.
    fn stop_of(&self, found: &Found) -> Result<(NodeId, NodeId)> {
        let (atlas, stop) = (self.atlas, found.stop.ok_or(Error::TrailLost)?);
        let function = atlas.graph.checked(stop.function);
        atlas.learn(function);
        let node = atlas.counterpart(function, stop.node, |it| atlas.graph.is_stop(it));
        Ok((function, node.ok_or(Error::TrailLost)?))
    }

    /// From a stop, back to that of a statement around it.
    fn back_to(&mut self, found: Found, statement: NodeId) -> Streamed<Found> {
        let (function, stop) = self.stop_of(&found)?;
        if stop == statement {
            return Ok(found);
        }
        let stops = Stops::Statement(function, self.atlas.graph.origin(statement));
        let wanted = Wanted::in_frames([(found.frame.clone(), stops)]);
        self.last(&Start::before(&found), &wanted)
    }

    /// Takes a route at a stop. The results of calls that it cannot run are fetched from the run.
    fn arrive(
        &mut self,
        spot: &Spot,
        link: Link,
        begin: &dyn Fn(&Route) -> Reached,
    ) -> Streamed<(Lead, Hop)> {
        let (program, atlas, graph) = (self.traveller.program, self.atlas, self.atlas.graph);
        let sight = self.traveller.sight(spot)?;
        let stack = sight.position.stack(program, sight.target());
        let frame = stack.get(0).ok_or(Error::Diverged)?;
        let reader = Reader::new(program, Some(sight.target()));
        let reader = reader.interruptible(self.traveller.interrupter);
        let mut results = Vec::new();
        let (function, statement, reached) = loop {
            let scope = Scope::of_frame(atlas, &reader, frame);
            let stop =
                atlas.counterpart(scope.function, frame.node(program), |it| graph.is_stop(it));
            let stop = stop.ok_or(Error::TrailLost)?;
            for (call, result) in results.iter().cloned() {
                scope.learn(call, result);
            }
            let reached = begin(&Route::within(&scope, stop));
            let is_undecided = matches!(reached.next, Next::Undecided(_));
            let fetched = match scope.missing.get().filter(|_| is_undecided) {
                Some(call) => {
                    let wants_result = true;
                    let awaited = Awaited::Return { call, wants_result };
                    let seen = self.traveller.onward(spot, self.present, awaited)?;
                    seen.result.map(|result| (call, result))
                }
                None => None,
            };
            match fetched {
                Some(fetched) => results.push(fetched),
                None => break (scope.function, stop, reached),
            }
        };
        if reader.is_interrupted() {
            return Err(Error::Interrupted.into());
        }
        let node = reached.next.node();
        let written = match reached.next {
            Next::Variable(variable) => graph.name_text(variable),
            _ if matches!(graph.op(node), Op::ForRange { .. }) => {
                graph.name_text(graph.range_loop(node).binder)
            }
            _ => graph.source_text(node),
        };
        let place = match reached.next {
            Next::Variable(_) => statement,
            _ => node,
        };
        let hop = Hop {
            link,
            expression: written.to_owned(),
            part: reached.path.text(graph, graph.ty(node)),
            function: program.instance_name(function),
            location: Location::of(graph, place),
            is_compile_time: matches!(frame, Activation::Folded(_)),
            maker: self.maker(reached.next, frame),
        };
        let here = Here::at(&stack, spot.moment, &spot.path, 0);
        Ok((Lead::new(here, (function, reached)), hop))
    }

    fn maker(&self, next: Next, frame: Activation) -> Option<Maker> {
        let graph = self.atlas.graph;
        let node = match next {
            Next::Made(node) => node,
            Next::Undecided(_) | Next::Impossible(_) => return Some(Maker::Unknown),
            _ => return None,
        };
        let span = graph.span(node);
        let holds_it = |other| {
            let around = graph.span(other);
            around.file == span.file && around.start <= span.start && span.end <= around.end
        };
        let mut running = graph.descendants(frame.function(self.traveller.program));
        let is_folded = running.any(|it| graph.op(it).is_constant() && holds_it(it));
        Some(match graph.op(node) {
            Op::Const => Maker::Literal,
            _ if is_folded || matches!(frame, Activation::Folded(_)) => Maker::Fold,
            Op::Builtin(builtin) if builtin.effect().is_some() => Maker::Effect,
            _ => Maker::Computation,
        })
    }

    /// To the statement that bound a variable.
    fn bound(&mut self, lead: &Lead, variable: NodeId) -> Streamed<(Lead, Hop)> {
        let (graph, path) = (self.atlas.graph, &lead.reached.path);
        let declaration = self.atlas.declaration(variable);
        let statement = self.atlas.statement(declaration).ok_or(Error::TrailLost)?;
        let in_frame = |stops| Wanted::in_frames([(lead.here.frame.clone(), stops)]);
        let (function, written) = (lead.function, graph.origin(statement));
        let passes = in_frame(Stops::Statement(function, written));
        let found = self.last(&lead.here.start, &passes)?;
        if graph.op(declaration) != Op::ForEach {
            return self.arrive(&found.spot, Link::Bound, &|it| {
                it.bound(variable, path.clone())
            });
        }
        let (mut entry, mut index) = (found.spot.clone(), 0);
        if found.stop.is_some_and(|stop| stop.is_round) {
            let entries = in_frame(Stops::Entry(function, written));
            entry = self.last(&Start::before(&found), &entries)?.spot;
            let awaited = Awaited::Round(statement, &found.spot);
            index = self.onward(&entry, awaited)?.1.rounds;
        }
        let (list, path) = (graph.list_loop(declaration).list, path.clone());
        let path = path.behind(Selector::Index(index));
        self.arrive(&entry, Link::Bound, &|it| it.walk(list, path.clone()))
    }

    /// To the statement with which a call ended.
    fn returned(&mut self, lead: &Lead, call: NodeId) -> Streamed<(Lead, Hop)> {
        let (atlas, graph, wants_result) = (self.atlas, self.atlas.graph, false);
        let awaited = Awaited::Return { call, wants_result };
        let (end, seen) = self.onward(&lead.here.start.spot, awaited)?;
        let callee = seen.callee.ok_or(Error::TrailLost)?;
        let found = self.last(&end, &Wanted::in_frames([(callee, Stops::All)]))?;
        let (function, stop) = self.stop_of(&found)?;
        let body = Some(graph.body(function)).filter(|&body| graph.op(body) != Op::Block);
        let exit = atlas.outwards(stop).find(|&it| graph.op(it) == Op::Return);
        let result = exit.map(|exit| graph.sole_input(exit)).or(body);
        let statement = atlas
            .statement(exit.or(body).unwrap_or(stop))
            .unwrap_or(stop);
        let (found, path) = (self.back_to(found, statement)?, &lead.reached.path);
        let begin = |route: &Route| route.returned(statement, result, path.clone());
        self.arrive(&found.spot, Link::Returned, &begin)
    }

    /// To the call that passed a parameter, past all rounds of a loop that only passed it on.
    fn passed(&mut self, lead: &Lead, param: NodeId) -> Streamed<(Lead, Hop)> {
        let (program, atlas, graph) = (self.traveller.program, self.atlas, self.atlas.graph);
        let (function, path) = (lead.function, &lead.reached.path);
        let index = graph.params(function).iter().position(|&it| it == param);
        let index = index.ok_or(Error::TrailLost)?;
        let argument = |call| match graph.op(call) {
            Op::Call => Some(graph.call(call).arguments[index]),
            Op::CallClosure => graph.closure_call(call).arguments.get(index).copied(),
            _ => None,
        };
        let passes_on = |scope: &Scope, call| {
            let passes = |given| Route::passes_on(scope, given, param, path);
            graph.op(call) == Op::Call && argument(call).is_some_and(passes)
        };
        let reader = Reader::new(program, None);
        let anywhere = Scope::of_function(atlas, &reader, function);
        let mut calls = program.tail_calls_to(function, function);
        calls.retain(|&call| !passes_on(&anywhere, call));
        let is_of_note = |scene: &Scene| {
            scene.inspect(|at| {
                let own = at.frame.filter(|_| scene.is_in(&lead.here.frame));
                let scope = own.map(|frame| (frame, Scope::of_frame(atlas, at.reader, frame)));
                let Some((frame, scope)) = scope.filter(|(_, it)| it.function == function) else {
                    return true;
                };
                let written = graph.origin(frame.node(program));
                calls.iter().any(|&call| {
                    let stop = atlas
                        .statement(call)
                        .filter(|&it| graph.origin(it) == written);
                    stop.is_some_and(|stop| {
                        Route::within(&scope, stop).is_reached(call, stop) != Some(false)
                            && !passes_on(&scope, call)
                    })
                })
            })
        };
        let begin = |route: &Route, call| match argument(call) {
            Some(argument) => route.walk(argument, path.clone()),
            None => Next::Undecided(call).with(Path::default()),
        };
        self.called(lead, Link::Passed, (&calls, Some(&is_of_note)), &begin)
    }

    /// To the statement that made the closure, by following the closure itself.
    fn captured(&mut self, lead: &Lead, capture: NodeId) -> Streamed<(Lead, Hop)> {
        let (graph, function, path) = (self.atlas.graph, lead.function, &lead.reached.path);
        let index = graph
            .captures(function)
            .iter()
            .position(|&it| it == capture);
        let within = Selector::Member(0, index.ok_or(Error::TrailLost)?);
        let calls = self.traveller.program.tail_calls_to(function, function);
        let begin = |route: &Route, call| {
            route.walk(graph.subject(call), path.clone().behind(within.clone()))
        };
        let mut found = self.called(lead, Link::Captured, (&calls, None), &begin)?;
        while found.0.reached.path.len() > path.len()
            && let Some(earlier) = self.hop(&found.0)?
        {
            found = earlier;
        }
        found.1.link = Link::Captured;
        Ok(found)
    }

    /// To the last call that led to the lead's activation. Of the function's own tail calls only
    /// those in `rounds` count, and only where its test holds.
    fn called(
        &mut self,
        lead: &Lead,
        link: Link,
        rounds: (&[NodeId], Option<Test>),
        begin: &dyn Fn(&Route, NodeId) -> Reached,
    ) -> Streamed<(Lead, Hop)> {
        let (program, atlas, graph) = (self.traveller.program, self.atlas, self.atlas.graph);
        let (here, function) = (&lead.here, lead.function);
        let inclusive = Start {
            is_included: true,
            ..here.start.clone()
        };
        let firsts = Wanted::in_frames([(here.frame.clone(), Stops::First)]);
        let start = Start::before(&self.last(&inclusive, &firsts)?);
        let own = rounds.0.iter().filter_map(|&call| atlas.statement(call));
        let own = own.map(|stop| Stops::Statement(function, graph.origin(stop)));
        let in_frame = own.chain([Stops::Leading(function)]);
        let in_frame = in_frame.map(|stops| (here.frame.clone(), stops));
        let may_be_round = !self.traveller.follows_other_call(here, &start)?;
        let in_frame = in_frame.filter(|_| may_be_round);
        let wanted = Wanted {
            test: rounds.1,
            ..Wanted::in_frames(in_frame.chain(here.caller_stops()))
        };
        let found = self.last(&start, &wanted)?;
        // A typed expression is in no function of the graph, so no route leads through it.
        let is_trial = self.traveller.trial().is_some();
        let outside = |lost| if is_trial { Error::PassedByTrial } else { lost };
        let (caller, stop) = self.stop_of(&found).map_err(outside)?;
        let calls = if found.frame == here.frame {
            let mut calls = program.tail_calls_to(caller, function);
            calls.retain(|&call| atlas.statement(call) == Some(stop));
            calls
        } else {
            let runs_code = |it| {
                let op = graph.op(it);
                matches!(
                    op,
                    Op::Call | Op::CallClosure | Op::Spawn | Op::Sort { .. } | Op::Format
                )
            };
            Vec::from_iter((here.call).and_then(|call| atlas.counterpart(caller, call, runs_code)))
        };
        self.arrive(&found.spot, link, &|route| {
            let may_run = |&call: &NodeId| route.is_reached(call, stop) != Some(false);
            let made = match calls.len() {
                1 => calls.clone(),
                _ => calls.iter().copied().filter(may_run).collect(),
            };
            match made[..] {
                [call] => begin(route, call),
                _ => Next::Undecided(stop).with(Path::default()),
            }
        })
    }
}
