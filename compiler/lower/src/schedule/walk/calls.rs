//! Entering and leaving functions: calls, jumps in tail position, inlining, and results.
//!
//! Arguments are the parameters that are not known, after the closure if there is one. A closure
//! owns its object and all of its arguments.

use super::{Activation, Walk};
use crate::ownership::{Place, Point};
use crate::schedule::steps::{Action, BlockId, Callee, Exit, Value};
use crate::schedule::variables::Taking;
use resid_graph::{NodeId, Op, TypeId};
use smallvec::smallvec;
use std::mem::replace;

/// The function's own side.
impl Walk<'_> {
    pub(super) fn function(&mut self, function: NodeId) {
        let entry = self.block_for_arguments(function);
        let arguments = self.frame.steps.enter(entry, true);
        self.body(arguments);
    }

    fn block_for_arguments(&mut self, function: NodeId) -> BlockId {
        let (graph, demands) = (self.graph, &self.ownership.demands);
        let types = self.plan.argument_types(function);
        let closure = (graph.op(function) == Op::ClosureCode).then_some(true);
        let params = self.plan.unknown(graph.params(function));
        let are_owned = closure
            .into_iter()
            .chain(params.map(|it| demands.is_owned(it)));
        self.frame.steps.block(types.zip(are_owned))
    }

    /// Walks the body of the running function, which control leaves for good.
    fn body(&mut self, mut arguments: Vec<Value>) {
        let function = self.running.function;
        if self
            .plan
            .may_be_jumped_to(function, self.callers.is_empty())
        {
            let head = self.block_for_arguments(function);
            self.frame.jump(head, arguments);
            arguments = self.frame.enter(head);
            self.running.head = Some(head);
        }
        self.define_formals(arguments);
        self.for_debuggers(Action::Tick);
        self.return_value(Some(self.graph.body(function)));
    }

    fn define_formals(&mut self, arguments: Vec<Value>) {
        let (plan, graph, function) = (self.plan, self.graph, self.running.function);
        let (frame, variables) = (&mut self.frame, &mut self.running.variables);
        let mut arguments = arguments.into_iter();
        if graph.op(function) == Op::ClosureCode {
            let closure = arguments.next().expect("the closure comes first");
            let members = plan.closure_body(function).members;
            for (capture, member) in plan.unknown(graph.captures(function)).zip(members) {
                let read = Action::Read(smallvec![member.offset]);
                let value = frame.steps.find(read, [closure.lent()], member.ty);
                let value = frame.steps.own(value);
                variables.define(frame, capture, value);
            }
            frame.steps.discard(&closure);
        }
        for (param, value) in plan.unknown(graph.params(function)).zip(arguments) {
            let ty = graph.ty(param);
            variables.define(frame, param, Value { ty, ..value });
        }
        for formal in plan.unknown(graph.formals(function)) {
            variables.settle(frame, Point::Defined(formal), formal);
        }
    }

    pub(super) fn result_type(&self) -> TypeId {
        self.graph.ty(self.running.function)
    }

    pub(super) fn return_value(&mut self, result: Option<NodeId>) {
        let stored = result.and_then(|node| Some((node, Place::read_by(self.plan, node)?)));
        let value = match stored {
            Some((node, place)) => {
                self.stop(node);
                self.take(node, &place, Taking::OnLeaving)
            }
            None => result.map_or(Value::void(), |node| self.value(node)),
        };
        self.leave(value);
    }

    /// Leaves the running function with a result.
    pub(super) fn leave(&mut self, result: Value) {
        let ty = self.result_type();
        let result = self.own_as(ty, result);
        // A body that ends without its result ends in an abort, or in an endless loop.
        if result.leaves.len() != self.plan.layouts[ty].leaves.len() {
            return self.frame.end(Exit::Unreachable);
        }
        self.frame.clean_up(self.running.variables.depth);
        let result = Value { ty, ..result };
        match self.running.exit {
            Some(exit) => self.frame.jump(exit, [result]),
            None => self.frame.end(Exit::Return(result)),
        }
    }
}

