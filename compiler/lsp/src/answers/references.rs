//! The uses of a name in the whole workspace, open or not, and renaming it.
//!
//! Invariant: a rename is checked before it is offered. Every name must mean afterwards what it meant before.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use lsp_types::{
    Location, Range, ReferenceParams, RenameParams, TextDocumentPositionParams, TextEdit,
    WorkspaceEdit,
};
use resid_explain::editor::{Declaration, Occurrence, all_occurrences, occurrences_at};
use resid_graph::{Graph, Kind, Span, is_name_letter, words};

use super::words::all_files;
use crate::analysis::{Analysis, Depth, Program};
use crate::workspace::{View, Workspace};

/// A byte of a file, which means the same in every program.
type Place = (PathBuf, u32);

fn place_of(program: &Program, span: Span) -> Place {
    (program.paths[span.file.index()].clone(), span.start)
}

fn declared_at(program: &Program, occurrence: &Occurrence) -> Option<Place> {
    let declaration = Declaration::of(&program.graph, occurrence.declaration?);
    Some(place_of(program, declaration.name_span()))
}

/// A name at a cursor, and every program that may use it.
struct Search {
    name: String,
    declaration: Place,
    files: Vec<PathBuf>,
    analysis: Analysis,
}

/// A place that has the name, and the declaration that it means.
struct Use<'a> {
    program: &'a Program,
    span: Span,
    declaration: Option<Place>,
}

impl Search {
    fn of(workspace: &Workspace, view: &View, occurrence: &Occurrence) -> Option<Self> {
        let name = occurrence.text(view.graph).to_owned();
        let sources = &workspace.documents.sources;
        let has_name = |path: &PathBuf| {
            sources
                .read(path)
                .is_ok_and(|text| words(&text).any(|it| it == name))
        };
        let is_local = occurrence.declaration.is_some_and(|it| {
            matches!(
                view.graph.kind(it),
                Kind::Bind | Kind::RBind | Kind::LParam | Kind::Alias
            )
        });
        let mut files = vec![view.program.paths[0].clone()];
        if !is_local {
            files.extend(all_files(workspace).into_iter().filter(has_name));
        }
        Some(Self {
            declaration: declared_at(view.program, occurrence)?,
            analysis: workspace.check(sources, &files),
            files,
            name,
        })
    }

    fn uses(&self) -> Vec<Use<'_>> {
        let mut uses = Vec::new();
        for program in &self.analysis.programs {
            let all = all_occurrences(&program.graph);
            uses.extend(
                all.iter()
                    .filter(|it| it.text(&program.graph) == self.name)
                    .map(|it| Use {
                        program,
                        span: it.span,
                        declaration: declared_at(program, it),
                    }),
            );
        }
        uses
    }

    /// The uses of the declaration, one for each place. `Pos { row } = p;` ties a variable to its field.
    fn tied_uses(&self) -> BTreeMap<Place, Use<'_>> {
        let uses = self.uses();
        let (mut tied, mut places) = (BTreeSet::from([self.declaration.clone()]), BTreeSet::new());
        loop {
            let known = (tied.len(), places.len());
            for found in &uses {
                let place = place_of(found.program, found.span);
                if places.contains(&place)
                    || found
                        .declaration
                        .as_ref()
                        .is_some_and(|it| tied.contains(it))
                {
                    tied.extend(found.declaration.clone());
                    places.insert(place);
                }
            }
            if known == (tied.len(), places.len()) {
                let placed = uses
                    .into_iter()
                    .map(|it| (place_of(it.program, it.span), it));
                return placed.filter(|(place, _)| places.contains(place)).collect();
            }
        }
    }
}

fn name_at<'a>(
    workspace: &'a Workspace,
    at: &TextDocumentPositionParams,
) -> Option<(View<'a>, Occurrence)> {
    let view = workspace.view(Depth::Checked, &at.text_document.uri)?;
    let occurrence = *occurrences_at(view.graph, view.cursor(at.position)?).first()?;
    Some((view, occurrence))
}

pub(crate) fn references(
    workspace: &Workspace,
    parameters: ReferenceParams,
) -> Option<Vec<Location>> {
    let (view, occurrence) = name_at(workspace, &parameters.text_document_position)?;
    let search = Search::of(workspace, &view, &occurrence)?;
    let mut found = BTreeMap::new();
    for it in search
        .uses()
        .into_iter()
        .filter(|it| it.declaration.as_ref() == Some(&search.declaration))
    {
        found.insert(place_of(it.program, it.span), it);
    }
    if !parameters.context.include_declaration {
        found.remove(&search.declaration);
    }
    let locations = found
        .values()
        .filter_map(|it| workspace.location(it.program, it.span));
    Some(locations.collect())
}

