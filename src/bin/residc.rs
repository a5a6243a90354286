//! The compiler.

use resid_driver::Residc;

/// A build makes millions of small allocations. The other tools start sooner without it.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    resid::run_tool(Residc::respell(std::env::args_os()), Residc::run)
}
