//! `why-here`: the known values and the run-time inputs that the node at a stop relies on.
//!
//! The answer is data, to which a front end adds the live values, and has one rendering as text.

mod conditions;
mod digest;
mod text;

use resid_graph::{Graph, NodeId, Op, State};
use rustc_hash::{FxHashMap, FxHashSet};
use serde::Serialize;

use crate::bodies::Bodies;
use crate::describe::{Place, excerpt};
use crate::known::{Known, reliance};
use crate::waiting::{Step, dependencies, name_or_excerpt, status};
use conditions::selecting_conditions;
use digest::digest;

/// The answer to `why-here`.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct WhyHere {
    /// What is being explained.
    pub subject: Subject,
    /// What was folded, then the conditions that selected this code, then literals; each nearest first.
    pub known: Vec<Known>,
    /// Those of them that the source does not show, with one row for a value and all its names.
    #[serde(skip)]
    pub telling: Vec<Known>,
    /// Nearest first.
    pub inputs: Vec<Input>,
    /// Whether the frame is of a call that ran only in the compiler, which so knew its inputs too.
    #[serde(skip)]
    pub is_compile_time: bool,
}

/// The node at the stop.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Subject {
    /// Its id in the graph.
    #[serde(rename = "id")]
    pub node: NodeId,
    /// The start of its source text.
    pub text: String,
    /// Such as `residual, waits for units`.
    pub status: String,
    /// Where it starts.
    pub place: Place,
}

/// Something that the node needs and that can differ from one run of its function to the next.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Input {
    /// Its id in the graph.
    #[serde(rename = "id")]
    pub node: NodeId,
    /// A variable's name, or source text.
    pub text: String,
    /// The name by which the frame has it, if it is a variable in scope.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub variable: Option<String>,
    /// Its value now, once [`WhyHere::with_values`] has supplied it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub value: Option<String>,
    /// The reason of its root cause, such as `effect(args.count)`. In a call that ran at compile
    /// time, where the value came from, such as `argument`.
    pub reason: String,
    /// The root cause.
    pub cause: NodeId,
    /// Of the root cause.
    pub place: Place,
}

/// Explains a node of a function's machine code.
pub fn why_here(graph: &Graph, function: NodeId, node: NodeId) -> WhyHere {
    let (mut answer, needs) = explain(&mut Bodies::new(graph), function, node, node);
    let mut roots = FxHashMap::default();
    let mut input = |node, is_variable| {
        let root = root_cause(graph, node, &mut roots);
        let Step { text, reason, .. } = Step::of(graph, root);
        let reason = match root != node && graph.op(root) == Op::Param {
            true => format!("unknown (parameter {text})"),
            false => reason,
        };
        Input::of(graph, node, is_variable, reason, root)
    };
    let variables = needs.variables.into_iter().map(|node| (node, true));
    let sources = needs.sources.into_iter().map(|node| (node, false));
    let inputs = variables.chain(sources).map(|(node, is)| input(node, is));
    let mut seen = FxHashSet::default();
    answer.inputs = Vec::from_iter(inputs.filter(|it| seen.insert(it.text.clone())));
    answer
}

/// Explains `subject`, which is the node at the stop or a variable in scope there, in a call of a
/// checked function that ran at compile time. Nothing waits there, whatever other calls must do.
pub fn why_in_folded_call(
    graph: &Graph,
    function: NodeId,
    stop: NodeId,
    subject: NodeId,
) -> WhyHere {
    let mut bodies = Bodies::new(graph);
    let (mut answer, needs) = explain(&mut bodies, function, stop, subject);
    answer.is_compile_time = true;
    let node = answer.subject.node;
    if graph.state(node) != State::Known {
        answer.subject.status = match graph.op(node) {
            Op::Param => "an argument of this call, which ran at compile time",
            _ => "ran at compile time, in this call",
        }
        .to_owned();
    }
    for variable in needs.variables.into_iter().filter(|&it| it != node) {
        let given = bodies.used_by(variable).pop();
        let origin = match (graph.op(variable), given) {
            (Op::Capture, _) => "captured".to_owned(),
            (Op::Bind | Op::FieldBinder(_), Some(given)) => {
                format!("from {}", excerpt(graph, given))
            }
            (Op::Param, _) => "argument".to_owned(),
            _ => "from its loop or pattern".to_owned(),
        };
        let input = Input::of(graph, variable, true, origin, variable);
        answer.inputs.push(input);
    }
    answer
}

/// What a subject needs that is not the same in every call.
struct Needs {
    /// Only those in scope.
    variables: Vec<NodeId>,
    sources: Vec<NodeId>,
}

/// An answer that still lacks its inputs.
fn explain(
    bodies: &mut Bodies,
    function: NodeId,
    stop: NodeId,
    subject: NodeId,
) -> (WhyHere, Needs) {
    let graph = bodies.graph;
    let in_scope = graph.variables_in_scope(function, stop).into_iter();
    let by_name = in_scope.map(|variable| (graph.name_text(variable), graph.checked(variable)));
    let visible: FxHashMap<_, _> = by_name.collect();

    let is_checked = graph.checked(function) == function;
    let (function, node) = if is_checked {
        (graph.working_code(function), bodies.current(subject))
    } else {
        (function, subject)
    };
    let found = reliance(bodies, node, &selecting_conditions(graph, function, node));
    let mut variables = found.variables;
    variables.retain(|&it| visible.get(graph.name_text(it)) == Some(&graph.checked(it)));
    let answer = WhyHere {
        subject: Subject {
            node,
            text: excerpt(graph, node),
            status: status(graph, node),
            place: Place::of(graph, node),
        },
        telling: digest(bodies, &found.known),
        known: found.known,
        inputs: Vec::new(),
        is_compile_time: false,
    };
    let sources = found.sources;
    (answer, Needs { variables, sources })
}

impl Input {
    fn of(graph: &Graph, node: NodeId, is_variable: bool, reason: String, cause: NodeId) -> Self {
        let text = name_or_excerpt(graph, node);
        Self {
            node,
            variable: is_variable.then(|| text.clone()),
            text,
            value: None,
            reason,
            cause,
            place: Place::of(graph, cause),
        }
    }
}

/// The end of a node's chain of reasons. `roots` remembers chains, which variables often share.
fn root_cause(graph: &Graph, node: NodeId, roots: &mut FxHashMap<NodeId, NodeId>) -> NodeId {
    let mut chain = Vec::new();
    let mut root = node;
    for awaited in dependencies(graph, node) {
        root = awaited;
        if let Some(&known) = roots.get(&awaited) {
            root = known;
            break;
        }
        chain.push(awaited);
    }
    roots.extend(chain.into_iter().map(|awaited| (awaited, root)));
    root
}

impl WhyHere {
    /// Adds the live value of each variable, which `value_of` gives by name.
    pub fn with_values(mut self, mut value_of: impl FnMut(&str) -> Option<String>) -> Self {
        for input in &mut self.inputs {
            let value = input.variable.as_deref().and_then(&mut value_of);
            input.value = value.as_deref().map(crate::escaped);
        }
        self
    }
}
