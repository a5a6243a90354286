//! Tab completion. Each command's entry in the table says what its arguments are.

use resid_engine::{Completion, Debugger};
use rustyline::completion::FilenameCompleter;

use crate::commands::{self, Takes, words};

/// The byte of the typed text at which the words start, and the words.
pub(crate) type Choices = (usize, Vec<String>);

pub(crate) fn complete(debugger: Option<&mut Debugger>, frame: usize, typed: &str) -> Choices {
    let names = command_words(typed);
    if !names.1.is_empty() {
        return names;
    }
    // Trimming would lose the space that tells a finished word from one that is being typed.
    let Ok((command, arguments)) = commands::resolve(typed.trim_start()) else {
        return names;
    };
    let (rest, choices) = match (command.takes, debugger) {
        (Takes::Command, _) => (arguments, command_words(arguments)),
        (Takes::Path, _) => (arguments, paths(arguments)),
        (Takes::Expression, Some(debugger)) => {
            let found = debugger.complete_expression(frame, arguments);
            (arguments, choices_of(found))
        }
        (Takes::Location, Some(debugger)) => match words::split_condition(arguments) {
            (_, Some(condition)) => {
                let found = debugger.complete_expression(frame, condition);
                (condition, choices_of(found))
            }
            _ => (arguments, choices_of(debugger.complete_location(arguments))),
        },
        _ => return names,
    };
    (typed.len() - rest.len() + choices.0, choices.1)
}

/// The first or second words of commands that can finish `typed`.
fn command_words(typed: &str) -> Choices {
    let start = typed.trim_end_matches(|c: char| !c.is_whitespace()).len();
    let (before, begun) = typed.split_at(start);
    let mut found = commands::words_after(before.trim());
    found.retain(|word| word.starts_with(begun));
    (start, found.into_iter().map(str::to_owned).collect())
}

fn paths(typed: &str) -> Choices {
    let completed = FilenameCompleter::new().complete_path(typed, typed.len());
    let (start, found) = completed.unwrap_or_default();
    let paths = found.into_iter().map(|path| path.replacement);
    (start, paths.collect())
}

fn choices_of(found: Vec<Completion>) -> Choices {
    let start = found.first().map_or(0, |first| first.start);
    (start, found.into_iter().map(|word| word.text).collect())
}
