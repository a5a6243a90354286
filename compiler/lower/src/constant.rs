//! A known value as the leaves that store it, for code and static data alike.

use crate::plan::Plan;
use crate::symbol::Known;
use num_traits::ToPrimitive;
use resid_graph::layout::Storage;
use resid_graph::{TypeId, Value};
use resid_runtime::number::Precision;
use smallvec::{SmallVec, smallvec};

/// What one leaf of a constant holds.
#[derive(Clone, Copy)]
pub(crate) enum KnownLeaf<'g> {
    /// A scalar, perhaps with more bits than its leaf; or zero for a null pointer.
    Bits(u128),
    Object(Known<'g>),
}

/// One for each leaf of the type's layout.
pub(crate) fn leaves<'g>(
    plan: &Plan,
    value: &'g Value,
    ty: TypeId,
) -> SmallVec<[KnownLeaf<'g>; 2]> {
    let mut leaves = smallvec![KnownLeaf::Bits(0); plan.layouts[ty].leaves.len()];
    fill(plan, value, ty, &mut leaves);
    leaves
}

fn fill<'g>(plan: &Plan, value: &'g Value, ty: TypeId, leaves: &mut [KnownLeaf<'g>]) {
    let layout = &plan.layouts[ty];
    match layout.storage {
        Storage::Void => {}
        Storage::FlatRecord | Storage::FlatSum => {
            let mut body = &layout.bodies[0];
            if let Value::Variant(tag, _) = *value {
                leaves[0] = KnownLeaf::Bits(tag.into());
                body = &layout.bodies[tag as usize];
            }
            for (member, part) in body.members.iter().zip(value.parts()) {
                fill(plan, part, member.ty, &mut leaves[member.leaves.clone()]);
            }
        }
        _ if layout.is_boxed() => leaves[0] = KnownLeaf::Object(Known { value, ty }),
        _ => leaves[0] = KnownLeaf::Bits(bits(value, layout.width)),
    }
}

fn bits(value: &Value, width: u32) -> u128 {
    let bits = match value {
        Value::Bool(flag) => Some((*flag).into()),
        Value::Float(_) | Value::Quad(_) => value.to_float_bits(Precision::of(width)),
        Value::Wide(number) if number.bits() == 128 && number.to_i128().is_none() => {
            number.to_u128()
        }
        _ => value.to_i128().map(i128::cast_unsigned),
    };
    bits.expect("the value has a scalar type")
}
