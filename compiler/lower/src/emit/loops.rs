//! Finds the lists whose length and storage are worth carrying round a loop in registers.

use crate::plan::Plan;
use crate::schedule::{Action, Block, BlockId, Exit, Schedule, Step, builtin};
use resid_graph::layout::Storage;
use resid_graph::{Builtin, TypeId};
use smallvec::SmallVec;

/// Each takes two registers.
const MAX_CARRIED: usize = 2;
/// So many blocks of a loop are looked at. A longer one has few registers to spare.
const MAX_BLOCKS: usize = 400;

/// The lists of one loop, as positions among the leaves of its head's parameters.
#[derive(Default)]
pub(super) struct Carried {
    /// Those that it updates in line.
    pub updated: SmallVec<[usize; MAX_CARRIED]>,
    /// Those that it indexes, and passes to the next round as they are.
    pub read: SmallVec<[usize; MAX_CARRIED]>,
}

/// For each block: nothing unless it heads a loop.
pub(super) fn find(plan: &Plan, schedule: &Schedule) -> Vec<Option<Carried>> {
    let mut positions = vec![usize::MAX; schedule.blocks.len()];
    let mut ends = vec![None; schedule.blocks.len()];
    for (position, id) in schedule.order.iter().enumerate() {
        positions[id.0] = position;
        for target in schedule.blocks[id.0].exit.1.targets() {
            if positions[target.0] <= position {
                ends[target.0] = Some(position);
            }
        }
    }
    let of_head = |(id, end): (usize, Option<usize>)| {
        let body = end.map(|end| &schedule.order[positions[id]..=end])?;
        Some(carried(plan, schedule, body))
    };
    ends.into_iter().enumerate().map(of_head).collect()
}

fn carried(plan: &Plan, schedule: &Schedule, body: &[BlockId]) -> Carried {
    let head: &Block = &schedule.blocks[body[0].0];
    let steps = || body.iter().flat_map(|id| &schedule.blocks[id.0].steps);
    if plan.options.debug
        || body.len() > MAX_BLOCKS
        || steps().any(|it| matches!(it.action, Action::Call(_)))
    {
        return Carried::default();
    }
    let is_updated = |ty| steps().any(|step| is_update(plan, step) && step.result.ty == ty);
    let is_indexed = |temp| steps().any(|it| is_read(plan, it) && it.operands[0].leaves[0] == temp);
    let is_passed_on = |position, temp| {
        body.iter().all(|id| match &schedule.blocks[id.0].exit.1 {
            Exit::Jump(target, passed) if target.0 == body[0].0 => {
                passed.iter().flat_map(|it| &it.leaves).nth(position) == Some(&temp)
            }
            _ => true,
        })
    };
    let leaves = head.params.iter().flat_map(|param| {
        let leaves = plan.layouts[param.ty].leaves.iter().zip(&param.leaves);
        leaves.map(|(leaf, &temp)| (leaf, temp, param.is_owned))
    });
    let mut carried = Carried::default();
    for (position, (leaf, temp, is_owned)) in leaves.enumerate() {
        let is_full = carried.updated.len() + carried.read.len() == MAX_CARRIED;
        if is_full || leaf.optional || !is_list(plan, leaf.ty) {
            continue;
        }
        if is_passed_on(position, temp) {
            carried.read.extend(is_indexed(temp).then_some(position));
        } else if is_owned && is_updated(leaf.ty) {
            carried.updated.push(position);
        }
    }
    carried
}

fn is_read(plan: &Plan, step: &Step) -> bool {
    matches!(step.action, Action::Element) || builtin(plan, step) == Some(Builtin::ListIndex)
}

fn is_list(plan: &Plan, ty: TypeId) -> bool {
    plan.layouts[ty].storage == Storage::List
}

fn is_update(plan: &Plan, step: &Step) -> bool {
    matches!(
        builtin(plan, step),
        Some(Builtin::ListWith | Builtin::ListPush)
    )
}

/// Whether a list that is unshared before the step may be shared after it.
pub(super) fn may_share_lists(plan: &Plan, step: &Step) -> bool {
    use {Action::*, Builtin::*};
    let only_uses_first = match step.action {
        ElementOfSlice | SliceStart | SliceLength | CheckIndex => true,
        _ => matches!(
            builtin(plan, step),
            Some(ListLen | ListIndex | ListWith | ListPush | ListSlice)
        ),
    };
    let mut others = step.operands.iter().skip(only_uses_first.into());
    others.any(|operand| {
        plan.pointers(operand.ty)
            .any(|(_, leaf)| is_list(plan, leaf.ty))
    })
}
