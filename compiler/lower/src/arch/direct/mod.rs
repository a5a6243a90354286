//! Assembles Cranelift's IR without Cranelift, in a small part of the time, for code that is not to be
//! optimised.
//!
//! Invariant: calls, frames and epilogues are as Cranelift makes them, so that the two kinds of code
//! call each other and debuggers need not tell them apart. A function that has anything which is not
//! provided for here, such as an integer of 128 bits, is declined as a whole.
//!
//! - `survey` finds what runs, what each branch tests, and for how long each value is needed.
//! - `homes` gives each value one register or place in the frame, for its whole life.
//! - `blocks` goes through the code once, and hands each instruction to the module for its kind.
//! - `writer` brings values to where an instruction needs them, and `encoder` makes the bytes.

mod blocks;
mod calls;
mod conditions;
mod convention;
mod encoder;
mod floats;
mod homes;
mod integers;
mod memory;
mod operand;
mod survey;
mod writer;

use super::assembled::Assembled;
use crate::symbol::Symbol;
use cranelift_codegen::ir::Function;

/// The code of a function whose external names are positions in `symbols`, unless it is declined.
pub(crate) fn assemble<'g>(function: &Function, symbols: &[Symbol<'g>]) -> Option<Assembled<'g>> {
    let survey = survey::Survey::of(function)?;
    let homes = homes::Homes::choose(function, &survey)?;
    let mut code = writer::Writer::new(function, symbols, &homes);
    blocks::write(&mut code, &survey)?;
    Some(Assembled {
        slots: homes.slots.clone(),
        ..code.out.finish()
    })
}
