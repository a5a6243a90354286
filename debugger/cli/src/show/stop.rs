//! Reports how a motion ended.

use resid_engine::{Abort, Exit, Frame, Stop, StopReason};

use crate::commands::{Context, show_displays};
use crate::error::Result;
use crate::screen::{ERROR, FAINT, HEADING, Screen, paint};
use crate::show;

/// The lines shown on each side of a stop that the user did not step to.
const CONTEXT_LINES: u32 = 2;

/// Selects the innermost frame, and says why and where the program stopped.
pub(crate) fn stop(context: &mut Context, stop: &Stop) -> Result {
    context.view.select(0);
    let title = explain(context.screen, &stop.reason)?;
    let Some(frame) = &stop.frame else {
        if matches!(
            stop.reason,
            StopReason::RecordingEnd(_) | StopReason::Evaluated(_)
        ) {
            return Ok(());
        }
        let symbol = context.debugger.symbol_at(stop.pc);
        let symbol = symbol.map_or(String::new(), |(name, _)| format!(" in {name}"));
        let place = format!("at {:#x}{symbol}, outside all Resid functions", stop.pc);
        return context.screen.line(format!("{title}{place}"));
    };
    let is_step = matches!(
        stop.reason,
        StopReason::Step | StopReason::Returned(_) | StopReason::Evaluated(_)
    );
    let place = show::frame(context.debugger, frame);
    let detail = machine_detail(context, stop, frame);
    let mark = match stop.is_unrecorded {
        true => paint(FAINT, " [not recorded]"),
        false => String::new(),
    };
    context
        .screen
        .line(format!("{title}{place}{detail}{mark}"))?;
    show::source_around(context, frame, if is_step { 0 } else { CONTEXT_LINES })?;
    if let StopReason::Abort(abort) = &stop.reason {
        operands(context.screen, abort)?;
    }
    show_displays(context)
}

/// Writes any lines that the reason needs, and gives the words that begin the frame's line.
fn explain(screen: &mut Screen, reason: &StopReason) -> Result<String> {
    let title = match reason {
        StopReason::Step | StopReason::Returned(None) => return Ok(String::new()),
        StopReason::Returned(Some(result)) => {
            screen.line(format!(
                "{} {}",
                paint(HEADING, "Returned"),
                show::escaped(&result.text)
            ))?;
            return Ok(String::new());
        }
        StopReason::Breakpoint(ids) => {
            let ids: Vec<_> = ids.iter().map(u32::to_string).collect();
            format!("Breakpoint {}", ids.join(" and "))
        }
        StopReason::Changed(change) => {
            let title = paint(HEADING, format!("Watchpoint {}", change.id));
            screen.line(format!("{title}: {}", change.expression))?;
            screen.line(format!("  {}", show::named("old", &change.old)))?;
            screen.line(format!("  {}", show::named("new", &change.new)))?;
            return Ok(String::new());
        }
        StopReason::WatchEnded(id) => {
            let title = paint(HEADING, format!("Watchpoint {id}"));
            screen.line(format!(
                "{title} is deleted, as the program has left its loop."
            ))?;
            return Ok(String::new());
        }
        StopReason::ConditionFailed(id, cause) => {
            let problem = format!("The condition of breakpoint {id} failed");
            screen.line(format!("{}: {cause}", paint(ERROR, problem)))?;
            format!("Breakpoint {id}")
        }
        StopReason::Abort(abort) => {
            let caught = if abort.is_caught {
                ", which a `spawn` will catch"
            } else {
                ""
            };
            screen.line(format!(
                "{}{caught}: {}",
                paint(ERROR, "Abort"),
                abort.message
            ))?;
            return Ok(String::new());
        }
        StopReason::Stuck(cause) => {
            screen.line(format!("{}: {cause}", paint(ERROR, "Stuck")))?;
            return Ok(String::new());
        }
        StopReason::Evaluated(result) => {
            screen.line(match result {
                Some(result) => show::named(&show::excerpt(&result.name), &result.text),
                None => "The evaluation has ended without a value.".to_owned(),
            })?;
            "Back".to_owned()
        }
        StopReason::RecordingEnd(text) => {
            screen.line(text)?;
            return Ok(String::new());
        }
        StopReason::HistoryStart { is_cut: false } => "Start of history".to_owned(),
        StopReason::HistoryStart { is_cut: true } => {
            screen.line(
                "Older history was dropped to save memory; `set history-limit` keeps more.",
            )?;
            "Start of history".to_owned()
        }
        StopReason::Signal(signal) => format!("Signal {}", signal.name),
        StopReason::Paused => "Paused".to_owned(),
    };
    Ok(format!("{}, ", paint(HEADING, title)))
}

/// The pc, after a step that ended inside a statement.
fn machine_detail(context: &Context, stop: &Stop, frame: &Frame) -> String {
    if frame.is_at_statement || frame.is_compile_time || !matches!(stop.reason, StopReason::Step) {
        return String::new();
    }
    let Some(instruction) = context.debugger.disassemble(stop.pc, 0..1).pop() else {
        return String::new();
    };
    let symbol = instruction
        .symbol
        .map(|(name, offset)| format!(" <{name}+{offset:#x}>"));
    let (symbol, text) = (symbol.unwrap_or_default(), instruction.text);
    paint(FAINT, format!("  {:#x}{symbol}: {text}", stop.pc))
}

fn operands(screen: &mut Screen, abort: &Abort) -> Result {
    let Some((expression, _)) = &abort.expression else {
        return Ok(());
    };
    let ending = if abort.operands.is_empty() {
        ""
    } else {
        ", with"
    };
    screen.line(format!("`{}` failed{ending}", show::excerpt(expression)))?;
    for operand in &abort.operands {
        let text = show::named(&show::excerpt(&operand.name), &operand.text);
        screen.line(format!("  {text}"))?;
    }
    Ok(())
}

pub(crate) fn exit(screen: &mut Screen, exit: Exit) -> Result {
    let cause = match exit {
        Exit::Code(_) => String::new(),
        Exit::Signal(signal) => format!(" ({})", signal.name),
    };
    screen.line(format!("Program exited with code {}{cause}", exit.code()))
}
