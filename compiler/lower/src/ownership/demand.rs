//! What becomes of each value: it is only read, it is kept, or it is updated.
//!
//! Demands flow from uses back to definitions, across calls too, until nothing changes. Invariant: a
//! jump never lends an argument that its own frame would have to release afterwards.

use super::place::Place;
use crate::plan::Plan;
use resid_graph::{BinaryOp, Builtin, Graph, NodeId, Op, TypeId};
use rustc_hash::FxHashMap;

/// An argument is traced back through at most so many nodes to a parameter.
const MAX_TRACE: usize = 32;

/// The most that happens to a value, or to a part of it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Demand {
    #[default]
    Read,
    Keep,
    Update,
}

/// The demand on each node. That of a function is the demand on its result.
pub(crate) struct Demands(Vec<Demand>);

impl Demands {
    pub fn infer(plan: &Plan) -> Self {
        let graph = plan.graph;
        let mut network = Network {
            plan,
            graph,
            edges: Vec::new(),
            raised: Vec::new(),
            subjects: FxHashMap::default(),
        };
        for &function in graph.residual_functions() {
            for node in graph.descendants(function) {
                network.connect(function, node);
            }
        }
        network.solve()
    }

    pub fn of(&self, node: NodeId) -> Demand {
        self.0[node.index()]
    }

    /// What an operation does to its input at this position.
    pub fn at(&self, plan: &Plan, node: NodeId, position: usize) -> Demand {
        let graph = plan.graph;
        match graph.op(node) {
            _ if !plan.is_counted(graph.ty(graph.inputs(node)[position])) => Demand::Read,
            Op::Call => {
                let param = graph.params(plan.callee(node))[position];
                graph.value(param).map_or(self.of(param), |_| Demand::Read)
            }
            _ => direct_demand(plan, node, position),
        }
    }

    /// Whether a function takes over the reference that it gets for this parameter.
    pub fn is_owned(&self, param: NodeId) -> bool {
        self.of(param) > Demand::Read
    }
}

/// What an operation other than a `Call` itself does to its input at this position.
fn direct_demand(plan: &Plan, node: NodeId, position: usize) -> Demand {
    use Builtin::*;
    match (plan.graph.op(node), position) {
        (Op::Binary(BinaryOp::Add), 0) if !plan.is_soft_number(plan.graph.ty(node)) => {
            Demand::Update
        }
        (Op::Builtin(Append | AppendChar | AppendByte), 0) => Demand::Update,
        (Op::Builtin(ListSlice | ListConcat | ListPush | ListWith | ListFill | ListGrow), 0) => {
            Demand::Update
        }
        (Op::Builtin(MapInsert | MapRemove | SetUnion | SetDifference), 0) => Demand::Update,
        (Op::Builtin(ListPush | ListWith | ListReverse | MapInsert), _) => Demand::Keep,
        (Op::Sort { .. } | Op::Spawn | Op::CallClosure | Op::MakeClosure, _) => Demand::Keep,
        (Op::Record | Op::Variant(_) | Op::List | Op::Set | Op::Map, _) => Demand::Keep,
        _ => Demand::Read,
    }
}

/// How much of a demand passes along an edge.
#[derive(Clone, Copy)]
enum Flow {
    All,
    /// From a part to its whole, or from a whole to its parts.
    OnlyUpdate,
    AtMostKeep,
}

/// Vertices are nodes, followed by two for each type: what closures take, and what they give.
struct Network<'a> {
    plan: &'a Plan<'a>,
    graph: &'a Graph,
    edges: Vec<(u32, u32, Flow)>,
    raised: Vec<(u32, Demand)>,
    /// What each variable of a pattern is a part of.
    subjects: FxHashMap<NodeId, NodeId>,
}

