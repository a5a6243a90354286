//! Checks that the names under a hover are the frame's variables, and not others that are spelt alike.

use super::Session;
use crate::failure::{Failure, Result};
use crate::protocol::EvaluateArguments;

impl Session {
    /// Refuses a hover over a field, or another scope's variable, that has the name of a local.
    /// Where the place says nothing, as after an edit to that line, names are taken as they are.
    pub(super) fn check_hover(&mut self, frame: usize, hover: &EvaluateArguments) -> Result<()> {
        let (Some(source), Some(line), Some(column)) = (&hover.source, hover.line, hover.column)
        else {
            return Ok(());
        };
        let (document, debugger) = (self.document(source)?, self.debugger()?);
        let Some(line) = document.compiled_line(debugger, self.units.line_in(line)?) else {
            return Ok(());
        };
        let text = debugger
            .source(document.file)
            .text
            .line(line)
            .unwrap_or_default();
        let expression = hover.expression.trim();
        let pointer = self.units.before(text, column).len();
        let mut starts = text.match_indices(expression).map(|(start, _)| start);
        let Some(start) = starts.find(|&at| (at..=at + expression.len()).contains(&pointer)) else {
            return Ok(());
        };
        let variables = debugger.variables(frame)?;
        for (offset, name) in leading_names(expression) {
            let column = text[..start + offset].chars().count() as u32 + 1;
            let mut locals = variables.iter().filter(|variable| variable.name == name);
            match debugger.declaration_at(document.file, line, column) {
                Some(meant) if locals.all(|local| local.declaration.as_ref() != Some(&meant)) => {
                    return Err(Failure::OutOfScope(meant.to_string()));
                }
                None if locals.next().is_some() => {
                    return Err(Failure::NotAVariable(name.to_owned()));
                }
                _ => {}
            }
        }
        Ok(())
    }
}

/// The words of an expression that are not its fields, each with its offset.
fn leading_names(expression: &str) -> impl Iterator<Item = (usize, &str)> {
    let words = expression.split(|letter: char| !letter.is_alphanumeric() && letter != '_');
    let placed = words.map(|word| (word.as_ptr().addr() - expression.as_ptr().addr(), word));
    placed.filter(|&(offset, word)| !word.is_empty() && !expression[..offset].ends_with('.'))
}