fn renamable<'a>(
    workspace: &'a Workspace,
    at: &TextDocumentPositionParams,
) -> Result<(View<'a>, Occurrence), String> {
    let (view, occurrence) = name_at(workspace, at).ok_or("There is no name here.")?;
    let name = occurrence.text(view.graph);
    match occurrence.declaration {
        None => Err(format!("`{name}` is built in, or is not declared.")),
        Some(node) if view.graph.is_in_library(node) => {
            Err(format!("`{name}` belongs to the standard library."))
        }
        Some(node) if Declaration::of(view.graph, node).is_main() => {
            Err("A program starts at `main`, which so keeps its name.".to_owned())
        }
        Some(_) => Ok((view, occurrence)),
    }
}

pub(crate) fn prepare_rename(
    workspace: &Workspace,
    at: TextDocumentPositionParams,
) -> Result<Option<Range>, String> {
    let (view, occurrence) = renamable(workspace, &at)?;
    Ok(view.range(occurrence.span))
}

pub(crate) fn rename(
    workspace: &Workspace,
    parameters: RenameParams,
) -> Result<WorkspaceEdit, String> {
    let (view, occurrence) = renamable(workspace, &parameters.text_document_position)?;
    let new = parameters.new_name;
    if !new.chars().all(is_name_letter) || !new.starts_with(|first: char| !first.is_ascii_digit()) {
        return Err(format!("`{new}` is not a name."));
    }
    let search = Search::of(workspace, &view, &occurrence).expect("it is declared");
    refuse_unread(&search)?;
    let uses = search.tied_uses();
    let mut by_file = BTreeMap::<&PathBuf, Vec<&Use>>::new();
    for ((path, _), found) in &uses {
        by_file.entry(path).or_default().push(found);
    }
    let (mut sources, mut changes) = (workspace.documents.sources.clone(), Vec::new());
    for (path, uses) in by_file {
        let view = workspace.view_of(uses[0].program, uses[0].span.file);
        let mut text = view.source.text().to_owned();
        for Use { span, .. } in uses.iter().rev() {
            text.replace_range(span.start as usize..span.end as usize, &new);
        }
        sources.set_unsaved(path, text);
        let edits = uses
            .iter()
            .filter_map(|it| Some(TextEdit::new(view.range(it.span)?, new.clone())));
        changes.extend(
            workspace
                .documents
                .uri(path)
                .map(|uri| (uri, Vec::from_iter(edits))),
        );
    }
    compare(
        &search.analysis,
        &workspace.check(&sources, &search.files),
        &new,
    )?;
    Ok(WorkspaceEdit::new(changes.into_iter().collect()))
}

/// Text that does not parse may use the name too.
fn refuse_unread(search: &Search) -> Result<(), String> {
    for graph in search
        .analysis
        .programs
        .iter()
        .map(|program| &program.graph)
    {
        let mut unread = graph.ids().filter(|&node| graph.kind(node) == Kind::Error);
        if let Some(node) =
            unread.find(|&node| words(graph.source_text(node)).any(|it| it == search.name))
        {
            return Err(format!(
                "Mend the syntax error at {} first.",
                graph.place(node)
            ));
        }
    }
    Ok(())
}

/// A rename adds and removes no node, so equal meanings have equal ids.
fn compare(before: &Analysis, after: &Analysis, new: &str) -> Result<(), String> {
    let meanings =
        |graph: &Graph| Vec::from_iter(all_occurrences(graph).iter().map(|it| it.declaration));
    for (before, after) in before.programs.iter().zip(&after.programs) {
        let is_new = |error: &&resid_graph::Diagnostic| {
            before
                .diagnostics
                .iter()
                .all(|it| it.message != error.message)
        };
        let has_more = after.diagnostics.len() > before.diagnostics.len();
        if let Some(error) = after.diagnostics.iter().find(is_new).filter(|_| has_more) {
            return Err(format!(
                "With `{new}` there would be an error: {}.",
                error.message
            ));
        }
        if has_more || meanings(&before.graph) != meanings(&after.graph) {
            return Err(format!("With `{new}` some name would mean something else."));
        }
    }
    Ok(())
}
