//! What could be written at the cursor. The text says what is being typed, and the last graphs what there is.

use std::collections::HashSet;

use lsp_types::{
    CompletionItem, CompletionItemKind as ItemKind, CompletionList, CompletionParams,
    Documentation, Position,
};
use resid_check::vocabulary;
use resid_explain::editor::{Declaration, Sort, Surroundings};
use resid_graph::{Builtin, Family, Step, is_name_letter};
use resid_load::library;
use resid_syntax::{Lead, Typing};

use super::words::markdown;
use crate::documents::offset_in;
use crate::uris::path_of;
use crate::workspace::{View, Workspace};

const KEYWORDS: &str = "as behavior break closure continue else false for if import in lambda match pub return rt \
                        sandbox spawn test true type using where while with";
const ANNOTATIONS: &str = "fold needs reduce requires residual";
const BUILT_IN_VARIANTS: &str = "Err None Ok Some";
/// With more than these the editor is told to ask again as the word grows.
const MOST_OFFERED: usize = 1000;

/// Its details are worked out only if it is offered.
enum Offer<'a> {
    Declared(Declaration<'a>),
    Word(&'a str, ItemKind),
    Builtin(&'static str),
}

pub(crate) fn complete(
    workspace: &Workspace,
    parameters: CompletionParams,
) -> Option<CompletionList> {
    let at = parameters.text_document_position;
    let source = &workspace
        .documents
        .get(&path_of(&at.text_document.uri))?
        .source;
    let before = &source.text()[..offset_in(source, at.position) as usize];
    let lead = Typing::after(before).lead();
    let views = Vec::from_iter(workspace.views(&at.text_document.uri));
    let mut offers = Vec::from_iter(
        views
            .iter()
            .flat_map(|view| offers(view, at.position, &lead)),
    );
    let mut seen = HashSet::new();
    offers.retain(|offer| seen.insert(offer.label()));
    let is_incomplete = offers.len() > MOST_OFFERED;
    if is_incomplete {
        let begun = &before[before.trim_end_matches(is_name_letter).len()..];
        offers.sort_by_key(|offer| !offer.label().starts_with(begun));
    }
    let items = offers
        .iter()
        .take(MOST_OFFERED)
        .enumerate()
        .map(|(rank, offer)| offer.item(rank));
    Some(CompletionList {
        is_incomplete,
        items: items.collect(),
    })
}

pub(super) fn surroundings<'a>(view: &View<'a>, position: Position) -> Surroundings<'a> {
    let visible = view.program.namespace.visible(view.graph, view.file, None);
    Surroundings::at(view.graph, view.nearest_cursor(position), &visible)
}

/// What a module that was imported under this alias offers.
pub(super) fn exports<'a>(view: &View<'a>, alias: &str) -> Vec<Declaration<'a>> {
    let visible = view
        .program
        .namespace
        .visible(view.graph, view.file, Some(alias));
    visible
        .into_iter()
        .map(|node| Declaration::of(view.graph, node))
        .collect()
}

fn words<'a>(words: impl IntoIterator<Item = &'a str>, kind: ItemKind) -> Vec<Offer<'a>> {
    words
        .into_iter()
        .map(|word| Offer::Word(word, kind))
        .collect()
}

