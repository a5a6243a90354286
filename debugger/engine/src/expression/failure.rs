//! The limits of an expression, and the words for why it has no value.

use resid_eval::Halt;
use resid_graph::{BudgetKind, Diagnostic, Graph};

use super::numbered::as_typed;
use crate::{Error, Location};

pub(super) const MAX_STEPS: u64 = 16_000_000;
pub(super) const MAX_MEMORY: u64 = 1 << 30;
pub(crate) const MAX_DEPTH: usize = 1_000_000;
/// What stands for a file name in the place of a lambda that the user typed.
pub(super) const SOURCE_NAME: &str = "<expression>";

const ONLY_PURE: &str = "help: an expression cannot disturb the program, so it must be pure";

/// The first fault of an expression that does not parse or check.
pub(super) fn of_checking(diagnostics: &[Diagnostic]) -> Error {
    let Some(Diagnostic { message, hint, .. }) = diagnostics.first() else {
        return Error::Expression("the expression is not valid".to_owned());
    };
    let hint = hint.as_ref().map(|hint| format!("\nhelp: {hint}"));
    Error::Expression(as_typed(&(message.clone() + &hint.unwrap_or_default())))
}

pub(crate) fn of_evaluation(graph: &Graph, halt: Halt) -> Error {
    Error::Expression(match halt {
        Halt::Abort { message, node } => match Location::of(graph, node) {
            typed if typed.file_name == SOURCE_NAME => format!("the expression aborts: {message}"),
            location => format!("the expression aborts at {location}: {message}"),
        },
        Halt::Effect(builtin) => format!(
            "the expression would call `{}`\n{ONLY_PURE}",
            builtin.name()
        ),
        Halt::Spawn => format!("the expression would `spawn` a region\n{ONLY_PURE}"),
        Halt::Loop => {
            "the expression would never end: it comes back to where it has been".to_owned()
        }
        Halt::Budget(kind) => {
            let limit = match kind {
                BudgetKind::Memory => format!("{} MB", MAX_MEMORY >> 20),
                BudgetKind::Depth => format!("{MAX_DEPTH} nested calls"),
                _ => format!("{MAX_STEPS} steps"),
            };
            format!(
                "the expression ran out of its budget of {limit}\nhelp: try it on a smaller input"
            )
        }
        Halt::Ended => "the evaluation was interrupted".to_owned(),
        Halt::Unreadable(reason) => format!("the expression needs a value that reads <{reason}>"),
        Halt::Runtime(node) | Halt::Invalid(node) => {
            format!("`{}` cannot be evaluated here", graph.source_text(node))
        }
    })
}
