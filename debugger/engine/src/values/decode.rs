//! Reads the outermost layer of a value, by the layouts that the compiler used.

use std::collections::hash_map::Entry;
use std::mem::offset_of;
use std::sync::Arc;

use resid_graph::layout::{Body, Layout, Storage};
use resid_graph::{IntType, NodeId, TypeId, Value};
use resid_runtime::layout::{Derived, Form, List, MAX_LENGTH, MOVED_TAG, Map, Moved, Number, Text};
use resid_runtime::number::{BigInt, Dec, Precision, Width};

use super::{BLOCK_SIZE, Contents, Read, Reader, Run, Source};
use crate::Datum;
use crate::data::Place;

/// Only so many blocks of memory are kept.
const MAX_BLOCKS: usize = 4096;
/// No `Dec` has more limbs than this.
const MAX_LIMBS: usize = 1 << 20;

pub(super) fn damaged(what: &str) -> String {
    format!("damaged: {what}")
}

impl Reader<'_> {
    pub(super) fn open(&self, datum: &Datum) -> Read<Contents> {
        let layout = || &self.program.layouts()[datum.ty];
        match &datum.place {
            Place::Unavailable(reason) => Err(reason.clone()),
            Place::Known(value) => Ok(self.open_known(datum.ty, value)),
            place if layout().is_boxed() => {
                let pointer = u128::from_le_bytes(self.leading_bytes(place, size_of::<u64>())?);
                self.open_object(datum.ty, layout(), pointer as u64)
            }
            place => self.open_flat(layout(), place),
        }
    }

    fn open_known(&self, ty: TypeId, value: &Value) -> Contents {
        let graph = self.graph();
        let parts = value.parts().iter().cloned();
        let members = |variant| {
            let typed = |(index, part)| Datum::known(graph.types.part(ty, variant, index), part);
            Contents::Members(variant, parts.clone().enumerate().map(typed).collect())
        };
        match *value {
            Value::Record(_) => members(0),
            Value::Variant(variant, _) => members(variant),
            Value::Closure(code, _) => {
                let captures = graph.captures(code).iter().zip(parts);
                Contents::Closure(
                    code,
                    captures
                        .map(|(&it, part)| Datum::known(graph.ty(it), part))
                        .collect(),
                )
            }
            _ => Contents::Whole(value.clone()),
        }
    }

    fn open_flat(&self, layout: &Layout, place: &Place) -> Read<Contents> {
        let size = layout.size as usize;
        let bytes = || self.leading_bytes(place, size);
        Ok(Contents::Whole(match layout.storage {
            Storage::FlatRecord => return members(layout, 0, place),
            Storage::FlatSum => {
                return members(layout, self.leading_bytes(place, 1)?[0].into(), place);
            }
            Storage::Bool => match bytes()?[0] {
                flag @ (0 | 1) => Value::Bool(flag == 1),
                other => return Err(damaged(&format!("a Bool of {other}"))),
            },
            Storage::Int | Storage::File if size == size_of::<i64>() => {
                Value::Int(u128::from_le_bytes(bytes()?) as i64)
            }
            Storage::Int | Storage::UInt => {
                let ty = IntType {
                    signed: layout.storage == Storage::Int,
                    bits: layout.width,
                };
                integer(Width::from(ty).decode(&bytes()?[..size]), ty)?
            }
            Storage::Float => {
                Value::from_float_bits(u128::from_le_bytes(bytes()?), Precision::of(layout.width))
            }
            _ => Value::Void,
        }))
    }

    fn open_object(&self, ty: TypeId, layout: &Layout, object: u64) -> Read<Contents> {
        let field = |offset: usize| self.word(object.wrapping_add(offset as u64));
        let tag = self.tag(object)?;
        if tag == MOVED_TAG {
            return Err(super::moved_reason(field(offset_of!(Moved, line))?));
        }
        // The arguments are the offsets of the pointer to the items, and of any changes.
        let items = |data: usize, changes: usize| match tag == Form::Patched as u32 {
            true => self.patched(object.wrapping_add(changes as u64)),
            false => Ok((field(data)?, Source::Direct)),
        };
        let run =
            |items, len, capacity, stride| self.run(items, field(len)?, field(capacity)?, stride);
        match layout.storage {
            Storage::Record | Storage::Sum => members(layout, tag, &Place::Memory(object)),
            Storage::Closure => self.open_closure(NodeId(tag), object),
            Storage::Str | Storage::Bytes => {
                let start = match tag == Form::Joined as u32 {
                    true => (object, Source::Joined),
                    false => (field(offset_of!(Text, data))?, Source::Direct),
                };
                let bytes = run(start, offset_of!(Text, len), offset_of!(Text, capacity), 1)?;
                Ok(Contents::Text {
                    bytes,
                    is_ascii: field(offset_of!(Text, ascii))? == bytes.len as u64,
                })
            }
            Storage::List => {
                let stride =
                    self.program.layouts()[self.graph().types.part(ty, 0, 0)].size as usize;
                let start = items(offset_of!(List, data), offset_of!(Derived<List>, changes))?;
                run(
                    start,
                    offset_of!(List, len),
                    offset_of!(List, capacity),
                    stride,
                )
                .map(Contents::List)
            }
            Storage::Map | Storage::Set => {
                let (key, value) = self.entry_types(ty);
                let stride = self.program.layouts().entry(key, value).stride;
                let start = items(offset_of!(Map, entries), offset_of!(Derived<Map>, changes))?;
                run(
                    start,
                    offset_of!(Map, len),
                    offset_of!(Map, capacity),
                    stride,
                )
                .map(Contents::Map)
            }
            _ => self.big_number(layout, object).map(Contents::Whole),
        }
    }

    /// Items in memory, if a length is believable: within the capacity, and ending in readable memory.
    fn run(&self, items: (u64, Source), len: u64, capacity: u64, stride: usize) -> Read<Run> {
        let run = Run {
            start: items.0,
            len: len as usize,
            stride,
            source: items.1,
        };
        let ends_well = || {
            let last = self.item_address(run, run.len - 1)?;
            self.read(last.wrapping_add(stride as u64 - 1), &mut [0])
        };
        let is_untestable = len == 0 || stride == 0 || matches!(run.source, Source::Joined);
        match len <= capacity.min(MAX_LENGTH as u64) && (is_untestable || ends_well().is_ok()) {
            true => Ok(run),
            false => Err(damaged(&format!("a length of {len}"))),
        }
    }

    fn open_closure(&self, code: NodeId, object: u64) -> Read<Contents> {
        let graph = self.graph();
        if code.index() >= graph.len() || !graph.op(code).is_function() {
            return Err(damaged("a closure without code"));
        }
        let captures = graph
            .captures(code)
            .iter()
            .map(|&capture| (graph.ty(capture), graph.value(capture)));
        let stored: Vec<_> = captures
            .clone()
            .filter(|(_, value)| value.is_none())
            .map(|(ty, _)| ty)
            .collect();
        let mut stored = members_of(
            &self.program.layouts().closure(&stored),
            &Place::Memory(object),
        )
        .into_iter();
        let captures = captures.filter_map(|(ty, value)| {
            value
                .map(|it| Datum::known(ty, it.clone()))
                .or_else(|| stored.next())
        });
        Ok(Contents::Closure(graph.checked(code), captures.collect()))
    }

    fn big_number(&self, layout: &Layout, object: u64) -> Read<Value> {
        let at = |offset: usize| object.wrapping_add(offset as u64);
        let limbs = self.word(at(offset_of!(Number, len)))?;
        let limbs = self.run(
            (at(size_of::<Number>()), Source::Direct),
            limbs,
            MAX_LIMBS as u64,
            size_of::<u64>(),
        )?;
        let magnitude = Width {
            bits: layout.width,
            signed: false,
        }
        .decode(&self.bytes(limbs)?);
        let number = if self.word(at(offset_of!(Number, negative)))? == 0 {
            magnitude
        } else {
            -magnitude
        };
        if layout.storage != Storage::Dec {
            return integer(
                number,
                IntType {
                    signed: layout.storage == Storage::WideInt,
                    bits: layout.width,
                },
            );
        }
        let exponent = self.word(at(offset_of!(Number, exponent)))? as i64;
        let dec =
            Dec::new(number, exponent, layout.width).map_err(|_| damaged("a Dec out of range"))?;
        Ok(Value::Dec(Arc::new(dec)))
    }

    /// The first bytes of a stored value, at most 16, and then zeros.
    fn leading_bytes(&self, place: &Place, count: usize) -> Read<[u8; 16]> {
        let mut bytes = [0; 16];
        match place {
            Place::Register(held) => bytes[..count].copy_from_slice(&held[..count]),
            Place::Memory(address) => self.read(*address, &mut bytes[..count])?,
            _ => {}
        }
        Ok(bytes)
    }

    pub(super) fn bytes(&self, run: Run) -> Read<Vec<u8>> {
        let mut bytes = vec![0; run.len * run.stride];
        match run.source {
            Source::Joined => self.gather(run.start, &mut bytes, 0)?,
            _ => self.read(run.start, &mut bytes)?,
        }
        Ok(bytes)
    }

    pub(super) fn word(&self, address: u64) -> Read<u64> {
        let mut bytes = [0; 8];
        self.read(address, &mut bytes)?;
        Ok(u64::from_le_bytes(bytes))
    }

    pub(super) fn read(&self, address: u64, buffer: &mut [u8]) -> Read<()> {
        let memory = self.memory.ok_or("the program is not stopped")?;
        let offset = address as usize % BLOCK_SIZE;
        let unreadable = |_| crate::Unreadable { address }.to_string();
        if offset + buffer.len() > BLOCK_SIZE {
            return memory.read(address, buffer).map_err(unreadable);
        }
        if buffer.is_empty() {
            return Ok(());
        }
        let mut blocks = self.blocks.borrow_mut();
        if blocks.len() == MAX_BLOCKS {
            blocks.clear();
        }
        let block = match blocks.entry(address - offset as u64) {
            Entry::Occupied(kept) => kept.into_mut(),
            Entry::Vacant(vacant) => {
                let mut block = Box::new([0; BLOCK_SIZE]);
                memory
                    .read(*vacant.key(), &mut *block)
                    .map_err(unreadable)?;
                vacant.insert(block)
            }
        };
        buffer.copy_from_slice(&block[offset..][..buffer.len()]);
        Ok(())
    }
}

fn integer(number: BigInt, ty: IntType) -> Read<Value> {
    Value::integer(number, ty).ok_or_else(|| damaged("an integer out of range"))
}

/// The members of a record or a variant that starts at `place`.
fn members(layout: &Layout, variant: u32, place: &Place) -> Read<Contents> {
    let body = layout
        .bodies
        .get(variant as usize)
        .ok_or_else(|| damaged(&format!("a tag of {variant}")))?;
    Ok(Contents::Members(variant, members_of(body, place)))
}

fn members_of(body: &Body, place: &Place) -> Vec<Datum> {
    let within = |offset: u32| match place {
        Place::Memory(address) => Place::Memory(address.wrapping_add(offset.into())),
        Place::Register(bytes) => Place::Register(
            u128::from_le_bytes(*bytes)
                .unbounded_shr(8 * offset)
                .to_le_bytes(),
        ),
        other => other.clone(),
    };
    body.members
        .iter()
        .map(|member| Datum {
            ty: member.ty,
            place: within(member.offset),
        })
        .collect()
}
