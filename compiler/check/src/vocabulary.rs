//! The names that a program could write, for an editor to offer.

use crate::declared::need::Predeclared;
use crate::draft::Draft;
use crate::names::lookup::Names;
use crate::names::modules::{Item, Modules, Space};
use crate::names::{self, type_names};
use crate::rules::builtins::forms;
use crate::rules::builtins::intrinsic::Intrinsic;
use resid_graph::{FileId, Graph, Kind, Name, NodeId, Type, TypeId, words};
use strum::VariantArray;

pub use forms::Form;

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
    Predeclared::VARIANTS.iter().flat_map(|&it| verbs_of(it))
}

/// Those that can be called on a value of this type: its kind has them, or the program has an instance.
pub fn builtin_verbs_on(graph: &Graph, ty: TypeId) -> Vec<&'static str> {
    let (types, text) = (&graph.types, graph.types.text(ty));
    let former = text.split('(').next().unwrap_or_default();
    let is_plain = !matches!(types[ty], Type::Named { .. }) && types[ty].arguments().is_empty();
    let instances = graph
        .program
        .units
        .iter()
        .flat_map(|&unit| graph.operands(unit));
    let instances = instances.filter(|&&item| graph.kind(item) == Kind::Instance);
    let heads = Vec::from_iter(instances.map(|&it| graph.source_text(graph.operands(it)[0])));
    let applies = |behavior: &&Predeclared| {
        let name: &str = (**behavior).into();
        let is_for_it = |head: &&str| head.starts_with(name) && words(head).any(|it| it == former);
        match behavior {
            Predeclared::Show | Predeclared::Serialize => true,
            Predeclared::Allocator => false,
            _ => is_plain || heads.iter().any(is_for_it),
        }
    };
    let behaviors = Predeclared::VARIANTS.iter().filter(applies);
    behaviors.flat_map(|&it| verbs_of(it)).collect()
}

fn verbs_of(behavior: Predeclared) -> impl Iterator<Item = &'static str> {
    behavior.verbs(TypeId::NONE).into_iter().map(|verb| verb.0)
}

/// The builtin functions and variants that take many types.
pub fn generic_functions() -> &'static [Form] {
    forms::FUNCTIONS
}

/// The methods of `expect(..)`.
pub fn matchers() -> &'static [Form] {
    forms::MATCHERS
}

/// The built-in methods of a type.
pub fn methods_of(ty: &Type) -> &'static [Form] {
    match ty {
        Type::List(..) => forms::LIST_METHODS,
        Type::Map(..) => forms::MAP_METHODS,
        Type::Set(_) => forms::SET_METHODS,
        Type::StrBuf(_) | Type::BytesBuf(_) | Type::ListBuf(..) => forms::BUILDER_METHODS,
        Type::Str(None) | Type::Bytes(None) => &forms::TEXT_METHODS[..1],
        Type::Str(_) | Type::Bytes(_) => forms::TEXT_METHODS,
        _ => &[],
    }
}
