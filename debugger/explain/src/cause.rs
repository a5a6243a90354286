//! Why a node waits for run time: the way to each root cause.

use std::cell::OnceCell;
use std::collections::VecDeque;
use std::collections::hash_map::Entry;

use resid_graph::{Graph, NodeId, Op, Reason, State};
use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;

use crate::advice::{explanation, is_input, is_looping};
use crate::bodies::{Bodies, all_nodes, parts};
use crate::describe::{Place, excerpt, reason_text};
use crate::table::cell;

/// The search ends once it has this many root causes.
const CAUSES_SOUGHT: usize = 4;

/// A node on the way to a root cause.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Step {
    /// The node that waits.
    #[serde(rename = "id")]
    pub node: NodeId,
    /// A variable's name, or source text.
    pub text: String,
    /// Why it waits, such as `effect(args.count)`.
    pub reason: String,
    /// Where it starts.
    pub place: Place,
}

impl Step {
    pub(crate) fn of(graph: &Graph, node: NodeId) -> Self {
        let is_named = graph.op(node).is_variable() && !graph.is_hidden(node);
        let reason = match (graph.reason(node), graph.op(node)) {
            (Some(Reason::Unknown(None)), Op::Param) => "unknown (parameter)".to_owned(),
            (Some(Reason::Unknown(None)), Op::Binder) => "unknown (loop variable)".to_owned(),
            (Some(Reason::Unknown(None)), op) if is_looping(op) => "unknown (loop)".to_owned(),
            (Some(Reason::Unknown(None)) | None, _) => "unknown (not reduced)".to_owned(),
            (Some(Reason::Effect(_)), Op::Call) => {
                format!("effect({})", graph.effects(node).names().join(", "))
            }
            (Some(reason), _) => reason_text(reason),
        };
        Self {
            node,
            text: if is_named {
                graph.name_text(node).to_owned()
            } else {
                excerpt(graph, node)
            },
            reason,
            place: Place::of(graph, node),
        }
    }

    /// Its cells in a table.
    pub(crate) fn row(&self) -> [String; 4] {
        let (node, place) = (self.node.to_string(), self.place.to_string());
        [cell(&self.text), self.reason.clone(), node, place]
    }
}

/// The variables that a node waits for, each for the next, and last the root cause in its function.
pub fn waits_for(graph: &Graph, node: NodeId) -> Vec<Step> {
    let chain = Vec::from_iter(dependencies(graph, node));
    let landmarks = landmarks(graph, &chain[1..]).into_iter();
    landmarks.map(|node| Step::of(graph, node)).collect()
}

/// The node, and then each one that the reason of the one before names.
pub(crate) fn dependencies(graph: &Graph, node: NodeId) -> impl Iterator<Item = NodeId> {
    let next = |&node: &NodeId| match graph.reason(node)? {
        Reason::Unknown(dep) => dep,
        _ => None,
    };
    std::iter::successors(Some(node), next).take(graph.len())
}

/// The named variables of a chain, the calls with effects that it enters, and its end.
fn landmarks(graph: &Graph, chain: &[NodeId]) -> Vec<NodeId> {
    let is_landmark = |node: &&NodeId| {
        let is_named = graph.op(**node).is_variable() && !graph.is_hidden(**node);
        is_named || is_source(graph, **node) || chain.last() == Some(node)
    };
    chain.iter().filter(is_landmark).copied().collect()
}

/// Whether an expression waits for a reason of its own, rather than for another node.
pub(crate) fn is_source(graph: &Graph, node: NodeId) -> bool {
    let computes = matches!(
        graph.op(node),
        Op::Builtin(_) | Op::Call | Op::CallClosure | Op::Runtime | Op::Spawn
    );
    computes && !matches!(graph.reason(node), None | Some(Reason::Unknown(_)))
}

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

/// Finds root causes, also in the callers of a function.
#[derive(Default)]
pub(crate) struct CauseFinder {
    /// For each parameter, the run-time arguments that the residual program passes for it.
    arguments: OnceCell<FxHashMap<NodeId, Vec<NodeId>>>,
}

