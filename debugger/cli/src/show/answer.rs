//! Colours the answers of `resid_explain`, which are plain text so that every tool can print them.
//!
//! Invariant: only colour is added, so a wrong guess about a word changes nothing that is said.

use unicode_width::UnicodeWidthStr;

use crate::error::Result;
use crate::screen::{FAINT, FOLDED, HEADING, PLACE, Screen, paint};

/// What separates the cells of a row.
const GAP: &str = "  ";

/// Any answer: node ids recede, and places stand out.
pub(crate) fn answer(screen: &mut Screen, text: &str) -> Result {
    text.lines().try_for_each(|line| screen.line(tinted(line)))
}

/// The answer to `why-here`: its subject, and then tables under headings.
pub(crate) fn why_here(screen: &mut Screen, text: &str) -> Result {
    let mut lines = text.lines();
    let subject = lines.next().unwrap_or_default();
    let is_too_wide = screen.is_terminal() && subject.width() > screen.width;
    match subject.rsplit_once("   #").filter(|_| is_too_wide) {
        Some((code, state)) => answer(screen, &format!("{code}\n  #{state}"))?,
        None => answer(screen, subject)?,
    }
    lines.try_for_each(|line| screen.line(table_line(line)))
}

fn table_line(line: &str) -> String {
    let cells = line.trim_start();
    let indent = &line[..line.len() - cells.len()];
    match cells.split_once(GAP) {
        _ if indent.is_empty() => paint(HEADING, line),
        // The source shows these anyway.
        Some((_, rest)) if rest.contains("  literal  ") => paint(FAINT, line),
        Some((value, rest)) => format!("{indent}{}{GAP}{}", paint(FOLDED, value), tinted(rest)),
        None => line.to_owned(),
    }
}

fn tinted(line: &str) -> String {
    let is_number = |text: &str| text.parse::<u32>().is_ok();
    let tint = |word: &str| match (word.strip_prefix('#'), word.rsplit_once(':')) {
        (Some(id), _) if is_number(id) => paint(FAINT, word),
        (_, Some((file, column))) if file.contains(':') && is_number(column) => paint(PLACE, word),
        _ => word.to_owned(),
    };
    line.split(' ').map(tint).collect::<Vec<_>>().join(" ")
}
