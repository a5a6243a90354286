//! Begins and ends calls. A tail call replaces its caller's frame.

use super::{Machine, slots};
use crate::heap;
use crate::memo::{Key, Recall};
use crate::prepare::{self, Instruction, PlaceId, Routine};
use crate::{Checkpoint, Control, Halt};
use resid_graph::{NodeId, Value};
use std::ops::Range;
use std::sync::Arc;

/// A call in progress.
pub struct Activation {
    pub routine: Arc<Routine>,
    /// Where its slots start.
    pub base: usize,
    /// The instruction after the one that is running.
    pub next: usize,
    /// The reads that emptied a place while an observer was watching.
    pub moved: Vec<(PlaceId, NodeId)>,
    /// The call that made the frame, if its result is to be remembered.
    key: Option<Box<Key>>,
    /// Tail calls so far, and the last of them whose number was a power of two. A cycle comes back
    /// to that one sooner or later (Brent's algorithm).
    tail_calls: u64,
    landmark: Option<Box<Key>>,
}

impl Activation {
    /// The same call for another run, whose memo knows nothing of it.
    pub fn duplicate(&self) -> Self {
        Self {
            routine: self.routine.clone(),
            moved: self.moved.clone(),
            key: None,
            landmark: self.landmark.clone(),
            ..*self
        }
    }
}

/// Why the machine stopped running a routine.
pub enum Flow {
    /// The innermost frame has this result.
    Return(Value),
    /// The innermost frame is a new one.
    Entered,
}

