//! Going backwards: the commands that need more than a plain motion.

use resid_engine::{DEFAULT_HISTORY_LIMIT, Debugger, Motion};

use resid_runtime::size::{UNITS, parse_size};

use super::{Context, words};
use crate::error::Result;
use crate::screen::counted;

pub(super) fn finish(context: &mut Context, _: &str) -> Result<Option<Motion>> {
    Ok(Some(Motion::ReverseFinish(context.view.frame)))
}

pub(super) fn set_limit(context: &mut Context, arguments: &str) -> Result {
    let bytes = match arguments {
        "off" => Some(0),
        _ => parse_size(arguments),
    };
    let bytes = bytes.ok_or_else(|| words::expected("a size such as 256M or 2G", arguments))?;
    Ok(context.debugger.set_history_limit(bytes)?)
}

/// gdb's way to turn history on and off, and to save it.
pub(super) fn record(context: &mut Context, arguments: &str) -> Result {
    if let ("save", path) = words::split_first(arguments) {
        return save(context, path);
    }
    context.debugger.require_history_in_code()?;
    let limit = match (arguments, context.debugger.history().limit) {
        ("" | "full", 0) => DEFAULT_HISTORY_LIMIT,
        ("" | "full", limit) => limit,
        ("stop", _) => 0,
        _ => return Err(words::expected("`full`, `stop` or `save`", arguments)),
    };
    Ok(context.debugger.set_history_limit(limit)?)
}

fn save(context: &mut Context, arguments: &str) -> Result {
    let path = words::path(arguments)?;
    let effects = counted(context.debugger.save_recording(&path)?, "effect");
    context.screen.line(format!(
        "Saved this run, of {effects}, as {}.\n\
         The file holds the program's source, its granted values and all of its inputs.",
        path.display()
    ))
}

/// The limit as `set history-limit` takes it.
pub(crate) fn history_limit(debugger: &Debugger) -> String {
    match debugger.history().limit {
        0 => "off".to_owned(),
        bytes => size_text(bytes),
    }
}

/// In the largest unit in which it is exact, or keeps two digits.
fn size_text(bytes: u64) -> String {
    let fits = |shift: u32| bytes >> shift >= 10 || (bytes > 0 && bytes.trailing_zeros() >= shift);
    match UNITS.iter().find(|&&(_, shift)| fits(shift)) {
        Some((unit, shift)) => format!("{}{unit}", bytes >> shift),
        None => counted(bytes, "byte"),
    }
}

pub(super) fn status(context: &mut Context, _: &str) -> Result {
    context.debugger.require_history_in_code()?;
    let history = context.debugger.history();
    if history.limit == 0 {
        return context.screen.line("History is off.");
    }
    let (used, limit) = (size_text(history.used), size_text(history.limit));
    let checkpoints = counted(history.checkpoints, "checkpoint");
    context.screen.line(format!(
        "History takes {used} of {limit}, in {checkpoints}."
    ))?;
    if history.is_cut {
        context.screen.line("Its oldest part has been dropped.")?;
    }
    if history.is_in_past {
        context
            .screen
            .line("The program is in the past, so its effects are not repeated.")?;
    }
    Ok(())
}
