//! The call graph, and the effects and capabilities that climb it.
//!
//! A call of a closure may run any code of its type, and so has the effects of all of it; but code
//! that an entry reaches can run only lambdas that one reaches. The call needs no capability: those
//! of a lambda go to the function in which it is written.

use super::grants::Grants;
use crate::instances::shows::Shows;
use resid_graph::{Capabilities, Effects, Graph, NodeId, Op, TypeId};
use rustc_hash::{FxHashMap, FxHashSet};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Vertex {
    /// A function, the code of a closure, or a template.
    Code(NodeId),
    Closures(TypeId, Among),
}

/// The lambdas that a body may call.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Among {
    Reached,
    All,
}

/// What passes along an edge, from callee to caller.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Carries {
    Both,
    Effects,
    Capabilities,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct Demand(Effects, Capabilities);

impl Demand {
    fn with(self, other: Demand, carries: Carries) -> Demand {
        match carries {
            Carries::Both => Demand(self.0 | other.0, self.1 | other.1),
            Carries::Effects => Demand(self.0 | other.0, self.1),
            Carries::Capabilities => Demand(self.0, self.1 | other.1),
        }
    }
}

/// What a node itself may run, apart from its inputs.
fn targets(graph: &Graph, shows: &Shows, node: NodeId, among: Among) -> Vec<(Vertex, Carries)> {
    let code_of = |user| graph.def(user).map(Vertex::Code);
    match graph.op(node) {
        Op::Call | Op::Sort { .. } => {
            Vec::from_iter(code_of(node).map(|callee| (callee, Carries::Both)))
        }
        Op::Format => shows
            .behind(graph, node)
            .iter()
            .map(|&show| (Vertex::Code(show), Carries::Both))
            .collect(),
        Op::MakeClosure => Vec::from_iter(code_of(node).map(|code| (code, Carries::Capabilities))),
        Op::CallClosure | Op::Spawn => {
            let closure = graph.subject(node);
            let written_here = code_of(closure).filter(|_| graph.op(closure) == Op::MakeClosure);
            vec![(
                written_here.unwrap_or(Vertex::Closures(graph.ty(closure), among)),
                Carries::Effects,
            )]
        }
        _ => Vec::new(),
    }
}

/// The entries, and all the code that they name, directly or not.
fn reached(graph: &Graph, shows: &Shows) -> FxHashSet<NodeId> {
    let mut pending = graph.program.entries.clone();
    let mut found = FxHashSet::from_iter(pending.iter().copied());
    while let Some(body) = pending.pop() {
        let nodes = graph.descendants(body);
        for (target, _) in nodes.flat_map(|node| targets(graph, shows, node, Among::All)) {
            if let Vertex::Code(code) = target
                && found.insert(code)
            {
                pending.push(code);
            }
        }
    }
    found
}

fn own_demand(graph: &Graph, node: NodeId) -> Demand {
    match graph.op(node) {
        Op::Builtin(builtin) => Demand(builtin.effects(), builtin.capabilities()),
        _ => Demand::default(),
    }
}

#[derive(Default)]
pub(crate) struct CallGraph {
    positions: FxHashMap<Vertex, usize>,
    /// The rest are by position.
    demands: Vec<Demand>,
    callers: Vec<Vec<(usize, Carries)>>,
    /// Vertices that can call each other have the same number.
    components: Vec<usize>,
    /// Every root, and all the closures' code under them.
    bodies: Vec<NodeId>,
    /// Those that an entry reaches.
    reached: FxHashSet<NodeId>,
}

impl CallGraph {
    pub fn new(graph: &Graph, shows: &Shows, roots: &[NodeId], grants: &Grants) -> Self {
        let mut calls = Self {
            bodies: roots.to_vec(),
            reached: reached(graph, shows),
            ..Self::default()
        };
        let mut next = 0;
        while let Some(&body) = calls.bodies.get(next) {
            calls.add_body(graph, shows, body, grants);
            next += 1;
        }
        calls.propagate();
        calls.find_components();
        calls
    }

    fn among(&self, body: NodeId) -> Among {
        match self.reached.contains(&body) {
            true => Among::Reached,
            false => Among::All,
        }
    }

    fn position(&mut self, vertex: Vertex) -> usize {
        *self.positions.entry(vertex).or_insert_with(|| {
            self.demands.push(Demand::default());
            self.callers.push(Vec::new());
            self.demands.len() - 1
        })
    }

    fn add_edge(&mut self, caller: usize, callee: Vertex, carries: Carries) {
        let callee = self.position(callee);
        self.callers[callee].push((caller, carries));
    }

