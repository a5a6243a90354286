//! Constraint types: a condition over `value`, tested at each binding.

use super::Walk;
use crate::declared::reader::Definitions;
use crate::draft::Draft;
use crate::emit::{self, Temporaries};
use crate::rules::operands::Operands;
use crate::types::table::Bindings;
use resid_graph::{Kind, NodeId, Op, TypeId};

impl Walk<'_> {
    /// Checks the condition of a declared constraint type.
    pub fn check_constraint_type(&mut self, draft: &mut Draft, declaration: NodeId) {
        let (condition, base) = (condition_of(draft, declaration), draft.ty(declaration));
        if require_constrainable(draft, condition, base) {
            let value = emit::helper(draft, condition, Op::Param, base, &[]);
            self.copies.templates.push(value);
            self.check_template(condition, |this| {
                this.condition_over(draft, condition, value)
            });
        }
    }

    /// The value of a binding, tested against the constraints of its type and then against its own.
    pub fn constrained(&mut self, draft: &mut Draft, binding: NodeId, value: NodeId) -> NodeId {
        let written = draft.operand(binding, 0);
        let declared = constraint_types(draft, self.reader.definitions, written);
        let own = (draft.graph.kind(binding) == Kind::RBind).then(|| draft.operand(binding, 1));
        let ty = draft.ty(written);
        if (declared.is_empty() && own.is_none()) || ty == TypeId::NONE {
            return value;
        }
        let mut steps = Temporaries::default();
        let held = emit::hold(draft, &mut steps, value);
        draft.graph.set_ty(held, ty);
        for &declaration in declared.iter().rev() {
            let condition = condition_of(draft, declaration);
            let mut bindings = Bindings::default();
            let base = self.reader.definitions.aliased_type(draft, declaration);
            draft.types.bind(base, ty, &mut bindings);
            let test = self.expand(draft, value, condition, bindings, |this, draft, copy| {
                this.condition_over(draft, copy, held)
            });
            steps.0.push(constraint(
                draft,
                value,
                &draft.name(declaration),
                condition,
                test,
            ));
        }
        if let Some(condition) =
            own.filter(|&condition| require_constrainable(draft, condition, ty))
        {
            let test = self.condition_over(draft, condition, held);
            let name = draft.graph.source_text(written).to_owned();
            steps
                .0
                .push(constraint(draft, value, &name, condition, test));
        }
        steps.0.push(emit::read(draft, value, held));
        emit::helper(draft, value, Op::ValueBlock, ty, &steps.0)
    }

    fn condition_over(&mut self, draft: &mut Draft, condition: NodeId, value: NodeId) -> NodeId {
        self.scoped(|this| {
            let name = draft.graph.intern("value");
            this.scope.add(name, value);
            this.condition(draft, condition)
        })
    }
}

fn constraint(
    draft: &mut Draft,
    at: NodeId,
    type_name: &str,
    written: NodeId,
    test: NodeId,
) -> NodeId {
    let message = format!(
        "constraint of {type_name} ({}) does not hold",
        draft.graph.source_text(written)
    );
    let message = emit::text(draft, at, &message);
    emit::helper(draft, at, Op::Constraint, TypeId::VOID, &[test, message])
}

/// The constraint types that a written type leads to, outermost first.
fn constraint_types(draft: &Draft, definitions: &Definitions, written: NodeId) -> Vec<NodeId> {
    let base = |&declaration: &NodeId| draft.operands_of_kind(declaration, Kind::Ty)[0];
    let first = draft
        .types
        .number(draft.ty(written))
        .and_then(|_| definitions.nearest_constraint(draft, written));
    std::iter::successors(first, |declaration| {
        definitions.nearest_constraint(draft, base(declaration))
    })
    .collect()
}

fn condition_of(draft: &Draft, declaration: NodeId) -> NodeId {
    *draft
        .graph
        .operands(declaration)
        .last()
        .expect("it has a condition")
}

fn require_constrainable(draft: &mut Draft, condition: NodeId, base: TypeId) -> bool {
    let is_number = draft.types.number(base).is_some();
    if !is_number && base != TypeId::NONE {
        let error = draft
            .error(
                condition,
                format!(
                    "a constraint needs a number type, not {}",
                    draft.quoted(base)
                ),
            )
            .hint("test other values with `assert`");
        draft.report(condition, error);
    }
    is_number
}
