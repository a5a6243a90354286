//! Lists. Reading, `with` and `push` are inline; the rest is the runtime's.

use super::instructions::{Area, WORD, register};
use super::list_facts::Index;
use super::number_facts::Origin;
use super::{Emitter, Val};
use crate::symbol::{Routine, Symbol};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I8;
use cranelift_codegen::ir::{InstBuilder, Value};
use resid_graph::{Builtin, Check, NodeId, Range, TypeId};
use resid_runtime::abi::Export;
use resid_runtime::layout::List;
use smallvec::smallvec;
use std::mem::offset_of;

impl Emitter<'_, '_> {
    pub(super) fn element_type(&self, list: TypeId) -> TypeId {
        self.graph.types.part(list, 0, 0)
    }

    pub(super) fn list_len(&mut self, list: &Val) -> Value {
        if let Some(len) = self.cuts.len(list.only()) {
            return len;
        }
        let known = self.findings.lists.of(list.only()).len;
        let len = known
            .unwrap_or_else(|| self.load(Area::Lists, WORD, list.only(), offset_of!(List, len)));
        if known.is_none() {
            self.note_origin(len, Origin::Within(Range::ANY_LENGTH));
        }
        *self.findings.lists.of(list.only()).len.insert(len)
    }

    fn list_data(&mut self, list: &Val) -> Value {
        let known = self.findings.lists.of(list.only()).data;
        let data = known
            .unwrap_or_else(|| self.load(Area::Lists, WORD, list.only(), offset_of!(List, data)));
        *self.findings.lists.of(list.only()).data.insert(data)
    }

    pub(super) fn set_list_len(&mut self, list: &Val, len: Value) {
        self.store(Area::Lists, len, list.only(), offset_of!(List, len));
        self.findings.lists.of(list.only()).len = Some(len);
    }

    fn element_address(&mut self, list: &Val, index: Value) -> Value {
        let stride = self.plan.layouts[self.element_type(list.ty)].size;
        let data = self.list_data(list);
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
        let list = &Val::owned(list.ty, [self.cuts.whole(list.only())]);
        let (ty, position) = (self.element_type(list.ty), self.position(index));
        let address = self.element_address(list, index);
        // Moving a part out of an element changes it behind the back of the facts.
        if self.plan.is_counted(ty) {
            return self.load_value(ty, address, 0);
        }
        let leaves = self.plan.layouts[ty].leaves.iter().map(|leaf| {
            let known = self
                .findings
                .lists
                .of(list.only())
                .leaf(position, leaf.offset);
            known.unwrap_or_else(|| {
                let loaded = self.load(
                    Area::Other,
                    register(leaf.scalar),
                    address,
                    leaf.offset as usize,
                );
                self.findings
                    .lists
                    .of(list.only())
                    .note_load(position, leaf.offset, loaded);
                loaded
            })
        });
        Val::owned(ty, leaves)
    }

    fn position(&self, index: Value) -> Index {
        self.constant_bits(index)
            .map_or(Index::Register(index), Index::Constant)
    }

    fn check_bounds(&mut self, node: NodeId, list: &Val, index: Value) {
        let len = self.list_len(list);
        self.fail_unless_below(node, index, len);
    }

    pub(super) fn fail_unless_below(&mut self, node: NodeId, index: Value, len: Value) {
        if !self.graph.is_discharged(node, Check::Bounds) && !self.is_index(index, len) {
            let is_outside = self
                .builder
                .ins()
                .icmp(IntCC::UnsignedGreaterThanOrEqual, index, len);
            self.fail_if(is_outside, Export::FailIndex, &[index, len]);
        }
        self.assume_index(index, len);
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
            (Builtin::ListSlice, [from, to]) => {
                match self.begin_cut(list, from.only(), to.only()) {
                    Some(prefix) => return prefix,
                    None => (Export::ListSlice, vec![from.only(), to.only()]),
                }
            }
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
        self.sharings += 1;
        let arguments = [
            &[collection.only(), self.descriptor(collection.ty)],
            further,
        ]
        .concat();
        Val::owned(result, self.call_runtime(export, &arguments))
    }

    /// The same list or, if any condition holds, an unshared one with room for so many more.
    fn reserve_if(&mut self, conditions: &[Value], list: &Val, extra: i64) -> Val {
        let reserved = self.amend_if_any(conditions, &list.leaves, |emitter| {
            let extra = emitter.word(extra);
            smallvec![emitter.call_reserve(list, extra)]
        });
        let mut facts = self.findings.lists.of(list.only()).clone();
        (facts.data, facts.unshared_at) = (None, Some(self.sharings));
        *self.findings.lists.of(reserved[0]) = facts;
        Val::owned(list.ty, reserved)
    }

    fn is_known_unshared(&mut self, list: &Val) -> bool {
        self.findings.lists.of(list.only()).unshared_at == Some(self.sharings)
    }

    pub(super) fn replace_element(&mut self, list: &Val, index: Value, element: &Val) -> Val {
        let mut list = list.clone();
        if !self.is_known_unshared(&list) {
            let is_shared = self.is_shared(list.only());
            list = self.reserve_if(&[is_shared], &list, 0);
        }
        let address = self.element_address(&list, index);
        if self.plan.is_counted(element.ty) {
            let old = self.load_value(element.ty, address, 0);
            self.discard(&Val {
                is_owned: true,
                ..old
            });
            self.store_value(element, address, 0);
            return list;
        }
        let position = self.position(index);
        for (leaf, &part) in self.plan.layouts[element.ty]
            .leaves
            .iter()
            .zip(&element.leaves)
        {
            let facts = self.findings.lists.of(list.only());
            if facts.leaf(position, leaf.offset) != Some(part) {
                facts.note_store(position, leaf.offset, part);
                self.store(Area::Other, part, address, leaf.offset as usize);
            }
        }
        list
    }

    pub(super) fn push_element(&mut self, list: &Val, element: &Val) -> Val {
        let len = self.list_len(list);
        let capacity = self.load(Area::Lists, WORD, list.only(), offset_of!(List, capacity));
        let mut obstacles = vec![self.builder.ins().icmp(IntCC::Equal, len, capacity)];
        if !self.is_known_unshared(list) {
            obstacles.push(self.is_shared(list.only()));
        }
        let list = self.reserve_if(&obstacles, list, 1);
        let address = self.element_address(&list, len);
        self.store_value(element, address, 0);
        let longer = self.builder.ins().iadd_imm_u(len, 1);
        let Range { low, high } = self.range(len);
        let range = Range::new(low + 1, high + 1).limited_to(Range::ANY_LENGTH);
        self.note_origin(longer, Origin::Within(range));
        self.set_list_len(&list, longer);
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
