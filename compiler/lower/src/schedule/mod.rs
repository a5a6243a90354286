//! The schedule of a function: all that it does, in order, with every reference accounted for.
//!
//! [`of`] walks the function's nodes, and those of the calls that it inlines. [`verify`] then
//! follows each reference through the result. Nothing here knows Cranelift.

mod builder;
mod frame;
mod ledger;
mod slices;
mod steps;
#[cfg(test)]
mod tests;
mod text;
mod variables;
mod walk;

pub(crate) use ledger::{Abandoned, Holdings, Violation, verify};
pub(crate) use steps::*;
pub(crate) use text::{name, text};

use crate::ownership::Ownership;
use resid_graph::NodeId;

/// The schedule of a `Function` or a `ClosureCode`.
pub(crate) fn of<'g>(ownership: &'g Ownership<'g>, function: NodeId) -> Schedule {
    let mut schedule = walk::schedule(ownership, function);
    if !ownership.plan.options.debug {
        slices::put_off(ownership.plan, &mut schedule);
    }
    schedule
}
