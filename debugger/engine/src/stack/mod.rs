//! The program's frames as its source describes them.
//!
//! At a folded call, the evaluator's frames sit on top of the machine's; if the call is in tail
//! position they replace its caller's. Invariant: indices, depths and variables are the same as if
//! nothing had been folded.

mod machine;
mod unwind;

use std::cmp::Reverse;
use std::ops::RangeInclusive;

use resid_graph::{AnchorKind, Graph, NodeId, Op};
use resid_runtime::layout::Halting;

pub(crate) use machine::{MachineFrame, MachineStack, ReturnPoint};

use crate::data::Place;
use crate::program::Program;
use crate::target::Target;
use crate::{Datum, Frame, Location};

/// How deep an activation is; a callee compares greater, and a tail call keeps the depth.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Depth {
    /// The frame pointer of the machine frame's caller, which no tail call moves.
    machine: Reverse<u64>,
    /// How many compile-time calls deeper than that machine frame.
    pub folded: usize,
}

impl Depth {
    /// The depth of a machine frame whose caller, if it has one, has this frame pointer.
    pub fn called_from(frame_pointer: Option<u64>) -> Self {
        let machine = Reverse(frame_pointer.unwrap_or(u64::MAX));
        Self { machine, folded: 0 }
    }

    /// The depth of the `count`th frame of a folded call that a machine frame this deep makes.
    pub fn within(self, count: usize, is_tail_call: bool) -> Self {
        Self {
            folded: count.saturating_sub(is_tail_call.into()),
            ..self
        }
    }
}

/// A frame of the evaluator.
#[derive(Clone)]
pub(crate) struct FoldedFrame {
    pub function: NodeId,
    pub node: NodeId,
    pub is_at_stop: bool,
    /// The variables in scope.
    pub values: Vec<(NodeId, Place)>,
}

/// One frame of either kind.
#[derive(Clone, Copy)]
pub(crate) enum Activation<'a> {
    Machine(MachineFrame),
    Folded(&'a FoldedFrame),
}

/// A view of all frames at one stop.
#[derive(Clone, Copy)]
pub(crate) struct Stack<'a> {
    pub program: &'a Program,
    pub target: &'a dyn Target,
    pub machine: &'a MachineStack,
    /// Outermost first.
    pub folded: &'a [FoldedFrame],
    /// Whether `folded` takes the place of the innermost machine frame.
    pub is_tail_call: bool,
}

impl<'a> Stack<'a> {
    fn replaced(&self) -> usize {
        usize::from(self.is_tail_call && !self.folded.is_empty())
    }

    /// The machine frame that is, or is running, the frame with this index.
    fn machine_index(&self, index: usize) -> usize {
        index
            .checked_sub(self.folded.len())
            .map_or(0, |outer| outer.saturating_add(self.replaced()))
    }

    fn machine_frame(&self, index: usize) -> Option<MachineFrame> {
        self.machine.get(self.program, self.target, index)
    }

    pub fn get(&self, index: usize) -> Option<Activation<'a>> {
        match self.folded.iter().nth_back(index) {
            Some(frame) => Some(Activation::Folded(frame)),
            None => self
                .machine_frame(self.machine_index(index))
                .map(Activation::Machine),
        }
    }

    pub fn count(&self) -> usize {
        self.folded.len() + self.machine.count(self.program, self.target) - self.replaced()
    }

    /// The caller of the machine frame that is, or is running, the frame with this index.
    pub fn machine_caller(&self, index: usize) -> Option<MachineFrame> {
        self.machine_frame(self.machine_index(index) + 1)
    }

    pub fn depth(&self, index: usize) -> Depth {
        let caller = self.machine_caller(index);
        Depth::called_from(caller.map(|caller| caller.resumes.frame_pointer))
            .within(self.folded.len().saturating_sub(index), self.is_tail_call)
    }

    /// The frames that are at least this deep, innermost first.
    pub fn down_to(self, depth: Depth) -> impl Iterator<Item = Activation<'a>> {
        (0..).map_while(move |index| self.get(index).filter(|_| self.depth(index) >= depth))
    }

    /// If the program is at an abort that will be caught, the index of the frame that will go on.
    pub fn catching_frame(&self) -> Option<usize> {
        let why = self.program.halting_at(&self.target.registers());
        let frames = (0..).map_while(|index| self.get(index));
        let mut frames = frames.take_while(|_| why == Some(Halting::CaughtAbort));
        frames.position(|frame| frame.is_spawning(self.program))
    }

    /// The frame pointers that such an abort does away with.
    pub fn abandoned_frames(&self) -> Option<RangeInclusive<u64>> {
        let catcher = self.machine_frame(self.machine_index(self.catching_frame()?))?;
        Some(1..=catcher.resumes.frame_pointer - 1)
    }

    /// The function of the machine frame under this frame.
    pub fn machine_function(&self, index: usize) -> Option<NodeId> {
        let frame = self.machine_frame(self.machine_index(index))?;
        Some(frame.code(self.program).code.function)
    }

    /// Where the machine frame under this frame returns to.
    pub fn return_point(&self, index: usize) -> Option<ReturnPoint> {
        self.machine
            .return_point(self.program, self.target, self.machine_index(index))
    }

    pub fn describe(&self, index: usize) -> Option<Frame> {
        let activation = self.get(index)?;
        let node = activation.node(self.program);
        let (pc, is_at_statement) = match activation {
            Activation::Folded(frame) => (self.target.registers().pc(), frame.is_at_stop),
            Activation::Machine(frame) => {
                let anchor = frame.anchor(self.program);
                (
                    frame.resumes.pc,
                    anchor.is_some_and(|anchor| anchor.kind != AnchorKind::FoldedCall),
                )
            }
        };
        Some(Frame {
            index,
            function: self
                .program
                .instance_name(activation.function(self.program)),
            location: Location::of(&self.program.graph, node),
            node,
            pc,
            is_compile_time: matches!(activation, Activation::Folded(_)),
            is_inlined: matches!(activation, Activation::Machine(it) if it.code(self.program).is_inlined()),
            is_at_statement,
        })
    }
}

