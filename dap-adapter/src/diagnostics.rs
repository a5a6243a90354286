//! Splits the compiler's report into its errors, and finds the place of each for an editor to link.

use std::path::{Path, PathBuf};

/// What leads the line that names an error's place.
const ARROW: &str = "--> ";

/// An error that has a place in the source.
pub struct Diagnostic {
    /// The place and the message, on one line.
    pub headline: String,
    /// All of it, with its place as an absolute path, which consoles know as a link.
    pub text: String,
    pub path: PathBuf,
    pub line: u32,
    pub column: u32,
}

/// The paragraphs of a report, each with its line ends. Every error is one.
pub fn paragraphs(report: &str) -> impl Iterator<Item = String> {
    let paragraphs = report.trim_end().split("\n\n");
    paragraphs.map(|paragraph| format!("{paragraph}\n\n"))
}

impl Diagnostic {
    pub fn parse(paragraph: &str) -> Option<Self> {
        let mut lines = paragraph.lines().skip_while(|it| !it.starts_with("error"));
        let message = lines.next()?;
        let place = lines.find_map(|line| line.trim_start().strip_prefix(ARROW))?;
        let (rest, column) = place.rsplit_once(':')?;
        let (name, line) = rest.rsplit_once(':')?;
        let path = std::path::absolute(Path::new(name)).ok()?;
        let link = format!("{ARROW}{}", path.display());
        Some(Self {
            headline: format!("{place}: {message}"),
            text: paragraph.replacen(&format!("{ARROW}{name}"), &link, 1),
            path,
            line: line.parse().ok()?,
            column: column.parse().ok()?,
        })
    }
}
