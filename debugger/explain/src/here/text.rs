//! Puts the answer to `why-here` into lines.

use super::{Input, Subject, WhyHere};
use crate::known::Known;
use crate::table::{cell, push_rows};

/// A longer list is cut, unless all of it is asked for.
const ROWS_SHOWN: usize = 10;

impl WhyHere {
    /// The answer as whole lines. Without `all`, only the telling values, and a long list is cut.
    pub fn render(&self, all: bool) -> String {
        let Subject {
            node,
            text,
            status,
            place,
        } = &self.subject;
        let mut output = format!("{place}   {text}   {node} {status}\n");
        if self.is_compile_time && self.known.is_empty() && self.inputs.is_empty() {
            return output;
        }
        let (known_title, inputs_title) = match self.is_compile_time {
            true => (
                "known in every call",
                "known in this call, which ran at compile time",
            ),
            false => ("known at compile time", "known at run time"),
        };
        let (listed, limit) = match all {
            true => (&self.known, usize::MAX),
            false => (&self.telling, ROWS_SHOWN),
        };
        let rows = Vec::from_iter(most_telling(listed, limit).map(Known::row));
        output += &format!("{known_title}\n");
        if rows.is_empty() && !self.known.is_empty() {
            output += "  only literals; `why-here --all` lists them\n";
        } else {
            let is_cut = listed.len() > rows.len();
            let more = is_cut.then(|| self.known.len() - rows.len());
            push_list(&mut output, &rows, more);
        }
        let rows = Vec::from_iter(self.inputs.iter().take(limit).map(Input::row));
        output += &format!("{inputs_title}\n");
        let more = self.inputs.len() - rows.len();
        push_list(&mut output, &rows, (more > 0).then_some(more));
        output
    }
}

impl Input {
    fn row(&self) -> [String; 4] {
        let label = match &self.value {
            Some(value) => format!("{} = {value}", self.text),
            None => cell(&self.text),
        };
        let (cause, place) = (self.cause.to_string(), self.place.to_string());
        [label, self.reason.clone(), cause, place]
    }
}

/// At most `limit` values, in order. The conditions are the last to go.
fn most_telling(known: &[Known], limit: usize) -> impl Iterator<Item = &Known> {
    let mut positions = Vec::from_iter(0..known.len());
    positions.sort_by_key(|&position| !known[position].is_condition);
    positions.truncate(limit);
    positions.sort_unstable();
    positions.into_iter().map(|position| &known[position])
}

fn push_list<const N: usize>(output: &mut String, rows: &[[String; N]], more: Option<usize>) {
    if rows.is_empty() {
        *output += "  nothing\n";
    }
    push_rows(output, "  ", rows);
    if let Some(more) = more {
        *output += &format!("  ... and {more} more; `why-here --all` lists them\n");
    }
}
