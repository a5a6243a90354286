//! Entering and leaving functions: calls, jumps in tail position, inlining, and results.
//!
//! Arguments are the leaves of the parameters that are not known, after the closure if there is one.
//! A closure owns its object and all of its arguments.

use super::holding::{Path, Taking};
use super::instructions::{Area, Likelihood, WORD};
use super::{Emitter, Leaves, Val};
use crate::arch::{self, RESULT_REGISTERS};
use crate::ownership::{Lives, Place, Point};
use crate::symbol::{Routine, Symbol};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{
    AbiParam, Block, FuncRef, Inst, InstBuilder, SigRef, Signature, Value,
};
use cranelift_codegen::isa::CallConv;
use resid_graph::{NodeId, Op, TypeId};
use resid_runtime::abi::{self, Export};
use resid_runtime::layout::{Closure, Control};
use std::mem::offset_of;

/// A function whose body is being written.
pub(super) struct Activation<'g> {
    function: NodeId,
    lives: &'g Lives,
    /// Takes the arguments of a new round, if a jump may come back to it.
    head: Option<Block>,
    /// How much its callers hold.
    depth: usize,
    /// The block that takes its result, if it has been inlined other than in tail position.
    exit: Option<Block>,
}

/// Code to call.
#[derive(Clone, Copy)]
enum Callee {
    Direct(FuncRef),
    Closure(SigRef, Value),
}

