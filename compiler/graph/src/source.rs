//! Source files and places in them.
//!
//! Invariant: stored text has no byte-order mark and only `\n` line ends, so a file gives the same
//! program, lines and columns however it was saved.

use crate::FileId;
use std::sync::Arc;

/// A run of bytes in a source file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Span {
    pub file: FileId,
    pub start: u32,
    pub end: u32,
}

/// A line and a column, both counted from 1; columns count code points.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Position {
    pub line: u32,
    pub column: u32,
}

/// One source file.
#[derive(Clone, Debug)]
pub struct Source {
    /// As the user gave it, or joined to the importing file's folder; so it may be relative.
    pub path: String,
    /// BLAKE3 of the file as it was saved.
    pub hash: [u8; 32],
    text: Arc<str>,
    line_starts: Vec<u32>,
}

impl Source {
    /// A file with these saved contents.
    pub fn new(path: &str, contents: &str) -> Self {
        let text = contents.strip_prefix('\u{feff}').unwrap_or(contents);
        let text = text.replace("\r\n", "\n").replace('\r', "\n");
        let hash = blake3::hash(contents.as_bytes()).into();
        Self::of_stored_text(path.to_owned(), hash, &text)
    }

    pub(crate) fn of_stored_text(path: String, hash: [u8; 32], text: &str) -> Self {
        let breaks = text.match_indices('\n').map(|(at, _)| at as u32 + 1);
        Self {
            path,
            hash,
            line_starts: std::iter::once(0).chain(breaks).collect(),
            text: text.into(),
        }
    }

    pub(crate) fn shared_text(&self) -> Arc<str> {
        Arc::clone(&self.text)
    }

    /// The whole text.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// The number of lines; a final line end does not begin another.
    pub fn line_count(&self) -> u32 {
        self.line_starts.len() as u32 - u32::from(self.text.ends_with('\n'))
    }

    /// The line that holds a byte.
    pub fn line_of(&self, offset: u32) -> u32 {
        self.line_starts.partition_point(|&start| start <= offset) as u32
    }

    /// The bytes of a line, without its line end.
    pub fn line_range(&self, line: u32) -> Option<std::ops::Range<u32>> {
        let start = *self.line_starts.get(line.checked_sub(1)? as usize)?;
        let next = self.line_starts.get(line as usize);
        Some(start..next.map_or(self.text.len() as u32, |next| next - 1))
    }

    /// The text of a line, without its line end.
    pub fn line(&self, line: u32) -> Option<&str> {
        let range = self.line_range(line)?;
        Some(&self.text[range.start as usize..range.end as usize])
    }

    /// The line and column of a byte.
    pub fn position(&self, offset: u32) -> Position {
        let line = self.line_of(offset);
        let start = self.line_starts[line as usize - 1];
        let before = &self.text[start as usize..offset as usize];
        Position {
            line,
            column: before.chars().count() as u32 + 1,
        }
    }
}
