//! The rule `accumulate`: a function that only appends to a `Str` parameter in its self tail calls
//! becomes a worker that appends in place, and a wrapper that starts it.
//!
//! Appending copies a shared text once, so the caller's start value is never changed.

use super::Reducer;
use resid_graph::{BinaryOp, Builtin, Derive, Flags, Graph, Kind, NodeId, Op, Rule, TypeId};
use rustc_hash::FxHashSet;

/// The parts of a body that the worker changes.
#[derive(Default)]
struct Accumulation {
    self_calls: FxHashSet<NodeId>,
    appends: FxHashSet<NodeId>,
}

impl Reducer<'_> {
    /// The wrapper for a general body, if the rule applies.
    pub fn accumulate(&mut self, general: NodeId) -> Option<NodeId> {
        if self.graph.ty(general) != TypeId::STR {
            return None;
        }
        let mut inputs = self.graph.params(general).to_vec();
        let found =
            (0..inputs.len()).find_map(|position| accumulation(self.graph, general, position))?;
        let mut calls = Vec::new();
        inputs.push(self.appending_in_place(self.graph.body(general), &found, &mut calls));
        let worker = self.derive(general, Rule::Accumulate, &inputs);
        for call in calls {
            self.graph.set_def(call, Some(worker));
        }
        Some(self.wrapper(general, worker))
    }

    /// Rebuilds the paths to the self calls. No variable lies on one, so all are shared.
    fn appending_in_place(
        &mut self,
        node: NodeId,
        found: &Accumulation,
        calls: &mut Vec<NodeId>,
    ) -> NodeId {
        let mut inputs = self.graph.inputs(node).to_vec();
        for input in &mut inputs {
            *input = self.appending_in_place(*input, found, calls);
        }
        let is_self_call = found.self_calls.contains(&node);
        let rebuilt = if found.appends.contains(&node) {
            self.derive_as(
                node,
                Rule::Accumulate,
                Op::Builtin(Builtin::Append),
                &inputs,
            )
        } else if is_self_call {
            self.derive(node, Rule::Accumulate, &inputs)
        } else if inputs != self.graph.inputs(node) {
            self.derive(node, Rule::Rebuild, &inputs)
        } else {
            node
        };
        calls.extend(is_self_call.then_some(rebuilt));
        rebuilt
    }

    /// A function without stops that passes its parameters on by a tail call, so no debugger sees it.
    fn wrapper(&mut self, general: NodeId, worker: NodeId) -> NodeId {
        let mut inputs = Vec::new();
        let mut arguments = Vec::new();
        for param in self.graph.params(general).to_vec() {
            let own = self.derive(param, Rule::Accumulate, &[]);
            inputs.push(own);
            arguments.push(self.hidden_read(own, Rule::Accumulate));
        }
        let from = Derive {
            from: general,
            rule: Rule::Accumulate,
        };
        let call = self
            .graph
            .add_helper(from, Kind::Call, Op::Call, TypeId::STR, &arguments);
        self.graph.set_def(call, Some(worker));
        self.graph.set_name(call, self.graph.name(worker));
        self.graph.add_flags(call, Flags::TAIL);
        inputs.push(self.settle(call));
        self.derive(general, Rule::Accumulate, &inputs)
    }
}

/// Finds whether one parameter is only returned, or extended on the right and passed on in its place.
fn accumulation(graph: &Graph, general: NodeId, position: usize) -> Option<Accumulation> {
    let param = graph.params(general)[position];
    if graph.ty(param) != TypeId::STR {
        return None;
    }
    let is_read = |node: NodeId| graph.op(node) == Op::Local && graph.def(node) == Some(param);
    let mut found = Accumulation::default();
    let mut allowed_reads = 0;
    let mut results = Vec::new();
    let mut reads = 0;
    for node in graph.descendants(general) {
        reads += usize::from(is_read(node));
        if graph.op(node) == Op::Return {
            results.extend(graph.inputs(node));
        }
    }
    while let Some(result) = results.pop() {
        let inputs = graph.inputs(result);
        match graph.op(result) {
            Op::If | Op::Match | Op::Select => results.extend(graph.after_subject(result)),
            Op::Pass | Op::Arm | Op::ValueBlock => results.extend(inputs.last()),
            Op::Call
                if graph.is_tail_call(result)
                    && graph.def(result) == Some(graph.checked(general)) =>
            {
                let (start, sums) = leftmost_piece(graph, inputs[position]);
                if is_read(start) {
                    allowed_reads += 1;
                    found.self_calls.insert(result);
                    found.appends.extend(sums);
                }
            }
            _ => allowed_reads += usize::from(is_read(leftmost_piece(graph, result).0)),
        }
    }
    (reads == allowed_reads && !found.appends.is_empty()).then_some(found)
}

/// The first piece of a sum of texts, and the `+` nodes above it.
fn leftmost_piece(graph: &Graph, mut node: NodeId) -> (NodeId, Vec<NodeId>) {
    let mut sums = Vec::new();
    while let op @ (Op::Binary(BinaryOp::Add) | Op::Pass) = graph.op(node) {
        sums.extend((op != Op::Pass).then_some(node));
        node = graph.subject(node);
    }
    (node, sums)
}
