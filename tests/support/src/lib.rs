//! What the end-to-end tests share: the built tools, scratch folders, and the fixtures.
//!
//! Every process that a test starts here has a deadline, so a hang fails instead of stalling CI.

mod fixture;
mod hosts;
mod process;
mod random;
mod scratch;
mod terminal;

pub use fixture::{Fixture, marked_line, repository};
pub use hosts::{Host, llvm_program};
pub use process::{Run, Runs, assert_holds, command, tool, tool_path};
pub use random::{fuzz_cases, fuzz_seed};
pub use scratch::{BUILDS, Scratch};
pub use terminal::Terminal;
