//! Verifies a schedule by following every reference through it. Its rules:
//!
//! 1. A step takes only references that the frame owns.
//! 2. A pointer is used only while the frame owns it, or while what lent it can be used.
//! 3. Slots join and leave the chain in order, and give up each reference once.
//! 4. All ways to a block hold the same, and a way out of the function holds nothing.
//! 5. Where an abort can strike, every slot in the chain is whole.
//!
//! What it finds held at each such place is what a caught abort must release.

use super::steps::{Action, BlockId, Exit, Risk, Schedule, SlotId, Step, Temp, Value};
use crate::plan::Plan;
use resid_graph::{NodeId, TypeId};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::ops::Range;

/// The references that a frame owns.
#[derive(Clone, Debug, Default)]
pub(crate) struct Holdings {
    /// In order, each as often as it is owned.
    pub loose: SmallVec<[(Temp, TypeId); 4]>,
    pub chain: Option<SlotId>,
    /// The leaves of slots in the chain that hold no reference, though they are not null.
    withdrawn: Vec<(SlotId, usize)>,
}

/// What is held at each step that may abort, by its block and its position there.
pub(crate) type Abandoned = FxHashMap<(usize, usize), Holdings>;

/// A fault of the compiler's.
#[derive(Debug, thiserror::Error)]
#[error("in block b{}, at {node}: {fault}", block.0)]
pub(crate) struct Violation {
    block: BlockId,
    node: NodeId,
    pub fault: Fault,
}

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
pub(crate) enum Fault {
    #[error("t{} is taken, but the frame does not own it", .0.0)]
    NotOwned(Temp),
    #[error("t{} is used after its release", .0.0)]
    Released(Temp),
    #[error("s{} does not hold what the step expects", .0.0)]
    Slot(SlotId),
    #[error("another way to b{} holds something else", .0.0)]
    Unbalanced(BlockId),
    #[error("the arguments for b{} do not fit its parameters", .0.0)]
    Arguments(BlockId),
    #[error("the function is left with references that it has not given up")]
    Leak,
}

/// What keeps a pointer alive that the frame does not own.
#[derive(Clone, Default)]
enum Lender {
    #[default]
    Nothing,
    /// All of these. A constant, or a part of what the caller keeps, needs none.
    Temps(SmallVec<[Temp; 2]>),
    Slot(SlotId, usize),
}

pub(crate) fn verify(plan: &Plan, schedule: &Schedule) -> Result<Abandoned, Violation> {
    let mut ledger = Ledger {
        plan,
        schedule,
        spans: spans(schedule),
        lenders: vec![Lender::Nothing; schedule.temp_count],
        lent_to_slots: vec![Lender::Nothing; schedule.slots.len()],
        arrivals: vec![None; schedule.blocks.len()],
        now: Holdings::default(),
    };
    let mut abandoned = Abandoned::default();
    for param in &schedule.blocks[schedule.order[0].0].params {
        ledger.lend(param, &Lender::Temps(SmallVec::new()));
    }
    for &id in &schedule.order {
        let block = &schedule.blocks[id.0];
        let blame = |node| {
            move |fault| Violation {
                block: id,
                node,
                fault,
            }
        };
        ledger.now = ledger.arrivals[id.0].clone().unwrap_or_default();
        block.params.iter().for_each(|param| ledger.gain(param));
        for (position, step) in block.steps.iter().enumerate() {
            let held = ledger.step(step).map_err(blame(step.site.node))?;
            let held = held.filter(|held| !held.is_empty());
            abandoned.extend(held.map(|held| ((id.0, position), held)));
        }
        let (site, exit) = &block.exit;
        ledger.exit(exit).map_err(blame(site.node))?;
    }
    Ok(abandoned)
}

/// Numbers the slots so that one is in the chain from another if its span holds that one's start.
fn spans(schedule: &Schedule) -> Vec<Range<usize>> {
    let below = |slot: usize| schedule.slots[slot].link.and_then(|link| link.below);
    let mut sizes = vec![1; schedule.slots.len()];
    for slot in (0..sizes.len()).rev() {
        below(slot).inspect(|below| sizes[below.0] += sizes[slot]);
    }
    let (mut spans, mut free, mut free_at_bottom) = (Vec::new(), Vec::new(), 0);
    for (slot, size) in sizes.into_iter().enumerate() {
        let next = below(slot).map_or(&mut free_at_bottom, |below| &mut free[below.0]);
        let start = std::mem::replace(next, *next + size);
        spans.push(start..start + size);
        free.push(start + 1);
    }
    spans
}

