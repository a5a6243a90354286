//! The facts of an operation's result, from those of its inputs.

use super::{Reduced, Reducer};
use crate::facts::{Facts, FieldFacts};
use crate::interval;
use resid_graph::{BinaryOp, Builtin, NodeId, Op, Range, UnaryOp};

impl Reducer<'_> {
    /// Finds and records the facts of a residual operation.
    pub fn infer(&mut self, node: NodeId, inputs: &[Reduced]) -> Facts {
        let mut facts = self.facts_of_operation(node, inputs).unwrap_or_default();
        // A result outside its type aborts, so whatever goes on lies within.
        let ranges = facts.range.zip(interval::possible(self.graph, node));
        facts.range = ranges.map(|(exact, possible)| exact.limited_to(possible));
        self.record_facts(node, &facts);
        facts
    }

    pub fn record_facts(&mut self, node: NodeId, facts: &Facts) {
        let recorded = facts.recorded();
        if self.options.facts && !recorded.is_empty() {
            self.graph.set_facts(node, recorded);
        }
    }

    /// The values that an integer node may have.
    pub fn range(&self, node: NodeId, facts: &Facts) -> Option<Range> {
        let possible = interval::possible(self.graph, node)?;
        Some(facts.range.unwrap_or(possible))
    }

    fn range_of(&self, result: &Reduced) -> Option<Range> {
        self.range(result.node, &result.facts)
    }

    /// The variable that a node reads, looking through brackets.
    pub fn variable_read(&self, node: NodeId) -> Option<NodeId> {
        match self.graph.op(node) {
            Op::Local => self.graph.def(node),
            Op::Pass => self.variable_read(self.graph.sole_input(node)),
            _ => None,
        }
    }

    fn facts_of_operation(&mut self, node: NodeId, inputs: &[Reduced]) -> Option<Facts> {
        Some(match (self.graph.op(node), inputs) {
            (Op::Pass | Op::FieldInit(_), [value]) => value.facts.clone(),
            (Op::Binary(op), [left, right]) => {
                let (first, second) = (self.range_of(left)?, self.range_of(right)?);
                if op.is_comparison() {
                    let sides = [left.facts.clone(), right.facts.clone()];
                    self.scope.comparisons.insert(node, sides);
                    return Some(Facts::of_truth(first.compare(op, second)));
                }
                let possible = interval::possible(self.graph, node)?;
                Facts::of_range(interval::of_operator(op, first, second, possible)?)
            }
            (Op::Unary(UnaryOp::Not), [value]) => Facts::of_truth(Some(!value.facts.truth?)),
            (Op::Convert, [number]) => Facts::of_range(self.range_of(number)?),
            (Op::Builtin(builtin), _) => self.facts_of_builtin(builtin, inputs)?,
            (Op::List, _) => Facts::of_length(Range::exactly(inputs.len() as i128)),
            (Op::Variant(tag), _) => Facts {
                tag: Some(tag),
                ..Facts::default()
            },
            (Op::Record, _) => self.facts_of_record(inputs),
            (Op::Field(index), [record]) => record.facts.field(index)?.facts.clone(),
            _ => return None,
        })
    }

    fn facts_of_builtin(&self, builtin: Builtin, inputs: &[Reduced]) -> Option<Facts> {
        let length = |list: &Reduced| list.facts.length.unwrap_or(Range::ANY_LENGTH);
        let longer = |list, more| {
            let sum = length(list).apply(BinaryOp::Add, more)?;
            Some(Facts::of_length(sum.limited_to(Range::ANY_LENGTH)))
        };
        match (builtin, inputs) {
            (Builtin::ListLen, [list]) => Some(Facts {
                length_of: self.variable_read(list.node),
                ..Facts::of_range(length(list))
            }),
            (Builtin::ListWith | Builtin::ListFill | Builtin::ListReverse, [list, ..]) => {
                Some(Facts::of_length(length(list)))
            }
            (Builtin::ListPush, [list, _]) => longer(list, Range::exactly(1)),
            (Builtin::ListConcat, [list, more]) => longer(list, length(more)),
            _ => {
                let ranges = Vec::from_iter(inputs.iter().map(|input| self.range_of(input)));
                interval::of_builtin(builtin, &ranges).map(Facts::of_range)
            }
        }
    }

    fn facts_of_record(&self, initialisers: &[Reduced]) -> Facts {
        let mut fields = vec![FieldFacts::default(); initialisers.len()];
        for initialiser in initialisers {
            if let Op::FieldInit(index) = self.graph.op(initialiser.node) {
                fields[index as usize] = FieldFacts {
                    node: Some(self.graph.sole_input(initialiser.node)),
                    value: self.value(initialiser).cloned(),
                    facts: initialiser.facts.clone(),
                };
            }
        }
        Facts::of_fields(fields)
    }

    /// The facts of the variable of `for (.. in start..end)`.
    pub fn facts_of_counter(
        &self,
        counter: NodeId,
        start: &Reduced,
        end: &Reduced,
        inclusive: bool,
    ) -> Facts {
        let ranges = (
            self.range_of(start),
            self.range_of(end),
            interval::possible(self.graph, counter),
        );
        let (Some(first), Some(bound), Some(possible)) = ranges else {
            return Facts::default();
        };
        let last = (bound.high - i128::from(!inclusive)).max(first.low);
        Facts::of_range(Range::new(first.low, last).limited_to(possible))
    }
}
