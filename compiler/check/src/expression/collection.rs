//! Literals of lists, sets and maps, and indexing and slicing.

use crate::checker::Checker;
use crate::types::Former;
use resid_graph::{Builtin, Kind, NodeId, Op, TypeId, Value};

impl Checker<'_> {
    /// Checks the elements, keys or values of a literal, and gives them with their type.
    fn elements(&mut self, written: &[NodeId], expected: TypeId) -> (Vec<NodeId>, TypeId) {
        let mut siblings = self.siblings(expected);
        let elements: Vec<_> = written
            .iter()
            .map(|&element| self.sibling(&mut siblings, element))
            .collect();
        let ty = self.agree(siblings);
        let Some(&first) = elements.first() else {
            return (elements, expected);
        };
        let error = if ty == TypeId::VOID {
            self.error(first, "this gives no value to keep")
        } else if self.merge(ty, expected).is_none() {
            self.mismatch(first, expected)
                .note("the elements of a literal are not widened")
        } else {
            return (elements, ty);
        };
        self.report(first, error);
        (elements, TypeId::NONE)
    }

    pub fn list(&mut self, node: NodeId, expected: TypeId) -> NodeId {
        let wanted = self.expected_arguments(expected, Former::List, 1);
        let (elements, element) = self.elements(&self.operands(node), wanted[0]);
        match wanted.get(1) {
            Some(&capacity) if element != TypeId::NONE => {
                self.fixed_list(node, &elements, element, capacity)
            }
            _ => {
                let ty = self.form(Former::List, &[element]);
                self.define(node, Op::List, ty, &elements)
            }
        }
    }

    /// A literal of `List(T, N)`, completed with zero values.
    fn fixed_list(
        &mut self,
        node: NodeId,
        elements: &[NodeId],
        element: TypeId,
        mut capacity: TypeId,
    ) -> NodeId {
        if capacity == self.hole {
            capacity = self.intern(resid_graph::Type::Count(elements.len() as u32));
        }
        let element = self.without_holes(element);
        elements
            .iter()
            .for_each(|&value| self.settle(value, element));
        let (plain, fixed) = (
            self.form(Former::List, &[element]),
            self.form(Former::List, &[element, capacity]),
        );
        let missing = self
            .count(capacity)
            .map_or(0, |capacity| i64::from(capacity) - elements.len() as i64);
        if missing < 0 {
            let error = self.error(
                node,
                format!("this literal does not fit in {}", self.quoted(fixed)),
            );
            return self.fail(
                node,
                error.label(format!("it has {} elements", elements.len())),
            );
        }
        if missing > 0 && !self.has_zero_value(element) {
            let message = format!(
                "{} has no zero value to complete this list with",
                self.quoted(element)
            );
            return self.fail(
                node,
                self.error(node, message)
                    .hint("give every element, or use an `Option`"),
            );
        }
        let mut list = self.helper(node, Op::List, plain, elements);
        if missing > 0 {
            let count = self.int(node, missing);
            list = self.padded(node, list, count);
        }
        self.define(node, Op::Pass, fixed, &[list])
    }

    pub fn set(&mut self, node: NodeId, expected: TypeId) -> NodeId {
        let wanted = self.expected_arguments(expected, Former::Set, 1);
        let (elements, element) = self.elements(&self.operands(node), wanted[0]);
        let ty = self.form(Former::Set, &[element]);
        self.define(node, Op::Set, ty, &elements)
    }

    pub fn map(&mut self, node: NodeId, expected: TypeId) -> NodeId {
        let wanted = self.expected_arguments(expected, Former::Map, 2);
        let [(keys, key), (values, value)] = [0, 1].map(|side| {
            let entries = self.graph.operands(node).iter();
            let written: Vec<_> = entries.map(|&entry| self.operand(entry, side)).collect();
            self.elements(&written, wanted[side])
        });
        let inputs: Vec<_> = keys
            .into_iter()
            .zip(values)
            .flat_map(|(key, value)| [key, value])
            .collect();
        let ty = self.form(Former::Map, &[key, value]);
        self.define(node, Op::Map, ty, &inputs)
    }

    pub fn empty_braces(&mut self, node: NodeId, expected: TypeId) -> NodeId {
        let error = match self.former(expected) {
            Some(Former::Map) => return self.define(node, Op::Map, expected, &[]),
            Some(Former::Set) => return self.define(node, Op::Set, expected, &[]),
            _ if expected == TypeId::NONE => return self.faulty(node),
            _ if expected == self.hole => self
                .error(node, "the type of this `{}` is not known")
                .hint("bind it first, as in `Map(Str, Int) empty = {};`"),
            _ => self.error(
                node,
                format!(
                    "expected {}, found an empty map or set",
                    self.quoted(expected)
                ),
            ),
        };
        self.fail(node, error)
    }

    /// An integer of any type as an `Int`, to index with.
    pub fn position(&mut self, node: NodeId) -> NodeId {
        let index = self.integer(node);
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

    /// Slices never abort, so a bound of a wide type is clamped before it is converted.
    fn slice_bound(&mut self, node: NodeId, missing: i64) -> NodeId {
        if self.graph.kind(node) == Kind::Omitted {
            return self.define_constant(node, TypeId::INT, Value::Int(missing));
        }
        let mut bound = self.integer(node);
        let ty = self.ty(bound);
        if let Some(integer) = self
            .graph
            .types
            .integer(ty)
            .filter(|_| !self.widens(ty, TypeId::INT))
        {
            let [low, high] = [if integer.signed { -1 } else { 0 }, i64::MAX].map(|limit| {
                let limit = self.int(node, limit);
                self.cast_number(limit, ty)
            });
            bound = self.builtin(node, Builtin::Clamp, ty, &[bound, low, high]);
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
            _ if self.outcome(ty).is_some() => {
                error.hint("take the payload first, with `?`, `else { .. }` or `match`")
            }
            _ => error,
        };
        self.fail(node, error)
    }
}
