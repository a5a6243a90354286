//! The errors found so far, and the wording that their messages share.

use crate::types::table::Bindings;
use resid_graph::{Diagnostic, Span};
use rustc_hash::FxHashSet;

/// Hints that search the whole program are made for this many errors, so that time stays linear.
const EXPLAINED_ERRORS: usize = 50;

/// Longer names and types are cut short in messages.
const QUOTED_CHARS: usize = 80;

#[derive(Default)]
pub(crate) struct Errors {
    pub list: Vec<Diagnostic>,
    pub blamed: FxHashSet<Span>,
    /// Counts repeats too, so that a body can tell whether it is faulty.
    pub count: usize,
    /// The type arguments of the copy that is being checked, which its errors name.
    pub copy: Option<Bindings>,
}

impl Errors {
    /// Whether the next error is still worth a search for its hint.
    pub fn are_explained(&self) -> bool {
        self.list.len() < EXPLAINED_ERRORS
    }

    /// Adds the candidate that is nearest to a misspelt name as a hint, if one is near enough.
    pub fn with_near_name<S: AsRef<str>>(
        &self,
        error: Diagnostic,
        written: &str,
        candidates: impl IntoIterator<Item = S>,
    ) -> Diagnostic {
        if !self.are_explained() || written.len() > QUOTED_CHARS {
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
            // A slip is seldom in the first letter.
            let begins_otherwise = candidate.chars().next() != written.chars().next();
            (distance <= limit).then(|| (distance, begins_otherwise, candidate.to_owned()))
        });
        match near.min() {
            Some((.., name)) => {
                let (span, word) = (error.span, name.rsplit('.').next().unwrap_or(&name));
                error
                    .hint(format!("did you mean `{name}`?"))
                    .edit(span, word)
            }
            None => error,
        }
    }

    pub fn into_sorted(self) -> Vec<Diagnostic> {
        let mut errors = self.list;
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
