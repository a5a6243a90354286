//! Under which conditions a run comes to a node: within one function, and from `main` through calls.

use resid_graph::{Graph, NodeId, Op, UnaryOp, Value};
use rustc_hash::FxHashMap;
use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::rc::Rc;

/// A condition is looked into for so many levels.
const MAX_DEPTH: usize = 8;

/// Something that must hold at run time.
#[derive(Clone, Copy)]
enum Condition {
    Is(NodeId, bool),
    /// A subject, and the pattern that it matches.
    Matches(NodeId, NodeId),
    Fails(NodeId),
    /// This loop has a round.
    Repeats(NodeId),
    /// Control passes on from this node, which may also leave.
    Passes(NodeId),
}

/// One step of a way through the program.
#[derive(Clone, Copy)]
enum Step {
    If(Condition),
    Call(NodeId),
}

/// A way through the program. Ways share their beginnings.
#[derive(Clone, Default)]
pub struct Route {
    last: Option<Rc<(Step, Route)>>,
    pub condition_count: usize,
    /// One of its conditions never holds.
    is_barred: bool,
}

impl Route {
    fn then(&self, step: Step) -> Self {
        Self {
            last: Some(Rc::new((step, self.clone()))),
            condition_count: self.condition_count + usize::from(matches!(step, Step::If(_))),
            is_barred: self.is_barred,
        }
    }

    fn provided(&self, graph: &Graph, condition: Condition) -> Self {
        let mut route = self.then(Step::If(condition));
        if let Condition::Is(node, truth) = condition {
            route.is_barred |= certain_truth(graph, node, MAX_DEPTH) == Some(!truth);
        }
        route
    }

    /// The last first.
    fn steps(&self) -> impl Iterator<Item = Step> {
        let links = std::iter::successors(self.last.as_deref(), |link| link.1.last.as_deref());
        links.map(|link| link.0)
    }

    /// The calls that it makes, the last first.
    pub fn calls(&self) -> impl Iterator<Item = NodeId> {
        self.steps().filter_map(|step| match step {
            Step::Call(call) => Some(call),
            Step::If(_) => None,
        })
    }

    /// Its conditions in words, the last first.
    pub fn conditions(&self, graph: &Graph) -> impl Iterator<Item = String> {
        self.steps().filter_map(|step| {
            let Step::If(condition) = step else {
                return None;
            };
            let (node, verb) = match condition {
                Condition::Is(node, truth) => (node, format!("is {truth}")),
                Condition::Matches(node, it) => (node, format!("matches {}", graph.quote(it))),
                Condition::Fails(node) => (node, "has no value".to_owned()),
                Condition::Repeats(node) => (node, "has a round".to_owned()),
                Condition::Passes(node) => (node, "does not leave early".to_owned()),
            };
            Some(format!(
                "{} {verb} ({})",
                graph.quote(node),
                graph.place(node)
            ))
        })
    }
}

/// For each wanted node that a run of `entry` can come to by calls, its way with the fewest conditions.
pub fn from_entry(
    graph: &Graph,
    entry: NodeId,
    is_wanted: impl Fn(NodeId) -> bool,
) -> FxHashMap<NodeId, Route> {
    let start = graph.code_of(entry);
    let (mut found, mut best) = (FxHashMap::default(), FxHashMap::default());
    best.insert(start, Route::default());
    let mut pending = BinaryHeap::from([Reverse((0, start))]);
    while let Some(Reverse((count, code))) = pending.pop() {
        let route = best[&code].clone();
        if route.condition_count < count {
            continue;
        }
        walk(graph, code, &route, &mut |node, route| {
            if route.is_barred {
                return;
            }
            if is_wanted(node) {
                found.insert(node, route.clone());
            } else if let (Op::Call, Some(callee)) = (graph.op(node), graph.def(node)) {
                let (callee, count) = (graph.code_of(callee), route.condition_count);
                if best
                    .get(&callee)
                    .is_none_or(|it: &Route| count < it.condition_count)
                {
                    best.insert(callee, route.then(Step::Call(node)));
                    pending.push(Reverse((count, callee)));
                }
            }
        });
    }
    found
}

