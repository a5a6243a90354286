//! Calls of the runtime, those that abort included.

use super::{Area, Leaves, Val, WORD, Writer};
use crate::arch;
use crate::symbol::{Routine, Symbol};
use cranelift_codegen::ir::condcodes::{CondCode, IntCC};
use cranelift_codegen::ir::types::{F32, F64, I8, I128};
use cranelift_codegen::ir::{
    AbiParam, Block, ExtFuncData, FuncRef, InstBuilder, InstructionData, Signature, Value,
};
use cranelift_codegen::isa::CallConv;
use resid_graph::{Builtin, TypeId};
use resid_runtime::abi::{self, Export, Slot};
use resid_runtime::layout::Fault;
use std::mem::offset_of;

/// The size of each of `Fault::operands`.
const FAULT_CELL_SIZE: usize = size_of::<u128>();
const FAULT_CELLS: usize = 3;

/// Whether a function is known never to end in an abort that can be caught.
fn is_safe(export: Export) -> bool {
    use Export::*;
    matches!(
        export,
        Allocate
            | Free
            | Release
            | Append
            | AppendInt
            | AppendChar
            | TextEqual
            | TextCompare
            | StrLen
            | StrCharAt
            | StrSlice
            | MapFind
            | MapFindWord
            | MapFindText
            | MapPlaceWord
            | MapPlaceText
            | MapInsert
            | ListSlice
            | ListConcat
    )
}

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

