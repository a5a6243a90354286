//! The last use of every reference in a function, found in one walk from its end to its start.
//!
//! Invariant: the walk meets places in the reverse of the order in which the schedule reads them.
//! The schedule's verifier would show any difference as a use after release, or as an imbalance.

use super::access::Access;
use super::demand::{Demand, Demands};
use super::live_set::{Cell, LiveSet, Use};
use super::place::Place;
use crate::plan::Plan;
use resid_graph::{Graph, Keeper, NodeId, Op, SUCCESS_VARIANT};
use rustc_hash::{FxHashMap, FxHashSet};
use std::mem;

/// Some leaves of a value, one bit each.
pub(crate) type LeafSet = u16;

/// A moment at which references can die.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Point {
    /// This root has got its value.
    Defined(NodeId),
    /// What this node read is no longer in use, or is handed on.
    Read(NodeId),
    /// The value that this node computed is handed to an update.
    Given(NodeId),
    /// The node has chosen its alternative with this position, or starts a round.
    Chosen(NodeId, usize),
    /// The loop has ended.
    Ended(NodeId),
}

/// The findings for one function.
#[derive(Default)]
pub(crate) struct Lives {
    last_reads: FxHashMap<NodeId, LeafSet>,
    /// What is live after each point. Where a value has no pointers, it has no such points.
    after: FxHashMap<Point, LiveSet>,
    unused: FxHashSet<NodeId>,
}

impl Lives {
    pub(super) fn of(plan: &Plan, demands: &Demands, function: NodeId) -> Self {
        let graph = plan.graph;
        let mut walk = Walk {
            plan,
            graph,
            demands,
            function,
            live: LiveSet::default(),
            loops: Vec::new(),
            lives: Lives::default(),
        };
        walk.node(graph.body(function));
        for &formal in graph.formals(function) {
            walk.define(&Place::whole(formal, graph.ty(formal)));
        }
        walk.lives
    }

    /// The leaves of its place that nothing reads after this node.
    pub fn last_read(&self, reader: NodeId) -> LeafSet {
        self.last_reads.get(&reader).copied().unwrap_or(0)
    }

    /// Whether nothing after the point needs the pointer at this offset of a root.
    pub fn is_dead(&self, point: Point, root: NodeId, offset: u32) -> bool {
        let live = self.after.get(&point);
        live.is_some_and(|live| !live.overlaps(Cell::in_root(root, offset)))
    }

    /// A read that needs the value in a place after the point.
    pub(super) fn later_use(&self, plan: &Plan, point: Point, place: &Place) -> Option<Use> {
        let live = self.after.get(&point)?;
        let mut cells = Cell::all_of(plan, place).into_iter();
        cells.find_map(|(_, cell)| live.use_of(cell))
    }

    /// Whether a pattern's variable need not be bound.
    pub fn is_unused(&self, binder: NodeId) -> bool {
        self.unused.contains(&binder)
    }
}

struct Walk<'a> {
    plan: &'a Plan<'a>,
    graph: &'a Graph,
    demands: &'a Demands,
    function: NodeId,
    live: LiveSet,
    /// What is live at the head of each enclosing loop.
    loops: Vec<LiveSet>,
    lives: Lives,
}

