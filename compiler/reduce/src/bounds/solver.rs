//! The fixpoint over calls: walks functions until no summary of arguments or of results grows.
//!
//! Invariants: summaries only grow. A function is *stale* from when something that its last walk
//! relied on has grown until its next walk begins, so once none is, all last walks agree.

use super::record::Findings;
use super::summary::{Ladder, Measures, Summary};
use super::walk::{Answer, Callees, passed_formals, walk};
use resid_graph::{Graph, NodeId, Op, Range, Value};
use rustc_hash::FxHashMap;
use std::collections::VecDeque;

/// After so many walks a function relies on nothing, which makes the next its last.
const MOST_WALKS: usize = 24;
/// A summary grows so many times before it is widened. Along a recursion, arguments are at once.
const EXACT_GROWTHS: usize = 2;
/// A callee is walked on the spot, unless the walks under way are this many nodes deep in all.
const DEEPEST_NESTING: usize = 20_000;

/// A summary on its way to the fixpoint.
#[derive(Default)]
struct Growing {
    summary: Option<Summary>,
    growths: usize,
    ladders: Vec<Ladder>,
}

impl Growing {
    /// Takes in more values, and says whether any was new.
    fn absorb(&mut self, more: Summary, widens_at_once: bool) -> bool {
        let Some(earlier) = &self.summary else {
            self.summary = Some(more);
            return true;
        };
        let mut joined = more.join(earlier);
        if joined == *earlier {
            return false;
        }
        if widens_at_once || self.growths >= EXACT_GROWTHS {
            joined.widen(earlier, &self.ladders);
        }
        self.growths += 1;
        self.summary = Some(joined);
        true
    }
}

#[derive(Default)]
struct Function {
    arguments: Growing,
    result: Growing,
    /// Its arguments may be anything, as not all of its calls can be seen.
    is_open: bool,
    is_stale: bool,
    is_being_walked: bool,
    walks: usize,
    /// The walks that have used its result: each a function and the number of its walk.
    readers: Vec<(NodeId, usize)>,
    findings: Findings,
}

struct Solver<'a> {
    graph: &'a Graph,
    measures: &'a Measures,
    functions: FxHashMap<NodeId, Function>,
    stale: VecDeque<NodeId>,
    /// The functions that are being walked, innermost last.
    callers: Vec<NodeId>,
    depth: usize,
}

/// The findings of each residual function that a run can reach.
pub fn solve(
    graph: &Graph,
    measures: &Measures,
    residual: &[NodeId],
) -> FxHashMap<NodeId, Findings> {
    let state = |&function: &NodeId| (function, Function::new(graph, measures, function));
    let mut solver = Solver {
        graph,
        measures,
        functions: residual.iter().map(state).collect(),
        stale: VecDeque::new(),
        callers: Vec::new(),
        depth: 0,
    };
    for named in called_unseen(graph, residual) {
        let function = graph.code_of(named);
        if let Some(state) = solver.functions.get_mut(&function) {
            state.is_open = true;
            solver.make_stale(function);
        }
    }
    while let Some(function) = solver.stale.pop_front() {
        solver.settle(function);
    }
    let reached = solver.functions.into_iter().filter(|(_, it)| it.walks > 0);
    reached
        .map(|(function, it)| (function, it.findings))
        .collect()
}

/// The findings of a function, whatever it is given and whatever its calls give.
pub fn solve_alone(graph: &Graph, measures: &Measures, function: NodeId) -> Findings {
    struct Strangers;
    impl Callees for Strangers {
        fn call(&mut self, _: NodeId, _: Summary, _: usize) -> Answer {
            Answer::Unknown
        }
    }
    walk(graph, measures, &mut Strangers, function, None).findings
}

