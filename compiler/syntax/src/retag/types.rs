//! Tells types from expressions. `Box(Leaf)` could be either, until one sees what follows it.

use super::structure::{head_of_parens, heads_statement};
use crate::token::Tag;
use crate::tokens::Tokens;

const CASTABLE: [&str; 10] = [
    "Int", "UInt", "ISize", "USize", "Float", "Dec", "Bool", "Str", "Bytes", "List",
];

pub(super) fn tag_types(tokens: &mut Tokens) {
    for index in 0..tokens.len() {
        if tokens.tag(index) != Tag::Upper {
            continue;
        }
        let end = tag_closures(tokens, index);
        if tokens.before(index) == Tag::ParenOpen && is_cast(tokens, index, end) {
            tokens.retag(index - 1, Tag::CastOpen);
        } else if is_declaration(tokens, index, end) {
            tokens.retag(index, Tag::TypeStart);
        }
    }
}

/// Tags each `closure` of the type that may begin at `start`, and returns where that type ends.
fn tag_closures(tokens: &mut Tokens, start: usize) -> usize {
    let mut end = tokens.skip(start + 1, Tag::ParenOpen);
    while tokens.text(end) == "closure" && tokens.tag(end + 1) == Tag::ParenOpen {
        tokens.retag(end, Tag::Closure);
        end = tokens.skip(end + 1, Tag::ParenOpen);
    }
    end
}

/// An expression is never followed by a name, so what is must be the type of that name. Only
/// where a declaration can begin, though: elsewhere a `;` has been forgotten.
fn is_declaration(tokens: &Tokens, start: usize, end: usize) -> bool {
    use Tag::*;
    let may_declare = matches!(
        tokens.before(start),
        Nothing
            | Semicolon
            | Comma
            | ParenOpen
            | ParenClose
            | BraceOpen
            | BlockOpen
            | BraceClose
            | BranchElse
            | Pub
            | Fold
            | Residual
    );
    let name = tokens.tag(tokens.skip(end, SquareOpen));
    may_declare
        && (name.is_identifier() || name == Underscore || (name.is_keyword() && name != Else))
}

fn is_cast(tokens: &Tokens, start: usize, end: usize) -> bool {
    let operand = tokens.tag(end + 1);
    if tokens.tag(end) != Tag::ParenClose || !may_begin_operand(tokens, start - 1) {
        return false;
    }
    let head = tokens.text(start);
    if CASTABLE.contains(&head) || head.len() == 1 {
        operand.starts_expression()
    } else {
        // An alias, unless `(Leaf)` in brackets could be what was meant.
        operand.is_identifier() || operand.is_literal() || operand == Tag::ParenOpen
    }
}

/// Whether the `(` at `open` begins an operand, rather than arguments or a statement's header.
fn may_begin_operand(tokens: &Tokens, open: usize) -> bool {
    use Tag::*;
    match tokens.before(open) {
        ParenClose => {
            let after_cast = tokens
                .partner(open - 1)
                .is_some_and(|at| tokens.tag(at) == CastOpen);
            after_cast || heads_statement(head_of_parens(tokens, open))
        }
        Lower | Upper | TypeStart | PatternStart | Reverse | Closure | SquareClose | Str => false,
        If | Match | Lambda | Spawn | Sandbox | Requires | Needs | Reduce => false,
        tag => !heads_statement(tag),
    }
}
