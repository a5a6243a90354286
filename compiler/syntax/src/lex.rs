//! Text to tokens: logos for ordinary code, and a stack of modes for f-strings.
//!
//! Every `Invalid` token has been reported, so the parser says no more about it.

use std::collections::HashMap;

use logos::{Lexer, Logos};

use crate::fault::{Fault, Faults, MAX_NESTING, quote};
use crate::literal::number_tag;
use crate::token::{Tag, Token};

/// Brackets that may surround an expression of the greatest depth. Deeper input is refused here,
/// before its tokens take up memory; `build` applies the exact limit.
const MAX_BRACKETS: u32 = MAX_NESTING + 16;

/// Documentation, by the offset of the token that follows it.
pub(crate) type Docs = HashMap<u32, String>;

/// The tokens of `source`, or nothing after an error that leaves the rest of it meaningless.
/// Only a text that `mend` has changed may hold its filler.
pub(crate) fn lex(
    source: &str,
    is_mended: bool,
    faults: &mut Faults,
) -> Option<(Vec<Token>, Docs)> {
    let mut scanner = Scanner::new(source, is_mended, faults);
    match scanner.run() {
        Ok(()) => Some((scanner.tokens, scanner.docs)),
        Err(fault) => {
            faults.report(fault);
            None
        }
    }
}

/// The tokens of a text that stops anywhere, and whether it stops in a comment or a string.
pub(crate) fn lex_unfinished(source: &str) -> (Vec<Token>, bool) {
    let mut faults = Faults::default();
    let mut scanner = Scanner::new(source, false, &mut faults);
    let is_in_text = scanner.scan().is_err();
    let end = scanner.tokens.last().map_or(0, |token| token.end as usize);
    let last_line = source[end..].rsplit('\n').next().unwrap_or_default();
    (scanner.tokens, is_in_text || last_line.contains("//"))
}

/// A hole of an f-string that the scanner is inside.
struct Hole {
    /// The `f"` of its string.
    string: Token,
    open: Token,
    brackets: u32,
    /// Conditionals outside any bracket that still lack their colon.
    conditionals: u32,
}

struct Scanner<'a> {
    lexer: Lexer<'a, Tag>,
    tokens: Vec<Token>,
    docs: Docs,
    pending_doc: Option<String>,
    holes: Vec<Hole>,
    brackets: u32,
    /// How many prefix operators in a row have just been read.
    prefix_operators: u32,
    is_mended: bool,
    faults: &'a mut Faults,
}

impl<'a> Scanner<'a> {
    fn new(source: &'a str, is_mended: bool, faults: &'a mut Faults) -> Self {
        Self {
            lexer: Tag::lexer(source),
            tokens: Vec::new(),
            docs: Docs::new(),
            pending_doc: None,
            holes: Vec::new(),
            brackets: 0,
            prefix_operators: 0,
            is_mended,
            faults,
        }
    }

    fn run(&mut self) -> Result<(), Fault> {
        self.scan()?;
        self.holes
            .last()
            .map_or(Ok(()), |hole| Err(unclosed_hole(hole)))
    }

    fn scan(&mut self) -> Result<(), Fault> {
        while let Some(found) = self.lexer.next() {
            let span = self.lexer.span();
            let token = Token {
                tag: found.unwrap_or(Tag::Invalid),
                start: span.start as u32,
                end: span.end as u32,
            };
            match token.tag {
                Tag::LineComment | Tag::BlockComment => self.comment(),
                _ => self.code(token)?,
            }
        }
        Ok(())
    }

    fn comment(&mut self) {
        let comment = self.lexer.slice();
        if let Some(line) = comment.strip_prefix("///") {
            let line = line.strip_prefix(' ').unwrap_or(line).trim_end();
            match &mut self.pending_doc {
                Some(doc) => doc.extend(["\n", line]),
                None => self.pending_doc = Some(line.to_owned()),
            }
        } else if let Some(body) = comment
            .strip_prefix("/**")
            .and_then(|c| c.strip_suffix("*/"))
        {
            let lines: Vec<&str> = body
                .lines()
                .map(|line| line.trim().trim_start_matches('*').trim_start())
                .collect();
            self.pending_doc = Some(lines.join("\n").trim().to_owned());
        }
    }