/// The caller's side.
impl Walk<'_> {
    pub(super) fn call(&mut self, node: NodeId) -> Value {
        let (plan, graph, ty) = (self.plan, self.graph, self.graph.ty(node));
        let is_jump = plan.is_jump(self.running.function, node);
        let taking = match is_jump {
            true => Taking::OnLeaving,
            false => Taking::Ordinary,
        };
        let operands = self.operands(node, taking);
        let values = operands.values.iter().cloned();
        let (callee, arguments) = if graph.op(node) == Op::Call {
            let function = plan.callee(node);
            let all = graph.params(function).iter().zip(values);
            let passed = all.filter(|(param, _)| graph.value(**param).is_none());
            (Callee::Function(function), passed.map(|it| it.1).collect())
        } else {
            (Callee::Closure, values.collect())
        };
        if !is_jump {
            let result = self.call_and_return(callee, arguments, ty);
            self.finish(&operands);
            return result;
        }
        self.finish(&operands);
        self.frame.clean_up(self.running.variables.depth);
        self.jump_to(callee, arguments, ty);
        self.frame.steps.fresh(ty, false)
    }

    fn call_and_return(&mut self, callee: Callee, arguments: Vec<Value>, ty: TypeId) -> Value {
        if let Some(function) = self.decide_to_inline(callee) {
            let exit = self.frame.steps.block([(ty, true)]);
            self.inline(function, arguments, Some(exit));
            return self.frame.enter_with_value(exit);
        }
        let result = self.frame.steps.make(Action::Call(callee), arguments, ty);
        // Otherwise all the returns of a deep recursion would be one moment to a debugger.
        if let Callee::Function(function) = callee
            && self.graph.checked(self.running.function) == self.graph.checked(function)
        {
            self.for_debuggers(Action::Tick);
        }
        result
    }

    /// Gives the place of the running function, which holds nothing any more, to a call.
    fn jump_to(&mut self, callee: Callee, arguments: Vec<Value>, ty: TypeId) {
        let exit = self.running.exit;
        let is_target =
            |it: &&Activation| it.exit == exit && Callee::Function(it.function) == callee;
        let head = self.activations().find(is_target).and_then(|it| it.head);
        if let Some(head) = head {
            self.frame.jump(head, arguments);
        } else if let Some(function) = self.decide_to_inline(callee) {
            self.inline(function, arguments, exit);
        } else if let Some(exit) = exit {
            let result = self.frame.steps.make(Action::Call(callee), arguments, ty);
            self.frame.jump(exit, [result]);
        } else {
            self.frame.end(Exit::TailCall(callee, arguments, ty));
        }
    }

    fn activations(&self) -> impl Iterator<Item = &Activation<'_>> {
        self.callers.iter().chain([&self.running])
    }

    fn decide_to_inline(&mut self, callee: Callee) -> Option<NodeId> {
        let Callee::Function(function) = callee else {
            return None;
        };
        let is_into_itself = self.callers.is_empty() && self.running.function == function;
        let total = self.inlined_nodes + self.plan.inlining_cost(function, is_into_itself)?;
        let is_active =
            !is_into_itself && self.activations().any(|outer| outer.function == function);
        if total > self.plan.inlining_budget() || is_active || !self.frame.steps.is_reachable() {
            return None;
        }
        self.inlined_nodes = total;
        Some(function)
    }

    fn inline(&mut self, function: NodeId, arguments: Vec<Value>, exit: Option<BlockId>) {
        let (site, depth) = (self.frame.steps.site, self.frame.depth());
        let callee = Activation {
            exit,
            ..Activation::new(self.ownership, function, depth)
        };
        self.callers.push(replace(&mut self.running, callee));
        self.frame.steps.enter_inlined(function);
        self.body(arguments);
        self.frame.steps.site = site;
        self.running = self.callers.pop().expect("it was pushed above");
        self.frame.let_go(depth);
    }
}
