//! A constant for each text of one ASCII character, so that making one allocates nothing.

use super::Global;
use crate::layout::{Header, STATIC_COUNT, Text};
use core::cell::UnsafeCell;
use core::mem::offset_of;
use core::ptr;

const COUNT: usize = 0x80;

#[repr(C)]
struct Character {
    text: Text,
    /// The character, and then the NUL.
    bytes: u64,
}

static CHARACTERS: Global<UnsafeCell<[Character; COUNT]>> = {
    let mut all = [const { character() }; COUNT];
    let mut code = 0;
    while code < COUNT {
        let start = (&raw const CHARACTERS).cast::<u8>().cast_mut();
        let offset = code * size_of::<Character>() + offset_of!(Character, bytes);
        all[code].text.data = start.wrapping_add(offset);
        all[code].bytes = (code as u64).to_le();
        code += 1;
    }
    Global(UnsafeCell::new(all))
};

const fn character() -> Character {
    let text = Text {
        header: Header {
            count: STATIC_COUNT,
            tag: 0,
        },
        len: 1,
        ascii: 1,
        capacity: 1,
        notes: ptr::null_mut(),
        data: ptr::null_mut(),
    };
    Character { text, bytes: 0 }
}

/// The constant that has these bytes, if there is one.
#[inline(always)]
pub fn text_of(bytes: &[u8]) -> Option<*mut Text> {
    let all = CHARACTERS.get().cast::<Character>();
    match *bytes {
        [byte] if byte.is_ascii() => Some(all.wrapping_add(byte.into()).cast()),
        _ => None,
    }
}
