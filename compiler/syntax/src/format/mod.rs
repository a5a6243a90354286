//! Writes a file again in the one style.
//!
//! Invariant: only white space and trailing commas change. `layout` decides what stands between two
//! tokens, and `gaps` fits the comments in there.

mod gaps;
mod layout;
mod pieces;

use resid_graph::{Diagnostic, Graph};

use crate::fault::Faults;
use crate::parser::Input;
use crate::recover::parse_file;
use crate::retag::Level;
use gaps::Gaps;
use layout::Layout;
use pieces::Tree;

const WIDTH: usize = 120;
const BYTE_ORDER_MARK: &str = "\u{feff}";

/// A file's contents in the one style, with the same line ends. Its syntax errors refer to `graph`.
pub fn format(graph: &mut Graph, path: &str, contents: &str) -> Result<String, Vec<Diagnostic>> {
    let file = graph.add_source(path, contents);
    let parsed = parse_file(graph, file);
    if !parsed.errors.is_empty() {
        return Err(parsed.errors);
    }
    let text = graph.source(file).text();
    let input = Input::lex(text, Level::Declarations, false, &mut Faults::default());
    let tokens = &input.expect("it has been parsed").tokens;
    let arena = pretty::Arena::new();
    let layout = Layout::new(Tree { graph, tokens }, Gaps::new(&arena, tokens));
    let formatted = layout.unit(parsed.unit).pretty(WIDTH).to_string();

    let line_end = match contents.find(['\r', '\n']).map(|at| &contents[at..]) {
        Some(rest) if rest.starts_with("\r\n") => "\r\n",
        Some(rest) => &rest[..1],
        None => "\n",
    };
    let mark = contents
        .get(..BYTE_ORDER_MARK.len())
        .filter(|it| *it == BYTE_ORDER_MARK);
    Ok(mark.unwrap_or_default().to_owned() + &formatted.replace('\n', line_end))
}
