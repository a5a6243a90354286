//! Calls of the runtime, those that abort included.

use super::{Area, WORD, block_arguments};
use crate::emit::{Emitter, Leaves};
use crate::symbol::Symbol;
use cranelift_codegen::ir::condcodes::{CondCode, IntCC};
use cranelift_codegen::ir::types::{F32, F64, I8, I128};
use cranelift_codegen::ir::{
    AbiParam, Block, ExtFuncData, FuncRef, InstBuilder, InstructionData, Signature, Value,
};
use cranelift_codegen::isa::CallConv;
use resid_runtime::abi::{self, Export, Slot};
use resid_runtime::layout::Fault;
use std::mem::offset_of;

/// The size of each of `Fault::operands`.
const FAULT_CELL_SIZE: usize = size_of::<u128>();

fn export_signature(export: Export) -> Signature {
    let param = |slot| match slot {
        Slot::Void | Slot::Never => None,
        Slot::Bool => Some(AbiParam::new(I8)),
        Slot::Int128 => Some(AbiParam::new(I128)),
        Slot::Float32 => Some(AbiParam::new(F32)),
        Slot::Float => Some(AbiParam::new(F64)),
        _ => Some(AbiParam::new(WORD)),
    };
    let extended = |param: AbiParam| {
        if param.value_type == I8 {
            param.uext()
        } else {
            param
        }
    };
    Signature {
        params: export
            .params()
            .iter()
            .copied()
            .filter_map(param)
            .map(extended)
            .collect(),
        returns: param(export.result()).into_iter().collect(),
        call_conv: CallConv::SystemV,
    }
}

impl<'g> Emitter<'g, '_> {
    pub(in crate::emit) fn import(
        &mut self,
        symbol: Symbol<'g>,
        signature: impl FnOnce(&Self) -> Signature,
    ) -> FuncRef {
        if let Some(&function) = self.imports.functions.get(&symbol) {
            return function;
        }
        let signature = signature(self);
        let (name, signature) = (self.name(symbol), self.builder.import_signature(signature));
        let data = ExtFuncData {
            name,
            signature,
            colocated: true,
            patchable: false,
        };
        let function = self.builder.import_function(data);
        self.imports.functions.insert(symbol, function);
        function
    }

    pub(in crate::emit) fn call_keeping_registers(&mut self, symbol: Symbol<'g>) {
        let function = self.import(symbol, |_| Signature::new(CallConv::PreserveAll));
        self.builder.ins().call(function, &[]);
    }

    /// Gives the result, if there is one.
    pub(in crate::emit) fn call_runtime(&mut self, export: Export, arguments: &[Value]) -> Leaves {
        let function = self.import(Symbol::Export(export), |_| export_signature(export));
        let call = self.builder.ins().call(function, arguments);
        self.builder.inst_results(call).into()
    }

    pub(in crate::emit) fn ask_runtime(&mut self, export: Export, arguments: &[Value]) -> Value {
        self.call_runtime(export, arguments)[0]
    }

    /// Calls a function that never returns if the condition is not zero.
    pub(in crate::emit) fn fail_if(
        &mut self,
        condition: Value,
        export: Export,
        arguments: &[Value],
    ) {
        let passed = self.block([]);
        if self.is_debug() {
            // The call's own address tells a debugger which node failed.
            let failed = self.cold_block();
            self.fork_to_failure(condition, failed, &[], passed);
            self.enter(failed);
            self.save_fault();
            self.call_runtime(export, arguments);
            self.cut_off();
        } else {
            let failed = self.shared_failure(export);
            self.fork_to_failure(condition, failed, arguments, passed);
        }
        self.enter(passed);
    }

    /// Cranelift allocates registers for a branch's first target after all that follows its second.
    /// So a failure that needs values comes second, or they would stay live to the function's end.
    fn fork_to_failure(&mut self, fails: Value, failed: Block, arguments: &[Value], passed: Block) {
        if arguments.is_empty() && self.faulting.is_empty() {
            return self.fork(fails, failed, passed);
        }
        let flow = &self.builder.func.dfg;
        let passes = match flow.value_def(fails).inst().map(|it| flow.insts[it]) {
            Some(InstructionData::IntCompare {
                cond, args: [a, b], ..
            }) => self.builder.ins().icmp(cond.complement(), a, b),
            _ => self.builder.ins().icmp_imm_u(IntCC::Equal, fails, 0),
        };
        let arguments: Vec<_> = block_arguments(arguments).collect();
        self.builder
            .ins()
            .brif(passes, passed, &[], failed, &arguments);
    }

    fn shared_failure(&mut self, export: Export) -> Block {
        if let Some(&(_, block)) = self.imports.failures.iter().find(|it| it.0 == export) {
            return block;
        }
        let block = self.block(export.params().iter().map(|_| WORD));
        self.builder.set_cold_block(block);
        self.imports.failures.push((export, block));
        block
    }

    fn save_fault(&mut self) {
        if self.faulting.is_empty() {
            return;
        }
        let fault = self.address(Symbol::Variable(abi::FAULT));
        let node = self.word(i64::from(self.builder.srcloc().bits()) + 1);
        self.store(Area::Other, node, fault, offset_of!(Fault, node));
        for (position, operand) in self.faulting.clone().iter().enumerate() {
            let layout = &self.plan.layouts[operand.ty];
            if layout.bodies.is_empty() && !layout.is_boxed() {
                let offset = offset_of!(Fault, operands) + position * FAULT_CELL_SIZE;
                self.store_value(operand, fault, offset as u32);
            }
        }
    }
}
