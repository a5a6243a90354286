//! Puts reports into lines: the node line, its edges, and then what it means for a person.

use super::outcome::Outcome;
use super::{Answer, Link, Report};
use crate::describe::clipped;
use crate::known::Known;
use crate::table::push_rows;
use crate::waiting::Step;

const DOC_LINE_CHARS: usize = 120;

/// How many spaces begin a line.
#[derive(Clone, Copy)]
struct Indent(usize);

impl Indent {
    fn deeper(self) -> Self {
        Self(self.0 + 2)
    }

    fn text(self) -> String {
        " ".repeat(self.0)
    }

    fn line(self, output: &mut String, line: impl std::fmt::Display) {
        *output += &format!("{}{line}\n", self.text());
    }
}

impl Answer {
    /// The answer as whole lines.
    pub fn render(&self) -> String {
        let mut output = String::new();
        self.push(&mut output, Indent(0), "");
        output
    }

    fn push(&self, output: &mut String, indent: Indent, prefix: &str) {
        for report in &self.nodes {
            indent.line(output, format_args!("{prefix}{}", report.node));
            report.push_details(output, indent.deeper());
        }
        if self.omitted > 0 {
            let more = format!("... and {} more; raise `--max` to list them", self.omitted);
            indent.line(output, more);
        }
    }
}

impl Report {
    fn push_details(&self, output: &mut String, indent: Indent) {
        push_links(output, indent, &self.links);
        let has_words = |outcome: &Outcome| !outcome.remarks.is_empty();
        for line in self.docs.iter().flat_map(|docs| docs.lines()) {
            let line = clipped(line.trim(), DOC_LINE_CHARS);
            indent.line(output, format_args!("| /// {line}"));
        }
        let is_quoted =
            self.docs.is_some() || !self.errors.is_empty() || self.outcomes.iter().any(has_words);
        if let Some(quote) = self.quote.as_ref().or(is_quoted.then_some(&self.node.text)) {
            indent.line(output, format_args!("| {quote}"));
        }
        for line in self.errors.iter().flat_map(|error| error.lines()) {
            indent.line(output, line);
        }
        let mut advised = Vec::new();
        for outcome in &self.outcomes {
            outcome.push(output, indent, &mut advised);
        }
        if self.omitted_outcomes > 0 {
            let more = self.omitted_outcomes;
            let more = format!("... and in {more} more bodies; `--all` lists them");
            indent.line(output, more);
        }
        if let Some(uses) = &self.uses {
            uses.shown.push(output, indent, "use ");
            let (known, waiting) = (uses.known, uses.waiting);
            let all = known + waiting;
            let count = format!("{all} use(s): {known} known, {waiting} residual or effect");
            indent.line(output, count);
        }
    }
}

fn push_links(output: &mut String, indent: Indent, links: &[Link]) {
    for Link { relation, node } in links {
        indent.line(output, format_args!("{relation} {node}"));
    }
}

impl Outcome {
    /// `advised` is the advice that the report has given so far, which is not repeated.
    fn push<'a>(&'a self, output: &mut String, mut indent: Indent, advised: &mut Vec<&'a str>) {
        if self.forms.is_empty() && self.remarks.is_empty() {
            return;
        }
        if let Some(body) = &self.body {
            indent.line(output, format_args!("in {body}:"));
            indent = indent.deeper();
        }
        push_links(output, indent, &self.forms);
        for remark in &self.remarks {
            indent.line(output, remark);
        }
        let asker = self.baked.first().and_then(|baked| baked.call.as_ref());
        if let Some(call) = asker.filter(|_| !self.calls.is_empty()) {
            let (text, place) = (&call.text, &call.place);
            indent.line(output, format_args!("asked for by `{text}` at {place}"));
        }
        if !self.known.is_empty() {
            indent.line(output, "it relies on these known values:");
            let rows = Vec::from_iter(self.known.iter().map(Known::row));
            push_rows(output, &indent.deeper().text(), &rows);
        }
        if self.omitted_known > 0 {
            let more = format!("... and {} more; `--all` lists them", self.omitted_known);
            indent.deeper().line(output, more);
        }
        for cause in &self.causes {
            indent.line(output, format_args!("root cause: {}", cause.why));
            let mut rows = Vec::from_iter(cause.chain.iter().map(Step::row));
            if cause.omitted > 0 {
                let gap = [
                    format!("... {} more", cause.omitted),
                    String::new(),
                    String::new(),
                    String::new(),
                ];
                rows.insert(rows.len() - 1, gap);
            }
            push_rows(output, &indent.deeper().text(), &rows);
            if !advised.contains(&cause.advice.as_str()) {
                indent
                    .deeper()
                    .line(output, format_args!("to fold it: {}", cause.advice));
                advised.push(&cause.advice);
            }
        }
        if self.more_causes {
            indent.line(output, "... and more root causes; `--all` lists them");
        }
    }
}
