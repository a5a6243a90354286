//! The compiler.

fn main() -> std::process::ExitCode {
    resid::run_tool(std::env::args_os(), resid_driver::Residc::run)
}
