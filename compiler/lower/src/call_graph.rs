//! How large each function is, how it calls others, and whether it can run often.

use resid_graph::{Graph, NodeId, Op};
use rustc_hash::FxHashMap;

pub(crate) type Summaries = FxHashMap<NodeId, Summary>;

#[derive(Default)]
pub(crate) struct Summary {
    pub nodes: usize,
    /// Calls from other functions.
    pub calls: usize,
    /// Whether it calls itself other than by a jump.
    pub recurses: bool,
    /// Whether it calls itself by a jump.
    pub repeats: bool,
    /// Whether it jumps to another function.
    pub jumps: bool,
    /// Whether it loops, recurses, or is handed to other code, which may call it again and again.
    may_repeat: bool,
    /// Whether neither it nor any function that leads to it may repeat.
    pub runs_seldom: bool,
    /// One for each call of another function.
    callees: Vec<NodeId>,
}

/// The code that a `Call`, `Sort` or `MakeClosure` names.
pub(crate) fn callee(graph: &Graph, node: NodeId) -> NodeId {
    // Past any wrapper, in which gdb and lldb would stop without a statement to show.
    graph.working_code(graph.def(node).expect("the node names a function"))
}

/// `is_jump` says whether a call takes over the frame of its function.
pub(crate) fn survey(graph: &Graph, is_jump: impl Fn(NodeId, NodeId) -> bool) -> Summaries {
    let functions = graph.residual_functions().iter();
    let mut all = Summaries::from_iter(functions.clone().map(|&it| (it, Summary::default())));
    let mut handed_on = Vec::from_iter(graph.program.shows.iter().map(|it| graph.code_of(it.1)));
    for &function in functions {
        let mut own = all.remove(&function).unwrap_or_default();
        for node in graph.descendants(function) {
            own.nodes += 1;
            match graph.op(node) {
                Op::Call => match (callee(graph, node), is_jump(function, node)) {
                    (callee, true) if callee == function => own.repeats = true,
                    (callee, false) if callee == function => own.recurses = true,
                    (callee, is_jump) => {
                        own.jumps |= is_jump;
                        own.callees.push(callee);
                        all.entry(callee).or_default().calls += 1;
                    }
                },
                Op::Sort { .. } if graph.def(node).is_some() => handed_on.push(callee(graph, node)),
                op => own.may_repeat |= op.is_loop() || op == Op::ClosureCode,
            }
        }
        own.may_repeat |= own.repeats || own.recurses;
        all.insert(function, own);
    }
    for function in handed_on {
        all.entry(function).and_modify(|it| it.may_repeat = true);
    }
    find_seldom_run(&mut all);
    all
}

/// Goes down from the functions that nobody calls, and so never enters a cycle of calls.
fn find_seldom_run(all: &mut Summaries) {
    let mut calls_left =
        FxHashMap::from_iter(all.iter().map(|(&function, it)| (function, it.calls)));
    let uncalled = calls_left.iter().filter(|it| *it.1 == 0);
    let mut pending = Vec::from_iter(uncalled.map(|it| *it.0));
    while let Some(function) = pending.pop() {
        let summary = all.get_mut(&function).expect("it is listed");
        if summary.may_repeat {
            continue;
        }
        summary.runs_seldom = true;
        for callee in &summary.callees {
            let left = calls_left.get_mut(callee).expect("it is listed");
            *left -= 1;
            pending.extend((*left == 0).then_some(callee));
        }
    }
}
