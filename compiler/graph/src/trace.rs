//! How an evaluation at compile time failed, and the words for that, which every tool shares.
//!
//! A trace is short however deep the stack was, and holds its values as text. The values
//! themselves can be had by evaluating its `root` again.

use crate::{BudgetKind, Fact, Graph, NodeId, Op, State};

/// A quotation has at most this many characters of source.
const QUOTED_CHARS: usize = 40;
/// How many of the functions that took the steps are named.
const COSTS_SHOWN: usize = 3;

/// What ended an evaluation that gave no value.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Ending {
    /// With the text after `resid: abort: `.
    Abort(String),
    /// It came back to where it had been.
    Loop,
    Budget(BudgetKind),
    /// A signal ended the build.
    Interrupt,
}

/// An evaluation that gave no value.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Trace {
    pub ending: Ending,
    /// The expression that was evaluated. It needs nothing but known values.
    pub root: NodeId,
    /// The checked function in which `root` stands.
    pub host: NodeId,
    /// The expression that failed, or the statement that was about to run.
    pub place: NodeId,
    /// The operands of an expression that aborted, with their values.
    pub operands: Vec<(NodeId, String)>,
    /// The calls in progress, innermost first. Those in the middle of a deep stack are left out.
    pub calls: Vec<TracedCall>,
    pub steps: u64,
    /// The steps that each function took itself, by sampling, the most first.
    pub costs: Vec<(NodeId, u64)>,
}

/// One frame of a trace.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct TracedCall {
    /// From 0, the innermost.
    pub index: u64,
    pub function: NodeId,
    /// Where it has come to.
    pub node: NodeId,
    /// Such as `at = 3, sum = 47`.
    pub arguments: String,
}

impl Trace {
    /// The failing expression with its operands, such as "`a / b` failed, with a = 1, b = 0".
    pub fn failure(&self, graph: &Graph) -> String {
        let mut text = match graph.op(self.place) {
            // It has the text of the value that it tests.
            Op::Constraint => "the constraint failed".to_owned(),
            _ => format!("{} failed", graph.quote(self.place)),
        };
        for (position, (operand, value)) in self.operands.iter().enumerate() {
            let joint = if position == 0 { ", with " } else { ", " };
            text += &format!("{joint}{} = {value}", graph.excerpt(*operand));
        }
        text
    }

    /// A line for each frame, as a debugger lists them, down to the function that holds the root.
    pub fn stack(&self, graph: &Graph) -> Vec<String> {
        let (mut lines, mut next) = (Vec::new(), 0);
        for call in &self.calls {
            if call.index > next {
                lines.push(format!("... {} more calls ...", call.index - next));
            }
            let (name, place) = (graph.title(call.function), graph.place(call.node));
            lines.push(format!(
                "#{} {name}({}) at {place}",
                call.index, call.arguments
            ));
            next = call.index.saturating_add(1);
        }
        let (name, place) = (graph.title(self.host), graph.place(self.root));
        lines.push(format!("#{next} {name} at {place}"));
        lines
    }

    /// Which functions took the steps, such as "to `scan` (90%), `sum` (10%)".
    pub fn shares(&self, graph: &Graph) -> Option<String> {
        let total: f64 = self.costs.iter().map(|&(_, steps)| steps as f64).sum();
        let shares = self.costs.iter().take(COSTS_SHOWN);
        let shares = shares.map(|&(function, steps)| (function, 100.0 * steps as f64 / total));
        let shares = shares.filter(|&(_, percent)| percent >= 1.0);
        let shares = Vec::from_iter(
            shares
                .map(|(function, percent)| format!("`{}` ({percent:.0}%)", graph.title(function))),
        );
        (!shares.is_empty()).then(|| format!("to {}", shares.join(", ")))
    }
}

impl Graph {
    /// How evaluating a node failed, if reduction has kept that.
    pub fn trace(&self, node: NodeId) -> Option<Box<Trace>> {
        self.facts(node).into_iter().find_map(|fact| match fact {
            Fact::Failed(trace) => Some(trace),
            _ => None,
        })
    }

    /// The failed evaluation behind the first error that has one.
    pub fn failure_of_build(&self) -> Option<Box<Trace>> {
        let faulty = self.ids().filter(|&it| self.state(it) == State::Invalid);
        let traced = faulty.filter_map(|node| Some((self.span(node), self.trace(node)?)));
        let first = traced.min_by_key(|(span, trace)| (trace.ending != Ending::Interrupt, *span));
        first.map(|(_, trace)| trace)
    }

    /// The start of a node's source text, between backquotes.
    pub fn quote(&self, node: NodeId) -> String {
        format!("`{}`", self.excerpt(node))
    }

    fn excerpt(&self, node: NodeId) -> String {
        let text = self.source_text(node);
        let line = text.chars().take_while(|&c| c != '\n');
        let start = String::from_iter(line.take(QUOTED_CHARS));
        let cut = if start.len() < text.len() { "..." } else { "" };
        start + cut
    }

    /// `FILE:LINE` of a node.
    pub fn place(&self, node: NodeId) -> String {
        let path = &self.source(self.span(node).file).path;
        format!("{path}:{}", self.line(node))
    }

    /// What to call a function or a lambda.
    pub fn title(&self, function: NodeId) -> &str {
        let checked = self.checked(function);
        match self.op(checked) {
            Op::ClosureCode => "lambda",
            _ => self.name_text(checked),
        }
    }
}
