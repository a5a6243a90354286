//! What routes ask of checked functions again and again: what surrounds a node, and how to run it.

use std::cell::RefCell;
use std::rc::Rc;

use resid_graph::{Graph, NodeId, Op};
use rustc_hash::{FxHashMap, FxHashSet};

use super::path::Selector;
use crate::expression::Expression;

pub(crate) struct Atlas<'g> {
    pub graph: &'g Graph,
    learnt: RefCell<FxHashSet<NodeId>>,
    /// The user of each node of the functions that have been learnt.
    users: RefCell<FxHashMap<NodeId, NodeId>>,
    prepared: RefCell<FxHashMap<NodeId, Rc<Expression>>>,
}

impl<'g> Atlas<'g> {
    pub fn new(graph: &'g Graph) -> Self {
        Self {
            graph,
            learnt: RefCell::default(),
            users: RefCell::default(),
            prepared: RefCell::default(),
        }
    }

    /// Must precede any question about the nodes of a checked function.
    pub fn learn(&self, function: NodeId) {
        if self.learnt.borrow_mut().insert(function) {
            let graph = self.graph;
            let edges = |user| graph.inputs(user).iter().map(move |&input| (input, user));
            let edges = graph.descendants(function).flat_map(edges);
            self.users.borrow_mut().extend(edges);
        }
    }

    pub fn user(&self, node: NodeId) -> Option<NodeId> {
        self.users.borrow().get(&node).copied()
    }

    /// The node and those around it, up to its function.
    pub fn outwards(&self, node: NodeId) -> impl Iterator<Item = NodeId> {
        std::iter::successors(Some(node), |&node| self.user(node))
    }

    /// The innermost stop that is, or holds, the node.
    pub fn statement(&self, node: NodeId) -> Option<NodeId> {
        self.outwards(node).find(|&it| self.graph.is_stop(it))
    }

    /// The node that binds a variable: itself, a loop, or what holds its pattern and the subject.
    pub fn declaration(&self, variable: NodeId) -> NodeId {
        let is_inside = |op| {
            matches!(
                op,
                Op::Binder | Op::FieldBinder(_) | Op::Pattern(_) | Op::Arm
            )
        };
        let mut around = self.outwards(variable);
        let found = around.find(|&it| !is_inside(self.graph.op(it)));
        found.unwrap_or(variable)
    }

    /// The expression whose value, or which part of it, a binding or a pattern gives a variable.
    pub fn definition(&self, variable: NodeId) -> Option<(NodeId, Option<Selector>)> {
        let (graph, user) = (self.graph, self.user(variable)?);
        let part = match (graph.op(variable), graph.op(user)) {
            (Op::Bind, _) => None,
            (Op::FieldBinder(index), _) => Some(Selector::Member(0, index as usize)),
            (Op::Binder, Op::Pattern(variant)) => {
                let index = graph.inputs(user).iter().position(|&it| it == variable)?;
                Some(Selector::Member(variant, index))
            }
            _ => return None,
        };
        Some((graph.subject(self.declaration(variable)), part))
    }

    /// The node of a checked function that stands where this one of a copy does, and is `wanted`.
    pub fn counterpart(
        &self,
        function: NodeId,
        node: NodeId,
        wanted: impl Fn(NodeId) -> bool,
    ) -> Option<NodeId> {
        let (graph, written) = (self.graph, self.graph.origin(node));
        let mut nodes = graph.descendants(function);
        nodes.find(|&it| wanted(it) && graph.origin(it) == written)
    }

    pub(super) fn expression(&self, function: NodeId, node: NodeId) -> Rc<Expression> {
        let prepare = || Rc::new(Expression::of_part(self.graph, function, node));
        let mut prepared = self.prepared.borrow_mut();
        prepared.entry(node).or_insert_with(prepare).clone()
    }
}
