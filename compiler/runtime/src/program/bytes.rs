//! The byte-list builtins as generated code calls them. What each one means is in `crate::bytes`.

use super::abort::OrAbort;
use super::list::{ListOf, OwnedList};
use super::text::{OwnedText, TextRef};
use crate::bytes::{ByteList, Run};
use alloc::borrow::Cow;
use core::ops::Range;

type Bytes = ListOf<u8>;

impl ByteList for Bytes {
    fn length(&self) -> usize {
        self.count()
    }

    fn read(&self, positions: Range<usize>) -> Cow<'_, [u8]> {
        self.part(positions)
    }
}

fn run(list: &Bytes, from: i64, count: i64) -> Run<'_, Bytes> {
    Run::new(list, from, count).or_abort()
}

#[unsafe(no_mangle)]
extern "C" fn resid_bytes_cmp(
    left: Bytes,
    left_from: i64,
    left_count: i64,
    right: Bytes,
    right_from: i64,
    right_count: i64,
) -> i64 {
    run(&left, left_from, left_count).compare(&run(&right, right_from, right_count))
}

#[unsafe(no_mangle)]
extern "C" fn resid_bytes_find(list: Bytes, from: i64, count: i64, needle: Bytes) -> i64 {
    run(&list, from, count).find(&needle)
}

#[unsafe(no_mangle)]
extern "C" fn resid_str_from_bytes(list: Bytes, from: i64, count: i64) -> OwnedText {
    OwnedText::from(&*run(&list, from, count).text())
}

#[unsafe(no_mangle)]
extern "C" fn resid_crc32c(list: Bytes, from: i64, count: i64, state: i64) -> i64 {
    run(&list, from, count).crc32c(state)
}

#[unsafe(no_mangle)]
extern "C" fn resid_bytes_range(list: Bytes, from: i64, count: i64) -> OwnedList {
    OwnedList::of_u8(&run(&list, from, count).bytes())
}

#[unsafe(no_mangle)]
extern "C" fn resid_bytes_of_str(text: TextRef) -> OwnedList {
    OwnedList::of_u8(&text)
}
