//! Changes to the text: quick fixes and formatting.

use std::collections::BTreeMap;

use lsp_types::{
    CodeAction, CodeActionKind, CodeActionParams, DocumentFormattingParams, TextEdit, WorkspaceEdit,
};
use resid_graph::{Diagnostic, Graph};

use crate::analysis::Depth;
use crate::documents::range_in;
use crate::drift::Drift;
use crate::publisher::of_error;
use crate::uris::path_of;
use crate::workspace::{View, Workspace};

/// One for each error on the lines in question whose help is an edit.
pub(crate) fn quick_fixes(
    workspace: &Workspace,
    parameters: CodeActionParams,
) -> Option<Vec<CodeAction>> {
    let view = workspace.view(Depth::Checked, &parameters.text_document.uri)?;
    let asked = parameters.range;
    let is_near = |error: &&Diagnostic| {
        let range = Some(error.span)
            .filter(|span| span.file == view.file)
            .and_then(|span| view.range(span));
        range.is_some_and(|it| it.start.line <= asked.end.line && asked.start.line <= it.end.line)
    };
    let errors = view.program.diagnostics.iter().filter(is_near);
    Some(
        errors
            .filter_map(|error| quick_fix(workspace, &view, error))
            .collect(),
    )
}

fn quick_fix(workspace: &Workspace, view: &View, error: &Diagnostic) -> Option<CodeAction> {
    let first = error.edits.first()?;
    let mut changes = BTreeMap::<_, Vec<_>>::new();
    for edit in &error.edits {
        let edited = workspace.view_of(view.program, edit.span.file);
        let text = workspace.documents.spelled(edited.path, &edit.text);
        let is_ours = !view.graph.source(edit.span.file).is_library();
        let range = edited.range(edit.span).filter(|_| is_ours)?;
        changes
            .entry(edited.path)
            .or_default()
            .push(TextEdit::new(range, text));
    }
    let changes = changes
        .into_iter()
        .map(|(path, edits)| Some((workspace.documents.uri(path)?, edits)));
    let verb = if first.span.start == first.span.end {
        "Add"
    } else {
        "Change to"
    };
    Some(CodeAction {
        title: format!("{verb} `{}`", first.text.trim()),
        kind: Some(CodeActionKind::QUICKFIX),
        diagnostics: of_error(workspace, view, error).map(|it| vec![it]),
        edit: Some(WorkspaceEdit::new(changes.collect::<Option<_>>()?)),
        is_preferred: Some(true),
        ..CodeAction::default()
    })
}

/// A text with syntax errors is left as it is.
pub(crate) fn format(
    workspace: &Workspace,
    parameters: DocumentFormattingParams,
) -> Option<Vec<TextEdit>> {
    let path = path_of(&parameters.text_document.uri);
    let source = &workspace.documents.get(&path)?.source;
    let formatted = resid_syntax::format(&mut Graph::default(), "", source.text()).ok()?;
    let drift = Drift::between(source.text(), &formatted);
    let new = &formatted[drift.start as usize..drift.new_end as usize];
    let edit = TextEdit::new(
        range_in(source, drift.start..drift.old_end),
        workspace.documents.spelled(&path, new),
    );
    Some(Vec::from_iter((!drift.is_none()).then_some(edit)))
}
