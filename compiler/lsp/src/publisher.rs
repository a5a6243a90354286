//! Errors, warnings and hints, as the editor is told of them.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use lsp_types::{
    Diagnostic, DiagnosticRelatedInformation, DiagnosticSeverity, NumberOrString, Position,
    PublishDiagnosticsParams, Range,
};
use resid_graph::{FileId, Span};

use crate::analysis::{Analysis, Program};
use crate::workspace::{View, Workspace};

const SOURCE: &str = "resid";
/// Of one program's errors, and of its hints, so many are shown.
const MOST_SHOWN: usize = 500;

/// What the editor was last told of each file, and for which version of it.
#[derive(Default)]
pub(crate) struct Publisher(BTreeMap<PathBuf, (Option<i32>, Vec<Diagnostic>)>);

impl Publisher {
    /// The messages that bring the editor up to date with a fresh analysis.
    pub fn news(
        &mut self,
        workspace: &Workspace,
        analysis: &Analysis,
    ) -> Vec<PublishDiagnosticsParams> {
        let documents = &workspace.documents;
        let mut found = by_file(workspace, analysis);
        let paths = documents.paths().chain(self.0.keys()).chain(found.keys());
        let mut news = Vec::new();
        for path in BTreeSet::from_iter(paths.cloned()) {
            let version = documents.get(&path).map(|it| it.version);
            let now = (version, found.remove(&path).unwrap_or_default());
            if self.0.remove(&path).as_ref() != Some(&now) {
                let message = |uri| PublishDiagnosticsParams::new(uri, now.1.clone(), version);
                news.extend(documents.uri(&path).map(message));
            }
            if version.is_some() || !now.1.is_empty() {
                self.0.insert(path, now);
            }
        }
        news
    }
}

fn by_file(workspace: &Workspace, analysis: &Analysis) -> BTreeMap<PathBuf, Vec<Diagnostic>> {
    let mut found = BTreeMap::<PathBuf, Vec<Diagnostic>>::new();
    let mut add = |path: PathBuf, diagnostic| {
        let known = found.entry(path).or_default();
        // Two programs may share a file.
        if !known.contains(&diagnostic) {
            known.push(diagnostic);
        }
    };
    for trouble in &analysis.troubles {
        let line = |line| Position::new(line, 0);
        let range = Range::new(line(trouble.line - 1), line(trouble.line));
        add(
            trouble.path.clone(),
            plain(range, DiagnosticSeverity::ERROR, &trouble.message),
        );
    }
    for program in &analysis.programs {
        for file in (0..program.paths.len()).map(FileId::new) {
            let view = workspace.view_of(program, file);
            let errors = program
                .diagnostics
                .iter()
                .take(MOST_SHOWN)
                .filter(|it| it.span.file == file);
            let errors = errors.filter_map(|error| of_error(workspace, &view, error));
            for diagnostic in errors.chain(hints(workspace, &view)) {
                add(view.path.to_owned(), diagnostic);
            }
        }
    }
    found
}

pub(crate) fn of_error(
    workspace: &Workspace,
    view: &View,
    error: &resid_graph::Diagnostic,
) -> Option<Diagnostic> {
    let severity = match error.is_warning() {
        true => DiagnosticSeverity::WARNING,
        false => DiagnosticSeverity::ERROR,
    };
    let message = [vec![error.message.clone()], error.details()]
        .concat()
        .join("\n");
    let places = error
        .related
        .iter()
        .map(|(span, label)| (*span, label.as_str()));
    Some(Diagnostic {
        code: Some(NumberOrString::String(error.code.to_owned())),
        related_information: related(workspace, view.program, places),
        ..plain(view.range(error.span)?, severity, &message)
    })
}

/// Only open files get them.
fn hints(workspace: &Workspace, view: &View) -> impl Iterator<Item = Diagnostic> {
    let is_open = workspace.documents.get(view.path).is_some();
    let remarks = view
        .program
        .remarks
        .iter()
        .filter(move |it| is_open && it.span.file == view.file);
    remarks.take(MOST_SHOWN).filter_map(|remark| {
        Some(Diagnostic {
            code: Some(NumberOrString::String(remark.kind.to_owned())),
            related_information: related(workspace, view.program, remark.related.iter().copied()),
            ..plain(
                view.range(remark.span)?,
                DiagnosticSeverity::HINT,
                &remark.message,
            )
        })
    })
}

fn plain(range: Range, severity: DiagnosticSeverity, message: &str) -> Diagnostic {
    Diagnostic {
        severity: Some(severity),
        source: Some(SOURCE.to_owned()),
        ..Diagnostic::new_simple(range, message.to_owned())
    }
}

fn related<'a>(
    workspace: &Workspace,
    program: &Program,
    places: impl Iterator<Item = (Span, &'a str)>,
) -> Option<Vec<DiagnosticRelatedInformation>> {
    let information = places.filter_map(|(span, label)| {
        Some(DiagnosticRelatedInformation {
            location: workspace.location(program, span)?,
            message: label.to_owned(),
        })
    });
    Some(Vec::from_iter(information)).filter(|all| !all.is_empty())
}
