//! A compiled pattern, and searches with it.
//!
//! Invariant: a search costs no more for starting late in its text, so a loop of them is linear.

use super::pattern::Pattern;
use super::prefixes::Prefixes;
use crate::text::{self, Indexed};
use alloc::string::String;
use alloc::vec::Vec;
use core::ops::Range;
use regex_automata::util::iter::Searcher;
use regex_automata::{Input, Span, meta};
use regex_syntax::hir::{Hir, Look};

/// What is searched: the code points at some positions of valid UTF-8.
pub struct Subject<'a> {
    pub text: Indexed<'a>,
    pub positions: Range<usize>,
}

impl<'a> Subject<'a> {
    pub fn whole(text: Indexed<'a>) -> Self {
        let positions = 0..text.count;
        Self { text, positions }
    }

    /// The byte at which its code point at a position starts.
    fn offset(&self, position: usize) -> usize {
        let start = self.positions.start;
        self.text.offset(start + position) - self.text.offset(start)
    }

    fn bytes(&self) -> &'a [u8] {
        let Range { start, end } = self.positions;
        &self.text.bytes[self.text.offset(start)..self.text.offset(end)]
    }
}

/// Turns byte offsets into positions, at the cost of the distance from the one before.
#[derive(Clone, Copy)]
struct Cursor<'a> {
    bytes: &'a [u8],
    is_ascii: bool,
    offset: usize,
    position: usize,
}

impl Cursor<'_> {
    #[inline]
    fn advance_to(&mut self, offset: usize) -> i64 {
        let passed = &self.bytes[self.offset..offset];
        self.position += match self.is_ascii {
            true => passed.len(),
            false => text::count(passed),
        };
        self.offset = offset;
        self.position as i64
    }
}

/// Automata, with the states that searches have built so far.
struct Engine {
    automata: meta::Regex,
    states: meta::Cache,
    prefixes: Prefixes,
}

impl Engine {
    fn new(tree: &Hir) -> Self {
        let config = meta::Config::new().nfa_size_limit(None);
        let automata = meta::Builder::new().configure(config).build_from_hir(tree);
        let automata = automata.expect("the parser limits the size");
        let states = automata.create_cache();
        Self {
            automata,
            states,
            prefixes: Prefixes::of(tree),
        }
    }

    fn is_match(&mut self, subject: &Subject) -> bool {
        let input = self.prefixes.skip(&Input::new(subject.bytes()));
        // Stopping at the earliest match can miss a later one, after a `\B` inside a code point.
        let input = input.earliest(subject.text.count == subject.text.bytes.len());
        let found = self.automata.search_half_with(&mut self.states, &input);
        found.is_some()
    }

    fn memory_usage(&self) -> usize {
        self.automata.memory_usage() + self.states.memory_usage()
    }
}

/// A pattern. Each of its engines is built when it is first needed.
pub struct Regex {
    pattern: Pattern,
    anywhere: Option<Engine>,
    /// A first match need not be the longest, so matching all of a text takes another engine.
    whole: Option<Engine>,
}

impl Regex {
    pub(super) fn new(pattern: Pattern) -> Self {
        Self {
            pattern,
            anywhere: None,
            whole: None,
        }
    }

    /// The name of each group, from group 0 on; empty for one without.
    pub fn names(&self) -> &[String] {
        &self.pattern.names
    }

    /// The most steps that a search takes for a byte, roughly.
    pub fn size(&self) -> usize {
        self.pattern.size
    }

    pub(super) fn memory_usage(&self) -> usize {
        let engines = self.anywhere.iter().chain(&self.whole);
        self.size() * size_of::<Hir>() + engines.map(Engine::memory_usage).sum::<usize>()
    }

    fn anywhere(&mut self) -> &mut Engine {
        (self.anywhere).get_or_insert_with(|| Engine::new(&self.pattern.tree))
    }

    pub fn is_match(&mut self, subject: &Subject) -> bool {
        self.anywhere().is_match(subject)
    }

    pub fn is_full_match(&mut self, subject: &Subject) -> bool {
        let engine = self.whole.get_or_insert_with(|| {
            let tree = self.pattern.tree.clone();
            let anchored = [Hir::look(Look::Start), tree, Hir::look(Look::End)];
            Engine::new(&Hir::concat(anchored.into()))
        });
        engine.is_match(subject)
    }

    /// The start and the end of up to `limit` matches from a position on, which do not overlap.
    /// `with_groups` adds those of each further group after its match's, or -1 twice if it is unset.
    pub fn search(
        &mut self,
        subject: &Subject,
        from: i64,
        limit: i64,
        with_groups: bool,
    ) -> Vec<i64> {
        let (position, mut found) = (from.max(0) as usize, Vec::new());
        if position > subject.positions.len() {
            return found;
        }
        let (bytes, offset) = (subject.bytes(), subject.offset(position));
        let mut cursor = Cursor {
            bytes,
            is_ascii: bytes.len() == subject.positions.len(),
            offset,
            position,
        };
        let groups = 1..self.names().len();
        let Engine {
            automata,
            states,
            prefixes,
        } = self.anywhere();
        let mut captures = (with_groups && !groups.is_empty()).then(|| automata.create_captures());
        let mut searcher = Searcher::new(Input::new(bytes).range(offset..));
        for _ in 0..limit {
            let next = searcher.advance(|input| match &mut captures {
                None => Ok(automata.search_with(states, &prefixes.skip(input))),
                Some(captures) => {
                    automata.search_captures_with(states, &prefixes.skip(input), captures);
                    Ok(captures.get_match())
                }
            });
            let Some(whole) = next else { break };
            found.push(cursor.advance_to(whole.start()));
            let at_start = cursor;
            found.push(cursor.advance_to(whole.end()));
            let Some(captures) = &captures else { continue };
            for group in groups.clone().map(|index| captures.get_group(index)) {
                let mut cursor = at_start;
                let positions =
                    |span: Span| [span.start, span.end].map(|offset| cursor.advance_to(offset));
                found.extend(group.map_or([-1, -1], positions));
            }
        }
        found
    }
}
