//! Prepares statements, choices and loops.

use super::{Action, Builder, PlaceId, Slot, Source, Sources};
use resid_graph::{BinaryOp, Builtin, NodeId, Op, SUCCESS_VARIANT, UnaryOp, Value};
use smallvec::smallvec;

/// The positions of jumps that wait for their target.
type Jumps = Vec<usize>;

/// The jumps out of a loop's body.
#[derive(Default)]
pub(super) struct Loop {
    breaks: Jumps,
    continues: Jumps,
}

impl Builder<'_> {
    /// Emits a node that has no value, or says that it is not one.
    pub(super) fn statement(&mut self, node: NodeId) -> bool {
        let inputs = self.graph.inputs(node);
        match self.graph.op(node) {
            Op::Block | Op::With => self.scoped(|builder| builder.statements(inputs)),
            Op::Discard | Op::ComptimePrint => self.scoped(|builder| builder.statements(inputs)),
            Op::RequireKnown => {}
            Op::Bind => {
                let slot = self.declare(node);
                self.evaluate(self.graph.sole_input(node), slot);
            }
            Op::Unwrap => self.unwrap(node),
            Op::Unpack => {
                let unpack = self.graph.unpack(node);
                let record = self.place(unpack.record);
                self.bind_parts(record, unpack.binders);
            }
            Op::Return => self.scoped(|builder| {
                let result = inputs.first().map(|&value| builder.source(value));
                let result = result.unwrap_or(Source::Constant(Value::Void));
                builder.emit(Action::Return, smallvec![result], 0, node);
            }),
            Op::While => self.scoped(|builder| builder.while_loop(node)),
            Op::ForRange { inclusive } => self.scoped(|builder| builder.for_range(node, inclusive)),
            Op::ForEach => self.scoped(|builder| builder.for_each(node)),
            op @ (Op::Break | Op::Continue) => {
                let jump = self.jump(Action::Jump, smallvec![], node);
                if let Some(Loop { breaks, continues }) = self.loops.last_mut() {
                    if op == Op::Break { breaks } else { continues }.push(jump);
                }
            }
            _ => return false,
        }
        true
    }

    fn statements(&mut self, statements: &[NodeId]) {
        for &statement in statements {
            if matches!(self.graph.op(statement), Op::Bind | Op::Unwrap | Op::Unpack) {
                self.source(statement);
            } else {
                self.scoped(|builder| builder.source(statement));
            }
        }
    }

    /// Emits a node that runs only some of its inputs, or says that it is not one.
    pub(super) fn choice(&mut self, node: NodeId, target: Slot) -> bool {
        let inputs = self.graph.inputs(node);
        match (self.graph.op(node), inputs) {
            (Op::ValueBlock, [statements @ .., result]) => {
                self.statements(statements);
                self.evaluate(*result, target);
            }
            (Op::If, [condition, then, otherwise @ ..]) => {
                let failed = self.branch(*condition, false);
                self.evaluate(*then, target);
                self.or_else(failed, otherwise.first().copied(), target, node);
            }
            (op @ (Op::And | Op::Or), &[left, right]) => {
                let decisive = op == Op::Or;
                let decided = self.branch(left, decisive);
                self.evaluate(right, target);
                let done = self.jump(Action::Jump, smallvec![], node);
                self.land(decided);
                let result = Source::Constant(Value::Bool(decisive));
                self.emit(Action::Copy, smallvec![result], target, node);
                self.land([done]);
            }
            (Op::OrElse, &[subject, fallback]) => {
                let subject = self.place(subject);
                let failed = self.test_variant(subject, SUCCESS_VARIANT, node);
                let payload = self.read_part(subject, 0);
                self.emit(Action::Copy, smallvec![payload], target, node);
                self.or_else(vec![failed], Some(fallback), target, node);
            }
            (Op::Match, [subject, arms @ ..]) => self.match_arms(*subject, arms, target),
            _ => return false,
        }
        true
    }

    /// Ends the first branch of a choice, and emits the second.
    fn or_else(&mut self, failed: Jumps, otherwise: Option<NodeId>, target: Slot, node: NodeId) {
        let Some(otherwise) = otherwise else {
            return self.land(failed);
        };
        let done = self.jump(Action::Jump, smallvec![], node);
        self.land(failed);
        self.evaluate(otherwise, target);
        self.land([done]);
    }

    /// Emits jumps that are taken when the condition has this outcome.
    fn branch(&mut self, node: NodeId, outcome: bool) -> Jumps {
        match (self.graph.op(node), self.graph.inputs(node)) {
            (Op::Is, &[subject, pattern]) => {
                let subject = self.place(subject);
                self.pattern(subject, pattern, true)
            }
            _ if self.graph.is_stop(node) => self.branch_on_value(node, outcome),
            (Op::Unary(UnaryOp::Not), &[inner]) => self.branch(inner, !outcome),
            (op @ (Op::And | Op::Or), &[left, right]) => {
                let decisive = op == Op::Or;
                let mut decided = self.branch(left, decisive);
                let jumps = self.branch(right, outcome);
                if outcome == decisive {
                    decided.extend(jumps);
                    return decided;
                }
                self.land(decided);
                jumps
            }
            (Op::Binary(op), inputs) => self.scoped(|builder| {
                let sources = builder.sources(inputs);
                vec![builder.jump(Action::JumpIfCompare(op, outcome), sources, node)]
            }),
            _ => self.branch_on_value(node, outcome),
        }
    }

    fn branch_on_value(&mut self, node: NodeId, outcome: bool) -> Jumps {
        let condition = self.scoped(|builder| builder.source(node));
        vec![self.jump(Action::JumpIf(outcome), smallvec![condition], node)]
    }

    fn jump(&mut self, action: Action, sources: Sources, node: NodeId) -> usize {
        self.emit(action, sources, 0, node)
    }

    /// Points jumps at the next instruction.
    fn land(&mut self, jumps: impl IntoIterator<Item = usize>) {
        let here = self.routine.instructions.len() as u32;
        for jump in jumps {
            self.routine.instructions[jump].target = here;
        }
    }

    fn test_variant(&mut self, subject: PlaceId, variant: u32, node: NodeId) -> usize {
        self.jump(
            Action::JumpUnlessVariant(variant),
            smallvec![self.read(subject)],
            node,
        )
    }

    /// Binds a pattern's variables, and gives the jump for a mismatch, if one is possible.
    fn pattern(&mut self, subject: PlaceId, pattern: NodeId, may_fail: bool) -> Jumps {
        let Op::Pattern(variant) = self.graph.op(pattern) else {
            return Jumps::new();
        };
        let failed = may_fail.then(|| self.test_variant(subject, variant, pattern));
        self.bind_parts(subject, self.graph.inputs(pattern));
        failed.into_iter().collect()
    }

    fn bind_parts(&mut self, whole: PlaceId, binders: &[NodeId]) {
        for (position, &binder) in (0..).zip(binders) {
            let index = if let Op::FieldBinder(field) = self.graph.op(binder) {
                field
            } else {
                position
            };
            let (part, slot) = (self.read_part(whole, index), self.declare(binder));
            self.emit(Action::Copy, smallvec![part], slot, binder);
        }
    }

    fn match_arms(&mut self, subject: NodeId, arms: &[NodeId], target: Slot) {
        let subject = self.place(subject);
        let mut done = Jumps::new();
        for (position, &arm) in arms.iter().enumerate() {
            let parts = self.graph.inputs(arm);
            self.scoped(|builder| {
                let failed = builder.pattern(subject, parts[0], position + 1 < arms.len());
                builder.evaluate(parts[1], target);
                done.push(builder.jump(Action::Jump, smallvec![], arm));
                builder.land(failed);
            });
        }
        self.land(done);
    }

    fn unwrap(&mut self, node: NodeId) {
        let test = self.graph.pattern_test(node);
        let subject = self.place(test.subject);
        let failed = self.pattern(subject, test.pattern, true);
        self.on_failure(failed, Action::Mismatch, smallvec![], node);
    }

    /// A failure is stored alike in every type, so `?` returns its subject as it is.
    pub(super) fn try_payload(&mut self, node: NodeId) -> Source {
        let subject = self.place(self.graph.sole_input(node));
        let failed = self.test_variant(subject, SUCCESS_VARIANT, node);
        self.on_failure(
            vec![failed],
            Action::Return,
            smallvec![self.read(subject)],
            node,
        );
        self.read_part(subject, 0)
    }

    /// Emits an instruction that only these jumps reach, and that does not go on.
    fn on_failure(&mut self, failed: Jumps, action: Action, sources: Sources, node: NodeId) {
        let passed = self.jump(Action::Jump, smallvec![], node);
        self.land(failed);
        self.emit(action, sources, 0, node);
        self.land([passed]);
    }

    /// Emits the body of the innermost loop and the end of its round, and gives its breaks.
    fn round(&mut self, node: NodeId, body: NodeId) -> Jumps {
        self.statements(&[body]);
        let Loop { breaks, continues } = self.loops.pop().unwrap_or_default();
        self.land(continues);
        if self.graph.is_stop(node) {
            self.emit(Action::Round, smallvec![], 0, node);
        }
        breaks
    }

    /// Without effects a second round is the same as the first, so it is never needed.
    fn while_loop(&mut self, node: NodeId) {
        let repeated = self.graph.while_loop(node);
        self.loops.push(Loop::default());
        let ended = self.branch(repeated.condition, false);
        let breaks = self.round(node, repeated.body);
        self.emit(Action::Repeat, smallvec![], 0, node);
        self.land(ended.into_iter().chain(breaks));
    }

    fn for_range(&mut self, node: NodeId, inclusive: bool) {
        let counted = self.graph.range_loop(node);
        let (counter, end) = (self.new_slot(), self.new_slot());
        self.evaluate(counted.start, counter);
        self.evaluate(counted.end, end);
        let same_type = self.graph.ty(counted.start) == self.graph.ty(counted.binder);
        let action = if same_type {
            Action::Copy
        } else {
            Action::Operate(Op::Convert)
        };
        self.counted_loop(
            node,
            [counter, end],
            inclusive,
            action,
            smallvec![kept(counter)],
        );
    }

    fn for_each(&mut self, node: NodeId) {
        let (list, counter, end) = (self.new_slot(), self.new_slot(), self.new_slot());
        self.evaluate(self.graph.list_loop(node).list, list);
        let builtin = |builtin| Action::Operate(Op::Builtin(builtin));
        self.emit(
            Action::Copy,
            smallvec![Source::Constant(Value::Int(0))],
            counter,
            node,
        );
        self.emit(builtin(Builtin::ListLen), smallvec![kept(list)], end, node);
        let element = smallvec![kept(list), kept(counter)];
        self.counted_loop(
            node,
            [counter, end],
            false,
            builtin(Builtin::ListIndex),
            element,
        );
        // The list may be updated next, so it must not stay shared.
        self.emit(
            Action::Copy,
            smallvec![Source::Constant(Value::Void)],
            list,
            node,
        );
    }

    /// A loop in each round of which the action on the sources gives the variable.
    fn counted_loop(
        &mut self,
        node: NodeId,
        [counter, end]: [Slot; 2],
        inclusive: bool,
        action: Action,
        sources: Sources,
    ) {
        let &[.., binder, body] = self.graph.inputs(node) else {
            return;
        };
        let leave_unless = |builder: &mut Self, op| {
            builder.jump(
                Action::JumpIfCompare(op, false),
                smallvec![kept(counter), kept(end)],
                node,
            )
        };
        let mut ended = vec![leave_unless(
            self,
            if inclusive {
                BinaryOp::LessOrEqual
            } else {
                BinaryOp::Less
            },
        )];
        self.loops.push(Loop::default());
        let slot = self.declare(binder);
        self.emit(action, sources, slot, binder);
        let breaks = self.round(node, body);
        if inclusive {
            ended.push(leave_unless(self, BinaryOp::Less));
        }
        self.emit(Action::Increment, smallvec![], counter, node);
        self.emit(Action::Jump, smallvec![], ended[0] as u32, node);
        self.land(ended.into_iter().chain(breaks));
    }
}

/// A read that leaves the slot as it is.
fn kept(slot: Slot) -> Source {
    Source::Slot {
        slot,
        temporary: false,
    }
}
