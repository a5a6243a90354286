//! The keys and indices of updates that can be known ahead of their turn.

use super::Place;
use crate::plan::Plan;
use resid_graph::{BinaryOp, NodeId, Op, TypeId, Value};

/// Arithmetic that nests deeper is not worked out ahead.
const MAX_DEPTH: usize = 4;

/// How the key of an update can be had before the update's turn.
#[derive(Clone, PartialEq)]
pub(crate) enum Key {
    Stored(Place),
    Known(Value),
    /// By `Int` arithmetic without checks. Where one would fail, the update is never reached.
    Arithmetic(BinaryOp, Box<[Key; 2]>),
    /// Only once it has been computed.
    Computed,
}

impl Key {
    pub fn of(plan: &Plan, key: NodeId) -> Self {
        Self::within(plan, key, MAX_DEPTH).unwrap_or(Self::Computed)
    }

    fn within(plan: &Plan, node: NodeId, depth: usize) -> Option<Self> {
        use BinaryOp::{Add, Divide, Multiply, Remainder, Subtract};
        let graph = plan.graph;
        if let Some(place) = Place::read_by(plan, node) {
            return Some(Self::Stored(place));
        }
        if let Some(value) = graph.value(plan.known_holder(node)) {
            return Some(Self::Known(value.clone()));
        }
        let (Op::Binary(op), &[left, right]) = (graph.op(node), graph.inputs(node)) else {
            return None;
        };
        let operand = |input| {
            let depth = depth.checked_sub(1)?;
            Self::within(plan, input, depth).filter(|_| graph.ty(input) == TypeId::INT)
        };
        let operands = [operand(left)?, operand(right)?];
        let is_total = match op {
            Add | Subtract | Multiply | Remainder => true,
            Divide => matches!(operands[1], Self::Known(Value::Int(1..))),
            _ => false,
        };
        is_total.then(|| Self::Arithmetic(op, Box::new(operands)))
    }

    /// Whether it is worked out from a place that passes the test.
    pub fn reads(&self, test: &impl Fn(&Place) -> bool) -> bool {
        match self {
            Self::Stored(place) => test(place),
            Self::Arithmetic(_, operands) => operands.iter().any(|operand| operand.reads(test)),
            Self::Known(_) | Self::Computed => false,
        }
    }
}
