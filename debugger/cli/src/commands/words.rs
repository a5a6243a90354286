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
    let mut splits = text
        .match_indices("if")
        .map(|(at, _)| (&text[..at], &text[at + 2..]));
    let keyword = splits.find(|(before, after)| {
        before.chars().next_back().is_none_or(char::is_whitespace)
            && after
                .chars()
                .next()
                .is_none_or(|next| next.is_whitespace() || next == '(')
    });
    match keyword {
        Some((location, condition)) => (location.trim(), Some(condition.trim_start())),
        None => (text, None),
    }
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
