//! Constraint types: a condition over `value`, tested at each binding.

use crate::checker::{Checker, Context, Mode};
use crate::emit::Temporaries;
use crate::types::Bindings;
use resid_graph::{Kind, NodeId, Op, TypeId};

impl Checker<'_> {
    /// Checks the condition of a declared constraint type.
    pub fn check_constraint_type(&mut self, declaration: NodeId, base: TypeId, bindings: Bindings) {
        let condition = self.condition_of(declaration);
        if !self.require_constrainable(condition, base) {
            return;
        }
        let context = Context {
            mode: Mode::Template,
            bindings,
            ..Context::of(self.module_of(declaration))
        };
        self.within(context, |this| {
            let value = this.helper(condition, Op::Param, base, &[]);
            this.templates.push(value);
            this.check_template(condition, |this| this.condition_over(condition, value));
        });
    }

    /// The value of a binding, tested against the constraints of its type and then against its own.
    pub fn constrained(&mut self, binding: NodeId, value: NodeId) -> NodeId {
        let written = self.operand(binding, 0);
        let declared = self.constraint_types(written);
        let own = (self.graph.kind(binding) == Kind::RBind).then(|| self.operand(binding, 1));
        let ty = self.ty(written);
        if (declared.is_empty() && own.is_none()) || ty == TypeId::NONE {
            return value;
        }
        let mut steps = Temporaries::default();
        let held = self.hold(&mut steps, value);
        self.graph.set_ty(held, ty);
        for &declaration in declared.iter().rev() {
            let condition = self.condition_of(declaration);
            let mut bindings = Bindings::default();
            let base = self.aliased_type(declaration);
            self.bind(base, ty, &mut bindings);
            let test = self.expand(value, condition, bindings, |this, copy| {
                this.condition_over(copy, held)
            });
            steps
                .0
                .push(self.constraint(value, &self.name(declaration), condition, test));
        }
        if let Some(condition) = own.filter(|&condition| self.require_constrainable(condition, ty))
        {
            let test = self.condition_over(condition, held);
            let name = self.graph.source_text(written).to_owned();
            steps.0.push(self.constraint(value, &name, condition, test));
        }
        steps.0.push(self.read(value, held));
        self.helper(value, Op::ValueBlock, ty, &steps.0)
    }

    fn constraint(&mut self, at: NodeId, type_name: &str, written: NodeId, test: NodeId) -> NodeId {
        let message = format!(
            "constraint of {type_name} ({}) does not hold",
            self.graph.source_text(written)
        );
        let message = self.text(at, &message);
        self.helper(at, Op::Constraint, TypeId::VOID, &[test, message])
    }

    /// The constraint types that a written type leads to, outermost first.
    fn constraint_types(&self, written: NodeId) -> Vec<NodeId> {
        let base = |&declaration: &NodeId| self.operands_of_kind(declaration, Kind::Ty)[0];
        let first = self
            .number(self.ty(written))
            .and_then(|_| self.nearest_constraint(written));
        std::iter::successors(first, |declaration| {
            self.nearest_constraint(base(declaration))
        })
        .collect()
    }

    fn condition_of(&self, declaration: NodeId) -> NodeId {
        *self
            .graph
            .operands(declaration)
            .last()
            .expect("it has a condition")
    }

    fn condition_over(&mut self, condition: NodeId, value: NodeId) -> NodeId {
        self.scoped(|this| {
            let name = this.graph.intern("value");
            this.context.scope.add(name, value);
            this.condition(condition)
        })
    }

    fn require_constrainable(&mut self, condition: NodeId, base: TypeId) -> bool {
        let is_number = self.number(base).is_some();
        if !is_number && base != TypeId::NONE {
            let error = self
                .error(
                    condition,
                    format!(
                        "a constraint needs a number type, not {}",
                        self.quoted(base)
                    ),
                )
                .hint("test other values with `assert`");
            self.report(condition, error);
        }
        is_number
    }
}
