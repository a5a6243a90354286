//! Which declarations a module sees: its own first, then what its imports export, then what theirs do.

use crate::draft::Draft;
use crate::errors::quote;
use crate::names::modules::{Import, Item, ModuleId, Modules, SPACES, Space};
use resid_graph::{Diagnostic, Flags, Graph, Kind, Name, NodeId};
use rustc_hash::{FxHashMap, FxHashSet};

/// The top-level names, as one module sees them.
#[derive(Clone, Copy)]
pub(crate) struct Names<'a> {
    pub modules: &'a Modules,
    pub module: ModuleId,
    /// Text that was typed into a debugger sees every name.
    pub sees_private: bool,
}

impl<'a> Names<'a> {
    pub fn new(modules: &'a Modules, module: ModuleId) -> Self {
        Self {
            modules,
            module,
            sees_private: false,
        }
    }

    /// The module that this name is an import alias for.
    pub fn aliased_module(self, alias: Name) -> Option<ModuleId> {
        let mut imports = self.modules.imports[self.module].iter();
        imports
            .find(|import| import.alias == Some(alias))
            .map(|import| import.module)
    }

    /// What a name, perhaps qualified, can mean here. Several answers are an ambiguity.
    pub fn visible(self, graph: &Graph, space: Space, name: Name) -> Vec<Item> {
        if let Some((alias, member)) = graph.text(name).split_once('.') {
            let exporter = graph
                .find_name(alias)
                .and_then(|alias| self.aliased_module(alias));
            return match exporter.zip(graph.find_name(member)) {
                Some((exporter, member)) => self.exported(graph, exporter, space, member),
                None => Vec::new(),
            };
        }
        let namesakes = self.modules.namesakes(space, name);
        let mut own = namesakes.to_vec();
        own.retain(|item| item.module == self.module);
        if !own.is_empty() || namesakes.is_empty() {
            return own;
        }
        let imported = self.imported(graph, space, name);
        if imported.is_empty() && self.sees_private {
            namesakes.to_vec()
        } else {
            imported
        }
    }

    /// The exports of this name in the nearest layer of imports that has any.
    fn imported(self, graph: &Graph, space: Space, name: Name) -> Vec<Item> {
        let mut seen = FxHashSet::from_iter([self.module]);
        let mut layer = vec![self.module];
        while !layer.is_empty() {
            let (mut found, mut next) = (Vec::new(), Vec::new());
            for import in layer
                .iter()
                .flat_map(|&importer| &self.modules.imports[importer])
            {
                if import.alias.is_some() || seen.contains(&import.module) {
                    continue;
                }
                let mut exports = self.exported(graph, import.module, space, name);
                if let Some(only) = &import.only {
                    // Naming a sum or a behavior brings its variants or verbs.
                    let owner = |item: &Item| graph.name(item.owner).unwrap_or(name);
                    exports.retain(|item| only.contains(&name) || only.contains(&owner(item)));
                } else {
                    seen.insert(import.module);
                    next.push(import.module);
                }
                found.extend(exports);
            }
            if !found.is_empty() {
                found.sort_by_key(|item| item.node);
                found.dedup_by_key(|item| item.node);
                return found;
            }
            layer = next;
        }
        Vec::new()
    }

    /// What a module offers to others under this name. Only functions need `pub`.
    pub fn exported(self, graph: &Graph, module: ModuleId, space: Space, name: Name) -> Vec<Item> {
        let is_public = |item: &Item| {
            space != Space::Function
                || self.sees_private
                || graph.flags(item.node).contains(Flags::PUBLIC)
        };
        let namesakes = self.modules.namesakes(space, name).iter().copied();
        namesakes
            .filter(|item| item.module == module && is_public(item))
            .collect()
    }

    /// The declaration that the name of `user` means. An ambiguity is reported, and the first taken.
    pub fn lookup(self, draft: &mut Draft, space: Space, user: NodeId) -> Option<Item> {
        let found = self.visible(draft.graph, space, draft.graph.name(user)?);
        if let [first, second, ..] = found[..] {
            let name = draft.quoted_name(user);
            let error = if first.module == second.module {
                draft
                    .error(user, format!("{name} is a variant of two types"))
                    .hint("bind the value to a variable of the type that you mean")
            } else {
                draft
                    .coded("E0223", user, format!("{name} is exported by two imports"))
                    .hint("import one of them `as` an alias, or list the names to import")
            };
            let error = error
                .label("ambiguous")
                .related(draft.header_span(first.node), "it could be this")
                .related(draft.header_span(second.node), "or this");
            draft.report(user, error);
        }
        found.first().copied()
    }

