//! `why-here`: the known values and the run-time inputs that the node at a stop relies on.
//!
//! The answer is data, to which a front end adds the live values, and has one rendering as text.

use resid_graph::{Graph, NodeId, Op, Reason, Rule, State};
use rustc_hash::FxHashMap;
use serde::Serialize;

use crate::bodies::Bodies;
use crate::cause::{Step, dependencies};
use crate::describe::{Place, excerpt, reason_text, state_name, value_text};
use crate::known::{Known, reliance};
use crate::table::{cell, push_rows};

/// A longer list is cut, unless all of it is asked for.
const ROWS_SHOWN: usize = 16;

/// The answer to `why-here`.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct WhyHere {
    /// What is being explained.
    pub subject: Subject,
    /// What was folded, then the conditions that selected this code, then literals; each nearest first.
    pub known: Vec<Known>,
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

/// Something that the node needs and that the compiler did not know.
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
    /// The reason of its root cause, such as `effect(args.count)`.
    pub reason: String,
    /// The root cause.
    pub cause: NodeId,
    /// Of the root cause.
    pub place: Place,
}

/// Explains a node of a function: of machine code, or of a checked one that the evaluator runs.
pub fn why_here(graph: &Graph, function: NodeId, node: NodeId) -> WhyHere {
    let in_scope = graph.variables_in_scope(function, node).into_iter();
    let by_name = in_scope.map(|variable| (graph.name_text(variable), graph.checked(variable)));
    let visible: FxHashMap<_, _> = by_name.collect();

    let mut bodies = Bodies::new(graph);
    let is_checked = graph.checked(function) == function;
    let (function, node) = if is_checked {
        (graph.working_code(function), bodies.current(node))
    } else {
        (function, node)
    };
    let found = reliance(
        &mut bodies,
        node,
        &selecting_conditions(graph, function, node),
    );

    let mut roots = FxHashMap::default();
    let mut input = |node: NodeId, is_variable: bool| {
        let root = Step::of(graph, root_cause(graph, node, &mut roots));
        let text = Step::of(graph, node).text;
        let is_from_parameter = root.node != node && graph.op(root.node) == Op::Param;
        Input {
            node,
            variable: is_variable.then(|| text.clone()),
            text,
            value: None,
            reason: if is_from_parameter {
                format!("unknown (parameter {})", root.text)
            } else {
                root.reason
            },
            cause: root.node,
            place: root.place,
        }
    };
    let mut variables = found.variables;
    variables.retain(|&it| visible.get(graph.name_text(it)) == Some(&graph.checked(it)));
    let mut inputs = Vec::from_iter(variables.into_iter().map(|node| input(node, true)));
    inputs.extend(found.sources.into_iter().map(|node| input(node, false)));
    WhyHere {
        subject: Subject {
            node,
            text: excerpt(graph, node),
            status: status(graph, node),
            place: Place::of(graph, node),
        },
        known: found.known,
        inputs,
        is_compile_time: false,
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

/// A node's state, with its value or the first thing that it waits for.
pub(crate) fn status(graph: &Graph, node: NodeId) -> String {
    let state = state_name(graph.state(node));
    if let Some(value) = value_text(graph, node) {
        return format!("{state} = {value}");
    }
    match graph.reason(node) {
        None => state.to_owned(),
        Some(Reason::Unknown(None)) => format!("{state}, {}", Step::of(graph, node).reason),
        Some(Reason::Unknown(Some(dep))) => {
            let mut chain = dependencies(graph, dep);
            let is_landmark = |&it: &NodeId| {
                let is_named = graph.op(it).is_variable() && !graph.is_hidden(it);
                is_named || !matches!(graph.reason(it), Some(Reason::Unknown(Some(_))))
            };
            let awaited = chain.find(is_landmark).unwrap_or(dep);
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

/// The known conditions without which a node would not run, innermost first: those of the choices
/// around it, and of earlier ones whose dropped branch would have left.
fn selecting_conditions(graph: &Graph, function: NodeId, node: NodeId) -> Vec<NodeId> {
    let condition = |choice: NodeId| {
        let was_selected = graph
            .derive(choice)
            .is_some_and(|it| it.rule == Rule::Select);
        let condition = *graph.inputs(choice).first()?;
        let is_choice = was_selected && !graph.op(choice).is_constant();
        (is_choice && graph.state(condition) == State::Known).then_some(condition)
    };
    let mut conditions = Vec::new();
    for pair in graph
        .path(function, node)
        .unwrap_or_default()
        .windows(2)
        .rev()
    {
        let (user, inner) = (pair[0], pair[1]);
        conditions.extend(condition(user).filter(|&condition| condition != inner));
        if graph.op(user) == Op::Block {
            let earlier = graph.inputs(user).iter().take_while(|&&it| it != inner);
            let guards = earlier.filter_map(|&guard| Some((guard, condition(guard)?)));
            let guards = guards.filter(|&(guard, _)| dropped_an_exit(graph, guard));
            conditions.extend(Vec::from_iter(guards).into_iter().rev().map(|(_, it)| it));
        }
    }
    conditions
}

/// Whether a branch that a choice lost holds a way out of the block around it.
fn dropped_an_exit(graph: &Graph, choice: NodeId) -> bool {
    let kept = graph.inputs(choice).get(1).map(|&kept| graph.checked(kept));
    let branches = graph.inputs(graph.checked(choice)).iter().skip(1);
    branches
        .filter(|&&branch| Some(branch) != kept)
        .flat_map(|&branch| graph.descendants(branch))
        .any(|node| matches!(graph.op(node), Op::Return | Op::Break | Op::Continue))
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

    /// The answer as whole lines. Without `all`, a long list is cut with a count.
    pub fn render(&self, all: bool) -> String {
        let limit = if all { usize::MAX } else { ROWS_SHOWN };
        let Subject {
            node,
            text,
            status,
            place,
        } = &self.subject;
        let mut output = format!("{place}   {text}   {node} {status}\n");
        let known = Vec::from_iter(most_telling(&self.known, limit).map(Known::row));
        push_section(
            &mut output,
            "known at compile time",
            &known,
            self.known.len(),
        );
        let inputs = Vec::from_iter(self.inputs.iter().take(limit).map(Input::row));
        let title = if self.is_compile_time {
            "known in this call, which ran at compile time"
        } else {
            "known at run time"
        };
        push_section(&mut output, title, &inputs, self.inputs.len());
        output
    }
}

impl Input {
    fn row(&self) -> [String; 4] {
        let label = match &self.value {
            Some(value) => format!("{} = {value}", self.text),
            None => cell(&self.text),
        };
        let (cause, place) = (self.cause.to_string(), self.place.to_string());
        [label, self.reason.clone(), cause, place]
    }
}

/// At most `limit` values, in order. The conditions are the last to go.
fn most_telling(known: &[Known], limit: usize) -> impl Iterator<Item = &Known> {
    let mut positions = Vec::from_iter(0..known.len());
    positions.sort_by_key(|&position| !known[position].is_condition);
    positions.truncate(limit);
    positions.sort_unstable();
    positions.into_iter().map(|position| &known[position])
}

fn push_section<const N: usize>(output: &mut String, title: &str, rows: &[[String; N]], of: usize) {
    *output += title;
    *output += if rows.is_empty() {
        "\n  nothing\n"
    } else {
        "\n"
    };
    push_rows(output, "  ", rows);
    if of > rows.len() {
        let more = of - rows.len();
        *output += &format!("  ... and {more} more; `why-here --all` lists them\n");
    }
}
