//! Blocks and loops. A known statement stays in its block, so that a debugger can stop on it.

use super::{Reduced, Reducer, nodes_of};
use crate::facts::Facts;
use resid_graph::{NodeId, Op, Rule, State};

impl Reducer<'_> {
    /// A statement that only evaluates its inputs.
    pub fn statement(&mut self, node: NodeId) -> Reduced {
        let inputs = self.reduce_inputs(node);
        let rebuilt = self.rebuild(node, &nodes_of(&inputs));
        Reduced {
            leaves: inputs.iter().any(|input| input.leaves),
            ..Reduced::plain(rebuilt)
        }
    }

    /// Drops the statements that control cannot reach.
    pub fn block(&mut self, node: NodeId) -> Reduced {
        let may_drop = self.graph.op(node) == Op::Block;
        let mut statements = Vec::new();
        let mut leaves = false;
        for statement in self.graph.inputs(node).to_vec() {
            let reduced = self.reduce(statement);
            statements.push(reduced.node);
            leaves |= reduced.leaves;
            if leaves && may_drop {
                break;
            }
        }
        Reduced {
            leaves,
            ..Reduced::plain(self.rebuild(node, &statements))
        }
    }

    pub fn value_block(&mut self, node: NodeId) -> Reduced {
        let mut parts = self.reduce_inputs(node);
        let rebuilt = self.rebuild(node, &nodes_of(&parts));
        let is_known = |part: &Reduced| self.graph.state(part.node) == State::Known && !part.leaves;
        let all_known = parts.iter().all(is_known);
        let result = parts.pop().expect("a value block has a result");
        if all_known && self.value(&result).is_some() {
            let constant = self.fold_around(rebuilt, Rule::Fold, result.node);
            return self.known(constant, result.baked);
        }
        Reduced {
            node: rebuilt,
            ..result
        }
    }

    pub fn while_loop(&mut self, node: NodeId) -> Reduced {
        let condition = self.reduce_subject(node);
        if self.truth(&condition) == Some(false) {
            return self.select(node, &condition, None);
        }
        let body = self.reduce_assuming(self.graph.while_loop(node).body, condition.node, true);
        Reduced::plain(self.rebuild(node, &[condition.node, body.node]))
    }

    pub fn range_loop(&mut self, node: NodeId) -> Reduced {
        let counted = self.graph.range_loop(node);
        let start = self.reduce(counted.start);
        let end = self.reduce(counted.end);
        let facts = self.facts_of_counter(counted.binder, &start, &end, counted.inclusive);
        let bound = if self.value(&start).is_some() {
            &end
        } else {
            &start
        };
        let [binder, body] = self.loop_body(node, facts, bound);
        Reduced::plain(self.rebuild(node, &[start.node, end.node, binder, body]))
    }

    pub fn list_loop(&mut self, node: NodeId) -> Reduced {
        let list = self.reduce_subject(node);
        let [binder, body] = self.loop_body(node, Facts::default(), &list);
        Reduced::plain(self.rebuild(node, &[list.node, binder, body]))
    }

    fn loop_body(&mut self, node: NodeId, facts: Facts, source: &Reduced) -> [NodeId; 2] {
        let &[.., binder, body] = self.graph.inputs(node) else {
            unreachable!("a `for` ends in its variable and its body");
        };
        let source = Reduced {
            baked: false,
            ..source.clone()
        };
        let binder = self.declare_part(binder, None, facts, &source);
        [
            binder,
            self.conditionally(|reducer| reducer.reduce(body)).node,
        ]
    }
}
