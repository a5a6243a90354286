//! Reading a pattern a code point at a time, and the escapes that stand for one character.

use crate::abort::{Abort, PatternFault};
use crate::text;
use alloc::string::String;
use alloc::vec::Vec;

/// The error for what begins at an offset.
pub fn fault<T>(cause: &'static str, offset: usize) -> Result<T, Abort> {
    Err(Abort::RegexSyntax(PatternFault { cause, offset }))
}

pub struct Source {
    characters: Vec<char>,
    /// How many code points have been read.
    pub offset: usize,
}

impl Source {
    pub fn new(pattern: &[u8]) -> Self {
        Self {
            characters: text::characters(pattern).collect(),
            offset: 0,
        }
    }

    pub fn rest(&self) -> &[char] {
        &self.characters[self.offset..]
    }

    pub fn peek(&self) -> Option<char> {
        self.rest().first().copied()
    }

    pub fn take(&mut self) -> Option<char> {
        self.peek().inspect(|_| self.offset += 1)
    }

    /// Passes over this ASCII text if it comes next.
    pub fn eat(&mut self, text: &str) -> bool {
        let ahead = self.rest().iter().copied().take(text.len());
        let is_next = ahead.eq(text.chars());
        if is_next {
            self.offset += text.len();
        }
        is_next
    }

    pub fn take_while(&mut self, is_wanted: impl Fn(&char) -> bool) -> String {
        let wanted = self.rest().iter().copied().take_while(is_wanted);
        let taken = String::from_iter(wanted);
        self.offset += taken.chars().count();
        taken
    }

    /// The character that an escape stands for. Its backslash has just been read.
    pub fn escaped_character(&mut self) -> Result<char, Abort> {
        let start = self.offset - 1;
        let digits = match self.take() {
            None => return fault("nothing follows the backslash", start),
            Some('n') => return Ok('\n'),
            Some('t') => return Ok('\t'),
            Some('r') => return Ok('\r'),
            Some('f') => return Ok('\x0c'),
            Some('v') => return Ok('\x0b'),
            Some('a') => return Ok('\x07'),
            Some('e') => return Ok('\x1b'),
            Some('0') => return Ok('\0'),
            Some('x') if self.eat("{") => {
                Some(self.take_while(char::is_ascii_hexdigit)).filter(|_| self.eat("}"))
            }
            Some('x') => self.hex_digits(2),
            Some('u') => self.hex_digits(4),
            Some('1'..='9') => return fault("backreferences are not supported", start),
            Some(other) if other.is_alphanumeric() => return fault("unknown escape", start),
            Some(other) => return Ok(other),
        };
        let code = digits.and_then(|digits| u32::from_str_radix(&digits, 16).ok());
        match code.and_then(char::from_u32) {
            Some(character) => Ok(character),
            None => fault("the escape gives no code point in hex digits", start),
        }
    }

    fn hex_digits(&mut self, count: usize) -> Option<String> {
        (0..count)
            .map(|_| self.take().filter(char::is_ascii_hexdigit))
            .collect()
    }
}
