//! A syntax error as this crate finds it, before it has a file.

use std::ops::Range;

use resid_graph::{Diagnostic, Edit, FileId, Span};

use crate::token::Token;

/// How deep expressions and statements may nest. Later passes recurse, and rely on it.
pub(crate) const MAX_NESTING: u32 = 10_000;
const TOO_DEEP: &str = "this is nested more than 10,000 levels deep";

pub(crate) const WRONG_CASE: &str = "E0222";
pub(crate) const INTERNAL_NAME: &str = "E0220";
pub(crate) const BAD_REDUCE: &str = "E0904";
const GENERAL: &str = "E0001";

#[derive(Debug)]
pub(crate) struct Fault {
    pub code: &'static str,
    pub bytes: Range<u32>,
    pub message: String,
    pub help: Option<String>,
    /// A second place that the error concerns, and its part in it.
    pub related: Option<(Range<u32>, &'static str)>,
    /// New text for some bytes, which mends it.
    pub edit: Option<Box<(Range<u32>, String)>>,
}

impl Fault {
    pub fn new(bytes: Range<u32>, message: impl Into<String>) -> Self {
        Fault {
            code: GENERAL,
            bytes,
            message: message.into(),
            help: None,
            related: None,
            edit: None,
        }
    }

    pub fn at(token: Token, message: impl Into<String>) -> Self {
        Fault::new(token.start..token.end, message)
    }

    pub fn too_deep(bytes: Range<u32>) -> Self {
        Fault::new(bytes, TOO_DEEP)
            .help("give parts of it names, or split it into functions; each operator and `else if` of a chain counts as a level")
    }

    pub fn code(mut self, code: &'static str) -> Self {
        self.code = code;
        self
    }

    pub fn help(mut self, help: impl Into<String>) -> Self {
        self.help = Some(help.into());
        self
    }

    pub fn edit(mut self, bytes: Range<u32>, text: impl Into<String>) -> Self {
        self.edit = Some(Box::new((bytes, text.into())));
        self
    }

    pub fn related(mut self, token: Token, label: &'static str) -> Self {
        self.related = Some((token.start..token.end, label));
        self
    }
}

/// The errors of one file. Past `LIMIT` they are dropped: nobody reads further.
#[derive(Default)]
pub(crate) struct Faults {
    pub list: Vec<Fault>,
}

impl Faults {
    const LIMIT: usize = 20;

    pub fn report(&mut self, fault: Fault) {
        if !self.is_full() {
            self.list.push(fault);
        }
    }

    pub fn is_full(&self) -> bool {
        self.list.len() >= Self::LIMIT
    }

    /// Whether another attempt at the text would cost as much, and get no further.
    pub fn is_hopeless(&self) -> bool {
        self.is_full() || self.list.iter().any(|fault| fault.message == TOO_DEEP)
    }

    pub fn is_empty(&self) -> bool {
        self.list.is_empty()
    }

    /// The errors in source order.
    pub fn into_diagnostics(mut self, file: FileId) -> Vec<Diagnostic> {
        let span = |Range { start, end }| Span { file, start, end };
        let convert = |fault: Fault| Diagnostic {
            hint: fault.help,
            edits: Vec::from_iter(fault.edit.map(|it| *it).map(|(bytes, text)| Edit {
                span: span(bytes),
                text,
            })),
            related: Vec::from_iter(
                fault
                    .related
                    .map(|(bytes, label)| (span(bytes), label.to_owned())),
            ),
            ..Diagnostic::new(fault.code, span(fault.bytes), fault.message)
        };
        self.list.sort_by_key(|fault| fault.bytes.start);
        self.list.into_iter().map(convert).collect()
    }
}

/// Source text in backquotes, cut short enough for a message.
pub(crate) fn quote(text: &str) -> String {
    let shown: String = text.chars().take(40).take_while(|c| *c != '\n').collect();
    let cut = if shown.len() < text.len() { ".." } else { "" };
    let printable = shown.chars().map(|c| match c.is_control() {
        true => c.escape_default().to_string(),
        false => c.to_string(),
    });
    format!("`{}{cut}`", printable.collect::<String>())
}
