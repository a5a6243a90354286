//! What a frame holds at each point of the walk, and the steps that clean it up.
//!
//! Invariant: only a few values are loose at once, and the rest lie in the chain of slots. So
//! neither a branch nor a return costs more for all that is live around it.

use super::builder::Builder;
use super::steps::{Action, BlockId, Exit, Link, Slot, SlotId, Value};
use crate::ownership::LeafSet;
use crate::plan::Plan;
use resid_graph::{NodeId, TypeId};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

/// With so many values loose, further ones go into slots.
const MAX_LOOSE: usize = 16;
/// More slots than this are cleaned up by one call.
const MAX_SLOTS_LEFT_IN_LINE: usize = 8;

pub(super) struct Frame<'g> {
    plan: &'g Plan<'g>,
    pub steps: Builder<'g>,
    /// All that leaving the function must clean up, outermost first.
    held: Vec<Held>,
    state: State,
    /// The state on the first way to each block that has been reached but not entered.
    arrivals: FxHashMap<usize, State>,
}

/// Where a value lies.
#[derive(Clone)]
pub(super) enum Home {
    Temps(Value),
    Slot(SlotId),
}

/// A value that has been put aside.
#[derive(Clone)]
pub(super) struct Hold {
    pub home: Home,
    /// Its position among what is held. Without one, it has no references to give up.
    pub position: Option<usize>,
}

pub(super) struct Held {
    pub home: Home,
    /// The variable or the subject that it is, if any.
    pub root: Option<NodeId>,
    /// The chain before it was held.
    chain: Option<SlotId>,
}

/// The part of what is held that depends on the path taken.
#[derive(Clone, Default)]
struct State {
    /// Positions among what is held, in order, each with the leaves that it still owns.
    loose: SmallVec<[(usize, LeafSet); 4]>,
    chain: Option<SlotId>,
    /// The leaves that slots have given up, on the way out of the function.
    withdrawn: Vec<(SlotId, usize)>,
}

/// Holding.
impl<'g> Frame<'g> {
    pub fn new(plan: &'g Plan<'g>, function: NodeId) -> Self {
        Self {
            plan,
            steps: Builder::new(plan, function),
            held: Vec::new(),
            state: State::default(),
            arrivals: FxHashMap::default(),
        }
    }

    pub fn held(&self) -> &[Held] {
        &self.held
    }

    /// How many things are held.
    pub fn depth(&self) -> usize {
        self.held.len()
    }

    pub fn type_of(&self, home: &Home) -> TypeId {
        match home {
            Home::Temps(value) => value.ty,
            Home::Slot(slot) => self.steps.slot(*slot).ty,
        }
    }

    fn all_pointers(&self, ty: TypeId) -> LeafSet {
        self.plan.pointers(ty).map(|(leaf, _)| 1 << leaf).sum()
    }

    fn push(&mut self, home: &Home, root: Option<NodeId>, chain: Option<SlotId>) -> usize {
        let home = home.clone();
        self.held.push(Held { home, root, chain });
        self.held.len() - 1
    }

    /// Puts a value aside, to be released if control leaves.
    pub fn hold(&mut self, value: Value, root: Option<NodeId>) -> Hold {
        if !(value.is_owned && self.plan.is_counted(value.ty)) {
            return Hold {
                home: Home::Temps(value),
                position: None,
            };
        }
        if self.state.loose.len() >= MAX_LOOSE {
            return self.hold_in_slot(value, root);
        }
        let (kept, home) = (self.all_pointers(value.ty), Home::Temps(value));
        let position = self.push(&home, root, self.state.chain);
        self.state.loose.push((position, kept));
        Hold {
            home,
            position: Some(position),
        }
    }

    pub fn hold_in_slot(&mut self, value: Value, root: Option<NodeId>) -> Hold {
        let is_linked = value.is_owned && self.plan.is_counted(value.ty);
        self.store(value, root, is_linked.then(|| self.next_link(false)))
    }

    /// Has a file closed however its scope is left.
    pub fn hold_file(&mut self, file: Value) {
        self.store(file, None, Some(self.next_link(true)));
    }

    fn next_link(&self, is_file: bool) -> Link {
        Link {
            below: self.state.chain,
            height: self.steps.height(self.state.chain) + 1,
            is_file,
        }
    }

    fn store(&mut self, value: Value, root: Option<NodeId>, link: Option<Link>) -> Hold {
        let (ty, shown) = (value.ty, root.filter(|&root| self.plan.is_shown(root)));
        let slot = self.steps.add_slot(Slot { ty, shown, link });
        self.steps.act(Action::Store(slot), [value]);
        let home = Home::Slot(slot);
        let position = link.map(|link| {
            self.state.chain = Some(slot);
            self.push(&home, root, link.below)
        });
        Hold { home, position }
    }

    /// The value of this type at an offset of a home, which keeps it.
    pub fn read(&mut self, home: &Home, offset: u32, ty: TypeId) -> Value {
        match home {
            Home::Temps(whole) => {
                let leaves = &whole.leaves[self.plan.leaf_at(whole.ty, offset)..];
                Value {
                    ty,
                    leaves: leaves[..self.plan.layouts[ty].leaves.len()].into(),
                    is_owned: false,
                }
            }
            Home::Slot(slot) => self.steps.find(Action::Load(*slot, offset), [], ty),
        }
    }

    /// A value that stays held.
    pub fn lend(&mut self, hold: &Hold) -> Value {
        self.read(&hold.home, 0, self.type_of(&hold.home))
    }

