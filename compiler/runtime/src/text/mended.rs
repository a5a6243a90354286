//! Valid UTF-8 in place of text that may have stray bytes, for searches that need it.
//!
//! Invariant: mended text has the same code points at the same positions.

use super::index::{self, Indexed};
use super::owned::Text;
use alloc::string::String;

/// The code points of text. A stray byte is the one of its own value.
pub fn characters(mut bytes: &[u8]) -> impl Iterator<Item = char> {
    core::iter::from_fn(move || {
        let (code, size) = (!bytes.is_empty()).then(|| index::decode(bytes))?;
        bytes = &bytes[size..];
        char::from_u32(code)
    })
}

/// What has been found out about one text, which may grow meanwhile. It makes asking again free.
#[derive(Default)]
pub struct Mending {
    /// So many bytes at the start are valid.
    valid: usize,
    /// The mended text, and the size of what it was made from.
    copy: Option<(Text, usize)>,
}

impl Mending {
    /// The text itself if it is valid, and else a mended copy.
    pub fn apply<'a>(&'a mut self, text: Indexed<'a>) -> Indexed<'a> {
        let Err(error) = str::from_utf8(&text.bytes[self.valid..]) else {
            self.valid = text.bytes.len();
            return text;
        };
        self.valid += error.valid_up_to();
        let size = text.bytes.len();
        self.copy.take_if(|(_, made_from)| *made_from != size);
        let mend = || (String::from_iter(characters(text.bytes)).into(), size);
        self.copy.get_or_insert_with(mend).0.indexed()
    }
}
