//! Restates a condition over the slots of one frame, if it uses only scalars.
//!
//! Invariant: where a formula gives an answer, the evaluator would give the same one. An operation
//! that might abort, wrap or lose bits gives a doubt instead, and the evaluator is asked.

use resid_graph::layout::Layouts;
use resid_graph::{BinaryOp, Code, Graph, IntType, NodeId, Op, TypeId, UnaryOp, Value};

/// A larger condition is left to the evaluator. This also bounds the scratch space of its code.
pub(crate) const MOST_NODES: usize = 200;

/// What a 64-bit word holds. Integers are extended from their width, and `Bool` is unsigned.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Scalar {
    Integer(IntType),
    Float,
}

const BOOL: Scalar = Scalar::Integer(IntType {
    signed: false,
    bits: 8,
});

/// A computation of one word.
#[derive(Debug)]
pub(crate) enum Formula {
    Constant(u64),
    /// What is stored at this offset from the frame pointer.
    Slot(i32, Scalar),
    /// The scalar is that of the left operand.
    Binary(BinaryOp, Scalar, Box<[Formula; 2]>),
    /// The second if the first is true, else the third.
    Choice(Box<[Formula; 3]>),
    /// From the first scalar to the second.
    Convert(Scalar, Scalar, Box<Formula>),
}

/// A frame at one anchor.
pub(super) struct Site<'a> {
    pub graph: &'a Graph,
    pub layouts: &'a Layouts,
    pub code: &'a Code,
    pub stop: NodeId,
}

impl Site<'_> {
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
            TypeId::BOOL => Some(BOOL),
            TypeId::FLOAT => Some(Scalar::Float),
            ty => self
                .graph
                .types
                .integer(ty)
                .filter(|int| matches!(int.bits, 8 | 16 | 32 | 64))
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
            (Op::Const, _) => constant(graph.value(node)?)?,
            (Op::Local | Op::Field(_), _) => match self.storage(node)? {
                Storage::Known(value) => constant(&value)?,
                Storage::Slot(offset) => Formula::Slot(offset, scalar),
            },
            (Op::Pass, _) => input(0)?,
            (Op::Unary(UnaryOp::Not), _) => flip(1)?,
            (Op::Unary(UnaryOp::Negate), Scalar::Float) => flip((-0f64).to_bits())?,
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
            (Op::Binary(BinaryOp::Remainder), Scalar::Float) => return None,
            (Op::Binary(op), _) => Binary(
                op,
                self.scalar(inputs[0])?,
                Box::new([input(0)?, input(1)?]),
            ),
            (Op::And, _) => Choice(Box::new([input(0)?, input(1)?, Constant(0)])),
            (Op::Or, _) => Choice(Box::new([input(0)?, Constant(1), input(1)?])),
            (Op::If, _) => Choice(Box::new([input(0)?, input(1)?, input(2)?])),
            (Op::Convert, _) => {
                Formula::Convert(self.scalar(inputs[0])?, scalar, Box::new(input(0)?))
            }
            _ => return None,
        })
    }

    /// Where a variable is, or a field of one that is stored inline.
    fn storage(&self, node: NodeId) -> Option<Storage> {
        let graph = self.graph;
        if let Op::Field(index) = graph.op(node) {
            let record = graph.inputs(node)[0];
            let layout = &self.layouts[graph.ty(record)];
            return match self.storage(record)? {
                Storage::Known(value) => value
                    .parts()
                    .get(index as usize)
                    .cloned()
                    .map(Storage::Known),
                Storage::Slot(_) if layout.is_boxed() => None,
                Storage::Slot(offset) => Some(Storage::Slot(
                    offset + layout.bodies[0].members[index as usize].offset as i32,
                )),
            };
        }
        let param = graph
            .def(node)
            .filter(|&def| graph.op(node) == Op::Local && graph.op(def) == Op::Param)?;
        let name = graph.name(graph.def(param)?);
        let in_scope = graph.variables_in_scope(self.code.function, self.stop);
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
                .map(|slot| Storage::Slot(slot.offset)),
        }
    }
}

enum Storage {
    Known(Value),
    Slot(i32),
}

fn constant(value: &Value) -> Option<Formula> {
    Some(Formula::Constant(match *value {
        Value::Bool(truth) => truth.into(),
        Value::Int(number) => number as u64,
        Value::UInt(number) => number,
        Value::Float(number) => number.to_bits(),
        _ => return None,
    }))
}
