//! Runs a folded call again in the evaluator, so that its frames can be stopped in.
//!
//! The evaluator keeps nothing between stops: each resume runs the call from its start, back to
//! where it was, and on from there. A place in the run is a path, with one count of events for each
//! frame on the stack. Calls off that path do not change it, so they are skipped and can use
//! remembered results.

use resid_eval::{Control, Frames, Halt, Observer, Reading};
use resid_graph::{Graph, NodeId, TypeId, Value};
use rustc_hash::FxHashMap;

use super::goal::{Aim, Goal, Home};
use super::{Outcome, Runner};
use crate::breakpoints::{Arrival, Breakpoints, StopArrival, Surroundings};
use crate::data::Place;
use crate::program::Program;
use crate::stack::{Activation, Depth, FoldedFrame};
use crate::values::{Reader, moved_reason};
use crate::{Datum, Error, Interrupter, Result, StopReason};

/// A run is broken off to show its messages once it has so many.
const MOST_HELD_LOGS: usize = 10_000;

/// A place in the run of a folded call.
pub(crate) struct Folded {
    call: NodeId,
    pub is_tail_call: bool,
    /// Empty before the run has begun.
    pub path: Vec<u64>,
    /// Outermost first.
    pub frames: Vec<FoldedFrame>,
}

impl Folded {
    pub fn before(graph: &Graph, call: NodeId) -> Self {
        Self {
            call,
            is_tail_call: graph.is_tail_call(call),
            path: Vec::new(),
            frames: Vec::new(),
        }
    }

    /// Takes the evaluator's frames as its own.
    pub fn show(&mut self, graph: &Graph, frames: Frames, is_at_stop: bool) {
        let mut scopes = FxHashMap::default();
        self.frames = frames
            .iter()
            .map(|frame| snapshot(graph, frame, &mut scopes))
            .collect();
        if let Some(innermost) = self.frames.last_mut() {
            innermost.is_at_stop = is_at_stop;
        }
    }
}

impl Runner<'_> {
    /// Goes on from `position.folded`, and clears that if the call comes to its end.
    pub(super) fn run_folded(&mut self) -> Result<Option<Outcome>> {
        let Some(start) = self.position.folded.take() else {
            return Ok(None);
        };
        let Some(caller) = Home::of(&self.stack(), 0) else {
            return Ok(None);
        };
        if start.frames.is_empty() {
            self.goal.note_call(self.program, start.call, caller.depth);
        }
        if !self.can_stop_in(&start, caller.depth) {
            return Ok(None);
        }
        self.running.process.reclaim_console();
        let counts: Vec<_> = self
            .breakpoints
            .entries
            .iter()
            .map(|entry| entry.count)
            .collect();
        let mut watcher = Watcher {
            program: self.program,
            breakpoints: self.breakpoints,
            interrupter: self.interrupter,
            goal: self.goal,
            logs: self.logs,
            start: &start,
            caller,
            path: vec![0],
            is_seeking: !start.path.is_empty(),
            halt: None,
        };
        match (
            resid_eval::replay(&self.program.graph, start.call, &mut watcher),
            watcher.halt,
        ) {
            (_, Some((position, outcome))) => {
                self.position.folded = Some(position);
                Ok(outcome)
            }
            (Ok(_), None) => Ok(None),
            // A skipped call has no frames to show, so a pause in one goes back to where we began.
            (Err(Halt::Ended), None) => {
                self.breakpoints
                    .entries
                    .iter_mut()
                    .zip(counts)
                    .for_each(|(entry, count)| entry.count = count);
                self.logs.clear();
                self.position.folded = Some(start);
                Ok(None)
            }
            (Err(halt), None) => Err(Error::replay(&self.program.graph, start.call, halt)),
        }
    }

    fn can_stop_in(&self, folded: &Folded, caller: Depth) -> bool {
        let goal = &*self.goal;
        if matches!(goal.aim, Aim::Instruction { over_calls: false }) {
            return false;
        }
        let mut bindings = self.breakpoints.bindings().chain(goal.binding());
        goal.watches(caller.within(1, folded.is_tail_call))
            || (goal.awaits_return() && goal.home.is_some_and(|home| home.depth.folded > 0))
            || bindings.any(|binding| {
                binding
                    .reach
                    .includes_folded(&self.program.graph, folded.call)
            })
    }
}

struct Watcher<'a> {
    program: &'a Program,
    breakpoints: &'a mut Breakpoints,
    interrupter: &'a Interrupter,
    goal: &'a mut Goal,
    logs: &'a mut Vec<String>,
    start: &'a Folded,
    /// The machine frame that makes the call.
    caller: Home,
    /// One count for the folded call itself, and one for each frame.
    path: Vec<u64>,
    /// Whether the run has yet to come back to `start`.
    is_seeking: bool,
    /// Where the run was ended, and why, unless it was only to give the front end a turn.
    halt: Option<(Folded, Option<Outcome>)>,
}

