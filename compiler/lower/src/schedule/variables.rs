//! The variables of one running function: defining them, reading places, and taking values out.
//!
//! A reference is released, or moved out, at its last use. The exception is a variable that a
//! debugger shows: it lies in a slot and keeps its value to the end of its scope, unless that value
//! is large and is handed on to be updated.

use super::frame::{Frame, Hold, Home};
use super::steps::{Action, Moving, Path, SlotId, Value};
use crate::ownership::{Demand, LeafSet, Lives, Ownership, Place, Point};
use crate::plan::Plan;
use resid_graph::layout::Leaf;
use resid_graph::{NodeId, TypeId};
use rustc_hash::FxHashMap;

/// So many of the latest variables are searched for other references to a value that is handed on.
const MAX_ALIAS_DISTANCE: usize = 8;

pub(super) struct Variables<'g> {
    plan: &'g Plan<'g>,
    ownership: &'g Ownership<'g>,
    pub lives: &'g Lives,
    roots: FxHashMap<NodeId, Hold>,
    /// How much the function's callers hold.
    pub depth: usize,
}

/// Whether a debugger can still see the frame after a value is taken.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Taking {
    Ordinary,
    OnLeaving,
}

impl<'g> Variables<'g> {
    pub fn new(ownership: &'g Ownership<'g>, function: NodeId, depth: usize) -> Self {
        Self {
            plan: ownership.plan,
            ownership,
            lives: ownership.lives(function),
            roots: FxHashMap::default(),
            depth,
        }
    }

    /// Gives a root its value, to the end of the current scope.
    pub fn define(&mut self, frame: &mut Frame, root: NodeId, value: Value) {
        let hold = match self.plan.is_shown(root) {
            true => frame.hold_in_slot(value, Some(root)),
            false => frame.hold(value, Some(root)),
        };
        self.roots.insert(root, hold);
    }

    /// The same, and releases at once what nothing will read.
    pub fn bind(&mut self, frame: &mut Frame, root: NodeId, value: Value) {
        self.define(frame, root, value);
        self.settle(frame, Point::Defined(root), root);
    }

    pub fn is_lasting(&self, place: &Place) -> bool {
        self.roots[&place.root].position.is_none()
    }

    fn dead_leaves(&self, point: Point, root: NodeId, ty: TypeId) -> LeafSet {
        let pointers = self.plan.pointers(ty);
        let dead = pointers.filter(|(_, leaf)| self.lives.is_dead(point, root, leaf.offset));
        dead.map(|(position, _)| 1 << position).sum()
    }

    /// Releases the references of a root that nothing needs after a point.
    pub fn settle(&self, frame: &mut Frame, point: Point, root: NodeId) {
        let hold = &self.roots[&root];
        let Some(position) = hold.position.filter(|_| !self.plan.is_shown(root)) else {
            return;
        };
        let ty = frame.type_of(&hold.home);
        let dead = self.dead_leaves(point, root, ty);
        let Home::Slot(slot) = hold.home else {
            return frame.release_loose(position, dead);
        };
        for (leaf, _) in self.plan.pointers(ty) {
            if dead >> leaf & 1 == 1 && !frame.is_withdrawn(slot, leaf) {
                let pointer = frame.withdraw(slot, leaf);
                // It is null if it was given up earlier.
                frame.steps.release(pointer, true);
            }
        }
        frame.clear(slot);
    }

    /// The same for every root that is loose, where paths part. Slots wait for their scopes to end.
    pub fn settle_all(&self, frame: &mut Frame, point: Point) {
        for (position, _) in frame.loose(self.depth) {
            let root = frame.held()[position].root;
            root.inspect(|&root| self.settle(frame, point, root));
        }
    }

