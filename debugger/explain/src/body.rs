//! One reduced form of a function: what stands in it for each written node, and what it dropped.
//!
//! Invariant: the walk visits a node once, so it ends on any graph.

use std::collections::BTreeMap;

use resid_graph::{Derive, Graph, NodeId, Op, Rule};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::forms::{construct, is_copy, parts};

/// A general body or a copy, with the lambdas in it.
pub(crate) struct Body {
    pub function: NodeId,
    /// Whether it was specialised, rather than reduced with every parameter unknown.
    pub is_copy: bool,
    /// For each node that reduction started from, or a generic's original, its last form here.
    results: FxHashMap<NodeId, Placed>,
    /// The stretches of source that have no form here: by their start, their end and why.
    gaps: BTreeMap<u32, (u32, Gap)>,
}

/// A node of a body.
#[derive(Clone, Copy)]
pub(crate) struct Placed {
    pub node: NodeId,
    /// The body's function, or the code of the lambda that holds the node.
    pub code: NodeId,
}

/// Why a body lacks some of the source.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Gap {
    /// This condition, or subject of a choice, rules it out.
    RuledOut(NodeId),
    /// It follows this statement, which always leaves.
    After(NodeId),
    /// It is a lambda for which a copy uses the general code.
    SharedLambda,
}

impl Body {
    /// Also notes, for each variable of a pattern or a loop, the construct that gives it its value.
    pub fn of(graph: &Graph, function: NodeId, givers: &mut FxHashMap<NodeId, NodeId>) -> Self {
        let code = graph.working_code(function);
        let mut body = Self {
            function: code,
            is_copy: is_copy(graph, function),
            results: FxHashMap::default(),
            gaps: BTreeMap::new(),
        };
        let mut seen = FxHashSet::default();
        let mut pending = vec![(Placed { node: code, code }, code)];
        while let Some((placed @ Placed { node, code }, giver)) = pending.pop() {
            if !seen.insert(node) {
                continue;
            }
            body.record(graph, placed);
            let construct = construct(graph, node);
            let giver = match graph.op(construct) {
                Op::Binder | Op::FieldBinder(_) => *givers.entry(node).or_insert(giver),
                Op::Arm | Op::Pattern(_) => giver,
                _ => construct,
            };
            if let (Op::MakeClosure, Some(lambda)) = (graph.op(construct), graph.def(construct)) {
                // A copy has its own code for a lambda only if that captures something unknown.
                if body.is_copy && graph.checked(lambda) == lambda {
                    body.add_gap(graph, lambda, Gap::SharedLambda);
                } else {
                    let code = graph.code_of(lambda);
                    pending.push((Placed { node: code, code }, giver));
                }
            }
            let parts = parts(graph, node);
            body.record_dropped(graph, construct, &parts);
            let parts = parts.into_iter().rev();
            pending.extend(parts.map(|node| (Placed { node, code }, giver)));
        }
        body
    }

    /// What runs in place of this node, unless this body has dropped it.
    pub fn result(&self, graph: &Graph, node: NodeId) -> Option<Placed> {
        let result = *self.results.get(&graph.checked(node))?;
        let descends = graph.derivation(result.node).any(|earlier| earlier == node);
        descends.then_some(result)
    }

    /// Why a node has no result.
    pub fn gap_at(&self, graph: &Graph, node: NodeId) -> Option<Gap> {
        let span = graph.span(node);
        let (_, &(end, gap)) = self.gaps.range(..=span.start).next_back()?;
        (span.end <= end).then_some(gap)
    }

    /// Nodes come outermost first, so the first form seen of a node is its last.
    fn record(&mut self, graph: &Graph, placed: Placed) {
        let node = placed.node;
        let checked = graph.checked(node);
        let is_scaffolding = matches!(graph.op(node), Op::Bind | Op::Discard)
            && graph.kind(node) != graph.kind(checked);
        if is_scaffolding {
            return;
        }
        if checked == node {
            self.results.insert(node, placed);
        }
        self.results.entry(checked).or_insert(placed);
        let mut later = checked;
        while let Some(Derive { from, rule }) = graph.derive(later) {
            // A conversion derives from the expression that it wraps, which then runs itself.
            if rule != Rule::Instantiate && graph.op(from) != Op::None {
                break;
            }
            self.results.entry(from).or_insert(placed);
            later = from;
        }
    }

    /// Notes the inputs that a choice or a block was checked with, and has lost.
    fn record_dropped(&mut self, graph: &Graph, construct: NodeId, parts: &[NodeId]) {
        let gap = match (graph.op(construct), parts) {
            (Op::Select | Op::Match | Op::And | Op::Or | Op::OrElse, &[subject, ..]) => {
                Gap::RuledOut(subject)
            }
            (Op::Block, &[.., last]) => Gap::After(last),
            _ => return,
        };
        let written = graph.inputs(graph.checked(construct));
        if written.len() > parts.len() {
            let kept = FxHashSet::from_iter(parts.iter().map(|&part| graph.checked(part)));
            for &input in written.iter().filter(|input| !kept.contains(input)) {
                self.add_gap(graph, input, gap);
            }
        }
    }

    fn add_gap(&mut self, graph: &Graph, node: NodeId, gap: Gap) {
        let span = graph.span(node);
        self.gaps.insert(span.start, (span.end, gap));
    }
}
