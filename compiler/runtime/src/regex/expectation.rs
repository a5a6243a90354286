//! The matcher `toMatch`. Its patterns have RE2's syntax. The `regex` crate's has its Unicode classes,
//! and the library's dialect its literal braces and brackets.

use super::pattern::Pattern;
use crate::abort::Abort;
use regex_automata::nfa::thompson::{self, pikevm::PikeVM};

/// Keeps counted repetitions such as `(a{999}){999}` from taking all memory.
const SIZE_LIMIT: usize = 1 << 20;

/// Whether the pattern matches somewhere in the text.
pub fn matches(text: &[u8], pattern: &[u8]) -> Result<bool, Abort> {
    let written = str::from_utf8(pattern).ok();
    let tree = written
        .and_then(|it| regex_syntax::parse(it).ok())
        .or_else(|| Some(Pattern::parse(pattern).ok()?.tree))
        .ok_or(Abort::BadRegex)?;
    let automaton = thompson::Compiler::new()
        .configure(thompson::Config::new().nfa_size_limit(Some(SIZE_LIMIT)))
        .build_from_hir(&tree)
        .map_err(|_| Abort::BadRegex)?;
    let machine = PikeVM::new_from_nfa(automaton).map_err(|_| Abort::BadRegex)?;
    Ok(machine.is_match(&mut machine.create_cache(), text))
}