/// The functions that run without a `Call`: entries, `Show` instances, lambdas and comparators.
fn called_unseen(graph: &Graph, residual: &[NodeId]) -> Vec<NodeId> {
    let mut found = graph.program.entries.clone();
    found.extend(graph.program.shows.iter().map(|&(_, instance)| instance));
    for node in residual.iter().flat_map(|&it| graph.descendants(it)) {
        match graph.op(node) {
            Op::ClosureCode => found.push(node),
            Op::Sort { .. } => found.extend(graph.def(node)),
            _ => {}
        }
    }
    found
}

impl Function {
    fn new(graph: &Graph, measures: &Measures, function: NodeId) -> Self {
        let compared = compared_constants(graph, function);
        let ladders = |node: NodeId| {
            let compared = compared.get(&node).copied();
            measures
                .of(graph.ty(node))
                .iter()
                .map(move |measure| Ladder {
                    possible: measure.possible,
                    compared,
                })
        };
        let mut state = Self::default();
        state.arguments.ladders = passed_formals(graph, function).flat_map(ladders).collect();
        state.result.ladders = ladders(function).collect();
        state
    }
}

/// For each variable, the span of the constants that it is compared with.
fn compared_constants(graph: &Graph, function: NodeId) -> FxHashMap<NodeId, Range> {
    let mut spans = FxHashMap::<NodeId, Range>::default();
    let compares = |&node: &NodeId| matches!(graph.op(node), Op::Binary(op) if op.is_comparison());
    for comparison in graph.descendants(function).filter(compares) {
        let sides = graph.sides(comparison);
        for (read, other) in [(sides.left, sides.right), (sides.right, sides.left)] {
            let constant = graph.value(other).and_then(Value::to_i128);
            if let (Op::Local, Some(variable), Some(constant)) =
                (graph.op(read), graph.def(read), constant)
            {
                let span = spans.entry(variable).or_insert(Range::exactly(constant));
                *span = span.union(Range::exactly(constant));
            }
        }
    }
    spans
}

impl Solver<'_> {
    fn state(&mut self, function: NodeId) -> &mut Function {
        let state = self.functions.get_mut(&function);
        state.expect("the residual program holds all that it calls")
    }

    fn make_stale(&mut self, function: NodeId) {
        if !std::mem::replace(&mut self.state(function).is_stale, true) {
            self.stale.push_back(function);
        }
    }

    fn settle(&mut self, function: NodeId) {
        while self.state(function).is_stale {
            self.visit(function);
        }
    }

    fn visit(&mut self, function: NodeId) {
        let state = self.state(function);
        state.walks += 1;
        state.is_open |= state.walks > MOST_WALKS;
        (state.is_stale, state.is_being_walked) = (false, true);
        let arguments = state.arguments.summary.clone().filter(|_| !state.is_open);

        self.callers.push(function);
        let walked = walk(
            self.graph,
            self.measures,
            self,
            function,
            arguments.as_ref(),
        );
        self.callers.pop();

        let state = self.state(function);
        (state.findings, state.is_being_walked) = (walked.findings, false);
        if walked
            .result
            .is_some_and(|result| state.result.absorb(result, false))
        {
            for (reader, walk) in std::mem::take(&mut state.readers) {
                if self.state(reader).walks == walk {
                    self.make_stale(reader);
                }
            }
        }
    }
}

impl Callees for Solver<'_> {
    fn call(&mut self, callee: NodeId, arguments: Summary, depth: usize) -> Answer {
        let state = self.state(callee);
        let is_recursion = state.is_being_walked;
        if !state.is_open && state.arguments.absorb(arguments, is_recursion) {
            self.make_stale(callee);
        }
        if !is_recursion && self.depth + depth < DEEPEST_NESTING {
            self.depth += depth;
            self.settle(callee);
            self.depth -= depth;
        }
        let caller = *self.callers.last().expect("only a walk makes calls");
        let walk = self.state(caller).walks;
        if walk > MOST_WALKS {
            return Answer::Unknown;
        }
        let state = self.state(callee);
        state.readers.push((caller, walk));
        state
            .result
            .summary
            .clone()
            .map_or(Answer::Never, Answer::Known)
    }
}
