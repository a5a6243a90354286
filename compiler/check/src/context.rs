//! The setting in which a piece of text is checked.

use crate::declared::functions::Signatures;
use crate::declared::need::{Need, Override};
use crate::declared::reader::{Definitions, TypeReader};
use crate::draft::Draft;
use crate::names::lookup::Names;
use crate::names::modules::ModuleId;
use crate::types::table::Bindings;
use resid_graph::{Kind, NodeId, TypeId};

/// Why a body is being checked.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Mode {
    /// It runs as it was written.
    #[default]
    Plain,
    /// It is a template: type parameters are opaque, and its calls make no copies.
    Template,
    /// It is a copy of a generic function at concrete types.
    Copy,
}

/// What holds throughout a body, a default or a constraint.
#[derive(Default)]
pub(crate) struct Context {
    pub module: ModuleId,
    pub mode: Mode,
    /// The declared function whose text this is.
    pub function: Option<NodeId>,
    /// The type parameters in scope. In a template each stands for itself.
    pub bindings: Bindings,
    pub needs: Vec<Need>,
    pub overrides: Vec<Override>,
    /// Whether the text was typed into a debugger, and so sees private names.
    pub is_debugging: bool,
}

impl Context {
    /// The top level of a module.
    pub fn of(module: ModuleId) -> Self {
        Self {
            module,
            ..Self::default()
        }
    }

    pub fn reader<'a>(&'a self, definitions: &'a Definitions) -> TypeReader<'a> {
        TypeReader {
            definitions,
            names: Names {
                sees_private: self.is_debugging,
                ..Names::new(definitions.modules, self.module)
            },
            bindings: &self.bindings,
            is_copy: self.mode == Mode::Copy,
        }
    }

    /// In a copy, the type that an expression has in the generic function.
    fn generic_type(&self, draft: &Draft, node: NodeId) -> Option<TypeId> {
        (self.mode == Mode::Copy).then(|| draft.ty(draft.graph.origin(node)))
    }

    /// Whether the generic function knows nothing of this expression's type. The copy must then treat
    /// it as the original did, even where its concrete type has operators and methods of its own.
    pub fn was_opaque(&self, draft: &Draft, node: NodeId) -> bool {
        self.generic_type(draft, node)
            .is_some_and(|ty| draft.types.is_parameter(ty))
    }

    /// An expected type for the arms of a `match` or the list of a `for`, which no number type reaches.
    pub fn unless_number(&self, draft: &Draft, node: NodeId, expected: TypeId) -> TypeId {
        if draft.types.number(expected).is_some() && !self.was_opaque(draft, node) {
            draft.types.hole
        } else {
            expected
        }
    }

    /// What the copy at hand was given for a need. It reaches only code that the generic function
    /// wrote for its type parameters, not code that merely has the same types in this copy.
    pub fn override_for(&self, draft: &Draft, user: NodeId, need: &Need) -> Option<Override> {
        let given = self.overrides.iter().find(|given| given.need == *need)?;
        let is_generic = |&node: &NodeId| {
            self.generic_type(draft, node)
                .is_some_and(|ty| draft.types.traits(ty).has_parameter)
        };
        let applies = self.bindings.is_empty()
            || draft
                .graph
                .operands(user)
                .iter()
                .chain([&user])
                .any(is_generic);
        applies.then(|| given.clone())
    }
}

/// The context of a checked function. A copy's type arguments are read back from its types.
pub(crate) fn of_checked_function(
    draft: &mut Draft,
    signatures: &Signatures,
    function: NodeId,
) -> Context {
    let declared = draft.graph.origin(function);
    let mut context = Context {
        is_debugging: true,
        ..Context::of(signatures.definitions.modules.module_of(draft, declared))
    };
    if declared != function && draft.graph.kind(declared) == Kind::Fn {
        let actual = draft.graph.params(function).iter().chain([&function]);
        let actual: Vec<_> = actual.map(|&node| draft.ty(node)).collect();
        for (pattern, actual) in signatures.of(draft, declared).types().zip(actual) {
            draft.types.bind(pattern, actual, &mut context.bindings);
        }
        context.function = Some(declared);
    }
    context
}