    fn code(&mut self, mut token: Token) -> Result<(), Fault> {
        if let Some(doc) = self.pending_doc.take() {
            self.docs.insert(token.start, doc);
        }
        token.tag = self.refine(token)?;
        if self.ends_hole(token) {
            return self.close_hole(token);
        }
        if token.tag == Tag::Upper && self.follows_qualifier() {
            self.tokens.pop();
            token.start = self
                .tokens
                .pop()
                .map_or(token.start, |qualifier| qualifier.start);
        }
        self.push(token)?;
        match token.tag {
            Tag::FormatStart => self.format_text(token),
            _ => Ok(()),
        }
    }

    /// Tells apart what logos found as one kind.
    fn refine(&mut self, token: Token) -> Result<Tag, Fault> {
        let text = self.lexer.slice();
        let refused = match token.tag {
            Tag::Lower if text.starts_with(char::is_uppercase) => return Ok(Tag::Upper),
            tag if tag.is_keyword() && self.behind(1) == Tag::Dot => return Ok(Tag::Lower),
            Tag::Int => match number_tag(token, text) {
                Ok(tag) => return Ok(tag),
                Err(fault) => fault,
            },
            Tag::Invalid => self.invalid(token)?,
            Tag::Unread if !self.is_mended => self.invalid(token)?,
            tag => return Ok(tag),
        };
        // A run of stray characters is one mistake.
        if self.behind(1) != Tag::Invalid {
            self.faults.report(refused);
        }
        Ok(Tag::Invalid)
    }

    /// Says why logos refused a token; as an error if it swallowed the rest of the file.
    fn invalid(&self, token: Token) -> Result<Fault, Fault> {
        let text = self.lexer.slice();
        let opening = token.start..token.start + 1;
        if text.starts_with("/*") {
            Err(Fault::new(opening, "this comment never ends").help("close it with `*/`"))
        } else if text.starts_with('\'') {
            Ok(Fault::new(opening, "this character literal never ends").help("close it with `'`"))
        } else if !text.contains('"') {
            Ok(Fault::at(
                token,
                format!("unexpected character {}", quote(text)),
            ))
        } else if let Some(hole) = self.holes.last() {
            Err(unclosed_hole(hole))
        } else {
            Err(self.unclosed_string(token))
        }
    }

    /// A forgotten quote pairs all later ones wrongly, so the first string that spans lines is a suspect.
    fn unclosed_string(&self, string: Token) -> Fault {
        let source = self.lexer.source();
        let spans_lines = |token: &&Token| {
            matches!(token.tag, Tag::Str | Tag::FormatText) && token.text(source).contains('\n')
        };
        let quote = string.start..string.start + 1;
        let fault = match self.tokens.iter().find(spans_lines) {
            Some(&suspect) => {
                let end = source.ceil_char_boundary(suspect.start as usize + 1) as u32;
                let last = Token {
                    end: quote.end,
                    ..string
                };
                Fault::new(
                    suspect.start..end,
                    "this string seems to lack its closing quote",
                )
                .related(
                    last,
                    "it runs past its line, and so this quote has no partner",
                )
            }
            None => Fault::new(quote, "this string never ends"),
        };
        fault.help("close it with `\"`")
    }

    fn behind(&self, distance: usize) -> Tag {
        let index = self.tokens.len().checked_sub(distance);
        index.map_or(Tag::Nothing, |index| self.tokens[index].tag)
    }

    /// Fields are never capitalised, so `geo.Pos` is always one qualified name.
    fn follows_qualifier(&self) -> bool {
        self.behind(1) == Tag::Dot && self.behind(2).is_identifier() && self.behind(3) != Tag::Dot
    }

