//! Variables, and the references that a frame holds at each point of the walk.
//!
//! A reference is released, or moved out, at its last use. The exception is a variable that a
//! debugger shows: it lies in a slot and keeps its value to the end of its scope, unless that value
//! is large and is handed on to be updated.

use super::instructions::{Area, Likelihood, WORD};
use super::list_facts::ListFacts;
use super::{Emitter, Leaves, Val};
use crate::ownership::{Demand, LeafSet, Place, Point};
use crate::symbol::Datum;
use cranelift_codegen::ir::{Block, InstBuilder, StackSlot, Value};
use resid_graph::layout::{Leaf, Scalar};
use resid_graph::{NodeId, TypeId};
use resid_runtime::abi::Export;
use rustc_hash::FxHashMap;

/// So many of the latest variables are searched for other references to a value that is handed on.
const MAX_ALIAS_DISTANCE: usize = 8;

/// A return that has more to clean up shares that code with others, or it could grow as the square.
const MAX_OWN_CLEANUPS: usize = 6;

#[derive(Default)]
pub(super) struct Holdings {
    roots: FxHashMap<NodeId, Root>,
    /// All that leaving the function must clean up, outermost first.
    held: Vec<Held>,
    /// One for each of `held`. It depends on the path taken.
    states: Vec<State>,
    /// One for each of `held`.
    shared_exits: Vec<Option<SharedExit>>,
    pub slots: Vec<(NodeId, StackSlot)>,
}

#[derive(Clone)]
struct Root {
    home: Home,
    /// Its position among what is held. Without one, its value is lasting.
    holding: Option<usize>,
}

#[derive(Clone)]
enum Home {
    Registers(Val),
    Slot(StackSlot, TypeId),
}

#[derive(Clone)]
enum Held {
    Value(Home),
    /// A variable of a `with`.
    File(NodeId),
}

#[derive(Clone, Copy)]
struct State {
    /// The leaves that have been neither moved nor released.
    kept: LeafSet,
    /// Those of them that only a debugger will read.
    dead: LeafSet,
}

/// A block that takes the function's result, cleans up one thing, and goes on to the next.
#[derive(Clone, Copy)]
struct SharedExit {
    block: Block,
    kept: LeafSet,
    next: Option<Block>,
}

/// What is held on one path.
#[derive(Clone)]
pub(super) struct Path {
    states: Vec<State>,
    lists: ListFacts,
    is_reachable: bool,
}

/// Whether a debugger can still see the frame after a value is taken.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Taking {
    Ordinary,
    OnLeaving,
}

impl Home {
    fn ty(&self) -> TypeId {
        match self {
            Home::Registers(value) => value.ty,
            Home::Slot(_, ty) => *ty,
        }
    }
}

/// What is held.
impl Emitter<'_, '_> {
    /// How many things are held.
    pub(super) fn depth(&self) -> usize {
        self.holdings.held.len()
    }

    fn push_held(&mut self, held: Held) -> usize {
        let kept = match &held {
            Held::Value(home) => {
                let leaves = self.plan.layouts[home.ty()].leaves.iter().enumerate();
                let pointers = leaves.filter(|(_, leaf)| leaf.scalar == Scalar::Pointer);
                pointers.map(|(position, _)| 1 << position).sum()
            }
            Held::File(_) => 1,
        };
        self.holdings.held.push(held);
        self.holdings.shared_exits.push(None);
        self.holdings.states.push(State { kept, dead: 0 });
        self.depth() - 1
    }

    /// Has a value released if control leaves, until `let_go`.
    pub(super) fn hold(&mut self, value: &Val) {
        if value.is_owned && self.plan.is_counted(value.ty) {
            self.push_held(Held::Value(Home::Registers(value.clone())));
        }
    }

    /// Forgets what is held beyond a depth, without cleaning it up.
    pub(super) fn let_go(&mut self, depth: usize) {
        self.holdings.held.truncate(depth);
        self.holdings.shared_exits.truncate(depth);
        self.holdings.states.truncate(depth);
    }

