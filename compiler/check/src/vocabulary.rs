//! The names that a program could write, for an editor to offer.

use crate::declared::need::Predeclared;
use crate::draft::Draft;
use crate::names::lookup::Names;
use crate::names::modules::{Item, Modules, Space};
use crate::names::{self, type_names};
use crate::rules::builtins::builder::BUILDER_METHODS;
use crate::rules::builtins::expect::MATCHERS;
use crate::rules::builtins::intrinsic::Intrinsic;
use crate::rules::builtins::method::{LIST_METHODS, MAP_METHODS, SET_METHODS};
use resid_graph::{FileId, Graph, Name, NodeId, Type, TypeId};
use strum::VariantArray;

/// The top-level declarations of a checked program, and which file sees which.
pub struct Namespace(Modules);

impl Namespace {
    /// Indexes a graph that `check` has seen.
    pub fn of(graph: &mut Graph) -> Self {
        let mut draft = Draft::new(graph);
        let modules = names::index(&mut draft);
        draft.finish();
        Self(modules)
    }

    /// The functions, types, variants, behaviors and verbs that a file can name: plainly, or after an alias.
    pub fn visible(&self, graph: &Graph, file: FileId, alias: Option<&str>) -> Vec<NodeId> {
        let mut units = graph.program.units.iter();
        let module = units.position(|&unit| graph.span(unit).file == file);
        let names = Names::new(&self.0, module.unwrap_or(0));
        let exporter = alias.map(|alias| names.aliased_module(graph.find_name(alias)?));
        let items = |(space, name): (Space, Name)| match exporter {
            None => names.visible(graph, space, name),
            Some(Some(exporter)) => names.exported(graph, exporter, space, name),
            Some(None) => Vec::new(),
        };
        let items = self.0.all_names().flat_map(items);
        let mut declarations = Vec::from_iter(items.map(|item: Item| item.node));
        declarations.sort_unstable();
        declarations
    }
}

/// The builtin functions, and the providers' verbs as `args.get`.
pub fn builtin_functions() -> impl Iterator<Item = &'static str> {
    Intrinsic::names()
}

/// The types and behaviors that need no declaration.
pub fn builtin_types() -> impl Iterator<Item = &'static str> {
    let behaviors = Predeclared::VARIANTS
        .iter()
        .map(|&behavior| behavior.into());
    let types = type_names::BUILT_IN
        .into_iter()
        .filter(|&name| name != "Range");
    types.chain(behaviors)
}

/// The verbs of those behaviors.
pub fn builtin_verbs() -> impl Iterator<Item = &'static str> {
    let verbs = Predeclared::VARIANTS
        .iter()
        .flat_map(|it| it.verbs(TypeId::NONE));
    verbs.map(|(name, ..)| name)
}

/// The methods of `expect(..)`.
pub fn matchers() -> &'static [&'static str] {
    MATCHERS
}

/// The built-in methods of a type.
pub fn methods_of(ty: &Type) -> &'static [&'static str] {
    match ty {
        Type::List(..) => LIST_METHODS,
        Type::Map(..) => MAP_METHODS,
        Type::Set(_) => SET_METHODS,
        Type::StrBuf(_) | Type::BytesBuf(_) | Type::ListBuf(..) => BUILDER_METHODS,
        Type::Str(None) | Type::Bytes(None) => &["len"],
        Type::Str(_) | Type::Bytes(_) => &["len", "capacity"],
        _ => &[],
    }
}
