//! Questions to the graph. `resid_explain` answers them; this adds what only a live program knows.

use super::Context;
use crate::error::{Error, Result};
use crate::screen::counted;

pub(super) fn summary(context: &mut Context, _: &str) -> Result {
    let summary = context.debugger.summary()?;
    context.screen.line(format!(
        "binary {}: {} symbols, {} line rows",
        context.debugger.binary().display(),
        summary.symbols,
        summary.line_rows
    ))?;
    // A graph whose hash does not match is never opened.
    context.screen.line(format!(
        "graph {} nodes over {} file(s); hash matches the binary",
        summary.nodes, summary.files
    ))
}

pub(super) fn check(context: &mut Context, _: &str) -> Result {
    let summary = context.debugger.summary()?;
    let (rows, orphans) = (summary.line_rows, summary.rows_without_node);
    context.screen.line(format!(
        "lowered check: {rows} row(s), {orphans} without a node"
    ))?;
    match orphans {
        0 => Ok(()),
        _ => Err(Error::Refused(format!(
            "the graph lacks {}",
            counted(orphans, "row")
        ))),
    }
}
