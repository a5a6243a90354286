//! Explains what the compiler folded, and why the rest waits.

use clap::Parser;

fn main() -> std::process::ExitCode {
    resid_graph::on_large_stack(|| resid_explain::Why::parse().run(resid::build))
}
