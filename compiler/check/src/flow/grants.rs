//! What a program writes about authority: `@requires`, the lists of regions, and sandboxes.

use crate::checker::Checker;
use crate::modules::ModuleId;
use crate::report::listed;
use resid_graph::{Capabilities, Family, Kind, NodeId};
use rustc_hash::{FxHashMap, FxHashSet};

/// The most that some code may use, and the sandbox or import that says so.
#[derive(Clone, Copy)]
pub(super) struct Ceiling {
    pub allows: Capabilities,
    pub set_by: NodeId,
}

#[derive(Default)]
pub(super) struct Grants {
    /// For each parsed function, test or `spawn` that has a list.
    lists: FxHashMap<NodeId, Capabilities>,
    /// For each declaration in a sandbox.
    pub ceilings: FxHashMap<NodeId, Ceiling>,
    /// Those whose list has an error, and so may have meant anything.
    pub faulty: FxHashSet<NodeId>,
}

impl Grants {
    pub fn listed(&self, owner: NodeId) -> Option<Capabilities> {
        self.lists.get(&owner).copied()
    }
}

impl Ceiling {
    fn within(self, outer: Option<Ceiling>) -> Ceiling {
        Ceiling {
            allows: self.allows & outer.map_or(Capabilities::ALL, |outer| outer.allows),
            ..self
        }
    }
}

/// Capabilities as a list is written, without its brackets.
pub(super) fn written(capabilities: Capabilities) -> String {
    let entry = |family: Family| match capabilities.covers(Capabilities::readwrite(family)) {
        false if matches!(family, Family::Filesystem | Family::Clock | Family::Process) => {
            format!("{}(readonly)", family.name())
        }
        _ => family.name().to_owned(),
    };
    capabilities
        .families()
        .map(entry)
        .collect::<Vec<_>>()
        .join(", ")
}

impl Checker<'_> {
    pub(super) fn read_grants(&mut self) -> Grants {
        let mut grants = Grants::default();
        let mut module_ceilings = FxHashMap::default();
        self.follow_imports(0, None, &mut module_ceilings);
        let mut sandboxes = FxHashMap::default();
        for declaration in self.modules.declarations.clone() {
            for annotation in self.annotations(declaration, "requires") {
                self.add_list(&mut grants, declaration, self.operand(annotation, 0));
            }
            let outermost = module_ceilings
                .get(&self.module_of(declaration))
                .copied()
                .flatten();
            let ceiling = self.ceiling_around(declaration, outermost, &mut sandboxes);
            grants
                .ceilings
                .extend(ceiling.map(|ceiling| (declaration, ceiling)));
        }
        for node in self.graph.ids() {
            match self.graph.kind(node) {
                Kind::Spawn if self.graph.derive(node).is_none() => {
                    self.add_list(&mut grants, node, self.operand(node, 0));
                }
                // No declaration has led to it, but its list may be faulty.
                Kind::Sandbox if !sandboxes.contains_key(&node) => {
                    self.read_list(self.operand(node, 0));
                }
                _ => {}
            }
        }
        grants
    }

    fn add_list(&mut self, grants: &mut Grants, owner: NodeId, list: NodeId) {
        match self.read_list(list) {
            Some(capabilities) => *grants.lists.entry(owner).or_default() |= capabilities,
            None => _ = grants.faulty.insert(owner),
        }
    }

    fn ceiling_around(
        &mut self,
        node: NodeId,
        outermost: Option<Ceiling>,
        known: &mut FxHashMap<NodeId, Ceiling>,
    ) -> Option<Ceiling> {
        let Some(&sandbox) = self.modules.sandbox_of.get(&node) else {
            return outermost;
        };
        if !known.contains_key(&sandbox) {
            let outer = self.ceiling_around(sandbox, outermost, known);
            known.insert(
                sandbox,
                self.read_ceiling(sandbox, self.operand(sandbox, 0))
                    .within(outer),
            );
        }
        known.get(&sandbox).copied()
    }

    fn read_ceiling(&mut self, set_by: NodeId, list: NodeId) -> Ceiling {
        Ceiling {
            allows: self.read_list(list).unwrap_or(Capabilities::ALL),
            set_by,
        }
    }

    /// A module is compiled once, under the ceiling of the first import that reaches it.
    fn follow_imports(
        &mut self,
        module: ModuleId,
        ceiling: Option<Ceiling>,
        reached: &mut FxHashMap<ModuleId, Option<Ceiling>>,
    ) {
        reached.insert(module, ceiling);
        for import in self.modules.imports[module].clone() {
            let annotation = self.operands_of_kind(import.node, Kind::Annotation).pop();
            let own = annotation
                .map(|annotation| self.read_ceiling(import.node, self.operand(annotation, 0)));
            match (reached.get_mut(&import.module), own) {
                (None, _) => self.follow_imports(
                    import.module,
                    own.map(|own| own.within(ceiling)).or(ceiling),
                    reached,
                ),
                (Some(Some(earlier)), Some(own)) => *earlier = own.within(Some(*earlier)),
                (Some(None), Some(_)) => {
                    let message = format!(
                        "{} is already imported without `@requires`",
                        self.quoted_name(import.node)
                    );
                    let error = self
                        .coded("E0216", import.node, message)
                        .label("this would put it in a sandbox");
                    self.report(
                        import.node,
                        error.hint(
                            "a module exists once: give its first import the `@requires` too",
                        ),
                    );
                }
                (Some(_), None) => {}
            }
        }
    }

    /// The capabilities of a `Caps` node; `None` after an error.
    fn read_list(&mut self, list: NodeId) -> Option<Capabilities> {
        let entries: Vec<_> = self
            .operands(list)
            .into_iter()
            .map(|entry| self.read_entry(entry))
            .collect();
        entries
            .into_iter()
            .try_fold(Capabilities::NONE, |all, entry| Some(all | entry?))
    }

    fn read_entry(&mut self, entry: NodeId) -> Option<Capabilities> {
        const MODES: [&str; 2] = ["readonly", "readwrite"];
        let mode = self.graph.operands(entry).first().copied();
        let (blamed, what, known) = match (self.graph.name_text(entry).parse(), mode) {
            (Ok(family), Some(mode)) if self.graph.name_text(mode) == MODES[0] => {
                return Some(Capabilities::readonly(family));
            }
            (Ok(_), Some(mode)) if self.graph.name_text(mode) != MODES[1] => {
                (mode, "mode", MODES.to_vec())
            }
            (Ok(family), _) => return Some(Capabilities::readwrite(family)),
            (Err(_), _) => (
                entry,
                "capability",
                Family::ALL.iter().map(|family| family.name()).collect(),
            ),
        };
        let error = self.coded(
            "E0213",
            blamed,
            format!("unknown {what} {}", self.quoted_name(blamed)),
        );
        let error = self.with_near_name(
            error.hint(format!("there are {}", listed(&known))),
            self.graph.name_text(blamed),
            known,
        );
        self.report(blamed, error);
        None
    }
}
