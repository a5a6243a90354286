//! Updates that cannot be done in place: which of them repeat, why each is so, and what would avoid it.

use resid_graph::{Fact, Graph, Keeper, NodeId, Op, Sharing, Type, TypeId};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::bodies::Bodies;
use crate::body::Body;
use crate::describe::{Place, excerpt};

/// An update, or a call that leads to one, whose old value is still needed.
#[derive(Clone, Copy)]
pub(crate) struct Shared {
    pub site: NodeId,
    pub sharing: Sharing,
}

impl Shared {
    /// Those at one node.
    pub fn at(graph: &Graph, site: NodeId) -> impl Iterator<Item = Self> + use<> {
        let shared = move |fact| match fact {
            Fact::Shared(sharing) => Some(Self { site, sharing }),
            _ => None,
        };
        graph.facts(site).into_iter().filter_map(shared)
    }

    /// Whether a variable holds the old value, or is bound to the new one.
    fn concerns(self, graph: &Graph, variable: NodeId) -> bool {
        let mut read = graph.descendants(self.sharing.later_use);
        let root = read.find(|&node| graph.op(node) == Op::Local);
        root.and_then(|root| graph.def(root)) == Some(variable)
            || graph.inputs(variable) == [self.site]
    }

    /// What happens, to follow the site's text or `it`; and what would avoid it.
    pub fn explanation(self, graph: &Graph) -> (String, &'static str) {
        let quoted = |node| format!("`{}` at {}", excerpt(graph, node), Place::of(graph, node));
        let (keeps, advice) = match self.sharing.keeper {
            Keeper::LaterUse => (
                "still needs the old value",
                "read what you need of the old value before the update, or use the new value there",
            ),
            Keeper::NextRound => (
                "needs the old value again in the next round",
                "write the loop as a tail call that passes the new value on",
            ),
            Keeper::Closure => (
                "is captured, and the closure keeps the old value for its next call",
                "pass the value to the closure as an argument",
            ),
            Keeper::Container => (
                "is part of a value that is still needed",
                "take it out first, with `remove` or by storing an empty value, and put it back updated",
            ),
        };
        let what = match self.sharing.update {
            update if update == self.site => "cannot update in place".to_owned(),
            update => format!("keeps {} from updating in place", quoted(update)),
        };
        let keeper = quoted(self.sharing.later_use);
        (format!("{what}: {keeper} {keeps}"), advice)
    }

    /// The same as one sentence, which names the site.
    fn sentence(self, graph: &Graph) -> String {
        let (why, advice) = self.explanation(graph);
        format!(
            "`{}` {why}; to avoid it: {advice}",
            excerpt(graph, self.site)
        )
    }
}

/// The updates that cannot be done in place, for each body that has been asked about.
#[derive(Default)]
pub(crate) struct SharedUpdates(FxHashMap<NodeId, Vec<Shared>>);

impl SharedUpdates {
    /// A sentence for each of those at a node, or because of a variable.
    pub fn remarks(&mut self, bodies: &mut Bodies, node: NodeId) -> Vec<String> {
        let graph = bodies.graph;
        let mut found = Vec::from_iter(Shared::at(graph, node));
        if graph.op(node).is_variable() {
            let around = bodies.around(node);
            let is_own = |it: &&Body| it.result(graph, node).is_some_and(|it| it.node == node);
            for body in around.iter().filter(is_own) {
                let all = self.0.entry(body.function).or_insert_with(|| {
                    let sites = with_lambdas(graph, body.function).into_iter();
                    sites.flat_map(|site| Shared::at(graph, site)).collect()
                });
                found.extend(all.iter().filter(|shared| shared.concerns(graph, node)));
            }
        }
        found.iter().map(|shared| shared.sentence(graph)).collect()
    }
}

/// The nodes of a function, and those of the lambdas that it makes, once each.
fn with_lambdas(graph: &Graph, function: NodeId) -> Vec<NodeId> {
    let mut nodes = Vec::from_iter(graph.descendants(function));
    let (mut entered, mut next) = (FxHashSet::default(), 0);
    while let Some(&node) = nodes.get(next) {
        let made = graph
            .def(node)
            .filter(|_| graph.op(node) == Op::MakeClosure);
        if let Some(code) = made.filter(|&code| entered.insert(code)) {
            nodes.extend(graph.descendants(graph.code_of(code)));
        }
        next += 1;
    }
    nodes
}