impl CauseFinder {
    /// The first few root causes of a node that waits.
    pub fn causes(&self, bodies: &mut Bodies, start: NodeId, steps_shown: usize) -> Vec<Cause> {
        let graph = bodies.graph;
        let mut users = FxHashMap::from_iter([(start, None)]);
        let mut pending = VecDeque::from([start]);
        let (mut roots, mut last_resorts) = (Vec::<NodeId>::new(), Vec::new());
        while let Some(node) = pending.pop_front().filter(|_| roots.len() < CAUSES_SOUGHT) {
            let next = self.awaited(bodies, node);
            let is_root_too = match graph.reason(node) {
                Some(Reason::Effect(_)) => matches!(graph.op(node), Op::Builtin(_)),
                reason => matches!(reason, Some(Reason::Whistle | Reason::Budget(_))),
            };
            if matches!(graph.op(node), Op::Param | Op::Break | Op::Continue) {
                last_resorts.push(node);
            } else if (next.is_empty() || is_root_too)
                && roots
                    .iter()
                    .all(|&root| graph.span(root) != graph.span(node))
            {
                roots.push(node);
            }
            for (position, awaited) in next.into_iter().enumerate() {
                if let Entry::Vacant(entry) = users.entry(awaited) {
                    entry.insert(Some(node));
                    // The recorded reason leads to the first cause; of callers, the nearest does.
                    if position == 0 && graph.op(node) != Op::Param {
                        pending.push_front(awaited);
                    } else {
                        pending.push_back(awaited);
                    }
                }
            }
        }
        // A parameter or a jump is the cause only if there is no deeper one.
        if roots.is_empty() {
            roots.extend(last_resorts.first());
        }
        let cause = |root| {
            let mut chain = Vec::from_iter(std::iter::successors(Some(root), |node| users[node]));
            chain.reverse();
            let (why, advice) = explanation(graph, root);
            let after_start = usize::from(chain.len() > 1);
            let mut chain = landmarks(graph, &chain[after_start..]);
            let omitted = chain.len().saturating_sub(steps_shown);
            chain.drain(chain.len() - omitted - 1..chain.len() - 1);
            Cause {
                chain: Vec::from_iter(chain.into_iter().map(|node| Step::of(graph, node))),
                omitted,
                why,
                advice,
            }
        };
        roots.into_iter().map(cause).collect()
    }

    /// The nodes that this one waits for. A root cause has none.
    fn awaited(&self, bodies: &mut Bodies, node: NodeId) -> Vec<NodeId> {
        let graph = bodies.graph;
        let mut next = match (graph.reason(node), graph.op(node)) {
            (Some(Reason::Effect(_)), Op::Builtin(builtin)) if !builtin.is_grantable() => {
                Vec::new()
            }
            (Some(Reason::Effect(_)), Op::Builtin(_)) => parts(graph, node),
            (Some(Reason::Effect(_)), _) => Vec::from_iter(performer(graph, node)),
            (Some(Reason::Whistle | Reason::Budget(_)), _) => parts(graph, node),
            (Some(Reason::Unknown(_)), Op::Param) => {
                let arguments = self.arguments.get_or_init(|| arguments_by_parameter(graph));
                arguments.get(&node).cloned().unwrap_or_default()
            }
            (Some(Reason::Unknown(_)), op) if op.is_variable() => bodies.feeders(node),
            (Some(Reason::Unknown(dep)), _) => dep.into_iter().chain(parts(graph, node)).collect(),
            _ => Vec::new(),
        };
        next.iter_mut()
            .for_each(|node| *node = bodies.current(*node));
        next.retain(|&node| graph.state(node) != State::Known);
        next
    }
}

fn arguments_by_parameter(graph: &Graph) -> FxHashMap<NodeId, Vec<NodeId>> {
    let mut arguments = FxHashMap::<_, Vec<_>>::default();
    let calls = all_nodes(graph, graph.residual_functions()).filter(|&it| graph.op(it) == Op::Call);
    for (call, callee) in calls.filter_map(|call| Some((call, graph.def(call)?))) {
        let parameters = graph.inputs(graph.code_of(callee));
        for (&parameter, &argument) in parameters.iter().zip(graph.inputs(call)) {
            if graph.state(argument) != State::Known {
                arguments.entry(parameter).or_default().push(argument);
            }
        }
    }
    arguments
}

/// The nearest call of an effectful builtin, under a node or in the functions that it calls. One
/// that reads is preferred, as that is where an unknown value comes from.
fn performer(graph: &Graph, start: NodeId) -> Option<NodeId> {
    let effects = graph.effects(start);
    let builtin = effects.builtins().min_by_key(|&it| !is_input(it))?;
    let mut seen = FxHashSet::default();
    let mut pending = VecDeque::from([start]);
    while let Some(node) = pending.pop_front() {
        if graph.op(node) == Op::Builtin(builtin) {
            return Some(node);
        }
        let is_call = matches!(graph.op(node), Op::Call | Op::Sort { .. });
        let callee = graph.def(node).filter(|_| is_call);
        let callee = callee.map(|callee| graph.working_code(callee));
        let next = graph.inputs(node).iter().copied().chain(callee);
        let acts = |&next: &NodeId| graph.effects(next).0 & builtin.effects().0 != 0;
        pending.extend(next.filter(acts).filter(|&next| seen.insert(next)));
    }
    None
}