    /// Holds a value while `work` runs.
    pub(super) fn holding<T>(&mut self, value: &Val, work: impl FnOnce(&mut Self) -> T) -> T {
        let depth = self.depth();
        self.hold(value);
        let result = work(self);
        self.let_go(depth);
        result
    }

    /// Cleans up what is held beyond a depth, on this path.
    pub(super) fn clean_up(&mut self, depth: usize) {
        for position in (depth..self.depth()).rev() {
            let kept = std::mem::take(&mut self.holdings.states[position].kept);
            if kept != 0 && self.is_reachable {
                self.clean_up_one(position, kept);
            }
        }
    }

    fn clean_up_one(&mut self, position: usize, kept: LeafSet) {
        match self.holdings.held[position].clone() {
            Held::Value(home) => self.release_leaves(&home, kept),
            Held::File(variable) => {
                let file = self.peek(&Place::whole(variable, TypeId::FILE));
                self.call_runtime(Export::Close, &file.leaves);
            }
        }
    }

    /// Ends the block: cleans up all that the innermost activation holds, and returns the result.
    pub(super) fn clean_up_and_return(&mut self, depth: usize, result: &Val) {
        let pending = (depth..self.depth()).filter(|&at| self.holdings.states[at].kept != 0);
        let pending: Vec<_> = pending.collect();
        if pending.len() <= MAX_OWN_CLEANUPS {
            self.clean_up(depth);
            return self.hand_back(result);
        }
        let (mut next, mut unwritten) = (None, Vec::new());
        for position in pending {
            let kept = std::mem::take(&mut self.holdings.states[position].kept);
            let fitting = self.holdings.shared_exits[position]
                .filter(|it| (it.kept, it.next) == (kept, next));
            let exit = fitting.unwrap_or_else(|| {
                let exit = SharedExit {
                    block: self.block(self.registers(result.ty)),
                    kept,
                    next,
                };
                self.holdings.shared_exits[position] = Some(exit);
                unwritten.push((position, exit));
                exit
            });
            next = Some(exit.block);
        }
        self.jump(next.expect("something is pending"), &result.leaves);
        self.at(self.current_function(), |emitter| {
            for (position, exit) in unwritten {
                let result = Val::owned(result.ty, emitter.enter(exit.block));
                emitter.clean_up_one(position, exit.kept);
                match exit.next {
                    Some(next) => emitter.jump(next, &result.leaves),
                    None => emitter.hand_back(&result),
                }
            }
        });
    }

    fn release_leaves(&mut self, home: &Home, leaves: LeafSet) {
        for (position, &leaf) in self.plan.layouts[home.ty()].leaves.iter().enumerate() {
            if leaf.scalar == Scalar::Pointer && leaves >> position & 1 == 1 {
                let pointer = self.read_home(home, leaf.offset, leaf.ty).only();
                self.release(leaf, pointer);
            }
        }
    }

    /// Cleans up all that `work` leaves held.
    pub(super) fn scoped<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let depth = self.depth();
        let result = work(self);
        self.clean_up(depth);
        self.let_go(depth);
        result
    }

    pub(super) fn path(&self) -> Path {
        Path {
            states: self.holdings.states.clone(),
            lists: self.lists.clone(),
            is_reachable: self.is_reachable,
        }
    }

    /// Goes back to a point at which as many things were held as now.
    pub(super) fn resume(&mut self, path: &Path) {
        self.holdings.states.clone_from(&path.states);
        self.lists.clone_from(&path.lists);
        self.is_reachable = path.is_reachable;
    }

    pub(super) fn with_files(&mut self, inputs: &[NodeId]) {
        let (&body, files) = inputs.split_last().expect("it has a body");
        self.scoped(|emitter| {
            for &file in files {
                emitter.run(file);
                emitter.push_held(Held::File(file));
            }
            emitter.run(body);
        });
    }
}

