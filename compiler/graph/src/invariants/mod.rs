//! The invariant checker, which blames a node for each broken rule.
//!
//! 1. **Order.** Operands and derive edges point to lower ids, and no other edge closes a cycle.
//!    Each node has the inputs that its op promises.
//! 2. **Origin.** Each node was parsed, or leads to a parsed node along derive edges.
//! 3. **Coverage.** In a function that `main` reaches, what is neither known nor invalid is lowered
//!    or replaced, and all that the residual program calls is part of it.
//! 4. **States.** What waits has a reason, what is known has its value, and seq edges join effects.
//! 5. **Code.** Each byte of a function belongs to one of its nodes, and each that waits has bytes.

mod coverage;
mod order;
mod shape;

use crate::{Code, Graph, NodeId, Op, State};
use rustc_hash::{FxHashMap, FxHashSet};

/// A broken rule.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Violation {
    pub node: NodeId,
    pub problem: Problem,
}

/// What is wrong with a node. It prints as a clause about that node.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Problem {
    #[error("has an edge to {0}, which does not exist")]
    Dangling(NodeId),
    #[error("does not come after its operand {0}")]
    LateOperand(NodeId),
    #[error("does not come after {0}, from which it derives")]
    LateOrigin(NodeId),
    #[error("closes a cycle with its edge to {0}")]
    Cycle(NodeId),
    #[error("was not parsed, and derives from nothing")]
    NoOrigin,
    #[error("is neither known, lowered nor replaced")]
    Lost,
    #[error("is in the residual program, but cannot run")]
    CannotRun,
    #[error("needs {0}, which is not in the residual program")]
    MissingCallee(NodeId),
    #[error("waits for run time without a reason")]
    NoReason,
    #[error("has a reason, but does not wait")]
    NeedlessReason,
    #[error("is known, but has no value")]
    NoValue,
    #[error("has a seq edge to {0}, but they are not both effects")]
    BadSeq(NodeId),
    #[error("is in the residual program, but has no code")]
    NoCode,
    #[error("has no single node for the code at offset {0:#x}")]
    UnownedCode(u32),
    #[error("has code for {0}, which is not one of its nodes")]
    ForeignCode(NodeId),
}

/// Every broken rule, by node. If rule 1 is broken, nothing else can be checked safely.
pub fn violations(graph: &Graph) -> Vec<Violation> {
    let mut found = Vec::new();
    let mut report = |node, problem| found.push(Violation { node, problem });
    if check_structure(graph, &mut report) {
        check_origins(graph, &mut report);
        coverage::check(graph, &mut report);
        check_states(graph, &mut report);
        check_code(graph, &mut report);
    }
    found.sort_by_key(|violation| violation.node);
    found.dedup();
    found
}

/// Whether rule 1 holds, without which a walk may panic or never end.
pub fn is_walkable(graph: &Graph) -> bool {
    check_structure(graph, &mut |_, _| {})
}

type Report<'a> = &'a mut dyn FnMut(NodeId, Problem);

fn check_structure(graph: &Graph, report: Report<'_>) -> bool {
    if !order::check(graph, report) {
        return false;
    }
    let misshapen = shape::misshapen_node(graph);
    misshapen
        .inspect(|&node| report(node, Problem::CannotRun))
        .is_none()
}

fn check_origins(graph: &Graph, report: Report<'_>) {
    // A file's unit is the last of its nodes. A file that did not parse has none.
    let (Some(last_parsed), Some(_)) = (graph.program.units.iter().max(), graph.program.residual)
    else {
        return;
    };
    for node in graph.ids().skip(last_parsed.index() + 1) {
        if graph.derive(node).is_none() {
            report(node, Problem::NoOrigin);
        }
    }
}

fn check_states(graph: &Graph, report: Report<'_>) {
    for node in graph.ids() {
        let state = graph.state(node);
        match (state, graph.reason(node)) {
            (State::Residual | State::Effect, None) => report(node, Problem::NoReason),
            (State::Known | State::Invalid, Some(_)) => report(node, Problem::NeedlessReason),
            _ => {}
        }
        // A build that fails leaves nodes that reduction never saw.
        let runs = graph.op(node) != Op::None && graph.program.residual.is_some();
        if runs && state == State::Known && graph.value(node).is_none() {
            report(node, Problem::NoValue);
        }
        if let Some(before) = graph.seq(node)
            && (state != State::Effect || graph.state(before) != State::Effect)
        {
            report(node, Problem::BadSeq(before));
        }
    }
}

