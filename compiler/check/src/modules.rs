//! The index of all top-level names, and which of them each module sees.
//!
//! A module sees its own names first, then what its imports export, then what theirs do.

use crate::checker::Checker;
use crate::report::quote;
use resid_graph::{Diagnostic, Flags, Kind, Name, NodeId};
use rustc_hash::{FxHashMap, FxHashSet};

/// A position in `Program::units`.
pub(crate) type ModuleId = usize;

/// Names in different spaces never clash.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Space {
    Function,
    Type,
    Variant,
    Behavior,
    Verb,
}

const SPACES: [Space; 5] = [
    Space::Function,
    Space::Type,
    Space::Variant,
    Space::Behavior,
    Space::Verb,
];

/// A named declaration.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Item {
    pub node: NodeId,
    pub module: ModuleId,
    /// The sum of a variant, or the behavior of a verb; else the node itself.
    pub owner: NodeId,
}

#[derive(Default)]
pub(crate) struct Modules {
    /// Every declaration but sandboxes and imports, in source order.
    pub declarations: Vec<NodeId>,
    /// The `Sandbox` directly around each declaration or sandbox that is in one.
    pub sandbox_of: FxHashMap<NodeId, NodeId>,
    /// By `ModuleId`.
    pub imports: Vec<Vec<Import>>,
    by_file: FxHashMap<resid_graph::FileId, ModuleId>,
    items: FxHashMap<(Space, Name), Vec<Item>>,
}

#[derive(Clone)]
pub(crate) struct Import {
    pub node: NodeId,
    pub module: ModuleId,
    alias: Option<Name>,
    only: Option<Vec<Name>>,
}