impl Machine<'_> {
    /// Calls a function, and runs it to its end.
    pub(super) fn call(
        &mut self,
        function: NodeId,
        arguments: impl IntoIterator<Item = Value>,
    ) -> Result<Value, Halt> {
        let base = self.slots.len();
        self.slots.extend(arguments);
        match self.enter(function, base)? {
            Flow::Return(result) => self.leave(&result).map(|()| result),
            Flow::Entered => self.run(),
        }
    }

    /// Runs a routine that has no arguments.
    pub fn run_expression(&mut self, routine: Arc<Routine>) -> Result<Value, Halt> {
        self.push(routine, 0)?;
        self.run()
    }

    /// Runs the routine of a fragment, whose variables have these values.
    pub fn run_fragment(
        &mut self,
        routine: Arc<Routine>,
        values: Vec<Value>,
    ) -> Result<Value, Halt> {
        (self.slots, self.ignores_rt) = (values, true);
        self.push(routine, 0)?;
        self.report_entry(false)?;
        self.run()
    }

    /// Runs the rest of a fragment.
    pub fn resume(&mut self, checkpoint: &Checkpoint) -> Result<Value, Halt> {
        let activations = checkpoint.activations.iter().map(Activation::duplicate);
        (self.activations, self.slots) = (activations.collect(), checkpoint.slots.clone());
        (self.copied, self.ignores_rt) = (checkpoint.copied, true);
        self.budget.resume_at(checkpoint.steps);
        self.run_down_to(1)
    }

    /// Puts the arguments of a call into new slots, and gives its function.
    #[inline(always)]
    fn pass_arguments(
        &mut self,
        routine: &Routine,
        base: usize,
        instruction: &Instruction,
        function: Option<NodeId>,
    ) -> Result<NodeId, Halt> {
        let mut sources = instruction.sources.iter();
        let function = match function {
            Some(function) => function,
            None => match sources
                .next()
                .map(|it| self.take(routine, base, it, instruction.node))
            {
                Some(Value::Closure(code, captures)) => {
                    self.slots.extend_from_slice(&captures);
                    code
                }
                _ => return Err(Halt::Invalid(instruction.node)),
            },
        };
        for source in sources {
            self.pass(routine, base, source, instruction.node);
        }
        Ok(function)
    }

    pub(super) fn begin_call(
        &mut self,
        routine: &Routine,
        base: usize,
        instruction: &Instruction,
        function: Option<NodeId>,
    ) -> Result<Flow, Halt> {
        let start = self.slots.len();
        let function = self.pass_arguments(routine, base, instruction, function)?;
        self.enter(function, start)
    }

    pub(super) fn begin_tail_call(
        &mut self,
        routine: &Routine,
        base: usize,
        instruction: &Instruction,
        function: Option<NodeId>,
    ) -> Result<(), Halt> {
        let start = self.slots.len();
        let function = self.pass_arguments(routine, base, instruction, function)?;
        let count = self.slots.len() - start;
        for offset in 0..count {
            match self.slots[start + offset] {
                Value::Int(number) => slots::store_int(&mut self.slots[base + offset], number),
                _ => self.slots.swap(base + offset, start + offset),
            }
        }
        for slot in &mut self.slots[base + count..] {
            slots::store(slot, Value::Void);
        }
        self.replace(function, base..base + count)
    }

    /// Makes a frame for a call whose arguments are the slots from `base` on.
    fn enter(&mut self, function: NodeId, base: usize) -> Result<Flow, Halt> {
        let formals = base..self.slots.len();
        let routine = self.routine(function)?;
        self.push(routine, base)?;
        let control = self.report_entry(false)?;
        if self.is_watched() && control != Control::Recall {
            return Ok(Flow::Entered);
        }
        match self.session.memo.recall(function, &self.slots[formals]) {
            Recall::Result(result) => Ok(Flow::Return(result)),
            Recall::Loop => Err(Halt::Loop),
            Recall::Run(key) => {
                self.innermost().key = key;
                Ok(Flow::Entered)
            }
        }
    }

    fn push(&mut self, routine: Arc<Routine>, base: usize) -> Result<(), Halt> {
        self.make_room(routine.slot_count, base, self.activations.len())?;
        let (moved, key, landmark) = Default::default();
        self.activations.push(Activation {
            routine,
            base,
            next: 0,
            moved,
            key,
            tail_calls: 0,
            landmark,
        });
        Ok(())
    }

    #[inline]
    fn make_room(&mut self, slot_count: usize, base: usize, depth: usize) -> Result<(), Halt> {
        self.budget.descend(depth, base + slot_count)?;
        self.budget.scan(slot_count / 2)?;
        self.check_interrupt()?;
        self.slots.resize_with(base + slot_count, Value::default);
        Ok(())
    }

    /// Gives the innermost frame to a tail call, whose arguments are in its place already.
    fn replace(&mut self, function: NodeId, formals: Range<usize>) -> Result<(), Halt> {
        let (depth, base) = (self.activations.len() - 1, formals.start);
        if self.activations[depth].routine.function != function {
            self.activations[depth].routine = self.routine(function)?;
        }
        let (frame, arguments) = (&mut self.activations[depth], &self.slots[formals]);
        frame.next = 0;
        frame.moved.clear();
        if frame
            .landmark
            .as_ref()
            .is_some_and(|key| key.describes(function, arguments))
        {
            return Err(Halt::Loop);
        }
        frame.tail_calls += 1;
        // Most frames make only a few tail calls, and need not pay for a landmark.
        if frame.tail_calls >= 16 && frame.tail_calls.is_power_of_two() {
            frame.landmark = Some(Box::new(Key::new(function, arguments)));
        }
        let slot_count = frame.routine.slot_count;
        self.make_room(slot_count, base, depth)?;
        self.report_entry(true).map(drop)
    }

    /// Removes the innermost frame, which has this result.
    pub(super) fn leave(&mut self, result: &Value) -> Result<(), Halt> {
        let Some(frame) = self.activations.pop() else {
            return Ok(());
        };
        self.slots.truncate(frame.base);
        if let Some(key) = &frame.key {
            self.session.memo.finish(key, result);
        }
        self.report_return(frame.routine.function, result)
    }

    /// Gives the innermost frame the result of the call that it made.
    pub(super) fn resume_with(&mut self, result: Value) {
        let Activation {
            routine,
            base,
            next,
            ..
        } = self.innermost();
        let slot = *base + routine.instructions[*next - 1].target as usize;
        self.slots[slot] = result;
    }

    pub(super) fn innermost(&mut self) -> &mut Activation {
        self.activations
            .last_mut()
            .expect("instructions run in a frame")
    }

    fn routine(&mut self, function: NodeId) -> Result<Arc<Routine>, Halt> {
        if let Some(routine) = self.session.routines.get(&function) {
            return Ok(routine.clone());
        }
        if !self.graph.op(function).is_function() {
            return Err(Halt::Invalid(function));
        }
        let routine = Arc::new(prepare::function(self.graph, function));
        self.session.routines.insert(function, routine.clone());
        Ok(routine)
    }
}

/// Calls that a halt cut short are no longer in progress, and may hold values of any depth.
impl Drop for Machine<'_> {
    fn drop(&mut self) {
        for key in self
            .activations
            .iter()
            .filter_map(|frame| frame.key.as_ref())
        {
            self.session.memo.abandon(key);
        }
        heap::dismantle(std::mem::take(&mut self.slots));
    }
}
