//! Lists. Reading, `with` and `push` are inline; the rest is the runtime's.

use super::instructions::{Area, Likelihood, WORD};
use super::{Emitter, Val};
use crate::symbol::{Routine, Symbol};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I8;
use cranelift_codegen::ir::{InstBuilder, Value};
use resid_graph::{Builtin, Check, NodeId, TypeId};
use resid_runtime::abi::Export;
use resid_runtime::layout::List;
use std::mem::offset_of;

impl Emitter<'_, '_> {
    fn element_type(&self, list: TypeId) -> TypeId {
        self.graph.types.part(list, 0, 0)
    }

    pub(super) fn list_len(&mut self, list: &Val) -> Value {
        self.load(Area::Lists, WORD, list.only(), offset_of!(List, len))
    }

    fn set_list_len(&mut self, list: &Val, len: Value) {
        self.store(Area::Lists, len, list.only(), offset_of!(List, len));
    }

    fn element_address(&mut self, list: &Val, index: Value) -> Value {
        let stride = self.plan.layouts[self.element_type(list.ty)].size;
        let data = self.load(Area::Lists, WORD, list.only(), offset_of!(List, data));
        let distance = match stride.is_power_of_two() {
            true => self
                .builder
                .ins()
                .ishl_imm_u(index, i64::from(stride.ilog2())),
            false => self.builder.ins().imul_imm_u(index, i64::from(stride)),
        };
        self.builder.ins().iadd(data, distance)
    }

    /// The element at an index that is in bounds. It stays the list's.
    pub(super) fn list_element(&mut self, list: &Val, index: Value) -> Val {
        let address = self.element_address(list, index);
        self.load_value(self.element_type(list.ty), address, 0)
    }

    fn check_bounds(&mut self, node: NodeId, list: &Val, index: Value) {
        if !self.graph.is_discharged(node, Check::Bounds) {
            let len = self.list_len(list);
            let is_outside = self
                .builder
                .ins()
                .icmp(IntCC::UnsignedGreaterThanOrEqual, index, len);
            self.fail_if(is_outside, Export::FailIndex, &[index, len]);
        }
    }

    /// Each element is stored as soon as it is known, so that a long literal needs few registers.
    pub(super) fn list_literal(&mut self, node: NodeId) -> Val {
        let (ty, inputs) = (self.graph.ty(node), self.graph.inputs(node));
        let stride = self.plan.layouts[self.element_type(ty)].size;
        let is_counted = self.plan.is_counted(self.element_type(ty));
        let (descriptor, count) = (self.descriptor(ty), self.word(inputs.len() as i64));
        let list = Val::owned(ty, self.call_runtime(Export::ListNew, &[descriptor, count]));
        self.holding(&list, |emitter| {
            for (position, &input) in (0..).zip(inputs) {
                let element = emitter.owned_value(input);
                emitter.store_value(
                    &element,
                    list.only(),
                    size_of::<List>() as u32 + position * stride,
                );
                // Should a later element leave the function, this one is released with the list.
                if is_counted {
                    let len = emitter.word(i64::from(position) + 1);
                    emitter.set_list_len(&list, len);
                }
            }
        });
        let len = self.word(inputs.len() as i64);
        self.set_list_len(&list, len);
        list
    }

    pub(super) fn list_builtin(&mut self, node: NodeId, builtin: Builtin, values: &[Val]) -> Val {
        let (ty, list) = (self.graph.ty(node), &values[0]);
        let (export, arguments) = match (builtin, &values[1..]) {
            (Builtin::ListLen, []) => return Val::owned(ty, [self.list_len(list)]),
            (Builtin::ListIndex, [index]) => {
                self.check_bounds(node, list, index.only());
                return self.list_element(list, index.only());
            }
            (Builtin::ListWith, [index, element]) => {
                self.check_bounds(node, list, index.only());
                return self.replace_element(list, index.only(), element);
            }
            (Builtin::ListPush, [element]) => return self.push_element(list, element),
            (Builtin::ListSum, []) => {
                let export = if ty == TypeId::FLOAT {
                    Export::ListSumFloat
                } else {
                    Export::ListSumInt
                };
                return Val::owned(ty, self.call_runtime(export, &list.leaves));
            }
            (Builtin::ListSlice, [from, to]) => (Export::ListSlice, vec![from.only(), to.only()]),
            (Builtin::ListConcat, [other]) => (Export::ListConcat, vec![other.only()]),
            (Builtin::ListFill, [from, count, element]) => (
                Export::ListFill,
                vec![from.only(), count.only(), self.spill(0, element)],
            ),
            (Builtin::ListGrow, [count, element]) => {
                (Export::ListGrow, vec![count.only(), self.spill(0, element)])
            }
            (Builtin::ListContains, [element]) => {
                (Export::ListContains, vec![self.spill(0, element)])
            }
            (Builtin::ListReverse, []) => (Export::ListReverse, Vec::new()),
            _ => unreachable!("{builtin:?} is not for lists"),
        };
        self.call_on_collection(ty, export, list, &arguments)
    }

    /// Calls a function of the runtime that takes a collection, its type and further arguments.
    pub(super) fn call_on_collection(
        &mut self,
        result: TypeId,
        export: Export,
        collection: &Val,
        further: &[Value],
    ) -> Val {
        let arguments = [
            &[collection.only(), self.descriptor(collection.ty)],
            further,
        ]
        .concat();
        Val::owned(result, self.call_runtime(export, &arguments))
    }

    /// The same list or, if the condition holds, an unshared one with room for so many more.
    fn reserve_if(&mut self, condition: Value, list: &Val, extra: i64) -> Val {
        let reserved = self.amend(condition, Likelihood::Rare, &list.leaves, |emitter| {
            let extra = emitter.word(extra);
            emitter
                .call_on_collection(list.ty, Export::ListReserve, list, &[extra])
                .leaves
        });
        Val::owned(list.ty, reserved)
    }

    fn replace_element(&mut self, list: &Val, index: Value, element: &Val) -> Val {
        let is_shared = self.is_shared(list.only());
        let list = self.reserve_if(is_shared, list, 0);
        let address = self.element_address(&list, index);
        let old = self.load_value(element.ty, address, 0);
        self.store_value(element, address, 0);
        self.discard(&Val {
            is_owned: true,
            ..old
        });
        list
    }

    fn push_element(&mut self, list: &Val, element: &Val) -> Val {
        let len = self.list_len(list);
        let capacity = self.load(Area::Lists, WORD, list.only(), offset_of!(List, capacity));
        let is_full = self.builder.ins().icmp(IntCC::Equal, len, capacity);
        let is_shared = self.is_shared(list.only());
        let needs_room = self.builder.ins().bor(is_full, is_shared);
        let list = self.reserve_if(needs_room, list, 1);
        let address = self.element_address(&list, len);
        self.store_value(element, address, 0);
        let len = self.builder.ins().iadd_imm_u(len, 1);
        self.set_list_len(&list, len);
        list
    }

    pub(super) fn sort(&mut self, node: NodeId, list: &Val, reverse: bool) -> Val {
        let comparator = match self.graph.def(node) {
            Some(_) => self.address(Symbol::Routine(Routine::Callback(self.plan.callee(node)))),
            None => self.word(0),
        };
        let reverse = self.bits(I8, reverse.into());
        self.call_on_collection(list.ty, Export::ListSort, list, &[comparator, reverse])
    }
}
