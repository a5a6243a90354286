//! The facts of an operation's result, from those of its inputs.

use super::{Facts, FieldFacts};
use crate::reducer::{Reduced, Reducer};
use resid_graph::{BinaryOp, Builtin, NodeId, Op, Range, UnaryOp};

const LAST_CODE_POINT: i128 = char::MAX as i128;

impl Reducer<'_> {
    /// Finds and records the facts of a residual operation, and decides about its check.
    pub fn infer(&mut self, node: NodeId, inputs: &[Reduced]) -> Facts {
        let mut facts = match self.graph.op(node) {
            Op::Pass | Op::FieldInit(_) => inputs[0].facts.clone(),
            Op::Binary(op) if op.is_comparison() => self.facts_of_comparison(node, op, inputs),
            Op::Binary(op) => self
                .facts_of_arithmetic(node, op, inputs)
                .unwrap_or_default(),
            Op::Unary(UnaryOp::Not) => Facts::of_truth(inputs[0].facts.truth.map(|truth| !truth)),
            Op::Convert => Facts {
                range: self.range_of(&inputs[0]),
                ..Facts::default()
            },
            Op::Builtin(builtin) => self.facts_of_builtin(builtin, inputs).unwrap_or_default(),
            Op::List => Facts::of_length(Range::exactly(inputs.len() as i128)),
            Op::Variant(tag) => Facts {
                tag: Some(tag),
                ..Facts::default()
            },
            Op::Record => self.facts_of_record(inputs),
            Op::Field(index) => {
                inputs[0]
                    .facts
                    .field(index)
                    .cloned()
                    .unwrap_or_default()
                    .facts
            }
            _ => Facts::default(),
        };
        // A result outside its type aborts, so whatever goes on lies within.
        facts.range = facts
            .range
            .zip(self.range_of_type(node))
            .map(|(exact, ty)| exact.limited_to(ty));
        let check = self.judge_check(node, inputs);
        self.record_facts(node, &facts, check);
        facts
    }

    pub(super) fn range_of(&self, result: &Reduced) -> Option<Range> {
        self.range(result.node, &result.facts)
    }

    pub(super) fn length_of(&self, list: &Reduced) -> Range {
        list.facts.length.unwrap_or(Range::ANY_LENGTH)
    }

    /// The variable that a node reads, looking through brackets.
    pub(super) fn variable_read(&self, node: NodeId) -> Option<NodeId> {
        match self.graph.op(node) {
            Op::Local => self.graph.def(node),
            Op::Pass => self.variable_read(self.graph.inputs(node)[0]),
            _ => None,
        }
    }

    fn facts_of_comparison(&mut self, node: NodeId, op: BinaryOp, sides: &[Reduced]) -> Facts {
        let Some((left, right)) = self.range_of(&sides[0]).zip(self.range_of(&sides[1])) else {
            return Facts::default();
        };
        let facts = [sides[0].facts.clone(), sides[1].facts.clone()];
        self.scope.comparisons.insert(node, facts);
        Facts::of_truth(left.compare(op, right))
    }

    fn facts_of_arithmetic(&self, node: NodeId, op: BinaryOp, sides: &[Reduced]) -> Option<Facts> {
        let (left, right) = (self.range_of(&sides[0])?, self.range_of(&sides[1])?);
        let range = left.apply(op, right)?;
        if op == BinaryOp::ShiftLeft && !range.is_within(self.range_of_type(node)?) {
            return None;
        }
        let below = sides[0].facts.below_length_of;
        let below_length_of = match op {
            BinaryOp::Subtract if right.low > 0 => below.or(sides[0].facts.length_of),
            BinaryOp::Subtract if right.low == 0 => below,
            BinaryOp::Remainder => sides[1].facts.length_of,
            _ => None,
        };
        Some(Facts {
            below_length_of,
            ..Facts::of_range(range)
        })
    }

    fn facts_of_builtin(&self, builtin: Builtin, inputs: &[Reduced]) -> Option<Facts> {
        let range = |position: usize| self.range_of(&inputs[position]);
        let length = |position: usize| self.length_of(&inputs[position]);
        let longer = |more: Range| {
            let sum = length(0).apply(BinaryOp::Add, more)?;
            Some(Facts::of_length(sum.limited_to(Range::ANY_LENGTH)))
        };
        let range = match builtin {
            Builtin::ListLen => {
                let length_of = self.variable_read(inputs[0].node);
                return Some(Facts {
                    length_of,
                    ..Facts::of_range(length(0))
                });
            }
            Builtin::ListWith | Builtin::ListFill | Builtin::ListReverse => {
                return Some(Facts::of_length(length(0)));
            }
            Builtin::ListPush => return longer(Range::exactly(1)),
            Builtin::ListConcat => return longer(length(1)),
            Builtin::StrLen | Builtin::ByteLen | Builtin::MapLen | Builtin::StrCount => {
                Range::ANY_LENGTH
            }
            Builtin::ArgsCount => Range::new(0, i32::MAX.into()),
            Builtin::StrIndexOf => Range::new(-1, Range::ANY_LENGTH.high),
            Builtin::StrCharAt => Range::new(-1, LAST_CODE_POINT),
            Builtin::ReadByte => Range::new(-1, 255),
            Builtin::RandomByte | Builtin::ByteAt => Range::new(0, 255),
            Builtin::Compare => Range::new(-1, 1),
            Builtin::Abs => Range::new(0, range(0)?.magnitude()),
            Builtin::Min => Range::new(
                range(0)?.low.min(range(1)?.low),
                range(0)?.high.min(range(1)?.high),
            ),
            Builtin::Max => Range::new(
                range(0)?.low.max(range(1)?.low),
                range(0)?.high.max(range(1)?.high),
            ),
            Builtin::Clamp => range(1)?.union(range(2)?),
            _ => return None,
        };
        Some(Facts::of_range(range))
    }

    fn facts_of_record(&self, initialisers: &[Reduced]) -> Facts {
        let mut fields = vec![FieldFacts::default(); initialisers.len()];
        for initialiser in initialisers {
            if let Op::FieldInit(index) = self.graph.op(initialiser.node) {
                fields[index as usize] = FieldFacts {
                    node: Some(self.graph.inputs(initialiser.node)[0]),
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
            self.range_of_type(counter),
        );
        let (Some(first), Some(bound), Some(possible)) = ranges else {
            return Facts::default();
        };
        let last = (bound.high - i128::from(!inclusive)).max(first.low);
        let length_of = end.facts.length_of.filter(|_| !inclusive);
        Facts {
            below_length_of: end.facts.below_length_of.or(length_of),
            ..Facts::of_range(Range::new(first.low, last).limited_to(possible))
        }
    }
}