    /// Ends the latest hold, and gives its value as it was.
    pub fn take_back(&mut self, hold: Hold) -> Value {
        let value = match hold.home {
            Home::Temps(value) => value,
            Home::Slot(slot) => {
                let mut value = self.lend(&hold).owned();
                for (leaf, _) in self.plan.pointers(value.ty) {
                    value.leaves[leaf] = self.withdraw(slot, leaf).leaves[0];
                }
                self.leave_slot(slot);
                value
            }
        };
        hold.position.inspect(|&position| self.let_go(position));
        value
    }

    /// What is loose beyond a depth, and the leaves that each still owns.
    pub fn loose(&self, depth: usize) -> SmallVec<[(usize, LeafSet); 4]> {
        let loose = self.state.loose.iter().copied();
        loose.filter(|it| it.0 >= depth).collect()
    }

    /// Hands over one reference of a loose value. Says whether it still had that.
    pub fn give_up(&mut self, position: usize, leaf: usize) -> bool {
        let loose = &mut self.state.loose;
        let found = loose
            .iter_mut()
            .find(|it| it.0 == position && it.1 >> leaf & 1 == 1);
        let had_it = found.map(|(_, kept)| *kept &= !(1 << leaf)).is_some();
        loose.retain(|it| it.1 != 0);
        had_it
    }

    /// Hands over one reference of a slot.
    pub fn withdraw(&mut self, slot: SlotId, leaf: usize) -> Value {
        let ty = self.plan.layouts[self.steps.slot(slot).ty].leaves[leaf].ty;
        self.state.withdrawn.push((slot, leaf));
        self.steps.make(Action::Withdraw(slot, leaf), [], ty)
    }

    pub fn is_withdrawn(&self, slot: SlotId, leaf: usize) -> bool {
        self.state.withdrawn.contains(&(slot, leaf))
    }

    /// Makes null what has been withdrawn from a slot.
    pub fn clear(&mut self, slot: SlotId) {
        for (_, leaf) in self.state.withdrawn.extract_if(.., |it| it.0 == slot) {
            self.steps.act(Action::Clear(slot, leaf), []);
        }
    }
}

/// Cleaning up.
impl Frame<'_> {
    /// Forgets what is held beyond a depth, once it has been cleaned up or handed on.
    pub fn let_go(&mut self, depth: usize) {
        self.held.truncate(depth);
        self.state.loose.retain(|it| it.0 < depth);
    }

    /// Cleans up what is held beyond a depth, on this path.
    pub fn clean_up(&mut self, depth: usize) {
        let Some(outermost) = self.held.get(depth).filter(|_| self.steps.is_reachable()) else {
            return;
        };
        let count = self.steps.height(self.state.chain) - self.steps.height(outermost.chain);
        let chain = outermost.chain;
        for (position, kept) in self.loose(depth).into_iter().rev() {
            self.release_loose(position, kept);
        }
        if let Some(top) = self.state.chain.filter(|_| count > MAX_SLOTS_LEFT_IN_LINE) {
            while let Some(&(slot, _)) = self.state.withdrawn.first() {
                self.clear(slot);
            }
            self.steps.act(Action::CleanUp { top, rest: chain }, []);
            self.state.chain = chain;
        }
        while let Some(top) = self.state.chain.filter(|&top| Some(top) != chain) {
            self.leave_slot(top);
        }
    }

    /// Cleans up and forgets what is held beyond a depth.
    pub fn close(&mut self, depth: usize) {
        self.clean_up(depth);
        self.let_go(depth);
    }

    /// Releases those of some leaves that a loose value still owns.
    pub fn release_loose(&mut self, position: usize, leaves: LeafSet) {
        let Home::Temps(value) = self.held[position].home.clone() else {
            unreachable!("what lies in a slot is not loose");
        };
        for (at, leaf) in self.plan.pointers(value.ty) {
            if leaves >> at & 1 == 1 && self.give_up(position, at) {
                self.steps.release(value.leaf(at, leaf), leaf.optional);
            }
        }
    }

    fn leave_slot(&mut self, slot: SlotId) {
        let &Slot { ty, link, .. } = self.steps.slot(slot);
        let mut kept = self.all_pointers(ty);
        for (_, leaf) in self.state.withdrawn.extract_if(.., |it| it.0 == slot) {
            kept &= !(1 << leaf);
        }
        self.steps.act(Action::Leave(slot, kept), []);
        self.state.chain = link.and_then(|link| link.below);
    }
}

/// Going from block to block.
impl Frame<'_> {
    /// A block without parameters.
    pub fn block(&mut self) -> BlockId {
        self.steps.block([])
    }

    pub fn end(&mut self, exit: Exit) {
        for block in exit
            .targets()
            .into_iter()
            .filter(|_| self.steps.is_reachable())
        {
            self.arrivals
                .entry(block.0)
                .or_insert_with(|| self.state.clone());
        }
        self.steps.end(exit);
    }

    pub fn jump(&mut self, block: BlockId, arguments: impl IntoIterator<Item = Value>) {
        self.end(Exit::Jump(block, arguments.into_iter().collect()));
    }

    pub fn branch(&mut self, condition: Value, yes: BlockId, no: BlockId) {
        self.end(Exit::Branch { condition, yes, no });
    }

    /// Goes on in a block, holding what the ways to it held. Gives its parameters.
    pub fn enter(&mut self, block: BlockId) -> Vec<Value> {
        let arrival = self.arrivals.remove(&block.0);
        let params = self.steps.enter(block, arrival.is_some());
        self.state = arrival.unwrap_or_default();
        params
    }

    /// The same for a block that has one parameter.
    pub fn enter_with_value(&mut self, block: BlockId) -> Value {
        self.enter(block).remove(0)
    }
}
