//! Splits a call whose argument is a choice between known values into a call for each:
//!
//! ```text
//! f(g(), c ? 1 : 2, h())   becomes   { a = g(); b = c ? 1 : 2; d = h(); b == 1 ? f(a, 1, d) : f(a, 2, d) }
//! ```
//!
//! The hidden bindings keep every argument, and every stop in it, in its order.

use super::{Reduced, Reducer, nodes_of};
use crate::specialize::request::{RECORD_LEVELS, leaf_count};
use resid_graph::{BinaryOp, Kind, NodeId, Op, Rule, TypeId, Value};

impl Reducer<'_> {
    /// The split form of a call, if that lets any of its cases reduce.
    pub fn split(&mut self, node: NodeId, arguments: &[Reduced]) -> Option<Reduced> {
        let position = (0..arguments.len())
            .find(|&position| self.is_worth_splitting(node, arguments, position))?;
        let choices = arguments[position].facts.choices.clone()?;
        let mut steps = Vec::new();
        let held: Vec<_> = arguments
            .iter()
            .map(|argument| self.hold(argument, &mut steps))
            .collect();
        let cases: Vec<_> = choices
            .iter()
            .map(|choice| self.case(node, &held, position, choice))
            .collect();
        let is_plain = |case: &Reduced| {
            self.graph
                .derive(case.node)
                .is_some_and(|derive| derive.rule == Rule::Rebuild)
        };
        if cases.iter().all(is_plain) {
            return None;
        }
        let (last, others) = cases.split_last()?;
        let mut chosen = last.node;
        for (case, choice) in others.iter().zip(choices.iter()).rev() {
            let sides = [
                self.use_of(&held[position]).node,
                self.literal(held[position].node, choice),
            ];
            let test = self.helper(
                node,
                Kind::Bin,
                Op::Binary(BinaryOp::Equal),
                TypeId::BOOL,
                &sides,
            );
            let equals = self.graph.intern(BinaryOp::Equal.into());
            self.graph.set_name(test, Some(equals));
            chosen = self.helper(
                node,
                Kind::Tern,
                Op::If,
                self.graph.ty(node),
                &[test, case.node, chosen],
            );
        }
        steps.push(chosen);
        self.gain(arguments.iter().any(|argument| argument.baked));
        let block = self.steps_for(node, &steps);
        Some(self.join(block, &cases))
    }

    /// A position in known code is always split. Any other choice is only where it is written in the
    /// call, and not along a recursion, whose copies it would multiply.
    fn is_worth_splitting(&mut self, node: NodeId, arguments: &[Reduced], position: usize) -> bool {
        let argument = &arguments[position];
        let callee = self
            .graph
            .def(node)
            .filter(|_| self.graph.op(node) == Op::Call);
        let Some(callee) = callee.filter(|_| argument.facts.choices.is_some()) else {
            return false;
        };
        if self.is_fold_function(callee) {
            return false;
        }
        if !self.is_place(argument.node) && self.copies.open_requests(callee).next().is_none() {
            return true;
        }
        let before = self.graph.params(callee)[..position].iter();
        let leaf = before
            .map(|&param| leaf_count(self.graph, self.graph.ty(param), RECORD_LEVELS))
            .sum();
        let request = self.request(node, arguments);
        request.is_some_and(|request| {
            self.copies
                .indexing
                .would_control(self.graph, &request, leaf)
        })
    }

    /// Evaluates an argument in `steps`, and gives a constant, a read or a variable of its value.
    fn hold(&mut self, argument: &Reduced, steps: &mut Vec<NodeId>) -> Reduced {
        let node = argument.node;
        let holder = match self.graph.op(node) {
            Op::Local => node,
            op if op.is_constant() && !self.has_anchor(node) => node,
            op if op.is_constant() => {
                steps.push(self.dropped(node));
                self.constant(node, Rule::Rebuild, node, &[])
            }
            _ => {
                let variable =
                    self.helper(node, Kind::Bind, Op::Bind, self.graph.ty(node), &[node]);
                steps.push(variable);
                variable
            }
        };
        Reduced {
            node: holder,
            ..argument.clone()
        }
    }

    fn use_of(&mut self, held: &Reduced) -> Reduced {
        let node = match (self.graph.op(held.node), self.graph.def(held.node)) {
            (op, _) if op.is_constant() => held.node,
            (Op::Local, Some(variable)) => self.read(held.node, variable),
            _ => self.hidden_read(held.node, Rule::Specialize),
        };
        Reduced {
            node,
            ..held.clone()
        }
    }

    fn literal(&mut self, variable: NodeId, value: &Value) -> NodeId {
        let literal = self.helper(variable, Kind::Lit, Op::Const, self.graph.ty(variable), &[]);
        self.graph.set_value(literal, value.clone());
        literal
    }

    fn case(&mut self, node: NodeId, held: &[Reduced], position: usize, choice: &Value) -> Reduced {
        let mut arguments: Vec<_> = held.iter().map(|argument| self.use_of(argument)).collect();
        let literal = self.literal(held[position].node, choice);
        arguments[position] = self.known(literal, held[position].baked);
        let call = self.derive(node, Rule::Rebuild, &nodes_of(&arguments));
        self.clear_stop(call);
        self.resolve_call(call, &arguments)
    }
}
