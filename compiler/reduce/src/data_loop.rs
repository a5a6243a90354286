//! Tells ordinary loops from the other recursions on which the whistle blew.
//!
//! A counter grows in nearly every loop. If run-time data decides whether there is another round,
//! no number of copies would have ended it, so the whistle took nothing from the program.

use resid_graph::{Flags, Graph, NodeId, Op, Reason, Rule, State};
use rustc_hash::FxHashSet;

/// Gives `Flags::DATA_LOOP` to such calls in the residual program, whose functions these are.
pub fn mark(graph: &mut Graph, functions: &[NodeId]) {
    let mut search = Search {
        graph,
        entered: FxHashSet::default(),
        open: Vec::new(),
        found: Vec::new(),
    };
    // A caller comes before its callees, so each chain of copies is entered at its first.
    for &function in functions {
        if is_copy(graph, function) {
            search.enter(function, 0);
        }
    }
    for call in search.found {
        graph.add_flags(call, Flags::DATA_LOOP);
    }
}

struct Search<'a> {
    graph: &'a Graph,
    entered: FxHashSet<NodeId>,
    /// The copies being walked: the function of each, and the choices that lay on the way to it.
    open: Vec<(NodeId, usize)>,
    found: Vec<NodeId>,
}

impl Search<'_> {
    fn enter(&mut self, code: NodeId, choices: usize) {
        if self.entered.insert(code) {
            self.open.push((self.graph.checked(code), choices));
            self.walk(code, choices);
            self.open.pop();
        }
    }

    /// `choices` counts the run-time choices on the way to a node. Tells whether the function may
    /// leave there, so that what follows runs only by such a choice too.
    fn walk(&mut self, node: NodeId, choices: usize) -> bool {
        let graph = self.graph;
        let is_choice = is_run_time_choice(graph, node);
        let mut may_leave = false;
        for (position, &input) in graph.inputs(node).iter().enumerate() {
            let is_guarded = may_leave || is_choice && position > 0;
            may_leave |= self.walk(input, choices + usize::from(is_guarded));
        }
        match (graph.op(node), graph.def(node)) {
            (Op::Call, Some(callee)) => self.call(node, callee, choices),
            (Op::MakeClosure, Some(code)) => self.enter(code, choices + 1),
            _ => {}
        }
        // Facts may have dropped the way out from this round, though not from a later one.
        let returns = || {
            let mut written = graph.descendants(graph.checked(node));
            written.any(|inner| graph.op(inner) == Op::Return)
        };
        may_leave || graph.op(node) == Op::Try || is_choice && returns()
    }

    fn call(&mut self, call: NodeId, callee: NodeId, choices: usize) {
        let graph = self.graph;
        if graph.reason(call) == Some(Reason::Whistle) {
            let function = graph.checked(callee);
            let last_round = self.open.iter().rfind(|&&(open, _)| open == function);
            if last_round.is_some_and(|&(_, before)| choices > before) {
                self.found.push(call);
            }
        }
        if is_copy(graph, callee) {
            self.enter(callee, choices);
        }
    }
}

fn is_copy(graph: &Graph, function: NodeId) -> bool {
    let derive = graph.derive(function);
    derive.is_some_and(|derive| derive.rule == Rule::Specialize)
}

/// Whether run-time data decides if a node's later inputs run.
fn is_run_time_choice(graph: &Graph, node: NodeId) -> bool {
    match graph.op(node) {
        Op::If | Op::Select | Op::Match | Op::And | Op::Or | Op::OrElse => {
            graph.state(graph.subject(node)) != State::Known
        }
        op => op.is_loop(),
    }
}
