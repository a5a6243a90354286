//! The slots of a frame: the steps that use them, and how the runtime finds what they hold.

use super::locations::{Holding, Locations};
use super::writer::{Area, Leaves, Likelihood, Val, WORD, Writer};
use super::{counts, objects};
use crate::ownership::LeafSet;
use crate::schedule::{Moving, Schedule, SlotId};
use crate::symbol::Datum;
use cranelift_codegen::ir::{InstBuilder, StackSlot, Value};
use resid_graph::{NodeId, TypeId};
use resid_runtime::abi::Export;

pub(super) struct Slots<'s> {
    schedule: &'s Schedule,
    /// One for each of the schedule's.
    stack: Vec<StackSlot>,
    /// The holding of each that has a link, once any is needed.
    holdings: Vec<Option<usize>>,
    /// Where references in registers are put before a call that may abort.
    spare: Vec<StackSlot>,
}

impl<'s> Slots<'s> {
    pub fn new(code: &mut Writer, schedule: &'s Schedule) -> Self {
        Self {
            schedule,
            stack: schedule
                .slots
                .iter()
                .map(|slot| code.new_slot(slot.ty))
                .collect(),
            holdings: Vec::new(),
            spare: Vec::new(),
        }
    }

    /// Those that debuggers show, each with its variable.
    pub fn shown(&self) -> Vec<(NodeId, StackSlot)> {
        let slots = self.schedule.slots.iter().zip(&self.stack);
        slots
            .filter_map(|(slot, &place)| Some((slot.shown?, place)))
            .collect()
    }

    pub fn address(&self, code: &mut Writer, slot: SlotId, offset: u32) -> Value {
        code.slot_address(self.stack[slot.0], offset)
    }

    pub fn leaf_address(&self, code: &mut Writer, slot: SlotId, leaf: usize) -> Value {
        let leaves = &code.plan.layouts[self.schedule.slots[slot.0].ty].leaves;
        self.address(code, slot, leaves[leaf].offset)
    }

    /// The first holding of the chain that has this top.
    pub fn chain(&mut self, locations: &mut Locations, top: SlotId) -> Option<usize> {
        for position in self.holdings.len()..=top.0 {
            let slot = &self.schedule.slots[position];
            self.holdings.push(slot.link.map(|link| {
                locations.hold(Holding {
                    slot: self.stack[position],
                    ty: (!link.is_file).then_some(slot.ty),
                    next: link.below.and_then(|below| self.holdings[below.0]),
                })
            }));
        }
        self.holdings[top.0]
    }

    /// The slot for the loose reference with this position.
    pub fn spare(&mut self, code: &mut Writer, position: usize) -> StackSlot {
        if position == self.spare.len() {
            self.spare.push(code.new_slot(TypeId::INT));
        }
        self.spare[position]
    }

    pub fn leave(&self, code: &mut Writer, id: SlotId, released: LeafSet) {
        let slot = &self.schedule.slots[id.0];
        let load = |code: &mut Writer, leaf| {
            let address = self.leaf_address(code, id, leaf);
            code.load(Area::Other, WORD, address, 0)
        };
        if slot.link.is_some_and(|link| link.is_file) {
            let file = load(code, 0);
            code.call_runtime(Export::Close, &[file]);
        }
        for (position, leaf) in code.plan.pointers(slot.ty) {
            if released >> position & 1 == 1 {
                let pointer = load(code, position);
                objects::release(code, pointer, leaf.ty, true);
            }
        }
    }

    /// A reference to the object of this type at an address, which a debugger shows as moved if large.
    pub fn hand_on(&self, code: &mut Writer, address: Value, ty: TypeId, moving: &Moving) -> Value {
        let pointer = code.load(Area::Other, WORD, address, 0);
        let (descriptor, marker) = (code.descriptor(ty), code.datum(Datum::Moved(moving.line)));
        let is_moved = code.ask_runtime(Export::HandOn, &[address, descriptor, marker]);
        if !moving.aliases.is_empty() {
            code.amend(is_moved, Likelihood::Rare, &[], |code| {
                for &(slot, offset) in &moving.aliases {
                    let address = self.address(code, slot, offset);
                    code.call_runtime(Export::ForgetAlias, &[address, marker, pointer]);
                }
                Leaves::new()
            });
        }
        pointer
    }

    /// Takes a pointer of this type out of an object, unless others can see that.
    pub fn detach(
        &self,
        code: &mut Writer,
        root: &Val,
        path: &[u32],
        ty: TypeId,
        moving: Option<&Moving>,
    ) -> Value {
        let objects = objects::objects_along(code, root.only(), path);
        let (object, offset) = (objects[path.len() - 1], path[path.len() - 1]);
        let pointer = code.load(Area::Other, WORD, object, offset as usize);
        let tests: Leaves = objects
            .iter()
            .map(|&it| counts::is_shared(code, it))
            .collect();
        let is_shared = tests
            .into_iter()
            .reduce(|a, b| code.builder.ins().bor(a, b));
        let (shared, unshared, done) = (code.block([]), code.block([]), code.block([]));
        code.fork(is_shared.expect("there is an object"), shared, unshared);
        code.enter(shared);
        objects::retain(code, pointer, true);
        code.jump(done, &[]);

        code.enter(unshared);
        if let Some(moving) = moving {
            let address = code.builder.ins().iadd_imm_u(object, i64::from(offset));
            self.hand_on(code, address, ty, moving);
        } else {
            let null = code.word(0);
            code.store(Area::Other, null, object, offset as usize);
        }
        code.jump(done, &[]);
        code.enter(done);
        pointer
    }
}
