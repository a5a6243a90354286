//! Which functions have machine code, under which names, and what is baked into each copy.

use std::cell::OnceCell;

use resid_graph::{Graph, NodeId, Op, Rule};
use rustc_hash::{FxHashMap, FxHashSet};

use super::instance::signature;
use crate::describe::{counted, value_text};
use crate::forms::{is_copy, parts};

/// The code of the residual program, looked up on first need.
#[derive(Default)]
pub(super) struct Codes {
    symbols: OnceCell<FxHashMap<NodeId, String>>,
    attempts: OnceCell<Attempts>,
}

/// The copies that reduction made, and that the program does not hold.
#[derive(Default)]
struct Attempts {
    by_function: FxHashMap<NodeId, usize>,
    nodes: FxHashSet<NodeId>,
}

impl Codes {
    /// The name of a function's code, if it is in the residual program.
    pub fn symbol(&self, graph: &Graph, function: NodeId) -> Option<&str> {
        let symbols = self.symbols.get_or_init(|| {
            let functions = graph.residual_functions().iter().copied();
            functions.zip(graph.symbols()).collect()
        });
        symbols.get(&function).map(String::as_str)
    }

    /// Whether the program does without this code. A failed build has dropped nothing.
    pub fn is_left_out(&self, graph: &Graph, function: NodeId) -> bool {
        graph.program.residual.is_some() && self.symbol(graph, function).is_none()
    }

    /// Whether a node belongs to a copy that was tried and dropped.
    pub fn is_in_attempt(&self, graph: &Graph, node: NodeId) -> bool {
        graph.checked(node) != node && self.attempts(graph).nodes.contains(&node)
    }

    fn attempts(&self, graph: &Graph) -> &Attempts {
        self.attempts.get_or_init(|| {
            let is_attempt = |&node: &NodeId| {
                graph.op(node) == Op::Function
                    && is_copy(graph, node)
                    && self.symbol(graph, node).is_none()
            };
            let mut attempts = Attempts::default();
            let mut pending = Vec::from_iter(graph.saved_ids().filter(is_attempt));
            for &copy in &pending {
                *attempts.by_function.entry(graph.checked(copy)).or_default() += 1;
            }
            while let Some(node) = pending.pop() {
                if graph.checked(node) != node && attempts.nodes.insert(node) {
                    pending.extend(parts(graph, node));
                    pending.extend(graph.derive(node).map(|derive| derive.from));
                    pending.extend(graph.def(node).filter(|&def| is_own_lambda(graph, def)));
                }
            }
            attempts
        })
    }

    /// Such as `the general body of pad` or `the copy pad__rs1 (left = true)`.
    pub fn label(&self, graph: &Graph, function: NodeId) -> String {
        let name = graph.name_text(graph.origin(function));
        if is_copy(graph, function) {
            let symbol = self.symbol(graph, function).unwrap_or(name);
            let baked = baked_formals(graph, function)
                .into_iter()
                .map(|(_, text)| text);
            return match Vec::from_iter(baked).join(", ").as_str() {
                "" => format!("the copy {symbol} (what its callers know)"),
                baked => format!("the copy {symbol} ({baked})"),
            };
        }
        if graph.derive(graph.checked(function)).is_some() {
            return format!("the instance {}", signature(graph, function));
        }
        format!("the general body of {name}")
    }

    /// What became of a function's code, as whole sentences.
    pub fn remarks(&self, graph: &Graph, function: NodeId) -> Vec<String> {
        let mut remarks = Vec::new();
        let rule = graph.derive(function).map(|derive| derive.rule);
        if rule == Some(Rule::Accumulate) {
            remarks.push("became a worker that appends to its text in place (accumulate)".into());
        }
        match self.symbol(graph, function) {
            Some(symbol) => remarks.push(format!("runs at run time, as `{symbol}`")),
            None if graph.program.residual.is_none() => return remarks,
            None => remarks.push("has no machine code: no call of it is left".to_owned()),
        }
        let attempts = self
            .attempts(graph)
            .by_function
            .get(&graph.checked(function));
        if let Some(count) = attempts.filter(|_| rule != Some(Rule::Specialize)) {
            let attempts = counted(*count, "attempt");
            remarks.push(format!(
                "{attempts} at a specialised copy gained nothing, and left no code"
            ));
        }
        remarks
    }
}

fn is_own_lambda(graph: &Graph, code: NodeId) -> bool {
    graph.op(code) == Op::ClosureCode && graph.code_of(graph.checked(code)) != code
}

/// The formals of a copy that are known, each with words such as `left = true`.
pub(super) fn baked_formals(graph: &Graph, copy: NodeId) -> Vec<(NodeId, String)> {
    let formals = graph.inputs(copy).iter().copied();
    let formals = formals.filter(|&formal| graph.op(formal).is_variable());
    let baked = formals.filter_map(|formal| {
        let (name, value) = (graph.name_text(formal), value_text(graph, formal)?);
        Some((formal, format!("{name} = {value}")))
    });
    baked.collect()
}
