//! Runs a copy on from a past stop, to see what its frame did next.

use resid_graph::NodeId;

use super::moment::{Moment, Spot};
use super::travel::{Journey, Traveller};
use super::wanted::Start;
use crate::binding::StopArrival;
use crate::program::Program;
use crate::stack::{Depth, ReturnPoint, Stack};
use crate::stream::{
    Ending, Evaluation, Event, Flow, FrameId, Needs, Scene, Stream, Streamed, Visitor,
};
use crate::values::Reader;
use crate::{Datum, Error, Result};

/// What is awaited of the frame. Nodes are checked ones.
#[derive(Clone, Copy)]
pub(super) enum Awaited<'a> {
    Stop(NodeId),
    /// The return of a call; with its result, if that is asked for.
    Return {
        call: NodeId,
        wants_result: bool,
    },
    /// A later stop of this loop.
    Round(NodeId, &'a Spot),
}

/// What was seen on the way to it.
#[derive(Default)]
pub(super) struct Seen {
    /// Where it happened.
    pub end: Option<Start>,
    /// The frame of the call.
    pub callee: Option<FrameId>,
    pub result: Option<Datum>,
    /// How many rounds the loop has ended.
    pub rounds: i64,
}

impl Traveller<'_> {
    /// Follows the innermost frame from a stop, at most up to the moment `limit`.
    pub(super) fn onward(
        &mut self,
        from: &Spot,
        limit: Moment,
        awaited: Awaited,
    ) -> Streamed<Seen> {
        if let Some(
            whole @ Evaluation {
                trial: Some(trial), ..
            },
        ) = self.trial()
        {
            let (sight, end) = (self.sight(from)?, trial.reach(&from.path));
            let mut lookout =
                Lookout::new(awaited, &sight.position.stack(self.program, sight.target()));
            lookout.folded = Some((Moment::OF_TRIAL, false));
            if from.path < end {
                Evaluation {
                    after: &from.path,
                    ..whole.up_to(&end)
                }
                .run(&mut lookout)?;
            }
            return Ok(lookout.seen);
        }
        let (program, mut visit) = (self.program, self.visit(from, limit)?);
        visit.copy.process.set_arrived(true);
        let stack = visit.position.stack(program, &visit.copy.process);
        let mut lookout = Lookout::new(awaited, &stack);
        let (copy, way, position) = (visit.copy, visit.way, &mut visit.position);
        let mut journey = Journey { copy, way };
        let mut stream = Stream::new(program, self.interrupter);
        let ending = stream.pump(&mut journey, position, &mut lookout)?;
        if ending == Ending::Over && journey.has_arrived() {
            // The last moment may be a folded call, in which the user has come further.
            let flow = stream.arrive(&mut journey, position, &mut lookout)?;
            if flow != Flow::Halt && position.is_at_folded_call() {
                stream.pump(&mut journey, position, &mut lookout)?;
            }
        }
        Ok(lookout.seen)
    }
}

struct Lookout<'a> {
    awaited: Awaited<'a>,
    depth: Depth,
    /// The function of the machine frame.
    code: Option<NodeId>,
    /// The moment of the folded call that is running, and whether it is a tail call.
    folded: Option<(Moment, bool)>,
    returns: Option<ReturnPoint>,
    seen: Seen,
}

impl<'a> Lookout<'a> {
    fn new(awaited: Awaited<'a>, stack: &Stack) -> Self {
        Self {
            awaited,
            depth: stack.depth(0),
            code: stack.machine_function(0),
            folded: None,
            returns: None,
            seen: Seen::default(),
        }
    }

    fn spot(&self, scene: &Scene) -> Result<Spot> {
        let moment = match scene.process() {
            Some(process) => Moment::of(scene.program, process)?,
            None => self.folded.ok_or(Error::Diverged)?.0,
        };
        let path = scene.path().map(|path| path.counts().to_vec());
        let path = path.unwrap_or_default();
        Ok(Spot { moment, path })
    }

    fn end(&mut self, scene: &Scene) -> Result<Flow> {
        self.seen.end = Some(Start {
            spot: self.spot(scene)?,
            caller: scene.caller(),
            is_included: true,
        });
        Ok(Flow::Halt)
    }

    fn is_awaited_call(&self, program: &Program, node: NodeId) -> bool {
        let written = |node| program.graph.origin(node);
        matches!(self.awaited, Awaited::Return { call, .. } if written(call) == written(node))
    }

    fn enter(&mut self, scene: &Scene) -> Flow {
        let call = scene.call_made_at(self.depth);
        let is_awaited = call.is_some_and(|call| self.is_awaited_call(scene.program, call));
        if !is_awaited || self.seen.callee.is_some() {
            return Flow::Skip;
        }
        let path = scene.path().and_then(|path| path.counts().split_last());
        let is_tail_call = self.folded.is_some_and(|(_, is_tail)| is_tail);
        let call_path = path.map_or(&[][..], |(_, call)| call);
        self.seen.callee = Some(FrameId::new(scene.caller(), call_path, is_tail_call));
        self.returns = scene.stack().and_then(|stack| stack.return_point(0));
        match self.returns {
            Some(_) => Flow::Rearm,
            None => Flow::Skip,
        }
    }

    fn stop(&mut self, stop: StopArrival, scene: &Scene) -> Result<Flow> {
        let graph = &scene.program.graph;
        let is_at = |node| graph.origin(node) == graph.origin(stop.node);
        match self.awaited {
            _ if scene.depth() > self.depth => {}
            // The activation is over.
            _ if scene.depth() < self.depth || stop.is_first(scene.program) => {
                return Ok(Flow::Halt);
            }
            Awaited::Stop(node) if is_at(node) => return self.end(scene),
            Awaited::Round(node, last) if is_at(node) => {
                self.seen.rounds += 1;
                if self.spot(scene)? == *last {
                    return self.end(scene);
                }
            }
            _ => {}
        }
        Ok(Flow::Go)
    }
}

impl Visitor for Lookout<'_> {
    fn visit(&mut self, event: Event, scene: &Scene) -> Streamed<Flow> {
        let program = scene.program;
        Ok(match (event, self.awaited) {
            (Event::Enter { .. }, _) => self.enter(scene),
            (Event::Stop(stop), _) => self.stop(stop, scene)?,
            (
                Event::FoldedCall {
                    call, is_resumed, ..
                },
                _,
            ) => {
                let is_own = scene.depth() == self.depth && self.is_awaited_call(program, call);
                if !is_resumed && !is_own {
                    return Ok(Flow::Skip);
                }
                self.folded = Some((self.spot(scene)?.moment, program.graph.is_tail_call(call)));
                Flow::Go
            }
            (Event::Leave(result), Awaited::Return { call, wants_result })
                if self.seen.callee.is_some() && scene.depth() <= self.depth =>
            {
                let ty = program.graph.ty(call);
                if wants_result && let Some(datum) = result.datum(program, ty)? {
                    let reader = Reader::new(program, scene.process().map(|it| it as _));
                    let value = reader.load_whole(&datum).ok();
                    self.seen.result = value.map(|value| Datum::known(ty, value));
                }
                self.end(scene)?
            }
            _ => Flow::Go,
        })
    }

    fn needs(&mut self, program: &Program) -> Needs {
        let anchors = program.anchors_after(self.code, false).into_iter();
        Needs {
            sweep: anchors.map(|address| program.loaded(address)).collect(),
            awaited: self.returns,
            ..Needs::default()
        }
    }

    fn deepest(&self) -> Option<Depth> {
        Some(self.depth)
    }
}