impl Activation<'_> {
    /// The function as it runs: a reduced copy, or for the evaluator the checked one.
    pub fn function(&self, program: &Program) -> NodeId {
        match self {
            Self::Machine(frame) => frame.code(program).site().function,
            Self::Folded(frame) => frame.function,
        }
    }

    pub fn node(&self, program: &Program) -> NodeId {
        match self {
            Self::Machine(frame) => frame
                .anchor(program)
                .map_or_else(|| frame.code(program).node(), |anchor| anchor.node),
            Self::Folded(frame) => frame.node,
        }
    }

    /// Whether it waits for a region.
    pub fn is_spawning(&self, program: &Program) -> bool {
        program.graph.op(self.node(program)) == Op::Spawn
    }

    /// The variables in scope, outermost first.
    pub fn variables(&self, program: &Program) -> Vec<NodeId> {
        program
            .graph
            .variables_in_scope(self.function(program), self.node(program))
    }

    /// The value of one of `variables`.
    pub fn datum(&self, program: &Program, variable: NodeId) -> Datum {
        let graph = &program.graph;
        let ty = graph.ty(graph.checked(variable));
        let place = match (self, graph.value(variable)) {
            (Self::Machine(_), Some(value)) => Place::Known(value.clone()),
            (Self::Machine(frame), None) => slot_of(program, frame, variable),
            (Self::Folded(frame), _) => {
                let bound = frame.values.iter().find(|(bound, _)| *bound == variable);
                bound.map_or_else(
                    || unavailable("known only at run time"),
                    |(_, place)| place.clone(),
                )
            }
        };
        Datum { ty, place }
    }

    /// Gives the value of any variable, of any copy of the function, whose name is in scope.
    pub fn lookup<'a>(&'a self, program: &'a Program) -> impl Fn(NodeId) -> Datum + 'a {
        let graph = &program.graph;
        let variables = self.variables(program);
        move |wanted| match variables
            .iter()
            .rfind(|&&known| graph.name(known) == graph.name(wanted))
        {
            Some(&variable) => self.datum(program, variable),
            None => Datum {
                ty: graph.ty(wanted),
                place: unavailable("not in scope"),
            },
        }
    }
}

fn unavailable(reason: &str) -> Place {
    Place::Unavailable(reason.to_owned())
}

fn slot_of(program: &Program, frame: &MachineFrame, variable: NodeId) -> Place {
    let point = frame.code(program);
    if point.code.is_optimised {
        return unavailable("optimised out");
    }
    if frame.anchor(program).is_none() {
        let first_anchor = point.code.anchors.first();
        if point.node() == point.code.function
            && first_anchor.is_none_or(|first| point.offset < first.offset)
        {
            return unavailable("not yet stored");
        }
        if may_leave_scope(&program.graph, point.node()) {
            return unavailable("its scope is ending");
        }
    }
    let slot = point
        .code
        .slots
        .iter()
        .find(|slot| slot.variable == variable);
    slot.map_or_else(
        || unavailable("has no slot"),
        |slot| {
            Place::Memory(
                frame
                    .resumes
                    .frame_pointer
                    .wrapping_add_signed(slot.offset.into()),
            )
        },
    )
}

/// Whether the node's code frees what the variables in scope hold, or takes the frame down.
fn may_leave_scope(graph: &Graph, node: NodeId) -> bool {
    let op = graph.op(node);
    op.is_function()
        || graph.is_tail_call(node)
        || matches!(op, Op::Return | Op::Try | Op::Break | Op::Continue)
}
