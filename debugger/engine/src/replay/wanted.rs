//! What a search looks for: some stops of some frames, and perhaps breakpoints.
//!
//! Machine code and the evaluator put the same questions to it, so folding a call changes no search.

use resid_graph::{AnchorKind, NodeId};

use super::moment::Spot;
use crate::StopReason;
use crate::breakpoints::{Breakpoints, StopArrival, Surroundings};
use crate::program::Program;
use crate::stack::{MachineFrame, Stack};

/// The call that a machine frame returns from; absent for the outermost frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Caller(Option<(u64, u64)>);

impl Caller {
    pub const NONE: Self = Self(None);

    pub fn new(frame: Option<MachineFrame>) -> Self {
        Self(frame.map(|frame| (frame.resumes.frame_pointer, frame.resumes.pc)))
    }

    /// Greater for a call that is made further out.
    pub fn height(self) -> u64 {
        self.0.map_or(u64::MAX, |(frame_pointer, _)| frame_pointer)
    }
}

/// Tells a frame from all others since its caller's last stop. Tail calls keep it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) struct FrameId {
    pub caller: Caller,
    /// For a compile-time frame on top of that machine frame, the path of its call.
    pub within: Vec<u64>,
}

impl FrameId {
    /// The frame with this index, where `path` is the place in the folded call, if any.
    pub fn of(stack: &Stack, path: &[u64], index: usize) -> Option<Self> {
        stack.get(index)?;
        let level = stack.folded.len().saturating_sub(index);
        Some(Self {
            caller: Caller::new(stack.machine_caller(index)),
            within: within(&path[..level], stack.is_tail_call).to_vec(),
        })
    }
}

/// The outermost frame of a folded tail call is the machine frame that it replaces.
pub(super) fn within(call_path: &[u64], is_tail_call: bool) -> &[u64] {
    if is_tail_call && call_path.len() == 1 {
        &[]
    } else {
        call_path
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
    /// Those with which activations begin.
    First,
    /// All of this checked function.
    Of(NodeId),
    /// Those of this checked function that this parsed statement makes.
    Statement(NodeId, NodeId),
    /// Those of this checked function whose statement includes this line.
    Covering(NodeId, u32),
}

impl Stops {
    fn function(self) -> Option<NodeId> {
        match self {
            Self::All | Self::First => None,
            Self::Of(function) | Self::Statement(function, _) | Self::Covering(function, _) => {
                Some(function)
            }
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
            Self::First => !stop.is_round && program.is_first_stop(stop.function, stop.node),
            Self::Statement(_, statement) => graph.origin(stop.node) == statement,
            Self::Covering(_, line) => {
                let location = crate::Location::of(graph, stop.node);
                (location.line..=location.end_line).contains(&line)
            }
        }
    }
}

#[derive(Clone, Default)]
pub(super) struct Wanted<'a> {
    pub clauses: Vec<Clause>,
    pub breakpoints: Option<&'a Breakpoints>,
    /// A further test of the frame at a stop that a clause includes.
    pub test: Option<&'a dyn Fn(Surroundings) -> bool>,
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

    /// Whether a clause includes a stop of the frame that `caller` and `within` name.
    pub fn includes(
        &self,
        program: &Program,
        caller: Caller,
        within: &[u64],
        stop: StopArrival,
    ) -> bool {
        self.clauses.iter().any(|clause| {
            let is_frame = |frame: &FrameId| frame.caller == caller && frame.within == within;
            clause.frame.as_ref().is_none_or(is_frame) && clause.stops.include(program, stop)
        })
    }

    /// Whether a clause can include stops of a call of this checked function, or of what that calls.
    /// `replaces` is present if the call takes the place of a machine frame.
    pub fn may_be_in(&self, function: NodeId, replaces: Option<Caller>) -> bool {
        let mut bindings = self.breakpoints.into_iter().flat_map(Breakpoints::bindings);
        let is_replaced =
            |frame: &FrameId| frame.within.is_empty() && Some(frame.caller) == replaces;
        self.clauses
            .iter()
            .any(|clause| clause.frame.as_ref().is_none_or(is_replaced))
            || bindings.any(|binding| binding.reach.includes(function))
    }

    /// Frames whose caller is lower than this have nothing for any clause.
    pub fn lowest_caller(&self) -> u64 {
        let height = |clause: &Clause| {
            clause
                .frame
                .as_ref()
                .map_or(0, |frame| frame.caller.height())
        };
        self.clauses.iter().map(height).min().unwrap_or(0)
    }

    /// The addresses of the anchors at which, or in whose folded call, a clause may include a stop.
    pub fn anchors(&self, program: &Program) -> Vec<u64> {
        let mut addresses = Vec::new();
        for Clause { frame, stops } in &self.clauses {
            for index in
                program.copies(|function| stops.function().is_none_or(|only| only == function))
            {
                let function = program.graph.code_function(index);
                let wanted = program
                    .anchors_of(index)
                    .filter(|(_, anchor)| match anchor.kind {
                        AnchorKind::FoldedCall => {
                            frame.is_none() || program.graph.is_tail_call(anchor.node)
                        }
                        kind => stops.include(
                            program,
                            StopArrival {
                                function,
                                node: anchor.node,
                                is_round: kind == AnchorKind::Round,
                            },
                        ),
                    });
                addresses.extend(wanted.map(|(address, _)| program.loaded(address)));
            }
        }
        addresses
    }
}
