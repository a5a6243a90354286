//! Why a node waits for run time: its root causes, also in callers and callees, and the way to each.
//!
//! Each node keeps its few nearest roots, which it has from the nodes that it waits for. So asking
//! about every node costs little more than asking about one. Invariant: ties are broken by id, which
//! makes a node's answer the same whatever was asked before.

use std::cell::OnceCell;
use std::cmp::Reverse;
use std::collections::BinaryHeap;

use resid_graph::{Graph, NodeId, Op, Reason, State};
use rustc_hash::FxHashMap;
use serde::Serialize;

use crate::advice::explanation;
use crate::bodies::Bodies;
use crate::calls::{Callers, Passed, Performers};
use crate::waiting::{Step, dependencies, is_landmark, reason, telling_effects};

/// A root cause.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct Cause {
    /// The variables on the way, and last the root.
    pub chain: Vec<Step>,
    /// How many more lie just before the root.
    pub omitted: usize,
    /// Why the root waits, as a sentence.
    pub why: String,
    /// What would make it fold, or why nothing can.
    pub advice: String,
}

/// How a node comes to a root. Nearer ways order first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Way {
    distance: usize,
    root: NodeId,
    /// The next node that a chain names; none at the root itself.
    landmark: Option<NodeId>,
    /// How many it names from there on, the root included.
    landmarks: usize,
}

/// Finds root causes, and keeps them.
pub(crate) struct CauseFinder {
    /// The most causes that are given for one node.
    limit: usize,
    /// Nearest first, and one more than the limit if there are more.
    ways: FxHashMap<NodeId, Vec<Way>>,
    callers: OnceCell<Callers>,
    performers: Performers,
}

impl CauseFinder {
    pub fn new(limit: usize) -> Self {
        Self {
            limit,
            ways: FxHashMap::default(),
            callers: OnceCell::new(),
            performers: Performers::default(),
        }
    }

    pub fn callers(&self, graph: &Graph) -> &Callers {
        self.callers.get_or_init(|| Callers::of(graph))
    }

    /// The nearest root causes of a node that waits, in order of place, and whether it has more.
    pub fn causes(
        &mut self,
        bodies: &mut Bodies,
        start: NodeId,
        steps: usize,
    ) -> (Vec<Cause>, bool) {
        let graph = bodies.graph;
        self.settle(bodies, start);
        let all = &self.ways[&start];
        let mut ways = all[..all.len().min(self.limit)].to_vec();
        ways.sort_by_key(|way| graph.span(way.root));
        if ways.is_empty() {
            // It waits only for a jump, or for itself through a recursion.
            let root = dependencies(graph, start).last().unwrap_or(start);
            return (vec![cause(graph, &[], 0, root)], false);
        }
        let causes = ways.into_iter().map(|way| {
            let onward = |&node: &NodeId| {
                let mut ways = self.ways[&node].iter();
                ways.find(|it| it.root == way.root)?.landmark
            };
            let before_root = way.landmarks.saturating_sub(1);
            let shown = std::iter::successors(way.landmark, onward);
            let shown = Vec::from_iter(shown.take(before_root.min(steps - 1)));
            cause(graph, &shown, before_root - shown.len(), way.root)
        });
        (causes.collect(), all.len() > self.limit)
    }

    /// Finds the ways of a node and of all that it waits for, outwards from the roots.
    fn settle(&mut self, bodies: &mut Bodies, start: NodeId) {
        let graph = bodies.graph;
        let mut offers = BinaryHeap::new();
        let mut users = FxHashMap::<NodeId, Vec<NodeId>>::default();
        let mut pending = vec![start];
        while let Some(node) = pending.pop() {
            if self.ways.contains_key(&node) {
                continue;
            }
            self.ways.insert(node, Vec::new());
            let awaited = self.awaited(bodies, node);
            if is_root(graph, node, &awaited) {
                offers.push(Reverse((Way::at(node), node)));
            }
            for next in awaited {
                let settled = self.ways.get(&next).into_iter().flatten();
                offers.extend(settled.map(|way| Reverse((way.back(graph, next, node), node))));
                users.entry(next).or_default().push(node);
                pending.push(next);
            }
        }
        while let Some(Reverse((way, node))) = offers.pop() {
            let ways = self.ways.entry(node).or_default();
            // The copies of one expression are one cause.
            let is_new = |it: &Way| graph.span(it.root) != graph.span(way.root);
            if ways.len() <= self.limit && ways.iter().all(is_new) {
                ways.push(way);
                let users = users.get(&node).into_iter().flatten();
                offers.extend(users.map(|&user| Reverse((way.back(graph, node, user), user))));
            }
        }
    }

