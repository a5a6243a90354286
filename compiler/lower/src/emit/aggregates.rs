//! Records and variants, flat or in objects.

use super::{Emitter, Leaves, Val};
use crate::symbol::Datum;
use cranelift_codegen::ir::types::I8;
use resid_graph::layout::Storage;
use resid_graph::{NodeId, Op, TypeId};

impl Emitter<'_, '_> {
    /// A record of fields that are in written order.
    pub(super) fn record(&mut self, node: NodeId, written: &[Val]) -> Val {
        let graph = self.graph;
        let mut fields = vec![Val::void(); written.len()];
        for (&input, value) in graph.inputs(node).iter().zip(written) {
            // Reduction may have replaced a `FieldInit` by a constant.
            let index = graph
                .derivation(input)
                .find_map(|node| match graph.op(node) {
                    Op::FieldInit(index) => Some(index as usize),
                    _ => None,
                });
            fields[index.expect("each input sets a field")] = value.clone();
        }
        self.aggregate(graph.ty(node), 0, &fields)
    }

    /// A record, which counts as variant zero, or a variant. It takes over the references of its parts.
    pub(super) fn aggregate(&mut self, ty: TypeId, tag: u32, parts: &[Val]) -> Val {
        let layout = &self.plan.layouts[ty];
        let body = &layout.bodies[tag as usize];
        if layout.is_boxed() && parts.is_empty() {
            let object = self.datum(Datum::BareVariant(tag));
            return self.own(Val {
                is_owned: false,
                ..Val::owned(ty, [object])
            });
        }
        if layout.is_boxed() {
            let object = self.allocate(body.size, tag);
            for (member, part) in body.members.iter().zip(parts) {
                self.store_value(part, object, member.offset);
            }
            return Val::owned(ty, [object]);
        }
        let mut given = vec![None; layout.leaves.len()];
        if layout.storage == Storage::FlatSum {
            given[0] = Some(self.bits(I8, tag.into()));
        }
        for (member, part) in body.members.iter().zip(parts) {
            for (leaf, &value) in given[member.leaves.clone()].iter_mut().zip(&part.leaves) {
                *leaf = Some(value);
            }
        }
        let leaves = given.into_iter().zip(self.registers(ty));
        Val::owned(
            ty,
            leaves.map(|(value, register)| value.unwrap_or_else(|| self.bits(register, 0))),
        )
    }

    /// A field or a payload, which stays a part of the whole.
    pub(super) fn member(&mut self, whole: &Val, variant: u32, index: usize) -> Val {
        let member = self.plan.member(whole.ty, variant, index);
        if self.plan.has_cell(whole.ty) {
            return self.load_value(member.ty, whole.only(), member.offset);
        }
        let leaves = Leaves::from(&whole.leaves[member.leaves.clone()]);
        Val {
            ty: member.ty,
            leaves,
            is_owned: false,
        }
    }
}
