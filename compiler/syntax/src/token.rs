//! The tokens: those that logos finds, and those that only their position can identify.

use logos::{Lexer, Logos};

/// A token's kind, and its bytes in the source.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Token {
    pub tag: Tag,
    pub start: u32,
    pub end: u32,
}

impl Token {
    pub fn text(self, source: &str) -> &str {
        &source[self.start as usize..self.end as usize]
    }
}

/// The kind of a token. Variants without a pattern are given by `lex` or `retag`.
#[derive(Logos, Clone, Copy, Debug, PartialEq, Eq)]
#[logos(skip r"[ \t\r\n]+")]
pub(crate) enum Tag {
    #[regex(r"//[^\n]*", allow_greedy = true)]
    LineComment,
    #[token("/*", block_comment)]
    BlockComment,

    /// An identifier in lower case.
    #[regex(r"[a-zA-Z_\u{80}-\u{10FFFF}][a-zA-Z0-9_\u{80}-\u{10FFFF}]*")]
    Lower,
    /// A capitalised identifier, with its qualifier if it has one.
    Upper,
    #[token("_", priority = 10)]
    Underscore,

    #[regex(r"[0-9]", number)]
    Int,
    Float,
    Dec,
    #[token("'", |lexer| quoted(lexer, b'\''))]
    Char,
    #[token("\"", |lexer| quoted(lexer, b'"'))]
    Str,
    #[token("r\"", |lexer| quoted(lexer, b'"'))]
    RawStr,
    #[token("b\"", |lexer| quoted(lexer, b'"'))]
    ByteStr,
    #[token("#location")]
    Location,
    #[token("true")]
    True,
    #[token("false")]
    False,

    #[token("f\"")]
    FormatStart,
    FormatText,
    HoleOpen,
    /// A format spec, with its colon.
    Spec,
    HoleClose,
    FormatEnd,

    /// `if` as a value.
    #[token("if")]
    If,
    /// `else` as a fallback.
    #[token("else")]
    Else,
    #[token("for")]
    For,
    #[token("while")]
    While,
    #[token("break")]
    Break,
    #[token("continue")]
    Continue,
    #[token("return")]
    Return,

    // Words that are names everywhere but in their own position.
    As,
    Behavior,
    Closure,
    Fold,
    Import,
    In,
    Lambda,
    Match,
    Needs,
    Pub,
    Reduce,
    Requires,
    Residual,
    Reverse,
    Rt,
    Sandbox,
    Spawn,
    Test,
    Type,
    Using,
    Where,
    With,

    /// `if` as a statement.
    IfStatement,
    /// The `else` of an `if`.
    BranchElse,
    /// The `{` of a statement block.
    BlockOpen,
    /// The `(` of a cast.
    CastOpen,
    /// The first token of a type that a declared name follows.
    TypeStart,
    /// The first token of a pattern that `=` follows.
    PatternStart,
    /// Postfix `?`.
    Try,

    #[token("..=")]
    DotDotEq,
    #[token("..")]
    DotDot,
    #[token(".")]
    Dot,
    #[token("<<")]
    Shl,
    #[token("<=")]
    LessEq,
    #[token("<")]
    Less,
    #[token(">>")]
    Shr,
    #[token(">=")]
    GreaterEq,
    #[token(">")]
    Greater,
    #[token("==")]
    EqEq,
    #[token("=>")]
    Arrow,
    #[token("=")]
    Eq,
    #[token("!=")]
    NotEq,
    #[token("!")]
    Bang,
    #[token("&&")]
    AndAnd,
    #[token("&")]
    And,
    #[token("||")]
    OrOr,
    #[token("|")]
    Or,
    #[token("+")]
    Plus,
    #[token("-")]
    Minus,
    #[token("*")]
    Star,
    #[token("/")]
    Slash,
    #[token("%")]
    Percent,
    #[token("~")]
    Tilde,
    #[token("^")]
    Caret,
    #[token("?")]
    Question,
    #[token(":")]
    Colon,
    #[token(",")]
    Comma,
    #[token(";")]
    Semicolon,
    #[token("(")]
    ParenOpen,
    #[token(")")]
    ParenClose,
    #[token("{")]
    BraceOpen,
    #[token("}")]
    BraceClose,
    #[token("[")]
    SquareOpen,
    #[token("]")]
    SquareClose,
    #[token("@")]
    At,

