//! Finds the gaps that a value has once it, or a part of it, was handed on to be updated.

use std::collections::VecDeque;

use super::{Contents, Reader};
use crate::Datum;

const REASON: &str = "moved at line ";
/// How many parts of a value are looked at, outermost first.
const MOST_PARTS: usize = 256;

/// Why a value that this line moved cannot be read.
pub(crate) fn moved_reason(line: u64) -> String {
    format!("{REASON}{line}")
}

impl Reader<'_> {
    /// The line that moved the value, or one of its fields or entries.
    pub fn moved_at(&self, datum: &Datum) -> Option<u32> {
        let mut pending = VecDeque::from([datum.clone()]);
        for _ in 0..MOST_PARTS {
            let part = pending.pop_front()?;
            match self.open(&part) {
                Ok(Contents::Members(_, members)) => pending.extend(members),
                Ok(Contents::Map(run)) if pending.len() < MOST_PARTS => {
                    let entries = (0..run.len.min(MOST_PARTS))
                        .map(|index| self.stored_entry(run, part.ty, index));
                    pending.extend(entries.map(|[_key, value]| value));
                }
                Ok(_) => {}
                Err(reason) => return reason.strip_prefix(REASON)?.parse().ok(),
            }
        }
        None
    }
}
