//! Source files and places in them.
//!
//! Invariant: stored text has no byte-order mark and only `\n` line ends, so a file gives the same
//! program, lines and columns however it was saved.

use crate::file::SavedText;
use crate::{Capabilities, FileId};
use serde::{Deserialize, Serialize};

use std::ops::Range;
use std::sync::{Arc, OnceLock};

/// A column further along its line than this many bytes is counted from a table.
const STRIDE: usize = 256;

/// A part of a saved text is read alone if it has at most so many bytes.
const SHORT_PART: usize = 4096;

/// A run of bytes in a source file.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Span {
    pub file: FileId,
    pub start: u32,
    pub end: u32,
}

impl Span {
    /// The empty span at its start.
    pub fn before(self) -> Self {
        let end = self.start;
        Self { end, ..self }
    }

    /// The empty span at its end.
    pub fn after(self) -> Self {
        let start = self.end;
        Self { start, ..self }
    }
}

/// A line and a column, both counted from 1; columns count code points.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Position {
    pub line: u32,
    pub column: u32,
}

/// Whose code a source file is.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Origin {
    /// The main file, and those that it reaches by their paths.
    #[default]
    Application,
    /// A package that the manifest names, with the most that it may use if that is bounded.
    Dependency {
        name: String,
        ceiling: Option<Capabilities>,
    },
    /// The standard library, which is part of the tools and has no files on disk.
    Library,
}

impl Origin {
    /// The most that the manifest lets such code use.
    pub fn ceiling(&self) -> Option<Capabilities> {
        match self {
            Self::Dependency { ceiling, .. } => *ceiling,
            _ => None,
        }
    }
}

/// One source file.
#[derive(Clone, Debug)]
pub struct Source {
    /// As the user gave it, or joined to the importing file's folder; so it may be relative.
    pub path: String,
    /// BLAKE3 of the file as it was saved.
    pub hash: [u8; 32],
    pub origin: Origin,
    whole: Arc<OnceLock<Whole>>,
    /// What answers until `whole` is needed.
    saved: Option<SavedText>,
    /// The code points before each multiple of `STRIDE`.
    strides: OnceLock<Vec<u32>>,
    /// The offsets of the code points that take two units of UTF-16.
    wide: OnceLock<Vec<u32>>,
}

#[derive(Debug)]
struct Whole {
    text: String,
    line_starts: Vec<u32>,
}

impl Whole {
    fn new(text: String) -> Self {
        let breaks = memchr::memchr_iter(b'\n', text.as_bytes()).map(|at| at as u32 + 1);
        let line_starts = std::iter::once(0).chain(breaks).collect();
        Self { text, line_starts }
    }
}

impl Source {
    /// A file with these saved contents.
    pub fn new(path: &str, contents: &str) -> Self {
        let text = contents.strip_prefix('\u{feff}').unwrap_or(contents);
        let text = text.replace("\r\n", "\n").replace('\r', "\n");
        let hash = blake3::hash(contents.as_bytes()).into();
        Self::of_stored_text(path.to_owned(), hash, text)
    }

    /// Whether a file has exactly the contents that were compiled.
    pub fn was_read_from(&self, file: impl std::io::Read) -> bool {
        let mut hasher = blake3::Hasher::new();
        (hasher.update_reader(file)).is_ok_and(|it| it.finalize() == self.hash)
    }

    pub(crate) fn of_stored_text(path: String, hash: [u8; 32], text: String) -> Self {
        Self::of(path, hash, Whole::new(text).into(), None)
    }

    pub(crate) fn of_saved_text(path: String, hash: [u8; 32], text: SavedText) -> Self {
        Self::of(path, hash, OnceLock::new(), Some(text))
    }

    fn of(path: String, hash: [u8; 32], whole: OnceLock<Whole>, saved: Option<SavedText>) -> Self {
        Self {
            path,
            hash,
            origin: Origin::Application,
            whole: Arc::new(whole),
            saved,
            strides: OnceLock::new(),
            wide: OnceLock::new(),
        }
    }

    #[inline]
    fn whole(&self) -> &Whole {
        let read = || {
            self.saved
                .as_ref()
                .map(SavedText::whole)
                .unwrap_or_default()
        };
        self.whole.get_or_init(|| Whole::new(read()))
    }

    /// The saved text, for as long as it has not been read whole.
    #[inline]
    fn unread(&self) -> Option<&SavedText> {
        self.saved.as_ref().filter(|_| self.whole.get().is_none())
    }

    /// Whether these bytes are a part of the text.
    pub(crate) fn has_part(&self, bytes: Range<usize>) -> bool {
        match self.unread() {
            Some(saved) => bytes.end <= saved.size(),
            None => self.text().get(bytes).is_some(),
        }
    }