impl Network<'_> {
    fn closure_argument(&self, ty: TypeId) -> u32 {
        self.graph.len() as u32 + 2 * ty.0
    }

    fn closure_result(&self, ty: TypeId) -> u32 {
        self.closure_argument(ty) + 1
    }

    fn is_counted(&self, node: NodeId) -> bool {
        self.plan.is_counted(self.graph.ty(node))
    }

    fn flow(&mut self, from: u32, to: NodeId, flow: Flow) {
        if self.is_counted(to) {
            self.edges.push((from, to.0, flow));
        }
    }

    fn raise(&mut self, node: NodeId, demand: Demand) {
        if demand > Demand::Read && self.is_counted(node) {
            self.raised.push((node.0, demand));
        }
    }

    fn connect(&mut self, function: NodeId, node: NodeId) {
        let graph = self.graph;
        let (op, inputs) = (graph.op(node), graph.inputs(node));
        for (position, &input) in inputs.iter().enumerate() {
            self.raise(input, direct_demand(self.plan, node, position));
        }
        match (op, inputs) {
            (Op::Local, _) => self.flow(node.0, graph.def(node).unwrap_or(node), Flow::All),
            (Op::Bind | Op::Pass | Op::Runtime | Op::FieldInit(_) | Op::ValueBlock, [.., last]) => {
                self.flow(node.0, *last, Flow::All);
            }
            (Op::If | Op::Select, [_, branches @ ..]) => {
                for &branch in branches {
                    self.flow(node.0, branch, Flow::All);
                }
            }
            (Op::Match, [subject, arms @ ..]) => {
                for &arm in arms {
                    let arm = graph.arm(arm);
                    self.take_apart(*subject, graph.inputs(arm.pattern));
                    self.flow(node.0, arm.body, Flow::All);
                }
            }
            (Op::Is | Op::Unwrap | Op::Unpack, [subject, ..]) => {
                self.take_apart(*subject, graph.declared_by(node));
            }
            (Op::Field(_) | Op::Try | Op::OrElse | Op::Record | Op::Variant(_), parts)
            | (Op::List | Op::Map, parts)
            | (Op::Builtin(Builtin::ListWith | Builtin::MapInsert), [_, _, parts @ ..]) => {
                for &part in parts {
                    self.flow(node.0, part, Flow::OnlyUpdate);
                }
            }
            (Op::Return, [result]) | (Op::Function, [.., result]) => self.give(function, *result),
            (Op::ClosureCode, [.., result]) => {
                self.give(function, *result);
                self.flow(self.closure_result(graph.ty(node)), node, Flow::All);
                for &param in graph.params(node) {
                    self.raise(param, Demand::Keep);
                    let shared = self.closure_argument(graph.ty(param));
                    self.edges.push((param.0, shared, Flow::All));
                }
            }
            (Op::CallClosure, [_, arguments @ ..]) => {
                let shared = self.closure_result(graph.ty(node));
                self.edges.push((node.0, shared, Flow::OnlyUpdate));
                for &argument in arguments {
                    self.flow(
                        self.closure_argument(graph.ty(argument)),
                        argument,
                        Flow::All,
                    );
                }
            }
            (Op::Call, _) => self.call(function, node),
            _ => {}
        }
    }

    fn take_apart(&mut self, subject: NodeId, binders: &[NodeId]) {
        for &binder in binders {
            self.subjects.insert(binder, subject);
            self.flow(binder.0, subject, Flow::OnlyUpdate);
        }
    }

    fn give(&mut self, function: NodeId, result: NodeId) {
        self.raise(result, Demand::Keep);
        self.flow(function.0, result, Flow::All);
    }

    fn call(&mut self, function: NodeId, call: NodeId) {
        let (graph, callee) = (self.graph, self.plan.callee(call));
        self.flow(call.0, callee, Flow::OnlyUpdate);
        let is_jump = self.plan.is_jump(function, call);
        for (&param, &argument) in graph.params(callee).iter().zip(graph.inputs(call)) {
            if graph.value(param).is_some() || !self.is_counted(param) {
                continue;
            }
            self.flow(param.0, argument, Flow::All);
            if is_jump {
                match self.whole_of(argument) {
                    Some(whole) if graph.op(whole) == Op::Param => {
                        self.flow(whole.0, param, Flow::AtMostKeep);
                    }
                    Some(_) => {}
                    None => self.raise(param, Demand::Keep),
                }
            }
        }
    }

    /// The parameter or the constant that a value is a part of.
    fn whole_of(&self, node: NodeId) -> Option<NodeId> {
        self.whole_within(node, MAX_TRACE)
    }

    fn whole_within(&self, mut node: NodeId, steps: usize) -> Option<NodeId> {
        let graph = self.graph;
        for steps_left in (0..steps).rev() {
            node = match graph.op(node) {
                Op::Param | Op::Const | Op::FoldedCall => return Some(node),
                Op::Local => graph.def(node)?,
                Op::Binder | Op::FieldBinder(_) => *self.subjects.get(&node)?,
                Op::Bind | Op::Pass | Op::Runtime | Op::Field(_) => graph.sole_input(node),
                Op::Builtin(Builtin::ListIndex) => graph.access(node).collection,
                Op::If => {
                    let [yes, no] = Place::chosen_by(self.plan, node)?;
                    let left = steps_left / 2;
                    let whole = self.whole_within(yes.root, left);
                    return whole.filter(|_| whole == self.whole_within(no.root, left));
                }
                _ => return None,
            };
        }
        None
    }

    fn solve(mut self) -> Demands {
        let vertices = self.graph.len() + 2 * self.graph.types.ids().len();
        let mut demands = vec![Demand::Read; vertices];
        self.edges.sort_unstable_by_key(|edge| edge.0);
        while let Some((vertex, demand)) = self.raised.pop() {
            if demand <= demands[vertex as usize] {
                continue;
            }
            demands[vertex as usize] = demand;
            let first = self.edges.partition_point(|edge| edge.0 < vertex);
            let outgoing = self.edges[first..]
                .iter()
                .take_while(|edge| edge.0 == vertex);
            self.raised
                .extend(outgoing.map(|&(_, to, flow)| match flow {
                    Flow::OnlyUpdate if demand < Demand::Update => (to, Demand::Read),
                    Flow::AtMostKeep => (to, Demand::Keep),
                    _ => (to, demand),
                }));
        }
        Demands(demands)
    }
}
