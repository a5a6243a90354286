//! Making records and variants, and reading a field.
//!
//! A generic one takes its type arguments from the expected type, and else from its parts.

use super::inference::{self, Clues};
use super::operands::Operands;
use super::site::Argument;
use crate::draft::Draft;
use crate::errors::{counted, listed};
use crate::types::table::Bindings;
use crate::values::{convert, field};
use crate::written;
use resid_graph::{NodeId, Op, Shape, TypeId};
use rustc_hash::FxHashMap;

pub(crate) fn read_field(draft: &mut Draft, operands: &mut impl Operands, node: NodeId) -> NodeId {
    let record = operands.closed(draft, draft.operand(node, 0));
    match field::find(draft, draft.ty(record), node) {
        Some((index, ty)) => draft.define(node, Op::Field(index), ty, &[record]),
        None if draft.any_faulty(&[record]) => draft.faulty(node),
        None => {
            let error = field::unknown(draft, draft.ty(record), node);
            draft.fail(node, error)
        }
    }
}

/// A literal of the record type `generic`, which is absent after an error.
pub(crate) fn literal(
    draft: &mut Draft,
    operands: &mut impl Operands,
    node: NodeId,
    generic: Option<TypeId>,
    expected: TypeId,
) -> NodeId {
    let inits = draft.operands(node);

    let mut set_by = FxHashMap::default();
    let mut parts = Vec::new();
    let errors = draft.errors.count;
    for &init in &inits {
        let found =
            generic.and_then(|generic| initialised_field(draft, generic, init, &mut set_by));
        let (index, ty) = found.unwrap_or((0, TypeId::NONE));
        draft.graph.set_op(init, Op::FieldInit(index));
        parts.push((Argument::Written(draft.operand(init, 0)), ty));
    }
    if let Some(generic) = generic.filter(|_| draft.errors.count == errors) {
        require_all_fields(draft, node, generic, &set_by);
    }
    let (values, ty) = construct(
        draft,
        operands,
        node,
        generic.unwrap_or(TypeId::NONE),
        &parts,
        expected,
    );
    for (&init, value) in inits.iter().zip(values) {
        draft.define(init, draft.graph.op(init), draft.ty(value), &[value]);
    }
    draft.define(node, Op::Record, ty, &inits)
}

fn initialised_field(
    draft: &mut Draft,
    record: TypeId,
    init: NodeId,
    set_by: &mut FxHashMap<u32, NodeId>,
) -> Option<(u32, TypeId)> {
    let Some((index, ty)) = field::find(draft, record, init) else {
        let error = field::unknown(draft, record, init);
        draft.report(init, error);
        return None;
    };
    if let Some(earlier) = set_by.insert(index, init) {
        let error = draft
            .error(
                init,
                format!("the field {} is set twice", draft.quoted_name(init)),
            )
            .related(draft.graph.span(earlier), "first set here");
        draft.report(init, error);
    }
    Some((index, ty))
}

fn require_all_fields(
    draft: &mut Draft,
    node: NodeId,
    record: TypeId,
    set_by: &FxHashMap<u32, NodeId>,
) {
    let fields = (0..).zip(
        draft
            .shapes
            .fields(&mut draft.types, record)
            .unwrap_or_default(),
    );
    let missing: Vec<_> = fields
        .filter(|(index, _)| !set_by.contains_key(index))
        .map(|(_, field)| field.name)
        .collect();
    if !missing.is_empty() {
        let error = draft.error(
            node,
            format!(
                "this {} does not set {}",
                draft.quoted_name(node),
                listed(missing)
            ),
        );
        draft.report(node, error.hint("a record literal sets every field"));
    }
}

/// Checks the parts of a record or a variant, and gives them with the type of the whole.
fn construct(
    draft: &mut Draft,
    operands: &mut impl Operands,
    node: NodeId,
    generic: TypeId,
    parts: &[(Argument, TypeId)],
    expected: TypeId,
) -> (Vec<NodeId>, TypeId) {
    let mut bindings = Bindings::default();
    draft.types.bind(generic, expected, &mut bindings);
    let clues = Clues {
        result: generic,
        expected,
        needs: &[],
        guess: operands.guess_for(node),
    };
    let values = inference::from_arguments(draft, operands, parts, &mut bindings, clues);
    let is_faulty = draft.any_faulty(&values) && draft.types.traits(generic).has_parameter;
    let converted = values.into_iter().zip(parts).map(|(value, &(_, pattern))| {
        let ty = draft.types.substitute(pattern, &bindings);
        convert::implicitly(draft, value, ty)
    });
    let values = converted.collect();
    (
        values,
        if is_faulty {
            TypeId::NONE
        } else {
            draft.types.substitute(generic, &bindings)
        },
    )
}

/// Checks a `Ref` or a `Call` as the variant of this name in the sum `generic`.
pub(crate) fn variant(
    draft: &mut Draft,
    operands: &mut impl Operands,
    node: NodeId,
    generic: TypeId,
    name: &str,
    expected: TypeId,
) -> Option<NodeId> {
    let Shape::Sum(variants) = &*draft.shapes.of(&mut draft.types, generic)? else {
        return None;
    };
    let index = draft.shapes.position(&mut draft.types, generic, name)?;
    let (payloads, arguments) = (&variants[index].payloads, draft.operands(node));
    if payloads.len() != arguments.len() {
        operands.check_unused_arguments(draft, &arguments);
        let message = format!(
            "{} has {}",
            draft.quoted_name(node),
            counted(payloads.len(), "payload")
        );
        let error = draft
            .error(node, message)
            .label(format!("it has {} here", arguments.len()));
        return Some(draft.fail(node, error));
    }
    let parts: Vec<_> = arguments
        .into_iter()
        .map(Argument::Written)
        .zip(payloads.iter().copied())
        .collect();
    let (values, ty) = construct(draft, operands, node, generic, &parts, expected);
    draft
        .graph
        .set_def(node, written::member_declaration(draft, generic, index));
    Some(draft.define(node, Op::Variant(index as u32), ty, &values))
}
