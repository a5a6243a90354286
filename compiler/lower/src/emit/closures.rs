//! Closure objects: making one, and unpacking it when its code starts.

use super::instructions::Area;
use super::{Emitter, Val};
use crate::symbol::{Datum, Routine, Symbol};
use cranelift_codegen::ir::Value;
use resid_graph::NodeId;
use resid_runtime::layout::Closure;
use std::mem::offset_of;

impl Emitter<'_, '_> {
    pub(super) fn make_closure(&mut self, node: NodeId, captures: &[Val]) -> Val {
        let (graph, code) = (self.graph, self.plan.callee(node));
        let (ty, body) = (graph.ty(node), self.plan.closure_body(code));
        let mut stored = Vec::new();
        for (&capture, value) in graph.captures(code).iter().zip(captures) {
            match graph.value(capture) {
                Some(_) => self.discard(value),
                None => stored.push(value),
            }
        }
        if stored.is_empty() {
            let object = self.datum(Datum::BareClosure(code));
            return Val {
                is_owned: false,
                ..Val::owned(ty, [object])
            };
        }
        let object = self.allocate(body.size, code.0);
        let start = self.address(Symbol::Routine(Routine::Resid(code)));
        self.store(Area::Other, start, object, offset_of!(Closure, code));
        let shape = self.datum(Datum::ClosureShape(code));
        self.store(Area::Other, shape, object, offset_of!(Closure, shape));
        for (member, value) in body.members.iter().zip(stored) {
            self.store_value(value, object, member.offset);
        }
        Val::owned(ty, [object])
    }

    pub(super) fn define_captures(&mut self, code: NodeId, closure: Value) {
        let body = self.plan.closure_body(code);
        for (capture, member) in self
            .plan
            .unknown(self.graph.captures(code))
            .zip(body.members)
        {
            let value = self.load_value(member.ty, closure, member.offset);
            let value = self.own(value);
            self.define(capture, value);
        }
        self.release_closure(closure);
    }

    /// Every closure is freed by its own shape, so any closure type describes it.
    fn release_closure(&mut self, closure: Value) {
        let ty = self
            .plan
            .any_closure_type
            .expect("the program has a closure");
        self.discard(&Val::owned(ty, [closure]));
    }
}
