//! The variables of the function being reduced.
//!
//! Variables never change, so what is learnt about one holds from there on. It is forgotten only
//! on leaving the branch that learnt it.

use crate::facts::Facts;
use resid_graph::NodeId;
use rustc_hash::FxHashMap;

#[derive(Clone)]
pub struct Variable {
    pub facts: Facts,
    pub baked: bool,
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

    /// The node that stands for a checked variable, and what is known of it.
    pub fn lookup(&self, checked: NodeId) -> (NodeId, Variable) {
        let reduced = self.reduced[&checked];
        (reduced, self.variables[&reduced].clone())
    }

    /// A point to which `forget` goes back.
    pub fn mark(&self) -> usize {
        self.trail.len()
    }

    pub fn forget(&mut self, mark: usize) {
        for (variable, facts) in self.trail.drain(mark..).rev() {
            if let Some(known) = self.variables.get_mut(&variable) {
                known.facts = facts;
            }
        }
    }

    /// Learns more about a reduced variable.
    pub fn refine(&mut self, variable: NodeId, learn: impl FnOnce(&mut Facts)) {
        if let Some(known) = self.variables.get_mut(&variable) {
            self.trail.push((variable, known.facts.clone()));
            learn(&mut known.facts);
        }
    }
}
