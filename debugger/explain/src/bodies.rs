//! What each function of the source became: its general body, its instances and its copies.
//!
//! Derive edges only point backwards. So the way forwards, from a written node to the nodes that
//! stand for it, is found by walking the bodies of the one function that holds it, on first need.

use std::rc::Rc;

use resid_graph::{Graph, NodeId, Op, Span};
use rustc_hash::FxHashMap;

use crate::body::Body;
use crate::describe::encloses;
use crate::forms::{construct, field_initialiser, folding, is_copy, parts, projected};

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
        let body =
            |&(_, function): &(Span, NodeId)| Body::of(self.graph, function, &mut self.givers);
        let bodies = Rc::from_iter(inside.map(body));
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
        result.map_or(node, |result| result.node)
    }

    /// The nodes from which this one has its value, directly and within its function. A baked-in
    /// formal has the argument that first asked for it.
    pub fn used_by(&mut self, node: NodeId) -> Vec<NodeId> {
        let graph = self.graph;
        let construct = construct(graph, node);
        match graph.op(construct) {
            Op::Param | Op::Capture | Op::Local => Vec::from_iter(graph.def(construct)),
            Op::Binder | Op::FieldBinder(_) => self.given_to(construct),
            op if op.is_constant() => {
                let is_read = folding(graph, construct).is_some();
                Vec::from_iter(graph.def(construct).filter(|_| is_read))
            }
            _ => projected(graph, node).map_or_else(|| parts(graph, node), |field| vec![field]),
        }
    }

    /// The same for a variable of a pattern or a loop.
    fn given_to(&mut self, binder: NodeId) -> Vec<NodeId> {
        let graph = self.graph;
        self.around(binder);
        let Some(&giver) = self.givers.get(&binder) else {
            return Vec::new();
        };
        let is_range = matches!(graph.op(giver), Op::ForRange { .. });
        let subjects = graph.inputs(giver).iter().copied();
        let subjects = Vec::from_iter(subjects.take(if is_range { 2 } else { 1 }));
        let field = match (graph.op(binder), &subjects[..]) {
            (Op::FieldBinder(index), &[record]) => field_initialiser(graph, record, index),
            _ => None,
        };
        field.map_or(subjects, |field| vec![field])
    }
}
