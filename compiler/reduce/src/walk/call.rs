//! Calls: evaluated whole (the rule `beta`), else sent to a specialised copy, else left alone.

use super::{Reduced, Reducer, nodes_of};
use resid_graph::{NodeId, Op, Reason, Rule};

impl Reducer<'_> {
    pub fn call(&mut self, node: NodeId) -> Reduced {
        let inputs = self.reduce_inputs(node);
        if let Some(split) = self.split(node, &inputs) {
            return split;
        }
        let call = self.rebuild(node, &nodes_of(&inputs));
        let result = self.resolve_call(call, &inputs);
        if let (Op::Call, Some(callee), None) = (
            self.graph.op(node),
            self.graph.def(node),
            self.value(&result),
        ) {
            self.require_folded(call, callee);
        }
        result
    }

    /// Reduces a call that already stands over its reduced inputs.
    pub fn resolve_call(&mut self, call: NodeId, inputs: &[Reduced]) -> Reduced {
        let baked = inputs.iter().any(|input| input.baked);
        let Some(values) = self.values(inputs) else {
            return self.specialize(call, inputs);
        };
        match self.attempts.call(self.graph, call, &values) {
            Ok(value) => {
                self.gain(baked);
                let constant = self.fold(call, Rule::Beta, value);
                self.graph.set_op(constant, Op::FoldedCall);
                self.known(constant, baked)
            }
            Err(Reason::Abort | Reason::Loop) => Reduced::plain(call),
            Err(reason @ Reason::Budget(_)) => self.specialize_long_run(call, inputs, reason),
            Err(_) => self.specialize(call, inputs),
        }
    }
}