impl Holdings {
    fn is_empty(&self) -> bool {
        self.loose.is_empty() && self.chain.is_none()
    }

    fn is_like(&self, other: &Self) -> bool {
        let temps = self.loose.iter().map(|it| it.0);
        temps.eq(other.loose.iter().map(|it| it.0))
            && (self.chain, &self.withdrawn) == (other.chain, &other.withdrawn)
    }
}

struct Ledger<'a> {
    plan: &'a Plan<'a>,
    schedule: &'a Schedule,
    spans: Vec<Range<usize>>,
    /// By temporary.
    lenders: Vec<Lender>,
    /// For each slot that has no link, what keeps its value alive.
    lent_to_slots: Vec<Lender>,
    /// By block: what the first way to it held, apart from its arguments.
    arrivals: Vec<Option<Holdings>>,
    now: Holdings,
}

fn ensure(holds: bool, fault: Fault) -> Result<(), Fault> {
    holds.then_some(()).ok_or(fault)
}

impl<'a> Ledger<'a> {
    fn pointers<'v>(&self, value: &'v Value) -> impl Iterator<Item = (Temp, TypeId)> + use<'a, 'v> {
        let pointers = self.plan.pointers(value.ty);
        pointers.map(|(position, leaf)| (value.leaves[position], leaf.ty))
    }

    fn is_chained(&self, slot: SlotId) -> bool {
        let is_above = |top: SlotId| self.spans[slot.0].contains(&self.spans[top.0].start);
        self.now.chain.is_some_and(is_above)
    }

    fn slot_holds(&self, slot: SlotId, leaf: usize) -> bool {
        self.is_chained(slot) && !self.now.withdrawn.contains(&(slot, leaf))
    }

    fn is_alive(&self, pointer: Temp) -> bool {
        self.now.loose.iter().any(|it| it.0 == pointer)
            || match &self.lenders[pointer.0] {
                Lender::Nothing => false,
                Lender::Temps(temps) => temps.iter().all(|&temp| self.is_alive(temp)),
                Lender::Slot(slot, leaf) => self.slot_holds(*slot, *leaf),
            }
    }

    fn gain(&mut self, value: &Value) {
        for pointer in self.pointers(value).filter(|_| value.is_owned) {
            let position = self.now.loose.partition_point(|it| it.0 < pointer.0);
            self.now.loose.insert(position, pointer);
        }
    }

    fn lend(&mut self, value: &Value, lender: &Lender) {
        for (pointer, _) in self.pointers(value).filter(|_| !value.is_owned) {
            self.lenders[pointer.0] = lender.clone();
        }
    }

    /// Takes those that are owned. Those that are borrowed must outlive that.
    fn pass(&mut self, values: &[Value]) -> Result<Lender, Fault> {
        let mut borrowed = SmallVec::new();
        for value in values {
            for (pointer, _) in self.pointers(value) {
                if value.is_owned {
                    let found = self.now.loose.iter().position(|it| it.0 == pointer);
                    self.now
                        .loose
                        .remove(found.ok_or(Fault::NotOwned(pointer))?);
                } else {
                    borrowed.push(pointer);
                }
            }
        }
        match borrowed.iter().find(|&&pointer| !self.is_alive(pointer)) {
            Some(&pointer) => Err(Fault::Released(pointer)),
            None => Ok(Lender::Temps(borrowed)),
        }
    }

    /// Gives what is held if the step aborts.
    fn step(&mut self, step: &Step) -> Result<Option<Holdings>, Fault> {
        let risk = step.action.risk(self.plan.graph.op(step.site.node));
        if let Some(&(slot, _)) = risk.and(self.now.withdrawn.first()) {
            return Err(Fault::Slot(slot));
        }
        let before = (risk == Some(Risk::BeforeTaking)).then(|| self.now.clone());
        let lender = self.pass(&step.operands)?;
        let held = before.or_else(|| risk.map(|_| self.now.clone()));
        self.gain(&step.result);
        self.lend(&step.result, &lender);
        match step.action {
            Action::Retain { .. } => self.gain(&step.operands[0].clone().owned()),
            Action::Store(slot) => self.store(slot, lender)?,
            Action::Load(slot, offset) => self.load(slot, offset, &step.result),
            Action::HandOn(slot, offset, _) => {
                let leaf = self.plan.leaf_at(self.schedule.slots[slot.0].ty, offset);
                ensure(self.slot_holds(slot, leaf), Fault::Slot(slot))?;
            }
            Action::Withdraw(slot, leaf) => {
                ensure(self.slot_holds(slot, leaf), Fault::Slot(slot))?;
                self.now.withdrawn.push((slot, leaf));
            }
            Action::Clear(slot, leaf) => {
                let found = self.now.withdrawn.iter().position(|&it| it == (slot, leaf));
                self.now.withdrawn.remove(found.ok_or(Fault::Slot(slot))?);
            }
            Action::Leave(slot, released) => {
                let pointers = self.plan.pointers(self.schedule.slots[slot.0].ty);
                let owned = pointers.filter(|&(leaf, _)| self.slot_holds(slot, leaf));
                let is_exact = released == owned.map(|(leaf, _)| 1 << leaf).sum();
                ensure(is_exact && self.now.chain == Some(slot), Fault::Slot(slot))?;
                self.now.withdrawn.retain(|it| it.0 != slot);
                self.now.chain = self.schedule.slots[slot.0].link.and_then(|link| link.below);
            }
            Action::CleanUp { top, rest } => {
                let is_whole = self.now.chain == Some(top) && self.now.withdrawn.is_empty();
                let is_below = rest.is_none_or(|rest| self.is_chained(rest));
                ensure(is_whole && is_below, Fault::Slot(top))?;
                self.now.chain = rest;
            }
            _ => {}
        }
        Ok(held)
    }

    fn store(&mut self, slot: SlotId, lender: Lender) -> Result<(), Fault> {
        let Some(link) = self.schedule.slots[slot.0].link else {
            self.lent_to_slots[slot.0] = lender;
            return Ok(());
        };
        let owns_all = matches!(lender, Lender::Temps(borrowed) if borrowed.is_empty());
        let below = self.now.chain.replace(slot);
        ensure(owns_all && below == link.below, Fault::Slot(slot))
    }

    fn load(&mut self, id: SlotId, offset: u32, result: &Value) {
        let slot = &self.schedule.slots[id.0];
        let first = self.plan.leaf_at(slot.ty, offset);
        for (position, _) in self.plan.pointers(result.ty) {
            self.lenders[result.leaves[position].0] = match slot.link {
                Some(_) => Lender::Slot(id, first + position),
                None => self.lent_to_slots[id.0].clone(),
            };
        }
    }

    fn exit(&mut self, exit: &Exit) -> Result<(), Fault> {
        let (values, leaves_function) = match exit {
            Exit::Jump(block, arguments) => {
                self.match_params(*block, arguments)?;
                (&arguments[..], false)
            }
            Exit::Switch { sum, .. } => (std::slice::from_ref(sum), false),
            Exit::Branch { .. } | Exit::Unreachable => (&[][..], false),
            Exit::TailCall(_, arguments, _) => (&arguments[..], true),
            Exit::Return(result) => {
                let lent = self.pointers(result).find(|_| !result.is_owned);
                lent.map_or(Ok(()), |(pointer, _)| Err(Fault::NotOwned(pointer)))?;
                (std::slice::from_ref(result), true)
            }
        };
        self.pass(values)?;
        ensure(!leaves_function || self.now.is_empty(), Fault::Leak)?;
        for block in exit.targets() {
            let first = self.arrivals[block.0].get_or_insert_with(|| self.now.clone());
            ensure(first.is_like(&self.now), Fault::Unbalanced(block))?;
        }
        Ok(())
    }

    /// A parameter that is borrowed lives as long as the first argument that it is given.
    fn match_params(&mut self, block: BlockId, arguments: &[Value]) -> Result<(), Fault> {
        let params = &self.schedule.blocks[block.0].params;
        let fits = |(param, argument): (&Value, &Value)| {
            param.leaves.len() == argument.leaves.len()
                && (param.is_owned == argument.is_owned || !self.plan.is_counted(param.ty))
        };
        let all_fit = params.len() == arguments.len() && params.iter().zip(arguments).all(fits);
        ensure(all_fit, Fault::Arguments(block))?;
        if self.arrivals[block.0].is_none() {
            for (param, argument) in params.iter().zip(arguments) {
                let pointers = self.pointers(argument).map(|it| it.0);
                self.lend(param, &Lender::Temps(pointers.collect()));
            }
        }
        Ok(())
    }
}
