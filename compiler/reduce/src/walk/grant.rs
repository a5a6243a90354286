//! Provider calls, which the rule `eval` answers where the build has a grant.

use super::{Reduced, Reducer, nodes_of};
use crate::provider::{answer, answerable_family};
use resid_graph::{Builtin, NodeId, Provenance, Reason, Rule};

impl Reducer<'_> {
    pub fn provider_call(&mut self, node: NodeId, verb: Builtin) -> Reduced {
        let inputs = self.reduce_inputs(node);
        let rebuilt = self.rebuild(node, &nodes_of(&inputs));
        let is_granted = |family| self.options.grants.contains(&family);
        if answerable_family(self.graph, rebuilt).is_some_and(is_granted) {
            let arguments = self
                .values(&inputs)
                .expect("an answerable call has known arguments");
            if let Some(value) = answer(verb, &arguments[0]) {
                let constant = self.fold(rebuilt, Rule::Eval, value);
                for known in [rebuilt, constant] {
                    self.graph.set_provenance(
                        known,
                        Provenance {
                            verb,
                            arguments: arguments.clone(),
                        },
                    );
                }
                let baked = inputs.iter().any(|input| input.baked);
                self.gain(baked);
                return self.known(constant, baked);
            }
            self.graph.set_reason(rebuilt, Some(Reason::Effect(verb)));
        }
        Reduced {
            facts: self.infer(rebuilt, &inputs),
            ..Reduced::plain(rebuilt)
        }
    }
}
