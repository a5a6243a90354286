//! The line table: a statement row at each stop, and plain rows where a statement's code resumes.
//!
//! gdb stops only at statement rows, and ignores rows for line 0. lldb stops at any row, but steps
//! through line 0. So code at which neither should stop gets line 0, and a prologue gets the
//! function's line for gdb, replaced by line 0 for lldb. `next` over a tail call then ends at the
//! callee's first statement, with its parameters in place.

use super::outline::Outline;
use crate::sections::Base;
use gimli::write::{FileId, LineProgram, LineString};
use gimli::{Encoding, LineEncoding};
use resid_graph::{Code, Graph, NodeId, Op, Position};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

const NOWHERE: Position = Position { line: 0, column: 0 };

/// A line table in the making.
pub(super) struct Lines<'a> {
    graph: &'a Graph,
    program: LineProgram,
    /// By the graph's `FileId`.
    files: Vec<FileId>,
    /// The same files under other paths, for a prologue's second row. lldb takes two rows with one
    /// address and one entry for an empty prologue, yet steps through line 0 only within a file.
    aliases: Vec<FileId>,
}

impl<'a> Lines<'a> {
    pub(super) fn new(graph: &'a Graph, encoding: Encoding, build_dir: &Path) -> Self {
        let text = |text: &str| LineString::String(text.into());
        let folder = LineString::String(build_dir.as_os_str().as_bytes().into());
        let main_file = text(&graph.sources()[0].path);
        let mut program = LineProgram::new(
            encoding,
            LineEncoding::default(),
            folder,
            None,
            main_file,
            None,
        );
        let folder = program.default_directory();
        let mut add = |path: &str| program.add_file(text(path), folder, None);
        let paths = || graph.sources().iter().map(|source| source.path.as_str());
        let files = paths().map(&mut add).collect();
        let aliases = paths().map(|path| add(&alias(path))).collect();
        Self {
            graph,
            program,
            files,
            aliases,
        }
    }

    /// The file that a node was written in.
    pub(super) fn file(&self, node: NodeId) -> FileId {
        self.files[self.graph.span(node).file.index()]
    }

    /// Adds the rows of a function that starts at this offset of the code.
    pub(super) fn add(&mut self, code: &Code, outline: &Outline, start: u64) {
        self.program.begin_sequence(Some(Base::Code.plus(start)));
        let has_stops = outline.marks.iter().any(|mark| mark.is_stop);
        let file = self.file(code.function);
        self.row(0, file, self.graph.position(code.function), !has_stops);
        if has_stops {
            let alias = self.aliases[self.graph.span(code.function).file.index()];
            self.row(0, alias, NOWHERE, false);
        }

        let mut current = None;
        for (index, mark) in outline.marks.iter().enumerate() {
            let only_steers = !mark.is_stop && self.only_steers(mark.node);
            let same = current == Some(mark.statement) || (current.is_none() && only_steers);
            if same && !mark.is_stop {
                continue;
            }
            current = (!only_steers).then_some(mark.statement);
            let position = current.map_or(NOWHERE, |statement| self.graph.position(statement));
            self.program.row().prologue_end = index == 0;
            self.row(
                mark.offset,
                self.file(mark.statement),
                position,
                mark.is_stop,
            );
        }
        self.program.end_sequence(code.size().into());
    }

    /// The same for optimised code, which has no stops: each expression gets a row of its own.
    pub(super) fn add_optimised(&mut self, code: &Code, start: u64) {
        self.program.begin_sequence(Some(Base::Code.plus(start)));
        let mut line = None;
        for (index, range) in code.ranges.iter().enumerate() {
            let (file, position) = (self.file(range.node), self.graph.position(range.node));
            let here = Some((range.inlined, file, position.line));
            self.program.row().prologue_end = index == 1;
            self.row(range.start, file, position, line != here);
            line = here;
        }
        self.program.end_sequence(code.size().into());
    }

    pub(super) fn finish(self) -> LineProgram {
        self.program
    }

    /// Whether the node's own code just jumps between, and tidies up after, the statements in it.
    fn only_steers(&self, node: NodeId) -> bool {
        let op = self.graph.op(node);
        op.is_loop()
            || matches!(
                op,
                Op::Block | Op::ValueBlock | Op::If | Op::Select | Op::Match | Op::Arm
            )
    }

    fn row(&mut self, offset: u32, file: FileId, position: Position, is_statement: bool) {
        let row = self.program.row();
        row.address_offset = offset.into();
        row.file = file;
        row.line = position.line.into();
        row.column = position.column.into();
        row.is_statement = is_statement;
        self.program.generate_row();
    }
}

/// Another way to write a path.
fn alias(path: &str) -> String {
    let (folder, name) = path.split_at(path.rfind('/').map_or(0, |slash| slash + 1));
    format!("{folder}./{name}")
}
