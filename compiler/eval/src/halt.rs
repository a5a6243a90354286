//! Why an evaluation gave no value.

use resid_graph::{BudgetKind, Builtin, NodeId, Value};
use resid_runtime::abort::Abort;

/// Why an evaluation gave no value.
#[derive(Clone, Debug, PartialEq)]
pub enum Halt {
    /// The program would abort at this node. The message is the text after `resid: abort: `.
    Abort { message: String, node: NodeId },
    /// It reached a builtin that has an effect.
    Effect(Builtin),
    /// It reached this `rt` or `@residual`.
    Runtime(NodeId),
    /// It reached a `spawn`.
    Spawn,
    /// It ran out of `Steps`, `Memory` or `Depth`.
    Budget(BudgetKind),
    /// It would never end: a call came back to itself with equal arguments, or a `while` went round.
    Loop,
    /// The observer ended the run.
    Ended,
    /// A value of the debugged program could not be read, for this reason.
    Unreadable(String),
    /// This node cannot run, as it failed checking or its inputs do not have their types.
    Invalid(NodeId),
}

impl Halt {
    /// One of the runtime's own aborts.
    pub fn abort(abort: Abort, node: NodeId) -> Self {
        Self::Abort {
            message: abort.to_string(),
            node,
        }
    }

    /// An abort whose message is a value of the program.
    pub(crate) fn with_message(message: &Value, node: NodeId) -> Self {
        match message {
            Value::Text(text) => Self::Abort {
                message: text.to_string(),
                node,
            },
            _ => Self::Invalid(node),
        }
    }
}
