//! Lowered edges: gives every byte of a function to a node, and in a debug build every node
//! that runs some bytes.

use crate::arch::Assembled;
use crate::emit::{Emitted, Locations};
use crate::plan::Plan;
use resid_graph::{Anchor, Code, CodeRange, Graph, NodeId, Op, Slot};
use rustc_hash::FxHashMap;

/// The edges of a function, which has no symbol yet.
pub(crate) fn of(plan: &Plan, function: NodeId, assembled: &Assembled, emitted: &Emitted) -> Code {
    let slot = |&(variable, slot)| Slot {
        variable,
        offset: assembled.slot_offset(slot),
    };
    let mut code = Code {
        symbol: String::new(),
        function,
        ranges: without_gaps(plan, function, assembled, &emitted.locations),
        fused: Vec::new(),
        anchors: Vec::new(),
        slots: emitted.slots.iter().map(slot).collect(),
        is_optimised: !plan.options.debug,
        inlined: emitted.inlined.clone(),
    };
    for &(offset, kind) in &assembled.anchors {
        let node = code.node_at(offset).unwrap_or(function);
        code.anchors.push(Anchor { offset, node, kind });
    }
    if plan.options.debug {
        code.fused = fused(plan.graph, &code);
    }
    code
}

/// Bytes that have no location continue the node before them; at either end they are the function's.
fn without_gaps(
    plan: &Plan,
    function: NodeId,
    assembled: &Assembled,
    locations: &Locations,
) -> Vec<CodeRange> {
    let end = assembled.bytes.len() as u32;
    let from = |start, node, inlined| CodeRange {
        start,
        end,
        node,
        inlined,
    };
    let located = assembled.ranges.iter().filter(|it| !it.0.is_empty());
    let located = located.filter_map(|(bytes, number)| {
        let site = locations.get(*number)?.site;
        // The optimiser moves a constant to each of its users, under the location of the first.
        let has_moved = !plan.options.debug && plan.graph.op(site.node) == Op::Const;
        (!has_moved).then(|| from(bytes.start, site.node, site.inlined.map(|it| it.0)))
    });
    let last = assembled.ranges.last();
    let tail = last.map(|(bytes, _)| from(bytes.end, function, None));
    let mut ranges = vec![from(0, function, None)];
    for range in located.chain(tail.filter(|tail| tail.start < end)) {
        let differs = |it: &&mut CodeRange| (it.node, it.inlined) != (range.node, range.inlined);
        if let Some(previous) = ranges.last_mut().filter(differs) {
            previous.end = range.start;
            ranges.push(range);
        }
    }
    ranges
}

/// An expression without an instruction of its own shares the first of its nearest user that has one.
fn fused(graph: &Graph, code: &Code) -> Vec<CodeRange> {
    let mut first_ranges = FxHashMap::default();
    for &range in code.ranges.iter().rev() {
        let is_nop =
            range.end - range.start == Anchor::SIZE && code.anchor_at(range.start).is_some();
        if !is_nop || !first_ranges.contains_key(&range.node) {
            first_ranges.insert(range.node, range);
        }
    }
    let mut fused = Vec::new();
    let after_prologue = code.ranges.get(1).or(code.ranges.first()).copied();
    let mut pending = vec![(graph.body(code.function), after_prologue)];
    while let Some((node, of_user)) = pending.pop() {
        let own = first_ranges.get(&node).copied();
        let op = graph.op(node);
        let is_structure = matches!(op, Op::Block | Op::Arm | Op::Pattern(_) | Op::Wildcard);
        if let (None, Some(range), false) = (own, of_user, is_structure) {
            fused.push(CodeRange { node, ..range });
        }
        if op != Op::RequireKnown {
            let inputs = graph.inputs(node).iter().rev();
            pending.extend(inputs.map(|&input| (input, own.or(of_user))));
        }
    }
    fused
}
