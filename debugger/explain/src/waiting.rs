//! Why a node waits, as far as its own function can tell: the chain of reasons in the graph.

use resid_graph::{BudgetKind, Builtin, Capabilities, Flags, Graph, NodeId, Op, Reason, State};
use serde::Serialize;

use crate::describe::{Place, excerpt, reason_text, state_name, value_text};
use crate::forms::is_named_variable;
use crate::table::cell;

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
        let reason = match (reason(graph, node), graph.op(node)) {
            _ if graph.state(node) == State::Invalid => "invalid".to_owned(),
            (Some(Reason::Unknown(None)), Op::Param) => "unknown (parameter)".to_owned(),
            (Some(Reason::Unknown(None)), Op::Binder) => "unknown (loop variable)".to_owned(),
            (Some(Reason::Unknown(None)), op) if is_looping(op) => "unknown (loop)".to_owned(),
            (Some(Reason::Unknown(None)) | None, _) => "unknown (not reduced)".to_owned(),
            (Some(Reason::Effect(_)), Op::Call) => {
                let effects = telling_effects(graph, node).into_iter();
                let mut names = Vec::from_iter(effects.filter_map(Builtin::effect));
                names.dedup();
                format!("effect({})", names.join(", "))
            }
            (Some(reason), _) => reason_text(reason),
        };
        Self {
            node,
            text: name_or_excerpt(graph, node),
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

pub(crate) fn name_or_excerpt(graph: &Graph, node: NodeId) -> String {
    match is_named_variable(graph, node) {
        true => graph.name_text(node).to_owned(),
        false => excerpt(graph, node),
    }
}

/// The reason for which a node waits. A call that got no copy records that instead, although with
/// a copy it would wait for its run-time arguments all the same.
pub(crate) fn reason(graph: &Graph, node: NodeId) -> Option<Reason> {
    let recorded = graph.reason(node)?;
    let is_about_copies = recorded == Reason::Budget(BudgetKind::Specs)
        || graph.flags(node).contains(Flags::DATA_LOOP);
    if !is_about_copies {
        return Some(recorded);
    }
    let mut inputs = graph.inputs(node).iter().copied();
    let awaited = inputs.find(|&input| graph.state(input) != State::Known);
    Some(awaited.map_or(recorded, |awaited| Reason::Unknown(Some(awaited))))
}

/// The variables that a node waits for, each for the next, and last the root cause in its function.
pub fn waits_for(graph: &Graph, node: NodeId) -> Vec<Step> {
    let chain = Vec::from_iter(dependencies(graph, node).skip(1));
    let is_shown = |node: &&NodeId| is_landmark(graph, **node) || chain.last() == Some(node);
    let shown = chain.iter().filter(is_shown);
    shown.map(|&node| Step::of(graph, node)).collect()
}

/// The node, and then each one that the reason of the one before names.
pub(crate) fn dependencies(graph: &Graph, node: NodeId) -> impl Iterator<Item = NodeId> {
    let next = |&node: &NodeId| match reason(graph, node)? {
        Reason::Unknown(dep) => dep,
        _ => None,
    };
    std::iter::successors(Some(node), next).take(graph.len())
}

/// Whether a chain names a node that it passes.
pub(crate) fn is_landmark(graph: &Graph, node: NodeId) -> bool {
    is_named_variable(graph, node) || is_source(graph, node)
}

/// Whether an expression waits for a reason of its own, rather than for another node.
pub(crate) fn is_source(graph: &Graph, node: NodeId) -> bool {
    let computes = matches!(
        graph.op(node),
        Op::Builtin(_) | Op::Call | Op::CallClosure | Op::Runtime | Op::Spawn
    );
    computes && !matches!(reason(graph, node), None | Some(Reason::Unknown(_)))
}

/// The effects of a node that read, as that is where an unknown value comes from; or else all.
pub(crate) fn telling_effects(graph: &Graph, node: NodeId) -> Vec<Builtin> {
    let all = graph.effects(node).builtins();
    let (inputs, others): (Vec<_>, _) = all.partition(|&builtin| is_input(builtin));
    if inputs.is_empty() { others } else { inputs }
}

/// Whether an effect brings something into the program.
pub(crate) fn is_input(builtin: Builtin) -> bool {
    use Builtin::{TcpClose, TcpDeadline, TcpSend, TcpSendBin, TcpSendSome, TcpShutdown};
    let writes = |family| {
        builtin
            .capabilities()
            .covers(Capabilities::readwrite(family))
    };
    match builtin.family() {
        // These need only `readonly`.
        _ if matches!(
            builtin,
            TcpSend | TcpSendBin | TcpSendSome | TcpDeadline | TcpShutdown | TcpClose
        ) =>
        {
            false
        }
        Some(family) => !writes(family),
        None => builtin.signature().is_some_and(|it| it.params.is_empty()),
    }
}

/// Whether a node can wait only because it is part of a loop.
pub(crate) fn is_looping(op: Op) -> bool {
    op.is_loop() || matches!(op, Op::Binder | Op::Break | Op::Continue)
}

/// A node's state, with its value or the first thing that it waits for.
pub(crate) fn status(graph: &Graph, node: NodeId) -> String {
    let state = state_name(graph.state(node));
    if let Some(value) = value_text(graph, node) {
        return format!("{state} = {value}");
    }
    match reason(graph, node) {
        None => state.to_owned(),
        Some(Reason::Unknown(None)) => format!("{state}, {}", Step::of(graph, node).reason),
        Some(Reason::Unknown(Some(dep))) => {
            let mut chain = dependencies(graph, dep);
            let is_telling = |&it: &NodeId| {
                is_named_variable(graph, it)
                    || !matches!(reason(graph, it), Some(Reason::Unknown(Some(_))))
            };
            let awaited = chain.find(is_telling).unwrap_or(dep);
            let Step { text, reason, .. } = Step::of(graph, awaited);
            // The statement is that effect, and its text stands beside this already.
            if graph.op(node) == Op::Discard && awaited == dep && graph.state(dep) == State::Effect
            {
                return format!("{state}, {reason}");
            }
            format!("{state}, waits for {}", cell(&text))
        }
        Some(reason @ Reason::Effect(_)) => reason_text(reason),
        Some(reason) => format!("{state}, {}", reason_text(reason)),
    }
}
