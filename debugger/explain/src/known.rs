//! What a node relies on: a walk along operand and def edges, and back through every folding.
//!
//! Invariant: the walk stays within what the node uses. It stops at a called function, and enters
//! neither a branch that was dropped nor the other fields of a record whose one field was folded.

use std::collections::VecDeque;

use resid_graph::{Graph, Kind, NodeId, Op, Rule, State};
use rustc_hash::FxHashSet;
use serde::Serialize;

use crate::bodies::Bodies;
use crate::describe::{Place, brief, encloses, excerpt};
use crate::forms::{construct, folding, is_baked, is_wrapper, parts, projected, variable_read};
use crate::table::cell;
use crate::waiting::is_source;

/// What stands for a rule when the value is written out in the source.
const LITERAL: &str = "literal";

/// A value that the compiler knew, and how it came by it.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Known {
    /// The node that has the value.
    #[serde(rename = "id")]
    pub node: NodeId,
    /// As it prints, cut if it is long.
    pub value: String,
    /// Its type as Resid writes it.
    #[serde(rename = "type")]
    pub type_name: String,
    /// The source text that has this value.
    pub text: String,
    /// The rule that gave the value, or `literal`.
    pub rule: &'static str,
    /// Where that text starts.
    pub place: Place,
    /// Whether it is a condition that selected the code at hand.
    #[serde(rename = "condition")]
    pub is_condition: bool,
    /// Variables that have the value too, nearest first.
    #[serde(skip)]
    pub names: Vec<String>,
}

impl Known {
    /// Describes a node, if it has a value.
    pub fn of(graph: &Graph, node: NodeId) -> Option<Self> {
        let derive = graph.derive(node).filter(|it| it.rule.is_reduction());
        // The read that fills a closure has the text of the whole lambda.
        let variable = variable_read(graph, node);
        Some(Self {
            node,
            value: brief(graph, graph.value(node)?, graph.ty(node)),
            type_name: graph.types.text(graph.ty(node)),
            text: variable.map_or_else(|| excerpt(graph, node), |it| graph.name_text(it).into()),
            rule: derive.map_or(LITERAL, |derive| derive.rule.name()),
            place: Place::of(graph, node),
            is_condition: false,
            names: Vec::new(),
        })
    }

    /// What its rule did, in words; nothing for a literal.
    pub fn how(&self, graph: &Graph) -> Option<&'static str> {
        let derive = graph.derive(self.node).filter(|_| !self.is_literal());
        derive.map(|derive| folded_how(derive.rule))
    }

    fn is_literal(&self) -> bool {
        self.rule == LITERAL
    }

    /// Its names, and then its text unless that only repeats a name or the value.
    pub fn labels(&self) -> Vec<&str> {
        let mut labels = Vec::from_iter(self.names.iter().map(String::as_str));
        let repeats = labels.contains(&self.text.as_str()) || self.text == self.value;
        if labels.is_empty() || !repeats {
            labels.push(&self.text);
        }
        labels
    }

    /// Its cells in a table.
    pub(crate) fn row(&self) -> [String; 6] {
        let remark = if self.is_condition {
            "selected this code"
        } else {
            ""
        };
        [
            self.value.clone(),
            Vec::from_iter(self.labels().into_iter().map(cell)).join(" = "),
            self.rule.to_owned(),
            self.node.to_string(),
            self.place.to_string(),
            remark.to_owned(),
        ]
    }
}

/// What a rule did to give a value, in words.
pub(crate) fn folded_how(rule: Rule) -> &'static str {
    match rule {
        Rule::Known => "the name is bound to a known value",
        Rule::Beta => "the compiler ran the call on its known arguments",
        Rule::Eval => "the compiler ran the builtin on its known arguments",
        Rule::Select => "a known condition chose a known branch",
        Rule::Unwrap => "the payload of a known `Some` or `Ok`",
        Rule::Interpolate => "every hole is known",
        Rule::Concat => "neighbouring known pieces were joined",
        Rule::Specialize => "one case of a choice between known values",
        _ => "computed from known operands",
    }
}

/// The known values from which this one came directly: its children in a tree of derivation.
pub fn derived_from(graph: &Graph, node: NodeId) -> Vec<Known> {
    let mut bodies = Bodies::new(graph);
    let mut walk = Walk::new(&mut bodies, Extent::OneStep);
    walk.seen.insert(node);
    let start = Visit {
        is_folded_away: true,
        ..Visit::of(node)
    };
    walk.enter(start);
    walk.finish().known
}

/// What a walk found, nearest first, but literals last.
#[derive(Default)]
pub(crate) struct Reliance {
    pub known: Vec<Known>,
    /// The variables that have their values only at run time.
    pub variables: Vec<NodeId>,
    /// The nodes under the start itself that wait for a reason of their own, and give a result.
    pub sources: Vec<NodeId>,
}

/// All that a node relies on, given the known conditions that selected it.
pub(crate) fn reliance(bodies: &mut Bodies, node: NodeId, conditions: &[NodeId]) -> Reliance {
    let mut walk = Walk::new(bodies, Extent::Whole);
    walk.pending.push_back(Visit::of(node));
    walk.drain();
    walk.pending
        .extend(conditions.iter().map(|&condition| Visit {
            is_condition: true,
            ..Visit::of(condition)
        }));
    walk.finish()
}

