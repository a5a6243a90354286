//! Where things are declared: definitions, symbols, and lenses on what can be run.

use lsp_types::{
    CodeLens, CodeLensParams, Command, DocumentSymbol, DocumentSymbolParams, GotoDefinitionParams,
    Location, SymbolKind, WorkspaceSymbolParams,
};
use resid_explain::editor::{Declaration, Sort, imported_at, occurrences_at, outline};
use resid_graph::{Graph, Span};
use serde_json::{Value, json};

use super::words::all_files;
use crate::analysis::Depth;
use crate::documents::range_in;
use crate::workspace::{View, Workspace};

const MOST_SYMBOLS: usize = 1000;

pub(crate) fn definition(
    workspace: &Workspace,
    parameters: GotoDefinitionParams,
) -> Option<Location> {
    let at = parameters.text_document_position_params;
    workspace.views(&at.text_document.uri).find_map(|view| {
        let (graph, cursor) = (view.graph, view.cursor(at.position)?);
        let declared = occurrences_at(graph, cursor)
            .iter()
            .find_map(|it| it.declaration);
        let name = declared.map(|node| Declaration::of(graph, node).name_span());
        let start_of = |file| Span {
            file,
            ..view.span_at(0)
        };
        workspace.location(
            view.program,
            name.or_else(|| imported_at(graph, cursor).map(start_of))?,
        )
    })
}

pub(crate) fn document_symbols(
    workspace: &Workspace,
    parameters: DocumentSymbolParams,
) -> Option<Vec<DocumentSymbol>> {
    let view = workspace.view(Depth::Checked, &parameters.text_document.uri)?;
    Some(symbols(&view, outline(view.graph, view.file)))
}

#[allow(deprecated)] // The type has such a field, which must be filled.
fn symbols(view: &View, declarations: Vec<Declaration>) -> Vec<DocumentSymbol> {
    let symbol = |declaration: Declaration| {
        let members = declaration.members();
        Some(DocumentSymbol {
            name: shown_name(declaration).to_owned(),
            detail: members.is_empty().then(|| declaration.signature()),
            kind: kind_of(declaration.sort()),
            range: view.range(declaration.span())?,
            selection_range: view.range(declaration.name_span())?,
            children: Some(symbols(view, members)),
            tags: None,
            deprecated: None,
        })
    };
    declarations.into_iter().filter_map(symbol).collect()
}

/// Those whose names hold the query's letters in order. The files are only parsed.
pub(crate) fn workspace_symbols(
    workspace: &Workspace,
    parameters: WorkspaceSymbolParams,
) -> Vec<Value> {
    let query = parameters.query.to_lowercase();
    let is_wanted = |declaration: &Declaration| {
        let mut letters = declaration.name().chars().flat_map(char::to_lowercase);
        query
            .chars()
            .all(|wanted| letters.any(|letter| letter == wanted))
    };
    let mut found = Vec::new();
    for path in all_files(workspace) {
        let mut graph = Graph::default();
        let file = graph.add_source(
            "",
            &workspace.documents.sources.read(&path).unwrap_or_default(),
        );
        let unit = resid_syntax::parse_file(&mut graph, file).unit;
        graph.program.units.push(unit);
        let uri = workspace.documents.uri(&path);
        let all = outline(&graph, file)
            .into_iter()
            .flat_map(|it| [vec![it], it.members()].concat());
        found.extend(all.filter(is_wanted).map(|declaration| {
            let Span { start, end, .. } = declaration.name_span();
            json!({
                "name": shown_name(declaration),
                "kind": kind_of(declaration.sort()),
                "location": { "uri": uri, "range": range_in(graph.source(file), start..end) },
            })
        }));
    }
    found.sort_by_key(|symbol| symbol["name"].as_str().map(str::len));
    found.truncate(MOST_SYMBOLS);
    found
}

/// The editor carries out their commands, whose argument is a launch configuration.
pub(crate) fn lenses(workspace: &Workspace, parameters: CodeLensParams) -> Option<Vec<CodeLens>> {
    let view = workspace.view(Depth::Checked, &parameters.text_document.uri)?;
    let mut lenses = Vec::new();
    for declaration in outline(view.graph, view.file) {
        let mut target = json!({ "program": view.path.to_string_lossy() });
        match declaration.sort() {
            Sort::Test => target["test"] = declaration.name().into(),
            _ if declaration.is_main() => {}
            _ => continue,
        }
        for (title, command) in [("Run", "resid.run"), ("Debug", "resid.debug")] {
            lenses.push(CodeLens {
                range: view.range(declaration.name_span())?,
                command: Some(Command::new(
                    title.into(),
                    command.into(),
                    Some(vec![target.clone()]),
                )),
                data: None,
            });
        }
    }
    Some(lenses)
}

/// The protocol forbids a blank one, which a test may have.
fn shown_name(declaration: Declaration<'_>) -> &str {
    Some(declaration.name())
        .filter(|name| !name.trim().is_empty())
        .unwrap_or("test")
}

fn kind_of(sort: Sort) -> SymbolKind {
    match sort {
        Sort::Variable => SymbolKind::VARIABLE,
        Sort::Function | Sort::Test => SymbolKind::FUNCTION,
        Sort::Record => SymbolKind::STRUCT,
        Sort::Field => SymbolKind::FIELD,
        Sort::Sum => SymbolKind::ENUM,
        Sort::Variant => SymbolKind::ENUM_MEMBER,
        Sort::OtherType => SymbolKind::CLASS,
        Sort::TypeParameter => SymbolKind::TYPE_PARAMETER,
        Sort::Behavior => SymbolKind::INTERFACE,
        Sort::Verb => SymbolKind::METHOD,
        Sort::Instance => SymbolKind::OBJECT,
        Sort::Module => SymbolKind::MODULE,
    }
}
