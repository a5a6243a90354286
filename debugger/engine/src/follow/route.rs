//! Walks from an expression to what gave a part of its value.

use std::cell::Cell;

use resid_graph::{FAILURE_VARIANT, Graph, NodeId, Op, Rule, SUCCESS_VARIANT, Value};

use super::collections::{self, Taken};
use super::path::{Next, Path, Reached, Selector};
use super::scope::Scope;

/// A route that looks into calls gives up after so many of them, or so deep within them.
const MOST_CALLS: u32 = 200;
const MOST_DEPTH: u32 = 8;

#[derive(Clone, Copy)]
pub(crate) struct Route<'a> {
    scope: &'a Scope<'a>,
    graph: &'a Graph,
    extent: Extent<'a>,
}

/// How far a route goes.
#[derive(Clone, Copy)]
enum Extent<'a> {
    /// To what ran at another stop than this.
    Statement(NodeId),
    /// To a parameter: through all bindings, and through calls that pass an argument on.
    Activation { depth: u32, calls: &'a Cell<u32> },
}

/// What some statements may return.
struct Exits {
    result: Reached,
    may_go_on: bool,
}

impl<'a> Route<'a> {
    /// A route within one stop.
    pub fn within(scope: &'a Scope, statement: NodeId) -> Self {
        Self {
            scope,
            graph: scope.atlas.graph,
            extent: Extent::Statement(statement),
        }
    }

    /// Whether a part of a node's value is that same part of a parameter.
    pub fn passes_on(scope: &Scope, node: NodeId, param: NodeId, path: &Path) -> bool {
        let (depth, calls) = (0, &Cell::new(0));
        let route = Route {
            extent: Extent::Activation { depth, calls },
            ..Route::within(scope, node)
        };
        route.walk(node, path.clone()) == Next::Variable(param).with(path.clone())
    }

    pub fn walk(&self, node: NodeId, path: Path) -> Reached {
        let graph = self.graph;
        if graph.is_stop(node) && !self.includes(node) {
            return Next::Inner(node).with(path);
        }
        let (op, inputs) = (graph.op(node), graph.inputs(node));
        let is_implicit = || graph.derive(node).map(|it| it.rule) == Some(Rule::Elaborate);
        match (op, path.first().cloned()) {
            (Op::Local, _) => self.read(graph.def(node).unwrap_or(node), path),
            (Op::Pass | Op::Runtime | Op::FieldInit(_), _) => self.walk(inputs[0], path),
            (Op::Convert, _) if is_implicit() => self.walk(inputs[0], path),
            (Op::ValueBlock, _) => self.walk(graph.sequence(node).last, path),
            (Op::Arm, _) => self.walk(graph.arm(node).body, path),
            (Op::Try, _) => self.walk(inputs[0], path.behind(Selector::SUCCESS)),
            (Op::Field(index), _) => {
                self.walk(inputs[0], path.behind(Selector::Member(0, index as usize)))
            }
            (Op::OrElse, _) => {
                let choice = graph.or_else(node);
                let found = self.walk(choice.subject, path.clone().behind(Selector::SUCCESS));
                let results = vec![found, self.walk(choice.fallback, path.clone())];
                self.decide(node, results, path)
            }
            (Op::If | Op::Match | Op::Select, _) => {
                let branches = graph.after_subject(node).iter();
                let results = branches.map(|&branch| self.walk(branch, path.clone()));
                self.decide(node, results.collect(), path)
            }
            (Op::Return | Op::Break | Op::Continue, _) => Next::Impossible(node).with(path),
            (Op::Record, Some(Selector::Member(_, index))) => {
                let is_wanted = |&&it: &&NodeId| graph.op(it) == Op::FieldInit(index as u32);
                let field = inputs.iter().find(is_wanted);
                self.walk(*field.expect("each field is given"), path.rest())
            }
            (Op::Variant(made), Some(Selector::Member(wanted, _))) if made != wanted => {
                Next::Impossible(node).with(path)
            }
            (Op::Variant(_) | Op::MakeClosure, Some(Selector::Member(_, index))) => {
                match inputs.get(index) {
                    Some(&part) => self.walk(part, path.rest()),
                    None => Next::Impossible(node).with(path),
                }
            }
            (Op::Call | Op::CallClosure, _) => self.call(node, path),
            (Op::Spawn, Some(Selector::Member(SUCCESS_VARIANT, _))) => self.call(node, path.rest()),
            _ => match collections::taken(self.scope, node, path.clone()) {
                Some(Taken::From(input, path)) => self.walk(input, path),
                Some(Taken::New) => Next::Made(node).with(path),
                None => Next::Undecided(node).with(path),
            },
        }
    }

