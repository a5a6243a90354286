//! Runs routines. Frames and their slots are vectors of its own, so only a comparator or a `Show`
//! instance, which a builtin calls, makes it recurse.

mod callbacks;
mod calls;
mod slots;
mod watch;

pub use calls::Activation;

use crate::heap::Census;
use crate::memo::Memo;
use crate::ops::{self, Operation};
use crate::prepare::{Action, Instruction, Routine};
use crate::profile::Profile;
use crate::{Budget, Halt, Handle, Observer, Selection, Supervisor, Variables};
use calls::Flow;
use resid_graph::{BinaryOp, Graph, NodeId, Op, TypeId, Value};
use resid_runtime::abort::Abort;
use rustc_hash::FxHashMap;
use slots::{peek, peek_both};
use smallvec::SmallVec;
use std::sync::Arc;
use watch::Watch;

type Arguments = SmallVec<[Value; 4]>;

/// What outlives one evaluation.
#[derive(Default)]
pub struct Session {
    routines: FxHashMap<NodeId, Arc<Routine>>,
    memo: Memo,
}

/// One evaluation.
pub struct Machine<'a> {
    graph: &'a Graph,
    session: &'a mut Session,
    budget: &'a mut Budget,
    activations: Vec<Activation>,
    slots: Vec<Value>,
    watch: Option<Watch<'a>>,
    variables: Option<&'a mut dyn Variables>,
    /// The bytes that updates have copied because their value was shared.
    copied: usize,
    /// How deeply `run` is nested.
    runs: usize,
    ignores_rt: bool,
    profile: Profile,
    /// With the node that is being applied.
    supervisor: Option<(&'a dyn Supervisor, NodeId)>,
}

impl<'a> Machine<'a> {
    pub fn new(graph: &'a Graph, session: &'a mut Session, budget: &'a mut Budget) -> Self {
        session.memo.forgive();
        let (activations, slots) = Default::default();
        Self {
            graph,
            session,
            budget,
            activations,
            slots,
            watch: None,
            variables: None,
            copied: 0,
            runs: 0,
            ignores_rt: false,
            profile: Profile::default(),
            supervisor: None,
        }
    }

    pub fn observed_by(mut self, observer: &'a mut dyn Observer) -> Self {
        self.watch = Some(Watch::new(observer));
        self
    }

    pub fn reading(mut self, variables: &'a mut dyn Variables) -> Self {
        (self.variables, self.ignores_rt) = (Some(variables), true);
        self
    }

    /// Applies the op of a node, which evaluates all of its inputs, to their values.
    pub fn apply(&mut self, node: NodeId, mut inputs: Vec<Value>) -> Result<Value, Halt> {
        let result = match (self.graph.op(node), self.graph.def(node)) {
            (Op::Call, Some(function)) => self.call(self.graph.checked(function), inputs)?,
            (Op::CallClosure, _) => match inputs.split_first() {
                Some((Value::Closure(code, captures), arguments)) => {
                    self.call(*code, captures.iter().chain(arguments).cloned())?
                }
                _ => return Err(Halt::Invalid(node)),
            },
            (op, _) => self.operate(op, node, &mut inputs)?,
        };
        // A `Void` function that ends in a tail call returns whatever that did.
        Ok(if self.graph.ty(node) == TypeId::VOID {
            Value::Void
        } else {
            result
        })
    }

    /// The same, in view of a supervisor if it takes long.
    pub fn apply_supervised(
        &mut self,
        node: NodeId,
        inputs: Vec<Value>,
        supervisor: Option<&'a dyn Supervisor>,
    ) -> Result<Value, Halt> {
        self.supervisor = supervisor.map(|supervisor| (supervisor, node));
        let result = self.apply(node, inputs);
        if let Some(supervisor) = supervisor
            && self.profile.has_reported()
            && !matches!(result, Err(Halt::Ended))
        {
            supervisor.rest();
        }
        result
    }

    /// The steps that each function has taken, up to the halt.
    pub fn costs(&mut self) -> Vec<(NodeId, u64)> {
        if let Some(frame) = self.activations.last() {
            self.profile
                .sample(frame.routine.function, self.budget.spent());
        }
        self.profile.costs()
    }

    /// Checks the budget at a statement of this function, and takes a sample.
    #[cold]
    fn sample(&mut self, function: NodeId) -> Result<(), Halt> {
        let steps = self.budget.spent();
        self.budget.check(self.profile.sample(function, steps))?;
        if let Some((supervisor, call)) = self.supervisor
            && self.profile.take_report()
            && supervisor.attend(self.graph, call, function, steps)
        {
            return Err(Halt::Ended);
        }
        Ok(())
    }

    /// Runs the innermost frame until it returns.
    fn run(&mut self) -> Result<Value, Halt> {
        self.run_down_to(self.activations.len())
    }

    /// Runs until there are fewer frames than this.
    fn run_down_to(&mut self, floor: usize) -> Result<Value, Halt> {
        self.runs += 1;
        loop {
            if let Flow::Return(result) = self.run_routine()? {
                self.leave(&result)?;
                if self.activations.len() < floor {
                    self.runs -= 1;
                    return Ok(result);
                }
                self.resume_with(result);
            }
        }
    }

