//! The functions through which the runtime calls Resid code. They hold nothing across a call.

use super::writer::{Leaves, Val, WORD, Writer};
use super::{calls, freeing, list_routines, objects};
use crate::ownership::Ownership;
use crate::schedule::Callee;
use crate::symbol::Routine;
use cranelift_codegen::ir::{AbiParam, InstBuilder, Signature, Value};
use cranelift_codegen::isa::CallConv;
use resid_graph::{NodeId, TypeId};

pub(super) fn write(code: &mut Writer, ownership: &Ownership, routine: Routine) {
    let result = match routine {
        Routine::Resid(_) => unreachable!("a function of the program has a schedule"),
        Routine::Entry(function) => {
            begin(code, 0);
            call(code, function, &[])
        }
        Routine::Callback(function) => callback(code, ownership, function),
        Routine::Region(ty) => {
            let arguments = begin(code, 2);
            // Any type that is one word will do.
            let closure = Val::new(TypeId::INT, [arguments[0]]);
            let result = calls::call(code, Callee::Closure, &[closure], ty);
            code.store_value(&result, arguments[1], 0);
            None
        }
        Routine::Place(ty) => return list_routines::write_place(code, ty),
        Routine::Rearrange(ty) => return list_routines::write_slow_path(code, ty, true),
        Routine::Free(ty) => return freeing::write(code, ty),
        Routine::FailIndex => return list_routines::write_failure(code),
        Routine::Element(ty) => return list_routines::write_slow_path(code, ty, false),
    };
    let result = result.unwrap_or_else(|| code.word(0));
    code.builder.ins().return_(&[result]);
}

/// Begins a C function of so many words, which returns one.
fn begin(code: &mut Writer, params: usize) -> Leaves {
    code.begin(Signature {
        params: vec![AbiParam::new(WORD); params],
        returns: vec![AbiParam::new(WORD)],
        call_conv: CallConv::SystemV,
    })
}

fn call(code: &mut Writer, function: NodeId, arguments: &[Val]) -> Option<Value> {
    let ty = code.plan.graph.ty(function);
    let result = calls::call(code, Callee::Function(function), arguments, ty);
    result.leaves.first().copied()
}

fn callback(code: &mut Writer, ownership: &Ownership, function: NodeId) -> Option<Value> {
    let graph = code.plan.graph;
    let (params, mut arguments) = (graph.params(function), Vec::new());
    for (&param, address) in params.iter().zip(begin(code, params.len())) {
        let value = code.load_value(graph.ty(param), address, 0);
        if ownership.demands.is_owned(param) {
            objects::retain_all(code, &value);
        }
        arguments.push(value);
    }
    call(code, function, &arguments)
}
