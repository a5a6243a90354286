//! What stands between two tokens: the space that the layout asks for, and the comments.
//!
//! Invariant: a line break beside a comment stays, and so does one blank line. Comments take no
//! width, so they never make code break.

use logos::Logos;
use pretty::{Arena, DocAllocator, DocBuilder};

use crate::token::Tag;
use crate::tokens::Tokens;

pub(super) type Doc<'a> = DocBuilder<'a, Arena<'a>>;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Space {
    None,
    One,
    /// A line break if its group breaks, and else nothing.
    BreakOrNone,
    BreakOrOne,
    /// A line break only if what follows does not fit.
    Fill,
    Break,
    /// A line break, and a blank line if there is one now.
    Paragraph,
}

/// The comments between two tokens, and the line ends before each and after the last.
struct Written<'a> {
    comments: Vec<(usize, &'a str)>,
    final_breaks: usize,
}

#[derive(Clone, Copy)]
pub(super) struct Gaps<'a> {
    pub arena: &'a Arena<'a>,
    tokens: &'a Tokens<'a>,
}

impl<'a> Gaps<'a> {
    pub fn new(arena: &'a Arena<'a>, tokens: &'a Tokens<'a>) -> Self {
        Self { arena, tokens }
    }

    /// The gap before a token.
    pub fn before(self, token: usize, space: Space) -> Doc<'a> {
        let written = self.written(token.checked_sub(1), token);
        let Some(&(first_breaks, _)) = written.comments.first() else {
            return self.space(space, written.final_breaks);
        };
        let stays_in_line =
            written.final_breaks == 0 && written.comments.iter().all(|it| it.0 == 0);
        let lead = match (first_breaks, space) {
            _ if token == 0 => Space::None,
            (1.., Space::Paragraph) => space,
            (1.., _) => Space::Break,
            (0, _) if stays_in_line && space != Space::None => space,
            (0, _) => Space::One,
        };
        let end = match written.final_breaks {
            0 if space == Space::None && token > 0 => Space::None,
            0 => Space::One,
            _ => Space::Paragraph,
        };
        self.comments(&written, lead) + self.space(end, written.final_breaks)
    }

    /// The gap from the last token inside brackets to the closing one: what is indented, and what is not.
    pub fn closing(self, last: Option<usize>, closer: usize, space: Space) -> (Doc<'a>, Doc<'a>) {
        let written = self.written(last, closer);
        let is_in_line = written.final_breaks == 0;
        let lead = match (written.comments.first(), last) {
            (None, _) => return (self.arena.nil(), self.space(space, 0)),
            (_, None) => Space::None,
            (Some((0, _)), Some(last))
                if is_in_line && last + 1 == closer && self.opens_tightly(last) =>
            {
                Space::None
            }
            (Some((0, _)), _) => Space::One,
            (_, Some(last)) if self.tokens.tag(last).closer().is_some() => Space::Break,
            _ => Space::Paragraph,
        };
        let end = match space {
            _ if !is_in_line => Space::Break,
            Space::None if self.tokens.tag(closer) == Tag::BraceClose => Space::One,
            _ => space,
        };
        (self.comments(&written, lead), self.space(end, 0))
    }

    fn opens_tightly(self, token: usize) -> bool {
        matches!(self.tokens.tag(token), Tag::ParenOpen | Tag::SquareOpen)
    }

    /// Whether the line before a token ends in a comment that follows code.
    pub fn has_comment_ending_line(self, token: usize) -> bool {
        let written = self.written(token.checked_sub(1), token);
        written.final_breaks > 0 && matches!(written.comments.first(), Some((0, _)))
    }

    /// Whether nothing but white space stands before a token on its line.
    pub fn begins_line(self, token: usize) -> bool {
        self.written(token.checked_sub(1), token).final_breaks > 0
    }

    fn comments(self, written: &Written<'a>, lead: Space) -> Doc<'a> {
        let mut doc = self.arena.nil();
        for (position, &(breaks, text)) in written.comments.iter().enumerate() {
            let space = match (position, breaks) {
                (0, _) => lead,
                (_, 0) => Space::One,
                _ => Space::Paragraph,
            };
            let before = match space {
                Space::One => self.without_width(" "),
                _ => self.space(space, breaks),
            };
            doc += before + self.without_width(text);
        }
        doc
    }

    fn space(self, space: Space, breaks: usize) -> Doc<'a> {
        let arena = self.arena;
        match space {
            Space::None => arena.nil(),
            Space::One => arena.space(),
            Space::BreakOrNone => arena.line_(),
            Space::BreakOrOne => arena.line(),
            Space::Fill => arena.softline(),
            // The library would indent a blank line.
            Space::Paragraph if breaks > 1 => self.without_width("\n") + arena.hardline(),
            Space::Break | Space::Paragraph => arena.hardline(),
        }
    }

    fn without_width(self, text: &'a str) -> Doc<'a> {
        let text = self.arena.alloc(pretty::Doc::BorrowedText(text));
        DocBuilder(self.arena, pretty::Doc::RenderLen(0, text).into())
    }

    /// A trailing comma between the two is passed over.
    fn written(self, after: Option<usize>, before: usize) -> Written<'a> {
        let Tokens { source, list, .. } = self.tokens;
        let start = after.map_or(0, |token| list[token].end as usize);
        let end = list
            .get(before)
            .map_or(source.len(), |it| it.start as usize);
        let text = &source[start..end];
        let breaks = |between: &str| between.matches('\n').count();
        let (mut comments, mut passed) = (Vec::new(), 0);
        for (tag, bytes) in Tag::lexer(text).spanned() {
            if tag != Ok(Tag::Comma) {
                comments.push((
                    breaks(&text[passed..bytes.start]),
                    text[bytes.clone()].trim_end(),
                ));
                passed = bytes.end;
            }
        }
        Written {
            comments,
            final_breaks: breaks(&text[passed..]),
        }
    }
}
