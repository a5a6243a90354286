//! Lists. Reading, `with` and `push` are inline; the rest is the runtime's.

use super::instructions::{Area, WORD};
use super::list_facts::Index;
use super::number_facts::Origin;
use super::{Emitter, Leaves, Val};
use crate::symbol::{Routine, Symbol};
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::types::I8;
use cranelift_codegen::ir::{InstBuilder, Value};
use resid_graph::{Builtin, Check, NodeId, Range, TypeId};
use resid_runtime::abi::Export;
use resid_runtime::layout::List;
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

    fn list_field(&mut self, list: &Val, offset: usize) -> Value {
        self.load(Area::Lists, WORD, list.only(), offset)
    }

    /// Only for a whole list.
    pub(super) fn set_list_len(&mut self, list: &Val, len: Value) {
        for offset in [offset_of!(List, len), offset_of!(List, direct)] {
            self.store(Area::Lists, len, list.only(), offset);
        }
        self.findings.lists.of(list.only()).len = Some(len);
    }

    fn element_address(&mut self, list: &Val, data: Value, index: Value) -> Value {
        let stride = self.plan.layouts[self.element_type(list.ty)].size;
        let distance = match stride.is_power_of_two() {
            true => self
                .builder
                .ins()
                .ishl_imm_u(index, i64::from(stride.ilog2())),
            false => self.builder.ins().imul_imm_u(index, i64::from(stride)),
        };
        self.builder.ins().iadd(data, distance)
    }

    /// With a node, the index is checked as that node's. One below `direct` is in bounds.
    fn load_element(&mut self, list: &Val, index: Value, checked: Option<NodeId>) -> Val {
        let ty = self.element_type(list.ty);
        // One load can take the arithmetic for its address in, but of several some may be unused.
        let is_single = self.plan.layouts[ty].leaves.len() == 1;
        let fetch = |emitter: &mut Self, address| match is_single {
            true => emitter.load_value(ty, address, 0).only(),
            false => address,
        };
        let (near, far) = (self.block([]), self.cold_block());
        let direct = self.list_field(list, offset_of!(List, direct));
        let is_near = self
            .builder
            .ins()
            .icmp(IntCC::UnsignedLessThan, index, direct);
        self.fork(is_near, near, far);

        self.enter(near);
        let data = self.list_field(list, offset_of!(List, data));
        let address = self.element_address(list, data, index);
        let found = fetch(self, address);
        let done = self.block_like(&[found]);
        self.jump(done, &[found]);

        self.enter(far);
        let known_len = self.findings.lists.of(list.only()).len;
        if let Some(node) = checked {
            let len = known_len.unwrap_or_else(|| self.list_field(list, offset_of!(List, len)));
            self.fail_unless_below(node, index, len);
            self.builder
                .set_cold_block(self.builder.current_block().expect("a block is open"));
        }
        let address = self.call_list_routine(Routine::Element, list, index, 1)[0];
        let found = fetch(self, address);
        self.jump(done, &[found]);
        let found = self.enter(done);
        let facts = self.findings.lists.of(list.only());
        facts.note_index(index);
        match is_single {
            true => Val {
                is_owned: false,
                ..Val::owned(ty, found)
            },
            false => self.load_value(ty, found[0], 0),
        }
    }

    /// The element at an index, which is in bounds unless a node checks it. It stays the list's.
    pub(super) fn list_element(
        &mut self,
        list: &Val,
        index: Value,
        checked: Option<NodeId>,
    ) -> Val {
        if let Some(node) = checked.filter(|_| self.cuts.len(list.only()).is_some()) {
            self.check_bounds(node, list, index);
        }
        let list = &Val::owned(list.ty, [self.cuts.whole(list.only())]);
        let (ty, position) = (self.element_type(list.ty), self.position(index));
        let facts = self.findings.lists.of(list.only());
        let leaves = self.plan.layouts[ty].leaves.iter();
        let known: Option<Leaves> = leaves.map(|it| facts.leaf(position, it.offset)).collect();
        if let Some(known) = known.filter(|leaves| !leaves.is_empty()) {
            return Val::owned(ty, known);
        }
        let element = self.load_element(list, index, checked);
        // Moving a part out of an element changes it behind the back of the facts.
        if self.plan.is_counted(ty) {
            return element;
        }
        let facts = self.findings.lists.of(list.only());
        let leaves = self.plan.layouts[ty].leaves.iter().zip(element.leaves);
        let leaves = leaves.map(|(leaf, loaded)| {
            facts.leaf(position, leaf.offset).unwrap_or_else(|| {
                facts.note_load(position, leaf.offset, loaded);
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
        let facts = self.findings.lists.of(list.only());
        if facts.indices.contains(&index) {
            return;
        }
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
                return self.list_element(list, index.only(), Some(node));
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

    /// An unshared list with an element stored. `in_line` runs if there is no obstacle, and gives
    /// the list's `data`.
    fn place_element(
        &mut self,
        obstacles: &[Value],
        (list, index): (&Val, Value),
        in_line: impl FnOnce(&mut Self) -> Value,
        store: impl Fn(&mut Self, Value),
    ) -> Val {
        let (other, done) = (self.cold_block(), self.block([WORD; 2]));
        // Cranelift would compute several leaves anew on each way, so those are stored once, at the end.
        let is_single = self.plan.layouts[self.element_type(list.ty)].leaves.len() == 1;
        if !is_single {
            self.builder.append_block_param(done, WORD);
        }
        let mut facts = self.findings.lists.of(list.only()).clone();
        let arrive = |emitter: &mut Self, [list, data, address]: [Value; 3]| {
            if is_single {
                store(emitter, address);
                return emitter.jump(done, &[list, data]);
            }
            emitter.jump(done, &[list, data, address]);
        };
        self.divert_if_any(obstacles, other);
        let data = in_line(self);
        let address = self.element_address(list, data, index);
        arrive(self, [list.only(), data, address]);

        self.enter(other);
        let placed = self.call_list_routine(Routine::Place(list.ty), list, index, 2);
        let none = self.word(0);
        arrive(self, [placed[0], none, placed[1]]);
        let placed = self.enter(done);
        if !is_single {
            store(self, placed[2]);
        }
        *self.findings.lists.of(list.only()) = facts.clone();
        facts.writable = Some((placed[1], self.sharings));
        *self.findings.lists.of(placed[0]) = facts;
        Val::owned(list.ty, [placed[0]])
    }

    /// Whether a list is shared, or not whole.
    pub(super) fn is_read_only(&mut self, list: Value) -> Value {
        let header = self.load(Area::Headers, WORD, list, 0);
        self.builder.ins().icmp_imm_u(IntCC::NotEqual, header, 1)
    }

    pub(super) fn replace_element(&mut self, list: &Val, index: Value, element: &Val) -> Val {
        let known = self.findings.lists.of(list.only()).writable;
        let known = known.filter(|it| it.1 == self.sharings).map(|it| it.0);
        let obstacle = match known {
            Some(data) => self.builder.ins().icmp_imm_u(IntCC::Equal, data, 0),
            None => self.is_read_only(list.only()),
        };
        let data =
            |it: &mut Self| known.unwrap_or_else(|| it.list_field(list, offset_of!(List, data)));
        if self.plan.is_counted(element.ty) {
            let (ty, list) = (element.ty, (list, index));
            return self.place_element(&[obstacle], list, data, |emitter, address| {
                let old = emitter.load_value(ty, address, 0);
                emitter.discard(&Val {
                    is_owned: true,
                    ..old
                });
                emitter.store_value(element, address, 0);
            });
        }
        let position = self.position(index);
        let facts = self.findings.lists.of(list.only());
        let leaves = self.plan.layouts[element.ty]
            .leaves
            .iter()
            .zip(&element.leaves);
        let changed: Vec<_> = leaves
            .filter(|(leaf, part)| facts.leaf(position, leaf.offset) != Some(**part))
            .collect();
        let list = self.place_element(&[obstacle], (list, index), data, |emitter, address| {
            for &(leaf, &part) in &changed {
                emitter.store(Area::Other, part, address, leaf.offset as usize);
            }
        });
        for (leaf, &part) in changed {
            (self.findings.lists.of(list.only())).note_store(position, leaf.offset, part);
        }
        list
    }

    pub(super) fn push_element(&mut self, list: &Val, element: &Val) -> Val {
        let len = self.list_len(list);
        let capacity = self.load(Area::Lists, WORD, list.only(), offset_of!(List, capacity));
        let is_full = self.builder.ins().icmp(IntCC::Equal, len, capacity);
        let obstacles = [is_full, self.is_shared(list.only())];
        let longer = self.builder.ins().iadd_imm_u(len, 1);
        let lengthen = |emitter: &mut Self| {
            emitter.set_list_len(list, longer);
            emitter.list_field(list, offset_of!(List, data))
        };
        let list = self.place_element(&obstacles, (list, len), lengthen, |emitter, address| {
            emitter.store_value(element, address, 0)
        });
        let Range { low, high } = self.range(len);
        let range = Range::new(low + 1, high + 1).limited_to(Range::ANY_LENGTH);
        self.note_origin(longer, Origin::Within(range));
        self.findings.lists.of(list.only()).len = Some(longer);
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
