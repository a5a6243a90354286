//! Reads the inputs of instructions from slots, and measures what the slots keep alive.

use super::{Arguments, Machine};
use crate::prepare::{Instruction, Routine, Source};
use resid_graph::{NodeId, Value};
use rustc_hash::FxHashSet;
use std::mem;
use std::sync::Arc;

/// Looks at an input in a frame's slots.
#[inline(always)]
pub fn peek<'a>(routine: &Routine, slots: &'a [Value], source: &'a Source) -> &'a Value {
    match source {
        Source::Constant(value) => value,
        Source::Slot { slot, .. } => &slots[*slot as usize],
        Source::Place { place, .. } => {
            let place = &routine.places[*place as usize];
            place.follow(&slots[place.slot as usize])
        }
    }
}

/// The same for both sides of an operator.
#[inline(always)]
pub fn peek_both<'a>(
    routine: &Routine,
    slots: &'a [Value],
    sources: &'a [Source],
) -> (&'a Value, &'a Value) {
    let left = peek(routine, slots, &sources[0]);
    (left, peek(routine, slots, &sources[1]))
}

/// Overwrites a slot. Most hold nothing that needs dropping, and then no call is made for that.
#[inline(always)]
pub fn store(slot: &mut Value, value: Value) {
    let old = mem::replace(slot, value);
    if let Value::Void | Value::Bool(_) | Value::Int(_) | Value::UInt(_) | Value::Float(_) = old {
        mem::forget(old);
    }
}

impl Machine<'_> {
    /// Gives an input, and takes it out of its slot if nothing will read it there again.
    #[inline(always)]
    pub(super) fn take(
        &mut self,
        routine: &Routine,
        base: usize,
        source: &Source,
        node: NodeId,
    ) -> Value {
        let value = peek(routine, &self.slots[base..], source);
        match (source, value) {
            (_, &Value::Int(number)) => Value::Int(number),
            (
                &Source::Slot {
                    slot,
                    temporary: true,
                },
                _,
            ) => mem::take(&mut self.slots[base + slot as usize]),
            (&Source::Place { place, last: true }, _) if self.may_move(value) => {
                self.note_move(place, node);
                let place = &routine.places[place as usize];
                take_part(&mut self.slots[base + place.slot as usize], &place.path)
            }
            _ => value.clone(),
        }
    }

    #[inline]
    pub(super) fn take_all(
        &mut self,
        routine: &Routine,
        base: usize,
        instruction: &Instruction,
    ) -> Arguments {
        let mut arguments = Arguments::new();
        for source in &instruction.sources {
            arguments.push(self.take(routine, base, source, instruction.node));
        }
        arguments
    }
}

/// Moves a part out of a value, unless something on the way to it is shared.
fn take_part(whole: &mut Value, path: &[u32]) -> Value {
    let Some((&index, rest)) = path.split_first() else {
        return mem::take(whole);
    };
    if let Value::Record(parts) | Value::Variant(_, parts) = whole
        && Arc::strong_count(parts) == 1
    {
        let part = Arc::make_mut(parts).get_mut(index as usize);
        return part.map_or(Value::Void, |part| take_part(part, rest));
    }
    let part = path
        .iter()
        .try_fold(&*whole, |outer, &index| outer.parts().get(index as usize));
    part.cloned().unwrap_or_default()
}

/// The bytes that these slots keep alive, counting what is shared once.
pub fn census(slots: &[Value]) -> u64 {
    let mut seen = FxHashSet::default();
    let mut pending: Vec<&Value> = slots.iter().collect();
    let mut size = size_of_val(slots);
    while let Some(value) = pending.pop() {
        let address = match value {
            Value::Wide(number) => Arc::as_ptr(number).addr(),
            Value::Dec(number) => Arc::as_ptr(number).addr(),
            Value::Text(text) => Arc::as_ptr(text).addr(),
            Value::Map(map) => Arc::as_ptr(map).addr(),
            _ if value.parts().is_empty() => continue,
            _ => value.parts().as_ptr().addr(),
        };
        if seen.insert(address) {
            size += value.own_size();
            match value {
                Value::Map(map) => pending.extend(map.iter().flat_map(|(key, value)| [key, value])),
                _ => pending.extend(value.parts().iter().filter(|part| part.own_size() > 0)),
            }
        }
    }
    size as u64
}
