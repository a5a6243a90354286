//! `help`, which is written from the table of commands.

use super::table::GROUPS;
use super::{Command, family, resolve};
use crate::error::Result;
use crate::screen::{FAINT, HEADING, NAME, Screen, paint};

const USAGE_WIDTH: usize = 31;
const CLOSING: &str = "\
A LOCATION is FILE:LINE, LINE, FUNCTION or *ADDRESS; an EXPR is any pure Resid expression.
Any clear beginning of a name will do. An empty line repeats a step, and Tab completes.";

pub(super) fn help(screen: &mut Screen, topic: &str) -> Result {
    if !topic.is_empty() {
        let (command, _) = resolve(topic)?;
        let mut commands = std::iter::once(command).chain(family(command.name));
        return commands.try_for_each(|command| describe(screen, command));
    }
    for group in &GROUPS {
        screen.line(paint(HEADING, group.title))?;
        for command in group.commands {
            describe(screen, command)?;
        }
        screen.line("")?;
    }
    screen.line(CLOSING)
}

fn describe(screen: &mut Screen, command: &Command) -> Result {
    let usage = paint(NAME, format!("{:USAGE_WIDTH$}", command.usage()));
    let whole = |alias| format!("{} {alias}", command.words().0).trim().to_owned();
    let aliases = match &command.aliases.iter().map(whole).collect::<Vec<_>>()[..] {
        [] => String::new(),
        aliases => paint(FAINT, format!("  ({})", aliases.join(", "))),
    };
    screen.line(format!("  {usage}  {}{aliases}", command.summary))
}

pub(super) fn echo(screen: &mut Screen, text: &str) -> Result {
    // Scripts written for gdb end their lines with `\n`.
    let text = super::words::unquoted(text).replace("\\n", "\n");
    screen.line(text.strip_suffix('\n').unwrap_or(&text))
}
