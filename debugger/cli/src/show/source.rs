//! Draws source lines, with the current expression underlined and folded values beside them.
//!
//! The text is the one that was compiled, which the graph holds. Without colour, a row of carets
//! stands in for the underline.

use std::ops::{Range, RangeInclusive};

use anstyle::Style;
use resid_engine::{FileId, FoldedValue, Frame, Freshness, Location};
use unicode_width::UnicodeWidthStr;

use super::{escaped, excerpt, visible};
use crate::commands::Context;
use crate::error::Result;
use crate::screen::{FAINT, FOLDED, HERE, NOTE, Screen, paint};

const TAB: &str = "    ";
/// Of a longer line, only the part around the current expression is shown.
const MAX_LETTERS: usize = 240;
const MAX_EXPRESSION_BYTES: usize = 40;
const MAX_FOLDED_VALUES: usize = 6;
const CURRENT: Style = Style::new().bold().underline();

/// The frame's line, and so many on each side of it.
pub(crate) fn source_around(context: &mut Context, frame: &Frame, radius: u32) -> Result {
    let Location { file, line, .. } = frame.location;
    let length = context.debugger.source(file).text.line_count();
    let lines = line.saturating_sub(radius).max(1)..=length.min(line + radius);
    source_lines(context, file, lines, Some(frame))
}

pub(crate) fn source_lines(
    context: &mut Context,
    file: FileId,
    lines: RangeInclusive<u32>,
    frame: Option<&Frame>,
) -> Result {
    let debugger = &*context.debugger;
    let source = debugger.source(file).text;
    let folded = debugger.folded_values(frame.map(|frame| frame.index), file, lines.clone());
    let here = frame
        .map(|frame| &frame.location)
        .filter(|at| at.file == file);
    let digits = source.line_count().to_string().len().max(2);
    for number in lines {
        let current = here
            .filter(|at| at.line == number)
            .map(letters_on_first_line);
        let first = folded.partition_point(|value| value.location.line < number);
        let end = folded.partition_point(|value| value.location.line <= number);
        let line = Line::new(source.line(number).unwrap_or_default(), current);
        line.draw(
            context.screen,
            &format!("{number:>digits$}"),
            &folded[first..end],
        )?;
    }
    Ok(())
}

pub(crate) fn warn_if_edited(context: &mut Context, file: FileId) -> Result {
    if context.debugger.freshness(file) != Freshness::Edited {
        return Ok(());
    }
    let name = context.debugger.source(file).name;
    let news = "has been edited since the build; the text that was compiled is shown";
    context
        .screen
        .line(format!("{}: {name} {news}", paint(NOTE, "note")))
}

fn letters_on_first_line(location: &Location) -> Range<usize> {
    let start = location.column as usize - 1;
    match location.end_line == location.line {
        true => start..location.end_column as usize - 1,
        false => start..usize::MAX,
    }
}

/// One line as it is shown, split around the current expression.
#[derive(Default)]
struct Line {
    before: String,
    current: String,
    after: String,
    is_current: bool,
}

impl Line {
    fn new(text: &str, current: Option<Range<usize>>) -> Self {
        let mut line = Line {
            is_current: current.is_some(),
            ..Line::default()
        };
        let current = current.unwrap_or(0..0);
        let skipped = current.start.saturating_sub(MAX_LETTERS / 2);
        if skipped > 0 {
            line.before.push_str("...");
        }
        let mut letters = text.trim_end().chars().enumerate().skip(skipped);
        for (position, letter) in letters.by_ref().take(MAX_LETTERS) {
            let part = match position {
                _ if position < current.start => &mut line.before,
                _ if position < current.end => &mut line.current,
                _ => &mut line.after,
            };
            match letter {
                '\t' => part.push_str(TAB),
                _ => part.push(visible(letter)),
            }
        }
        if letters.next().is_some() {
            line.after.push_str("...");
        }
        line
    }

    fn draw(&self, screen: &mut Screen, number: &str, folded: &[FoldedValue]) -> Result {
        let Line {
            before,
            current,
            after,
            ..
        } = self;
        let bar = paint(FAINT, "|");
        let gutter = match self.is_current {
            true => format!("{} {bar} ", paint(HERE, format!("> {number}"))),
            false => format!("{} {bar} ", paint(FAINT, format!("  {number}"))),
        };
        let blank_gutter = format!("  {} {bar} ", " ".repeat(number.len()));
        let room = screen.width.saturating_sub(number.len() + ">  | ".len());
        let text = format!("{before}{current}{after}");
        let mut row = format!("{gutter}{before}{}{after}", paint(CURRENT, current));
        let mut comments = comments(folded);
        let together = format!("  // {}", comments.join(", "));
        if !comments.is_empty() && text.width() + together.width() <= room {
            row += &paint(FOLDED, together);
            comments.clear();
        }
        screen.line(if text.is_empty() {
            gutter.trim_end()
        } else {
            &row
        })?;
        if self.is_current && !screen.has_colour() {
            let carets = "^".repeat(current.width().max(1));
            screen.line(format!(
                "{blank_gutter}{}{carets}",
                " ".repeat(before.width())
            ))?;
        }
        let indent = " ".repeat(text.len() - text.trim_start_matches(' ').len());
        for comment in comments {
            let comment = paint(FOLDED, format!("// {comment}"));
            screen.line(format!("{blank_gutter}{indent}{comment}"))?;
        }
        Ok(())
    }
}

/// `expression = value` for each distinct folded value of a line.
fn comments(folded: &[FoldedValue]) -> Vec<String> {
    let mut comments = Vec::new();
    for value in folded {
        // A long expression is right there, and would only push its value out of sight.
        let is_long = value.expression.len() > MAX_EXPRESSION_BYTES;
        let expression = if is_long { "..." } else { &value.expression };
        let comment = format!("{} = {}", excerpt(expression), escaped(&value.value));
        if comments.len() == MAX_FOLDED_VALUES {
            comments.push("...".to_owned());
            break;
        }
        if !comments.contains(&comment) {
            comments.push(comment);
        }
    }
    comments
}
