//! Writes a schedule down, one step after another.
//!
//! Invariant: the walk goes on after control has left, since every variable needs its slot. Whatever
//! is written then is dropped.

use super::steps::{
    Action, Block, BlockId, Exit, InlinedId, Schedule, Site, Slot, SlotId, Step, Temp, Value,
};
use crate::plan::Plan;
use resid_graph::{NodeId, TypeId};

pub(super) struct Builder<'g> {
    plan: &'g Plan<'g>,
    schedule: Schedule,
    /// The block that is being written, unless nothing reaches this point.
    current: Option<BlockId>,
    /// What the next steps belong to.
    pub site: Site,
}

impl<'g> Builder<'g> {
    pub fn new(plan: &'g Plan<'g>, function: NodeId) -> Self {
        Self {
            plan,
            schedule: Schedule {
                function,
                blocks: Vec::new(),
                order: Vec::new(),
                slots: Vec::new(),
                inlined: Vec::new(),
                temp_count: 0,
            },
            current: None,
            site: Site {
                node: function,
                inlined: None,
            },
        }
    }

    pub fn finish(self) -> Schedule {
        self.schedule
    }

    pub fn is_reachable(&self) -> bool {
        self.current.is_some()
    }

    /// New temporaries, which nothing has set.
    pub fn fresh(&mut self, ty: TypeId, is_owned: bool) -> Value {
        let first = self.schedule.temp_count;
        self.schedule.temp_count += self.plan.layouts[ty].leaves.len();
        Value {
            ty,
            leaves: (first..self.schedule.temp_count).map(Temp).collect(),
            is_owned,
        }
    }

    /// Adds a step whose result is a new value.
    pub fn make(
        &mut self,
        action: Action,
        operands: impl IntoIterator<Item = Value>,
        ty: TypeId,
    ) -> Value {
        self.add(action, operands, ty, true)
    }

    /// Adds a step whose result is a part of its operands, or a constant.
    pub fn find(
        &mut self,
        action: Action,
        operands: impl IntoIterator<Item = Value>,
        ty: TypeId,
    ) -> Value {
        self.add(action, operands, ty, false)
    }

    /// Adds a step that has no result.
    pub fn act(&mut self, action: Action, operands: impl IntoIterator<Item = Value>) {
        self.find(action, operands, TypeId::VOID);
    }

    fn add(
        &mut self,
        action: Action,
        operands: impl IntoIterator<Item = Value>,
        ty: TypeId,
        is_owned: bool,
    ) -> Value {
        let result = self.fresh(ty, is_owned);
        if let Some(block) = self.current {
            self.schedule.blocks[block.0].steps.push(Step {
                site: self.site,
                action,
                operands: operands.into_iter().collect(),
                result: result.clone(),
            });
        }
        result
    }

    /// The same value, with references of its own.
    pub fn own(&mut self, value: Value) -> Value {
        if !value.is_owned && self.is_reachable() {
            for (position, leaf) in self.plan.pointers(value.ty) {
                let may_be_null = leaf.optional;
                self.act(Action::Retain { may_be_null }, [value.leaf(position, leaf)]);
            }
        }
        value.owned()
    }

    /// Releases a value if it is owned.
    pub fn discard(&mut self, value: &Value) {
        if value.is_owned && self.is_reachable() {
            for (position, leaf) in self.plan.pointers(value.ty) {
                self.release(value.leaf(position, leaf), leaf.optional);
            }
        }
    }

    pub fn release(&mut self, pointer: Value, may_be_null: bool) {
        self.act(Action::Release { may_be_null }, [pointer.owned()]);
    }

    pub fn add_slot(&mut self, slot: Slot) -> SlotId {
        self.schedule.slots.push(slot);
        SlotId(self.schedule.slots.len() - 1)
    }

    pub fn slot(&self, slot: SlotId) -> &Slot {
        &self.schedule.slots[slot.0]
    }

    pub fn height(&self, chain: Option<SlotId>) -> usize {
        self.schedule.height(chain)
    }

    /// Has the next steps belong to a function that is inlined at the current site.
    pub fn enter_inlined(&mut self, function: NodeId) {
        let inlined = Some(InlinedId(self.schedule.inlined.len() as u32));
        self.schedule.inlined.push(self.site);
        self.site = Site {
            node: function,
            inlined,
        };
    }

    /// A block whose parameters have these types, and are owned or not.
    pub fn block(&mut self, params: impl IntoIterator<Item = (TypeId, bool)>) -> BlockId {
        let params = params
            .into_iter()
            .map(|(ty, is_owned)| self.fresh(ty, is_owned));
        let block = Block {
            params: params.collect(),
            steps: Vec::new(),
            exit: (self.site, Exit::Unreachable),
        };
        self.schedule.blocks.push(block);
        BlockId(self.schedule.blocks.len() - 1)
    }

    /// Goes on in a block, and gives its parameters.
    pub fn enter(&mut self, block: BlockId, is_reached: bool) -> Vec<Value> {
        self.current = is_reached.then_some(block);
        self.schedule.order.extend(self.current);
        self.schedule.blocks[block.0].params.clone()
    }

    pub fn end(&mut self, exit: Exit) {
        if let Some(block) = self.current.take() {
            self.schedule.blocks[block.0].exit = (self.site, exit);
        }
    }
}