    /// The nodes that this one waits for.
    fn awaited(&mut self, bodies: &mut Bodies, node: NodeId) -> Vec<NodeId> {
        let graph = bodies.graph;
        let mut next = self.beyond(graph, node);
        match (reason(graph, node), graph.op(node)) {
            // No argument could make it fold.
            (Some(Reason::Effect(_)), Op::Builtin(builtin)) if !builtin.is_grantable() => {}
            (Some(Reason::Unknown(_) | Reason::Effect(_)), _)
            | (Some(Reason::Whistle | Reason::Budget(_)), _) => next.extend(bodies.used_by(node)),
            _ => {}
        }
        for node in &mut next {
            *node = bodies.current(*node);
        }
        next.retain(|&node| graph.state(node) != State::Known);
        next
    }

    /// What a node has from other functions: a parameter from its callers, and a call from its callees.
    pub fn beyond(&mut self, graph: &Graph, node: NodeId) -> Vec<NodeId> {
        let waits = |node| graph.state(node) != State::Known;
        match (graph.op(node), reason(graph, node), graph.def(node)) {
            (Op::Param, ..) => {
                // A known argument that is not baked in waits for whatever its call waits for.
                let giver = |&Passed { call, argument }: &Passed| {
                    if waits(node) && !waits(argument) {
                        call
                    } else {
                        argument
                    }
                };
                self.callers(graph)
                    .passed_to(node)
                    .iter()
                    .map(giver)
                    .collect()
            }
            (Op::Call | Op::Sort { .. }, Some(Reason::Effect(_)), Some(callee)) => {
                let effects = telling_effects(graph, graph.checked(callee)).into_iter();
                effects
                    .filter_map(|it| self.performers.nearest(graph, callee, it))
                    .collect()
            }
            // The `rt` at which evaluating a call stopped.
            (_, Some(Reason::Unknown(Some(dep))), _) if graph.op(dep) == Op::Runtime => vec![dep],
            _ => Vec::new(),
        }
    }
}

/// The inputs and marked values among a node's root causes, each with the words for it.
pub fn inputs_behind(graph: &Graph, node: NodeId) -> Vec<(NodeId, String)> {
    const MOST_INPUTS: usize = 3;
    let mut bodies = Bodies::new(graph);
    let start = bodies.current(node);
    let (causes, _) = CauseFinder::new(MOST_INPUTS).causes(&mut bodies, start, 1);
    let input = |cause: Cause| {
        let root = cause.chain.last()?.node;
        let is_outside = matches!(
            graph.reason(root)?,
            Reason::Effect(_) | Reason::Capability(_) | Reason::Annotated
        );
        is_outside.then(|| (root, format!("{}; {}", cause.why, cause.advice)))
    };
    causes.into_iter().filter_map(input).collect()
}

/// Whether a node would wait even if all that it waits for were known.
fn is_root(graph: &Graph, node: NodeId, awaited: &[NodeId]) -> bool {
    match (reason(graph, node), graph.op(node)) {
        (_, Op::Break | Op::Continue) => false,
        (Some(Reason::Effect(_)), Op::Builtin(_) | Op::CallClosure | Op::Spawn | Op::Format) => {
            true
        }
        (Some(Reason::Whistle | Reason::Budget(_)), _) => true,
        _ => awaited.is_empty(),
    }
}

impl Way {
    fn at(root: NodeId) -> Self {
        Self {
            distance: 0,
            root,
            landmark: None,
            landmarks: 0,
        }
    }

    /// The way of a user of the node whose way this is.
    fn back(self, graph: &Graph, node: NodeId, user: NodeId) -> Self {
        let is_caller = graph.op(user) == Op::Param && graph.op(node) == Op::Call;
        // A capture would only repeat the name of its variable.
        let is_telling = is_landmark(graph, node) && graph.op(node) != Op::Capture;
        let is_named = node == self.root || is_caller || is_telling;
        Self {
            distance: self.distance + 1,
            root: self.root,
            landmark: if is_named { Some(node) } else { self.landmark },
            landmarks: self.landmarks + usize::from(is_named),
        }
    }
}

fn cause(graph: &Graph, before: &[NodeId], omitted: usize, root: NodeId) -> Cause {
    let (why, advice) = explanation(graph, root);
    let chain = before.iter().copied().chain([root]);
    Cause {
        chain: chain.map(|node| Step::of(graph, node)).collect(),
        omitted,
        why,
        advice,
    }
}