    fn includes(&self, stop: NodeId) -> bool {
        !matches!(self.extent, Extent::Statement(own) if own != stop)
    }

    fn read(&self, variable: NodeId, path: Path) -> Reached {
        let atlas = self.scope.atlas;
        let statement = atlas.statement(atlas.declaration(variable));
        match statement.is_some_and(|it| self.includes(it)) {
            true => self.bound(variable, path),
            false => Next::Variable(variable).with(path),
        }
    }

    /// Goes on in what a binding or a pattern gave a variable.
    pub fn bound(&self, variable: NodeId, path: Path) -> Reached {
        match self.scope.atlas.definition(variable) {
            Some((whole, part)) => self.walk(whole, part.into_iter().fold(path, Path::behind)),
            None => Next::Made(self.scope.atlas.declaration(variable)).with(path),
        }
    }

    /// The result of the branch that was taken. If all agree, nothing is computed.
    fn decide(&self, node: NodeId, mut results: Vec<Reached>, path: Path) -> Reached {
        let agreed = (results.iter().cloned()).reduce(|a, b| either(node, a, b));
        match agreed.filter(|it| it.next != Next::Undecided(node)) {
            Some(agreed) => agreed,
            None => match self.branch(node).filter(|&taken| taken < results.len()) {
                Some(taken) => results.swap_remove(taken),
                None => Next::Undecided(node).with(path),
            },
        }
    }

    /// The position of the branch that a choice takes, among its branches.
    fn branch(&self, node: NodeId) -> Option<usize> {
        let (graph, scope, subject) = (self.graph, self.scope, self.graph.subject(node));
        let holds = match (graph.op(node), graph.op(subject)) {
            (Op::Select, _) => true,
            (Op::OrElse, _) => scope.variant(subject)? == SUCCESS_VARIANT,
            (Op::Match, _) => {
                let pattern = Op::Pattern(scope.variant(subject)?);
                let mut arms = graph.matching(node).arms.iter();
                return arms.position(|&arm| {
                    [pattern, Op::Wildcard].contains(&graph.op(graph.arm(arm).pattern))
                });
            }
            (_, Op::Is) => {
                let test = graph.pattern_test(subject);
                graph.op(test.pattern) == Op::Pattern(scope.variant(test.subject)?)
            }
            _ => scope.value(subject)? == Value::Bool(true),
        };
        Some((!holds).into())
    }

    /// Goes on in what a function returned, whose last stop lay within the route's statement.
    pub fn returned(&self, statement: NodeId, result: Option<NodeId>, path: Path) -> Reached {
        let (graph, atlas) = (self.graph, self.scope.atlas);
        let may_fail = result.is_none() || path.first() != Some(&Selector::SUCCESS);
        let is_try = |&node: &NodeId| may_fail && graph.op(node) == Op::Try;
        let mut tries = Vec::from_iter(graph.descendants(statement).filter(is_try));
        tries.sort_by_key(|&node| graph.span(node).end);
        for (position, &node) in tries.iter().enumerate() {
            let subject = graph.sole_input(node);
            let is_last_way_out = result.is_none() && position + 1 == tries.len();
            let has_failed = || Some(self.scope.variant(subject)? == FAILURE_VARIANT);
            let fails = match self.is_reached(node, statement) {
                _ if is_last_way_out => Some(true),
                Some(true) => has_failed(),
                unreached => unreached,
            };
            match (fails, atlas.statement(node)) {
                (Some(false), _) => {}
                (Some(true), Some(stop)) => {
                    return Route::within(self.scope, stop).walk(subject, path);
                }
                _ => return Next::Undecided(node).with(path),
            }
        }
        match result {
            Some(result) => self.walk(result, path),
            None => Next::Undecided(statement).with(path),
        }
    }

