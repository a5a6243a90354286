//! The place from which the user looks back: a spot, and one frame there with its caller.

use resid_graph::{AnchorKind, NodeId, Op};

use super::moment::{Moment, Spot};
use super::wanted::{Found, Start, Stops, Wanted};
use crate::binding::StopArrival;
use crate::follow::Reached;
use crate::program::Program;
use crate::stack::{Activation, Stack};
use crate::stream::{Caller, FrameId};

/// A stop that a value has passed, and where it had it from.
#[derive(Clone)]
pub(super) struct Lead {
    pub here: Here,
    /// The checked function there.
    pub function: NodeId,
    pub reached: Reached,
}

/// The hops that the user may go to, or on from.
#[derive(Default)]
pub(super) struct Leads {
    /// The last hop of the value that is being followed.
    pub last: Option<Lead>,
    /// Those of all trails that have been listed.
    pub listed: Vec<Lead>,
}

impl Lead {
    pub fn new(here: Here, (function, reached): (NodeId, Reached)) -> Self {
        Self {
            here,
            function,
            reached,
        }
    }
}

/// Where the user is, as seen from one frame.
#[derive(Clone)]
pub(crate) struct Here {
    pub(super) start: Start,
    /// That frame; the outermost, if the program has none.
    pub frame: FrameId,
    /// The statement that it is running.
    pub(super) statement: Stops,
    /// Its caller, and the statement there that makes the call.
    pub(super) caller: Option<(FrameId, Stops)>,
    /// That call.
    pub(super) call: Option<NodeId>,
    /// Whether the runtime made the call, as of a comparator. It makes many from one place, which
    /// have one id but are no rounds of a loop.
    pub is_called_back: bool,
    /// Whether the frame is at the first stop of its activation.
    pub is_entering: bool,
}

impl Here {
    /// As seen from the frame with this index, at this moment and this path in any folded call.
    pub fn at(stack: &Stack, moment: Moment, path: &[u64], index: usize) -> Self {
        let program = stack.program;
        let id = |index| moment.point.and_then(|_| FrameId::of(stack, path, index));
        let outermost = FrameId {
            caller: Caller::NONE,
            within: Vec::new(),
        };
        let statement = stack
            .get(index + 1)
            .map(|caller| calling_statement(program, caller));
        Self {
            statement: stack
                .get(index)
                .map_or(Stops::All, |it| calling_statement(program, it)),
            start: Start {
                spot: Spot {
                    moment,
                    path: path.to_vec(),
                },
                caller: id(0).map_or(Caller::NONE, |frame| frame.caller),
                is_included: false,
            },
            frame: id(index).unwrap_or(outermost),
            caller: id(index + 1).zip(statement),
            call: stack.get(index + 1).map(|caller| caller.node(program)),
            is_called_back: stack.get(index + 1).is_some_and(|caller| {
                !matches!(
                    program.graph.op(caller.node(program)),
                    Op::Call | Op::CallClosure
                )
            }),
            is_entering: match stack.get(index) {
                Some(frame @ Activation::Machine(machine)) => {
                    machine.anchor(program).is_some_and(|anchor| {
                        anchor.kind == AnchorKind::Stop
                            && program.is_first_stop(frame.function(program), anchor.node)
                    })
                }
                _ => false,
            },
        }
    }

    /// These stops of the frame, and the statement that called it.
    pub(super) fn or_in_caller(&self, stops: Stops) -> Wanted<'static> {
        Wanted::in_frames(
            self.caller_stops()
                .into_iter()
                .chain([(self.frame.clone(), stops)]),
        )
    }

    /// Whether a stop that was found before an activation of the frame belongs to another call.
    pub(super) fn is_other_call(&self, program: &Program, found: &Found) -> bool {
        let graph = &program.graph;
        let has_tail_call = |stop: StopArrival| {
            let mut nodes = graph.descendants(graph.checked(stop.function));
            nodes.any(|node| graph.is_tail_call(node))
        };
        self.is_called_back && found.frame == self.frame && !found.stop.is_some_and(has_tail_call)
    }

    pub(super) fn caller_stops(&self) -> Option<(FrameId, Stops)> {
        self.caller.clone()
    }
}

/// The innermost statement around the call that a frame is making. The frame's last stop may be
/// another, in a value block among the arguments.
fn calling_statement(program: &Program, caller: Activation) -> Stops {
    let graph = &program.graph;
    let function = graph.checked(caller.function(program));
    let call = graph.span(caller.node(program));
    let around = program.stops_of(function).filter(|stop| {
        let span = graph.span(stop.node);
        span.file == call.file && span.start <= call.start && call.end <= span.end
    });
    // The text of a default argument lies in no statement.
    around.last().map_or(Stops::Of(function), |stop| {
        Stops::Statement(function, graph.origin(stop.node))
    })
}
