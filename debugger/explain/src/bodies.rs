//! What each function of the source became: its general body, its instances and its copies.
//!
//! Derive edges only point backwards. So the way forwards, from a written node to the nodes that
//! stand for it, is found by walking the bodies of the one function that holds it, on first need.
//! Invariant: every walk visits a node once, so it ends on any graph.

use std::rc::Rc;

use resid_graph::{Derive, Graph, NodeId, Op, Rule, Span, Value};
use rustc_hash::{FxHashMap, FxHashSet};

use crate::describe::encloses;

/// One reduced form of a function, with the lambdas in it.
pub(crate) struct Body {
    pub function: NodeId,
    /// Whether it was specialised, rather than reduced with every parameter unknown.
    pub is_copy: bool,
    /// For each node that reduction started from, or a generic's original, its last form here.
    results: FxHashMap<NodeId, NodeId>,
}

impl Body {
    /// The node that runs in place of this one, unless this body has dropped it.
    pub fn result(&self, graph: &Graph, node: NodeId) -> Option<NodeId> {
        let result = *self.results.get(&graph.checked(node))?;
        let descends = graph.derivation(result).any(|earlier| earlier == node);
        descends.then_some(result)
    }
}

/// The bodies of the functions that have been asked about.
pub(crate) struct Bodies<'a> {
    pub graph: &'a Graph,
    /// Every checked function and every copy, in order of place.
    by_place: Vec<(Span, NodeId)>,
    /// The places of the outermost of those.
    written: Vec<Span>,
    walked: FxHashMap<Span, Rc<[Body]>>,
    /// For each variable of a pattern or a loop, the construct that gives it its value.
    givers: FxHashMap<NodeId, NodeId>,
}

impl<'a> Bodies<'a> {
    pub fn new(graph: &'a Graph) -> Self {
        let copies = graph.residual_functions().iter();
        let copies = copies.filter(|&&function| is_copy(graph, function));
        let functions = graph.program.functions.iter().chain(copies);
        let mut by_place = Vec::from_iter(functions.map(|&node| (graph.span(node), node)));
        by_place.sort_by_key(|&(span, node)| (span.file, span.start, node));
        let mut written = Vec::from_iter(by_place.iter().map(|&(span, _)| span));
        written.dedup_by(|later, earlier| encloses(*earlier, *later));
        Self {
            graph,
            by_place,
            written,
            walked: FxHashMap::default(),
            givers: FxHashMap::default(),
        }
    }

    /// The bodies of the function in whose text a node stands; none outside a function.
    pub fn around(&mut self, node: NodeId) -> Rc<[Body]> {
        let span = self.graph.span(node);
        let start = |span: Span| (span.file, span.start);
        let after = self.written.partition_point(|&it| start(it) <= start(span));
        let written = self.written[..after].last().copied();
        let Some(written) = written.filter(|&written| encloses(written, span)) else {
            return Rc::default();
        };
        if let Some(bodies) = self.walked.get(&written) {
            return Rc::clone(bodies);
        }
        let first = self
            .by_place
            .partition_point(|&(it, _)| start(it) < start(written));
        let inside = self.by_place[first..].iter();
        let inside = inside.take_while(|&&(it, _)| encloses(written, it));
        let functions = Vec::from_iter(inside.map(|&(_, function)| function));
        let bodies = Rc::from_iter(functions.into_iter().map(|function| self.walk(function)));
        self.walked.insert(written, Rc::clone(&bodies));
        bodies
    }

    /// What runs for a checked node in its general body. Any other node stands for itself.
    pub fn current(&mut self, node: NodeId) -> NodeId {
        let graph = self.graph;
        if graph.checked(node) != node {
            return node;
        }
        let bodies = self.around(node);
        let mut general = bodies.iter().filter(|body| !body.is_copy);
        let result = general.find_map(|body| body.result(graph, node));
        result.unwrap_or(node)
    }

    /// The nodes from which a variable gets its value. A parameter has none, unless it is baked in.
    pub fn feeders(&mut self, variable: NodeId) -> Vec<NodeId> {
        let graph = self.graph;
        match graph.op(variable) {
            Op::Bind => graph.inputs(variable).to_vec(),
            Op::Param | Op::Capture => Vec::from_iter(graph.def(variable)),
            _ => {
                self.around(variable);
                let Some(&giver) = self.givers.get(&variable) else {
                    return Vec::new();
                };
                let is_range = matches!(graph.op(giver), Op::ForRange { .. });
                let subjects = graph.inputs(giver).iter().copied();
                subjects.take(if is_range { 2 } else { 1 }).collect()
            }
        }
    }

