//! Maps and sets, which are the runtime's.

use super::writer::{Val, WORD, Writer};
use super::{counts, objects};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{InstBuilder, Value};
use resid_graph::layout::Storage;
use resid_graph::{Builtin, FAILURE_VARIANT, SUCCESS_VARIANT, TypeId};
use resid_runtime::abi::Export;
use resid_runtime::layout::Map;
use std::mem::offset_of;

/// The runtime's functions to find and to place a key that is passed as itself, if it has such.
fn by_value(code: &Writer, key: &Val) -> Option<(Export, Export)> {
    let layout = &code.plan.layouts[key.ty];
    match (layout.storage, layout.width) {
        (Storage::Int | Storage::UInt, 64) => Some((Export::MapFindWord, Export::MapPlaceWord)),
        (Storage::Str | Storage::Bytes, _) => Some((Export::MapFindText, Export::MapPlaceText)),
        _ => None,
    }
}

pub(super) fn insert(code: &mut Writer, map: &Val, key: &Val, value: Option<&Val>) -> Val {
    let Some(((_, place), value)) = by_value(code, key)
        .zip(value)
        .filter(|_| code.has_fast_paths)
    else {
        return insert_by_address(code, map, key, value);
    };
    let (other, done) = (code.cold_block(), code.block([WORD]));
    let is_read_only = counts::is_read_only(code, map.only());
    code.divert_if_any(&[is_read_only], other);
    let address = code
        .call_on_collection(TypeId::INT, place, map, &key.leaves)
        .only();
    let old = code.load_value(value.ty, address, 0);
    code.store_value(value, address, 0);
    for (position, leaf) in code.plan.pointers(value.ty) {
        objects::release(code, old.leaves[position], leaf.ty, true);
    }
    code.jump(done, &map.leaves);

    code.enter(other);
    let updated = insert_by_address(code, map, key, Some(value));
    code.jump(done, &updated.leaves);
    Val::new(map.ty, code.enter(done))
}

fn insert_by_address(code: &mut Writer, map: &Val, key: &Val, value: Option<&Val>) -> Val {
    let key = code.spill(0, key);
    let value = match value {
        Some(value) => code.spill(1, value),
        None => code.word(0),
    };
    code.call_on_collection(map.ty, Export::MapInsert, map, &[key, value])
}

/// The address of a key's value, or null.
fn find(code: &mut Writer, map: &Val, key: &Val) -> Value {
    let (export, key) = match by_value(code, key) {
        Some((find, _)) => (find, key.only()),
        None => (Export::MapFind, code.spill(0, key)),
    };
    code.call_on_collection(TypeId::INT, export, map, &[key])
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
