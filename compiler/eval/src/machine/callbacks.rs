//! The two operations that call back into the program: sorting, and printing with `Show` instances.

use super::Machine;
use crate::{Halt, ops};
use resid_graph::{NodeId, Typed, Value};
use resid_runtime::sequence;
use resid_runtime::spec::Spec;
use std::cmp::Ordering;

/// Roughly what printing a value costs besides the text in it.
const PRINTING_COST: usize = 16;

impl Machine<'_> {
    pub(super) fn sort(
        &mut self,
        node: NodeId,
        list: &Value,
        reverse: bool,
    ) -> Result<Value, Halt> {
        self.budget.build(list.own_size())?;
        let comparator = self
            .graph
            .def(node)
            .map(|function| self.graph.checked(function));
        let mut order: Vec<&Value> = list.parts().iter().collect();
        sequence::merge_sort(&mut order, |a, b| {
            let (a, b) = if reverse { (b, a) } else { (a, b) };
            self.budget.scan(size_of::<Value>() / 4)?;
            match comparator {
                Some(function) => Ok(matches!(
                    self.call(function, [a.clone(), b.clone()])?,
                    Value::Int(1..)
                )),
                None => Ok(ops::compare(a, b, self.budget)? == Some(Ordering::Greater)),
            }
        })?;
        Ok(Value::list(order.into_iter().cloned()))
    }

    pub(super) fn format(&mut self, node: NodeId, value: &Value) -> Result<Value, Halt> {
        let graph = self.graph;
        let spec = Spec::parse(graph.name_text(node)).map_err(|_| Halt::Invalid(node))?;
        let value = Typed::new(&graph.types, graph.ty(graph.subject(node)), value);
        let mut text = Vec::new();
        self.pay_to_print(value, 0)?;
        spec.format(value, &mut text, |&part, text| {
            self.pay_to_print(part, text.len())?;
            let Some(instance) = graph.program.show_instance(part.ty) else {
                return Ok(false);
            };
            let Value::Text(shown) = self.call(instance, [part.value.clone()])? else {
                return Err(Halt::Invalid(instance));
            };
            self.budget.build(shown.as_bytes().len())?;
            text.extend_from_slice(shown.as_bytes());
            Ok(true)
        })?;
        self.budget.build(text.len())?;
        Ok(Value::bytes(text))
    }

    /// Pays for the outermost layer of a value, after so many bytes of text.
    fn pay_to_print(&mut self, part: Typed, written: usize) -> Result<(), Halt> {
        let (size, work) = match (part.value, &self.graph.types[part.ty]) {
            (Value::Text(text), _) => (text.as_bytes().len(), 0),
            (Value::Dec(number), &resid_graph::Type::Dec(digits)) => {
                let zeros = digits as usize + number.exponent().unsigned_abs() as usize;
                (zeros, ops::product_cost(part.value, part.value))
            }
            (Value::Wide(_), _) => (
                part.value.own_size() * 3,
                ops::product_cost(part.value, part.value),
            ),
            // The exact value of a `Float(128)` can have thousands of digits.
            (Value::Quad(_), _) => (0, 4096),
            _ => (0, 0),
        };
        self.budget.check_size(written + size)?;
        self.budget.scan(PRINTING_COST + work + size / 8)
    }
}
