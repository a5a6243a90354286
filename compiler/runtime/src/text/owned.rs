//! Text as the compiler and the debugger hold it.

use super::index::{self, Indexed};
use alloc::string::String;
use alloc::vec::Vec;
use core::cmp::Ordering;
use core::fmt;
use core::hash::{Hash, Hasher};

/// An owned byte string that measures and indexes its code points in constant time.
#[derive(Clone, Default)]
pub struct Text {
    bytes: Vec<u8>,
    count: usize,
    marks: Vec<usize>,
}

impl Text {
    pub fn as_bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// The number of code points.
    pub fn count(&self) -> usize {
        self.count
    }

    /// Access by code point.
    pub fn indexed(&self) -> Indexed<'_> {
        Indexed {
            bytes: &self.bytes,
            count: self.count,
            marks: &self.marks,
        }
    }

    /// Appends in amortised constant time for each byte.
    pub fn append(&mut self, piece: &[u8]) {
        let old_size = self.bytes.len();
        self.bytes.extend_from_slice(piece);
        self.index_from(old_size);
    }

    fn index_from(&mut self, old_size: usize) {
        self.count = index::count_after_append(&self.bytes, old_size, self.count);
        if self.count != self.bytes.len() {
            index::extend_marks(&mut self.marks, &self.bytes);
        }
    }
}

impl From<Vec<u8>> for Text {
    fn from(bytes: Vec<u8>) -> Self {
        let mut text = Text {
            bytes,
            ..Text::default()
        };
        text.index_from(0);
        text
    }
}

impl From<&[u8]> for Text {
    fn from(bytes: &[u8]) -> Self {
        bytes.to_vec().into()
    }
}

impl From<&str> for Text {
    fn from(text: &str) -> Self {
        text.as_bytes().into()
    }
}

impl From<String> for Text {
    fn from(text: String) -> Self {
        text.into_bytes().into()
    }
}

impl PartialEq for Text {
    fn eq(&self, other: &Self) -> bool {
        self.bytes == other.bytes
    }
}

impl Eq for Text {}

impl PartialOrd for Text {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for Text {
    fn cmp(&self, other: &Self) -> Ordering {
        self.bytes.cmp(&other.bytes)
    }
}

impl Hash for Text {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.bytes.hash(state);
    }
}

/// Malformed bytes show as U+FFFD.
impl fmt::Display for Text {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&String::from_utf8_lossy(&self.bytes))
    }
}

impl fmt::Debug for Text {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(&String::from_utf8_lossy(&self.bytes), f)
    }
}
