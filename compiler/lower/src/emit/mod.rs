//! Writes one function as Cranelift's IR, by following its schedule.
//!
//! Invariant: emission decides nothing that a user could ask about. What is counted, checked and
//! inlined stands in the schedule; only the instructions, and which loads to repeat, are chosen here.
//!
//! - `Follower` goes through the blocks and steps, and knows the register of each temporary.
//! - `Writer` makes single instructions, blocks and calls.
//! - `Lists` reads and updates lists, and remembers what it has loaded.
//! - `Locations` says for each instruction which site it belongs to, and what the frame holds there.
//!
//! The other modules write one kind of operation each, and have no state.

mod calls;
mod convert;
mod counts;
mod follower;
mod freeing;
mod glue;
mod integers;
mod list_cache;
mod list_routines;
mod lists;
mod locations;
mod loops;
mod maps;
mod numbers;
mod objects;
mod operations;
mod slots;
mod text;
mod writer;

pub(crate) use locations::Locations;

use crate::ownership::Ownership;
use crate::plan::Plan;
use crate::schedule::{Abandoned, Schedule};
use crate::symbol::{Routine, Symbol};
use cranelift_codegen::ir::StackSlot;
use cranelift_codegen::isa::TargetIsa;
use cranelift_frontend::FunctionBuilder;
use resid_graph::{InlinedCall, NodeId};
use writer::Writer;

/// What the IR of a function refers to.
#[derive(Default)]
pub(crate) struct Emitted<'g> {
    /// By the number of their external name.
    pub symbols: Vec<Symbol<'g>>,
    /// The variables that debuggers show.
    pub slots: Vec<(NodeId, StackSlot)>,
    pub locations: Locations,
    /// The calls that its sites were inlined through.
    pub inlined: Vec<InlinedCall>,
    /// Whether the time to assemble it counts for more than the speed of its code.
    pub is_hurried: bool,
}

/// Fills an empty function. It can be cleaned up after an abort at each step of `abandoned`.
pub(crate) fn function<'g>(
    plan: &'g Plan<'g>,
    schedule: &Schedule,
    abandoned: &Abandoned,
    builder: FunctionBuilder,
    target: &dyn TargetIsa,
) -> Emitted<'g> {
    let mut code = Writer::new(plan, builder);

    let followed = follower::follow(&mut code, schedule, abandoned);
    Emitted {
        symbols: code.finish(target),
        slots: followed.slots,
        locations: followed.locations,
        is_hurried: plan.options.opt_level == 0 || !followed.deserves_effort,
        inlined: schedule.inlined_calls(plan).collect(),
    }
}

/// Fills an empty function with a routine that has no nodes.
pub(crate) fn glue<'g>(
    ownership: &Ownership<'g>,
    routine: Routine,
    builder: FunctionBuilder,
    target: &dyn TargetIsa,
) -> Emitted<'g> {
    let mut code = Writer::new(ownership.plan, builder);
    glue::write(&mut code, ownership, routine);
    Emitted {
        symbols: code.finish(target),
        ..Emitted::default()
    }
}
