//! Finds the functions that need machine code: all that the entries call, build or print with.

use resid_graph::{Graph, NodeId, Op, Type, TypeId, Value};
use rustc_hash::{FxHashMap, FxHashSet};
use std::sync::Arc;

/// The residual functions found so far, in order of discovery.
#[derive(Default)]
pub struct Reach {
    found: Vec<NodeId>,
    visited: usize,
    seen: FxHashSet<NodeId>,
    seen_parts: FxHashSet<*const ()>,
    holds_closure: FxHashMap<TypeId, bool>,
}

/// The code of some functions and of all that it uses, as far as that has been reduced.
pub fn reached(graph: &Graph, roots: &[NodeId]) -> Vec<NodeId> {
    let mut reach = Reach::new(roots);
    let visit_next = || {
        let code = graph.code_of(reach.next_function()?);
        reach.visit(graph, code);
        Some(code)
    };
    std::iter::from_fn(visit_next).collect()
}

impl Reach {
    pub fn new(roots: &[NodeId]) -> Self {
        let mut reach = Self::default();
        reach.extend(roots.iter().copied());
        reach
    }

    /// The next function to visit, as its users name it.
    pub fn next_function(&mut self) -> Option<NodeId> {
        let function = *self.found.get(self.visited)?;
        self.visited += 1;
        Some(function)
    }

    fn extend(&mut self, functions: impl IntoIterator<Item = NodeId>) {
        let new = functions
            .into_iter()
            .filter(|&function| self.seen.insert(function));
        self.found.extend(new);
    }

    /// Adds all that a residual function uses.
    pub fn visit(&mut self, graph: &Graph, code: NodeId) {
        for node in graph.descendants(code) {
            match graph.op(node) {
                Op::Call | Op::Sort { .. } | Op::MakeClosure => self.extend(graph.def(node)),
                Op::Format => self.extend(show_instances(graph, node)),
                op if op.is_constant() || op.is_variable() => self.visit_constant(graph, node),
                _ => {}
            }
        }
    }

    fn visit_constant(&mut self, graph: &Graph, node: NodeId) {
        let Some(value) = graph.value(node) else {
            return;
        };
        let ty = graph.ty(node);
        let is_closure = |part: TypeId| matches!(graph.types[part], Type::Closure { .. });
        let holds_closure = || {
            types_within(graph, ty, |_| true)
                .into_iter()
                .any(is_closure)
        };
        if !*self.holds_closure.entry(ty).or_insert_with(holds_closure) {
            return;
        }
        // Values share their parts, so a walk that did not remember them could take for ever.
        let mut pending = vec![value];
        while let Some(value) = pending.pop() {
            if let Value::Closure(code, _) = value {
                self.extend([*code]);
            }
            match value {
                Value::List(items) if self.seen_parts.insert(Arc::as_ptr(items).cast()) => {
                    pending.extend(items.iter());
                }
                Value::Record(parts) | Value::Variant(_, parts) | Value::Closure(_, parts)
                    if self.seen_parts.insert(parts.as_ptr().cast()) =>
                {
                    pending.extend(parts.iter());
                }
                Value::Map(map) if self.seen_parts.insert(Arc::as_ptr(map).cast()) => {
                    pending.extend(map.iter().map(|(_, value)| value));
                }
                _ => {}
            }
        }
    }
}

/// The `Show` instances that a `Format` may call.
pub fn show_instances(graph: &Graph, format: NodeId) -> Vec<NodeId> {
    let program = &graph.program;
    let Some(&value) = graph
        .inputs(format)
        .first()
        .filter(|_| !program.shows.is_empty())
    else {
        return Vec::new();
    };
    let printed = types_within(graph, graph.ty(value), |ty| {
        program.show_instance(ty).is_none()
    });
    printed
        .into_iter()
        .filter_map(|ty| program.show_instance(ty))
        .collect()
}

/// A type and those of its parts, looking only inside the types that `enters` accepts.
fn types_within(graph: &Graph, root: TypeId, enters: impl Fn(TypeId) -> bool) -> Vec<TypeId> {
    let mut found = Vec::new();
    let mut seen = FxHashSet::default();
    let mut pending = vec![root];
    while let Some(ty) = pending.pop() {
        if !seen.insert(ty) {
            continue;
        }
        found.push(ty);
        match (&graph.types[ty], graph.types.shape(ty)) {
            _ if !enters(ty) => {}
            (Type::Map(key, value), _) => pending.extend([*key, *value]),
            (_, Some(shape)) => pending.extend(shape.parts()),
            _ => pending.extend(graph.types.element(ty)),
        }
    }
    found
}
