//! Patterns: `match`, pattern conditions, and the statements that take a value apart.

use super::{Reduced, Reducer};
use crate::classify::wait;
use crate::facts::Facts;
use resid_graph::{NodeId, Op, Reason, Rule, State, Value};

impl Reducer<'_> {
    pub fn match_arms(&mut self, node: NodeId) -> Reduced {
        let subject = self.reduce_subject(node);
        let arms = self.graph.matching(node).arms.to_vec();
        if let Some(arm) = self.tag(&subject).and_then(|tag| self.arm_for(tag, &arms)) {
            let (arm, body) = self.arm(arm, &subject);
            let selected = self.derive(node, Rule::Select, &[subject.node, arm]);
            return self.chosen_by(selected, &subject, body);
        }
        let mut inputs = vec![subject.node];
        let mut bodies = Vec::new();
        for arm in arms {
            let (arm, body) = self.conditionally(|reducer| reducer.arm(arm, &subject));
            inputs.push(arm);
            bodies.push(body);
        }
        let rebuilt = self.rebuild(node, &inputs);
        self.join(rebuilt, &bodies)
    }

    fn tag(&self, subject: &Reduced) -> Option<u32> {
        let is_certain = self.options.facts || self.value(subject).is_some();
        subject.facts.tag.filter(|_| is_certain)
    }

    fn arm_for(&self, tag: u32, arms: &[NodeId]) -> Option<NodeId> {
        arms.iter().copied().find(|&arm| {
            let pattern = self.graph.op(self.graph.arm(arm).pattern);
            pattern == Op::Pattern(tag) || pattern == Op::Wildcard
        })
    }

    fn arm(&mut self, arm: NodeId, subject: &Reduced) -> (NodeId, Reduced) {
        let pattern = self.pattern(self.graph.arm(arm).pattern, subject);
        self.assume_pattern(subject.node, pattern);
        let body = self.reduce(self.graph.arm(arm).body);
        (self.rebuild(arm, &[pattern, body.node]), body)
    }

    /// Declares a pattern's variables, with their values if the subject is known to match.
    fn pattern(&mut self, pattern: NodeId, subject: &Reduced) -> NodeId {
        let payloads = match self.value(subject) {
            Some(Value::Variant(tag, payloads)) if self.graph.op(pattern) == Op::Pattern(*tag) => {
                Some(payloads.clone())
            }
            _ => None,
        };
        let mut binders = self.graph.inputs(pattern).to_vec();
        for (position, binder) in binders.iter_mut().enumerate() {
            let value = payloads.as_ref().map(|payloads| payloads[position].clone());
            *binder = self.declare_part(*binder, value, Facts::default(), subject);
        }
        self.rebuild(pattern, &binders)
    }

    /// Declares a variable that gets its value from `whole`.
    pub fn declare_part(
        &mut self,
        binder: NodeId,
        value: Option<Value>,
        facts: Facts,
        whole: &Reduced,
    ) -> NodeId {
        let waits = value.is_none() && self.value(whole).is_none();
        let variable = self.declare(binder, value, facts, whole.baked);
        if waits {
            self.graph
                .set_reason(variable, Some(Reason::Unknown(Some(whole.node))));
        }
        variable
    }

    /// `Some(v) = e`, as a condition or as a statement.
    pub fn test_pattern(&mut self, node: NodeId) -> Reduced {
        let subject = self.reduce_subject(node);
        let pattern = self.pattern(self.graph.pattern_test(node).pattern, &subject);
        let rebuilt = self.rebuild(node, &[subject.node, pattern]);
        let truth = self
            .tag(&subject)
            .map(|tag| self.graph.op(pattern) == Op::Pattern(tag));
        let known = truth.filter(|_| self.value(&subject).is_some());
        match (self.graph.op(node), known) {
            (Op::Is, Some(truth)) => {
                self.graph.set_value(rebuilt, Value::Bool(truth));
                self.graph.set_state(rebuilt, State::Known);
                self.graph.set_reason(rebuilt, None);
            }
            (Op::Unwrap, Some(false)) => wait(self.graph, rebuilt, Reason::Abort),
            (Op::Unwrap, _) => self.assume_pattern(subject.node, pattern),
            _ => {}
        }
        Reduced {
            node: rebuilt,
            facts: Facts::of_truth(truth),
            baked: subject.baked,
            leaves: false,
        }
    }

    pub fn unpack(&mut self, node: NodeId) -> Reduced {
        let record = self.reduce_subject(node);
        let mut inputs = vec![record.node];
        for binder in self.graph.unpack(node).binders.to_vec() {
            let Op::FieldBinder(index) = self.graph.op(binder) else {
                unreachable!("only field binders follow the record");
            };
            let field = record.facts.field(index).cloned().unwrap_or_default();
            let value = match self.value(&record) {
                Some(Value::Record(fields)) => Some(fields[index as usize].clone()),
                _ => field.value,
            };
            inputs.push(self.declare_part(binder, value, field.facts, &record));
        }
        Reduced::plain(self.rebuild(node, &inputs))
    }
}
