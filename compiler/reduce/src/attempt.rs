//! Runs the evaluator under the budgets, and turns its failures into reasons.
//!
//! Budgets count work, never time, so a build gives the same result on every machine.

use crate::classify::wait;
use crate::failure::Failures;
use crate::options::Options;
use resid_eval::{Budget, COMPILE_TIME_BYTES, COMPILE_TIME_DEPTH, Evaluator, Halt, Supervisor};
use resid_graph::{BudgetKind, Graph, Literal, NodeId, Op, Reason, Value};

/// What one call may always spend while fuel lasts. It may also take an eighth of what is left.
const STEPS_PER_CALL: u64 = 65_536;
/// What a call may spend inside a run that is known to be too long.
const BRIEF_STEPS: u64 = 256;
/// Operators on small values still fold once the fuel is spent.
const STEPS_PER_OPERATION: u64 = 1;
/// A known value ends up in the binary and the graph. A larger one is quicker to build at run time.
const VALUE_BYTES: u64 = 8 << 20;
const ALL_VALUES_BYTES: u64 = 256 << 20;
const BYTES_PER_STEP: u64 = 256;
/// Each value in a chain of updates is kept whole, which is the square of the chain's length. So what
/// operations give beyond this size is limited: to a fixed amount, and some copies of the largest.
const FREE_BYTES_PER_OPERATION: u64 = 2048;
const OPERATIONS_BYTES: u64 = 2 << 20;
const COPIES_OF_LARGEST: u64 = 32;

/// The evaluator, and what is left of the program's budgets.
pub struct Attempts<'a> {
    evaluator: Evaluator<'a>,
    supervisor: Option<&'a dyn Supervisor>,
    pub failures: Failures,
    /// `None` is unbounded.
    fuel: Option<u64>,
    kept_bytes: u64,
    /// Of those, what counts against the limit for operations, and the most that one has added.
    operations_bytes: (u64, u64),
    pub is_brief: bool,
    /// In a preview, the steps that are left for all calls with an allowance of their own.
    pub ration: Option<u64>,
    /// The calls for which that was too little.
    pub cut_short: Vec<NodeId>,
}

impl<'a> Attempts<'a> {
    pub fn new(options: &Options, supervisor: Option<&'a dyn Supervisor>) -> Self {
        Self {
            evaluator: Evaluator::supervised_by(supervisor),
            supervisor,
            failures: Failures::default(),
            fuel: options.fuel,
            kept_bytes: 0,
            operations_bytes: (0, 0),
            is_brief: false,
            ration: None,
            cut_short: Vec::new(),
        }
    }

    /// Starts again with whole budgets.
    pub fn renew(&mut self, options: &Options) {
        *self = Self {
            failures: std::mem::take(&mut self.failures),
            ration: self.ration,
            cut_short: std::mem::take(&mut self.cut_short),
            ..Self::new(options, self.supervisor)
        };
    }

    /// The share of the fuel for one attempt.
    fn steps(&self) -> u64 {
        let steps = self
            .fuel
            .map_or(u64::MAX, |fuel| fuel.min(STEPS_PER_CALL.max(fuel / 8)));
        if self.is_brief {
            steps.min(BRIEF_STEPS)
        } else {
            steps
        }
    }

    /// Charges a result, which took so many steps to build, to the memory for known values.
    fn keep(&mut self, value: &Value, spent: u64) -> bool {
        let built = (spent + 1).saturating_mul(BYTES_PER_STEP);
        let bytes = match value.size_within(built.min(VALUE_BYTES) as usize) {
            Some(bytes) => bytes as u64,
            // The rest of it is shared with values that were charged before.
            None if built <= VALUE_BYTES => built,
            None => return false,
        };
        self.kept_bytes += bytes;
        bytes <= BYTES_PER_STEP || self.kept_bytes <= ALL_VALUES_BYTES
    }
}

/// The annotation of this name on a checked function.
pub fn annotation(graph: &Graph, function: NodeId, name: &str) -> Option<NodeId> {
    let annotations = graph.annotations(graph.origin(function));
    annotations
        .iter()
        .copied()
        .find(|&annotation| graph.name_text(annotation) == name)
}

/// The steps that `@fold` or `@reduce` gives each call of a function, outside the program's fuel.
fn own_allowance(graph: &Graph, function: NodeId) -> Option<u64> {
    if annotation(graph, function, "fold").is_some() {
        return Some(u64::MAX);
    }
    let &steps = graph
        .operands(annotation(graph, function, "reduce")?)
        .first()?;
    match graph.literal(*graph.operands(steps).first()?) {
        Some(Literal::Int(steps)) => Some(steps.try_into().unwrap_or(u64::MAX)),
        _ => Some(u64::MAX),
    }
}

