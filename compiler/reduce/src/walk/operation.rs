//! Operations that evaluate all of their inputs: the rules `fold`, `eval`, `interpolate` and `concat`.

use super::{Reduced, Reducer, nodes_of};
use crate::facts::Facts;
use crate::residual::show_instances;
use resid_graph::{BinaryOp, Builtin, Kind, NodeId, Op, Reason, Rule, TypeId, Value};

impl Reducer<'_> {
    pub fn operation(&mut self, node: NodeId) -> Reduced {
        let inputs = self.reduce_inputs(node);
        let rebuilt = self.rebuild(node, &nodes_of(&inputs));
        let baked = inputs.iter().any(|input| input.baked);
        let folded = match self.values(&inputs) {
            Some(values) => self.fold_operation(rebuilt, &values, baked),
            None => self.project(rebuilt, &inputs),
        };
        if let Some(constant) = folded {
            return self.known(constant, baked);
        }
        let node = self.concat(rebuilt).unwrap_or(rebuilt);
        let facts = self.infer(node, &inputs);
        Reduced {
            node,
            facts,
            baked,
            leaves: inputs.iter().any(|input| input.leaves),
        }
    }

    fn fold_operation(&mut self, node: NodeId, values: &[Value], baked: bool) -> Option<NodeId> {
        let op = self.graph.op(node);
        let runs_user_code = self.runs_user_code(node);
        let value = match op {
            // It has to stay, to say which field it sets; it already has its input's value.
            Op::FieldInit(_) => return Some(node),
            Op::Spawn => return None,
            Op::Builtin(builtin) if builtin.effect().is_some() => return None,
            Op::Pass => values[0].clone(),
            _ if runs_user_code => self.attempts.call(self.graph, node, values).ok()?,
            _ => self.attempts.operation(self.graph, node, values).ok()?,
        };
        self.gain(baked && !matches!(op, Op::Pass | Op::Format));
        let constant = self.fold(node, self.rule_for(node), value);
        if runs_user_code {
            self.graph.set_op(constant, Op::FoldedCall);
        }
        Some(constant)
    }

    fn rule_for(&self, node: NodeId) -> Rule {
        match (self.graph.op(node), self.graph.kind(node)) {
            (Op::Join, _) => Rule::Interpolate,
            (Op::Builtin(Builtin::Wrap), _) => Rule::Fold,
            (Op::Builtin(_), Kind::Call) | (Op::Sort { .. }, _) => Rule::Eval,
            _ => Rule::Fold,
        }
    }

    fn runs_user_code(&self, node: NodeId) -> bool {
        match self.graph.op(node) {
            Op::Sort { .. } => self.graph.def(node).is_some(),
            Op::Format => !show_instances(self.graph, node).is_empty(),
            _ => false,
        }
    }

    /// `p.row`, where that field of the variable `p` is known, becomes its value.
    fn project(&mut self, node: NodeId, inputs: &[Reduced]) -> Option<NodeId> {
        let (Op::Field(index), [record]) = (self.graph.op(node), inputs) else {
            return None;
        };
        let value = record.facts.field(index)?.value.clone()?;
        if !self.is_place(record.node) {
            return None;
        }
        self.gain(record.baked);
        Some(self.fold(node, Rule::Fold, value))
    }

    /// Whether the node only reads a variable or a field of one, so that skipping it cannot show.
    pub fn is_place(&self, node: NodeId) -> bool {
        !self.graph.is_stop(node)
            && match self.graph.op(node) {
                Op::Local => true,
                Op::Field(_) | Op::Pass => self.is_place(self.graph.sole_input(node)),
                _ => false,
            }
    }

    /// `(s + "a") + "b"` becomes `s + "ab"`.
    fn concat(&mut self, node: NodeId) -> Option<NodeId> {
        let [sum, last] = self.text_sum_with_known_end(node)?;
        let [start, middle] = self.text_sum_with_known_end(sum)?;
        let pieces = [middle, last].map(|piece| self.graph.value(piece).cloned());
        let joined = self
            .attempts
            .operation(self.graph, node, &[pieces[0].clone()?, pieces[1].clone()?])
            .ok()?;
        let absorbed = self.absorbed(&[middle, last]);
        let end = self.constant(last, Rule::Concat, last, &absorbed);
        self.graph.set_value(end, joined);
        let mut span = self.graph.span(end);
        span.start = span.start.min(self.graph.span(middle).start);
        self.graph.set_span(end, span);
        Some(self.derive(node, Rule::Concat, &[start, end]))
    }

    fn text_sum_with_known_end(&self, node: NodeId) -> Option<[NodeId; 2]> {
        let is_sum = self.graph.op(node) == Op::Binary(BinaryOp::Add);
        let sides: [NodeId; 2] = self.graph.inputs(node).try_into().ok()?;
        let [start, end] = sides.map(|side| self.graph.op(side).is_constant());
        (is_sum && self.graph.ty(node) == TypeId::STR && !start && end).then_some(sides)
    }

    /// `rt e` hides facts as well as values.
    pub fn runtime(&mut self, node: NodeId) -> Reduced {
        let value = self.reduce_subject(node);
        Reduced::plain(self.rebuild(node, &[value.node]))
    }

    pub fn make_closure(&mut self, node: NodeId) -> Reduced {
        let captured = self.reduce_inputs(node);
        let code = self.graph.def(node).expect("a checked lambda has its code");
        let rebuilt = self.rebuild(node, &nodes_of(&captured));
        let baked = captured.iter().any(|capture| capture.baked);
        let values = self.values(&captured);
        // A constant closure runs the general body, so a copy needs no code of its own for it.
        if values.is_none() || !self.scope.is_copy {
            let reduced = self.closure_code(code, &captured);
            if self.scope.is_copy {
                self.graph.set_def(rebuilt, Some(reduced));
            } else if reduced != code {
                self.graph.set_general_body(code, reduced);
            }
        }
        match values {
            Some(values) => {
                let constant = self.fold(rebuilt, Rule::Fold, Value::Closure(code, values.into()));
                self.known(constant, baked)
            }
            None => Reduced::plain(rebuilt),
        }
    }

    fn closure_code(&mut self, code: NodeId, captured: &[Reduced]) -> NodeId {
        let inner = self.scope.for_closure();
        let outer = std::mem::replace(&mut self.scope, inner);
        let mut formals = Vec::new();
        for (capture, source) in self.graph.captures(code).to_vec().into_iter().zip(captured) {
            let value = self.value(source).cloned();
            let is_known = value.is_some();
            let formal = self.declare(
                capture,
                value,
                source.facts.without_variables(),
                source.baked,
            );
            if self.scope.is_copy {
                let variable = self.graph.def(source.node);
                self.graph.set_def(formal, variable);
                self.graph
                    .set_reason(formal, (!is_known).then_some(Reason::Unknown(variable)));
            }
            formals.push(formal);
        }
        for param in self.graph.params(code).to_vec() {
            formals.push(self.declare(param, None, Facts::default(), false));
        }
        let reduced = self.function(code, formals, Rule::Rebuild);
        let inner = std::mem::replace(&mut self.scope, outer);
        self.gain(inner.has_gained);
        reduced
    }
}
