//! Learns about variables from a condition that is known to have held, or to have failed.

use super::Reducer;
use crate::facts::Facts;
use resid_graph::{BinaryOp, NodeId, Op, Range, UnaryOp};

/// Each link of a chain of `&&` looks at the ones before it, so the look must be bounded.
const DEEPEST_CONDITION: usize = 12;

impl Reducer<'_> {
    pub fn assume(&mut self, condition: NodeId, truth: bool) {
        self.assume_within(condition, truth, DEEPEST_CONDITION);
    }

    fn assume_within(&mut self, condition: NodeId, truth: bool, depth: usize) {
        let (Some(depth), &[first, ..]) = (depth.checked_sub(1), self.graph.inputs(condition))
        else {
            return;
        };
        let last = *self.graph.inputs(condition).last().unwrap_or(&first);
        match (self.graph.op(condition), truth) {
            (Op::Pass | Op::Select, _) => self.assume_within(last, truth, depth),
            (Op::Unary(UnaryOp::Not), _) => self.assume_within(first, !truth, depth),
            (Op::And, true) | (Op::Or, false) => {
                self.assume_within(first, truth, depth);
                self.assume_within(last, truth, depth);
            }
            (Op::Is, true) => self.assume_pattern(first, last),
            (Op::Binary(op), _) => {
                if let Some([left, right]) = self.scope.comparisons.get(&condition).cloned() {
                    let op = if truth { op } else { op.negated() };
                    self.assume_comparison((first, &left), op, (last, &right));
                    self.assume_comparison((last, &right), op.mirrored(), (first, &left));
                }
            }
            _ => {}
        }
    }

    pub fn assume_pattern(&mut self, subject: NodeId, pattern: NodeId) {
        if let (Some(variable), Op::Pattern(tag)) =
            (self.variable_read(subject), self.graph.op(pattern))
        {
            self.scope.refine(variable, |facts| facts.tag = Some(tag));
        }
    }

    /// Learns about the left side of a comparison that holds.
    fn assume_comparison(&mut self, left: (NodeId, &Facts), op: BinaryOp, right: (NodeId, &Facts)) {
        let (Some(own), Some(other)) = (self.range(left.0, left.1), self.range(right.0, right.1))
        else {
            return;
        };
        if let Some(list) = left.1.length_of {
            self.scope.refine(list, |facts| {
                facts.length = Some(facts.length.unwrap_or(Range::ANY_LENGTH).given(op, other));
            });
        }
        let Some(variable) = self.variable_read(left.0) else {
            return;
        };
        self.scope.refine(variable, |facts| {
            facts.range = Some(facts.range.unwrap_or(own).given(op, other));
        });
    }
}