    /// The text of these bytes.
    pub fn part(&self, bytes: Range<u32>) -> &str {
        let bytes = bytes.start as usize..bytes.end as usize;
        let saved = self.unread().filter(|_| bytes.len() <= SHORT_PART);
        let part = saved.and_then(|saved| saved.part(bytes.clone()));
        part.unwrap_or_else(|| &self.text()[bytes])
    }

    fn size(&self) -> u32 {
        self.unread()
            .map_or_else(|| self.text().len(), SavedText::size) as u32
    }

    /// How many lines start, with an empty one after a final line end.
    fn start_count(&self) -> u32 {
        let count = || self.whole().line_starts.len();
        self.unread().map_or_else(count, SavedText::start_count) as u32
    }

    fn line_start(&self, line: u32) -> Option<u32> {
        let index = line
            .checked_sub(1)
            .filter(|&index| index < self.start_count())? as usize;
        let start = || self.whole().line_starts[index];
        Some(
            self.unread()
                .map_or_else(start, |saved| saved.line_start(index)),
        )
    }

    /// Whether it is a module of the standard library.
    pub fn is_library(&self) -> bool {
        self.origin == Origin::Library
    }

    /// The whole text.
    pub fn text(&self) -> &str {
        &self.whole().text
    }

    /// The number of lines; a final line end does not begin another.
    pub fn line_count(&self) -> u32 {
        let count = self.start_count();
        count - u32::from(count > 1 && self.line_start(count) == Some(self.size()))
    }

    /// The line that holds a byte.
    pub fn line_of(&self, offset: u32) -> u32 {
        match self.unread() {
            Some(saved) => saved.starts_up_to(offset) as u32,
            None => (self.whole().line_starts).partition_point(|&start| start <= offset) as u32,
        }
    }

    /// The bytes of a line, without its line end.
    pub fn line_range(&self, line: u32) -> Option<Range<u32>> {
        let (start, next) = (self.line_start(line)?, self.line_start(line + 1));
        Some(start..next.map_or(self.size(), |next| next - 1))
    }

    /// The text of a line, without its line end.
    pub fn line(&self, line: u32) -> Option<&str> {
        Some(self.part(self.line_range(line)?))
    }

    /// The line and column of a byte.
    pub fn position(&self, offset: u32) -> Position {
        let line = self.line_of(offset);
        let bytes = self.line_range(line).unwrap_or_default();
        let (start, end) = (bytes.start as usize, offset as usize);
        let before = if bytes.len() <= STRIDE {
            code_points(&self.part(bytes).as_bytes()[..end - start])
        } else {
            self.code_points_before(end) - self.code_points_before(start)
        };
        Position {
            line,
            column: before + 1,
        }
    }

    /// The same with columns in units of UTF-16, as editors count them.
    pub fn utf16_position(&self, offset: u32) -> Position {
        let wide = self.wide.get_or_init(|| {
            let bytes = (0..).zip(self.text().bytes());
            let firsts = bytes.filter(|&(_, byte)| byte >= 0xf0);
            firsts.map(|(at, _)| at).collect()
        });
        let wide_before = |end| wide.partition_point(|&at| at < end) as u32;
        let mut position = self.position(offset);
        let line_start = self.line_start(position.line).unwrap_or_default();
        position.column += wide_before(offset) - wide_before(line_start);
        position
    }

    /// The inverse of `utf16_position`. A place past the end of its line, or of the text, is that end.
    pub fn utf16_offset(&self, position: Position) -> u32 {
        let Some(line) = self.line_range(position.line) else {
            return self.size();
        };
        let mut column = 1;
        let text = self.part(line.clone());
        let found = text.char_indices().find(|(_, letter)| {
            column += letter.len_utf16() as u32;
            column > position.column
        });
        found.map_or(line.end, |(at, _)| line.start + at as u32)
    }

    fn code_points_before(&self, offset: usize) -> u32 {
        let bytes = self.text().as_bytes();
        let strides = self.strides.get_or_init(|| {
            let sums = bytes.chunks(STRIDE).scan(0, |sum, stride| {
                *sum += code_points(stride);
                Some(*sum)
            });
            std::iter::once(0).chain(sums).collect()
        });
        strides[offset / STRIDE] + code_points(&bytes[offset - offset % STRIDE..offset])
    }
}

/// How many code points begin in these bytes of UTF-8.
fn code_points(bytes: &[u8]) -> u32 {
    let is_first = |byte: &&u8| *byte & 0xc0 != 0x80;
    bytes.iter().filter(is_first).count() as u32
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn columns_count_code_points_however_long_the_line() {
        let line = "aé🦀 ".repeat(STRIDE);
        let source = Source::new("long.resid", &format!("é\n{line}"));
        let offsets = line.char_indices().map(|(at, _)| at).chain([line.len()]);
        for (column, offset) in (1..).zip(offsets) {
            let position = source.position(("é\n".len() + offset) as u32);
            assert_eq!(position, Position { line: 2, column });
        }
    }
}
