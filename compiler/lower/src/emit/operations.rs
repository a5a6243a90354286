//! Sends the op of a node to the module that writes it.

use super::lists::Lists;
use super::writer::{Leaves, Val, Writer};
use super::{convert, maps, numbers, objects, text};
use crate::symbol::{Routine, Symbol};
use cranelift_codegen::ir::InstBuilder;
use cranelift_codegen::ir::types::I8;
use resid_graph::layout::Storage;
use resid_graph::{BinaryOp, Builtin, FAILURE_VARIANT, NodeId, Op, SUCCESS_VARIANT, TypeId};
use resid_runtime::abi::Export;
use smallvec::smallvec;

pub(super) fn apply(
    code: &mut Writer,
    lists: &mut Lists,
    node: NodeId,
    values: &[Val],
    is_checked: bool,
) -> Leaves {
    let plan = code.plan;
    let ty = plan.graph.ty(node);
    match (plan.graph.op(node), values) {
        (Op::Unary(op), [value]) => numbers::unary(code, op, value).leaves,
        (Op::Binary(op), [a, b]) if op.is_comparison() => {
            smallvec![numbers::compare(code, op, a, b)]
        }
        (Op::Binary(BinaryOp::Add), [text, piece]) if plan.is_text(text.ty) => {
            code.call_runtime(Export::Append, &[text.only(), piece.only()])
        }
        (Op::Binary(op), [a, b]) => numbers::arithmetic(code, node, op, [a, b], is_checked).leaves,
        (Op::Convert, [value]) => convert::convert(code, value, ty, is_checked).leaves,
        (Op::Builtin(it), _) => builtin(code, lists, it, values, ty, is_checked),
        (Op::Field(index), [record]) => objects::field(code, record, index as usize).leaves,
        (Op::MakeClosure, _) => smallvec![objects::closure(code, plan.callee(node), values)],
        (Op::Sort { reverse }, [list]) => sort(code, node, list, reverse).leaves,
        (Op::Spawn, [closure]) => spawn(code, ty, closure),
        (Op::Constraint, [holds, message]) => {
            let fails = code.builder.ins().bxor_imm_u(holds.only(), 1);
            code.fail_if(fails, Export::Abort, &message.leaves);
            Leaves::new()
        }
        (op, _) => unreachable!("{node} is {op:?} of {} inputs", values.len()),
    }
}

fn builtin(
    code: &mut Writer,
    lists: &mut Lists,
    builtin: Builtin,
    values: &[Val],
    ty: TypeId,
    is_checked: bool,
) -> Leaves {
    match builtin {
        Builtin::Sqrt => smallvec![code.builder.ins().sqrt(values[0].only())],
        Builtin::StrLen | Builtin::StrCharAt | Builtin::ByteLen => {
            smallvec![text::read_text(code, builtin, values)]
        }
        Builtin::AppendChar => text::append_char(code, values),
        Builtin::Append | Builtin::AppendByte => code.call_builtin(builtin, values),
        _ if builtin.signature().is_some() => code.call_builtin(builtin, values),
        _ => match code.plan.layouts[values[0].ty].storage {
            Storage::List => lists.builtin(code, builtin, values, ty, is_checked).leaves,
            Storage::Map | Storage::Set => maps::map_builtin(code, ty, builtin, values).leaves,
            _ => numbers::number_builtin(code, ty, builtin, values).leaves,
        },
    }
}

fn sort(code: &mut Writer, node: NodeId, list: &Val, reverse: bool) -> Val {
    let comparator = match code.plan.graph.def(node) {
        Some(_) => code.address(Symbol::Routine(Routine::Callback(code.plan.callee(node)))),
        None => code.word(0),
    };
    let reverse = code.bits(I8, reverse.into());
    code.call_on_collection(list.ty, Export::ListSort, list, &[comparator, reverse])
}

/// Gives a `Result` of this type.
fn spawn(code: &mut Writer, ty: TypeId, closure: &Val) -> Leaves {
    let [success, error] =
        [SUCCESS_VARIANT, FAILURE_VARIANT].map(|tag| code.plan.member(ty, tag, 0).ty);
    let thunk = code.address(Symbol::Routine(Routine::Region(success)));
    let out = code.scratch(0, success);
    let message = code.ask_runtime(Export::Catch, &[thunk, closure.only(), out]);
    let (aborted, returned) = (code.cold_block(), code.block([]));
    let done = code.block(code.registers(ty));
    code.fork(message, aborted, returned);

    code.enter(aborted);
    let error = objects::build(code, error, 0, &[Val::new(TypeId::STR, [message])]);
    let result = objects::build(code, ty, FAILURE_VARIANT, &[error]);
    code.jump(done, &result.leaves);

    code.enter(returned);
    let value = code.load_value(success, out, 0);
    let result = objects::build(code, ty, SUCCESS_VARIANT, &[value]);
    code.jump(done, &result.leaves);
    code.enter(done)
}
