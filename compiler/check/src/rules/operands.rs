//! All that a typing rule can ask of the walk.

use crate::draft::Draft;
use crate::instances::dispatch::Dispatch;
use crate::types::table::Bindings;
use crate::values::convert;
use resid_graph::{Kind, NodeId, TypeId};

pub(crate) trait Operands {
    /// Checks an expression, and gives its node back.
    fn expression(&mut self, draft: &mut Draft, node: NodeId, expected: TypeId) -> NodeId;

    /// Gives an expression that is about to be checked a type to fall back on.
    fn suggest(&mut self, draft: &mut Draft, node: NodeId, ty: TypeId);

    fn guess_for(&self, node: NodeId) -> Option<TypeId>;

    /// Checks a copy of a parameter's default for one call, at this type.
    fn default_argument(
        &mut self,
        draft: &mut Draft,
        call: NodeId,
        default: NodeId,
        bindings: &Bindings,
        ty: TypeId,
    ) -> NodeId;

    /// The instances, as the text at hand sees them.
    fn dispatch(&mut self) -> Dispatch<'_>;

    /// An expression of which nothing is expected, and whose type is complete.
    fn closed(&mut self, draft: &mut Draft, node: NodeId) -> NodeId {
        let value = self.expression(draft, node, draft.types.hole);
        convert::close(draft, value)
    }

    /// An expression that has, or is implicitly converted to, this type.
    fn converted(&mut self, draft: &mut Draft, node: NodeId, ty: TypeId) -> NodeId {
        let value = self.expression(draft, node, ty);
        convert::implicitly(draft, value, ty)
    }

    fn condition(&mut self, draft: &mut Draft, node: NodeId) -> NodeId {
        self.converted(draft, node, TypeId::BOOL)
    }

    /// An expression of any integer type.
    fn integer(&mut self, draft: &mut Draft, node: NodeId) -> NodeId {
        let value = self.closed(draft, node);
        if draft.any_faulty(&[value]) || draft.types.is_integer(draft.ty(value)) {
            return value;
        }
        let message = format!(
            "expected an integer, found {}",
            draft.quoted(draft.ty(value))
        );
        draft.fail(value, draft.error(value, message))
    }

    /// Finds the errors in the arguments of a call that cannot be made.
    fn check_unused_arguments(&mut self, draft: &mut Draft, arguments: &[NodeId]) {
        for &argument in arguments {
            match draft.graph.kind(argument) {
                Kind::Using => {}
                Kind::Named => _ = self.expression(draft, draft.operand(argument, 0), TypeId::NONE),
                _ => _ = self.expression(draft, argument, TypeId::NONE),
            }
        }
    }
}
