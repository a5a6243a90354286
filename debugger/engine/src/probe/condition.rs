//! Restates a condition over the slots of one frame, if it computes only with scalars.
//!
//! Invariant: where a formula gives an answer, the evaluator would give the same one. An operation
//! that might abort, wrap or lose bits gives a doubt instead, and the evaluator is asked.

use std::mem::offset_of;

use resid_graph::layout::Layouts;
use resid_graph::{
    BinaryOp, Builtin, Code, Graph, IntType, NodeId, Op, Type, TypeId, UnaryOp, Value,
};
use resid_runtime::layout::{List, Map};

use crate::binding::StopArrival;
use crate::formula::{Formula, MOST_NODES, Scalar};
use crate::program::Program;

/// `abs`, `min` and `max` compute their operands more than once, so they take only small ones.
const MOST_REPEATED_NODES: usize = 10;

/// A frame at one stop of its machine code.
pub(crate) struct Site<'a> {
    graph: &'a Graph,
    layouts: &'a Layouts,
    code: &'a Code,
    pub stop: StopArrival,
}

impl<'a> Site<'a> {
    /// The stop whose anchor is at this address.
    pub fn at(program: &'a Program, address: u64) -> Option<Self> {
        let point = program.code_at(address)?;
        Some(Self {
            graph: &program.graph,
            layouts: program.layouts(),
            code: point.code,
            stop: StopArrival::at(point.code.function, point.anchor()?)?,
        })
    }

    /// The formula of a checked expression, given as a function of the variables that it reads.
    pub fn formula(&self, expression: NodeId) -> Option<Formula> {
        let body = self.graph.body(expression);
        self.graph
            .descendants(body)
            .nth(MOST_NODES)
            .is_none()
            .then(|| self.of(body))?
    }

    fn scalar(&self, node: NodeId) -> Option<Scalar> {
        match self.graph.ty(node) {
            TypeId::BOOL => Some(Scalar::BOOL),
            TypeId::FLOAT => Some(Scalar::Float),
            ty if self.graph.types[ty] == Type::Float(32) => Some(Scalar::Single),
            ty => self
                .graph
                .types
                .integer(ty)
                .filter(|int| matches!(int.bits, 8 | 16 | 32 | 64 | 128))
                .map(Scalar::Integer),
        }
    }

    fn of(&self, node: NodeId) -> Option<Formula> {
        use Formula::{Binary, Choice, Constant};
        let graph = self.graph;
        let scalar = self.scalar(node)?;
        let inputs = graph.inputs(node);
        let input = |index: usize| self.of(*inputs.get(index)?);
        let flip = |bits| {
            Some(Binary(
                BinaryOp::BitXor,
                scalar,
                Box::new([input(0)?, Constant(bits)]),
            ))
        };
        Some(match (graph.op(node), scalar) {
            (Op::Const, _) => constant(graph.value(node)?, scalar)?,
            (Op::Local | Op::Field(_) | Op::Builtin(Builtin::ListIndex), _) => {
                match self.storage(node)? {
                    Storage::Known(value) => constant(&value, scalar)?,
                    Storage::At(base, offset) => Formula::Load(base.into(), offset, scalar),
                }
            }
            (Op::Builtin(Builtin::ListLen), _) => {
                self.length(graph.subject(node), offset_of!(List, len))?
            }
            (Op::Builtin(Builtin::MapLen), _) => {
                self.length(graph.subject(node), offset_of!(Map, len))?
            }
            (Op::Pass, _) => input(0)?,
            (Op::Unary(UnaryOp::Not), _) => flip(1)?,
            (
                Op::Unary(UnaryOp::Complement)
                | Op::Binary(BinaryOp::ShiftLeft | BinaryOp::ShiftRight),
                _,
            ) if scalar.is_wide() => return None,
            (Op::Unary(UnaryOp::Negate), _) if scalar.is_float() => flip((-0f64).to_bits())?,
            (Op::Unary(UnaryOp::Negate), _) => Binary(
                BinaryOp::Subtract,
                scalar,
                Box::new([Constant(0), input(0)?]),
            ),
            (Op::Unary(UnaryOp::Complement), Scalar::Integer(int)) => flip(if int.signed {
                u64::MAX
            } else {
                u64::MAX >> (64 - int.bits)
            })?,
            (Op::Binary(BinaryOp::Remainder), _) if scalar.is_float() => return None,
            (Op::Builtin(builtin), _) => self.selection(node, builtin, scalar)?,
            (Op::Binary(op), _) => Binary(
                op,
                self.scalar(graph.subject(node))?,
                Box::new([input(0)?, input(1)?]),
            ),
            (Op::And, _) => Choice(Box::new([input(0)?, input(1)?, Constant(0)])),
            (Op::Or, _) => Choice(Box::new([input(0)?, Constant(1), input(1)?])),
            (Op::If, _) => Choice(Box::new([input(0)?, input(1)?, input(2)?])),
            (Op::Convert, _) => Formula::Convert(
                self.scalar(graph.subject(node))?,
                scalar,
                Box::new(input(0)?),
            ),
            _ => return None,
        })
    }