    /// The function that an instance or a `using` names.
    pub fn function_named(self, draft: &mut Draft, reference: NodeId) -> Option<NodeId> {
        let function = self
            .lookup(draft, Space::Function, reference)
            .map(|item| item.node);
        draft.graph.set_def(reference, function);
        if function.is_none() {
            let error = self
                .hidden_name(draft, Space::Function, reference)
                .unwrap_or_else(|| {
                    let error = draft.error(
                        reference,
                        format!("unknown function {}", draft.quoted_name(reference)),
                    );
                    let error =
                        error.label("expected a declared function, not a closure or a builtin");
                    draft.errors.with_near_name(
                        error,
                        draft.graph.name_text(reference),
                        self.modules.names_in(draft.graph, Space::Function),
                    )
                });
            draft.report(reference, error);
        }
        function
    }

    /// The error for a name that exists, but that the current module does not see.
    pub fn hidden_name(self, draft: &Draft, space: Space, user: NodeId) -> Option<Diagnostic> {
        let written = draft.name(user);
        let member = written.rsplit('.').next().unwrap_or_default();
        let name = draft.graph.find_name(member)?;
        let item = *self.modules.namesakes(space, name).first()?;
        let path = &draft.graph.source(draft.graph.span(item.node).file).path;
        // The library's inner files cannot be imported.
        if draft.graph.is_in_library(item.node) && path.matches('/').count() > 1 {
            return None;
        }
        let error = if self
            .exported(draft.graph, item.module, space, name)
            .is_empty()
        {
            draft
                .error(user, format!("{} is private to {path}", quote(member)))
                .hint("write `pub` before its declaration")
                .edit(draft.graph.span(item.node).before(), "pub ")
        } else {
            let mut imports = self.modules.imports[self.module].iter();
            let alias =
                imports.find_map(|import| import.alias.filter(|_| import.module == item.module));
            draft
                .error(
                    user,
                    format!("{} is not imported under that name", quote(&written)),
                )
                .hint(match alias {
                    Some(alias) => format!("write `{}.{member}`", draft.graph.text(alias)),
                    None => format!("import it from {path}"),
                })
        };
        Some(
            error
                .label("not visible here")
                .related(draft.header_span(item.node), "declared here"),
        )
    }

    /// Checks that each listed name of an import is exported, and that no alias is used twice.
    pub fn check_imports(self, draft: &mut Draft) {
        let mut aliases = FxHashMap::default();
        for import in &self.modules.imports[self.module] {
            let earlier = import
                .alias
                .and_then(|alias| aliases.insert(alias, import.module));
            if earlier.is_some_and(|earlier| earlier != import.module) {
                let error = draft
                    .error(import.node, "two imports have this alias")
                    .hint("rename one of them");
                draft.report(import.node, error);
            }
            for wanted in draft.operands_of_kind(import.node, Kind::Name) {
                self.check_imported_name(draft, import, wanted);
            }
        }
    }

    fn check_imported_name(self, draft: &mut Draft, import: &Import, wanted: NodeId) {
        let name = draft.graph.name(wanted).expect("it is a name");
        let mut exports = SPACES
            .into_iter()
            .flat_map(|space| self.exported(draft.graph, import.module, space, name));
        if let Some(item) = exports.next() {
            return draft.graph.set_def(wanted, Some(item.node));
        }
        let message = format!(
            "{} does not export {}",
            draft.quoted_name(import.node),
            draft.quoted_name(wanted)
        );
        let error = draft.error(wanted, message);
        let is_private = self
            .modules
            .namesakes(Space::Function, name)
            .iter()
            .any(|item| item.module == import.module);
        let error = if is_private {
            error.hint("write `pub` before its declaration")
        } else {
            let is_exported = |&(space, name): &(Space, Name)| {
                !self
                    .exported(draft.graph, import.module, space, name)
                    .is_empty()
            };
            let names = self.modules.all_names().filter(is_exported);
            let names = names.map(|(_, name)| draft.graph.text(name));
            draft
                .errors
                .with_near_name(error, draft.graph.text(name), names)
        };
        draft.report(wanted, error);
    }
}
