//! Questions to the graph. `resid_explain` answers them; this adds what only a live program knows.

use resid_engine::Spec;
use resid_explain::query;

use super::{Context, machine, words};
use crate::error::{Error, Result};
use crate::screen::counted;
use crate::show;

pub(super) fn why_here(context: &mut Context, arguments: &str) -> Result {
    let all = match arguments {
        "" => false,
        "--all" | "-a" => true,
        _ => return Err(words::expected("an option", arguments)),
    };
    let answer = context.debugger.why_here(context.view.frame)?;
    show::why_here(context.screen, &answer.render(all))
}

pub(super) fn why(context: &mut Context, arguments: &str) -> Result {
    let name = words::required("a name", arguments)?;
    show::answer(
        context.screen,
        &context.debugger.why(context.view.frame, name)?,
    )
}

pub(super) fn node(context: &mut Context, arguments: &str) -> Result {
    let id = node_id(context, arguments)?;
    show::answer(context.screen, &query::node(context.debugger.graph(), id)?)
}

pub(super) fn kids(context: &mut Context, arguments: &str) -> Result {
    let id = node_id(context, arguments)?;
    show::answer(context.screen, &query::kids(context.debugger.graph(), id)?)
}

/// Without text, the node of the selected frame.
fn node_id(context: &Context, text: &str) -> Result<u32> {
    match context.debugger.frame(context.view.frame) {
        Ok(frame) if text.is_empty() => Ok(frame.node.0),
        _ => words::number("a node's id", text.trim_start_matches('#')),
    }
}

pub(super) fn at(context: &mut Context, arguments: &str) -> Result {
    let Spec::Line { file, line, column } = context.location_or_here(arguments)? else {
        return Err(words::expected("a line", arguments));
    };
    let debugger = &*context.debugger;
    let name = debugger.source(debugger.find_source(&file)?).name;
    let column = column.map_or(String::new(), |column| format!(":{column}"));
    show::answer(
        context.screen,
        &query::at(debugger.graph(), &format!("{name}:{line}{column}"))?,
    )
}

pub(super) fn sym(context: &mut Context, arguments: &str) -> Result {
    let name = words::required("a name", arguments)?;
    show::answer(context.screen, &query::sym(context.debugger.graph(), name)?)
}

pub(super) fn lowered(context: &mut Context, arguments: &str) -> Result {
    let function = Some(arguments).filter(|name| !name.is_empty());
    show::answer(
        context.screen,
        &query::lowered(context.debugger.graph(), function)?,
    )
}

pub(super) fn pc(context: &mut Context, arguments: &str) -> Result {
    let address = match arguments {
        "" => context.debugger.frame(context.view.frame)?.pc,
        _ => machine::address(context, arguments)?,
    };
    show::answer(context.screen, &context.debugger.explain_pc(address))
}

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