    fn walk(&mut self, function: NodeId) -> Body {
        let graph = self.graph;
        let mut body = Body {
            function: graph.working_code(function),
            is_copy: is_copy(graph, function),
            results: FxHashMap::default(),
        };
        let mut seen = FxHashSet::default();
        let mut pending = vec![(body.function, body.function)];
        while let Some((node, giver)) = pending.pop() {
            if !seen.insert(node) {
                continue;
            }
            body.record(graph, node);
            let construct = construct(graph, node);
            let giver = match graph.op(construct) {
                Op::Binder | Op::FieldBinder(_) => *self.givers.entry(node).or_insert(giver),
                Op::Arm | Op::Pattern(_) => giver,
                _ => construct,
            };
            if let (Op::MakeClosure, Some(code)) = (graph.op(construct), graph.def(construct)) {
                // A copy has its own code for a lambda only if that captures something unknown.
                let is_own = !body.is_copy || graph.checked(code) != code;
                pending.extend(is_own.then(|| (graph.code_of(code), giver)));
            }
            let parts = parts(graph, node).into_iter().rev();
            pending.extend(parts.map(|part| (part, giver)));
        }
        body
    }
}

impl Body {
    /// Nodes come outermost first, so the first form seen of a node is its last.
    fn record(&mut self, graph: &Graph, node: NodeId) {
        let checked = graph.checked(node);
        let is_scaffolding = matches!(graph.op(node), Op::Bind | Op::Discard)
            && graph.kind(node) != graph.kind(checked);
        if is_scaffolding {
            return;
        }
        if checked == node {
            self.results.insert(node, node);
        }
        self.results.entry(checked).or_insert(node);
        let mut later = checked;
        while let Some(Derive { from, rule }) = graph.derive(later) {
            // A conversion derives from the expression that it wraps, which then runs itself.
            if rule != Rule::Instantiate && graph.op(from) != Op::None {
                break;
            }
            self.results.entry(from).or_insert(node);
            later = from;
        }
    }
}

/// Whether a function was made by `specialize`.
pub(crate) fn is_copy(graph: &Graph, function: NodeId) -> bool {
    let derive = graph.derive(function);
    derive.is_some_and(|derive| derive.rule == Rule::Specialize)
}

/// The derive edge of a constant that reduction made.
pub(crate) fn folding(graph: &Graph, node: NodeId) -> Option<Derive> {
    let derive = graph.derive(node).filter(|_| graph.op(node).is_constant());
    derive.filter(|derive| derive.rule.is_reduction())
}

/// The operation whose result a constant is. Any other node is its own.
pub(crate) fn construct(graph: &Graph, mut node: NodeId) -> NodeId {
    while let Some(derive) = folding(graph, node) {
        if matches!(derive.rule, Rule::Known | Rule::Concat | Rule::Specialize) {
            break;
        }
        node = derive.from;
    }
    node
}

/// The nodes that are evaluated for this one, at compile time or at run time.
pub(crate) fn parts(graph: &Graph, node: NodeId) -> Vec<NodeId> {
    let construct = construct(graph, node);
    let inputs = graph.inputs(construct);
    let first = inputs.first().and_then(|&first| graph.value(first));
    let needs_only_first = match (graph.op(construct), first) {
        (Op::And, Some(Value::Bool(false))) | (Op::Or, Some(Value::Bool(true))) => true,
        (Op::OrElse, Some(_)) => true,
        (op, _) if op.is_constant() => return Vec::new(),
        _ => false,
    };
    if needs_only_first && construct != node {
        return inputs[..1].to_vec();
    }
    let mut parts = inputs.to_vec();
    // The pieces that `concat` joined hang under the sum that it replaced.
    if let Some(derive) = graph.derive(construct).filter(|it| it.rule == Rule::Concat) {
        parts.extend(graph.inputs(derive.from));
    }
    parts
}

/// Every node that these functions run on, once each.
pub(crate) fn all_nodes(graph: &Graph, functions: &[NodeId]) -> impl Iterator<Item = NodeId> {
    let mut seen = vec![false; graph.len()];
    let mut pending = Vec::from_iter(functions.iter().rev().copied());
    std::iter::from_fn(move || {
        let node = std::iter::from_fn(|| pending.pop()).find(|node| !seen[node.index()])?;
        seen[node.index()] = true;
        pending.extend(graph.inputs(node).iter().rev());
        Some(node)
    })
}
