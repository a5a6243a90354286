//! What could be written at the cursor. The text says what is being typed, and graphs say what there is:
//! the last ones, and one of the text with the declaration at the cursor finished.

use std::collections::HashSet;
use std::path::Path;

use lsp_types::{
    CompletionItem, CompletionItemKind as ItemKind, CompletionList, CompletionParams,
    Documentation, Position,
};
use resid_check::vocabulary::{self, Form};
use resid_explain::editor::{Declaration, Sort, Surroundings, subject_at};
use resid_graph::{Builtin, Family, Source, Step, TypeId, is_name_letter};
use resid_load::library;
use resid_syntax::{Lead, Typing};

use super::words::markdown;
use crate::analysis::Analysis;
use crate::documents::offset_in;
use crate::uris::path_of;
use crate::workspace::{View, Workspace};

const KEYWORDS: &str = "as behavior break closure continue else false for if import in lambda match pub return rt \
                        sandbox spawn test true type using where while with";
const ANNOTATIONS: &str = "fold needs reduce requires residual";
const BUILT_IN_VARIANTS: &str = "Err None Ok Some";
/// With more than these the editor is told to ask again as the word grows.
const MOST_OFFERED: usize = 1000;

/// A program of so many bytes is checked in a moment. A larger one is only if the last graphs offer nothing.
const SMALL_PROGRAM: usize = 150_000;

/// Its details are worked out only if it is offered.
enum Offer<'a> {
    Declared(Declaration<'a>),
    Word(&'a str, ItemKind),
    Builtin(&'static str),
    Method(Form),
}

pub(crate) fn complete(
    workspace: &Workspace,
    parameters: CompletionParams,
) -> Option<CompletionList> {
    let at = parameters.text_document_position;
    let (uri, path) = (&at.text_document.uri, path_of(&at.text_document.uri));
    let source = &workspace.documents.get(&path)?.source;
    let before = &source.text()[..offset_in(source, at.position) as usize];
    let lead = Typing::after(before).lead();
    let views = Vec::from_iter(workspace.views(uri));
    let earlier = views
        .iter()
        .flat_map(|view| offers(view, at.position, &lead, None));
    let earlier = Vec::from_iter(earlier);

    let is_in_code = matches!(lead, Lead::Nothing | Lead::Member(_) | Lead::Pattern(_));
    let is_worth_checking = is_in_code && (earlier.is_empty() || views.iter().all(is_small));
    let finished =
        is_worth_checking.then(|| check_finished(workspace, &path, source, before.len()));
    let finished = finished.flatten().unwrap_or_default();
    let exact = finished
        .find(&path)
        .map(|(program, file)| View::as_analysed(program, file));
    let neighbours = if lead == Lead::Import {
        files_beside(&path)
    } else {
        Vec::new()
    };

    let mut offers = exact.map_or(Vec::new(), |view| {
        let subject = subject_at(view.graph, view.nearest_cursor(at.position));
        offers(&view, at.position, &lead, subject)
    });
    if offers.is_empty() {
        offers.extend(
            neighbours
                .iter()
                .map(|name| Offer::Word(name, ItemKind::FILE))
                .chain(earlier),
        );
    }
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

fn is_small(view: &View) -> bool {
    let sizes = view.graph.sources().iter().map(|it| it.text().len());
    sizes.sum::<usize>() <= SMALL_PROGRAM
}

fn check_finished(
    workspace: &Workspace,
    path: &Path,
    source: &Source,
    cursor: usize,
) -> Option<Analysis> {
    let mut sources = workspace.documents.sources.clone();
    sources.set_unsaved(path, resid_syntax::finished(source.text(), cursor)?);
    Some(workspace.check(&sources, &[path.to_owned()]))
}

/// The names of the other source files in a file's folder.
fn files_beside(path: &Path) -> Vec<String> {
    let entries = path.parent().and_then(|folder| folder.read_dir().ok());
    let others = entries
        .into_iter()
        .flatten()
        .flatten()
        .filter(|it| it.path() != path);
    let names = others.filter_map(|it| it.file_name().into_string().ok());
    let mut names = Vec::from_iter(names.filter(|name| name.ends_with(".resid")));
    names.sort_unstable();
    names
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

fn methods(forms: &[Form]) -> Vec<Offer<'static>> {
    forms.iter().copied().map(Offer::Method).collect()
}

/// `subject` is the type before the point, if the checker has found it.
fn offers<'a>(
    view: &View<'a>,
    position: Position,
    lead: &Lead,
    subject: Option<TypeId>,
) -> Vec<Offer<'a>> {
    let families = || Family::ALL.iter().map(|family| family.name());
    match lead {
        Lead::Text => Vec::new(),
        Lead::Import => words(library::MODULES.iter().map(|it| it.name), ItemKind::FILE),
        Lead::Annotation => words(ANNOTATIONS.split(' '), ItemKind::KEYWORD),
        Lead::Capability => words(families(), ItemKind::MODULE),
        Lead::Member(receiver) => members(view, &surroundings(view, position), receiver, subject),
        Lead::Pattern(matched) => patterns(view, surroundings(view, position), matched),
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

/// The variants of what is matched, or for want of its type all.
fn patterns<'a>(
    view: &View<'a>,
    surroundings: Surroundings<'a>,
    matched: &[Step],
) -> Vec<Offer<'a>> {
    let own = surroundings
        .type_of(matched)
        .map(|ty| view.graph.types.variants(ty));
    let mut variants = surroundings.in_scope;
    variants.retain(|it| it.sort() == Sort::Variant);
    let mut offers = declared(variants);
    offers.extend(words(BUILT_IN_VARIANTS.split(' '), ItemKind::ENUM_MEMBER));
    if let Some(own) = own.filter(|it| !it.is_empty()) {
        offers.retain(|offer| own.iter().any(|variant| *variant.name == *offer.label()));
    }
    offers.push(Offer::Word("_", ItemKind::KEYWORD));
    offers
}

fn members<'a>(
    view: &View<'a>,
    surroundings: &Surroundings<'a>,
    receiver: &[Step],
    subject: Option<TypeId>,
) -> Vec<Offer<'a>> {
    match (subject.or_else(|| surroundings.type_of(receiver)), receiver) {
        (_, [Step::Call(name)]) if name == "expect" => methods(vocabulary::matchers()),
        (Some(ty), _) => {
            let types = &view.graph.types;
            let mut offers = declared(surroundings.fields_of(ty));
            offers.extend(words(
                types.fields(ty).iter().map(|it| &*it.name),
                ItemKind::FIELD,
            ));
            offers.extend(methods(vocabulary::methods_of(&types[ty])));
            offers.extend(declared(surroundings.taking(ty)));
            offers.extend(words(
                vocabulary::builtin_verbs_on(view.graph, ty),
                ItemKind::METHOD,
            ));
            offers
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
            Self::Method(form) => form.name(),
            Self::Builtin(name) => name.rsplit('.').next().unwrap_or(name),
        }
    }

    fn item(&self, rank: usize) -> CompletionItem {
        let (kind, detail, docs) = match *self {
            Self::Declared(it) => (kind_of(it.sort()), Some(it.signature()), it.docs()),
            Self::Word(_, kind) => (kind, None, None),
            Self::Method(form) => (ItemKind::METHOD, Some(form.text().to_owned()), None),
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
