//! Skips to where a match could start, which `regex-automata` does itself only with `std`.
//!
//! Invariant: no match starts in what is skipped, and skipping costs no more than its distance and
//! one window.

use alloc::vec::Vec;
use memchr::memmem::Finder;
use regex_automata::Input;
use regex_syntax::hir::literal::Extractor;
use regex_syntax::hir::{Hir, Look};

/// With more, the automaton is as quick.
const MOST_WORDS: usize = 8;
/// Shorter words are too common. The library looks for single bytes itself.
const LEAST_SIZE: usize = 3;
/// How far each word is looked for at a time, so that a rare one does not run ahead of the others.
const WINDOW: usize = 1024;

/// Words, one of which starts each match; or none, if the pattern has no such few.
pub struct Prefixes(Vec<Finder<'static>>);

impl Prefixes {
    pub fn of(tree: &Hir) -> Self {
        let mut words = Extractor::new().extract(tree);
        words.optimize_for_prefix_by_preference();
        let words = words.literals().unwrap_or_default();
        // The library reads only one end of the text for such a pattern.
        let is_anchored = tree.properties().look_set_prefix().contains(Look::Start)
            || tree.properties().look_set_suffix().contains(Look::End);
        if is_anchored || words.len() > MOST_WORDS || words.iter().any(|it| it.len() < LEAST_SIZE) {
            return Self(Vec::new());
        }
        let finders = words.iter().map(|word| Finder::new(word).into_owned());
        Self(finders.collect())
    }

    /// The rest of the input from the first of the words on.
    pub fn skip<'a>(&self, input: &Input<'a>) -> Input<'a> {
        if self.0.is_empty() || input.is_done() {
            return input.clone();
        }
        let mut windows = input.get_range().step_by(WINDOW);
        let first = windows.find_map(|start| Some(start + self.find(&input.haystack()[start..])?));
        input.clone().range(first.unwrap_or(input.end())..)
    }

    /// The first start of a word within a window.
    fn find(&self, bytes: &[u8]) -> Option<usize> {
        self.0.iter().fold(None, |first, finder| {
            let end = first.unwrap_or(WINDOW) + finder.needle().len() - 1;
            finder.find(&bytes[..end.min(bytes.len())]).or(first)
        })
    }
}
