//! The facade's completion of expressions and locations.

use crate::{Completion, CompletionKind, Debugger};

pub(super) fn is_name_letter(letter: char) -> bool {
    letter.is_alphanumeric() || letter == '_'
}

impl Debugger {
    /// The variables, functions or fields that can finish the last word of an expression.
    pub fn complete_expression(&mut self, frame: usize, typed: &str) -> Vec<Completion> {
        let before = typed.trim_end_matches(is_name_letter);
        if let Some(receiver) = before.strip_suffix('.') {
            let chain = receiver
                .trim_end_matches(|letter| is_name_letter(letter) || ".[]".contains(letter));
            let Ok(record) = self.compile(frame, &receiver[chain.len()..]) else {
                return Vec::new();
            };
            let fields = self.graph().types.fields(record.ty(self.graph())).iter();
            return matching(
                typed,
                before.len(),
                fields.map(|field| (field.name.clone(), CompletionKind::Field)),
            );
        }
        let variables = self
            .activation(frame)
            .map(|at| at.variables(&self.program))
            .unwrap_or_default();
        let variables = variables.iter().map(|&node| {
            (
                self.graph().name_text(node).to_owned(),
                CompletionKind::Variable,
            )
        });
        matching(typed, before.len(), variables.chain(self.function_words()))
    }

    /// The functions and files that can finish a location.
    pub fn complete_location(&self, typed: &str) -> Vec<Completion> {
        let paths = self
            .program
            .files()
            .map(|file| &*self.graph().source(file).path);
        let names = paths.map(|path| {
            if typed.contains('/') {
                path
            } else {
                path.rsplit('/').next().unwrap_or(path)
            }
        });
        let files = names.map(|name| (format!("{name}:"), CompletionKind::File));
        matching(typed, 0, files.chain(self.function_words()))
    }

    fn function_words(&self) -> impl Iterator<Item = (String, CompletionKind)> {
        let names = self
            .program
            .function_names()
            .filter(|name| !name.is_empty() && name.chars().all(is_name_letter));
        names.map(|name| (name.to_owned(), CompletionKind::Function))
    }
}

fn matching(
    typed: &str,
    start: usize,
    words: impl Iterator<Item = (String, CompletionKind)>,
) -> Vec<Completion> {
    let words = words.filter(|(word, _)| word.starts_with(&typed[start..]));
    let mut completions: Vec<_> = words
        .map(|(text, kind)| Completion { text, start, kind })
        .collect();
    completions.sort();
    completions.dedup();
    completions
}
