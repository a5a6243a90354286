//! The viewer of a whole graph.

use resid_explain::GraphTool;

fn main() -> std::process::ExitCode {
    resid::run_tool(std::env::args_os(), |tool: GraphTool| {
        tool.run(resid::build)
    })
}
