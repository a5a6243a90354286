//! Defining variables, reading places, and taking values out of them.

use super::{Held, Holdings, Home, Root, Taking};
use crate::emit::instructions::{Area, Likelihood, WORD};
use crate::emit::{Emitter, Leaves, Val};
use crate::ownership::{Demand, LeafSet, Place, Point};
use crate::symbol::Datum;
use cranelift_codegen::ir::{InstBuilder, StackSlot, Value};
use resid_graph::layout::{Leaf, Scalar};
use resid_graph::{NodeId, TypeId};
use resid_runtime::abi::Export;

/// So many of the latest variables are searched for other references to a value that is handed on.
const MAX_ALIAS_DISTANCE: usize = 8;

impl Emitter<'_, '_> {
    /// Gives a root its value, to the end of the current scope.
    pub(in crate::emit) fn define(&mut self, root: NodeId, value: Val) {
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
    pub(in crate::emit) fn settle(&mut self, point: Point) {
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

    pub(super) fn read_home(&mut self, home: &Home, offset: u32, ty: TypeId) -> Val {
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
    pub(in crate::emit) fn peek(&mut self, place: &Place) -> Val {
        match self.objects_around(place).last() {
            Some(&object) => self.load_value(place.ty, object, place.offset()),
            None => {
                let home = self.holdings.roots[&place.root].home.clone();
                self.read_home(&home, place.offset(), place.ty)
            }
        }
    }

    pub(in crate::emit) fn is_lasting(&self, place: &Place) -> bool {
        self.holdings.roots[&place.root].holding.is_none()
    }

    /// Whether any object on the way to a place is shared, if there is one on the way.
    pub(in crate::emit) fn is_behind_shared(&mut self, place: &Place) -> Option<Value> {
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
    pub(in crate::emit) fn take(&mut self, reader: NodeId, place: &Place, taking: Taking) -> Val {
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

    pub(in crate::emit) fn moved_marker(&mut self, mover: NodeId) -> Value {
        self.datum(Datum::Moved(self.graph.line(mover)))
    }
}
