//! Lists. Reading, `with`, `push` and dropping the end are inline; the rest is the runtime's.
//!
//! A fast path and its slow path meet with a *base*, from which the index leads to the element. The
//! element is loaded or stored only then, as Cranelift would compute it anew on each path.

use super::list_cache::{Facts, Index, ListCache};
use super::writer::{Area, Leaves, Likelihood, Val, WORD, Writer};
use super::{counts, objects};
use crate::symbol::Routine;
use cranelift_codegen::ir::condcodes::IntCC;
use cranelift_codegen::ir::{InstBuilder, Value};
use resid_graph::{Builtin, TypeId};
use resid_runtime::abi::Export;
use resid_runtime::layout::{List, MAX_SMALL_SIZE, MAX_WASTE_FACTOR};
use smallvec::smallvec;
use std::mem::offset_of;

/// Writes operations on lists, and loads nothing that it has in a register already.
#[derive(Default)]
pub(super) struct Lists {
    pub cache: ListCache,
}

fn position(code: &Writer, index: Value) -> Index {
    code.constant_bits(index)
        .map_or(Index::Register(index), Index::Constant)
}

pub(super) fn field(code: &mut Writer, list: &Val, offset: usize) -> Value {
    code.load(Area::Lists, WORD, list.only(), offset)
}

pub(super) fn stride(code: &Writer, list: &Val) -> u32 {
    code.plan.layouts[code.plan.element_type(list.ty)].size
}

/// Whether the runtime may rather copy so few elements than keep their block.
fn may_waste_room(code: &mut Writer, list: &Val, len: Value) -> Value {
    let slack = MAX_SMALL_SIZE / stride(code, list).max(1) as usize;
    let most = code.builder.ins().imul_imm_u(len, MAX_WASTE_FACTOR as i64);
    let most = code.builder.ins().iadd_imm_u(most, slack as i64);
    let capacity = field(code, list, offset_of!(List, capacity));
    (code.builder.ins()).icmp(IntCC::UnsignedGreaterThan, capacity, most)
}

/// How far an index leads from a base.
pub(super) fn distance(code: &mut Writer, list: &Val, index: Value) -> Value {
    let stride = stride(code, list);
    match stride.is_power_of_two() {
        true if stride == 1 => index,
        true => code
            .builder
            .ins()
            .ishl_imm_u(index, i64::from(stride.ilog2())),
        false => code.builder.ins().imul_imm_u(index, i64::from(stride)),
    }
}

/// The outcome of making room for an element.
struct Placed {
    /// Unshared.
    list: Val,
    writable: Value,
    address: Value,
}

/// Only for a whole list.
pub(super) fn set_len(code: &mut Writer, list: &Val, len: Value) {
    for offset in [offset_of!(List, len), offset_of!(List, direct)] {
        code.store(Area::Lists, len, list.only(), offset);
    }
}

impl Lists {
    /// What a loop carries of a list beside the list itself.
    pub fn carry(&mut self, code: &mut Writer, list: Value) -> [Value; 2] {
        let list = &Val::new(TypeId::INT, [list]);
        let writable = self.cache.of(list.only()).writable.unwrap_or_else(|| {
            let is_read_only = counts::is_read_only(code, list.only());
            let (null, data) = (code.word(0), field(code, list, offset_of!(List, data)));
            code.pick(is_read_only, null, data)
        });
        [self.len(code, list), writable]
    }

    /// Loads all that reading a list needs, ahead of a loop.
    pub fn prepare_reads(&mut self, code: &mut Writer, list: Value) {
        let list = &Val::new(TypeId::INT, [list]);
        self.len(code, list);
        let load =
            || [offset_of!(List, direct), offset_of!(List, data)].map(|it| field(code, list, it));
        self.cache.of(list.only()).storage.get_or_insert_with(load);
    }

    /// Takes over what `carry` gave.
    pub fn receive(&mut self, list: Value, [len, writable]: [Value; 2]) {
        let facts = self.cache.of(list);
        (facts.len, facts.writable) = (Some(len), Some(writable));
    }

