//! The compiler.

/// A build makes millions of small allocations. The other tools start sooner without it.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    resid::run_tool(std::env::args_os(), resid_driver::Residc::run)
}
