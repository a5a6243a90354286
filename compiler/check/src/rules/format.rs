//! F-strings and their format specs.

use super::operands::Operands;
use crate::draft::Draft;
use crate::emit;
use crate::instances::printing;
use crate::types::former::Former;
use crate::types::number::{Class, Number};
use crate::types::table::Types;
use resid_graph::{Kind, Literal, NodeId, Op, TypeId, Value};
use resid_runtime::spec::{self, Spec};

pub(crate) fn string(draft: &mut Draft, operands: &mut impl Operands, node: NodeId) -> NodeId {
    let parts = draft.operands(node);
    for &part in &parts {
        match draft.graph.kind(part) {
            Kind::FPart => format_hole(draft, operands, part),
            _ => format_text(draft, part),
        };
    }
    if parts.is_empty() {
        return emit::define_constant(draft, node, TypeId::STR, Value::text(""));
    }
    draft.define(node, Op::Join, TypeId::STR, &parts)
}

fn format_text(draft: &mut Draft, part: NodeId) -> NodeId {
    let text = match draft.graph.literal(draft.graph.origin(part)) {
        Some(Literal::Str(text)) => text.clone(),
        _ => resid_syntax::read_format_text(draft.graph.source_text(part)),
    };
    emit::define_constant(draft, part, TypeId::STR, Value::text(&text))
}

fn format_hole(draft: &mut Draft, operands: &mut impl Operands, part: NodeId) -> NodeId {
    let value = operands.closed(draft, draft.operand(part, 0));
    let ty = draft.ty(value);
    let spec = Spec::parse(draft.graph.name_text(part));
    let checked = spec.and_then(|spec| {
        if ty == TypeId::NONE {
            Ok(())
        } else {
            spec.check(spec_class(&draft.types, ty))
        }
    });
    if let Err(fault) = checked {
        let error = draft
            .coded("E0413", part, fault.to_string())
            .hint(fault.help());
        draft.report(
            part,
            if ty == TypeId::NONE {
                error
            } else {
                error.label(format!("this formats {}", draft.quoted(ty)))
            },
        );
    }
    printing::require_printable(draft, &mut operands.dispatch(), value);
    let is_plain_text = ty == TypeId::STR && draft.graph.name(part).is_none();
    draft.define(
        part,
        if is_plain_text { Op::Pass } else { Op::Format },
        TypeId::STR,
        &[value],
    )
}

fn spec_class(types: &Types, ty: TypeId) -> spec::Class {
    match types.number(ty) {
        Some(Number {
            class: Class::Float,
            width: Some(128),
        }) => spec::Class::Float128,
        Some(Number {
            class: Class::Float,
            ..
        }) => spec::Class::Float,
        Some(Number {
            class: Class::Dec, ..
        }) => spec::Class::Dec,
        Some(_) => spec::Class::Integer,
        None if ty == TypeId::BOOL || types.former(ty) == Some(Former::Str) => spec::Class::Text,
        None => spec::Class::Other,
    }
}
