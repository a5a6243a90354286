//! Setting, changing and listing breakpoints.

use resid_engine::{Bound, Breakpoint, Options, Spec};

use super::{Context, machine, words};
use crate::error::{Error, Result};
use crate::screen::{FAINT, FUNCTION, HEADING, NOTE, PLACE, Screen, counted, paint};

pub(super) fn set(context: &mut Context, arguments: &str) -> Result {
    add_conditional(context, arguments, false)
}

pub(super) fn set_temporary(context: &mut Context, arguments: &str) -> Result {
    add_conditional(context, arguments, true)
}

pub(super) fn set_logpoint(context: &mut Context, arguments: &str) -> Result {
    let (location, message) = words::split_first(arguments);
    let message = words::unquoted(words::required("a message", message)?);
    let options = Options {
        log_message: Some(message.to_owned()),
        ..Options::default()
    };
    add(context, location, options)
}

fn add_conditional(context: &mut Context, arguments: &str, is_temporary: bool) -> Result {
    let (location, condition) = words::split_condition(arguments);
    let condition = condition.map(|text| words::required("a condition", text));
    let options = Options {
        condition: condition.transpose()?.map(str::to_owned),
        is_temporary,
        ..Options::default()
    };
    add(context, location, options)
}

fn add(context: &mut Context, location: &str, options: Options) -> Result {
    let spec = context.location_or_here(location)?;
    let breakpoint = context.debugger.add_breakpoint(spec, options)?;
    announce(context.screen, &breakpoint)
}

/// Says where a breakpoint is, and whether that is not where it was asked for.
pub(crate) fn announce(screen: &mut Screen, breakpoint: &Breakpoint) -> Result {
    screen.line(heading(breakpoint))?;
    match (&breakpoint.spec, &breakpoint.bound) {
        (Spec::Line { line, .. }, Ok(bound)) if bound.has_moved => screen.line(format!(
            "{}: no statement begins on line {line}, so it moved to the next one",
            paint(NOTE, "note")
        )),
        _ => Ok(()),
    }
}

fn heading(breakpoint: &Breakpoint) -> String {
    let title = paint(HEADING, format!("{} {}", kind(breakpoint), breakpoint.id));
    match &breakpoint.bound {
        Ok(bound) if let Spec::Watch(text) = &breakpoint.spec => {
            format!(
                "{title} on {text}, in this loop of {}",
                paint(FUNCTION, &bound.function)
            )
        }
        Ok(bound) => format!("{title} at {}", place(breakpoint, bound)),
        Err(cause) => format!("{title} no longer has a place: {cause}"),
    }
}

fn kind(breakpoint: &Breakpoint) -> &'static str {
    match &breakpoint.options {
        _ if matches!(breakpoint.spec, Spec::Watch(_)) => "Watchpoint",
        options if options.log_message.is_some() => "Logpoint",
        options if options.is_temporary => "Temporary breakpoint",
        _ => "Breakpoint",
    }
}

fn place(breakpoint: &Breakpoint, bound: &Bound) -> String {
    let mut parts = Vec::new();
    if let Spec::Address(address) = breakpoint.spec {
        parts.push(format!("{address:#x}"));
    }
    parts.extend(bound.location.iter().map(|location| paint(PLACE, location)));
    parts.push(format!("in {}", paint(FUNCTION, &bound.function)));
    let code = match bound.addresses.len() {
        0 => paint(FAINT, " (no machine code; it stops in compile-time calls)"),
        1 => String::new(),
        copies => paint(FAINT, format!(" ({copies} copies)")),
    };
    parts.join(", ") + &code
}

pub(super) fn list(context: &mut Context, _: &str) -> Result {
    let breakpoints = context.debugger.breakpoints();
    if breakpoints.is_empty() {
        return context.screen.line("No breakpoints.");
    }
    for breakpoint in &breakpoints {
        context.screen.line(heading(breakpoint))?;
        for detail in details(breakpoint) {
            context.screen.line(format!("    {detail}"))?;
        }
        for line in context.view.commands_of(breakpoint.id) {
            context.screen.line(format!("    > {line}"))?;
        }
    }
    Ok(())
}

fn details(breakpoint: &Breakpoint) -> impl Iterator<Item = String> {
    let options = &breakpoint.options;
    let labelled = |label: &str, text: &Option<String>| Some(format!("{label} {}", text.as_ref()?));
    let (hits, ignored) = (breakpoint.hits, breakpoint.ignore_count);
    let details = [
        (!breakpoint.is_enabled).then(|| "disabled".to_owned()),
        labelled("only if", &options.condition),
        labelled("only on hits", &options.hit_condition),
        labelled("logs", &options.log_message),
        (hits > 0).then(|| format!("hit {}", counted(hits, "time"))),
        (ignored > 0).then(|| format!("ignores its next {}", counted(ignored, "hit"))),
    ];
    details.into_iter().flatten()
}

pub(super) fn delete(context: &mut Context, arguments: &str) -> Result {
    for id in chosen(context, arguments)? {
        context.debugger.remove_breakpoint(id)?;
    }
    Ok(())
}

