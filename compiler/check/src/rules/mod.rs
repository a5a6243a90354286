//! The typing rule of each expression that neither declares nor names a variable.
//!
//! A rule has its operands checked through `Operands`, and so sees no scope. An expected type flows down
//! to guide literals, but only `convert` enforces one.
//!
//! Invariant: an expression's type may have holes, as that of `None` does, only until its user
//! settles it.

pub mod arguments;
pub mod builtins;
pub mod call;
pub mod choice;
pub mod collection;
pub mod format;
pub mod index;
pub mod inference;
pub mod operands;
pub mod operator;
pub mod record;
pub mod site;
