//! Reads the library's dialect into the tree that `regex-automata` compiles.
//!
//! `regex-syntax` reads another: it has no literal `{`, `{,m}`, `\e` or `\0`, and gives `\<`, `\w`, and `[`,
//! `&&` or `--` in a class other meanings. Invariant: what is accepted here is small enough to compile.

use super::class;
use super::source::{Source, fault};
use crate::abort::Abort;
use alloc::boxed::Box;
use alloc::collections::BTreeSet;
use alloc::string::String;
use alloc::vec;
use alloc::vec::Vec;
use regex_syntax::hir::{Capture, Class, Dot, Hir, Look, Repetition};

const MAX_COUNT: u32 = 1000;
const MAX_DEPTH: usize = 250;
const MAX_GROUPS: usize = 1000;
const MAX_SIZE: usize = 100_000;

pub struct Pattern {
    pub tree: Hir,
    /// The name of each group, from group 0 on; empty for one without.
    pub names: Vec<String>,
    /// The number of characters, ranges and groups, with counted repetitions written out.
    pub size: usize,
}

impl Pattern {
    pub fn parse(text: &[u8]) -> Result<Self, Abort> {
        let mut parser = Parser {
            source: Source::new(text),
            flags: Flags::default(),
            names: vec![String::new()],
            taken_names: BTreeSet::new(),
            depth: 0,
            size: 0,
        };
        let tree = parser.alternatives()?;
        if parser.source.peek().is_some() {
            return fault("`)` closes no group", parser.source.offset);
        }
        let Parser { names, size, .. } = parser;
        Ok(Self { tree, names, size })
    }
}

#[derive(Clone, Copy, Default)]
struct Flags {
    ignores_case: bool,
    is_multiline: bool,
    dot_takes_newline: bool,
    ignores_space: bool,
}

struct Parser {
    source: Source,
    flags: Flags,
    names: Vec<String>,
    taken_names: BTreeSet<String>,
    depth: usize,
    size: usize,
}

impl Parser {
    /// Reads up to a `)` or the end.
    fn alternatives(&mut self) -> Result<Hir, Abort> {
        let mut alternatives = vec![self.sequence()?];
        while self.source.eat("|") {
            self.size += 1;
            alternatives.push(self.sequence()?);
        }
        Ok(Hir::alternation(alternatives))
    }

    fn sequence(&mut self) -> Result<Hir, Abort> {
        let mut items = Vec::new();
        loop {
            self.skip_space();
            let (start, size_before) = (self.source.offset, self.size);
            if matches!(self.source.peek(), None | Some('|' | ')')) {
                return Ok(Hir::concat(items));
            }
            if self.counts()?.is_some() {
                return fault("there is nothing to repeat", start);
            }
            self.size += 1;
            if let Some(atom) = self.atom()? {
                items.push(self.repeated(atom, self.size - size_before)?);
            }
            if self.size > MAX_SIZE {
                return fault("the pattern is too large", start);
            }
        }
    }

    fn skip_space(&mut self) {
        while self.flags.ignores_space {
            self.source
                .take_while(|next| matches!(next, '\t'..='\r' | ' '));
            if !self.source.eat("#") {
                return;
            }
            self.source.take_while(|&next| next != '\n');
        }
    }

    /// An atom of this size, with any repetition that follows it.
    fn repeated(&mut self, atom: Hir, size: usize) -> Result<Hir, Abort> {
        self.skip_space();
        let Some((min, max)) = self.counts()? else {
            return Ok(atom);
        };
        self.size += size * max.unwrap_or(min).saturating_sub(1) as usize;
        Ok(Hir::repetition(Repetition {
            min,
            max,
            greedy: !self.source.eat("?"),
            sub: Box::new(atom),
        }))
    }

    /// Reads the least and the most of a repetition, if one comes next.
    fn counts(&mut self) -> Result<Option<(u32, Option<u32>)>, Abort> {
        let start = self.source.offset;
        let counts = match self.source.take() {
            Some('*') => Some((0, None)),
            Some('+') => Some((1, None)),
            Some('?') => Some((0, Some(1))),
            Some('{') => self.counts_in_braces(),
            _ => None,
        };
        match counts {
            None => self.source.offset = start,
            Some((min, max)) if min.max(max.unwrap_or(0)) > MAX_COUNT => {
                return fault("a count is over 1000", start);
            }
            Some((min, Some(max))) if max < min => return fault("the counts are backwards", start),
            Some(_) => {}
        }
        Ok(counts)
    }

    fn counts_in_braces(&mut self) -> Option<(u32, Option<u32>)> {
        let min = self.number();
        let max = if self.source.eat(",") {
            self.number()
        } else {
            min
        };
        let is_count = min.or(max).is_some() && self.source.eat("}");
        is_count.then_some((min.unwrap_or(0), max))
    }

