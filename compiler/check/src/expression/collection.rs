//! Literals of lists, sets and maps.

use crate::checker::Checker;
use crate::types::Former;
use resid_graph::{NodeId, Op, TypeId};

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
}
