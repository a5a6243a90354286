//! Decides whether an operation needs its overflow, division or bounds check.

use crate::reducer::{Reduced, Reducer};
use resid_graph::{BinaryOp, Builtin, Check, Fact, NodeId, Op, Range};

impl Reducer<'_> {
    /// The record of the node's check, if it has one.
    pub(super) fn judge_check(&self, node: NodeId, inputs: &[Reduced]) -> Option<Fact> {
        let check = self.check_of(node)?;
        let operands = &inputs[..inputs.len().min(2)];
        if self.options.facts && self.cannot_fail(node, check, operands) == Some(true) {
            return Some(Fact::Discharged(
                check,
                operands.iter().map(|operand| operand.node).collect(),
            ));
        }
        let is_vague = |operand: &&Reduced| operand.facts.range.or(operand.facts.length).is_none();
        Some(Fact::Kept(
            check,
            operands
                .iter()
                .filter(is_vague)
                .map(|operand| operand.node)
                .collect(),
        ))
    }

    fn check_of(&self, node: NodeId) -> Option<Check> {
        let is_integer = |node| self.graph.types.integer(self.graph.ty(node)).is_some();
        match self.graph.op(node) {
            Op::Builtin(Builtin::ListIndex | Builtin::ListWith) => Some(Check::Bounds),
            _ if !is_integer(node) => None,
            Op::Binary(BinaryOp::Add | BinaryOp::Subtract | BinaryOp::Multiply) => {
                Some(Check::Overflow)
            }
            Op::Binary(BinaryOp::Divide | BinaryOp::Remainder) => Some(Check::Division),
            Op::Convert if is_integer(self.graph.inputs(node)[0]) => Some(Check::Overflow),
            _ => None,
        }
    }

    fn cannot_fail(&self, node: NodeId, check: Check, operands: &[Reduced]) -> Option<bool> {
        let (first, last) = (operands.first()?, operands.last()?);
        let right = self.range_of(last)?;
        Some(match (check, self.graph.op(node)) {
            (Check::Bounds, _) => self.is_in_bounds(first, last, right),
            (Check::Division, _) => {
                let may_overflow = right.contains(-1)
                    && self.range_of(first)?.low == self.range_of_type(node)?.low;
                last.facts.is_nonzero() && !may_overflow
            }
            (_, Op::Binary(op)) => self
                .range_of(first)?
                .apply(op, right)?
                .is_within(self.range_of_type(node)?),
            _ => right.is_within(self.range_of_type(node)?),
        })
    }

    fn is_in_bounds(&self, list: &Reduced, index: &Reduced, range: Range) -> bool {
        let variable = self.variable_read(list.node);
        let is_below_length = variable.is_some() && index.facts.below_length_of == variable;
        range.low >= 0 && (is_below_length || range.high < self.length_of(list).low)
    }
}
