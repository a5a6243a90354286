//! The commands whose motion depends on their arguments or on the selected frame.

use resid_engine::{Motion, StopReason};

use super::{Context, words};
use crate::error::{Error, Result};

pub(super) fn resume(context: &mut Context, arguments: &str) -> Result<Option<Motion>> {
    if !arguments.is_empty() {
        let passes = words::count(arguments)?.saturating_sub(1);
        let reason = context.debugger.last_stop().map(|stop| stop.reason.clone());
        let Some(StopReason::Breakpoint(ids)) = reason else {
            let problem = "a count needs a stop at a breakpoint\nhelp: use `continue` alone";
            return Err(Error::Refused(problem.to_owned()));
        };
        for id in ids {
            context.debugger.ignore_breakpoint(id, passes as u64)?;
        }
    }
    Ok(Some(Motion::Continue))
}

pub(super) fn finish(context: &mut Context, _: &str) -> Result<Option<Motion>> {
    Ok(Some(Motion::Finish(context.view.frame)))
}

pub(super) fn until(context: &mut Context, arguments: &str) -> Result<Option<Motion>> {
    let location = (!arguments.is_empty()).then(|| context.location(arguments));
    Ok(Some(Motion::Until(
        context.view.frame,
        location.transpose()?,
    )))
}

pub(super) fn advance(context: &mut Context, arguments: &str) -> Result<Option<Motion>> {
    let location = context.location(arguments)?;
    Ok(Some(Motion::Advance(context.view.frame, location)))
}

pub(super) fn debug(context: &mut Context, arguments: &str) -> Result<Option<Motion>> {
    Ok(Some(match arguments {
        "" => context.debugger.give_up_expression()?,
        _ => (context.debugger).debug_expression(context.view.frame, arguments)?,
    }))
}
