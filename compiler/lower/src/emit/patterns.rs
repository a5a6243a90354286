//! Nodes that take a value apart: `match`, `?`, `else`, and patterns in statements.

use super::holding::Taking;
use super::instructions::Area;
use super::{Emitter, Val};
use crate::ownership::{Place, Point};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I32;
use cranelift_codegen::ir::{Block, InstBuilder, Value};
use cranelift_frontend::Switch;
use resid_graph::{FAILURE_VARIANT, NodeId, Op, SUCCESS_VARIANT, TypeId};
use resid_runtime::abi::Export;
use resid_runtime::layout::Header;
use std::mem::offset_of;

impl Emitter<'_, '_> {
    pub(super) fn match_arms(&mut self, node: NodeId) -> Val {
        let graph = self.graph;
        let arms = &graph.inputs(node)[1..];
        self.scoped(|emitter| {
            let subject = emitter.subject(node);
            let blocks: Vec<_> = arms.iter().map(|_| emitter.block([])).collect();
            let (&last, tested) = blocks.split_last().expect("a match has an arm");
            let mut switch = Switch::new();
            for (&arm, &block) in arms.iter().zip(tested) {
                switch.set_entry(emitter.variant_of(graph.inputs(arm)[0]).into(), block);
            }
            let tag = emitter.tag(&subject);
            switch.emit(&mut emitter.builder, tag, last);

            let (path, mut join) = (emitter.path(), emitter.new_join(graph.ty(node)));
            for (position, (&arm, block)) in arms.iter().zip(blocks).enumerate() {
                let point = Point::Chosen(node, position);
                emitter.alternative(&mut join, (block, &path), point, |emitter| {
                    emitter.bind_parts(&subject, graph.inputs(arm)[0]);
                    emitter.value(graph.inputs(arm)[1])
                });
            }
            emitter.land(join)
        })
    }

    pub(super) fn fall_back(&mut self, node: NodeId) -> Val {
        self.scoped(|emitter| {
            let (subject, [success, failure]) = emitter.test_success(node);
            let (path, mut join) = (emitter.path(), emitter.new_join(emitter.graph.ty(node)));
            emitter.alternative(
                &mut join,
                (success, &path),
                Point::Chosen(node, 0),
                |emitter| emitter.take_success(node, &subject),
            );
            emitter.alternative(
                &mut join,
                (failure, &path),
                Point::Chosen(node, 1),
                |emitter| emitter.value(emitter.graph.inputs(node)[1]),
            );
            emitter.land(join)
        })
    }

    pub(super) fn try_unwrap(&mut self, node: NodeId) -> Val {
        self.scoped(|emitter| {
            let (subject, [success, failure]) = emitter.test_success(node);
            let path = emitter.path();
            emitter.enter(failure);
            let count = emitter.graph.types.variants(subject.ty)[FAILURE_VARIANT as usize]
                .payloads
                .len();
            let errors = (0..count).map(|index| {
                let error = emitter.peek(&subject.part(emitter.plan, FAILURE_VARIANT, index));
                emitter.own(error)
            });
            let errors: Vec<_> = errors.collect();
            let result = emitter.aggregate(emitter.result_type(), FAILURE_VARIANT, &errors);
            emitter.leave(result);
            emitter.cut_off();

            emitter.enter(success);
            emitter.resume(&path);
            emitter.settle(Point::Chosen(node, 0));
            emitter.take_success(node, &subject)
        })
    }

    /// Ends the block with a jump to one of two new ones: for success, and for failure.
    fn test_success(&mut self, node: NodeId) -> (Place, [Block; 2]) {
        let subject = self.subject(node);
        let (success, failure) = (self.block([]), self.block([]));
        let failed = self.differs(&subject, SUCCESS_VARIANT);
        self.fork(failed, failure, success);
        (subject, [success, failure])
    }

    fn take_success(&mut self, node: NodeId, subject: &Place) -> Val {
        self.take(
            node,
            &subject.part(self.plan, SUCCESS_VARIANT, 0),
            Taking::Ordinary,
        )
    }

    /// An `Unwrap`, an `Unpack`, or an `Is` that is known to hold.
    pub(super) fn take_apart(&mut self, node: NodeId) {
        let subject = self.subject(node);
        let pattern = match self.graph.op(node) {
            Op::Unpack => node,
            _ => self.graph.inputs(node)[1],
        };
        if self.graph.op(node) == Op::Unwrap {
            let differs = self.differs(&subject, self.variant_of(pattern));
            self.fail_if(differs, Export::FailPattern, &[]);
        }
        self.settle(Point::Chosen(node, 0));
        self.bind_parts(&subject, pattern);
    }

    /// Evaluates the first input of a node into a place, unless it is in one.
    pub(super) fn subject(&mut self, user: NodeId) -> Place {
        let (input, place) = (
            self.graph.inputs(user)[0],
            Place::of_subject(self.plan, user),
        );
        if place.root == user {
            let value = self.value(input);
            self.define(user, value);
        } else {
            self.stop(input);
        }
        place
    }

    pub(super) fn bind_parts(&mut self, subject: &Place, pattern: NodeId) {
        for (binder, part) in subject.bound_parts(self.plan, pattern) {
            if !self.lives().is_unused(binder) {
                let value = self.take(binder, &part, Taking::Ordinary);
                self.define(binder, value);
                self.settle(Point::Defined(binder));
            }
        }
    }

    pub(super) fn variant_of(&self, pattern: NodeId) -> u32 {
        match self.graph.op(pattern) {
            Op::Pattern(variant) => variant,
            op => unreachable!("{op:?} needs no test"),
        }
    }

    fn tag(&mut self, sum: &Place) -> Value {
        if self.plan.has_cell(sum.ty) {
            let object = self.peek(sum).only();
            return self.load(Area::Headers, I32, object, offset_of!(Header, tag));
        }
        // The tag of a flat sum is its first byte.
        self.peek(&Place {
            ty: TypeId::BOOL,
            ..sum.clone()
        })
        .only()
    }

    pub(super) fn differs(&mut self, sum: &Place, variant: u32) -> Value {
        let tag = self.tag(sum);
        self.builder
            .ins()
            .icmp_imm_u(IntCC::NotEqual, tag, i64::from(variant))
    }
}