    /// Whether the choices between a node and one around it lead to that node.
    pub fn is_reached(&self, node: NodeId, around: NodeId) -> Option<bool> {
        let (graph, atlas) = (self.graph, self.scope.atlas);
        let way = Vec::from_iter(atlas.outwards(node).take_while(|&it| it != around));
        for &inner in way.iter().rev() {
            let user = atlas.user(inner)?;
            let Some(position) = graph.after_subject(user).iter().position(|&it| it == inner)
            else {
                continue;
            };
            let runs = match graph.op(user) {
                Op::If | Op::Match | Op::And => self.branch(user)? == position,
                Op::OrElse | Op::Or => self.branch(user)? == 1,
                _ => true,
            };
            if !runs {
                return Some(false);
            }
        }
        Some(true)
    }

    fn call(&self, call: NodeId, path: Path) -> Reached {
        let (graph, unopened) = (self.graph, Next::Call(call).with(path.clone()));
        let (Extent::Activation { depth, calls }, Op::Call) = (self.extent, graph.op(call)) else {
            return unopened;
        };
        calls.set(calls.get() + 1);
        let callee = graph.checked(graph.call(call).callee);
        let may_fail = || graph.descendants(callee).any(|it| graph.op(it) == Op::Try);
        if depth == MOST_DEPTH
            || calls.get() > MOST_CALLS
            || (path.first() != Some(&Selector::SUCCESS) && may_fail())
        {
            return unopened;
        }
        let (scope, depth) = (&self.scope.of_call(call, callee), depth + 1);
        let extent = Extent::Activation { depth, calls };
        let (inside, body) = (
            Route {
                scope,
                graph,
                extent,
            },
            graph.body(callee),
        );
        let result = match graph.op(body) {
            Op::Block => inside.exits(body, &path).result,
            _ => inside.walk(body, path),
        };
        let is_read = |&param: &NodeId| result.next == Next::Variable(param);
        match graph.params(callee).iter().position(is_read) {
            Some(index) => self.walk(graph.call(call).arguments[index], result.path),
            None => unopened,
        }
    }

    fn exits(&self, statement: NodeId, path: &Path) -> Exits {
        let graph = self.graph;
        let going_on = |next: Next| Exits {
            result: next.with(path.clone()),
            may_go_on: true,
        };
        let mut all = going_on(Next::Impossible(statement));
        match (graph.op(statement), graph.inputs(statement)) {
            (Op::Return, &[value]) => {
                (all.result, all.may_go_on) = (self.walk(value, path.clone()), false);
            }
            (Op::Block, statements) => {
                for &inner in statements {
                    let Exits { result, may_go_on } = self.exits(inner, path);
                    all.result = either(statement, all.result, result);
                    all.may_go_on = may_go_on;
                    if !may_go_on {
                        break;
                    }
                }
            }
            _ if !(graph.descendants(statement)).any(|it| graph.op(it) == Op::Return) => {}
            (Op::If, [_, branches @ ..]) => match self.branch(statement) {
                Some(taken) => return branches.get(taken).map_or(all, |&it| self.exits(it, path)),
                None => {
                    all.may_go_on = branches.len() == 1;
                    for &branch in branches {
                        let Exits { result, may_go_on } = self.exits(branch, path);
                        all.result = either(statement, all.result, result);
                        all.may_go_on |= may_go_on;
                    }
                }
            },
            _ => return going_on(Next::Undecided(statement)),
        }
        all
    }
}

/// What is certain if one of two routes through a choice was taken.
fn either(choice: NodeId, a: Reached, b: Reached) -> Reached {
    match (a.next, b.next) {
        (Next::Impossible(_), _) => b,
        (_, Next::Impossible(_)) => a,
        _ if a == b => a,
        _ => Next::Undecided(choice).with(a.path),
    }
}
