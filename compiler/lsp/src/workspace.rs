//! All that a request is answered from, and the view of one document through one graph.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use lsp_types::{Location, Position, Range, Uri};
use resid_graph::{FileId, Graph, Source, Span};
use resid_load::Sources;

use crate::analysis::{Analyser, Analysis, Depth, Program};
use crate::documents::{Documents, offset_in, range_in};
use crate::drift::Drift;
use crate::uris::path_of;

#[derive(Default)]
pub(crate) struct Workspace {
    pub documents: Documents,
    pub folders: Vec<PathBuf>,
    checked: Analysis,
    reduced: Analysis,
    /// For each program that now has syntax errors, its last form that had none.
    whole: Analysis,
}

impl Workspace {
    pub fn analysis(&self, depth: Depth) -> &Analysis {
        match depth {
            Depth::Checked => &self.checked,
            Depth::Reduced => &self.reduced,
        }
    }

    pub fn accept(&mut self, depth: Depth, analysis: Analysis) {
        if depth == Depth::Reduced {
            self.reduced = analysis;
            return;
        }
        let earlier = std::mem::replace(&mut self.checked, analysis);
        let last_whole = |broken: &Arc<Program>| {
            let mut all = earlier.programs.iter().chain(&self.whole.programs);
            all.find(|it| it.is_whole && it.paths[0] == broken.paths[0])
                .cloned()
        };
        let broken = self.checked.programs.iter().filter(|it| !it.is_whole);
        self.whole.programs = broken.filter_map(last_whole).collect();
    }

    /// Checks these files now, with other texts than the editor's if need be.
    pub fn check(&self, sources: &Sources, files: &[PathBuf]) -> Analysis {
        let analyser = Analyser {
            sources,
            depth: Depth::Checked,
            earlier: &self.checked.programs,
            is_cancelled: &|| false,
        };
        analyser.analyse(files)
    }

    /// A document as the last analysis of this depth saw it.
    pub fn view(&self, depth: Depth, uri: &Uri) -> Option<View<'_>> {
        self.view_in(self.analysis(depth), uri)
    }

    /// The same as last checked, and then as it last parsed, if that was earlier.
    pub fn views(&self, uri: &Uri) -> impl Iterator<Item = View<'_>> {
        [&self.checked, &self.whole]
            .map(|it| self.view_in(it, uri))
            .into_iter()
            .flatten()
    }

    pub fn view_in<'a>(&'a self, analysis: &'a Analysis, uri: &Uri) -> Option<View<'a>> {
        let (program, file) = analysis.find(&path_of(uri))?;
        Some(self.view_of(program, file))
    }

    pub fn view_of<'a>(&'a self, program: &'a Program, file: FileId) -> View<'a> {
        let analysed = View::as_analysed(program, file);
        let source = self
            .documents
            .get(analysed.path)
            .map_or(analysed.source, |it| &it.source);
        View {
            source,
            drift: Drift::between(analysed.source.text(), source.text()),
            ..analysed
        }
    }

    /// Where a span of a program's graph is now.
    pub fn location(&self, program: &Program, span: Span) -> Option<Location> {
        let view = self.view_of(program, span.file);
        Some(Location::new(
            self.documents.uri(view.path)?,
            view.range(span)?,
        ))
    }
}

/// A file of a program, with its text as it is now.
pub(crate) struct View<'a> {
    pub program: &'a Program,
    pub graph: &'a Graph,
    pub file: FileId,
    pub path: &'a Path,
    pub source: &'a Source,
    pub drift: Drift,
}

impl<'a> View<'a> {
    /// The file with the text that its graph has.
    pub fn as_analysed(program: &'a Program, file: FileId) -> Self {
        let source = program.graph.source(file);
        Self {
            program,
            graph: &program.graph,
            file,
            path: &program.paths[file.index()],
            source,
            drift: Drift::between(source.text(), source.text()),
        }
    }
    /// The place in the graph, unless the text there is new.
    pub fn cursor(&self, position: Position) -> Option<Span> {
        let offset = self.drift.back(offset_in(self.source, position))?;
        Some(self.span_at(offset))
    }

    /// The same, or else where the new text begins.
    pub fn nearest_cursor(&self, position: Position) -> Span {
        self.cursor(position)
            .unwrap_or(self.span_at(self.drift.start))
    }

    pub fn range(&self, span: Span) -> Option<Range> {
        Some(range_in(
            self.source,
            self.drift.forth(span.start..span.end)?,
        ))
    }

    pub fn span_at(&self, offset: u32) -> Span {
        Span {
            file: self.file,
            start: offset,
            end: offset,
        }
    }
}