    fn push(&mut self, token: Token) -> Result<(), Fault> {
        if token.tag.closer().is_some() {
            self.brackets += 1;
        } else if token.tag.is_closer() {
            self.brackets = self.brackets.saturating_sub(1);
        }
        self.prefix_operators = match token.tag.is_prefix_operator() {
            true => self.prefix_operators + 1,
            false => 0,
        };
        if self.brackets.max(self.prefix_operators) > MAX_BRACKETS {
            return Err(Fault::too_deep(token.start..token.end));
        }
        self.tokens.push(token);
        Ok(())
    }

    /// Follows the brackets and conditionals of the current hole, to find its `}` or its spec.
    fn ends_hole(&mut self, token: Token) -> bool {
        let after_question = self.behind(1) == Tag::Question;
        let Some(hole) = self.holes.last_mut() else {
            return false;
        };
        if hole.brackets == 0 {
            hole.conditionals += u32::from(after_question && token.tag.starts_expression());
            match token.tag {
                Tag::Colon if hole.conditionals > 0 => hole.conditionals -= 1,
                Tag::Colon | Tag::BraceClose => return true,
                _ => {}
            }
        }
        if token.tag.closer().is_some() {
            hole.brackets += 1;
        } else if token.tag.is_closer() {
            hole.brackets = hole.brackets.saturating_sub(1);
        }
        false
    }

    fn close_hole(&mut self, token: Token) -> Result<(), Fault> {
        let Some(hole) = self.holes.pop() else {
            return Ok(());
        };
        let mut close = token;
        if token.tag == Tag::Colon {
            let length = spec_length(self.lexer.remainder()).ok_or_else(|| unclosed_hole(&hole))?;
            let spec = self.take(Tag::Spec, length);
            self.push(Token {
                start: token.start,
                ..spec
            })?;
            close = self.take(Tag::HoleClose, 1);
        }
        self.push(Token {
            tag: Tag::HoleClose,
            ..close
        })?;
        self.format_text(hole.string)
    }

    /// Reads the text of an f-string up to its next hole or its end.
    fn format_text(&mut self, string: Token) -> Result<(), Fault> {
        let length =
            text_length(self.lexer.remainder()).ok_or_else(|| match self.holes.last() {
                Some(hole) => unclosed_hole(hole),
                None => self.unclosed_string(string),
            })?;
        if length > 0 {
            let text = self.take(Tag::FormatText, length);
            self.push(text)?;
        }
        if self.lexer.remainder().starts_with('"') {
            let end = self.take(Tag::FormatEnd, 1);
            return self.push(end);
        }
        let open = self.take(Tag::HoleOpen, 1);
        self.holes.push(Hole {
            string,
            open,
            brackets: 0,
            conditionals: 0,
        });
        self.push(open)
    }

    /// Makes a token of the next bytes.
    fn take(&mut self, tag: Tag, length: usize) -> Token {
        let start = self.lexer.span().end as u32;
        self.lexer.bump(length);
        Token {
            tag,
            start,
            end: start + length as u32,
        }
    }
}

fn unclosed_hole(hole: &Hole) -> Fault {
    Fault::at(hole.open, "this hole of an f-string is never closed")
        .help("close it with `}`, or write `{{` for a plain brace")
}

/// The bytes before the quote that ends an f-string, or the brace that opens a hole.
fn text_length(text: &str) -> Option<usize> {
    let mut at = 0;
    loop {
        at += match text.as_bytes().get(at..)? {
            [b'\\', ..] | [b'{', b'{', ..] => 2,
            [b'"' | b'{', ..] => return Some(at),
            _ => 1,
        };
    }
}

/// The bytes before the `}` that ends a format spec. A quoted fill character may be a brace.
fn spec_length(text: &str) -> Option<usize> {
    let mut at = 0;
    loop {
        at += match text.as_bytes().get(at..)? {
            [b'\'', b'}', b'\'', ..] | [b'"', b'}', b'"', b',' | b' ' | b'}', ..] => 3,
            [b'\'', _, b'\'', ..] | [b'"', b' '..=b'|' | b'~', b'"', ..] => 3,
            [b'}', ..] => return Some(at),
            [b'\n', ..] => return None,
            _ => 1,
        };
    }
}
