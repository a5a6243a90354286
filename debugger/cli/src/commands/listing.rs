//! `list`, and the lists of source files and functions.

use std::ops::RangeInclusive;

use resid_engine::{FileId, Freshness, Location, Spec};

use super::{Context, words};
use crate::error::{Error, Result};
use crate::screen::{PLACE, counted, paint};
use crate::show;

const PAGE_LINES: u32 = 10;
/// A longer heading of a function is cut.
const LONGEST_HEADING: usize = 200;

type Lines = (FileId, RangeInclusive<u32>);

pub(super) fn list(context: &mut Context, arguments: &str) -> Result {
    let (file, wanted) = choose_lines(context, arguments)?;
    let source = context.debugger.source(file);
    let length = source.text.line_count();
    if *wanted.start() > length {
        let problem = format!("{} has only {}", source.name, counted(length, "line"));
        return Err(Error::Refused(problem));
    }
    let lines = *wanted.start()..=length.min(*wanted.end());
    context.view.listed = Some((file, lines.clone()));
    show::warn_if_edited(context, file)?;
    let frame = context.debugger.frame(context.view.frame).ok();
    show::source_lines(context, file, lines, frame.as_ref())
}

impl Context<'_> {
    /// The lines that were listed last, unless a rebuild has since dropped their file.
    pub(super) fn listed(&self) -> Option<Lines> {
        let exists = |file| {
            self.debugger
                .sources()
                .iter()
                .any(|source| source.file == file)
        };
        self.view.listed.clone().filter(|&(file, _)| exists(file))
    }
}

fn choose_lines(context: &mut Context, arguments: &str) -> Result<Lines> {
    match (arguments, context.listed()) {
        ("" | "+", Some((file, lines))) => Ok((file, page_from(lines.end() + 1))),
        ("-", Some((_, lines))) if *lines.start() == 1 => {
            Err(Error::Refused("this is the start of the file".to_owned()))
        }
        ("-", Some((file, lines))) => {
            let first = lines.start().saturating_sub(PAGE_LINES).max(1);
            Ok((file, first..=lines.start() - 1))
        }
        ("" | "+" | "-" | ".", _) => {
            let frame = context.debugger.frame(context.view.frame).ok();
            let here = frame.map(|frame| frame.location);
            let here = here.or_else(|| context.debugger.entry_location());
            Ok(page_around(here.as_ref().map_or((FileId(0), 1), start_of)))
        }
        _ => match arguments.rsplit_once(',') {
            Some((first, last)) => range(context, first.trim(), last.trim()),
            None => Ok(page_around(line_of(context, arguments)?)),
        },
    }
}

fn range(context: &mut Context, first: &str, last: &str) -> Result<Lines> {
    let (file, first) = line_of(context, first)?;
    if last.is_empty() {
        return Ok((file, page_from(first)));
    }
    match words::number("a line", last)? {
        last if last >= first => Ok((file, first..=last)),
        _ => Err(words::expected("a later line", last)),
    }
}

fn page_from(first: u32) -> RangeInclusive<u32> {
    first..=first.saturating_add(PAGE_LINES - 1)
}

fn page_around((file, line): (FileId, u32)) -> Lines {
    (file, page_from(line.saturating_sub(PAGE_LINES / 2).max(1)))
}

fn start_of(location: &Location) -> (FileId, u32) {
    (location.file, location.line)
}

fn line_of(context: &mut Context, text: &str) -> Result<(FileId, u32)> {
    let location = context.location(text)?;
    let debugger = &*context.debugger;
    match location {
        Spec::Line { file, line, .. } => Ok((debugger.find_source(&file)?, line)),
        Spec::Function(name) => Ok(start_of(&debugger.function_location(&name)?)),
        Spec::Watch(text) => Err(words::expected("a location", &text)),
        Spec::Address(address) => {
            let node = debugger.node_at(address);
            let node = node.ok_or(resid_engine::Error::NotAnInstruction(address))?;
            Ok((
                debugger.graph().span(node).file,
                debugger.graph().line(node),
            ))
        }
    }
}

pub(super) fn sources(context: &mut Context, _: &str) -> Result {
    for source in context.debugger.sources() {
        let state = match context.debugger.freshness(source.file) {
            Freshness::Current => "",
            Freshness::Edited => ", edited since the build",
            Freshness::BuiltIn => ", in the standard library",
            Freshness::Missing => ", no longer on disk",
        };
        let (name, lines) = (paint(PLACE, source.name), source.text.line_count());
        context
            .screen
            .line(format!("{name}: {}{state}", counted(lines, "line")))?;
    }
    Ok(())
}

pub(super) fn functions(context: &mut Context, wanted: &str) -> Result {
    let functions = context.debugger.functions(wanted);
    if functions.is_empty() {
        let wanted = words::shortened(wanted);
        return context
            .screen
            .line(format!("No function has `{wanted}` in its name."));
    }
    for (location, heading) in functions {
        context.screen.line(format!(
            "{}: {}",
            paint(PLACE, location),
            show::on_one_line(&heading, LONGEST_HEADING)
        ))?;
    }
    Ok(())
}
