//! The one evaluator of Resid graph nodes.
//!
//! It runs checked functions by their ops and inputs, and ignores what reduction noted on them. Each
//! function is prepared once as instructions over numbered slots, and a machine with its own stack
//! of frames runs those. It has three callers:
//!
//! - reduction, through [`Evaluator::apply`];
//! - the debugger's compile-time frames, through [`replay`];
//! - the debugger's `print`, through [`Inspection`].
//!
//! Invariants: evaluation has no effects and is deterministic, and all work is charged to a
//! [`Budget`] before it is done, so that no program can hang it or exhaust memory.

mod budget;
mod halt;
mod heap;
mod inspect;
mod machine;
mod memo;
mod observe;
mod ops;
mod prepare;

pub use budget::Budget;
pub use halt::Halt;
pub use inspect::{Handle, Inspected, Inspection, Selection, Variables};
pub use observe::{Control, Frame, Frames, Observer, Reading, replay};

use heap::Census;
use machine::{Machine, Session};
use resid_graph::{BudgetKind, Graph, NodeId, Value};

/// Later passes recurse over known values, so a result that nests deeper is left for run time.
const MAX_NESTING: usize = 500_000;

/// Evaluates operations of one graph, and remembers prepared functions and the results of calls.
/// Nodes may be added to the graph between uses.
#[derive(Default)]
pub struct Evaluator {
    session: Session,
}

impl Evaluator {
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
        let result = Machine::new(graph, &mut self.session, budget).apply(node, inputs)?;
        let may_be_deep = budget.held() > (MAX_NESTING * size_of::<Value>()) as u64;
        if may_be_deep && Census::of(std::slice::from_ref(&result)).depth > MAX_NESTING {
            heap::dismantle(vec![result]);
            return Err(Halt::Budget(BudgetKind::Memory));
        }
        Ok(result)
    }
}