fn declared(declarations: Vec<Declaration<'_>>) -> Vec<Offer<'_>> {
    declarations.into_iter().map(Offer::Declared).collect()
}

fn offers<'a>(view: &View<'a>, position: Position, lead: &Lead) -> Vec<Offer<'a>> {
    let families = || Family::ALL.iter().map(|family| family.name());
    match lead {
        Lead::Text => Vec::new(),
        Lead::Import => words(library::MODULES.iter().map(|it| it.name), ItemKind::FILE),
        Lead::Annotation => words(ANNOTATIONS.split(' '), ItemKind::KEYWORD),
        Lead::Capability => words(families(), ItemKind::MODULE),
        Lead::Member(receiver) => members(view, &surroundings(view, position), receiver),
        Lead::Field(record) => {
            let surroundings = surroundings(view, position);
            let record = match record.split_once('.') {
                Some((alias, name)) => exports(view, alias)
                    .into_iter()
                    .find(|it| it.name() == name),
                None => surroundings.named(record, &[Sort::Record, Sort::OtherType]),
            };
            declared(record.map_or(Vec::new(), |it| {
                surroundings.fields_of(view.graph.ty(it.node))
            }))
        }
        Lead::Nothing => {
            let mut offers = declared(surroundings(view, position).in_scope);
            let functions = vocabulary::builtin_functions().filter(|name| !name.contains('.'));
            offers.extend(functions.map(Offer::Builtin));
            offers.extend(words(vocabulary::builtin_verbs(), ItemKind::METHOD));
            offers.extend(words(vocabulary::builtin_types(), ItemKind::CLASS));
            offers.extend(words(BUILT_IN_VARIANTS.split(' '), ItemKind::ENUM_MEMBER));
            offers.extend(words(families(), ItemKind::MODULE));
            offers.extend(words(KEYWORDS.split_whitespace(), ItemKind::KEYWORD));
            offers
        }
    }
}

fn members<'a>(
    view: &View<'a>,
    surroundings: &Surroundings<'a>,
    receiver: &[Step],
) -> Vec<Offer<'a>> {
    match (surroundings.type_of(receiver), receiver) {
        (Some(ty), _) => {
            let types = &view.graph.types;
            let mut offers = declared(surroundings.fields_of(ty));
            offers.extend(words(
                types.fields(ty).iter().map(|it| &*it.name),
                ItemKind::FIELD,
            ));
            offers.extend(words(
                vocabulary::methods_of(&types[ty]).iter().copied(),
                ItemKind::METHOD,
            ));
            offers.extend(declared(surroundings.taking(ty)));
            offers.extend(words(vocabulary::builtin_verbs(), ItemKind::METHOD));
            offers
        }
        (None, [Step::Call(name)]) if name == "expect" => {
            words(vocabulary::matchers().iter().copied(), ItemKind::METHOD)
        }
        (None, [Step::Name(name)]) => {
            let verbs = vocabulary::builtin_functions();
            let verbs = verbs.filter(|verb| verb.split_once('.').is_some_and(|it| it.0 == name));
            let mut offers = declared(exports(view, name));
            offers.extend(verbs.map(Offer::Builtin));
            offers
        }
        _ => Vec::new(),
    }
}

impl<'a> Offer<'a> {
    fn label(&self) -> &'a str {
        match *self {
            Self::Declared(declaration) => declaration.name(),
            Self::Word(word, _) => word,
            Self::Builtin(name) => name.rsplit('.').next().unwrap_or(name),
        }
    }

    fn item(&self, rank: usize) -> CompletionItem {
        let (kind, detail, docs) = match *self {
            Self::Declared(it) => (kind_of(it.sort()), Some(it.signature()), it.docs()),
            Self::Word(_, kind) => (kind, None, None),
            Self::Builtin(name) => {
                let written = Builtin::named(name).and_then(Builtin::written);
                let signature =
                    written.map(|(lead, inputs)| format!("{lead}({})", inputs.join(", ")));
                (ItemKind::FUNCTION, signature, None)
            }
        };
        CompletionItem {
            label: self.label().to_owned(),
            kind: Some(kind),
            detail,
            documentation: docs.map(|docs| Documentation::MarkupContent(markdown(docs.to_owned()))),
            sort_text: Some(format!("{rank:04}")),
            ..CompletionItem::default()
        }
    }
}

fn kind_of(sort: Sort) -> ItemKind {
    match sort {
        Sort::Variable => ItemKind::VARIABLE,
        Sort::Function | Sort::Test | Sort::Instance => ItemKind::FUNCTION,
        Sort::Record => ItemKind::STRUCT,
        Sort::Field => ItemKind::FIELD,
        Sort::Sum => ItemKind::ENUM,
        Sort::Variant => ItemKind::ENUM_MEMBER,
        Sort::OtherType => ItemKind::CLASS,
        Sort::TypeParameter => ItemKind::TYPE_PARAMETER,
        Sort::Behavior => ItemKind::INTERFACE,
        Sort::Verb => ItemKind::METHOD,
        Sort::Module => ItemKind::MODULE,
    }
}
