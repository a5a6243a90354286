//! What a program asks of the compiler itself: `known`, `comptime_print`, `@fold` and constraints.
//!
//! Each is judged in the general body alone; a copy only carries it along.

use super::{Reduced, Reducer};
use crate::classify::wait;
use crate::unmet::Unmet;
use resid_graph::{Diagnostic, NodeId, Op, Reason, Rule, Value};

/// `comptime_print` cuts a longer value short.
const PRINTED_BYTES: usize = 4096;

impl Reducer<'_> {
    pub fn require_known(&mut self, node: NodeId) -> Reduced {
        if !self.scope.is_copy {
            let value = self.reduce_subject(node);
            if self.value(&value).is_none() {
                let error = Diagnostic::new(
                    "E0901",
                    self.graph.span(value.node),
                    "this value is not known at compile time",
                )
                .label("`known` needs a value here")
                .hint("use only literals and pure calls on them, or write `rt_known` instead");
                self.report(node, error, value.node);
            }
        }
        // The value is never evaluated, so not even its anchors are kept.
        Reduced::plain(self.derive_as(node, Rule::Fold, Op::Block, &[]))
    }

    pub fn comptime_print(&mut self, node: NodeId) -> Reduced {
        let value = self.reduce_subject(node);
        if !self.scope.is_copy {
            let ty = self.graph.ty(value.node);
            let text = self
                .value(&value)
                .map(|known| known.show(self.graph, ty, PRINTED_BYTES));
            let text = text.unwrap_or_else(|| "<residual>".to_owned());
            self.printed
                .push((self.graph.span(node), format!("[comptime_print] {text}")));
        }
        Reduced::plain(self.derive_as(node, Rule::Comptime, Op::Discard, &[value.node]))
    }

    pub fn constraint(&mut self, node: NodeId) -> Reduced {
        let condition = self.reduce_subject(node);
        let message = self.reduce(self.graph.constraint(node).message);
        let rebuilt = self.rebuild(node, &[condition.node, message.node]);
        match self.value(&condition) {
            Some(Value::Bool(true)) => {
                return Reduced::plain(self.derive_as(
                    rebuilt,
                    Rule::Select,
                    Op::Select,
                    &[condition.node],
                ));
            }
            Some(_) if self.scope.is_copy => wait(self.graph, rebuilt, Reason::Abort),
            Some(_) => {
                let Some(Value::Text(text)) = self.value(&message) else {
                    unreachable!("a constraint's message is a literal");
                };
                let error = Diagnostic::new(
                    "E0301",
                    self.graph.span(node),
                    String::from_utf8_lossy(text.as_bytes()),
                )
                .label("this value is known, and breaks the constraint")
                .hint("bind a value that meets the condition, or use the plain number type");
                self.report(node, error, node);
            }
            None => self.assume(condition.node, true),
        }
        Reduced::plain(rebuilt)
    }

    pub fn is_fold_function(&self, function: NodeId) -> bool {
        crate::attempt::annotation(self.graph, function, "fold").is_some()
    }

    /// Reports a call that stays, if its callee is marked `@fold`.
    pub fn require_folded(&mut self, call: NodeId, callee: NodeId) {
        if self.scope.is_copy || self.scope.in_fold_function || !self.is_fold_function(callee) {
            return;
        }
        let name = self.graph.name_text(callee);
        let message = format!("this call of the `@fold` function `{name}` did not reduce");
        let error = Diagnostic::new("E0903", self.graph.span(call), message)
            .label("must be evaluated at compile time")
            .hint(format!(
                "pass only known arguments, or remove `@fold` from `{name}`"
            ));
        self.report(self.graph.checked(call), error, call);
    }

    /// Notes an error, whose cause is to be sought from `subject`.
    fn report(&mut self, faulty: NodeId, error: Diagnostic, subject: NodeId) {
        self.unmet.push(Unmet {
            faulty,
            error,
            subject,
        });
    }
}