/// Variables and places.
impl Emitter<'_, '_> {
    /// Gives a root its value, to the end of the current scope.
    pub(super) fn define(&mut self, root: NodeId, value: Val) {
        let is_held = value.is_owned && self.plan.is_counted(value.ty);
        let home = if self.plan.is_shown(root) {
            let slot = self.new_slot(value.ty);
            self.holdings.slots.push((root, slot));
            let address = self.slot_address(slot, 0);
            self.store_value(&value, address, 0);
            Home::Slot(slot, value.ty)
        } else {
            Home::Registers(value)
        };
        let holding = is_held.then(|| self.push_held(Held::Value(home.clone())));
        self.holdings.roots.insert(root, Root { home, holding });
    }

    /// Releases the references that die at a point.
    pub(super) fn settle(&mut self, point: Point) {
        for &(root, offset) in self.lives().deaths(point) {
            let Some(Root {
                home,
                holding: Some(holding),
            }) = self.holdings.roots.get(&root).cloned()
            else {
                continue;
            };
            let leaf: LeafSet = 1 << self.leaf_at(&home, offset);
            let state = &mut self.holdings.states[holding];
            if let Home::Slot(..) = home {
                state.dead |= leaf;
            } else if state.kept & leaf != 0 {
                state.kept &= !leaf;
                self.release_leaves(&home, leaf);
            }
        }
    }

    /// The position of the first leaf from this offset on.
    fn leaf_at(&self, home: &Home, offset: u32) -> usize {
        self.plan.layouts[home.ty()]
            .leaves
            .partition_point(|leaf| leaf.offset < offset)
    }

    fn read_home(&mut self, home: &Home, offset: u32, ty: TypeId) -> Val {
        match home {
            Home::Registers(whole) => {
                let leaves = &whole.leaves[self.leaf_at(home, offset)..];
                let leaves = leaves[..self.plan.layouts[ty].leaves.len()].into();
                Val {
                    ty,
                    leaves,
                    is_owned: false,
                }
            }
            Home::Slot(slot, _) => {
                let address = self.slot_address(*slot, 0);
                self.load_value(ty, address, offset)
            }
        }
    }

    /// The objects on the way to a place, outermost first.
    fn objects_around(&mut self, place: &Place) -> Leaves {
        let home = self.holdings.roots[&place.root].home.clone();
        let mut objects = Leaves::new();
        for &offset in &place.steps[..place.steps.len() - 1] {
            objects.push(match objects.last() {
                // Any type that is one word will do.
                None => self.read_home(&home, offset, TypeId::INT).only(),
                Some(&outer) => self.load(Area::Other, WORD, outer, offset as usize),
            });
        }
        objects
    }

    /// The value in a place, which stays there.
    pub(super) fn peek(&mut self, place: &Place) -> Val {
        match self.objects_around(place).last() {
            Some(&object) => self.load_value(place.ty, object, place.offset()),
            None => {
                let home = self.holdings.roots[&place.root].home.clone();
                self.read_home(&home, place.offset(), place.ty)
            }
        }
    }

    pub(super) fn is_lasting(&self, place: &Place) -> bool {
        self.holdings.roots[&place.root].holding.is_none()
    }

    /// Whether any object on the way to a place is shared, if there is one on the way.
    pub(super) fn is_behind_shared(&mut self, place: &Place) -> Option<Value> {
        let objects = self.objects_around(place);
        let tests: Leaves = objects
            .iter()
            .map(|&object| self.is_shared(object))
            .collect();
        tests
            .into_iter()
            .reduce(|a, b| self.builder.ins().bor(a, b))
    }

