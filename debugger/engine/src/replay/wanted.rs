//! What a search looks for: some stops of some frames, and perhaps breakpoints.
//!
//! Machine code and the evaluator put the same questions to it, so folding a call changes no search.

use resid_graph::NodeId;

use super::moment::Spot;
use crate::StopReason;
use crate::binding::StopArrival;
use crate::breakpoints::{Breakpoints, Entry};
use crate::program::Program;
use crate::stack::Depth;
use crate::stream::{Caller, FrameId, Scene};

/// Where a search begins, going backwards.
#[derive(Clone)]
pub(super) struct Start {
    pub spot: Spot,
    /// The caller of the innermost machine frame there.
    pub caller: Caller,
    /// Whether the spot itself may be found.
    pub is_included: bool,
}

impl Start {
    pub fn before(found: &Found) -> Self {
        Self {
            spot: found.spot.clone(),
            caller: found.frame.caller,
            is_included: false,
        }
    }
}

/// Some stops of one frame, or of any.
#[derive(Clone)]
pub(super) struct Clause {
    pub frame: Option<FrameId>,
    pub stops: Stops,
}

#[derive(Clone, Copy)]
pub(super) enum Stops {
    All,
    OutsideLibrary,
    /// Those with which activations begin.
    First,
    /// All of this checked function.
    Of(NodeId),
    /// Those of this checked function that this parsed statement makes.
    Statement(NodeId, NodeId),
    /// The same, but not the ends of a loop's rounds.
    Entry(NodeId, NodeId),
    /// Those of other functions that hold a tail call of this checked one.
    Leading(NodeId),
    /// Those of this checked function whose statement includes this line.
    Covering(NodeId, u32),
}

impl Stops {
    fn function(self) -> Option<NodeId> {
        match self {
            Self::All | Self::OutsideLibrary | Self::First | Self::Leading(_) => None,
            Self::Of(function)
            | Self::Statement(function, _)
            | Self::Entry(function, _)
            | Self::Covering(function, _) => Some(function),
        }
    }

    fn include(self, program: &Program, stop: StopArrival) -> bool {
        let graph = &program.graph;
        if self
            .function()
            .is_some_and(|function| function != graph.checked(stop.function))
        {
            return false;
        }
        match self {
            Self::All | Self::Of(_) => true,
            Self::OutsideLibrary => !graph.is_in_library(stop.function),
            Self::First => stop.is_first(program),
            Self::Statement(_, statement) => graph.origin(stop.node) == statement,
            Self::Entry(_, statement) => !stop.is_round && graph.origin(stop.node) == statement,
            Self::Leading(callee) => {
                graph.checked(stop.function) != callee
                    && !(program.tail_calls_to(graph.checked(stop.node), callee)).is_empty()
            }
            Self::Covering(_, line) => {
                let location = crate::Location::of(graph, stop.node);
                (location.line..=location.end_line).contains(&line)
            }
        }
    }
}

pub(super) type Test<'a> = &'a dyn Fn(&Scene) -> bool;

#[derive(Clone, Default)]
pub(super) struct Wanted<'a> {
    pub clauses: Vec<Clause>,
    pub breakpoints: Option<&'a Breakpoints>,
    /// A further test of the frame at a stop that a clause includes.
    pub test: Option<Test<'a>>,
}

/// What a search has found.
#[derive(Clone)]
pub(super) struct Found {
    pub spot: Spot,
    pub frame: FrameId,
    /// Absent at a breakpoint on an instruction.
    pub stop: Option<StopArrival>,
    /// Present if a breakpoint stops there.
    pub reason: Option<StopReason>,
}

impl Wanted<'_> {
    /// Any of these stops of these frames.
    pub fn in_frames(frames: impl IntoIterator<Item = (FrameId, Stops)>) -> Self {
        let clause = |(frame, stops)| Clause {
            frame: Some(frame),
            stops,
        };
        Self {
            clauses: frames.into_iter().map(clause).collect(),
            ..Self::default()
        }
    }

    /// These stops, in whichever frame.
    pub fn anywhere(stops: Stops) -> Self {
        Self {
            clauses: vec![Clause { frame: None, stops }],
            ..Self::default()
        }
    }

    /// The breakpoints that can end the search.
    pub fn stopping(&self) -> impl Iterator<Item = &Entry> {
        let entries = self.breakpoints.iter().flat_map(|all| &all.entries);
        entries.filter(|entry| entry.binding().is_some() && !entry.is_logpoint())
    }

    /// Present if this place is wanted, and then with the reason of any breakpoint that stops there.
    pub fn judge(&self, stop: Option<StopArrival>, scene: &Scene) -> Option<Option<StopReason>> {
        let (program, arrival) = (scene.program, scene.arrival(stop));
        let includes = |Clause { frame, stops }: &Clause| {
            stop.is_some_and(|stop| stops.include(program, stop))
                && frame.as_ref().is_none_or(|frame| scene.is_in(frame))
        };
        let breakpoints = self.breakpoints.filter(|all| all.any_at(program, arrival));
        let judge = |all: &Breakpoints| {
            let others = || scene.inspect(|at| all.judge_in_reverse(program, arrival, at));
            all.judge_watches_in_reverse(stop, scene).or_else(others)
        };
        let reason = breakpoints.and_then(judge);
        let is_wanted = reason.is_some()
            || (self.clauses.iter().any(includes) && self.test.is_none_or(|test| test(scene)));
        is_wanted.then_some(reason)
    }

    /// Whether the call of this checked function that has just begun, or what it calls, can hold
    /// something that is wanted.
    pub fn may_be_in(&self, function: NodeId, scene: &Scene) -> bool {
        let mut frames = self.clauses.iter().map(|clause| clause.frame.as_ref());
        let mut bindings = self.stopping().filter_map(Entry::binding);
        frames.any(|frame| frame.is_none_or(|frame| scene.is_in(frame)))
            || bindings.any(|binding| binding.reach.includes(function))
    }

    /// The depth beyond which machine frames have nothing for any clause.
    pub fn deepest(&self) -> Option<Depth> {
        let depth = |clause: &Clause| Some(clause.frame.as_ref()?.caller.callee_depth());
        let depths: Option<Vec<_>> = self.clauses.iter().map(depth).collect();
        depths?.into_iter().max()
    }

    /// The addresses of the anchors at which, or in whose folded call, a clause may include a stop.
    pub fn anchors(&self, program: &Program) -> Vec<u64> {
        let mut addresses = Vec::new();
        for Clause { frame, stops } in &self.clauses {
            for index in
                program.copies(|function| stops.function().is_none_or(|only| only == function))
            {
                let function = program.graph.code_function(index);
                let wanted =
                    program.anchors_of(index).filter(|&(_, anchor)| {
                        match StopArrival::at(function, anchor) {
                            Some(stop) => stops.include(program, stop),
                            None => frame.is_none() || program.graph.is_tail_call(anchor.node),
                        }
                    });
                addresses.extend(wanted.map(|(address, _)| program.loaded(address)));
            }
        }
        addresses
    }
}
