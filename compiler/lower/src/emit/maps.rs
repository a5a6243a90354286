//! Maps and sets, which are the runtime's.

use super::objects;
use super::writer::{Val, Writer};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{InstBuilder, Value};
use resid_graph::{Builtin, FAILURE_VARIANT, SUCCESS_VARIANT, TypeId};
use resid_runtime::abi::Export;
use resid_runtime::layout::Map;
use std::mem::offset_of;

pub(super) fn insert(code: &mut Writer, map: &Val, key: &Val, value: Option<&Val>) -> Val {
    let key = code.spill(0, key);
    let value = match value {
        Some(value) => code.spill(1, value),
        None => code.word(0),
    };
    code.call_on_collection(map.ty, Export::MapInsert, map, &[key, value])
}

/// The address of a key's value, or null.
fn find(code: &mut Writer, map: &Val, key: &Val) -> Value {
    let key = code.spill(0, key);
    code.call_on_collection(TypeId::INT, Export::MapFind, map, &[key])
        .only()
}

fn get(code: &mut Writer, option: TypeId, map: &Val, key: &Val) -> Val {
    let address = find(code, map, key);
    let (present, absent) = (code.block([]), code.block([]));
    let done = code.block(code.registers(option));
    code.fork(address, present, absent);

    code.enter(present);
    let value = code.load_value(code.plan.member(option, SUCCESS_VARIANT, 0).ty, address, 0);
    objects::retain_all(code, &value);
    let some = objects::build(code, option, SUCCESS_VARIANT, &[value]);
    code.jump(done, &some.leaves);

    code.enter(absent);
    let none = objects::build(code, option, FAILURE_VARIANT, &[]);
    code.jump(done, &none.leaves);
    Val::new(option, code.enter(done))
}

pub(super) fn map_builtin(code: &mut Writer, ty: TypeId, builtin: Builtin, values: &[Val]) -> Val {
    let map = &values[0];
    let (export, arguments) = match (builtin, &values[1..]) {
        (Builtin::MapLen, []) => {
            return code.load_value(ty, map.only(), offset_of!(Map, len) as u32);
        }
        (Builtin::MapGet, [key]) => return get(code, ty, map, key),
        (Builtin::MapContains, [key]) => {
            let address = find(code, map, key);
            return Val::new(
                ty,
                [code.builder.ins().icmp_imm_u(IntCC::NotEqual, address, 0)],
            );
        }
        (Builtin::MapInsert, [key, value @ ..]) => return insert(code, map, key, value.first()),
        (Builtin::MapRemove, [key]) => (Export::MapRemove, Some(code.spill(0, key))),
        (Builtin::MapKeys, []) => (Export::MapKeys, None),
        (Builtin::MapValues, []) => (Export::MapValues, None),
        (Builtin::SetUnion, [other]) => (Export::SetUnion, Some(other.only())),
        (Builtin::SetIntersection, [other]) => (Export::SetIntersection, Some(other.only())),
        (Builtin::SetDifference, [other]) => (Export::SetDifference, Some(other.only())),
        _ => unreachable!("{builtin:?} is not for maps"),
    };
    code.call_on_collection(ty, export, map, arguments.as_slice())
}
