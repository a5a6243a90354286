//! The string builtins as generated code calls them. What each one means is in `crate::text`.

use super::abort::OrAbort;
use super::list::{OwnedList, Texts};
use super::text::{LEAST_GROWN, OwnedText, TextRef};
use super::{costs, rope, short};
use crate::{float, order, sequence, text};

#[unsafe(no_mangle)]
extern "C" fn resid_text_new(capacity: usize) -> OwnedText {
    OwnedText::with_capacity(capacity)
}

#[unsafe(no_mangle)]
extern "C" fn resid_text_equal(left: TextRef, right: TextRef) -> bool {
    left.equals(right)
}

#[unsafe(no_mangle)]
extern "C" fn resid_text_compare(left: TextRef, right: TextRef) -> i64 {
    if left.is_whole() && right.is_whole() {
        return left[..].cmp(&right) as i64;
    }
    let common = left.len().min(right.len());
    let order = left.read(0..common).cmp(&right.read(0..common));
    order.then(left.len().cmp(&right.len())) as i64
}

#[unsafe(no_mangle)]
extern "C" fn resid_append(target: OwnedText, piece: TextRef) -> OwnedText {
    rope::concat(target, piece)
}

#[unsafe(no_mangle)]
extern "C" fn resid_append_char(target: OwnedText, code: i64) -> OwnedText {
    // Generated code appends ASCII itself, unless the text lacks room, as the constant `""` does.
    let len = target.borrow().len();
    if len == 0 && (1..0x80).contains(&code) && !target.is_writable() {
        target.release();
        return OwnedText::with_capacity(LEAST_GROWN).append(&[code as u8], true);
    }
    rope::extend(
        target,
        text::encode(code, &mut [0; 4]),
        (0..0x80).contains(&code),
    )
}

#[unsafe(no_mangle)]
extern "C" fn resid_append_byte(target: OwnedText, byte: i64) -> OwnedText {
    rope::extend(target, &[byte as u8], false)
}

#[unsafe(no_mangle)]
extern "C" fn resid_append_int(target: OwnedText, number: i64) -> OwnedText {
    rope::extend(target, itoa::Buffer::new().format(number).as_bytes(), true)
}

#[unsafe(no_mangle)]
extern "C" fn resid_str_len(subject: TextRef) -> usize {
    subject.count()
}

#[unsafe(no_mangle)]
extern "C" fn resid_str_char_at(subject: TextRef, index: i64) -> i64 {
    rope::char_at(subject, index).unwrap_or(-1)
}

#[unsafe(no_mangle)]
extern "C" fn resid_char_at_checked(subject: TextRef, index: i64) -> i64 {
    rope::char_at(subject, index).or_abort()
}

#[unsafe(no_mangle)]
extern "C" fn resid_str_slice(subject: TextRef, start: i64, end: i64) -> OwnedText {
    rope::slice(subject, sequence::clamp(start, end, subject.count()))
}

#[unsafe(no_mangle)]
extern "C" fn resid_str_index_of(subject: TextRef, needle: TextRef, from: i64) -> i64 {
    rope::index_of(subject, &needle, from)
}

#[unsafe(no_mangle)]
extern "C" fn resid_str_from_code(code: i64) -> OwnedText {
    OwnedText::of_bytes(text::encode(code, &mut [0; 4]), false)
}

#[unsafe(no_mangle)]
extern "C" fn resid_str_contains(subject: TextRef, needle: TextRef) -> bool {
    rope::find(subject, &needle, 0).is_some()
}

#[unsafe(no_mangle)]
extern "C" fn resid_str_starts_with(subject: TextRef, prefix: TextRef) -> bool {
    prefix.len() <= subject.len() && short::same(&subject.read(0..prefix.len()), &prefix)
}

#[unsafe(no_mangle)]
extern "C" fn resid_str_ends_with(subject: TextRef, suffix: TextRef) -> bool {
    let start = subject.len().checked_sub(suffix.len());
    start.is_some_and(|start| short::same(&subject.read(start..subject.len()), &suffix))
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
    // Then the pieces too are known to be ASCII, if they are.
    if subject.len() <= costs::SMALL_SIZE {
        subject.count();
    }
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
    // Pieces that are long on average are worth sharing.
    if size / parts.len() > costs::SMALL_SIZE {
        return pieces.fold(OwnedText::with_capacity(0), |all, piece| {
            rope::concat(all, *piece)
        });
    }
    pieces.fold(OwnedText::with_capacity(size), |all, piece| {
        all.append_text(*piece)
    })
}

#[unsafe(no_mangle)]
extern "C" fn resid_str_trim(subject: TextRef) -> OwnedText {
    rope::trim(subject)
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
    let position = sequence::position(index, bytes.len()).or_abort();
    bytes.read(position..position + 1)[0].into()
}

#[unsafe(no_mangle)]
extern "C" fn resid_bytes_resize(bytes: TextRef, size: i64) -> OwnedText {
    text::resize(&bytes, size).into()
}

#[unsafe(no_mangle)]
extern "C" fn resid_bytes_unpad(bytes: TextRef) -> OwnedText {
    bytes.part(text::unpad(&bytes).or_abort())
}