    fn is_read_only(&mut self, code: &mut Writer, list: &Val) -> Value {
        match self.cache.of(list.only()).writable {
            Some(data) => code.builder.ins().icmp_imm_u(IntCC::Equal, data, 0),
            None => counts::is_read_only(code, list.only()),
        }
    }

    /// `data`, of a list that has been found not to be read-only.
    fn own_data(&mut self, code: &mut Writer, list: &Val) -> Value {
        let known = self.cache.of(list.only()).writable;
        known.unwrap_or_else(|| field(code, list, offset_of!(List, data)))
    }

    /// `in_line` runs if there is no obstacle.
    fn place(
        &mut self,
        code: &mut Writer,
        obstacles: &[Value],
        list: &Val,
        index: Value,
        in_line: impl FnOnce(&mut Writer),
    ) -> Placed {
        let ask_runtime = |code: &mut Writer| {
            code.call_aside(Routine::Place(list.ty), [list.only(), index]);
            let [placed, base] = code.buffered_words();
            let data = field(code, &Val::new(list.ty, [placed]), offset_of!(List, data));
            [placed, data, base]
        };
        let placed = if code.has_fast_paths {
            let (other, done) = (code.cold_block(), code.block([WORD; 3]));
            code.divert_if_any(obstacles, other);
            in_line(code);
            let data = self.own_data(code, list);
            code.jump(done, &[list.only(), data, data]);

            code.enter(other);
            let placed = ask_runtime(code);
            code.jump(done, &placed);
            code.enter(done)
        } else {
            Leaves::from_slice(&ask_runtime(code))
        };
        let distance = distance(code, list, index);
        Placed {
            list: Val::new(list.ty, [placed[0]]),
            writable: placed[1],
            address: code.builder.ins().iadd(placed[2], distance),
        }
    }
    pub fn len(&mut self, code: &mut Writer, list: &Val) -> Value {
        let load = || field(code, list, offset_of!(List, len));
        *self.cache.of(list.only()).len.get_or_insert_with(load)
    }

    pub fn check_index(&mut self, code: &mut Writer, list: &Val, index: Value) {
        let len = self.len(code, list);
        code.fail_unless_below(index, len);
    }

    /// The element stays the list's.
    pub fn element(
        &mut self,
        code: &mut Writer,
        list: &Val,
        index: Value,
        is_checked: bool,
    ) -> Val {
        let (ty, position) = (code.plan.element_type(list.ty), position(code, index));
        let (leaves, facts) = (&code.plan.layouts[ty].leaves, self.cache.of(list.only()));
        let known = leaves.iter().map(|leaf| facts.leaf(position, leaf.offset));
        if let Some(known) = known.collect::<Option<Leaves>>() {
            if is_checked {
                self.check_index(code, list, index);
            }
            return Val::new(ty, known);
        }
        let element = self.load_element(code, list, index, is_checked);
        // Moving a part out of an element changes it behind the back of the cache.
        if !code.plan.is_counted(ty) {
            for (leaf, &loaded) in leaves.iter().zip(&element.leaves) {
                (self.cache.of(list.only())).note_load(position, leaf.offset, loaded);
            }
        }
        element
    }

    /// An index below `direct` is in bounds, so only the slow path needs a check. Without a check,
    /// it is enough that the list has `data`.
    fn load_element(
        &mut self,
        code: &mut Writer,
        list: &Val,
        index: Value,
        is_checked: bool,
    ) -> Val {
        if let Some(writable) = self.cache.of(list.only()).writable {
            if is_checked {
                self.check_index(code, list, index);
            }
            return load_own_element(code, list, index, writable);
        }
        let known = self.cache.of(list.only()).storage;
        let data = known.map_or_else(|| field(code, list, offset_of!(List, data)), |it| it[1]);
        let direct = known.map(|it| it[0]);
        let direct =
            direct.or_else(|| is_checked.then(|| field(code, list, offset_of!(List, direct))));
        let is_far = match direct {
            Some(direct) => {
                (code.builder.ins()).icmp(IntCC::UnsignedGreaterThanOrEqual, index, direct)
            }
            None => code.builder.ins().icmp_imm_u(IntCC::Equal, data, 0),
        };
        let distance = distance(code, list, index);
        let base = code.amend(is_far, Likelihood::Rare, &[data], |code| {
            if is_checked {
                let len = field(code, list, offset_of!(List, len));
                code.fail_unless_below(index, len);
                code.stay_cold();
            }
            base_in_patched(code, list, index)
        });
        // A list's `direct` is its length or zero. So after the slow path, no index uses the base.
        self.cache.of(list.only()).storage = direct.map(|direct| [direct, base[0]]);
        let address = code.builder.ins().iadd(base[0], distance);
        code.load_value(code.plan.element_type(list.ty), address, 0)
    }

