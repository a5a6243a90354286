//! Reads and checks the declarations of types.

use super::reader::{Definitions, TypeReader};
use crate::draft::Draft;
use crate::{validity, written};
use resid_graph::{Field, Kind, NodeId, Shape, TypeId, Variant};
use rustc_hash::FxHashSet;

/// Reads every type declaration, so that `Shapes` knows the members of each record and sum.
pub(crate) fn read_types(draft: &mut Draft, definitions: &Definitions) {
    for &declaration in &definitions.modules.declarations {
        if matches!(
            draft.graph.kind(declaration),
            Kind::RecordType | Kind::SumType | Kind::AliasType | Kind::ConstraintType
        ) {
            let bindings = written::opaque_parameters(draft, declaration);
            let reader = definitions.reader_at(draft, declaration, &bindings);
            read_type(draft, reader, declaration);
        }
    }
}

fn read_type(draft: &mut Draft, reader: TypeReader, declaration: NodeId) {
    check_parameter_list(draft, declaration);
    refuse_repeats(draft, &draft.operands_of_kind(declaration, Kind::SField));
    let parameters = written::parameters_of(draft, declaration);
    let ty = reader
        .definitions
        .declared_type(draft, declaration, &parameters);
    draft.graph.set_ty(declaration, ty);
    if draft.types.declaration_of(ty) == Some(declaration) {
        let shape = declared_shape(draft, reader, declaration);
        draft.shapes.declare(declaration, parameters, shape);
    }
}

fn declared_shape(draft: &mut Draft, reader: TypeReader, declaration: NodeId) -> Shape {
    let members = draft
        .operands(declaration)
        .split_off(written::arity(draft, declaration))
        .into_iter();
    match draft.graph.kind(declaration) {
        Kind::RecordType => Shape::Record(
            members
                .map(|field| read_field(draft, reader, field))
                .collect(),
        ),
        _ => Shape::Sum(
            members
                .map(|variant| read_variant(draft, reader, variant))
                .collect(),
        ),
    }
}

fn read_field(draft: &mut Draft, reader: TypeReader, field: NodeId) -> Field {
    let ty = resolve_member(draft, reader, draft.operand(field, 0));
    draft.graph.set_ty(field, ty);
    Field {
        name: draft.name(field),
        ty,
    }
}

fn read_variant(draft: &mut Draft, reader: TypeReader, variant: NodeId) -> Variant {
    let payloads = draft
        .operands(variant)
        .into_iter()
        .map(|payload| resolve_member(draft, reader, payload))
        .collect();
    Variant {
        name: draft.name(variant),
        payloads,
    }
}

fn resolve_member(draft: &mut Draft, reader: TypeReader, written: NodeId) -> TypeId {
    let ty = reader.resolve_value_type(draft, written);
    if validity::refuse_nested_builder(draft, written, ty) {
        TypeId::NONE
    } else {
        ty
    }
}

pub(crate) fn check_parameter_list(draft: &mut Draft, declaration: NodeId) {
    let names = draft.operands_of_kind(declaration, Kind::Name);
    refuse_repeats(draft, &names);
    for name in names {
        if draft.graph.name_text(name).len() > 1 {
            let error = draft
                .coded(
                    "E0222",
                    name,
                    format!("{} cannot name a type parameter", draft.quoted_name(name)),
                )
                .hint("a type parameter is one capital letter, such as `T`");
            draft.report(name, error);
        }
    }
}

fn refuse_repeats(draft: &mut Draft, members: &[NodeId]) {
    let mut seen = FxHashSet::default();
    for &member in members {
        if !seen.insert(draft.graph.name(member)) {
            let error = draft.error(
                member,
                format!("{} is declared twice", draft.quoted_name(member)),
            );
            draft.report(member, error.hint("rename one of them"));
        }
    }
}
