//! Follows a part of a value backwards through the expressions of one function.
//!
//! A `route` walks checked nodes, towards the variable, call or operation that gave the part which a
//! `path` names. Where that depends on an index, a key or a condition, a `scope` computes it again.
//!
//! Invariant: a route never guesses. Equal values prove nothing, and a choice that cannot be
//! computed again ends it.

mod atlas;
mod collections;
mod path;
mod route;
mod scope;

pub(crate) use atlas::Atlas;
pub(crate) use path::{Next, Path, Reached, Selector};
pub(crate) use route::Route;
pub(crate) use scope::Scope;
