//! Types that decide only what nothing else does.
//!
//! An argument of a generic call is expected to be what the earlier arguments say. What would also give
//! the call its own expected type is only a guess, as the call's result may yet be converted.

use crate::draft::Draft;
use crate::types::former::Former;
use resid_graph::{Kind, NodeId, TypeId};
use rustc_hash::FxHashMap;

/// By the expression.
#[derive(Default)]
pub(super) struct Guesses(FxHashMap<NodeId, TypeId>);

impl Guesses {
    /// Notes one for an expression, and for each part of it that gives its value.
    pub fn add(&mut self, draft: &mut Draft, node: NodeId, ty: TypeId) {
        use Kind::*;
        if [draft.types.hole, TypeId::NONE].contains(&ty) {
            return;
        }
        let (kind, operands) = (draft.graph.kind(node), draft.operands(node));
        if matches!(kind, Call | MCall | Struct | EmptyB | Lambda) {
            self.0.insert(node, ty);
        }
        let last = &operands[operands.len().saturating_sub(1)..];
        let (parts, ty) = match (kind, draft.types.former(ty)) {
            (Tern | IfX | Match, _) => (&operands[1..], ty),
            (Paren | Rt | BExpr | Arm, _) => (last, ty),
            (Try | OrElse, _) => (&operands[..1], draft.types.any_outcome(ty)),
            (Lambda, Some(Former::Closure)) => (last, draft.types.arguments(ty)[0]),
            (List, Some(Former::List)) => (&operands[..], draft.types.arguments(ty)[0]),
            _ => return,
        };
        for &part in parts {
            self.add(draft, part, ty);
        }
    }

    pub fn of(&self, node: NodeId) -> Option<TypeId> {
        self.0.get(&node).copied()
    }
}
