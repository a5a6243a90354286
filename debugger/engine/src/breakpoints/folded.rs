//! Remembers what each folded call comes to at a breakpoint, as it always runs alike.
//!
//! Invariant: an outcome is learnt only from a whole run in which nothing stopped, and it goes with
//! the breakpoint's location and scripts.

use resid_graph::{Graph, NodeId};

use super::{Breakpoints, Count, Entry, Outcome};

/// A call that logs more than this is run again.
const MOST_MESSAGES: usize = 1000;

/// The breakpoints as they were when the evaluator began to run.
#[derive(Default)]
pub(crate) struct FoldedRun {
    /// The call, if it runs from its start.
    whole: Option<NodeId>,
    counts: Vec<Count>,
    logged: usize,
}

impl FoldedRun {
    pub fn begin(whole: Option<NodeId>, breakpoints: &Breakpoints, logs: &[String]) -> Self {
        Self {
            whole,
            counts: breakpoints.entries.iter().map(|it| it.count).collect(),
            logged: logs.len(),
        }
    }

    /// Undoes its hits and its messages.
    pub fn take_back(&self, breakpoints: &mut Breakpoints, logs: &mut Vec<String>) {
        for (entry, &count) in breakpoints.entries.iter_mut().zip(&self.counts) {
            entry.count = count;
        }
        logs.truncate(self.logged);
    }

    /// Learns from a call that is over, and says whether a probe can now spare its trap.
    pub fn finish(&mut self, call: NodeId, breakpoints: &mut Breakpoints, logs: &[String]) -> bool {
        let is_whole = self.whole.take() == Some(call);
        let mut is_spared = false;
        for (position, entry) in breakpoints.entries.iter_mut().enumerate() {
            if let Some(outcome) = entry.folded.get_mut(&call) {
                is_spared |= !std::mem::replace(&mut outcome.has_recurred, true);
            } else if is_whole && entry.in_force().is_some() && entry.watch.is_none() {
                let hits = entry.count.hits - self.counts[position].hits;
                let messages = &logs[self.logged..];
                // Then it has logged at each hit, and no other breakpoint has.
                let are_its_own = entry.is_logpoint()
                    && entry.rule == Default::default()
                    && self.counts[position].to_ignore == 0
                    && messages.len() as u64 == hits
                    && messages.len() <= MOST_MESSAGES;
                let outcome = Outcome {
                    hits,
                    messages: if are_its_own {
                        messages.to_vec()
                    } else {
                        Vec::new()
                    },
                    has_recurred: false,
                };
                entry.folded.insert(call, outcome);
            }
        }
        is_spared
    }
}

impl Entry {
    /// Its outcome for a call, if that says all that would happen now.
    fn repeatable(&self, call: NodeId) -> Option<&Outcome> {
        self.folded.get(&call).filter(|outcome| {
            outcome.hits <= self.silent_hits()
                || (!outcome.messages.is_empty() && !self.counts_hits())
        })
    }
}

impl Breakpoints {
    /// Counts the hits of a folded call and logs its messages without running it, if that can be done.
    pub fn repeat(&mut self, graph: &Graph, call: NodeId, logs: &mut Vec<String>) -> bool {
        let is_concerned = |entry: &Entry| {
            entry
                .binding()
                .is_some_and(|it| it.reach.includes_folded(graph, call))
        };
        let concerned = self.entries.iter().filter(|entry| is_concerned(entry));
        let outcomes: Option<Vec<_>> = concerned.map(|entry| entry.repeatable(call)).collect();
        // The messages of two logpoints would have to be put in order.
        let logging = outcomes.map(|all| all.iter().filter(|it| !it.messages.is_empty()).count());
        if logging.is_none_or(|count| count > 1) {
            return false;
        }
        for entry in self.entries.iter_mut().filter(|entry| is_concerned(entry)) {
            let outcome = &entry.folded[&call];
            if outcome.hits > entry.silent_hits() {
                logs.extend(outcome.messages.iter().cloned());
            }
            entry.add_hits(outcome.hits);
        }
        true
    }
}
