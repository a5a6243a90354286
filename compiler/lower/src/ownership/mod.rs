//! Who owns each reference, as side tables for the code generator.
//!
//! Reference counting with borrowed parameters and moves at last uses, after Ullrich and de Moura,
//! "Counting Immutable Beans" (2019). Every value is *owned*, and must be handed on or released, or
//! else *lasting*: a constant, or part of a parameter that the caller keeps. An update works in
//! place when the count is one, so the tables serve one aim: no reference outlives its last use.
//!
//! - [`Demands`] says what becomes of each value, and so which parameters are owned.
//! - [`Place`] names a variable or a part of one, and [`Access`] how an operation gets at its input.
//! - [`Updates`] can wait until the inputs after them have read the old collection.
//! - A [`Replacement`] lets go of an old value before the update that drops it.
//! - [`Lives`] says which reads are the last, and where a reference dies unread.

mod access;
mod demand;
mod key;
mod live_set;
mod lives;
mod place;
mod replacement;
mod updates;

pub(crate) use access::Access;
pub(crate) use demand::{Demand, Demands};
pub(crate) use key::Key;
pub(crate) use lives::{LeafSet, Lives, Point};
pub(crate) use place::Place;
pub(crate) use replacement::Replacement;
pub(crate) use updates::Updates;
