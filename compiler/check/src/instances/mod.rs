//! Instances: which there are, which meets a need, and what a verb then does.
//!
//! Every choice is made here, so a verb becomes a plain call, or the operation that is built in.

pub mod declare;
pub mod dispatch;
mod overlap;
pub mod printing;
pub mod shows;
pub mod solver;
pub mod table;
pub mod using;
pub mod verb;
