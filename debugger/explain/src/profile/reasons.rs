//! Why a costly expression is left for run time, and why one copies.

use std::cell::OnceCell;

use resid_graph::{Builtin, Graph, NodeId, Op, Site, State};

use crate::bodies::Bodies;
use crate::cause::CauseFinder;
use crate::describe::{Place, excerpt};
use crate::sharing::Shared;

/// A row gives so many root causes. `node ID` has the others, and the way to each.
const CAUSES_SHOWN: usize = 2;

/// A reason, and what to do about it.
#[derive(PartialEq, Eq)]
pub(super) struct Remark {
    pub why: String,
    pub advice: String,
}

pub(super) struct Reasons<'a> {
    bodies: Bodies<'a>,
    causes: CauseFinder,
    shared: OnceCell<Vec<Shared>>,
}

impl<'a> Reasons<'a> {
    pub fn new(graph: &'a Graph) -> Self {
        Self {
            bodies: Bodies::new(graph),
            causes: CauseFinder::new(CAUSES_SHOWN),
            shared: OnceCell::new(),
        }
    }

    /// A function, a block or a known value has no cause of its own: it runs because its call does.
    pub fn why_it_runs(&mut self, stack: &[Site]) -> Vec<Remark> {
        let graph = self.bodies.graph;
        let waits = |&node: &NodeId| {
            let is_frame = graph.op(node).is_function() || graph.op(node) == Op::Block;
            !is_frame && graph.state(node) != State::Known
        };
        let body = stack.first().map(|site| graph.body(site.function));
        let Some(node) = stack.iter().map(|site| site.node).find(waits).or(body) else {
            return Vec::new();
        };
        let (causes, has_more) = self.causes.causes(&mut self.bodies, node, 1);
        let last = causes.len().saturating_sub(1);
        let remarks = causes.into_iter().enumerate().map(|(position, cause)| {
            let root = cause.chain.last().expect("a cause ends in its root");
            let lead = if position == 0 {
                "at run time because"
            } else {
                "and because"
            };
            let mut why = format!("{lead} {}, at {}", cause.why, root.place);
            if has_more && position == last {
                why += &format!("; `node {}` has more", node.0);
            }
            let advice = cause.advice;
            Remark { why, advice }
        });
        remarks.collect()
    }

    pub fn why_it_copies(&self, stack: &[Site]) -> Vec<Remark> {
        let graph = self.bodies.graph;
        let Some(update) = stack.first().map(|site| site.node) else {
            return Vec::new();
        };
        let all = self.shared.get_or_init(|| {
            let nodes = graph.residual_functions().iter();
            let nodes = nodes.flat_map(|&function| graph.descendants(function));
            nodes.flat_map(|node| Shared::at(graph, node)).collect()
        });
        let own = || all.iter().filter(|shared| shared.sharing.update == update);
        // The stack may have lost the caller that is to blame, to a tail call or to its depth.
        let on_stack = own().find(|shared| stack.iter().any(|site| site.node == shared.site));
        let Some(&shared) = on_stack.or_else(|| own().next()) else {
            let (why, advice) = by_its_nature(graph.op(update));
            let (why, advice) = (why.to_owned(), advice.to_owned());
            return vec![Remark { why, advice }];
        };
        let (why, advice) = shared.explanation(graph);
        let subject = match shared.site {
            site if site == update => "it".to_owned(),
            site => format!("`{}` at {}", excerpt(graph, site), Place::of(graph, site)),
        };
        let (why, advice) = (format!("{subject} {why}"), advice.to_owned());
        vec![Remark { why, advice }]
    }
}

/// Why an operation copies, when the compiler saw no later use that keeps its operand.
fn by_its_nature(op: Op) -> (&'static str, &'static str) {
    match op {
        Op::Builtin(Builtin::ListSlice | Builtin::StrSlice) => (
            "a short slice is a copy, so that it does not keep the whole alive",
            "pass the whole and two positions, in place of the slice",
        ),
        Op::Builtin(Builtin::StrSplit | Builtin::StrTrim) => (
            "each piece of the result is a copy",
            "find positions in the whole text, and cut out only what is kept",
        ),
        Op::Builtin(Builtin::ListConcat) => (
            "joining two lists copies the elements of one",
            "append each element to one list as it is made",
        ),
        _ => (
            "its operand is a constant, or shares its storage with a value that is held elsewhere",
            "let go of older versions before updating; `resid-why --kind copy` lists the updates that make them",
        ),
    }
}
