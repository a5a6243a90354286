//! Where a stub finds a value, and the parts of that value.

use std::mem::offset_of;

use resid_graph::layout::Layout;
use resid_graph::{BinaryOp, IntType, Value};
use resid_runtime::layout::Header;

use crate::formula::{Formula, Scalar};

#[derive(Clone)]
pub(super) enum Storage {
    Known(Value),
    /// At this offset from an address.
    At(Formula, i32),
    /// The `Option` that a search in a map gives, as the address of its payload, or else zero.
    Found(Formula),
}

impl Storage {
    pub fn scalar(self, scalar: Scalar) -> Option<Formula> {
        match self {
            Self::Known(value) => constant(&value, scalar),
            Self::At(base, offset) => Some(Formula::Load(base.into(), offset, scalar)),
            Self::Found(_) => None,
        }
    }

    /// The address of the object that a stored pointer leads to.
    pub fn object(self) -> Option<Formula> {
        match self {
            Self::Known(Value::Text(text)) => Some(Formula::Text(text.as_bytes().to_vec())),
            Self::At(..) => Some(Formula::Intact(self.scalar(Scalar::WORD)?.into())),
            _ => None,
        }
    }

    /// A word at this offset in that object.
    pub fn word_of_object(self, offset: usize) -> Option<Formula> {
        Self::At(self.object()?, offset as i32).scalar(Scalar::WORD)
    }

    /// Which variant a sum with this layout is.
    pub fn variant(self, layout: &Layout) -> Option<Formula> {
        match self {
            Self::Known(Value::Variant(variant, _)) => Some(Formula::Constant(variant.into())),
            Self::Found(payload) => Some(payload.with(BinaryOp::NotEqual, 0)),
            boxed if layout.is_boxed() => {
                let tag = offset_of!(Header, tag) as i32;
                Self::At(boxed.object()?, tag).scalar(Scalar::unsigned(32))
            }
            flat => flat.scalar(Scalar::unsigned(8)),
        }
    }

    /// A field of a record, or a payload of a sum that is this variant.
    pub fn member(self, layout: &Layout, variant: u32, index: usize) -> Option<Self> {
        let within = || {
            let body = layout.bodies.get(variant as usize)?;
            Some(body.members.get(index)?.offset as i32)
        };
        Some(match self {
            Self::Known(value) => Self::Known(value.parts().get(index)?.clone()),
            Self::Found(payload) => Self::At(payload, 0),
            Self::At(base, offset) if !layout.is_boxed() => Self::At(base, offset + within()?),
            boxed => Self::At(boxed.object()?, within()?),
        })
    }
}

fn constant(value: &Value, scalar: Scalar) -> Option<Formula> {
    Some(Formula::Constant(match *value {
        Value::Bool(truth) => truth.into(),
        Value::Int(number) => number as u64,
        Value::UInt(number) => number,
        Value::Wide(ref number) => match scalar {
            Scalar::Integer(IntType { signed: true, .. }) => i64::try_from(&**number).ok()? as u64,
            _ => u64::try_from(&**number).ok()?,
        },
        Value::Float(number) => number.to_bits(),
        _ => return None,
    }))
}
