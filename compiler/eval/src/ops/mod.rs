//! The operations that evaluate all of their inputs and call nothing.
//!
//! What they mean is defined in the runtime; this module applies that to known values, and pays the
//! budget first. An operation owns its inputs, and updates one in place if nothing else shares it.

mod bytes;
mod collection;
mod crypto;
mod number;
mod regex;
mod text;

pub use number::{compare, holds, product_cost, quick_float, quick_int, successor};

use crate::{Budget, Halt};
use resid_graph::{BinaryOp, Builtin, Graph, Map, NodeId, Op, Parts, Type, Value};
use resid_runtime::abort::Abort;
use std::mem;
use std::sync::Arc;

type Outcome = Result<Value, Halt>;

/// One application of a node's op.
pub struct Operation<'a> {
    pub graph: &'a Graph,
    pub budget: &'a mut Budget,
    /// Counts the bytes that updates copy.
    pub copied: &'a mut usize,
    pub node: NodeId,
}

impl<'a> Operation<'a> {
    pub fn apply(mut self, op: Op, inputs: &mut [Value]) -> Outcome {
        match (op, inputs) {
            (Op::Pass | Op::FieldInit(_), [value]) => Ok(mem::take(value)),
            (Op::Unary(op), [value]) => self.unary(op, value),
            (Op::Binary(BinaryOp::Add), inputs @ [Value::Text(_), _]) => {
                self.text(Builtin::Append, inputs)
            }
            (Op::Binary(op), [a, b]) => self.binary(op, a, b),
            (Op::Convert, [value]) => self.convert(value),
            (Op::Builtin(builtin), inputs) => self.builtin(builtin, inputs),
            (Op::Join, pieces) => self.join(pieces, b""),
            (Op::List, elements) => self.gather(elements).map(Value::List),
            (Op::Variant(index), payloads) => Ok(Value::Variant(index, self.gather(payloads)?)),
            (Op::MakeClosure, captures) => {
                let code = self.graph.def(self.node).ok_or(self.invalid())?;
                Ok(Value::Closure(
                    self.graph.checked(code),
                    self.gather(captures)?,
                ))
            }
            (Op::Record, fields) => self.record(fields),
            (Op::Set, elements) => self.map_literal(elements, 1),
            (Op::Map, entries) => self.map_literal(entries, 2),
            (Op::Field(index), [record]) => record
                .parts()
                .get(index as usize)
                .cloned()
                .ok_or(self.invalid()),
            (Op::Constraint, [Value::Bool(true), _]) => Ok(Value::Void),
            (Op::Constraint, [_, message]) => Err(Halt::with_message(message, self.node)),
            (Op::Runtime, _) => Err(Halt::Runtime(self.node)),
            (Op::Spawn, _) => Err(Halt::Spawn),
            _ => Err(self.invalid()),
        }
    }

    fn builtin(&mut self, builtin: Builtin, inputs: &mut [Value]) -> Outcome {
        use Builtin::*;
        match builtin {
            BytesCompare | BytesFind | StrFromBytes | Crc32c | BytesRange | BytesOfStr => {
                self.byte_list(builtin, inputs)
            }
            RegexError | RegexNames | RegexIsMatch | RegexFullMatch | RegexSearch => {
                self.regex(builtin, inputs)
            }
            Sha1 | Sha256 | Sha512 | HmacSha256 | HkdfExpand | Pbkdf2Block | ConstantTimeEqual
            | Ed25519Key | Ed25519Sign | Ed25519Verify => self.crypto(builtin, inputs),
            _ => self.by_first_input(builtin, inputs),
        }
    }

    fn by_first_input(&mut self, builtin: Builtin, inputs: &mut [Value]) -> Outcome {
        match inputs {
            _ if builtin.effect().is_some() => Err(Halt::Effect(builtin)),
            [message] if builtin == Builtin::Abort => Err(Halt::with_message(message, self.node)),
            [a, b] if builtin == Builtin::Compare => Ok(Value::Int(
                compare(a, b, self.budget)?.map_or(0, |order| order as i64),
            )),
            [Value::Text(_), ..] => self.text(builtin, inputs),
            [Value::List(_), ..] => self.list(builtin, inputs),
            [Value::Map(_), ..] => self.map(builtin, inputs),
            _ => self.numeric(builtin, inputs),
        }
    }

    fn gather(&mut self, values: &mut [Value]) -> Result<Parts, Halt> {
        self.build_parts(values.len())?;
        Ok(Arc::new(values.iter_mut().map(mem::take).collect()))
    }

    /// Pays for a new list, record or variant of so many parts.
    fn build_parts(&mut self, count: usize) -> Result<(), Halt> {
        self.budget
            .build(count.saturating_add(2).saturating_mul(size_of::<Value>()))
    }

    fn record(&mut self, written: &mut [Value]) -> Outcome {
        self.build_parts(written.len())?;
        let mut fields = vec![Value::Void; written.len()];
        for (&input, value) in self.graph.inputs(self.node).iter().zip(written) {
            // Reduction may have replaced a `FieldInit` by a constant.
            let mut ops = self.graph.derivation(input).map(|node| self.graph.op(node));
            let Some(Op::FieldInit(index)) = ops.find(|op| matches!(op, Op::FieldInit(_))) else {
                return Err(self.invalid());
            };
            fields[index as usize] = mem::take(value);
        }
        Ok(Value::Record(Arc::new(fields)))
    }

    /// A set, from one input for each entry, or a map, from two.
    fn map_literal(&mut self, inputs: &mut [Value], stride: usize) -> Outcome {
        let keys = self.graph.types.keys(self.graph.ty(self.node));
        let mut map = Map::default();
        for entry in inputs.chunks_mut(stride) {
            self.budget.walk(&entry[0])?;
            self.budget.build(Value::ENTRY_SIZE)?;
            let value = entry.get_mut(1).map(mem::take).unwrap_or_default();
            map.insert(keys, mem::take(&mut entry[0]), value);
        }
        Ok(Value::Map(Arc::new(map)))
    }

    /// The contents of a value of `size` bytes, for updating. They are copied if shared.
    fn unshare<'v, T: Clone>(
        &mut self,
        shared: &'v mut Arc<T>,
        size: usize,
    ) -> Result<&'v mut T, Halt> {
        if Arc::strong_count(shared) > 1 {
            self.budget.build(size)?;
            *self.copied += size;
        }
        Ok(Arc::make_mut(shared))
    }

    fn result_type(&self) -> &'a Type {
        &self.graph.types[self.graph.ty(self.node)]
    }

    fn or_abort<T>(&self, result: Result<T, Abort>) -> Result<T, Halt> {
        result.map_err(|abort| Halt::abort(abort, self.node))
    }

    fn invalid(&self) -> Halt {
        Halt::Invalid(self.node)
    }
}
