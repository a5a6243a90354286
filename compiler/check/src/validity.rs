//! Refuses the types that can be written or inferred, but that no program can have.

use crate::draft::Draft;
use resid_graph::{Diagnostic, NodeId, Shape, Type, TypeId};
use rustc_hash::FxHashSet;

/// Types share their parts, and so can double at each step. Past this many parts one is refused.
const MAX_TYPE_PARTS: u32 = 30_000;

/// A type argument with more parts than this is taken to grow without end.
pub(crate) const MAX_ARGUMENT_PARTS: u32 = 500;

/// How many more types than nodes a program may have.
const EXTRA_TYPES: usize = 100_000;

/// The error for a type that is too large to work with, or that cannot exist.
pub(crate) fn unworkable(draft: &Draft, node: NodeId, ty: TypeId) -> Option<Diagnostic> {
    let traits = draft.types.traits(ty);
    if traits.size > MAX_TYPE_PARTS {
        let error = draft.error(
            node,
            "this type has more than 30,000 parts when written out",
        );
        return Some(error.hint("declare some of its parts as records"));
    }
    traits.has_misfit.then(|| {
        draft
            .error(node, format!("there is no type {}", draft.quoted(ty)))
            .hint("a type parameter that stands for a width or a capacity needs a valid one")
    })
}

/// Reports a builder that is part of another type, and says whether it did.
pub(crate) fn refuse_nested_builder(draft: &mut Draft, node: NodeId, ty: TypeId) -> bool {
    if draft.types.is_builder(ty) {
        let error = draft
            .coded(
                "E0404",
                node,
                format!(
                    "the builder {} cannot be part of another type",
                    draft.quoted(ty)
                ),
            )
            .label("only a variable, a parameter or a result can be a builder")
            .hint("call `finish()` and keep the result, or pass the builder on its own");
        draft.report(node, error);
    }
    draft.types.is_builder(ty)
}

/// Gives every concrete named type its shape in the graph.
pub(crate) fn complete_shapes(draft: &mut Draft) {
    let mut pending: Vec<_> = draft.types.table.ids().collect();
    while let Some(ty) = pending.pop() {
        let traits = draft.types.traits(ty);
        if traits.has_hole || traits.has_parameter || draft.types.table.shape(ty).is_some() {
            continue;
        }
        let known = draft.types.table.ids().len();
        let Some(shape) = draft.shapes.of(&mut draft.types, ty) else {
            continue;
        };
        draft.types.table.set_shape(ty, Shape::clone(&shape));
        pending.extend((known..draft.types.table.ids().len()).map(TypeId::new));
        if draft.types.table.ids().len() > known && refuse_growing_type(draft, ty) {
            return;
        }
    }
}

/// Reports a generic type whose members have grown too large, and says whether it did.
pub(crate) fn refuse_growing_type(draft: &mut Draft, ty: TypeId) -> bool {
    let too_many = draft.types.table.ids().len() > EXTRA_TYPES + draft.graph.len();
    let grows = too_many || draft.types.traits(ty).size > 2 * MAX_ARGUMENT_PARTS;
    let Some(declaration) = draft.types.declaration_of(ty).filter(|_| grows) else {
        return false;
    };
    let error = draft
        .coded(
            "E0228",
            declaration,
            format!(
                "the type {} holds ever larger types",
                draft.quoted_name(declaration)
            ),
        )
        .hint("a recursive type must not wrap its parameters in larger types");
    draft.report_on_header(declaration, error);
    true
}

/// Reports the first use, among these nodes, of each map or set whose keys hold a closure.
/// Types may be inferred or substituted, and may contain themselves, so this comes last.
pub(crate) fn refuse_closure_keys(draft: &mut Draft, nodes: impl IntoIterator<Item = NodeId>) {
    let types = &draft.types.table;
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
    uses.retain(|&node| refused.contains(&draft.ty(node)));
    uses.sort_by_key(|&node| {
        let span = draft.graph.span(node);
        (span.file.index(), span.start, span.end)
    });
    for node in uses {
        let ty = draft.ty(node);
        if refused.remove(&ty) {
            let message = format!("the keys of {} cannot be told apart", draft.quoted(ty));
            let error = draft
                .error(node, message)
                .label("a key cannot be a closure, or hold one")
                .hint("keep the closures in a list, or as the values of a map from names");
            draft.report(node, error);
        }
    }
}

/// The types whose values are closures, or can hold one at any depth.
fn closure_holders(types: &resid_graph::Types) -> FxHashSet<TypeId> {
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
