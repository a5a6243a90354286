//! Turns Resid source text into graph nodes, and formats it. No other crate reads source.
//!
//! `lex` finds tokens, `retag` settles what LALR(1) cannot, and the actions of `grammar.lalrpop`
//! add nodes through `build`. Where the parser stops, `mistakes` says why, and `mend` hides the place
//! for another attempt. Time is linear in the text, errors or not, and parsing never recurses.

mod build;
mod fault;
mod finish;
mod format;
mod lex;
mod literal;
mod mend;
mod mistakes;
mod parser;
mod recover;
mod retag;
mod token;
mod tokens;
mod typing;

lalrpop_util::lalrpop_mod!(
    #[allow(clippy::all, clippy::undocumented_unsafe_blocks)]
    grammar
);

pub use finish::finished;
pub use format::format;
pub use recover::{Parsed, parse_file};
pub use typing::{Lead, OpenCall, Typing};

use resid_graph::{Diagnostic, FileId, Graph, Literal, NodeId};

use fault::Faults;
use parser::Input;
use retag::Level;
use token::{Tag, Token};

/// Parses a source that holds one expression, such as what a user asks the debugger to print.
pub fn parse_expression(graph: &mut Graph, file: FileId) -> Result<NodeId, Vec<Diagnostic>> {
    // A copy, as tokens borrow the text while the graph grows.
    let source = graph.source(file).text().to_owned();
    let mut faults = Faults::default();
    let input = Input::lex(&source, Level::Expression, false, &mut faults);
    let root = input.and_then(|mut input| input.parse(graph, file, &mut faults));
    root.ok_or_else(|| faults.into_diagnostics(file))
}

/// The literal that is written so. A saved graph keeps the text of its literals, not their values.
pub fn read_literal(text: &str) -> Option<Literal> {
    let (tokens, _) = lex::lex(text, false, &mut Faults::default())?;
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
