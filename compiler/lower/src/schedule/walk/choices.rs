//! The nodes that run only some of their inputs, and those that take a value apart.

use super::Walk;
use crate::ownership::{Place, Point};
use crate::schedule::steps::{Action, BlockId, Exit, Value};
use crate::schedule::variables::Taking;
use resid_graph::layout::Storage;
use resid_graph::{FAILURE_VARIANT, NodeId, Op, SUCCESS_VARIANT, TypeId, UnaryOp};

/// The two ways on from a condition.
pub(super) struct Ways {
    pub yes: BlockId,
    pub no: BlockId,
    /// The node at which liveness has the ways part.
    pub chooser: NodeId,
    /// The subject and the pattern, if the first way binds variables.
    pattern: Option<(Place, NodeId)>,
}

/// Where the alternatives of a choice meet again, each with a value.
#[derive(Clone, Copy)]
struct Join {
    block: BlockId,
    ty: TypeId,
    /// Unless every one is lasting.
    is_owned: bool,
}

/// Conditions.
impl Walk<'_> {
    fn join_for(&mut self, node: NodeId) -> Join {
        self.join_of(node, true)
    }

    fn join_of(&mut self, node: NodeId, is_owned: bool) -> Join {
        let ty = self.graph.ty(node);
        let block = self.frame.steps.block([(ty, is_owned)]);
        Join {
            block,
            ty,
            is_owned,
        }
    }

    /// Runs one alternative, in a scope of its own.
    fn alternative(
        &mut self,
        join: Join,
        block: BlockId,
        point: Point,
        work: impl FnOnce(&mut Self) -> Value,
    ) {
        self.frame.enter(block);
        self.settle_all(point);
        let value = self.scoped(|walk| {
            let value = work(walk);
            if join.is_owned {
                walk.own_as(join.ty, value)
            } else {
                value
            }
        });
        self.frame.jump(join.block, [value]);
    }

    /// Ends the block by testing the condition of a node.
    pub(super) fn test(&mut self, node: NodeId) -> Ways {
        let condition = self.graph.subject(node);
        let (yes, no) = (self.frame.block(), self.frame.block());
        let (chooser, pattern) = if self.graph.op(condition) == Op::Is {
            let pattern = self.graph.pattern_test(condition).pattern;
            let subject = self.at(condition, |walk| {
                let subject = walk.subject(condition);
                walk.switch(&subject, vec![(walk.variant_of(pattern), yes)], no);
                subject
            });
            (condition, Some((subject, pattern)))
        } else {
            self.branch(condition, yes, no);
            (node, None)
        };
        Ways {
            yes,
            no,
            chooser,
            pattern,
        }
    }

    /// Binds the variables of a condition that has held.
    pub(super) fn bind_tested(&mut self, ways: &Ways) {
        if let Some((subject, pattern)) = &ways.pattern {
            self.bind_parts(subject, *pattern);
        }
    }

    /// Ends the block with jumps on a `Bool`, which `!`, `&&` and `||` need not compute.
    fn branch(&mut self, node: NodeId, yes: BlockId, no: BlockId) {
        let (graph, op) = (self.graph, self.graph.op(node));
        if graph.is_stop(node) || !matches!(op, Op::Unary(UnaryOp::Not) | Op::And | Op::Or) {
            let condition = self.value(node);
            // A comparison is fused into its jump, which so belongs to it.
            let owner = match op {
                Op::Binary(_) => node,
                _ => self.frame.steps.site.node,
            };
            return self.at(owner, |walk| walk.frame.branch(condition, yes, no));
        }
        if op == Op::Unary(UnaryOp::Not) {
            return self.branch(graph.sole_input(node), no, yes);
        }
        let (sides, goes_on, decided) = (graph.sides(node), self.frame.block(), self.frame.block());
        match op {
            Op::And => self.branch(sides.left, goes_on, decided),
            _ => self.branch(sides.left, decided, goes_on),
        }
        self.frame.enter(goes_on);
        self.settle_all(Point::Chosen(node, 0));
        self.branch(sides.right, yes, no);

        self.frame.enter(decided);
        self.settle_all(Point::Chosen(node, 1));
        self.frame.jump(if op == Op::And { no } else { yes }, []);
    }

    pub(super) fn short_circuit(&mut self, node: NodeId) -> Value {
        let (right, is_and) = (self.graph.sides(node).right, self.graph.op(node) == Op::And);
        let Ways { yes, no, .. } = self.test(node);
        let (goes_on, decided) = if is_and { (yes, no) } else { (no, yes) };
        let join = self.join_for(node);
        self.alternative(join, goes_on, Point::Chosen(node, 0), |walk| {
            walk.value(right)
        });
        self.alternative(join, decided, Point::Chosen(node, 1), |walk| {
            (walk.frame.steps).find(Action::Number((!is_and).into()), [], TypeId::BOOL)
        });
        self.frame.enter_with_value(join.block)
    }

    /// Whether a node is a scalar that costs nothing to get, whether or not it is needed.
    fn is_at_hand(&self, node: NodeId) -> bool {
        let (plan, ty) = (self.plan, self.graph.ty(node));
        let is_stored = || Place::read_by(plan, node).is_some_and(|place| !place.is_indirect());
        matches!(
            plan.layouts[ty].storage,
            Storage::Int | Storage::UInt | Storage::Bool
        ) && (self.graph.op(node).is_constant() || is_stored())
    }

    pub(super) fn branch_on(&mut self, node: NodeId) -> Value {
        let choice = self.graph.choice(node);
        if let Some(otherwise) = choice.otherwise
            && !self.plan.options.debug
            && self.graph.op(choice.condition) != Op::Is
            && self.is_at_hand(choice.then)
            && self.is_at_hand(otherwise)
        {
            let operands = [choice.condition, choice.then, otherwise].map(|it| self.value(it));
            return self
                .frame
                .steps
                .make(Action::Pick, operands, self.graph.ty(node));
        }
        let is_lasting = |place: &Place| self.running.variables.is_lasting(place);
        let is_lent = Place::chosen_by(self.plan, node).is_some_and(|it| it.iter().all(is_lasting));
        self.scoped(|walk| {
            let (ways, join) = (walk.test(node), walk.join_of(node, !is_lent));
            walk.alternative(join, ways.yes, Point::Chosen(ways.chooser, 0), |walk| {
                walk.bind_tested(&ways);
                walk.value(choice.then)
            });
            walk.alternative(join, ways.no, Point::Chosen(ways.chooser, 1), |walk| {
                choice.otherwise.map_or(Value::void(), |it| walk.value(it))
            });
            walk.frame.enter_with_value(join.block)
        })
    }

    pub(super) fn select(&mut self, node: NodeId) -> Value {
        let selection = self.graph.selection(node);
        self.scoped(|walk| {
            let condition = selection.condition;
            match walk.graph.op(condition) {
                Op::Is => walk.at(condition, |walk| walk.take_apart(condition)),
                _ => walk.run(condition),
            }
            selection.chosen.map_or(Value::void(), |it| walk.value(it))
        })
    }
}

