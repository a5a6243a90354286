//! The state of one run of checking, and the context in which a piece of text is read.

use crate::behavior::{Behaviors, Need, Override};
use crate::generic::Copies;
use crate::modules::{ModuleId, Modules};
use crate::report::Errors;
use crate::scope::Scope;
use crate::signature::Signature;
use crate::types::{Bindings, Definitions, Traits};
use resid_graph::{Graph, NodeId, Type, TypeId};
use rustc_hash::FxHashMap;
use std::rc::Rc;

pub(crate) struct Checker<'g> {
    pub graph: &'g mut Graph,
    pub context: Context,
    pub errors: Errors,
    pub modules: Modules,
    pub definitions: Definitions,
    pub behaviors: Behaviors,
    pub copies: Copies,
    pub signatures: FxHashMap<NodeId, Rc<Signature>>,
    /// For a call under `?` or `else`, what its payload is expected to be. An expected type cannot say
    /// so, as only the callee knows whether it gives an `Option` or a `Result`.
    pub awaited_payloads: FxHashMap<NodeId, TypeId>,
    /// By `TypeId`.
    pub traits: Vec<Traits>,
    /// The unknown part of a type, written `_`. As an expected type it expects nothing.
    pub hole: TypeId,
    /// The concrete functions checked so far.
    pub functions: Vec<NodeId>,
    /// Code that was checked only for its errors, as each use makes a copy of it: generic functions,
    /// defaults and constraints. It loses its ops at the end.
    pub templates: Vec<NodeId>,
    /// Whether the text was typed into a debugger, and so sees private names.
    pub is_debugging: bool,
}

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

/// What names mean in the text at hand.
#[derive(Default)]
pub(crate) struct Context {
    pub module: ModuleId,
    pub mode: Mode,
    /// The declared function whose text this is.
    pub function: Option<NodeId>,
    /// The type parameters in scope. In a template each stands for itself.
    pub bindings: Bindings,
    /// Whether naming a type parameter declares it, as in a signature.
    pub declares_parameters: bool,
    pub needs: Vec<Need>,
    pub overrides: Vec<Override>,
    pub scope: Scope,
}

impl Context {
    /// The top level of a module.
    pub fn of(module: ModuleId) -> Self {
        Self {
            module,
            ..Self::default()
        }
    }
}

impl<'g> Checker<'g> {
    /// Indexes the declarations of `Graph::program`'s units.
    pub fn new(graph: &'g mut Graph, is_debugging: bool) -> Self {
        let mut checker = Self {
            graph,
            context: Context::default(),
            errors: Errors::default(),
            modules: Modules::default(),
            definitions: Definitions::default(),
            behaviors: Behaviors::default(),
            copies: Copies::default(),
            signatures: FxHashMap::default(),
            awaited_payloads: FxHashMap::default(),
            traits: Vec::new(),
            hole: TypeId::NONE,
            functions: Vec::new(),
            templates: Vec::new(),
            is_debugging,
        };
        checker.hole = checker.intern(Type::Open {
            name: "_".to_owned(),
            args: Vec::new(),
        });
        checker.index_modules();
        checker.declare_behaviors();
        checker
    }

    /// Does `work` in another context.
    pub fn within<T>(&mut self, context: Context, work: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.context, context);
        let result = work(self);
        self.context = outer;
        result
    }

    pub fn ty(&self, node: NodeId) -> TypeId {
        self.graph.ty(node)
    }

    pub fn type_of(&self, node: NodeId) -> &Type {
        &self.graph.types[self.ty(node)]
    }

    pub fn name(&self, node: NodeId) -> String {
        self.graph.name_text(node).to_owned()
    }

    pub fn operands(&self, node: NodeId) -> Vec<NodeId> {
        self.graph.operands(node).to_vec()
    }

    pub fn operand(&self, node: NodeId, position: usize) -> NodeId {
        self.graph.operands(node)[position]
    }

    /// The annotations of this name on a declaration, or on the one that it is a copy of.
    pub fn annotations(&self, declaration: NodeId, name: &str) -> Vec<NodeId> {
        let all = self
            .graph
            .annotations(self.graph.origin(declaration))
            .iter()
            .copied();
        all.filter(|&annotation| self.graph.name_text(annotation) == name)
            .collect()
    }
}
