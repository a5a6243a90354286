//! Why a node waits for run time: the way to each root cause, and what would make it fold.

use std::cell::OnceCell;
use std::collections::VecDeque;

use resid_graph::{BudgetKind, Builtin, Graph, NodeId, Op, Reason, State};
use rustc_hash::FxHashMap;
use serde::Serialize;

use crate::bodies::{Bodies, all_nodes, parts, working_code};
use crate::describe::{Place, counted, excerpt, reason_text};

/// The search ends once it has this many root causes.
const CAUSES_SOUGHT: usize = 4;

/// A node on the way to a root cause.
#[derive(Clone, Debug, Serialize)]
pub struct Step {
    #[serde(rename = "id")]
    pub node: NodeId,
    /// A variable's name, or source text.
    pub text: String,
    pub reason: String,
    pub place: Place,
}

impl Step {
    pub(crate) fn of(graph: &Graph, node: NodeId) -> Self {
        let is_named = graph.op(node).is_variable() && !graph.is_hidden(node);
        let reason = match (graph.reason(node), graph.op(node)) {
            (Some(Reason::Unknown(None)), Op::Param) => "unknown (parameter)".to_owned(),
            (Some(Reason::Unknown(None)), Op::Binder) => "unknown (loop variable)".to_owned(),
            (Some(Reason::Unknown(None)) | None, _) => "unknown (not reduced)".to_owned(),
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
        [self.text.clone(), self.reason.clone(), node, place]
    }
}

/// The variables that a node waits for, each for the next, and last the root cause in its function.
pub fn waits_for(graph: &Graph, node: NodeId) -> Vec<Step> {
    let chain = Vec::from_iter(dependencies(graph, node));
    landmarks(graph, &chain[1..])
}

/// The node, and then each one that the reason of the one before names.
pub(crate) fn dependencies(graph: &Graph, node: NodeId) -> impl Iterator<Item = NodeId> {
    let next = |&node: &NodeId| match graph.reason(node)? {
        Reason::Unknown(dep) => dep,
        _ => None,
    };
    std::iter::successors(Some(node), next).take(graph.len())
}

/// The named variables of a chain, and its end.
fn landmarks(graph: &Graph, chain: &[NodeId]) -> Vec<Step> {
    let is_landmark = |node: &&NodeId| {
        let is_named = graph.op(**node).is_variable() && !graph.is_hidden(**node);
        is_named || chain.last() == Some(node)
    };
    let landmarks = chain.iter().filter(is_landmark);
    landmarks.map(|&node| Step::of(graph, node)).collect()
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
    /// The nearest root causes of a node that waits.
    pub fn causes(&self, bodies: &mut Bodies, start: NodeId) -> Vec<Cause> {
        let graph = bodies.graph;
        let mut users = FxHashMap::from_iter([(start, None)]);
        let mut pending = VecDeque::from([start]);
        let (mut roots, mut parameters) = (Vec::<NodeId>::new(), Vec::new());
        while let Some(node) = pending.pop_front().filter(|_| roots.len() < CAUSES_SOUGHT) {
            let next = self.awaited(bodies, node);
            let is_cut_short = matches!(
                graph.reason(node),
                Some(Reason::Whistle | Reason::Budget(_))
            );
            if graph.op(node) == Op::Param {
                parameters.push(node);
            } else if (next.is_empty() || is_cut_short)
                && roots
                    .iter()
                    .all(|&root| graph.span(root) != graph.span(node))
            {
                roots.push(node);
            }
            for awaited in next {
                users.entry(awaited).or_insert_with(|| {
                    pending.push_back(awaited);
                    Some(node)
                });
            }
        }
        // A parameter is the cause only if no caller supplies a deeper one.
        if roots.is_empty() {
            roots.extend(parameters.first());
        }
        let cause = |root| {
            let mut chain = Vec::from_iter(std::iter::successors(Some(root), |node| users[node]));
            chain.reverse();
            let (why, advice) = explanation(graph, root);
            let after_start = usize::from(chain.len() > 1);
            Cause {
                chain: landmarks(graph, &chain[after_start..]),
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
            (Some(Reason::Effect(builtin)), _) => Vec::from_iter(performer(graph, node, builtin)),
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

/// The nearest call of an effectful builtin, under a node or in the functions that it calls.
fn performer(graph: &Graph, start: NodeId, builtin: Builtin) -> Option<NodeId> {
    let mut seen = rustc_hash::FxHashSet::default();
    let mut pending = VecDeque::from([start]);
    while let Some(node) = pending.pop_front() {
        if graph.op(node) == Op::Builtin(builtin) {
            return (node != start).then_some(node);
        }
        let is_call = matches!(graph.op(node), Op::Call | Op::Sort { .. });
        let callee = graph.def(node).filter(|_| is_call);
        let callee = callee.map(|callee| working_code(graph, callee));
        let next = graph.inputs(node).iter().copied().chain(callee);
        let acts = |&next: &NodeId| graph.effects(next).builtins().any(|it| it == builtin);
        pending.extend(next.filter(acts).filter(|&next| seen.insert(next)));
    }
    None
}

/// Why a root cause waits, and what would make it fold.
pub(crate) fn explanation(graph: &Graph, root: NodeId) -> (String, String) {
    let text = Step::of(graph, root).text;
    let (why, advice) = match graph.reason(root) {
        Some(Reason::Effect(builtin)) => effect_explanation(builtin),
        Some(Reason::Capability(family)) => (
            "could be answered while compiling, but the build has no grant for it".to_owned(),
            format!("build with `--grant {}`", family.name()),
        ),
        Some(Reason::Budget(kind)) => budget_explanation(kind, graph.steps_spent(root)),
        reason => {
            let (why, advice) = fixed_explanation(reason, graph.op(root));
            (why.to_owned(), advice.to_owned())
        }
    };
    (format!("`{text}` {why}"), advice)
}

fn effect_explanation(builtin: Builtin) -> (String, String) {
    let is_input =
        builtin.family().is_some() || builtin.signature().is_some_and(|it| it.params.is_empty());
    let effect = builtin.effect().unwrap_or(builtin.name());
    if is_input {
        let why = format!("asks the world while the program runs ({effect})");
        let advice = "write the value in the source; only `environment.get` and plain reads of \
                      files, on known arguments, can be granted to the compiler";
        (why, advice.to_owned())
    } else {
        let advice = "an effect always runs at run time; move it out of the code that should fold";
        (format!("writes to {effect}"), advice.to_owned())
    }
}

fn budget_explanation(kind: BudgetKind, steps: Option<u64>) -> (String, String) {
    let (limit, advice) = match kind {
        BudgetKind::Fuel => (
            "the whole program's fuel",
            "raise the budget with `--reduce-budget N` or `--reduce-budget unbounded`",
        ),
        BudgetKind::Steps => (
            "its budget of steps",
            "mark the function `@reduce(steps = N)` or `@fold`, or raise `--reduce-budget`",
        ),
        BudgetKind::Memory => ("the memory for known values", "build a smaller value"),
        BudgetKind::Depth => (
            "the depth allowed for nested calls",
            "make the recursion a tail call or a loop, which cost no depth",
        ),
        BudgetKind::Specs => (
            "the budget for specialised copies",
            "call the function with fewer different known arguments",
        ),
    };
    let spent = steps.map(|steps| format!(" after {}", counted(steps, "step")));
    let why = format!("ran out of {limit}{}", spent.unwrap_or_default());
    (why, advice.to_owned())
}

fn fixed_explanation(reason: Option<Reason>, op: Op) -> (&'static str, &'static str) {
    match (reason, op) {
        (Some(Reason::Annotated), _) => (
            "is marked as a run-time value",
            "remove the `rt` or `@residual`",
        ),
        (Some(Reason::Abort), _) => (
            "is certain to abort, which is left for run time",
            "correct the operands, or guard the operation",
        ),
        (Some(Reason::Spawn), _) => (
            "runs a `spawn`, which is never evaluated while compiling",
            "call the code without `spawn`",
        ),
        (Some(Reason::Loop), _) => (
            "reaches the same call with the same arguments, so it would never end",
            "give the recursion a case that ends it",
        ),
        (Some(Reason::Whistle), _) => (
            "has a known argument that keeps growing, so specialising stopped",
            "make every argument known, or let that one count down to a known end",
        ),
        (_, Op::Param) => (
            "is a parameter, and this body serves every call",
            "call the function with known arguments; such a call is folded or gets its own copy",
        ),
        (
            _,
            Op::Binder | Op::While | Op::ForRange { .. } | Op::ForEach | Op::Break | Op::Continue,
        ) => (
            "belongs to a loop, and loops are not unrolled",
            "move the loop into a function, and call that with known arguments",
        ),
        _ => (
            "was not reduced",
            "build without `--no-reduce`, and without errors",
        ),
    }
}