/// The function's own side.
impl<'g> Emitter<'g, '_> {
    fn activation(&self) -> &Activation<'g> {
        self.activations.last().expect("nodes run in a function")
    }

    pub(super) fn lives(&self) -> &'g Lives {
        self.activation().lives
    }

    pub(super) fn current_function(&self) -> NodeId {
        self.activation().function
    }

    pub(super) fn result_type(&self) -> TypeId {
        self.graph.ty(self.current_function())
    }

    /// Starts the first block of a function that has this signature, and gives the arguments.
    pub(super) fn begin(&mut self, signature: Signature) -> Leaves {
        let entry = self.block(signature.params.iter().map(|param| param.value_type));
        self.builder.func.signature = signature;
        self.enter(entry)
    }

    pub(super) fn function(&mut self, function: NodeId) {
        self.builder.set_srcloc(arch::location(function));
        let arguments = self.begin(self.signature_of(function));
        self.activate(function, &arguments, None);
    }

    /// Writes a function's body, which control leaves for good.
    fn activate(&mut self, function: NodeId, arguments: &[Value], exit: Option<Block>) {
        let (mut arguments, mut head) = (Leaves::from(arguments), None);
        if self
            .plan
            .may_be_jumped_to(function, self.activations.is_empty())
        {
            let (block, params) = self.begin_rounds(&arguments);
            (head, arguments) = (Some(block), params);
        }
        let (lives, depth) = (self.plan.lives(function), self.depth());
        self.activations.push(Activation {
            function,
            lives,
            head,
            depth,
            exit,
        });
        self.define_formals(function, &arguments);
        self.tick();
        self.return_value(Some(self.graph.body(function)));
        self.activations.pop();
        self.let_go(depth);
    }

    fn define_formals(&mut self, function: NodeId, arguments: &[Value]) {
        let (plan, graph) = (self.plan, self.graph);
        let mut arguments = arguments.iter().copied();
        if graph.op(function) == Op::ClosureCode {
            let closure = arguments.next().expect("the closure comes first");
            self.define_captures(function, closure);
        }
        for param in plan.unknown(graph.params(function)) {
            let ty = graph.ty(param);
            let leaves = arguments
                .by_ref()
                .take(plan.layouts[ty].leaves.len())
                .collect();
            self.define(
                param,
                Val {
                    ty,
                    leaves,
                    is_owned: plan.demands.is_owned(param),
                },
            );
        }
        for formal in plan.unknown(graph.formals(function)) {
            self.settle(Point::Defined(formal));
        }
    }

    /// Counts a moment of the run, for a debugger that goes backwards.
    pub(super) fn tick(&mut self) {
        if !self.is_debug() {
            return;
        }
        let control = self.address(Symbol::Variable(abi::CONTROL));
        let left = self.load(Area::Other, WORD, control, offset_of!(Control, countdown));
        let left = self.builder.ins().iadd_imm_s(left, -1);
        self.store(Area::Other, left, control, offset_of!(Control, countdown));
        let is_due = self.builder.ins().icmp_imm_u(IntCC::Equal, left, 0);
        self.amend(is_due, Likelihood::Rare, &[], |emitter| {
            emitter.call_keeping_registers(Symbol::Export(Export::Trap));
            Leaves::new()
        });
    }

    pub(super) fn return_value(&mut self, result: Option<NodeId>) {
        let stored = result.and_then(|node| Some((node, Place::read_by(self.plan, node)?)));
        let value = match stored {
            Some((node, place)) => {
                self.stop(node);
                self.take(node, &place, Taking::OnLeaving)
            }
            None => result.map_or(Val::void(), |node| self.value(node)),
        };
        self.leave(value);
    }

    /// Leaves the innermost activation with a result.
    pub(super) fn leave(&mut self, result: Val) {
        let ty = self.result_type();
        let result = Val {
            ty,
            ..self.own_as(ty, result)
        };
        // A body that ends without its result ends in an abort, or in an endless loop.
        if self.is_reachable && result.leaves.len() == self.registers(ty).count() {
            self.clean_up_and_return(self.activation().depth, &result);
        } else {
            self.cut_off();
        }
        self.dead_end();
    }

    /// Ends the block by giving the caller its result.
    pub(super) fn hand_back(&mut self, result: &Val) {
        if let Some(exit) = self.activation().exit {
            return self.jump(exit, &result.leaves);
        }
        let result = &self.end_cut(result.clone());
        if self.returns_in_registers(result.ty) {
            self.builder.ins().return_(&result.leaves);
        } else {
            let buffer = self.address(Symbol::Variable(abi::RESULTS));
            self.store_value(result, buffer, 0);
            self.builder.ins().return_(&[]);
        }
    }

    /// Debuggers look for a result of several leaves in the runtime's buffer.
    fn returns_in_registers(&self, ty: TypeId) -> bool {
        let words = |register: cranelift_codegen::ir::Type| register.bytes().div_ceil(WORD.bytes());
        match self.is_debug() {
            true => self.registers(ty).count() <= 1,
            false => self.registers(ty).map(words).sum::<u32>() <= RESULT_REGISTERS,
        }
    }

    fn signature(&self, params: impl Iterator<Item = TypeId>, result: TypeId) -> Signature {
        let returned = self
            .registers(result)
            .filter(|_| self.returns_in_registers(result));
        Signature {
            params: params
                .flat_map(|ty| self.registers(ty))
                .map(AbiParam::new)
                .collect(),
            returns: returned.map(AbiParam::new).collect(),
            call_conv: CallConv::Tail,
        }
    }

    fn signature_of(&self, function: NodeId) -> Signature {
        let graph = self.graph;
        let closure = (graph.op(function) == Op::ClosureCode).then_some(TypeId::INT);
        let params = self
            .plan
            .unknown(graph.params(function))
            .map(|param| graph.ty(param));
        self.signature(closure.into_iter().chain(params), graph.ty(function))
    }
}

/// The caller's side.
impl Emitter<'_, '_> {
    pub(super) fn call(&mut self, node: NodeId) -> Val {
        let (plan, graph) = (self.plan, self.graph);
        let ty = graph.ty(node);
        let is_jump = plan.is_jump(self.activation().function, node);
        let taking = if is_jump {
            Taking::OnLeaving
        } else {
            Taking::Ordinary
        };
        let operands = self.operands(node, taking);
        let function = (graph.op(node) == Op::Call).then(|| plan.callee(node));
        let mut passed = operands.values.clone();
        if let Some(function) = function {
            let mut params = graph.params(function).iter();
            passed.retain(|_| {
                params
                    .next()
                    .is_some_and(|&param| graph.value(param).is_none())
            });
        }
        if !is_jump {
            let result = self.call_and_return(function, &passed, ty);
            self.finish(&operands);
            return result;
        }
        self.finish(&operands);
        self.clean_up(self.activation().depth);
        self.jump_to(function, &passed, ty);
        let leaves: Leaves = self
            .registers(ty)
            .map(|register| self.bits(register, 0))
            .collect();
        Val {
            ty,
            leaves,
            is_owned: false,
        }
    }

