//! Lowered edges: gives every byte of a function to a node, and every node that runs some bytes.

use crate::arch::Assembled;
use crate::emit::{Emitted, Locations};
use resid_graph::{Anchor, Code, CodeRange, Graph, NodeId, Op, Slot};
use rustc_hash::FxHashMap;

/// The edges of a function, which has no symbol yet.
pub(crate) fn of(
    graph: &Graph,
    function: NodeId,
    assembled: &Assembled,
    emitted: &Emitted,
) -> Code {
    let slot = |&(variable, slot)| Slot {
        variable,
        offset: assembled.slot_offset(slot),
    };
    let mut code = Code {
        symbol: String::new(),
        function,
        ranges: without_gaps(function, assembled, &emitted.locations),
        fused: Vec::new(),
        anchors: Vec::new(),
        slots: emitted.slots.iter().map(slot).collect(),
    };
    for &(offset, kind) in &assembled.anchors {
        let node = code.node_at(offset).unwrap_or(function);
        code.anchors.push(Anchor { offset, node, kind });
    }
    code.fused = fused(graph, &code);
    code
}

/// Bytes that have no location continue the node before them; at either end they are the function's.
fn without_gaps(function: NodeId, assembled: &Assembled, locations: &Locations) -> Vec<CodeRange> {
    let located = assembled.ranges.iter().filter(|it| !it.0.is_empty());
    let located = located
        .filter_map(|(bytes, number)| Some((bytes.start, locations.get(*number)?.site.node)));
    let (size, last) = (assembled.bytes.len() as u32, assembled.ranges.last());
    let tail = last
        .map(|(bytes, _)| (bytes.end, function))
        .filter(|tail| tail.0 < size);
    let mut ranges = vec![CodeRange {
        start: 0,
        end: size,
        node: function,
    }];
    for (start, node) in located.chain(tail) {
        if let Some(previous) = ranges.last_mut().filter(|previous| previous.node != node) {
            previous.end = start;
            ranges.push(CodeRange {
                start,
                end: size,
                node,
            });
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
