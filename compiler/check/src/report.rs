//! Collects errors, marks the nodes that they blame, and finds near names for typos.

use crate::checker::{Checker, Mode};
use resid_graph::{Diagnostic, NodeId, Op, Span, State, TypeId};
use rustc_hash::FxHashSet;

/// Hints that search the whole program are made for this many errors, so that time stays linear.
const EXPLAINED_ERRORS: usize = 50;
/// Longer names and types are cut short in messages.
const QUOTED_CHARS: usize = 80;

#[derive(Default)]
pub(crate) struct Errors {
    list: Vec<Diagnostic>,
    blamed: FxHashSet<Span>,
    /// Counts repeats too, so that a body can tell whether it is faulty.
    pub count: usize,
}

impl Checker<'_> {
    /// An error without a code of its own.
    pub fn error(&self, node: NodeId, message: impl Into<String>) -> Diagnostic {
        self.coded("E0001", node, message)
    }

    pub fn coded(
        &self,
        code: &'static str,
        node: NodeId,
        message: impl Into<String>,
    ) -> Diagnostic {
        Diagnostic::new(code, self.graph.span(node), message)
    }

    /// Records an error and marks its node. Text that is checked again, in copies, is blamed once.
    pub fn report(&mut self, node: NodeId, mut error: Diagnostic) {
        self.graph.set_state(node, State::Invalid);
        self.errors.count += 1;
        if !self.errors.blamed.insert(error.span) {
            if self.graph.errors(node).is_empty() {
                self.graph.add_error(node, &error);
            }
            return;
        }
        if self.context.mode == Mode::Copy {
            let bindings = self.context.bindings.iter();
            let types: Vec<_> = bindings
                .map(|&(parameter, ty)| {
                    format!(
                        "{} = {}",
                        self.graph.types.text(parameter),
                        self.graph.types.text(ty)
                    )
                })
                .collect();
            error = error.note(format!("in the copy for `{}`", types.join(", ")));
        }
        self.graph.add_error(node, &error);
        self.errors.list.push(error);
    }

    /// Reports an error, and gives the node as a faulty expression.
    pub fn fail(&mut self, node: NodeId, error: Diagnostic) -> NodeId {
        self.report(node, error);
        self.faulty(node)
    }

    /// An expression that has no meaning because of an error that has been reported.
    pub fn faulty(&mut self, node: NodeId) -> NodeId {
        let mut checked = self.operands(node);
        checked.retain(|&operand| self.graph.op(operand) != Op::None);
        self.define(node, Op::None, TypeId::NONE, &checked)
    }

    pub fn any_faulty(&self, nodes: &[NodeId]) -> bool {
        nodes.iter().any(|&node| self.ty(node) == TypeId::NONE)
    }

    /// Whether the next error is still worth a search for its hint.
    pub fn explains_errors(&self) -> bool {
        self.errors.list.len() < EXPLAINED_ERRORS
    }

    /// A type in backquotes.
    pub fn quoted(&self, ty: TypeId) -> String {
        quote(&self.graph.types.text(ty))
    }

    /// A node's name in backquotes.
    pub fn quoted_name(&self, node: NodeId) -> String {
        quote(self.graph.name_text(node))
    }

    /// Adds the candidate that is nearest to a misspelt name as a hint, if one is near enough.
    pub fn with_near_name<S: AsRef<str>>(
        &self,
        error: Diagnostic,
        written: &str,
        candidates: impl IntoIterator<Item = S>,
    ) -> Diagnostic {
        if !self.explains_errors() || written.len() > QUOTED_CHARS {
            return error;
        }
        let limit = (written.chars().count() + 1) / 3;
        let lower = written.to_lowercase();
        let near = candidates.into_iter().filter_map(|candidate| {
            let candidate = candidate.as_ref();
            if candidate == written || candidate.len().abs_diff(written.len()) > limit {
                return None;
            }
            let distance = strsim::osa_distance(&lower, &candidate.to_lowercase());
            (distance <= limit).then(|| (distance, candidate.to_owned()))
        });
        match near.min() {
            Some((_, name)) => error.hint(format!("did you mean `{name}`?")),
            None => error,
        }
    }

    pub fn into_errors(self) -> Vec<Diagnostic> {
        let mut errors = self.errors.list;
        // A call that breaks a sandbox often lacks a grant too, and the language puts that last.
        let breaks_sandbox =
            (errors.iter()).any(|error| matches!(error.code, "E0211" | "E0212" | "E0218"));
        errors.sort_by_key(|error| (breaks_sandbox && error.code == "E0219", error.span));
        errors
    }
}

/// Text in backquotes, cut short enough for a message.
pub(crate) fn quote(text: &str) -> String {
    match text.char_indices().nth(QUOTED_CHARS) {
        Some((end, _)) => format!("`{}..`", &text[..end]),
        None => format!("`{text}`"),
    }
}

/// Names in backquotes, as in "`a`, `b` and 3 more".
pub(crate) fn listed<S: AsRef<str>>(names: impl IntoIterator<Item = S>) -> String {
    const SHOWN: usize = 8;
    let mut names: Vec<_> = names.into_iter().map(|name| quote(name.as_ref())).collect();
    if names.len() > SHOWN {
        let more = format!("{} more", names.len() - SHOWN + 1);
        names.truncate(SHOWN - 1);
        names.push(more);
    }
    match names.split_last() {
        Some((last, rest)) if !rest.is_empty() => format!("{} and {last}", rest.join(", ")),
        _ => names.concat(),
    }
}

/// A count with its noun, as in "1 argument" and "2 arguments".
pub(crate) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}
