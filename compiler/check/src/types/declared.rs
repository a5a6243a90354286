//! Declared and predeclared types: what an alias stands for, and the shapes of records and sums.

use super::Bindings;
use crate::checker::{Checker, Context};
use crate::generic::MAX_ARGUMENT_PARTS;
use resid_graph::{Field, Kind, NodeId, Shape, Type, TypeId, Variant};
use rustc_hash::{FxHashMap, FxHashSet};
use std::rc::Rc;

/// How many more types than nodes a program may have.
const EXTRA_TYPES: usize = 100_000;

/// What each declaration says, over its own parameters.
#[derive(Default)]
pub(crate) struct Definitions {
    /// `None` while the alias is being read.
    aliases: FxHashMap<NodeId, Option<TypeId>>,
    /// For an alias or a constraint type, the first constraint type on its way.
    constraints: FxHashMap<NodeId, NodeId>,
    declared_shapes: FxHashMap<NodeId, Rc<Shape>>,
    shapes: FxHashMap<TypeId, Rc<Shape>>,
    /// The position of each field or variant, by its name.
    positions: FxHashMap<TypeId, FxHashMap<String, usize>>,
}

impl Checker<'_> {
    pub fn predeclared_arity(name: &str) -> Option<usize> {
        match name {
            "SourceLoc" | "RegionError" => Some(0),
            "Option" => Some(1),
            "Result" => Some(2),
            _ => None,
        }
    }

    pub fn option(&mut self, payload: TypeId) -> TypeId {
        self.named("Option", None, &[payload])
    }

    pub fn result(&mut self, payload: TypeId, error: TypeId) -> TypeId {
        self.named("Result", None, &[payload, error])
    }

    /// The payload of an `Option` or a `Result`, and the error type of the latter.
    pub fn outcome(&self, ty: TypeId) -> Option<(TypeId, Option<TypeId>)> {
        match &self.graph.types[ty] {
            Type::Named {
                declaration: None,
                args,
                ..
            } => Some((*args.first()?, args.get(1).copied())),
            _ => None,
        }
    }

    /// The inverse of `outcome`.
    pub fn outcome_type(&mut self, payload: TypeId, error: Option<TypeId>) -> TypeId {
        match error {
            Some(error) => self.result(payload, error),
            None => self.option(payload),
        }
    }

    /// Whether a declaration only spells out `Option` or `Result`. It then means that type, on which
    /// `?`, `else` and the builtins work.
    fn restates_outcome(&self, declaration: NodeId) -> bool {
        let names = |nodes: &[NodeId]| -> Vec<&str> {
            nodes
                .iter()
                .map(|&node| self.graph.name_text(node))
                .collect()
        };
        let (parameters, members) = self
            .graph
            .operands(declaration)
            .split_at(self.arity(declaration));
        let wanted = match (self.graph.name_text(declaration), &names(parameters)[..]) {
            ("Option", &[payload]) => [("Some", vec![payload]), ("None", vec![])],
            ("Result", &[payload, error]) => [("Ok", vec![payload]), ("Err", vec![error])],
            _ => return false,
        };
        let written: Vec<_> = members
            .iter()
            .map(|&member| {
                (
                    self.graph.name_text(member),
                    names(self.graph.operands(member)),
                )
            })
            .collect();
        written.len() == wanted.len() && wanted.iter().all(|variant| written.contains(variant))
    }

    pub fn declaration_of(&self, ty: TypeId) -> Option<NodeId> {
        match self.graph.types[ty] {
            Type::Named { declaration, .. } => declaration,
            _ => None,
        }
    }

    /// Whether `type A = B(..);` declares the one variant `B`, as that names no other type.
    pub fn is_sum_of_one(&mut self, declaration: NodeId) -> bool {
        if self.graph.kind(declaration) != Kind::AliasType {
            return false;
        }
        let right = self.operands_of_kind(declaration, Kind::Ty)[0];
        self.graph.name(right) == self.graph.name(declaration) || !self.names_a_type(right)
    }

    fn is_alias(&mut self, declaration: NodeId) -> bool {
        matches!(
            self.graph.kind(declaration),
            Kind::AliasType | Kind::ConstraintType
        ) && !self.is_sum_of_one(declaration)
    }

    /// How many type parameters a declaration lists. They are its first operands.
    pub fn arity(&self, declaration: NodeId) -> usize {
        let operands = self.graph.operands(declaration);
        operands.partition_point(|&operand| self.graph.kind(operand) == Kind::Name)
    }

    /// The type parameters that a declaration lists.
    pub fn parameters_of(&mut self, declaration: NodeId) -> Vec<TypeId> {
        let names = self.graph.operands(declaration)[..self.arity(declaration)].to_vec();
        names
            .into_iter()
            .map(|name| self.parameter(&self.name(name)))
            .collect()
    }

    /// The context inside a type's or a behavior's declaration.
    pub fn declaration_context(&mut self, declaration: NodeId) -> Context {
        let bindings = self
            .parameters_of(declaration)
            .into_iter()
            .map(|parameter| (parameter, parameter))
            .collect();
        Context {
            bindings,
            ..Context::of(self.module_of(declaration))
        }
    }

    /// A declared type at these arguments.
    pub fn declared_type(&mut self, declaration: NodeId, args: &[TypeId]) -> TypeId {
        if !self.is_alias(declaration) {
            let own = Some(declaration).filter(|_| !self.restates_outcome(declaration));
            return self.named(&self.name(declaration), own, args);
        }
        let bindings: Bindings = self
            .parameters_of(declaration)
            .into_iter()
            .zip(args.iter().copied())
            .collect();
        let aliased = self.aliased_type(declaration);
        self.substitute(aliased, &bindings)
    }

    /// What an alias or a constraint type stands for.
    pub fn aliased_type(&mut self, declaration: NodeId) -> TypeId {
        match self.definitions.aliases.get(&declaration) {
            Some(&Some(known)) => return known,
            Some(None) => {
                let error = self
                    .error(
                        declaration,
                        format!(
                            "the alias {} stands for itself",
                            self.quoted_name(declaration)
                        ),
                    )
                    .hint("only a record or a sum can be recursive");
                self.report_on_header(declaration, error);
                return TypeId::NONE;
            }
            None => self.definitions.aliases.insert(declaration, None),
        };
        let context = self.declaration_context(declaration);
        let written = self.operands_of_kind(declaration, Kind::Ty)[0];
        let ty = self.within(context, |this| this.resolve_type(written));
        self.definitions.aliases.insert(declaration, Some(ty));
        let own =
            Some(declaration).filter(|_| self.graph.kind(declaration) == Kind::ConstraintType);
        if let Some(constraint) = own.or_else(|| self.nearest_constraint(written)) {
            self.definitions.constraints.insert(declaration, constraint);
        }
        ty
    }

    /// The constraint type that a resolved `Ty` names, directly or through aliases.
    pub fn nearest_constraint(&self, written: NodeId) -> Option<NodeId> {
        self.definitions
            .constraints
            .get(&self.graph.def(written)?)
            .copied()
    }

    /// The fields or variants of a named type.
    pub fn shape(&mut self, ty: TypeId) -> Option<Rc<Shape>> {
        if let Some(known) = self.definitions.shapes.get(&ty) {
            return Some(known.clone());
        }
        let Type::Named {
            name,
            declaration,
            args,
        } = self.graph.types[ty].clone()
        else {
            return None;
        };
        let shape = Rc::new(match declaration {
            None => predeclared_shape(&name, &args),
            Some(declaration) => {
                let bindings: Bindings = self
                    .parameters_of(declaration)
                    .into_iter()
                    .zip(args)
                    .collect();
                let mut shape = Shape::clone(&self.declared_shape(declaration));
                for member in members(&mut shape) {
                    *member = self.substitute(*member, &bindings);
                }
                shape
            }
        });
        self.definitions.shapes.insert(ty, shape.clone());
        Some(shape)
    }

    /// The types of all the fields or payloads of a named type.
    pub fn member_types(&mut self, ty: TypeId) -> Vec<TypeId> {
        self.shape(ty).map_or_else(Vec::new, |shape| shape.parts())
    }

    /// The position of the field or variant that has this name.
    pub fn member_position(&mut self, ty: TypeId, name: &str) -> Option<usize> {
        let shape = self.shape(ty)?;
        let positions = self.definitions.positions.entry(ty).or_insert_with(|| {
            let names: Vec<_> = match &*shape {
                Shape::Record(fields) => fields.iter().map(|field| &field.name).collect(),
                Shape::Sum(variants) => variants.iter().map(|variant| &variant.name).collect(),
            };
            // Of two with one name, which is an error, the first counts.
            let numbered = names.into_iter().enumerate().rev();
            numbered.map(|(at, name)| (name.clone(), at)).collect()
        });
        positions.get(name).copied()
    }

    /// The node that declares the field or variant at this position.
    pub fn member_declaration(&self, ty: TypeId, position: usize) -> Option<NodeId> {
        let declaration = self.declaration_of(ty)?;
        let members = &self.graph.operands(declaration)[self.arity(declaration)..];
        members.get(position).copied()
    }

    fn declared_shape(&mut self, declaration: NodeId) -> Rc<Shape> {
        if let Some(known) = self.definitions.declared_shapes.get(&declaration) {
            return known.clone();
        }
        let context = self.declaration_context(declaration);
        let mut members = self.operands(declaration);
        members.retain(|&member| self.graph.kind(member) != Kind::Name);
        let shape = Rc::new(self.within(context, |this| {
            match this.graph.kind(declaration) {
                Kind::RecordType => Shape::Record(
                    members
                        .into_iter()
                        .map(|field| this.read_field(field))
                        .collect(),
                ),
                _ => Shape::Sum(
                    members
                        .into_iter()
                        .map(|variant| this.read_variant(variant))
                        .collect(),
                ),
            }
        }));
        self.definitions
            .declared_shapes
            .insert(declaration, shape.clone());
        shape
    }

    fn read_field(&mut self, field: NodeId) -> Field {
        let ty = self.resolve_member(self.operand(field, 0));
        self.graph.set_ty(field, ty);
        Field {
            name: self.name(field),
            ty,
        }
    }

    fn read_variant(&mut self, variant: NodeId) -> Variant {
        let payloads = self
            .operands(variant)
            .into_iter()
            .map(|payload| self.resolve_member(payload))
            .collect();
        Variant {
            name: self.name(variant),
            payloads,
        }
    }

    fn resolve_member(&mut self, written: NodeId) -> TypeId {
        let ty = self.resolve_value_type(written);
        if self.refuse_nested_builder(written, ty) {
            TypeId::NONE
        } else {
            ty
        }
    }

    pub fn check_type_declaration(&mut self, declaration: NodeId) {
        self.check_parameter_list(declaration);
        self.refuse_repeats(&self.operands_of_kind(declaration, Kind::SField));
        let parameters = self.parameters_of(declaration);
        let ty = self.declared_type(declaration, &parameters);
        self.graph.set_ty(declaration, ty);
        self.shape(ty);
        if self.graph.kind(declaration) == Kind::ConstraintType {
            let bindings = self.declaration_context(declaration).bindings;
            self.check_constraint_type(declaration, ty, bindings);
        }
    }

    pub fn check_parameter_list(&mut self, declaration: NodeId) {
        let names = self.operands_of_kind(declaration, Kind::Name);
        self.refuse_repeats(&names);
        for name in names {
            if self.graph.name_text(name).len() > 1 {
                let error = self
                    .coded(
                        "E0222",
                        name,
                        format!("{} cannot name a type parameter", self.quoted_name(name)),
                    )
                    .hint("a type parameter is one capital letter, such as `T`");
                self.report(name, error);
            }
        }
    }

    fn refuse_repeats(&mut self, members: &[NodeId]) {
        let mut seen = FxHashSet::default();
        for &member in members {
            if !seen.insert(self.graph.name(member)) {
                let error = self.error(
                    member,
                    format!("{} is declared twice", self.quoted_name(member)),
                );
                self.report(member, error.hint("rename one of them"));
            }
        }
    }

    /// Gives every concrete named type its shape in the graph.
    pub fn complete_shapes(&mut self) {
        let mut pending: Vec<_> = self.graph.types.ids().collect();
        while let Some(ty) = pending.pop() {
            let traits = self.traits(ty);
            if traits.has_hole || traits.has_parameter || self.graph.types.shape(ty).is_some() {
                continue;
            }
            let known = self.graph.types.ids().len();
            let Some(shape) = self.shape(ty) else {
                continue;
            };
            self.graph.types.set_shape(ty, Shape::clone(&shape));
            pending.extend((known..self.graph.types.ids().len()).map(TypeId::new));
            if self.graph.types.ids().len() > known && self.refuse_growing_type(ty) {
                return;
            }
        }
    }

    /// Reports a generic type whose members have grown too large, and says whether it did.
    pub fn refuse_growing_type(&mut self, ty: TypeId) -> bool {
        let too_many = self.traits.len() > EXTRA_TYPES + self.graph.len();
        let grows = too_many || self.traits(ty).size > 2 * MAX_ARGUMENT_PARTS;
        let Some(declaration) = self.declaration_of(ty).filter(|_| grows) else {
            return false;
        };
        let error = self
            .coded(
                "E0228",
                declaration,
                format!(
                    "the type {} holds ever larger types",
                    self.quoted_name(declaration)
                ),
            )
            .hint("a recursive type must not wrap its parameters in larger types");
        self.report_on_header(declaration, error);
        true
    }
}

fn members(shape: &mut Shape) -> Vec<&mut TypeId> {
    match shape {
        Shape::Record(fields) => fields.iter_mut().map(|field| &mut field.ty).collect(),
        Shape::Sum(variants) => variants
            .iter_mut()
            .flat_map(|variant| &mut variant.payloads)
            .collect(),
    }
}

/// Failure comes first, as `resid_graph::FAILURE_VARIANT` says.
fn predeclared_shape(name: &str, args: &[TypeId]) -> Shape {
    let variant = |name: &str, payloads: &[TypeId]| Variant {
        name: name.to_owned(),
        payloads: payloads.to_vec(),
    };
    let field = |name: &str, ty| Field {
        name: name.to_owned(),
        ty,
    };
    match name {
        "Option" => Shape::Sum(vec![variant("None", &[]), variant("Some", args)]),
        "Result" => Shape::Sum(vec![variant("Err", &args[1..]), variant("Ok", &args[..1])]),
        "SourceLoc" => Shape::Record(vec![
            field("file", TypeId::STR),
            field("line", TypeId::INT),
            field("col", TypeId::INT),
        ]),
        _ => Shape::Record(vec![field("message", TypeId::STR)]),
    }
}
