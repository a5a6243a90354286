//! Operations that use all of their inputs: fetching those, running, and letting them go.

use super::holding::Taking;
use super::{Emitter, Val};
use crate::ownership::{Access, Demand, Key, Place, Point, Replacement};
use cranelift_codegen::ir::InstBuilder;
use cranelift_codegen::ir::types::I8;
use resid_graph::layout::Storage;
use resid_graph::{BinaryOp, Builtin, NodeId, Op};
use resid_runtime::abi::{Export, Slot};
use smallvec::SmallVec;

/// The inputs of a running operation.
#[derive(Default)]
pub(super) struct Operands {
    /// The operation must use up those that it demands to keep or to update.
    pub values: SmallVec<[Val; 3]>,
    /// Owned values that it only reads.
    temporaries: SmallVec<[Val; 1]>,
    /// Inputs that read a place without taking from it.
    readers: SmallVec<[NodeId; 2]>,
    /// Whether the first input outlives the frame.
    is_first_lasting: bool,
}

impl Emitter<'_, '_> {
    pub(super) fn operands(&mut self, node: NodeId, taking: Taking) -> Operands {
        self.fetch(
            node,
            self.graph.inputs(node),
            &self.plan.accesses(node),
            taking,
        )
    }

    /// One value, to be read at once.
    pub(super) fn lone_operand(&mut self, user: NodeId, input: NodeId) -> Operands {
        let access = (self.plan.access(input, true), Demand::Read);
        self.fetch(user, &[input], &[access], Taking::Ordinary)
    }

    fn fetch(
        &mut self,
        node: NodeId,
        inputs: &[NodeId],
        accesses: &[(Access, Demand)],
        taking: Taking,
    ) -> Operands {
        let mut operands = Operands::default();
        let (depth, mut late_updates) = (self.depth(), Vec::new());
        for (position, (&input, (access, _))) in inputs.iter().zip(accesses).enumerate() {
            let value = match self.begin_late_update(input, access, taking) {
                Some(late) => {
                    late_updates.push((position, late));
                    Val::void()
                }
                None => self.compute(input, access),
            };
            self.hold(&value);
            if position == 1 && accesses[0].1 == Demand::Update {
                self.keys.insert(node, value.clone());
            }
            operands.values.push(value);
        }
        self.let_go(depth);
        self.keys.remove(&node);
        for (position, late) in &late_updates {
            operands.values[*position] = self.end_late_update(late, taking);
        }

        for ((&input, access), value) in inputs.iter().zip(accesses).zip(&mut operands.values) {
            match access {
                (Access::Stored(place), Demand::Keep | Demand::Update) => {
                    let taken = self.take(input, place, taking);
                    *value = self.own(taken);
                }
                (_, Demand::Keep | Demand::Update) => *value = self.own(value.clone()),
                (Access::Stored(place), Demand::Read) => {
                    *value = self.peek(place);
                    operands.readers.push(input);
                }
                (Access::Element(_), _) => operands.readers.push(input),
                _ if value.is_owned => operands.temporaries.push(value.clone()),
                _ => {}
            }
        }
        for (access, value) in accesses.iter().zip(&mut operands.values) {
            if access.1 == Demand::Update
                || (access.1 == Demand::Keep && !self.is_seen_through(node))
            {
                *value = self.end_cut(value.clone());
            }
        }
        for replacement in self.lives().replacements(node) {
            self.vacate(replacement, node);
        }
        operands.is_first_lasting = match accesses.first() {
            Some((Access::Stored(place) | Access::Element(place), _)) => self.is_lasting(place),
            _ => operands.values.first().is_some_and(|first| !first.is_owned),
        };
        operands
    }

    /// Does what must happen in an input's turn. A stored input is read later.
    fn compute(&mut self, input: NodeId, access: &Access) -> Val {
        match access {
            Access::Computed => self.value(input),
            Access::Late(_) => unreachable!("a late update is computed in two parts"),
            Access::Element(_) => self.element(input),
            Access::Stored(_) => {
                self.stop(input);
                Val::void()
            }
        }
    }

    /// Follows a chain of indices and fields from its place, counting nothing.
    fn element(&mut self, node: NodeId) -> Val {
        self.stop(node);
        self.at(node, |emitter| {
            if let Some(place) = Place::read_by(emitter.plan, node) {
                return emitter.peek(&place);
            }
            let inputs = emitter.graph.inputs(node);
            let mut values = vec![emitter.element(inputs[0])];
            values.extend(inputs.get(1).map(|&index| emitter.value(index)));
            emitter.apply(node, &values)
        })
    }

    /// Lets go of what an operation has only read.
    pub(super) fn finish(&mut self, operands: &Operands) {
        operands
            .temporaries
            .iter()
            .for_each(|value| self.discard(value));
        operands
            .readers
            .iter()
            .for_each(|&reader| self.settle(Point::Read(reader)));
    }

    /// Drops, ahead of its time, the value that an update is going to replace.
    fn vacate(&mut self, replacement: &Replacement, cause: NodeId) {
        let place = &replacement.collection;
        if self.is_lasting(place) {
            return;
        }
        let key = match &replacement.key {
            Key::Computed => self.keys[&replacement.update].clone(),
            key => self.early_key(replacement.key_node, key),
        };
        let vacate = |emitter: &mut Self| {
            let arguments = [
                emitter.peek(place).only(),
                emitter.descriptor(place.ty),
                emitter.spill(0, &key),
                emitter.moved_marker(cause),
                emitter.bits(I8, emitter.is_debug().into()),
            ];
            emitter.call_runtime(Export::Vacate, &arguments);
        };
        match self.is_behind_shared(place) {
            Some(is_shared) => {
                let is_private = self.builder.ins().bxor_imm_u(is_shared, 1);
                self.when(is_private, vacate);
            }
            None => vacate(self),
        }
    }

