//! Builders. Each is stored like what it builds, so `finish` only changes the type.
//!
//! A fixed-capacity builder keeps all that is pushed, and is measured when it is finished.

use super::Site;
use crate::checker::Checker;
use crate::emit::Temporaries;
use crate::types::Former;
use resid_graph::{BinaryOp, Builtin, FAILURE_VARIANT, NodeId, Op, SUCCESS_VARIANT, TypeId, Value};

pub(super) const BUILDER_METHODS: &[&str] =
    &["push", "push_char", "finish", "try_finish", "discard"];

impl Checker<'_> {
    pub(super) fn new_builder(&mut self, site: &Site, former: Former) -> NodeId {
        let (node, expected) = (site.node, site.expected);
        let is_expected = self.former(expected) == Some(former) && !self.has_hole(expected);
        let ty = match former {
            _ if is_expected => expected,
            Former::ListBuf if expected == TypeId::NONE => return self.faulty(node),
            Former::ListBuf => {
                let error = self.error(node, "the element type of this `ListBuf()` is not known");
                return self.fail(
                    node,
                    error.hint("bind it first, as in `ListBuf(Int) items = ListBuf();`"),
                );
            }
            _ => self.form(former, &[]),
        };
        self.define_constant(
            node,
            ty,
            if former == Former::ListBuf {
                Value::list([])
            } else {
                Value::text("")
            },
        )
    }

    /// Checks a call of a builder's method, if it has one of this name.
    pub(super) fn builder_method(
        &mut self,
        site: &Site,
        builder: NodeId,
        former: Former,
    ) -> Option<NodeId> {
        let (node, ty) = (site.node, self.ty(builder));
        let (builtin, piece) = match (former, self.name(node).as_str()) {
            (Former::StrBuf, "push") => (Builtin::Append, TypeId::STR),
            (Former::StrBuf, "push_char") => (Builtin::AppendChar, TypeId::INT),
            (Former::BytesBuf, "push") => (Builtin::AppendByte, TypeId::INT),
            (Former::ListBuf, "push") => (Builtin::ListPush, self.arguments(ty)[0]),
            (_, method @ ("finish" | "try_finish" | "discard")) => {
                return Some(match (self.written_arguments::<0>(site), method) {
                    (None, _) => node,
                    (_, "discard") => self.define(node, Op::Discard, TypeId::VOID, &[builder]),
                    _ => self.finish(node, builder, former, method == "try_finish"),
                });
            }
            _ => return None,
        };
        let Some([written]) = self.written_arguments(site) else {
            return Some(node);
        };
        let piece = match former {
            Former::BytesBuf => {
                let number = self.integer(written);
                self.builtin(number, Builtin::Wrap, TypeId::INT, &[number])
            }
            Former::StrBuf => self.builtin_argument(written, piece),
            _ => self.converted(written, piece),
        };
        Some(self.define_builtin(node, builtin, ty, &[builder, piece]))
    }

    fn finish(
        &mut self,
        node: NodeId,
        builder: NodeId,
        former: Former,
        gives_result: bool,
    ) -> NodeId {
        let args = self.arguments(self.ty(builder));
        let (built, plain, measure) = match former {
            Former::ListBuf => (
                self.form(Former::List, &args),
                self.form(Former::List, &args[..1]),
                Builtin::ListLen,
            ),
            Former::BytesBuf => (
                self.form(Former::Bytes, &args),
                TypeId::STR,
                Builtin::ByteLen,
            ),
            _ => (self.form(Former::Str, &args), TypeId::STR, Builtin::ByteLen),
        };
        let Some(capacity) = self.capacity(built) else {
            if gives_result {
                let error = self.error(node, "only a builder with a capacity has `try_finish`");
                return self.fail(node, error.hint("call `finish()`, which cannot fail here"));
            }
            return self.define(node, Op::Pass, built, &[builder]);
        };
        let mut steps = Temporaries::default();
        let contents = self.viewed_as(builder, plain);
        let contents = self.hold(&mut steps, contents);
        let length = self.read(node, contents);
        let length = self.builtin(node, measure, TypeId::INT, &[length]);
        let length = self.hold(&mut steps, length);
        let (asked, limit) = (self.read(node, length), self.capacity_value(node, capacity));
        let overflows = self.comparison(node, BinaryOp::Greater, asked, limit);
        let value = self.filled_up(node, former, [contents, length], capacity);
        let value = self.viewed_as(value, built);
        let asked = self.read(node, length);
        if gives_result {
            let ty = self.result(built, TypeId::INT);
            let failure = self.helper(node, Op::Variant(FAILURE_VARIANT), ty, &[asked]);
            let success = self.helper(node, Op::Variant(SUCCESS_VARIANT), ty, &[value]);
            let result = self.helper(node, Op::If, ty, &[overflows, failure, success]);
            return self.define_after(node, steps, result);
        }
        let start = format!(
            "{} overflowed: it was given ",
            self.graph.types.text(self.ty(builder))
        );
        let pieces = [self.text(node, &start), self.formatted(node, asked)];
        let message = self.helper(node, Op::Join, TypeId::STR, &pieces);
        steps.0.push(self.abort_if(node, overflows, message));
        self.define_after(node, steps, value)
    }

    /// The contents of a builder that has not overflowed, padded to its capacity.
    fn filled_up(
        &mut self,
        at: NodeId,
        former: Former,
        [contents, length]: [NodeId; 2],
        capacity: TypeId,
    ) -> NodeId {
        let contents = self.read(at, contents);
        if former == Former::StrBuf {
            return contents;
        }
        let capacity = self.capacity_value(at, capacity);
        if former == Former::BytesBuf {
            return self.builtin(at, Builtin::BytesResize, TypeId::STR, &[contents, capacity]);
        }
        let length = self.read(at, length);
        let missing = self.helper(
            at,
            Op::Binary(BinaryOp::Subtract),
            TypeId::INT,
            &[capacity, length],
        );
        let element = self.arguments(self.ty(contents))[0];
        if self.has_zero_value(element) {
            return self.padded(at, contents, missing);
        }
        let zero = self.int(at, 0);
        let is_short = self.comparison(at, BinaryOp::NotEqual, missing, zero);
        let message = self.text(
            at,
            "the builder is not full, and its elements have no zero value",
        );
        let inputs = [self.abort_if(at, is_short, message), contents];
        self.helper(at, Op::ValueBlock, self.ty(contents), &inputs)
    }
}
