//! Picks from the known values those that a reader cannot see in the source, each once.
//!
//! A value is handed on through names, parentheses, baked-in arguments and chosen branches. All the
//! nodes on that way make one row: their names, and the expression that computed the value.

use resid_graph::{Graph, NodeId, Op, Rule, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::bodies::Bodies;
use crate::describe::{Place, value_type};
use crate::forms::{construct, is_baked, is_named_variable, is_wrapper, only_holds, variable_read};
use crate::known::Known;

/// A row gives no more names than these.
const NAMES_SHOWN: usize = 3;

/// The telling rows for these known values, in their order.
pub(super) fn digest(bodies: &mut Bodies, known: &[Known]) -> Vec<Known> {
    let graph = bodies.graph;
    let mut rows = Vec::<Known>::new();
    // For each node on a way, the position of its row, if it has one.
    let mut row_of = FxHashMap::<NodeId, Option<usize>>::default();
    for first in known {
        let mut way = Vec::new();
        let mut next = Some(first.node);
        while let Some(node) = next.filter(|node| !row_of.contains_key(node)) {
            row_of.insert(node, None);
            way.push(node);
            next = handed_by(bodies, node);
        }
        let variables = way.iter().filter(|&&it| is_named_variable(graph, it));
        let mut names = first.names.clone();
        names.extend(variables.map(|&it| graph.name_text(it).to_owned()));
        let position = next.and_then(|met| row_of[&met]).or_else(|| {
            rows.push(row(graph, first, &way, !names.is_empty())?);
            Some(rows.len() - 1)
        });
        let Some(position) = position else {
            continue;
        };
        row_of.extend(way.into_iter().map(|node| (node, Some(position))));
        let row = &mut rows[position];
        row.is_condition |= first.is_condition;
        for name in names {
            if row.names.len() < NAMES_SHOWN && !row.names.contains(&name) {
                row.names.push(name);
            }
        }
    }
    let mut seen = FxHashSet::default();
    rows.retain(|row| seen.insert((row.value.clone(), row.labels().join(" "))));
    rows
}

/// The node from which this one has its value unchanged.
fn handed_by(bodies: &mut Bodies, node: NodeId) -> Option<NodeId> {
    let graph = bodies.graph;
    let op = graph.op(construct(graph, node));
    let chooses = matches!(op, Op::Select | Op::Match | Op::Arm | Op::ValueBlock);
    let holds = matches!(op, Op::Pass | Op::FieldInit(_) | Op::Field(_) | Op::Const);
    // The payload of a pattern can have the type of its whole.
    if !(chooses || holds || op.is_variable() && op != Op::Binder) {
        return None;
    }
    let giver = bodies.used_by(node).pop()?;
    let giver = bodies.current(giver);
    let is_same =
        graph.value(giver).is_some() && value_type(graph, giver) == value_type(graph, node);
    is_same.then_some(giver)
}

/// The row for a way, without its names; none if the source shows all that it would say.
fn row(graph: &Graph, first: &Known, way: &[NodeId], has_names: bool) -> Option<Known> {
    let computed = way.iter().rfind(|&&node| is_computed(graph, node));
    if let Some(&computed) = computed {
        return Known::of(graph, computed);
    }
    let &end = way.last().filter(|_| has_names)?;
    if matches!(graph.value(end), Some(Value::Closure(..))) {
        return None;
    }
    let is_passed = way.iter().any(|&node| is_baked(graph, node));
    Some(Known {
        text: first.value.clone(),
        rule: if is_passed {
            Rule::Specialize.name()
        } else {
            first.rule
        },
        place: Place::of(graph, end),
        names: Vec::new(),
        ..first.clone()
    })
}

/// Whether a node is an expression whose text does not show its value.
fn is_computed(graph: &Graph, node: NodeId) -> bool {
    let is_expression = graph.op(node).is_constant() && !is_wrapper(graph, node);
    let is_lambda = graph.op(construct(graph, node)) == Op::MakeClosure;
    is_expression
        && !is_lambda
        && variable_read(graph, node).is_none()
        && !is_spelled_out(graph, graph.origin(node))
}

fn is_spelled_out(graph: &Graph, written: NodeId) -> bool {
    let mut pending = vec![written];
    while let Some(node) = pending.pop() {
        if !only_holds(graph, node) {
            return false;
        }
        pending.extend(graph.operands(node));
    }
    true
}