    /// The builtins that choose between values.
    fn selection(&self, node: NodeId, builtin: Builtin, scalar: Scalar) -> Option<Formula> {
        use Formula::{Binary, Choice, Constant};
        if self
            .graph
            .descendants(node)
            .nth(MOST_REPEATED_NODES)
            .is_some()
        {
            return None;
        }
        let input = |index: usize| self.of(*self.graph.inputs(node).get(index)?);
        let binary = |op, left, right| Binary(op, scalar, Box::new([left, right]));
        let second_if = |op| {
            Some(Choice(Box::new([
                binary(op, input(1)?, input(0)?),
                input(1)?,
                input(0)?,
            ])))
        };
        match builtin {
            Builtin::Min => second_if(BinaryOp::Less),
            Builtin::Max => second_if(BinaryOp::Greater),
            Builtin::Abs if scalar.is_float() => {
                let all_but_sign = Constant(u64::MAX >> 1);
                Some(Binary(
                    BinaryOp::BitAnd,
                    Scalar::WORD,
                    Box::new([input(0)?, all_but_sign]),
                ))
            }
            Builtin::Abs => {
                let is_negative = binary(BinaryOp::Less, input(0)?, Constant(0));
                let negated = binary(BinaryOp::Subtract, Constant(0), input(0)?);
                Some(Choice(Box::new([is_negative, negated, input(0)?])))
            }
            _ => None,
        }
    }

    fn length(&self, collection: NodeId, offset: usize) -> Option<Formula> {
        Some(match self.storage(collection)? {
            Storage::Known(Value::Map(map)) => Formula::Constant(map.len() as u64),
            Storage::Known(list) => Formula::Constant(list.parts().len() as u64),
            stored => Formula::Load(stored.object()?.into(), offset as i32, Scalar::WORD),
        })
    }

    /// Where a variable is, or a field or an element of one.
    fn storage(&self, node: NodeId) -> Option<Storage> {
        let graph = self.graph;
        match graph.op(node) {
            Op::Field(index) => self.field(graph.subject(node), index as usize),
            Op::Builtin(Builtin::ListIndex) => {
                let access = graph.access(node);
                let operands = [
                    self.storage(access.collection)?.object()?,
                    self.of(access.key)?,
                ];
                let stride = self.layouts[graph.ty(node)].size;
                Some(Storage::At(Formula::Element(stride, operands.into()), 0))
            }
            _ => self.variable(node),
        }
    }

    fn field(&self, record: NodeId, index: usize) -> Option<Storage> {
        let layout = &self.layouts[self.graph.ty(record)];
        let within = layout.bodies.first()?.members.get(index)?.offset as i32;
        Some(match self.storage(record)? {
            Storage::Known(value) => Storage::Known(value.parts().get(index)?.clone()),
            Storage::At(base, offset) if !layout.is_boxed() => Storage::At(base, offset + within),
            boxed => Storage::At(boxed.object()?, within),
        })
    }

    fn variable(&self, node: NodeId) -> Option<Storage> {
        let graph = self.graph;
        let name = graph.name(graph.def(node).filter(|_| graph.op(node) == Op::Local)?);
        let in_scope = graph.variables_in_scope(self.code.function, self.stop.node);
        let variable = in_scope
            .into_iter()
            .rfind(|&variable| graph.name(variable) == name)?;
        match graph.value(variable) {
            Some(value) => Some(Storage::Known(value.clone())),
            None => self
                .code
                .slots
                .iter()
                .find(|slot| slot.variable == variable)
                .map(|slot| Storage::At(Formula::FramePointer, slot.offset)),
        }
    }
}

enum Storage {
    Known(Value),
    /// At this offset from an address.
    At(Formula, i32),
}

impl Storage {
    /// The address of the object that a stored pointer leads to.
    fn object(self) -> Option<Formula> {
        let Self::At(base, offset) = self else {
            return None;
        };
        Some(Formula::Intact(
            Formula::Load(base.into(), offset, Scalar::WORD).into(),
        ))
    }
}

fn constant(value: &Value, scalar: Scalar) -> Option<Formula> {
    Some(Formula::Constant(match *value {
        Value::Bool(truth) => truth.into(),
        Value::Int(number) => number as u64,
        Value::UInt(number) => number,
        Value::Wide(ref number) => match scalar {
            Scalar::Integer(IntType { signed: true, .. }) => i64::try_from(&**number).ok()? as u64,
            _ => u64::try_from(&**number).ok()?,
        },
        Value::Float(number) => number.to_bits(),
        _ => return None,
    }))
}
