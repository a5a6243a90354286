//! The one evaluator of Resid graph nodes.
//!
//! It runs checked functions by their ops and inputs, and ignores what reduction noted on them. Each
//! function is prepared once as instructions over numbered slots, and a machine with its own stack
//! of frames runs those. Its callers are:
//!
//! - reduction, through [`Evaluator::apply`];
//! - the debugger's compile-time frames, through [`replay`] and [`Fragment`];
//! - the debugger's `print`, through [`Inspection`].
//!
//! Invariants: evaluation has no effects and is deterministic, and all work is charged to a
//! [`Budget`] before it is done, so that no program can hang it or exhaust memory.

mod budget;
mod fragment;
mod halt;
mod heap;
mod inspect;
mod machine;
mod memo;
mod observe;
mod ops;
mod prepare;
mod profile;
mod tracing;

pub use budget::Budget;
pub use fragment::Fragment;
pub use halt::Halt;
pub use inspect::{Handle, Inspected, Inspection, Selection, Variables};
pub use observe::{Checkpoint, Control, Frame, Frames, Observer, Reading, replay};
pub use profile::Supervisor;

use heap::Census;
use machine::{Machine, Session};
use resid_graph::{BudgetKind, Graph, NodeId, Trace, Value};

/// The limits of one evaluation at compile time: nested calls, and bytes held at once.
pub const COMPILE_TIME_DEPTH: usize = 100_000;
pub const COMPILE_TIME_BYTES: u64 = 1 << 30;

/// Later passes recurse over known values, so a result that nests deeper is left for run time.
const MAX_NESTING: usize = 500_000;

/// Evaluates operations of one graph, and remembers prepared functions and the results of calls.
/// Nodes may be added to the graph between uses.
#[derive(Default)]
pub struct Evaluator<'a> {
    session: Session,
    supervisor: Option<&'a dyn Supervisor>,
    trace: Option<Trace>,
}

impl<'a> Evaluator<'a> {
    /// One whose long evaluations are shown to a supervisor.
    pub fn supervised_by(supervisor: Option<&'a dyn Supervisor>) -> Self {
        Self {
            supervisor,
            ..Self::default()
        }
    }

    /// Where the last `apply` was when it failed, and what took its steps. It has no operands and no
    /// host, and arguments that had been handed on are missing; [`Evaluator::trace`] gives those.
    pub fn take_outline(&mut self) -> Option<Trace> {
        self.trace.take()
    }

    /// Runs a fragment that fails, and says how.
    pub fn trace(&mut self, graph: &Graph, fragment: &Fragment) -> Option<Trace> {
        tracing::run(graph, &mut self.session, fragment)
    }

    /// The result of `node`'s op on these values, one for each of its inputs.
    ///
    /// The op must be one that evaluates all of its inputs: an operator, conversion, builtin, call,
    /// constructor, `Field`, `Sort`, `Join`, `Format` or `Constraint`. The node may be a reduced
    /// copy. A value that nothing else shares may be updated in place.
    pub fn apply(
        &mut self,
        graph: &Graph,
        node: NodeId,
        inputs: Vec<Value>,
        budget: &mut Budget,
    ) -> Result<Value, Halt> {
        let mut machine = Machine::new(graph, &mut self.session, budget);
        let result = machine.apply_supervised(node, inputs, self.supervisor);
        self.trace = result.as_ref().err().and_then(|halt| {
            let costs = machine.costs();
            let outline = tracing::outline(graph, node, machine.frames(), 0, halt)?;
            Some(Trace { costs, ..outline })
        });
        drop(machine);
        let result = result?;
        let may_be_deep = budget.held() > (MAX_NESTING * size_of::<Value>()) as u64;
        if may_be_deep && Census::of(std::slice::from_ref(&result)).depth > MAX_NESTING {
            heap::dismantle(vec![result]);
            return Err(Halt::Budget(BudgetKind::Memory));
        }
        Ok(result)
    }
}
