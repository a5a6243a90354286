//! The list of tokens with its brackets paired, so that looking past a group costs one step.

use crate::token::{Tag, Token};

const UNPAIRED: u32 = u32::MAX;

pub(crate) struct Tokens<'a> {
    pub source: &'a str,
    pub list: Vec<Token>,
    partners: Vec<u32>,
}

impl<'a> Tokens<'a> {
    pub fn new(source: &'a str, list: Vec<Token>) -> Self {
        let partners = pair_brackets(&list);
        Tokens {
            source,
            list,
            partners,
        }
    }

    pub fn len(&self) -> usize {
        self.list.len()
    }

    pub fn tag(&self, index: usize) -> Tag {
        self.list.get(index).map_or(Tag::Nothing, |token| token.tag)
    }

    pub fn text(&self, index: usize) -> &'a str {
        self.list
            .get(index)
            .map_or("", |token| token.text(self.source))
    }

    /// The tag of the token before this one.
    pub fn before(&self, index: usize) -> Tag {
        self.tag(index.wrapping_sub(1))
    }

    pub fn retag(&mut self, index: usize, tag: Tag) {
        self.list[index].tag = tag;
    }

    /// The other bracket of a pair.
    pub fn partner(&self, index: usize) -> Option<usize> {
        let partner = self
            .partners
            .get(index)
            .filter(|&&partner| partner != UNPAIRED);
        partner.map(|&partner| partner as usize)
    }

    /// The index after the group that `opener` begins at `index`; `index` itself if there is none.
    pub fn skip(&self, index: usize, opener: Tag) -> usize {
        match self.partner(index) {
            Some(close) if self.tag(index) == opener => close + 1,
            _ => index,
        }
    }

    /// The index of the token before the bracket that `close` closes.
    pub fn before_group(&self, close: usize) -> Option<usize> {
        self.partner(close)?.checked_sub(1)
    }

    pub fn braces_match(&self) -> bool {
        let is_brace = |tag| matches!(tag, Tag::BraceOpen | Tag::BlockOpen | Tag::BraceClose);
        (0..self.len()).all(|index| !is_brace(self.tag(index)) || self.partner(index).is_some())
    }

    /// The innermost bracket that is open at `index`. Linear, so for errors only.
    pub fn enclosing(&self, mut index: usize) -> Option<usize> {
        loop {
            index = index.checked_sub(1)?;
            if self.tag(index).closer().is_some() {
                return Some(index);
            }
            index = self.partner(index).unwrap_or(index);
        }
    }
}

/// Pairs brackets. Braces outrank the others, so a missing `)` spoils no more than its own block.
fn pair_brackets(tokens: &[Token]) -> Vec<u32> {
    let mut partners = vec![UNPAIRED; tokens.len()];
    let mut open: Vec<usize> = Vec::new();
    for (index, token) in tokens.iter().enumerate() {
        if token.tag.closer().is_some() {
            open.push(index);
        } else if token.tag.is_closer() {
            if matches!(token.tag, Tag::BraceClose | Tag::HoleClose) {
                let is_weaker =
                    |top: &mut usize| matches!(tokens[*top].tag, Tag::ParenOpen | Tag::SquareOpen);
                while open.pop_if(is_weaker).is_some() {}
            }
            if let Some(opener) = open.pop_if(|top| tokens[*top].tag.closer() == Some(token.tag)) {
                partners[opener] = index as u32;
                partners[index] = opener as u32;
            }
        }
    }
    partners
}
