//! What calls what in the checked program.
//!
//! The answers err towards "it can". A call of a closure may reach any closure, and formatting may
//! reach any `Show` instance.

use resid_graph::{Graph, NodeId, Op};
use rustc_hash::{FxHashMap, FxHashSet};

/// What a node may run.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Callee {
    Function(NodeId),
    AnyClosure,
    AnyShow,
}

pub(super) fn callee_of(graph: &Graph, node: NodeId) -> Option<Callee> {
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
pub(super) struct CallGraph(pub(super) FxHashMap<Callee, Vec<Callee>>);

impl CallGraph {
    pub(super) fn of(graph: &Graph) -> Self {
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
    pub(super) fn of(graph: &Graph) -> Self {
        let mut found = FxHashSet::default();
        let callee = |node| callee_of(graph, node);
        let mut pending: Vec<_> = graph
            .attempted_calls()
            .into_iter()
            .filter_map(callee)
            .collect();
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

    pub(super) fn may_include(&self, callee: Callee) -> bool {
        self.0.contains(&callee) || self.0.contains(&Callee::AnyClosure)
    }
}

pub(super) fn show_instances(graph: &Graph) -> impl Iterator<Item = Callee> {
    graph
        .program
        .shows
        .iter()
        .map(|&(_, show)| Callee::Function(show))
}

/// All that can lead to some functions, those included.
#[derive(Default)]
pub(crate) struct Reach(pub(super) FxHashSet<Callee>);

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
