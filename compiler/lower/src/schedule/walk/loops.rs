//! `while` and `for`.
//!
//! Invariant: a round leaves held exactly what it found held, since all that a loop reads from
//! outside stays live until it has ended. In a debug build each round ends with a tick and an anchor.

use super::{Loop, Walk};
use crate::ownership::Point;
use crate::schedule::frame::Hold;
use crate::schedule::steps::{Action, BlockId, Value};
use resid_graph::{AnchorKind, BinaryOp, Check, NodeId, TypeId};

/// What a `for` counts through.
struct Counting {
    start: Hold,
    end: Hold,
    inclusive: bool,
    binder: NodeId,
}

impl Walk<'_> {
    pub(super) fn leave_round(&mut self, is_break: bool) {
        let Loop { depth, next, exit } = *self.running.loops.last().expect("it is in a loop");
        self.frame.clean_up(depth);
        self.frame.jump(if is_break { exit } else { next }, []);
    }

    fn new_loop(&mut self) -> Loop {
        Loop {
            depth: self.frame.depth(),
            next: self.frame.block(),
            exit: self.frame.block(),
        }
    }

    /// Runs a loop's body, and goes on at the end of the round.
    fn round(&mut self, node: NodeId, current: Loop) {
        self.running.loops.push(current);
        self.run(self.graph.body(node));
        self.running.loops.pop();
        self.frame.close(current.depth);
        self.frame.jump(current.next, []);

        self.frame.enter(current.next);
        self.for_debuggers(Action::Tick);
        if self.graph.is_stop(node) {
            self.anchor(node, AnchorKind::Round);
        }
    }

    pub(super) fn while_loop(&mut self, node: NodeId) {
        let (current, head) = (self.new_loop(), self.frame.block());
        self.frame.jump(head, []);
        self.frame.enter(head);
        let ways = self.test(node);
        self.frame.enter(ways.no);
        self.frame.clean_up(current.depth);
        self.frame.jump(current.exit, []);

        self.frame.enter(ways.yes);
        self.settle_all(Point::Chosen(ways.chooser, 0));
        self.bind_tested(&ways);
        self.round(node, current);
        self.frame.jump(head, []);
        self.frame.enter(current.exit);
        self.settle_all(Point::Ended(node));
    }

    pub(super) fn range_loop(&mut self, node: NodeId) {
        let range = self.graph.range_loop(node);
        let [start, end] = [range.start, range.end].map(|bound| {
            let value = self.value(bound);
            let value = self.retyped(value, bound);
            self.frame.hold(value, None)
        });
        let (binder, inclusive, ty) = (range.binder, range.inclusive, self.graph.ty(range.binder));
        let is_checked = !self.graph.is_discharged(binder, Check::Overflow);
        let counting = Counting {
            start,
            end,
            inclusive,
            binder,
        };
        self.counted_loop(node, &counting, |walk, counter| match counter.ty == ty {
            true => walk.frame.steps.own(counter),
            false => (walk.frame.steps).make(Action::Convert { is_checked }, [counter], ty),
        });
    }

    pub(super) fn list_loop(&mut self, node: NodeId) {
        let place = self.subject(node);
        let (list, steps) = (self.peek(&place), &mut self.frame.steps);
        let bounds = [
            steps.find(Action::Number(0), [], TypeId::INT),
            steps.find(Action::Length, [list.clone()], TypeId::INT),
        ];
        let [start, end] = bounds.map(|bound| self.frame.hold(bound, None));
        let (binder, inclusive) = (self.graph.list_loop(node).binder, false);
        let counting = Counting {
            start,
            end,
            inclusive,
            binder,
        };
        self.counted_loop(node, &counting, |walk, counter| {
            let ty = walk.plan.element_type(list.ty);
            let element = walk.frame.steps.find(Action::Element, [list, counter], ty);
            match walk.running.variables.is_lasting(&place) {
                true => element,
                false => walk.frame.steps.own(element),
            }
        });
    }

    fn compare(&mut self, order: BinaryOp, number: &Value, end: &Hold) -> Value {
        let operands = [number.lent(), self.frame.lend(end)];
        self.frame
            .steps
            .make(Action::Compare(order), operands, TypeId::BOOL)
    }

    /// A loop whose variable `element` makes from a counter.
    fn counted_loop(
        &mut self,
        node: NodeId,
        counting: &Counting,
        element: impl FnOnce(&mut Self, Value) -> Value,
    ) {
        let start = self.frame.lend(&counting.start);
        let head = self.frame.steps.block([(start.ty, true)]);
        let (first, done) = (self.frame.block(), self.frame.block());
        let order = match counting.inclusive {
            true => BinaryOp::LessOrEqual,
            false => BinaryOp::Less,
        };
        let has_rounds = self.compare(order, &start, &counting.end);
        self.frame.branch(has_rounds, first, done);
        self.frame.enter(first);
        let counter = self.frame.steps.own(start);
        self.frame.jump(head, [counter]);

        // A wide counter is an object, which leaving the function must release.
        let depth = self.frame.depth();
        let counter = self.frame.enter_with_value(head);
        let counter = self.frame.hold(counter, None);
        let (current, binder) = (self.new_loop(), counting.binder);
        let value = self.at(binder, |walk| {
            let counter = walk.frame.lend(&counter);
            element(walk, counter)
        });
        match self.graph.value(binder) {
            Some(_) => self.frame.steps.discard(&value),
            None => self.bind(binder, value),
        }
        self.settle_all(Point::Chosen(node, 0));
        self.round(node, current);
        self.count_on(&counter, counting, depth, [head, current.exit]);

        self.frame.enter(current.exit);
        self.frame.close(depth);
        self.frame.jump(done, []);
        self.frame.enter(done);
        self.settle_all(Point::Ended(node));
    }

    /// Ends the block by starting the next round, if there is one. The counter never overflows.
    fn count_on(
        &mut self,
        counter: &Hold,
        counting: &Counting,
        depth: usize,
        [head, exit]: [BlockId; 2],
    ) {
        let (counter, again, last) = (
            self.frame.lend(counter),
            self.frame.block(),
            self.frame.block(),
        );
        let successor = |walk: &mut Self| {
            (walk.frame.steps).make(Action::Successor, [counter.clone()], counter.ty)
        };
        let next = (!counting.inclusive).then(|| successor(self));
        let tested = next.as_ref().unwrap_or(&counter);
        let goes_on = self.compare(BinaryOp::Less, tested, &counting.end);
        self.frame.branch(goes_on, again, last);

        self.frame.enter(last);
        next.iter().for_each(|next| self.frame.steps.discard(next));
        self.frame.jump(exit, []);

        self.frame.enter(again);
        let next = next.unwrap_or_else(|| successor(self));
        self.frame.clean_up(depth);
        self.frame.jump(head, [next]);
    }
}
