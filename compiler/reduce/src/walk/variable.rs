//! Declarations and reads of variables, and the rule `known`.

use super::{Reduced, Reducer};
use crate::facts::Facts;
use crate::scope::Variable;
use resid_graph::{Derive, Kind, NodeId, Op, Reason, Rule, State, Value};

impl Reducer<'_> {
    /// Reduces something that may not run, and then forgets what that learnt.
    pub fn conditionally<T>(&mut self, reduce: impl FnOnce(&mut Self) -> T) -> T {
        let mark = self.scope.mark();
        let result = reduce(self);
        self.scope.forget(mark);
        result
    }

    /// Declares a variable that has no input: a formal, or one of a pattern or a loop.
    pub fn declare(
        &mut self,
        checked: NodeId,
        value: Option<Value>,
        facts: Facts,
        baked: bool,
    ) -> NodeId {
        let rule = if value.is_some() && baked {
            Rule::Specialize
        } else {
            Rule::Rebuild
        };
        let variable = if self.scope.is_copy {
            self.derive(checked, rule, &[])
        } else {
            checked
        };
        match value {
            Some(value) => {
                self.graph.set_value(variable, value);
                self.graph.set_state(variable, State::Known);
                self.graph.set_reason(variable, None);
            }
            None => self.record_facts(variable, &facts),
        }
        self.scope.insert(checked, variable, facts, baked);
        variable
    }

    pub fn bind(&mut self, node: NodeId) -> Reduced {
        let value = self.reduce_subject(node);
        let variable = self.rebuild(node, &[value.node]);
        if self.value(&value).is_none() {
            self.record_facts(variable, &value.facts);
        }
        self.scope.insert(node, variable, value.facts, value.baked);
        Reduced {
            leaves: value.leaves,
            ..Reduced::plain(variable)
        }
    }

    pub fn local(&mut self, node: NodeId) -> Reduced {
        let checked = self
            .graph
            .def(node)
            .expect("a checked read has its variable");
        let (variable, Variable { facts, baked }) = self.scope.lookup(checked);
        if self.graph.value(variable).is_some() {
            let constant = self.constant(node, Rule::Known, variable, &[]);
            self.graph.set_def(constant, Some(variable));
            return self.known(constant, baked);
        }
        let read = if variable == checked {
            node
        } else {
            self.read(node, variable)
        };
        self.record_facts(read, &facts);
        Reduced {
            node: read,
            facts,
            baked,
            leaves: false,
        }
    }

    /// A read of a variable that the source does not make.
    pub fn hidden_read(&mut self, variable: NodeId, rule: Rule) -> NodeId {
        let from = Derive {
            from: variable,
            rule,
        };
        let read = self
            .graph
            .add_helper(from, Kind::Ref, Op::Local, self.graph.ty(variable), &[]);
        self.graph.set_name(read, self.graph.name(variable));
        self.graph.set_def(read, Some(variable));
        self.settle(read)
    }

    /// A read like `from`, of this variable.
    pub fn read(&mut self, from: NodeId, variable: NodeId) -> NodeId {
        let read = self.graph.add_derived(from, Rule::Rebuild, &[]);
        self.graph.set_def(read, Some(variable));
        self.graph.set_state(read, State::Residual);
        self.graph
            .set_reason(read, Some(Reason::Unknown(Some(variable))));
        read
    }
}
