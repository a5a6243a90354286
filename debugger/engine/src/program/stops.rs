//! Finds the places in the source where the program can stop.
//!
//! These searches read checked functions, not machine code, so their answers hold however the
//! program was reduced.

use std::ops::RangeInclusive;

use resid_graph::{FileId, NodeId, Op, Span};

use super::Program;
use crate::{Error, Result};

/// A stop of a checked function or closure.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct SourceStop {
    pub function: NodeId,
    pub node: NodeId,
}

impl Program {
    /// The stops of one function, not of its closures, in running order.
    pub fn stops_of(&self, function: NodeId) -> impl Iterator<Item = SourceStop> {
        let nodes = self
            .graph
            .descendants(function)
            .filter(|&node| self.graph.is_stop(node));
        nodes.map(move |node| SourceStop { function, node })
    }

    /// Whether every activation of `function` begins at `stop`.
    pub fn is_first_stop(&self, function: NodeId, stop: NodeId) -> bool {
        let first = self.stops_of(self.graph.checked(function)).next();
        first.is_some_and(|first| self.graph.origin(first.node) == self.graph.origin(stop))
    }

    /// The first stop of a checked function at which all of these variables are in scope.
    pub fn first_stop_with(&self, function: NodeId, variables: &[NodeId]) -> Option<SourceStop> {
        self.stops_of(function).find(|stop| {
            let in_scope = self.graph.variables_in_scope(function, stop.node);
            variables.iter().all(|variable| in_scope.contains(variable))
        })
    }

    /// The tail calls under a checked node that may run this checked function.
    pub fn tail_calls_to(&self, root: NodeId, function: NodeId) -> Vec<NodeId> {
        let graph = &self.graph;
        let may_run_it = |&node: &NodeId| match graph.op(node) {
            _ if !graph.is_tail_call(node) => false,
            Op::Call => graph.checked(graph.call(node).callee) == function,
            _ => graph.op(function) == Op::ClosureCode,
        };
        graph.descendants(root).filter(may_run_it).collect()
    }

    /// The checked functions whose text overlaps these lines, and all the closures in them.
    pub fn functions_on(&self, file: FileId, lines: &RangeInclusive<u32>) -> Vec<NodeId> {
        let graph = &self.graph;
        let source = graph.source(file);
        let start = source
            .line_range(*lines.start())
            .map_or(u32::MAX, |line| line.start);
        let end = source
            .line_range(*lines.end())
            .map_or(u32::MAX, |line| line.end);
        let overlaps = |span: Span| span.file == file && span.start <= end && start < span.end;
        let mut functions = Vec::from_iter(
            graph
                .function_spans()
                .filter(|it| overlaps(it.1))
                .map(|it| it.0),
        );
        let mut next = 0;
        while let Some(&function) = functions.get(next) {
            let closures = graph
                .descendants(function)
                .filter(|&node| graph.op(node) == Op::MakeClosure);
            let codes = closures.filter_map(|closure| graph.def(closure));
            functions.extend(codes.filter(|&code| graph.op(code) == Op::ClosureCode));
            next += 1;
        }
        functions
    }

    /// The stops that start on these lines; those of one function are together, in running order.
    pub fn stops_on(&self, file: FileId, lines: RangeInclusive<u32>) -> Vec<SourceStop> {
        let functions = self.functions_on(file, &lines).into_iter();
        let stops = functions.flat_map(|function| self.stops_of(function));
        stops
            .filter(|stop| lines.contains(&self.graph.line(stop.node)))
            .collect()
    }

    /// The stops that a breakpoint on a line means: the first of each function on that line, or on
    /// the next line that has any. With a column, just the last one that starts there or before.
    pub fn stops_for_line(
        &self,
        file: FileId,
        line: u32,
        column: Option<u32>,
    ) -> Result<Vec<SourceStop>> {
        let graph = &self.graph;
        let mut stops = self.stops_on(file, line..=line);
        let mut column = column;
        if stops.is_empty() {
            let Some(later) = self.next_line_with_stop(file, line) else {
                return Err(Error::NoStatement {
                    file: graph.source(file).path.clone(),
                    line,
                });
            };
            stops = self.stops_on(file, later..=later);
            column = None;
        }
        if let Some(column) = column {
            let columns = || stops.iter().map(|stop| graph.position(stop.node).column);
            let chosen = columns()
                .filter(|&start| start <= column)
                .max()
                .or(columns().min());
            stops.retain(|stop| Some(graph.position(stop.node).column) == chosen);
        }
        stops.dedup_by_key(|stop| stop.function);
        Ok(stops)
    }

    fn next_line_with_stop(&self, file: FileId, line: u32) -> Option<u32> {
        let last = self.graph.source(file).line_count();
        // Looking ever further ahead keeps the usual search short in a long file.
        (0..u32::BITS).find_map(|doubling| {
            let stops = self.stops_on(file, line..=line.saturating_add(1 << doubling).min(last));
            stops.iter().map(|stop| self.graph.line(stop.node)).min()
        })
    }
}
