//! Remembers the results of calls, and notices a call that comes back to itself.
//!
//! Invariant: the memo never holds or hashes a large value, which would spoil updates in place. A
//! large argument is known by its address alone, and a large result is not kept.

use resid_graph::{NodeId, Value};
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::any::Any;
use std::collections::hash_map::Entry;
use std::hash::{Hash, Hasher};
use std::sync::{Arc, Weak};

/// The size up to which values are kept by content.
const SMALL: usize = 256;
/// The memo starts afresh when it holds this many arguments.
const CAPACITY: usize = 1 << 20;
/// Calls of a function that may end without a hit before it is no longer worth remembering, and
/// how many more each hit earns.
const TRIAL: i64 = 4096;
const REWARD: i64 = 64;

/// A call: the function, and its captures and arguments.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Key {
    function: NodeId,
    arguments: SmallVec<[Argument; 2]>,
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum Argument {
    Small(Value),
    Large(Identity),
}

/// A weak reference keeps the address from being reused, and `Arc::make_mut` moves a value away
/// from such references without copying it. So equal addresses mean equal contents.
#[derive(Clone)]
struct Identity {
    contents: Weak<dyn Any + Send + Sync>,
    /// A variant's index or a closure's code, which is not part of the contents.
    tag: u32,
}

impl PartialEq for Identity {
    fn eq(&self, other: &Self) -> bool {
        self.contents.ptr_eq(&other.contents) && self.tag == other.tag
    }
}

impl Eq for Identity {}

impl Hash for Identity {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.contents.as_ptr().addr().hash(state);
    }
}

impl Argument {
    fn new(value: &Value) -> Self {
        fn large<T: Any + Send + Sync>(contents: &Arc<T>, tag: u32) -> Argument {
            Argument::Large(Identity {
                contents: Arc::<T>::downgrade(contents),
                tag,
            })
        }
        match value {
            _ if is_small(value) => Self::Small(value.clone()),
            Value::Wide(number) => large(number, 0),
            Value::Dec(number) => large(number, 0),
            Value::Text(text) => large(text, 0),
            Value::Map(map) => large(map, 0),
            Value::List(parts) | Value::Record(parts) => large(parts, 0),
            Value::Variant(tag, parts) | Value::Closure(NodeId(tag), parts) => large(parts, *tag),
            _ => Self::Small(value.clone()),
        }
    }
}

#[inline]
fn is_small(value: &Value) -> bool {
    value.own_size() == 0 || value.size_within(SMALL).is_some()
}

impl Key {
    pub fn new(function: NodeId, arguments: &[Value]) -> Self {
        Self {
            function,
            arguments: arguments.iter().map(Argument::new).collect(),
        }
    }

    /// Whether this is the key of that call. Counters differ most often, so they are tried first.
    #[inline]
    pub fn describes(&self, function: NodeId, arguments: &[Value]) -> bool {
        let mut pairs = self.arguments.iter().zip(arguments);
        let differs = |pair: (&Argument, &Value)| matches!(pair, (Argument::Small(Value::Int(a)), Value::Int(b)) if a != b);
        self.function == function
            && !pairs.clone().any(differs)
            && pairs.all(|(kept, value)| *kept == Argument::new(value))
    }
}

/// What is known of a call that is about to begin.
pub enum Recall {
    Result(Value),
    /// The same call is in progress, so neither will ever end.
    Loop,
    /// It must run, and then be passed to `finish` or `abandon` if it has a key.
    Run(Option<Box<Key>>),
}

#[derive(Default)]
pub struct Memo {
    /// `None` for a call in progress.
    results: FxHashMap<Key, Option<Value>>,
    size: usize,
    /// How much of its trial each function has used up.
    misses: FxHashMap<NodeId, i64>,
}

impl Memo {
    /// Gives every function another trial.
    pub fn forgive(&mut self) {
        self.misses = FxHashMap::default();
    }

    pub fn recall(&mut self, function: NodeId, arguments: &[Value]) -> Recall {
        let misses = self.misses.entry(function).or_default();
        if *misses > TRIAL {
            return Recall::Run(None);
        }
        if self.size > CAPACITY {
            (self.results, self.size) = Default::default();
        }
        match self.results.entry(Key::new(function, arguments)) {
            Entry::Occupied(known) => {
                *misses -= REWARD;
                known.get().clone().map_or(Recall::Loop, Recall::Result)
            }
            Entry::Vacant(vacant) => {
                let key = Box::new(vacant.key().clone());
                self.size += arguments.len().max(1);
                vacant.insert(None);
                Recall::Run(Some(key))
            }
        }
    }

    pub fn finish(&mut self, key: &Key, result: &Value) {
        *self.misses.entry(key.function).or_default() += 1;
        match self.results.get_mut(key) {
            Some(entry) if is_small(result) => *entry = Some(result.clone()),
            _ => self.abandon(key),
        }
    }

    pub fn abandon(&mut self, key: &Key) {
        if self.results.remove(key).is_some() {
            self.size -= key.arguments.len().max(1);
        }
    }
}
