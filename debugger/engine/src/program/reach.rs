//! Which calls can lead to a given function, as only those folded calls need running again; and
//! where a function's calls lead, as only there can a step end.

use std::cell::LazyCell;

use resid_graph::{Anchor, AnchorKind, NodeId, Op};
use rustc_hash::FxHashSet;

use super::calls::{CallGraph, Callee, Evaluated, Reach, callee_of, show_instances};
use super::{FileAddress, Program};

impl Program {
    /// Every anchor that can come next after one of `function`, short of its return. Without a
    /// function, those that can come first in the program. The library's stops may be passed over.
    pub fn anchors_after(
        &self,
        function: Option<NodeId>,
        passes_library: bool,
    ) -> Vec<FileAddress> {
        let graph = &self.graph;
        let is_passed = |node| passes_library && graph.is_in_library(node);
        let mut pending = function.map_or_else(|| graph.program.entries.clone(), |it| vec![it]);
        let mut near: FxHashSet<_> = pending
            .iter()
            .map(|&start| Callee::Function(graph.checked(start)))
            .collect();
        while let Some(caller) = pending.pop() {
            for callee in graph
                .descendants(caller)
                .filter_map(|node| callee_of(graph, node))
            {
                // A function that `check` made has no stop before its own calls.
                if let (true, Callee::Function(callee)) = (near.insert(callee), callee)
                    && (is_passed(callee) || self.stops_of(callee).next().is_none())
                {
                    pending.push(callee);
                }
            }
        }
        if near.contains(&Callee::AnyShow) {
            near.extend(show_instances(graph));
        }
        let calls_closures = near.contains(&Callee::AnyClosure);
        let is_near = |checked| {
            near.contains(&Callee::Function(checked))
                || (calls_closures && graph.op(checked) == Op::ClosureCode)
        };
        let beyond_library = LazyCell::new(|| {
            let functions = graph.program.units.iter().filter(|&&it| !is_passed(it));
            let whole = |&unit| self.functions_on(graph.span(unit).file, &(1..=u32::MAX));
            self.reach(functions.flat_map(whole))
        });
        let mut addresses = Vec::new();
        for index in self.copies(is_near) {
            let function = graph.code_function(index);
            let is_wanted = |anchor: Anchor| {
                !is_passed(function)
                    || anchor.kind == AnchorKind::FoldedCall
                        && beyond_library.includes_folded(graph, anchor.node)
            };
            let wanted = self
                .anchors_of(index)
                .filter(|&(_, anchor)| is_wanted(anchor));
            addresses.extend(wanted.map(|(address, _)| address));
        }
        addresses
    }

    /// What leads to these checked functions, as far as compile-time calls are concerned.
    pub fn reach(&self, functions: impl Iterator<Item = NodeId>) -> Reach {
        let mut pending: Vec<_> = functions.map(Callee::Function).collect();
        let evaluated = self.evaluated.get_or_init(|| Evaluated::of(&self.graph));
        if !self.runs_trials
            && !pending
                .iter()
                .any(|&function| evaluated.may_include(function))
        {
            return Reach(pending.into_iter().collect());
        }
        let mut reach = Reach::default();
        while let Some(callee) = pending.pop() {
            if reach.0.insert(callee) {
                let calls = self.call_graph.get_or_init(|| CallGraph::of(&self.graph));
                pending.extend(calls.0.get(&callee).into_iter().flatten());
            }
        }
        reach
    }
}
