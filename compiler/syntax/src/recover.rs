//! Parses a file whatever is wrong with it: each faulty part becomes an `Error` node.
//!
//! Invariant: the attempts are few, and a later one reports faults only in declarations that had none.

use std::ops::Range;

use resid_graph::{Diagnostic, FileId, Graph, Kind, NodeId, Span, State};

use crate::fault::{Fault, Faults};
use crate::mend::{self, Extent, Outline};
use crate::parser::Input;
use crate::retag::Level;

/// What is hidden after each attempt that fails.
const EXTENTS: [Extent; 5] = [
    Extent::Statement,
    Extent::Statement,
    Extent::Body,
    Extent::Declaration,
    Extent::Declaration,
];

/// A file's nodes, and its errors in source order. The nodes that those lie in are `invalid`.
pub struct Parsed {
    pub unit: NodeId,
    pub errors: Vec<Diagnostic>,
}

/// Parses a file, and gives its `Unit`.
pub fn parse_file(graph: &mut Graph, file: FileId) -> Parsed {
    let first = graph.len();
    let mut recovery = Recovery {
        text: graph.source(file).text().as_bytes().to_vec(),
        ..Recovery::default()
    };
    let mut unit = None;
    for extent in EXTENTS {
        unit = recovery.attempt(graph, file, extent);
        if unit.is_some() || recovery.faults.is_hopeless() {
            break;
        }
    }
    let unit = unit.unwrap_or_else(|| unread_unit(graph, file));
    let mut errors = recovery.faults.into_diagnostics(file);
    if !errors.is_empty() {
        for node in (first..=unit.index()).map(NodeId::new) {
            graph.set_span(node, whole_letters(graph, graph.span(node)));
        }
        for error in &mut errors {
            error.span = whole_letters(graph, error.span);
        }
        blame(graph, first, unit, &errors);
    }
    Parsed { unit, errors }
}

#[derive(Default)]
struct Recovery {
    text: Vec<u8>,
    faults: Faults,
    /// The declarations in which a fault has been reported.
    faulty: Vec<Range<u32>>,
}

impl Recovery {
    fn attempt(&mut self, graph: &mut Graph, file: FileId, extent: Extent) -> Option<NodeId> {
        let source = String::from_utf8_lossy(&self.text).into_owned();
        let mut found = Faults::default();
        let is_mended = !self.faults.is_empty();
        let Some(mut input) = Input::lex(&source, Level::Declarations, is_mended, &mut found)
        else {
            let fatal = found.list.last()?;
            mend::line_patch(&source, fatal).apply(&mut self.text);
            self.keep(found, |fault| fault.bytes.clone());
            return None;
        };
        let unit = input.parse(graph, file, &mut found);
        if unit.is_none() {
            let outline = Outline::new(&input.tokens, &input.starts);
            for patch in outline.patches(&found.list, extent) {
                patch.apply(&mut self.text);
            }
            self.keep(found, |fault| outline.declaration_around(fault));
        }
        unit
    }

    fn keep(&mut self, found: Faults, surroundings: impl Fn(&Fault) -> Range<u32>) {
        let earlier = self.faulty.clone();
        for fault in found.list {
            let around = surroundings(&fault);
            if !earlier
                .iter()
                .any(|it| it.start <= around.end && around.start < it.end)
            {
                self.faulty.push(around);
                self.faults.report(fault);
            }
        }
    }
}

/// What ends a hidden part may stand where the real source is in the middle of a letter.
fn whole_letters(graph: &Graph, span: Span) -> Span {
    let text = graph.source(span.file).text();
    let [start, end] = [span.start, span.end].map(|at| text.ceil_char_boundary(at as usize) as u32);
    Span { start, end, ..span }
}

/// A file of which nothing could be read.
fn unread_unit(graph: &mut Graph, file: FileId) -> NodeId {
    let end = graph.source(file).text().len() as u32;
    let whole = Span {
        file,
        start: 0,
        end,
    };
    let error = graph.add_parsed(Kind::Error, None, &[], whole);
    graph.add_parsed(Kind::Unit, None, &[error], whole)
}

/// Gives each error to the nearest `Error` node, or for want of one to the unit.
fn blame(graph: &mut Graph, first: usize, unit: NodeId, errors: &[Diagnostic]) {
    let nodes = || (first..=unit.index()).map(NodeId::new);
    let mut unread = Vec::from_iter(nodes().filter(|&node| graph.kind(node) == Kind::Error));
    for error in errors {
        let distance = |&node: &NodeId| {
            let (span, at) = (graph.span(node), error.span.start);
            span.start
                .saturating_sub(at)
                .max(at.saturating_sub(span.end))
        };
        let node = unread.iter().copied().min_by_key(distance).unwrap_or(unit);
        graph.add_error(node, error);
    }
    if unread.is_empty() {
        unread.push(unit);
    }
    for node in unread {
        graph.set_state(node, State::Invalid);
    }
}
