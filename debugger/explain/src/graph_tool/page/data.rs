//! What the details panel says of each node, as compact rows over a table of texts.

use resid_graph::{Graph, NodeId, Op, Reason, State};
use rustc_hash::FxHashMap;
use serde::Serialize;

use crate::advice::explanation;
use crate::bodies::parts;
use crate::cause::Step;
use crate::describe::{fact_text, state_name, value_text};

/// Stands for no node.
const NONE: i64 = -1;

/// Every node, by id.
#[derive(Default, Serialize)]
pub(super) struct Nodes {
    nodes: Vec<Row>,
    texts: Vec<String>,
    #[serde(skip)]
    positions: FxHashMap<String, usize>,
}

/// The node that it derives from, the one that it waits for, those that it was computed from, and
/// positions in `texts`: rule, kind, name, type, state, value, reason, why, facts and function.
#[derive(Serialize)]
struct Row(i64, i64, Vec<u32>, [usize; 10]);

impl Nodes {
    pub(super) fn of(graph: &Graph) -> Self {
        let symbols = graph.symbols();
        let mut functions = vec![""; graph.len()];
        for (&function, symbol) in graph.residual_functions().iter().zip(&symbols) {
            let made = graph.descendants(function);
            for node in made.filter(|&node| graph.derive(node).is_some()) {
                functions[node.index()] = symbol;
            }
        }
        let mut all = Self::default();
        for node in graph.ids() {
            all.add(graph, node, functions[node.index()]);
        }
        all
    }

    fn add(&mut self, graph: &Graph, node: NodeId, function: &str) {
        let (awaited, reason, why) = match graph.reason(node) {
            None => (None, String::new(), String::new()),
            Some(Reason::Unknown(Some(dep))) => (Some(dep), "unknown".to_owned(), String::new()),
            Some(_) => {
                let (why, advice) = explanation(graph, node);
                let why = format!("{why}.\nTo fold it: {advice}.");
                (None, Step::of(graph, node).reason, why)
            }
        };
        let facts = graph.facts(node);
        let facts = facts.iter().map(|fact| fact_text(graph, node, fact));
        let derive = graph.derive(node);
        let texts = [
            derive.map_or("", |derive| derive.rule.name()),
            graph.kind(node).name(),
            graph.name_text(node),
            &graph.types.text(graph.ty(node)),
            state_name(graph.state(node)),
            &value_text(graph, node).unwrap_or_default(),
            &reason,
            &why,
            &facts.collect::<Vec<_>>().join(", "),
            function,
        ]
        .map(|text| self.position(text));
        let number = |node: Option<NodeId>| node.map_or(NONE, |node| node.0.into());
        let from = number(derive.map(|derive| derive.from));
        let row = Row(from, number(awaited), computed_from(graph, node), texts);
        self.nodes.push(row);
    }

    fn position(&mut self, text: &str) -> usize {
        if let Some(&position) = self.positions.get(text) {
            return position;
        }
        self.positions.insert(text.to_owned(), self.texts.len());
        self.texts.push(text.to_owned());
        self.texts.len() - 1
    }
}

fn computed_from(graph: &Graph, node: NodeId) -> Vec<u32> {
    if graph.state(node) != State::Known || graph.op(node) == Op::None {
        return Vec::new();
    }
    let variable = graph.def(node).filter(|&def| graph.op(def).is_variable());
    let sources = parts(graph, node).into_iter().chain(variable);
    let known = sources.filter(|&source| graph.state(source) == State::Known);
    known.map(|source| source.0).collect()
}
