//! The facade's source text, which comes from the graph, and the values folded into it.

use std::ops::RangeInclusive;
use std::path::Path;

use resid_graph::{FileId, Graph, Kind, NodeId, Op};

use super::complete::is_name_letter;
use crate::data::Place;
use crate::{Datum, Debugger, FoldedValue, Freshness, Location, Result, SourceFile, Spec, Style};

/// Folded values are shown beside code, so they must be short.
const BESIDE_CODE: Style = Style {
    radix: 10,
    limit: 60,
};

impl Debugger {
    /// Every source file, the main one first.
    pub fn sources(&self) -> Vec<SourceFile<'_>> {
        self.program.files().map(|file| self.source(file)).collect()
    }

    /// One source file.
    pub fn source(&self, file: FileId) -> SourceFile<'_> {
        let text = self.graph().source(file);
        SourceFile {
            file,
            name: &text.path,
            path: self.program.path_of(file),
            text,
        }
    }

    /// The file that a path, the tail of a path or a link means.
    pub fn find_source(&self, name: &Path) -> Result<FileId> {
        self.program.find_file(name)
    }

    /// Compares a file on disk with the text that was compiled.
    pub fn freshness(&self, file: FileId) -> Freshness {
        self.program.freshness(file)
    }

    /// Where a function is declared.
    pub fn function_location(&self, name: &str) -> Result<Location> {
        Ok(Location::of(
            self.graph(),
            self.program.functions_named(name)?[0],
        ))
    }

    /// The place and the heading of each function whose name holds `text`, in source order.
    pub fn functions(&self, text: &str) -> Vec<(Location, String)> {
        let graph = self.graph();
        let is_wanted = |&node: &NodeId| {
            graph.kind(node) == Kind::Fn
                && graph.derive(node).is_none()
                && graph.name_text(node).contains(text)
        };
        let describe = |function| {
            let source = graph.source_text(function);
            let body = graph
                .operands(function)
                .last()
                .map_or("", |&body| graph.source_text(body));
            let heading = source.strip_suffix(body).unwrap_or(source).trim_end();
            (Location::of(graph, function), heading.to_owned())
        };
        graph.saved_ids().filter(is_wanted).map(describe).collect()
    }

    /// Where a node is.
    pub fn location_of(&self, node: NodeId) -> Location {
        Location::of(self.graph(), node)
    }

    /// Where the variable is declared whose name stands at this place, if one does.
    pub fn declaration_at(&self, file: FileId, line: u32, column: u32) -> Option<Location> {
        let graph = self.graph();
        let source = graph.source(file);
        let text = source.line(line)?;
        let (byte, _) = text.char_indices().nth(column.checked_sub(1)? as usize)?;
        let start = text[..byte].trim_end_matches(is_name_letter).len();
        let name = text[start..].split(|it| !is_name_letter(it)).next()?;
        let offset = source.line_range(line)?.start + byte as u32;

        let functions = self.program.functions_on(file, &(line..=line)).into_iter();
        let nodes = functions.flat_map(|function| graph.descendants(function));
        let covers =
            |&node: &NodeId| (graph.span(node).start..graph.span(node).end).contains(&offset);
        let mut variables = nodes
            .filter(covers)
            .filter_map(|node| match graph.op(node) {
                // What a closure captures is spread over the whole of its text.
                Op::Capture => None,
                Op::Local => graph.def(node).filter(|_| graph.source_text(node) == name),
                // A declaration also spans its value, in which its name may be that of a field.
                op if op.is_variable() && !graph.operands(node).iter().any(covers) => Some(node),
                _ => None,
            });
        let variable = variables.find(|&variable| graph.name_text(variable) == name)?;
        Some(self.declaration_of(variable))
    }

    /// Where a variable is declared, which for a captured one is outside its closure.
    pub(super) fn declaration_of(&self, variable: NodeId) -> Location {
        let graph = self.graph();
        let checked = graph.checked(variable);
        match (graph.op(checked), graph.def(checked)) {
            (Op::Capture, Some(outer)) => self.declaration_of(outer),
            _ => Location::of(graph, variable),
        }
    }

    /// Whether some program could have a variable of this name.
    pub fn is_variable_name(word: &str) -> bool {
        let mut graph = Graph::default();
        let file = graph.add_source("", word);
        word.chars().all(is_name_letter)
            && resid_syntax::parse_expression(&mut graph, file)
                .is_ok_and(|node| graph.kind(node) == Kind::Ref)
    }

    /// Where the program starts: `main`, or the test block.
    pub fn entry_location(&self) -> Option<Location> {
        Some(Location::of(
            self.graph(),
            *self.graph().program.entries.first()?,
        ))
    }

    /// Reads a location. A bare line is in the file of this frame, or else in the main file.
    pub fn parse_location(&self, frame: usize, text: &str) -> Result<Spec> {
        let file = self
            .frame(frame)
            .map_or(FileId(0), |frame| frame.location.file);
        Spec::parse(text, &self.graph().source(file).path)
    }

    /// The largest expressions on these lines that the compiler replaced by values, in order. In the
    /// function of `frame` they are those of the very copy that is running.
    pub fn folded_values(
        &self,
        frame: Option<usize>,
        file: FileId,
        lines: RangeInclusive<u32>,
    ) -> Vec<FoldedValue> {
        let graph = self.graph();
        let running = frame
            .and_then(|index| self.activation(index).ok())
            .map(|at| at.function(&self.program));
        let mut functions = self.program.functions_on(file, &lines);
        let is_running = |function| running.is_some_and(|copy| graph.checked(copy) == function);
        // The instances of a generic function share their text, but not their values.
        functions.retain(|&function| is_running(function) || !self.program.is_instance(function));
        let bodies = functions
            .iter()
            .map(|&function| running.filter(|_| is_running(function)).unwrap_or(function))
            .map(|function| graph.working_code(function))
            .collect();
        let folded = resid_explain::folded_under(graph, bodies).into_iter();
        folded
            .filter(|&node| graph.span(node).file == file && lines.contains(&graph.line(node)))
            .filter_map(|node| self.folded_value(node))
            .collect()
    }

    /// `None` if the value reads as its source text.
    fn folded_value(&self, node: NodeId) -> Option<FoldedValue> {
        let graph = self.graph();
        let datum = Datum {
            ty: graph.ty(node),
            place: Place::Known(graph.value(node)?.clone()),
        };
        let (expression, value) = (
            graph.source_text(node).to_owned(),
            self.render(&datum, BESIDE_CODE),
        );
        (expression != value).then(|| FoldedValue {
            node,
            location: Location::of(graph, node),
            expression,
            value,
        })
    }
}
