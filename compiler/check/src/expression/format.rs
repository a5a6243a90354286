//! F-strings and their format specs.

use crate::behavior::Predeclared;
use crate::checker::Checker;
use crate::types::{Class, Former, Number};
use resid_graph::{Kind, Literal, NodeId, Op, TypeId, Value};
use resid_runtime::spec::{self, Spec};

impl Checker<'_> {
    pub fn format_string(&mut self, node: NodeId) -> NodeId {
        let parts = self.operands(node);
        for &part in &parts {
            match self.graph.kind(part) {
                Kind::FPart => self.format_hole(part),
                _ => self.format_text(part),
            };
        }
        if parts.is_empty() {
            return self.define_constant(node, TypeId::STR, Value::text(""));
        }
        self.define(node, Op::Join, TypeId::STR, &parts)
    }

    fn format_text(&mut self, part: NodeId) -> NodeId {
        let text = match self.graph.literal(self.graph.origin(part)) {
            Some(Literal::Str(text)) => text.clone(),
            _ => resid_syntax::read_format_text(self.graph.source_text(part)),
        };
        self.define_constant(part, TypeId::STR, Value::text(&text))
    }

    fn format_hole(&mut self, part: NodeId) -> NodeId {
        let value = self.closed(self.operand(part, 0));
        let ty = self.ty(value);
        let spec = Spec::parse(self.graph.name_text(part));
        let checked = spec.and_then(|spec| {
            if ty == TypeId::NONE {
                Ok(())
            } else {
                spec.check(self.spec_class(ty))
            }
        });
        if let Err(fault) = checked {
            let error = self
                .coded("E0413", part, fault.to_string())
                .hint(fault.help());
            self.report(
                part,
                if ty == TypeId::NONE {
                    error
                } else {
                    error.label(format!("this formats {}", self.quoted(ty)))
                },
            );
        }
        self.require_printable(value);
        let is_plain_text = ty == TypeId::STR && self.graph.name(part).is_none();
        self.define(
            part,
            if is_plain_text { Op::Pass } else { Op::Format },
            TypeId::STR,
            &[value],
        )
    }

    /// The text of a checked value, as a hole without a spec gives it.
    pub fn formatted(&mut self, at: NodeId, value: NodeId) -> NodeId {
        self.register_shows(at, self.ty(value));
        self.helper(at, Op::Format, TypeId::STR, &[value])
    }

    fn require_printable(&mut self, value: NodeId) {
        let ty = self.ty(value);
        let need = Predeclared::Show.of(ty);
        if ty == TypeId::VOID {
            self.report(value, self.error(value, "this gives no value to print"));
        } else if self.is_builder(ty) && !self.is_debugging {
            self.report(
                value,
                self.error(value, "a builder cannot be printed")
                    .hint("call `finish()` first"),
            );
        } else if self.is_parameter(ty) && !self.meets(&need) {
            let error = self.unmet_need(value, &need);
            self.report(value, error);
        } else {
            self.register_shows(value, ty);
        }
    }

    fn spec_class(&self, ty: TypeId) -> spec::Class {
        match self.number(ty) {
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
            None if ty == TypeId::BOOL || self.former(ty) == Some(Former::Str) => spec::Class::Text,
            None => spec::Class::Other,
        }
    }
}
