//! Finishes the declaration that is being typed, so that the checker can say what fits at the cursor.
//!
//! Invariant: the text before the cursor keeps its offsets, and the cursor ends up inside a name.

use resid_graph::Graph;

use crate::fault::Faults;
use crate::lex::lex_unfinished;
use crate::parser::Input;
use crate::retag::Level;
use crate::token::Tag;
use crate::tokens::Tokens;

/// Stand for the rest of the word at the cursor. A pattern needs the capital.
const PLACEHOLDERS: [&str; 2] = ["x", "X"];
/// What a construct may lack before the bracket around it closes, and then what its statement may lack.
const MISSING_PARTS: [&str; 7] = [
    "",
    " => x",
    " {}",
    " : x",
    " else {x}",
    " {x} else {x}",
    " {_ => x}",
];
const MISSING_ENDS: [&str; 3] = ["", ";", "; x"];
/// Each is one parse of the declaration.
const MAX_ATTEMPTS: usize = 100;

/// The text with a declaration at the cursor that parses, unless that has a mistake before the cursor.
pub fn finished(text: &str, cursor: usize) -> Option<String> {
    let tokens = Tokens::new(&text[..cursor], lex_unfinished(&text[..cursor]).0);
    let open = std::iter::successors(tokens.enclosing(tokens.len()), |&at| tokens.enclosing(at));
    let open = Vec::from_iter(open);
    let (start, end) = (
        declaration_start(&tokens, *open.last()?),
        cursor + next_declaration(&text[cursor..]),
    );
    let declaration = PLACEHOLDERS.into_iter().find_map(|placeholder| {
        let head = format!("{}{placeholder}", &text[start..cursor]);
        let whole = format!("{head}{}", &text[cursor..end]);
        match stuck_at(&whole) {
            None => Some(whole),
            Some(_) => closed(head, open.iter().map(|&at| closing_text(tokens.tag(at)))),
        }
    })?;
    Some(format!("{}{declaration}\n{}", &text[..start], &text[end..]))
}

/// Where the top-level declaration begins that has this bracket.
fn declaration_start(tokens: &Tokens, mut at: usize) -> usize {
    while at > 0 && !matches!(tokens.before(at), Tag::Semicolon | Tag::BraceClose) {
        at = tokens.partner(at - 1).unwrap_or(at).min(at - 1);
    }
    tokens.list[at].start as usize
}

/// Brackets cannot tell in a text that may lack some, so indentation does.
fn next_declaration(rest: &str) -> usize {
    let begins = |letter: char| letter.is_alphabetic() || letter == '@';
    let mut starts = rest.match_indices('\n').map(|(at, _)| at + 1);
    let found = starts.find(|&at| rest[at..].starts_with(begins));
    found.unwrap_or(rest.len())
}

fn closing_text(opener: Tag) -> &'static str {
    match opener {
        Tag::ParenOpen => ")",
        Tag::SquareOpen => "]",
        Tag::HoleOpen => "}\"",
        _ => "}",
    }
}

/// Closes the brackets from the innermost. Where the parser stops at one, the next filling is tried.
fn closed(mut head: String, closers: impl Iterator<Item = &'static str>) -> Option<String> {
    let mut gaps = Vec::from_iter(closers.map(|closer| (0, closer)));
    for _ in 0..MAX_ATTEMPTS {
        let (mut text, mut ends) = (head.clone(), Vec::new());
        for &(choice, closer) in &gaps {
            text += MISSING_PARTS.get(choice / MISSING_ENDS.len())?;
            text += MISSING_ENDS[choice % MISSING_ENDS.len()];
            text += closer;
            ends.push(text.len());
        }
        match stuck_at(&text) {
            None => return Some(text),
            Some(at) if at < head.len() => end_line_before(&mut head, at)?,
            Some(at) => gaps.get_mut(ends.partition_point(|&end| end <= at))?.0 += 1,
        }
    }
    None
}

/// Supplies the semicolon that the line before this one may lack.
fn end_line_before(text: &mut String, at: usize) -> Option<()> {
    let indent_start = text[..at].trim_end_matches([' ', '\t']).len();
    let begins_line = indent_start < at && text[..indent_start].ends_with('\n');
    begins_line.then(|| text.replace_range(at - 1..at, ";"))
}

/// The offset of the first token that cannot be parsed.
fn stuck_at(text: &str) -> Option<usize> {
    let mut graph = Graph::default();
    let file = graph.add_source("", text);
    let Some(input) = Input::lex(text, Level::Declarations, false, &mut Faults::default()) else {
        return Some(0);
    };
    let stuck = input.first_unparsed(&mut graph, file)?;
    let token = input.tokens.list.get(stuck);
    Some(token.map_or(text.len(), |it| it.start as usize))
}