/// Patterns.
impl Walk<'_> {
    pub(super) fn match_arms(&mut self, node: NodeId) -> Value {
        let graph = self.graph;
        self.scoped(|walk| {
            let subject = walk.subject(node);
            let arms = graph.matching(node).arms.iter();
            let arms: Vec<_> = arms
                .map(|&arm| (graph.arm(arm), walk.frame.block()))
                .collect();
            let (last, tested) = arms.split_last().expect("a match has an arm");
            let cases = tested
                .iter()
                .map(|(arm, block)| (walk.variant_of(arm.pattern), *block));
            walk.switch(&subject, cases.collect(), last.1);

            let join = walk.join_for(node);
            for (position, (arm, block)) in arms.into_iter().enumerate() {
                walk.alternative(join, block, Point::Chosen(node, position), |walk| {
                    walk.bind_parts(&subject, arm.pattern);
                    walk.value(arm.body)
                });
            }
            walk.frame.enter_with_value(join.block)
        })
    }

    pub(super) fn fall_back(&mut self, node: NodeId) -> Value {
        self.scoped(|walk| {
            let (subject, [success, failure]) = walk.test_success(node);
            let join = walk.join_for(node);
            walk.alternative(join, success, Point::Chosen(node, 0), |walk| {
                walk.take_success(node, &subject)
            });
            walk.alternative(join, failure, Point::Chosen(node, 1), |walk| {
                walk.value(walk.graph.or_else(node).fallback)
            });
            walk.frame.enter_with_value(join.block)
        })
    }

    pub(super) fn try_unwrap(&mut self, node: NodeId) -> Value {
        self.scoped(|walk| {
            let (subject, [success, failure]) = walk.test_success(node);
            walk.frame.enter(failure);
            let variant = &walk.graph.types.variants(subject.ty)[FAILURE_VARIANT as usize];
            let errors = (0..variant.payloads.len()).map(|index| {
                let error = walk.peek(&subject.part(walk.plan, FAILURE_VARIANT, index));
                walk.frame.steps.own(error)
            });
            let (errors, ty) = (errors.collect::<Vec<_>>(), walk.result_type());
            let result = walk
                .frame
                .steps
                .make(Action::Build(FAILURE_VARIANT), errors, ty);
            walk.leave(result);

            walk.frame.enter(success);
            walk.settle_all(Point::Chosen(node, 0));
            walk.take_success(node, &subject)
        })
    }

    /// Ends the block with a jump to one of two new ones: for success, and for failure.
    fn test_success(&mut self, node: NodeId) -> (Place, [BlockId; 2]) {
        let subject = self.subject(node);
        let (success, failure) = (self.frame.block(), self.frame.block());
        self.switch(&subject, vec![(SUCCESS_VARIANT, success)], failure);
        (subject, [success, failure])
    }

    fn take_success(&mut self, node: NodeId, subject: &Place) -> Value {
        let payload = subject.part(self.plan, SUCCESS_VARIANT, 0);
        self.take(node, &payload, Taking::Ordinary)
    }

    /// An `Unwrap`, an `Unpack`, or an `Is` that is known to hold.
    pub(super) fn take_apart(&mut self, node: NodeId) {
        let subject = self.subject(node);
        let pattern = match self.graph.op(node) {
            Op::Unpack => node,
            _ => self.graph.pattern_test(node).pattern,
        };
        if self.graph.op(node) == Op::Unwrap {
            let (expected, sum) = (self.variant_of(pattern), self.tagged(&subject));
            self.frame.steps.act(Action::Expect(expected), [sum]);
        }
        self.settle_all(Point::Chosen(node, 0));
        self.bind_parts(&subject, pattern);
    }

    /// Evaluates the subject of a node into a place, unless it is in one.
    pub(super) fn subject(&mut self, user: NodeId) -> Place {
        let (input, place) = (self.graph.subject(user), Place::of_subject(self.plan, user));
        if place.root == user {
            let value = self.value(input);
            let value = self.retyped(value, input);
            self.running.variables.define(&mut self.frame, user, value);
        } else {
            self.stop(input);
        }
        place
    }

    fn bind_parts(&mut self, subject: &Place, pattern: NodeId) {
        for (binder, part) in subject.bound_parts(self.plan, pattern) {
            if !self.running.variables.lives.is_unused(binder) {
                let value = self.take(binder, &part, Taking::Ordinary);
                self.bind(binder, value);
            }
        }
    }

    fn variant_of(&self, pattern: NodeId) -> u32 {
        match self.graph.op(pattern) {
            Op::Pattern(variant) => variant,
            op => unreachable!("{op:?} needs no test"),
        }
    }

    /// The object of a sum, or the tag of a flat one, which is its first byte.
    fn tagged(&mut self, sum: &Place) -> Value {
        let ty = match self.plan.has_cell(sum.ty) {
            true => sum.ty,
            false => TypeId::BOOL,
        };
        self.peek(&Place { ty, ..sum.clone() })
    }

    fn switch(&mut self, sum: &Place, cases: Vec<(u32, BlockId)>, otherwise: BlockId) {
        let sum = self.tagged(sum);
        self.frame.end(Exit::Switch {
            sum,
            cases,
            otherwise,
        });
    }
}
