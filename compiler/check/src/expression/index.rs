//! Indexing and slicing.

use super::TAKE_PAYLOAD;
use crate::checker::Checker;
use crate::emit::Temporaries;
use crate::types::{Class, Former};
use resid_graph::{BinaryOp, Builtin, Kind, NodeId, Op, TypeId, Value};
use resid_runtime::abort::BAD_INDEX_WORDS;

impl Checker<'_> {
    /// Makes a node a builtin whose inputs begin with a collection and an index of any integer type.
    pub fn define_indexing(
        &mut self,
        node: NodeId,
        builtin: Builtin,
        result: TypeId,
        mut inputs: Vec<NodeId>,
    ) -> NodeId {
        if !self.can_exceed_int(inputs[1]) {
            inputs[1] = self.cast_number(inputs[1], TypeId::INT);
            return self.define_builtin(node, builtin, result, &inputs);
        }
        // The builtin takes an `Int`, so an index beyond that is reported before it runs.
        let mut steps = Temporaries::default();
        let held: Vec<_> = inputs
            .iter()
            .map(|&input| self.hold(&mut steps, input))
            .collect();
        steps
            .0
            .push(self.abort_beyond_int(node, builtin, held[0], held[1]));
        let mut inputs: Vec<_> = held.iter().map(|&input| self.read(node, input)).collect();
        inputs[1] = self.cast_number(inputs[1], TypeId::INT);
        let indexed = self.builtin(node, builtin, result, &inputs);
        self.define_after(node, steps, indexed)
    }

    fn can_exceed_int(&mut self, number: NodeId) -> bool {
        let ty = self.ty(number);
        self.is_integer(ty) && !self.widens(ty, TypeId::INT)
    }

    /// A statement that aborts as a bad index if the variable `index` does not fit an `Int`.
    fn abort_beyond_int(
        &mut self,
        at: NodeId,
        indexing: Builtin,
        collection: NodeId,
        index: NodeId,
    ) -> NodeId {
        let [tested, limited, shown] = [(); 3].map(|()| self.read(at, index));
        let limited = self.within_int(at, limited);
        let is_beyond = self.comparison(at, BinaryOp::NotEqual, tested, limited);

        let measure = match indexing {
            Builtin::CharAtChecked => Builtin::StrLen,
            Builtin::ByteAt => Builtin::ByteLen,
            _ => Builtin::ListLen,
        };
        let collection = self.read(at, collection);
        let length = self.builtin(at, measure, TypeId::INT, &[collection]);
        let mut pieces = Vec::new();
        for (words, number) in BAD_INDEX_WORDS.into_iter().zip([shown, length]) {
            pieces.push(self.text(at, words));
            pieces.push(self.helper(at, Op::Format, TypeId::STR, &[number]));
        }
        let message = self.helper(at, Op::Join, TypeId::STR, &pieces);
        self.abort_if(at, is_beyond, message)
    }

    /// The nearest number of the same type that fits an `Int`.
    fn within_int(&mut self, at: NodeId, number: NodeId) -> NodeId {
        let ty = self.ty(number);
        let high = self.int_at_type(at, i64::MAX, ty);
        if self.class(ty) == Some(Class::Unsigned) {
            return self.builtin(at, Builtin::Min, ty, &[number, high]);
        }
        let low = self.int_at_type(at, i64::MIN, ty);
        self.builtin(at, Builtin::Clamp, ty, &[number, low, high])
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
        let index = self.integer(written);
        self.define_indexing(node, builtin, result, vec![collection, index])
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
        // Bounds are clamped, so one beyond `Int` is no failed conversion.
        let mut bound = self.integer(node);
        if self.can_exceed_int(bound) {
            bound = self.within_int(node, bound);
        }
        self.cast_number(bound, TypeId::INT)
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
