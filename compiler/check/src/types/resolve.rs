//! Reads a type as it is written.

use super::{Class, Former};
use crate::checker::{Checker, Mode};
use crate::modules::Space;
use crate::report::counted;
use num_traits::ToPrimitive;
use resid_graph::{Diagnostic, Kind, Literal, NodeId, Type, TypeId};

/// A `Bytes(N)` literal is padded while checking, so its size needs a limit.
const MAX_CAPACITY: u32 = 1 << 24;

const BUILT_IN: [&str; 22] = [
    "Void",
    "Bool",
    "File",
    "Int",
    "UInt",
    "ISize",
    "USize",
    "Float",
    "Dec",
    "Str",
    "Bytes",
    "StrBuf",
    "BytesBuf",
    "List",
    "ListBuf",
    "Map",
    "Set",
    "Option",
    "Result",
    "SourceLoc",
    "RegionError",
    "Range",
];

type Resolved = Result<TypeId, Box<Diagnostic>>;

/// Whether a name is that of a type parameter.
fn is_parameter_name(name: &str) -> bool {
    matches!(name.as_bytes(), [b'A'..=b'Z'])
}

impl Checker<'_> {
    /// The type that a `Ty` node means here, which is also left on the node.
    pub fn resolve_type(&mut self, node: NodeId) -> TypeId {
        let ty = self.resolve_argument(node);
        if self.count(ty).is_none() {
            return ty;
        }
        let error = self.error(node, "expected a type, found a number");
        self.fail(node, error);
        TypeId::NONE
    }

    /// The type of a variable, a field or a payload.
    pub fn resolve_value_type(&mut self, node: NodeId) -> TypeId {
        let ty = self.resolve_type(node);
        if ty != TypeId::VOID || self.context.mode == Mode::Copy {
            return ty;
        }
        let error = self
            .error(node, "there are no values of type `Void`")
            .hint("only a result can be `Void`");
        self.fail(node, error);
        TypeId::NONE
    }

    /// A type, or a number that is the argument of one.
    pub fn resolve_argument(&mut self, node: NodeId) -> TypeId {
        let resolved = match self.graph.kind(node) {
            Kind::Lit => self.resolve_count(node),
            _ => self.resolve_application(node),
        };
        let resolved = resolved.and_then(|ty| {
            self.unworkable(node, ty)
                .map_or(Ok(ty), |error| Err(error.into()))
        });
        let ty = resolved.unwrap_or_else(|error| {
            self.report(node, *error);
            TypeId::NONE
        });
        if self.graph.kind(node) != Kind::Lit {
            self.graph.set_ty(node, ty);
        }
        ty
    }

    fn resolve_count(&mut self, node: NodeId) -> Resolved {
        let count = match self.literal(node) {
            Some(Literal::Int(count)) => count.to_u32().filter(|&count| count <= MAX_CAPACITY),
            _ => None,
        };
        let error = || {
            self.error(
                node,
                format!("a width or a capacity can be at most {MAX_CAPACITY}"),
            )
        };
        let count = count.ok_or_else(error)?;
        Ok(self.intern(Type::Count(count)))
    }

    fn resolve_application(&mut self, node: NodeId) -> Resolved {
        let name = self.name(node);
        let mut args = Vec::new();
        for written in self.operands(node) {
            let arg = self.resolve_argument(written);
            args.push(if self.refuse_nested_builder(written, arg) {
                TypeId::NONE
            } else {
                arg
            });
        }
        if is_parameter_name(&name) {
            self.require_arity(node, &args, 0)?;
            return self.resolve_parameter(node, &name);
        }
        // A declared type hides a built-in one only where it has the right number of arguments.
        let declaration = self.lookup(Space::Type, node).map(|item| item.node);
        let is_meant = |&declaration: &NodeId| {
            self.arity(declaration) == args.len() || !BUILT_IN.contains(&name.as_str())
        };
        if let Some(declaration) = declaration.filter(is_meant) {
            self.require_arity(node, &args, self.arity(declaration))?;
            self.graph.set_def(node, Some(declaration));
            return Ok(self.declared_type(declaration, &args));
        }
        if let Ok(former) = name.parse() {
            return self.resolve_formed(node, former, args);
        }
        let (arity, ty) = match name.as_str() {
            "Void" => (0, TypeId::VOID),
            "Bool" => (0, TypeId::BOOL),
            "File" => (0, TypeId::FILE),
            "ISize" => (0, TypeId::INT),
            "USize" => (0, self.number_type(Class::Unsigned, 64)),
            _ => match Self::predeclared_arity(&name) {
                Some(arity) if arity == args.len() => (arity, self.named(&name, None, &args)),
                Some(arity) => (arity, TypeId::NONE),
                None => return Err(self.unknown_type(node, &name).into()),
            },
        };
        self.require_arity(node, &args, arity)?;
        Ok(ty)
    }

    /// Whether the head of a written type means anything in its module.
    pub fn names_a_type(&mut self, written: NodeId) -> bool {
        let name = self.graph.name(written).expect("a type has a name");
        let text = self.graph.text(name);
        let is_known = text == "closure"
            || text.contains('.')
            || is_parameter_name(text)
            || BUILT_IN.contains(&text);
        is_known
            || !self
                .visible(self.module_of(written), Space::Type, name)
                .is_empty()
            || self
                .reserved_name(written, self.graph.text(name))
                .is_some_and(|_| self.has_count(written))
    }

    fn has_count(&self, written: NodeId) -> bool {
        !self.operands_of_kind(written, Kind::Lit).is_empty()
    }

    fn resolve_parameter(&mut self, node: NodeId, name: &str) -> Resolved {
        let parameter = self.parameter(name);
        if let Some(&(_, ty)) = self
            .context
            .bindings
            .iter()
            .find(|(known, _)| *known == parameter)
        {
            return Ok(ty);
        }
        if self.context.declares_parameters {
            self.context.bindings.push((parameter, parameter));
            return Ok(parameter);
        }
        Err(self
            .error(node, format!("unknown type parameter `{name}`"))
            .hint("a function declares one by naming it in its signature, and a type as in `type Box(T) = ..`")
            .into())
    }

    fn resolve_formed(&mut self, node: NodeId, former: Former, mut args: Vec<TypeId>) -> Resolved {
        let (types, may_have_count) = match former {
            Former::Closure => (args.len(), false),
            Former::Map => (2, false),
            Former::Set => (1, false),
            Former::List | Former::ListBuf => (1, true),
            _ => (0, true),
        };
        if !(may_have_count && args.len() == types + 1) {
            self.require_arity(node, &args, types)?;
        }
        for (position, (&arg, written)) in args.iter().zip(self.operands(node)).enumerate() {
            let is_result = former == Former::Closure && position == 0;
            let is_open = arg == TypeId::NONE || self.is_parameter(arg);
            let message = match (position < types, self.count(arg)) {
                (true, Some(_)) => "expected a type, found a number",
                (true, _) if arg == TypeId::VOID && !is_result => {
                    "there are no values of type `Void`"
                }
                (false, None) if !is_open => "expected a number, found a type",
                _ => continue,
            };
            return Err(self.error(written, message).into());
        }
        if let Some(class) = Class::of(former) {
            if args.is_empty() {
                args.push(self.intern(Type::Count(class.usual_width())));
            }
            if let Some(width) = self.count(args[0]).filter(|&width| !class.has_width(width)) {
                let message = format!("there is no type `{}({width})`", self.name(node));
                return Err(self.error(node, message).hint(class.widths()).into());
            }
        }
        Ok(self.form(former, &args))
    }

    fn require_arity(
        &self,
        node: NodeId,
        args: &[TypeId],
        arity: usize,
    ) -> Result<(), Box<Diagnostic>> {
        if args.len() == arity {
            return Ok(());
        }
        let message = format!(
            "{} takes {}",
            self.quoted_name(node),
            counted(arity, "type argument")
        );
        Err(self
            .error(node, message)
            .label(format!("it has {} here", args.len()))
            .into())
    }

    /// Reports a builder that is part of another type, and says whether it did.
    pub fn refuse_nested_builder(&mut self, node: NodeId, ty: TypeId) -> bool {
        if self.is_builder(ty) {
            let error = self
                .coded(
                    "E0404",
                    node,
                    format!(
                        "the builder {} cannot be part of another type",
                        self.quoted(ty)
                    ),
                )
                .label("only a variable, a parameter or a result can be a builder")
                .hint("call `finish()` and keep the result, or pass the builder on its own");
            self.report(node, error);
        }
        self.is_builder(ty)
    }

    pub fn unknown_type(&mut self, node: NodeId, name: &str) -> Diagnostic {
        if let Some(error) = self
            .hidden_name(Space::Type, node)
            .or_else(|| self.reserved_name(node, name))
        {
            return error;
        }
        let usual = match name {
            "Range" => return self.misplaced_range(node),
            "String" => "Str",
            "Integer" | "Long" | "Char" => "Int",
            "Double" => "Float",
            "Boolean" => "Bool",
            "Array" | "Vector" => "List(T)",
            _ => "",
        };
        let error = self
            .error(node, format!("unknown type {}", self.quoted_name(node)))
            .label("not declared");
        if !usual.is_empty() {
            return error.hint(format!("did you mean `{usual}`?"));
        }
        self.with_near_name(error, name, self.names_in(Space::Type).chain(BUILT_IN))
    }

    pub fn misplaced_range(&self, node: NodeId) -> Diagnostic {
        self.error(node, "a range is not a value")
            .label("it can only stand in a `for` or a slice")
            .hint("keep its two bounds instead")
    }
}
