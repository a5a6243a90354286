//! The style: where each construct has spaces, may break and is indented.

use std::cell::Cell;

use pretty::DocAllocator;
use resid_graph::{Kind, NodeId};

use super::gaps::{Doc, Gaps, Space};
use super::pieces::{Piece, Tree};
use crate::token::Tag;

const INDENT: isize = 4;
/// Deeper code is indented no further, so that the text stays in proportion to the program.
const MOST_INDENTS: usize = 24;
/// A last argument with brackets of its own breaks alone, if those before it have at most so many bytes.
const HUGGED_AFTER: usize = 40;
/// A chain of so many method calls may break before each.
const LEAST_CHAIN: usize = 3;

pub(super) struct Layout<'a> {
    tree: Tree<'a>,
    gaps: Gaps<'a>,
    indents: Cell<usize>,
}

/// The pieces between a pair of a node's own brackets.
#[derive(Clone, Copy)]
struct Brackets<'p> {
    open: usize,
    inside: &'p [Piece],
    close: usize,
}

impl<'a> Layout<'a> {
    pub fn new(tree: Tree<'a>, gaps: Gaps<'a>) -> Self {
        let indents = Cell::new(0);
        Self {
            tree,
            gaps,
            indents,
        }
    }

    pub fn unit(&self, unit: NodeId) -> Doc<'a> {
        let (pieces, end) = (self.tree.pieces(unit), self.tree.tokens.len());
        let is_blank = self.tree.tokens.source.trim().is_empty();
        let last_break = if is_blank { Space::None } else { Space::Break };
        let (comments, line_end) = self.gaps.closing(end.checked_sub(1), end, last_break);
        self.lines(&pieces, Space::None) + comments + line_end
    }

    fn nil(&self) -> Doc<'a> {
        self.gaps.arena.nil()
    }

    fn token(&self, index: usize) -> Doc<'a> {
        self.gaps.arena.text(self.tree.tokens.text(index))
    }

    fn indented(&self, inside: impl FnOnce() -> Doc<'a>) -> Doc<'a> {
        let outer = self.indents.replace(self.indents.get() + 1);
        let doc = inside();
        self.indents.set(outer);
        doc.nest(if outer < MOST_INDENTS { INDENT } else { 0 })
    }

    fn piece(&self, piece: &Piece) -> Doc<'a> {
        let Some(node) = piece.node else {
            return self.token(piece.first());
        };
        let (tree, graph) = (self.tree, self.tree.graph);
        match graph.kind(node) {
            Kind::FStr => self.gaps.arena.text(graph.source_text(node)),
            Kind::Bin if !graph.name_text(node).starts_with("..") => {
                let tier = |node| (graph.kind(node), tier_of(graph.name_text(node)));
                let pieces = tree.chain(node, |operand| tier(operand) == tier(node));
                self.chain(node, &pieces, Space::BreakOrOne, |_| true)
            }
            Kind::Tern => self.chain(node, &self.conditionals(node), Space::BreakOrOne, |_| true),
            Kind::MCall => {
                let pieces = tree.chain(node, |operand| graph.kind(operand) == Kind::MCall);
                let is_dot = |tag| tag == Tag::Dot;
                match pieces.iter().filter(|it| is_dot(tree.tag(it))).count() {
                    LEAST_CHAIN.. => self.chain(node, &pieces, Space::BreakOrNone, is_dot),
                    _ => self.row(node, &pieces),
                }
            }
            Kind::IfX | Kind::OrElse if self.has_blocks_in_line(node) => {
                let is_else = |tag| matches!(tag, Tag::Else | Tag::BranchElse);
                self.chain(node, &self.conditionals(node), Space::BreakOrOne, is_else)
            }
            Kind::SumType => self.sum(node),
            _ => self.row(node, &tree.pieces(node)),
        }
    }

    /// Whether the blocks of a choice have no line breaks to give, so that only its `else` has.
    fn has_blocks_in_line(&self, node: NodeId) -> bool {
        let is_block = |piece: &&Piece| self.tree.kind(piece) == Some(Kind::BExpr);
        let pieces = self.conditionals(node);
        pieces.iter().filter(is_block).all(|it| self.is_in_line(it))
    }

    /// Whether no part of an operand begins a line.
    fn is_in_line(&self, piece: &Piece) -> bool {
        let mut parts = piece.node.into_iter().flat_map(|it| self.tree.pieces(it));
        parts.all(|part| part.node.is_none() || !self.gaps.begins_line(part.first()))
    }

    /// `a ? b : c ? d : e` as one row, and likewise `else if`.
    fn conditionals(&self, node: NodeId) -> Vec<Piece> {
        let (mut pieces, kind) = (self.tree.pieces(node), self.tree.graph.kind(node));
        while let Some(rest) = pieces.pop_if(|last| self.tree.kind(last) == Some(kind)) {
            pieces.extend(self.tree.pieces(rest.node.expect("it has a kind")));
        }
        pieces
    }

    /// Pieces that may break before the own tokens that begin a link, all or none.
    fn chain(
        &self,
        node: NodeId,
        pieces: &[Piece],
        space: Space,
        begins_link: impl Fn(Tag) -> bool,
    ) -> Doc<'a> {
        let mut links =
            pieces.chunk_by(|_, next| next.node.is_some() || !begins_link(self.tree.tag(next)));
        let head = self.row(node, links.next().unwrap_or_default());
        let link = |link: &[Piece]| {
            let touches_number = self.tree.tokens.before(link[0].first()) == Tag::Int;
            let space = match space {
                // The comment stays behind its operator.
                _ if self.gaps.has_comment_ending_line(link[0].first() + 1) => Space::One,
                _ if touches_number => Space::BreakOrOne,
                _ => space,
            };
            self.indented(|| self.gaps.before(link[0].first(), space) + self.row(node, link))
        };
        (head + self.gaps.arena.concat(links.map(link))).group()
    }

    /// A sum that does not fit has a line for each variant.
    fn sum(&self, node: NodeId) -> Doc<'a> {
        let pieces = self.tree.pieces(node);
        let is_variant = |piece: &Piece| self.tree.kind(piece) == Some(Kind::Variant);
        let (head, variants) = pieces.split_at(pieces.iter().position(is_variant).unwrap_or(0));
        let line = |line: &[Piece]| {
            self.gaps.before(line[0].first(), Space::BreakOrOne) + self.row(node, line)
        };
        let lines = variants.chunk_by(|_, next| self.tree.tag(next) != Tag::Or);
        self.row(node, head)
            + self
                .indented(|| self.gaps.arena.concat(lines.map(line)))
                .group()
    }

    /// Pieces one after another, which break only inside their brackets.
    fn row(&self, node: NodeId, mut pieces: &[Piece]) -> Doc<'a> {
        let (mut doc, mut previous) = (self.nil(), None);
        while let Some(piece) = pieces.first() {
            let close = self
                .tree
                .tag(piece)
                .closer()
                .and(self.tree.tokens.partner(piece.first()));
            let length = close.map_or(0, |close| pieces.partition_point(|it| it.first() < close));
            let next = || match close {
                Some(close) => {
                    let (open, inside) = (piece.first(), &pieces[1..length]);
                    self.brackets(
                        node,
                        Brackets {
                            open,
                            inside,
                            close,
                        },
                    )
                }
                None => self.piece(piece),
            };
            doc += match previous.map(|previous| self.space_between(node, previous, piece)) {
                None => next(),
                Some(space @ Space::BreakOrOne) => self
                    .indented(|| self.gaps.before(piece.first(), space) + next())
                    .group(),
                Some(space) if self.continues_line(piece) => {
                    self.gaps.before(piece.first(), space).nest(INDENT) + next()
                }
                Some(space) => self.gaps.before(piece.first(), space) + next(),
            };
            previous = Some(&pieces[length]);
            pieces = &pieces[length + 1..];
        }
        doc
    }

    /// Whether a piece is indented, if a comment has pushed it to the next line.
    fn continues_line(&self, piece: &Piece) -> bool {
        let first = self.tree.tokens.tag(piece.first());
        !matches!(first, Tag::BlockOpen | Tag::BraceOpen | Tag::BranchElse)
    }

    fn space_between(&self, node: NodeId, left: &Piece, right: &Piece) -> Space {
        use Tag::*;
        let (graph, tokens) = (self.tree.graph, self.tree.tokens);
        let kind = graph.kind(node);
        let is_statement = matches!(kind, Kind::If | Kind::While | Kind::For | Kind::With);
        let is_body =
            is_statement && right.node.is_some() && self.tree.kind(right) != Some(Kind::Block);
        match (self.tree.tag(left), self.tree.tag(right)) {
            // A point beside a number would become part of it.
            (_, Dot) if tokens.tag(left.last()) == Int => Space::One,
            (_, Dot | DotDot | DotDotEq) if tokens.text(left.last()).ends_with('.') => Space::One,
            (_, Comma | Semicolon | Dot | Try | SquareOpen | DotDot | DotDotEq) => Space::None,
            (At | Dot | DotDot | DotDotEq, _) => Space::None,
            (Comma, _) => Space::One,
            (_, Colon) if kind != Kind::Tern => Space::None,
            (If | IfStatement | While | For | With | Str, ParenOpen) => Space::One,
            (_, ParenOpen) => Space::None,
            (_, BranchElse) if tokens.tag(left.last()) != BraceClose => Space::Break,
            (BranchElse, _) if self.tree.kind(right) == Some(Kind::If) => Space::One,
            (ParenClose | BranchElse, _) if is_body => Space::BreakOrOne,
            (ParenClose, _) if kind == Kind::IfX && self.is_in_line(right) => Space::BreakOrOne,
            _ if matches!(kind, Kind::Un | Kind::Cast | Kind::Annotation) => Space::None,
            _ => Space::One,
        }
    }

    fn brackets(&self, node: NodeId, brackets: Brackets) -> Doc<'a> {
        use Kind::*;
        let tokens = self.tree.tokens;
        let is_brace = tokens.tag(brackets.close) == Tag::BraceClose;
        match self.tree.graph.kind(node) {
            _ if brackets.inside.is_empty() => {
                self.enclosed(brackets, None, Space::None, || self.nil())
            }
            Block if self.is_short_body(brackets) => self.spread(brackets, Space::BreakOrOne),
            Block | Sandbox | BDecl if is_brace => self.spread(brackets, Space::Break),
            BExpr if self.is_lone_lambda_result(brackets) => {
                let inside = || {
                    self.gaps.before(brackets.open + 1, Space::BreakOrOne)
                        + self.row(node, brackets.inside)
                };
                self.enclosed(brackets, None, Space::BreakOrOne, inside)
                    .group()
            }
            BExpr | Match => self.as_written(node, brackets),
            RecordType if tokens.before(brackets.close) == Tag::Semicolon => {
                self.spread(brackets, Space::BreakOrOne)
            }
            Struct if tokens.tag(brackets.open + 1) == Tag::Dot => {
                self.list(node, brackets, Space::BreakOrNone)
            }
            Struct | RecordType | Instance | Destr if is_brace => {
                self.list(node, brackets, Space::BreakOrOne)
            }
            Call | CallV | MCall if tokens.before(brackets.open) != Tag::Reverse => {
                self.arguments(node, brackets)
            }
            Fn | Proto | Import | List | Set | Map => self.list(node, brackets, Space::BreakOrNone),
            _ => self.tight(node, brackets),
        }
    }

    /// The brackets around what `inside` gives, which ends with `last` or else with all the pieces.
    fn enclosed(
        &self,
        brackets: Brackets,
        last: Option<usize>,
        space: Space,
        inside: impl FnOnce() -> Doc<'a>,
    ) -> Doc<'a> {
        let Brackets { open, close, .. } = brackets;
        let (comments, end) = self.gaps.closing(last.or(Some(close - 1)), close, space);
        self.token(open) + self.indented(|| inside() + comments) + end + self.token(close)
    }

    /// Brackets that never break, and so indent nothing.
    fn tight(&self, node: NodeId, brackets: Brackets) -> Doc<'a> {
        let Brackets {
            open,
            inside,
            close,
        } = brackets;
        let inside = self.without_trailing_comma(inside);
        let (comments, end) = self
            .gaps
            .closing(inside.last().map(Piece::last), close, Space::None);
        let start = self.token(open) + self.gaps.before(open + 1, Space::None).nest(INDENT);
        start + self.row(node, inside) + comments.nest(INDENT) + end + self.token(close)
    }

    /// Statements, declarations or fields.
    fn spread(&self, brackets: Brackets, space: Space) -> Doc<'a> {
        self.enclosed(brackets, None, space, || self.lines(brackets.inside, space))
            .group()
    }

    fn lines(&self, pieces: &[Piece], first: Space) -> Doc<'a> {
        let mut doc = self.nil();
        for (position, piece) in pieces.iter().enumerate() {
            let space = match position.checked_sub(1).map(|it| &pieces[it]) {
                Some(previous) if self.tree.tag(previous) == Tag::Pub => Space::One,
                Some(previous) if self.tree.kind(previous) == Some(Kind::Annotation) => {
                    Space::Break
                }
                Some(_) if self.tree.tag(piece) == Tag::Semicolon => Space::None,
                Some(_) if first != Space::BreakOrOne => Space::Paragraph,
                _ => first,
            };
            doc += self.gaps.before(piece.first(), space) + self.piece(piece);
        }
        doc
    }

    /// Whether a block is one simple statement on its header's line, with no `else` on either side.
    fn is_short_body(&self, brackets: Brackets) -> bool {
        use Kind::{Brk, Cont, Discard, EStmt, Ret};
        let tokens = self.tree.tokens;
        let header = tokens.before_group(brackets.open.wrapping_sub(1));
        let has_plain_header = header.is_some_and(|at| {
            matches!(tokens.tag(at), Tag::IfStatement | Tag::While | Tag::For)
                && tokens.before(at) != Tag::BranchElse
        });
        let is_simple = |it| matches!(self.tree.kind(it), Some(Ret | Brk | Cont | EStmt | Discard));
        has_plain_header
            && !self.gaps.begins_line(brackets.open + 1)
            && tokens.tag(brackets.close + 1) != Tag::BranchElse
            && matches!(brackets.inside, [only] if is_simple(only))
    }

    fn is_lone_lambda_result(&self, brackets: Brackets) -> bool {
        let tokens = self.tree.tokens;
        let header = tokens.before_group(brackets.open.wrapping_sub(1));
        let operands = brackets.inside.iter().filter(|it| it.node.is_some());
        header.is_some_and(|at| tokens.tag(at) == Tag::Lambda) && operands.count() == 1
    }

    /// A debugger stops at an arm or a result that begins a line, so those begin one if they do now.
    fn as_written(&self, node: NodeId, brackets: Brackets) -> Doc<'a> {
        let is_match = self.tree.graph.kind(node) == Kind::Match;
        let inside = self.without_trailing_comma(brackets.inside);
        let items = Vec::from_iter(inside.chunk_by(|_, next| next.node.is_none()));
        let begins_line = |item: &[Piece]| self.gaps.begins_line(item[0].first());
        let is_spread = items.iter().any(|item| begins_line(item));
        let item = |(position, item): (usize, &&[Piece])| {
            let is_binding = !is_match && position + 1 < items.len();
            let space = match begins_line(item) || is_binding && is_spread {
                true if position == 0 => Space::Break,
                true => Space::Paragraph,
                false => Space::One,
            };
            self.gaps.before(item[0].first(), space) + self.row(node, item)
        };
        let all = || self.gaps.arena.concat(items.iter().enumerate().map(item));
        let last = inside.last().map(Piece::last);
        if is_spread {
            let comma = if is_match { "," } else { "" };
            return self.enclosed(brackets, last, Space::Break, || all().append(comma));
        }
        let (comments, end) = self.gaps.closing(last, brackets.close, Space::One);
        self.token(brackets.open) + all() + comments.nest(INDENT) + end + self.token(brackets.close)
    }

    fn arguments(&self, node: NodeId, brackets: Brackets) -> Doc<'a> {
        use Kind::{Lambda, List, Map, Match, Set, Spawn, Struct};
        let (graph, tokens) = (self.tree.graph, self.tree.tokens);
        let is_open = |piece: &Piece| {
            let has_parts = piece.node.is_some_and(|it| !graph.operands(it).is_empty());
            has_parts
                && matches!(
                    self.tree.kind(piece),
                    Some(Lambda | Match | Spawn | Struct | List | Map | Set)
                )
        };
        let hugs = self
            .without_trailing_comma(brackets.inside)
            .split_last()
            .is_some_and(|(last, others)| {
                let lengths = (brackets.open + 1..last.first()).map(|at| tokens.text(at).len());
                is_open(last)
                    && !others.iter().any(is_open)
                    && lengths.take(HUGGED_AFTER + 1).sum::<usize>() <= HUGGED_AFTER
            });
        match hugs {
            true => self.tight(node, brackets),
            false => self.list(node, brackets, Space::BreakOrNone),
        }
    }

    /// Items on one line, or else on a line each with a trailing comma. Literals fill their lines.
    fn list(&self, node: NodeId, brackets: Brackets, padding: Space) -> Doc<'a> {
        let inside = self.without_trailing_comma(brackets.inside);
        let items = inside.split_inclusive(|piece| self.tree.tag(piece) == Tag::Comma);
        let is_small = |piece: &Piece| {
            let is_text = matches!(
                self.tree.tokens.tag(piece.last()),
                Tag::Str | Tag::RawStr | Tag::ByteStr
            );
            piece.node.is_none()
                || !is_text && matches!(self.tree.kind(piece), Some(Kind::Lit | Kind::Un))
        };
        let fills = self.tree.graph.kind(node) == Kind::List && inside.iter().all(is_small);
        let item = |(position, item): (usize, &[Piece])| {
            let space = match (position, fills) {
                (0, _) => padding,
                (_, true) => Space::Fill,
                _ => Space::BreakOrOne,
            };
            self.gaps.before(item[0].first(), space) + self.row(node, item)
        };
        let comma = self.gaps.arena.text(",").flat_alt(self.nil());
        let all = || self.gaps.arena.concat(items.enumerate().map(item)) + comma;
        self.enclosed(brackets, inside.last().map(Piece::last), padding, all)
            .group()
    }

    fn without_trailing_comma<'p>(&self, pieces: &'p [Piece]) -> &'p [Piece] {
        match pieces {
            [rest @ .., last] if self.tree.tag(last) == Tag::Comma => rest,
            _ => pieces,
        }
    }
}

/// The first operator of those that bind as tightly as this one.
fn tier_of(operator: &str) -> &str {
    match operator {
        "/" | "%" => "*",
        "-" => "+",
        ">>" => "<<",
        "<=" | ">" | ">=" => "<",
        "!=" => "==",
        _ => operator,
    }
}
