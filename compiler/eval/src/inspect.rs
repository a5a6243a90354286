//! Evaluates a debugger's expression, reading no more of the debugged program than it needs.
//!
//! The expression's variables stay with the debugger, behind handles. Fields, elements and lengths
//! of them are selected there too, and only what an operation really uses is loaded.

use crate::machine::{Machine, Session};
use crate::prepare::{self, Routine};
use crate::{Budget, Halt};
use resid_graph::{Builtin, Graph, NodeId, Op, Value};
use std::sync::Arc;

/// The debugger's own number for a value that it has not loaded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Handle(pub usize);

/// Something to read of a value without loading the rest.
#[derive(Clone, Debug, PartialEq)]
pub enum Selection {
    Field(u32),
    /// Of a list; it may be out of bounds.
    Index(i64),
    /// Of a list; the bounds are not yet clamped.
    Slice(i64, i64),
    /// Of a list, a map, a set or text.
    Length,
}

/// The variables of a frame of the debugged program.
pub trait Variables {
    /// The variable that a `Param` of the expression stands for.
    fn variable(&mut self, param: NodeId) -> Result<Handle, Halt>;

    /// The value of `node`, which makes this selection.
    fn select(&mut self, node: NodeId, of: Handle, selection: Selection) -> Result<Handle, Halt>;

    /// The whole value.
    fn load(&mut self, handle: Handle) -> Result<Value, Halt>;

    /// Asked at each call and each round of a loop; `true` ends the evaluation with `Halt::Ended`.
    fn interrupted(&self) -> bool;
}

/// The result of an expression.
#[derive(Clone, Debug, PartialEq)]
pub enum Inspected {
    Value(Value),
    /// It only selects from a variable, so it was never loaded.
    Handle(Handle),
}

/// An expression that is ready to be evaluated many times. In it, and in all that it calls, `rt`
/// has no effect.
pub struct Inspection {
    session: Session,
    routine: Arc<Routine>,
    gives_handle: bool,
}

impl Inspection {
    /// Prepares a `Function` whose parameters stand for variables.
    pub fn new(graph: &Graph, function: NodeId) -> Self {
        let (variables, body) = (graph.formals(function), graph.body(function));
        Self::of_part(graph, function, variables, body)
    }

    /// Prepares a node of a checked function, given the variables that it reads and does not declare.
    pub fn of_part(graph: &Graph, function: NodeId, variables: &[NodeId], node: NodeId) -> Self {
        let (routine, gives_handle) = prepare::expression(graph, function, variables, node);
        Self {
            session: Session::default(),
            routine: Arc::new(routine),
            gives_handle,
        }
    }

    /// Evaluates it over the variables as they are now.
    pub fn run(
        &mut self,
        graph: &Graph,
        variables: &mut dyn Variables,
        budget: &mut Budget,
    ) -> Result<Inspected, Halt> {
        let mut machine = Machine::new(graph, &mut self.session, budget).reading(variables);
        let result = machine.run_expression(self.routine.clone())?;
        Ok(match Handle::from_value(&result) {
            Some(handle) if self.gives_handle => Inspected::Handle(handle),
            _ => Inspected::Value(result),
        })
    }
}

/// Slots hold handles as numbers.
impl Handle {
    pub(crate) fn to_value(self) -> Value {
        Value::UInt(self.0 as u64)
    }

    pub(crate) fn from_value(value: &Value) -> Option<Self> {
        if let Value::UInt(number) = value {
            Some(Self(*number as usize))
        } else {
            None
        }
    }
}

impl Selection {
    /// Whether the op is a selection from its first input.
    pub(crate) fn is_made_by(op: Op) -> bool {
        use Builtin::{ListIndex, ListLen, ListSlice, MapLen, StrLen};
        matches!(
            op,
            Op::Field(_) | Op::Builtin(ListIndex | ListSlice | ListLen | MapLen | StrLen)
        )
    }

    /// The selection that such an op makes, given its other inputs.
    pub(crate) fn new(op: Op, arguments: &[Value]) -> Self {
        match (op, arguments) {
            (Op::Field(index), _) => Self::Field(index),
            (_, [Value::Int(index)]) => Self::Index(*index),
            (_, [Value::Int(start), Value::Int(end)]) => Self::Slice(*start, *end),
            _ => Self::Length,
        }
    }
}
