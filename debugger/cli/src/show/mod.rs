//! Draws what several commands show: variables, frames, stops and source.

mod answer;
mod source;
mod stop;

use resid_engine::{Debugger, Frame, Role, Style, Variable};
use resid_explain::escaped;

use crate::screen::{FUNCTION, NAME, NOTE, PLACE, paint};

pub(crate) use answer::{answer, why_here};
pub(crate) use source::{source_around, source_lines, warn_if_edited};
pub(crate) use stop::{exit, stop};

/// A frame's line shows only the start of each argument, and only so many arguments.
const BRIEF: Style = Style {
    radix: 10,
    limit: 32,
};
const BRIEF_ARGUMENTS: usize = 12;
const EXCERPT_LETTERS: usize = 48;

/// `name = value`.
pub(crate) fn variable(variable: &Variable) -> String {
    named(&variable.name, &variable.text)
}

pub(crate) fn named(name: &str, value: &str) -> String {
    format!("{} = {}", paint(NAME, name), escaped(value))
}

/// `function(name = value, ...) at FILE:LINE`.
pub(crate) fn frame(debugger: &Debugger, frame: &Frame) -> String {
    let mut variables = debugger.variables(frame.index).unwrap_or_default();
    variables.retain(|variable| variable.role == Role::Argument);
    let brief =
        |argument: &Variable| named(&argument.name, &debugger.render(&argument.datum, BRIEF));
    let mut arguments: Vec<_> = variables.iter().take(BRIEF_ARGUMENTS).map(brief).collect();
    if variables.len() > BRIEF_ARGUMENTS {
        arguments.push("...".to_owned());
    }
    let (function, place) = (
        paint(FUNCTION, &frame.function),
        paint(PLACE, &frame.location),
    );
    let when = match (frame.is_compile_time, frame.is_inlined) {
        (true, _) => paint(NOTE, " [compile time]"),
        (_, true) => paint(NOTE, " [inlined]"),
        _ => String::new(),
    };
    format!("{function}({}) at {place}{when}", arguments.join(", "))
}

/// The start of some source text, on one line.
pub(crate) fn excerpt(text: &str) -> String {
    on_one_line(text, EXCERPT_LETTERS)
}

/// The same, cut after so many letters.
pub(crate) fn on_one_line(text: &str, limit: usize) -> String {
    let pieces = text.split(['\n', '\t']).map(str::trim);
    let pieces = pieces.filter(|piece| !piece.is_empty());
    let joined = pieces.flat_map(|piece| [" ", piece]).skip(1);
    let mut letters = joined.flat_map(str::chars).map(visible);
    let start: String = letters.by_ref().take(limit).collect();
    match letters.next() {
        Some(_) => start + "...",
        None => start,
    }
}

/// Keeps source text from controlling the terminal.
fn visible(letter: char) -> char {
    match letter.is_control() {
        true => char::REPLACEMENT_CHARACTER,
        false => letter,
    }
}