    /// The value in a place, owned unless it is lasting. What is read for the last time is moved.
    pub(super) fn take(&mut self, reader: NodeId, place: &Place, taking: Taking) -> Val {
        let mut value = self.peek(place);
        let Root { home, holding } = self.holdings.roots[&place.root].clone();
        if let Some(holding) = holding {
            let last = self.lives().last_read(reader);
            let is_hidden = matches!(home, Home::Registers(_));
            let is_updated = self.plan.demands.of(reader) == Demand::Update;
            for (position, &leaf) in self.plan.layouts[place.ty].leaves.iter().enumerate() {
                let (pointer, is_last) = (value.leaves[position], last >> position & 1 == 1);
                if leaf.scalar != Scalar::Pointer {
                    continue;
                }
                if is_last && !place.is_indirect() && (is_hidden || taking == Taking::OnLeaving) {
                    let moved = self.leaf_at(&home, place.offset() + leaf.offset);
                    self.holdings.states[holding].kept &= !(1 << moved);
                } else if is_last && is_updated {
                    self.hand_on(reader, place, leaf, pointer);
                } else {
                    self.retain(leaf, pointer);
                }
            }
            value.is_owned = true;
        }
        self.settle(Point::Read(reader));
        value
    }

    /// Takes a pointer out of a slot, or out of an object unless others can see that.
    fn hand_on(&mut self, reader: NodeId, place: &Place, leaf: Leaf, pointer: Value) {
        let offset = place.offset() + leaf.offset;
        let Some(is_shared) = self.is_behind_shared(place) else {
            let Home::Slot(slot, _) = self.holdings.roots[&place.root].home else {
                unreachable!("a value in registers is simply moved");
            };
            let address = self.slot_address(slot, offset);
            return self.hand_on_if_large(reader, address, leaf, pointer);
        };
        let (shared, unshared, done) = (self.block([]), self.block([]), self.block([]));
        self.fork(is_shared, shared, unshared);
        self.enter(shared);
        self.retain(leaf, pointer);
        self.jump(done, &[]);

        self.enter(unshared);
        let object = self.objects_around(place)[place.steps.len() - 2];
        if self.is_debug() {
            let address = self.builder.ins().iadd_imm_u(object, i64::from(offset));
            self.hand_on_if_large(reader, address, leaf, pointer);
        } else {
            let null = self.word(0);
            self.store(Area::Other, null, object, offset as usize);
        }
        self.jump(done, &[]);
        self.enter(done);
    }

    fn hand_on_if_large(&mut self, reader: NodeId, address: Value, leaf: Leaf, pointer: Value) {
        let (descriptor, marker) = (self.descriptor(leaf.ty), self.moved_marker(reader));
        let is_moved = self.ask_runtime(Export::HandOn, &[address, descriptor, marker]);
        let aliases = self.dead_slots(leaf.ty);
        if aliases.is_empty() {
            return;
        }
        self.amend(is_moved, Likelihood::Rare, &[], |emitter| {
            for (slot, offset) in aliases {
                let address = emitter.slot_address(slot, offset);
                emitter.call_runtime(Export::ForgetAlias, &[address, marker, pointer]);
            }
            Leaves::new()
        });
    }

    /// Where the latest variables hold pointers of a type that the program will not read again.
    fn dead_slots(&self, ty: TypeId) -> Vec<(StackSlot, u32)> {
        let Holdings { held, states, .. } = &self.holdings;
        let mut found = Vec::new();
        for (held, state) in held.iter().zip(states).rev().take(MAX_ALIAS_DISTANCE) {
            if let Held::Value(Home::Slot(slot, whole)) = *held {
                let leaves = self.plan.layouts[whole].leaves.iter().enumerate();
                let dead =
                    leaves.filter(|(position, _)| (state.dead & state.kept) >> position & 1 == 1);
                found.extend(
                    dead.filter(|it| it.1.ty == ty)
                        .map(|it| (slot, it.1.offset)),
                );
            }
        }
        found
    }

    pub(super) fn moved_marker(&mut self, mover: NodeId) -> Value {
        self.datum(Datum::Moved(self.graph.line(mover)))
    }
}