    fn add_body(&mut self, graph: &Graph, shows: &Shows, body: NodeId, grants: &Grants) {
        let (caller, among) = (self.position(Vertex::Code(body)), self.among(body));
        let mut demand = Demand(
            Effects::NONE,
            grants.listed(graph.origin(body)).unwrap_or_default(),
        );
        for node in graph.descendants(body) {
            demand = demand.with(own_demand(graph, node), Carries::Both);
            for (callee, carries) in targets(graph, shows, node, among) {
                self.add_edge(caller, callee, carries);
            }
            if let (Op::MakeClosure, Some(code)) = (graph.op(node), graph.def(node)) {
                self.bodies.push(code);
                if graph.kind(code) != resid_graph::Kind::Spawn {
                    for callers in [among, Among::All] {
                        let closures = self.position(Vertex::Closures(graph.ty(node), callers));
                        self.add_edge(closures, Vertex::Code(code), Carries::Effects);
                    }
                }
            }
        }
        self.demands[caller] = demand;
    }

    /// A demand only gains bits, of which there are few, so this takes linear time.
    fn propagate(&mut self) {
        let mut changed: Vec<_> = (0..self.demands.len()).collect();
        while let Some(callee) = changed.pop() {
            for &(caller, carries) in &self.callers[callee] {
                let demand = self.demands[caller].with(self.demands[callee], carries);
                if std::mem::replace(&mut self.demands[caller], demand) != demand {
                    changed.push(caller);
                }
            }
        }
    }

    /// Kosaraju's algorithm, over the edges along which code runs.
    fn find_components(&mut self) {
        let count = self.callers.len();
        let runs = |&&(_, carries): &&(usize, Carries)| carries != Carries::Capabilities;
        let callers: Vec<Vec<_>> = self
            .callers
            .iter()
            .map(|edges| edges.iter().filter(runs).map(|edge| edge.0).collect())
            .collect();
        let mut callees = vec![Vec::new(); count];
        for (callee, callers) in callers.iter().enumerate() {
            callers
                .iter()
                .for_each(|&caller| callees[caller].push(callee));
        }
        let (mut seen, mut finished) = (vec![false; count], Vec::new());
        (0..count).for_each(|vertex| visit(vertex, &callers, &mut seen, &mut finished));
        seen.fill(false);
        self.components = vec![0; count];
        for &root in finished.iter().rev() {
            let mut members = Vec::new();
            visit(root, &callees, &mut seen, &mut members);
            members
                .into_iter()
                .for_each(|member| self.components[member] = root);
        }
    }

    fn demand(&self, vertex: Vertex) -> Demand {
        self.positions
            .get(&vertex)
            .map_or_else(Demand::default, |&position| self.demands[position])
    }

    /// What a caller of this function must be granted.
    pub fn need(&self, function: NodeId) -> Capabilities {
        self.demand(Vertex::Code(function)).1
    }

    /// Whether a `Call` or a `CallClosure` in this body can lead back to the body.
    pub fn is_recursive(&self, graph: &Graph, body: NodeId, call: NodeId) -> bool {
        let callee = match graph.def(call).filter(|_| graph.op(call) == Op::Call) {
            Some(function) => Vertex::Code(function),
            None => Vertex::Closures(graph.ty(graph.subject(call)), self.among(body)),
        };
        let component = |vertex| {
            self.positions
                .get(&vertex)
                .map(|&position| self.components[position])
        };
        component(callee) == component(Vertex::Code(body))
    }

    /// Sets the effects and capabilities of every node.
    pub fn annotate(&self, graph: &mut Graph, shows: &Shows) {
        for &body in &self.bodies {
            self.annotate_node(graph, shows, body, self.among(body));
            let Demand(effects, capabilities) = self.demand(Vertex::Code(body));
            graph.set_effects(body, effects);
            graph.set_capabilities(body, capabilities);
        }
    }

    fn annotate_node(
        &self,
        graph: &mut Graph,
        shows: &Shows,
        node: NodeId,
        among: Among,
    ) -> Demand {
        let mut demand = own_demand(graph, node);
        for (target, carries) in targets(graph, shows, node, among) {
            demand = demand.with(self.demand(target), carries);
        }
        for position in 0..graph.inputs(node).len() {
            let input = graph.inputs(node)[position];
            demand = demand.with(
                self.annotate_node(graph, shows, input, among),
                Carries::Both,
            );
        }
        graph.set_effects(node, demand.0);
        graph.set_capabilities(node, demand.1);
        demand
    }
}

/// Lists each vertex that is reached for the first time, after all that it reaches.
fn visit(vertex: usize, edges: &[Vec<usize>], seen: &mut [bool], finished: &mut Vec<usize>) {
    if !std::mem::replace(&mut seen[vertex], true) {
        edges[vertex]
            .iter()
            .for_each(|&next| visit(next, edges, seen, finished));
        finished.push(vertex);
    }
}
