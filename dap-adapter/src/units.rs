//! Converts between the client's units and the engine's.
//!
//! The engine counts lines and columns from 1, and columns in code points. The client counts from 0
//! or 1, as it said at the start, and columns in UTF-16 code units.

use resid_engine::{Debugger, Location};

use crate::failure::{Failure, Result};
use crate::protocol::Range;

/// The numbers of the client's first line and first column.
#[derive(Clone, Copy, Default)]
pub struct Units {
    pub first_line: i64,
    pub first_column: i64,
}

impl Units {
    pub fn line_in(self, line: i64) -> Result<u32> {
        if line < self.first_line {
            return Err(Failure::BadLine(line));
        }
        Ok(u32::try_from((line - self.first_line).saturating_add(1)).unwrap_or(u32::MAX))
    }

    pub fn line_out(self, line: u32) -> i64 {
        i64::from(line) - 1 + self.first_line
    }

    /// The part of a line that stands before the client's column.
    pub fn before(self, text: &str, column: i64) -> &str {
        let mut left = column.saturating_sub(self.first_column);
        let end = text.find(|letter: char| {
            left = left.saturating_sub(letter.len_utf16() as i64);
            left < 0
        });
        &text[..end.unwrap_or(text.len())]
    }

    pub fn column_in(self, text: &str, column: i64) -> u32 {
        self.before(text, column).chars().count() as u32 + 1
    }

    pub fn column_out(self, text: &str, column: u32) -> i64 {
        let before = text.chars().take(column.saturating_sub(1) as usize);
        before.map(char::len_utf16).sum::<usize>() as i64 + self.first_column
    }

    pub fn range(self, debugger: &Debugger, location: &Location) -> Range {
        let source = debugger.source(location.file).text;
        let column = |line, column| self.column_out(source.line(line).unwrap_or_default(), column);
        Range {
            line: self.line_out(location.line),
            column: column(location.line, location.column),
            end_line: self.line_out(location.end_line),
            end_column: column(location.end_line, location.end_column),
        }
    }
}

/// An address as a memory reference. It is text, since JSON numbers lose bits beyond 53.
pub fn reference_to(address: u64) -> String {
    format!("{address:#x}")
}

/// The address so many bytes from a memory reference.
pub fn address_of(reference: &str, offset: Option<i64>) -> Result<u64> {
    let address = match reference.strip_prefix("0x") {
        Some(hex) => u64::from_str_radix(hex, 16),
        None => reference.parse(),
    };
    let address = address.map_err(|_| Failure::BadAddress(reference.to_owned()))?;
    Ok(address.wrapping_add_signed(offset.unwrap_or(0)))
}

/// A count or an index from the client, where absent means 0.
pub fn amount(name: &'static str, value: Option<i64>, most: usize) -> Result<usize> {
    let value = usize::try_from(value.unwrap_or(0)).ok();
    value
        .filter(|&value| value <= most)
        .ok_or(Failure::OutOfRange { name, most })
}

/// The most frames or instructions in one response. Beyond it a client must ask by page.
pub const LARGEST_PAGE: usize = 200_000;

/// The entries that a client asks for by start and count, where a count of 0 means all.
pub fn page(start: Option<i64>, count: Option<i64>) -> Result<std::ops::Range<usize>> {
    let most = i64::MAX as usize;
    let start = amount("start", start, most)?;
    Ok(match amount("count", count, most)? {
        0 => start..start + LARGEST_PAGE,
        count => start..start + count.min(LARGEST_PAGE),
    })
}
