//! What a visitor can see at an event. Machine code and the evaluator answer the same questions,
//! which is why folding a call changes no step, search or query. Nothing is read until it is asked for.

use resid_eval::Frames;
use resid_graph::NodeId;
use rustc_hash::FxHashMap;

use super::path::Path;
use super::position::{self, Caller, FrameId, Position};
use crate::binding::{Arrival, StopArrival};
use crate::expression::Surroundings;
use crate::program::Program;
use crate::stack::{Activation, Depth, Stack};
use crate::target::{Process, Target};
use crate::values::Reader;

/// The program at one event.
pub(crate) struct Scene<'a> {
    pub program: &'a Program,
    pub(super) source: Source<'a>,
}

#[derive(Clone, Copy)]
pub(super) enum Source<'a> {
    Machine(&'a Process, &'a Position),
    Evaluator(Evaluated<'a>),
}

/// The inside of a folded call.
#[derive(Clone, Copy)]
pub(super) struct Evaluated<'a> {
    pub call: NodeId,
    pub is_tail_call: bool,
    /// Of the machine frame that makes the call.
    pub caller: Caller,
    pub frames: Frames<'a>,
    pub path: &'a Path,
    /// Whether the run is to end inside the innermost frame.
    pub holds_end: bool,
}

impl Evaluated<'_> {
    fn depth(&self, frame_count: usize) -> Depth {
        let host = self.caller.callee_depth();
        host.within(frame_count, self.is_tail_call)
    }
}

impl<'a> Scene<'a> {
    /// The process, unless the event is the evaluator's.
    pub fn process(&self) -> Option<&'a Process> {
        match self.source {
            Source::Machine(process, _) => Some(process),
            Source::Evaluator(_) => None,
        }
    }

    /// The machine's frames, unless the event is the evaluator's.
    pub fn stack(&self) -> Option<Stack<'a>> {
        match self.source {
            Source::Machine(process, position) => Some(position.stack(self.program, process)),
            Source::Evaluator(_) => None,
        }
    }

    /// The place in the folded call, if the event is the evaluator's.
    pub fn path(&self) -> Option<&'a Path> {
        match self.source {
            Source::Machine(..) => None,
            Source::Evaluator(inside) => Some(inside.path),
        }
    }

    /// Whether the innermost frame is running, rather than the runtime or a library.
    pub fn is_in_resid_code(&self) -> bool {
        let pc = self.process().map(|process| process.registers().pc());
        pc.is_none_or(|pc| self.program.is_resid_code(pc))
    }

    /// Whether the evaluator is to end inside the innermost frame, which thus cannot be skipped.
    pub fn holds_end(&self) -> bool {
        matches!(self.source, Source::Evaluator(inside) if inside.holds_end)
    }

    /// Whether the event lies in a call that is being passed over.
    pub fn is_passing(&self) -> bool {
        matches!(self.source, Source::Machine(_, position) if position.passing.is_some())
    }

    /// This place, as bindings know it.
    pub fn arrival(&self, stop: Option<StopArrival>) -> Arrival {
        let pc = self.process().map(|process| process.registers().pc());
        let address = pc.map(|pc| self.program.in_file(pc));
        Arrival { address, stop }
    }

    /// The caller of the innermost machine frame.
    pub fn caller(&self) -> Caller {
        match self.source {
            Source::Machine(process, position) => {
                Caller::new(position.machine.get(self.program, process, 1))
            }
            Source::Evaluator(inside) => inside.caller,
        }
    }

    /// The depth of the innermost frame.
    pub fn depth(&self) -> Depth {
        match self.source {
            Source::Machine(..) => self.caller().callee_depth(),
            Source::Evaluator(inside) => inside.depth(inside.frames.len()),
        }
    }

    /// At the evaluator's `Leave`, the depth of the frame that has gone.
    pub fn depth_left(&self) -> Option<Depth> {
        match self.source {
            Source::Machine(..) => None,
            Source::Evaluator(inside) => Some(inside.depth(inside.frames.len() + 1)),
        }
    }

    /// Whether the innermost frame is this one.
    pub fn is_in(&self, frame: &FrameId) -> bool {
        let within = match self.source {
            Source::Machine(..) => &[],
            Source::Evaluator(inside) => position::within(inside.path.call(), inside.is_tail_call),
        };
        frame.within == within && frame.caller == self.caller()
    }

    /// The call that the frame of this depth is waiting for, if the innermost is deeper.
    pub fn call_made_at(&self, depth: Depth) -> Option<NodeId> {
        if self.depth() <= depth {
            return None;
        }
        let Source::Evaluator(inside) = self.source else {
            return Some(self.stack()?.down_to(depth).last()?.node(self.program));
        };
        let count = depth.folded + usize::from(inside.is_tail_call);
        let call = match count.checked_sub(1) {
            Some(index) => inside.frames.iter().nth(index)?.node(),
            None => inside.call,
        };
        (inside.depth(count) == depth).then_some(call)
    }

    /// The call that the frame around the innermost is waiting for.
    pub fn calling_node(&self) -> Option<NodeId> {
        let Source::Evaluator(inside) = self.source else {
            return Some(self.stack()?.get(1)?.node(self.program));
        };
        let caller = inside.frames.iter().nth_back(1);
        Some(caller.map_or(inside.call, |frame| frame.node()))
    }

    pub fn reader(&self) -> Reader<'a> {
        Reader::new(self.program, self.process().map(|process| process as _))
    }

    /// Reads the innermost frame.
    pub fn inspect<T>(&self, read: impl FnOnce(Surroundings) -> T) -> T {
        let program = self.program;
        let copy;
        let frame = match self.source {
            Source::Machine(..) => self.stack().and_then(|stack| stack.get(0)),
            Source::Evaluator(inside) => {
                let scopes = &mut FxHashMap::default();
                let top = inside.frames.top();
                copy = top.map(|frame| position::snapshot(&program.graph, frame, scopes));
                copy.as_ref().map(Activation::Folded)
            }
        };
        let reader = &self.reader();
        read(Surroundings { reader, frame })
    }
}
