//! Answers the questions about text and maps that a debugger's conditions ask inside the program.
//!
//! Invariant: nothing here writes to the program's memory or allocates, so the program cannot tell.

use super::map::MapRef;
use super::text::TextRef;
use super::value::Stored;
use crate::layout::{DOUBT, Descriptor, Kind, Question};
use crate::text;
use core::{mem, ptr};

/// A program whose debugger is killed steps out of this code an instruction at a time.
const LONGEST_SCAN: usize = 1 << 20;

/// # Safety
/// The arguments are as the question lists them.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn resid_probe(question: Question, a: u64, b: u64, c: u64, d: u64) -> i64 {
    // SAFETY: the caller's promise.
    let answer = unsafe {
        let both = || bytes(a).zip(bytes(b));
        match question {
            Question::Length => bytes(a).map(|bytes| text::count(bytes) as i64),
            Question::Compare => both().map(|(a, b)| a.cmp(b) as i64),
            Question::Contains => both().map(|(a, b)| text::contains(a, b).into()),
            Question::StartsWith => both().map(|(a, b)| a.starts_with(b).into()),
            Question::EndsWith => both().map(|(a, b)| a.ends_with(b).into()),
            Question::Find if c == 0 && bytes(b).is_none() => None,
            Question::Find => Some(find(a, b, c as usize, d as usize).addr() as i64),
        }
    };
    answer.unwrap_or(DOUBT)
}

/// The bytes of a text, unless reading them would join it or take long.
///
/// # Safety
/// The word points to live text.
unsafe fn bytes<'a>(object: u64) -> Option<&'a [u8]> {
    // SAFETY: the caller's promise.
    let text = unsafe { TextRef::new(object as *mut _) };
    (!text.is_joined() && text.len() <= LONGEST_SCAN).then(|| text.bytes())
}

/// # Safety
/// The arguments are those of `Question::Find`.
unsafe fn find(map: u64, key: u64, key_size: usize, value_size: usize) -> *mut u8 {
    // The binary need not describe the map's type, and a search reads only this much of it.
    let described = |kind, size| Descriptor {
        kind,
        size,
        // SAFETY: zeros are a valid descriptor.
        ..unsafe { mem::zeroed() }
    };
    let key_type = match key_size {
        0 => described(Kind::Str, size_of::<usize>()),
        size => described(Kind::UInt, size),
    };
    let value_type = described(Kind::Void, value_size);
    let ty = Descriptor {
        element: &key_type,
        value: &value_type,
        ..described(Kind::Map, size_of::<usize>())
    };
    // SAFETY: the descriptors outlive the search, and the key's first bytes are its stored value.
    let (map, key) = unsafe {
        let ty = &*ptr::from_ref(&ty);
        let key = Stored::new(ptr::from_ref(&key).cast(), ty.element());
        (MapRef::new(map as *mut _, ty), key)
    };
    let entry = map.peek(key);
    entry.map_or(ptr::null_mut(), |entry| entry.value_address())
}
