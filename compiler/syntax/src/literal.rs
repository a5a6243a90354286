//! The values of literals: digits and escapes.

use num_bigint::BigUint;
use resid_graph::Literal;

use crate::fault::{Fault, quote};
use crate::token::{Tag, Token};

const MAX_DIGITS: usize = 10_000;

/// Says which kind of number `text` is, or why it is none.
pub(crate) fn number_tag(token: Token, text: &str) -> Result<Tag, Fault> {
    let (radix, digits) = split_radix(text);
    if digits.bytes().filter(u8::is_ascii_hexdigit).count() > MAX_DIGITS {
        return Err(Fault::at(token, "this number has more than 10,000 digits"));
    }
    let is_decimal = |text: &str| {
        text.bytes()
            .all(|byte| byte.is_ascii_digit() || byte == b'.')
    };
    if !digits.is_empty() && digits.chars().all(|digit| digit.is_digit(radix)) {
        Ok(Tag::Int)
    } else if is_decimal(text) {
        Ok(Tag::Float)
    } else if text.strip_suffix('m').is_some_and(is_decimal) {
        Ok(Tag::Dec)
    } else {
        Err(Fault::at(token, format!("{} is not a number", quote(text))).help(number_advice(text)))
    }
}

fn split_radix(text: &str) -> (u32, &str) {
    match text.split_at_checked(2) {
        Some(("0x", digits)) => (16, digits),
        Some(("0o", digits)) => (8, digits),
        Some(("0b", digits)) => (2, digits),
        _ => (10, text),
    }
}

fn number_advice(text: &str) -> &'static str {
    let suffix = text.trim_start_matches(|c: char| c.is_ascii_digit() || c == '.');
    let exponent = suffix.strip_prefix(['e', 'E']);
    if text.contains('_') {
        "numbers have no `_` separators"
    } else if split_radix(text).0 != 10 {
        "`0x` takes hexadecimal digits, `0o` takes 0 to 7, and `0b` takes 0 and 1"
    } else if exponent.is_some_and(|digits| digits.bytes().all(|byte| byte.is_ascii_digit())) {
        "there are no exponents: write all the digits, as in `300000000.0`"
    } else if text.len() == suffix.len() + 1
        && text.starts_with('0')
        && suffix.starts_with(['X', 'O', 'B'])
    {
        "the prefixes `0x`, `0o` and `0b` are in lower case"
    } else if text.ends_with(suffix) && text[..text.len() - suffix.len()].ends_with('.') {
        "to call a method on a number, put the number in brackets"
    } else {
        "a name cannot begin with a digit, and the only suffix is `m`, for a `Dec`"
    }
}

/// The value of a token that the lexer has accepted as a literal, or as the text of an f-string.
pub(crate) fn decode(token: Token, text: &str) -> Result<Literal, Fault> {
    let unquoted = |prefix: usize| Quoted {
        tag: token.tag,
        start: token.start + prefix as u32,
        text: &text[prefix..text.len() - 1],
    };
    Ok(match token.tag {
        Tag::Int => {
            let (radix, digits) = split_radix(text);
            Literal::Int(BigUint::parse_bytes(digits.as_bytes(), radix).unwrap_or_default())
        }
        Tag::Float => Literal::Float(text.to_owned()),
        Tag::Dec => Literal::Dec(text.trim_end_matches('m').to_owned()),
        Tag::True | Tag::False => Literal::Bool(token.tag == Tag::True),
        Tag::Char => unquoted(1).character(token)?,
        Tag::Str => Literal::Str(unquoted(1).string()?),
        Tag::RawStr => Literal::Str(unquoted(2).string()?),
        Tag::ByteStr => Literal::Bytes(unquoted(2).bytes()?),
        Tag::FormatText => Literal::Str(
            Quoted {
                tag: token.tag,
                start: token.start,
                text,
            }
            .string()?,
        ),
        _ => Literal::Location,
    })
}

/// What stands between the quotes of a literal.
struct Quoted<'a> {
    tag: Tag,
    start: u32,
    text: &'a str,
}

impl Quoted<'_> {
    fn character(&self, token: Token) -> Result<Literal, Fault> {
        let text = self.string()?;
        let mut chars = text.chars();
        match (chars.next(), chars.next()) {
            (Some(only), None) => Ok(Literal::Char(only)),
            _ => Err(
                Fault::at(token, "a character literal holds exactly one code point")
                    .help("a string goes in double quotes"),
            ),
        }
    }

    fn string(&self) -> Result<String, Fault> {
        // Only a byte string's escapes go beyond ASCII, so nothing is lost.
        Ok(String::from_utf8_lossy(&self.bytes()?).into_owned())
    }

    fn bytes(&self) -> Result<Vec<u8>, Fault> {
        let text = self.text.as_bytes();
        let mut bytes = Vec::with_capacity(text.len());
        let mut at = 0;
        while at < text.len() {
            let (byte, length) = match (self.tag, &text[at..]) {
                (Tag::RawStr, _) => (text[at], 1),
                (_, [b'\\', ..]) => self.escape(at)?,
                (Tag::FormatText, [b'{', b'{', ..] | [b'}', b'}', ..]) => (text[at], 2),
                (Tag::FormatText, [b'}', ..]) => {
                    return Err(self
                        .fault(at, 1, "this `}` closes no hole")
                        .help("write `}}` for a plain brace"));
                }
                _ => (text[at], 1),
            };
            if byte == 0 && !matches!(self.tag, Tag::ByteStr | Tag::Char) {
                return Err(self.fault(at, length, "a `Str` cannot hold NUL"));
            }
            bytes.push(byte);
            at += length;
        }
        Ok(bytes)
    }

    /// The byte that the escape at `at` stands for, and the escape's length.
    fn escape(&self, at: usize) -> Result<(u8, usize), Fault> {
        let letter = self.text[at + 1..].chars().next().unwrap_or('\\');
        let byte = match letter {
            'n' => b'\n',
            't' => b'\t',
            'r' => b'\r',
            '0' => 0,
            '\\' | '"' | '\'' => letter as u8,
            'x' => return Ok((self.hex_escape(at)?, 4)),
            _ => {
                let help = r#"there are \n \t \r \\ \" \' \0 and \xHH; write any other character as itself"#;
                return Err(self
                    .fault(at, 1 + letter.len_utf8(), "unknown escape")
                    .help(help));
            }
        };
        Ok((byte, 2))
    }

    fn hex_escape(&self, at: usize) -> Result<u8, Fault> {
        let digits = self
            .text
            .get(at + 2..at + 4)
            .filter(|digits| !digits.starts_with('+'));
        match digits.and_then(|digits| u8::from_str_radix(digits, 16).ok()) {
            None => Err(self.fault(at, 2, r"`\x` takes exactly two hexadecimal digits")),
            Some(0x80..) if self.tag != Tag::ByteStr => Err(self
                .fault(at, 4, r"in text, `\x` stops at `\x7f`")
                .help("write the character as itself")),
            Some(byte) => Ok(byte),
        }
    }

    fn fault(&self, at: usize, length: usize, message: &str) -> Fault {
        let start = self.start + at as u32;
        Fault::new(start..start + length as u32, message)
    }
}
