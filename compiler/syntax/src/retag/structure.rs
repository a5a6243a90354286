//! Follows declarations, statements and expressions, to tag the words and braces whose meaning
//! depends on which of them they are in.

use crate::token::Tag;
use crate::tokens::Tokens;

/// What a file or a pair of brackets holds.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Level {
    Declarations,
    Statements,
    Expression,
}

/// A token that begins a statement or a declaration: a place where parsing can resume.
#[derive(Clone, Copy)]
pub(crate) struct Start {
    pub index: usize,
    pub level: Level,
    /// The index of the brace that ends the enclosing list, or the number of tokens.
    pub end: usize,
}

/// A pair of brackets that the pass is inside.
struct Frame {
    level: Level,
    end: usize,
    /// The next token begins a statement or a declaration.
    at_start: bool,
    /// The current declaration has had only `pub` and annotations so far.
    at_head: bool,
    /// The keyword of the current declaration, or the `=` of one that has none.
    declaration: Tag,
    /// A statement or a declaration begins after the closing bracket.
    start_follows: bool,
}

impl Frame {
    fn new(level: Level, end: usize, start_follows: bool) -> Self {
        Frame {
            level,
            end,
            at_start: level != Level::Expression,
            at_head: false,
            declaration: Tag::Nothing,
            start_follows,
        }
    }
}

pub(super) fn tag_structure(tokens: &mut Tokens, level: Level) -> Vec<Start> {
    let mut starts = Vec::new();
    let mut outer: Vec<Frame> = Vec::new();
    let mut frame = Frame::new(level, tokens.len(), false);
    for index in 0..tokens.len() {
        if index == frame.end {
            while let Some(parent) = outer.pop_if(|_| index == frame.end) {
                frame = Frame {
                    at_start: frame.start_follows,
                    ..parent
                };
            }
            continue;
        }
        if frame.at_start && tokens.tag(index) != Tag::Else {
            starts.push(Start {
                index,
                level: frame.level,
                end: frame.end,
            });
            frame.at_head = frame.level == Level::Declarations;
            frame.declaration = Tag::Nothing;
        }
        let tag = positional_tag(tokens, index, &frame);
        tokens.retag(index, tag);
        let inner = opened_frame(tokens, index, &frame);
        advance(&mut frame, tag, tokens.before(index));
        if let Some(inner) = inner {
            outer.push(std::mem::replace(&mut frame, inner));
        }
    }
    starts
}

fn advance(frame: &mut Frame, tag: Tag, before: Tag) {
    frame.at_start = match frame.level {
        Level::Declarations => tag == Tag::Semicolon,
        Level::Statements => tag == Tag::Semicolon || (frame.at_start && tag == Tag::BranchElse),
        Level::Expression => false,
    };
    let in_annotation = before == Tag::At || tag == Tag::ParenOpen;
    frame.at_head &= in_annotation || matches!(tag, Tag::Pub | Tag::At);
    let says_what_follows = matches!(
        tag,
        Tag::Type | Tag::Behavior | Tag::Sandbox | Tag::Import | Tag::Eq
    );
    if says_what_follows && frame.declaration == Tag::Nothing {
        frame.declaration = tag;
    }
}

/// The frame of the brackets that open at `index`, if any do.
fn opened_frame(tokens: &Tokens, index: usize, frame: &Frame) -> Option<Frame> {
    let tag = tokens.tag(index);
    tag.closer()?;
    let end = match tokens.partner(index) {
        Some(end) => end,
        None if tag.closer() == Some(Tag::BraceClose) => frame.end,
        None => return None,
    };
    let declares = frame.level == Level::Declarations;
    let ends_declaration = declares && !matches!(frame.declaration, Tag::Type | Tag::Eq);
    Some(match tag {
        Tag::BlockOpen => Frame::new(Level::Statements, end, frame.at_start || declares),
        Tag::BraceOpen if declares && frame.declaration == Tag::Sandbox => {
            Frame::new(Level::Declarations, end, true)
        }
        Tag::BraceOpen => Frame::new(Level::Expression, end, ends_declaration),
        _ => {
            let is_header =
                frame.level == Level::Statements && heads_statement(tokens.before(index));
            Frame::new(Level::Expression, end, is_header)
        }
    })
}

pub(super) fn heads_statement(tag: Tag) -> bool {
    matches!(tag, Tag::IfStatement | Tag::While | Tag::For | Tag::With)
}

fn positional_tag(tokens: &Tokens, index: usize, frame: &Frame) -> Tag {
    let begins_statement = frame.at_start && frame.level == Level::Statements;
    match tokens.tag(index) {
        Tag::If if begins_statement => Tag::IfStatement,
        Tag::Else if frame.at_start || follows_branch(tokens, index) => Tag::BranchElse,
        Tag::BraceOpen if begins_statement || opens_body(tokens, index, frame) => Tag::BlockOpen,
        Tag::Upper if is_reverse(tokens, index) => Tag::Reverse,
        Tag::Upper if frame.level != Level::Declarations && is_pattern(tokens, index) => {
            Tag::PatternStart
        }
        Tag::Lower => match tokens.before(index) {
            Tag::Dot => Tag::Lower,
            Tag::At => annotation_word(tokens.text(index)),
            _ if frame.level == Level::Declarations => declaration_word(tokens, index, frame)
                .unwrap_or_else(|| expression_word(tokens, index, frame)),
            _ => expression_word(tokens, index, frame),
        },
        tag => tag,
    }
}

