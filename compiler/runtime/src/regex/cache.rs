//! The compiled forms of patterns. A program's `Regex` holds only text, so that it can be a constant.
//!
//! Invariant: no result depends on what is kept here, and what is kept is bounded.

use super::pattern::Pattern;
use super::search::Regex;
use crate::abort::Abort;
use alloc::boxed::Box;
use alloc::collections::BTreeMap;
use alloc::string::{String, ToString};

/// When the patterns hold more bytes than this, all are dropped before the next is compiled.
const MAX_HELD: usize = 64 << 20;
/// Measuring takes as long as a short search, so only every so many uses do it.
const USES_PER_MEASUREMENT: usize = 64;

struct Entry {
    regex: Regex,
    uses: usize,
    measured: usize,
}

#[derive(Default)]
pub struct Cache {
    entries: BTreeMap<Box<[u8]>, Box<Entry>>,
    held: usize,
}

impl Cache {
    pub const fn new() -> Self {
        Self {
            entries: BTreeMap::new(),
            held: 0,
        }
    }

    /// Does some work with a pattern, unless it is malformed.
    pub fn with<T>(
        &mut self,
        pattern: &[u8],
        work: impl FnOnce(&mut Regex) -> T,
    ) -> Result<T, Abort> {
        let entry = match self.entries.get_mut(pattern) {
            Some(entry) => entry,
            None => {
                let entry = Box::new(Entry {
                    regex: Regex::new(Pattern::parse(pattern)?),
                    uses: 0,
                    measured: 0,
                });
                if self.held > MAX_HELD {
                    *self = Self::new();
                }
                self.entries.entry(pattern.into()).or_insert(entry)
            }
        };
        let result = work(&mut entry.regex);
        entry.uses += 1;
        if entry.uses < USES_PER_MEASUREMENT || entry.uses.is_multiple_of(USES_PER_MEASUREMENT) {
            let size = size_of::<Entry>() + pattern.len() + entry.regex.memory_usage();
            self.held = self.held - entry.measured + size;
            entry.measured = size;
        }
        Ok(result)
    }

    /// `resid_regex_error`: what is wrong with a pattern, or nothing.
    pub fn error(&mut self, pattern: &[u8]) -> String {
        match self.with(pattern, |_| ()) {
            Err(Abort::RegexSyntax(fault)) => fault.to_string(),
            _ => String::new(),
        }
    }
}
