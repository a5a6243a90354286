//! Turns Resid source text into graph nodes. No other crate reads source.
//!
//! `lex` finds tokens, `retag` settles what LALR(1) cannot, and the actions of `grammar.lalrpop`
//! add nodes through `build`. Where the parser stops, `mistakes` says why. Time is linear in the
//! text, errors or not, and nothing here recurses.

mod build;
mod fault;
mod lex;
mod literal;
mod mistakes;
mod retag;
mod token;
mod tokens;

lalrpop_util::lalrpop_mod!(
    #[allow(clippy::all, clippy::undocumented_unsafe_blocks)]
    grammar
);

use std::cell::Cell;

use lalrpop_util::ParseError;
use resid_graph::{Diagnostic, FileId, Graph, Literal, NodeId};

use build::Builder;
use fault::Faults;
use mistakes::Stuck;
use retag::{Level, Start};
use token::{Tag, Token};
use tokens::Tokens;

/// How deep expressions and statements may nest. Later passes recurse, and rely on it.
const MAX_NESTING: u32 = 10_000;

/// Parses a file, and gives its `Unit`. After errors, which are all independent of each other, the
/// graph holds nodes that nothing reaches.
pub fn parse_file(graph: &mut Graph, file: FileId) -> Result<NodeId, Vec<Diagnostic>> {
    parse(graph, file, Level::Declarations)
}

/// Parses a source that holds one expression, such as what a user asks the debugger to print.
pub fn parse_expression(graph: &mut Graph, file: FileId) -> Result<NodeId, Vec<Diagnostic>> {
    parse(graph, file, Level::Expression)
}

/// The literal that is written so. A saved graph keeps the text of its literals, not their values.
pub fn read_literal(text: &str) -> Option<Literal> {
    let (tokens, _) = lex::lex(text, &mut Faults::default())?;
    literal::decode(*tokens.first()?, text).ok()
}

/// The text that this piece of an f-string, between its holes, stands for.
pub fn read_format_text(text: &str) -> String {
    let token = Token {
        tag: Tag::FormatText,
        start: 0,
        end: text.len() as u32,
    };
    match literal::decode(token, text) {
        Ok(Literal::Str(decoded)) => decoded,
        _ => text.to_owned(),
    }
}

fn parse(graph: &mut Graph, file: FileId, level: Level) -> Result<NodeId, Vec<Diagnostic>> {
    // A copy, as tokens borrow the text while the graph grows.
    let source = graph.source(file).text().to_owned();
    let mut faults = Faults::default();
    let root = lex::lex(&source, &mut faults).and_then(|(list, docs)| {
        let mut tokens = Tokens::new(&source, list);
        let starts = retag::retag(&mut tokens, level);
        let too_deep = Cell::new(false);
        let builder = Builder::new(graph, file, &source, docs, &mut faults, &too_deep);
        Parser {
            tokens: &tokens,
            builder,
            too_deep: &too_deep,
        }
        .parse_all(level, &starts)
    });
    root.filter(|_| faults.is_empty())
        .ok_or_else(|| faults.into_diagnostics(file))
}

struct Parser<'s, 'g> {
    tokens: &'s Tokens<'s>,
    builder: Builder<'s, 'g>,
    too_deep: &'g Cell<bool>,
}

impl Parser<'_, '_> {
    /// Parses every token. After an error it goes on from the next statement or declaration, only
    /// to find more errors, so no token is read twice.
    fn parse_all(&mut self, level: Level, starts: &[Start]) -> Option<NodeId> {
        let whole = Start {
            index: 0,
            level,
            end: self.tokens.len(),
        };
        let mut reached = match self.parse_run(whole) {
            Ok(root) => return Some(root),
            Err(stuck) => stuck,
        };
        // Without matching braces, there is no telling where anything begins.
        if self.tokens.braces_match() {
            for &start in starts {
                if start.index > reached && !self.builder.faults.is_full() && !self.too_deep.get() {
                    reached = self.parse_run(start).err().unwrap_or(start.end);
                }
            }
        }
        None
    }

    /// Parses from a start to the end of its list, or reports the token at which that fails.
    fn parse_run(&mut self, run: Start) -> Result<NodeId, usize> {
        let goal = match run.level {
            Level::Declarations => Tag::GoalDeclarations,
            Level::Statements => Tag::GoalStatements,
            Level::Expression => Tag::GoalExpression,
        };
        let too_deep = self.too_deep;
        let list = &self.tokens.list[run.index..run.end];
        let input = list.iter().take_while(|_| !too_deep.get());
        let input = std::iter::once((0, goal, 0))
            .chain(input.map(|token| (token.start, token.tag, token.end)));
        let (index, expected) = match grammar::GoalParser::new().parse(&mut self.builder, input) {
            Ok(root) => return Ok(root),
            Err(ParseError::UnrecognizedToken {
                token: (start, ..),
                expected,
            }) => (
                run.index + list.partition_point(|token| token.start < start),
                expected,
            ),
            Err(ParseError::UnrecognizedEof { expected, .. }) => (run.end, expected),
            Err(_) => (run.end, Vec::new()),
        };
        let stuck = Stuck {
            tokens: self.tokens,
            index,
            expected,
        };
        if let Some(fault) = stuck.fault().filter(|_| !too_deep.get()) {
            self.builder.faults.report(fault);
        }
        Err(index)
    }
}
