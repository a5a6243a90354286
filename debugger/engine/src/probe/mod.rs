//! Code that we add to a process, so that what is of no interest costs no stop.

mod condition;
mod stubs;

pub(crate) use condition::Site;
pub(crate) use stubs::{CELLS, Instance, Probe, Workspace};