    /// Calls a function or, without one, the closure that is the first value.
    pub(super) fn call_and_return(
        &mut self,
        function: Option<NodeId>,
        values: &[Val],
        ty: TypeId,
    ) -> Val {
        let arguments = flatten(values);
        if let Some(function) = function.filter(|&function| self.decide_to_inline(function)) {
            let (exit, path): (Block, Path) = (self.meeting(self.registers(ty)), self.path());
            self.activate(function, &arguments, Some(exit));
            self.cut_off();
            return Val::owned(ty, self.enter_from(&path, exit));
        }
        self.sharings += 1;
        let call = match self.callee(function, values, ty) {
            Callee::Direct(function) => self.builder.ins().call(function, &arguments),
            Callee::Closure(signature, code) => self
                .builder
                .ins()
                .call_indirect(signature, code, &arguments),
        };
        let result = self.result_of(call, ty);
        // Otherwise all the returns of a deep recursion would be one moment to a debugger.
        let caller = self.activations.last().map(|it| it.function);
        if let Some((caller, callee)) = caller.zip(function)
            && self.graph.checked(caller) == self.graph.checked(callee)
        {
            self.tick();
        }
        result
    }

    fn result_of(&mut self, call: Inst, ty: TypeId) -> Val {
        if self.returns_in_registers(ty) {
            return Val::owned(ty, self.builder.inst_results(call).to_vec());
        }
        let buffer = self.address(Symbol::Variable(abi::RESULTS));
        Val {
            is_owned: true,
            ..self.load_value(ty, buffer, 0)
        }
    }

    /// Gives the place of the innermost activation, which holds nothing any more, to a call.
    fn jump_to(&mut self, function: Option<NodeId>, values: &[Val], ty: TypeId) {
        let (arguments, exit) = (flatten(values), self.activation().exit);
        let mut outer = self.activations.iter();
        let active = outer.find(|outer| outer.exit == exit && Some(outer.function) == function);
        if let Some(head) = active.and_then(|active| active.head) {
            self.jump(head, &arguments);
        } else if let Some(function) = function.filter(|&function| self.decide_to_inline(function))
        {
            self.activate(function, &arguments, exit);
            self.cut_off();
        } else if let Some(exit) = exit {
            let result = self.call_and_return(function, values, ty);
            self.jump(exit, &result.leaves);
        } else {
            match self.callee(function, values, ty) {
                Callee::Direct(function) => self.builder.ins().return_call(function, &arguments),
                Callee::Closure(signature, code) => self
                    .builder
                    .ins()
                    .return_call_indirect(signature, code, &arguments),
            };
        }
        self.dead_end();
    }

    fn decide_to_inline(&mut self, function: NodeId) -> bool {
        let is_active = self
            .activations
            .iter()
            .any(|outer| outer.function == function);
        let total = self
            .plan
            .inlining_cost(function)
            .map(|cost| self.inlined_nodes + cost);
        match total {
            Some(total)
                if total <= self.plan.inlining_budget() && !is_active && self.is_reachable =>
            {
                self.inlined_nodes = total;
                true
            }
            _ => false,
        }
    }

    fn callee(&mut self, function: Option<NodeId>, values: &[Val], ty: TypeId) -> Callee {
        if let Some(function) = function {
            let symbol = Symbol::Routine(Routine::Resid(function));
            return Callee::Direct(self.import(symbol, |emitter| emitter.signature_of(function)));
        }
        let signature = self.signature(values.iter().map(|value| value.ty), ty);
        let code = self.load(
            Area::Other,
            WORD,
            values[0].only(),
            offset_of!(Closure, code),
        );
        Callee::Closure(self.builder.import_signature(signature), code)
    }
}

fn flatten(values: &[Val]) -> Vec<Value> {
    values
        .iter()
        .flat_map(|value| value.leaves.iter().copied())
        .collect()
}
