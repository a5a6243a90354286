//! Explicit conversions: between numbers, and to and from the fixed-capacity types.

use crate::checker::Checker;
use crate::types::{Class, Former};
use resid_graph::{Builtin, NodeId, Op, TypeId};

impl Checker<'_> {
    pub fn cast(&mut self, node: NodeId) -> NodeId {
        let target = self.resolve_type(self.operand(node, 0));
        let written = self.operand(node, 1);
        let guides = self.is_integer_literal(written) || self.former(target) == Some(Former::List);
        let value = self.expression(written, if guides { target } else { self.hole });
        let value = self.settled_towards(value, target);
        self.cast_to(node, value, target)
    }

    /// Makes `node` the explicit conversion of a checked value.
    pub fn cast_to(&mut self, node: NodeId, value: NodeId, target: TypeId) -> NodeId {
        let source = self.ty(value);
        if source == TypeId::NONE || target == TypeId::NONE {
            return self.faulty(node);
        } else if source == target {
            return self.define(node, Op::Pass, target, &[value]);
        }
        let classes = self.class(source).zip(self.class(target));
        if classes.is_some_and(|classes| classes != (Class::Float, Class::Dec)) {
            return self.define(node, Op::Convert, target, &[value]);
        }
        if let Some(converted) = self.refitted(node, value, target) {
            return self.define(node, Op::Pass, target, &[converted]);
        }
        let error = self.error(
            node,
            format!(
                "{} does not convert to {}",
                self.quoted(source),
                self.quoted(target)
            ),
        );
        let error = error.hint(match (source, target) {
            _ if classes.is_some() => "go through text, as in `d34(f\"{x}\")`",
            (TypeId::BOOL, _) => "choose with `flag ? 1 : 0`",
            (_, TypeId::BOOL) => "compare it, as in `value != 0`",
            (_, TypeId::STR) => "make text with an f-string: `f\"{value}\"`",
            (TypeId::STR, _) => "read a number with `str_parse_int` or `str_parse_float`",
            _ => "casts go between numbers, and to and from fixed-capacity types",
        });
        self.fail(node, error)
    }

    /// The contents of text, bytes or a list, cut or padded for the target type.
    fn refitted(&mut self, at: NodeId, value: NodeId, target: TypeId) -> Option<NodeId> {
        let source = self.ty(value);
        let (from, to) = (self.capacity(source), self.capacity(target));
        let (unpads, fit) = match (self.former(source)?, self.former(target)?) {
            (Former::List, Former::List) => {
                return (to.is_none() && self.arguments(source)[0] == self.arguments(target)[0])
                    .then_some(value);
            }
            (Former::Str, Former::Str) => (false, Builtin::StrFit),
            (Former::Bytes, Former::Bytes) => (to.is_none(), Builtin::BytesResize),
            (Former::Bytes, Former::Str) => (from.is_some(), Builtin::StrFit),
            _ => return None,
        };
        let mut text = self.viewed_as(value, TypeId::STR);
        if unpads {
            text = self.builtin(at, Builtin::BytesUnpad, TypeId::STR, &[text]);
        }
        if let Some(capacity) = to {
            let capacity = self.capacity_value(at, capacity);
            text = self.builtin(at, fit, TypeId::STR, &[text, capacity]);
        }
        Some(text)
    }

    /// A capacity as an `Int`. In a template, which never runs, any number will do.
    pub fn capacity_value(&mut self, at: NodeId, capacity: TypeId) -> NodeId {
        self.int(at, self.count(capacity).unwrap_or(0).into())
    }
}
