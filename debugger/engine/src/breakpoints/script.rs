//! A breakpoint's condition and log message, checked once for one of its stops.

use resid_graph::{TypeId, Value};

use crate::data::Place;
use crate::expression::{Expression, Surroundings};
use crate::program::{Program, SourceStop};
use crate::{Error, Result, Style};

pub(super) struct Script {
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
        let condition = condition.map(|text| compile_condition(program, stop, text));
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

    /// The text to log, if this is a logpoint.
    pub fn message(&self, at: Surroundings) -> Option<String> {
        let write = |piece: &Piece| match piece {
            Piece::Text(text) => text.clone(),
            Piece::Hole(hole) => fill(hole, at).unwrap_or_else(|error| format!("<{error}>")),
        };
        Some(self.message.as_ref()?.iter().map(write).collect())
    }
}

/// Writes a value as an f-string would, so text without quotes.
fn fill(hole: &Expression, at: Surroundings) -> Result<String> {
    let datum = hole.evaluate(at.reader, at.frame)?;
    if datum.ty == TypeId::STR
        && !matches!(datum.place, Place::Unavailable(_))
        && let Value::Text(text) = at.reader.load(&datum)?
    {
        return Ok(text.to_string());
    }
    Ok(at.reader.text(&datum, Style::default()))
}

fn compile_condition(
    program: &mut Program,
    stop: Option<SourceStop>,
    text: &str,
) -> Result<Expression> {
    let condition = Expression::compile(program, text, stop)?;
    match condition.ty(&program.graph) {
        TypeId::BOOL => Ok(condition),
        other => Err(Error::NotACondition {
            text: text.to_owned(),
            ty: program.graph.types.text(other),
        }),
    }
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
