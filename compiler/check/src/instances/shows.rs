//! The `Show` functions that printing each type may call.

use resid_graph::{Graph, NodeId, TypeId};
use rustc_hash::FxHashMap;

#[derive(Default)]
pub(crate) struct Shows {
    /// By the type, and whether a template prints it. A template has the generic originals.
    pub functions: FxHashMap<(TypeId, bool), Vec<NodeId>>,
}

impl Shows {
    /// The functions that a `Format` may call.
    pub fn behind(&self, graph: &Graph, format: NodeId) -> &[NodeId] {
        let printed = graph.ty(graph.subject(format));
        let found = [false, true]
            .into_iter()
            .find_map(|in_template| self.functions.get(&(printed, in_template)));
        found.map_or(&[], Vec::as_slice)
    }
}
