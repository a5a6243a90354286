//! Finds which functions take an evaluation's steps, and shows a long one to a supervisor.
//!
//! It samples by steps, never by time, so its figures repeat exactly.

use resid_graph::{Graph, NodeId};
use rustc_hash::FxHashMap;

/// The most steps between two samples. A short run is sampled more often.
const LONGEST_INTERVAL: u64 = 512;
/// The steps between two reports to the supervisor.
const REPORT_INTERVAL: u64 = 1 << 16;

/// Hears of evaluations that take long.
pub trait Supervisor: Sync {
    /// The node `call` has taken so many steps, and is in `function`. `true` ends it with `Halt::Ended`.
    fn attend(&self, graph: &Graph, call: NodeId, function: NodeId, steps: u64) -> bool;

    /// The evaluation that it has attended has come to its own end.
    fn rest(&self);
}

#[derive(Default)]
pub struct Profile {
    sampled_at: u64,
    reported_at: u64,
    costs: FxHashMap<NodeId, u64>,
}

impl Profile {
    /// Charges the steps since the last sample to a function, and gives the interval to the next.
    /// That varies, or it could keep step with a loop.
    pub fn sample(&mut self, function: NodeId, spent: u64) -> u64 {
        *self.costs.entry(function).or_default() += spent - self.sampled_at;
        self.sampled_at = spent;
        let scrambled = spent.wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 32;
        scrambled % (spent / 64).clamp(4, LONGEST_INTERVAL)
    }

    /// Whether it is time for a report, which then counts as made.
    pub fn take_report(&mut self) -> bool {
        let is_due = self.sampled_at - self.reported_at >= REPORT_INTERVAL;
        if is_due {
            self.reported_at = self.sampled_at;
        }
        is_due
    }

    pub fn has_reported(&self) -> bool {
        self.reported_at > 0
    }

    /// The steps of each function, the most first.
    pub fn costs(&self) -> Vec<(NodeId, u64)> {
        let mut costs = Vec::from_iter(self.costs.iter().map(|(&node, &steps)| (node, steps)));
        costs.sort_by_key(|&(function, steps)| (std::cmp::Reverse(steps), function));
        costs
    }
}
