//! Hides the faulty parts of a text, so that the rest of it parses.
//!
//! A hidden part is a run of `FILLER`, which reads as one error node. Invariant: the text keeps its
//! length, so every span holds in the real source.

use std::ops::Range;

use crate::fault::Fault;
use crate::retag::{Level, Start};
use crate::token::Tag;
use crate::tokens::Tokens;

/// What the lexer knows as `Tag::Unread`.
const FILLER: u8 = 1;

/// How much is hidden around a fault. What one attempt leaves faulty, the next hides more widely.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Extent {
    Statement,
    /// Of a function with a sound header, only the body.
    Body,
    Declaration,
}

/// Bytes to hide, and the text that ends them.
pub(crate) struct Patch {
    bytes: Range<u32>,
    end: &'static str,
}

impl Patch {
    fn statement(bytes: Range<u32>) -> Self {
        Self { bytes, end: ";" }
    }

    pub fn apply(&self, text: &mut [u8]) {
        let (start, mut end) = (self.bytes.start as usize, self.bytes.end as usize);
        if end - start == self.end.len() && end > start && text.get(end) == Some(&b'\n') {
            end += 1;
        }
        let hidden = &mut text[start..end];
        match hidden.len().checked_sub(self.end.len()) {
            Some(kept @ 1..) => {
                hidden[..kept].fill(FILLER);
                hidden[kept..].copy_from_slice(self.end.as_bytes());
            }
            _ => hidden.fill(b' '),
        }
    }
}

/// Text that has no tokens loses the line on which a quote or a comment seems to begin.
pub(crate) fn line_patch(source: &str, fault: &Fault) -> Patch {
    let at = fault.bytes.start as usize;
    let start = source[..at].rfind('\n').map_or(0, |end| end + 1);
    let line = source[start..].lines().next().unwrap_or_default();
    let indent = line.len() - line.trim_start().len();
    Patch::statement((start + indent) as u32..(start + line.len()) as u32)
}

/// Where the statements and declarations of a faulty text lie, as far as can be told.
pub(crate) struct Outline<'a> {
    tokens: &'a Tokens<'a>,
    starts: &'a [Start],
    /// The first token of each top-level declaration.
    declarations: Vec<usize>,
}

impl<'a> Outline<'a> {
    pub fn new(tokens: &'a Tokens<'a>, starts: &'a [Start]) -> Self {
        // Without matching braces, only indentation shows where a declaration begins.
        let declarations = match tokens.braces_match() {
            true => {
                let is_top =
                    |it: &&Start| it.level == Level::Declarations && it.end == tokens.len();
                starts.iter().filter(is_top).map(|it| it.index).collect()
            }
            false => (0..tokens.len())
                .filter(|&at| begins_flush(tokens, at))
                .collect(),
        };
        Self {
            tokens,
            starts,
            declarations,
        }
    }

    /// The bytes of the top-level declaration that a fault is in.
    pub fn declaration_around(&self, fault: &Fault) -> Range<u32> {
        self.bytes(self.declaration_at(self.token_at(fault)))
    }

    pub fn patches(&self, faults: &[Fault], extent: Extent) -> Vec<Patch> {
        let ends = self.declarations.iter().skip(1).copied();
        let declarations = self
            .declarations
            .iter()
            .zip(ends.chain([self.tokens.len()]));
        let lopsided = declarations.map(|(&first, end)| first..end);
        let lopsided = lopsided.filter(|tokens| !self.is_balanced(tokens.clone()));
        let patches = Vec::from_iter(lopsided.map(|tokens| self.declaration_patch(tokens, extent)));
        match patches.is_empty() {
            true => faults.iter().map(|it| self.patch(it, extent)).collect(),
            false => patches,
        }
    }

    fn patch(&self, fault: &Fault, extent: Extent) -> Patch {
        let at = self.token_at(fault);
        let holds = |start: &&Start| start.index <= at && at <= start.end;
        match self.starts.iter().rfind(holds) {
            Some(&start) if extent == Extent::Statement => self.statement_patch(start, at),
            _ => self.declaration_patch(self.declaration_at(at), extent),
        }
    }

    /// A binding keeps its type and its name, if they come before the fault.
    fn statement_patch(&self, start: Start, fault: usize) -> Patch {
        let tokens = self.tokens;
        let is_next = |other: &&Start| {
            let follows_end =
                matches!(tokens.before(other.index), Tag::Semicolon | Tag::BraceClose);
            other.index > fault && other.end == start.end && follows_end
        };
        let end = self
            .starts
            .iter()
            .find(is_next)
            .map_or(start.end, |it| it.index);
        let is_binding = start.level == Level::Statements
            && matches!(tokens.tag(start.index), Tag::TypeStart | Tag::PatternStart);
        let sign = (start.index..fault).find(|&at| tokens.tag(at) == Tag::Eq);
        let value = sign
            .filter(|&sign| is_binding && sign + 2 < end)
            .map(|sign| sign + 1);
        Patch::statement(self.bytes(value.unwrap_or(start.index)..end))
    }

    fn declaration_patch(&self, declaration: Range<usize>, extent: Extent) -> Patch {
        let whole = self.bytes(declaration.clone());
        let brace =
            (declaration.clone()).find(|&at| self.tokens.tag(at).closer() == Some(Tag::BraceClose));
        let body = brace.filter(|&at| self.tokens.tag(at) == Tag::BlockOpen);
        match body.map(|at| self.tokens.list[at].end) {
            Some(start) if extent != Extent::Declaration && whole.end > start + 2 => Patch {
                bytes: start..whole.end,
                end: ";}",
            },
            _ => Patch::statement(whole),
        }
    }

    fn is_balanced(&self, tokens: Range<usize>) -> bool {
        let count = |wanted: &[Tag]| {
            let tags = tokens.clone().map(|at| self.tokens.tag(at));
            tags.filter(|tag| wanted.contains(tag)).count()
        };
        count(&[Tag::BraceOpen, Tag::BlockOpen]) == count(&[Tag::BraceClose])
    }

    fn token_at(&self, fault: &Fault) -> usize {
        let list = &self.tokens.list;
        let next = list.partition_point(|token| token.end <= fault.bytes.start);
        next.min(list.len().saturating_sub(1))
    }

    fn declaration_at(&self, token: usize) -> Range<usize> {
        let next = self.declarations.partition_point(|&first| first <= token);
        let first = next.checked_sub(1).map_or(0, |it| self.declarations[it]);
        first
            ..self
                .declarations
                .get(next)
                .map_or(self.tokens.len(), |&it| it)
    }

    fn bytes(&self, tokens: Range<usize>) -> Range<u32> {
        match self.tokens.list.get(tokens).unwrap_or_default() {
            [] => 0..0,
            all => all[0].start..all[all.len() - 1].end,
        }
    }
}

/// Whether a token stands in the first column, after what could end a declaration.
fn begins_flush(tokens: &Tokens, index: usize) -> bool {
    let token = tokens.list[index];
    let follows_end = matches!(
        tokens.before(index),
        Tag::Semicolon | Tag::BraceClose | Tag::BlockOpen | Tag::BraceOpen
    );
    let is_flush = tokens.source[..token.start as usize].ends_with('\n');
    index == 0 || is_flush && follows_end && !token.tag.is_closer() && token.tag != Tag::BranchElse
}
