//! Sources in the file. Each has a column of where its lines start, so that a line of a long text can
//! be found and shown without the rest.

use std::io::{self, Write};
use std::ops::Range;
use std::sync::Arc;

use ciborium_ll::Header;

use super::cbor::{Reader, Writer};
use super::column::{Column, ColumnBuilder};
use super::contents::Contents;
use crate::{Origin, Source};

/// The text of a source, in a file that the binary vouches for.
#[derive(Clone, Debug)]
pub(crate) struct SavedText {
    file: Arc<Contents>,
    bytes: Range<usize>,
    line_starts: Column,
}

impl SavedText {
    pub fn size(&self) -> usize {
        self.bytes.len()
    }

    pub fn start_count(&self) -> usize {
        self.line_starts.len()
    }

    pub fn line_start(&self, index: usize) -> u32 {
        self.line_starts.get(&self.file, index) as u32
    }

    /// How many lines start at or before a byte.
    pub fn starts_up_to(&self, offset: u32) -> usize {
        self.line_starts
            .count_below(&self.file, offset as usize + 1)
    }

    pub fn part(&self, part: Range<usize>) -> Option<&str> {
        let start = self.bytes.start;
        str::from_utf8(self.file.get(start + part.start..start + part.end)?).ok()
    }

    pub fn whole(&self) -> String {
        String::from_utf8(self.file.copy_of(self.bytes.clone())).unwrap_or_default()
    }
}

pub(super) fn write(writer: &mut Writer<impl Write>, sources: &[Source]) -> io::Result<()> {
    writer.header(Header::Array(Some(sources.len())))?;
    for source in sources {
        let has_origin = source.origin != Origin::Application;
        writer.header(Header::Map(Some(4 + usize::from(has_origin))))?;
        writer.key("path")?.item(&source.path)?;
        writer.key("hash")?.bytes(&source.hash)?;
        writer.key("text")?.bytes(source.text().as_bytes())?;
        let starts = (1..).map_while(|line| Some(source.line_range(line)?.start.into()));
        ColumnBuilder::from_iter(starts).write(writer.key("lines")?)?;
        if has_origin {
            writer.key("origin")?.item(&source.origin)?;
        }
    }
    Ok(())
}

pub(super) fn read(
    reader: &mut Reader,
    file: &Arc<Contents>,
    has_lines: bool,
) -> Option<Vec<Source>> {
    let Header::Array(Some(count @ 1..)) = reader.header()? else {
        return None;
    };
    let source = |_| {
        let Header::Map(Some(entries)) = reader.header()? else {
            return None;
        };
        let path = reader.key("path")?.item()?;
        let hash = file.get(reader.key("hash")?.bytes()?)?.try_into().ok()?;
        let bytes = reader.key("text")?.bytes()?;
        let lines = match has_lines {
            true => Some(Column::read(reader.key("lines")?)?),
            false => None,
        };
        let mut source = match lines.filter(|_| file.has_digests()) {
            Some(line_starts) => {
                let file = Arc::clone(file);
                Source::of_saved_text(
                    path,
                    hash,
                    SavedText {
                        file,
                        bytes,
                        line_starts,
                    },
                )
            }
            None => {
                Source::of_stored_text(path, hash, String::from_utf8(file.copy_of(bytes)).ok()?)
            }
        };
        match entries.checked_sub(usize::from(has_lines))? {
            3 => {}
            4 => source.origin = reader.key("origin")?.item()?,
            _ => return None,
        }
        Some(source)
    };
    (0..count).map(source).collect()
}