#[derive(Clone, Copy, PartialEq)]
enum Extent {
    /// Everything, without the literals that a listed value's own text shows.
    Whole,
    /// The nearest known values on each path, literals included.
    OneStep,
}

/// A node to visit, and how the walk came to it.
#[derive(Clone, Copy)]
struct Visit {
    node: NodeId,
    /// Under a constant.
    is_folded_away: bool,
    is_condition: bool,
    /// Reached from the start by operands alone.
    is_own: bool,
    /// Its user drops it.
    is_unused: bool,
    /// The parameter whose default it is.
    default_of: Option<NodeId>,
}

impl Visit {
    fn of(node: NodeId) -> Self {
        Self {
            node,
            is_folded_away: false,
            is_condition: false,
            is_own: true,
            is_unused: false,
            default_of: None,
        }
    }
}

struct Walk<'a, 'g> {
    bodies: &'a mut Bodies<'g>,
    extent: Extent,
    pending: VecDeque<Visit>,
    seen: FxHashSet<NodeId>,
    found: Reliance,
}

impl<'a, 'g> Walk<'a, 'g> {
    fn new(bodies: &'a mut Bodies<'g>, extent: Extent) -> Self {
        Self {
            bodies,
            extent,
            pending: VecDeque::new(),
            seen: FxHashSet::default(),
            found: Reliance::default(),
        }
    }

    fn finish(mut self) -> Reliance {
        self.drain();
        // The source shows its literals anyway.
        self.found.known.sort_by_key(Known::is_literal);
        self.found
    }

    fn drain(&mut self) {
        while let Some(visit) = self.pending.pop_front() {
            let node = self.bodies.current(visit.node);
            if self.seen.insert(node) {
                self.visit(Visit { node, ..visit });
            }
        }
    }

    fn visit(&mut self, visit: Visit) {
        let (graph, node) = (self.bodies.graph, visit.node);
        let op = graph.op(node);
        if is_baked(graph, node) || op.is_constant() && !is_wrapper(graph, node) {
            return self.list(visit);
        }
        if graph.state(node) != State::Known {
            if visit.is_folded_away {
                return;
            } else if op.is_variable() {
                self.found.variables.push(node);
            } else if visit.is_own && !visit.is_unused && is_source(graph, node) {
                self.found.sources.push(node);
            }
        }
        self.enter(visit);
    }

    fn list(&mut self, visit: Visit) {
        let graph = self.bodies.graph;
        let Some(mut known) = Known::of(graph, visit.node) else {
            return;
        };
        known.is_condition = visit.is_condition;
        let param = visit.default_of.map(|it| graph.name_text(it).to_owned());
        known.names.extend(param);
        let is_shown_already = visit.is_folded_away && self.extent == Extent::Whole;
        let is_written = graph.kind(graph.origin(visit.node)) == Kind::Lit;
        if !known.is_literal() || is_written && !is_shown_already {
            self.found.known.push(known);
        }
        if self.extent == Extent::Whole {
            self.enter(Visit {
                is_folded_away: true,
                is_condition: false,
                ..visit
            });
        }
    }

    /// Queues the nodes that this one uses.
    fn enter(&mut self, visit: Visit) {
        let (graph, node) = (self.bodies.graph, visit.node);
        let construct = construct(graph, node);
        let op = graph.op(construct);
        let is_reference = op.is_variable() || op == Op::Local || op.is_constant();
        let is_operand = op == Op::Bind || !is_reference && projected(graph, node).is_none();
        let defaults = defaults(graph, construct);
        let next = match op {
            // It is the record that has a live value to show, and not the field's initialiser.
            Op::Field(_) if graph.state(node) != State::Known => parts(graph, node),
            _ => self.bodies.used_by(node),
        };
        let next = next
            .into_iter()
            .filter(|&part| !is_fixed_text(graph, node, part));
        let visits = next.map(|part| Visit {
            node: part,
            is_own: visit.is_own && is_operand,
            is_unused: matches!(op, Op::Discard | Op::Block),
            // The text of such a call does not show all of its arguments, so they are listed.
            is_folded_away: visit.is_folded_away && defaults.is_empty(),
            default_of: defaults.iter().find(|it| it.0 == part).map(|it| it.1),
            ..visit
        });
        if is_wrapper(graph, node) {
            visits.for_each(|visit| self.pending.push_front(visit));
        } else {
            self.pending.extend(visits);
        }
    }
}

/// Whether a part is the fixed text of an f-string, which is no value that anyone wonders about.
pub(crate) fn is_fixed_text(graph: &Graph, user: NodeId, part: NodeId) -> bool {
    let user = construct(graph, user);
    let is_literal = graph.op(part) == Op::Const && folding(graph, part).is_none();
    graph.op(user) == Op::Join && graph.kind(user) == Kind::FStr && is_literal
}

/// The arguments that a call leaves to their defaults, each with its parameter.
fn defaults(graph: &Graph, call: NodeId) -> Vec<(NodeId, NodeId)> {
    // In a failed build a call may mean a function that was never checked.
    let is_called = |&callee: &NodeId| graph.op(call) == Op::Call && graph.op(callee).is_function();
    let Some(callee) = graph.def(call).filter(is_called) else {
        return Vec::new();
    };
    let arguments = graph.inputs(call).iter().copied();
    let passed = arguments.zip(graph.params(callee).iter().copied());
    let is_default = |&(argument, param): &_| encloses(graph.span(param), graph.span(argument));
    passed.filter(is_default).collect()
}
