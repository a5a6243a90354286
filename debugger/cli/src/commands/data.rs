//! Showing variables, expressions and types.

use resid_engine::{Datum, Debugger, Role, State, Style, Variable};

use super::{Context, machine, words};
use crate::error::{Error, Result};
use crate::screen::{FAINT, paint};
use crate::show;

/// How much `print/a` writes of one value.
const WHOLE_VALUE: usize = 10_000_000;

/// The expressions that are shown at every stop.
#[derive(Default)]
pub(super) struct Displays {
    /// Each with its number, and as it was typed, format included.
    entries: Vec<(u32, String)>,
    last_number: u32,
}

pub(super) fn print(context: &mut Context, arguments: &str) -> Result {
    let (text, datum) = evaluate(context, arguments)?;
    let number = datum.map(|datum| format!("${} = ", context.debugger.number_value(&datum)));
    let number = number.map(|number| paint(FAINT, number));
    context.screen.line(number.unwrap_or_default() + &text)
}

fn evaluated(context: &mut Context, arguments: &str) -> Result<String> {
    Ok(evaluate(context, arguments)?.0)
}

/// `EXPRESSION = VALUE` for `[/FORMAT] EXPRESSION`, and that value unless it is a register's.
fn evaluate(context: &mut Context, arguments: &str) -> Result<(String, Option<Datum>)> {
    let (format, text) = words::split_format(arguments);
    let style = style_of(format)?;
    let text = words::required("an expression", text)?;
    let register = text.strip_prefix('$');
    if let Some(name) = register.filter(|name| name.starts_with(char::is_alphabetic)) {
        let value = machine::register(context.debugger, name)?;
        return Ok((show::named(text, &format!("{value:#x}")), None));
    }
    let mut result = context.debugger.evaluate(context.view.frame, text)?;
    if style != Style::default() {
        result.text = context.debugger.render(&result.datum, style);
    }
    Ok((show::variable(&result), Some(result.datum)))
}

fn style_of(format: &str) -> Result<Style> {
    let mut style = Style::default();
    for letter in format.chars() {
        match letter {
            'x' => style.radix = 16,
            'd' => style.radix = 10,
            'o' => style.radix = 8,
            't' => style.radix = 2,
            'a' => style.limit = WHOLE_VALUE,
            _ => return Err(words::expected("a format of x, d, o, t and a", format)),
        }
    }
    Ok(style)
}

pub(super) fn type_of(context: &mut Context, arguments: &str) -> Result {
    let text = words::required("an expression or a type", arguments)?;
    let definition = context.debugger.type_of(context.view.frame, text)?;
    context.screen.line(definition)
}

pub(super) fn locals_of(debugger: &Debugger, frame: usize) -> Result<Vec<Variable>> {
    let mut variables = debugger.variables(frame)?;
    variables.retain(|variable| variable.role != Role::Argument);
    Ok(variables)
}

pub(super) fn locals(context: &mut Context, _: &str) -> Result {
    let locals = locals_of(context.debugger, context.view.frame)?;
    list(context, &locals, "No locals.")
}

pub(super) fn arguments(context: &mut Context, _: &str) -> Result {
    let mut variables = context.debugger.variables(context.view.frame)?;
    variables.retain(|variable| variable.role == Role::Argument);
    list(context, &variables, "No arguments.")
}

fn list(context: &mut Context, variables: &[Variable], when_empty: &str) -> Result {
    if variables.is_empty() {
        return context.screen.line(when_empty);
    }
    let mut lines = variables.iter().map(show::variable);
    lines.try_for_each(|line| context.screen.line(line))
}

pub(super) fn display(context: &mut Context, arguments: &str) -> Result {
    if arguments.is_empty() {
        return show_displays(context);
    }
    let shown = match context.debugger.state() {
        State::Idle => format!("{arguments} will be shown at each stop"),
        _ => evaluated(context, arguments)?,
    };
    let displays = &mut context.view.displays;
    displays.last_number += 1;
    let number = displays.last_number;
    displays.entries.push((number, arguments.to_owned()));
    context.screen.line(format!("{number}: {shown}"))
}

/// Shows the displays that have a value in the selected frame.
pub(crate) fn show_displays(context: &mut Context) -> Result {
    for (number, text) in context.view.displays.entries.clone() {
        if let Ok(shown) = evaluated(context, &text) {
            context.screen.line(format!("{number}: {shown}"))?;
        }
    }
    Ok(())
}

pub(super) fn list_displays(context: &mut Context, _: &str) -> Result {
    if context.view.displays.entries.is_empty() {
        return context.screen.line("No displays.");
    }
    for (number, text) in context.view.displays.entries.clone() {
        let shown = evaluated(context, &text).unwrap_or_else(|error| {
            let cause = error.to_string();
            let cause = cause.lines().next().unwrap_or_default();
            format!("{text} {}", paint(FAINT, format!("<{cause}>")))
        });
        context.screen.line(format!("{number}: {shown}"))?;
    }
    Ok(())
}

pub(super) fn undisplay(context: &mut Context, arguments: &str) -> Result {
    let entries = &mut context.view.displays.entries;
    if arguments.is_empty() {
        entries.clear();
    }
    for word in arguments.split_whitespace() {
        let wanted: u32 = words::number("a display's number", word)?;
        let position = entries.iter().position(|&(number, _)| number == wanted);
        let missing = || Error::Refused(format!("there is no display {wanted}"));
        entries.remove(position.ok_or_else(missing)?);
    }
    Ok(())
}