    /// Works out a key ahead of its turn, without stopping or aborting.
    fn early_key(&mut self, node: NodeId, key: &Key) -> Val {
        let (op, operands) = match key {
            Key::Stored(place) => return self.peek(place),
            Key::Known(_) => return self.known(self.plan.known_holder(node)),
            Key::Arithmetic(op, operands) => (op, operands),
            Key::Computed => unreachable!("this key cannot be had early"),
        };
        let inputs = self.graph.inputs(node);
        let [left, right] = [0, 1].map(|at| self.early_key(inputs[at], &operands[at]).only());
        let number = match op {
            BinaryOp::Add => self.builder.ins().iadd(left, right),
            BinaryOp::Subtract => self.builder.ins().isub(left, right),
            BinaryOp::Multiply => self.builder.ins().imul(left, right),
            BinaryOp::Divide => self.builder.ins().sdiv(left, right),
            _ => {
                let one = self.word(1);
                let divisor = self.builder.ins().select(right, right, one);
                self.builder.ins().srem(left, divisor)
            }
        };
        Val::owned(self.graph.ty(node), [number])
    }

    pub(super) fn operation(&mut self, node: NodeId) -> Val {
        let operands = self.operands(node, Taking::Ordinary);
        let mut result = self.apply(node, &operands.values);
        let selects = matches!(
            self.graph.op(node),
            Op::Field(_) | Op::Builtin(Builtin::ListIndex)
        );
        if !(selects && operands.is_first_lasting) {
            result = self.own(result);
        }
        self.finish(&operands);
        result
    }

    /// A result that is not owned is a part of an input, or a constant.
    fn apply(&mut self, node: NodeId, values: &[Val]) -> Val {
        if self.is_debug() {
            self.faulting = values
                .iter()
                .take(self.faulting.inline_size())
                .cloned()
                .collect();
        }
        let ty = self.graph.ty(node);
        let result = match (self.graph.op(node), values) {
            (Op::Unary(op), [value]) => self.unary(op, value),
            (Op::Binary(op), [a, b]) if op.is_comparison() => {
                Val::owned(ty, [self.compare(op, a, b)])
            }
            (Op::Binary(BinaryOp::Add), [text, piece]) if self.is_text(text) => Val::owned(
                ty,
                self.call_runtime(Export::Append, &[text.only(), piece.only()]),
            ),
            (Op::Binary(op), [a, b]) => self.arithmetic(node, op, a, b),
            (Op::Convert, [value]) => self.convert(node, value, ty),
            (Op::Builtin(builtin), _) => self.builtin(node, builtin, values),
            (Op::Record, _) => self.record(node, values),
            (Op::Field(index), [record]) => self.member(record, 0, index as usize),
            (Op::Variant(tag), _) => self.aggregate(ty, tag, values),
            (Op::MakeClosure, _) => self.make_closure(node, values),
            (Op::Sort { reverse }, [list]) => self.sort(node, list, reverse),
            (Op::Spawn, [closure]) => self.spawn(ty, closure),
            (Op::Constraint, [holds, message]) => {
                let fails = self.builder.ins().bxor_imm_u(holds.only(), 1);
                self.fail_if(fails, Export::Abort, &message.leaves);
                Val::void()
            }
            (op, _) => unreachable!("{node} is {op:?} of {} inputs", values.len()),
        };
        self.faulting.clear();
        Val { ty, ..result }
    }

    pub(super) fn is_text(&self, value: &Val) -> bool {
        matches!(
            self.plan.layouts[value.ty].storage,
            Storage::Str | Storage::Bytes
        )
    }

    fn builtin(&mut self, node: NodeId, builtin: Builtin, values: &[Val]) -> Val {
        let ty = self.graph.ty(node);
        match builtin {
            Builtin::Sqrt => Val::owned(ty, [self.builder.ins().sqrt(values[0].only())]),
            Builtin::StrLen | Builtin::StrCharAt | Builtin::ByteLen => {
                Val::owned(ty, [self.read_text(builtin, values)])
            }
            Builtin::AppendChar => self.append_char(ty, values),
            Builtin::Append | Builtin::AppendByte => self.exported(builtin, ty, values),
            _ if builtin.signature().is_some() => self.exported(builtin, ty, values),
            _ => match self.plan.layouts[values[0].ty].storage {
                Storage::List => self.list_builtin(node, builtin, values),
                Storage::Map | Storage::Set => self.map_builtin(ty, builtin, values),
                _ => self.number_builtin(ty, builtin, values),
            },
        }
    }

    /// Calls the runtime's function of the builtin's name.
    pub(super) fn exported(
        &mut self,
        builtin: Builtin,
        ty: resid_graph::TypeId,
        values: &[Val],
    ) -> Val {
        let export = Export::named(&builtin.symbol()).expect("the runtime has this builtin");
        let arguments: SmallVec<[_; 3]> = values.iter().map(Val::only).collect();
        let result = self.call_runtime(export, &arguments);
        if export.result() == Slot::Never {
            self.cut_off();
            self.dead_end();
        }
        Val::owned(ty, result)
    }
}