impl Checker<'_> {
    pub fn index_modules(&mut self) {
        let units = self.graph.program.units.clone();
        let files = units.iter().map(|&unit| self.graph.span(unit).file);
        self.modules.by_file = files.zip(0..).collect();
        for &unit in &units {
            let imports = self
                .graph
                .operands(unit)
                .iter()
                .filter_map(|&item| self.import(item));
            self.modules.imports.push(imports.collect());
            self.index_declarations(unit);
        }
        // Only now is it known whether the right side of `type A = B(..);` names a type.
        for declaration in self.modules.declarations.clone() {
            if self.is_sum_of_one(declaration) {
                let variant = *self
                    .graph
                    .operands(declaration)
                    .last()
                    .expect("it has a right side");
                self.index(Space::Variant, variant, declaration);
            }
        }
    }

    fn import(&self, node: NodeId) -> Option<Import> {
        let unit = self
            .graph
            .def(node)
            .filter(|_| self.graph.kind(node) == Kind::Import)?;
        let names = |kind| {
            let parts = self.graph.operands(node).iter();
            parts
                .filter(move |&&part| self.graph.kind(part) == kind)
                .filter_map(|&part| self.graph.name(part))
        };
        let is_selective = self.graph.flags(node).contains(Flags::SELECTIVE);
        Some(Import {
            node,
            module: self.module_of(unit),
            alias: names(Kind::Alias).next(),
            only: is_selective.then(|| names(Kind::Name).collect()),
        })
    }

    fn index_declarations(&mut self, container: NodeId) {
        for node in self.operands(container) {
            if self.graph.kind(container) == Kind::Sandbox {
                self.modules.sandbox_of.insert(node, container);
            }
            let (space, members) = match self.graph.kind(node) {
                Kind::Import | Kind::Caps => continue,
                Kind::Sandbox => {
                    self.index_declarations(node);
                    continue;
                }
                Kind::Test | Kind::Instance => (None, None),
                Kind::Fn => (Some(Space::Function), None),
                Kind::BDecl => (Some(Space::Behavior), Some((Kind::Proto, Space::Verb))),
                Kind::SumType => (Some(Space::Type), Some((Kind::Variant, Space::Variant))),
                _ => (Some(Space::Type), None),
            };
            self.modules.declarations.push(node);
            if let Some(space) = space {
                self.index(space, node, node);
            }
            if let Some((kind, space)) = members {
                for member in self.operands_of_kind(node, kind) {
                    self.index(space, member, node);
                }
            }
        }
    }

    fn index(&mut self, space: Space, node: NodeId, owner: NodeId) {
        let name = self.graph.name(node).expect("declarations have names");
        let module = self.module_of(node);
        let namesakes = self.modules.items.entry((space, name)).or_default();
        // Two sums may share a variant's name, as the expected type tells them apart.
        let earlier = namesakes.last().copied().filter(|earlier| {
            earlier.module == module && (space != Space::Variant || earlier.owner == owner)
        });
        let Some(earlier) = earlier else {
            return namesakes.push(Item {
                node,
                module,
                owner,
            });
        };
        let error = self
            .error(
                node,
                format!("{} is declared twice", self.quoted_name(node)),
            )
            .label("declared again here")
            .related(self.header_span(earlier.node), "first declared here")
            .hint("there is no overloading: rename one of them");
        self.report_on_header(node, error);
    }

    pub fn operands_of_kind(&self, node: NodeId, kind: Kind) -> Vec<NodeId> {
        let operands = self.graph.operands(node).iter().copied();
        operands
            .filter(|&operand| self.graph.kind(operand) == kind)
            .collect()
    }

    /// The module in which a node was written. What a debugger reads counts as the main file's.
    pub fn module_of(&self, node: NodeId) -> ModuleId {
        self.modules
            .by_file
            .get(&self.graph.span(node).file)
            .copied()
            .unwrap_or(0)
    }

    /// Every declaration of this name, whoever can see it.
    pub fn namesakes(&self, space: Space, name: Name) -> &[Item] {
        self.modules
            .items
            .get(&(space, name))
            .map_or(&[], Vec::as_slice)
    }

    /// All the names in a space, for hints.
    pub fn names_in(&self, space: Space) -> impl Iterator<Item = &str> {
        let keys = self
            .modules
            .items
            .keys()
            .filter(move |(other, _)| *other == space);
        keys.map(|&(_, name)| self.graph.text(name))
    }

    /// The module that this name is an import alias for.
    pub fn aliased_module(&self, module: ModuleId, alias: Name) -> Option<ModuleId> {
        let mut imports = self.modules.imports[module].iter();
        imports
            .find(|import| import.alias == Some(alias))
            .map(|import| import.module)
    }

    /// What a name, perhaps qualified, can mean in a module. Several answers are an ambiguity.
    pub fn visible(&mut self, module: ModuleId, space: Space, name: Name) -> Vec<Item> {
        if let Some((alias, member)) = self.graph.text(name).split_once('.') {
            let (alias, member) = (alias.to_owned(), member.to_owned());
            let (alias, member) = (self.graph.intern(&alias), self.graph.intern(&member));
            let exporter = self.aliased_module(module, alias);
            return exporter
                .map_or_else(Vec::new, |exporter| self.exported(exporter, space, member));
        }
        let namesakes = self.namesakes(space, name);
        let own: Vec<_> = namesakes
            .iter()
            .copied()
            .filter(|item| item.module == module)
            .collect();
        if !own.is_empty() || namesakes.is_empty() {
            return own;
        }
        let imported = self.imported(module, space, name);
        if imported.is_empty() && self.is_debugging {
            namesakes.to_vec()
        } else {
            imported
        }
    }

    /// The exports of this name in the nearest layer of imports that has any.
    fn imported(&self, module: ModuleId, space: Space, name: Name) -> Vec<Item> {
        let mut seen = FxHashSet::from_iter([module]);
        let mut layer = vec![module];
        while !layer.is_empty() {
            let (mut found, mut next) = (Vec::new(), Vec::new());
            for import in layer
                .iter()
                .flat_map(|&importer| &self.modules.imports[importer])
            {
                if import.alias.is_some() || seen.contains(&import.module) {
                    continue;
                }
                let mut exports = self.exported(import.module, space, name);
                if let Some(only) = &import.only {
                    // Naming a sum or a behavior brings its variants or verbs.
                    let owner = |item: &Item| self.graph.name(item.owner).unwrap_or(name);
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
    pub fn exported(&self, module: ModuleId, space: Space, name: Name) -> Vec<Item> {
        let is_public = |item: &Item| {
            space != Space::Function
                || self.is_debugging
                || self.graph.flags(item.node).contains(Flags::PUBLIC)
        };
        let namesakes = self.namesakes(space, name).iter().copied();
        namesakes
            .filter(|item| item.module == module && is_public(item))
            .collect()
    }

    /// The declaration that the name of `user` means. An ambiguity is reported, and the first taken.
    pub fn lookup(&mut self, space: Space, user: NodeId) -> Option<Item> {
        let found = self.visible(self.context.module, space, self.graph.name(user)?);
        if let [first, second, ..] = found[..] {
            let name = self.quoted_name(user);
            let error = if first.module == second.module {
                self.error(user, format!("{name} is a variant of two types"))
                    .hint("bind the value to a variable of the type that you mean")
            } else {
                self.coded("E0223", user, format!("{name} is exported by two imports"))
                    .hint("import one of them `as` an alias, or list the names to import")
            };
            let error = error
                .label("ambiguous")
                .related(self.header_span(first.node), "it could be this")
                .related(self.header_span(second.node), "or this");
            self.report(user, error);
        }
        found.first().copied()
    }

    /// The error for a name that exists, but that the current module does not see.
    pub fn hidden_name(&mut self, space: Space, user: NodeId) -> Option<Diagnostic> {
        let written = self.name(user);
        let member = written.rsplit('.').next().unwrap_or_default();
        let name = self.graph.intern(member);
        let item = *self.namesakes(space, name).first()?;
        let path = &self.graph.source(self.graph.span(item.node).file).path;
        let error = if self.exported(item.module, space, name).is_empty() {
            self.error(user, format!("{} is private to {path}", quote(member)))
                .hint("write `pub` before its declaration")
        } else {
            let mut imports = self.modules.imports[self.context.module].iter();
            let alias =
                imports.find_map(|import| import.alias.filter(|_| import.module == item.module));
            self.error(
                user,
                format!("{} is not imported under that name", quote(&written)),
            )
            .hint(match alias {
                Some(alias) => format!("write `{}.{member}`", self.graph.text(alias)),
                None => format!("import it from {path}"),
            })
        };
        Some(
            error
                .label("not visible here")
                .related(self.header_span(item.node), "declared here"),
        )
    }

    /// Checks that each listed name of an import is exported, and that no alias is used twice.
    pub fn check_imports(&mut self, module: ModuleId) {
        let mut aliases = FxHashMap::default();
        for import in self.modules.imports[module].clone() {
            let earlier = import
                .alias
                .and_then(|alias| aliases.insert(alias, import.module));
            if earlier.is_some_and(|earlier| earlier != import.module) {
                let error = self
                    .error(import.node, "two imports have this alias")
                    .hint("rename one of them");
                self.report(import.node, error);
            }
            for wanted in self.operands_of_kind(import.node, Kind::Name) {
                self.check_imported_name(&import, wanted);
            }
        }
    }

    fn check_imported_name(&mut self, import: &Import, wanted: NodeId) {
        let name = self.graph.name(wanted).expect("it is a name");
        let mut exports = SPACES
            .into_iter()
            .flat_map(|space| self.exported(import.module, space, name));
        if let Some(item) = exports.next() {
            return self.graph.set_def(wanted, Some(item.node));
        }
        let message = format!(
            "{} does not export {}",
            self.quoted_name(import.node),
            self.quoted_name(wanted)
        );
        let error = self.error(wanted, message);
        let is_private = self
            .namesakes(Space::Function, name)
            .iter()
            .any(|item| item.module == import.module);
        let error = if is_private {
            error.hint("write `pub` before its declaration")
        } else {
            let names = SPACES.into_iter().flat_map(|space| self.names_in(space));
            self.with_near_name(error, self.graph.text(name), names)
        };
        self.report(wanted, error);
    }
}
