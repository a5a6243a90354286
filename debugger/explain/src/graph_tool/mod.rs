//! `resid-graph`: a saved graph as a whole, for people, Graphviz and scripts.

mod calls;
mod dot;
mod json;
mod page;

use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use resid_graph::{Graph, NodeId, violations};

use crate::profile::Profile;
use crate::save::{Destination, SaveError};
use crate::{Build, QueryError, Target, TargetError};
use calls::CallGraph;

const EXAMPLES: &str = "\
Examples:
  resid-graph app.resid                     list which function calls which
  resid-graph app --html app.html           see what was folded, and what is left to run
  resid-graph app --node 40 | dot -Tsvg     draw what node 40 depends on
  resid-graph app --check                   test the graph's invariants
  resid-graph app --json | jq .roots        read the graph from a script";

/// `--check` lists no more than these.
const MOST_FINDINGS: usize = 20;

/// Shows the knowledge graph of a Resid program; without an option, its call graph
#[derive(clap::Parser)]
#[command(name = "resid-graph", version, after_help = EXAMPLES)]
pub struct GraphTool {
    /// The output path of a debug or check build, or a `.resid` file, which is built first
    target: PathBuf,
    /// Print the call graph as DOT, for Graphviz
    #[arg(long, conflicts_with_all = ["check", "json", "html"])]
    dot: bool,
    /// Test the graph's invariants; the status is 1 if any is broken
    #[arg(long, group = "view")]
    check: bool,
    /// Print every node as JSON, in the stable form for scripts
    #[arg(long, group = "view")]
    json: bool,
    /// Print a node and what it points to as DOT
    #[arg(long, group = "view", value_name = "ID", value_parser = crate::select::node_number)]
    node: Option<u32>,
    /// How many edges to follow from that node
    #[arg(long, value_name = "N", default_value_t = 2, requires = "node")]
    depth: u32,
    /// Write one self-contained page: the source beside the residual program
    #[arg(long, group = "view", value_name = "PAGE")]
    html: Option<PathBuf>,
}

#[derive(Debug, thiserror::Error)]
enum Error {
    #[error(transparent)]
    Target(#[from] TargetError),
    #[error(transparent)]
    Query(#[from] QueryError),
    #[error("cannot write the answer: {0}")]
    Output(#[from] io::Error),
    #[error(transparent)]
    Save(#[from] SaveError),
}

impl GraphTool {
    /// Does what the command line asks. `build` compiles a target that is a `.resid` file.
    pub fn run(self, build: Build) -> ExitCode {
        match self.answer(build, &mut BufWriter::new(resid_system::Stream::Output)) {
            Ok(status) => status,
            // The reader, such as `head`, has all that it wants.
            Err(Error::Output(error)) if error.kind() == io::ErrorKind::BrokenPipe => {
                ExitCode::SUCCESS
            }
            Err(error) => crate::finish(Err::<String, _>(error)),
        }
    }

    fn answer(&self, build: Build, out: &mut impl Write) -> Result<ExitCode, Error> {
        let target = match self.check {
            true => Target::open_unchecked(&self.target, build)?,
            false => Target::open(&self.target, build)?,
        };
        let graph = &target.graph;
        let mut status = ExitCode::SUCCESS;
        if self.check {
            status = check(graph, out)?;
        } else if self.json {
            json::write(graph, out)?;
        } else if let Some(node) = self.node {
            dot::neighbourhood(graph, crate::node_named(graph, node)?, self.depth, out)?;
        } else if let Some(path) = &self.html {
            write_page(graph, path)?;
            writeln!(out, "wrote {}", path.display())?;
        } else if self.dot {
            dot::calls(&CallGraph::of(graph), out)?;
        } else {
            CallGraph::of(graph).write(out)?;
        }
        out.flush()?;
        Ok(status)
    }
}

fn check(graph: &Graph, out: &mut impl Write) -> io::Result<ExitCode> {
    let found = violations(graph);
    for violation in found.iter().take(MOST_FINDINGS) {
        let kind = graph.kind(violation.node).name();
        writeln!(out, "  {} {kind}: {}", violation.node, violation.problem)?;
    }
    let source = reached(graph, &graph.program.units);
    let residual = reached(graph, graph.program.residual.as_slice());
    writeln!(
        out,
        "graph check: {} nodes ({source} source, {residual} residual), {} violation(s)",
        graph.len(),
        found.len()
    )?;
    Ok(ExitCode::from(u8::from(!found.is_empty())))
}

/// How many nodes these roots reach along operand edges, even in a graph that is not sound.
fn reached(graph: &Graph, roots: &[NodeId]) -> usize {
    let mut is_reached = vec![false; graph.len()];
    let mut pending = roots.to_vec();
    while let Some(node) = pending.pop() {
        if let Some(mark @ false) = is_reached.get_mut(node.index()) {
            *mark = true;
            pending.extend(graph.operands(node));
        }
    }
    is_reached.into_iter().filter(|&mark| mark).count()
}

fn write_page(graph: &Graph, path: &Path) -> Result<(), Error> {
    Ok(Destination::of_page(path)?.write(graph, &page::render(graph, None))?)
}

/// The graph's page, coloured by cost and with a flame graph.
pub fn profile_page(graph: &Graph, profile: &Profile) -> String {
    page::render(graph, Some(profile))
}