fn check_code(graph: &Graph, report: Report<'_>) {
    // A check build has no code at all.
    if graph.code_count() == 0 {
        return;
    }
    if graph.code(0).is_optimised {
        let functions: FxHashSet<_> = graph.residual_functions().iter().copied().collect();
        for code in (0..graph.code_count()).map(|index| graph.code(index)) {
            let inlined = code.inlined.iter().map(|inlined| inlined.function);
            match inlined
                .chain([code.function])
                .find(|it| !functions.contains(it))
            {
                Some(stranger) => report(code.function, Problem::ForeignCode(stranger)),
                None => check_ranges(graph, code, report),
            }
        }
        return;
    }
    for (index, &function) in graph.residual_functions().iter().enumerate() {
        let code = (index < graph.code_count()).then(|| graph.code(index));
        match code.filter(|code| code.function == function && !code.ranges.is_empty()) {
            Some(code) => {
                check_ranges(graph, code, report);
                check_lowered(graph, code, report);
            }
            None => report(function, Problem::NoCode),
        }
    }
}

fn check_ranges(graph: &Graph, code: &Code, report: Report<'_>) {
    let mut end = 0;
    for range in &code.ranges {
        if range.start != end || range.end <= range.start {
            report(code.function, Problem::UnownedCode(end));
        }
        end = range.end;
    }
    let ranges = code.ranges.iter().chain(&code.fused);
    let named = ranges
        .map(|range| (range.node, range.inlined))
        .chain(code.inlined.iter().map(|it| (it.call, it.outer)))
        .chain(code.anchors.iter().map(|anchor| (anchor.node, None)))
        .chain(code.slots.iter().map(|slot| (slot.variable, None)));
    let mut nodes_of = FxHashMap::<_, FxHashSet<_>>::default();
    for (node, inlined) in named {
        let function = code.function_in(inlined);
        let own = nodes_of
            .entry(function)
            .or_insert_with(|| graph.descendants(function).collect());
        if !own.contains(&node) {
            report(code.function, Problem::ForeignCode(node));
        }
    }
}

fn check_lowered(graph: &Graph, code: &Code, report: Report<'_>) {
    let ranges = code.ranges.iter().chain(&code.fused);
    let lowered: FxHashSet<_> = ranges.map(|range| range.node).collect();
    let mut pending = vec![graph.body(code.function)];
    while let Some(node) = pending.pop() {
        let op = graph.op(node);
        let only_holds = matches!(
            op,
            Op::Block | Op::ValueBlock | Op::Discard | Op::Pass | Op::Arm | Op::Pattern(_)
        );
        if graph.state(node) != State::Known && !only_holds && !lowered.contains(&node) {
            report(node, Problem::NoCode);
        }
        // The input of `known(e)` is never evaluated.
        if op != Op::RequireKnown {
            pending.extend(graph.inputs(node));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{CodeRange, Kind, Span};

    /// Other damage is done to saved graphs, whose code cannot be changed.
    #[test]
    fn a_gap_between_ranges_is_found() {
        let mut graph = Graph::default();
        let (file, start, end) = (graph.add_source("app.resid", ""), 0, 0);
        let node = graph.add_parsed(Kind::Fn, None, &[], Span { file, start, end });
        let range = |(start, end)| CodeRange {
            start,
            end,
            node,
            inlined: None,
        };
        let code = Code {
            symbol: "main".to_owned(),
            function: node,
            ranges: [(0, 4), (4, 6), (7, 9)].map(range).into(),
            fused: Vec::new(),
            anchors: Vec::new(),
            slots: Vec::new(),
            is_optimised: false,
            inlined: Vec::new(),
        };
        let mut found = Vec::new();
        check_ranges(&graph, &code, &mut |_, problem| found.push(problem));
        assert_eq!(found, [Problem::UnownedCode(6)]);
    }
}
