//! The string builtins, on bytes that need not be valid UTF-8.
//!
//! Those that take positions are methods of [`Indexed`]. `str_starts_with`, `str_ends_with`,
//! `str_join`, comparison and concatenation are the plain operations on byte slices.

mod index;
mod mended;
mod owned;
mod search;

pub use index::{Indexed, count, count_after_append, extend_marks};
pub use mended::{Mending, characters};
pub use owned::Text;
pub use search::find;

use crate::abort::Abort;
use alloc::boxed::Box;
use alloc::string::String;
use alloc::vec::Vec;
use memchr::memmem;
use search::find_byte;
use sha2::{Digest, Sha256};

/// `str_from_code`, written into the buffer.
#[inline]
pub fn encode(code: i64, buffer: &mut [u8; 4]) -> &[u8] {
    if code == 0 {
        return &[];
    }
    let character = u32::try_from(code).ok().and_then(char::from_u32);
    character
        .unwrap_or(char::REPLACEMENT_CHARACTER)
        .encode_utf8(buffer)
        .as_bytes()
}

/// `str_contains`.
pub fn contains(text: &[u8], needle: &[u8]) -> bool {
    find(text, needle).is_some()
}

/// `str_count`.
pub fn occurrences(text: &[u8], needle: &[u8]) -> usize {
    matches(text, needle).count()
}

/// `str_split`.
pub fn split<'a>(text: &'a [u8], separator: &'a [u8]) -> impl Iterator<Item = &'a [u8]> {
    let mut start = 0;
    matches(text, separator)
        .chain([text.len()])
        .map(move |end| {
            let piece = &text[start..end];
            start = end + separator.len();
            piece
        })
}

/// Offsets of the needle, from the left and without overlap. An empty one is nowhere.
fn matches<'a>(text: &'a [u8], needle: &'a [u8]) -> impl Iterator<Item = usize> {
    let finder = (needle.len() > 1).then(|| Box::new(memmem::Finder::new(needle)));
    let mut start = 0;
    core::iter::from_fn(move || {
        let distance = match &finder {
            Some(finder) => finder.find(&text[start..]),
            None => find_byte(&text[start..], *needle.first()?),
        };
        let offset = start + distance?;
        start = offset + needle.len();
        Some(offset)
    })
}

/// `str_replace`.
pub fn replace(text: &[u8], old: &[u8], new: &[u8]) -> Vec<u8> {
    let mut result = Vec::with_capacity(text.len());
    for (number, piece) in split(text, old).enumerate() {
        if number > 0 {
            result.extend_from_slice(new);
        }
        result.extend_from_slice(piece);
    }
    result
}

/// The white space of `str_trim` and of C's `isspace`.
pub(crate) fn is_space(byte: u8) -> bool {
    matches!(byte, 9..=13 | b' ')
}

/// `str_trim`.
pub fn trim(text: &[u8]) -> &[u8] {
    let text = &text[text.iter().take_while(|&&byte| is_space(byte)).count()..];
    &text[..text.len()
        - text
            .iter()
            .rev()
            .take_while(|&&byte| is_space(byte))
            .count()]
}

/// `str_to_upper`.
pub fn to_upper(text: &[u8]) -> Vec<u8> {
    map_valid(text, str::to_uppercase)
}

/// `str_to_lower`.
pub fn to_lower(text: &[u8]) -> Vec<u8> {
    map_valid(text, str::to_lowercase)
}

fn map_valid(text: &[u8], change: fn(&str) -> String) -> Vec<u8> {
    let mut result = Vec::with_capacity(text.len());
    for chunk in text.utf8_chunks() {
        result.extend_from_slice(change(chunk.valid()).as_bytes());
        result.extend_from_slice(chunk.invalid());
    }
    result
}

/// `str_reverse`.
pub fn reverse(text: &[u8]) -> Vec<u8> {
    let mut result = text.to_vec();
    let mut offset = 0;
    while offset < text.len() {
        let size = index::decode(&text[offset..]).1;
        result[offset..offset + size].reverse();
        offset += size;
    }
    result.reverse();
    result
}

/// `str_repeat`.
pub fn repeat(text: &[u8], times: i64) -> Result<Vec<u8>, Abort> {
    let times = times.max(0) as usize;
    match text.len().checked_mul(times) {
        Some(size) if isize::try_from(size).is_ok() => Ok(text.repeat(times)),
        _ => Err(Abort::OutOfMemory),
    }
}

/// `str_parse_int`, or `None` where `str_is_int` is false.
#[inline]
pub fn parse_int(text: &[u8]) -> Option<i64> {
    /// No number of so many digits overflows.
    const SAFE_DIGITS: usize = i64::MAX.ilog10() as usize;
    let (negative, digits) = split_sign(text);
    if digits.is_empty() {
        return None;
    }
    let digit = |byte: u8| char::from(byte).to_digit(10).map(i64::from);
    let sign = if negative { -1 } else { 1 };
    let (first, rest) = digits.split_at(digits.len().min(SAFE_DIGITS));
    let start = (first.iter()).try_fold(0, |number, &byte| Some(number * 10 + digit(byte)?))?;
    rest.iter().try_fold(sign * start, |number, &byte| {
        let number: i64 = number;
        Some(
            number
                .saturating_mul(10)
                .saturating_add(sign * digit(byte)?),
        )
    })
}

/// Whether the text starts with `-`, and what follows its sign, if it has one.
pub(crate) fn split_sign(text: &[u8]) -> (bool, &[u8]) {
    match text {
        [b'-', rest @ ..] => (true, rest),
        [b'+', rest @ ..] => (false, rest),
        _ => (false, text),
    }
}

/// Text that comes from outside ends at its first NUL.
pub fn before_nul(bytes: &[u8]) -> &[u8] {
    &bytes[..memchr::memchr(0, bytes).unwrap_or(bytes.len())]
}

/// The SHA-256 digest.
pub fn sha256(bytes: &[u8]) -> [u8; 32] {
    Sha256::digest(bytes).into()
}

/// `str_sha256`.
pub fn sha256_hex(bytes: &[u8]) -> Vec<u8> {
    sha256(bytes).into_iter().flat_map(hex_digits).collect()
}

pub(crate) fn hex_digits(byte: u8) -> [u8; 2] {
    [byte >> 4, byte & 15].map(|digit| b"0123456789abcdef"[usize::from(digit)])
}

/// The longest run of whole code points that fits in so many bytes.
pub fn fit(text: &[u8], size: i64) -> &[u8] {
    let size = (size.max(0) as usize).min(text.len());
    let cut = (size.saturating_sub(3)..size).find(|&at| at + index::decode(&text[at..]).1 > size);
    &text[..cut.unwrap_or(size)]
}

/// Exactly so many bytes: cut, or padded with zeros.
pub fn resize(bytes: &[u8], size: i64) -> Vec<u8> {
    let mut result = bytes.to_vec();
    result.resize(size.max(0) as usize, 0);
    result
}

/// The bytes before the first zero, which only zeros may follow.
pub fn unpad(bytes: &[u8]) -> Result<&[u8], Abort> {
    let (content, padding) = bytes.split_at(memchr::memchr(0, bytes).unwrap_or(bytes.len()));
    if padding.iter().all(|&byte| byte == 0) {
        Ok(content)
    } else {
        Err(Abort::InteriorZero)
    }
}
