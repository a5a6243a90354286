//! Conditions, and the nodes that run only some of their inputs.

use super::findings::Findings;
use super::holding::Path;
use super::{Emitter, Val};
use crate::ownership::{Place, Point};
use cranelift_codegen::ir::Block;
use cranelift_codegen::ir::types::I8;
use resid_graph::layout::Storage;
use resid_graph::{NodeId, Op, TypeId, UnaryOp};

/// Where the alternatives of a choice meet again, each with a value that it owns.
pub(super) struct Join {
    pub block: Block,
    ty: TypeId,
    /// That of any alternative which gets there: all hold the same.
    path: Option<Path>,
}

/// The two ways on from a condition.
pub(super) struct Ways {
    pub yes: Block,
    pub no: Block,
    pub path: Path,
    /// The node at which liveness has the ways part.
    pub chooser: NodeId,
    /// The subject and the pattern, if the first way binds variables.
    pub pattern: Option<(Place, NodeId)>,
}

impl Emitter<'_, '_> {
    pub(super) fn new_join(&mut self, ty: TypeId) -> Join {
        Join {
            block: self.meeting(self.registers(ty)),
            ty,
            path: None,
        }
    }

    /// Runs one alternative, in a scope of its own.
    pub(super) fn alternative(
        &mut self,
        join: &mut Join,
        (block, path): (Block, &Path),
        point: Point,
        work: impl FnOnce(&mut Self) -> Val,
    ) {
        self.enter_from(path, block);
        self.settle(point);
        let ty = join.ty;
        let value = self.scoped(|emitter| {
            let value = work(emitter);
            emitter.own_as(ty, value)
        });
        if self.is_reachable {
            join.path = Some(self.path());
        }
        self.jump(join.block, &value.leaves);
    }

    /// Owns a value, or drops it if the type that is wanted has no room for one.
    pub(super) fn own_as(&mut self, ty: TypeId, value: Val) -> Val {
        if self.plan.layouts[ty].leaves.is_empty() {
            self.discard(&value);
            return Val { ty, ..Val::void() };
        }
        self.own(value)
    }

    pub(super) fn land(&mut self, join: Join) -> Val {
        match &join.path {
            Some(path) => self.resume(path),
            None => self.is_reachable = false,
        }
        self.findings = Findings::default();
        Val::owned(join.ty, self.enter_meeting(join.block))
    }

    /// Ends the block by testing the first input of a node.
    pub(super) fn test(&mut self, node: NodeId) -> Ways {
        let condition = self.graph.inputs(node)[0];
        let (yes, no) = (self.meeting([]), self.meeting([]));
        if self.graph.op(condition) != Op::Is {
            let path = self.branch(condition, yes, no);
            return Ways {
                yes,
                no,
                path,
                chooser: node,
                pattern: None,
            };
        }
        let pattern = self.graph.inputs(condition)[1];
        let subject = self.at(condition, |emitter| {
            let subject = emitter.subject(condition);
            let differs = emitter.differs(&subject, emitter.variant_of(pattern));
            emitter.fork(differs, no, yes);
            subject
        });
        Ways {
            yes,
            no,
            path: self.path(),
            chooser: condition,
            pattern: Some((subject, pattern)),
        }
    }

    /// Ends the block with jumps on a `Bool`, which `!`, `&&` and `||` need not compute.
    fn branch(&mut self, node: NodeId, yes: Block, no: Block) -> Path {
        let (op, inputs) = (self.graph.op(node), self.graph.inputs(node));
        if self.graph.is_stop(node) || !matches!(op, Op::Unary(UnaryOp::Not) | Op::And | Op::Or) {
            let condition = self.value(node).only();
            self.at_comparison(node, |emitter| emitter.fork(condition, yes, no));
            return self.path();
        }
        if op == Op::Unary(UnaryOp::Not) {
            return self.branch(inputs[0], no, yes);
        }
        let (goes_on, decided) = (self.meeting([]), self.meeting([]));
        let (path, outcome) = match op {
            Op::And => (self.branch(inputs[0], goes_on, decided), no),
            _ => (self.branch(inputs[0], decided, goes_on), yes),
        };
        self.enter_from(&path, goes_on);
        self.settle(Point::Chosen(node, 0));
        self.branch(inputs[1], yes, no);

        self.enter_from(&path, decided);
        self.settle(Point::Chosen(node, 1));
        self.jump(outcome, &[]);
        self.path()
    }

    /// A comparison is fused into its jump, which so belongs to it.
    fn at_comparison(&mut self, node: NodeId, work: impl FnOnce(&mut Self)) {
        match self.graph.op(node) {
            Op::Binary(_) => self.at(node, work),
            _ => work(self),
        }
    }

    pub(super) fn short_circuit(&mut self, node: NodeId) -> Val {
        let inputs = self.graph.inputs(node);
        let is_and = self.graph.op(node) == Op::And;
        let Ways { yes, no, path, .. } = self.test(node);
        let (goes_on, decided) = if is_and { (yes, no) } else { (no, yes) };
        let mut join = self.new_join(TypeId::BOOL);
        self.alternative(
            &mut join,
            (goes_on, &path),
            Point::Chosen(node, 0),
            |emitter| emitter.value(inputs[1]),
        );
        self.alternative(
            &mut join,
            (decided, &path),
            Point::Chosen(node, 1),
            |emitter| Val::owned(TypeId::BOOL, [emitter.bits(I8, (!is_and).into())]),
        );
        self.land(join)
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

    pub(super) fn branch_on(&mut self, node: NodeId) -> Val {
        let inputs = self.graph.inputs(node);
        if let &[condition, then, otherwise] = inputs
            && !self.is_debug()
            && self.graph.op(condition) != Op::Is
            && self.is_at_hand(then)
            && self.is_at_hand(otherwise)
        {
            let [condition, then, otherwise] =
                [condition, then, otherwise].map(|it| self.value(it).only());
            return Val::owned(self.graph.ty(node), [self.pick(condition, then, otherwise)]);
        }
        self.scoped(|emitter| {
            let Ways {
                yes,
                no,
                path,
                chooser,
                pattern,
            } = emitter.test(node);
            let mut join = emitter.new_join(emitter.graph.ty(node));
            emitter.alternative(
                &mut join,
                (yes, &path),
                Point::Chosen(chooser, 0),
                |emitter| {
                    pattern.inspect(|(subject, pattern)| emitter.bind_parts(subject, *pattern));
                    emitter.value(inputs[1])
                },
            );
            emitter.alternative(
                &mut join,
                (no, &path),
                Point::Chosen(chooser, 1),
                |emitter| {
                    inputs
                        .get(2)
                        .map_or(Val::void(), |&otherwise| emitter.value(otherwise))
                },
            );
            emitter.land(join)
        })
    }

    pub(super) fn select(&mut self, node: NodeId) -> Val {
        let inputs = self.graph.inputs(node);
        self.scoped(|emitter| {
            if emitter.graph.op(inputs[0]) == Op::Is {
                emitter.at(inputs[0], |emitter| emitter.take_apart(inputs[0]));
            } else {
                emitter.run(inputs[0]);
            }
            inputs
                .get(1)
                .map_or(Val::void(), |&chosen| emitter.value(chosen))
        })
    }
}
