//! Gives the evaluator what an expression needs of a value: one part of it, or all of it.

use std::sync::Arc;

use resid_eval::{Halt, Selection};
use resid_graph::{Map, NodeId, TypeId, Value};
use resid_runtime::{order, sequence};

use super::{Contents, Read, Reader, Run};
use crate::Datum;
use crate::data::Place;

/// The most that is loaded of one value, of one that is only kept for later, and of a map's keys to put them in order.
const VALUE_LIMIT: usize = 256 << 20;
const SMALL_LIMIT: usize = 4 << 20;
const KEYS_LIMIT: usize = 16 << 20;
/// Canonical order needs every key, so a larger map in memory is listed as it is stored.
const MAX_ORDERED_ENTRIES: usize = 20_000;
/// Loading recurses, so the stack bounds it.
const MAX_DEPTH: usize = 500_000;
const TOO_LARGE: &str = "too large to read whole";

/// How far into a value the loading has gone.
#[derive(Clone, Copy, Default)]
struct Descent {
    depth: usize,
    /// The part at the last depth that was a power of two. In damaged memory that holds a cycle,
    /// the descent comes back to it (Brent's algorithm).
    landmark: Option<(TypeId, u64)>,
}

impl Descent {
    fn enter(self, part: &Datum) -> Read<Self> {
        let Place::Memory(address) = part.place else {
            return Ok(self);
        };
        let (depth, here) = (self.depth + 1, Some((part.ty, address)));
        if here == self.landmark {
            return Err("damaged: it contains itself".to_owned());
        }
        if depth > MAX_DEPTH {
            return Err(TOO_LARGE.to_owned());
        }
        let landmark = if depth.is_power_of_two() {
            here
        } else {
            self.landmark
        };
        Ok(Self { depth, landmark })
    }
}

impl Reader<'_> {
    /// The whole of a value.
    pub fn load_whole(&self, datum: &Datum) -> Read<Value> {
        self.load_within(datum, &mut { VALUE_LIMIT }, Descent::default())
    }

    /// The same, if that takes no time to speak of.
    pub fn load_if_small(&self, datum: &Datum) -> Option<Value> {
        let loaded = self.load_within(datum, &mut { SMALL_LIMIT }, Descent::default());
        loaded.ok()
    }

    /// The value of `node`, which selects from `whole`. Nothing else of `whole` is read.
    pub fn select(&self, node: NodeId, whole: &Datum, selection: Selection) -> Result<Datum, Halt> {
        let ty = self.graph().ty(node);
        let contents = self.open(whole).map_err(Halt::Unreadable)?;
        let part = |index| {
            contents
                .part(self, whole.ty, index)
                .ok_or(Halt::Invalid(node))
        };
        match selection {
            Selection::Field(index) => part(index as usize),
            Selection::Index(index) => part(
                sequence::position(index, contents.len())
                    .map_err(|abort| Halt::abort(abort, node))?,
            ),
            Selection::Slice(start, end) => {
                let positions = sequence::clamp(start, end, contents.len());
                let elements = self.load_parts(
                    &contents,
                    whole.ty,
                    positions,
                    &mut { VALUE_LIMIT },
                    Descent::default(),
                );
                Ok(Datum::known(
                    ty,
                    Value::List(elements.map_err(Halt::Unreadable)?),
                ))
            }
            Selection::Length => {
                let length = match contents {
                    Contents::Text {
                        bytes,
                        is_ascii: true,
                    } => bytes.len,
                    Contents::Text { .. } | Contents::Whole(Value::Text(_)) => {
                        match self.load_whole(whole).map_err(Halt::Unreadable)? {
                            Value::Text(text) => text.count(),
                            _ => return Err(Halt::Invalid(node)),
                        }
                    }
                    _ => contents.len(),
                };
                Ok(Datum::known(ty, Value::Int(length as i64)))
            }
        }
    }

    /// Loads a value, and takes its size from `room`.
    fn load_within(&self, datum: &Datum, room: &mut usize, descent: Descent) -> Read<Value> {
        if let Place::Known(value) = &datum.place {
            return Ok(value.clone());
        }
        let contents = self.open(datum)?;
        let mut parts = || self.load_parts(&contents, datum.ty, 0..contents.len(), room, descent);
        Ok(match contents {
            Contents::Whole(ref value) => {
                take(room, value.own_size(), 1)?;
                value.clone()
            }
            Contents::Text { bytes, .. } => {
                take(room, bytes.len, 1)?;
                Value::bytes(self.bytes(bytes)?)
            }
            Contents::List(_) => Value::List(parts()?),
            Contents::Map(run) => self.load_map(run, datum.ty, room, descent)?,
            Contents::Closure(code, _) => Value::Closure(code, parts()?),
            Contents::Members(..) if self.graph().types.variants(datum.ty).is_empty() => {
                Value::Record(parts()?)
            }
            Contents::Members(variant, _) => Value::Variant(variant, parts()?),
        })
    }

    fn load_parts(
        &self,
        contents: &Contents,
        ty: TypeId,
        positions: std::ops::Range<usize>,
        room: &mut usize,
        descent: Descent,
    ) -> Read<resid_graph::Parts> {
        take(room, positions.len().saturating_add(4), size_of::<Value>())?;
        let mut parts = Vec::with_capacity(positions.len());
        for part in positions.filter_map(|index| contents.part(self, ty, index)) {
            parts.push(self.load_inner(&part, room, descent)?);
        }
        Ok(Arc::new(parts))
    }

    fn load_map(&self, run: Run, ty: TypeId, room: &mut usize, descent: Descent) -> Read<Value> {
        take(room, run.len, Value::ENTRY_SIZE)?;
        let stamped = (0..run.len).map(|index| Ok((self.stamp(run, index)?, index)));
        let mut stamped: Vec<_> = stamped.collect::<Read<_>>()?;
        stamped.sort_unstable();
        let (mut map, keys) = (Map::default(), self.graph().types.keys(ty));
        for (_, index) in stamped {
            let [key, value] = self.stored_entry(run, ty, index);
            map.insert(
                keys,
                self.load_inner(&key, room, descent)?,
                self.load_inner(&value, room, descent)?,
            );
        }
        Ok(Value::Map(Arc::new(map)))
    }

    /// The indices of a stored map's entries in canonical order, if that can be had quickly.
    pub(super) fn canonical_order(&self, run: Run, map: TypeId) -> Option<Vec<usize>> {
        let mut room = KEYS_LIMIT;
        let ranked = (run.len <= MAX_ORDERED_ENTRIES)
            .then_some(0..run.len)?
            .map(|index| {
                let [key, _] = self.stored_entry(run, map, index);
                let loaded = self.load_within(&key, &mut room, Descent::default()).ok()?;
                let rank = order::rank(resid_graph::Typed::new(
                    &self.graph().types,
                    key.ty,
                    &loaded,
                ));
                Some((rank, self.stamp(run, index).ok()?, index))
            });
        let mut ranked: Vec<_> = ranked.collect::<Option<_>>()?;
        ranked.sort_unstable();
        Some(
            ranked
                .into_iter()
                .map(|(_rank, _stamp, index)| index)
                .collect(),
        )
    }

    fn load_inner(&self, part: &Datum, room: &mut usize, descent: Descent) -> Read<Value> {
        if self.is_interrupted() {
            return Err("interrupted".to_owned());
        }
        self.load_within(part, room, descent.enter(part)?)
    }
}

fn take(room: &mut usize, count: usize, size: usize) -> Read<()> {
    *room = room
        .checked_sub(count.saturating_mul(size))
        .ok_or(TOO_LARGE)?;
    Ok(())
}
