//! Values in the file: a table in which each distinct value has one record.
//!
//! Invariant: a record holds its scalar parts itself and refers to earlier records for the others.
//! So a value that shares parts stays as small as it is in memory, and none contains itself.

use std::sync::Arc;

use indexmap::IndexSet;
use num_bigint::BigInt;
use resid_runtime::number::Dec;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::cbor::Reader;
use super::contents::Contents;
use super::pieces::OnDemand;
use super::record::{Fields, Record, Table, TableBuilder};
use crate::{Map, Value};

/// The number that begins each value.
mod tag {
    pub const REFERENCE: u8 = 0;
    pub const VOID: u8 = 1;
    pub const BOOL: u8 = 2;
    pub const INT: u8 = 3;
    pub const UINT: u8 = 4;
    pub const FLOAT: u8 = 5;
    pub const WIDE: u8 = 6;
    pub const QUAD: u8 = 7;
    pub const DEC: u8 = 8;
    pub const TEXT: u8 = 9;
    pub const LIST: u8 = 10;
    pub const MAP: u8 = 11;
    pub const RECORD: u8 = 12;
    pub const VARIANT: u8 = 13;
    pub const CLOSURE: u8 = 14;
}

/// Tells a value that is not a scalar from all others that are alive, without looking inside.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Identity {
    tag: u8,
    /// The variant, or the closure's code: such values may share their parts.
    label: u32,
    address: usize,
}

impl Identity {
    pub fn of(value: &Value) -> Option<Self> {
        let (tag, label, address) = match value {
            Value::Void | Value::Bool(_) | Value::Int(_) | Value::UInt(_) | Value::Float(_) => {
                return None;
            }
            Value::Wide(number) => (tag::WIDE, 0, Arc::as_ptr(number).addr()),
            Value::Quad(bits) => (tag::QUAD, 0, Arc::as_ptr(bits).addr()),
            Value::Dec(number) => (tag::DEC, 0, Arc::as_ptr(number).addr()),
            Value::Text(text) => (tag::TEXT, 0, Arc::as_ptr(text).addr()),
            Value::Map(map) => (tag::MAP, 0, Arc::as_ptr(map).addr()),
            Value::List(parts) => (tag::LIST, 0, Arc::as_ptr(parts).addr()),
            Value::Record(parts) => (tag::RECORD, 0, Arc::as_ptr(parts).addr()),
            Value::Variant(variant, parts) => (tag::VARIANT, *variant, Arc::as_ptr(parts).addr()),
            Value::Closure(code, parts) => (tag::CLOSURE, code.0, Arc::as_ptr(parts).addr()),
        };
        Some(Self {
            tag,
            label,
            address,
        })
    }
}

/// Writes a value's outermost layer. `refer` writes what stands for a part that is not a scalar.
pub(super) fn pack(value: &Value, record: &mut Record, refer: &mut dyn FnMut(&Value, &mut Record)) {
    let mut part = |record: &mut Record, part: &Value| {
        if Identity::of(part).is_some() {
            record.number(tag::REFERENCE);
            refer(part, record);
        } else {
            pack(part, record, refer);
        }
    };
    if let Some(identity) = Identity::of(value) {
        record.number(identity.tag);
    }
    match value {
        Value::Void => record.number(tag::VOID),
        Value::Bool(flag) => {
            record.number(tag::BOOL);
            record.number(*flag);
        }
        Value::Int(number) => {
            record.number(tag::INT);
            record.signed(*number);
        }
        Value::UInt(number) => {
            record.number(tag::UINT);
            record.number(*number);
        }
        Value::Float(number) => {
            record.number(tag::FLOAT);
            record.number(number.to_bits());
        }
        Value::Wide(number) => record.bytes(&number.to_signed_bytes_le()),
        Value::Quad(bits) => record.number(**bits),
        Value::Dec(number) => {
            record.bytes(&number.coefficient().to_signed_bytes_le());
            record.signed(number.exponent());
        }
        Value::Text(text) => record.bytes(text.as_bytes()),
        Value::List(parts) | Value::Record(parts) => record.list(parts, part),
        Value::Variant(variant, parts) => {
            record.number(*variant);
            record.list(parts, part);
        }
        Value::Closure(code, parts) => {
            record.number(code.0);
            record.list(parts, part);
        }
        Value::Map(map) => {
            record.number(map.len() as u64);
            for (rank, (key, value)) in map.ranked() {
                record.number(rank);
                part(record, key);
                part(record, value);
            }
        }
    }
}