pub(super) fn enable(context: &mut Context, arguments: &str) -> Result {
    switch(context, arguments, true)
}

pub(super) fn disable(context: &mut Context, arguments: &str) -> Result {
    switch(context, arguments, false)
}

fn switch(context: &mut Context, arguments: &str, is_enabled: bool) -> Result {
    for id in chosen(context, arguments)? {
        context.debugger.enable_breakpoint(id, is_enabled)?;
    }
    Ok(())
}

/// The breakpoints that numbers and ranges such as `1 3-5` name; without any, all of them.
pub(crate) fn chosen(context: &Context, arguments: &str) -> Result<Vec<u32>> {
    let breakpoints = context.debugger.breakpoints();
    let mut ids: Vec<u32> = breakpoints.iter().map(|found| found.id).collect();
    let mut ranges = Vec::new();
    for word in arguments.split_whitespace() {
        let (first, last) = word.split_once('-').unwrap_or((word, word));
        let (Ok(first), Ok(last)) = (first.parse(), last.parse()) else {
            return Err(words::expected("a breakpoint's number", word));
        };
        if !ids.iter().any(|id| (first..=last).contains(id)) {
            return Err(resid_engine::Error::NoBreakpoint(first).into());
        }
        ranges.push(first..=last);
    }
    ids.retain(|id| ranges.is_empty() || ranges.iter().any(|range| range.contains(id)));
    Ok(ids)
}

pub(super) fn clear(context: &mut Context, arguments: &str) -> Result {
    let spec = context.location_or_here(arguments)?;
    let line = match &spec {
        Spec::Line { file, line, .. } => Some((context.debugger.find_source(file)?, *line)),
        _ => None,
    };
    let mut there = context.debugger.breakpoints();
    there.retain(|found| {
        let location = found
            .bound
            .as_ref()
            .ok()
            .and_then(|bound| bound.location.as_ref());
        found.spec == spec || location.is_some_and(|at| Some((at.file, at.line)) == line)
    });
    if there.is_empty() {
        let problem = "there is no breakpoint there\nhelp: `info breakpoints` lists them";
        return Err(Error::Refused(problem.to_owned()));
    }
    for Breakpoint { id, .. } in there {
        context.debugger.remove_breakpoint(id)?;
        context.screen.line(format!("Deleted breakpoint {id}."))?;
    }
    Ok(())
}

pub(super) fn condition(context: &mut Context, arguments: &str) -> Result {
    let (Breakpoint { id, options, .. }, text) = leading_breakpoint(context, arguments)?;
    let condition = (!text.is_empty()).then(|| text.to_owned());
    let options = Options {
        condition,
        ..options
    };
    context.debugger.change_breakpoint(id, options)?;
    context.screen.line(match text {
        "" => format!("Breakpoint {id} now has no condition."),
        _ => format!("Breakpoint {id} now applies only if {text}"),
    })
}

pub(super) fn ignore(context: &mut Context, arguments: &str) -> Result {
    let (Breakpoint { id, .. }, count) = leading_breakpoint(context, arguments)?;
    let count: u64 = words::number("a count", count)?;
    context.debugger.ignore_breakpoint(id, count)?;
    let hits = counted(count, "hit");
    context
        .screen
        .line(format!("Breakpoint {id} will ignore its next {hits}."))
}

/// The breakpoint whose number begins the arguments, and the rest of them.
fn leading_breakpoint<'a>(context: &Context, arguments: &'a str) -> Result<(Breakpoint, &'a str)> {
    let (id, rest) = words::split_first(arguments);
    let id = words::number("a breakpoint's number", id)?;
    let found = context
        .debugger
        .breakpoints()
        .into_iter()
        .find(|found| found.id == id);
    Ok((found.ok_or(resid_engine::Error::NoBreakpoint(id))?, rest))
}

impl Context<'_> {
    /// A bare line is in the file that is on view: the last one listed, or else the frame's.
    pub(super) fn location(&mut self, text: &str) -> Result<Spec> {
        let text = words::unquoted(words::required("a location", text)?);
        if text.starts_with('*') {
            return Ok(Spec::Address(machine::address(self, text)?));
        }
        if let (true, Ok(distance)) = (text.starts_with(['+', '-']), text.parse()) {
            let here = self.debugger.frame(self.view.frame)?.location;
            let line = here.line.saturating_add_signed(distance).max(1);
            return self.location(&format!("{}:{line}", here.file_name));
        }
        Ok(match self.listed() {
            Some((file, _)) => Spec::parse(text, self.debugger.source(file).name)?,
            None => self.debugger.parse_location(self.view.frame, text)?,
        })
    }

    /// Without text, the line of the selected frame.
    pub(super) fn location_or_here(&mut self, text: &str) -> Result<Spec> {
        match self.debugger.frame(self.view.frame) {
            Ok(frame) if text.is_empty() => self.location(&frame.location.to_string()),
            _ => self.location(text),
        }
    }
}
