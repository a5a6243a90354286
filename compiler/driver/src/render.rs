//! Draws diagnostics, with colour codes that the caller strips where they are not wanted.
//!
//! Invariant: the text is short, however long the lines, names and lists of a program are.

use std::borrow::Cow;
use std::ops::Range;

use annotate_snippets::{AnnotationKind, Element, Group, Level, Origin, Renderer, Snippet};
use anstream::adapter::strip_str;
use resid_graph::{Diagnostic, Graph, Source, Span};

const MAX_ERRORS: usize = 50;
const MAX_DETAILS: usize = 12;
const MAX_TEXT_BYTES: usize = 600;
/// How much of a line is shown before the start of a span, and after it.
const CONTEXT_BYTES: usize = 160;

pub(crate) fn render_errors(graph: &Graph, errors: &[Diagnostic]) -> String {
    let mut parts: Vec<String> = errors
        .iter()
        .take(MAX_ERRORS)
        .map(|error| render(graph, error))
        .collect();
    if errors.len() > MAX_ERRORS {
        parts.push(format!(
            "note: {} more {} are not shown",
            errors.len() - MAX_ERRORS,
            if errors[0].is_warning() {
                "warnings"
            } else {
                "errors"
            }
        ));
    }
    parts.join("\n\n")
}

/// A failure that has no place in the source.
pub(crate) fn render_failure(message: &str) -> String {
    let style = annotate_snippets::renderer::DEFAULT_ERROR_STYLE;
    format!("{style}error{style:#}: {message}")
}

fn render(graph: &Graph, error: &Diagnostic) -> String {
    let level = if error.is_warning() {
        Level::WARNING
    } else {
        Level::ERROR
    };
    let title = level.primary_title(clip(&error.message)).id(error.code);
    let blamed = Mark {
        span: error.span,
        kind: AnnotationKind::Primary,
        label: error.label.as_deref(),
    };
    let related = error.related.iter().take(MAX_DETAILS);
    let related = related.map(|(span, label)| Mark {
        span: *span,
        kind: AnnotationKind::Context,
        label: Some(label),
    });
    let mut marks: Vec<Mark> = std::iter::once(blamed).chain(related).collect();
    let mut group = Group::with_title(title);
    while let Some(first) = marks.first() {
        let excerpt = Excerpt::around(graph, first.span);
        let shown = marks
            .extract_if(.., |mark| excerpt.holds(mark.span))
            .collect();
        group = group.elements(excerpt.draw(shown));
    }
    let notes = error.notes.iter().take(MAX_DETAILS).map(|note| {
        Level::NOTE.message(Vec::from_iter(note.lines().take(MAX_DETAILS).map(clip)).join("\n"))
    });
    let hint = error
        .hint
        .iter()
        .map(|hint| Level::HELP.message(clip(hint)));
    let drawn = Renderer::styled()
        .term_width(400)
        .render(&[group.elements(notes.chain(hint))]);
    // The renderer heads a snippet that has no path of its own with an empty place.
    let is_empty_place = |row: &str| strip_str(row).to_string().trim() == ":::";
    let rows: Vec<_> = drawn
        .split('\n')
        .filter(|row| !is_empty_place(row))
        .collect();
    rows.join("\n")
}

/// A span to underline.
struct Mark<'a> {
    span: Span,
    kind: AnnotationKind,
    label: Option<&'a str>,
}

/// The line on which a span starts, or of a long line the part around that start.
struct Excerpt<'a> {
    source: &'a Source,
    span: Span,
    line: Range<usize>,
    shown: Range<usize>,
}

impl<'a> Excerpt<'a> {
    fn around(graph: &'a Graph, span: Span) -> Self {
        let source = graph.source(span.file);
        let line = source
            .line_range(source.line_of(span.start))
            .unwrap_or(span.start..span.start);
        let (line, start) = (line.start as usize..line.end as usize, span.start as usize);
        let from = source
            .text()
            .floor_char_boundary(start.saturating_sub(CONTEXT_BYTES));
        let to = source.text().ceil_char_boundary(start + CONTEXT_BYTES);
        Excerpt {
            source,
            span,
            shown: from.max(line.start)..to.min(line.end),
            line,
        }
    }

    fn holds(&self, span: Span) -> bool {
        span.file == self.span.file
            && (self.shown.start..=self.shown.end).contains(&(span.start as usize))
    }

    fn draw(&self, marks: Vec<Mark<'a>>) -> Vec<Element<'a>> {
        let dots = |is_cut: bool| if is_cut { "..." } else { "" };
        let (before, after) = (
            dots(self.shown.start > self.line.start),
            dots(self.shown.end < self.line.end),
        );
        let place =
            |offset: u32| (offset as usize).min(self.shown.end) - self.shown.start + before.len();
        let annotations = marks.into_iter().map(|mark| {
            mark.kind
                .span(place(mark.span.start)..place(mark.span.end))
                .label(mark.label.map(clip))
        });
        let position = self.source.position(self.span.start);
        let text = format!(
            "{before}{}{after}\n",
            &self.source.text()[self.shown.clone()]
        );
        let snippet = Snippet::source(text)
            .line_start(position.line as usize)
            .annotations(annotations);
        if before.is_empty() {
            return vec![snippet.path(&self.source.path).into()];
        }
        // The snippet would count its column from the cut.
        let origin = Origin::path(&self.source.path).line(position.line as usize);
        vec![
            origin.char_column(position.column as usize).into(),
            snippet.into(),
        ]
    }
}

/// Keeps both ends of a long text, as a message often ends in what matters.
fn clip(text: &str) -> Cow<'_, str> {
    if text.len() <= MAX_TEXT_BYTES {
        return text.into();
    }
    let head = text.floor_char_boundary(MAX_TEXT_BYTES / 2);
    let tail = text.ceil_char_boundary(text.len() - MAX_TEXT_BYTES / 2);
    format!("{}...{}", &text[..head], &text[tail..]).into()
}
