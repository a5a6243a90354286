//! The last use of every reference in a function, found in one walk from its end to its start.
//!
//! Invariant: the walk mirrors the order in which `emit` reads places, so that wherever paths join
//! each has moved or released the same references.

use super::live_set::{Cell, LiveSet, Watch};
use super::{Access, Demand, Key, Place, Replacement};
use crate::plan::Plan;
use resid_graph::{Graph, NodeId, Op, SUCCESS_VARIANT};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;
use std::mem;

/// Some leaves of a value, one bit each.
pub(crate) type LeafSet = u16;

/// A moment at which references can die.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Point {
    /// This root has got its value.
    Defined(NodeId),
    /// What this node read is no longer in use.
    Read(NodeId),
    /// The node has chosen its alternative with this position.
    Chosen(NodeId, usize),
    /// The loop has ended.
    Ended(NodeId),
}

/// The findings for one function.
#[derive(Default)]
pub(crate) struct Lives {
    last_reads: FxHashMap<NodeId, LeafSet>,
    deaths: FxHashMap<Point, SmallVec<[(NodeId, u32); 2]>>,
    unused: FxHashSet<NodeId>,
    replacements: FxHashMap<NodeId, Vec<Replacement>>,
    replacements_on_entry: Vec<Replacement>,
}

impl Lives {
    pub fn of(plan: &Plan, function: NodeId) -> Self {
        let graph = plan.graph;
        let mut walk = Walk {
            plan,
            graph,
            function,
            live: LiveSet::default(),
            loops: Vec::new(),
            lives: Lives::default(),
        };
        walk.node(graph.body(function));
        walk.lives.replacements_on_entry = walk.live.replacements();
        for &formal in graph.formals(function) {
            walk.define(&Place::whole(formal, graph.ty(formal)));
        }
        walk.lives
    }

    /// The leaves of its place that nothing reads after this node.
    pub fn last_read(&self, reader: NodeId) -> LeafSet {
        self.last_reads.get(&reader).copied().unwrap_or(0)
    }

    /// The pointers that are dead from here on, as roots and offsets.
    pub fn deaths(&self, point: Point) -> &[(NodeId, u32)] {
        self.deaths.get(&point).map_or(&[], |deaths| deaths)
    }

    /// Whether a pattern's variable need not be bound.
    pub fn is_unused(&self, binder: NodeId) -> bool {
        self.unused.contains(&binder)
    }

    /// Later updates, each of which drops a value that this operation's input may be a copy of.
    /// Nothing reads those values before, so they can be dropped now. Outer collections come first.
    pub fn replacements(&self, operation: NodeId) -> &[Replacement] {
        self.replacements
            .get(&operation)
            .map_or(&[], |updates| updates)
    }

    /// Those that lie ahead when the function starts.
    pub fn replacements_on_entry(&self) -> &[Replacement] {
        &self.replacements_on_entry
    }
}

struct Walk<'a> {
    plan: &'a Plan<'a>,
    graph: &'a Graph,
    function: NodeId,
    live: LiveSet,
    /// What is live at the head of each enclosing loop.
    loops: Vec<LiveSet>,
    lives: Lives,
}

