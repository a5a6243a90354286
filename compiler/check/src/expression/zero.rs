//! Zero values, which complete a fixed-capacity list that was given too few elements.
//!
//! They are spelled out as operations, so that reduction's budgets decide whether a large one is
//! built while compiling.

use crate::checker::Checker;
use resid_graph::{Builtin, FAILURE_VARIANT, NodeId, Op, Type, TypeId, Value};
use resid_runtime::number::Precision;
use std::sync::Arc;

/// Records can nest so that their zero value doubles at each level.
const MAX_PARTS: usize = 10_000;

impl Checker<'_> {
    /// Whether a type has a zero value. For a type parameter, each copy decides.
    pub fn has_zero_value(&mut self, ty: TypeId) -> bool {
        let mut pending = vec![ty];
        for _ in 0..MAX_PARTS {
            let Some(ty) = pending.pop() else { return true };
            match self.graph.types[ty].clone() {
                Type::List(element, Some(_)) => pending.push(element),
                Type::Named { .. } if matches!(self.outcome(ty), Some((_, None))) => {}
                Type::Named { .. } if self.fields(ty).is_some() => {
                    pending.extend(self.member_types(ty))
                }
                Type::Named { .. } | Type::Closure { .. } | Type::File => return false,
                _ => {}
            }
        }
        false
    }

    /// A list with so many zero values appended. Its elements must have one.
    pub fn padded(&mut self, at: NodeId, list: NodeId, count: NodeId) -> NodeId {
        let element = self.arguments(self.ty(list))[0];
        let zero = self.zero_value(at, element);
        self.builtin(at, Builtin::ListGrow, self.ty(list), &[list, count, zero])
    }

    fn zero_value(&mut self, at: NodeId, ty: TypeId) -> NodeId {
        let value = match self.graph.types[ty].clone() {
            Type::Bool => Value::Bool(false),
            Type::Int(integer) => {
                Value::integer(0.into(), integer).expect("every integer type has 0")
            }
            Type::Float(bits) => Value::from_float_bits(0, Precision::of(bits)),
            Type::Dec(_) => Value::Dec(Arc::default()),
            Type::Str(_) | Type::Bytes(None) => Value::text(""),
            Type::List(_, None) => Value::list([]),
            Type::Map(..) | Type::Set(_) => Value::Map(Arc::default()),
            Type::Bytes(Some(capacity)) => {
                let inputs = [self.text(at, ""), self.int(at, capacity.into())];
                let bytes = self.builtin(at, Builtin::BytesResize, TypeId::STR, &inputs);
                return self.viewed_as(bytes, ty);
            }
            Type::List(element, Some(capacity)) => {
                let plain = self.intern(Type::List(element, None));
                let (empty, count) = (self.zero_value(at, plain), self.int(at, capacity.into()));
                let list = self.padded(at, empty, count);
                return self.viewed_as(list, ty);
            }
            Type::Named { .. } if self.outcome(ty).is_some() => {
                Value::Variant(FAILURE_VARIANT, Arc::default())
            }
            Type::Named { .. } => return self.zero_record(at, ty),
            _ => Value::Void,
        };
        self.constant(at, ty, value)
    }

    fn zero_record(&mut self, at: NodeId, ty: TypeId) -> NodeId {
        let mut inits = Vec::new();
        for (index, field) in (0..).zip(self.fields(ty).unwrap_or_default()) {
            let zero = self.zero_value(at, field.ty);
            let init = self.helper(at, Op::FieldInit(index), field.ty, &[zero]);
            let name = self.graph.intern(&field.name);
            self.graph.set_name(init, Some(name));
            inits.push(init);
        }
        self.helper(at, Op::Record, ty, &inits)
    }
}
