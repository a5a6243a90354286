//! Choices: the rules `select` and `unwrap`. An arm that is not chosen is never looked at.

use super::{Reduced, Reducer};
use crate::facts::Facts;
use resid_graph::{FAILURE_VARIANT, Kind, NodeId, Op, Rule, SUCCESS_VARIANT, Value};

impl Reducer<'_> {
    pub fn branch(&mut self, node: NodeId) -> Reduced {
        let choice = self.graph.choice(node);
        let condition = self.reduce(choice.condition);
        if let Some(truth) = self.truth(&condition) {
            self.assume(condition.node, truth);
            let arm = if truth {
                Some(choice.then)
            } else {
                choice.otherwise
            };
            let chosen = arm.map(|arm| self.reduce(arm));
            return self.select(node, &condition, chosen);
        }
        let then = self.reduce_assuming(choice.then, condition.node, true);
        let otherwise = choice
            .otherwise
            .map(|arm| self.reduce_assuming(arm, condition.node, false));
        let mut nodes = vec![condition.node, then.node];
        nodes.extend(otherwise.as_ref().map(|arm| arm.node));
        let rebuilt = self.rebuild(node, &nodes);
        if then.leaves {
            self.assume(condition.node, false);
        }
        match otherwise {
            Some(otherwise) => {
                if otherwise.leaves {
                    self.assume(condition.node, true);
                }
                self.join(rebuilt, &[then, otherwise])
            }
            None => Reduced::plain(rebuilt),
        }
    }

    pub fn reduce_assuming(&mut self, node: NodeId, condition: NodeId, truth: bool) -> Reduced {
        self.conditionally(|reducer| {
            reducer.assume(condition, truth);
            reducer.reduce(node)
        })
    }

    /// Whether a condition holds, if its value or its facts say.
    pub fn truth(&self, condition: &Reduced) -> Option<bool> {
        match self.graph.value(condition.node) {
            Some(Value::Bool(truth)) => Some(*truth),
            _ => condition.facts.truth.filter(|_| self.options.facts),
        }
    }

    /// The result of a node whose value is that of one of these arms.
    pub fn join(&mut self, node: NodeId, arms: &[Reduced]) -> Reduced {
        let alternatives = arms
            .iter()
            .map(|arm| arm.facts.clone().with_choice(self.value(arm)));
        let facts = alternatives.reduce(Facts::join).unwrap_or_default();
        self.record_facts(node, &facts);
        let baked = arms.iter().any(|arm| arm.baked);
        Reduced {
            node,
            facts,
            baked,
            leaves: arms.iter().all(|arm| arm.leaves),
        }
    }

    /// Replaces a choice by its condition and the arm that this picks.
    pub fn select(
        &mut self,
        node: NodeId,
        condition: &Reduced,
        chosen: Option<Reduced>,
    ) -> Reduced {
        // A pattern that did not match binds nothing, so only its subject stays.
        let is_mismatch =
            self.graph.op(condition.node) == Op::Is && self.truth(condition) == Some(false);
        let mut inputs = vec![if is_mismatch {
            self.graph.subject(condition.node)
        } else {
            condition.node
        }];
        inputs.extend(chosen.as_ref().map(|arm| arm.node));
        let selected = self.derive_as(node, Rule::Select, Op::Select, &inputs);
        match chosen {
            Some(chosen) => self.chosen_by(selected, condition, chosen),
            None => {
                self.gain(condition.baked);
                Reduced::plain(selected)
            }
        }
    }

    /// The result of a node that runs `subject` and then gives the value of `chosen`.
    pub fn chosen_by(&mut self, node: NodeId, subject: &Reduced, chosen: Reduced) -> Reduced {
        self.gain(subject.baked);
        let baked = subject.baked || chosen.baked;
        let is_known = self.graph.value(subject.node).is_some() && self.value(&chosen).is_some();
        if is_known && self.graph.kind(node) != Kind::If {
            let constant = self.fold_around(node, Rule::Select, chosen.node);
            return self.known(constant, baked);
        }
        Reduced {
            node,
            baked,
            ..chosen
        }
    }

    pub fn short_circuit(&mut self, node: NodeId) -> Reduced {
        let goes_on = self.graph.op(node) == Op::And;
        let left = self.reduce_subject(node);
        let right = self.graph.sides(node).right;
        let known = self.value(&left).and(self.truth(&left));
        if known == Some(!goes_on) {
            let rebuilt = self.rebuild(node, &[left.node, right]);
            return self.fold_logic(rebuilt, &[left]);
        }
        let right = self.reduce_assuming(right, left.node, goes_on);
        if known.is_some() && self.value(&right).is_none() {
            return self.select(node, &left, Some(right));
        }
        let rebuilt = self.rebuild(node, &[left.node, right.node]);
        match known {
            Some(_) => self.fold_logic(rebuilt, &[left, right]),
            None => Reduced::plain(rebuilt),
        }
    }

    /// Folds `&&` or `||` to the last of the sides that run.
    fn fold_logic(&mut self, node: NodeId, run: &[Reduced]) -> Reduced {
        let sides = super::nodes_of(run);
        let baked = run.iter().any(|side| side.baked);
        self.gain(baked);
        let absorbed = self.absorbed(&sides);
        let constant = self.constant(node, Rule::Fold, sides[sides.len() - 1], &absorbed);
        self.describe(node, constant);
        self.known(constant, baked)
    }

    pub fn try_unwrap(&mut self, node: NodeId) -> Reduced {
        let subject = self.reduce_subject(node);
        let rebuilt = self.rebuild(node, &[subject.node]);
        self.unwrap_known(rebuilt, &subject)
            .unwrap_or(Reduced::plain(rebuilt))
    }

    pub fn fallback(&mut self, node: NodeId) -> Reduced {
        let subject = self.reduce_subject(node);
        let fallback = self.graph.or_else(node).fallback;
        match self.value(&subject) {
            Some(Value::Variant(FAILURE_VARIANT, _)) => {
                let chosen = self.reduce(fallback);
                self.select(node, &subject, Some(chosen))
            }
            Some(_) => {
                let rebuilt = self.rebuild(node, &[subject.node, fallback]);
                self.unwrap_known(rebuilt, &subject)
                    .expect("the subject is a known success")
            }
            None => {
                let fallback = self.conditionally(|reducer| reducer.reduce(fallback));
                Reduced::plain(self.rebuild(node, &[subject.node, fallback.node]))
            }
        }
    }

    fn unwrap_known(&mut self, node: NodeId, subject: &Reduced) -> Option<Reduced> {
        let Value::Variant(SUCCESS_VARIANT, payloads) = self.value(subject)? else {
            return None;
        };
        let payload = payloads[0].clone();
        self.gain(subject.baked);
        let absorbed = self.absorbed(&[subject.node]);
        let constant = self.constant(node, Rule::Unwrap, node, &absorbed);
        self.graph.set_value(constant, payload);
        self.describe(node, constant);
        Some(self.known(constant, subject.baked))
    }
}
