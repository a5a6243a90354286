//! What the four tools share. The debugger's crates do not depend on the compiler, so they are
//! handed [`build`] for a target that is a `.resid` file.

mod plugins;
mod tool;

pub use plugins::Host;
pub use resid_driver::build_for_debugging as build;
pub use tool::run_tool;

/// A build makes millions of small allocations, on several threads.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;
