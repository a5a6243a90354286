//! The compiler.

use clap::Parser;

fn main() -> std::process::ExitCode {
    resid_graph::on_large_stack(|| resid_driver::Residc::parse().run())
}
