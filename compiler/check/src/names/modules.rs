//! The index of all top-level declarations and imports.

use crate::draft::Draft;
use resid_graph::{Flags, Graph, Kind, Name, NodeId};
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

pub(crate) const SPACES: [Space; 5] = [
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
    /// Each `type A = B(..);` that declares the variant `B`, and so is no alias.
    pub sums_of_one: FxHashSet<NodeId>,
}

#[derive(Clone)]
pub(crate) struct Import {
    pub node: NodeId,
    pub module: ModuleId,
    pub alias: Option<Name>,
    pub only: Option<Vec<Name>>,
}

impl Modules {
    /// Indexes the declarations of `Graph::program`'s units.
    pub fn add_units(&mut self, draft: &mut Draft) {
        let units = draft.graph.program.units.clone();
        let files = units.iter().map(|&unit| draft.graph.span(unit).file);
        self.by_file = files.zip(0..).collect();
        for &unit in &units {
            let imports = draft
                .graph
                .operands(unit)
                .iter()
                .filter_map(|&item| self.import(draft, item));
            self.imports.push(imports.collect());
            self.index_declarations(draft, unit);
        }
    }

    fn import(&self, draft: &Draft, node: NodeId) -> Option<Import> {
        let unit = draft
            .graph
            .def(node)
            .filter(|_| draft.graph.kind(node) == Kind::Import)?;
        let names = |kind| {
            let parts = draft.graph.operands(node).iter();
            parts
                .filter(move |&&part| draft.graph.kind(part) == kind)
                .filter_map(|&part| draft.graph.name(part))
        };
        let is_selective = draft.graph.flags(node).contains(Flags::SELECTIVE);
        Some(Import {
            node,
            module: self.module_of(draft, unit),
            alias: names(Kind::Alias).next(),
            only: is_selective.then(|| names(Kind::Name).collect()),
        })
    }

    fn index_declarations(&mut self, draft: &mut Draft, container: NodeId) {
        for node in draft.operands(container) {
            if draft.graph.kind(container) == Kind::Sandbox {
                self.sandbox_of.insert(node, container);
            }
            let (space, members) = match draft.graph.kind(node) {
                Kind::Import | Kind::Caps | Kind::Error => continue,
                Kind::Sandbox => {
                    self.index_declarations(draft, node);
                    continue;
                }
                Kind::Test | Kind::Instance => (None, None),
                Kind::Fn => (Some(Space::Function), None),
                Kind::BDecl => (Some(Space::Behavior), Some((Kind::Proto, Space::Verb))),
                Kind::SumType => (Some(Space::Type), Some((Kind::Variant, Space::Variant))),
                _ => (Some(Space::Type), None),
            };
            self.declarations.push(node);
            if let Some(space) = space {
                self.index(draft, space, node, node);
            }
            if let Some((kind, space)) = members {
                for member in draft.operands_of_kind(node, kind) {
                    self.index(draft, space, member, node);
                }
            }
        }
    }

    pub fn index(&mut self, draft: &mut Draft, space: Space, node: NodeId, owner: NodeId) {
        let name = draft.graph.name(node).expect("declarations have names");
        let module = self.module_of(draft, node);
        let namesakes = self.items.entry((space, name)).or_default();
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
        let error = draft
            .error(
                node,
                format!("{} is declared twice", draft.quoted_name(node)),
            )
            .label("declared again here")
            .related(draft.header_span(earlier.node), "first declared here")
            .hint("there is no overloading: rename one of them");
        draft.report_on_header(node, error);
    }

    /// The module in which a node was written. What a debugger reads counts as the main file's.
    pub fn module_of(&self, draft: &Draft, node: NodeId) -> ModuleId {
        self.by_file
            .get(&draft.graph.span(node).file)
            .copied()
            .unwrap_or(0)
    }

    /// Every declaration of this name, whoever can see it.
    pub fn namesakes(&self, space: Space, name: Name) -> &[Item] {
        self.items.get(&(space, name)).map_or(&[], Vec::as_slice)
    }

    /// Each name that is declared, in each space that has it.
    pub fn all_names(&self) -> impl Iterator<Item = (Space, Name)> {
        self.items.keys().copied()
    }

    /// All the names in a space, for hints.
    pub fn names_in<'a>(&'a self, graph: &'a Graph, space: Space) -> impl Iterator<Item = &'a str> {
        let keys = self.items.keys().filter(move |(other, _)| *other == space);
        keys.map(|&(_, name)| graph.text(name))
    }
}
