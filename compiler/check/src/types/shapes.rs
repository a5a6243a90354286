//! The fields of records and the variants of sums, at given type arguments.

use super::table::{Bindings, Types};
use resid_graph::{Field, NodeId, Shape, Type, TypeId, Variant};
use rustc_hash::FxHashMap;
use std::rc::Rc;

#[derive(Default)]
pub(crate) struct Shapes {
    /// What each declaration says, over its own parameters.
    declared: FxHashMap<NodeId, (Vec<TypeId>, Shape)>,
    known: FxHashMap<TypeId, Rc<Shape>>,
    /// The position of each field or variant, by its name.
    positions: FxHashMap<TypeId, FxHashMap<String, usize>>,
}

impl Shapes {
    pub fn declare(&mut self, declaration: NodeId, parameters: Vec<TypeId>, shape: Shape) {
        self.declared.insert(declaration, (parameters, shape));
    }

    /// The fields or variants of a named type.
    pub fn of(&mut self, types: &mut Types, ty: TypeId) -> Option<Rc<Shape>> {
        if let Some(known) = self.known.get(&ty) {
            return Some(known.clone());
        }
        let Type::Named {
            name,
            declaration,
            args,
        } = types[ty].clone()
        else {
            return None;
        };
        let shape = Rc::new(match declaration {
            None => predeclared_shape(&name, &args),
            Some(declaration) => {
                let (parameters, mut shape) = self.declared.get(&declaration)?.clone();
                let bindings: Bindings = parameters.into_iter().zip(args).collect();
                for member in members(&mut shape) {
                    *member = types.substitute(*member, &bindings);
                }
                shape
            }
        });
        self.known.insert(ty, shape.clone());
        Some(shape)
    }

    pub fn fields(&mut self, types: &mut Types, ty: TypeId) -> Option<Vec<Field>> {
        match &*self.of(types, ty)? {
            Shape::Record(fields) => Some(fields.clone()),
            Shape::Sum(_) => None,
        }
    }

    /// The types of all the fields or payloads of a named type.
    pub fn member_types(&mut self, types: &mut Types, ty: TypeId) -> Vec<TypeId> {
        self.of(types, ty)
            .map_or_else(Vec::new, |shape| shape.parts())
    }

    /// The position of the field or variant that has this name.
    pub fn position(&mut self, types: &mut Types, ty: TypeId, name: &str) -> Option<usize> {
        let shape = self.of(types, ty)?;
        let positions = self.positions.entry(ty).or_insert_with(|| {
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

/// How many arguments a predeclared record or sum takes.
pub(crate) fn predeclared_arity(name: &str) -> Option<usize> {
    match name {
        "SourceLoc" | "RegionError" => Some(0),
        "Option" => Some(1),
        "Result" => Some(2),
        _ => None,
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
