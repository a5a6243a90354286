//! One attempt at a text: it gives the root, or the faults that are independent of each other.

use std::cell::Cell;

use lalrpop_util::ParseError;
use resid_graph::{FileId, Graph, NodeId};

use crate::build::Builder;
use crate::fault::Faults;
use crate::grammar;
use crate::lex::Docs;
use crate::mistakes::Stuck;
use crate::retag::{Level, Start};
use crate::token::Tag;
use crate::tokens::Tokens;

/// Tokens that are ready to be parsed.
pub(crate) struct Input<'s> {
    pub tokens: Tokens<'s>,
    pub starts: Vec<Start>,
    level: Level,
    docs: Docs,
}

impl<'s> Input<'s> {
    /// Nothing after a fault that leaves the rest of the text meaningless.
    pub fn lex(
        source: &'s str,
        level: Level,
        is_mended: bool,
        faults: &mut Faults,
    ) -> Option<Self> {
        let (list, docs) = crate::lex::lex(source, is_mended, faults)?;
        let mut tokens = Tokens::new(source, list);
        Some(Self {
            starts: crate::retag::retag(&mut tokens, level),
            tokens,
            level,
            docs,
        })
    }

    /// The root, unless there are faults. Then the graph is left as it was.
    pub fn parse(
        &mut self,
        graph: &mut Graph,
        file: FileId,
        faults: &mut Faults,
    ) -> Option<NodeId> {
        let (first, too_deep) = (graph.len(), Cell::new(false));
        let docs = std::mem::take(&mut self.docs);
        let mut parser = Parser {
            tokens: &self.tokens,
            builder: Builder::new(graph, file, self.tokens.source, docs, faults, &too_deep),
            too_deep: &too_deep,
        };
        let root = parser.parse_all(self.level, &self.starts);
        let root = root.filter(|_| faults.is_empty());
        if root.is_none() {
            graph.forget_parsed_from(first);
        }
        root
    }

    /// The index of the token at which a parse stops, if it does.
    pub fn first_unparsed(&self, graph: &mut Graph, file: FileId) -> Option<usize> {
        let (faults, too_deep) = (&mut Faults::default(), &Cell::new(false));
        let (tokens, level) = (&self.tokens, self.level);
        let builder = Builder::new(graph, file, tokens.source, Docs::new(), faults, too_deep);
        let mut parser = Parser {
            tokens,
            builder,
            too_deep,
        };
        parser
            .parse_run(Start {
                index: 0,
                level,
                end: tokens.len(),
            })
            .err()
    }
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
        let (index, mut expected) = match grammar::GoalParser::new().parse(&mut self.builder, input)
        {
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
        expected.retain(|terminal| terminal != "UNREAD");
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
