//! The schedule of a function: all that it does, in order, with every reference accounted for.
//!
//! [`of`] walks the function's nodes, and those of the calls that it inlines. [`verify`] then
//! follows each reference through the result. Nothing here knows Cranelift.

mod builder;
mod frame;
mod ledger;
mod pushes;
mod rewriting;
mod slices;
mod steps;
#[cfg(test)]
mod tests;
mod text;
mod variables;
mod walk;

pub(crate) use ledger::{Abandoned, Holdings, Violation, verify};
pub(crate) use rewriting::builtin;
pub(crate) use steps::*;
pub(crate) use text::{name, text};

use crate::ownership::Ownership;
use resid_graph::{Builtin, NodeId};

/// The schedule of a `Function` or a `ClosureCode`.
pub(crate) fn of<'g>(ownership: &'g Ownership<'g>, function: NodeId) -> Schedule {
    let (plan, mut schedule) = (ownership.plan, walk::schedule(ownership, function));
    let mut steps = schedule.blocks.iter().flat_map(|block| &block.steps);
    if !plan.options.debug && steps.any(|step| builtin(plan, step) == Some(Builtin::ListSlice)) {
        rewriting::drop_needless_params(&mut schedule);
        pushes::cancel(plan, &mut schedule);
        slices::put_off(plan, &mut schedule);
    }
    schedule
}
