//! Lowers the residual program of a graph to machine code and DWARF, and links it.
//!
//! [`lower`] makes the code and gives the graph its lowered edges, so that the graph can be saved
//! and hashed; [`Linkable::link`] then writes the program.

mod arch;
mod artifact;
mod call_graph;
mod compile;
mod constant;
mod data;
mod dwarf;
mod edges;
mod emit;
mod error;
mod frames;
mod generate;
mod link;
mod object;
mod options;
mod ownership;
mod passes;
mod places;
mod plan;
mod regions;
mod schedule;
mod sections;
mod symbol;

pub use artifact::Lowered;
pub use error::LowerError;
pub use link::{LinkError, Linkable};
pub use object::Stamp;
pub use options::Options;
pub use passes::{Pass, print_pass};

use resid_graph::{Fact, Graph};

/// Generates code for everything under the residual root, and gives the graph its lowered edges and
/// its shared updates.
pub fn lower(graph: &mut Graph, options: &Options) -> Result<Lowered, LowerError> {
    let plan = plan::Plan::new(graph, *options);
    let ownership = ownership::Ownership::new(&plan);
    let (generated, shared) = generate::workers()?.join(
        || generate::program(&ownership),
        || ownership::shared_updates(&ownership),
    );
    let (lowered, code) = generated?;
    for (site, sharing) in shared {
        graph.add_fact(site, Fact::Shared(sharing));
    }
    graph.set_code(code);
    Ok(lowered)
}

/// Gives the graph its shared updates alone, for an editor.
pub fn find_shared_updates(graph: &mut Graph) {
    let (debug, opt_level) = (true, 0);
    let plan = plan::Plan::new(graph, Options { debug, opt_level });
    for (site, sharing) in ownership::shared_updates(&ownership::Ownership::new(&plan)) {
        graph.add_fact(site, Fact::Shared(sharing));
    }
}
