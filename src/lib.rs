//! What the four tools share. The debugger's crates do not depend on the compiler, so they are
//! handed [`build`] for a target that is a `.resid` file.
#![warn(missing_docs)]

mod build_process;
mod plugins;
mod tool;

pub use build_process::{BUILD_OPTION, build_interruptibly, serve_build};
pub use plugins::Host;
pub use resid_driver::build_for_debugging as build;
pub use tool::{answer_usage, run_tool};
