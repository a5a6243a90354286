//! Runs a folded call again, in view of a debugger.

use crate::machine::{Activation, Machine, Session};
use crate::{Budget, Halt};
use resid_graph::{Graph, NodeId, Value};

/// What an observer wants to happen next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Control {
    Continue,
    /// The same, but the call that has just begun may take a remembered result, and then leaves at once.
    Recall,
    /// Report nothing more of the innermost frame, or of what it calls or tail-calls, but its
    /// `leave`. Only such calls use remembered results.
    Skip,
    /// End the run with `Halt::Ended`.
    End,
}

/// Sees a run as a debugger sees machine code. Equal answers always lead to equal events.
pub trait Observer {
    /// A call has begun: its frame is the innermost, with its parameters bound. A tail call has
    /// replaced its caller's frame, for which there is no `leave`.
    fn enter(&mut self, frames: Frames<'_>, is_tail: bool) -> Control;

    /// The node of the innermost frame, a stop, is about to run; or it is a loop that has ended a round.
    fn stop(&mut self, frames: Frames<'_>, is_round: bool) -> Control;

    /// The function has returned, and its frame is gone: the innermost, if any, is its caller's.
    fn leave(&mut self, frames: Frames<'_>, function: NodeId, result: &Value) -> Control;

    /// Asked often while a call is skipped; `true` ends the run.
    fn interrupted(&mut self) -> bool;

    /// The run of a [`Fragment`](crate::Fragment) ends here, with no value and not at the observer's wish.
    fn fail(&mut self, _frames: Frames<'_>, _halt: &Halt) {}
}

/// Runs the call that a `FoldedCall` replaced. It ended once, so it has no budget.
pub fn replay(graph: &Graph, folded: NodeId, observer: &mut dyn Observer) -> Result<Value, Halt> {
    let call = graph.derive(folded).ok_or(Halt::Invalid(folded))?.from;
    let inputs = graph
        .inputs(call)
        .iter()
        .map(|&input| graph.value(input).cloned());
    let inputs = inputs.collect::<Option<_>>().ok_or(Halt::Invalid(call))?;
    let mut budget = Budget::new(u64::MAX, u64::MAX, usize::MAX);
    let mut session = Session::default();
    Machine::new(graph, &mut session, &mut budget)
        .observed_by(observer)
        .apply(call, inputs)
}

/// The frames of a paused run.
#[derive(Clone, Copy)]
pub struct Frames<'a> {
    pub(crate) activations: &'a [Activation],
    pub(crate) slots: &'a [Value],
    pub(crate) steps: u64,
    /// The bytes that updates have copied.
    pub(crate) copied: usize,
    /// Whether a builtin has called back, so that some of the run is on the thread's own stack.
    pub(crate) is_called_back: bool,
}

/// A stop of a fragment's run, from which another run can go on.
pub struct Checkpoint {
    pub(crate) activations: Vec<Activation>,
    pub(crate) slots: Vec<Value>,
    pub(crate) steps: u64,
    pub(crate) copied: usize,
}

/// Its values may nest to any depth.
impl Drop for Checkpoint {
    fn drop(&mut self) {
        crate::heap::dismantle(std::mem::take(&mut self.slots));
    }
}

impl<'a> Frames<'a> {
    /// The steps that this run has taken.
    pub fn steps(&self) -> u64 {
        self.steps
    }

    /// At a stop, a way to go on from here later; but not inside a comparator or a `Show` instance.
    pub fn checkpoint(&self) -> Option<Checkpoint> {
        (!self.is_called_back).then(|| Checkpoint {
            activations: self.activations.iter().map(Activation::duplicate).collect(),
            slots: self.slots.to_vec(),
            steps: self.steps,
            copied: self.copied,
        })
    }

    /// The number of frames.
    pub fn len(&self) -> usize {
        self.activations.len()
    }

    /// Whether the run has no frame yet, or none any more.
    pub fn is_empty(&self) -> bool {
        self.activations.is_empty()
    }

    /// Every frame, the outermost first.
    pub fn iter(self) -> impl DoubleEndedIterator<Item = Frame<'a>> + ExactSizeIterator {
        let frame = move |activation| Frame {
            activation,
            slots: self.slots,
        };
        self.activations.iter().map(frame)
    }

    /// The innermost frame.
    pub fn top(self) -> Option<Frame<'a>> {
        self.iter().next_back()
    }
}

/// One call in progress.
#[derive(Clone, Copy)]
pub struct Frame<'a> {
    activation: &'a Activation,
    slots: &'a [Value],
}

/// What a variable holds.
#[derive(Clone, Debug, PartialEq)]
pub enum Reading {
    Value(Value),
    /// This node handed the value on, or part of it. That happens only to large values, and only
    /// once keeping them has cost much copying.
    Moved(NodeId),
}

impl Frame<'_> {
    /// The checked `Function` or `ClosureCode`.
    pub fn function(&self) -> NodeId {
        self.activation.routine.function
    }

    /// The current stop, or the call in progress; the function itself until either is reached.
    pub fn node(&self) -> NodeId {
        let Activation { routine, next, .. } = self.activation;
        next.checked_sub(1).map_or(routine.function, |current| {
            routine.instructions[current].node
        })
    }

    /// A variable of the function, which must be in scope at [`Frame::node`].
    pub fn variable(&self, variable: NodeId) -> Option<Reading> {
        let Activation {
            routine,
            base,
            moved,
            ..
        } = self.activation;
        let slot = *routine.variables.get(&variable)?;
        let value = &self.slots[base + slot as usize];
        // A loop may have bound the variable again since, so the hole must still be there.
        let hole = moved.iter().rev().find(|&&(place, _)| {
            let place = &routine.places[place as usize];
            place.variable == variable && matches!(place.follow(value), Value::Void)
        });
        Some(hole.map_or_else(
            || Reading::Value(value.clone()),
            |&(_, node)| Reading::Moved(node),
        ))
    }
}
