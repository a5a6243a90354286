//! Who calls what in the residual program, and where in its callees a call has its effects.

use std::collections::VecDeque;

use resid_graph::{Builtin, Graph, NodeId, Op, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::forms::{all_nodes, construct, maker, program_functions};

/// The calls of the program, by what they reach.
#[derive(Default)]
pub(crate) struct Callers {
    /// By the code that does the work. A call that was folded counts for the general body.
    calls: FxHashMap<NodeId, Vec<NodeId>>,
    passed: FxHashMap<NodeId, Vec<Passed>>,
}

/// What one run-time call gives to a parameter.
#[derive(Clone, Copy)]
pub(crate) struct Passed {
    pub call: NodeId,
    pub argument: NodeId,
}

impl Callers {
    pub fn of(graph: &Graph) -> Self {
        let mut callers = Self::default();
        for node in all_nodes(graph, program_functions(graph)) {
            let call = match graph.op(node) {
                Op::FoldedCall => construct(graph, node),
                _ => node,
            };
            let Some((callee, arguments)) = target(graph, call) else {
                continue;
            };
            // A wrapper's call of its worker is not in the source.
            if graph.span(call) != graph.span(callee) {
                let calls = callers.calls.entry(graph.working_code(callee));
                calls.or_default().push(node);
            }
            let params = graph.params(graph.code_of(callee));
            for (&param, &argument) in params.iter().zip(arguments).filter(|_| call == node) {
                let passed = callers.passed.entry(param).or_default();
                passed.push(Passed { call, argument });
            }
        }
        callers
    }

    pub fn calls_of(&self, code: NodeId) -> &[NodeId] {
        self.calls.get(&code).map_or(&[], Vec::as_slice)
    }

    pub fn passed_to(&self, param: NodeId) -> &[Passed] {
        self.passed.get(&param).map_or(&[], Vec::as_slice)
    }
}

/// What a call reaches, if that is certain, and its arguments.
fn target(graph: &Graph, call: NodeId) -> Option<(NodeId, &[NodeId])> {
    let (callee, arguments) = match (graph.op(call), graph.inputs(call)) {
        (Op::Call, arguments) => (graph.def(call)?, arguments),
        (Op::CallClosure, &[closure, ref arguments @ ..]) => {
            let made = maker(graph, closure);
            let code = match graph.value(closure) {
                Some(Value::Closure(code, _)) => *code,
                _ => graph
                    .def(made)
                    .filter(|_| graph.op(made) == Op::MakeClosure)?,
            };
            (code, arguments)
        }
        _ => return None,
    };
    graph
        .op(callee)
        .is_function()
        .then_some((callee, arguments))
}

/// Finds the calls of effectful builtins that a function reaches.
#[derive(Default)]
pub(crate) struct Performers {
    contents: FxHashMap<NodeId, Contents>,
    found: FxHashMap<(NodeId, Option<&'static str>), Option<NodeId>>,
}

#[derive(Default)]
struct Contents {
    /// Each with its effect.
    performers: Vec<(NodeId, &'static str)>,
    callees: Vec<NodeId>,
}

impl Performers {
    /// The first node with this builtin's effect in a function, or else in the nearest one that it calls.
    pub fn nearest(&mut self, graph: &Graph, function: NodeId, builtin: Builtin) -> Option<NodeId> {
        let sought = builtin.effect();
        *self.found.entry((function, sought)).or_insert_with(|| {
            let mut seen = FxHashSet::default();
            let mut pending = VecDeque::from([function]);
            while let Some(next) = pending.pop_front() {
                let contents = self.contents.entry(next);
                let contents = contents.or_insert_with(|| Contents::of(graph, next));
                let mut performers = contents.performers.iter();
                if let Some(&(node, _)) = performers.find(|it| Some(it.1) == sought) {
                    return Some(node);
                }
                pending.extend(contents.callees.iter().filter(|&&it| seen.insert(it)));
            }
            None
        })
    }
}

impl Contents {
    fn of(graph: &Graph, function: NodeId) -> Self {
        let mut contents = Self::default();
        for node in graph.descendants(graph.working_code(function)) {
            match graph.op(node) {
                Op::Builtin(builtin) => {
                    contents
                        .performers
                        .extend(builtin.effect().map(|effect| (node, effect)));
                }
                Op::Call | Op::Sort { .. } | Op::MakeClosure => {
                    contents.callees.extend(graph.def(node));
                }
                _ => {}
            }
        }
        contents
    }
}