impl Walk<'_> {
    fn die(&mut self, point: Point, cell: Cell) {
        let deaths = self.lives.deaths.entry(point).or_default();
        deaths.push((cell.root, cell.root_offset()));
    }

    fn read(&mut self, reader: NodeId, place: &Place) {
        let mut last = 0;
        for (leaf, cell) in Cell::all_of(self.plan, place) {
            if !self.live.overlaps(cell.outermost()) {
                self.die(Point::Read(reader), cell);
            }
            last |= LeafSet::from(!self.live.overlaps(cell)) << leaf;
            self.live.insert(cell);
        }
        if last != 0 {
            self.lives.last_reads.insert(reader, last);
        }
    }

    fn keep(&mut self, place: &Place) {
        for (_, cell) in Cell::all_of(self.plan, place) {
            self.live.insert(cell);
        }
    }

    fn define(&mut self, whole: &Place) {
        for (_, cell) in Cell::all_of(self.plan, whole) {
            if !self.live.overlaps(cell) {
                self.die(Point::Defined(whole.root), cell);
            }
        }
        self.live.remove(whole.root);
    }

    /// Notes that what is live now, but not in `after`, dies at the point.
    fn narrow(&mut self, point: Point, after: &LiveSet) {
        if self.live.cells() == after.cells() {
            return;
        }
        let dying = self.live.cells().iter().map(|cell| cell.outermost());
        let dying: Vec<_> = dying.filter(|&cell| !after.overlaps(cell)).collect();
        dying.into_iter().for_each(|cell| self.die(point, cell));
    }

    /// Walks each alternative of a node that chooses one, perhaps by testing a subject.
    fn choice(
        &mut self,
        node: NodeId,
        subject: Option<&Place>,
        count: usize,
        mut alternative: impl FnMut(&mut Self, usize),
    ) {
        let after = mem::take(&mut self.live);
        let mut starts = Vec::with_capacity(count);
        for position in 0..count {
            self.live = after.clone();
            alternative(self, position);
            starts.push(mem::take(&mut self.live));
        }
        starts.iter().for_each(|start| self.live.merge(start));
        subject.inspect(|subject| self.keep(subject));
        for (position, start) in starts.iter().enumerate() {
            self.narrow(Point::Chosen(node, position), start);
        }
    }

    /// The same for a node that takes its first input apart, and then walks that input.
    fn inspect(
        &mut self,
        node: NodeId,
        count: usize,
        mut alternative: impl FnMut(&mut Self, usize, &Place),
    ) {
        let subject = Place::of_subject(self.plan, node);
        self.choice(node, Some(&subject), count, |walk, position| {
            alternative(walk, position, &subject);
        });
        self.subject(node, &subject);
    }

    fn subject(&mut self, user: NodeId, subject: &Place) {
        if subject.root == user {
            self.define(subject);
            self.node(self.graph.inputs(user)[0]);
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

    /// Walks a node that goes on in the first way if its condition holds, else in the second.
    fn conditional(&mut self, node: NodeId, count: usize, mut way: impl FnMut(&mut Self, usize)) {
        let condition = self.graph.inputs(node)[0];
        if self.graph.op(condition) != Op::Is {
            self.choice(node, None, count, way);
            return self.node(condition);
        }
        let pattern = self.graph.inputs(condition)[1];
        self.inspect(condition, count, |walk, position, subject| {
            way(walk, position);
            if position == 0 {
                walk.bind_parts(subject, pattern);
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
            op @ (Op::If | Op::Select | Op::And | Op::Or) => {
                let count = if op == Op::Select { 1 } else { 2 };
                self.conditional(node, count, |walk, position| {
                    inputs
                        .get(1 + position)
                        .inspect(|&&branch| walk.node(branch));
                });
            }
            Op::Match => self.inspect(node, inputs.len() - 1, |walk, position, subject| {
                let arm = graph.inputs(inputs[1 + position]);
                walk.node(arm[1]);
                walk.bind_parts(subject, arm[0]);
            }),
            Op::Unwrap => self.inspect(node, 1, |walk, _, it| walk.bind_parts(it, inputs[1])),
            Op::Unpack => self.inspect(node, 1, |walk, _, it| walk.bind_parts(it, node)),
            Op::Try | Op::OrElse => {
                self.inspect(
                    node,
                    inputs.len(),
                    |walk, position, subject| match position {
                        0 => walk.read(node, &subject.part(plan, SUCCESS_VARIANT, 0)),
                        _ => walk.node(inputs[1]),
                    },
                )
            }
            Op::While | Op::ForRange { .. } | Op::ForEach => self.repeat(node),
            Op::Join => {
                for &piece in inputs.iter().rev() {
                    match graph.op(piece) {
                        Op::Format => self.operation(piece),
                        _ => self.operands(
                            node,
                            &[piece],
                            &[(plan.access(piece, true), Demand::Read)],
                        ),
                    }
                }
            }
            _ => self.operation(node),
        }
    }

    /// Whatever a loop reads from outside stays live until it has ended.
    fn repeat(&mut self, node: NodeId) {
        let (plan, graph) = (self.plan, self.graph);
        let (op, inputs) = (graph.op(node), graph.inputs(node));
        let body = inputs[inputs.len() - 1];
        let after = self.live.clone();
        // The last two inputs are the condition or the variable, and the body.
        self.keep_outer_variables(&inputs[inputs.len() - 2..]);
        let list = (op == Op::ForEach).then(|| Place::of_subject(plan, node));
        list.iter().for_each(|list| self.keep(list));
        self.narrow(Point::Ended(node), &after);

        let head = self.live.clone();
        self.loops.push(head.clone());
        if op == Op::While {
            self.conditional(node, 2, |walk, position| {
                if position == 0 {
                    walk.node(body);
                }
            });
        } else {
            self.node(body);
            let binder = inputs[inputs.len() - 2];
            self.define(&Place::whole(binder, graph.ty(binder)));
        }
        self.loops.pop();
        self.live = head;
        match list {
            Some(list) => self.subject(node, &list),
            None if op == Op::While => {}
            None => self.nodes(&inputs[..2]),
        }
    }

    fn keep_outer_variables(&mut self, repeated: &[NodeId]) {
        let graph = self.graph;
        let mut inner = FxHashSet::default();
        for node in repeated.iter().flat_map(|&part| graph.descendants(part)) {
            if graph.op(node).is_variable() {
                inner.insert(node);
            } else if graph.op(node) == Op::Local
                && let Some(place) = Place::read_by(self.plan, node)
                && !inner.contains(&place.root)
            {
                self.keep(&place);
            }
        }
    }

    fn operation(&mut self, node: NodeId) {
        if self.plan.is_jump(self.function, node) {
            self.live = LiveSet::default();
        }
        self.operands(node, self.graph.inputs(node), &self.plan.accesses(node));
    }

    /// Forwards: inputs are computed, places are taken from, and the node runs on what it borrows.
    fn operands(&mut self, node: NodeId, inputs: &[NodeId], accesses: &[(Access, Demand)]) {
        let backwards = || inputs.iter().copied().zip(accesses).rev();
        for (input, access) in backwards() {
            if let (Access::Stored(place) | Access::Element(place), Demand::Read) = access {
                self.read(input, place);
            }
        }
        let updates = accesses.iter().any(|access| access.1 == Demand::Update);
        if updates && !self.live.watches.is_empty() {
            self.lives
                .replacements
                .insert(node, self.replacements_ahead());
        }
        for (input, access) in backwards() {
            if let (Access::Stored(place), Demand::Keep | Demand::Update) = access {
                self.read(input, place);
            }
        }
        self.watch_replacements(node, accesses);
        for (_, (access, _)) in backwards() {
            if let Access::Late(updates) = access {
                self.read(updates.reader, &updates.place);
            }
        }
        for (input, (access, _)) in backwards() {
            if inputs.get(1) == Some(&input) {
                // Before this point, a key that is computed is not known.
                let needs_it = |it: &Replacement| it.update == node && it.key == Key::Computed;
                self.live.watches.retain(|it| !needs_it(&it.replacement));
            }
            match access {
                Access::Computed => self.node(input),
                Access::Element(_) => self.indices(input),
                Access::Late(updates) => {
                    for &step in updates.steps.iter().rev() {
                        self.nodes(&self.graph.inputs(step)[1..]);
                    }
                }
                Access::Stored(_) => {}
            }
        }
    }

    fn indices(&mut self, element: NodeId) {
        if Place::read_by(self.plan, element).is_none() {
            let inputs = self.graph.inputs(element);
            self.nodes(&inputs[1..]);
            self.indices(inputs[0]);
        }
    }

    /// The replacements whose keys can be had here. A key whose place is dead has been read in its
    /// turn, and the object around it may be freed; only a builtin has put its value aside.
    fn replacements_ahead(&self) -> Vec<Replacement> {
        let is_dead = |place: &Place| {
            let cells = Cell::all_of(self.plan, place);
            cells.iter().any(|&(_, cell)| !self.live.overlaps(cell))
        };
        let mut ahead = self.live.replacements();
        ahead.retain_mut(|replacement| {
            if replacement.key.reads(&is_dead) {
                replacement.key = Key::Computed;
            }
            replacement.key != Key::Computed || self.graph.op(replacement.update) != Op::Call
        });
        ahead
    }

    fn watch_replacements(&mut self, node: NodeId, accesses: &[(Access, Demand)]) {
        let plan = self.plan;
        for replacement in Replacement::made_by(plan, node, accesses) {
            let cell = Cell::all_of(plan, &replacement.collection)[0].1;
            let read = Place::read_by(plan, replacement.reader).expect("it names a place");
            let last = self.lives.last_read(replacement.reader);
            let mut cells = Cell::all_of(plan, &read).into_iter();
            if cells.any(|(leaf, outer)| outer.holds(cell) && last >> leaf & 1 == 1) {
                self.live.watch(Watch { cell, replacement });
            }
        }
    }
}
