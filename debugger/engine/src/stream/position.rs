//! Where a stream has come to, and how its frames are told apart.

use resid_eval::{Frames, Reading};
use resid_graph::{Graph, NodeId};
use rustc_hash::FxHashMap;

use super::passing::Passing;
use crate::data::Place;
use crate::program::Program;
use crate::stack::{Depth, FoldedFrame, MachineFrame, MachineStack, Stack};
use crate::target::Target;
use crate::values::moved_reason;

/// Where the program is: the machine's frames, and perhaps a step within a folded call.
#[derive(Default)]
pub(crate) struct Position {
    pub(super) machine: MachineStack,
    /// Present at a folded call's anchor until the call has been run or passed over.
    pub(super) folded: Option<Folded>,
    /// A call that is running at full speed.
    pub(super) passing: Option<Passing>,
}

impl Position {
    pub fn in_folded_call(folded: Folded) -> Self {
        Self {
            folded: Some(folded),
            ..Self::default()
        }
    }

    /// A place in a trial, under which there is no machine.
    pub fn in_trial(folded: Folded) -> Self {
        Self {
            machine: MachineStack::empty(),
            ..Self::in_folded_call(folded)
        }
    }

    pub fn before_trial(graph: &Graph, function: NodeId) -> Self {
        Self::in_trial(Folded::before(graph, function))
    }

    /// In the middle of a statement, to which a call has just returned.
    pub fn after_return() -> Self {
        Self {
            machine: MachineStack::after_return(),
            ..Self::default()
        }
    }

    pub fn is_at_folded_call(&self) -> bool {
        self.folded.is_some()
    }

    /// The place in a folded call; empty outside one.
    pub fn folded_path(&self) -> &[u64] {
        self.folded.as_ref().map_or(&[], |folded| &folded.path)
    }

    /// Prepares for another visitor, which may want what the last one was passing over.
    pub fn stop_passing(&mut self) {
        self.passing = None;
    }

    pub fn stack<'a>(&'a self, program: &'a Program, target: &'a dyn Target) -> Stack<'a> {
        let folded = self.folded.as_ref();
        Stack {
            program,
            target,
            machine: &self.machine,
            folded: folded.map_or(&[], |folded| &folded.frames),
            is_tail_call: folded.is_some_and(|folded| folded.is_tail_call),
        }
    }
}

/// A place in the run of a folded call.
#[derive(Clone)]
pub(crate) struct Folded {
    pub(super) call: NodeId,
    is_tail_call: bool,
    /// Empty before the run has begun.
    pub(super) path: Vec<u64>,
    /// Outermost first.
    frames: Vec<FoldedFrame>,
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

    /// The event with this path, at which the evaluator has these frames.
    pub(super) fn at(mut self, graph: &Graph, path: &[u64], frames: Frames, is_stop: bool) -> Self {
        let mut scopes = FxHashMap::default();
        let copies = frames.iter().map(|it| snapshot(graph, it, &mut scopes));
        (self.path, self.frames) = (path.to_vec(), copies.collect());
        if let Some(innermost) = self.frames.last_mut() {
            innermost.is_at_stop = is_stop;
        }
        self
    }
}

/// Copies what can be shown of a frame. `scopes` remembers the variables in scope at each node.
pub(super) fn snapshot(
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

/// The call that a machine frame returns from; absent for the outermost frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Caller(Option<(u64, u64)>);

impl Caller {
    pub const NONE: Self = Self(None);

    pub fn new(frame: Option<MachineFrame>) -> Self {
        Self(frame.map(|frame| (frame.resumes.frame_pointer, frame.resumes.pc)))
    }

    /// The depth of the machine frame that it has called.
    pub fn callee_depth(self) -> Depth {
        Depth::called_from(self.0.map(|(frame_pointer, _)| frame_pointer))
    }
}

/// Tells a frame from all others since its caller's last stop. Tail calls keep it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct FrameId {
    pub caller: Caller,
    /// For a compile-time frame on top of that machine frame, the path of its call.
    pub within: Vec<u64>,
}

impl FrameId {
    /// The frame with this index, where `path` is the place in the folded call, if any.
    pub fn of(stack: &Stack, path: &[u64], index: usize) -> Option<Self> {
        stack.get(index)?;
        let level = stack.folded.len().saturating_sub(index);
        let caller = Caller::new(stack.machine_caller(index));
        Some(Self::new(caller, &path[..level], stack.is_tail_call))
    }

    /// The frame of the call with this path, in a folded call of a machine frame with this caller.
    pub fn new(caller: Caller, call_path: &[u64], is_tail_call: bool) -> Self {
        let within = within(call_path, is_tail_call).to_vec();
        Self { caller, within }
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
