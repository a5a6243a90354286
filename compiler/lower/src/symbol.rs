//! What code refers to before anything has an address.

use resid_graph::{AnchorKind, NodeId, TypeId, Value};
use resid_runtime::abi::Export;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

/// A function to generate.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Routine {
    /// A `Function` or a `ClosureCode` of the residual program.
    Resid(NodeId),
    /// Lets the runtime call that function: this and the next two follow the C convention.
    Entry(NodeId),
    /// The same for a comparator or a `Show` instance, whose arguments come by address.
    Callback(NodeId),
    /// Calls a closure that has this result, for `spawn`.
    Region(TypeId),
    /// The slow path of updating a list of this type. It keeps every register, so the fast path spills none.
    Place(TypeId),
    /// The part of that which asks the runtime.
    Rearrange(TypeId),
    /// The slow path of reading one.
    Element(TypeId),
    /// Aborts for an index that is out of bounds, and takes its arguments as those do.
    FailIndex,
    /// Frees a record or a variant of this type.
    Free(TypeId),
}

/// Something that will have an address.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Symbol<'g> {
    Routine(Routine),
    Export(Export),
    /// A variable of the runtime.
    Variable(&'static str),
    /// No function: a call of it stands in for the nop of an anchor.
    Anchor(AnchorKind),
    Data(Datum<'g>),
}

/// Static data.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Datum<'g> {
    Descriptor(TypeId),
    Object(Known<'g>),
    Text(&'g str),
    /// The object of a variant that has no payloads.
    BareVariant(u32),
    /// The object of a closure that has this code and stores nothing.
    BareClosure(NodeId),
    /// What the runtime needs to free a closure that has this code.
    ClosureShape(NodeId),
    /// The marker for a value that this line moved.
    Moved(u32),
}

/// A known value that is stored as a pointer. It is compared by identity, which takes no walk.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Known<'g> {
    pub value: &'g Value,
    pub ty: TypeId,
}

impl Known<'_> {
    fn identity(&self) -> (*const (), u32, TypeId) {
        let (address, tag) = match self.value {
            Value::Text(text) => (Arc::as_ptr(text).cast(), 0),
            Value::Map(map) => (Arc::as_ptr(map).cast(), 0),
            Value::List(parts) | Value::Record(parts) => (Arc::as_ptr(parts).cast(), 0),
            Value::Variant(tag, parts) => (Arc::as_ptr(parts).cast(), *tag),
            Value::Closure(code, parts) => (Arc::as_ptr(parts).cast(), code.0),
            other => (std::ptr::from_ref(other).cast(), 0),
        };
        (address, tag, self.ty)
    }
}

impl PartialEq for Known<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.identity() == other.identity()
    }
}

impl Eq for Known<'_> {}

impl Hash for Known<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.identity().hash(state);
    }
}
