//! Who owns each reference, as tables from which `schedule` works.
//!
//! Reference counting with borrowed parameters and moves at last uses, after Ullrich and de Moura,
//! "Counting Immutable Beans" (2019). Every value is *owned*, and must be handed on or released, or
//! else *lasting*: a constant, or part of a parameter that the caller keeps. An update works in
//! place when the count is one, so the tables serve one aim: no reference outlives its last use.
//!
//! - [`Demands`] says what becomes of each value, and so which parameters are owned.
//! - [`Place`] names a variable or a part of one, and [`Access`] how an operation gets at its input.
//! - [`Lives`] says which reads are the last, and what is still needed at each point.
//! - `sharing` finds the updates whose old value is still needed, for the graph.

mod access;
mod demand;
mod live_set;
mod lives;
mod place;
mod sharing;
mod tables;
mod text;

pub(crate) use access::{Access, Updates};
pub(crate) use demand::Demand;
pub(crate) use lives::{LeafSet, Lives, Point};
pub(crate) use place::Place;
pub(crate) use sharing::shared_updates;
pub(crate) use tables::Ownership;
pub(crate) use text::text;
