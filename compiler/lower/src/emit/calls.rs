//! The convention by which Resid functions call each other and give their results.

use super::writer::{Area, Leaves, Val, WORD, Writer};
use crate::arch::RESULT_REGISTERS;
use crate::schedule::Callee;
use crate::symbol::{Routine, Symbol};
use cranelift_codegen::ir::{AbiParam, FuncRef, InstBuilder, SigRef, Signature, Type, Value};
use cranelift_codegen::isa::CallConv;
use resid_graph::{NodeId, TypeId};
use resid_runtime::abi;
use resid_runtime::layout::Closure;
use std::mem::offset_of;

/// Debuggers look for a result of several leaves in the runtime's buffer.
fn returns_in_registers(code: &Writer, ty: TypeId) -> bool {
    let words = |register: Type| register.bytes().div_ceil(WORD.bytes());
    match code.is_debug() {
        true => code.registers(ty).count() <= 1,
        false => code.registers(ty).map(words).sum::<u32>() <= RESULT_REGISTERS,
    }
}

fn signature(code: &Writer, params: impl Iterator<Item = TypeId>, result: TypeId) -> Signature {
    let params = params.flat_map(|ty| code.registers(ty));
    let returned = code
        .registers(result)
        .filter(|_| returns_in_registers(code, result));
    Signature {
        params: params.map(AbiParam::new).collect(),
        returns: returned.map(AbiParam::new).collect(),
        call_conv: CallConv::Tail,
    }
}

pub(super) fn signature_of(code: &Writer, function: NodeId) -> Signature {
    signature(
        code,
        code.plan.argument_types(function),
        code.plan.graph.ty(function),
    )
}

/// Code to call.
enum Target {
    Direct(FuncRef),
    Indirect(SigRef, Value),
}

fn target(code: &mut Writer, callee: Callee, arguments: &[Val], result: TypeId) -> Target {
    if let Callee::Function(function) = callee {
        let symbol = Symbol::Routine(Routine::Resid(function));
        return Target::Direct(code.import(symbol, |code| signature_of(code, function)));
    }
    let signature = signature(code, arguments.iter().map(|value| value.ty), result);
    let start = code.load(
        Area::Other,
        WORD,
        arguments[0].only(),
        offset_of!(Closure, code),
    );
    Target::Indirect(code.builder.import_signature(signature), start)
}

pub(super) fn flatten(values: &[Val]) -> Leaves {
    values
        .iter()
        .flat_map(|value| &value.leaves)
        .copied()
        .collect()
}

pub(super) fn call(code: &mut Writer, callee: Callee, arguments: &[Val], result: TypeId) -> Val {
    code.save_loose();
    let leaves = flatten(arguments);
    let call = match target(code, callee, arguments, result) {
        Target::Direct(function) => code.builder.ins().call(function, &leaves),
        Target::Indirect(signature, start) => {
            code.builder.ins().call_indirect(signature, start, &leaves)
        }
    };
    if returns_in_registers(code, result) {
        return Val::new(result, code.builder.inst_results(call).iter().copied());
    }
    let buffer = code.address(Symbol::Variable(abi::RESULTS));
    code.load_value(result, buffer, 0)
}

/// Ends the block with a call that takes over the frame.
pub(super) fn tail_call(code: &mut Writer, callee: Callee, arguments: &[Val], result: TypeId) {
    let leaves = flatten(arguments);
    match target(code, callee, arguments, result) {
        Target::Direct(function) => code.builder.ins().return_call(function, &leaves),
        Target::Indirect(signature, start) => code
            .builder
            .ins()
            .return_call_indirect(signature, start, &leaves),
    };
}

/// Ends the block by giving the caller its result.
pub(super) fn hand_back(code: &mut Writer, result: &Val) {
    if returns_in_registers(code, result.ty) {
        code.builder.ins().return_(&result.leaves);
    } else {
        let buffer = code.address(Symbol::Variable(abi::RESULTS));
        code.store_value(result, buffer, 0);
        code.builder.ins().return_(&[]);
    }
}
