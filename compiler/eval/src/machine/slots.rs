//! Reads the inputs of instructions from slots.

use super::{Arguments, Machine};
use crate::prepare::{Instruction, Routine, Source};
use resid_graph::{NodeId, Value};
use std::sync::Arc;
use std::{iter, mem};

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

#[inline(always)]
fn needs_no_drop(value: &Value) -> bool {
    use Value::{Bool, Float, Int, UInt, Void};
    matches!(value, Void | Bool(_) | Int(_) | UInt(_) | Float(_))
}

/// Overwrites a slot. Most hold nothing that needs dropping, and then no call is made for that.
#[inline(always)]
pub fn store(slot: &mut Value, value: Value) {
    let old = mem::replace(slot, value);
    if needs_no_drop(&old) {
        mem::forget(old);
    }
}

/// The same for an `Int`, which so goes from its register to the slot. A whole `Value` goes by way of
/// the stack, where the processor stalls on loading at once what it has just stored in two parts.
#[inline(always)]
pub fn store_int(slot: &mut Value, number: i64) {
    if !needs_no_drop(slot) {
        *slot = Value::Void;
    }
    mem::forget(mem::replace(slot, Value::Int(number)));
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

    /// Takes an input into a new slot.
    #[inline(always)]
    pub(super) fn pass(&mut self, routine: &Routine, base: usize, source: &Source, node: NodeId) {
        if let Value::Int(number) = *peek(routine, &self.slots[base..], source) {
            // Unlike `push`, this makes the value only once there is room; see `store_int`.
            self.slots.extend(iter::once_with(|| Value::Int(number)));
        } else {
            let argument = self.take(routine, base, source, node);
            self.slots.push(argument);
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