impl Walk<'_> {
    fn note(&mut self, point: Point) {
        self.lives.after.insert(point, self.live.clone());
    }

    fn read(&mut self, reader: NodeId, place: &Place) {
        let cells = Cell::all_of(self.plan, place);
        if cells.is_empty() {
            return;
        }
        self.note(Point::Read(reader));
        let dying = cells.iter().filter(|it| !self.live.overlaps(it.1));
        let last = dying.map(|(leaf, _)| 1 << leaf).sum();
        self.lives.last_reads.insert(reader, last);
        self.keep(place, reader, Keeper::LaterUse);
    }

    fn keep(&mut self, place: &Place, node: NodeId, keeper: Keeper) {
        for (_, cell) in Cell::all_of(self.plan, place) {
            self.live.insert(cell, Use { node, keeper });
        }
    }

    fn define(&mut self, whole: &Place) {
        if self.plan.is_counted(whole.ty) {
            self.note(Point::Defined(whole.root));
            self.live.remove(whole.root);
        }
    }

    /// Walks each alternative of a node that chooses one.
    fn choice(&mut self, node: NodeId, count: usize, mut way: impl FnMut(&mut Self, usize)) {
        let (after, mut before) = (mem::take(&mut self.live), LiveSet::default());
        for position in 0..count {
            self.live = after.clone();
            way(self, position);
            self.note(Point::Chosen(node, position));
            before.merge(&self.live);
        }
        self.live = before;
    }

    /// The same for a node that takes its subject apart, and then walks that subject.
    fn inspect(
        &mut self,
        node: NodeId,
        count: usize,
        mut way: impl FnMut(&mut Self, usize, &Place),
    ) {
        let subject = Place::of_subject(self.plan, node);
        self.choice(node, count, |walk, position| way(walk, position, &subject));
        self.keep(&subject, self.graph.subject(node), Keeper::LaterUse);
        self.subject(node, &subject);
    }

    fn subject(&mut self, user: NodeId, subject: &Place) {
        if subject.root == user {
            self.define(subject);
            self.node(self.graph.subject(user));
        }
    }

    fn bind_parts(&mut self, subject: &Place, pattern: NodeId) {
        for (binder, part) in subject.bound_parts(self.plan, pattern).iter().rev() {
            let whole = Place::whole(*binder, part.ty);
            let cells = Cell::all_of(self.plan, &whole);
            let is_used = cells.iter().any(|&(_, cell)| self.live.overlaps(cell));
            let has_scalars = cells.len() < self.plan.layouts[part.ty].leaves.len();
            if is_used || has_scalars || cells.is_empty() || self.plan.is_shown(*binder) {
                self.define(&whole);
                self.read(*binder, part);
            } else {
                self.lives.unused.insert(*binder);
            }
        }
    }

    /// Walks a node that goes on with the first of some inputs if its condition holds, and else
    /// with the second. Either may be missing.
    fn conditional(&mut self, node: NodeId, count: usize) {
        let graph = self.graph;
        let (condition, branches) = (graph.subject(node), graph.after_subject(node));
        let way = |walk: &mut Self, position| {
            branches.get(position).inspect(|&&branch| walk.node(branch));
        };
        if graph.op(condition) != Op::Is {
            self.choice(node, count, way);
            return self.node(condition);
        }
        self.inspect(condition, count, |walk, position, subject| {
            way(walk, position);
            if position == 0 {
                walk.bind_parts(subject, graph.pattern_test(condition).pattern);
            }
        });
    }

    fn nodes(&mut self, nodes: &[NodeId]) {
        nodes.iter().rev().for_each(|&node| self.node(node));
    }

    fn node(&mut self, node: NodeId) {
        let (plan, graph) = (self.plan, self.graph);
        if let Some(place) = Place::read_by(plan, node) {
            return self.read(node, &place);
        }
        let inputs = graph.inputs(node);
        match graph.op(node) {
            Op::Const | Op::FoldedCall | Op::Local | Op::RequireKnown => {}
            Op::Pass | Op::Runtime | Op::FieldInit(_) | Op::Discard | Op::ComptimePrint => {
                self.nodes(inputs);
            }
            Op::Block | Op::ValueBlock | Op::With | Op::List | Op::Set | Op::Map => {
                self.nodes(inputs);
            }
            Op::Bind => {
                self.define(&Place::whole(node, graph.ty(node)));
                self.nodes(inputs);
            }
            Op::Return => {
                self.live = LiveSet::default();
                self.nodes(inputs);
            }
            Op::Break | Op::Continue => self.live = self.loops.last().cloned().unwrap_or_default(),
            Op::If | Op::And | Op::Or => self.conditional(node, 2),
            Op::Select => self.conditional(node, 1),
            Op::Match => {
                let arms = graph.matching(node).arms;
                self.inspect(node, arms.len(), |walk, position, subject| {
                    let arm = graph.arm(arms[position]);
                    walk.node(arm.body);
                    walk.bind_parts(subject, arm.pattern);
                });
            }
            Op::Unwrap => self.inspect(node, 1, |walk, _, subject| {
                walk.bind_parts(subject, graph.pattern_test(node).pattern);
            }),
            Op::Unpack => self.inspect(node, 1, |walk, _, it| walk.bind_parts(it, node)),
            Op::Try | Op::OrElse => {
                self.inspect(
                    node,
                    inputs.len(),
                    |walk, position, subject| match position {
                        0 => walk.read(node, &subject.part(plan, SUCCESS_VARIANT, 0)),
                        _ => walk.node(graph.or_else(node).fallback),
                    },
                )
            }
            Op::While => self.repeat(node, inputs, |walk| walk.conditional(node, 2)),
            Op::ForRange { .. } => {
                let range = graph.range_loop(node);
                self.rounds(node, range.binder, range.body);
                self.nodes(&[range.start, range.end]);
            }
            Op::ForEach => {
                let (each, list) = (graph.list_loop(node), Place::of_subject(plan, node));
                let after = self.live.clone();
                self.keep(&list, each.list, Keeper::NextRound);
                self.rounds(node, each.binder, each.body);
                self.lives.after.insert(Point::Ended(node), after);
                self.subject(node, &list);
            }
            Op::Join => inputs.iter().rev().for_each(|&piece| self.piece(piece)),
            _ => self.operation(node),
        }
    }

    fn piece(&mut self, piece: NodeId) {
        match self.graph.op(piece) {
            Op::Format => self.operation(piece),
            _ => self.operands(
                &[piece],
                &[(Access::to(self.plan, piece, true), Demand::Read)],
            ),
        }
    }

    fn rounds(&mut self, node: NodeId, binder: NodeId, body: NodeId) {
        self.repeat(node, &[binder, body], |walk| {
            walk.node(body);
            walk.note(Point::Chosen(node, 0));
            walk.define(&Place::whole(binder, walk.graph.ty(binder)));
        });
    }

    /// Whatever a loop reads from outside stays live until it has ended.
    fn repeat(&mut self, node: NodeId, repeated: &[NodeId], round: impl FnOnce(&mut Self)) {
        let graph = self.graph;
        self.note(Point::Ended(node));
        let mut inner = FxHashSet::default();
        for node in repeated.iter().flat_map(|&part| graph.descendants(part)) {
            if graph.op(node).is_variable() {
                inner.insert(node);
            } else if graph.op(node) == Op::Local
                && let Some(place) = Place::read_by(self.plan, node)
                && !inner.contains(&place.root)
            {
                self.keep(&place, node, Keeper::NextRound);
            }
        }
        self.loops.push(self.live.clone());
        round(self);
        self.live = self.loops.pop().expect("it was pushed above");
    }

    fn operation(&mut self, node: NodeId) {
        if self.plan.is_jump(self.function, node) {
            self.live = LiveSet::default();
        }
        let accesses = Access::to_inputs(self.plan, self.demands, node);
        self.operands(self.graph.inputs(node), &accesses);
    }

    /// Forwards: inputs are computed, collections are updated, places are taken from, and the node
    /// runs on what it borrows.
    fn operands(&mut self, inputs: &[NodeId], accesses: &[(Access, Demand)]) {
        let backwards = || inputs.iter().copied().zip(accesses).rev();
        for (input, access) in backwards() {
            if let (Access::Stored(place) | Access::Element(place), Demand::Read) = access {
                self.read(input, place);
            }
        }
        for (input, access) in backwards() {
            match access {
                (Access::Stored(place), Demand::Keep | Demand::Update) => self.read(input, place),
                (_, Demand::Update) => self.note(Point::Given(input)),
                _ => {}
            }
        }
        for (_, (access, _)) in backwards() {
            if let Access::Updated(updates) = access {
                self.read(updates.reader, &updates.place);
            }
        }
        for (input, (access, _)) in backwards() {
            match access {
                Access::Computed => self.node(input),
                Access::Element(_) => self.indices(input),
                Access::Updated(updates) => {
                    for &step in updates.steps.iter().rev() {
                        self.nodes(self.graph.method(step).arguments);
                    }
                }
                Access::Stored(_) => {}
            }
        }
    }

    fn indices(&mut self, element: NodeId) {
        if Place::read_by(self.plan, element).is_none() {
            self.nodes(self.graph.after_subject(element));
            self.indices(self.graph.subject(element));
        }
    }
}
