//! Reads a type as it is written, and so the aliases that it names.

use crate::draft::Draft;
use crate::errors::counted;
use crate::names::lookup::Names;
use crate::names::modules::{Modules, Space};
use crate::names::type_names::{self, BUILT_IN, is_parameter_name};
use crate::types::former::Former;
use crate::types::number::Class;
use crate::types::shapes::predeclared_arity;
use crate::types::table::Bindings;
use crate::{validity, written};
use num_traits::ToPrimitive;
use resid_graph::{Diagnostic, Kind, Literal, NodeId, Type, TypeId};
use rustc_hash::FxHashMap;
use std::cell::RefCell;

/// A `Bytes(N)` literal is padded while checking, so its size needs a limit.
const MAX_CAPACITY: u32 = 1 << 24;

type Resolved = Result<TypeId, Box<Diagnostic>>;

/// What each alias and constraint type stands for, read when it is first named.
pub(crate) struct Definitions<'a> {
    pub modules: &'a Modules,
    /// `None` while the alias is being read.
    aliases: RefCell<FxHashMap<NodeId, Option<TypeId>>>,
    /// For an alias or a constraint type, the first constraint type on its way.
    constraints: RefCell<FxHashMap<NodeId, NodeId>>,
}

/// Reads the types of one piece of text.
#[derive(Clone, Copy)]
pub(crate) struct TypeReader<'a> {
    pub definitions: &'a Definitions<'a>,
    pub names: Names<'a>,
    /// The type parameters in scope.
    pub bindings: &'a Bindings,
    /// In a copy of a generic function a parameter may stand for `Void`.
    pub is_copy: bool,
}

impl<'a> Definitions<'a> {
    pub fn new(modules: &'a Modules) -> Self {
        Self {
            modules,
            aliases: RefCell::default(),
            constraints: RefCell::default(),
        }
    }

    /// A reader for the text of a declaration.
    pub fn reader_at<'r>(
        &'r self,
        draft: &Draft,
        declaration: NodeId,
        bindings: &'r Bindings,
    ) -> TypeReader<'r> {
        TypeReader {
            definitions: self,
            names: Names::new(self.modules, self.modules.module_of(draft, declaration)),
            bindings,
            is_copy: false,
        }
    }

    /// A declared type at these arguments.
    pub fn declared_type(&self, draft: &mut Draft, declaration: NodeId, args: &[TypeId]) -> TypeId {
        if !self.is_alias(draft, declaration) {
            let own = Some(declaration).filter(|_| !restates_outcome(draft, declaration));
            return draft.types.named(&draft.name(declaration), own, args);
        }
        let bindings: Bindings = written::parameters_of(draft, declaration)
            .into_iter()
            .zip(args.iter().copied())
            .collect();
        let aliased = self.aliased_type(draft, declaration);
        draft.types.substitute(aliased, &bindings)
    }

    fn is_alias(&self, draft: &Draft, declaration: NodeId) -> bool {
        matches!(
            draft.graph.kind(declaration),
            Kind::AliasType | Kind::ConstraintType
        ) && !self.modules.sums_of_one.contains(&declaration)
    }

    /// What an alias or a constraint type stands for.
    pub fn aliased_type(&self, draft: &mut Draft, declaration: NodeId) -> TypeId {
        let known = self.aliases.borrow().get(&declaration).copied();
        match known {
            Some(Some(known)) => return known,
            Some(None) => {
                let error = draft
                    .error(
                        declaration,
                        format!(
                            "the alias {} stands for itself",
                            draft.quoted_name(declaration)
                        ),
                    )
                    .hint("only a record or a sum can be recursive");
                draft.report_on_header(declaration, error);
                return TypeId::NONE;
            }
            None => self.aliases.borrow_mut().insert(declaration, None),
        };
        let bindings = written::opaque_parameters(draft, declaration);
        let written = draft.operands_of_kind(declaration, Kind::Ty)[0];
        let ty = self
            .reader_at(draft, declaration, &bindings)
            .resolve_type(draft, written);
        self.aliases.borrow_mut().insert(declaration, Some(ty));
        let own =
            Some(declaration).filter(|_| draft.graph.kind(declaration) == Kind::ConstraintType);
        if let Some(constraint) = own.or_else(|| self.nearest_constraint(draft, written)) {
            self.constraints
                .borrow_mut()
                .insert(declaration, constraint);
        }
        ty
    }

    /// The constraint type that a resolved `Ty` names, directly or through aliases.
    pub fn nearest_constraint(&self, draft: &Draft, written: NodeId) -> Option<NodeId> {
        self.constraints
            .borrow()
            .get(&draft.graph.def(written)?)
            .copied()
    }
}