impl Attempts<'_> {
    /// Evaluates an operation that runs no user code. On failure the node says why.
    pub fn operation(
        &mut self,
        graph: &mut Graph,
        node: NodeId,
        inputs: &[Value],
    ) -> Result<Value, Reason> {
        let steps = self.steps().max(STEPS_PER_OPERATION + inputs.len() as u64);
        let before = self.kept_bytes;
        let value = self
            .run_on_fuel(graph, node, inputs, steps, VALUE_BYTES)
            .0?;
        let added = (self.kept_bytes - before).saturating_sub(FREE_BYTES_PER_OPERATION);
        let (all, largest) = &mut self.operations_bytes;
        (*all, *largest) = (*all + added, added.max(*largest));
        if added > 0
            && self.fuel.is_some()
            && *all > OPERATIONS_BYTES + COPIES_OF_LARGEST * *largest
        {
            let reason = Reason::Budget(BudgetKind::Memory);
            wait(graph, node, reason);
            return Err(reason);
        }
        Ok(value)
    }

    /// Evaluates a call, and records the steps that it took. On failure the node says why.
    pub fn call(
        &mut self,
        graph: &mut Graph,
        node: NodeId,
        inputs: &[Value],
    ) -> Result<Value, Reason> {
        let callee = graph.def(node).filter(|_| graph.op(node) == Op::Call);
        let (result, spent) = match callee.and_then(|callee| own_allowance(graph, callee)) {
            Some(steps) => self.run_on_allowance(graph, node, inputs, steps),
            None => self.run_on_fuel(graph, node, inputs, self.steps(), COMPILE_TIME_BYTES),
        };
        graph.set_steps_spent(node, spent);
        result
    }

    fn run_on_allowance(
        &mut self,
        graph: &mut Graph,
        node: NodeId,
        inputs: &[Value],
        allowance: u64,
    ) -> (Result<Value, Reason>, u64) {
        let share = self.ration.map(|left| BRIEF_STEPS.max(left / 2));
        let steps = share.map_or(allowance, |share| share.min(allowance));
        let budget = Budget::new(steps, COMPILE_TIME_BYTES, COMPILE_TIME_DEPTH);
        let (result, spent) = self.run(graph, node, inputs, budget);
        self.ration = self.ration.map(|left| left.saturating_sub(spent));
        if steps < allowance && matches!(result, Err(Reason::Budget(BudgetKind::Steps))) {
            self.cut_short.push(node);
        }
        (result, spent)
    }

    fn run_on_fuel(
        &mut self,
        graph: &mut Graph,
        node: NodeId,
        inputs: &[Value],
        steps: u64,
        bytes: u64,
    ) -> (Result<Value, Reason>, u64) {
        let (mut result, spent) = self.run(
            graph,
            node,
            inputs,
            Budget::new(steps, bytes, COMPILE_TIME_DEPTH),
        );
        self.fuel = self.fuel.map(|fuel| fuel.saturating_sub(spent));
        let failure = match result {
            Ok(ref value) if !self.keep(value, spent) => Some(BudgetKind::Memory),
            Err(Reason::Budget(BudgetKind::Steps)) if self.fuel == Some(0) => {
                Some(BudgetKind::Fuel)
            }
            _ => None,
        };
        if let Some(kind) = failure {
            wait(graph, node, Reason::Budget(kind));
            result = Err(Reason::Budget(kind));
        }
        (result, spent)
    }

    fn run(
        &mut self,
        graph: &mut Graph,
        node: NodeId,
        inputs: &[Value],
        mut budget: Budget,
    ) -> (Result<Value, Reason>, u64) {
        let result = match self.failures.interrupted {
            Some(_) => Err(Halt::Ended),
            None => (self.evaluator).apply(graph, node, inputs.to_vec(), &mut budget),
        };
        if let Some(outline) = self.evaluator.take_outline() {
            self.failures.add(graph, outline);
        }
        let result = result.map_err(reason_for);
        if let Err(reason) = result {
            wait(graph, node, reason);
        }
        (result, budget.spent())
    }
}

fn reason_for(halt: Halt) -> Reason {
    match halt {
        Halt::Abort { .. } => Reason::Abort,
        Halt::Effect(builtin) => Reason::Effect(builtin),
        Halt::Runtime(marked) => Reason::Unknown(Some(marked)),
        Halt::Spawn => Reason::Spawn,
        Halt::Budget(kind) => Reason::Budget(kind),
        Halt::Loop => Reason::Loop,
        // The build is over, and nothing more is tried for a call that loops.
        Halt::Ended => Reason::Loop,
        Halt::Unreadable(_) | Halt::Invalid(_) => {
            debug_assert!(false, "checked code on known values cannot give {halt:?}");
            Reason::Unknown(None)
        }
    }
}