/// The table being filled. Every value given to it must outlive it.
#[derive(Default)]
pub(super) struct ValuesBuilder {
    records: IndexSet<Record, FxBuildHasher>,
    seen: FxHashMap<Identity, usize>,
    /// Kept for its capacity.
    spare: Record,
}

impl ValuesBuilder {
    /// The position of a value's record.
    pub fn intern(&mut self, value: &Value) -> usize {
        let identity = Identity::of(value);
        if let Some(&index) = identity.and_then(|identity| self.seen.get(&identity)) {
            return index;
        }
        let mut record = std::mem::take(&mut self.spare);
        record.0.clear();
        pack(value, &mut record, &mut |part, record| {
            record.number(self.intern(part) as u64);
        });
        let known = self.records.get_index_of(&record);
        let index = known.unwrap_or_else(|| self.records.insert_full(record.clone()).0);
        self.spare = record;
        self.seen.extend(identity.map(|identity| (identity, index)));
        index
    }

    pub fn finish(self) -> TableBuilder {
        TableBuilder::of(self.records.iter().map(|record| record.0.as_slice()))
    }
}

/// The values of a file, each unpacked on first use.
#[derive(Debug)]
pub(super) struct SavedValues {
    records: Table,
    unpacked: OnDemand<Option<Value>>,
    node_count: usize,
}

impl SavedValues {
    pub fn read(reader: &mut Reader, node_count: usize) -> Option<Self> {
        let records = Table::read(reader)?;
        Some(Self {
            unpacked: OnDemand::new(records.len()),
            records,
            node_count,
        })
    }

    pub fn len(&self) -> usize {
        self.records.len()
    }

    /// The value at a position, unless its record is missing or malformed.
    pub fn get(&self, file: &Contents, index: usize) -> Option<&Value> {
        let index = Some(index).filter(|&index| index < self.len())?;
        let value = self.unpacked.get(index, || {
            let mut fields = Fields::new(self.records.get(file, index), self.node_count);
            let earlier = |other| self.get(file, Some(other).filter(|&other| other < index)?);
            unpack(fields.number()?, &mut fields, &earlier)
        });
        value.as_ref()
    }
}

type Earlier<'a, 'v> = &'a dyn Fn(usize) -> Option<&'v Value>;

fn unpack(tag: u8, fields: &mut Fields, earlier: Earlier) -> Option<Value> {
    let part = |fields: &mut Fields| match fields.number()? {
        tag::REFERENCE => earlier(fields.number()?).cloned(),
        scalar @ tag::VOID..=tag::FLOAT => unpack(scalar, fields, earlier),
        _ => None,
    };
    Some(match tag {
        tag::VOID => Value::Void,
        tag::BOOL => Value::Bool(fields.number::<u8>()? != 0),
        tag::INT => Value::Int(fields.signed()?),
        tag::UINT => Value::UInt(fields.number()?),
        tag::FLOAT => Value::Float(f64::from_bits(fields.number()?)),
        tag::WIDE => Value::Wide(Arc::new(BigInt::from_signed_bytes_le(fields.bytes()?))),
        tag::QUAD => Value::Quad(Arc::new(fields.number()?)),
        tag::DEC => {
            let coefficient = BigInt::from_signed_bytes_le(fields.bytes()?);
            let number = Dec::new(coefficient, fields.signed()?, u32::MAX);
            Value::Dec(Arc::new(number.ok()?))
        }
        tag::TEXT => Value::bytes(fields.bytes()?.to_vec()),
        tag::LIST => Value::List(fields.list(part)?.into()),
        tag::RECORD => Value::Record(fields.list(part)?.into()),
        tag::VARIANT => Value::Variant(fields.number()?, fields.list(part)?.into()),
        tag::CLOSURE => Value::Closure(fields.node()?, fields.list(part)?.into()),
        tag::MAP => {
            let entry =
                |fields: &mut Fields| Some((fields.number()?, part(fields)?, part(fields)?));
            Value::Map(Arc::new(Map::from_ranked(fields.list(entry)?)))
        }
        _ => return None,
    })
}
