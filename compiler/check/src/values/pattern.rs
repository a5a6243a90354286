//! Patterns, and whether a `match` has all that it needs. A variant is found in the type of the subject.

use crate::draft::Draft;
use crate::errors::{counted, listed};
use crate::written;
use resid_graph::{NodeId, Op, Shape, TypeId, Variant};

/// Gives a pattern and its variables their meaning. The caller declares the variables.
pub(crate) fn check(draft: &mut Draft, node: NodeId, subject: NodeId) -> NodeId {
    let ty = draft.ty(subject);
    let variables = draft.operands(node);
    if draft.graph.name_text(node) == "_" {
        return draft.define(node, Op::Wildcard, ty, &[]);
    }
    let (index, payloads) = pattern_variant(draft, node, subject).unzip();
    let payloads = payloads
        .unwrap_or_default()
        .into_iter()
        .chain(std::iter::repeat(TypeId::NONE));
    for (&variable, payload) in variables.iter().zip(payloads) {
        draft.define(variable, Op::Binder, payload, &[]);
    }
    draft.graph.set_def(
        node,
        index.and_then(|index| written::member_declaration(draft, ty, index)),
    );
    draft.define(
        node,
        index.map_or(Op::None, |index| Op::Pattern(index as u32)),
        ty,
        &variables,
    )
}

fn pattern_variant(
    draft: &mut Draft,
    node: NodeId,
    subject: NodeId,
) -> Option<(usize, Vec<TypeId>)> {
    let ty = draft.ty(subject);
    let shape = draft.shapes.of(&mut draft.types, ty);
    let Some(Shape::Sum(variants)) = shape.as_deref() else {
        refuse_subject(draft, subject);
        return None;
    };
    let written = draft.name(node);
    let name = written.rsplit('.').next().unwrap_or_default();
    let Some(index) = draft.shapes.position(&mut draft.types, ty, name) else {
        let names = || variants.iter().map(|variant| &variant.name);
        let error = draft
            .error(
                node,
                format!(
                    "{} has no variant {}",
                    draft.quoted(ty),
                    draft.quoted_name(node)
                ),
            )
            .hint(format!("it has {}", listed(names())));
        draft.report(node, draft.errors.with_near_name(error, name, names()));
        return None;
    };
    let payloads = &variants[index].payloads;
    if payloads.len() != draft.graph.operands(node).len() {
        let error = draft
            .error(
                node,
                format!(
                    "{} has {}",
                    draft.quoted_name(node),
                    counted(payloads.len(), "payload")
                ),
            )
            .hint(format!("write `{}`", wildcard_pattern(&variants[index])));
        draft.report(node, error);
        return Some((index, Vec::new()));
    }
    Some((index, payloads.clone()))
}

fn refuse_subject(draft: &mut Draft, subject: NodeId) {
    if !draft.any_faulty(&[subject]) {
        let error = draft
            .error(
                subject,
                format!(
                    "{} has no variants to match",
                    draft.quoted(draft.ty(subject))
                ),
            )
            .label("expected an `Option`, a `Result` or a sum")
            .hint("test other values with `if`");
        draft.report(subject, error);
    }
}

pub(crate) fn check_coverage(draft: &mut Draft, node: NodeId, subject: NodeId, arms: &[NodeId]) {
    let shape = draft.shapes.of(&mut draft.types, draft.graph.ty(subject));
    let Some(Shape::Sum(variants)) = shape.as_deref() else {
        return refuse_subject(draft, subject);
    };
    let mut covered_by = vec![None; variants.len()];
    let mut is_complete = false;
    for (position, &arm) in arms.iter().enumerate() {
        let pattern = draft.operand(arm, 0);
        let Op::Pattern(index) = draft.graph.op(pattern) else {
            // A pattern with an error may have meant any variant.
            is_complete = true;
            if draft.graph.op(pattern) == Op::Wildcard && position + 1 < arms.len() {
                let error = draft.error(pattern, "the arms after `_` can never run");
                draft.report(pattern, error.hint("make `_` the last arm"));
            }
            continue;
        };
        if let Some(earlier) = covered_by[index as usize].replace(pattern) {
            let error = draft
                .error(
                    pattern,
                    format!("{} is matched twice", draft.quoted_name(pattern)),
                )
                .related(draft.graph.span(earlier), "first matched here")
                .hint("remove one of the arms");
            draft.report(pattern, error);
        }
    }
    let missing = variants
        .iter()
        .zip(covered_by)
        .filter(|(_, arm)| arm.is_none());
    let missing: Vec<_> = missing
        .map(|(variant, _)| wildcard_pattern(variant))
        .collect();
    if !is_complete && !missing.is_empty() {
        let error = draft
            .error(
                node,
                format!("this `match` does not cover {}", listed(missing)),
            )
            .hint("add an arm for each, or end with `_ => ..`");
        draft.report_on_header(node, error);
    }
}

fn wildcard_pattern(variant: &Variant) -> String {
    match variant.payloads.len() {
        0 => variant.name.clone(),
        count => format!("{}({})", variant.name, vec!["_"; count].join(", ")),
    }
}
