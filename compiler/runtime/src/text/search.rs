//! Finding bytes in text, with little to set up, as most searches are short.

use memchr::memmem;

/// The offset at which the needle first starts.
#[inline]
pub fn find(text: &[u8], needle: &[u8]) -> Option<usize> {
    match *needle {
        [byte] => find_byte(text, byte),
        _ => memmem::find(text, needle),
    }
}

/// Separators tend to be near, so the first word is searched before anything is set up.
#[inline]
pub(super) fn find_byte(text: &[u8], wanted: u8) -> Option<usize> {
    const ONES: u64 = u64::MAX / 0xff;
    let Some((word, rest)) = text.split_first_chunk() else {
        return text.iter().position(|&byte| byte == wanted);
    };
    // The lowest byte that is zero gets its top bit set, and none below it does.
    let differences = u64::from_le_bytes(*word) ^ (ONES * u64::from(wanted));
    match differences.wrapping_sub(ONES) & !differences & (ONES << 7) {
        0 => memchr::memchr(wanted, rest).map(|offset| word.len() + offset),
        hits => Some(hits.trailing_zeros() as usize / 8),
    }
}