    /// The object in a root that leads to a place inside an object, and the way from there.
    fn way_to(&self, frame: &mut Frame, place: &Place) -> Option<(Value, Path)> {
        let (&offset, path) = place.steps.split_first().filter(|_| place.is_indirect())?;
        let home = &self.roots[&place.root].home;
        let whole = frame.type_of(home);
        let ty = self.plan.layouts[whole].leaves[self.plan.leaf_at(whole, offset)].ty;
        Some((frame.read(home, offset, ty), path.into()))
    }

    /// The value in a place, which stays there.
    pub fn peek(&self, frame: &mut Frame, place: &Place) -> Value {
        match self.way_to(frame, place) {
            Some((object, path)) => frame.steps.find(Action::Read(path), [object], place.ty),
            None => frame.read(&self.roots[&place.root].home, place.offset(), place.ty),
        }
    }

    /// The value in a place, owned unless it is lasting. What is read for the last time is moved.
    pub fn take(&self, frame: &mut Frame, reader: NodeId, place: &Place, taking: Taking) -> Value {
        let mut value = self.peek(frame, place);
        if self.is_lasting(place) {
            return value;
        }
        let last = self.lives.last_read(reader);
        for (position, leaf) in self.plan.pointers(place.ty) {
            let (pointer, is_last) = (value.leaf(position, leaf), last >> position & 1 == 1);
            match is_last.then(|| self.move_out(frame, reader, place, leaf, taking)) {
                Some(Some(moved)) => value.leaves[position] = moved.leaves[0],
                _ => {
                    let may_be_null = leaf.optional;
                    frame.steps.act(Action::Retain { may_be_null }, [pointer]);
                }
            }
        }
        self.settle(frame, Point::Read(reader), place.root);
        value.owned()
    }

    /// The reference in a leaf of a place that is not read again, if it can be had without counting.
    fn move_out(
        &self,
        frame: &mut Frame,
        reader: NodeId,
        place: &Place,
        leaf: Leaf,
        taking: Taking,
    ) -> Option<Value> {
        let (hold, offset) = (&self.roots[&place.root], place.offset() + leaf.offset);
        let is_updated = self.ownership.demands.of(reader) == Demand::Update;
        let moving = |frame: &Frame| Moving {
            line: self.plan.graph.line(reader),
            aliases: self.dead_slots(frame, reader, place.root, leaf.ty),
        };
        if place.is_indirect() {
            let (object, mut path) = is_updated.then(|| self.way_to(frame, place))??;
            *path.last_mut()? = offset;
            let action = Action::Detach(path, self.plan.options.debug.then(|| moving(frame)));
            return Some(frame.steps.make(action, [object], leaf.ty));
        }
        let position = self.plan.leaf_at(frame.type_of(&hold.home), offset);
        match hold.home {
            Home::Temps(ref whole) => {
                frame.give_up(hold.position?, position);
                Some(whole.leaf(position, leaf))
            }
            Home::Slot(slot) if taking == Taking::OnLeaving || !self.plan.is_shown(place.root) => {
                Some(frame.withdraw(slot, position))
            }
            Home::Slot(slot) => is_updated.then(|| {
                let action = Action::HandOn(slot, offset, moving(frame));
                frame.steps.make(action, [], leaf.ty)
            }),
        }
    }

    /// Where the latest other variables hold pointers of a type that only a debugger will read.
    fn dead_slots(
        &self,
        frame: &Frame,
        reader: NodeId,
        own: NodeId,
        ty: TypeId,
    ) -> Vec<(SlotId, u32)> {
        let mut found = Vec::new();
        for held in frame.held().iter().rev().take(MAX_ALIAS_DISTANCE) {
            let (&Home::Slot(slot), Some(root)) = (&held.home, held.root) else {
                continue;
            };
            for (position, leaf) in self.plan.pointers(frame.type_of(&held.home)) {
                let is_dead = self.lives.is_dead(Point::Read(reader), root, leaf.offset);
                if is_dead && leaf.ty == ty && root != own && !frame.is_withdrawn(slot, position) {
                    found.push((slot, leaf.offset));
                }
            }
        }
        found
    }
}
