//! Reads the pieces that arguments are made of.

use std::str::FromStr;

use crate::error::{Error, Result};

const SHORT_LETTERS: usize = 60;

/// The start of a text that has to share its line, such as a mistyped word in an error.
pub(crate) fn shortened(text: &str) -> String {
    match text.char_indices().nth(SHORT_LETTERS) {
        Some((end, _)) => format!("{}...", &text[..end]),
        None => text.to_owned(),
    }
}

/// A complaint that `text` is not `wanted`, such as "a line".
pub(crate) fn expected(wanted: &str, text: &str) -> Error {
    Error::Arguments(match text {
        "" => format!("{wanted} is missing"),
        _ => format!("`{}` is not {wanted}", shortened(text)),
    })
}

pub(crate) fn required<'a>(wanted: &str, text: &'a str) -> Result<&'a str> {
    match text {
        "" => Err(expected(wanted, text)),
        _ => Ok(text),
    }
}

pub(crate) fn number<T: FromStr>(wanted: &str, text: &str) -> Result<T> {
    text.parse().map_err(|_| expected(wanted, text))
}

/// How many times to do something; once, if not given.
pub(crate) fn count(text: &str) -> Result<usize> {
    match text {
        "" => Ok(1),
        _ => number("a count", text),
    }
}

/// The first word, in which quotes and backslashes protect spaces, and the rest.
pub(crate) fn split_first(text: &str) -> (&str, &str) {
    let (mut quote, mut is_escaped) = (None, false);
    let end = text.find(|letter: char| {
        if std::mem::take(&mut is_escaped) {
            return false;
        }
        match quote {
            None | Some('"') if letter == '\\' => is_escaped = true,
            Some(open) if letter == open => quote = None,
            None if "\"'".contains(letter) => quote = Some(letter),
            _ => {}
        }
        quote.is_none() && letter.is_whitespace()
    });
    let (word, rest) = text.split_at(end.unwrap_or(text.len()));
    (word, rest.trim_start())
}

/// The text without the quotes around it, if it has any.
pub(crate) fn unquoted(text: &str) -> &str {
    let inside = |quote| text.strip_prefix(quote)?.strip_suffix(quote);
    inside('"').or_else(|| inside('\'')).unwrap_or(text)
}

/// Splits `LOCATION if CONDITION`. The location may hold spaces.
pub(crate) fn split_condition(text: &str) -> (&str, Option<&str>) {
    split_keyword(text, "if")
}

/// Splits at the first `keyword` that is a word of its own, outside strings and brackets.
pub(crate) fn split_keyword<'a>(text: &'a str, keyword: &str) -> (&'a str, Option<&'a str>) {
    let split = |at: usize| {
        let (before, after) = (&text[..at], text[at..].strip_prefix(keyword)?);
        let is_word = before.chars().next_back().is_none_or(char::is_whitespace)
            && after
                .chars()
                .next()
                .is_none_or(|next| next.is_whitespace() || next == '(');
        is_word.then_some((before.trim(), Some(after.trim_start())))
    };
    outermost(text).find_map(split).unwrap_or((text, None))
}

/// The expressions of a list.
pub(crate) fn split_commas(text: &str) -> Vec<&str> {
    let commas = outermost(text).filter(|&at| text[at..].starts_with(','));
    let mut start = 0;
    let piece = |end| text[std::mem::replace(&mut start, end + 1)..end].trim();
    commas.chain([text.len()]).map(piece).collect()
}

/// Where each letter starts that lies outside all brackets, strings and characters.
fn outermost(text: &str) -> impl Iterator<Item = usize> {
    let (mut depth, mut closer, mut is_escaped) = (0u32, None, false);
    let is_outermost = move |&(at, letter): &(usize, char)| {
        let was_outermost = depth == 0 && closer.is_none();
        match (closer, letter) {
            _ if std::mem::take(&mut is_escaped) => {}
            (Some(_), '\\') => is_escaped = true,
            (Some(quote), _) => closer = closer.filter(|_| letter != quote),
            // One inside a word, as in a file's name, opens nothing.
            (_, '\'') if text[..at].ends_with(char::is_alphanumeric) => {}
            (_, '"' | '\'') => closer = Some(letter),
            (_, '(' | '[' | '{') => depth += 1,
            (_, ')' | ']' | '}') => depth = depth.saturating_sub(1),
            _ => {}
        }
        was_outermost
    };
    text.char_indices().filter(is_outermost).map(|(at, _)| at)
}

/// Text as it stands; or if it is in quotes, with `\n`, `\t` and `\r` for what they mean in a string.
pub(crate) fn text(typed: &str) -> String {
    let inside = unquoted(typed);
    if inside.len() == typed.len() {
        return typed.to_owned();
    }
    let (mut letters, mut text) = (inside.chars(), String::new());
    while let Some(letter) = letters.next() {
        let escaped = (letter == '\\').then(|| letters.next()).flatten();
        text.push(match escaped {
            Some('n') => '\n',
            Some('t') => '\t',
            Some('r') => '\r',
            other => other.unwrap_or(letter),
        });
    }
    text
}

/// Splits expressions at the commas that lie outside all brackets and quotes.
pub(crate) fn split_list(text: &str) -> Vec<&str> {
    let (mut depth, mut quote, mut is_escaped) = (0, None, false);
    let pieces = text.split(|letter| {
        match (quote, letter) {
            _ if std::mem::take(&mut is_escaped) => {}
            (Some(_), '\\') => is_escaped = true,
            (Some(open), _) if letter == open => quote = None,
            (None, '"' | '\'') => quote = Some(letter),
            (None, '(' | '[' | '{') => depth += 1,
            (None, ')' | ']' | '}') => depth -= 1,
            _ => {}
        }
        letter == ',' && depth == 0 && quote.is_none()
    });
    pieces.map(str::trim).filter(|_| !text.is_empty()).collect()
}

/// Splits `/FORMAT REST`.
pub(crate) fn split_format(text: &str) -> (&str, &str) {
    text.strip_prefix('/').map_or(("", text), split_first)
}

/// A path, which needs no quotes even if it holds spaces.
pub(crate) fn path(text: &str) -> Result<std::path::PathBuf> {
    let text = required("a file", text)?;
    match shell_words::split(text).as_deref() {
        Ok([word]) => Ok(word.into()),
        _ => Ok(text.into()),
    }
}