    // Each stands before the input, and tells the one parser what to read.
    GoalDeclarations,
    GoalStatements,
    GoalExpression,

    /// What `mend` has put in the place of faulty text.
    #[regex(r"\x01+")]
    Unread,
    /// Text that the lexer has already refused.
    Invalid,
    /// What lies before the first token and after the last.
    Nothing,
}

impl Tag {
    /// The bracket that closes this one.
    pub fn closer(self) -> Option<Tag> {
        match self {
            Tag::ParenOpen | Tag::CastOpen => Some(Tag::ParenClose),
            Tag::BraceOpen | Tag::BlockOpen => Some(Tag::BraceClose),
            Tag::SquareOpen => Some(Tag::SquareClose),
            Tag::HoleOpen => Some(Tag::HoleClose),
            _ => None,
        }
    }

    pub fn is_closer(self) -> bool {
        use Tag::*;
        matches!(self, ParenClose | BraceClose | SquareClose | HoleClose)
    }

    pub fn is_identifier(self) -> bool {
        matches!(self, Tag::Lower | Tag::Upper)
    }

    pub fn is_keyword(self) -> bool {
        use Tag::*;
        matches!(
            self,
            If | Else | For | While | Break | Continue | Return | True | False
        )
    }

    pub fn is_literal(self) -> bool {
        use Tag::*;
        matches!(
            self,
            Int | Float
                | Dec
                | Char
                | Str
                | RawStr
                | ByteStr
                | FormatStart
                | Location
                | True
                | False
        )
    }

    pub fn is_prefix_operator(self) -> bool {
        matches!(self, Tag::Minus | Tag::Plus | Tag::Bang | Tag::Tilde)
    }

    pub fn starts_expression(self) -> bool {
        use Tag::*;
        self.is_identifier()
            || self.is_literal()
            || self.is_prefix_operator()
            || matches!(
                self,
                ParenOpen | CastOpen | SquareOpen | BraceOpen | If | Match | Lambda | Spawn | Rt
            )
    }
}

/// Takes the rest of a comment. One that never ends takes the rest of the file, and fails.
fn block_comment(lexer: &mut Lexer<Tag>) -> bool {
    let end = lexer.remainder().find("*/");
    lexer.bump(end.map_or(lexer.remainder().len(), |end| end + 2));
    end.is_some()
}

/// Takes the rest of a quoted literal. A character ends with its line, a string with the file.
fn quoted(lexer: &mut Lexer<Tag>, quote: u8) -> bool {
    let rest = lexer.remainder().as_bytes();
    let mut at = 0;
    while at < rest.len() && rest[at] != quote && (quote, rest[at]) != (b'\'', b'\n') {
        at += if rest[at] == b'\\' { 2 } else { 1 };
    }
    let closed = rest.get(at) == Some(&quote);
    lexer.bump((at + usize::from(closed)).min(rest.len()));
    closed
}

/// Takes the rest of a number, and any letters that touch it, so that `3e8` is refused whole.
fn number(lexer: &mut Lexer<Tag>) {
    fn word(text: &str) -> usize {
        let continues = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
        text.bytes().take_while(continues).count()
    }
    lexer.bump(word(lexer.remainder()));
    let rest = lexer.remainder();
    let decimal = lexer.slice().bytes().all(|byte| byte.is_ascii_digit());
    if decimal && rest.starts_with('.') && !rest.starts_with("..") {
        lexer.bump(1 + word(&rest[1..]));
    }
}