    /// Sets an element of a list that `ListNew` has made, which may so become the last.
    pub fn put(
        &mut self,
        code: &mut Writer,
        [list, element]: [&Val; 2],
        position: usize,
        is_last: bool,
    ) {
        let offset = size_of::<List>() as u32 + position as u32 * stride(code, list);
        code.store_value(element, list.only(), offset);
        if is_last {
            let len = code.word(position as i64 + 1);
            set_len(code, list, len);
            self.cache.of(list.only()).len = Some(len);
        }
    }

    /// What is known of a list that has become another, in a new register.
    fn carry_over(&mut self, old: &Val, new: &Val, writable: Option<Value>) -> &mut Facts {
        let mut facts = self.cache.of(old.only()).clone();
        self.cache.of(old.only()).writable = None;
        (facts.storage, facts.writable) = (None, writable);
        let own = self.cache.of(new.only());
        *own = facts;
        own
    }

    fn replace(&mut self, code: &mut Writer, list: &Val, index: Value, element: &Val) -> Val {
        let obstacle = self.is_read_only(code, list);
        let Placed {
            list: placed,
            writable,
            address,
        } = self.place(code, &[obstacle], list, index, |_| {});
        let (position, facts) = (
            position(code, index),
            self.carry_over(list, &placed, Some(writable)),
        );
        if code.plan.is_counted(element.ty) {
            let old = code.load_value(element.ty, address, 0);
            objects::release_all(code, &old);
            code.store_value(element, address, 0);
            return placed;
        }
        for (leaf, &part) in code.plan.layouts[element.ty]
            .leaves
            .iter()
            .zip(&element.leaves)
        {
            if facts.leaf(position, leaf.offset) != Some(part) {
                facts.note_store(position, leaf.offset, part);
                code.store(Area::Other, part, address, leaf.offset as usize);
            }
        }
        placed
    }

    fn push(&mut self, code: &mut Writer, list: &Val, element: &Val) -> Val {
        let (len, capacity) = (
            self.len(code, list),
            field(code, list, offset_of!(List, capacity)),
        );
        // A list that is not whole has no room.
        let is_shared = match self.cache.of(list.only()).writable {
            Some(_) => self.is_read_only(code, list),
            None => counts::is_shared(code, list.only()),
        };
        let obstacles = [
            code.builder.ins().icmp(IntCC::Equal, len, capacity),
            is_shared,
        ];
        let longer = code.builder.ins().iadd_imm_u(len, 1);
        let placed = self.place(code, &obstacles, list, len, |code| {
            set_len(code, list, longer)
        });
        code.store_value(element, placed.address, 0);
        self.carry_over(list, &placed.list, Some(placed.writable))
            .len = Some(longer);
        placed.list
    }

    /// The start and the length of a slice, whose bounds are clamped.
    pub fn span(&mut self, code: &mut Writer, list: &Val, from: &Val, to: &Val) -> (Value, Value) {
        let (len, zero) = (self.len(code, list), code.word(0));
        let mut clamp = |bound: Value, least| match code.constant_bits(bound) {
            Some(0) => least,
            _ => {
                let capped = code.builder.ins().smin(bound, len);
                code.builder.ins().smax(capped, least)
            }
        };
        let start = clamp(from.only(), zero);
        let end = clamp(to.only(), start);
        (start, code.builder.ins().isub(end, start))
    }

