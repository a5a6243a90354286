//! Measures and frees values without recursion, however deep they nest.

use resid_graph::Value;
use rustc_hash::FxHashSet;
use std::sync::Arc;

/// What some values keep alive, counting what is shared once.
pub struct Census {
    pub bytes: u64,
    /// The most values that lie within each other.
    pub depth: usize,
}

impl Census {
    pub fn of(roots: &[Value]) -> Self {
        let mut seen = FxHashSet::default();
        let mut pending: Vec<_> = roots.iter().map(|root| (root, 1)).collect();
        let (mut bytes, mut deepest) = (size_of_val(roots), 0);
        while let Some((value, depth)) = pending.pop() {
            if address(value).is_some_and(|address| seen.insert(address)) {
                bytes += value.own_size();
                deepest = deepest.max(depth);
                pending.extend(held_by(value).map(|part| (part, depth + 1)));
            }
        }
        Self {
            bytes: bytes as u64,
            depth: deepest,
        }
    }
}

/// Drops values one layer at a time.
pub fn dismantle(mut pending: Vec<Value>) {
    while let Some(value) = pending.pop() {
        let is_last_owner = match &value {
            Value::Map(map) => Arc::strong_count(map) == 1,
            Value::List(parts)
            | Value::Record(parts)
            | Value::Variant(_, parts)
            | Value::Closure(_, parts) => Arc::strong_count(parts) == 1,
            _ => false,
        };
        if is_last_owner {
            pending.extend(held_by(&value).cloned());
        }
    }
}

fn address(value: &Value) -> Option<usize> {
    Some(match value {
        Value::Wide(number) => Arc::as_ptr(number).addr(),
        Value::Dec(number) => Arc::as_ptr(number).addr(),
        Value::Text(text) => Arc::as_ptr(text).addr(),
        Value::Map(map) => Arc::as_ptr(map).addr(),
        _ if value.parts().is_empty() => return None,
        _ => value.parts().as_ptr().addr(),
    })
}

/// The parts, keys and values that take memory of their own.
fn held_by(value: &Value) -> impl Iterator<Item = &Value> {
    let map = match value {
        Value::Map(map) => Some(map.iter()),
        _ => None,
    };
    let entries = map.into_iter().flatten();
    let entries = entries.flat_map(|(key, value)| [key, value]);
    let all = value.parts().iter().chain(entries);
    all.filter(|part| part.own_size() > 0)
}
