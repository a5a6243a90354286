//! The variables of the function being reduced, and the rule `known`.
//!
//! Variables never change, so what is learnt about one holds from there on. It is forgotten only
//! on leaving the branch that learnt it.

use crate::facts::Facts;
use crate::reducer::{Reduced, Reducer};
use resid_graph::{Derive, Kind, NodeId, Op, Reason, Rule, State, Value};
use rustc_hash::FxHashMap;

struct Variable {
    facts: Facts,
    baked: bool,
}

/// What the reducer knows inside one general body or one copy.
#[derive(Default)]
pub struct Scope {
    pub is_copy: bool,
    /// Calls in a `@fold` function need not reduce on their own.
    pub in_fold_function: bool,
    pub has_gained: bool,
    /// The facts of both sides of each comparison, for when it turns out to be a condition.
    pub comparisons: FxHashMap<NodeId, [Facts; 2]>,
    reduced: FxHashMap<NodeId, NodeId>,
    variables: FxHashMap<NodeId, Variable>,
    /// Earlier facts, to be put back.
    trail: Vec<(NodeId, Facts)>,
}

impl Scope {
    pub fn general(in_fold_function: bool) -> Self {
        Self {
            in_fold_function,
            ..Self::default()
        }
    }

    pub fn copy() -> Self {
        Self {
            is_copy: true,
            ..Self::default()
        }
    }

    /// An empty scope for a lambda written in this one.
    pub fn for_closure(&self) -> Self {
        Self {
            is_copy: self.is_copy,
            ..Self::general(self.in_fold_function)
        }
    }

    /// Notes which node stands for a checked variable.
    pub fn insert(&mut self, checked: NodeId, reduced: NodeId, facts: Facts, baked: bool) {
        self.reduced.insert(checked, reduced);
        self.variables.insert(reduced, Variable { facts, baked });
    }

    /// Learns more about a reduced variable.
    pub fn refine(&mut self, variable: NodeId, learn: impl FnOnce(&mut Facts)) {
        if let Some(known) = self.variables.get_mut(&variable) {
            self.trail.push((variable, known.facts.clone()));
            learn(&mut known.facts);
        }
    }
}

impl Reducer<'_> {
    /// Reduces something that may not run, and then forgets what that learnt.
    pub fn conditionally<T>(&mut self, reduce: impl FnOnce(&mut Self) -> T) -> T {
        let mark = self.scope.trail.len();
        let result = reduce(self);
        for (variable, facts) in self.scope.trail.drain(mark..).rev() {
            if let Some(known) = self.scope.variables.get_mut(&variable) {
                known.facts = facts;
            }
        }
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
            None => self.record_facts(variable, &facts, None),
        }
        self.scope.insert(checked, variable, facts, baked);
        variable
    }

    pub fn bind(&mut self, node: NodeId) -> Reduced {
        let value = self.reduce_input(node, 0);
        let variable = self.rebuild(node, &[value.node]);
        if self.value(&value).is_none() {
            self.record_facts(variable, &value.facts, None);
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
        let variable = self.scope.reduced[&checked];
        let Variable { facts, baked } = &self.scope.variables[&variable];
        let (facts, baked) = (facts.clone(), *baked);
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
        self.record_facts(read, &facts, None);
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
