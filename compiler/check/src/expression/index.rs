//! Indexing and slicing.

use super::TAKE_PAYLOAD;
use crate::checker::Checker;
use crate::types::{Class, Former};
use resid_graph::{Builtin, Kind, NodeId, TypeId, Value};

impl Checker<'_> {
    /// An integer of any type as an `Int`, to index with. One beyond `Int` becomes the nearest limit,
    /// so that it is a bad index or a clamped bound, and never a failed conversion.
    pub fn position(&mut self, node: NodeId) -> NodeId {
        let mut index = self.integer(node);
        let ty = self.ty(index);
        if self.is_integer(ty) && !self.widens(ty, TypeId::INT) {
            let high = self.int_at_type(node, i64::MAX, ty);
            index = if self.class(ty) == Some(Class::Unsigned) {
                self.builtin(node, Builtin::Min, ty, &[index, high])
            } else {
                let low = self.int_at_type(node, i64::MIN, ty);
                self.builtin(node, Builtin::Clamp, ty, &[index, low, high])
            };
        }
        self.cast_number(index, TypeId::INT)
    }

    pub fn index_expression(&mut self, node: NodeId) -> NodeId {
        let collection = self.closed(self.operand(node, 0));
        let (ty, written) = (self.ty(collection), self.operand(node, 1));
        let (args, is_fixed) = (self.arguments(ty), self.capacity(ty).is_some());
        let (builtin, result, collection) = match self.former(ty) {
            Some(Former::Map) => {
                let (key, result) = (self.converted(written, args[0]), self.option(args[1]));
                return self.define_builtin(node, Builtin::MapGet, result, &[collection, key]);
            }
            Some(Former::List) => (Builtin::ListIndex, args[0], collection),
            Some(Former::Str) if is_fixed => (
                Builtin::CharAtChecked,
                TypeId::INT,
                self.viewed_as(collection, TypeId::STR),
            ),
            Some(Former::Bytes) if is_fixed => (
                Builtin::ByteAt,
                TypeId::INT,
                self.viewed_as(collection, TypeId::STR),
            ),
            _ => {
                self.check_unused_arguments(&[written]);
                return self.refuse_brackets(node, ty, "indexed", "str_char_at(text, i)");
            }
        };
        let index = self.position(written);
        self.define_builtin(node, builtin, result, &[collection, index])
    }

    pub fn slice(&mut self, node: NodeId) -> NodeId {
        let list = self.closed(self.operand(node, 0));
        let from = self.slice_bound(self.operand(node, 1), 0);
        let mut to = self.slice_bound(self.operand(node, 2), i64::MAX);
        if self.former(self.ty(list)) != Some(Former::List) {
            return self.refuse_brackets(
                node,
                self.ty(list),
                "sliced",
                "str_slice(text, from, to)",
            );
        }
        if self.graph.name_text(node) == "..=" {
            let one = self.int(node, 1);
            to = self.builtin(node, Builtin::SaturatingAdd, TypeId::INT, &[to, one]);
        }
        let list = self.plain_list(list);
        self.define_builtin(node, Builtin::ListSlice, self.ty(list), &[list, from, to])
    }

    /// A list of either kind as a `List(T)`.
    pub fn plain_list(&mut self, list: NodeId) -> NodeId {
        let element = self.arguments(self.ty(list))[0];
        let plain = self.form(Former::List, &[element]);
        self.viewed_as(list, plain)
    }

    fn slice_bound(&mut self, node: NodeId, missing: i64) -> NodeId {
        if self.graph.kind(node) == Kind::Omitted {
            return self.define_constant(node, TypeId::INT, Value::Int(missing));
        }
        self.position(node)
    }

    fn refuse_brackets(&mut self, node: NodeId, ty: TypeId, done: &str, for_text: &str) -> NodeId {
        if ty == TypeId::NONE {
            return self.faulty(node);
        }
        let error = self.error(node, format!("{} cannot be {done}", self.quoted(ty)));
        let error = match self.former(ty) {
            Some(Former::Str) => error.hint(format!("use `{for_text}`")),
            Some(Former::Set) => error.hint("use `contains`, or `to_list()` first"),
            _ if self.outcome(ty).is_some() => error.hint(TAKE_PAYLOAD),
            _ => error,
        };
        self.fail(node, error)
    }
}
