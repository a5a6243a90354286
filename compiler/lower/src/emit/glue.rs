//! The functions that stand between Resid code and the runtime, and the calls that use them.

use super::instructions::{Area, WORD};
use super::{Emitter, Leaves, Val};
use crate::symbol::{Routine, Symbol};
use cranelift_codegen::ir::{AbiParam, InstBuilder, Signature, Value};
use cranelift_codegen::isa::CallConv;
use resid_graph::{FAILURE_VARIANT, NodeId, SUCCESS_VARIANT, TypeId};
use resid_runtime::abi::{self, Export};

impl Emitter<'_, '_> {
    /// Begins a C function of so many words, which returns one.
    fn begin_thunk(&mut self, params: usize) -> Leaves {
        self.begin(Signature {
            params: vec![AbiParam::new(WORD); params],
            returns: vec![AbiParam::new(WORD)],
            call_conv: CallConv::SystemV,
        })
    }

    fn end_thunk(&mut self, result: Option<Value>) {
        let result = result.unwrap_or_else(|| self.word(0));
        self.builder.ins().return_(&[result]);
        self.dead_end();
    }

    pub(super) fn entry_thunk(&mut self, function: NodeId) {
        self.begin_thunk(0);
        let status = self.call_and_return(Some(function), &[], self.graph.ty(function));
        self.end_thunk(status.leaves.first().copied());
    }

    pub(super) fn callback_thunk(&mut self, function: NodeId) {
        let params = self.graph.params(function);
        let mut arguments = Vec::new();
        for (&param, address) in params.iter().zip(self.begin_thunk(params.len())) {
            let value = self.load_value(self.graph.ty(param), address, 0);
            arguments.push(if self.plan.demands.is_owned(param) {
                self.own(value)
            } else {
                value
            });
        }
        let result = self.call_and_return(Some(function), &arguments, self.graph.ty(function));
        self.end_thunk(Some(result.only()));
    }

    pub(super) fn region_thunk(&mut self, ty: TypeId) {
        let arguments = self.begin_thunk(2);
        let closure = Val::owned(TypeId::INT, [arguments[0]]);
        let result = self.call_and_return(None, &[closure], ty);
        self.store_value(&result, arguments[1], 0);
        self.end_thunk(None);
    }

    /// Takes a list and an index as `ListElement` does, and leaves the address in the runtime's buffer.
    pub(super) fn element_routine(&mut self) {
        let arguments = self.begin_list_routine();
        let address = self.ask_runtime(Export::ListElement, &arguments);
        self.end_list_routine(address);
    }

    /// The same for `ListPlace`, which leaves the list there, and then the address.
    pub(super) fn place_routine(&mut self, ty: TypeId) {
        let arguments = self.begin_list_routine();
        let buffer = self.address(Symbol::Variable(abi::RESULTS));
        let out = self
            .builder
            .ins()
            .iadd_imm_u(buffer, i64::from(WORD.bytes()));
        let list = Val::owned(ty, [arguments[0]]);
        let list = self.call_on_collection(ty, Export::ListPlace, &list, &[arguments[1], out]);
        self.end_list_routine(list.only());
    }

    /// The arguments come in the buffer too, since fixed registers would cost the fast path moves.
    fn begin_list_routine(&mut self) -> Leaves {
        self.begin(Signature::new(CallConv::PreserveAll));
        self.buffered_words(2)
    }

    fn buffered_words(&mut self, count: usize) -> Leaves {
        let buffer = self.address(Symbol::Variable(abi::RESULTS));
        let offsets = (0..count).map(|position| position * WORD.bytes() as usize);
        offsets
            .map(|offset| self.load(Area::Other, WORD, buffer, offset))
            .collect()
    }

    fn end_list_routine(&mut self, result: Value) {
        let buffer = self.address(Symbol::Variable(abi::RESULTS));
        self.store(Area::Other, result, buffer, 0);
        self.builder.ins().return_(&[]);
        self.dead_end();
    }

    /// Calls one of those two, and gives so many words from the buffer.
    pub(super) fn call_list_routine(
        &mut self,
        routine: Routine,
        list: &Val,
        index: Value,
        results: usize,
    ) -> Leaves {
        let buffer = self.address(Symbol::Variable(abi::RESULTS));
        self.store(Area::Other, list.only(), buffer, 0);
        self.store(Area::Other, index, buffer, WORD.bytes() as usize);
        self.call_keeping_registers(Symbol::Routine(routine));
        self.buffered_words(results)
    }

    /// Gives a `Result` of this type.
    pub(super) fn spawn(&mut self, ty: TypeId, closure: &Val) -> Val {
        let [success, error] =
            [SUCCESS_VARIANT, FAILURE_VARIANT].map(|tag| self.plan.member(ty, tag, 0).ty);
        let thunk = self.address(Symbol::Routine(Routine::Region(success)));
        let out = self.scratch(0, success);
        let message = self.ask_runtime(Export::Catch, &[thunk, closure.only(), out]);
        let (aborted, returned) = (self.cold_block(), self.block([]));
        let done = self.block(self.registers(ty));
        self.fork(message, aborted, returned);

        self.enter(aborted);
        let error = self.aggregate(error, 0, &[Val::owned(TypeId::STR, [message])]);
        let result = self.aggregate(ty, FAILURE_VARIANT, &[error]);
        self.jump(done, &result.leaves);

        self.enter(returned);
        let value = self.load_value(success, out, 0);
        let result = self.aggregate(ty, SUCCESS_VARIANT, &[value]);
        self.jump(done, &result.leaves);
        Val::owned(ty, self.enter(done))
    }
}