    fn number(&mut self) -> Option<u32> {
        let digits = self.source.take_while(char::is_ascii_digit);
        (!digits.is_empty()).then(|| digits.parse().unwrap_or(u32::MAX))
    }

    /// `None` for a group that only sets flags.
    fn atom(&mut self) -> Result<Option<Hir>, Abort> {
        if let Some(class) = class::shorthand(&mut self.source) {
            return Ok(Some(Hir::class(Class::Unicode(class))));
        }
        let flags = self.flags;
        let literal = |character| {
            let class = class::range(character, character, flags.ignores_case);
            Hir::class(Class::Unicode(class))
        };
        Ok(Some(match self.source.take() {
            None => Hir::empty(),
            Some('(') => return self.group(),
            Some('[') => {
                let class = class::bracketed(&mut self.source, flags.ignores_case)?;
                self.size += class.ranges().len().saturating_sub(1);
                Hir::class(Class::Unicode(class))
            }
            Some('.') if flags.dot_takes_newline => Hir::dot(Dot::AnyChar),
            Some('.') => Hir::dot(Dot::AnyCharExceptLF),
            Some('^') if flags.is_multiline => Hir::look(Look::StartLF),
            Some('^') => Hir::look(Look::Start),
            Some('$') if flags.is_multiline => Hir::look(Look::EndLF),
            Some('$') => Hir::look(Look::End),
            Some('\\') if self.source.eat("A") => Hir::look(Look::Start),
            Some('\\') if self.source.eat("z") => Hir::look(Look::End),
            Some('\\') if self.source.eat("b") => Hir::look(Look::WordAscii),
            Some('\\') if self.source.eat("B") => Hir::look(Look::WordAsciiNegate),
            Some('\\') => literal(self.source.escaped_character()?),
            Some(character) => literal(character),
        }))
    }

    /// Reads a group whose `(` has just been read.
    fn group(&mut self) -> Result<Option<Hir>, Abort> {
        let (start, outer_flags) = (self.source.offset - 1, self.flags);
        let lookarounds = ["?=", "?!", "?<=", "?<!"];
        if lookarounds.iter().any(|opening| self.source.eat(opening)) {
            return fault("lookaround is not supported", start);
        }
        let index = if self.source.eat("?P<") || self.source.eat("?<") {
            let name = self.group_name()?;
            Some(self.number_group(name, start)?)
        } else if self.source.eat("?") {
            self.change_flags(start)?;
            if self.source.take() == Some(')') {
                return Ok(None);
            }
            None
        } else {
            Some(self.number_group(String::new(), start)?)
        };
        if self.depth == MAX_DEPTH {
            return fault("groups nest over 250 deep", start);
        }
        self.depth += 1;
        let inside = self.alternatives()?;
        self.depth -= 1;
        self.flags = outer_flags;
        if !self.source.eat(")") {
            return fault("the group is not closed", start);
        }
        Ok(Some(match index {
            None => inside,
            Some(index) => Hir::capture(Capture {
                index,
                name: None,
                sub: Box::new(inside),
            }),
        }))
    }

    fn group_name(&mut self) -> Result<String, Abort> {
        let start = self.source.offset;
        let is_allowed = |&next: &char| next.is_alphanumeric() || next == '_';
        let name = self.source.take_while(is_allowed);
        if name.is_empty() || !self.source.eat(">") {
            return fault("a group name is letters, digits or `_`, then `>`", start);
        }
        if !self.taken_names.insert(name.clone()) {
            return fault("another group has this name", start);
        }
        Ok(name)
    }

    fn number_group(&mut self, name: String, start: usize) -> Result<u32, Abort> {
        if self.names.len() > MAX_GROUPS {
            return fault("there are over 1000 groups", start);
        }
        self.names.push(name);
        Ok(self.names.len() as u32 - 1)
    }

    /// Reads flags up to a `:` or a `)`.
    fn change_flags(&mut self, group_start: usize) -> Result<(), Abort> {
        let mut is_set = true;
        loop {
            match self.source.peek() {
                Some('i') => self.flags.ignores_case = is_set,
                Some('m') => self.flags.is_multiline = is_set,
                Some('s') => self.flags.dot_takes_newline = is_set,
                Some('x') => self.flags.ignores_space = is_set,
                Some('-') if is_set => is_set = false,
                Some(':' | ')') => return Ok(()),
                Some(_) => return fault("unknown flag", self.source.offset),
                None => return fault("the group is not closed", group_start),
            }
            self.source.offset += 1;
        }
    }
}
