//! The ownership tables of a whole program.

use super::demand::Demands;
use super::lives::Lives;
use crate::plan::Plan;
use resid_graph::NodeId;
use rustc_hash::FxHashMap;
use std::sync::OnceLock;

/// Only read once it is made, so all threads share it.
pub(crate) struct Ownership<'g> {
    pub plan: &'g Plan<'g>,
    pub demands: Demands,
    lives: FxHashMap<NodeId, OnceLock<Lives>>,
}

impl<'g> Ownership<'g> {
    pub fn new(plan: &'g Plan<'g>) -> Self {
        let functions = plan.graph.residual_functions().iter();
        Self {
            plan,
            demands: Demands::infer(plan),
            lives: functions.map(|&code| (code, OnceLock::new())).collect(),
        }
    }

    /// When the values of a function are last used.
    pub fn lives(&self, function: NodeId) -> &Lives {
        self.lives[&function].get_or_init(|| Lives::of(self.plan, &self.demands, function))
    }
}
