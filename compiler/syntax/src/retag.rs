//! Settles what LALR(1) cannot, by giving tokens the tag that their position implies.
//!
//! Each pass visits a token once, and looks ahead only by jumping over paired brackets, so all of
//! them are linear. They accept any list of tokens: a wrong program is for the parser to refuse.

mod questions;
mod structure;
mod types;

pub(crate) use structure::{Level, Start};

use crate::tokens::Tokens;

/// Retags tokens that stand at `level`, and lists where statements and declarations begin.
pub(crate) fn retag(tokens: &mut Tokens, level: Level) -> Vec<Start> {
    let starts = structure::tag_structure(tokens, level);
    types::tag_types(tokens);
    questions::tag_questions(tokens);
    starts
}
