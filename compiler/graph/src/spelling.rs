//! Where a parsed node's name is written. Nodes keep no span for it, so it is found in their text.

use std::ops::Range;

use crate::{Graph, Kind, NodeId, Span};

/// A link of an expression that is still being typed, such as `orders[0].items.len()`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Step {
    Name(String),
    Call(String),
    /// A string literal.
    Text,
    Field(String),
    Method(String),
    Index,
}

/// Whether a character can be part of a name.
pub fn is_name_letter(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || letter == '_' || !letter.is_ascii()
}

/// The runs of name letters in a text, in comments and strings too.
pub fn words(text: &str) -> impl Iterator<Item = &str> {
    let runs = text.split(|letter| !is_name_letter(letter));
    runs.filter(|run| !run.is_empty())
}

impl Graph {
    /// The identifier that is a node's name; of `geo.Shape`, the second. Nothing if the name is an
    /// operator, a path or a title.
    pub fn name_span(&self, node: NodeId) -> Option<Span> {
        let node = self.origin(node);
        let name = self.name_text(node).rsplit('.').next()?;
        let (span, operands) = (self.span(node), self.operands(node));
        let end_of = |position: usize| operands.get(position).map(|&it| self.span(it).end);
        let from = match self.kind(node) {
            Kind::Ty if name == "closure" => return None,
            // The name comes first in `row: Int`.
            Kind::SField if self.span(*operands.first()?).start > span.start => span.start,
            Kind::Field | Kind::MCall | Kind::SField => end_of(0)?,
            Kind::Fn | Kind::Proto | Kind::Param | Kind::Bind => end_of(0)?,
            Kind::RBind => end_of(1)?,
            Kind::LParam => end_of(0).unwrap_or(span.start),
            Kind::Ref | Kind::Call | Kind::Ty | Kind::Struct | Kind::Pat | Kind::Destr => {
                self.qualifier_span(node).map_or(span.start, |it| it.end)
            }
            Kind::Name | Kind::Alias | Kind::Named | Kind::FInit | Kind::Variant => span.start,
            Kind::RecordType | Kind::SumType | Kind::AliasType => span.start,
            Kind::ConstraintType | Kind::BDecl | Kind::Cap => span.start,
            _ => return None,
        };
        let rest = self.source(span.file).text();
        let found = find_word(rest.get(from as usize..span.end as usize)?, name)?;
        Some(Span {
            file: span.file,
            start: from + found.start as u32,
            end: from + found.end as u32,
        })
    }

    /// The `geo` of a node whose name is `geo.Shape`.
    pub fn qualifier_span(&self, node: NodeId) -> Option<Span> {
        let (alias, _) = self.name_text(node).split_once('.')?;
        let span = self.span(node);
        let end = span.start + alias.len() as u32;
        let is_written = !alias.is_empty() && self.source_text(node).starts_with(alias);
        is_written.then_some(Span { end, ..span })
    }
}

/// The first place outside comments where the whole word stands.
fn find_word(text: &str, word: &str) -> Option<Range<usize>> {
    let mut at = 0;
    loop {
        let rest = &text[at..];
        let run = rest.find(|letter| !is_name_letter(letter));
        at += match run.unwrap_or(rest.len()) {
            0 if rest.starts_with("//") => rest.find('\n')?,
            0 if rest.starts_with("/*") => rest[2..].find("*/")? + 4,
            0 => rest.chars().next()?.len_utf8(),
            length if &rest[..length] == word => return Some(at..at + length),
            length => length,
        };
    }
}
