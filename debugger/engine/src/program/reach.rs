//! Which calls can lead to a given function, as only those folded calls need running again; and
//! where a function's calls lead, as only there can a step end.
//!
//! The answers err towards "it can". A call of a closure may reach any closure, and formatting may
//! reach any `Show` instance.

use resid_graph::{Graph, NodeId, Op};
use rustc_hash::{FxHashMap, FxHashSet};

use super::{FileAddress, Program};

/// What a node may run.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Callee {
    Function(NodeId),
    AnyClosure,
    AnyShow,
}

fn callee_of(graph: &Graph, node: NodeId) -> Option<Callee> {
    match graph.op(node) {
        Op::Call | Op::Sort { .. } => graph
            .def(node)
            .map(|def| Callee::Function(graph.checked(def))),
        Op::CallClosure | Op::Spawn => Some(Callee::AnyClosure),
        Op::Format => Some(Callee::AnyShow),
        _ => None,
    }
}

/// The callers of everything in the checked program.
#[derive(Default)]
pub(super) struct CallGraph(FxHashMap<Callee, Vec<Callee>>);

impl CallGraph {
    fn of(graph: &Graph) -> Self {
        let mut calls = Self::default();
        let mut pending = graph.program.functions.clone();
        while let Some(function) = pending.pop() {
            for node in graph.descendants(function) {
                if let Some(callee) = callee_of(graph, node) {
                    calls.add(Callee::Function(function), callee);
                } else if let (Op::MakeClosure, Some(code)) = (graph.op(node), graph.def(node))
                    && !calls.0.contains_key(&Callee::Function(code))
                {
                    calls.add(Callee::AnyClosure, Callee::Function(code));
                    pending.push(code);
                }
            }
        }
        for show in show_instances(graph) {
            calls.add(Callee::AnyShow, show);
        }
        calls
    }

    fn add(&mut self, caller: Callee, callee: Callee) {
        self.0.entry(callee).or_default().push(caller);
    }
}

/// All that the compiler may have run. In a large program that is little, and quickly found.
pub(super) struct Evaluated(FxHashSet<Callee>);

impl Evaluated {
    fn of(graph: &Graph) -> Self {
        let mut found = FxHashSet::default();
        let callee = |node| callee_of(graph, node);
        let mut pending: Vec<_> = graph.attempted_calls().filter_map(callee).collect();
        while let Some(next) = pending.pop() {
            match (found.insert(next), next) {
                (true, Callee::Function(function)) => {
                    pending.extend(graph.descendants(function).filter_map(callee))
                }
                (true, Callee::AnyShow) => pending.extend(show_instances(graph)),
                _ => {}
            }
        }
        Self(found)
    }

    fn may_include(&self, callee: Callee) -> bool {
        self.0.contains(&callee) || self.0.contains(&Callee::AnyClosure)
    }
}

fn show_instances(graph: &Graph) -> impl Iterator<Item = Callee> {
    graph
        .program
        .shows
        .iter()
        .map(|&(_, show)| Callee::Function(show))
}

/// All that can lead to some functions, those included.
#[derive(Default)]
pub(crate) struct Reach(FxHashSet<Callee>);

impl Reach {
    /// Whether running this checked function can get there.
    pub fn includes(&self, function: NodeId) -> bool {
        self.0.contains(&Callee::Function(function))
    }

    /// Whether the run that a `FoldedCall` replaced can get there.
    pub fn includes_folded(&self, graph: &Graph, folded: NodeId) -> bool {
        let callee = graph
            .derive(folded)
            .and_then(|derive| callee_of(graph, derive.from));
        callee.is_some_and(|callee| self.0.contains(&callee))
    }
}

impl Program {
    /// Every anchor that can come next after one of `function`, short of its return. Without a
    /// function, those that can come first in the program.
    pub fn anchors_after(&self, function: Option<NodeId>) -> Vec<FileAddress> {
        let graph = &self.graph;
        let mut pending = function.map_or_else(|| graph.program.entries.clone(), |it| vec![it]);
        let mut near: FxHashSet<_> = pending
            .iter()
            .map(|&start| Callee::Function(graph.checked(start)))
            .collect();
        while let Some(caller) = pending.pop() {
            for callee in graph
                .descendants(caller)
                .filter_map(|node| callee_of(graph, node))
            {
                // A function that `check` made has no stop before its own calls.
                if let (true, Callee::Function(callee)) = (near.insert(callee), callee)
                    && self.stops_of(callee).next().is_none()
                {
                    pending.push(callee);
                }
            }
        }
        if near.contains(&Callee::AnyShow) {
            near.extend(show_instances(graph));
        }
        let calls_closures = near.contains(&Callee::AnyClosure);
        let is_near = |checked| {
            near.contains(&Callee::Function(checked))
                || (calls_closures && graph.op(checked) == Op::ClosureCode)
        };
        let anchors = self
            .copies(is_near)
            .flat_map(|index| self.anchors_of(index));
        anchors.map(|(address, _)| address).collect()
    }

    /// What leads to these checked functions, as far as compile-time calls are concerned.
    pub fn reach(&self, functions: impl Iterator<Item = NodeId>) -> Reach {
        let mut pending: Vec<_> = functions.map(Callee::Function).collect();
        let evaluated = self.evaluated.get_or_init(|| Evaluated::of(&self.graph));
        if !pending
            .iter()
            .any(|&function| evaluated.may_include(function))
        {
            return Reach(pending.into_iter().collect());
        }
        let mut reach = Reach::default();
        while let Some(callee) = pending.pop() {
            if reach.0.insert(callee) {
                let calls = self.call_graph.get_or_init(|| CallGraph::of(&self.graph));
                pending.extend(calls.0.get(&callee).into_iter().flatten());
            }
        }
        reach
    }
}
