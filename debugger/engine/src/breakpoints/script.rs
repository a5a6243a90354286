//! A breakpoint's condition and log message, checked once for one of its stops.

use resid_graph::{TypeId, Value};

use crate::data::Place;
use crate::expression::{Expression, Surroundings};
use crate::program::{Program, SourceStop};
use crate::values::Reader;
use crate::{Datum, Error, Result, Style};

pub(crate) struct Script {
    pub condition: Option<Expression>,
    message: Option<Vec<Piece>>,
}

enum Piece {
    Text(String),
    Hole(Expression),
}

impl Script {
    pub fn compile(
        program: &mut Program,
        stop: Option<SourceStop>,
        condition: Option<&str>,
        message: Option<&str>,
    ) -> Result<Self> {
        let condition = condition.map(|text| Expression::condition(program, text, stop, None));
        let condition = condition.transpose()?;
        let message = message.map(|text| compile_message(program, stop, text));
        let message = message.transpose()?;
        Ok(Self { condition, message })
    }

    pub fn holds(&self, at: Surroundings) -> Result<bool> {
        let Some(condition) = &self.condition else {
            return Ok(true);
        };
        Ok(at.reader.load(&condition.evaluate(at.reader, at.frame)?)? == Value::Bool(true))
    }

    /// The expressions of the message, if this is a logpoint.
    pub fn holes(&self) -> Option<impl Iterator<Item = &Expression>> {
        Some(
            self.message
                .as_ref()?
                .iter()
                .filter_map(|piece| match piece {
                    Piece::Hole(hole) => Some(hole),
                    Piece::Text(_) => None,
                }),
        )
    }

    /// The text to log, if this is a logpoint. `value` gives that of the hole with each position.
    pub fn message(
        &self,
        reader: &Reader,
        mut value: impl FnMut(usize, &Expression) -> Result<Datum>,
    ) -> Option<String> {
        let (mut message, mut position) = (String::new(), 0);
        for piece in self.message.as_ref()? {
            match piece {
                Piece::Text(text) => message += text,
                Piece::Hole(hole) => {
                    let text = value(position, hole).and_then(|datum| fill(reader, &datum));
                    message += &text.unwrap_or_else(|error| format!("<{error}>"));
                    position += 1;
                }
            }
        }
        Some(message)
    }
}

/// Writes a value as an f-string would, so text without quotes.
fn fill(reader: &Reader, datum: &Datum) -> Result<String> {
    Ok(match (datum.ty, &datum.place) {
        // By far the most common hole, which needs none of the printer.
        (TypeId::INT, Place::Known(Value::Int(number))) => number.to_string(),
        (TypeId::STR, place) if !matches!(place, Place::Unavailable(_)) => {
            match reader.load(datum)? {
                Value::Text(text) => text.to_string(),
                _ => reader.text(datum, Style::default()),
            }
        }
        _ => reader.text(datum, Style::default()),
    })
}

/// Splits a message at its `{expression}` holes. `{{` and `}}` stand for the braces themselves.
fn compile_message(
    program: &mut Program,
    stop: Option<SourceStop>,
    message: &str,
) -> Result<Vec<Piece>> {
    let literal = |text: &str| Piece::Text(text.replace("}}", "}"));
    let mut pieces = Vec::new();
    let mut rest = message;
    while let Some((text, after)) = rest.split_once('{') {
        pieces.push(literal(text));
        if let Some(after) = after.strip_prefix('{') {
            pieces.push(literal("{"));
            rest = after;
            continue;
        }
        let end = closing_brace(after).ok_or_else(|| {
            Error::Expression(format!(
                "`{{{after}` is never closed\nhelp: write `{{{{` for a plain brace"
            ))
        })?;
        pieces.push(Piece::Hole(compile_hole(program, stop, &after[..end])?));
        rest = &after[end + 1..];
    }
    pieces.push(literal(rest));
    Ok(pieces)
}

/// A hole with a format spec, such as `n:hex`, is no expression, and is left to an f-string.
fn compile_hole(program: &mut Program, stop: Option<SourceStop>, hole: &str) -> Result<Expression> {
    match Expression::compile(program, hole, stop) {
        Err(_) if hole.contains(':') => {
            Expression::compile(program, &format!("f\"{{{hole}}}\""), stop)
        }
        compiled => compiled,
    }
}

fn closing_brace(text: &str) -> Option<usize> {
    let mut open = 1;
    text.find(|letter| {
        open += i32::from(letter == '{') - i32::from(letter == '}');
        open == 0
    })
}
