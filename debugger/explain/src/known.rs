//! What a node relies on: a walk along operand and def edges, and back through every folding.
//!
//! Invariant: the walk stays within what the node uses. It stops at a called function, and enters
//! neither a branch that was dropped nor the other fields of a record whose one field was folded.

use std::collections::VecDeque;

use resid_graph::{Graph, Kind, NodeId, Op, Rule, State};
use rustc_hash::FxHashSet;
use serde::Serialize;

use crate::bodies::{Bodies, construct, folding, parts};
use crate::describe::{Place, brief, excerpt};
use crate::table::cell;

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

    /// Its cells in a table.
    pub(crate) fn row(&self) -> [String; 6] {
        let remark = if self.is_condition {
            "selected this code"
        } else {
            ""
        };
        [
            self.value.clone(),
            cell(&self.text),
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
}

impl Visit {
    fn of(node: NodeId) -> Self {
        Self {
            node,
            is_folded_away: false,
            is_condition: false,
            is_own: true,
            is_unused: false,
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
        let is_baked = matches!(op, Op::Param | Op::Capture)
            && graph
                .derive(node)
                .is_some_and(|it| it.rule == Rule::Specialize);
        if is_baked && graph.value(node).is_some() || op.is_constant() && !is_wrapper(graph, node) {
            return self.list(visit);
        }
        if graph.state(node) != State::Known {
            if visit.is_folded_away {
                return;
            } else if op.is_variable() {
                self.found.variables.push(node);
            } else if visit.is_own && !visit.is_unused && crate::cause::is_source(graph, node) {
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
        let (next, is_operand) = if op.is_variable() {
            (self.bodies.feeders(construct), op == Op::Bind)
        } else if op == Op::Local || op.is_constant() {
            let is_read = op == Op::Local || folding(graph, construct).is_some();
            let variable = graph.def(construct).filter(|_| is_read);
            (Vec::from_iter(variable), false)
        } else if let Some(value) = projected(graph, node) {
            (vec![value], false)
        } else {
            (parts(graph, node), true)
        };
        // The fixed text of an f-string is no value that anyone wonders about.
        let is_fixed_text = |part: NodeId| {
            let is_literal = graph.op(part) == Op::Const && folding(graph, part).is_none();
            op == Op::Join && graph.kind(construct) == Kind::FStr && is_literal
        };
        let next = next.into_iter().filter(|&part| !is_fixed_text(part));
        let visits = next.map(|part| Visit {
            node: part,
            is_own: visit.is_own && is_operand,
            is_unused: matches!(op, Op::Discard | Op::Block),
            ..visit
        });
        if is_wrapper(graph, node) {
            visits.for_each(|visit| self.pending.push_front(visit));
        } else {
            self.pending.extend(visits);
        }
    }
}

/// Whether a node has no value of its own to list: parentheses, a plain hole, or an implicit step
/// such as a conversion.
fn is_wrapper(graph: &Graph, node: NodeId) -> bool {
    let construct = construct(graph, node);
    match graph.op(construct) {
        Op::Pass | Op::FieldInit(_) => true,
        Op::Format => graph.op(node) != Op::FoldedCall && graph.name(construct).is_none(),
        _ => {
            graph.op(node).is_constant()
                && variable_read(graph, node).is_none()
                && is_implicit(graph, node)
        }
    }
}

/// Whether checking added a node as a step of an expression, whose text it then does not stand for.
fn is_implicit(graph: &Graph, node: NodeId) -> bool {
    let helper = graph.checked(node);
    let derive = graph
        .derive(helper)
        .filter(|it| it.rule != Rule::Instantiate);
    let Some(whole) = derive.map(|derive| derive.from) else {
        return false;
    };
    let is_result = graph.op(whole) == Op::Pass && graph.inputs(whole) == [helper];
    // As each call gets of a default argument.
    let is_duplicate = (graph.kind(helper), graph.name(helper), graph.ty(helper))
        == (graph.kind(whole), graph.name(whole), graph.ty(whole));
    !is_result && !is_duplicate
}

/// The named variable whose value a constant is, by the rule `known`.
fn variable_read(graph: &Graph, node: NodeId) -> Option<NodeId> {
    let is_read = folding(graph, node)?.rule == Rule::Known;
    graph
        .def(node)
        .filter(|&variable| is_read && !graph.is_hidden(variable))
}

/// For a constant that is a field of a run-time record, the expression that set that field.
fn projected(graph: &Graph, node: NodeId) -> Option<NodeId> {
    let read = folding(graph, node)?.from;
    let Op::Field(index) = graph.op(read) else {
        return None;
    };
    let holder = |&node: &NodeId| match graph.op(node) {
        Op::Local => graph.def(node),
        Op::Bind | Op::Pass => graph.inputs(node).first().copied(),
        _ => None,
    };
    let holders = std::iter::successors(graph.inputs(read).first().copied(), holder);
    let record = holders.take(graph.len()).last()?;
    let mut fields = graph.inputs(record).iter().copied();
    fields.find(|&field| graph.op(record) == Op::Record && graph.op(field) == Op::FieldInit(index))
}