/// What a call may run.
#[derive(Clone, PartialEq, Eq, Hash)]
enum Callee {
    Code(NodeId),
    /// Any lambda with these types of parameters and of result.
    Lambdas(Vec<TypeId>, TypeId),
}

/// The calls of the residual program.
#[derive(Default)]
struct Calls {
    /// The calls outside loops that each makes.
    made_once: FxHashMap<Callee, Vec<Callee>>,
    /// How many calls of each may repeat, for all that is known so far.
    doubtful: FxHashMap<Callee, usize>,
}

impl Calls {
    fn add(&mut self, caller: &Callee, callee: Callee, is_in_loop: bool) {
        *self.doubtful.entry(callee.clone()).or_default() += 1;
        if !is_in_loop {
            self.made_once
                .entry(caller.clone())
                .or_default()
                .push(callee);
        }
    }

    /// Clears the calls of whatever is itself cleared. That leaves what a loop or a recursion leads to.
    fn clear(&mut self) {
        let callers = self.made_once.keys();
        let uncalled = callers.filter(|caller| !self.doubtful.contains_key(caller));
        let mut cleared = Vec::from_iter(uncalled.cloned());
        while let Some(caller) = cleared.pop() {
            for callee in self.made_once.remove(&caller).unwrap_or_default() {
                let doubtful = self.doubtful.entry(callee.clone()).or_default();
                *doubtful -= 1;
                cleared.extend((*doubtful == 0).then_some(callee));
            }
        }
    }

    fn repeats(&self, function: NodeId) -> bool {
        let doubtful = self.doubtful.get(&Callee::Code(function));
        doubtful.is_some_and(|&count| count > 0)
    }
}

/// Those that lie in a loop or a recursion, or in a function that one leads to.
pub(crate) fn repeated(graph: &Graph) -> Vec<Shared> {
    let (mut calls, mut found) = (Calls::default(), Vec::new());
    for &function in graph.residual_functions() {
        let caller = Callee::Code(function);
        if graph.op(function) == Op::ClosureCode {
            let params = graph.params(function).iter().map(|&param| graph.ty(param));
            let lambdas = Callee::Lambdas(params.collect(), graph.ty(function));
            calls.add(&lambdas, caller.clone(), false);
        }
        for (node, is_in_loop) in with_loops(graph, function) {
            found.extend(Shared::at(graph, node).map(|shared| (shared, function, is_in_loop)));
            if let Some(callee) = callee(graph, node) {
                let sorts = matches!(graph.op(node), Op::Sort { .. });
                calls.add(&caller, callee, is_in_loop || sorts);
            }
        }
    }
    calls.clear();
    found.retain(|&(_, function, is_in_loop)| is_in_loop || calls.repeats(function));
    found.into_iter().map(|(shared, ..)| shared).collect()
}

fn callee(graph: &Graph, node: NodeId) -> Option<Callee> {
    match graph.op(node) {
        Op::Call | Op::Sort { .. } | Op::MakeClosure => {
            Some(Callee::Code(graph.code_of(graph.def(node)?)))
        }
        Op::CallClosure => match &graph.types[graph.ty(graph.subject(node))] {
            Type::Closure { params, result } => Some(Callee::Lambdas(params.clone(), *result)),
            _ => None,
        },
        _ => None,
    }
}

/// The nodes of a function, and whether each runs in every round of some loop of it.
fn with_loops(graph: &Graph, function: NodeId) -> impl Iterator<Item = (NodeId, bool)> {
    let mut pending = vec![(function, false)];
    std::iter::from_fn(move || {
        let (node, is_in_loop) = pending.pop()?;
        let (op, inputs) = (graph.op(node), graph.inputs(node));
        let repeats = |input| op == Op::While || (op.is_loop() && Some(input) == inputs.last());
        pending.extend(
            inputs
                .iter()
                .map(|input| (*input, is_in_loop || repeats(input))),
        );
        Some((node, is_in_loop))
    })
}
