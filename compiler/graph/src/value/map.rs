//! Known maps and sets, kept in the canonical order of their keys.

use super::{Typed, Value};
use crate::{TypeId, Types};
use resid_runtime::order;
use smallvec::SmallVec;
use std::collections::BTreeMap;

/// Entries by the canonical rank of their keys; keys of equal rank stay in insertion order.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Map {
    ranks: BTreeMap<u64, SmallVec<[(Value, Value); 1]>>,
    len: usize,
}

/// The type of a map's keys, on which their order depends.
#[derive(Clone, Copy)]
pub struct Keys<'a> {
    types: &'a Types,
    ty: TypeId,
}

impl Types {
    /// The keys of a map type or a set type.
    pub fn keys(&self, collection: TypeId) -> Keys<'_> {
        Keys {
            types: self,
            ty: self.part(collection, 0, 0),
        }
    }
}

impl Keys<'_> {
    fn rank(self, key: &Value) -> u64 {
        match key {
            Value::Int(number) => order::rank_int(*number),
            Value::Text(text) => order::rank_text(text.as_bytes()),
            _ => order::rank(Typed::new(self.types, self.ty, key)),
        }
    }

    fn find(self, entries: &[(Value, Value)], key: &Value) -> Option<usize> {
        let view = |value| Typed::new(self.types, self.ty, value);
        entries
            .iter()
            .position(|(held, _)| held == key || order::same_key(view(held), view(key)))
    }
}

impl Map {
    /// The map that inserting these entries in order gives.
    pub fn from_entries(keys: Keys, entries: impl IntoIterator<Item = (Value, Value)>) -> Self {
        let mut map = Self::default();
        for (key, value) in entries {
            map.insert(keys, key, value);
        }
        map
    }

    /// The map whose `ranked` gave these ranks, keys and values.
    pub(crate) fn from_ranked(entries: Vec<(u64, Value, Value)>) -> Self {
        let mut map = Self {
            len: entries.len(),
            ..Self::default()
        };
        for (rank, key, value) in entries {
            map.ranks.entry(rank).or_default().push((key, value));
        }
        map
    }

    /// The entries in canonical order, each with the rank of its key.
    pub(crate) fn ranked(&self) -> impl Iterator<Item = (u64, &(Value, Value))> {
        let ranks = self.ranks.iter();
        ranks.flat_map(|(&rank, entries)| entries.iter().map(move |entry| (rank, entry)))
    }

    /// The number of entries.
    pub fn len(&self) -> usize {
        self.len
    }

    /// Whether there are no entries.
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// The entries, in canonical order.
    pub fn iter(&self) -> impl Iterator<Item = &(Value, Value)> {
        self.ranks.values().flatten()
    }

    /// The value under a key.
    pub fn get(&self, keys: Keys, key: &Value) -> Option<&Value> {
        let entries = self.ranks.get(&keys.rank(key))?;
        Some(&entries[keys.find(entries, key)?].1)
    }

    /// Adds an entry, or replaces the value of one.
    pub fn insert(&mut self, keys: Keys, key: Value, value: Value) {
        let entries = self.ranks.entry(keys.rank(&key)).or_default();
        match keys.find(entries, &key) {
            Some(position) => entries[position].1 = value,
            None => {
                entries.push((key, value));
                self.len += 1;
            }
        }
    }

    /// Removes the key's entry, if it has one.
    pub fn remove(&mut self, keys: Keys, key: &Value) {
        let rank = keys.rank(key);
        let Some(entries) = self.ranks.get_mut(&rank) else {
            return;
        };
        let Some(position) = keys.find(entries, key) else {
            return;
        };
        entries.remove(position);
        self.len -= 1;
        if entries.is_empty() {
            self.ranks.remove(&rank);
        }
    }
}
