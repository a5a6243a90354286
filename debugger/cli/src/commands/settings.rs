//! The settings that the engine keeps. Those for starting a program belong to the prompt.

use resid_engine::AbortFilter;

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
        _ => return Err(words::expected("one of the three choices", arguments)),
    };
    context
        .debugger
        .set_abort_filter(AbortFilter { uncaught, caught });
    Ok(())
}

pub(super) fn variable(_: &mut Screen, _: &str) -> Result {
    let reason = "a Resid variable cannot be assigned, here as in the language\n\
        help: `print` can call a function with other arguments";
    Err(Error::Refused(reason.to_owned()))
}

pub(super) fn ignored(_: &mut Screen, _: &str) -> Result {
    Ok(())
}