impl Watcher<'_> {
    fn depth(&self, frame_count: usize) -> Depth {
        self.caller
            .depth
            .within(frame_count, self.start.is_tail_call)
    }

    /// Counts an event of the innermost frame, and says whether it has been seen before.
    fn count_event(&mut self) -> bool {
        let level = self.path.len() - 1;
        self.path[level] += 1;
        let is_old = self.is_seeking;
        // Only frames on the path are watched while seeking, so the outer counts already agree.
        if self.path.len() == self.start.path.len() && self.path[level] == self.start.path[level] {
            self.is_seeking = false;
        }
        is_old
    }

    fn end(&mut self, frames: Frames, is_at_stop: bool, outcome: Option<Outcome>) -> Control {
        let mut folded = Folded {
            path: self.path.clone(),
            frames: Vec::new(),
            ..*self.start
        };
        folded.show(&self.program.graph, frames, is_at_stop);
        self.halt = Some((folded, outcome));
        Control::End
    }

    fn judge(&mut self, arrival: Arrival, frame: resid_eval::Frame) -> Option<StopReason> {
        let program = self.program;
        if !self.breakpoints.any_at(program, arrival) {
            return None;
        }
        let frame = snapshot(&program.graph, frame, &mut FxHashMap::default());
        let reader = Reader::new(program, None);
        let surroundings = Surroundings {
            reader: &reader,
            frame: Some(Activation::Folded(&frame)),
        };
        self.breakpoints
            .judge(program, arrival, surroundings, self.logs)
    }
}

impl Observer for Watcher<'_> {
    fn enter(&mut self, frames: Frames, _is_tail: bool) -> Control {
        let is_deeper = frames.len() == self.path.len();
        let mut is_on_path = true;
        if is_deeper {
            self.count_event();
            let level = self.path.len() - 1;
            is_on_path =
                self.start.path.len() > level + 1 && self.start.path[level] == self.path[level];
            self.path.push(0);
        }
        if self.is_seeking {
            return if is_on_path {
                Control::Continue
            } else {
                Control::Skip
            };
        }
        if let Some(caller) = frames.iter().nth_back(1).filter(|_| is_deeper) {
            self.goal
                .note_call(self.program, caller.node(), self.depth(frames.len() - 1));
        }
        let mut bindings = self.breakpoints.bindings().chain(self.goal.binding());
        let can_stop = self.goal.watches(self.depth(frames.len()))
            || frames.top().is_some_and(|callee| {
                bindings.any(|binding| binding.reach.includes(callee.function()))
            });
        if can_stop {
            Control::Continue
        } else {
            Control::Skip
        }
    }

    fn stop(&mut self, frames: Frames, is_round: bool) -> Control {
        let (false, Some(frame)) = (self.count_event(), frames.top()) else {
            return Control::Continue;
        };
        let arrival = StopArrival::of(frame, is_round).folded();
        let depth = self.depth(frames.len());
        let reason = self.judge(arrival, frame).or_else(|| {
            self.goal
                .ends_at(self.program, arrival, || depth)
                .then(|| self.goal.reason())
        });
        if reason.is_some() || self.interrupter.is_requested() || self.logs.len() >= MOST_HELD_LOGS
        {
            return self.end(frames, true, reason.map(Outcome::Stopped));
        }
        Control::Continue
    }

    fn leave(&mut self, frames: Frames, function: NodeId, result: &Value) -> Control {
        self.path.pop();
        let left = self.depth(frames.len() + 1);
        // A call that took its caller's place returns when that machine frame does.
        let is_home = left.folded > 0
            && self.goal.awaits_return()
            && self.goal.home.is_some_and(|home| home.depth == left);
        if self.count_event() || !is_home {
            return Control::Continue;
        }
        if self.goal.outlives_home(Some(Home {
            depth: self.depth(frames.len()),
            ..self.caller
        })) {
            return Control::Continue;
        }
        let ty = self.program.graph.ty(function);
        let result = (ty != TypeId::VOID).then(|| Datum {
            ty,
            place: Place::Known(result.clone()),
        });
        self.end(frames, false, Some(Outcome::Returned(result)))
    }

    fn interrupted(&mut self) -> bool {
        self.interrupter.is_pause_requested()
    }
}

/// Copies what can be shown of a frame. `scopes` remembers the variables in scope at each node.
pub(crate) fn snapshot(
    graph: &Graph,
    frame: resid_eval::Frame,
    scopes: &mut FxHashMap<NodeId, Vec<NodeId>>,
) -> FoldedFrame {
    let (function, node) = (frame.function(), frame.node());
    let variables = scopes
        .entry(node)
        .or_insert_with(|| graph.variables_in_scope(function, node));
    let place = |variable| match frame.variable(variable)? {
        Reading::Value(value) => Some(Place::Known(value)),
        Reading::Moved(by) => Some(Place::Unavailable(moved_reason(graph.line(by).into()))),
    };
    let values = variables
        .iter()
        .filter_map(|&variable| Some((variable, place(variable)?)))
        .collect();
    FoldedFrame {
        function,
        node,
        is_at_stop: false,
        values,
    }
}
