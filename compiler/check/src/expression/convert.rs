//! Makes a checked expression fit a type: by filling its holes, or by widening a number.

use crate::checker::Checker;
use crate::types::{Class, Former};
use resid_graph::{Diagnostic, Kind, NodeId, Op, Shape, TypeId};

impl Checker<'_> {
    /// The value at a type, implicitly converted if need be.
    pub fn convert(&mut self, value: NodeId, target: TypeId) -> NodeId {
        if self.widens(self.ty(value), target) {
            return self.cast_number(value, target);
        }
        self.require(value, target)
    }

    /// The value, which must have exactly this type.
    pub fn require(&mut self, value: NodeId, target: TypeId) -> NodeId {
        match self.merge(self.ty(value), target) {
            Some(TypeId::NONE) => {}
            Some(merged) => self.settle(value, merged),
            None => self.report(value, self.mismatch(value, target)),
        }
        value
    }

    /// A number at another number type, without asking whether that is implicit.
    pub fn cast_number(&mut self, value: NodeId, target: TypeId) -> NodeId {
        if self.ty(value) == target {
            return value;
        }
        self.helper(value, Op::Convert, target, &[value])
    }

    /// Completes the type of a value whose user has no say in it.
    pub fn close(&mut self, value: NodeId) -> NodeId {
        let ty = self.without_holes(self.ty(value));
        self.settle(value, ty);
        value
    }

    /// Completes the type of a value, taking what fits from a hint.
    pub fn settled_towards(&mut self, value: NodeId, hint: TypeId) -> NodeId {
        let ty = self.filled(self.ty(value), hint);
        self.settle(value, ty);
        self.close(value)
    }

    /// Gives a value whose type has holes a fuller type, and its parts theirs.
    pub fn settle(&mut self, node: NodeId, ty: TypeId) {
        if self.ty(node) == ty || !self.has_hole(self.ty(node)) {
            return;
        }
        self.graph.set_ty(node, ty);
        let inputs = self.graph.inputs(node).to_vec();
        let parts: Vec<(NodeId, TypeId)> = match (self.graph.op(node), self.shape(ty).as_deref()) {
            (Op::Variant(index), Some(Shape::Sum(variants))) => inputs
                .into_iter()
                .zip(variants[index as usize].payloads.clone())
                .collect(),
            (Op::Record, Some(Shape::Record(fields))) => {
                let typed = inputs
                    .into_iter()
                    .filter_map(|init| match self.graph.op(init) {
                        Op::FieldInit(index) => Some((init, fields[index as usize].ty)),
                        _ => None,
                    });
                typed.collect()
            }
            (Op::List | Op::Set | Op::Map, _) => inputs
                .into_iter()
                .zip(self.arguments(ty).into_iter().cycle())
                .collect(),
            (Op::MakeClosure, _) => Vec::from_iter(
                self.graph
                    .def(node)
                    .zip(self.arguments(ty).first().copied()),
            ),
            (Op::If | Op::Match, _) => inputs
                .into_iter()
                .skip(1)
                .map(|branch| (branch, ty))
                .collect(),
            // What is left gives the value of its last input.
            _ => Vec::from_iter(inputs.last().map(|&last| (last, ty))),
        };
        for (part, ty) in parts {
            self.settle(part, ty);
        }
    }

    pub fn mismatch(&self, value: NodeId, target: TypeId) -> Diagnostic {
        let found = self.ty(value);
        let error = self.error(
            value,
            format!(
                "expected {}, found {}",
                self.quoted(target),
                self.quoted(found)
            ),
        );
        let error = error.label(match found {
            TypeId::VOID => "this gives no value".to_owned(),
            _ => format!("this is {}", self.quoted(found)),
        });
        Diagnostic {
            hint: self.conversion_hint(value, target),
            ..error
        }
    }

    fn conversion_hint(&self, value: NodeId, target: TypeId) -> Option<String> {
        let found = self.ty(value);
        let cast = format!("`({})value`", self.graph.types.text(target));
        let is_literal = self.graph.kind(value) == Kind::Lit;
        let holds = |outer, inner| {
            self.outcome(outer)
                .is_some_and(|(payload, _)| payload == inner)
        };
        Some(match (self.class(found), self.class(target)) {
            (Some(Class::Signed), Some(Class::Float)) if is_literal => {
                "write a float with a point, as in `1.0`".to_owned()
            }
            (Some(_), Some(Class::Dec)) if is_literal => {
                "write a decimal with `m`, as in `2m`".to_owned()
            }
            (Some(Class::Float), Some(Class::Dec)) => {
                "a float does not convert to a `Dec`".to_owned()
            }
            (Some(_), Some(_)) => format!("convert it with a cast: {cast}"),
            (Some(_), _) if target == TypeId::BOOL => "compare it, as in `value != 0`".to_owned(),
            _ if target == TypeId::VOID => "a `Void` function returns no value".to_owned(),
            _ if holds(found, target) => {
                "take the payload with `?`, `else { .. }` or `match`".to_owned()
            }
            _ if holds(target, found) => {
                let is_option = self
                    .outcome(target)
                    .is_some_and(|(_, error)| error.is_none());
                format!("wrap it in `{}(..)`", if is_option { "Some" } else { "Ok" })
            }
            _ if self.is_builder(found) => "call `finish()` to get what it has built".to_owned(),
            _ if self.former(found) == self.former(target)
                && self.former(found) == Some(Former::Str) =>
            {
                format!("convert it with a cast: {cast}")
            }
            _ if target == TypeId::STR && found != TypeId::VOID => {
                "make text with an f-string: `f\"{value}\"`".to_owned()
            }
            _ => return None,
        })
    }
}
