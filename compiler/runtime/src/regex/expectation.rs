//! The matcher `toMatch`. Its patterns have the syntax of the `regex` crate, Unicode classes included.

use crate::abort::Abort;
use regex_automata::nfa::thompson::{self, pikevm::PikeVM};

/// Keeps counted repetitions such as `(a{999}){999}` from taking all memory.
const SIZE_LIMIT: usize = 1 << 20;

/// Whether the pattern matches somewhere in the text.
pub fn matches(text: &[u8], pattern: &[u8]) -> Result<bool, Abort> {
    let pattern = str::from_utf8(pattern).map_err(|_| Abort::BadRegex)?;
    let config = thompson::Config::new().nfa_size_limit(Some(SIZE_LIMIT));
    let machine = PikeVM::builder()
        .thompson(config)
        .build(pattern)
        .map_err(|_| Abort::BadRegex)?;
    Ok(machine.is_match(&mut machine.create_cache(), text))
}
