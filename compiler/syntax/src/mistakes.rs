//! Says what is wrong where the parser stopped. Habits from other languages are recognised by the
//! tokens around that place; anything else gets "expected .., found ..".

mod unexpected;

use crate::fault::{BAD_REDUCE, Fault, INTERNAL_NAME, WRONG_CASE, quote};
use crate::token::{Tag, Token};
use crate::tokens::Tokens;

pub(crate) const REDUCE_FORMS: &str =
    "write `@reduce(steps = 1000000)` or `@reduce(steps = unbounded)`";
const NO_ASSIGNMENT: &str =
    "bind the new value to a new name, as in `Int next = n + 1;`, or pass it to a tail call";

/// Where the parser stopped, and the terminals of the grammar that could have stood there.
pub(crate) struct Stuck<'a> {
    pub tokens: &'a Tokens<'a>,
    pub index: usize,
    pub expected: Vec<String>,
}

impl Stuck<'_> {
    /// The error; nothing if the lexer has reported it.
    pub fn fault(&self) -> Option<Fault> {
        let recognisers = [
            Self::annotation,
            Self::foreign_operator,
            Self::foreign_type,
            Self::foreign_declaration,
            Self::misplaced_declaration,
            Self::assignment,
            Self::pattern,
            Self::wrong_case,
            Self::statement_as_value,
            Self::missing_semicolon,
        ];
        let recognised = || recognisers.iter().find_map(|recognise| recognise(self));
        (self.tag(0) != Tag::Invalid).then(|| recognised().unwrap_or_else(|| self.unexpected()))
    }

    fn tag(&self, offset: isize) -> Tag {
        self.tokens.tag(self.index.wrapping_add_signed(offset))
    }

    fn text(&self, offset: isize) -> &str {
        self.tokens.text(self.index.wrapping_add_signed(offset))
    }

    /// A nearby token; past the end, the empty place after the last one.
    fn token(&self, offset: isize) -> Token {
        let list = &self.tokens.list;
        let end = list.last().map_or(0, |last| last.end);
        let nothing = Token {
            tag: Tag::Nothing,
            start: end,
            end,
        };
        *list
            .get(self.index.wrapping_add_signed(offset))
            .unwrap_or(&nothing)
    }

    /// An error about the tokens between two offsets.
    fn about(&self, first: isize, last: isize, message: impl Into<String>) -> Fault {
        Fault::new(self.token(first).start..self.token(last).end, message)
    }

    fn expects(&self, terminal: &str) -> bool {
        self.expected
            .iter()
            .any(|name| name.trim_matches('"') == terminal)
    }

    fn touches_next(&self, offset: isize) -> bool {
        self.token(offset).end == self.token(offset + 1).start
    }

    /// The enclosing bracket, and the token before it.
    fn surroundings(&self) -> (Tag, Tag) {
        let open = self.tokens.enclosing(self.index);
        open.map_or((Tag::Nothing, Tag::Nothing), |open| {
            (self.tokens.tag(open), self.tokens.before(open))
        })
    }

    fn annotation(&self) -> Option<Fault> {
        if self.tag(-1) == Tag::Reduce || self.surroundings().1 == Tag::Reduce {
            return Some(
                self.about(0, 0, "malformed `@reduce`")
                    .code(BAD_REDUCE)
                    .help(REDUCE_FORMS),
            );
        }
        if self.tag(-1) != Tag::At {
            return None;
        }
        let name = quote(&format!("@{}", self.text(0)));
        let fault = |problem: &str| self.about(-1, 0, format!("{name} {problem}"));
        Some(match self.text(0) {
            "export" | "inline" => fault("is internal to the compiler")
                .code(INTERNAL_NAME)
                .help("remove it"),
            "residual" => fault("belongs before a binding, inside a function"),
            "requires" | "needs" | "fold" | "reduce" => fault("belongs before a function"),
            word => match uncovered_feature(word) {
                Some(feature) => not_covered(self.about(-1, 0, ""), feature),
                None => fault("is not an annotation")
                    .help("there are `@requires`, `@needs`, `@fold`, `@reduce` and `@residual`"),
            },
        })
    }

    fn foreign_operator(&self) -> Option<Fault> {
        use Tag::*;
        let spelled = |first: isize| {
            self.touches_next(first)
                .then(|| (self.tag(first), self.tag(first + 1)))
        };
        let changes = |first: isize| {
            let operator = [self.text(first), self.text(first + 1)].concat();
            self.about(
                first,
                first + 1,
                format!("there is no `{operator}`: a variable never changes"),
            )
            .help(NO_ASSIGNMENT)
        };
        if let Some((Plus, Plus) | (Minus, Minus)) = spelled(-2) {
            return Some(changes(-2));
        }
        [-1, 0].into_iter().find_map(|first| {
            let absent = |help: &str| {
                let operator = [self.text(first), self.text(first + 1)].concat();
                self.about(first, first + 1, format!("there is no `{operator}`")).help(help)
            };
            Some(match spelled(first)? {
                (Plus | Minus | Star | Slash | Percent | And | Or | Caret | Shl | Shr, Eq) => changes(first),
                (Minus, Greater) => absent("a result type goes before the function's name, a field is `p.row`, and a `match` arm uses `=>`"),
                (Colon, Colon) => absent("variants are used unqualified, and a module's names with `.`"),
                (EqEq | NotEq, Eq) => absent("compare with `==` or `!=`"),
                (Star, Star) => absent("there is no power operator; write a function"),
                (Dot, Int | Float) => self.about(first, first + 1, "a float needs a digit before its point").help("write `0.5`, not `.5`"),
                _ => return None,
            })
        })
    }

    fn foreign_type(&self) -> Option<Fault> {
        use Tag::*;
        let angled = "type arguments go in round brackets, as in `List(Int)`";
        match (self.tag(-2), self.tag(-1), self.tag(0), self.tag(1)) {
            (Greater | Shr, Lower, Eq, _) => Some(self.about(-2, -2, angled)),
            (_, Upper, Less, Upper) => Some(self.about(0, 0, angled)),
            (_, _, Upper, Less) => Some(self.about(1, 1, angled)),
            (TypeStart, SquareOpen, SquareClose, _) => Some(
                self.about(-2, 0, "there are no array types")
                    .help("write `List(T)`"),
            ),
            (_, _, TypeStart, _) if self.surroundings().1 == Lambda => Some(
                self.about(0, 0, "a lambda's parameters carry no types")
                    .help("they come from the closure type that is expected"),
            ),
            _ => None,
        }
    }

    /// A word in lower case where a declaration begins.
    fn foreign_declaration(&self) -> Option<Fault> {
        use Tag::*;
        let begins_statement =
            matches!(self.tag(-2), Semicolon | BlockOpen | BraceOpen | BraceClose)
                || matches!(self.tag(-3), For | With);
        let at = match (self.tag(-1), self.tag(0)) {
            (_, Lower) if self.expects("TYPE_START") && !self.expects("LOWER") => 0,
            (Lower, Lower | Upper) if begins_statement => -1,
            _ => return None,
        };
        let word = self.text(at);
        let absent = |help: &str| {
            self.about(at, at, format!("Resid has no `{word}`"))
                .help(help)
        };
        Some(match word {
            "let" | "var" | "const" | "auto" | "mut" | "val" => {
                absent("a binding begins with its type, as in `Int n = 1;`")
            }
            "fn" | "def" | "func" | "function" => {
                absent("a function begins with its result type, as in `Int twice(Int n) { .. }`")
            }
            "struct" | "class" | "typedef" => {
                absent("a record is declared as `type Pos = { Int row; Int col; };`")
            }
            "enum" => absent("a sum is declared as `type Ink = Dry | Grey(Int);`"),
            "type" | "import" => self.about(
                at,
                at,
                format!("`{word}` belongs at the top level of a file"),
            ),
            _ => match uncovered_feature(word) {
                Some(feature) if self.tag(at + 1) == Upper => {
                    not_covered(self.about(at, at, ""), feature)
                }
                _ if self.names_follow(at) => self.wrong_case_at(at, "a type"),
                _ => return None,
            },
        })
    }

    /// Whether the word at this offset reads as the type in a declaration.
    fn names_follow(&self, at: isize) -> bool {
        let name = self
            .tokens
            .skip(self.index.wrapping_add_signed(at + 1), Tag::ParenOpen);
        self.tokens.tag(name) == Tag::Lower
    }

    fn misplaced_declaration(&self) -> Option<Fault> {
        let only = |terminal: &str| self.expected.len() == 1 && self.expects(terminal);
        let in_for = self.surroundings().1 == Tag::For;
        match (self.tag(-1), self.tag(0)) {
            (_, Tag::Eq | Tag::Semicolon | Tag::Colon) if in_for => Some(
                self.about(0, 0, "a `for` loop runs over a range or a list")
                    .help("write `for (Int i in 0..n)` or `for (Str word in words)`"),
            ),
            (Tag::Lower, Tag::Eq) if only("(") => Some(
                self.about(-1, 0, "there are no global variables")
                    .help("a constant is a function without parameters, as in `Int limit() { return 10; }`"),
            ),
            (Tag::Lower, Tag::ParenOpen) if only("=") => Some(self.unclosed_brace().unwrap_or_else(|| {
                self.about(-1, -1, "a function cannot be declared inside another")
                    .help("move it to the top level, or bind a `lambda`")
            })),
            (Tag::Lower, Tag::Semicolon) if only("=") && self.surroundings().0 == Tag::BlockOpen => Some(
                self.about(-1, -1, format!("{} has no value", quote(self.text(-1))))
                    .help("a variable gets its one value where it is declared"),
            ),
            _ => None,
        }
    }

    /// The block around the error, if it never ends.
    fn unclosed_brace(&self) -> Option<Fault> {
        let is_unclosed = |&index: &usize| {
            self.tokens.tag(index).closer() == Some(Tag::BraceClose)
                && self.tokens.partner(index).is_none()
        };
        let open = (0..self.index).rev().find(is_unclosed)?;
        let fault = Fault::at(
            self.tokens.list[open],
            "this `{`, or one inside it, is never closed",
        );
        Some(fault.related(self.token(-1), "a `}` is missing before here"))
    }

    fn assignment(&self) -> Option<Fault> {
        if self.tag(0) != Tag::Eq || !self.expects("==") {
            return None;
        }
        let fault = self.about(0, 0, "there is no assignment: a variable never changes");
        Some(match (self.surroundings().1, self.tag(-1)) {
            (Tag::If | Tag::IfStatement | Tag::While, _) => fault.help("to compare, write `==`"),
            (_, Tag::SquareClose) => {
                fault.help("`xs.with(i, v)` and `m.insert(k, v)` give an updated copy")
            }
            _ => fault.help(NO_ASSIGNMENT),
        })
    }

    fn pattern(&self) -> Option<Fault> {
        let wants_pattern = self.expects("_") && !self.expects("INT");
        let nested = self.tag(0) == Tag::Upper && self.tag(1) == Tag::ParenOpen;
        let has_guard = self.tag(0) == Tag::If || self.tag(0) == Tag::Or;
        if (wants_pattern && (nested || self.tag(0).is_literal()))
            || (has_guard && self.expects("=>"))
        {
            let help = "there are no literals, guards, alternatives or nesting; use `if`, or a second `match`";
            return Some(
                self.about(
                    0,
                    0,
                    "a pattern is `_`, or a variant with a name for each payload",
                )
                .help(help),
            );
        }
        (self.tag(0) == Tag::PatternStart && self.surroundings().1 == Tag::If).then(|| {
            self.about(0, 0, "an `if` that gives a value cannot take a pattern")
                .help("use `match`")
        })
    }

    fn wrong_case(&self) -> Option<Fault> {
        let (lower, upper) = (self.expects("LOWER"), self.expects("UPPER"));
        match self.tag(0) {
            Tag::Lower if upper && !lower && !self.expects("pub") => {
                Some(self.wrong_case_at(0, "a type or variant"))
            }
            Tag::Upper
                if lower && !upper && self.tag(1) != Tag::Semicolon || self.is_declared_name() =>
            {
                let name = quote(self.text(0));
                let message = format!(
                    "{name} is capitalised, so it cannot name a variable, function or field"
                );
                Some(
                    self.about(0, 0, message)
                        .code(WRONG_CASE)
                        .help("begin it with a lower-case letter"),
                )
            }
            _ => None,
        }
    }

    /// Whether a capitalised word stands where the name after a type belongs.
    fn is_declared_name(&self) -> bool {
        matches!(self.tag(0), Tag::Upper | Tag::PatternStart)
            && self.expects("LOWER")
            && self.expects("closure")
            || self.tag(0) == Tag::Upper && self.tag(1) == Tag::Colon && self.expects("TYPE_START")
    }

    fn wrong_case_at(&self, at: isize, role: &str) -> Fault {
        let word = self.text(at);
        let message = format!("{} is in lower case, so it cannot name {role}", quote(word));
        let meant = match word {
            "string" | "String" => "Str".to_owned(),
            "double" => "Float".to_owned(),
            "long" | "char" => "Int".to_owned(),
            "uint" => "UInt".to_owned(),
            _ => word
                .chars()
                .take(1)
                .flat_map(char::to_uppercase)
                .chain(word.chars().skip(1))
                .collect(),
        };
        self.about(at, at, message)
            .code(WRONG_CASE)
            .help(format!("write {}", quote(&meant)))
            .edit(self.token(at).start..self.token(at).end, meant)
    }

    fn statement_as_value(&self) -> Option<Fault> {
        use Tag::*;
        let (bracket, before) = self.surroundings();
        let is_statement = matches!(
            self.tag(0),
            Return | For | While | Break | Continue | PatternStart | Underscore
        );
        if bracket == BraceOpen
            && before == Arrow
            && (is_statement || matches!(self.tag(0), Semicolon | TypeStart))
            || self.tag(-1) == Arrow && is_statement
        {
            let help = "call a function, or take the variant apart with `if (Some(v) = e) { .. }`";
            return Some(
                self.about(
                    0,
                    0,
                    "a `match` arm is one expression, not a statement or a block",
                )
                .help(help),
            );
        }
        let is_second = self.tag(-1) == Semicolon && self.expected.len() == 1;
        let in_value_block =
            bracket == BraceOpen && matches!(before, ParenClose | Else | BranchElse);
        let lacks_result =
            self.tag(0) == BraceClose && self.expects("INT") && self.expects("TYPE_START");
        (in_value_block && (is_statement || is_second || lacks_result)).then(|| {
            self.about(
                0,
                0,
                "this block gives a value, so it holds only bindings and then one expression",
            )
            .help("leave out `return`; for other statements, use an `if` statement or a function")
        })
    }
}

/// The feature of the wider language that an annotation or a leading word belongs to.
fn uncovered_feature(word: &str) -> Option<&'static str> {
    Some(match word {
        "link" | "native" | "extern" => "native modules",
        "label" | "integrity" | "internal" | "external" | "attest" | "attested" => {
            "integrity labels and attestation"
        }
        "secret" | "declassify" => "secrets and `declassify`",
        "layout" | "word" | "register" | "packed" | "align" => "layout, word and register types",
        "device" => "devices",
        "sign" | "signed" | "provenance" => "signing and provenance records",

        _ => return None,
    })
}

fn not_covered(place: Fault, feature: &str) -> Fault {
    Fault::new(
        place.bytes,
        format!("this compiler does not cover {feature}"),
    )
}