    /// Runs instructions of the innermost frame, until it returns or another frame is innermost.
    fn run_routine(&mut self) -> Result<Flow, Halt> {
        let depth = self.activations.len() - 1;
        let Activation {
            routine,
            base,
            next,
            ..
        } = &self.activations[depth];
        let (routine, base, mut next) = (routine.clone(), *base, *next);
        loop {
            let instruction = &routine.instructions[next];
            let Instruction {
                action,
                ref sources,
                target,
                node,
            } = *instruction;
            let (frame, inputs) = (&self.slots[base..], &sources[..]);
            next += 1;
            self.budget.instruction();
            let jump = |taken: bool| if taken { target as usize } else { next };
            let result = match action {
                Action::Stop | Action::Round => {
                    if self.budget.step() {
                        self.activations[depth].next = next;
                        self.sample(routine.function)?;
                    }
                    if self.watch.is_some() {
                        self.activations[depth].next = next;
                        self.report_stop(action == Action::Round)?;
                    }
                    continue;
                }
                Action::Jump | Action::JumpIf(_) | Action::JumpUnlessVariant(_) => {
                    next = jump(match action {
                        Action::JumpIf(outcome) => {
                            matches!(peek(&routine, frame, &inputs[0]), Value::Bool(b) if *b == outcome)
                        }
                        Action::JumpUnlessVariant(index) => {
                            !matches!(peek(&routine, frame, &inputs[0]), Value::Variant(tag, _) if *tag == index)
                        }
                        _ => true,
                    });
                    continue;
                }
                Action::JumpIfCompare(op, outcome) => {
                    let order = match peek_both(&routine, frame, inputs) {
                        (Value::Int(a), Value::Int(b)) => Some(a.cmp(b)),
                        (a, b) => ops::compare(a, b, self.budget)?,
                    };
                    next = jump(ops::holds(op, order) == outcome);
                    continue;
                }
                Action::Int(op) | Action::Float(op) => {
                    let (a, b) = peek_both(&routine, frame, inputs);
                    let quick = match action {
                        Action::Int(_) => ops::quick_int(op, a, b),
                        _ => ops::quick_float(op, a, b),
                    };
                    match quick {
                        Some(Value::Int(number)) => {
                            slots::store_int(&mut self.slots[base + target as usize], number);
                            continue;
                        }
                        Some(result) => result,
                        None => {
                            self.activations[depth].next = next;
                            self.run_binary(op, &routine, base, instruction)?
                        }
                    }
                }
                Action::Copy => self.take(&routine, base, &sources[0], node),
                Action::Return => {
                    return Ok(Flow::Return(self.take(&routine, base, &sources[0], node)));
                }
                Action::Call { function, tail } => {
                    self.activations[depth].next = next;
                    if !tail {
                        return self.begin_call(&routine, base, instruction, function);
                    }
                    self.begin_tail_call(&routine, base, instruction, function)?;
                    if function != Some(routine.function) {
                        return Ok(Flow::Entered);
                    }
                    next = 0;
                    continue;
                }
                Action::Runtime if self.ignores_rt => continue,
                _ => {
                    self.activations[depth].next = next;
                    self.run_general(&routine, base, instruction)?
                }
            };
            slots::store(&mut self.slots[base + target as usize], result);
        }
    }

    /// An operator that aborts, or that has no quick form.
    #[cold]
    fn run_binary(
        &mut self,
        op: BinaryOp,
        routine: &Routine,
        base: usize,
        instruction: &Instruction,
    ) -> Result<Value, Halt> {
        let mut arguments = self.take_all(routine, base, instruction);
        self.operate(Op::Binary(op), instruction.node, &mut arguments)
    }

    fn run_general(
        &mut self,
        routine: &Routine,
        base: usize,
        instruction: &Instruction,
    ) -> Result<Value, Halt> {
        if self.budget.needs_census() {
            self.budget.record_census(Census::of(&self.slots).bytes)?;
        }
        let node = instruction.node;
        let mut arguments = self.take_all(routine, base, instruction);
        match instruction.action {
            Action::Operate(op) => self.operate(op, node, &mut arguments),
            Action::Increment => {
                // Loops that checking adds have no stops, and must be paid for all the same.
                self.budget.scan(0)?;
                self.check_interrupt()?;
                Ok(ops::successor(
                    &self.slots[base + instruction.target as usize],
                ))
            }
            Action::Runtime => Err(Halt::Runtime(node)),
            Action::Mismatch => Err(Halt::abort(Abort::Pattern, node)),
            Action::Repeat => Err(Halt::Loop),
            action => self.ask_debugger(action, node, &arguments),
        }
    }

    fn operate(&mut self, op: Op, node: NodeId, arguments: &mut [Value]) -> Result<Value, Halt> {
        match (op, arguments) {
            (Op::Sort { reverse }, [list]) => self.sort(node, list, reverse),
            (Op::Format, [value]) => self.format(node, value),
            (_, arguments) => {
                let (graph, budget, copied) = (self.graph, &mut *self.budget, &mut self.copied);
                Operation {
                    graph,
                    budget,
                    copied,
                    node,
                }
                .apply(op, arguments)
            }
        }
    }

    #[inline]
    fn check_interrupt(&self) -> Result<(), Halt> {
        match &self.variables {
            Some(variables) if variables.interrupted() => Err(Halt::Ended),
            _ => Ok(()),
        }
    }

    fn ask_debugger(
        &mut self,
        action: Action,
        node: NodeId,
        inputs: &[Value],
    ) -> Result<Value, Halt> {
        let variables = self.variables.as_mut().ok_or(Halt::Invalid(node))?;
        match (action, inputs.first().and_then(Handle::from_value)) {
            (Action::Variable(param), _) => variables.variable(param).map(Handle::to_value),
            (Action::Select, Some(whole)) => {
                let selection = Selection::new(self.graph.op(node), &inputs[1..]);
                variables
                    .select(node, whole, selection)
                    .map(Handle::to_value)
            }
            (Action::Load, Some(handle)) => {
                // The debugger bounds each load, and an expression has only so many.
                variables.load(handle)
            }
            _ => Err(Halt::Invalid(node)),
        }
    }
}
