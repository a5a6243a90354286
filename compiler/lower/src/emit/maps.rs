//! Maps and sets, which are the runtime's.

use super::{Emitter, Val};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{InstBuilder, Value};
use resid_graph::{Builtin, FAILURE_VARIANT, NodeId, Op, SUCCESS_VARIANT, TypeId};
use resid_runtime::abi::Export;
use resid_runtime::layout::Map;
use std::mem::offset_of;

impl Emitter<'_, '_> {
    pub(super) fn map_literal(&mut self, node: NodeId) -> Val {
        let stride = if self.graph.op(node) == Op::Map { 2 } else { 1 };
        let mut map = Val::owned(self.graph.ty(node), self.call_runtime(Export::MapNew, &[]));
        for entry in self.graph.inputs(node).chunks(stride) {
            let depth = self.depth();
            self.hold(&map);
            let mut parts = Vec::new();
            for &input in entry {
                let part = self.owned_value(input);
                self.hold(&part);
                parts.push(part);
            }
            self.let_go(depth);
            map = self.insert(&map, &parts[0], parts.get(1));
        }
        map
    }

    pub(super) fn insert(&mut self, map: &Val, key: &Val, value: Option<&Val>) -> Val {
        let key = self.spill(0, key);
        let value = match value {
            Some(value) => self.spill(1, value),
            None => self.word(0),
        };
        self.call_on_collection(map.ty, Export::MapInsert, map, &[key, value])
    }

    /// The address of a key's value, or null.
    fn find(&mut self, map: &Val, key: &Val) -> Value {
        let key = self.spill(0, key);
        self.call_on_collection(TypeId::INT, Export::MapFind, map, &[key])
            .only()
    }

    fn get(&mut self, option: TypeId, map: &Val, key: &Val) -> Val {
        let address = self.find(map, key);
        let (present, absent) = (self.block([]), self.block([]));
        let done = self.block(self.registers(option));
        self.fork(address, present, absent);

        self.enter(present);
        let value = self.load_value(self.plan.member(option, SUCCESS_VARIANT, 0).ty, address, 0);
        let value = self.own(value);
        let some = self.aggregate(option, SUCCESS_VARIANT, &[value]);
        self.jump(done, &some.leaves);

        self.enter(absent);
        let none = self.aggregate(option, FAILURE_VARIANT, &[]);
        self.jump(done, &none.leaves);
        Val::owned(option, self.enter(done))
    }

    pub(super) fn map_builtin(&mut self, ty: TypeId, builtin: Builtin, values: &[Val]) -> Val {
        let map = &values[0];
        let (export, arguments) = match (builtin, &values[1..]) {
            (Builtin::MapLen, []) => {
                return self.load_value(ty, map.only(), offset_of!(Map, len) as u32);
            }
            (Builtin::MapGet, [key]) => return self.get(ty, map, key),
            (Builtin::MapContains, [key]) => {
                let address = self.find(map, key);
                return Val::owned(
                    ty,
                    [self.builder.ins().icmp_imm_u(IntCC::NotEqual, address, 0)],
                );
            }
            (Builtin::MapInsert, [key, value @ ..]) => return self.insert(map, key, value.first()),
            (Builtin::MapRemove, [key]) => (Export::MapRemove, Some(self.spill(0, key))),
            (Builtin::MapKeys, []) => (Export::MapKeys, None),
            (Builtin::MapValues, []) => (Export::MapValues, None),
            (Builtin::SetUnion, [other]) => (Export::SetUnion, Some(other.only())),
            (Builtin::SetIntersection, [other]) => (Export::SetIntersection, Some(other.only())),
            (Builtin::SetDifference, [other]) => (Export::SetDifference, Some(other.only())),
            _ => unreachable!("{builtin:?} is not for maps"),
        };
        self.call_on_collection(ty, export, map, arguments.as_slice())
    }
}