impl TypeReader<'_> {
    /// The type that a `Ty` node means here, which is also left on the node.
    pub fn resolve_type(self, draft: &mut Draft, node: NodeId) -> TypeId {
        let ty = self.resolve_argument(draft, node);
        if draft.types.count(ty).is_none() {
            return ty;
        }
        let error = draft.error(node, "expected a type, found a number");
        draft.fail(node, error);
        TypeId::NONE
    }

    /// The type of a variable, a field or a payload.
    pub fn resolve_value_type(self, draft: &mut Draft, node: NodeId) -> TypeId {
        let ty = self.resolve_type(draft, node);
        if ty != TypeId::VOID || self.is_copy {
            return ty;
        }
        let error = draft
            .error(node, "there are no values of type `Void`")
            .hint("only a result can be `Void`");
        draft.fail(node, error);
        TypeId::NONE
    }

    /// A type, or a number that is the argument of one.
    pub fn resolve_argument(self, draft: &mut Draft, node: NodeId) -> TypeId {
        let resolved = match draft.graph.kind(node) {
            Kind::Lit => resolve_count(draft, node),
            _ => self.resolve_application(draft, node),
        };
        let resolved = resolved.and_then(|ty| {
            validity::unworkable(draft, node, ty).map_or(Ok(ty), |error| Err(error.into()))
        });
        let ty = resolved.unwrap_or_else(|error| {
            draft.report(node, *error);
            TypeId::NONE
        });
        if draft.graph.kind(node) != Kind::Lit {
            draft.graph.set_ty(node, ty);
        }
        ty
    }

    fn resolve_application(self, draft: &mut Draft, node: NodeId) -> Resolved {
        let name = draft.name(node);
        let mut args = Vec::new();
        for written in draft.operands(node) {
            let arg = self.resolve_argument(draft, written);
            args.push(if validity::refuse_nested_builder(draft, written, arg) {
                TypeId::NONE
            } else {
                arg
            });
        }
        if is_parameter_name(&name) {
            require_arity(draft, node, &args, 0)?;
            return self.resolve_parameter(draft, node, &name);
        }
        // A declared type hides a built-in one only where it has the right number of arguments.
        let declaration = self
            .names
            .lookup(draft, Space::Type, node)
            .map(|item| item.node);
        let is_meant = |&declaration: &NodeId| {
            written::arity(draft, declaration) == args.len() || !BUILT_IN.contains(&name.as_str())
        };
        if let Some(declaration) = declaration.filter(is_meant) {
            require_arity(draft, node, &args, written::arity(draft, declaration))?;
            draft.graph.set_def(node, Some(declaration));
            return Ok(self.definitions.declared_type(draft, declaration, &args));
        }
        if let Ok(former) = name.parse() {
            return resolve_formed(draft, node, former, args);
        }
        let (arity, ty) = match name.as_str() {
            "Void" => (0, TypeId::VOID),
            "Bool" => (0, TypeId::BOOL),
            "File" => (0, TypeId::FILE),
            "ISize" => (0, TypeId::INT),
            "USize" => (0, draft.types.number_type(Class::Unsigned, 64)),
            _ => match predeclared_arity(&name) {
                Some(arity) if arity == args.len() => {
                    (arity, draft.types.named(&name, None, &args))
                }
                Some(arity) => (arity, TypeId::NONE),
                None => return Err(type_names::unknown_type(draft, self.names, node, &name).into()),
            },
        };
        require_arity(draft, node, &args, arity)?;
        Ok(ty)
    }

    fn resolve_parameter(self, draft: &mut Draft, node: NodeId, name: &str) -> Resolved {
        let parameter = draft.types.parameter(name);
        if let Some(&(_, ty)) = self.bindings.iter().find(|(known, _)| *known == parameter) {
            return Ok(ty);
        }

        Err(draft.error(node, format!("unknown type parameter `{name}`"))
            .hint("a function declares one by naming it in its signature, and a type as in `type Box(T) = ..`")
            .into())
    }
}

