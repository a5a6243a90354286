//! The settings that the engine keeps. Those for starting a program belong to the prompt.

use resid_engine::{AbortFilter, Debugger};

use super::{Context, words};
use crate::error::{Error, Result};
use crate::screen::Screen;

pub(super) fn list(screen: &mut Screen, _: &str) -> Result {
    super::help::help(screen, "set")
}

pub(super) fn stop_on_abort(context: &mut Context, arguments: &str) -> Result {
    let (uncaught, caught) = match arguments {
        "all" => (true, true),
        "uncaught" => (true, false),
        "none" => (false, false),
        _ => return Err(words::expected("`uncaught`, `none` or `all`", arguments)),
    };
    context
        .debugger
        .set_abort_filter(AbortFilter { uncaught, caught });
    Ok(())
}

pub(super) fn step_into_library(context: &mut Context, arguments: &str) -> Result {
    context.debugger.steps_into_library = match arguments {
        "on" => true,
        "off" => false,
        _ => return Err(words::expected("`on` or `off`", arguments)),
    };
    Ok(())
}

/// The choice as `set stop-on-abort` takes it.
pub(crate) fn abort_choice(debugger: &Debugger) -> &'static str {
    match debugger.abort_filter() {
        AbortFilter { caught: true, .. } => "all",
        AbortFilter { uncaught: true, .. } => "uncaught",
        _ => "none",
    }
}

pub(super) fn variable(_: &mut Screen, _: &str) -> Result {
    let reason = "a Resid variable cannot be assigned, here as in the language\n\
        help: `print` can call a function with other arguments";
    Err(Error::Refused(reason.to_owned()))
}

pub(super) fn ignored(_: &mut Screen, _: &str) -> Result {
    Ok(())
}
