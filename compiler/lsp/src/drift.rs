//! How a text has changed since it was analysed: all changes are taken as one, from the first to the last.

use std::ops::Range;

/// The bytes from `start` to `old_end` have become those up to `new_end`.
#[derive(Clone, Copy)]
pub(crate) struct Drift {
    pub start: u32,
    pub old_end: u32,
    pub new_end: u32,
}

impl Drift {
    pub fn between(old: &str, new: &str) -> Self {
        let same = |(a, b): &(u8, u8)| a == b;
        let start = match old == new {
            true => old.len(),
            false => old.floor_char_boundary(old.bytes().zip(new.bytes()).take_while(same).count()),
        };
        let ends = old[start..].bytes().rev().zip(new[start..].bytes().rev());
        let old_end = old.ceil_char_boundary(old.len() - ends.take_while(same).count());
        Self {
            start: start as u32,
            old_end: old_end as u32,
            new_end: (new.len() - (old.len() - old_end)) as u32,
        }
    }

    pub fn is_none(self) -> bool {
        self.start == self.old_end && self.start == self.new_end
    }

    /// Where a byte of the new text was, unless it is new itself.
    pub fn back(self, offset: u32) -> Option<u32> {
        match offset.checked_sub(self.new_end) {
            _ if offset < self.start => Some(offset),
            beyond => Some(self.old_end + beyond?),
        }
    }

    /// Where bytes of the old text are now, unless one of their ends has gone.
    pub fn forth(self, bytes: Range<u32>) -> Option<Range<u32>> {
        let beyond = |offset: u32| Some(self.new_end + offset.checked_sub(self.old_end)?);
        let within = |offset: u32| (offset <= self.start).then_some(offset);
        let start = beyond(bytes.start).or(within(bytes.start))?;
        Some(start..within(bytes.end).or(beyond(bytes.end))?.max(start))
    }
}
