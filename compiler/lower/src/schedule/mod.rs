//! The schedule of a function: all that it does, in order, with every reference accounted for.
//!
//! [`of`] walks the function's nodes, and those of the calls that it inlines. [`verify`] then
//! follows each reference through the result. Nothing here knows Cranelift.

mod builder;
mod frame;
mod ledger;
mod steps;
#[cfg(test)]
mod tests;
mod text;
mod variables;
mod walk;

pub(crate) use ledger::{Abandoned, Holdings, Violation, verify};
pub(crate) use steps::*;
pub(crate) use text::{name, text};
pub(crate) use walk::schedule as of;
