//! Reads the unfinished text before an editor's cursor, by its tokens alone.

use resid_graph::Step;

use crate::lex::lex_unfinished;
use crate::token::Tag;
use crate::tokens::Tokens;

/// What the word at a cursor stands after.
#[derive(Debug, PartialEq, Eq)]
pub enum Lead {
    /// It is in a comment or a string.
    Text,
    /// It is in the path of an import.
    Import,
    Annotation,
    /// It is in a list of capabilities.
    Capability,
    /// A point after this expression, which is empty if it cannot be told.
    Member(Vec<Step>),
    /// It begins a field in a literal of this record.
    Field(String),
    /// It begins an arm of a match on this expression, which is empty if it cannot be told.
    Pattern(Vec<Step>),
    Nothing,
}

/// A call whose arguments are still being written.
#[derive(Debug, PartialEq, Eq)]
pub struct OpenCall {
    /// It ends with the `Call` or the `Method`.
    pub callee: Vec<Step>,
    /// How many arguments are complete.
    pub commas: usize,
    /// The parameter that the last one names.
    pub named: Option<String>,
}

/// The text before a cursor.
pub struct Typing<'a> {
    tokens: Tokens<'a>,
    is_in_text: bool,
}

impl<'a> Typing<'a> {
    pub fn after(text: &'a str) -> Self {
        let (list, is_in_text) = lex_unfinished(text);
        let tokens = Tokens::new(text, list);
        Self { tokens, is_in_text }
    }

    pub fn lead(&self) -> Lead {
        let tokens = &self.tokens;
        let last = tokens.len().wrapping_sub(1);
        if self.is_in_text {
            return if tokens.text(last) == "import" {
                Lead::Import
            } else {
                Lead::Text
            };
        }
        let is_word = tokens.tag(last).is_identifier() || tokens.tag(last).is_keyword();
        let is_begun = is_word && tokens.list[last].end as usize == tokens.source.len();
        // The lexer reads `geo.Sh` as one token.
        if let Some((alias, _)) = tokens.text(last).split_once('.').filter(|_| is_begun) {
            return Lead::Member(vec![Step::Name(alias.to_owned())]);
        }
        let word = tokens.len() - usize::from(is_begun);
        let start = word - usize::from(tokens.before(word) == Tag::Dot);
        let open = tokens.enclosing(word).unwrap_or(usize::MAX);
        let head = open.wrapping_sub(1);
        match (tokens.before(start), tokens.tag(head), tokens.tag(open)) {
            (Tag::BraceOpen | Tag::Comma, Tag::Upper, Tag::BraceOpen) => {
                Lead::Field(tokens.text(head).to_owned())
            }
            (Tag::BraceOpen | Tag::Comma, _, Tag::BraceOpen) if self.holds_arms(open) => {
                Lead::Pattern(self.chain(open).unwrap_or_default())
            }
            _ if start < word => Lead::Member(self.chain(start).unwrap_or_default()),
            (Tag::At, ..) => Lead::Annotation,
            (_, _, Tag::ParenOpen)
                if matches!(tokens.text(head), "requires" | "spawn" | "sandbox") =>
            {
                Lead::Capability
            }
            _ => Lead::Nothing,
        }
    }

    /// Whether a brace is the first after a `match`.
    fn holds_arms(&self, brace: usize) -> bool {
        let tokens = &self.tokens;
        let back = |&at: &usize| tokens.partner(at).unwrap_or(at).min(at).checked_sub(1);
        let may_be_subject = |&at: &usize| {
            let tag = tokens.tag(at);
            tag.closer().is_none() && !matches!(tag, Tag::BraceClose | Tag::Semicolon | Tag::Comma)
        };
        let earlier = std::iter::successors(brace.checked_sub(1), back);
        earlier
            .take_while(may_be_subject)
            .any(|at| tokens.text(at) == "match")
    }

    /// The innermost one, unless a brace has been opened in it.
    pub fn open_call(&self) -> Option<OpenCall> {
        let tokens = &self.tokens;
        let (mut at, mut commas, mut named) = (tokens.len(), 0, None);
        loop {
            at = at.checked_sub(1)?;
            match tokens.tag(at) {
                Tag::ParenOpen if tokens.before(at).is_identifier() => break,
                Tag::BraceOpen | Tag::Semicolon => return None,
                Tag::Comma => commas += 1,
                Tag::Eq if commas == 0 => named = Some(tokens.text(at.wrapping_sub(1)).to_owned()),
                tag if tag.closer().is_some() => commas = 0,
                _ => at = tokens.partner(at).unwrap_or(at),
            }
        }
        let name = tokens.text(at - 1).to_owned();
        let callee = match tokens.before(at - 1) {
            Tag::Dot => [
                self.chain(at - 2).unwrap_or_default(),
                vec![Step::Method(name)],
            ]
            .concat(),
            _ => vec![Step::Call(name)],
        };
        Some(OpenCall {
            callee,
            commas,
            named,
        })
    }

    /// The name, and what is applied to it, that ends before this token.
    fn chain(&self, mut end: usize) -> Option<Vec<Step>> {
        let tokens = &self.tokens;
        let mut steps = Vec::new();
        loop {
            let last = end.checked_sub(1)?;
            let (word, is_called) = match tokens.tag(last) {
                Tag::SquareClose => {
                    end = tokens.partner(last)?;
                    let is_slice = (end..last).any(|at| tokens.text(at).starts_with(".."));
                    steps.extend((!is_slice).then_some(Step::Index));
                    continue;
                }
                Tag::ParenClose => (tokens.before_group(last)?, true),
                _ => (last, false),
            };
            let name = tokens.text(word).to_owned();
            let is_member = tokens.before(word) == Tag::Dot;
            steps.push(match (tokens.tag(word), is_member, is_called) {
                (Tag::Str | Tag::RawStr | Tag::FormatEnd, _, false) => Step::Text,
                (tag, ..) if !tag.is_identifier() => return None,
                (_, false, false) => Step::Name(name),
                (_, false, true) => Step::Call(name),
                (_, true, false) => Step::Field(name),
                (_, true, true) => Step::Method(name),
            });
            if !is_member {
                steps.reverse();
                return Some(steps);
            }
            end = word - 1;
        }
    }
}
