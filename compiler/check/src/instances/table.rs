//! The instances that a program declares, indexed by their needs.

use crate::declared::need::{Need, Predeclared};
use crate::types::table::Types;
use resid_graph::NodeId;
use rustc_hash::FxHashMap;
use std::cmp::Reverse;

/// Where two instances meet a need, that of the higher level is taken. Built-in ones are lowest.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Level {
    /// A dependency, or the standard library.
    Library,
    Application,
}

#[derive(Clone)]
pub(crate) struct Instance {
    pub node: NodeId,
    pub need: Need,
    pub level: Level,
    /// One for each verb; none if the declaration is faulty.
    pub functions: Vec<NodeId>,
}

#[derive(Default)]
pub(crate) struct Instances {
    pub all: Vec<Instance>,
    /// Positions in `all`.
    concrete: FxHashMap<Need, Vec<usize>>,
    generic: Vec<usize>,
    pub by_behavior: FxHashMap<usize, Vec<usize>>,
}

impl Instances {
    pub fn add(&mut self, types: &Types, instance: Instance) {
        let (need, position) = (&instance.need, self.all.len());
        self.by_behavior
            .entry(need.behavior)
            .or_default()
            .push(position);
        if need.args.iter().any(|&arg| types.traits(arg).has_parameter) {
            self.generic.push(position);
        } else {
            self.concrete
                .entry(need.clone())
                .or_default()
                .push(position);
        }
        self.all.push(instance);
    }

    pub fn has_any(&self, behavior: Predeclared) -> bool {
        self.by_behavior.contains_key(&(behavior as usize))
    }

    /// The positions of the instances whose types are those of the need, whatever they need in turn.
    /// The highest level comes first.
    pub fn candidates_for(&self, types: &mut Types, need: &Need) -> Vec<usize> {
        let same = self.concrete.get(need).into_iter().flatten();
        let mut candidates: Vec<_> = same.chain(&self.generic).copied().collect();
        candidates.retain(|&position| {
            let declared = &self.all[position].need;
            declared.behavior == need.behavior
                && types.matching(&declared.args, &need.args).is_some()
        });
        candidates.sort_by_key(|&position| Reverse(self.all[position].level));
        candidates
    }
}
