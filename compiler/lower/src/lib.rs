//! Lowers the residual program of a graph to machine code and DWARF, and links it.
//!
//! [`lower`] makes the code and gives the graph its lowered edges, so that the graph can be saved
//! and hashed; [`Linkable::link`] then writes the program.

mod arch;
mod artifact;
mod constant;
mod data;
mod dwarf;
mod edges;
mod emit;
mod generate;
mod link;
mod object;
mod ownership;
mod plan;
mod sections;
mod symbol;

pub use artifact::Lowered;
pub use link::{LinkError, Linkable};
pub use object::Stamp;

use resid_graph::Graph;

/// How to build.
#[derive(Clone, Copy, Debug)]
pub struct Options {
    /// Gives the code slots, anchors and DWARF.
    pub debug: bool,
    /// From 0 to 3. It never changes what a debugger sees.
    pub opt_level: u8,
}

/// Why a checked program could not be turned into machine code.
#[derive(Debug, thiserror::Error)]
pub enum LowerError {
    #[error(
        "cannot generate code for `{function}`: {cause}\nhelp: split it into smaller functions"
    )]
    Codegen { function: String, cause: String },
    #[error("cannot start threads to generate code: {0}\nhelp: raise `ulimit -v` or `ulimit -u`")]
    Threads(String),
}

/// Generates code for everything under the residual root, and sets the graph's lowered edges.
pub fn lower(graph: &mut Graph, options: &Options) -> Result<Lowered, LowerError> {
    let plan = plan::Plan::new(graph, *options);
    let (lowered, code) = generate::program(&plan)?;
    graph.set_code(code);
    Ok(lowered)
}
