//! What the compiler makes of the code: hover, and folded values beside it.

use lsp_types::{Hover, HoverContents, HoverParams, InlayHint, InlayHintLabel, InlayHintParams};
use resid_explain::editor::{self, Reduction};

use super::words::{fenced, markdown};
use crate::analysis::Depth;
use crate::workspace::{View, Workspace};

pub(crate) fn hover(workspace: &Workspace, parameters: HoverParams) -> Option<Hover> {
    let at = parameters.text_document_position_params;
    let uri = &at.text_document.uri;
    let hover_in = |view: View, reduction| {
        let found = editor::hover(view.graph, view.cursor(at.position)?, reduction)?;
        let mut parts = vec![fenced("resid", &found.heading)];
        parts.extend(found.docs);
        if !found.fate.is_empty() {
            parts.extend((!view.drift.is_none()).then(|| "Before the last edit:".to_owned()));
            parts.push(fenced("text", &found.fate.join("\n")));
        }
        Some(Hover {
            range: Some(view.range(found.span)?),
            contents: HoverContents::Markup(markdown(parts.join("\n\n"))),
        })
    };
    let reduced = workspace.view(Depth::Reduced, uri).and_then(|view| {
        let cut_short = &view.program.cut_short;
        hover_in(view, Reduction::Done(cut_short))
    });
    reduced.or_else(|| {
        workspace
            .views(uri)
            .find_map(|view| hover_in(view, Reduction::NotYet))
    })
}

pub(crate) fn inlay_hints(
    workspace: &Workspace,
    parameters: InlayHintParams,
) -> Option<Vec<InlayHint>> {
    let view = workspace.view(Depth::Reduced, &parameters.text_document.uri)?;
    let wanted = parameters.range.start..=parameters.range.end;
    let hint = |(span, value)| {
        Some(InlayHint {
            position: Some(view.range(span)?.end).filter(|end| wanted.contains(end))?,
            label: InlayHintLabel::String(format!("⇒ {value}")),
            kind: None,
            text_edits: None,
            tooltip: None,
            padding_left: Some(true),
            padding_right: None,
            data: None,
        })
    };
    let values = editor::folded_values(view.graph, view.file);
    Some(values.into_iter().filter_map(hint).collect())
}