    fn slice(&mut self, code: &mut Writer, list: &Val, from: &Val, to: &Val) -> Val {
        let bounds = [from.only(), to.only()];
        let ask_runtime =
            |code: &mut Writer| code.call_on_collection(list.ty, Export::ListSlice, list, &bounds);
        let is_plain = !code.plan.is_counted(code.plan.element_type(list.ty));
        if !(code.has_fast_paths && is_plain && code.constant_bits(from.only()) == Some(0)) {
            self.cache.forget_writable();
            return ask_runtime(code);
        }
        let (_, len) = self.span(code, list, from, to);
        let obstacles = [
            self.is_read_only(code, list),
            may_waste_room(code, list, len),
        ];
        let (other, done) = (code.cold_block(), code.block([WORD; 2]));
        code.divert_if_any(&obstacles, other);
        set_len(code, list, len);
        let data = self.own_data(code, list);
        code.jump(done, &[list.only(), data]);

        code.enter(other);
        let prefix = ask_runtime(code).only();
        let [_, writable] = Self::default().carry(code, prefix);
        code.jump(done, &[prefix, writable]);
        let results = code.enter(done);
        let prefix = Val::new(list.ty, [results[0]]);
        self.carry_over(list, &prefix, Some(results[1]))
            .note_cut(len);
        prefix
    }

    pub fn builtin(
        &mut self,
        code: &mut Writer,
        builtin: Builtin,
        values: &[Val],
        ty: TypeId,
        is_checked: bool,
    ) -> Val {
        let (list, arguments) = values.split_first().expect("the list comes first");
        let (export, arguments) = match (builtin, arguments) {
            (Builtin::ListLen, []) => return Val::new(ty, [self.len(code, list)]),
            (Builtin::ListIndex, [index]) => {
                return self.element(code, list, index.only(), is_checked);
            }
            (Builtin::ListWith, [index, element]) => {
                if is_checked {
                    self.check_index(code, list, index.only());
                }
                return self.replace(code, list, index.only(), element);
            }
            (Builtin::ListPush, [element]) => return self.push(code, list, element),
            (Builtin::ListSum, []) => {
                let export = match ty {
                    TypeId::FLOAT => Export::ListSumFloat,
                    _ => Export::ListSumInt,
                };
                return Val::new(ty, code.call_runtime(export, &list.leaves));
            }
            (Builtin::ListSlice, [from, to]) => return self.slice(code, list, from, to),
            (Builtin::ListConcat, [other]) => (Export::ListConcat, vec![other.only()]),
            (Builtin::ListFill, [from, count, element]) => (
                Export::ListFill,
                vec![from.only(), count.only(), code.spill(0, element)],
            ),
            (Builtin::ListGrow, [count, element]) => {
                (Export::ListGrow, vec![count.only(), code.spill(0, element)])
            }
            (Builtin::ListContains, [element]) => {
                (Export::ListContains, vec![code.spill(0, element)])
            }
            (Builtin::ListReverse, []) => (Export::ListReverse, Vec::new()),
            _ => unreachable!("{builtin:?} is not for lists"),
        };
        code.call_on_collection(ty, export, list, &arguments)
    }
}

/// An element that is in bounds, of a list that is likely to be writable.
fn load_own_element(code: &mut Writer, list: &Val, index: Value, writable: Value) -> Val {
    let is_null = |code: &mut Writer, data| code.builder.ins().icmp_imm_u(IntCC::Equal, data, 0);
    let is_read_only = is_null(code, writable);
    let base = code.amend(is_read_only, Likelihood::Rare, &[writable], |code| {
        let data = field(code, list, offset_of!(List, data));
        let is_patched = is_null(code, data);
        let base = code.amend(is_patched, Likelihood::Rare, &[data], |code| {
            base_in_patched(code, list, index)
        });
        code.stay_cold();
        base
    });
    let distance = distance(code, list, index);
    let address = code.builder.ins().iadd(base[0], distance);
    code.load_value(code.plan.element_type(list.ty), address, 0)
}

fn base_in_patched(code: &mut Writer, list: &Val, index: Value) -> Leaves {
    code.call_aside(Routine::Element(list.ty), [list.only(), index]);
    let [_, base] = code.buffered_words();
    smallvec![base]
}
