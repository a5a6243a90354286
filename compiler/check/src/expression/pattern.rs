//! Patterns and `match`. A pattern's variant is found in the type of its subject.

use crate::checker::Checker;
use crate::report::{counted, listed};
use resid_graph::{NodeId, Op, Shape, TypeId, Variant};

impl Checker<'_> {
    /// Gives a pattern and its variables their meaning. The caller declares the variables.
    pub fn pattern(&mut self, node: NodeId, subject: NodeId) -> NodeId {
        let ty = self.ty(subject);
        let variables = self.operands(node);
        if self.graph.name_text(node) == "_" {
            return self.define(node, Op::Wildcard, ty, &[]);
        }
        let (index, payloads) = self.pattern_variant(node, subject).unzip();
        let payloads = payloads
            .unwrap_or_default()
            .into_iter()
            .chain(std::iter::repeat(TypeId::NONE));
        for (&variable, payload) in variables.iter().zip(payloads) {
            self.define(variable, Op::Binder, payload, &[]);
        }
        self.graph.set_def(
            node,
            index.and_then(|index| self.member_declaration(ty, index)),
        );
        self.define(
            node,
            index.map_or(Op::None, |index| Op::Pattern(index as u32)),
            ty,
            &variables,
        )
    }

    fn pattern_variant(&mut self, node: NodeId, subject: NodeId) -> Option<(usize, Vec<TypeId>)> {
        let ty = self.ty(subject);
        let shape = self.shape(ty);
        let Some(Shape::Sum(variants)) = shape.as_deref() else {
            self.refuse_subject(subject);
            return None;
        };
        let written = self.name(node);
        let name = written.rsplit('.').next().unwrap_or_default();
        let Some(index) = self.member_position(ty, name) else {
            let names = || variants.iter().map(|variant| &variant.name);
            let error = self
                .error(
                    node,
                    format!(
                        "{} has no variant {}",
                        self.quoted(ty),
                        self.quoted_name(node)
                    ),
                )
                .hint(format!("it has {}", listed(names())));
            self.report(node, self.with_near_name(error, name, names()));
            return None;
        };
        let payloads = &variants[index].payloads;
        if payloads.len() != self.graph.operands(node).len() {
            let error = self
                .error(
                    node,
                    format!(
                        "{} has {}",
                        self.quoted_name(node),
                        counted(payloads.len(), "payload")
                    ),
                )
                .hint(format!("write `{}`", wildcard_pattern(&variants[index])));
            self.report(node, error);
            return Some((index, Vec::new()));
        }
        Some((index, payloads.clone()))
    }

    fn refuse_subject(&mut self, subject: NodeId) {
        if !self.any_faulty(&[subject]) {
            let error = self
                .error(
                    subject,
                    format!("{} has no variants to match", self.quoted(self.ty(subject))),
                )
                .label("expected an `Option`, a `Result` or a sum")
                .hint("test other values with `if`");
            self.report(subject, error);
        }
    }

    pub fn match_expression(&mut self, node: NodeId, expected: TypeId) -> NodeId {
        let arms = self.operands(node).split_off(1);
        let subject = self.closed(self.operand(node, 0));
        let mut bodies = self.siblings(self.unless_number(node, expected));
        for &arm in &arms {
            let pattern = self.pattern(self.operand(arm, 0), subject);
            let body = self.scoped(|this| {
                this.declare_hiding(&this.operands(pattern));
                this.sibling(&mut bodies, this.operand(arm, 1))
            });
            self.stop_if_first_on_line(arm, body);
            self.define(arm, Op::Arm, self.ty(body), &[pattern, body]);
        }
        let ty = if arms.is_empty() {
            TypeId::NONE
        } else {
            self.agree(bodies)
        };
        for &arm in &arms {
            self.graph.set_ty(arm, ty);
        }
        self.check_coverage(node, subject, &arms);
        self.define(node, Op::Match, ty, &[&[subject], &arms[..]].concat())
    }

    fn check_coverage(&mut self, node: NodeId, subject: NodeId, arms: &[NodeId]) {
        let shape = self.shape(self.ty(subject));
        let Some(Shape::Sum(variants)) = shape.as_deref() else {
            return self.refuse_subject(subject);
        };
        let mut covered_by = vec![None; variants.len()];
        let mut is_complete = false;
        for (position, &arm) in arms.iter().enumerate() {
            let pattern = self.operand(arm, 0);
            let Op::Pattern(index) = self.graph.op(pattern) else {
                // A pattern with an error may have meant any variant.
                is_complete = true;
                if self.graph.op(pattern) == Op::Wildcard && position + 1 < arms.len() {
                    let error = self.error(pattern, "the arms after `_` can never run");
                    self.report(pattern, error.hint("make `_` the last arm"));
                }
                continue;
            };
            if let Some(earlier) = covered_by[index as usize].replace(pattern) {
                let error = self
                    .error(
                        pattern,
                        format!("{} is matched twice", self.quoted_name(pattern)),
                    )
                    .related(self.graph.span(earlier), "first matched here")
                    .hint("remove one of the arms");
                self.report(pattern, error);
            }
        }
        let missing = variants
            .iter()
            .zip(covered_by)
            .filter(|(_, arm)| arm.is_none());
        let missing: Vec<_> = missing
            .map(|(variant, _)| wildcard_pattern(variant))
            .collect();
        if !is_complete && !missing.is_empty() {
            let error = self
                .error(
                    node,
                    format!("this `match` does not cover {}", listed(missing)),
                )
                .hint("add an arm for each, or end with `_ => ..`");
            self.report_on_header(node, error);
        }
    }
}

fn wildcard_pattern(variant: &Variant) -> String {
    match variant.payloads.len() {
        0 => variant.name.clone(),
        count => format!("{}({})", variant.name, vec!["_"; count].join(", ")),
    }
}