/// Whether every call of a function comes to a node, short of an abort.
pub fn is_unconditional(graph: &Graph, function: NodeId, target: NodeId) -> bool {
    let mut is_certain = false;
    walk(graph, function, &Route::default(), &mut |node, route| {
        is_certain |= graph.span(node) == graph.span(target) && route.condition_count == 0;
    });
    is_certain
}

/// How control may leave a node other than by its end.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Exit {
    #[default]
    None,
    Loop,
    Function,
}

fn walk(graph: &Graph, node: NodeId, route: &Route, visit: &mut dyn FnMut(NodeId, &Route)) -> Exit {
    let (op, mut exit, mut onward) = (graph.op(node), Exit::None, route.clone());
    let has_arms = matches!(op, Op::If | Op::Match);
    for (position, &input) in graph.inputs(node).iter().enumerate() {
        let within = match condition_of(graph, node, position) {
            Some(condition) => onward.provided(graph, condition),
            None => onward.clone(),
        };
        let leaves = walk(graph, input, &within, visit);
        if leaves != Exit::None && (position == 0 || !has_arms) {
            onward = onward.provided(graph, passing(graph, input));
        }
        exit = exit.max(leaves);
    }
    visit(node, &onward);
    match op {
        Op::Return | Op::Try => Exit::Function,
        Op::Discard if graph.is_tail_call(graph.sole_input(node)) => Exit::Function,
        Op::Break | Op::Continue => Exit::Loop,
        _ if op.is_loop() && exit == Exit::Loop => Exit::None,
        _ => exit,
    }
}

/// What must hold for the input at a position to run, once its user has begun.
fn condition_of(graph: &Graph, user: NodeId, position: usize) -> Option<Condition> {
    let inputs = graph.inputs(user);
    let subject = inputs[0];
    Some(match graph.op(user) {
        _ if position == 0 => return None,
        Op::If | Op::And | Op::While => Condition::Is(subject, position == 1),
        Op::Or => Condition::Is(subject, false),
        Op::OrElse => Condition::Fails(subject),
        Op::Match if inputs.len() > 2 => {
            Condition::Matches(subject, graph.arm(inputs[position]).pattern)
        }
        Op::ForEach | Op::ForRange { .. } if position + 1 == inputs.len() => {
            Condition::Repeats(user)
        }
        _ => return None,
    })
    .filter(|condition| !always_holds(graph, *condition))
}

/// The outcome of a condition that has only one. `input || true` is not folded, as `input` must run.
fn certain_truth(graph: &Graph, node: NodeId, depth: usize) -> Option<bool> {
    let of = |part| certain_truth(graph, part, depth.checked_sub(1)?);
    match (graph.value(node), graph.op(node), graph.inputs(node)) {
        (Some(&Value::Bool(truth)), ..) => Some(truth),
        (_, op @ (Op::Or | Op::And), &[left, right]) => {
            let (sides, decisive) = ([of(left), of(right)], op == Op::Or);
            let is_decided = sides.contains(&Some(decisive));
            is_decided.then_some(decisive).or(sides[0].and(sides[1]))
        }
        (_, Op::Unary(UnaryOp::Not), &[operand]) => of(operand).map(|truth| !truth),
        (_, Op::Pass | Op::Bind, &[operand]) => of(operand),
        (_, Op::Local, _) => of(graph.def(node)?),
        _ => None,
    }
}

fn always_holds(graph: &Graph, condition: Condition) -> bool {
    let number = |node| graph.value(node)?.to_i128();
    match condition {
        Condition::Is(node, truth) => certain_truth(graph, node, MAX_DEPTH) == Some(truth),
        Condition::Repeats(node) if graph.op(node) == Op::ForEach => {
            let list = graph.value(graph.subject(node));
            list.is_some_and(|list| !list.parts().is_empty())
        }
        Condition::Repeats(node) => {
            let counted = graph.range_loop(node);
            let bounds = number(counted.start).zip(number(counted.end));
            bounds.is_some_and(|(start, end)| start < end)
        }
        _ => false,
    }
}

/// What must hold for control to pass on from a node that may leave.
fn passing(graph: &Graph, node: NodeId) -> Condition {
    if let (Op::If, &[condition, then]) = (graph.op(node), graph.inputs(node))
        && let Some(&last) = graph.inputs(then).last()
        && matches!(graph.op(last), Op::Return | Op::Break | Op::Continue)
    {
        return Condition::Is(condition, false);
    }
    Condition::Passes(node)
}
