//! Which types can be the keys of a map or a set: all whose values can be told apart.

use crate::checker::Checker;
use resid_graph::{NodeId, Type, TypeId, Types};
use rustc_hash::FxHashSet;

impl Checker<'_> {
    /// Reports the first use, among these nodes, of each map or set whose keys hold a closure.
    /// Types may be inferred or substituted, and may contain themselves, so this comes last.
    pub fn refuse_closure_keys(&mut self, nodes: impl IntoIterator<Item = NodeId>) {
        let types = &self.graph.types;
        let holders = closure_holders(types);
        let has_bad_key = |&ty: &TypeId| match types[ty] {
            Type::Map(key, _) | Type::Set(key) => holders.contains(&key),
            _ => false,
        };
        let mut refused: FxHashSet<_> = types.ids().filter(has_bad_key).collect();
        if refused.is_empty() {
            return;
        }
        let mut uses: Vec<_> = nodes.into_iter().collect();
        uses.retain(|&node| refused.contains(&self.ty(node)));
        uses.sort_by_key(|&node| {
            let span = self.graph.span(node);
            (span.file.index(), span.start, span.end)
        });
        for node in uses {
            let ty = self.ty(node);
            if refused.remove(&ty) {
                let message = format!("the keys of {} cannot be told apart", self.quoted(ty));
                let error = self
                    .error(node, message)
                    .label("a key cannot be a closure, or hold one")
                    .hint("keep the closures in a list, or as the values of a map from names");
                self.report(node, error);
            }
        }
    }
}

/// The types whose values are closures, or can hold one at any depth.
fn closure_holders(types: &Types) -> FxHashSet<TypeId> {
    let mut users = vec![Vec::new(); types.ids().len()];
    for ty in types.ids() {
        let parts = types.shape(ty).map(|shape| shape.parts());
        for part in parts.unwrap_or_else(|| types[ty].arguments()) {
            users[part.index()].push(ty);
        }
    }
    let is_closure = |&ty: &TypeId| matches!(types[ty], Type::Closure { .. });
    let mut pending: Vec<_> = types.ids().filter(is_closure).collect();
    let mut holders = FxHashSet::default();
    while let Some(ty) = pending.pop() {
        if holders.insert(ty) {
            pending.extend(&users[ty.index()]);
        }
    }
    holders
}
