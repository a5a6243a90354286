//! Builtins on lists, maps and sets.

use super::{Operation, Outcome, compare};
use crate::Halt;
use resid_graph::{Builtin, FAILURE_VARIANT, Keys, Map, SUCCESS_VARIANT, Type, Typed, Value};
use resid_runtime::abort::Abort;
use resid_runtime::{order, sequence};
use std::mem;
use std::sync::Arc;

impl Operation<'_> {
    /// A builtin whose first input is a list.
    pub(super) fn list(&mut self, builtin: Builtin, inputs: &mut [Value]) -> Outcome {
        let [list, arguments @ ..] = inputs else {
            return Err(self.invalid());
        };
        let elements = list.parts();
        match (builtin, &*arguments) {
            (Builtin::ListLen, []) => Ok(Value::Int(elements.len() as i64)),
            (Builtin::ListIndex, [Value::Int(index)]) => {
                Ok(elements[self.or_abort(sequence::position(*index, elements.len()))?].clone())
            }
            (Builtin::ListSlice, [Value::Int(start), Value::Int(end)]) => {
                let kept = &elements[sequence::clamp(*start, *end, elements.len())];
                self.build_parts(kept.len())?;
                Ok(Value::list(kept.iter().cloned()))
            }
            (Builtin::ListContains, [wanted]) => self.contains(elements, wanted),
            (Builtin::ListSum, []) => self.sum(elements),
            (Builtin::StrJoin, [Value::Text(separator)]) => {
                self.join(elements, separator.as_bytes())
            }
            _ => {
                self.update_list(builtin, list, arguments)?;
                Ok(mem::take(list))
            }
        }
    }

    fn update_list(
        &mut self,
        builtin: Builtin,
        list: &mut Value,
        arguments: &mut [Value],
    ) -> Result<(), Halt> {
        let length = list.parts().len();
        match (builtin, arguments) {
            (Builtin::ListPush, [element]) => self.elements(list, 1)?.push(mem::take(element)),
            (Builtin::ListConcat, [more]) => self
                .elements(list, more.parts().len())?
                .extend_from_slice(more.parts()),
            (Builtin::ListWith, [Value::Int(index), element]) => {
                let position = self.or_abort(sequence::position(*index, length))?;
                self.elements(list, 0)?[position] = mem::take(element);
            }
            (Builtin::ListFill, [Value::Int(from), Value::Int(count), element]) => {
                let positions = self.or_abort(sequence::fill_range(*from, *count, length))?;
                self.budget.scan(positions.len() * 2)?;
                self.elements(list, 0)?[positions].fill(mem::take(element));
            }
            (Builtin::ListGrow, [Value::Int(count), element]) => {
                let count = self.or_abort(sequence::grow_count(*count, length))?;
                self.elements(list, count)?
                    .resize(length + count, mem::take(element));
            }
            (Builtin::ListReverse, []) => {
                self.budget.scan(length * 2)?;
                self.elements(list, 0)?.reverse();
            }
            _ => return Err(self.invalid()),
        }
        Ok(())
    }

    /// A list's elements, for an update that adds so many.
    fn elements<'v>(
        &mut self,
        list: &'v mut Value,
        added: usize,
    ) -> Result<&'v mut Vec<Value>, Halt> {
        let (size, growth) = (list.own_size(), added.saturating_mul(size_of::<Value>()));
        let Value::List(elements) = list else {
            return Err(self.invalid());
        };
        self.budget.check_size(size.saturating_add(growth))?;
        self.budget.build(growth)?;
        self.unshare(elements, size)
    }

    /// Floats are compared as by `==`, and all else as keys are.
    fn contains(&mut self, elements: &[Value], wanted: &Value) -> Outcome {
        let ty = self.graph.ty(self.graph.access(self.node).key);
        let view = |value| Typed::new(&self.graph.types, ty, value);
        for element in elements {
            self.budget.scan(2)?;
            let is_equal = match (compare(element, wanted, self.budget)?, wanted) {
                (Some(order), _) => order.is_eq(),
                (None, Value::Float(_) | Value::Quad(_)) => false,
                (None, _) => {
                    self.budget.walk(wanted)?;
                    order::same_key(view(element), view(wanted))
                }
            };
            if is_equal {
                return Ok(Value::Bool(true));
            }
        }
        Ok(Value::Bool(false))
    }

    fn sum(&mut self, elements: &[Value]) -> Outcome {
        self.budget.scan(elements.len() * 2)?;
        let zero = if let Type::Float(_) = self.result_type() {
            Value::Float(0.0)
        } else {
            Value::Int(0)
        };
        elements
            .iter()
            .try_fold(zero, |total, element| match (total, element) {
                (Value::Int(a), Value::Int(b)) => self
                    .or_abort(a.checked_add(*b).ok_or(Abort::Overflow))
                    .map(Value::Int),
                (Value::Float(a), Value::Float(b)) => Ok(Value::Float(a + b)),
                _ => Err(self.invalid()),
            })
    }

    /// A builtin whose first input is a map or a set.
    pub(super) fn map(&mut self, builtin: Builtin, inputs: &mut [Value]) -> Outcome {
        let size = inputs[0].own_size();
        let graph = self.graph;
        let keys = graph.types.keys(graph.ty(graph.subject(self.node)));
        let [Value::Map(map), arguments @ ..] = inputs else {
            return Err(self.invalid());
        };
        arguments
            .first()
            .map_or(Ok(()), |key| self.budget.walk(key))?;
        match (builtin, arguments) {
            (Builtin::MapLen, []) => return Ok(Value::Int(map.len() as i64)),
            (Builtin::MapContains, [key]) => return Ok(Value::Bool(map.get(keys, key).is_some())),
            (Builtin::MapGet, [key]) => {
                self.build_parts(1)?;
                let found = map.get(keys, key).cloned();
                let variant = if found.is_some() {
                    SUCCESS_VARIANT
                } else {
                    FAILURE_VARIANT
                };
                return Ok(Value::Variant(
                    variant,
                    Arc::new(found.into_iter().collect()),
                ));
            }
            (Builtin::MapKeys | Builtin::MapValues, []) => {
                self.build_parts(map.len())?;
                let wanted = map.iter().map(|(key, value)| {
                    if builtin == Builtin::MapKeys {
                        key
                    } else {
                        value
                    }
                });
                return Ok(Value::list(wanted.cloned()));
            }
            (Builtin::MapInsert, [key, value @ ..]) => {
                self.budget.check_size(size)?;
                self.budget.build(Value::ENTRY_SIZE)?;
                let value = value.first_mut().map(mem::take).unwrap_or_default();
                self.unshare(map, size)?.insert(keys, mem::take(key), value);
            }
            (Builtin::MapRemove, [key]) => self.unshare(map, size)?.remove(keys, key),
            (_, [Value::Map(other)]) => {
                let set = self.unshare(map, size)?;
                self.combine(builtin, keys, set, other)?;
            }
            _ => return Err(self.invalid()),
        }
        Ok(mem::take(&mut inputs[0]))
    }

    /// Updates a set by another, a walk over which has been paid for.
    fn combine(
        &mut self,
        builtin: Builtin,
        keys: Keys,
        set: &mut Map,
        other: &Map,
    ) -> Result<(), Halt> {
        let members = other.iter().map(|(key, _)| key);
        self.budget.build(other.len() * Value::ENTRY_SIZE)?;
        match builtin {
            Builtin::SetUnion => members.for_each(|key| set.insert(keys, key.clone(), Value::Void)),
            Builtin::SetDifference => members.for_each(|key| set.remove(keys, key)),
            Builtin::SetIntersection => {
                set.iter().try_for_each(|(key, _)| self.budget.walk(key))?;
                self.budget.scan(set.len() * Value::ENTRY_SIZE)?;
                let shared = set.iter().filter(|(key, _)| other.get(keys, key).is_some());
                *set = Map::from_entries(keys, shared.cloned());
            }
            _ => return Err(self.invalid()),
        }
        Ok(())
    }
}
