//! Finds the lists whose length and storage are worth carrying round a loop in registers.

use crate::plan::Plan;
use crate::schedule::{Action, Block, BlockId, Schedule, Step, builtin};
use resid_graph::layout::Storage;
use resid_graph::{Builtin, TypeId};
use smallvec::SmallVec;

/// Each takes two registers.
const MAX_CARRIED: usize = 2;
/// So many blocks of a loop are looked at. A longer one has few registers to spare.
const MAX_BLOCKS: usize = 400;

/// Positions among the leaves of a block's parameters.
pub(super) type Carried = SmallVec<[usize; MAX_CARRIED]>;

/// For each block: nothing unless it heads a loop, and then the lists that the loop updates in line.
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
        Some(carried(plan, schedule, &schedule.blocks[id], body))
    };
    ends.into_iter().enumerate().map(of_head).collect()
}

fn carried(plan: &Plan, schedule: &Schedule, head: &Block, body: &[BlockId]) -> Carried {
    let steps = || body.iter().flat_map(|id| &schedule.blocks[id.0].steps);
    if plan.options.debug
        || body.len() > MAX_BLOCKS
        || steps().any(|it| matches!(it.action, Action::Call(_)))
    {
        return Carried::new();
    }
    let is_updated = |ty| steps().any(|step| is_update(plan, step) && step.result.ty == ty);
    let leaves = head.params.iter().flat_map(|param| {
        let leaves = plan.layouts[param.ty].leaves.iter();
        leaves.map(|leaf| {
            param.is_owned && !leaf.optional && is_list(plan, leaf.ty) && is_updated(leaf.ty)
        })
    });
    let positions = leaves.enumerate().filter(|it| it.1).map(|it| it.0);
    positions.take(MAX_CARRIED).collect()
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
