//! A compile error or warning, kept as data until the driver renders it.

use crate::Span;

/// One fault in a program.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    /// Such as `E0001`. That of a warning begins with `W`.
    pub code: &'static str,
    pub message: String,
    pub span: Span,
    /// Shown beside the carets.
    pub label: Option<String>,
    /// Other places that explain it, each with its label.
    pub related: Vec<(Span, String)>,
    /// Background, such as the chain of calls that needs a capability.
    pub notes: Vec<String>,
    /// What to do next.
    pub hint: Option<String>,
    /// The changes to the source that do as the hint says, if a machine can make them.
    pub edits: Vec<Edit>,
}

/// New text for a part of a file. An empty span inserts it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Edit {
    pub span: Span,
    pub text: String,
}

impl Diagnostic {
    /// An error that blames `span`.
    pub fn new(code: &'static str, span: Span, message: impl Into<String>) -> Self {
        Self {
            code,
            message: message.into(),
            span,
            label: None,
            related: Vec::new(),
            notes: Vec::new(),
            hint: None,
            edits: Vec::new(),
        }
    }

    /// Whether the build goes on.
    pub fn is_warning(&self) -> bool {
        self.code.starts_with('W')
    }

    /// What it says apart from its places: the code and the message, and then a line for each detail.
    pub fn words(&self) -> String {
        let heading = format!("error[{}]: {}", self.code, self.message);
        [vec![heading], self.details()].concat().join("\n")
    }

    /// Its label, notes and hint, as a line each.
    pub fn details(&self) -> Vec<String> {
        let mut lines = Vec::from_iter(self.label.clone());
        lines.extend(self.notes.iter().map(|note| format!("note: {note}")));
        lines.extend(self.hint.iter().map(|hint| format!("help: {hint}")));
        lines
    }

    /// Adds the text beside the carets.
    pub fn label(mut self, label: impl Into<String>) -> Self {
        self.label = Some(label.into());
        self
    }

    /// Adds another place.
    pub fn related(mut self, span: Span, label: impl Into<String>) -> Self {
        self.related.push((span, label.into()));
        self
    }

    /// Adds background.
    pub fn note(mut self, note: impl Into<String>) -> Self {
        self.notes.push(note.into());
        self
    }

    /// Sets the next step, in place of an earlier one and its edits.
    pub fn hint(mut self, hint: impl Into<String>) -> Self {
        self.hint = Some(hint.into());
        self.edits.clear();
        self
    }

    /// Adds a change that the hint asks for.
    pub fn edit(mut self, span: Span, text: impl Into<String>) -> Self {
        let text = text.into();
        self.edits.push(Edit { span, text });
        self
    }
}