fn resolve_count(draft: &mut Draft, node: NodeId) -> Resolved {
    let count = match written::literal(draft, node) {
        Some(Literal::Int(count)) => count.to_u32().filter(|&count| count <= MAX_CAPACITY),
        _ => None,
    };
    let error = || {
        draft.error(
            node,
            format!("a width or a capacity can be at most {MAX_CAPACITY}"),
        )
    };
    let count = count.ok_or_else(error)?;
    Ok(draft.types.intern(Type::Count(count)))
}

fn resolve_formed(
    draft: &mut Draft,
    node: NodeId,
    former: Former,
    mut args: Vec<TypeId>,
) -> Resolved {
    let (types, may_have_count) = match former {
        Former::Closure => (args.len(), false),
        Former::Map => (2, false),
        Former::Set => (1, false),
        Former::List | Former::ListBuf => (1, true),
        _ => (0, true),
    };
    if !(may_have_count && args.len() == types + 1) {
        require_arity(draft, node, &args, types)?;
    }
    for (position, (&arg, written)) in args.iter().zip(draft.operands(node)).enumerate() {
        let is_result = former == Former::Closure && position == 0;
        let is_open = arg == TypeId::NONE || draft.types.is_parameter(arg);
        let message = match (position < types, draft.types.count(arg)) {
            (true, Some(_)) => "expected a type, found a number",
            (true, _) if arg == TypeId::VOID && !is_result => "there are no values of type `Void`",
            (false, None) if !is_open => "expected a number, found a type",
            _ => continue,
        };
        return Err(draft.error(written, message).into());
    }
    if let Some(class) = Class::of(former) {
        if args.is_empty() {
            args.push(draft.types.intern(Type::Count(class.usual_width())));
        }
        if let Some(width) = draft
            .types
            .count(args[0])
            .filter(|&width| !class.has_width(width))
        {
            let message = format!("there is no type `{}({width})`", draft.name(node));
            return Err(draft.error(node, message).hint(class.widths()).into());
        }
    }
    Ok(draft.types.form(former, &args))
}

fn require_arity(
    draft: &Draft,
    node: NodeId,
    args: &[TypeId],
    arity: usize,
) -> Result<(), Box<Diagnostic>> {
    if args.len() == arity {
        return Ok(());
    }
    let message = format!(
        "{} takes {}",
        draft.quoted_name(node),
        counted(arity, "type argument")
    );
    Err(draft
        .error(node, message)
        .label(format!("it has {} here", args.len()))
        .into())
}

/// Whether a declaration only spells out `Option` or `Result`. It then means that type, on which
/// `?`, `else` and the builtins work.
fn restates_outcome(draft: &Draft, declaration: NodeId) -> bool {
    let names = |nodes: &[NodeId]| -> Vec<&str> {
        nodes
            .iter()
            .map(|&node| draft.graph.name_text(node))
            .collect()
    };
    let (parameters, members) = draft
        .graph
        .operands(declaration)
        .split_at(written::arity(draft, declaration));
    let wanted = match (draft.graph.name_text(declaration), &names(parameters)[..]) {
        ("Option", &[payload]) => [("Some", vec![payload]), ("None", vec![])],
        ("Result", &[payload, error]) => [("Ok", vec![payload]), ("Err", vec![error])],
        _ => return false,
    };
    let written: Vec<_> = members
        .iter()
        .map(|&member| {
            (
                draft.graph.name_text(member),
                names(draft.graph.operands(member)),
            )
        })
        .collect();
    written.len() == wanted.len() && wanted.iter().all(|variant| written.contains(variant))
}
