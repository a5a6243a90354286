//! Lets an expression name a printed value as `$1`, or the last one as `$`.
//!
//! The language has no such names, so each becomes a variable that no program is likely to have.

use crate::{Error, Result};

const PREFIX: &str = "printed_value__";

/// Where in an expression a character lies.
#[derive(Clone, Copy, PartialEq)]
enum Within {
    Braces,
    Text { quote: char, has_holes: bool },
}

pub(super) fn variable_name(number: usize) -> String {
    format!("{PREFIX}{number}")
}

/// A message with those variables as they were typed.
pub(super) fn as_typed(message: &str) -> String {
    message.replace(PREFIX, "$")
}

/// The expression with variables in their place, and their numbers. So many values are `kept`.
pub(super) fn rewrite(text: &str, kept: usize) -> Result<(String, Vec<usize>)> {
    let (mut written, mut numbers, mut open) = (String::new(), Vec::new(), Vec::new());
    let mut letters = text.chars().peekable();
    while let Some(letter) = letters.next() {
        let has_holes = written.ends_with('f');
        written.push(letter);
        match (open.last().copied().unwrap_or(Within::Braces), letter) {
            (Within::Braces, '$') => {
                let digits =
                    String::from_iter(std::iter::from_fn(|| letters.next_if(char::is_ascii_digit)));
                let number = digits.parse().ok().or(digits.is_empty().then_some(kept));
                let number = number.filter(|number| (1..=kept).contains(number));
                let number = number.ok_or(Error::NoNumberedValue(digits))?;
                written.pop();
                written += &variable_name(number);
                numbers.extend((!numbers.contains(&number)).then_some(number));
            }
            (Within::Braces, quote @ ('"' | '\'')) => open.push(Within::Text { quote, has_holes }),
            (Within::Braces, '{') => open.push(Within::Braces),
            (Within::Braces, '}') => _ = open.pop(),
            (Within::Text { .. }, '\\') => written.extend(letters.next()),
            (Within::Text { quote, .. }, _) if letter == quote => _ = open.pop(),
            (Within::Text { has_holes, .. }, '{') if has_holes => match letters.next_if_eq(&'{') {
                Some(second) => written.push(second),
                None => open.push(Within::Braces),
            },
            _ => {}
        }
    }
    Ok((written, numbers))
}
