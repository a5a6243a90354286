//! The string builtins as generated code calls them. What each one means is in `crate::text`.

use super::abort::OrAbort;
use super::list::{OwnedList, Texts};
use super::text::{OwnedText, TextRef};
use crate::{float, order, sequence, text};

#[unsafe(no_mangle)]
extern "C" fn resid_text_new(capacity: usize) -> OwnedText {
    OwnedText::with_capacity(capacity)
}

#[unsafe(no_mangle)]
extern "C" fn resid_text_equal(left: TextRef, right: TextRef) -> bool {
    *left == *right
}

#[unsafe(no_mangle)]
extern "C" fn resid_text_compare(left: TextRef, right: TextRef) -> i64 {
    left[..].cmp(&right) as i64
}

#[unsafe(no_mangle)]
extern "C" fn resid_append(target: OwnedText, piece: TextRef) -> OwnedText {
    // In `s + s`, the only reference may be both handed over and lent.
    if core::ptr::eq(&*target.borrow(), &*piece) {
        let kept = piece.share();
        let result = target.append(&piece, piece.is_plain());
        kept.release();
        return result;
    }
    target.append(&piece, piece.is_plain())
}

#[unsafe(no_mangle)]
extern "C" fn resid_append_char(target: OwnedText, code: i64) -> OwnedText {
    target.append(text::encode(code, &mut [0; 4]), (0..0x80).contains(&code))
}

#[unsafe(no_mangle)]
extern "C" fn resid_append_byte(target: OwnedText, byte: i64) -> OwnedText {
    target.append(&[byte as u8], false)
}

#[unsafe(no_mangle)]
extern "C" fn resid_append_int(target: OwnedText, number: i64) -> OwnedText {
    target.append(itoa::Buffer::new().format(number).as_bytes(), true)
}

#[unsafe(no_mangle)]
extern "C" fn resid_str_len(subject: TextRef) -> usize {
    subject.indexed().count
}

#[unsafe(no_mangle)]
extern "C" fn resid_str_char_at(subject: TextRef, index: i64) -> i64 {
    subject.indexed().char_at(index)
}

#[unsafe(no_mangle)]
extern "C" fn resid_char_at_checked(subject: TextRef, index: i64) -> i64 {
    subject.indexed().char_at_checked(index).or_abort()
}

#[unsafe(no_mangle)]
extern "C" fn resid_str_slice(subject: TextRef, start: i64, end: i64) -> OwnedText {
    subject.part(&subject[subject.indexed().slice(start, end)])
}

#[unsafe(no_mangle)]
extern "C" fn resid_str_index_of(subject: TextRef, needle: TextRef, from: i64) -> i64 {
    subject.indexed().index_of(&needle, from)
}

#[unsafe(no_mangle)]
extern "C" fn resid_str_from_code(code: i64) -> OwnedText {
    resid_append_char(OwnedText::with_capacity(4), code)
}

#[unsafe(no_mangle)]
extern "C" fn resid_str_contains(subject: TextRef, needle: TextRef) -> bool {
    text::contains(&subject, &needle)
}

#[unsafe(no_mangle)]
extern "C" fn resid_str_starts_with(subject: TextRef, prefix: TextRef) -> bool {
    subject.starts_with(&prefix)
}

#[unsafe(no_mangle)]
extern "C" fn resid_str_ends_with(subject: TextRef, suffix: TextRef) -> bool {
    subject.ends_with(&suffix)
}

#[unsafe(no_mangle)]
extern "C" fn resid_str_count(subject: TextRef, needle: TextRef) -> usize {
    text::occurrences(&subject, &needle)
}

#[unsafe(no_mangle)]
extern "C" fn resid_str_replace(subject: TextRef, old: TextRef, new: TextRef) -> OwnedText {
    text::replace(&subject, &old, &new).into()
}

#[unsafe(no_mangle)]
extern "C" fn resid_str_split(subject: TextRef, separator: TextRef) -> OwnedList {
    OwnedList::of_texts(text::split(&subject, &separator).map(|piece| subject.part(piece)))
}

#[unsafe(no_mangle)]
extern "C" fn resid_str_join(parts: Texts, separator: TextRef) -> OwnedText {
    let Some((first, rest)) = parts.split_first() else {
        return OwnedText::with_capacity(0);
    };
    let size = first.len()
        + rest
            .iter()
            .map(|part| separator.len() + part.len())
            .sum::<usize>();
    let pieces = [first]
        .into_iter()
        .chain(rest.iter().flat_map(|part| [&separator, part]));
    pieces.fold(OwnedText::with_capacity(size), |all, piece| {
        all.append(piece, piece.is_plain())
    })
}

#[unsafe(no_mangle)]
extern "C" fn resid_str_trim(subject: TextRef) -> OwnedText {
    subject.part(text::trim(&subject))
}

#[unsafe(no_mangle)]
extern "C" fn resid_str_to_upper(subject: TextRef) -> OwnedText {
    text::to_upper(&subject).into()
}

#[unsafe(no_mangle)]
extern "C" fn resid_str_to_lower(subject: TextRef) -> OwnedText {
    text::to_lower(&subject).into()
}

#[unsafe(no_mangle)]
extern "C" fn resid_str_reverse(subject: TextRef) -> OwnedText {
    text::reverse(&subject).into()
}

#[unsafe(no_mangle)]
extern "C" fn resid_str_repeat(subject: TextRef, times: i64) -> OwnedText {
    text::repeat(&subject, times).or_abort().into()
}

#[unsafe(no_mangle)]
extern "C" fn resid_str_is_int(subject: TextRef) -> bool {
    text::parse_int(&subject).is_some()
}

#[unsafe(no_mangle)]
extern "C" fn resid_str_parse_int(subject: TextRef) -> i64 {
    text::parse_int(&subject).unwrap_or(0)
}

#[unsafe(no_mangle)]
extern "C" fn resid_str_is_float(subject: TextRef) -> bool {
    float::parse(&subject).is_some()
}

#[unsafe(no_mangle)]
extern "C" fn resid_str_parse_float(subject: TextRef) -> f64 {
    float::parse(&subject).unwrap_or(0.0)
}

#[unsafe(no_mangle)]
extern "C" fn resid_str_sha256(subject: TextRef) -> OwnedText {
    text::sha256_hex(&subject).into()
}

#[unsafe(no_mangle)]
extern "C" fn resid_str_hash(subject: TextRef) -> u64 {
    order::hash(&subject)
}

#[unsafe(no_mangle)]
extern "C" fn resid_str_fit(subject: TextRef, size: i64) -> OwnedText {
    subject.part(text::fit(&subject, size))
}

#[unsafe(no_mangle)]
extern "C" fn resid_byte_len(bytes: TextRef) -> usize {
    bytes.len()
}

#[unsafe(no_mangle)]
extern "C" fn resid_byte_at(bytes: TextRef, index: i64) -> i64 {
    bytes[sequence::position(index, bytes.len()).or_abort()].into()
}

#[unsafe(no_mangle)]
extern "C" fn resid_bytes_resize(bytes: TextRef, size: i64) -> OwnedText {
    text::resize(&bytes, size).into()
}

#[unsafe(no_mangle)]
extern "C" fn resid_bytes_unpad(bytes: TextRef) -> OwnedText {
    bytes.part(text::unpad(&bytes).or_abort())
}
