//! What a program writes about authority: `@requires`, the lists of regions, and sandboxes.

use crate::draft::Draft;
use crate::errors::listed;
use crate::names::modules::{ModuleId, Modules};

use resid_graph::{Capabilities, Family, Flags, Kind, NodeId, Origin};
use rustc_hash::{FxHashMap, FxHashSet};

/// The most that some code may use, and the sandbox or import that says so.
#[derive(Clone, Copy)]
pub(crate) struct Ceiling {
    pub allows: Capabilities,
    pub set_by: NodeId,
    /// Whether it is a manifest's, so that `set_by` is only the import that leads to the package.
    pub is_of_package: bool,
}

impl Ceiling {
    fn within(self, outer: Option<Ceiling>) -> Ceiling {
        Ceiling {
            allows: self.allows & outer.map_or(Capabilities::ALL, |outer| outer.allows),
            ..self
        }
    }
}

#[derive(Default)]
pub(crate) struct Grants {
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

/// Capabilities as a list is written, without its brackets.
pub(super) fn written(capabilities: Capabilities) -> String {
    let entry = |family: Family| match capabilities.covers(Capabilities::readwrite(family)) {
        false if !matches!(family, Family::Args | Family::Environment) => {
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

pub(crate) fn read(draft: &mut Draft, modules: &Modules) -> Grants {
    let mut grants = Grants::default();
    let mut module_ceilings = FxHashMap::default();
    follow_imports(draft, modules, 0, None, &mut module_ceilings);
    let mut sandboxes = FxHashMap::default();
    for &declaration in &modules.declarations {
        for annotation in crate::written::annotations(draft, declaration, "requires") {
            add_list(
                draft,
                &mut grants,
                declaration,
                draft.operand(annotation, 0),
            );
        }
        let outermost = module_ceilings
            .get(&modules.module_of(draft, declaration))
            .copied()
            .flatten()
            .filter(|ceiling| !(ceiling.is_of_package && is_entry(draft, declaration)));
        let ceiling = ceiling_around(draft, modules, declaration, outermost, &mut sandboxes);
        grants
            .ceilings
            .extend(ceiling.map(|ceiling| (declaration, ceiling)));
    }
    for node in draft.graph.ids() {
        match draft.graph.kind(node) {
            Kind::Spawn if draft.graph.derive(node).is_none() => {
                add_list(draft, &mut grants, node, draft.operand(node, 0));
            }
            // No declaration has led to it, but its list may be faulty.
            Kind::Sandbox if !sandboxes.contains_key(&node) => {
                read_list(draft, draft.operand(node, 0));
            }
            _ => {}
        }
    }
    grants
}

/// A dependency's own tests and `main` do not run in this program, unless its bounded code calls them.
fn is_entry(draft: &Draft, declaration: NodeId) -> bool {
    let graph = &*draft.graph;
    let is_private = !graph.flags(declaration).contains(Flags::PUBLIC);
    graph.kind(declaration) == Kind::Test || is_private && graph.name_text(declaration) == "main"
}

fn add_list(draft: &mut Draft, grants: &mut Grants, owner: NodeId, list: NodeId) {
    match read_list(draft, list) {
        Some(capabilities) => *grants.lists.entry(owner).or_default() |= capabilities,
        None => _ = grants.faulty.insert(owner),
    }
}

fn ceiling_around(
    draft: &mut Draft,
    modules: &Modules,
    node: NodeId,
    outermost: Option<Ceiling>,
    known: &mut FxHashMap<NodeId, Ceiling>,
) -> Option<Ceiling> {
    let Some(&sandbox) = modules.sandbox_of.get(&node) else {
        return outermost;
    };
    if !known.contains_key(&sandbox) {
        let outer = ceiling_around(draft, modules, sandbox, outermost, known);
        known.insert(
            sandbox,
            read_ceiling(draft, sandbox, draft.operand(sandbox, 0)).within(outer),
        );
    }
    known.get(&sandbox).copied()
}

fn read_ceiling(draft: &mut Draft, set_by: NodeId, list: NodeId) -> Ceiling {
    Ceiling {
        allows: read_list(draft, list).unwrap_or(Capabilities::ALL),
        set_by,
        is_of_package: false,
    }
}

/// A module is compiled once, under the ceiling of the first import that reaches it.
fn follow_imports(
    draft: &mut Draft,
    modules: &Modules,
    module: ModuleId,
    ceiling: Option<Ceiling>,
    reached: &mut FxHashMap<ModuleId, Option<Ceiling>>,
) {
    reached.insert(module, ceiling);
    for import in &modules.imports[module] {
        let annotation = draft.operands_of_kind(import.node, Kind::Annotation).pop();
        let own = annotation
            .map(|annotation| read_ceiling(draft, import.node, draft.operand(annotation, 0)));
        let origin = draft.origin(draft.graph.program.units[import.module]);
        match (reached.get_mut(&import.module), own) {
            // Calls into the library are bounded, so what is not called need not be.
            _ if *origin == Origin::Library => {}
            (None, _) => {
                let outer = within_manifest(ceiling, origin, import.node);
                let inner = own.map(|own| own.within(outer)).or(outer);
                follow_imports(draft, modules, import.module, inner, reached);
            }
            (Some(Some(earlier)), Some(own)) => *earlier = own.within(Some(*earlier)),
            (Some(None), Some(_)) => {
                let message = format!(
                    "{} is already imported without `@requires`",
                    draft.quoted_name(import.node)
                );
                let error = draft
                    .coded("E0216", import.node, message)
                    .label("this would put it in a sandbox");
                draft.report(
                    import.node,
                    error.hint("a module exists once: give its first import the `@requires` too"),
                );
            }
            (Some(_), None) => {}
        }
    }
}

/// The importer's ceiling, lowered to what the manifest gives the package that it imports.
fn within_manifest(ceiling: Option<Ceiling>, origin: &Origin, import: NodeId) -> Option<Ceiling> {
    let is_lower = |allows: &Capabilities| ceiling.is_none_or(|it| !allows.covers(it.allows));
    let of_package = origin.ceiling().filter(is_lower).map(|allows| Ceiling {
        allows,
        set_by: import,
        is_of_package: true,
    });
    of_package.map(|it| it.within(ceiling)).or(ceiling)
}

/// The capabilities of a `Caps` node; `None` after an error.
fn read_list(draft: &mut Draft, list: NodeId) -> Option<Capabilities> {
    let entries: Vec<_> = draft
        .operands(list)
        .into_iter()
        .map(|entry| read_entry(draft, entry))
        .collect();
    entries
        .into_iter()
        .try_fold(Capabilities::NONE, |all, entry| Some(all | entry?))
}

fn read_entry(draft: &mut Draft, entry: NodeId) -> Option<Capabilities> {
    const MODES: [&str; 2] = ["readonly", "readwrite"];
    let mode = draft.graph.operands(entry).first().copied();
    let (blamed, what, known) = match (draft.graph.name_text(entry).parse(), mode) {
        (Ok(family), Some(mode)) if draft.graph.name_text(mode) == MODES[0] => {
            return Some(Capabilities::readonly(family));
        }
        (Ok(_), Some(mode)) if draft.graph.name_text(mode) != MODES[1] => {
            (mode, "mode", MODES.to_vec())
        }
        (Ok(family), _) => return Some(Capabilities::readwrite(family)),
        (Err(_), _) => (
            entry,
            "capability",
            Family::ALL.iter().map(|family| family.name()).collect(),
        ),
    };
    let error = draft.coded(
        "E0213",
        blamed,
        format!("unknown {what} {}", draft.quoted_name(blamed)),
    );
    let error = draft.errors.with_near_name(
        error.hint(format!("there are {}", listed(&known))),
        draft.graph.name_text(blamed),
        known,
    );
    draft.report(blamed, error);
    None
}
