//! What a run cost, by the expressions as they were written.
//!
//! A debugger gathers stacks of the residual program. Here the copies of an expression, inlined or
//! specialised, become one again.

pub(crate) mod costs;
mod ranking;
mod reasons;

use std::collections::BTreeMap;
use std::time::Duration;

use resid_graph::{Graph, NodeId, Site};

use crate::describe::{Place, escaped};
use costs::{Costs, OUTSIDE, Row, add, by_expression, rows, wording};

/// Of a deeper stack, only so many frames count, from the innermost.
pub const MOST_PROFILED_FRAMES: usize = 128;

/// What stands for the frames beyond those.
const DEEPER: &str = "...";

/// The samples of one run.
#[derive(Default)]
pub struct Profile {
    samples: u64,
    /// In microseconds.
    time: Costs,
    /// In bytes.
    copies: Costs,
}

/// A frame of a flame graph: its name, and the written node that it leads to.
pub(crate) type Flame = (String, Option<NodeId>);

impl Profile {
    /// Charges a stack, innermost frame first, with processor time.
    pub fn add_sample(&mut self, stack: Vec<Site>, spent: Duration) {
        self.samples += 1;
        add(&mut self.time, stack, spent.as_micros() as u64);
    }

    /// Charges one with bytes that were copied.
    pub fn add_copies(&mut self, stack: Vec<Site>, bytes: u64) {
        add(&mut self.copies, stack, bytes);
    }

    pub(crate) fn rows_by_time(&self, graph: &Graph) -> Vec<Row> {
        rows(graph, &self.time)
    }

    pub(crate) fn rows_by_copies(&self, graph: &Graph) -> Vec<Row> {
        rows(graph, &self.copies)
    }

    /// The microseconds of each stack of functions, outermost first, with an expression on top.
    pub(crate) fn flames(&self, graph: &Graph) -> BTreeMap<Vec<Flame>, u64> {
        let mut flames = BTreeMap::new();
        for (stack, amount) in by_expression(graph, &self.time) {
            let is_cut = stack.len() > MOST_PROFILED_FRAMES;
            let mut sites = Vec::from_iter(stack.iter().take(MOST_PROFILED_FRAMES));
            // The first rounds of a tail loop may be copies of their own, one inlined into the next.
            sites.dedup_by(|outer, inner| {
                let is_same = graph.origin(outer.function) == graph.origin(inner.function);
                is_same && graph.is_tail_call(outer.node)
            });
            let functions = sites.into_iter().rev().map(|site| {
                let written = graph.origin(site.function);
                (graph.function_name(written), Some(written))
            });
            let top = stack.first().map_or((OUTSIDE.to_owned(), None), |&site| {
                let Place { path, line, .. } = Place::of(graph, site.node);
                let name = format!("{} ({path}:{line})", wording(graph, site));
                (name, Some(graph.origin(site.node)))
            });
            let frames = is_cut.then(|| (DEEPER.to_owned(), None)).into_iter();
            let frames = frames.chain(functions).chain([top]).collect();
            *flames.entry(frames).or_default() += amount;
        }
        flames
    }

    /// Those stacks as the usual flame-graph tools read them.
    pub fn folded(&self, graph: &Graph) -> String {
        let plain = |(name, _): &Flame| escaped(name).replace(';', ",");
        let line = |(frames, amount): (Vec<Flame>, u64)| {
            let names = Vec::from_iter(frames.iter().map(plain));
            format!("{} {amount}\n", names.join(";"))
        };
        self.flames(graph).into_iter().map(line).collect()
    }

    /// The expressions that cost most, each with its reason and the advice; or all of them.
    pub fn render(&self, graph: &Graph, all: bool) -> String {
        let (time, copies) = (self.rows_by_time(graph), self.rows_by_copies(graph));
        ranking::render(graph, self.samples, [&time, &copies], all)
    }
}
