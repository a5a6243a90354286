//! `while` and `for`.
//!
//! Invariant: a round leaves held exactly what it found held, since all that a loop reads from
//! outside stays live until it has ended. In a debug build each round ends with a tick and an anchor.

use super::choices::Ways;
use super::holding::Path;
use super::instructions::WORD;
use super::{Emitter, Leaves, Val};
use crate::ownership::Point;
use cranelift_codegen::ir::{Block, InstBuilder};
use resid_graph::{AnchorKind, BinaryOp, NodeId, TypeId};

/// Where `break` and `continue` go.
#[derive(Clone, Copy)]
pub(super) struct Loop {
    /// How much is held outside a round.
    depth: usize,
    next: Block,
    exit: Block,
}

impl Emitter<'_, '_> {
    pub(super) fn leave_round(&mut self, is_break: bool) {
        let Loop { depth, next, exit } = *self.loops.last().expect("it is in a loop");
        self.clean_up(depth);
        self.jump(if is_break { exit } else { next }, &[]);
        self.dead_end();
    }

    /// Goes on in a block that later code jumps back to, and gives its parameters.
    pub(super) fn enter_loop(&mut self, head: Block) -> Leaves {
        self.sharings += 1;
        self.enter(head)
    }

    fn new_loop(&mut self) -> Loop {
        Loop {
            depth: self.depth(),
            next: self.block([]),
            exit: self.block([]),
        }
    }

    /// Runs a loop's body, and goes on at the end of the round.
    fn round(&mut self, node: NodeId, current: Loop, outside: &Path) {
        self.loops.push(current);
        self.run(self.graph.body(node));
        self.loops.pop();
        self.clean_up(current.depth);
        self.let_go(current.depth);
        self.jump(current.next, &[]);

        self.enter(current.next);
        self.resume(outside);
        self.tick();
        if self.graph.is_stop(node) {
            self.anchor(node, AnchorKind::Round);
        }
    }

    fn end_loop(&mut self, node: NodeId, current: Loop, outside: &Path) {
        self.enter(current.exit);
        self.resume(outside);
        self.settle(Point::Ended(node));
    }

    pub(super) fn while_loop(&mut self, node: NodeId) {
        let (current, outside, head) = (self.new_loop(), self.path(), self.block([]));
        self.jump(head, &[]);
        self.enter_loop(head);
        let Ways {
            yes,
            no,
            path,
            chooser,
            pattern,
        } = self.test(node);
        self.enter_from(&path, no);
        self.clean_up(current.depth);
        self.jump(current.exit, &[]);

        self.enter_from(&path, yes);
        self.settle(Point::Chosen(chooser, 0));
        pattern.inspect(|(subject, pattern)| self.bind_parts(subject, *pattern));
        self.round(node, current, &outside);
        self.jump(head, &[]);
        self.end_loop(node, current, &outside);
    }

    pub(super) fn range_loop(&mut self, node: NodeId, inclusive: bool) {
        let inputs = self.graph.inputs(node);
        self.scoped(|emitter| {
            let start = emitter.value(inputs[0]);
            emitter.hold(&start);
            let end = emitter.value(inputs[1]);
            emitter.hold(&end);
            emitter.counted_loop(node, [start, end], inclusive, |emitter, counter| {
                let value = emitter.convert(inputs[2], counter, emitter.graph.ty(inputs[2]));
                emitter.own(value)
            });
        });
    }

    pub(super) fn list_loop(&mut self, node: NodeId) {
        self.scoped(|emitter| {
            let place = emitter.subject(node);
            let list = emitter.peek(&place);
            let bounds = [emitter.bits(WORD, 0), emitter.list_len(&list)];
            let bounds = bounds.map(|bound| Val::owned(TypeId::INT, [bound]));
            emitter.counted_loop(node, bounds, false, |emitter, counter| {
                let element = emitter.list_element(&list, counter.only(), None);
                if emitter.is_lasting(&place) {
                    element
                } else {
                    emitter.own(element)
                }
            });
        });
    }

    /// A loop whose variable `element` makes from a counter.
    fn counted_loop(
        &mut self,
        node: NodeId,
        [start, end]: [Val; 2],
        inclusive: bool,
        element: impl FnOnce(&mut Self, &Val) -> Val,
    ) {
        let &[.., binder, _] = self.graph.inputs(node) else {
            unreachable!("a `for` ends in its variable and its body");
        };
        let (head, empty) = (self.block(self.registers(start.ty)), self.block([]));
        let (first, done) = (self.block([]), self.block([]));
        let order = if inclusive {
            BinaryOp::LessOrEqual
        } else {
            BinaryOp::Less
        };
        let has_rounds = self.compare(order, &start, &end);
        self.fork(has_rounds, first, empty);
        self.enter(empty);
        self.jump(done, &[]);
        self.enter(first);
        let counter = self.own(Val {
            is_owned: false,
            ..start.clone()
        });
        self.jump(head, &counter.leaves);

        // A wide counter is an object, which leaving the function must release.
        let counter = Val::owned(counter.ty, self.enter_loop(head));
        let before = self.findings.clone();
        if counter.ty == TypeId::INT {
            self.assume_comparison(BinaryOp::GreaterOrEqual, [counter.only(), start.only()]);
            self.assume_comparison(order, [counter.only(), end.only()]);
        }
        self.holding(&counter, |emitter| {
            let (current, outside) = (emitter.new_loop(), emitter.path());
            let value = emitter.at(binder, |emitter| element(emitter, &counter));
            if emitter.graph.value(binder).is_none() {
                emitter.define(binder, value);
                emitter.settle(Point::Defined(binder));
            }
            emitter.round(node, current, &outside);
            emitter.count_on(&counter, &end, inclusive, [head, current.exit]);
            emitter.enter(current.exit);
            emitter.resume(&outside);
        });
        self.discard(&counter);
        self.jump(done, &[]);
        self.enter(done);
        self.findings = before;
        self.settle(Point::Ended(node));
    }

    /// Ends the block by starting the next round, if there is one. The counter never overflows.
    fn count_on(&mut self, counter: &Val, end: &Val, inclusive: bool, [head, exit]: [Block; 2]) {
        let again = self.block([]);
        if !inclusive && !self.plan.is_counted(counter.ty) {
            let next = self.successor(counter);
            let goes_on = self.compare(BinaryOp::Less, &next, end);
            let arguments = [next.only().into()];
            self.builder
                .ins()
                .brif(goes_on, head, &arguments, exit, &[]);
            return;
        }
        let goes_on = if inclusive {
            self.compare(BinaryOp::Less, counter, end)
        } else {
            let next = self.successor(counter);
            let goes_on = self.compare(BinaryOp::Less, &next, end);
            self.discard(&next);
            goes_on
        };
        self.fork(goes_on, again, exit);
        self.enter(again);
        let next = self.successor(counter);
        self.discard(counter);
        self.jump(head, &next.leaves);
    }
}
