//! Expressions that choose what to evaluate: `if`, `? :`, `?` and `else`, and their value blocks.

use crate::checker::Checker;
use resid_graph::{Flags, Kind, NodeId, Op, TypeId};

/// Branches or elements, which must all have one type.
pub(crate) struct Siblings {
    expected: TypeId,
    /// The type of those so far.
    ty: TypeId,
    nodes: Vec<NodeId>,
}

impl Checker<'_> {
    pub fn siblings(&self, expected: TypeId) -> Siblings {
        Siblings {
            expected,
            ty: self.hole,
            nodes: Vec::new(),
        }
    }

    /// Checks one more sibling. What the expected type leaves open, the earlier ones may fill.
    pub fn sibling(&mut self, siblings: &mut Siblings, node: NodeId) -> NodeId {
        let expected = self
            .merge(siblings.expected, siblings.ty)
            .unwrap_or(siblings.expected);
        let value = self.expression(node, expected);
        siblings.ty = self.merge(siblings.ty, self.ty(value)).unwrap_or_else(|| {
            let first = siblings.nodes[0];
            let (blamed, other) = if self.ty(value) == siblings.expected {
                (first, value)
            } else {
                (value, first)
            };
            let (blamed, other) = (self.result_of(blamed), self.result_of(other));
            let error = self
                .mismatch(blamed, self.ty(other))
                .related(
                    self.graph.span(other),
                    format!("this is {}", self.quoted(self.ty(other))),
                )
                .note("branches and elements must have one type, and are not widened to agree");
            self.report(blamed, error);
            TypeId::NONE
        });
        siblings.nodes.push(value);
        value
    }

    /// The type of all the siblings, which each is given.
    pub fn agree(&mut self, siblings: Siblings) -> TypeId {
        let ty = self.filled(siblings.ty, siblings.expected);
        if ty != TypeId::NONE {
            siblings
                .nodes
                .into_iter()
                .for_each(|node| self.settle(node, ty));
        }
        ty
    }

    /// The last expression of a value block; any other node itself.
    fn result_of(&self, node: NodeId) -> NodeId {
        let last = self
            .graph
            .inputs(node)
            .last()
            .filter(|_| self.graph.op(node) == Op::ValueBlock);
        last.copied().unwrap_or(node)
    }

    pub fn conditional(&mut self, node: NodeId, expected: TypeId) -> NodeId {
        let parts = self.operands(node);
        let condition = self.condition(parts[0]);
        let &[_, then, otherwise] = &parts[..] else {
            return self.lone_branch(node, condition, expected);
        };
        let mut branches = self.siblings(expected);
        let inputs = [
            condition,
            self.sibling(&mut branches, then),
            self.sibling(&mut branches, otherwise),
        ];
        let ty = self.agree(branches);
        self.define(node, Op::If, ty, &inputs)
    }

    fn lone_branch(&mut self, node: NodeId, condition: NodeId, expected: TypeId) -> NodeId {
        let mut then = self.expression(self.operand(node, 1), expected);
        if self.any_faulty(&[then]) {
            return self.faulty(node);
        } else if expected == TypeId::VOID {
            then = self.dropped(then);
        } else if self.ty(then) != TypeId::VOID {
            let error = self.error(node, "an `if` that gives a value needs an `else`");
            return self.fail(
                node,
                error.hint("add `else { .. }` with the value for the other case"),
            );
        }
        self.define(node, Op::If, TypeId::VOID, &[condition, then])
    }

    /// The expression without its value.
    pub fn dropped(&mut self, value: NodeId) -> NodeId {
        if self.ty(value) == TypeId::VOID {
            return value;
        }
        self.close(value);
        self.refuse_dropped_builder(value);
        self.discarded(value)
    }

    pub fn value_block(&mut self, node: NodeId, expected: TypeId) -> NodeId {
        let mut inputs = self.operands(node);
        let written = inputs.pop().expect("a value block has a result");
        let result = self.scoped(|this| {
            for &binding in &inputs {
                this.statement(binding);
            }
            this.expression(written, expected)
        });
        self.stop_if_first_on_line(written, result);
        inputs.push(result);
        self.define(node, Op::ValueBlock, self.ty(result), &inputs)
    }

    /// Lets a debugger stop before `stop`, if the text of `written` begins a line.
    pub fn stop_if_first_on_line(&mut self, written: NodeId, stop: NodeId) {
        let span = self.graph.span(written);
        let before = &self.graph.source(span.file).text()[..span.start as usize];
        if before.trim_end_matches([' ', '\t']).ends_with('\n') {
            self.graph.add_flags(stop, Flags::STOP);
        }
    }

    /// The parts of the `Option` or `Result` under `?` or `else`.
    fn outcome_of(&mut self, subject: NodeId, operator: &str) -> Option<(TypeId, Option<TypeId>)> {
        let outcome = self.outcome(self.ty(subject));
        if outcome.is_none() && !self.any_faulty(&[subject]) {
            let message = format!(
                "`{operator}` takes an `Option` or a `Result`, not {}",
                self.quoted(self.ty(subject))
            );
            self.report(
                subject,
                self.error(subject, message)
                    .hint(format!("this cannot fail: remove the `{operator}`")),
            );
        }
        outcome
    }

    /// Tells each call that can give the value of `subject` what its payload is expected to be.
    fn await_payload(&mut self, subject: NodeId, payload: TypeId) {
        if [self.hole, TypeId::NONE, TypeId::VOID].contains(&payload) {
            return;
        }
        let operands = self.operands(subject);
        let answers = match self.graph.kind(subject) {
            Kind::Call | Kind::MCall => {
                self.awaited_payloads.insert(subject, payload);
                return;
            }
            Kind::Tern | Kind::IfX | Kind::Match => &operands[1..],
            Kind::Paren | Kind::Rt | Kind::BExpr | Kind::Arm => &operands[operands.len() - 1..],
            _ => &[],
        };
        for &answer in answers {
            self.await_payload(answer, payload);
        }
    }

    pub fn try_expression(&mut self, node: NodeId, expected: TypeId) -> NodeId {
        let result = self
            .context
            .scope
            .frame()
            .map_or(TypeId::VOID, |frame| frame.result);
        let leaves_with = self.outcome(result).map(|(_, error)| error);
        let hint = leaves_with
            .flatten()
            .map_or(self.hole, |error| self.result(self.hole, error));
        self.await_payload(self.operand(node, 0), expected);
        let subject = self.expression(self.operand(node, 0), hint);
        let mut ty = self.filled(self.ty(subject), hint);
        // `Err(e)?` has no payload, so it can stand for a value of any type.
        if let Some((_, error)) = self.outcome(ty) {
            let hint = self.outcome_type(expected, error);
            ty = self.filled(ty, hint);
        }
        let subject = self.settled_towards(subject, ty);
        let Some((payload, error)) = self.outcome_of(subject, "?") else {
            return self.faulty(node);
        };
        let passed_on = self.outcome_type(self.hole, error);
        let fuller = self
            .merge(result, passed_on)
            .filter(|_| result != TypeId::NONE || !self.is_debugging);
        match (fuller, self.context.scope.frame()) {
            (Some(fuller), Some(frame)) => frame.result = fuller,
            _ => {
                let here = match result {
                    TypeId::NONE => "there is no function to leave".to_owned(),
                    _ => format!("the result here is {}", self.quoted(result)),
                };
                let error = self
                    .error(node, format!("`?` returns {}, but {here}", self.quoted(passed_on)))
                    .hint("handle the failure with `else { .. }` or `match`, or change the result type");
                self.report(node, error);
            }
        }
        self.define(node, Op::Try, payload, &[subject])
    }

    pub fn or_else(&mut self, node: NodeId, expected: TypeId) -> NodeId {
        self.await_payload(self.operand(node, 0), expected);
        let subject = self.expression(self.operand(node, 0), self.hole);
        let Some((payload, error)) = self.outcome_of(subject, "else") else {
            self.expression(self.operand(node, 1), TypeId::NONE);
            return self.faulty(node);
        };
        let guide = self.filled(payload, expected);
        let fallback = self.expression(self.operand(node, 1), guide);
        let Some(payload) = self.merge(payload, self.ty(fallback)) else {
            let blamed = self.result_of(fallback);
            self.report(
                blamed,
                self.mismatch(blamed, payload)
                    .note("a fallback has the type of the payload"),
            );
            return self.faulty(node);
        };
        let payload = self.merge(payload, guide).unwrap_or(payload);
        let payload = self.without_holes(payload);
        let whole = self.outcome_type(payload, error);
        let inputs = [
            self.settled_towards(subject, whole),
            self.settled_towards(fallback, payload),
        ];
        self.define(node, Op::OrElse, payload, &inputs)
    }
}
