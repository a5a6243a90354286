//! Explains what the compiler folded, and why the rest waits.

fn main() -> std::process::ExitCode {
    resid::run_tool(std::env::args_os(), |why: resid_explain::Why| {
        why.run(resid::build)
    })
}