impl<'g> Writer<'g, '_> {
    pub fn import(
        &mut self,
        symbol: Symbol<'g>,
        signature: impl FnOnce(&Self) -> Signature,
    ) -> FuncRef {
        if let Some(&function) = self.functions.get(&symbol) {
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
        self.functions.insert(symbol, function);
        function
    }

    pub fn call_keeping_registers(&mut self, symbol: Symbol<'g>) {
        let function = self.import(symbol, |_| Signature::new(CallConv::PreserveAll));
        self.builder.ins().call(function, &[]);
    }

    /// Calls a slow path, which finds its arguments in the runtime's buffer and leaves its results
    /// there. Fixed registers for them would cost the fast path moves.
    pub fn call_aside(&mut self, routine: Routine, arguments: [Value; 2]) {
        let buffer = self.address(Symbol::Variable(abi::RESULTS));
        for (position, argument) in arguments.into_iter().enumerate() {
            self.store(
                Area::Other,
                argument,
                buffer,
                position * WORD.bytes() as usize,
            );
        }
        self.call_keeping_registers(Symbol::Routine(routine));
    }

    /// The first words in that buffer.
    pub fn buffered_words<const COUNT: usize>(&mut self) -> [Value; COUNT] {
        let buffer = self.address(Symbol::Variable(abi::RESULTS));
        std::array::from_fn(|at| self.load(Area::Other, WORD, buffer, at * WORD.bytes() as usize))
    }

    /// Gives the result, if there is one.
    pub fn call_runtime(&mut self, export: Export, arguments: &[Value]) -> Leaves {
        if !is_safe(export) {
            self.save_loose();
        }
        let function = self.import(Symbol::Export(export), |_| export_signature(export));
        let call = self.builder.ins().call(function, arguments);
        self.builder.inst_results(call).into()
    }

    pub fn ask_runtime(&mut self, export: Export, arguments: &[Value]) -> Value {
        self.call_runtime(export, arguments)[0]
    }

    /// Calls a function of the runtime that takes a collection, its type and further arguments.
    pub fn call_on_collection(
        &mut self,
        result: TypeId,
        export: Export,
        collection: &Val,
        further: &[Value],
    ) -> Val {
        let first = [collection.only(), self.descriptor(collection.ty)];
        Val::new(
            result,
            self.call_runtime(export, &[&first, further].concat()),
        )
    }

    /// Calls the runtime's function of the builtin's name.
    pub fn call_builtin(&mut self, builtin: Builtin, values: &[Val]) -> Leaves {
        let export = Export::named(&builtin.symbol()).expect("the runtime has this builtin");
        let params = builtin.signature().map_or(&[][..], |it| it.params);
        let mut arguments = Leaves::new();
        for (position, value) in values.iter().enumerate() {
            arguments.push(value.only());
            if params
                .get(position)
                .is_some_and(|it| it.alternative().is_some())
            {
                let is_alternative = self.plan.graph.types.is_alternative(value.ty);
                arguments.push(self.builder.ins().iconst(I8, i64::from(is_alternative)));
            }
        }
        self.call_runtime(export, &arguments)
    }

    /// Comes before any call that may abort.
    pub fn save_loose(&mut self) {
        for (pointer, slot) in self.stakes.loose.clone() {
            let address = self.slot_address(slot, 0);
            self.store(Area::Other, pointer, address, 0);
        }
    }

    /// Calls a function that never returns if the condition is not zero.
    pub fn fail_if(&mut self, condition: Value, export: Export, arguments: &[Value]) {
        let passed = self.fork_to_failure(condition, !arguments.is_empty());
        self.fail(export, arguments, passed);
    }

    /// The same for the flag that an addition, a subtraction or a multiplication has just set.
    pub fn fail_on_overflow(&mut self, flag: Value) {
        let own = self.builder.srcloc();
        if !self.is_debug() {
            self.builder.set_srcloc(arch::overflow_branch());
        }
        let passed = self.fork_to_failure(flag, false);
        self.builder.set_srcloc(own);
        self.fail(Export::FailOverflow, &[], passed);
    }

    /// The same for an index that is not below a length.
    pub fn fail_unless_below(&mut self, index: Value, len: Value) {
        let is_outside = (self.builder.ins()).icmp(IntCC::UnsignedGreaterThanOrEqual, index, len);
        if self.is_debug() {
            return self.fail_if(is_outside, Export::FailIndex, &[index, len]);
        }
        let passed = self.fork_to_failure(is_outside, true);
        self.save_loose();
        self.call_aside(Routine::FailIndex, [index, len]);
        self.cut_off();
        self.enter(passed);
    }

    /// Each check has a call of its own, whose address tells which node failed.
    fn fail(&mut self, export: Export, arguments: &[Value], passed: Block) {
        self.save_fault();
        self.call_runtime(export, arguments);
        self.cut_off();
        self.enter(passed);
    }

    /// Goes on in a new block for a failure, and gives the one for passing.
    fn fork_to_failure(&mut self, fails: Value, has_arguments: bool) -> Block {
        let (passed, failed) = (self.block([]), self.cold_block());
        if has_arguments || self.stakes.fault.is_some() || !self.stakes.loose.is_empty() {
            self.divert(fails, failed, passed);
        } else {
            self.fork(fails, failed, passed);
        }
        self.enter(failed);
        passed
    }

    /// Cranelift allocates registers for a branch's first target after all that follows its second.
    /// So a failure that needs values comes second, or they would stay live to the function's end.
    fn divert(&mut self, fails: Value, failed: Block, passed: Block) {
        let flow = &self.builder.func.dfg;
        let passes = match flow.value_def(fails).inst().map(|it| flow.insts[it]) {
            Some(InstructionData::IntCompare {
                cond, args: [a, b], ..
            }) => self.builder.ins().icmp(cond.complement(), a, b),
            _ => self.builder.ins().icmp_imm_u(IntCC::Equal, fails, 0),
        };
        self.fork(passes, passed, failed);
    }

    fn save_fault(&mut self) {
        let Some((node, operands)) = self.stakes.fault.clone() else {
            return;
        };
        let fault = self.address(Symbol::Variable(abi::FAULT));
        let node = self.word(i64::from(node.0) + 1);
        self.store(Area::Other, node, fault, offset_of!(Fault, node));
        for (position, operand) in operands.iter().enumerate().take(FAULT_CELLS) {
            let layout = &self.plan.layouts[operand.ty];
            if layout.bodies.is_empty() && !layout.is_boxed() {
                let offset = offset_of!(Fault, operands) + position * FAULT_CELL_SIZE;
                self.store_value(operand, fault, offset as u32);
            }
        }
    }
}