/// The tag before the round brackets that end just before `index`.
pub(super) fn head_of_parens(tokens: &Tokens, index: usize) -> Tag {
    if tokens.before(index) != Tag::ParenClose {
        return Tag::Nothing;
    }
    tokens
        .before_group(index - 1)
        .map_or(Tag::Nothing, |head| tokens.tag(head))
}

/// Whether `if (..) {..}` ends just before `index`.
fn follows_branch(tokens: &Tokens, index: usize) -> bool {
    tokens.before(index) == Tag::BraceClose
        && tokens
            .partner(index - 1)
            .is_some_and(|open| head_of_parens(tokens, open) == Tag::If)
}

/// Whether the brace at `index` opens the body of a function, a test or a `spawn`.
fn opens_body(tokens: &Tokens, index: usize, frame: &Frame) -> bool {
    let in_function = frame.level == Level::Declarations && frame.declaration == Tag::Nothing;
    (in_function && matches!(tokens.before(index), Tag::ParenClose | Tag::Str))
        || head_of_parens(tokens, index) == Tag::Spawn
}

fn is_reverse(tokens: &Tokens, index: usize) -> bool {
    matches!(tokens.tag(index.wrapping_sub(2)), Tag::Using | Tag::Reverse)
        && tokens.text(index) == "Reverse"
}

fn is_pattern(tokens: &Tokens, index: usize) -> bool {
    let next = index + 1;
    let after = tokens
        .skip(next, Tag::ParenOpen)
        .max(tokens.skip(next, Tag::BraceOpen));
    let begins_condition = tokens.before(index) == Tag::ParenOpen
        && matches!(
            tokens.before(index - 1),
            Tag::If | Tag::IfStatement | Tag::While
        );
    (after > next || begins_condition) && tokens.tag(after) == Tag::Eq
}

fn annotation_word(word: &str) -> Tag {
    match word {
        "requires" => Tag::Requires,
        "needs" => Tag::Needs,
        "fold" => Tag::Fold,
        "reduce" => Tag::Reduce,
        "residual" => Tag::Residual,
        _ => Tag::Lower,
    }
}

fn declaration_word(tokens: &Tokens, index: usize, frame: &Frame) -> Option<Tag> {
    let before = tokens.before(index);
    match tokens.text(index) {
        "pub" if frame.at_head => Some(Tag::Pub),
        "type" if frame.at_head => Some(Tag::Type),
        "import" if frame.at_head => Some(Tag::Import),
        "behavior" if frame.at_head => Some(Tag::Behavior),
        "sandbox" if frame.at_head => Some(Tag::Sandbox),
        "test" if frame.at_head => Some(Tag::Test),
        "as" if before == Tag::Str => Some(Tag::As),
        "where" if frame.declaration == Tag::Type => {
            matches!(before, Tag::Upper | Tag::ParenClose).then_some(Tag::Where)
        }
        _ if frame.declaration == Tag::Nothing => Some(Tag::Lower),
        _ => None,
    }
}

fn expression_word(tokens: &Tokens, index: usize, frame: &Frame) -> Tag {
    let (before, next) = (tokens.before(index), tokens.tag(index + 1));
    let after_parens = match next {
        Tag::ParenOpen => tokens.tag(tokens.skip(index + 1, next)),
        _ => Tag::Nothing,
    };
    match tokens.text(index) {
        _ if before == Tag::Upper => Tag::Lower,
        "in" if matches!(before, Tag::Lower | Tag::Underscore) => Tag::In,
        "with" if frame.at_start && next == Tag::ParenOpen => Tag::With,
        "using" if next == Tag::Eq && is_override(tokens, index, frame) => Tag::Using,
        "lambda" if next == Tag::ParenOpen => Tag::Lambda,
        "spawn" if after_parens == Tag::BraceOpen => Tag::Spawn,
        "match" if next.is_identifier() || next.is_literal() => Tag::Match,
        "match" if matches!(after_parens, Tag::BraceOpen | Tag::Dot | Tag::SquareOpen) => {
            Tag::Match
        }
        "rt" if is_rt_operand(next) => Tag::Rt,
        _ => Tag::Lower,
    }
}

/// Whether `using = ` begins an argument, rather than a field, and a name follows it.
fn is_override(tokens: &Tokens, index: usize, frame: &Frame) -> bool {
    matches!(tokens.before(index), Tag::ParenOpen | Tag::Comma)
        && tokens.tag(frame.end) == Tag::ParenClose
        && tokens.tag(index + 2).is_identifier()
}

/// `rt -4` subtracts from a variable called `rt`.
fn is_rt_operand(tag: Tag) -> bool {
    tag.is_identifier()
        || tag.is_literal()
        || matches!(tag, Tag::ParenOpen | Tag::SquareOpen | Tag::Bang | Tag::If)
}
