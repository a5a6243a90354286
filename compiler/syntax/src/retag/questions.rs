//! Tells postfix `?` from the `?` of a conditional.
//!
//! What follows a `?` decides, unless it is a sign, as in `x? - 1`. Then it is a conditional if a
//! colon is left over for it. Walking backwards finds that out in one pass.

use crate::token::Tag;
use crate::tokens::Tokens;

/// What lies to the right, up to the end of the expression and outside any brackets.
#[derive(Default)]
struct Rest {
    spare_colons: u32,
    /// Each `?` before a sign that took a colon, and must give it up if another `?` needs it.
    doubtful: Vec<usize>,
}

pub(super) fn tag_questions(tokens: &mut Tokens) {
    let mut outer: Vec<Rest> = Vec::new();
    let mut rest = Rest::default();
    for index in (0..tokens.len()).rev() {
        match tokens.tag(index) {
            Tag::Colon => rest.spare_colons += 1,
            Tag::Comma | Tag::Semicolon => rest = Rest::default(),
            Tag::Question => settle(tokens, index, &mut rest),
            tag if tag.is_closer() => outer.push(std::mem::take(&mut rest)),
            tag if tag.closer().is_some() => rest = outer.pop().unwrap_or_default(),
            _ => {}
        }
    }
}

fn settle(tokens: &mut Tokens, index: usize, rest: &mut Rest) {
    let next = tokens.tag(index + 1);
    let before_sign = matches!(next, Tag::Minus | Tag::Plus);
    if !next.starts_expression() || (before_sign && rest.spare_colons == 0) {
        tokens.retag(index, Tag::Try);
    } else if rest.spare_colons > 0 {
        rest.spare_colons -= 1;
        rest.doubtful.extend(before_sign.then_some(index));
    } else if let Some(doubtful) = rest.doubtful.pop() {
        tokens.retag(doubtful, Tag::Try);
    }
}
